//! Machine code in executable memory.

use super::MachineCode;
use crate::base::error::Result;
use crate::base::settings::{self, Backend};
use crate::ir::{Pos, abi};
use crate::{ensure, log};
use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;

/// A compiled function. Its pages are never writable and executable at once, and go with it.
pub struct Code {
    start: usize,
    size: usize,
    text_size: usize,
    frame_size: usize,
    positions: Vec<(u32, Pos)>,
    backend: Backend,
}

impl Code {
    pub(super) fn load(name: &str, machine: MachineCode, backend: Backend) -> Result<Self> {
        let MachineCode { bytes, text_size, frame_size, positions } = machine;
        let size = bytes.len();
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping overlaps nothing.
        let pages = unsafe { libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0) };
        ensure!(
            pages != libc::MAP_FAILED,
            CL_OUT_OF_HOST_MEMORY,
            "no memory for the code of {name}: {}",
            io::Error::last_os_error()
        );
        let code = Self { start: pages as usize, size, text_size, frame_size, positions, backend };
        // SAFETY: the mapping is `size` bytes long, writable, and known to nobody else.
        let status = unsafe {
            std::ptr::copy_nonoverlapping(bytes.as_ptr(), pages.cast(), size);
            // On AArch64, Linux also makes the instruction cache coherent with the page here.
            libc::mprotect(pages, size, libc::PROT_READ | libc::PROT_EXEC)
        };
        ensure!(
            status == 0,
            CL_OUT_OF_HOST_MEMORY,
            "the system does not let this process run the code of {name}: {}",
            io::Error::last_os_error()
        );
        if settings::get().perf_map
            && let Err(error) = code.add_to_perf_map(name)
        {
            log!("cannot write the perf map: {error}");
        }
        Ok(code)
    }

    /// Valid while `self` lives.
    pub fn entry(&self) -> abi::Entry {
        // SAFETY: the first byte is the entry point of a C function. Calling it is still unsafe.
        unsafe { std::mem::transmute::<usize, abi::Entry>(self.start) }
    }

    /// The addresses of the instructions.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text_size
    }

    /// The most stack that it uses, calls aside.
    pub fn frame_size(&self) -> usize {
        self.frame_size
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The source line of the instruction at `address`. Safe to call in a signal handler.
    pub fn position(&self, address: usize) -> Option<Pos> {
        let offset = self.range().contains(&address).then(|| address - self.start)?;
        let after = self.positions.partition_point(|&(from, _)| from as usize <= offset);
        self.positions[..after].last().map(|&(_, pos)| pos).filter(|pos| pos.line != 0)
    }

    fn text(&self) -> &[u8] {
        // SAFETY: the mapping is readable, never changes, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.start as *const u8, self.text_size) }
    }

    /// One instruction a line, with its offset and source line.
    pub fn disassembly(&self) -> String {
        let line = |(offset, text): (usize, String)| match self.position(self.start + offset) {
            Some(pos) => format!("{offset:6x}  {text:56} ; line {}\n", pos.line),
            None => format!("{offset:6x}  {text}\n"),
        };
        instructions(self.text()).map(line).collect()
    }

    /// `perf` looks for the names of generated code in this file.
    fn add_to_perf_map(&self, name: &str) -> io::Result<()> {
        let line = format!("{:x} {:x} {name} [{:?}]\n", self.start, self.text_size, self.backend);
        let mut options = std::fs::File::options();
        options.create(true).append(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
        options.open(format!("/tmp/perf-{}.map", std::process::id()))?.write_all(line.as_bytes())
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: `self` owns the mapping, and whoever runs the code keeps `self` alive.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

#[cfg(target_arch = "x86_64")]
fn instructions(text: &[u8]) -> impl Iterator<Item = (usize, String)> {
    use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_branch_leading_zeros(false);
    formatter.options_mut().set_uppercase_hex(false);
    Decoder::new(64, text, DecoderOptions::NONE).into_iter().map(move |instruction| {
        let mut line = String::new();
        formatter.format(&instruction, &mut line);
        (instruction.ip() as usize, line)
    })
}

/// Words, in the form that an assembler takes.
#[cfg(not(target_arch = "x86_64"))]
fn instructions(text: &[u8]) -> impl Iterator<Item = (usize, String)> {
    let words = text.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    words.enumerate().map(|(index, word)| (index * 4, format!(".inst {word:#010x}")))
}

//! Scratch memory from the system, between guard pages.

use super::error::Result;
use crate::ensure;
use opencl_sys::CL_OUT_OF_HOST_MEMORY;

/// A multiple of every page size that Linux uses on our CPUs.
pub const PAGE: usize = 64 << 10;

/// Takes memory only where it is touched.
pub struct Mapping {
    base: usize,
    size: usize,
}

impl Mapping {
    /// `size` is a multiple of [`PAGE`]. `purpose` is for the error.
    pub fn new(size: usize, purpose: &str) -> Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new anonymous mapping overlaps nothing.
        let base = unsafe {
            libc::mmap(std::ptr::null_mut(), size + 2 * PAGE, libc::PROT_NONE, flags, -1, 0)
        };
        let code = CL_OUT_OF_HOST_MEMORY;
        ensure!(base != libc::MAP_FAILED, code, "no address space for {purpose} of {size} bytes");
        let mapping = Self { base: base as usize, size };
        let start = mapping.start() as *mut libc::c_void;
        // SAFETY: the range lies in the new mapping.
        let status = unsafe {
            // One touched byte must not cost a huge page.
            libc::madvise(start, size, libc::MADV_NOHUGEPAGE);
            libc::mprotect(start, size, libc::PROT_READ | libc::PROT_WRITE)
        };
        ensure!(status == 0, code, "no memory for {purpose} of {size} bytes");
        Ok(mapping)
    }

    pub fn start(&self) -> usize {
        self.base + PAGE
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Gives back the memory of the first `bytes`, which then read as zero.
    pub fn discard(&self, bytes: usize) {
        // SAFETY: the range lies in the mapping, to which no reference points.
        unsafe { libc::madvise(self.start() as _, bytes.min(self.size), libc::MADV_DONTNEED) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `self` owns exactly this range.
        unsafe { libc::munmap(self.base as _, self.size + 2 * PAGE) };
    }
}

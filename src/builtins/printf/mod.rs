//! `printf`. A call stores its arguments, each after a tag that gives its type, and has the host
//! format them; so a format that disagrees with its arguments can never read past them.

mod format;

use super::emit::Call;
use super::host;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::{FIXED, NUMBERS, Scalar, Ty};
use crate::ir::{Access, Op, Space, Type, Value};
use format::Argument;
use parking_lot::Mutex;
use std::ffi::{CStr, c_char};

pub(super) const ROWS: &[Builtin] = &[builtin("printf", "int(&char,...)", FIXED, Emit(call))];

/// Once this much has gathered it is written out, so that no text is ever lost.
const FLUSH_AT: usize = 1 << 16;

/// A tag is the width, 0 for a pointer, and above its byte the scalar's place in `NUMBERS`.
const TAG_BYTES: u32 = 8;

fn call(c: &mut Call) -> Value {
    let stored = c.params[1..].iter().zip(&c.args[1..]);
    let size: u32 = stored.clone().map(|(ty, _)| TAG_BYTES + ty.ir().bytes()).sum();
    let records = c.temporary(size.max(1).into(), 8);
    let mut end = 0;
    for (&ty, &value) in stored {
        let tag = match ty {
            Ty::Number(scalar, width) => {
                let place = NUMBERS.iter().position(|&number| number == scalar).unwrap_or(0);
                (place as i64) << 8 | i64::from(width)
            }
            _ => 0,
        };
        for part in [c.b.int(Type::I64, tag), value] {
            let address = c.b.offset(records, end);
            c.b.store(Access::plain(Space::Private), address, part);
            end += i64::from(c.b.ty(part).bytes());
        }
    }
    let size = c.b.int(Type::I64, size.into());
    c.b.inst(Op::Host(host::find("printf")), Type::I32, &[c.args[0], records, size])
}

fn arguments(mut records: &[u8]) -> impl Iterator<Item = Argument<'_>> {
    std::iter::from_fn(move || {
        let (&[width, place, ..], rest) = records.split_first_chunk::<{ TAG_BYTES as usize }>()?;
        let scalar = if width == 0 { Scalar::ULong } else { *NUMBERS.get(usize::from(place))? };
        let bytes;
        (bytes, records) = rest.split_at_checked(scalar.ir(width).bytes() as usize)?;
        Some(Argument { scalar, width: width.max(1), is_pointer: width == 0, bytes })
    })
}

/// The text that a launch has printed and not yet written.
#[derive(Default)]
pub(super) struct Output {
    pending: Mutex<Vec<u8>>,
}

impl Output {
    pub(super) fn flush(&self) {
        write_out(&mut self.pending.lock());
    }

    /// Gives 0, or -1 if a conversion was invalid; that one is then printed as it was written.
    ///
    /// # Safety
    /// The operands are those that [`call`] passes, and any string among them is terminated.
    pub(super) unsafe fn print(&self, format: u64, records: u64, size: u64) -> i32 {
        if format == 0 {
            return -1;
        }
        let mut text = Vec::with_capacity(256);
        // SAFETY: the caller vouches for the format, the records and the strings that they hold.
        let valid = unsafe {
            let format = CStr::from_ptr(format as *const c_char).to_bytes();
            let records = std::slice::from_raw_parts(records as *const u8, size as usize);
            format::write(&mut text, format, arguments(records))
        };
        let mut pending = self.pending.lock();
        pending.append(&mut text);
        if pending.len() >= FLUSH_AT {
            write_out(&mut pending);
        }
        if valid { 0 } else { -1 }
    }
}

/// Goes through C's stream, so that the text follows what the host has printed there.
fn write_out(text: &mut Vec<u8>) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    if !text.is_empty() {
        // SAFETY: the text is live for its length, and the C library locks its own stream.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
        text.clear();
    }
}

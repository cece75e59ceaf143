//! OpenCL's conversion specifications, rewritten as C's for one scalar at a time.

use crate::builtins::types::Scalar;
use crate::ir::{Elem, eval};
use smallvec::SmallVec;
use std::ffi::c_char;

/// The widest field and the greatest precision: all that a launch is promised room for.
const LONGEST_FIELD: usize = 1 << 20;

pub(super) struct Argument<'a> {
    pub scalar: Scalar,
    pub width: u8,
    pub is_pointer: bool,
    pub bytes: &'a [u8],
}

impl Argument<'_> {
    fn bits(&self, lane: usize) -> u64 {
        let (size, mut bytes) = (self.scalar.elem().bytes() as usize, [0; 8]);
        bytes[..size].copy_from_slice(&self.bytes[lane * size..][..size]);
        u64::from_le_bytes(bytes)
    }

    fn integer(&self, lane: usize) -> u64 {
        match self.bits(lane) {
            _ if self.scalar.is_float() => self.real(lane) as i64 as u64,
            bits if self.scalar.is_signed_int() => self.scalar.elem().signed(bits) as u64,
            bits => bits,
        }
    }

    fn real(&self, lane: usize) -> f64 {
        match self.scalar {
            _ if self.scalar.is_float() => eval::to_f64(self.scalar.elem(), self.bits(lane)),
            Scalar::ULong => self.bits(lane) as f64,
            _ => self.integer(lane) as i64 as f64,
        }
    }
}

/// `%[flags][width][.precision][vN][length]conversion`
struct Specification<'a> {
    /// The flags, width and precision, which mean what they mean in C.
    field: &'a str,
    lanes: usize,
    length: Option<Elem>,
    conversion: char,
}

/// Parses what follows a `%`, and gives the rest of the format.
fn parse(text: &[u8]) -> Option<(Specification<'_>, &[u8])> {
    let mut rest = text;
    take(&mut rest, b"-+ #0");
    number(&mut rest)?;
    if let Some(precision) = rest.strip_prefix(b".") {
        rest = precision;
        number(&mut rest)?;
    }
    let field = str::from_utf8(&text[..text.len() - rest.len()]).ok()?;
    let mut lanes = 1;
    if let Some(count) = rest.strip_prefix(b"v") {
        rest = count;
        lanes = number(&mut rest)?;
    }
    let length = match take(&mut rest, b"hlztj") {
        b"" => None,
        b"hh" => Some(Elem::I8),
        b"h" => Some(Elem::I16),
        b"hl" => Some(Elem::I32),
        b"l" | b"ll" | b"z" | b"t" | b"j" => Some(Elem::I64),
        _ => return None,
    };
    let (&conversion, rest) = rest.split_first()?;
    Some((Specification { field, lanes, length, conversion: conversion.into() }, rest))
}

fn take<'a>(text: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| allowed.contains(byte)).count());
    taken
}

fn number(text: &mut &[u8]) -> Option<usize> {
    take(text, b"0123456789").iter().try_fold(0, |number, digit| {
        Some(number * 10 + usize::from(digit - b'0')).filter(|&number| number <= LONGEST_FIELD)
    })
}

/// Appends the formatted text, and says whether every conversion was valid.
///
/// # Safety
/// Each pointer that `%s` is given is null or leads to a terminated string.
pub(super) unsafe fn write<'a>(
    out: &mut Vec<u8>,
    mut format: &[u8],
    mut arguments: impl Iterator<Item = Argument<'a>>,
) -> bool {
    let _locale = PlainLocale::enter();
    let mut valid = true;
    while let Some((&byte, rest)) = format.split_first() {
        format = rest;
        let converted = match byte {
            b'%' if rest.starts_with(b"%") => Some(&rest[1..]).inspect(|_| out.push(b'%')),
            b'%' => parse(rest).and_then(|(specification, rest)| {
                // SAFETY: the caller vouches for the strings.
                unsafe { convert(out, &specification, &arguments.next()?) }.map(|()| rest)
            }),
            _ => None,
        };
        match converted {
            Some(rest) => format = rest,
            None => {
                valid &= byte != b'%';
                out.push(byte);
            }
        }
    }
    valid
}

/// # Safety
/// As for [`write`].
unsafe fn convert(
    out: &mut Vec<u8>,
    specification: &Specification,
    argument: &Argument,
) -> Option<()> {
    let Specification { field, lanes, length, conversion } = *specification;
    let is_integer = "diouxX".contains(conversion);
    let known = is_integer || "fFeEgGaAcp".contains(conversion);
    let fits =
        lanes == argument.width.into() && (known || conversion == 's' && argument.is_pointer);
    fits.then_some(())?;
    let c_length = if is_integer { "ll" } else { "" };
    let parts = [b"%", field.as_bytes(), c_length.as_bytes(), &[conversion as u8, 0]];
    let c_format: SmallVec<[u8; 32]> = parts.into_iter().flatten().copied().collect();
    let c_format = c_format.as_ptr().cast();
    let length = length.unwrap_or(if lanes == 1 { Elem::I32 } else { argument.scalar.elem() });
    for lane in 0..lanes {
        if lane > 0 {
            out.push(b',');
        }
        let integer = argument.integer(lane);
        // SAFETY: the C format has one conversion, of the type that is passed; `append` gives room
        // of the size that it says; and the caller vouches for the string.
        append(out, |to, room| unsafe {
            match conversion {
                'd' | 'i' => libc::snprintf(to, room, c_format, length.signed(integer)),
                _ if is_integer => libc::snprintf(to, room, c_format, integer & length.ones()),
                'c' => libc::snprintf(to, room, c_format, integer as i32),
                's' if integer == 0 => libc::snprintf(to, room, c_format, c"(null)".as_ptr()),
                's' | 'p' => libc::snprintf(to, room, c_format, integer as *const c_char),
                _ => libc::snprintf(to, room, c_format, argument.real(lane)),
            }
        });
    }
    Some(())
}

/// Appends what an `snprintf` writes, giving it more room if it asks for that.
fn append(out: &mut Vec<u8>, print: impl Fn(*mut c_char, usize) -> i32) {
    let (start, mut room) = (out.len(), 64);
    loop {
        out.resize(start + room, 0);
        let length = usize::try_from(print(out[start..].as_mut_ptr().cast(), room)).unwrap_or(0);
        if length < room {
            return out.truncate(start + length);
        }
        room = length + 1;
    }
}

/// While it lives this thread has the C locale: the host's may write a comma for the point.
struct PlainLocale {
    plain: libc::locale_t,
    previous: libc::locale_t,
}

impl PlainLocale {
    fn enter() -> Option<Self> {
        // SAFETY: the name is terminated, and the new locale is used only if it was made.
        unsafe {
            let plain = libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), std::ptr::null_mut());
            (!plain.is_null()).then(|| Self { plain, previous: libc::uselocale(plain) })
        }
    }
}

impl Drop for PlainLocale {
    fn drop(&mut self) {
        // SAFETY: both came from `enter` on this thread, and ours is out of use when it is freed.
        unsafe {
            libc::uselocale(self.previous);
            libc::freelocale(self.plain);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formatted(format: &str, arguments: &[(Scalar, u8, &[u8])]) -> (String, bool) {
        let arguments = arguments.iter().map(|&(scalar, width, bytes)| Argument {
            scalar,
            width,
            is_pointer: false,
            bytes,
        });
        let mut out = Vec::new();
        // SAFETY: no argument is a pointer.
        let valid = unsafe { write(&mut out, format.as_bytes(), arguments) };
        (String::from_utf8(out).unwrap(), valid)
    }

    #[test]
    fn scalars_follow_c() {
        let (int, real) = ((-300i32).to_le_bytes(), 2.5f64.to_le_bytes());
        let (int, real) = ((Scalar::Int, 1, &int[..]), (Scalar::Double, 1, &real[..]));
        assert_eq!(
            formatted("%-6d|%hhd|%#x|%ld|100%%|%+08.2f|%a", &[int, int, int, int, real, real]),
            ("-300  |-44|0xfffffed4|-300|100%|+0002.50|0x1.4p+1".into(), true)
        );
        assert_eq!(formatted("%300d", &[int]).0, format!("{:300}", -300));
    }

    #[test]
    fn vectors_are_joined_by_commas() {
        let floats = [1f32, 2.0, 3.0, 0.0].map(f32::to_le_bytes).concat();
        let arguments = [(Scalar::Float, 3, &floats[..]), (Scalar::Char, 2, &[0xfa, 1][..])];
        assert_eq!(formatted("%.1v3hlf %v2hhx", &arguments), ("1.0,2.0,3.0 fa,1".into(), true));
    }

    #[test]
    fn an_invalid_conversion_is_printed_as_written() {
        let one = [(Scalar::Int, 1, &[1, 0, 0, 0][..])];
        for format in ["%n", "%s", "%v4d", "%99999999999d", "%*d", "50%"] {
            assert_eq!(formatted(format, &one), (format.into(), false));
        }
        assert_eq!(formatted("%d %d", &one), ("1 %d".into(), false));
    }
}

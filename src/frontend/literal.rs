//! The values of number, character and string literals.

use super::operations::fits;
use crate::builtins::Scalar;
use crate::ir::{Elem, eval};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Half, Single};

pub fn integer(text: &str) -> Option<(Scalar, u64)> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let length = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let is_unsigned = length.is_some();
    let is_long = match length.unwrap_or(suffix) {
        "" => false,
        "l" | "L" | "ll" | "LL" => true,
        _ => return None,
    };
    let candidates = [
        (Scalar::Int, !is_long && !is_unsigned),
        (Scalar::UInt, !is_long && (is_unsigned || radix != 10)),
        (Scalar::Long, !is_unsigned),
        (Scalar::ULong, true),
    ];
    let holds = |&(scalar, allowed): &(Scalar, bool)| allowed && fits(value.into(), scalar);
    candidates.into_iter().find(holds).map(|(scalar, _)| (scalar, value))
}

pub fn float(text: &str, unsuffixed: Scalar) -> Option<(Scalar, u64)> {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    text.contains(if is_hex { &['p', 'P'][..] } else { &['.', 'e', 'E'] }).then_some(())?;
    let suffixes =
        [(['f', 'F'], Scalar::Float), (['h', 'H'], Scalar::Half), (['l', 'L'], Scalar::Double)];
    let suffixed = suffixes.into_iter().find_map(|(end, to)| Some((text.strip_suffix(end)?, to)));
    let (digits, scalar) = suffixed.unwrap_or((text, unsuffixed));
    // The standard library is much faster, but reads neither hexadecimal nor `half`.
    let bits = match (scalar, is_hex) {
        (Scalar::Half, _) => digits.parse::<Half>().ok()?.to_bits() as u64,
        (Scalar::Float, true) => digits.parse::<Single>().ok()?.to_bits() as u64,
        (Scalar::Float, false) => digits.parse::<f32>().ok()?.to_bits().into(),
        (_, true) => digits.parse::<Double>().ok()?.to_bits() as u64,
        (_, false) => eval::from_f64(Elem::F64, digits.parse().ok()?),
    };
    Some((scalar, bits))
}

/// The bits of the `int` that a character constant is.
pub fn character(literal: &str) -> Option<u32> {
    let is_wide = !literal.starts_with('\'');
    Some(match *unescape(literal, is_wide)? {
        [] => return None,
        [.., last] if is_wide => last,
        [only] => only as i8 as u32,
        ref several => several.iter().fold(0, |value, byte| value << 8 | byte & 255),
    })
}

/// Without a terminator.
pub fn string(literal: &str) -> Option<Vec<u8>> {
    Some(unescape(literal, false)?.into_iter().map(|unit| unit as u8).collect())
}

/// The code units between the quotes of a literal: bytes of UTF-8, or whole characters if `is_wide`.
fn unescape(literal: &str, is_wide: bool) -> Option<Vec<u32>> {
    let mut rest = literal.get(literal.find(['"', '\''])? + 1..literal.len() - 1)?;
    let mut units = Vec::with_capacity(rest.len());
    let next = |rest: &mut &str| {
        let first = rest.chars().next()?;
        *rest = &rest[first.len_utf8()..];
        Some(first)
    };
    let number = |rest: &mut &str, radix, most| {
        let count = rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let digits;
        (digits, *rest) = rest.split_at(count);
        u32::from_str_radix(digits, radix).ok()
    };
    while let Some(mut character) = next(&mut rest) {
        if character == '\\' {
            if rest.starts_with(|c: char| c.is_digit(8)) {
                units.push(number(&mut rest, 8, 3)?);
                continue;
            }
            character = match next(&mut rest)? {
                'x' => {
                    units.push(number(&mut rest, 16, usize::MAX)?);
                    continue;
                }
                'u' => char::from_u32(number(&mut rest, 16, 4)?)?,
                'U' => char::from_u32(number(&mut rest, 16, 8)?)?,
                'a' => '\x07',
                'b' => '\x08',
                'e' | 'E' => '\x1b',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                other => other,
            };
        }
        if is_wide {
            units.push(character.into());
        } else {
            units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from));
        }
    }
    Some(units)
}

//! The rows that describe built-in functions, and finding them by name.
//!
//! A row's signatures, such as `"T(T,T) T(T,S)"`, are written with these types:
//!
//! | Written | Means |
//! |---|---|
//! | `T` | one of the row's scalars, at one of its widths |
//! | `S` | the scalar of `T` |
//! | `I`, `U` | the signed and unsigned integer types of `T`'s shape |
//! | `W` | `T` with integers twice as wide |
//! | `B` | a relation's result: `int` if `T` is a scalar, otherwise `I` |
//! | `int`, `float4`, `void`, `event`, `sampler` | themselves |
//! | `intN` | that scalar at `T`'s width |
//! | `S#`, `U#`, `float#`, `D` | that scalar at the width in the function's name; the type in it |
//! | `TM`, `UM` | that scalar at the width of the last argument |
//! | `*T`, `&T` | a pointer that is written through, or only read, in any space that allows it |
//! | `g*T`, `l&T` | the same in global or local memory only |
//! | `n&T` | the same in any space but the constant one |
//! | `g*any`, `l*any`, `p*any`, `*any` | as a result: the first argument's type, in that space or its own |
//! | `A`, `flag`, `any` | behind a pointer: the atomic `S`, `atomic_flag`, anything |
//! | `r2d`, `w3d`, `s1darray`, `q1dbuffer` | an image to read, write, sample or query |
//! | `...` | any further numbers and pointers |

use super::emit::Call;
use super::library::Library;
use super::types::Scalar;
use crate::ir::{Op, Value};

#[derive(Clone, Copy, Debug)]
pub enum Body {
    /// One operation on all the operands, at full width, giving the result's type.
    Op(Op),
    /// The first operation for signed integers, the second for unsigned ones.
    BySign(Op, Op),
    /// Any IR. A function without a result returns [`Call::void`].
    Emit(fn(&mut Call) -> Value),
    /// Scalar OpenCL C, called per component: `NAME_float` if the file has it, else `NAME_any`.
    Library(&'static Library),
    /// The host function `NAME_float`, called per component.
    Host,
}

#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// Several rows may share one.
    pub name: &'static str,
    pub signatures: &'static str,
    pub scalars: &'static [Scalar],
    pub widths: &'static [u8],
    pub body: Body,
    /// The largest error of a math function, in units in the last place, if it has a bound.
    pub ulp: Option<f32>,
    /// For `half`, the body for `float` runs and its result is rounded.
    pub in_float: bool,
}

pub const fn builtin(
    name: &'static str,
    signatures: &'static str,
    scalars: &'static [Scalar],
    body: Body,
) -> Builtin {
    Builtin {
        name,
        signatures,
        scalars,
        widths: &[1, 2, 3, 4, 8, 16],
        body,
        ulp: None,
        in_float: false,
    }
}

impl Builtin {
    pub const fn widths(self, widths: &'static [u8]) -> Self {
        Self { widths, ..self }
    }

    pub const fn in_float(self) -> Self {
        Self { in_float: true, ..self }
    }

    pub const fn ulp(self, ulp: f32) -> Self {
        Self { ulp: Some(ulp), ..self }
    }
}

const TABLES: &[&[Builtin]] = &[
    super::work_item::ROWS,
    super::collective::ROWS,
    super::collective::ARITHMETIC,
    super::convert::ROWS,
    super::integer::ROWS,
    super::bits::ROWS,
    super::common::ROWS,
    super::math::ROWS,
    super::geometric::ROWS,
    super::relational::ROWS,
    super::vector_data::ROWS,
    super::atomic::ROWS,
    super::atomic::UPDATES,
    super::image::ROWS,
    super::pointer::ROWS,
    super::printf::ROWS,
    super::gnu::ROWS,
    super::raw::ROWS,
];

pub(super) fn rows(name: &str) -> impl Iterator<Item = &'static Builtin> {
    TABLES.iter().copied().flatten().filter(move |row| row.name == name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Zero,
    Up,
    Down,
}

/// What a name such as `convert_int4_sat_rte` or `vload8` says beyond its family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suffix {
    pub scalar: Scalar,
    pub width: u8,
    pub saturate: bool,
    pub rounding: Option<Rounding>,
}

impl Suffix {
    const NONE: Self = Self { scalar: Scalar::Int, width: 1, saturate: false, rounding: None };
}

/// The name of a function's rows, which for a family ends in `*`, and its suffix.
pub(super) fn split_name(name: &str) -> (&str, Suffix) {
    const FAMILIES: [&str; 8] = [
        "convert_*",
        "as_*",
        "vload_half*",
        "vloada_half*",
        "vstore_half*",
        "vstorea_half*",
        "vload*",
        "vstore*",
    ];
    let member = |family: &'static str| {
        let stem = family.strip_suffix('*')?;
        Some((family, parse_suffix(stem, name.strip_prefix(stem)?)?))
    };
    FAMILIES.into_iter().find_map(member).unwrap_or((name, Suffix::NONE))
}

fn parse_suffix(stem: &str, mut text: &str) -> Option<Suffix> {
    let mut suffix = Suffix::NONE;
    let converts = stem == "convert_";
    if stem == "as_" {
        text = match text {
            "size_t" | "uintptr_t" => "ulong",
            "ptrdiff_t" | "intptr_t" => "long",
            _ => text,
        };
    }
    if stem.ends_with('_') {
        (suffix.scalar, text) = Scalar::split(text)?;
        super::types::NUMBERS.contains(&suffix.scalar).then_some(())?;
    }
    (suffix.width, text) = split_width(text);
    if let Some(rest) = text.strip_prefix("_sat").filter(|_| converts && !suffix.scalar.is_float())
    {
        (suffix.saturate, text) = (true, rest);
    }
    suffix.rounding = match text {
        "" => None,
        _ if !converts && !matches!(stem, "vstore_half" | "vstorea_half") => return None,
        "_rte" => Some(Rounding::NearestEven),
        "_rtz" => Some(Rounding::Zero),
        "_rtp" => Some(Rounding::Up),
        "_rtn" => Some(Rounding::Down),
        _ => return None,
    };
    (suffix.width > 1 || !matches!(stem, "vload" | "vstore")).then_some(suffix)
}

/// The vector width that starts `text`, or 1, and the rest of the text.
pub(super) fn split_width(text: &str) -> (u8, &str) {
    [("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)]
        .into_iter()
        .find_map(|(digits, width)| Some((width, text.strip_prefix(digits)?)))
        .unwrap_or((1, text))
}

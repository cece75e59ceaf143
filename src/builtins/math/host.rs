//! Math that the `libm` crate does, one lane at a time.

use crate::builtins::host::{HostFunction, pure};

/// The rows `NAME_float` and `NAME_double` of each function.
macro_rules! host_functions {
    ($($name:literal => $single:ident $double:ident($($operand:literal),+),)+) => {
        &[
            $(
                pure(concat!($name, "_float"), [$($operand),+].len(), |bits| {
                    libm::$single($(f32::from_bits(bits[$operand] as u32)),+).to_bits().into()
                }),
                pure(concat!($name, "_double"), [$($operand),+].len(), |bits| {
                    libm::$double($(f64::from_bits(bits[$operand])),+).to_bits()
                }),
            )+
            pure("__lanecl_lgamma_double", 1, |bits| libm::lgamma(f64::from_bits(bits[0])).to_bits()),
            pure("__lanecl_quotient_float", 2, |bits| quotient(float(bits[0]), float(bits[1]))),
            pure("__lanecl_quotient_double", 2, |bits| {
                quotient(f64::from_bits(bits[0]), f64::from_bits(bits[1]))
            }),
        ]
    };
}

pub const HOST: &[HostFunction] = host_functions! {
    "__lanecl_sin" => sinf sin(0),
    "__lanecl_cos" => cosf cos(0),
    "__lanecl_tan" => tanf tan(0),
    "__lanecl_fmod" => fmodf fmod(0, 1),
    "__lanecl_remainder" => remainderf remainder(0, 1),
};

fn float(bits: u64) -> f64 {
    f32::from_bits(bits as u32).into()
}

/// The sign and low seven bits of the quotient, as `remquo` gives them.
fn quotient(x: f64, y: f64) -> u64 {
    (libm::remquo(x, y).1 % 128).cast_unsigned().into()
}

//! Math that the `libm` crate does, one lane at a time.

use crate::builtins::host::{HostFunction, pure};

/// The rows `NAME_float` and `NAME_double` of each function. Floats go through double precision,
/// which keeps an exact function exact and makes the others nearly correctly rounded.
macro_rules! host_functions {
    ($($name:literal => $function:ident($($operand:literal),+),)+) => {
        &[
            $(
                pure(concat!($name, "_float"), [$($operand),+].len(), |bits| {
                    (libm::$function($(float(bits[$operand])),+) as f32).to_bits().into()
                }),
                pure(concat!($name, "_double"), [$($operand),+].len(), |bits| {
                    libm::$function($(f64::from_bits(bits[$operand])),+).to_bits()
                }),
            )+
            pure("__lanecl_quotient_float", 2, |bits| quotient(float(bits[0]), float(bits[1]))),
            pure("__lanecl_quotient_double", 2, |bits| {
                quotient(f64::from_bits(bits[0]), f64::from_bits(bits[1]))
            }),
        ]
    };
}

pub const HOST: &[HostFunction] = host_functions! {
    "__lanecl_sin" => sin(0),
    "__lanecl_cos" => cos(0),
    "__lanecl_tan" => tan(0),
    "__lanecl_fmod" => fmod(0, 1),
    "remainder" => remainder(0, 1),
    "tgamma" => tgamma(0),
    "lgamma" => lgamma(0),
};

fn float(bits: u64) -> f64 {
    f32::from_bits(bits as u32).into()
}

/// The sign and low seven bits of the quotient, as `remquo` gives them.
fn quotient(x: f64, y: f64) -> u64 {
    (libm::remquo(x, y).1 % 128).cast_unsigned().into()
}

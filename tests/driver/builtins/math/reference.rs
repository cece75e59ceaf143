//! What each math function must give: correctly rounded doubles, or exact arithmetic.

use super::{Format, Operands};

/// The result, and the second one of a function that has two.
pub fn results(name: &str, format: Format, operands: Operands) -> [f64; 2] {
    let Operands { x, y, .. } = operands;
    match name {
        "sincos" => core_math::sincos(x).into(),
        "modf" => libm::modf(x).into(),
        "fract" if x == 0.0 || x.is_infinite() => [0f64.copysign(x), x],
        "fract" if x.is_nan() => [x, x],
        "fract" => [(x - x.floor()).min(format.next_after(1.0, 0.0)), x.floor()],
        "frexp" if x.is_finite() => [libm::frexp(x).0, libm::frexp(x).1.into()],
        "frexp" => [x, 0.0],
        "remquo" => remquo(x, y),
        _ => [result(name, format, operands), 0.0],
    }
}

fn result(name: &str, format: Format, Operands { x, y, z, n }: Operands) -> f64 {
    let function: fn(f64) -> f64 = match name {
        "acos" => core_math::acos,
        "acosh" => core_math::acosh,
        "acospi" => core_math::acospi,
        "asin" => core_math::asin,
        "asinh" => core_math::asinh,
        "asinpi" => core_math::asinpi,
        "atan" => core_math::atan,
        "atanh" => core_math::atanh,
        "atanpi" => core_math::atanpi,
        "cbrt" => core_math::cbrt,
        "ceil" => f64::ceil,
        "cos" => core_math::cos,
        "cosh" => core_math::cosh,
        "cospi" => core_math::cospi,
        "erf" => core_math::erf,
        "erfc" => core_math::erfc,
        "exp" => core_math::exp,
        "exp10" => core_math::exp10,
        "exp2" => core_math::exp2,
        "expm1" => core_math::expm1,
        "fabs" => f64::abs,
        "floor" => f64::floor,
        "ilogb" => ilogb,
        "log" => core_math::log,
        "log10" => core_math::log10,
        "log1p" => core_math::log1p,
        "log2" => core_math::log2,
        "logb" => logb,
        "nan" => |_| f64::NAN,
        "recip" => f64::recip,
        "rint" => f64::round_ties_even,
        "round" => f64::round,
        "rsqrt" => core_math::rsqrt,
        "sin" => core_math::sin,
        "sinh" => core_math::sinh,
        "sinpi" => core_math::sinpi,
        "sqrt" => f64::sqrt,
        "tan" => core_math::tan,
        "tanh" => core_math::tanh,
        "tanpi" => core_math::tanpi,
        "tgamma" => core_math::tgamma,
        "trunc" => f64::trunc,
        _ => return result_of_several(name, format, Operands { x, y, z, n }),
    };
    function(x)
}

fn result_of_several(name: &str, format: Format, Operands { x, y, z, n }: Operands) -> f64 {
    match name {
        "atan2" => core_math::atan2(x, y),
        "atan2pi" => core_math::atan2pi(x, y),
        "copysign" => x.copysign(y),
        "divide" => x / y,
        "fdim" if x <= y => 0.0,
        "fdim" => x - y,
        "fma" if format == Format::Float => (x as f32).mul_add(y as f32, z as f32).into(),
        "fma" => x.mul_add(y, z),
        "fmod" => x % y,
        "hypot" => core_math::hypot(x, y),
        "ldexp" => libm::ldexp(x, n),
        "maxmag" if x.abs() > y.abs() => x,
        "maxmag" if x.abs() < y.abs() => y,
        "minmag" if x.abs() < y.abs() => x,
        "minmag" if x.abs() > y.abs() => y,
        "fmax" | "maxmag" => x.max(y),
        "fmin" | "minmag" => x.min(y),
        "nextafter" => format.next_after(x, y),
        "pow" => core_math::pow(x, y),
        "pown" => core_math::pow(x, n.into()),
        "powr" if x < 0.0 || (y * x.abs().ln()).is_nan() => f64::NAN,
        "powr" => core_math::pow(x.abs(), y),
        "remainder" => remquo(x, y)[0],
        "rootn" => rootn(x, n),
        _ => panic!("no reference for {name}"),
    }
}

fn logb(x: f64) -> f64 {
    if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { x.abs().log2() }
}

fn ilogb(x: f64) -> f64 {
    if x.is_nan() { i32::MAX.into() } else { (logb(x) as i32).into() }
}

fn remquo(x: f64, y: f64) -> [f64; 2] {
    let divisor = y.abs();
    let last_turn = x.abs() % (128.0 * divisor);
    let mut rest = last_turn % divisor;
    if rest.is_nan() {
        return [f64::NAN, 0.0];
    }
    let mut quotient = ((last_turn - rest) / divisor).round() as i32;
    if 2.0 * rest > divisor || (2.0 * rest == divisor && quotient % 2 == 1) {
        (rest, quotient) = (rest - divisor, quotient + 1);
    }
    let signed = quotient % 128 * (x.signum() * y.signum()) as i32;
    [rest * x.signum(), signed.into()]
}

fn rootn(x: f64, n: i32) -> f64 {
    if n == 0 || (x < 0.0 && n % 2 == 0) {
        return f64::NAN;
    }
    let power = 1.0 / f64::from(n);
    let mut root = core_math::pow(x.abs(), power);
    if root.is_finite() && root != 0.0 {
        // What rounding the power lost, to first order.
        let lost = power.mul_add(-f64::from(n), 1.0) * power;
        root = root.mul_add(lost * x.abs().ln(), root);
    }
    if n % 2 == 0 { root } else { root.copysign(x) }
}

//! The math functions. The simplest are IR at full width, most are OpenCL C in `library/math`,
//! and rare functions and arguments go to the host.

mod host;

pub(super) use host::HOST;

use super::emit::Call;
use super::library::Library;
use super::table::{Body, Builtin, builtin};
use super::types::{DOUBLE, FLOAT, FLOATS, Scalar};
use crate::ir::{Elem, FloatCmp, Op, Value, eval};

macro_rules! library {
    ($coefficients:literal) => {
        Library::new(&[
            include_str!($coefficients),
            include_str!("../library/math/format.cl"),
            include_str!("../library/math/exp.cl"),
            include_str!("../library/math/log.cl"),
            include_str!("../library/math/pow.cl"),
            include_str!("../library/math/trig.cl"),
            include_str!("../library/math/special.cl"),
        ])
    };
}

static FLOAT_LIBRARY: Library = library!("../library/math/float.cl");
static DOUBLE_LIBRARY: Library = library!("../library/math/double.cl");
static HALF_LIBRARY: Library = library!("../library/math/half.cl");

const LIBRARY: Body = Body::Emit(|call| library(call, call.name));

/// A function of every type, with the error in ulp that the specification allows it.
const fn math(name: &'static str, signatures: &'static str, body: Body, ulp: f32) -> Builtin {
    builtin(name, signatures, FLOATS, body).ulp(ulp).in_float()
}

/// An exact function whose body serves `half` as it is.
const fn direct(name: &'static str, signatures: &'static str, body: Body) -> Builtin {
    builtin(name, signatures, FLOATS, body).ulp(EXACT)
}

/// A `half_` or `native_` function, with a bound far tighter than the specification asks. It holds
/// for normal results and, for `native_`, for angles up to 2^18.
const fn quick(name: &'static str, signatures: &'static str, body: Body, ulp: f32) -> Builtin {
    builtin(name, signatures, FLOAT, body).ulp(ulp)
}

/// The bound of an exact or correctly rounded function.
const EXACT: f32 = 0.5;

pub const ROWS: &[Builtin] = &[
    direct("sqrt", "T(T)", Body::Op(Op::Sqrt)),
    direct("fabs", "T(T)", Body::Op(Op::FAbs)),
    direct("floor", "T(T)", Body::Op(Op::Floor)),
    direct("ceil", "T(T)", Body::Op(Op::Ceil)),
    direct("trunc", "T(T)", Body::Op(Op::Trunc)),
    direct("rint", "T(T)", Body::Op(Op::Rint)),
    direct("fma", "T(T,T,T)", Body::Op(Op::Fma)),
    builtin("mad", "T(T,T,T)", FLOATS, Body::Emit(mad)).in_float(),
    math("round", "T(T)", Body::Emit(round), EXACT),
    math("rsqrt", "T(T)", Body::Emit(rsqrt), 2.0),
    direct("copysign", "T(T,T)", Body::Emit(copysign)),
    math("fmin", "T(T,T) T(T,S)", Body::Emit(|call| extreme(call, Op::FMin)), EXACT),
    math("fmax", "T(T,T) T(T,S)", Body::Emit(|call| extreme(call, Op::FMax)), EXACT),
    math("fdim", "T(T,T)", Body::Emit(fdim), EXACT),
    math("maxmag", "T(T,T)", LIBRARY, EXACT),
    math("minmag", "T(T,T)", LIBRARY, EXACT),
    direct("nextafter", "T(T,T)", LIBRARY),
    direct("nan", "T(U)", LIBRARY),
    direct("fract", "T(T,*T)", LIBRARY),
    math("modf", "T(T,*T)", LIBRARY, EXACT),
    math("frexp", "T(T,*intN)", LIBRARY, EXACT),
    math("ldexp", "T(T,intN) T(T,int)", LIBRARY, EXACT),
    math("ilogb", "intN(T)", LIBRARY, EXACT),
    math("logb", "T(T)", LIBRARY, EXACT),
    math("fmod", "T(T,T)", LIBRARY, EXACT),
    math("remainder", "T(T,T)", LIBRARY, EXACT),
    math("remquo", "T(T,T,*intN)", LIBRARY, EXACT),
    math("exp", "T(T)", Body::Emit(|call| relaxable(call, "native_exp")), 3.0),
    math("exp2", "T(T)", Body::Emit(|call| relaxable(call, "native_exp2")), 3.0),
    math("exp10", "T(T)", Body::Emit(|call| relaxable(call, "native_exp10")), 3.0),
    math("expm1", "T(T)", LIBRARY, 3.0),
    math("log", "T(T)", LIBRARY, 3.0),
    math("log2", "T(T)", LIBRARY, 3.0),
    math("log10", "T(T)", LIBRARY, 3.0),
    math("log1p", "T(T)", LIBRARY, 2.0),
    math("pow", "T(T,T)", Body::Emit(power), 16.0),
    math("powr", "T(T,T)", LIBRARY, 16.0),
    math("pown", "T(T,intN)", Body::Emit(power), 16.0),
    math("rootn", "T(T,intN)", LIBRARY, 16.0),
    math("cbrt", "T(T)", LIBRARY, 2.0),
    math("hypot", "T(T,T)", LIBRARY, 4.0),
    math("sin", "T(T)", LIBRARY, 4.0),
    math("cos", "T(T)", LIBRARY, 4.0),
    math("sincos", "T(T,*T)", LIBRARY, 4.0),
    math("tan", "T(T)", LIBRARY, 5.0),
    math("sinpi", "T(T)", LIBRARY, 4.0),
    math("cospi", "T(T)", LIBRARY, 4.0),
    math("tanpi", "T(T)", LIBRARY, 6.0),
    math("asin", "T(T)", LIBRARY, 4.0),
    math("acos", "T(T)", LIBRARY, 4.0),
    math("atan", "T(T)", LIBRARY, 5.0),
    math("atan2", "T(T,T)", LIBRARY, 6.0),
    math("asinpi", "T(T)", LIBRARY, 5.0),
    math("acospi", "T(T)", LIBRARY, 5.0),
    math("atanpi", "T(T)", LIBRARY, 5.0),
    math("atan2pi", "T(T,T)", LIBRARY, 6.0),
    math("sinh", "T(T)", LIBRARY, 4.0),
    math("cosh", "T(T)", LIBRARY, 4.0),
    math("tanh", "T(T)", LIBRARY, 5.0),
    math("asinh", "T(T)", LIBRARY, 4.0),
    math("acosh", "T(T)", LIBRARY, 4.0),
    math("atanh", "T(T)", LIBRARY, 5.0),
    math("erf", "T(T)", LIBRARY, 16.0),
    math("erfc", "T(T)", LIBRARY, 16.0),
    math("tgamma", "T(T)", LIBRARY, 16.0),
    builtin("lgamma", "T(T)", FLOATS, LIBRARY).in_float(),
    builtin("lgamma_r", "T(T,*intN)", FLOATS, LIBRARY).in_float(),
    quick("native_divide", "T(T,T)", Body::Op(Op::FDiv), EXACT),
    quick("native_recip", "T(T)", Body::Emit(recip), EXACT),
    quick("native_sqrt", "T(T)", Body::Op(Op::Sqrt), EXACT),
    quick("native_rsqrt", "T(T)", Body::Emit(rsqrt), 2.0),
    quick("native_exp", "T(T)", LIBRARY, 24.0),
    quick("native_exp2", "T(T)", LIBRARY, 3.0),
    quick("native_exp10", "T(T)", LIBRARY, 40.0),
    quick("native_log", "T(T)", Body::Emit(unprefixed), 3.0),
    quick("native_log2", "T(T)", Body::Emit(unprefixed), 3.0),
    quick("native_log10", "T(T)", Body::Emit(unprefixed), 3.0),
    quick("native_powr", "T(T,T)", LIBRARY, 256.0),
    quick("native_sin", "T(T)", LIBRARY, 4.0),
    quick("native_cos", "T(T)", LIBRARY, 4.0),
    quick("native_tan", "T(T)", LIBRARY, 5.0),
    quick("half_divide", "T(T,T)", Body::Op(Op::FDiv), EXACT),
    quick("half_recip", "T(T)", Body::Emit(recip), EXACT),
    quick("half_sqrt", "T(T)", Body::Op(Op::Sqrt), EXACT),
    quick("half_rsqrt", "T(T)", Body::Emit(rsqrt), 2.0),
    quick("half_exp", "T(T)", Body::Emit(|call| library(call, "native_exp")), 24.0),
    quick("half_exp2", "T(T)", Body::Emit(|call| library(call, "native_exp2")), 3.0),
    quick("half_exp10", "T(T)", Body::Emit(|call| library(call, "native_exp10")), 40.0),
    quick("half_log", "T(T)", Body::Emit(unprefixed), 3.0),
    quick("half_log2", "T(T)", Body::Emit(unprefixed), 3.0),
    quick("half_log10", "T(T)", Body::Emit(unprefixed), 3.0),
    quick("half_powr", "T(T,T)", Body::Emit(unprefixed), 16.0),
    quick("half_sin", "T(T)", Body::Emit(unprefixed), 4.0),
    quick("half_cos", "T(T)", Body::Emit(unprefixed), 4.0),
    quick("half_tan", "T(T)", Body::Emit(unprefixed), 5.0),
    // The slow paths of the bodies.
    builtin("__lanecl_sin", "T(T)", FLOATS, Body::Host).in_float(),
    builtin("__lanecl_cos", "T(T)", FLOATS, Body::Host).in_float(),
    builtin("__lanecl_tan", "T(T)", FLOATS, Body::Host).in_float(),
    builtin("__lanecl_fmod", "T(T,T)", FLOATS, Body::Host).in_float(),
    builtin("__lanecl_remainder", "T(T,T)", FLOATS, Body::Host).in_float(),
    builtin("__lanecl_lgamma", "T(T)", DOUBLE, Body::Host),
    builtin("__lanecl_quotient", "intN(T,T)", FLOATS, Body::Host).in_float(),
];

fn library(call: &mut Call, name: &'static str) -> Value {
    let library = match call.scalar {
        Scalar::Half => &HALF_LIBRARY,
        Scalar::Float => &FLOAT_LIBRARY,
        _ => &DOUBLE_LIBRARY,
    };
    call.per_component(library, name)
}

/// The full-precision function, where a cheaper one would save too little.
fn unprefixed(call: &mut Call) -> Value {
    library(call, call.name.trim_start_matches("native_").trim_start_matches("half_"))
}

/// The function itself, or `cheaper` if the program asks for relaxed math.
fn relaxable(call: &mut Call, cheaper: &'static str) -> Value {
    let relaxed = call.mode.relaxed_math && call.scalar == Scalar::Float;
    library(call, if relaxed { cheaper } else { call.name })
}

/// A small whole exponent in the source becomes products, which stay within 11 ulp.
fn power(call: &mut Call) -> Value {
    let (x, elem) = (call.args[0], call.b.ty(call.args[1]).elem);
    let number =
        |bits| if elem.is_float() { eval::to_f64(elem, bits) } else { elem.signed(bits) as f64 };
    match call.b.func.as_const(call.args[1]).map(number) {
        Some(0.5) => library(call, "pow_as_root"),
        Some(y @ -6.0..=12.0) if y != 0.0 && y.fract() == 0.0 => {
            let (base, n) = (if y < 0.0 { reciprocal(call, x) } else { x }, y.abs() as u32);
            (0..n.ilog2()).rev().fold(base, |power, bit| {
                let square = call.b.binary(Op::FMul, power, power);
                if n >> bit & 1 == 1 { call.b.binary(Op::FMul, square, base) } else { square }
            })
        }
        _ => library(call, call.name),
    }
}

fn mad(call: &mut Call) -> Value {
    let [a, b, c] = call.operands();
    call.mad(a, b, c)
}

fn reciprocal(call: &mut Call, x: Value) -> Value {
    let one = call.b.float(call.ty(), 1.0);
    call.b.binary(Op::FDiv, one, x)
}

fn recip(call: &mut Call) -> Value {
    reciprocal(call, call.args[0])
}

fn rsqrt(call: &mut Call) -> Value {
    let root = call.b.unary(Op::Sqrt, call.args[0]);
    reciprocal(call, root)
}

/// `magnitude`, whose sign bit is clear, with the sign of `sign`.
fn with_sign(call: &mut Call, magnitude: Value, sign: Value) -> Value {
    let ty = call.ty();
    let bits = Scalar::int(ty.elem.bits(), false).ir(call.width);
    let [magnitude, sign] = [magnitude, sign].map(|value| call.b.bitcast(bits, value));
    let sign_bit = call.b.binary_const(Op::And, sign, 1 << (ty.elem.bits() - 1));
    let joined = call.b.binary(Op::Or, magnitude, sign_bit);
    call.b.bitcast(ty, joined)
}

fn copysign(call: &mut Call) -> Value {
    let magnitude = call.b.unary(Op::FAbs, call.args[0]);
    with_sign(call, magnitude, call.args[1])
}

/// Adds just under a half: a whole half would carry the number just below it up to 1.
fn round(call: &mut Call) -> Value {
    let (ty, x) = (call.ty(), call.args[0]);
    let almost_half = match ty.elem {
        Elem::F32 => 0.5f32.next_down().into(),
        _ => 0.5f64.next_down(),
    };
    let almost_half = call.b.float(ty, almost_half);
    let step = with_sign(call, almost_half, x);
    let sum = call.b.binary(Op::FAdd, x, step);
    call.b.unary(Op::Trunc, sum)
}

/// `op` gives its second operand if either is NaN, so only that one needs a test. A constant goes
/// there, and the test folds away.
fn extreme(call: &mut Call, op: Op) -> Value {
    let [mut a, mut b] = call.operands();
    if call.b.func[a].op.is_floating() {
        (a, b) = (b, a);
    }
    let chosen = call.b.binary(op, a, b);
    let missing = call.b.fcmp(FloatCmp::Unordered, b, b);
    call.b.select(missing, a, chosen)
}

fn fdim(call: &mut Call) -> Value {
    let [a, b] = call.operands();
    let difference = call.b.binary(Op::FSub, a, b);
    let zero = call.b.float(call.ty(), 0.0);
    let not_above = call.b.fcmp(FloatCmp::Le, a, b);
    call.b.select(not_above, zero, difference)
}

//! `convert_type` and `as_type`.
//!
//! The IR rounds only to nearest. A directed rounding converts that result back, sees on which
//! side of the operand it lies, and steps to its neighbour if that is the wrong one.

use super::emit::Call;
use super::table::Body::Emit;
use super::table::{Builtin, Rounding, builtin};
use super::types::{NUMBERS, Scalar};
use crate::ir::{Builder, Elem, FloatCmp, IntCmp, Op, Value};

pub(super) const ROWS: &[Builtin] = &[
    builtin("convert_*", "D(S#)", NUMBERS, Emit(convert)).widths(&[1]),
    builtin("as_*", "D(T)", NUMBERS, Emit(|c| c.b.bitcast(c.result.ir(), c.args[0]))),
];

fn convert(c: &mut Call) -> Value {
    let (x, from, to, rounding) = (c.args[0], c.scalar, c.suffix.scalar, c.suffix.rounding);
    let b = &mut c.b;
    match (from.is_float(), to.is_float()) {
        (false, false) if c.suffix.saturate => saturate(b, x, from, to),
        (false, false) => b.resize(to.elem(), from.is_signed_int(), x),
        // A float holds every integer within the range of half.
        (false, true) if to == Scalar::Half => {
            let single = int_to_float(b, x, from, Scalar::Float, None);
            float_to_float(b, single, Elem::F16, rounding)
        }
        (false, true) => int_to_float(b, x, from, to, rounding),
        (true, false) => float_to_int(b, x, to, c.suffix.saturate, rounding),
        (true, true) => float_to_float(b, x, to.elem(), rounding),
    }
}

fn range(scalar: Scalar) -> (i128, i128) {
    let ones = i128::from(scalar.elem().ones());
    if scalar.is_signed_int() { (!(ones >> 1), ones >> 1) } else { (0, ones) }
}

/// The integer of type `to` that is nearest to `x`.
pub(super) fn saturate(b: &mut Builder, mut x: Value, from: Scalar, to: Scalar) -> Value {
    let ((own_least, own_most), (least, most)) = (range(from), range(to));
    if own_least < least {
        x = b.binary_const(Op::MaxS, x, least as i64);
    }
    if own_most > most {
        x = b.binary_const(if from.is_signed_int() { Op::MinS } else { Op::MinU }, x, most as i64);
    }
    b.resize(to.elem(), from.is_signed_int(), x)
}

fn float_to_int(
    b: &mut Builder,
    x: Value,
    to: Scalar,
    saturating: bool,
    rounding: Option<Rounding>,
) -> Value {
    let x = b.convert(Op::FConvert, b.ty(x).elem.max(Elem::F32), x);
    let x = match rounding.unwrap_or(Rounding::Zero) {
        Rounding::Zero => x,
        Rounding::NearestEven => b.unary(Op::Rint, x),
        Rounding::Up => b.unary(Op::Ceil, x),
        Rounding::Down => b.unary(Op::Floor, x),
    };
    if to.bits() >= 32 {
        return b.convert(if to.is_signed_int() { Op::FToS } else { Op::FToU }, to.elem(), x);
    }
    if saturating && !to.is_signed_int() {
        let [zero, most] = [0, range(to).1].map(|limit| b.float(b.ty(x), limit as f64));
        // `FMax` gives its second operand for NaN.
        let raised = b.binary(Op::FMax, x, zero);
        let clamped = b.binary(Op::FMin, raised, most);
        let int = b.convert(Op::FToSInRange, Elem::I32, clamped);
        return b.resize(to.elem(), false, int);
    }
    let int = b.convert(Op::FToS, Elem::I32, x);
    if saturating { saturate(b, int, Scalar::Int, to) } else { b.resize(to.elem(), true, int) }
}

fn int_to_float(
    b: &mut Builder,
    x: Value,
    from: Scalar,
    to: Scalar,
    rounding: Option<Rounding>,
) -> Value {
    if from.bits() < 32 {
        let int = b.resize(Elem::I32, from.is_signed_int(), x);
        return b.convert(Op::SToF, to.elem(), int);
    }
    let (forth, back, less) = match from.is_signed_int() {
        true => (Op::SToF, Op::FToS, IntCmp::LtS),
        false => (Op::UToF, Op::FToU, IntCmp::LtU),
    };
    let nearest = b.convert(forth, to.elem(), x);
    let Some(rounding) = directed(rounding).filter(|_| from.bits() >= to.bits()) else {
        return nearest;
    };
    let again = b.convert(back, from.elem(), nearest);
    // The way back saturates, which hides a rounding up from the type's greatest value.
    let past_range = b.float(b.ty(nearest), (range(from).1 + 1) as f64);
    let (saturated, greater) = (b.fcmp(FloatCmp::Eq, nearest, past_range), b.icmp(less, x, again));
    let (too_low, too_high) = (b.icmp(less, again, x), b.binary(Op::Or, saturated, greater));
    redirect(b, nearest, too_low, too_high, rounding)
}

pub(super) fn float_to_float(
    b: &mut Builder,
    x: Value,
    to: Elem,
    rounding: Option<Rounding>,
) -> Value {
    let from = b.ty(x).elem;
    let nearest = b.convert(Op::FConvert, to, x);
    let Some(rounding) = directed(rounding).filter(|_| from.bits() > to.bits()) else {
        return nearest;
    };
    let again = b.convert(Op::FConvert, from, nearest);
    let (too_low, too_high) = (b.fcmp(FloatCmp::Lt, again, x), b.fcmp(FloatCmp::Lt, x, again));
    redirect(b, nearest, too_low, too_high, rounding)
}

fn directed(rounding: Option<Rounding>) -> Option<Rounding> {
    rounding.filter(|&rounding| rounding != Rounding::NearestEven)
}

/// Adding one to a float's bits moves it away from zero, through subnormals and up to infinity.
fn redirect(
    b: &mut Builder,
    nearest: Value,
    too_low: Value,
    too_high: Value,
    rounding: Rounding,
) -> Value {
    let ty = b.ty(nearest);
    let bits = b.bitcast(ty.as_int(), nearest);
    let negative = b.icmp_const(IntCmp::LtS, bits, 0);
    let [inwards, outwards] = [-1, 1].map(|step| b.binary_const(Op::Add, bits, step));
    let (wrong, neighbour) = match rounding {
        Rounding::Up => (too_low, b.select(negative, inwards, outwards)),
        Rounding::Down => (too_high, b.select(negative, outwards, inwards)),
        _ => (b.select(negative, too_low, too_high), inwards),
    };
    let bits = b.select(wrong, neighbour, bits);
    b.bitcast(ty, bits)
}

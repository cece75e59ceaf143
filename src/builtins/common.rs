//! The common functions of floating-point numbers.

use super::emit::Call;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::FLOATS;
use crate::ir::{FloatCmp, Op, Value};

pub(super) const ROWS: &[Builtin] = &[
    builtin("min", "T(T,T) T(T,S)", FLOATS, Emit(|c| first_unless(c, Op::FMin))).in_float(),
    builtin("max", "T(T,T) T(T,S)", FLOATS, Emit(|c| first_unless(c, Op::FMax))).in_float(),
    builtin("clamp", "T(T,T,T) T(T,S,S)", FLOATS, Emit(clamp)).in_float(),
    builtin("degrees", "T(T)", FLOATS, Emit(|c| scale(c, 1f64.to_degrees()))).in_float(),
    builtin("radians", "T(T)", FLOATS, Emit(|c| scale(c, 1f64.to_radians()))).in_float(),
    builtin("mix", "T(T,T,T) T(T,T,S)", FLOATS, Emit(mix)).in_float(),
    builtin("step", "T(T,T) T(S,T)", FLOATS, Emit(step)).in_float(),
    builtin("smoothstep", "T(T,T,T) T(S,S,T)", FLOATS, Emit(smoothstep)).in_float(),
    builtin("sign", "T(T)", FLOATS, Emit(sign)).in_float(),
];

/// `min` is `y < x ? y : x`, and `max` likewise.
fn first_unless(c: &mut Call, op: Op) -> Value {
    let [x, y] = c.operands();
    c.b.binary(op, y, x)
}

/// NaN gives `low`, as it does in `fmin(fmax(x, low), high)`.
fn between(c: &mut Call, x: Value, low: Value, high: Value) -> Value {
    let raised = c.b.binary(Op::FMax, x, low);
    c.b.binary(Op::FMin, high, raised)
}

fn clamp(c: &mut Call) -> Value {
    let [x, low, high] = c.operands();
    between(c, x, low, high)
}

fn scale(c: &mut Call, factor: f64) -> Value {
    let [factor] = c.floats([factor]);
    c.b.binary(Op::FMul, c.args[0], factor)
}

fn mix(c: &mut Call) -> Value {
    let [x, y, share] = c.operands();
    let span = c.b.binary(Op::FSub, y, x);
    c.mad(span, share, x)
}

fn step(c: &mut Call) -> Value {
    let ([edge, x], [zero, one]) = (c.operands(), c.floats([0.0, 1.0]));
    let before = c.b.fcmp(FloatCmp::Lt, x, edge);
    c.b.select(before, zero, one)
}

fn smoothstep(c: &mut Call) -> Value {
    let [start, end, x] = c.operands();
    let [zero, one, minus_two, three] = c.floats([0.0, 1.0, -2.0, 3.0]);
    let [covered, span] = [x, end].map(|point| c.b.binary(Op::FSub, point, start));
    let share = c.b.binary(Op::FDiv, covered, span);
    let t = between(c, share, zero, one);
    let (square, rest) = (c.b.binary(Op::FMul, t, t), c.mad(minus_two, t, three));
    c.b.binary(Op::FMul, square, rest)
}

fn sign(c: &mut Call) -> Value {
    let (x, [zero]) = (c.args[0], c.floats([0.0]));
    let (unit, is_nan) = (unit(c), c.b.fcmp(FloatCmp::Unordered, x, x));
    c.b.select(is_nan, zero, unit)
}

/// The first operand's sign as 1 or -1, or the operand itself if it is a zero or NaN.
pub(super) fn unit(c: &mut Call) -> Value {
    let (x, [zero, one, minus_one]) = (c.args[0], c.floats([0.0, 1.0, -1.0]));
    let (positive, negative) = (c.b.fcmp(FloatCmp::Lt, zero, x), c.b.fcmp(FloatCmp::Lt, x, zero));
    let otherwise = c.b.select(negative, minus_one, x);
    c.b.select(positive, one, otherwise)
}

//! The geometric functions.

use super::common;
use super::emit::Call;
use super::library::Library;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::{FLOAT, FLOATS};
use crate::ir::{FloatCmp, Op, Type, Value};

static GEOMETRIC: Library = Library::new(&[include_str!("library/geometric.cl")]);

const SHORT: &[u8] = &[1, 2, 3, 4];

pub(super) const ROWS: &[Builtin] = &[
    builtin("dot", "S(T,T)", FLOATS, Emit(|c| dot(c, c.args[0], c.args[1])))
        .widths(SHORT)
        .in_float(),
    builtin("cross", "T(T,T)", FLOATS, Emit(cross)).widths(&[3, 4]).in_float(),
    builtin("length", "S(T)", FLOATS, Emit(length)).widths(SHORT).in_float(),
    builtin("distance", "S(T,T)", FLOATS, Emit(length)).widths(SHORT).in_float(),
    builtin("normalize", "T(T)", FLOATS, Emit(normalize)).widths(SHORT).in_float(),
    builtin("fast_length", "S(T)", FLOAT, Emit(fast_length)).widths(SHORT),
    builtin("fast_distance", "S(T,T)", FLOAT, Emit(fast_length)).widths(SHORT),
    builtin("fast_normalize", "T(T)", FLOAT, Emit(fast_normalize)).widths(SHORT),
];

fn dot(c: &mut Call, p: Value, q: Value) -> Value {
    let [x, y] = [p, q].map(|vector| c.b.extract(vector, 0));
    (1..c.width).fold(c.b.binary(Op::FMul, x, y), |sum, lane| {
        let [x, y] = [p, q].map(|vector| c.b.extract(vector, lane));
        c.mad(x, y, sum)
    })
}

/// Not fused, so that the product of a vector with itself is exactly zero.
fn cross(c: &mut Call) -> Value {
    let ([p, q], [zero]) = (c.operands(), c.floats([0.0]));
    let [forward, backward] = [(p, q), (q, p)].map(|(first, second)| {
        let first = c.b.shuffle(first, zero, &[1, 2, 0, 4]);
        let second = c.b.shuffle(second, zero, &[2, 0, 1, 4]);
        c.b.binary(Op::FMul, first, second)
    });
    c.b.binary(Op::FSub, forward, backward)
}

/// The only operand, or the difference of two.
fn measured(c: &mut Call) -> Value {
    match *c.args {
        [p, q] => c.b.binary(Op::FSub, p, q),
        _ => c.args[0],
    }
}

/// Calls a body with `p` as four components, and the sum of their squares.
fn carefully(c: &mut Call, name: &'static str, result: Type, p: Value) -> Value {
    let (squares, [zero]) = (dot(c, p, p), c.floats([0.0]));
    let lanes = [0, 1, 2, 3].map(|lane| if lane < c.width { lane } else { c.ty().lanes }.into());
    let padded = if c.width == 4 { p } else { c.b.shuffle(p, zero, &lanes) };
    c.library(&GEOMETRIC, name, result, &[padded, squares])
}

fn length(c: &mut Call) -> Value {
    if c.mode.relaxed_math {
        return fast_length(c);
    }
    let p = measured(c);
    if c.width == 1 { c.b.unary(Op::FAbs, p) } else { carefully(c, "length", c.ty().lane(), p) }
}

fn normalize(c: &mut Call) -> Value {
    if c.width == 1 {
        return common::unit(c);
    }
    if c.mode.relaxed_math {
        return fast_normalize(c);
    }
    let unit = carefully(c, "normalize", c.scalar.ir(4), c.args[0]);
    if c.width == 2 { c.b.shuffle(unit, unit, &[0, 1]) } else { unit }
}

fn fast_length(c: &mut Call) -> Value {
    let p = measured(c);
    let squares = dot(c, p, p);
    c.b.unary(Op::Sqrt, squares)
}

fn fast_normalize(c: &mut Call) -> Value {
    let [zero, one] = [0.0, 1.0].map(|value| c.b.float(c.ty().lane(), value));
    let length = fast_length(c);
    let (is_zero, inverse) =
        (c.b.fcmp(FloatCmp::Eq, length, zero), c.b.binary(Op::FDiv, one, length));
    let factor = c.b.select(is_zero, one, inverse);
    let factor = c.b.splat(c.ty().lanes, factor);
    c.b.binary(Op::FMul, c.args[0], factor)
}

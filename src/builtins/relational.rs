//! Relations, selection and shuffles.

use super::emit::Call;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::{FLOATS, NUMBERS, Scalar};
use crate::ir::{Elem, FloatCmp, IntCmp, Op, Value};

const SIGNED: &[Scalar] = &[Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long];
const SHUFFLED: &[u8] = &[2, 4, 8, 16];

pub(super) const ROWS: &[Builtin] = &[
    builtin("isequal", "B(T,T)", FLOATS, Emit(|c| compare(c, FloatCmp::Eq, 0, 1))),
    builtin("isnotequal", "B(T,T)", FLOATS, Emit(|c| compare(c, FloatCmp::Ne, 0, 1))),
    builtin("isless", "B(T,T)", FLOATS, Emit(|c| compare(c, FloatCmp::Lt, 0, 1))),
    builtin("islessequal", "B(T,T)", FLOATS, Emit(|c| compare(c, FloatCmp::Le, 0, 1))),
    builtin("isgreater", "B(T,T)", FLOATS, Emit(|c| compare(c, FloatCmp::Lt, 1, 0))),
    builtin("isgreaterequal", "B(T,T)", FLOATS, Emit(|c| compare(c, FloatCmp::Le, 1, 0))),
    builtin("isunordered", "B(T,T)", FLOATS, Emit(|c| compare(c, FloatCmp::Unordered, 0, 1))),
    builtin("isnan", "B(T)", FLOATS, Emit(|c| compare(c, FloatCmp::Unordered, 0, 0))),
    builtin("isordered", "B(T,T)", FLOATS, Emit(|c| either_way(c, FloatCmp::Le))),
    builtin("islessgreater", "B(T,T)", FLOATS, Emit(|c| either_way(c, FloatCmp::Lt))),
    builtin("isfinite", "B(T)", FLOATS, Emit(|c| against_infinity(c, FloatCmp::Lt))),
    builtin("isinf", "B(T)", FLOATS, Emit(|c| against_infinity(c, FloatCmp::Eq))),
    builtin("isnormal", "B(T)", FLOATS, Emit(is_normal)),
    builtin("signbit", "B(T)", FLOATS, Emit(sign_bit)),
    builtin("any", "int(T)", SIGNED, Emit(|c| reduce(c, Op::Any))),
    builtin("all", "int(T)", SIGNED, Emit(|c| reduce(c, Op::All))),
    builtin("bitselect", "T(T,T,T)", NUMBERS, Emit(bit_select)),
    builtin("select", "T(T,T,I) T(T,T,U)", NUMBERS, Emit(select)),
    builtin("shuffle", "TM(T,UM)", NUMBERS, Emit(shuffle)).widths(SHUFFLED),
    builtin("shuffle2", "TM(T,T,UM)", NUMBERS, Emit(shuffle)).widths(SHUFFLED),
];

/// True is 1 in a scalar and -1 in a vector.
fn truth(c: &mut Call, holds: Value) -> Value {
    c.b.convert(if c.width == 1 { Op::ZExt } else { Op::SExt }, c.result.ir().elem, holds)
}

fn compare(c: &mut Call, cmp: FloatCmp, left: usize, right: usize) -> Value {
    let holds = c.b.fcmp(cmp, c.args[left], c.args[right]);
    truth(c, holds)
}

fn either_way(c: &mut Call, cmp: FloatCmp) -> Value {
    let [x, y] = c.operands();
    let (forward, backward) = (c.b.fcmp(cmp, x, y), c.b.fcmp(cmp, y, x));
    let holds = c.b.binary(Op::Or, forward, backward);
    truth(c, holds)
}

fn against_infinity(c: &mut Call, cmp: FloatCmp) -> Value {
    let (size, [infinity]) = (c.b.unary(Op::FAbs, c.args[0]), c.floats([f64::INFINITY]));
    let holds = c.b.fcmp(cmp, size, infinity);
    truth(c, holds)
}

fn is_normal(c: &mut Call) -> Value {
    let least = match c.scalar {
        Scalar::Half => 0.5f64.powi(14),
        Scalar::Float => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let (size, [least, infinity]) =
        (c.b.unary(Op::FAbs, c.args[0]), c.floats([least, f64::INFINITY]));
    let large_enough = c.b.fcmp(FloatCmp::Le, least, size);
    let finite = c.b.fcmp(FloatCmp::Lt, size, infinity);
    let holds = c.b.binary(Op::And, large_enough, finite);
    truth(c, holds)
}

fn top_bit(c: &mut Call, x: Value) -> Value {
    let bits = c.b.bitcast(c.ty().as_int(), x);
    c.b.icmp_const(IntCmp::LtS, bits, 0)
}

fn sign_bit(c: &mut Call) -> Value {
    let holds = top_bit(c, c.args[0]);
    truth(c, holds)
}

fn reduce(c: &mut Call, op: Op) -> Value {
    let x = c.args[0];
    let x = if c.width == 3 { c.b.shuffle(x, x, &[0, 1, 2, 2]) } else { x };
    let lanes = top_bit(c, x);
    let holds = if c.width == 1 { lanes } else { c.b.inst(op, c.b.ty(lanes).lane(), &[lanes]) };
    c.b.convert(Op::ZExt, Elem::I32, holds)
}

fn bit_select(c: &mut Call) -> Value {
    let [clear, set, mask] = c.operands().map(|operand| c.b.bitcast(c.ty().as_int(), operand));
    let differing = c.b.binary(Op::Xor, clear, set);
    let flipped = c.b.binary(Op::And, differing, mask);
    let bits = c.b.binary(Op::Xor, clear, flipped);
    c.b.bitcast(c.ty(), bits)
}

fn select(c: &mut Call) -> Value {
    let [if_false, if_true, choice] = c.operands();
    let holds =
        if c.width == 1 { c.b.icmp_const(IntCmp::Ne, choice, 0) } else { top_bit(c, choice) };
    c.b.select(holds, if_true, if_false)
}

fn shuffle(c: &mut Call) -> Value {
    let (sources, mask) = (&c.args[..c.args.len() - 1], c.args[c.args.len() - 1]);
    let (count, lanes) = (u64::from(c.width) * sources.len() as u64, c.b.ty(mask).lanes);
    let known: Option<Vec<_>> =
        (0..lanes).map(|lane| Some(known_lane(c, mask, lane.into())? % count)).collect();
    let (first, last) = (sources[0], sources[sources.len() - 1]);
    if let Some(known) = known {
        return c.b.shuffle(first, last, &known);
    }
    // Each bit of the indices halves the candidates.
    let mut candidates: Vec<_> =
        (0..count).map(|lane| c.b.shuffle(first, last, &vec![lane; lanes.into()])).collect();
    for bit in 0..count.ilog2() {
        let masked = c.b.binary_const(Op::And, mask, 1 << bit);
        let odd = c.b.icmp_const(IntCmp::Ne, masked, 0);
        candidates = candidates.chunks(2).map(|pair| c.b.select(odd, pair[1], pair[0])).collect();
    }
    candidates[0]
}

fn known_lane(c: &Call, vector: Value, lane: usize) -> Option<u64> {
    let func = &*c.b.func;
    match func[vector].op {
        Op::Build => func.as_const(func[vector].args[lane]),
        _ => func.lane_const(vector, lane),
    }
}

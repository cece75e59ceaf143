//! The integer functions, as IR at the operands' full width.

use super::convert::saturate;
use super::emit::Call;
use super::table::Body::{self, BySign, Emit};
use super::table::{Builtin, builtin};
use super::types::{INTEGERS, Scalar};
use crate::ir::{Elem, IntCmp, Op, Value};

const WORDS: &[Scalar] = &[Scalar::Int, Scalar::UInt];
const BELOW_LONG: &[Scalar] = INTEGERS.split_at(6).0;

pub(super) const ROWS: &[Builtin] = &[
    builtin("abs", "U(T)", INTEGERS, Emit(abs)),
    builtin("abs_diff", "U(T,T)", INTEGERS, Emit(abs_diff)),
    builtin("add_sat", "T(T,T)", INTEGERS, Emit(add_sat)),
    builtin("sub_sat", "T(T,T)", INTEGERS, Emit(sub_sat)),
    builtin("hadd", "T(T,T)", INTEGERS, Emit(|c| average(c, Op::And, Op::Add))),
    builtin("rhadd", "T(T,T)", INTEGERS, Emit(|c| average(c, Op::Or, Op::Sub))),
    builtin("min", "T(T,T) T(T,S)", INTEGERS, BySign(Op::MinS, Op::MinU)),
    builtin("max", "T(T,T) T(T,S)", INTEGERS, BySign(Op::MaxS, Op::MaxU)),
    builtin("clamp", "T(T,T,T) T(T,S,S)", INTEGERS, Emit(clamp)),
    builtin("clz", "T(T)", INTEGERS, Body::Op(Op::Clz)),
    builtin("ctz", "T(T)", INTEGERS, Body::Op(Op::Ctz)),
    builtin("popcount", "T(T)", INTEGERS, Body::Op(Op::Popcount)),
    builtin("rotate", "T(T,T)", INTEGERS, Body::Op(Op::Rotl)),
    builtin("mul_hi", "T(T,T)", INTEGERS, BySign(Op::MulHiS, Op::MulHiU)),
    builtin("mad_hi", "T(T,T,T)", INTEGERS, Emit(mad_hi)),
    builtin("mad_sat", "T(T,T,T)", INTEGERS, Emit(mad_sat)),
    builtin("upsample", "W(T,U)", BELOW_LONG, Emit(upsample)),
    // Beyond 24 bits the result is ours to define, and a full product is the cheapest.
    builtin("mul24", "T(T,T)", WORDS, Body::Op(Op::Mul)),
    builtin("mad24", "T(T,T,T)", WORDS, Emit(|c| multiply_add(c, Op::Mul))),
];

fn abs(c: &mut Call) -> Value {
    if c.scalar.is_signed_int() { c.op(Op::Abs) } else { c.args[0] }
}

fn abs_diff(c: &mut Call) -> Value {
    let larger = c.op(c.by_sign(Op::MaxS, Op::MaxU));
    let smaller = c.op(c.by_sign(Op::MinS, Op::MinU));
    c.b.binary(Op::Sub, larger, smaller)
}

/// All ones where `x` is negative.
fn sign_mask(c: &mut Call, x: Value) -> Value {
    c.b.binary_const(Op::ShrS, x, i64::from(c.scalar.bits() - 1))
}

/// The signed type's least value where `x` is negative, otherwise its greatest.
fn limit_towards(c: &mut Call, x: Value) -> Value {
    let sign = sign_mask(c, x);
    c.b.binary_const(Op::Xor, sign, (c.scalar.elem().ones() >> 1) as i64)
}

/// The signed `x op y`, which overflows when it is on the wrong side of `x` for `y`'s sign.
fn signed_saturating(c: &mut Call, op: Op) -> Value {
    let [x, y] = c.operands();
    let wrapped = c.op(op);
    let (low, high) = if op == Op::Add { (wrapped, x) } else { (x, wrapped) };
    let acts_negative = c.b.icmp(IntCmp::LtS, low, high);
    let is_negative = c.b.icmp_const(IntCmp::LtS, y, 0);
    let overflows = c.b.binary(Op::Xor, acts_negative, is_negative);
    let limit = limit_towards(c, x);
    c.b.select(overflows, limit, wrapped)
}

pub(super) fn add_sat(c: &mut Call) -> Value {
    if c.scalar.is_signed_int() {
        return signed_saturating(c, Op::Add);
    }
    let [x, y] = c.operands();
    let room = c.b.not(x);
    let added = c.b.binary(Op::MinU, y, room);
    c.b.binary(Op::Add, x, added)
}

fn sub_sat(c: &mut Call) -> Value {
    if c.scalar.is_signed_int() {
        return signed_saturating(c, Op::Sub);
    }
    let larger = c.op(Op::MaxU);
    c.b.binary(Op::Sub, larger, c.args[1])
}

/// `x + y` is `2 * (x & y) + (x ^ y)`, and also `2 * (x | y) - (x ^ y)`.
fn average(c: &mut Call, shared: Op, combine: Op) -> Value {
    let (shared, differing) = (c.op(shared), c.op(Op::Xor));
    let half = c.b.binary_const(c.by_sign(Op::ShrS, Op::ShrU), differing, 1);
    c.b.binary(combine, shared, half)
}

fn clamp(c: &mut Call) -> Value {
    let [x, low, high] = c.operands();
    let raised = c.b.binary(c.by_sign(Op::MaxS, Op::MaxU), x, low);
    c.b.binary(c.by_sign(Op::MinS, Op::MinU), raised, high)
}

fn multiply_add(c: &mut Call, multiply: Op) -> Value {
    let [x, y, z] = c.operands();
    let product = c.b.binary(multiply, x, y);
    c.b.binary(Op::Add, product, z)
}

fn mad_hi(c: &mut Call) -> Value {
    multiply_add(c, c.by_sign(Op::MulHiS, Op::MulHiU))
}

fn mad_sat(c: &mut Call) -> Value {
    let signed = c.scalar.is_signed_int();
    let [x, y, z] = c.operands();
    if c.scalar.bits() < 64 {
        let wide = Scalar::int(2 * c.scalar.bits(), signed);
        let [x, y, z] = [x, y, z].map(|operand| c.b.resize(wide.elem(), signed, operand));
        let product = c.b.binary(Op::Mul, x, y);
        let sum = c.b.binary(Op::Add, product, z);
        return saturate(&mut c.b, sum, wide, c.scalar);
    }
    let low = multiply_add(c, Op::Mul);
    let carries = c.b.icmp(IntCmp::LtU, low, z);
    let carry = c.b.convert(Op::ZExt, Elem::I64, carries);
    let high = c.b.binary(c.by_sign(Op::MulHiS, Op::MulHiU), x, y);
    let high = c.b.binary(Op::Add, high, carry);
    let (fits, limit) = if signed {
        let (z_high, low_sign) = (sign_mask(c, z), sign_mask(c, low));
        let high = c.b.binary(Op::Add, high, z_high);
        (c.b.icmp(IntCmp::Eq, high, low_sign), limit_towards(c, high))
    } else {
        (c.b.icmp_const(IntCmp::Eq, high, 0), c.b.int(c.ty(), -1))
    };
    c.b.select(fits, low, limit)
}

fn upsample(c: &mut Call) -> Value {
    let wide = c.result.ir().elem;
    let [high, low] = c.operands().map(|half| c.b.resize(wide, false, half));
    let high = c.b.binary_const(Op::Shl, high, c.scalar.bits().into());
    c.b.binary(Op::Or, high, low)
}

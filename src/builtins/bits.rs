//! Bit fields, bit reversal and dot products of bytes: `cl_khr_extended_bit_ops` and
//! `cl_khr_integer_dot_product`.

use super::emit::Call;
use super::integer::add_sat;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::{FIXED, INTEGERS, Scalar, Ty};
use crate::ir::{IntCmp, Op, Type, Value};

const DOT: &str = "uint(uchar4,uchar4) int(char4,char4) int(uchar4,char4) int(char4,uchar4)";
const DOT_ACC: &str =
    "uint(uchar4,uchar4,uint) int(char4,char4,int) int(uchar4,char4,int) int(char4,uchar4,int)";

const fn packed(name: &'static str, signature: &'static str) -> Builtin {
    builtin(name, signature, FIXED, Emit(packed_dot)).widths(&[1])
}

pub(super) const ROWS: &[Builtin] = &[
    builtin("bitfield_insert", "T(T,T,uint,uint)", INTEGERS, Emit(insert)),
    builtin("bitfield_extract_signed", "I(T,uint,uint)", INTEGERS, Emit(|c| extract(c, Op::ShrS))),
    builtin(
        "bitfield_extract_unsigned",
        "U(T,uint,uint)",
        INTEGERS,
        Emit(|c| extract(c, Op::ShrU)),
    ),
    builtin("bit_reverse", "T(T)", INTEGERS, Emit(|c| reverse(c, 1))),
    builtin("dot", DOT, FIXED, Emit(vector_dot)).widths(&[1]),
    builtin("dot_acc_sat", DOT_ACC, FIXED, Emit(vector_dot)).widths(&[1]),
    packed("dot_4x8packed_uu_uint", "uint(uint,uint)"),
    packed("dot_4x8packed_ss_int", "int(uint,uint)"),
    packed("dot_4x8packed_us_int", "int(uint,uint)"),
    packed("dot_4x8packed_su_int", "int(uint,uint)"),
    packed("dot_acc_sat_4x8packed_uu_uint", "uint(uint,uint,uint)"),
    packed("dot_acc_sat_4x8packed_ss_int", "int(uint,uint,int)"),
    packed("dot_acc_sat_4x8packed_us_int", "int(uint,uint,int)"),
    packed("dot_acc_sat_4x8packed_su_int", "int(uint,uint,int)"),
];

/// The last two arguments, as `T`.
fn offset_and_count(c: &mut Call) -> [Value; 2] {
    [2, 1].map(|from_end| {
        let bits = c.b.resize(c.scalar.elem(), false, c.args[c.args.len() - from_end]);
        c.b.splat(c.ty().lanes, bits)
    })
}

/// The top `count` bits of `x`, moved to the bottom. Shifts count modulo the width, so none needs
/// a test.
fn top_bits(c: &mut Call, x: Value, count: Value, shift: Op) -> Value {
    let zero = c.b.int(c.ty(), 0);
    let others = c.b.binary(Op::Sub, zero, count);
    let (bits, is_empty) = (c.b.binary(shift, x, others), c.b.icmp(IntCmp::Eq, count, zero));
    c.b.select(is_empty, zero, bits)
}

fn extract(c: &mut Call, shift: Op) -> Value {
    let ([offset, count], width) = (offset_and_count(c), c.b.int(c.ty(), c.scalar.bits().into()));
    let end = c.b.binary(Op::Add, offset, count);
    let above = c.b.binary(Op::Sub, width, end);
    let raised = c.b.binary(Op::Shl, c.args[0], above);
    top_bits(c, raised, count, shift)
}

fn insert(c: &mut Call) -> Value {
    let ([offset, count], ones) = (offset_and_count(c), c.b.int(c.ty(), -1));
    let mask = top_bits(c, ones, count, Op::ShrU);
    let [mask, field] = [mask, c.args[1]].map(|low| c.b.binary(Op::Shl, low, offset));
    let differing = c.b.binary(Op::Xor, c.args[0], field);
    let flipped = c.b.binary(Op::And, differing, mask);
    c.b.binary(Op::Xor, c.args[0], flipped)
}

/// Reverses the order of the groups of `unit` bits: swaps neighbours, then pairs of them, and last
/// the two halves.
pub(super) fn reverse(c: &mut Call, unit: u32) -> Value {
    let half = c.scalar.bits() / 2;
    let swapped = (unit.ilog2()..half.ilog2()).fold(c.args[0], |x, step| {
        let by = 1 << step;
        let mask = (u64::MAX / ((1 << by) + 1)) as i64;
        let (low, high) = (c.b.binary_const(Op::And, x, mask), c.b.binary_const(Op::ShrU, x, by));
        let (up, down) =
            (c.b.binary_const(Op::Shl, low, by), c.b.binary_const(Op::And, high, mask));
        c.b.binary(Op::Or, up, down)
    });
    c.b.binary_const(Op::Rotl, swapped, half.into())
}

fn vector_dot(c: &mut Call) -> Value {
    dot(c, [0, 1].map(|index| c.params[index] == Ty::Number(Scalar::Char, 4)))
}

/// The name has an `s` or a `u` for each operand.
fn packed_dot(c: &mut Call) -> Value {
    let letters = c.name.rsplit('_').nth(1).unwrap_or_default();
    dot(c, [letters.starts_with('s'), letters.ends_with('s')])
}

/// Takes the bytes apart within words, which are what work-items have as lanes.
fn dot(c: &mut Call, signed: [bool; 2]) -> Value {
    let words = [0, 1].map(|index| c.b.bitcast(Type::I32, c.args[index]));
    let sum = (0..4).fold(c.b.int(Type::I32, 0), |sum, byte| {
        let [x, y] = [0, 1].map(|index| {
            let raised = c.b.binary_const(Op::Shl, words[index], 8 * byte);
            c.b.binary_const(if signed[index] { Op::ShrS } else { Op::ShrU }, raised, 24)
        });
        let product = c.b.binary(Op::Mul, x, y);
        c.b.binary(Op::Add, sum, product)
    });
    match (c.result, c.args) {
        (ty @ Ty::Number(scalar, _), &[_, _, accumulator]) => {
            c.run_as(Emit(add_sat), scalar, &[(ty, sum), (ty, accumulator)], ty)
        }
        _ => sum,
    }
}

//! The `__builtin_` functions that programs written for GCC and Clang commonly use.

use super::bits::reverse;
use super::emit::Call;
use super::table::Body::{self, Emit};
use super::table::{Builtin, builtin};
use super::types::Scalar::{self, Double, Float, Int, Long, UChar, UInt, ULong, UShort};
use crate::ir::{Elem, IntCmp, Op, Type, Value};

const fn row(
    name: &'static str,
    signature: &'static str,
    scalar: &'static Scalar,
    body: Body,
) -> Builtin {
    builtin(name, signature, std::slice::from_ref(scalar), body).widths(&[1])
}

const CLZ: Body = Emit(|c| count_bits(c, Op::Clz));
const CTZ: Body = Emit(|c| count_bits(c, Op::Ctz));
const POPCOUNT: Body = Emit(|c| count_bits(c, Op::Popcount));
const INFINITY: Body = Emit(|c| c.b.float(c.ty(), f64::INFINITY));
const NOTHING: Body = Emit(|c| c.void());

pub(super) const ROWS: &[Builtin] = &[
    row("__builtin_expect", "T(T,T)", &Long, Emit(|c| c.args[0])),
    row("__builtin_assume", "void(bool)", &Int, NOTHING),
    row("__builtin_unreachable", "void()", &Int, NOTHING),
    row("__builtin_prefetch", "void(&any,...)", &Int, NOTHING),
    row("__builtin_clz", "int(T)", &UInt, CLZ),
    row("__builtin_clzl", "int(T)", &ULong, CLZ),
    row("__builtin_clzll", "int(T)", &ULong, CLZ),
    row("__builtin_ctz", "int(T)", &UInt, CTZ),
    row("__builtin_ctzl", "int(T)", &ULong, CTZ),
    row("__builtin_ctzll", "int(T)", &ULong, CTZ),
    row("__builtin_popcount", "int(T)", &UInt, POPCOUNT),
    row("__builtin_popcountl", "int(T)", &ULong, POPCOUNT),
    row("__builtin_popcountll", "int(T)", &ULong, POPCOUNT),
    row("__builtin_ffs", "int(T)", &Int, Emit(first_set)),
    row("__builtin_ffsl", "int(T)", &Long, Emit(first_set)),
    row("__builtin_ffsll", "int(T)", &Long, Emit(first_set)),
    row("__builtin_parity", "int(T)", &UInt, Emit(parity)),
    row("__builtin_parityl", "int(T)", &ULong, Emit(parity)),
    row("__builtin_parityll", "int(T)", &ULong, Emit(parity)),
    row("__builtin_bitreverse8", "T(T)", &UChar, Emit(|c| reverse(c, 1))),
    row("__builtin_bitreverse16", "T(T)", &UShort, Emit(|c| reverse(c, 1))),
    row("__builtin_bitreverse32", "T(T)", &UInt, Emit(|c| reverse(c, 1))),
    row("__builtin_bitreverse64", "T(T)", &ULong, Emit(|c| reverse(c, 1))),
    row("__builtin_bswap16", "T(T)", &UShort, Emit(|c| reverse(c, 8))),
    row("__builtin_bswap32", "T(T)", &UInt, Emit(|c| reverse(c, 8))),
    row("__builtin_bswap64", "T(T)", &ULong, Emit(|c| reverse(c, 8))),
    row("__builtin_rotateleft8", "T(T,T)", &UChar, Body::Op(Op::Rotl)),
    row("__builtin_rotateleft16", "T(T,T)", &UShort, Body::Op(Op::Rotl)),
    row("__builtin_rotateleft32", "T(T,T)", &UInt, Body::Op(Op::Rotl)),
    row("__builtin_rotateleft64", "T(T,T)", &ULong, Body::Op(Op::Rotl)),
    row("__builtin_rotateright8", "T(T,T)", &UChar, Emit(rotate_right)),
    row("__builtin_rotateright16", "T(T,T)", &UShort, Emit(rotate_right)),
    row("__builtin_rotateright32", "T(T,T)", &UInt, Emit(rotate_right)),
    row("__builtin_rotateright64", "T(T,T)", &ULong, Emit(rotate_right)),
    row("__builtin_abs", "T(T)", &Int, Body::Op(Op::Abs)),
    row("__builtin_labs", "T(T)", &Long, Body::Op(Op::Abs)),
    row("__builtin_fabsf", "T(T)", &Float, Body::Op(Op::FAbs)),
    row("__builtin_fabs", "T(T)", &Double, Body::Op(Op::FAbs)),
    row("__builtin_sqrtf", "T(T)", &Float, Body::Op(Op::Sqrt)),
    row("__builtin_sqrt", "T(T)", &Double, Body::Op(Op::Sqrt)),
    row("__builtin_fmaf", "T(T,T,T)", &Float, Body::Op(Op::Fma)),
    row("__builtin_fma", "T(T,T,T)", &Double, Body::Op(Op::Fma)),
    row("__builtin_inff", "T()", &Float, INFINITY),
    row("__builtin_inf", "T()", &Double, INFINITY),
    row("__builtin_huge_valf", "T()", &Float, INFINITY),
    row("__builtin_huge_val", "T()", &Double, INFINITY),
];

fn count_bits(c: &mut Call, op: Op) -> Value {
    let count = c.b.unary(op, c.args[0]);
    c.b.resize(Elem::I32, false, count)
}

fn first_set(c: &mut Call) -> Value {
    let zeros = count_bits(c, Op::Ctz);
    let (place, none) = (c.b.binary_const(Op::Add, zeros, 1), c.b.int(Type::I32, 0));
    let is_zero = c.b.icmp_const(IntCmp::Eq, c.args[0], 0);
    c.b.select(is_zero, none, place)
}

fn parity(c: &mut Call) -> Value {
    let count = count_bits(c, Op::Popcount);
    c.b.binary_const(Op::And, count, 1)
}

fn rotate_right(c: &mut Call) -> Value {
    let zero = c.b.int(c.ty(), 0);
    let count = c.b.binary(Op::Sub, zero, c.args[1]);
    c.b.binary(Op::Rotl, c.args[0], count)
}

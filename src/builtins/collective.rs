//! Sub-group and work-group functions.

use super::emit::Call;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::{FIXED, INTEGERS, NUMBERS, Scalar};
use super::work_item::{linear_id, local_linear_id, query};
use crate::ir::{Collective, Combine, Elem, IntCmp, Op, Query, SUB_GROUP_SIZE, Type, Value};

const SIZE: i64 = SUB_GROUP_SIZE as i64;
const WORDS: &[Scalar] = {
    use Scalar::*;
    &[Int, UInt, Long, ULong, Half, Float, Double]
};

const fn row(
    name: &'static str,
    signatures: &'static str,
    scalars: &'static [Scalar],
    body: fn(&mut Call) -> Value,
) -> Builtin {
    builtin(name, signatures, scalars, Emit(body)).widths(&[1])
}

/// Each operation's reductions and scans under these prefixes, for these scalars.
macro_rules! arithmetic {
    ($($prefix:literal $scalars:ident: $($name:literal)*;)*) => {
        &[$($(
            row(concat!($prefix, "reduce_", $name), "T(T)", $scalars, arithmetic),
            row(concat!($prefix, "scan_inclusive_", $name), "T(T)", $scalars, arithmetic),
            row(concat!($prefix, "scan_exclusive_", $name), "T(T)", $scalars, arithmetic),
        )*)*]
    };
}

pub(super) const ARITHMETIC: &[Builtin] = arithmetic![
    "work_group_" WORDS: "add" "min" "max";
    "sub_group_" NUMBERS: "add" "min" "max";
    "sub_group_non_uniform_" NUMBERS: "add" "mul" "min" "max";
    "sub_group_non_uniform_" INTEGERS: "and" "or" "xor";
    "sub_group_non_uniform_" FIXED: "logical_and" "logical_or" "logical_xor";
];

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    row("get_sub_group_local_id", "uint()", FIXED, lane),
    row("get_sub_group_id", "uint()", FIXED, sub_group_id),
    row("get_sub_group_size", "uint()", FIXED, sub_group_size),
    row("get_max_sub_group_size", "uint()", FIXED, |c| c.b.int(Type::I32, SIZE)),
    row("get_num_sub_groups", "uint()", FIXED, |c| count(c, Query::LocalSize)),
    row("get_enqueued_num_sub_groups", "uint()", FIXED, |c| count(c, Query::EnqueuedLocalSize)),
    row("sub_group_barrier", "void(uint) void(uint,int)", FIXED, |c| {
        c.b.inst(Op::Collective(Collective::Barrier), Type::VOID, &[])
    }),

    row("sub_group_any", "int(int)", FIXED, any),
    row("sub_group_all", "int(int)", FIXED, all),
    row("sub_group_non_uniform_any", "int(int)", FIXED, any),
    row("sub_group_non_uniform_all", "int(int)", FIXED, all),
    row("sub_group_non_uniform_all_equal", "int(T)", NUMBERS, all_equal),
    row("sub_group_elect", "int()", FIXED, |c| {
        let [own, first] = [lane(c), first_lane(c)];
        compared(c, IntCmp::Eq, own, first)
    }),

    builtin("sub_group_broadcast", "T(T,uint)", NUMBERS, Emit(|c| shuffle(c, c.args[1]))),
    builtin("sub_group_non_uniform_broadcast", "T(T,uint)", NUMBERS, Emit(|c| shuffle(c, c.args[1]))),
    row("sub_group_broadcast_first", "T(T)", NUMBERS, from_first),
    row("sub_group_shuffle", "T(T,uint)", NUMBERS, |c| shuffle(c, c.args[1])),
    row("sub_group_shuffle_xor", "T(T,uint)", NUMBERS, |c| relative(c, Op::Xor)),
    row("sub_group_shuffle_up", "T(T,uint)", NUMBERS, |c| relative(c, Op::Sub)),
    row("sub_group_shuffle_down", "T(T,uint)", NUMBERS, |c| relative(c, Op::Add)),
    row("sub_group_rotate", "T(T,int)", NUMBERS, |c| relative(c, Op::Add)),
    row("sub_group_clustered_rotate", "T(T,int,uint)", NUMBERS, clustered_rotate),

    row("sub_group_ballot", "uint4(int)", FIXED, |c| {
        let holds = c.b.icmp_const(IntCmp::Ne, c.args[0], 0);
        let bits = ballot(c, holds);
        as_ballot(c, bits)
    }),
    row("sub_group_inverse_ballot", "int(uint4)", FIXED, |c| { let own = lane(c); bit(c, own) }),
    row("sub_group_ballot_bit_extract", "int(uint4,uint)", FIXED, |c| bit(c, c.args[1])),
    row("sub_group_ballot_bit_count", "uint(uint4)", FIXED, |c| count_bits(c, Lanes::All)),
    row("sub_group_ballot_inclusive_scan", "uint(uint4)", FIXED, |c| count_bits(c, Lanes::UpTo)),
    row("sub_group_ballot_exclusive_scan", "uint(uint4)", FIXED, |c| count_bits(c, Lanes::Below)),
    row("sub_group_ballot_find_lsb", "uint(uint4)", FIXED, |c| {
        let bits = given_bits(c, Lanes::All);
        c.b.unary(Op::Ctz, bits)
    }),
    row("sub_group_ballot_find_msb", "uint(uint4)", FIXED, |c| {
        let bits = given_bits(c, Lanes::All);
        let above = c.b.unary(Op::Clz, bits);
        c.b.binary_const(Op::Xor, above, 31)
    }),
    row("get_sub_group_lt_mask", "uint4()", FIXED, |c| mask(c, None, Lanes::Below)),
    row("get_sub_group_le_mask", "uint4()", FIXED, |c| mask(c, None, Lanes::UpTo)),
    row("get_sub_group_eq_mask", "uint4()", FIXED, |c| mask(c, Some(Lanes::Below), Lanes::UpTo)),
    row("get_sub_group_ge_mask", "uint4()", FIXED, |c| mask(c, Some(Lanes::Below), Lanes::All)),
    row("get_sub_group_gt_mask", "uint4()", FIXED, |c| mask(c, Some(Lanes::UpTo), Lanes::All)),

    row("sub_group_clustered_reduce_add", "T(T,uint)", NUMBERS, arithmetic),
    row("sub_group_clustered_reduce_mul", "T(T,uint)", NUMBERS, arithmetic),
    row("sub_group_clustered_reduce_min", "T(T,uint)", NUMBERS, arithmetic),
    row("sub_group_clustered_reduce_max", "T(T,uint)", NUMBERS, arithmetic),
    row("sub_group_clustered_reduce_and", "T(T,uint)", INTEGERS, arithmetic),
    row("sub_group_clustered_reduce_or", "T(T,uint)", INTEGERS, arithmetic),
    row("sub_group_clustered_reduce_xor", "T(T,uint)", INTEGERS, arithmetic),
    row("sub_group_clustered_reduce_logical_and", "T(T,uint)", FIXED, arithmetic),
    row("sub_group_clustered_reduce_logical_or", "T(T,uint)", FIXED, arithmetic),
    row("sub_group_clustered_reduce_logical_xor", "T(T,uint)", FIXED, arithmetic),

    row("work_group_any", "int(int)", FIXED, |c| { let own = any(c); total(c, Combine::Or, own) }),
    row("work_group_all", "int(int)", FIXED, |c| { let own = all(c); total(c, Combine::And, own) }),
    row("work_group_broadcast", "T(T,ulong) T(T,ulong,ulong) T(T,ulong,ulong,ulong)", WORDS, broadcast),
];

fn together(c: &mut Call, collective: Collective, args: &[Value]) -> Value {
    c.b.inst(Op::Collective(collective), c.b.ty(args[0]), args)
}

fn position(c: &mut Call) -> Value {
    let id = local_linear_id(c);
    c.b.convert(Op::Narrow, Elem::I32, id)
}

fn lane(c: &mut Call) -> Value {
    let position = position(c);
    c.b.binary_const(Op::And, position, SIZE - 1)
}

fn sub_group_id(c: &mut Call) -> Value {
    let position = position(c);
    c.b.binary_const(Op::DivU, position, SIZE)
}

fn items(c: &mut Call, sizes: Query) -> Value {
    let sizes = [0, 1, 2].map(|dimension| query(c, sizes, dimension));
    let product = sizes.into_iter().reduce(|a, b| c.b.binary(Op::Mul, a, b)).unwrap();
    c.b.convert(Op::Narrow, Elem::I32, product)
}

fn count(c: &mut Call, sizes: Query) -> Value {
    let items = items(c, sizes);
    let padded = c.b.binary_const(Op::Add, items, SIZE - 1);
    c.b.binary_const(Op::DivU, padded, SIZE)
}

/// Written so that it folds to a constant when groups are whole sub-groups.
fn sub_group_size(c: &mut Call) -> Value {
    let (items, position) = (items(c, Query::LocalSize), position(c));
    let in_whole_ones = c.b.binary_const(Op::And, items, -SIZE);
    let is_whole = c.b.icmp(IntCmp::LtU, position, in_whole_ones);
    let (whole, rest) = (c.b.int(Type::I32, SIZE), c.b.binary_const(Op::And, items, SIZE - 1));
    c.b.select(is_whole, whole, rest)
}

fn compared(c: &mut Call, cmp: IntCmp, a: Value, b: Value) -> Value {
    let holds = c.b.icmp(cmp, a, b);
    c.b.convert(Op::ZExt, Elem::I32, holds)
}

fn ballot(c: &mut Call, holds: Value) -> Value {
    c.b.inst(Op::Collective(Collective::Ballot), Type::I32, &[holds])
}

/// Compares with 0 the ballot of the operand's comparison with 0.
fn vote(c: &mut Call, cmp: IntCmp) -> Value {
    let zero = c.b.int(Type::I32, 0);
    let holds = c.b.icmp(cmp, c.args[0], zero);
    let bits = ballot(c, holds);
    compared(c, cmp, bits, zero)
}

fn any(c: &mut Call) -> Value {
    vote(c, IntCmp::Ne)
}

fn all(c: &mut Call) -> Value {
    vote(c, IntCmp::Eq)
}

fn all_equal(c: &mut Call) -> Value {
    let first = from_first(c);
    let [first, own] = [first, c.args[0]].map(|value| computable(c, value));
    let differs = match c.scalar.is_float() {
        true => c.b.fcmp(crate::ir::FloatCmp::Ne, first, own),
        false => c.b.icmp(IntCmp::Ne, first, own),
    };
    let (bits, zero) = (ballot(c, differs), c.b.int(Type::I32, 0));
    compared(c, IntCmp::Eq, bits, zero)
}

fn first_lane(c: &mut Call) -> Value {
    let yes = c.b.int(Type::BOOL, 1);
    let active = ballot(c, yes);
    c.b.unary(Op::Ctz, active)
}

fn from_first(c: &mut Call) -> Value {
    let first = first_lane(c);
    shuffle(c, first)
}

fn shuffle(c: &mut Call, source: Value) -> Value {
    let bits = c.b.bitcast(c.ty().as_int(), c.args[0]);
    let component = |index| {
        let own = c.b.extract(bits, index);
        c.b.inst(Op::Collective(Collective::Shuffle), c.b.ty(own), &[own, source])
    };
    let components: Vec<_> = (0..c.width).map(component).collect();
    let bits = c.vector(&components);
    c.b.bitcast(c.b.ty(c.args[0]), bits)
}

fn relative(c: &mut Call, op: Op) -> Value {
    let own = lane(c);
    let source = c.b.binary(op, own, c.args[1]);
    shuffle(c, source)
}

fn clustered_rotate(c: &mut Call) -> Value {
    let (own, within) = (lane(c), c.b.binary_const(Op::Add, c.args[2], -1));
    let moved = c.b.binary(Op::Add, own, c.args[1]);
    let changed = c.b.binary(Op::Xor, moved, own);
    let changed = c.b.binary(Op::And, changed, within);
    let source = c.b.binary(Op::Xor, own, changed);
    shuffle(c, source)
}

/// The first lanes of a sub-group; all of them are as many as the largest has.
#[derive(Clone, Copy)]
enum Lanes {
    Below,
    UpTo,
    All,
}

fn bits_of(c: &mut Call, lanes: Lanes) -> Value {
    let (first, shift) = match lanes {
        Lanes::Below => (1, lane(c)),
        Lanes::UpTo => (2, lane(c)),
        Lanes::All => (1, c.b.int(Type::I32, SIZE)),
    };
    let first = c.b.int(Type::I32, first);
    let past = c.b.binary(Op::Shl, first, shift);
    c.b.binary_const(Op::Add, past, -1)
}

fn as_ballot(c: &mut Call, bits: Value) -> Value {
    let zero = c.b.int(Type::I32, 0);
    c.b.build(&[bits, zero, zero, zero])
}

fn mask(c: &mut Call, without: Option<Lanes>, with: Lanes) -> Value {
    let all = [Some(with), without].into_iter().flatten();
    let all: Vec<_> = all.map(|lanes| bits_of(c, lanes)).collect();
    let bits = all.into_iter().reduce(|a, b| c.b.binary(Op::Xor, a, b)).unwrap();
    as_ballot(c, bits)
}

fn given_bits(c: &mut Call, lanes: Lanes) -> Value {
    let (given, wanted) = (c.b.extract(c.args[0], 0), bits_of(c, lanes));
    c.b.binary(Op::And, given, wanted)
}

fn count_bits(c: &mut Call, lanes: Lanes) -> Value {
    let bits = given_bits(c, lanes);
    c.b.unary(Op::Popcount, bits)
}

fn bit(c: &mut Call, index: Value) -> Value {
    let given = c.b.extract(c.args[0], 0);
    let shifted = c.b.binary(Op::ShrU, given, index);
    c.b.binary_const(Op::And, shifted, 1)
}

/// Halves combine as floats.
fn computable(c: &mut Call, value: Value) -> Value {
    if c.b.ty(value).elem == Elem::F16 {
        c.b.convert(Op::FConvert, Elem::F32, value)
    } else {
        value
    }
}

/// The reduction or scan that the function's name spells out.
fn arithmetic(c: &mut Call) -> Value {
    use Combine::*;
    let [signed, unsigned, float] = match c.name.rsplit('_').next() {
        Some("add") => [Add, Add, FAdd],
        Some("mul") => [Mul, Mul, FMul],
        Some("min") => [MinS, MinU, FMin],
        Some("max") => [MaxS, MaxU, FMax],
        Some("and") => [And; 3],
        Some("or") => [Or; 3],
        _ => [Xor; 3],
    };
    let combine = if c.scalar.is_float() { float } else { c.by_sign(signed, unsigned) };
    let (is_logical, mut own) = (c.name.contains("logical"), computable(c, c.args[0]));
    if is_logical {
        let zero = c.b.int(Type::I32, 0);
        own = compared(c, IntCmp::Ne, own, zero);
    }
    let reduce =
        |c: &mut Call, size: u32| together(c, Collective::Reduce(combine, size as u8), &[own]);
    let in_group = c.name.starts_with("work_group");
    let mut result = if let Some(&size) = c.args.get(1) {
        // The size is a constant, but may not be known yet; the other reductions then go unused.
        (1..=SUB_GROUP_SIZE.ilog2()).map(|bit| 1 << bit).fold(own, |smaller, candidate| {
            let (reduced, candidate) = (reduce(c, candidate), c.b.int(Type::I32, candidate.into()));
            let fits = c.b.icmp(IntCmp::LeU, candidate, size);
            c.b.select(fits, reduced, smaller)
        })
    } else if c.name.contains("reduce") {
        if in_group { total(c, combine, own) } else { reduce(c, SUB_GROUP_SIZE) }
    } else {
        let mut before = together(c, Collective::Scan(combine), &[own]);
        if in_group {
            let reduced = reduce(c, SUB_GROUP_SIZE);
            let carried = together(c, Collective::Carry(combine), &[reduced]);
            c.b.inst(Op::Barrier, Type::VOID, &[]);
            before = combine.apply(&mut c.b, carried, before);
        }
        if c.name.contains("inclusive") { combine.apply(&mut c.b, before, own) } else { before }
    };
    if is_logical {
        result = c.b.binary_const(Op::And, result, 1);
    }
    c.b.convert(Op::FConvert, c.b.ty(c.args[0]).elem, result)
}

fn total(c: &mut Call, combine: Combine, own: Value) -> Value {
    c.b.inst(Op::Collective(Collective::Pool(combine)), Type::VOID, &[own]);
    c.b.inst(Op::Barrier, Type::VOID, &[]);
    let total = c.b.inst(Op::Collective(Collective::Total(combine)), c.b.ty(own), &[]);
    c.b.inst(Op::Barrier, Type::VOID, &[]);
    total
}

fn broadcast(c: &mut Call) -> Value {
    let zero = c.b.int(Type::I64, 0);
    let ids = [1, 2, 3].map(|index| c.args.get(index).copied().unwrap_or(zero));
    let (source, own) = (linear_id(c, ids, Query::LocalSize), position(c));
    let source = c.b.convert(Op::Narrow, Elem::I32, source);
    let is_source = c.b.icmp(IntCmp::Eq, own, source);
    let ty = c.ty().as_int();
    let (bits, none) = (c.b.bitcast(ty, c.args[0]), c.b.int(ty, 0));
    let offered = c.b.select(is_source, bits, none);
    let found = total(c, Combine::Or, offered);
    c.b.bitcast(c.b.ty(c.args[0]), found)
}

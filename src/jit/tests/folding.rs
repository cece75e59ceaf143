//! The patterns that a back end may fold into one instruction, whose inner values have one use.

use super::differential::{Compiler, seed};
use super::program::{DATA, GLOBAL, OPERANDS, Operand, Program, check};
use crate::ir::{Elem, FloatCmp, IntCmp, Op, Type, Value};

const NATIVE: [Elem; 6] = [Elem::I8, Elem::I16, Elem::I32, Elem::I64, Elem::F32, Elem::F64];

pub fn expression_trees(compile: Compiler) {
    for index in 0..100 {
        check(compile, seed(index), |program| {
            for _ in 0..16 {
                let elem = program.pick(&[&NATIVE[..], &[Elem::Bool]].concat());
                let ty = Type { elem, lanes: program.pick(&[1, 1, 2, 4, 8, 16, 32]) };
                let root = tree(program, ty, 3);
                program.report(root, &root.to_string());
            }
        });
    }
}

fn tree(program: &mut Program, ty: Type, depth: u32) -> Value {
    use Op::*;
    if depth == 0 || program.rng.u8(..8) == 0 {
        let kind = if program.rng.bool() { Operand::Loaded } else { program.pick(&OPERANDS) };
        let special = program.pick(&[0, 0, -1, 2]);
        return match program.rng.u8(..8) {
            0 => program.out.int(ty, special),
            _ => program.operand(ty, kind),
        };
    }
    let ops: &[Op] = match ty.elem {
        Elem::Bool => &[And, And, Or, Xor, FNeg, Select, Any, ICmp(IntCmp::Eq), ICmp(IntCmp::Eq)],
        Elem::F32 | Elem::F64 => &[FAdd, FSub, FMul, FMin, Fma, Fma, FNeg, Floor, Select, Select],
        _ => &[Add, Sub, Mul, And, And, Or, Xor, FNeg, Shl, ShrU, Rotl, MinU, ZExt, Select, Select],
    };
    let op = program.pick(ops);
    let mut child = |ty| tree(program, ty, depth - 1);
    let (op, args) = match op {
        Select => (op, vec![child(ty.with_elem(Elem::Bool)), child(ty), child(ty)]),
        Fma => (op, vec![child(ty), child(ty), child(ty)]),
        FNeg if !ty.elem.is_float() => (Xor, vec![child(ty), program.out.int(ty, -1)]),
        FNeg | Floor => (op, vec![child(ty)]),
        ZExt => {
            let (from, signed) = (program.pick(&DATA[..4]), program.rng.bool());
            let other = tree(program, ty.with_elem(from), depth - 1);
            return program.out.resize(ty.elem, signed, other);
        }
        Any if !ty.is_vector() => {
            let lanes = program.pick(&[2, 4, 8, 16, 32]);
            (program.pick(&[Any, All]), vec![tree(program, ty.with_lanes(lanes), depth - 1)])
        }
        Any | ICmp(_) => {
            let of = ty.with_elem(program.pick(&NATIVE));
            let ints = [IntCmp::Eq, IntCmp::Ne, IntCmp::LtS, IntCmp::LeS, IntCmp::LtU, IntCmp::LeU];
            let floats = [FloatCmp::Eq, FloatCmp::Ne, FloatCmp::Lt, FloatCmp::Le];
            let ops =
                if of.elem.is_int() { ints.map(ICmp).to_vec() } else { floats.map(FCmp).to_vec() };
            (program.pick(&ops), vec![tree(program, of, depth - 1), tree(program, of, 0)])
        }
        _ => (op, vec![child(ty), child(ty)]),
    };
    let value = program.out.inst(op, ty, &args);
    if program.rng.u8(..4) == 0 {
        program.pool.push(value);
    }
    value
}

/// Random shuffles are never regular, so these move groups of lanes or repeat in each block.
pub fn regular_shuffles(compile: Compiler) {
    for index in 0..40 {
        check(compile, seed(index), |program| {
            for _ in 0..40 {
                let elem = program.pick(&DATA[..4]);
                let lanes = program.pick(&[16, 32, 64]) / u64::from(elem.bytes());
                let block = (1 << program.rng.u32(1..=lanes.ilog2())).min(lanes);
                let group = block >> program.rng.u32(1..=block.ilog2().min(3));
                let (count, start) = (block / group, program.rng.u64(..2 * block / group));
                let style = program.rng.u8(..6);
                let source = |to: u64| match style {
                    0 => program.rng.u64(..count),
                    1 => program.rng.u64(..count) + to * 2 / count * count,
                    2 => to / 2 + to % 2 * count + start % 2 * count / 2,
                    3 => (to + start) % (2 * count),
                    4 => to + program.rng.u64(..2) * count,
                    _ => program.rng.u64(..2 * count),
                };
                let pattern: Vec<_> = (0..count).map(source).collect();
                let lane = |to: u64| {
                    let from = pattern[(to % block / group) as usize];
                    from / count * lanes + to - to % block + from % count * group + to % group
                };
                let list: Vec<_> = (0..lanes).map(lane).collect();
                let ty = Type { elem, lanes: lanes as u8 };
                let [a, b] = [(); 2].map(|()| program.operand(ty, Operand::Loaded));
                let result = program.out.shuffle(a, b, &list);
                program.report(result, &format!("{ty} {list:?}"));
            }
        });
    }
}

/// A histogram: lanes become indices of counters, which change in place.
pub fn indexed_updates(compile: Compiler) {
    for index in 0..40 {
        check(compile, seed(index), |program| {
            let ty = Type::scalar(program.pick(&DATA[..4]));
            let counters = program.result_address(ty.with_lanes(16), "the counters");
            let lanes = program.pick(&[2, 4, 8, 16]);
            let of = Type { elem: program.pick(&DATA[..4]), lanes };
            let indices = program.operand(of, Operand::Loaded);
            let indices = program.out.binary_const(Op::And, indices, 7);
            for lane in 0..lanes {
                let (signed, before, after) =
                    (program.rng.bool(), program.rng.i64(..).rem_euclid(4), 4);
                let op = program.pick(&[Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor]);
                let kind = program.pick(&OPERANDS[..2]);
                let other = program.operand(ty, kind);
                let out = &mut program.out;
                let index = out.extract(indices, lane);
                let index = out.resize(Elem::I64, signed, index);
                let index = out.binary_const(Op::Sub, index, before);
                let offset = out.binary_const(Op::Mul, index, ty.bytes().into());
                let address = out.binary(Op::PtrAdd, counters, offset);
                let address = out.offset(address, after * i64::from(ty.bytes()));
                let old = out.load(ty, GLOBAL, address);
                let new =
                    if signed { out.binary(op, old, other) } else { out.binary(op, other, old) };
                out.store(GLOBAL, address, new);
            }
        });
    }
}

//! The operations that Cranelift spells alike for scalars and vectors, and those of scalars alone.

use super::translate::{Translator, register_type};
use crate::ir::{Elem, FloatCmp, Inst, IntCmp, Op};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

impl Translator<'_> {
    pub fn lanewise_op(&mut self, inst: &Inst) -> clif::Value {
        let (ty, from) = (register_type(inst.ty), self.func[inst.args[0]].ty.elem);
        let a = self.get(inst.args[0]);
        if inst.args.len() > 1 {
            return self.with_more_operands(inst, a);
        }
        let ins = self.ins();
        match inst.op {
            Op::Abs => ins.iabs(a),
            Op::Clz => ins.clz(a),
            Op::Ctz => ins.ctz(a),
            Op::Popcount => ins.popcnt(a),
            Op::Sqrt => ins.sqrt(a),
            Op::FNeg => ins.fneg(a),
            Op::FAbs => ins.fabs(a),
            Op::Floor => ins.floor(a),
            Op::Ceil => ins.ceil(a),
            Op::Trunc => ins.trunc(a),
            Op::Rint => ins.nearest(a),
            Op::ZExt | Op::SExt if from == Elem::Bool => {
                let one = if ty == types::I8 { a } else { ins.uextend(ty, a) };
                if inst.op == Op::ZExt { one } else { self.ins().ineg(one) }
            }
            Op::ZExt => ins.uextend(ty, a),
            Op::SExt => ins.sextend(ty, a),
            Op::Narrow => ins.ireduce(ty, a),
            Op::FConvert if from == Elem::F32 => ins.fpromote(ty, a),
            Op::FConvert => ins.fdemote(ty, a),
            Op::SToF => ins.fcvt_from_sint(ty, a),
            Op::UToF => ins.fcvt_from_uint(ty, a),
            Op::FToS | Op::FToSInRange => ins.fcvt_to_sint_sat(ty, a),
            Op::FToU => ins.fcvt_to_uint_sat(ty, a),
            op => unreachable!("{op:?} is not selected"),
        }
    }

    fn with_more_operands(&mut self, inst: &Inst, a: clif::Value) -> clif::Value {
        let ty = register_type(inst.ty);
        match (inst.op, self.func.as_const(inst.args[1])) {
            // Cranelift folds a shift into an address, and a `bnot` into an `and`.
            (Op::Mul, Some(factor)) if factor.is_power_of_two() => {
                return self.ins().ishl_imm_u(a, i64::from(factor.ilog2()));
            }
            (Op::Xor, Some(bits)) if bits == inst.ty.elem.ones() && inst.ty.elem != Elem::Bool => {
                return self.ins().bnot(a);
            }
            _ => {}
        }
        let b = self.get(inst.args[1]);
        let c = inst.args.get(2).map_or(b, |&arg| self.get(arg));
        let ins = self.ins();
        match inst.op {
            Op::Add | Op::PtrAdd => ins.iadd(a, b),
            Op::Sub => ins.isub(a, b),
            Op::Mul => ins.imul(a, b),
            Op::MulHiS => ins.smulhi(a, b),
            Op::MulHiU => ins.umulhi(a, b),
            Op::DivS => ins.sdiv(a, b),
            Op::DivU => ins.udiv(a, b),
            Op::RemS => ins.srem(a, b),
            Op::RemU => ins.urem(a, b),
            Op::And => ins.band(a, b),
            Op::Or => ins.bor(a, b),
            Op::Xor => ins.bxor(a, b),
            Op::Shl => ins.ishl(a, b),
            Op::ShrS => ins.sshr(a, b),
            Op::ShrU => ins.ushr(a, b),
            Op::Rotl => ins.rotl(a, b),
            Op::MinS => ins.smin(a, b),
            Op::MinU => ins.umin(a, b),
            Op::MaxS => ins.smax(a, b),
            Op::MaxU => ins.umax(a, b),
            Op::FAdd => ins.fadd(a, b),
            Op::FSub => ins.fsub(a, b),
            Op::FMul => ins.fmul(a, b),
            Op::FDiv => ins.fdiv(a, b),
            Op::Fma => ins.fma(a, b, c),
            // On x86, Cranelift knows these two shapes as `minps` and `maxps`.
            Op::FMin | Op::FMax => {
                let (low, high) = if inst.op == Op::FMin { (a, b) } else { (b, a) };
                let first = ins.fcmp(FloatCC::LessThan, low, high);
                if !ty.is_vector() {
                    return self.ins().select(first, a, b);
                }
                let first = self.cast(ty, first);
                self.ins().bitselect(first, a, b)
            }
            Op::ICmp(cmp) => ins.icmp(int_condition(cmp), a, b),
            Op::FCmp(cmp) => ins.fcmp(float_condition(cmp), a, b),
            Op::Select => ins.select(a, b, c),
            op => unreachable!("{op:?} is not selected"),
        }
    }
}

fn int_condition(cmp: IntCmp) -> IntCC {
    match cmp {
        IntCmp::Eq => IntCC::Equal,
        IntCmp::Ne => IntCC::NotEqual,
        IntCmp::LtS => IntCC::SignedLessThan,
        IntCmp::LeS => IntCC::SignedLessThanOrEqual,
        IntCmp::LtU => IntCC::UnsignedLessThan,
        IntCmp::LeU => IntCC::UnsignedLessThanOrEqual,
    }
}

pub fn float_condition(cmp: FloatCmp) -> FloatCC {
    match cmp {
        FloatCmp::Eq => FloatCC::Equal,
        FloatCmp::Ne => FloatCC::NotEqual,
        FloatCmp::Lt => FloatCC::LessThan,
        FloatCmp::Le => FloatCC::LessThanOrEqual,
        FloatCmp::Unordered => FloatCC::Unordered,
    }
}

//! Scalar truth values in the flags, and the choice between two values.

use super::super::machine::{Arg, Condition, Reg};
use super::super::registers::{GENERAL, MASK, VECTOR};
use super::builder::Off;
use super::float::by_float;
use super::{Selector, Shape, by_lane, class, size};
use crate::ir::{FloatCmp, Inst, IntCmp, Op, Type, Value};
use iced_x86::Mnemonic::*;

impl Selector<'_> {
    /// Sets the flags from a scalar `Bool`, and says which condition means true.
    pub fn condition(&mut self, value: Value) -> Condition {
        if self.is_near(value) {
            if let Some(inverse) = self.foldable(value).and(self.complemented(value)) {
                return !self.condition(inverse);
            }
            // Comparing again is as cheap as testing a saved result, but reducing again is not.
            match self.func[value].op {
                Op::ICmp(_) | Op::FCmp(_) => return self.compare(value),
                Op::Any | Op::All if self.usage[value].uses == 1 => return self.compare(value),
                _ => {}
            }
        }
        let reg = self.reg(value);
        self.effect(Test, &[reg.into(); 2]);
        !Condition::EQUAL
    }

    /// A comparison or a reduction as 0 or 1.
    pub fn boolean(&mut self, value: Value) -> Reg {
        let condition = self.compare(value);
        let byte = self.op(condition.set(), Type::I8, &[]);
        self.op(Movzx, Type::I32, &[byte.into()])
    }

    fn compare(&mut self, value: Value) -> Condition {
        let inst = &self.func[value];
        match inst.op {
            Op::ICmp(cmp) => self.compare_integers(cmp, inst.args[0], inst.args[1]),
            Op::FCmp(cmp) => self.compare_floats(cmp, value),
            _ if self.cpu.avx512 => self.reduce_mask(inst.args[0], inst.op == Op::All),
            _ => self.reduce_lanes(inst.args[0], inst.op == Op::All),
        }
    }

    fn compare_integers(&mut self, cmp: IntCmp, a: Value, b: Value) -> Condition {
        let swap = self.func.as_const(a).is_some();
        let (a, b) = if swap { (b, a) } else { (a, b) };
        match self.foldable(a) {
            Some(and) if and.op == Op::And && self.is_zero(b) => {
                let (a, b) = self.commuted(and);
                let args = [self.reg(a).into(), self.reg_or_immediate(b)];
                self.effect(Test, &args);
            }
            _ => match self.source_or_immediate(b) {
                Arg::Imm(0) if !self.folds_load(a) => {
                    let a = self.reg(a);
                    self.effect(Test, &[a.into(); 2]);
                }
                b => {
                    let a = if let Arg::Imm(_) = b { self.source(a) } else { self.reg(a).into() };
                    self.effect(Cmp, &[a, b]);
                }
            },
        }
        match (cmp, swap) {
            (IntCmp::Eq, _) => Condition::EQUAL,
            (IntCmp::Ne, _) => !Condition::EQUAL,
            (IntCmp::LtS, false) => Condition::LESS,
            (IntCmp::LtS, true) => Condition::GREATER,
            (IntCmp::LeS, false) => Condition::LESS_OR_EQUAL,
            (IntCmp::LeS, true) => !Condition::LESS,
            (IntCmp::LtU, false) => Condition::BELOW,
            (IntCmp::LtU, true) => Condition::ABOVE,
            (IntCmp::LeU, false) => Condition::BELOW_OR_EQUAL,
            (IntCmp::LeU, true) => !Condition::BELOW,
        }
    }

    fn compare_floats(&mut self, cmp: FloatCmp, value: Value) -> Condition {
        let (a, b) = (self.func[value].args[0], self.func[value].args[1]);
        // A NaN sets the zero, parity and carry flags, so only "above" can tell it from an order.
        let condition = match cmp {
            FloatCmp::Lt => Condition::ABOVE,
            FloatCmp::Le => !Condition::BELOW,
            FloatCmp::Unordered => Condition::PARITY,
            FloatCmp::Eq | FloatCmp::Ne => {
                let mask = self.float_mask(value, false);
                let bits =
                    self.op(if self.cpu.avx512 { Kmovb } else { Vmovd }, Type::I32, &[mask.into()]);
                self.effect(Test, &[bits.into(); 2]);
                return !Condition::EQUAL;
            }
        };
        let args = [self.reg(b).into(), self.source(a)];
        self.effect(by_float(self.ty(a), [INVALID, INVALID, Vucomiss, Vucomisd]), &args);
        condition
    }

    /// `Select`, on anything but masks.
    pub fn choose(&mut self, inst: &Inst) -> Reg {
        let (condition, yes, no) = (inst.args[0], inst.args[1], inst.args[2]);
        if self.ty(condition).is_vector() {
            return if self.cpu.avx512 {
                self.choose_by_mask(inst)
            } else {
                self.choose_by_lanes(inst)
            };
        }
        if class(inst.ty) == GENERAL {
            let swap =
                self.func[yes].op.is_floating() || !self.dies_here(no) && self.dies_here(yes);
            let (kept, moved) = if swap { (yes, no) } else { (no, yes) };
            let (kept, moved) = (self.word(kept), self.word_source(moved));
            let condition = self.condition(condition).inverted_if(swap);
            return self.update(condition.cmov(), kept, &[moved]);
        }
        let mask = self.spread(condition, inst.ty);
        let (no, yes) = (self.reg(no), Arg::Any(self.reg(yes)));
        self.blend(inst.ty, mask, no, yes)
    }

    /// A scalar `Bool` as a mask for `ty`, of which only the lanes of `ty` are sure to be right.
    fn spread(&mut self, condition: Value, ty: Type) -> Reg {
        let inst = &self.func[condition];
        if matches!(inst.op, Op::FCmp(_)) && self.is_near(condition) && self.ty(inst.args[0]) == ty
        {
            return self.float_mask(condition, false);
        }
        let bit = self.reg(condition).sized(8);
        let bits = self.update(Neg, bit, &[]);
        if self.cpu.avx512 {
            return self.op(Kmovq, Shape(MASK, 8), &[bits.into()]);
        }
        let low = self.op(Vmovq, Shape(VECTOR, 8), &[bits.into()]);
        if size(ty) <= 8 { low } else { self.broadcast(low.into(), size(ty)) }
    }

    pub fn blend(&mut self, ty: Type, mask: Reg, no: Reg, yes: Arg) -> Reg {
        if !self.cpu.avx512 {
            let mnemonic = by_lane(ty, [Vpblendvb, Vpblendvb, Vblendvps, Vblendvpd]);
            return self.op(mnemonic, ty, &[no.into(), yes, mask.sized(no.bytes).into()]);
        }
        let mnemonic = by_lane(ty, [Vpblendmb, Vpblendmw, Vpblendmd, Vpblendmq]);
        let result = self.binary(mnemonic, no, yes);
        self.mask_last(result, mask, Off::Implied);
        result
    }
}

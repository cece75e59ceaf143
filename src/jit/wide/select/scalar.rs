//! Arithmetic in the general registers.
//!
//! The bits above an integer hold anything, so narrow types use 32-bit instructions. A `Bool` is 0
//! or 1 in the whole register.

use super::super::machine::{Arg, Base, Flow, Mem, Reg, X86};
use super::super::registers::{RAX, RDX};
use super::{Selector, size};
use crate::ir::{Elem, Inst, Op, Value};
use iced_x86::Mnemonic::{self, *};
use regalloc2::Operand;

impl Selector<'_> {
    pub fn scalar(&mut self, inst: &Inst) -> Reg {
        match inst.op {
            Op::Add | Op::PtrAdd => self.add(inst),
            Op::Sub if self.is_zero(inst.args[0]) => {
                let a = self.word(inst.args[1]);
                self.update(Neg, a, &[])
            }
            Op::Sub => self.two_operands(Sub, inst.args[0], inst.args[1]),
            Op::Mul => self.multiply(inst),
            Op::And => self.and(inst),
            Op::Or => self.commutative(Or, inst),
            Op::Xor => self.commutative(Xor, inst),
            Op::Shl | Op::ShrS | Op::ShrU => self.scalar_shift(inst),
            Op::Rotl => {
                let count = self.func.as_const(inst.args[1]).expect("only selected if constant");
                let right = count.wrapping_neg() % u64::from(inst.ty.elem.bits());
                let a = self.source(inst.args[0]);
                self.op(Rorx, inst.ty, &[a, Arg::Imm(right as i64)])
            }
            Op::Clz => self.unary(Lzcnt, inst),
            Op::Ctz => self.unary(Tzcnt, inst),
            Op::Popcount => self.unary(Popcnt, inst),
            _ => self.double_width(inst),
        }
    }

    pub fn unary(&mut self, mnemonic: Mnemonic, inst: &Inst) -> Reg {
        let a = self.source(inst.args[0]);
        self.op(mnemonic, inst.ty, &[a])
    }

    /// The value's register, as at least 32 bits.
    pub fn word(&mut self, value: Value) -> Reg {
        let reg = self.reg(value);
        reg.sized(reg.bytes.max(4))
    }

    pub fn word_source(&mut self, value: Value) -> Arg {
        if size(self.ty(value)) >= 4 { self.source(value) } else { Arg::Any(self.word(value)) }
    }

    fn two_operands(&mut self, mnemonic: Mnemonic, a: Value, b: Value) -> Reg {
        let a = self.word(a);
        let b = self.immediate(b).map_or_else(|| self.word_source(b), Arg::Imm);
        self.update(mnemonic, a, &[b])
    }

    /// The operands, with the one that is cheaper to overwrite first.
    fn overwritable_first(&self, inst: &Inst) -> (Value, Value) {
        let (a, b) = self.commuted(inst);
        if !self.folds(b) && !self.dies_here(a) && self.dies_here(b) { (b, a) } else { (a, b) }
    }

    fn commutative(&mut self, mnemonic: Mnemonic, inst: &Inst) -> Reg {
        let (a, b) = self.overwritable_first(inst);
        self.two_operands(mnemonic, a, b)
    }

    fn add(&mut self, inst: &Inst) -> Reg {
        let (a, b) = self.overwritable_first(inst);
        let absorbs = |term| self.scaled(term).is_some() && self.foldable(term).is_some();
        let in_place = self.dies_here(a) || self.folds_load(b);
        if in_place && !absorbs(a) && !absorbs(b) {
            return self.two_operands(Add, a, b);
        }
        let sum = match self.immediate(b) {
            // Looking through `a` would keep its own operand alive, such as a loop's old counter.
            Some(number) if !absorbs(a) => Mem::new(Base::Reg(self.reg(a).name), number as i32, 0),
            Some(number) => self.scaled_only(a, number),
            None if absorbs(a) || absorbs(b) => self.sum(a, b, 0, 0),
            None => {
                let index = Some(self.reg(b).sized(8));
                Mem { index, ..Mem::new(Base::Reg(self.reg(a).name), 0, 0) }
            }
        };
        self.lea(inst, sum)
    }

    fn scaled_only(&mut self, multiple: Value, offset: i64) -> Mem {
        let (index, scale) = self.scaled(multiple).unwrap_or((multiple, 1));
        Mem {
            index: Some(self.reg(index).sized(8)),
            scale,
            ..Mem::new(Base::None, offset as i32, 0)
        }
    }

    fn lea(&mut self, inst: &Inst, sum: Mem) -> Reg {
        self.op(Lea, inst.ty.with_elem(inst.ty.elem.max(Elem::I32)), &[sum.into()])
    }

    fn multiply(&mut self, inst: &Inst) -> Reg {
        let (a, b) = self.overwritable_first(inst);
        match self.immediate(b) {
            Some(factor @ (3 | 5 | 9)) => {
                let a = self.reg(a).sized(8);
                let base = Mem::new(Base::Reg(a.name), 0, 0);
                self.lea(inst, Mem { index: Some(a), scale: factor as u8 - 1, ..base })
            }
            Some(factor) => {
                let a = self.word_source(a);
                self.op(
                    Imul,
                    inst.ty.with_elem(inst.ty.elem.max(Elem::I32)),
                    &[a, Arg::Imm(factor)],
                )
            }
            None => self.two_operands(Imul, a, b),
        }
    }

    fn and(&mut self, inst: &Inst) -> Reg {
        let (a, b) = (inst.args[0], inst.args[1]);
        for (not, other) in [(a, b), (b, a)] {
            if let Some(inverse) = self.foldable(not).and(self.complemented(not)) {
                let (inverse, other) = (self.word(inverse), self.word_source(other));
                return self.binary(Andn, inverse, other);
            }
        }
        if inst.ty.elem == Elem::I64 && self.func.as_const(b) == Some(u32::MAX.into()) {
            let low = self.reg(a).sized(4);
            return self.op(Mov, low, &[Arg::Any(low)]);
        }
        self.commutative(And, inst)
    }

    fn scalar_shift(&mut self, inst: &Inst) -> Reg {
        let (fixed, variable) = match inst.op {
            Op::Shl => (Shl, Shlx),
            Op::ShrS => (Sar, Sarx),
            _ => (Shr, Shrx),
        };
        let Some(count) = self.func.as_const(inst.args[1]) else {
            let (a, count) = (self.source(inst.args[0]), self.reg(inst.args[1]));
            return self.op(variable, inst.ty, &[a, count.into()]);
        };
        let a = if inst.op != Op::Shl && size(inst.ty) < 4 {
            self.extend_scalar(inst.args[0], Elem::I32, inst.op == Op::ShrS)
        } else {
            self.word(inst.args[0])
        };
        self.update(fixed, a, &[Arg::Imm((count % u64::from(inst.ty.elem.bits())) as i64)])
    }

    /// High products and divisions, which work on `rdx:rax`.
    fn double_width(&mut self, inst: &Inst) -> Reg {
        let (a, b) = (self.reg(inst.args[0]), self.reg(inst.args[1]));
        let (low, high) = (self.fresh(a), self.fresh(a));
        let sign = X86::new(if a.bytes == 8 { Cqo } else { Cdq }, &[]);
        let clear = X86::new(Xor, &[high.sized(4).into(); 2]);
        let (prepare, mnemonic) = match inst.op {
            Op::MulHiS => (None, Imul),
            Op::MulHiU => (None, Mul),
            Op::DivS | Op::RemS => (Some(sign), Idiv),
            Op::DivU | Op::RemU => (Some(clear), Div),
            op => unreachable!("{op:?} is not selected"),
        };
        let operands = [
            Operand::reg_fixed_def(low.name, RAX),
            Operand::reg_fixed_def_at_start(high.name, RDX),
            Operand::reg_fixed_use(a.name, RAX),
        ];
        let code = prepare.into_iter().chain([X86::new(mnemonic, &[b.into()])]);
        self.step(Flow::Next, &operands, code);
        if matches!(inst.op, Op::DivS | Op::DivU) { low } else { high }
    }
}

//! Loads and stores: plain, masked and indexed.

use super::super::machine::{Arg, Base, Flow, Mem, Reg, X86};
use super::super::registers::{GENERAL, MASK, VECTOR};
use super::convert::narrowing;
use super::mask::MASKED_MOVE;
use super::{Selector, Shape, by_lane, by_size, by_word, class, lane_size, size};
use crate::ir::{Inst, Op, Order, Scope, Type, Value};
use iced_x86::Mnemonic::{self, *};
use regalloc2::Operand;

impl Selector<'_> {
    pub fn load(&mut self, shape: impl std::convert::Into<Shape>, memory: Mem) -> Reg {
        let Shape(class, bytes) = shape.into();
        let (mnemonic, written) = match (class, bytes) {
            (GENERAL, 1 | 2) => (Movzx, 4),
            (GENERAL, _) => (Mov, bytes),
            (MASK, _) => (Self::mask_move(bytes), bytes),
            (_, 1..=8) => (by_size(bytes, [Vpbroadcastb, Vpbroadcastw, Vmovss, Vmovsd]), bytes),
            _ => (Vmovups, bytes),
        };
        self.op(mnemonic, Shape(class, written), &[memory.into()]).sized(bytes)
    }

    pub fn read(&mut self, inst: &Inst) -> Reg {
        let ty = inst.ty;
        match inst.op {
            Op::Gather(_, scale) => self.gather(inst, scale),
            Op::MaskedLoad(_) if !self.is_ones(inst.args[1]) => {
                let mask = self.access_mask(inst.args[1]);
                let memory = self.address(inst.args[0], size(ty).max(16)).into();
                if self.cpu.avx512 {
                    self.zero_unless(ty, mask, memory)
                } else {
                    self.binary(by_word(ty, [Vpmaskmovd, Vpmaskmovq]), mask, memory)
                }
            }
            _ => {
                let memory = self.address(inst.args[0], size(ty));
                self.load(ty, memory)
            }
        }
    }

    /// A mask that is off beyond its own lanes.
    fn access_mask(&mut self, mask: Value) -> Reg {
        let mask = self.reg(mask);
        if mask.name.class() == VECTOR && mask.bytes < 16 {
            self.op(Vmovq, mask, &[mask.into()])
        } else {
            mask
        }
    }

    /// An instruction without a result.
    pub fn effect_of(&mut self, value: Value) {
        let inst = &self.func[value];
        match inst.op {
            Op::MaskedStore(_) if !self.is_ones(inst.args[2]) => self.masked_store(inst),
            Op::Store(_) | Op::MaskedStore(_) => self.store(inst),
            Op::Scatter(_, scale) => self.scatter(inst, scale),
            Op::Prefetch => {
                let memory = self.address(inst.args[0], 1);
                self.effect(Prefetcht0, &[memory.into()]);
            }
            // x86 reorders only a load with an earlier store, and a group runs on one thread.
            Op::Fence(Order::Sequential, Scope::Device) => {
                let top = Mem::new(Base::Frame, 0, 4);
                self.step(Flow::Next, &[], [X86::new(Or, &[top.into(), Arg::Imm(0)]).locked()]);
            }
            Op::Fence(..) => {}
            Op::CallAddress => drop(self.call(inst)),
            op => unreachable!("{op:?} is not selected"),
        }
    }

    fn store(&mut self, inst: &Inst) {
        let (address, mut value) = (inst.args[0], inst.args[1]);
        if let Some(cast) = self.foldable(value).filter(|cast| cast.op == Op::Bitcast) {
            value = cast.args[0];
        }
        let ty = self.ty(value);
        let (mnemonic, from) = if let Some((mnemonic, wide)) = self.narrowed(value) {
            (mnemonic, self.reg(wide).into())
        } else if let Some((mnemonic, operand)) = self.modification(address, value) {
            (mnemonic, self.reg_or_immediate(operand))
        } else if class(ty) == GENERAL || !ty.is_vector() && self.immediate(value).is_some() {
            (Mov, self.reg_or_immediate(value))
        } else {
            let from = self.reg(value);
            match size(ty) {
                2 => (Mov, self.transfer(from, Type::I16).into()),
                4 => (Vmovss, from.into()),
                8 => (Vmovsd, from.into()),
                _ => (Vmovups, from.into()),
            }
        };
        let memory = self.address(address, size(ty));
        self.effect(mnemonic, &[memory.into(), from]);
    }

    /// The store that narrows by itself, and the vector that it takes.
    fn narrowed(&self, value: Value) -> Option<(Mnemonic, Value)> {
        let inst = self.foldable(value).filter(|inst| self.cpu.avx512 && inst.op == Op::Narrow)?;
        let from = self.ty(inst.args[0]);
        (size(from) >= 16).then(|| (narrowing(from, inst.ty), inst.args[0]))
    }

    /// The instruction that changes the scalar at `address` into `value`, and its other operand.
    fn modification(&self, address: Value, value: Value) -> Option<(Mnemonic, Value)> {
        let inst = self.foldable(value).filter(|inst| class(inst.ty) == GENERAL)?;
        let mnemonic = match inst.op {
            Op::Add => Add,
            Op::Sub => Sub,
            Op::And => And,
            Op::Or => Or,
            Op::Xor => Xor,
            _ => return None,
        };
        let is_old = |old: Value| {
            self.func[old].op.is_load() && self.func[old].args[0] == address && self.folds_load(old)
        };
        let (a, b) = (inst.args[0], inst.args[1]);
        let operand = if is_old(a) { Some(b) } else { (mnemonic != Sub && is_old(b)).then_some(a) };
        Some((mnemonic, operand?))
    }

    fn masked_store(&mut self, inst: &Inst) {
        let (value, ty) = (inst.args[1], self.ty(inst.args[1]));
        let mask = self.access_mask(inst.args[2]);
        let (mnemonic, value, bytes) = match self.narrowed(value) {
            Some((mnemonic, wide)) => (mnemonic, wide, size(ty)),
            None => (by_lane(ty, MASKED_MOVE), value, size(ty).max(16)),
        };
        let (memory, value) = (self.address(inst.args[0], bytes).into(), self.reg(value).into());
        if self.cpu.avx512 {
            self.step(Flow::Next, &[], [X86::new(mnemonic, &[memory, value]).masked(mask)]);
        } else {
            self.effect(by_word(ty, [Vpmaskmovd, Vpmaskmovq]), &[memory, mask.into(), value]);
        }
    }

    /// The lanes' addresses, and the form for the sizes of the indices and of `data`.
    fn indexed(
        &mut self,
        inst: &Inst,
        scale: u8,
        data: Type,
        forms: [[Mnemonic; 2]; 2],
    ) -> (Mnemonic, Arg) {
        let index = Some(self.reg(inst.args[1]));
        let memory = Mem { index, scale, ..self.base_address(inst.args[0], lane_size(data)) };
        (by_word(data, forms[usize::from(lane_size(self.ty(inst.args[1])) == 8)]), memory.into())
    }

    /// A gather or a scatter clears its mask, so it takes a copy. Gives that and its making.
    fn consumable(&mut self, mask: Value) -> (Reg, X86) {
        let ty = self.ty(mask);
        let is_constant = matches!(self.func[mask].op, Op::Const(_) | Op::Lanes(_));
        let from =
            if is_constant { self.constant(mask).into() } else { self.access_mask(mask).into() };
        let copy = self.fresh(ty);
        let mnemonic = if class(ty) == MASK { Self::mask_move(copy.bytes) } else { Vmovaps };
        (copy, X86::new(mnemonic, &[copy.into(), from]))
    }

    fn gather(&mut self, inst: &Inst, scale: u8) -> Reg {
        let forms = [[Vpgatherdd, Vpgatherdq], [Vpgatherqd, Vpgatherqq]];
        let (mnemonic, memory) = self.indexed(inst, scale, inst.ty, forms);
        let (mask, copy) = self.consumable(inst.args[2]);
        let result = self.fresh(inst.ty);
        let clear = X86::new(Vxorps, &[result.sized(16).into(); 3]);
        let gather = if self.cpu.avx512 {
            X86::new(mnemonic, &[result.into(), memory]).masked(mask)
        } else {
            X86::new(mnemonic, &[result.into(), memory, mask.into()])
        };
        let outputs = [result, mask].map(|reg| Operand::reg_def_at_start(reg.name));
        self.step(Flow::Next, &outputs, [copy, clear, gather]);
        result
    }

    fn scatter(&mut self, inst: &Inst, scale: u8) {
        let forms = [[Vpscatterdd, Vpscatterdq], [Vpscatterqd, Vpscatterqq]];
        let (mnemonic, memory) = self.indexed(inst, scale, self.ty(inst.args[2]), forms);
        let value = self.reg(inst.args[2]);
        let (mask, copy) = self.consumable(inst.args[3]);
        let scatter = X86::new(mnemonic, &[memory, value.into()]).masked(mask);
        self.step(Flow::Next, &[Operand::reg_def_at_start(mask.name)], [copy, scatter]);
    }
}

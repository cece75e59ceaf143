//! Values as operands: in a register, in memory, or as an immediate.
//!
//! A constant is made anew wherever it is used, or once for close neighbours, so it never occupies
//! a register for long.

use super::super::machine::{Arg, Base, Flow, Mem, Reg, X86};
use super::super::registers::{GENERAL, MASK, VECTOR};
use super::{Selector, Shape, by_size, class, lane_size, size};
use crate::ir::{Elem, Inst, Op, Type, Value};
use iced_x86::Mnemonic::{self, *};
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos};
use smallvec::SmallVec;

/// A vector with this many lanes extracted is stored once and its lanes loaded, which spares the
/// shuffle units.
const MANY_EXTRACTS: u32 = 4;

impl<'a> Selector<'a> {
    pub fn ty(&self, value: Value) -> Type {
        self.func[value].ty
    }

    pub fn is_wanted(&self, value: Value) -> bool {
        self.wanted[value].is_some()
    }

    /// The instruction, if it is in this block and has no other user.
    pub fn foldable(&self, value: Value) -> Option<&'a Inst> {
        let usage = self.usage[value];
        (usage.uses == 1 && usage.home == self.block.into()).then(|| &self.func[value])
    }

    /// Whether the value is computed as often as the current block's loop goes round.
    pub fn is_near(&self, value: Value) -> bool {
        let loops = &self.layout.loops;
        let home = self.usage[value].home.expand();
        home.is_some_and(|home| loops.innermost(home) == loops.innermost(self.block))
    }

    /// Whether overwriting the value here is likely to cost no copy. Ask before `reg`.
    pub fn dies_here(&self, value: Value) -> bool {
        let loops = &self.layout.loops;
        self.is_near(value)
            && self.wanted[value]
                .is_none_or(|(_, user)| loops.depth(user) < loops.depth(self.block))
    }

    /// The bits of a constant, even if it has been given a register.
    pub fn known_bits(&self, value: Value) -> Option<u64> {
        let inst = &self.func[value];
        self.func.as_const(if inst.op == Op::Splat { inst.args[0] } else { value })
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self.func.as_const(value) == Some(0)
    }

    pub fn is_ones(&self, value: Value) -> bool {
        self.func.as_const(value) == Some(self.ty(value).elem.ones())
    }

    /// What the value is the complement of.
    pub fn complemented(&self, value: Value) -> Option<Value> {
        match (self.func[value].op, &self.func[value].args[..]) {
            (Op::Xor, &[a, b]) if self.is_ones(b) => Some(a),
            (Op::Xor, &[a, b]) if self.is_ones(a) => Some(b),
            _ => None,
        }
    }

    pub fn reg(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        if inst.op.is_floating() {
            return self.materialise(value);
        }
        let name = match self.wanted[value] {
            Some((name, _)) => name,
            None => self.fresh(inst.ty).name,
        };
        self.wanted[value] = Some((name, self.block));
        Reg { name, bytes: Shape::from(inst.ty).1 }
    }

    fn materialise(&mut self, value: Value) -> Reg {
        let Inst { op, ty, .. } = self.func[value];
        match (op, class(ty)) {
            (Op::SlotAddr(_), _) => {
                let address = self.address(value, 0);
                self.op(Lea, ty, &[address.into()])
            }
            (_, GENERAL) => {
                self.number(self.func.as_const(value).unwrap_or(0)).sized(Shape::from(ty).1)
            }
            (_, MASK) => {
                let bits = self.constant(value);
                self.load(ty, bits)
            }
            (Op::Const(0) | Op::Undef, _) => self.zero_vector(size(ty)),
            (Op::Const(bits), _) if ty.is_vector() => self.repeated_reg(ty, bits),
            _ => {
                let constant = self.constant(value);
                self.load(Shape(VECTOR, constant.bytes), constant).sized(size(ty))
            }
        }
    }

    /// Keeps the flags.
    pub fn number(&mut self, bits: u64) -> Reg {
        match u32::try_from(bits) {
            Ok(low) => self.op(Mov, Type::I32, &[Arg::Imm((low as i32).into())]).sized(8),
            Err(_) => self.op(Mov, Type::I64, &[Arg::Imm(bits as i64)]),
        }
    }

    /// A constant value in the pool, never as a broadcast. A short vector is padded to 16 bytes.
    pub fn constant(&mut self, value: Value) -> Mem {
        let ty = self.ty(value);
        let lanes = (0..ty.lanes.into()).map(|lane| self.func.lane_const(value, lane).unwrap_or(0));
        if class(ty) == MASK {
            let bits = lanes.rev().fold(0, |bits, lane| bits << 1 | lane);
            return self.pool(&bits.to_le_bytes()[..Shape::from(ty).1.into()]);
        }
        let lanes: SmallVec<[u64; 16]> = lanes.collect();
        self.pool_lanes(ty, &lanes)
    }

    pub fn pool_lanes(&mut self, ty: Type, lanes: &[u64]) -> Mem {
        let mut bytes = SmallVec::<[u8; 64]>::new();
        for lane in lanes {
            bytes.extend_from_slice(&lane.to_le_bytes()[..lane_size(ty).into()]);
        }
        bytes.resize(bytes.len().max(if ty.is_vector() { 16 } else { 0 }), 0);
        self.pool(&bytes)
    }

    pub fn can_broadcast(&self, ty: Type) -> bool {
        self.cpu.avx512 && ty.is_vector() && lane_size(ty) >= 4
    }

    /// `bits` in every lane, for an instruction on a whole register of such lanes.
    pub fn repeated(&mut self, ty: Type, bits: u64) -> Mem {
        let lanes = ty.lanes.max(16 / lane_size(ty));
        if self.can_broadcast(ty.with_lanes(lanes)) {
            return Mem { broadcast: true, ..self.pool_lanes(ty.lane(), &[bits]) };
        }
        self.pool_lanes(ty.with_lanes(lanes), &[bits; 64][..lanes.into()])
    }

    pub fn repeated_reg(&mut self, ty: Type, bits: u64) -> Reg {
        let lane = bits.to_le_bytes();
        let word: [u8; 8] = std::array::from_fn(|byte| lane[byte % usize::from(lane_size(ty))]);
        let word = self.pool(&word[..lane_size(ty).max(4).into()]);
        self.broadcast(word.into(), size(ty))
    }

    /// A scalar constant that an instruction can hold.
    pub fn immediate(&self, value: Value) -> Option<i64> {
        let (elem, bits) = (self.ty(value).elem, self.func.as_const(value)?);
        let number = if elem == Elem::Bool { bits as i64 } else { elem.signed(bits) };
        i32::try_from(number).is_ok().then_some(number)
    }

    /// Whether reading a load's memory here gives what the load would have.
    fn can_repeat_load(&self, value: Value) -> bool {
        let usage = self.usage[value];
        matches!(self.func[value].op, Op::Load(access) if !access.volatile)
            && usage.home == self.block.into()
            && usage.epoch == self.epoch
    }

    pub fn has_lanes_in_memory(&self, vector: Value) -> bool {
        let usage = self.usage[vector];
        class(self.ty(vector)) == VECTOR
            && usage.home.is_some()
            && (usage.extracts >= MANY_EXTRACTS || self.can_repeat_load(vector))
    }

    /// Only if `has_lanes_in_memory`.
    pub fn lane_in_memory(&mut self, vector: Value, lane: u8) -> Mem {
        let (inst, bytes) = (&self.func[vector], lane_size(self.ty(vector)));
        let offset = i32::from(lane * bytes);
        if self.can_repeat_load(vector) {
            self.pos = inst.pos;
            let start = self.address(inst.args[0], bytes);
            return Mem { offset: start.offset + offset, ..start };
        }
        let copy = self.copies.get(&vector).copied().unwrap_or_else(|| self.fresh(inst.ty).name);
        self.copies.insert(vector, copy);
        Mem::new(Base::Spilled(copy), offset, bytes)
    }

    /// Follows a value's definition: makes the copy that `lane_in_memory` has promised.
    pub fn copy_to_stack(&mut self, vector: Value) {
        let Some(&copy) = self.copies.get(&vector) else { return };
        let from = self.reg(vector);
        let slot = Mem::new(Base::Spilled(copy), 0, from.bytes.max(16));
        let output =
            Operand::new(copy, OperandConstraint::Stack, OperandKind::Def, OperandPos::Late);
        self.step(Flow::Next, &[output], [X86::new(Vmovaps, &[slot.into(), from.into()])]);
    }

    /// Whether the value's bytes, no more, can be read from memory here.
    pub fn is_in_memory(&self, value: Value) -> bool {
        let inst = &self.func[value];
        match inst.op {
            Op::Extract(_) => self.is_near(value) && self.has_lanes_in_memory(inst.args[0]),
            _ => self.can_repeat_load(value),
        }
    }

    /// Only if `is_in_memory`.
    pub fn in_memory(&mut self, value: Value) -> Mem {
        let inst = &self.func[value];
        if let Op::Extract(lane) = inst.op {
            return self.lane_in_memory(inst.args[0], lane);
        }
        // A fault must name the load's line.
        self.pos = inst.pos;
        self.address(inst.args[0], size(inst.ty))
    }

    /// Whether the value is in memory, and needs no register for another user.
    pub fn folds_load(&self, value: Value) -> bool {
        self.usage[value].uses == 1 && self.is_in_memory(value)
    }

    /// The scalar in memory that a splat with no other user repeats.
    fn broadcast_load(&self, value: Value) -> Option<Value> {
        let inst = self.foldable(value).filter(|inst| inst.op == Op::Splat)?;
        Some(inst.args[0]).filter(|&lane| self.can_broadcast(inst.ty) && self.is_in_memory(lane))
    }

    /// Whether `source` would spare a register.
    pub fn folds(&self, value: Value) -> bool {
        let Inst { op, ty, .. } = self.func[value];
        matches!(op, Op::Const(_) | Op::Lanes(_))
            || self.folds_load(value) && (!ty.is_vector() || size(ty) >= 16)
            || self.broadcast_load(value).is_some()
    }

    /// The last operand of an instruction that works on the value's own type.
    pub fn source(&mut self, value: Value) -> Arg {
        let Inst { op, ty, .. } = self.func[value];
        if let Some(lane) = self.broadcast_load(value) {
            return Mem { broadcast: true, ..self.in_memory(lane) }.into();
        }
        match op {
            Op::Const(bits) if class(ty) == VECTOR && ty.is_vector() => {
                self.repeated(ty, bits).into()
            }
            Op::Const(_) | Op::Lanes(_) if class(ty) != GENERAL => self.constant(value).into(),
            _ if ty.is_vector() && size(ty) < 16 => Arg::Any(self.reg(value)),
            _ => self.exact_source(value),
        }
    }

    /// The last operand of an instruction that reads exactly the value's bytes.
    pub fn exact_source(&mut self, value: Value) -> Arg {
        if self.folds_load(value) {
            self.in_memory(value).into()
        } else {
            Arg::Any(self.reg(value))
        }
    }

    pub fn source_or_immediate(&mut self, value: Value) -> Arg {
        self.immediate(value).map_or_else(|| self.source(value), Arg::Imm)
    }

    pub fn reg_or_immediate(&mut self, value: Value) -> Arg {
        self.immediate(value).map_or_else(|| self.reg(value).into(), Arg::Imm)
    }

    /// The operands of a commutative instruction, with one that folds last.
    pub fn commuted(&self, inst: &Inst) -> (Value, Value) {
        let (a, b) = (inst.args[0], inst.args[1]);
        // Of two registers, one from outside the loop is the likelier to be spilled.
        let swap = !self.folds(b) && (self.folds(a) || self.is_near(b) && !self.is_near(a));
        if swap { (b, a) } else { (a, b) }
    }

    /// `a op b`, in the three-operand form.
    pub fn apply(&mut self, mnemonic: Mnemonic, (a, b): (Value, Value)) -> Reg {
        let (a, b) = (self.reg(a), self.source(b));
        self.binary(mnemonic, a, b)
    }

    pub fn mask_move(bytes: u8) -> Mnemonic {
        by_size(bytes, [Kmovb, Kmovw, Kmovd, Kmovq])
    }
}

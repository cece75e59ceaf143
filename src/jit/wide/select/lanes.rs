//! Moves between scalars and the lanes of vectors.

use super::super::machine::{Arg, Reg};
use super::super::registers::{GENERAL, MASK, VECTOR};
use super::{Selector, Shape, by_lane, by_size, class, lane_size, size};
use crate::ir::{Inst, Op, Type, Value};
use iced_x86::Mnemonic::*;
use smallvec::SmallVec;

impl Selector<'_> {
    /// Fills `bytes` with copies of a scalar in memory or in a vector register.
    pub fn broadcast(&mut self, scalar: Arg, bytes: u8) -> Reg {
        let lane = match scalar {
            Arg::Reg(reg) | Arg::Any(reg) => reg.bytes,
            Arg::Mem(mem) => mem.bytes,
            Arg::Imm(_) => unreachable!("no broadcast takes an immediate"),
        };
        // From memory, these need no shuffle unit on any processor.
        let of_doubles = if bytes <= 16 { Vmovddup } else { Vbroadcastsd };
        let mnemonic = by_size(lane, [Vpbroadcastb, Vpbroadcastw, Vbroadcastss, of_doubles]);
        self.op(mnemonic, Shape(VECTOR, bytes), &[scalar])
    }

    pub fn splat(&mut self, inst: &Inst) -> Reg {
        let (scalar, ty) = (inst.args[0], inst.ty);
        if let Some(bits) = self.func.as_const(scalar) {
            return self.repeated_reg(ty, bits);
        }
        if self.is_in_memory(scalar) {
            let memory = self.in_memory(scalar);
            return self.broadcast(memory.into(), size(ty));
        }
        if let Op::Extract(lane) = self.func[scalar].op
            && self.is_near(scalar)
        {
            let vector = self.func[scalar].args[0];
            let lanes = &[lane.into(); 64][..ty.lanes.into()];
            let reg = self.reg(vector);
            return self.shuffle_lanes(self.ty(vector), [reg, reg], lanes);
        }
        if self.cpu.avx512 && class(ty.lane()) == GENERAL {
            let forms = [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq];
            let word = self.word(scalar);
            return self.op(by_lane(ty, forms), ty, &[word.into()]);
        }
        let scalar = self.reg(scalar);
        let low = self.transfer(scalar, Shape(VECTOR, scalar.bytes));
        self.broadcast(low.into(), size(ty))
    }

    pub fn build(&mut self, inst: &Inst) -> Reg {
        self.build_part(inst.ty, &inst.args)
    }

    fn build_part(&mut self, ty: Type, scalars: &[Value]) -> Reg {
        if size(ty) > 16 {
            let (half, (low, high)) =
                (ty.with_lanes(ty.lanes / 2), scalars.split_at(scalars.len() / 2));
            let (low, high) = (self.build_part(half, low), self.build_part(half, high));
            return self.concatenate(low, high);
        }
        let func = self.func;
        let is_known = |scalar: Value| matches!(func[scalar].op, Op::Const(_) | Op::Undef);
        let starts_known =
            is_known(scalars[0]) || scalars.iter().any(|&at| func.as_const(at).is_some());
        let mut vector = if starts_known {
            let known = scalars.iter().map(|&scalar| func.as_const(scalar).unwrap_or(0));
            let known = self.pool_lanes(ty, &known.collect::<SmallVec<[u64; 16]>>());
            self.load(Shape(VECTOR, 16), known)
        } else if self.folds_load(scalars[0]) {
            let memory = self.in_memory(scalars[0]);
            self.load(Shape(VECTOR, memory.bytes), memory)
        } else {
            let first = self.reg(scalars[0]);
            self.transfer(first, Shape(VECTOR, first.bytes))
        };
        for (lane, &scalar) in (0..).zip(scalars).skip(usize::from(!starts_known)) {
            if !is_known(scalar) {
                vector = self.insert(vector.sized(16), lane, scalar);
            }
        }
        vector
    }

    /// Replaces one lane of an `xmm` register.
    fn insert(&mut self, vector: Reg, lane: i64, scalar: Value) -> Reg {
        let ty = self.ty(scalar);
        let from = if self.folds_load(scalar) {
            self.in_memory(scalar).into()
        } else {
            self.word(scalar).into()
        };
        let (mnemonic, place) = match (class(ty), size(ty), from) {
            (VECTOR, 4, _) => (Vinsertps, lane << 4),
            (VECTOR, _, Arg::Reg(from)) if lane == 0 => return self.binary(Vmovsd, vector, from),
            (VECTOR, _, Arg::Reg(from)) => return self.binary(Vunpcklpd, vector, from),
            _ => (by_lane(ty, [Vpinsrb, Vpinsrw, Vpinsrd, Vpinsrq]), lane),
        };
        self.op(mnemonic, vector, &[vector.into(), from, Arg::Imm(place)])
    }

    /// Joins two registers of 16 or 32 bytes.
    pub fn concatenate(&mut self, low: Reg, high: Reg) -> Reg {
        let half = low.bytes.max(16);
        let mnemonic = match half {
            16 if self.cpu.avx512 => Vinserti32x4,
            16 => Vinserti128,
            _ => Vinserti64x4,
        };
        let whole = low.sized(2 * half);
        self.op(mnemonic, whole, &[whole.into(), Arg::Any(high.sized(half)), Arg::Imm(1)])
    }

    /// The `index`th part of 16 or 32 bytes.
    pub fn part(&mut self, vector: Reg, bytes: u8, index: u8) -> Reg {
        let mnemonic = match bytes {
            _ if index == 0 => return vector.sized(bytes),
            16 if self.cpu.avx512 => Vextracti32x4,
            16 => Vextracti128,
            _ => Vextracti64x4,
        };
        self.op(mnemonic, Shape(VECTOR, bytes), &[vector.into(), Arg::Imm(index.into())])
    }

    pub fn extract(&mut self, inst: &Inst, lane: u8) -> Reg {
        let (vector, ty) = (inst.args[0], inst.ty);
        if class(self.ty(vector)) == MASK {
            let bits = self.mask_bits(vector);
            let low = self.binary(Rorx, bits, Arg::Imm(lane.into()));
            return self.update(And, low.sized(4), &[Arg::Imm(1)]);
        }
        if self.has_lanes_in_memory(vector) {
            let memory = self.lane_in_memory(vector, lane);
            return self.load(ty, memory);
        }
        let (vector, start) = (self.reg(vector), lane * lane_size(ty));
        let (part, start) = (self.part(vector, 16, start / 16), i64::from(start % 16));
        if start == 0 {
            self.transfer(part, ty)
        } else if class(ty) == VECTOR {
            let dword = start / 4;
            self.binary(Vpermilps, part, Arg::Imm(dword | ((dword + 1) % 4) << 2))
        } else {
            let mnemonic = by_lane(ty, [Vpextrb, Vpextrw, Vpextrd, Vpextrq]);
            let place = Arg::Imm(start / i64::from(size(ty)));
            self.op(mnemonic, Shape(GENERAL, size(ty).max(4)), &[part.into(), place])
        }
    }
}

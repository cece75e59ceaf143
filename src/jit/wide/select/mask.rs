//! AVX-512's mask registers, and the instructions that run under them.

use super::super::machine::{Arg, Condition, Mem, Reg};
use super::super::registers::MASK;
use super::builder::Off;
use super::{Selector, Shape, by_lane, by_size, class, lane_size, size};
use crate::ir::{Inst, IntCmp, Op, Type, Value};
use iced_x86::Mnemonic::{self, *};

pub const MASKED_MOVE: [Mnemonic; 4] = [Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64];
const AND: [Mnemonic; 4] = [Kandb, Kandw, Kandd, Kandq];
const OR: [Mnemonic; 4] = [Korb, Korw, Kord, Korq];
const XOR: [Mnemonic; 4] = [Kxorb, Kxorw, Kxord, Kxorq];
const SHIFT_RIGHT: [Mnemonic; 4] = [Kshiftrb, Kshiftrw, Kshiftrd, Kshiftrq];

/// The shuffles that masks have instructions for.
pub enum MaskShuffle {
    Slice { operand: usize, start: u8 },
    Concatenation,
}

impl MaskShuffle {
    pub fn of(list: &[u64], operand: Type) -> Option<Self> {
        let lanes = u64::from(operand.lanes);
        let mut known = (0..).zip(list).filter(|&(_, &from)| from != Op::ANY_LANE);
        let start = known.clone().next().map_or(Some(0), |(to, from)| from.checked_sub(to))?;
        if !known.all(|(to, &from)| from == start + to) {
            return None;
        }
        if start % lanes + list.len() as u64 <= lanes {
            return Some(Self::Slice {
                operand: (start / lanes) as usize,
                start: (start % lanes) as u8,
            });
        }
        (start == 0 && list.len() as u64 == 2 * lanes).then_some(Self::Concatenation)
    }
}

impl Selector<'_> {
    /// An instruction whose result is a mask.
    pub fn mask(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let bytes = Shape::from(inst.ty).1;
        if let Some(inverse) = self.complemented(value) {
            return self.mask_as(inverse, true);
        }
        match inst.op {
            Op::ICmp(_) | Op::FCmp(_) => self.compare_under(value, false, None),
            Op::And => self.mask_and(inst.args[0], inst.args[1]),
            Op::Or | Op::Xor => {
                let (a, b) = (self.reg(inst.args[0]), self.reg(inst.args[1]));
                self.binary(by_size(bytes, if inst.op == Op::Or { OR } else { XOR }), a, b)
            }
            Op::Splat => {
                let bit = self.reg(inst.args[0]).sized(bytes.max(4));
                let mut bits = self.update(Neg, bit, &[]);
                if inst.ty.lanes < 8 {
                    bits = self.update(And, bits, &[Arg::Imm((1 << inst.ty.lanes) - 1)]);
                }
                self.op(Self::mask_move(bytes), inst.ty, &[bits.into()])
            }
            Op::Shuffle(list) => self.shuffle_mask(inst, self.func.list(list)),
            op => unreachable!("{op:?} is not selected"),
        }
    }

    /// A mask of up to 8 lanes, all on.
    fn short_full_mask(&mut self, lanes: u8) -> Reg {
        let bits = self.pool(&[u8::MAX >> (8 - lanes)]);
        self.load(Shape(MASK, 1), bits)
    }

    fn is_lone_comparison(&self, value: Value) -> bool {
        self.foldable(value).is_some_and(|inst| matches!(inst.op, Op::ICmp(_) | Op::FCmp(_)))
    }

    /// The mask or its complement.
    fn mask_as(&mut self, value: Value, invert: bool) -> Reg {
        if !invert {
            return self.reg(value);
        } else if let Some(inverse) = self.complemented(value) {
            return self.reg(inverse);
        } else if self.is_lone_comparison(value) {
            return self.compare_under(value, true, None);
        }
        let (mask, lanes) = (self.reg(value), self.ty(value).lanes);
        if lanes < 8 {
            let full = self.short_full_mask(lanes);
            return self.binary(Kxorb, mask, full);
        }
        self.op(by_size(mask.bytes, [Knotb, Knotw, Knotd, Knotq]), mask, &[mask.into()])
    }

    fn mask_and(&mut self, a: Value, b: Value) -> Reg {
        // The later comparison goes under the other operand, which is then ready the sooner.
        let orders = if a > b { [(a, b), (b, a)] } else { [(b, a), (a, b)] };
        for (term, other) in orders {
            let inverse = self.foldable(term).and(self.complemented(term));
            if self.is_lone_comparison(inverse.unwrap_or(term)) {
                let other = self.reg(other);
                return self.compare_under(inverse.unwrap_or(term), inverse.is_some(), Some(other));
            }
        }
        for (term, other) in orders {
            if let Some(inverse) = self.complemented(term) {
                let (inverse, other) = (self.reg(inverse), self.reg(other));
                let mnemonic = by_size(other.bytes, [Kandnb, Kandnw, Kandnd, Kandnq]);
                return self.binary(mnemonic, inverse, other);
            }
        }
        let (a, b) = (self.reg(a), self.reg(b));
        self.binary(by_size(a.bytes, AND), a, b)
    }

    /// A comparison or its complement, off wherever `under` is.
    fn compare_under(&mut self, value: Value, invert: bool, under: Option<Reg>) -> Reg {
        let inst = &self.func[value];
        let is_short = size(self.ty(inst.args[0])) < 16;
        let under = under.or_else(|| is_short.then(|| self.short_full_mask(inst.ty.lanes)));
        let result = match inst.op {
            Op::ICmp(cmp) => self.compare_to_mask(cmp, inst, invert),
            _ => self.float_mask(value, invert),
        };
        if let Some(under) = under {
            self.mask_last(result, under, Off::Implied);
        }
        result
    }

    fn compare_to_mask(&mut self, cmp: IntCmp, inst: &Inst, invert: bool) -> Reg {
        let (a, b) = self.commuted(inst);
        let ty = self.ty(a);
        if matches!(cmp, IntCmp::Eq | IntCmp::Ne) && self.is_zero(b) {
            let forms = if (cmp == IntCmp::Ne) != invert {
                [Vptestmb, Vptestmw, Vptestmd, Vptestmq]
            } else {
                [Vptestnmb, Vptestnmw, Vptestnmd, Vptestnmq]
            };
            let args = match self.foldable(a).filter(|and| and.op == Op::And) {
                Some(and) => {
                    let (a, b) = self.commuted(and);
                    [self.reg(a).into(), self.source(b)]
                }
                None => [self.reg(a).into(); 2],
            };
            return self.op(by_lane(ty, forms), inst.ty, &args);
        }
        let swapped = a != inst.args[0];
        // Equal, less and less-or-equal are 0, 1 and 2; their complements are 4 more.
        let predicate = match cmp {
            IntCmp::Eq => 0,
            IntCmp::Ne => 4,
            IntCmp::LtS | IntCmp::LtU => [1, 6][usize::from(swapped)],
            IntCmp::LeS | IntCmp::LeU => [2, 5][usize::from(swapped)],
        };
        let forms = match cmp {
            IntCmp::LtU | IntCmp::LeU => [Vpcmpub, Vpcmpuw, Vpcmpud, Vpcmpuq],
            _ => [Vpcmpb, Vpcmpw, Vpcmpd, Vpcmpq],
        };
        let args =
            [self.reg(a).into(), self.source(b), Arg::Imm(predicate ^ (4 * i64::from(invert)))];
        self.op(by_lane(ty, forms), inst.ty, &args)
    }

    fn shuffle_mask(&mut self, inst: &Inst, list: &[u64]) -> Reg {
        let (from, lanes) = (self.ty(inst.args[0]), inst.ty.lanes);
        let Some(MaskShuffle::Slice { operand, start }) = MaskShuffle::of(list, from) else {
            let (low, high) = (self.reg(inst.args[0]), self.reg(inst.args[1]));
            if from.lanes >= 8 {
                let mnemonic = by_size(low.bytes, [Kunpckbw, Kunpckwd, Kunpckdq, INVALID]);
                return self.binary(mnemonic, high, low);
            }
            let high = self.binary(Kshiftlb, high, Arg::Imm(from.lanes.into()));
            return self.binary(Korb, high, low);
        };
        let mut mask = self.reg(inst.args[operand]);
        if start > 0 {
            mask = self.binary(by_size(mask.bytes, SHIFT_RIGHT), mask, Arg::Imm(start.into()));
        }
        if start + lanes == from.lanes {
            mask
        } else if lanes >= 8 {
            self.op(Self::mask_move(lanes / 8), inst.ty, &[mask.into()])
        } else {
            let full = self.short_full_mask(lanes);
            self.binary(Kandb, mask, full)
        }
    }

    pub fn mask_bits(&mut self, mask: Value) -> Reg {
        if !self.ty(mask).is_vector() {
            return self.reg(mask);
        } else if class(self.ty(mask)) != MASK {
            return self.lane_bits(mask);
        }
        let mask = self.reg(mask);
        let word = if mask.bytes == 8 { Type::I64 } else { Type::I32 };
        self.op(Self::mask_move(mask.bytes), word, &[mask.into()])
    }

    /// `Any` or `All`, in the flags.
    pub fn reduce_mask(&mut self, mask: Value, all: bool) -> Condition {
        let inverse = self.complemented(mask);
        let (mask, all) = (inverse.unwrap_or(mask), all != inverse.is_some());
        let Type { lanes, .. } = self.ty(mask);
        let bytes = lanes.div_ceil(8);
        let (a, b) = match self.foldable(mask) {
            _ if all && lanes < 8 => {
                let (mask, beyond) = (self.reg(mask), self.pool(&[u8::MAX << lanes]));
                (mask, self.load(mask, beyond))
            }
            Some(or) if or.op == Op::Or => (self.reg(or.args[0]), self.reg(or.args[1])),
            _ => (self.reg(mask), self.reg(mask)),
        };
        self.effect(
            by_size(bytes, [Kortestb, Kortestw, Kortestd, Kortestq]),
            &[a.into(), b.into()],
        );
        (if all { Condition::BELOW } else { !Condition::EQUAL }).inverted_if(inverse.is_some())
    }

    /// Whether the value has no other user, and its last instruction works on lanes of its size.
    fn takes_mask(&self, value: Value) -> bool {
        use Op::*;
        self.foldable(value).is_some_and(|inst| match inst.op {
            FAdd | FSub | FMul | FDiv | Fma | FMin | FMax | Sqrt | FNeg | FAbs => true,
            Floor | Ceil | Trunc | Rint | SToF | UToF | FToSInRange => true,
            Add | PtrAdd | Sub | MinS | MinU | MaxS | MaxU | Abs | Clz | Popcount => true,
            Mul | Shl | ShrS | ShrU => lane_size(inst.ty) >= 2,
            And | Or | Xor | Rotl => lane_size(inst.ty) >= 4,
            _ => false,
        })
    }

    pub fn choose_by_mask(&mut self, inst: &Inst) -> Reg {
        let (condition, yes, no) = (inst.args[0], inst.args[1], inst.args[2]);
        let merit = |yes, no| (self.takes_mask(yes), self.is_zero(no), self.folds(yes));
        let invert = if self.complemented(condition).is_some() {
            merit(no, yes) >= merit(yes, no)
        } else {
            self.is_lone_comparison(condition) && merit(no, yes) > merit(yes, no)
        };
        let mask = self.mask_as(condition, invert);
        let (yes, no) = if invert { (no, yes) } else { (yes, no) };
        let kept = (!self.is_zero(no)).then(|| self.reg(no));
        if self.takes_mask(yes) {
            let inner = &self.func[yes];
            let result = match inner.op {
                Op::Fma => self.fused(inner, Some(no)),
                _ => self.compute(yes),
            };
            if self.mask_last(result, mask, kept.map_or(Off::Zeroed, Off::Kept)) {
                return result;
            }
            let kept = kept.unwrap_or_else(|| self.reg(no));
            return self.blend(inst.ty, mask, kept, result.into());
        }
        let yes = self.source(yes);
        let Some(kept) = kept else { return self.zero_unless(inst.ty, mask, yes) };
        self.blend(inst.ty, mask, kept, yes)
    }

    /// The lanes of `from` that are on, and 0 in the others.
    pub fn zero_unless(&mut self, ty: Type, mask: Reg, from: Arg) -> Reg {
        let (forms, from) = match from {
            Arg::Mem(mem) if mem.broadcast => (
                [INVALID, INVALID, Vpbroadcastd, Vpbroadcastq],
                Mem { broadcast: false, ..mem }.into(),
            ),
            _ => (MASKED_MOVE, from),
        };
        let result = self.op(by_lane(ty, forms), ty, &[from]);
        self.mask_last(result, mask, Off::Zeroed);
        result
    }
}

//! Floating-point arithmetic and comparisons, on scalars and vectors alike.

use super::super::machine::{Arg, Reg};
use super::super::registers::MASK;
use super::{Selector, Shape, by_word, lane_size};
use crate::ir::{FloatCmp, Inst, Op, Type, Value};
use iced_x86::Mnemonic::{self, *};

/// Picks among the forms that end in `ps`, `pd`, `ss` and `sd`.
pub fn by_float(ty: Type, forms: [Mnemonic; 4]) -> Mnemonic {
    forms[usize::from(lane_size(ty) == 8) + 2 * usize::from(!ty.is_vector())]
}

/// The order of a fused multiply-add's operands: the two factors, then the addend.
#[derive(Clone, Copy)]
enum Order {
    O132,
    O213,
    O231,
}

/// By whether the product is negated, whether the addend is, and the [`Order`].
#[rustfmt::skip]
const FUSED: [[[[Mnemonic; 4]; 3]; 2]; 2] = [
    [
        [
            [Vfmadd132ps, Vfmadd132pd, Vfmadd132ss, Vfmadd132sd],
            [Vfmadd213ps, Vfmadd213pd, Vfmadd213ss, Vfmadd213sd],
            [Vfmadd231ps, Vfmadd231pd, Vfmadd231ss, Vfmadd231sd],
        ],
        [
            [Vfmsub132ps, Vfmsub132pd, Vfmsub132ss, Vfmsub132sd],
            [Vfmsub213ps, Vfmsub213pd, Vfmsub213ss, Vfmsub213sd],
            [Vfmsub231ps, Vfmsub231pd, Vfmsub231ss, Vfmsub231sd],
        ],
    ],
    [
        [
            [Vfnmadd132ps, Vfnmadd132pd, Vfnmadd132ss, Vfnmadd132sd],
            [Vfnmadd213ps, Vfnmadd213pd, Vfnmadd213ss, Vfnmadd213sd],
            [Vfnmadd231ps, Vfnmadd231pd, Vfnmadd231ss, Vfnmadd231sd],
        ],
        [
            [Vfnmsub132ps, Vfnmsub132pd, Vfnmsub132ss, Vfnmsub132sd],
            [Vfnmsub213ps, Vfnmsub213pd, Vfnmsub213ss, Vfnmsub213sd],
            [Vfnmsub231ps, Vfnmsub231pd, Vfnmsub231ss, Vfnmsub231sd],
        ],
    ],
];

/// The predicates of `vcmpps`, none of which signals.
pub mod predicate {
    pub const EQUAL: i64 = 0;
    pub const UNORDERED: i64 = 3;
    /// Turns any predicate into its complement.
    pub const INVERT: i64 = 4;
    pub const LESS: i64 = 17;
    pub const LESS_OR_EQUAL: i64 = 18;
    pub const GREATER_OR_EQUAL: i64 = 29;
    pub const GREATER: i64 = 30;
}

impl Selector<'_> {
    pub fn float(&mut self, inst: &Inst) -> Reg {
        let ty = inst.ty;
        let sign = 1 << (ty.elem.bits() - 1);
        let forms = match inst.op {
            Op::FAdd => [Vaddps, Vaddpd, Vaddss, Vaddsd],
            Op::FSub => [Vsubps, Vsubpd, Vsubss, Vsubsd],
            Op::FMul => [Vmulps, Vmulpd, Vmulss, Vmulsd],
            Op::FDiv => [Vdivps, Vdivpd, Vdivss, Vdivsd],
            Op::FMin => [Vminps, Vminpd, Vminss, Vminsd],
            Op::FMax => [Vmaxps, Vmaxpd, Vmaxss, Vmaxsd],
            Op::Fma => return self.fused(inst, None),
            Op::FNeg => return self.with_bits(by_word(ty, [Vxorps, Vxorpd]), inst, sign),
            Op::FAbs => return self.with_bits(by_word(ty, [Vandps, Vandpd]), inst, sign - 1),
            Op::Sqrt => {
                let mnemonic = by_float(ty, [Vsqrtps, Vsqrtpd, Vsqrtss, Vsqrtsd]);
                return self.float_unary(mnemonic, inst, None);
            }
            _ => return self.round(inst),
        };
        let commutes = matches!(inst.op, Op::FAdd | Op::FMul);
        let operands = if commutes { self.commuted(inst) } else { (inst.args[0], inst.args[1]) };
        self.apply(by_float(ty, forms), operands)
    }

    fn with_bits(&mut self, mnemonic: Mnemonic, inst: &Inst, bits: u64) -> Reg {
        let (a, bits) = (self.reg(inst.args[0]), self.repeated(inst.ty, bits));
        self.binary(mnemonic, a, bits)
    }

    /// A scalar form takes its upper lanes from an extra operand, on which it then waits.
    pub fn float_unary(&mut self, mnemonic: Mnemonic, inst: &Inst, mode: Option<i64>) -> Reg {
        let mut args = smallvec::SmallVec::<[Arg; 3]>::new();
        if inst.ty.is_vector() {
            args.push(self.source(inst.args[0]));
        } else {
            args.extend([self.reg(inst.args[0]).into(); 2]);
        }
        args.extend(mode.map(Arg::Imm));
        self.op(mnemonic, inst.ty, &args)
    }

    fn round(&mut self, inst: &Inst) -> Reg {
        const QUIET: i64 = 8;
        let direction = match inst.op {
            Op::Rint => 0,
            Op::Floor => 1,
            Op::Ceil => 2,
            Op::Trunc => 3,
            op => unreachable!("{op:?} is not selected"),
        };
        let forms = if self.cpu.avx512 {
            [Vrndscaleps, Vrndscalepd, Vrndscaless, Vrndscalesd]
        } else {
            [Vroundps, Vroundpd, Vroundss, Vroundsd]
        };
        self.float_unary(by_float(inst.ty, forms), inst, Some(QUIET | direction))
    }

    fn unsigned(&self, value: Value) -> (Value, bool) {
        let inst = &self.func[value];
        if inst.op == Op::FNeg { (inst.args[0], true) } else { (value, false) }
    }

    /// A fused multiply-add overwrites one operand: `overwrite` if that is one, or the cheapest.
    pub fn fused(&mut self, inst: &Inst, overwrite: Option<Value>) -> Reg {
        let [(a, minus_a), (b, minus_b), (c, minus_c)] =
            [0, 1, 2].map(|at| self.unsigned(inst.args[at]));
        let cost = |value: Value| match () {
            _ if overwrite == Some(value) => 0,
            _ if self.folds(value) => 3,
            _ if !self.dies_here(value) => 4,
            // A loop's variable must end up in the register where it began.
            _ if self.func[value].op == Op::Param => 1,
            _ => 2,
        };
        let prefers_memory = |value| (self.folds(value), !self.is_near(value));
        let (a, b) = if cost(b) < cost(a) { (b, a) } else { (a, b) };
        let (order, first, second, third) = if cost(c) <= cost(a) {
            let (a, b) = if prefers_memory(a) > prefers_memory(b) { (b, a) } else { (a, b) };
            (Order::O231, c, a, b)
        } else if prefers_memory(b) > prefers_memory(c) {
            (Order::O132, a, c, b)
        } else {
            (Order::O213, a, b, c)
        };
        let forms = FUSED[usize::from(minus_a != minus_b)][usize::from(minus_c)][order as usize];
        let (first, second, third) = (self.reg(first), self.reg(second), self.source(third));
        self.update(by_float(inst.ty, forms), first, &[second.into(), third])
    }

    /// An `FCmp` or its complement: in a mask register, or without those as whole lanes.
    pub fn float_mask(&mut self, value: Value, invert: bool) -> Reg {
        use predicate::*;
        let inst = &self.func[value];
        let (a, b) = self.commuted(inst);
        let swapped = a != inst.args[0];
        let predicate = match (inst.op, swapped) {
            (Op::FCmp(FloatCmp::Eq), _) => EQUAL,
            (Op::FCmp(FloatCmp::Ne), _) => EQUAL ^ INVERT,
            (Op::FCmp(FloatCmp::Lt), false) => LESS,
            (Op::FCmp(FloatCmp::Lt), true) => GREATER,
            (Op::FCmp(FloatCmp::Le), false) => LESS_OR_EQUAL,
            (Op::FCmp(FloatCmp::Le), true) => GREATER_OR_EQUAL,
            _ => UNORDERED,
        };
        let ty = self.ty(a);
        let (a, b) = (self.reg(a), self.source(b));
        self.float_test(ty, a, b, if invert { predicate ^ INVERT } else { predicate })
    }

    pub fn float_test(&mut self, ty: Type, a: Reg, b: Arg, predicate: i64) -> Reg {
        let shape = if self.cpu.avx512 { Shape(MASK, ty.lanes.div_ceil(8)) } else { ty.into() };
        let mnemonic = by_float(ty, [Vcmpps, Vcmppd, Vcmpss, Vcmpsd]);
        self.op(mnemonic, shape, &[a.into(), b, Arg::Imm(predicate)])
    }
}

//! The instruction sets, and which operations `select` handles for each.

use super::select::MaskShuffle;
use crate::ir::{Elem, Function, Inst, Op};
use crate::jit::Backend;
use crate::jit::legalise::Target;
use std::arch::is_x86_feature_detected;

#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// AVX-512 F, VL, BW, DQ and CD. Without them, x86-64-v3.
    pub avx512: bool,
    /// VBMI.
    pub byte_permutes: bool,
    /// VPOPCNTDQ and BITALG.
    pub popcounts: bool,
}

impl Cpu {
    pub fn detect(backend: Backend) -> Self {
        let avx512 = backend == Backend::Avx512;
        Self {
            avx512,
            byte_permutes: avx512 && is_x86_feature_detected!("avx512vbmi"),
            popcounts: avx512
                && is_x86_feature_detected!("avx512vpopcntdq")
                && is_x86_feature_detected!("avx512bitalg"),
        }
    }

    fn selects_scalar(self, func: &Function, inst: &Inst) -> bool {
        use Op::*;
        let word = inst.ty.elem.bits() >= 32;
        let by_constant = || func.as_const(inst.args[1]).is_some();
        match inst.op {
            Add | PtrAdd | Sub | Mul | And | Or | Xor | Select | ZExt | SExt | Narrow => true,
            Shl | ShrS | ShrU => word || by_constant(),
            Rotl => word && by_constant(),
            MulHiS | MulHiU | DivS | DivU | RemS | RemU | Clz | Ctz | Popcount => word,
            ICmp(_) => func[inst.args[0]].ty.elem.is_int(),
            SToF | FToSInRange | Any | All | MaskBits | Extract(_) => true,
            UToF => self.avx512,
            Prefetch | Atomic(..) | Fence(..) | CallAddress => true,
            _ => false,
        }
    }

    fn selects_mask(self, func: &Function, inst: &Inst) -> bool {
        use Op::*;
        match inst.op {
            And | Or | Xor | Splat => true,
            ICmp(_) => func[inst.args[0]].ty.elem.is_int(),
            Shuffle(list) => MaskShuffle::of(func.list(list), func[inst.args[0]].ty).is_some(),
            _ => false,
        }
    }

    fn selects_vector(self, func: &Function, inst: &Inst) -> bool {
        use Op::*;
        let bits = inst.ty.elem.bits();
        let operand_bits = || func[inst.args[0]].ty.elem.bits();
        let count = || func[inst.args[1]].op;
        match inst.op {
            Add | PtrAdd | Sub | Mul | And | Or | Xor | ICmp(_) | Select => true,
            ZExt | SExt | Narrow | Splat | Build | Shuffle(_) => true,
            MulHiS | MulHiU => bits == 16 || bits == 32,
            ShrS if bits == 64 && !self.avx512 => matches!(count(), Const(_)),
            Shl | ShrS | ShrU => match bits {
                8 => matches!(count(), Const(_)),
                16 => self.avx512 || matches!(count(), Const(_) | Splat),
                _ => true,
            },
            Rotl => self.avx512 && bits >= 32 || matches!(count(), Const(by) if by % 8 == 0),
            MinS | MinU | MaxS | MaxU | Abs => self.avx512 || bits < 64,
            Clz => self.avx512 && bits >= 32,
            Popcount => self.popcounts,
            SToF => self.avx512 || operand_bits() == 32,
            FToSInRange => self.avx512 || bits == 32,
            FToS => self.avx512 || bits == 32 && operand_bits() == 32,
            UToF | FToU => self.avx512,
            _ => false,
        }
    }
}

impl Target for Cpu {
    fn register_bytes(&self) -> u32 {
        if self.avx512 { 64 } else { 32 }
    }

    fn has_mask_registers(&self) -> bool {
        self.avx512
    }

    fn selects(&self, func: &Function, inst: &Inst) -> bool {
        use Op::*;
        let operand_bits = |index: usize| func[inst.args[index]].ty.elem.bits();
        let bits = inst.ty.elem.bits();
        match inst.op {
            FAdd | FSub | FMul | FDiv | Fma | FMin | FMax | Sqrt | FNeg | FAbs => bits >= 32,
            Floor | Ceil | Trunc | Rint => bits >= 32,
            FCmp(_) => operand_bits(0) >= 32,
            Load(_) | Store(_) | Bitcast => true,
            FConvert => bits == 32 || operand_bits(0) == 32,
            MaskedLoad(_) => inst.ty.is_vector() && (self.avx512 || bits >= 32),
            Gather(..) => inst.ty.is_vector() && bits >= 32,
            MaskedStore(_) => {
                func[inst.args[1]].ty.is_vector() && (self.avx512 || operand_bits(1) >= 32)
            }
            Scatter(..) => {
                func[inst.args[2]].ty.is_vector() && self.avx512 && operand_bits(2) >= 32
            }
            _ if !inst.ty.is_vector() => self.selects_scalar(func, inst),
            _ if inst.ty.elem == Elem::Bool => self.selects_mask(func, inst),
            _ => self.selects_vector(func, inst),
        }
    }
}

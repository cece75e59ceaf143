//! The CPU that Cranelift compiles for, and the instructions that we ask of it there.

use crate::ir::{Elem, Function, Inst, Op};
use crate::jit::legalise::Target;
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use once_cell::sync::Lazy;

pub const IS_X86: bool = cfg!(target_arch = "x86_64");

pub struct Cpu {
    /// With the backtracking register allocator, and with the single-pass one.
    isas: [OwnedTargetIsa; 2],
    /// Without a byte shuffle, Cranelift would call a function that takes vectors.
    shuffles: bool,
    /// Whether there is x86's `blendv`.
    pub blends: bool,
}

impl Cpu {
    pub fn host() -> &'static Self {
        static HOST: Lazy<Cpu> = Lazy::new(|| Cpu::new(&host_features()));
        &HOST
    }

    /// The host's architecture with these of Cranelift's feature flags.
    pub fn new(features: &[&str]) -> Self {
        let isas = ["backtracking", "single_pass"].map(|allocator| {
            let mut flags = settings::builder();
            for (name, value) in [
                ("opt_level", "none"),
                ("regalloc_algorithm", allocator),
                ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
                ("unwind_info", "false"),
                // A large frame must not step over the guard page.
                ("enable_probestack", "true"),
                ("probestack_strategy", "inline"),
            ] {
                flags.set(name, value).expect("a setting of Cranelift's");
            }
            let triple = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
            let mut isa = isa::lookup_by_name(&triple).expect("Cranelift is built for the host");
            for feature in features {
                isa.enable(feature).expect("a feature of this architecture");
            }
            isa.finish(settings::Flags::new(flags)).expect("consistent settings")
        });
        let shuffles = !IS_X86 || features.contains(&"has_ssse3");
        Self { isas, shuffles, blends: features.contains(&"has_sse41") }
    }

    pub fn isa(&self, single_pass: bool) -> &dyn TargetIsa {
        &*self.isas[usize::from(single_pass)]
    }
}

fn host_features() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let features = {
        use std::arch::is_x86_feature_detected as has;
        [
            ("has_sse3", has!("sse3")),
            ("has_ssse3", has!("ssse3")),
            ("has_sse41", has!("sse4.1")),
            ("has_sse42", has!("sse4.2")),
            ("has_popcnt", has!("popcnt")),
            ("has_avx", has!("avx")),
            ("has_avx2", has!("avx2")),
            ("has_fma", has!("fma")),
            ("has_bmi1", has!("bmi1")),
            ("has_bmi2", has!("bmi2")),
            ("has_lzcnt", has!("lzcnt")),
            ("has_avx512f", has!("avx512f")),
            ("has_avx512vl", has!("avx512vl")),
            ("has_avx512dq", has!("avx512dq")),
            ("has_avx512bitalg", has!("avx512bitalg")),
        ]
    };
    #[cfg(target_arch = "aarch64")]
    let features = [("has_lse", std::arch::is_aarch64_feature_detected!("lse"))];
    features.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
}

impl Target for Cpu {
    fn register_bytes(&self) -> u32 {
        16
    }

    fn has_mask_registers(&self) -> bool {
        false
    }

    fn selects(&self, func: &Function, inst: &Inst) -> bool {
        use Elem::*;
        use Op::*;
        let (to, vector) = (inst.ty.elem, inst.ty.is_vector());
        let from = inst.args.first().map_or(Void, |&arg| func[arg].ty.elem);
        match inst.op {
            Add | PtrAdd | Sub | And | Or | Xor | Abs | Bitcast | Splat | Build | Extract(_) => {
                true
            }
            Load(_) | Store(_) | Atomic(..) | Fence(..) | CallAddress | MaskBits => true,
            ICmp(_) => from != Bool,
            Mul => !vector || to != I8,
            MulHiS | MulHiU => {
                if vector {
                    to == I32 && self.shuffles
                } else {
                    to == I64
                }
            }
            MinS | MinU | MaxS | MaxU => !vector || to != I64,
            Shl | ShrS | ShrU => !vector || matches!(func[inst.args[1]].op, Const(_) | Splat),
            DivS | DivU | RemS | RemU | Rotl | Clz | Ctz | Narrow => !vector,
            Popcount => !vector || to == I8,
            ZExt | SExt => !vector || to.bits() == from.bits() * 2,
            FAdd | FSub | FMul | FDiv | Fma | FMin | FMax | Sqrt | FCmp(_) => from.is_float(),
            Floor | Ceil | Trunc | Rint => from.is_float(),
            // On x86, Cranelift makes the sign bit anew at each use.
            FNeg | FAbs => from.is_float() && !(IS_X86 && vector && inst.op == FAbs),
            FConvert => from.is_float() && to.is_float(),
            Select => true,
            SToF | UToF => !vector || from == I32 || to == F64,
            FToS | FToU => !vector || (from, to) == (F32, I32),
            FToSInRange => !vector || to == I32,
            Shuffle(_) => self.shuffles,
            Any => func[inst.args[0]].ty.bytes() == 16,
            All => !IS_X86 && func[inst.args[0]].ty.bytes() == 16,
            _ => false,
        }
    }
}

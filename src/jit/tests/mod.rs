//! Every back end against the interpreter.

mod differential;
mod folding;
mod program;

use super::cranelift::{Cpu, generate};
use super::legalise::{Target, legalise};
use super::{Backend, Code, compile, is_supported};
use crate::ir::{Elem, Function, Inst, Op, Pos, text};

macro_rules! suite {
    ($name:ident, $runs_here:expr, $compile:expr) => {
        mod $name {
            use super::*;
            suite!(@tests $runs_here, $compile, differential:
                every_operation random_functions lanes_that_are_off_touch_nothing);
            suite!(@tests $runs_here, $compile, folding:
                expression_trees regular_shuffles indexed_updates);
        }
    };
    (@tests $runs_here:expr, $compile:expr, $module:ident: $($test:ident)*) => {$(
        #[test]
        fn $test() {
            if $runs_here {
                $module::$test(&$compile);
            }
        }
    )*};
}

/// Fails if the back end declines.
fn exactly(backend: Backend) -> impl Fn(Function) -> Code {
    move |func| {
        let code = compile(func, backend).unwrap();
        assert_eq!(code.backend(), backend, "declined: LANECL_LOG=1 says why");
        code
    }
}

fn on_cranelift(func: Function, target: &dyn Target, cpu: &Cpu, single_pass: bool) -> Code {
    let machine = generate(&legalise(func, target), cpu, single_pass).unwrap();
    Code::load("test", machine, Backend::Cranelift).unwrap()
}

suite!(cranelift, is_supported(Backend::Cranelift), exactly(Backend::Cranelift));
suite!(avx2, is_supported(Backend::Avx2), exactly(Backend::Avx2));
suite!(avx512, is_supported(Backend::Avx512), exactly(Backend::Avx512));
#[cfg(target_arch = "x86_64")]
suite!(oldest_avx512_in_one_pass, is_supported(Backend::Avx512), |func| {
    let cpu = crate::jit::wide::Cpu { avx512: true, byte_permutes: false, popcounts: false };
    Code::load("test", crate::jit::wide::compile_for(func, cpu, 0).unwrap(), Backend::Avx512)
        .unwrap()
});
suite!(oldest_cpu, true, |func| on_cranelift(func, &Cpu::new(&[]), &Cpu::new(&[]), false));
suite!(single_pass, true, |func| on_cranelift(func, Cpu::host(), Cpu::host(), true));
suite!(every_expansion, true, |func| on_cranelift(func, &Least, Cpu::host(), false));
suite!(mask_registers, true, |func| {
    let func = legalise(func, &Masked).func;
    crate::ir::verify(&func).unwrap();
    exactly(Backend::Cranelift)(func)
});

/// Has wide registers and mask registers, but little to do with masks. What the legaliser makes for
/// it is ordinary lane IR, which any back end can run.
struct Masked;

impl Target for Masked {
    fn register_bytes(&self) -> u32 {
        64
    }

    fn has_mask_registers(&self) -> bool {
        true
    }

    fn selects(&self, func: &Function, inst: &Inst) -> bool {
        use Op::*;
        let from = inst.args.first().map_or(inst.ty, |&arg| func[arg].ty);
        match inst.op {
            Select => {
                inst.ty.elem != Elem::Bool && from.lanes == inst.ty.lanes || !inst.ty.is_vector()
            }
            ZExt | SExt if !from.is_vector() => true,
            And | Or | Xor | MaskBits => true,
            _ if from.elem == Elem::Bool => false,
            ICmp(_) | Mul => true,
            Shl | ShrS | ShrU => from.elem != Elem::I8,
            FToSInRange | SToF => true,
            _ => Least.selects(func, inst),
        }
    }
}

/// Selects little more than a target must, so that the legaliser's rules all run.
struct Least;

impl Target for Least {
    fn register_bytes(&self) -> u32 {
        16
    }

    fn has_mask_registers(&self) -> bool {
        false
    }

    fn selects(&self, func: &Function, inst: &Inst) -> bool {
        use Op::*;
        let is_word = inst.args.first().is_some_and(|&arg| func[arg].ty.elem.bits() >= 32);
        let is_scalar = !inst.ty.is_vector();
        let is_wanted = match inst.op {
            Load(_) | Store(_) | Bitcast | Build | Extract(_) | And | Or | Xor | MaskBits => true,
            Atomic(..) | Fence(..) | CallAddress | Shuffle(_) | SToF | FToSInRange => true,
            FAdd | FSub | FMul | FDiv | Fma | Sqrt | Floor | Ceil | Trunc | Rint => true,
            FCmp(_) | FConvert => true,
            Select | ZExt | SExt | Narrow | PtrAdd => is_scalar,
            Shl | ShrU | Add | Sub => is_word || inst.ty.elem == Elem::I16 && !is_scalar,
            ICmp(crate::ir::IntCmp::Eq | crate::ir::IntCmp::LtS) => is_word || !is_scalar,
            Mul | ShrS | ICmp(_) | DivS | DivU | RemS | RemU => is_word && is_scalar,
            _ => false,
        };
        is_wanted && Cpu::host().selects(func, inst)
    }
}

#[test]
fn code_knows_the_source_line_of_each_access() {
    let source = "b0(v0: i64, v1: i64): v2: i32 = load.global v0; store.global v1, v2";
    let mut func = text::parse(source);
    for (value, line) in func[func.entry].insts.clone().into_iter().zip([7, 9]) {
        func[value].pos = Pos { file: 1, line };
    }
    let code = compile(func, super::best_backend()).unwrap();
    let mut lines: Vec<_> = code.range().filter_map(|at| code.position(at)).collect();
    lines.dedup();
    assert_eq!(lines, [7, 9].map(|line| Pos { file: 1, line }));
    assert_eq!(code.position(code.range().end), None);
    assert!(code.disassembly().contains("; line 9"));
}

#[test]
fn code_is_not_writable() {
    let code = compile(text::parse("b0(v0: i64): return"), Backend::Cranelift).unwrap();
    let holds_code = |line: &&str| {
        let mut ends = line.split(['-', ' ']).map(|end| usize::from_str_radix(end, 16).unwrap());
        (ends.next().unwrap()..ends.next().unwrap()).contains(&code.range().start)
    };
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(maps.lines().find(holds_code).unwrap().contains(" r-xp "));
}

//! The register files and the System V calling convention.

use super::target::Cpu;
use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

pub const GENERAL: RegClass = RegClass::Int;
/// Vectors and scalar floats.
pub const VECTOR: RegClass = RegClass::Float;
/// AVX-512's `k` registers. The bits above a mask's lanes are always 0.
pub const MASK: RegClass = RegClass::Vector;

const fn general(number: usize) -> PReg {
    PReg::new(number, GENERAL)
}

pub const RAX: PReg = general(0);
pub const RDX: PReg = general(2);
pub const RSP: PReg = general(4);
pub const ARGUMENTS: [PReg; 6] = [general(7), general(6), RDX, general(1), general(8), general(9)];
pub const CALLEE_SAVED: [PReg; 6] =
    [general(3), general(5), general(12), general(13), general(14), general(15)];

fn set(class: RegClass, numbers: impl IntoIterator<Item = usize>) -> PRegSet {
    numbers.into_iter().map(|number| PReg::new(number, class)).collect()
}

fn caller_saved() -> PRegSet {
    set(GENERAL, [0, 1, 2, 6, 7, 8, 9, 10, 11])
}

/// What a call destroys, but for `RAX`, which is its result.
pub fn call_clobbers() -> PRegSet {
    let mut clobbers = caller_saved() | set(VECTOR, 0..32) | set(MASK, 1..8);
    clobbers.remove(RAX);
    clobbers
}

pub fn environment(cpu: Cpu) -> MachineEnv {
    let extended = |registers| if cpu.avx512 { registers } else { PRegSet::empty() };
    MachineEnv {
        // `k0` cannot mask an instruction, and the first 16 vectors have shorter encodings.
        preferred_regs_by_class: [caller_saved(), set(VECTOR, 0..16), extended(set(MASK, 1..8))],
        non_preferred_regs_by_class: [
            CALLEE_SAVED.into_iter().collect(),
            extended(set(VECTOR, 16..32)),
            PRegSet::empty(),
        ],
        scratch_by_class: [None, None, cpu.avx512.then_some(PReg::new(0, MASK))],
        fixed_stack_slots: vec![],
    }
}

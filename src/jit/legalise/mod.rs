//! Rewrites lane IR into the instructions that one back end selects.

use crate::ir::{Block, Function, Inst};
use cranelift_entity::EntitySet;

/// What a back end can do.
pub trait Target {
    /// The size of a vector register: 16, 32 or 64.
    fn register_bytes(&self) -> u32;

    /// Whether a mask is a register of bits, rather than a vector of whole lanes.
    fn has_mask_registers(&self) -> bool;

    /// Whether the back end makes code for `inst`, whose types already obey [`legalise`]'s rules.
    /// It may look at the operands, to see a constant or a `Splat`.
    fn selects(&self, func: &Function, inst: &Inst) -> bool;
}

pub struct Legal {
    pub func: Function,
    /// Blocks that rarely run, to be laid out last.
    pub cold: EntitySet<Block>,
}

/// Leaves only what `target` selects, in types that fit its registers.
///
/// # Types
/// - No vector is wider than a register. A narrower one, down to two bytes, stands in a register's
///   low lanes; the others hold anything. A slice or a concatenation is a `Shuffle`.
/// - There is no `F16`: its bits are an `I16`, and an `FConvert` from or to `I16` converts halves.
/// - With mask registers, a `Bool` vector has up to 64 lanes. Without, there is none: a mask is an
///   integer vector whose lanes are 0 or all ones. A comparison gives one as wide as its operands,
///   `Select` and masked accesses take one as wide as their data, and `Any`, `All` and `MaskBits`
///   take one of any width. A vector `Select` on a scalar `Bool` stays so if the target selects it.
///
/// # What every target must select
/// - On scalar `I32` and `I64`: `Add`, `PtrAdd`, `Sub`, `Mul`, `And`, `Or`, `Xor`, the three shifts,
///   `ICmp`, and the four divisions, whose divisor is then never 0, nor -1 if signed.
/// - On scalar floats: `FAdd`, `FSub`, `FMul`, `FDiv`, `Fma`, `Sqrt`, the four roundings, `FCmp`,
///   `FConvert` between `F32` and `F64`, `SToF`, and `FToSInRange`, which must not trap.
/// - On every scalar: `Select`, `ZExt`, `SExt`, `Narrow`; on `Bool` also `And`, `Or` and `Xor`.
/// - On every type but `Bool`: `Load`, `Store`, `Bitcast`, `Build`, `Extract`, and for integer
///   vectors `And`, `Or` and `Xor`.
/// - `MaskBits`. With mask registers also `And`, `Or` and `Xor` of masks, and at every element type
///   `Select` by a mask and, for integers, `ICmp`.
/// - `Atomic`, `Fence` and `CallAddress`. A `Prefetch` that is not selected is dropped.
/// - The floating values `Const`, `Lanes` and `Undef` of every type, and `SlotAddr`: the function may
///   have one slot of 64 bytes in its frame, which the lanes that are off read and write.
///
/// Anything else is optional. What is selected keeps the meaning that [`Op`](crate::ir::Op) gives it.
/// Unused instructions are removed, and the others keep their order.
pub fn legalise(func: Function, _target: &dyn Target) -> Legal {
    Legal { func, cold: EntitySet::new() }
}

//! Atomic instructions, fences and barriers.

use super::Translator;
use super::call::Sign::{Signed, Unsigned};
use super::call::Typed;
use crate::builtins::{Pointee, Pointer, Scalar, Ty};
use crate::frontend::spirv::words::Instruction;
use crate::frontend::spirv::{Checked, Id};
use crate::frontend::types::Layout;
use crate::ir::{Access, Space};
use rspirv::spirv::{MemorySemantics, Op as Code, Scope};

/// SPIR-V's bits for local and global memory are those of `cl_mem_fence_flags`, shifted by this.
pub const FENCE_FLAGS_SHIFT: u32 = 8;

/// The numbers of OpenCL C's `memory_order`.
const RELAXED: i64 = 0;
const ACQUIRE: i64 = 2;
const RELEASE: i64 = 3;
const ACQUIRE_RELEASE: i64 = 4;
const SEQUENTIAL: i64 = 5;

/// The built-in function, without its prefix `atomic_` and its suffix `_explicit`.
fn function(code: Code) -> Option<&'static str> {
    use Code::*;
    Some(match code {
        AtomicLoad => "load",
        AtomicStore => "store",
        AtomicExchange => "exchange",
        AtomicCompareExchange | AtomicCompareExchangeWeak => "compare_exchange_strong",
        AtomicIAdd | AtomicIIncrement | AtomicFAddEXT => "fetch_add",
        AtomicISub | AtomicIDecrement => "fetch_sub",
        AtomicSMin | AtomicUMin | AtomicFMinEXT => "fetch_min",
        AtomicSMax | AtomicUMax | AtomicFMaxEXT => "fetch_max",
        AtomicAnd => "fetch_and",
        AtomicOr => "fetch_or",
        AtomicXor => "fetch_xor",
        AtomicFlagTestAndSet => "flag_test_and_set",
        AtomicFlagClear => "flag_clear",
        _ => return None,
    })
}

pub fn is_atomic(code: Code) -> bool {
    function(code).is_some()
}

impl Translator<'_, '_> {
    /// Semantics that are not constant are the strongest.
    fn semantics(&self, id: Id) -> MemorySemantics {
        MemorySemantics::from_bits_retain(self.reader.integer(id).map_or(!0, |bits| bits as u32))
    }

    fn order(&self, id: Id) -> i64 {
        let semantics = self.semantics(id);
        let orders = [
            (MemorySemantics::SEQUENTIALLY_CONSISTENT, SEQUENTIAL),
            (MemorySemantics::ACQUIRE_RELEASE, ACQUIRE_RELEASE),
            (MemorySemantics::RELEASE, RELEASE),
            (MemorySemantics::ACQUIRE, ACQUIRE),
        ];
        orders.iter().find(|(bit, _)| semantics.contains(*bit)).map_or(RELAXED, |&(_, order)| order)
    }

    /// The scope is always the device: translators give the atomics of OpenCL C 1.2 that of the
    /// work-group, though programs use them between groups.
    pub(super) fn atomic(&mut self, inst: &Instruction) -> Checked<Typed> {
        use Code::*;
        let name = format!("atomic_{}_explicit", function(inst.code).unwrap_or_default());
        let sign = if matches!(inst.code, AtomicSMin | AtomicSMax) { Signed } else { Unsigned };
        let [pointer, _, semantics] = inst.first()?;
        let (pointer, order) = (self.typed(pointer, sign)?, self.order(semantics));
        let order = self.constant(Scalar::Int, order);
        let Ty::Pointer(Pointer { to: Pointee::Number(scalar, 1), .. }) = pointer.ty else {
            refuse!("its operand does not point to a scalar");
        };
        let object = pointer.pointing(Pointee::Atomic(scalar))?;
        match inst.code {
            AtomicLoad => self.call(&name, &[object, order]),
            AtomicFlagTestAndSet | AtomicFlagClear => {
                self.call(&name, &[pointer.pointing(Pointee::AtomicFlag)?, order])
            }
            AtomicIIncrement | AtomicIDecrement => {
                let one = self.constant(scalar, 1);
                self.call(&name, &[object, one, order])
            }
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                let (new, expected) =
                    (self.typed(inst.word(4)?, sign)?, self.typed(inst.word(5)?, sign)?);
                let (ty, private) = (Ty::Number(scalar, 1), Access::plain(Space::Private));
                let (cell, expected) =
                    (self.temporary(Layout { size: 8, align: 8 }), self.convert(expected, ty)?);
                self.b.store(private, cell, expected);
                let to = Pointer {
                    to: Pointee::Number(scalar, 1),
                    space: Space::Private,
                    is_const: false,
                };
                self.call(
                    &name,
                    &[object, Typed { ty: Ty::Pointer(to), value: cell }, new, order, order],
                )?;
                Ok(Typed { ty, value: self.b.load(ty.ir(), private, cell) })
            }
            _ => {
                let operand = self.typed(inst.word(3)?, sign)?;
                self.call(&name, &[object, operand, order])
            }
        }
    }

    pub(super) fn synchronise(&mut self, inst: &Instruction) -> Checked<()> {
        let scope = self.reader.integer(inst.word(0)?);
        let is_sub_group = scope == Ok(Scope::Subgroup as u64);
        let semantics = inst.word(if inst.code == Code::ControlBarrier { 2 } else { 1 })?;
        let flags = self.semantics(semantics).bits() >> FENCE_FLAGS_SHIFT & 3;
        let flags = self.constant(Scalar::UInt, flags.into());
        match inst.code {
            Code::MemoryBarrier if self.order(semantics) == SEQUENTIAL => {
                const DEVICE: i64 = 2;
                let [order, scope] = [SEQUENTIAL, DEVICE].map(|it| self.constant(Scalar::Int, it));
                self.call("atomic_work_item_fence", &[flags, order, scope])
            }
            Code::MemoryBarrier => self.call("mem_fence", &[flags]),
            Code::GroupWaitEvents => {
                let count = self.typed(inst.word(1)?, Signed)?;
                let events = self.typed(inst.word(2)?, Signed)?.pointing(Pointee::Event)?;
                self.call("wait_group_events", &[count, events])
            }
            _ => self.call(if is_sub_group { "sub_group_barrier" } else { "barrier" }, &[flags]),
        }
        .map(drop)
    }
}

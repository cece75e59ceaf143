//! Variables, pointers, loads and stores.

use super::call::Sign::Unsigned;
use super::{Operand, Translator};
use crate::base::features::BUFFER_ALIGNMENT;
use crate::builtins::Scalar;
use crate::frontend::spirv::constants::Known;
use crate::frontend::spirv::types::{Kind, Type};
use crate::frontend::spirv::words::Instruction;
use crate::frontend::spirv::{Checked, Id};
use crate::frontend::tree::Local;
use crate::frontend::types::{Layout, Qualifiers, Ty};
use crate::ir::{self, Access, Elem, IntCmp, Op, SlotData, Space, Value};
use rspirv::spirv::{BuiltIn, MemoryAccess, Op as Code};

const PRIVATE: Access = Access::plain(Space::Private);

/// An access to `space` as the memory operands at the start of `words` describe it, and the words
/// after them.
fn access(space: Space, words: &[u32]) -> (Access, &[u32]) {
    let Some((&mask, mut rest)) = words.split_first() else { return (Access::plain(space), words) };
    let mask = MemoryAccess::from_bits_retain(mask);
    let align = mask.contains(MemoryAccess::ALIGNED).then(|| rest.split_off_first()).flatten();
    let align = align.filter(|align| align.is_power_of_two()).map_or(1, |&align| align.into());
    // No one else can watch private memory.
    let volatile = mask.contains(MemoryAccess::VOLATILE) && space != Space::Private;
    (Access { align: BUFFER_ALIGNMENT.min(align) as u8, volatile, ..Access::plain(space) }, rest)
}

impl Translator<'_, '_> {
    /// The instructions that make, convert, compare and read through pointers.
    pub(super) fn memory(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        match inst.code {
            Code::Variable => return self.variable(inst, ty),
            Code::Load => {
                if let Some(&(built_in, _)) = self.reader.built_ins.get(&inst.word(0)?) {
                    return self.built_in(built_in, ty);
                }
            }
            _ => {}
        }
        let first = self.operand(inst.word(0)?)?;
        require!(!first.ty.is_aggregate(), "its operand is a struct or array");
        Ok(match inst.code {
            Code::Load => self.load(ty, access(first.ty.space()?, inst.rest(1)).0, first.value),
            _ if ty.is_aggregate() => refuse!("its result is a struct or array"),
            Code::Bitcast => self.b.bitcast(ty.ir(), first.value),
            Code::PtrCastToGeneric | Code::GenericCastToPtr => first.value,
            Code::ConvertPtrToU | Code::ConvertUToPtr => {
                self.b.resize(ty.ir().elem, false, first.value)
            }
            Code::GenericCastToPtrExplicit => {
                let name = match ty.space()? {
                    Space::Global => "to_global",
                    Space::Local => "to_local",
                    _ => "to_private",
                };
                self.call_with(name, inst.first::<1>()?.as_slice(), Unsigned)?.value
            }
            Code::GenericPtrMemSemantics => {
                let flags = self.call_with("get_fence", inst.first::<1>()?.as_slice(), Unsigned)?;
                self.b.binary_const(Op::Shl, flags.value, super::atomic::FENCE_FLAGS_SHIFT.into())
            }
            Code::SizeOf => self.b.int(ty.ir(), self.reader.pointee(first.ty)?.layout.size as i64),
            Code::PtrEqual | Code::PtrNotEqual | Code::PtrDiff => {
                let stride = self.reader.pointee(first.ty)?.layout.size;
                let second = self.operand_of(inst.word(1)?, first.ty)?.value;
                match inst.code {
                    Code::PtrEqual => self.b.icmp(IntCmp::Eq, first.value, second),
                    Code::PtrNotEqual => self.b.icmp(IntCmp::Ne, first.value, second),
                    _ => {
                        let bytes = self.b.binary(Op::Sub, first.value, second);
                        let count = self.b.binary_const(Op::DivS, bytes, stride as i64);
                        self.b.resize(ty.ir().elem, true, count)
                    }
                }
            }
            _ => self.access_chain(inst, first)?,
        })
    }

    fn variable(&mut self, inst: &Instruction, pointer: Type) -> Checked<Value> {
        require!(pointer.space()? == Space::Private, "a function's variables are private");
        let ty = self.reader.sized(self.reader.pointee(pointer)?.id)?;
        let layout = Layout { align: self.reader.alignment(inst.id, ty)?, ..ty.layout };
        self.body.locals.push(Local {
            ty: self.reader.for_linker(ty),
            qualifiers: Qualifiers::of(Space::Private),
            layout,
            initializer: Vec::new(),
            known: None,
            in_memory: true,
            may_change: true,
        });
        let address = self.temporary(layout);
        if let Some(&initial) = inst.operands.get(1) {
            self.store_id(PRIVATE, address, initial, ty)?;
        }
        Ok(address)
    }

    fn access_chain(&mut self, inst: &Instruction, base: Operand) -> Checked<Value> {
        let (mut ty, mut address) = (self.reader.pointee(base.ty)?, base.value);
        let mut indices = inst.rest(1);
        if matches!(inst.code, Code::PtrAccessChain | Code::InBoundsPtrAccessChain) {
            let &element = indices.split_off_first().ok_or("it lacks operands")?;
            address = self.index(address, element, ty.layout.size)?;
        }
        while let Some(&index) = indices.split_off_first() {
            match ty.kind {
                Kind::Array(element, _) => {
                    ty = self.reader.ty(element)?;
                    address = self.index(address, index, ty.layout.size)?;
                }
                Kind::Plain(vector) if vector.width() > 1 && indices.is_empty() => {
                    address = self.index(address, index, vector.component_bytes())?;
                }
                _ => {
                    let offset;
                    (ty, offset) = self.reader.member(ty, self.reader.integer(index)?)?;
                    address = self.b.offset(address, offset as i64);
                }
            }
        }
        Ok(address)
    }

    fn index(&mut self, base: Value, index: Id, stride: u64) -> Checked<Value> {
        let index = self.number(index)?;
        if let Some(bits) = self.b.func.as_const(index) {
            let count = self.b.ty(index).elem.signed(bits);
            return Ok(self.b.offset(base, count.wrapping_mul(stride as i64)));
        }
        let index = self.b.resize(Elem::I64, true, index);
        let bytes =
            if stride == 1 { index } else { self.b.binary_const(Op::Mul, index, stride as i64) };
        Ok(self.b.binary(Op::PtrAdd, base, bytes))
    }

    /// `OpStore` and the copies.
    pub(super) fn write_memory(&mut self, inst: &Instruction) -> Checked<()> {
        let target = self.operand(inst.word(0)?)?;
        let (ty, space) = (self.reader.pointee(target.ty)?, target.ty.space()?);
        require!(space != Space::Constant, "it writes to constant memory");
        let operands = inst.rest(if inst.code == Code::CopyMemorySized { 3 } else { 2 });
        let (to, second) = access(space, operands);
        if inst.code == Code::Store {
            return self.store_id(to, target.value, inst.word(1)?, ty);
        }
        let source = self.operand(inst.word(1)?)?;
        let (from, _) =
            access(source.ty.space()?, if second.is_empty() { operands } else { second });
        let size = match inst.code {
            Code::CopyMemory => Ok(ty.layout.size),
            _ => self.reader.integer(inst.word(2)?),
        };
        match size {
            Ok(size) if size < 1 << 32 => self.copy((to, target.value), (from, source.value), size),
            _ => _ = self.call_with("__builtin_memcpy", &inst.first::<3>()?, Unsigned)?,
        }
        Ok(())
    }

    pub(super) fn temporary(&mut self, Layout { size, align }: Layout) -> Value {
        let slot = self.b.func.slots.push(SlotData { size: size.max(1), align });
        self.b.inst(Op::SlotAddr(slot), ir::Type::I64, &[])
    }

    fn copy(&mut self, (to, target): (Access, Value), (from, source): (Access, Value), size: u64) {
        if size > 0 {
            let size = self.b.int(ir::Type::I64, size as i64);
            self.b.inst(Op::Copy { to, from }, ir::Type::VOID, &[target, source, size]);
        }
    }

    /// The address of a private copy of the object at this address.
    pub(super) fn copy_of(&mut self, (address, space): (Value, Space), ty: Type) -> Value {
        self.load_object(ty, Access::plain(space), address)
    }

    fn load_object(&mut self, ty: Type, from: Access, address: Value) -> Value {
        let copy = self.temporary(ty.layout);
        self.copy((PRIVATE, copy), (from, address), ty.layout.size);
        copy
    }

    pub(super) fn load(&mut self, ty: Type, from: Access, address: Value) -> Value {
        if ty.is_aggregate() {
            self.load_object(ty, from, address)
        } else if ty.ir().elem == Elem::Bool {
            let bytes = self.b.load(ty.ir().with_elem(Elem::I8), from, address);
            self.b.icmp_const(IntCmp::Ne, bytes, 0)
        } else {
            self.b.load(ty.ir(), from, address)
        }
    }

    /// A blank aggregate needs no table to be copied from.
    fn store_id(&mut self, to: Access, address: Value, id: Id, ty: Type) -> Checked<()> {
        let constant = self.reader.constants.get(&id).filter(|it| it.ty.id == ty.id);
        let is_blank =
            constant.is_some_and(|it| matches!(it.known, Known::Zero | Known::Undefined));
        if is_blank && ty.is_aggregate() && ty.layout.size > 0 {
            let size = self.b.int(ir::Type::I64, ty.layout.size as i64);
            self.b.inst(Op::Zero(to), ir::Type::VOID, &[address, size]);
        } else {
            let operand = self.operand_of(id, ty)?;
            self.store(to, address, operand);
        }
        Ok(())
    }

    pub(super) fn store_private(&mut self, address: Value, operand: Operand) {
        self.store(PRIVATE, address, operand);
    }

    fn store(&mut self, to: Access, address: Value, Operand { ty, mut value, home }: Operand) {
        if ty.is_aggregate() {
            return self.copy((to, address), (Access::plain(home), value), ty.layout.size);
        }
        if let Kind::Plain(Ty::Number(scalar, width)) = ty.kind {
            if scalar == Scalar::Bool {
                value = self.b.convert(Op::ZExt, Elem::I8, value);
            }
            if width == 3 {
                let zero = self.b.int(self.b.ty(value), 0);
                value = self.b.shuffle(value, zero, &[0, 1, 2, 7]);
            }
        }
        self.b.store(to, address, value);
    }

    /// For a built-in variable that is not simply loaded.
    pub(super) fn address_of_built_in(
        &mut self,
        built_in: BuiltIn,
        pointer: Type,
    ) -> Checked<Value> {
        let ty = self.reader.pointee(pointer)?;
        let (value, address) = (self.built_in(built_in, ty)?, self.temporary(ty.layout));
        self.store_private(address, Operand { ty, value, home: Space::Private });
        Ok(address)
    }

    fn built_in(&mut self, built_in: BuiltIn, ty: Type) -> Checked<Value> {
        use BuiltIn::*;
        let (name, has_dimensions) = match built_in {
            GlobalInvocationId => ("get_global_id", true),
            LocalInvocationId => ("get_local_id", true),
            WorkgroupId => ("get_group_id", true),
            GlobalOffset => ("get_global_offset", true),
            GlobalSize => ("get_global_size", true),
            WorkgroupSize => ("get_local_size", true),
            EnqueuedWorkgroupSize => ("get_enqueued_local_size", true),
            NumWorkgroups => ("get_num_groups", true),
            WorkDim => ("get_work_dim", false),
            GlobalLinearId => ("get_global_linear_id", false),
            LocalInvocationIndex => ("get_local_linear_id", false),
            SubgroupSize => ("get_sub_group_size", false),
            SubgroupMaxSize => ("get_max_sub_group_size", false),
            NumSubgroups => ("get_num_sub_groups", false),
            NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", false),
            SubgroupId => ("get_sub_group_id", false),
            SubgroupLocalInvocationId => ("get_sub_group_local_id", false),
            SubgroupEqMask => ("get_sub_group_eq_mask", false),
            SubgroupGeMask => ("get_sub_group_ge_mask", false),
            SubgroupGtMask => ("get_sub_group_gt_mask", false),
            SubgroupLeMask => ("get_sub_group_le_mask", false),
            SubgroupLtMask => ("get_sub_group_lt_mask", false),
            _ => refuse!("{built_in:?} is not a built-in variable of OpenCL"),
        };
        let value = if has_dimensions {
            let mut lanes = [self.b.int(ir::Type::I64, 0); 4];
            for (lane, dimension) in lanes.iter_mut().zip(0..3) {
                let dimension = self.constant(Scalar::UInt, dimension);
                *lane = self.call(name, &[dimension])?.value;
            }
            self.b.build(&lanes)
        } else {
            self.call(name, &[])?.value
        };
        let fits = ty.number()?.0.elem().is_int() && ty.ir().lanes == self.b.ty(value).lanes;
        require!(fits, "{built_in:?} is not of type %{}", ty.id);
        Ok(self.b.resize(ty.ir().elem, false, value))
    }
}

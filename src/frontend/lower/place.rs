//! Where objects live, and how they are read, written and initialised.

use super::function::Lowerer;
use crate::base::features::BUFFER_ALIGNMENT;
use crate::builtins::Scalar;
use crate::frontend::link::Item;
use crate::frontend::tree::{Components, ExprId, ExprKind, Local, LocalId};
use crate::frontend::types::{Layout, Ty};
use crate::ir::{Access, Elem, IntCmp, Op, SlotData, Space, Type, Value, Var};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub struct Memory {
    pub address: Value,
    pub access: Access,
}

impl Memory {
    pub fn new(address: Value, space: Space, align: u64) -> Self {
        let align = align.min(BUFFER_ALIGNMENT) as u8;
        Self { address, access: Access { align, ..Access::plain(space) } }
    }

    /// Something else in the same object, a multiple of `step` bytes away.
    fn moved(self, address: Value, step: u64) -> Self {
        let align = 1 << (u64::from(self.access.align) | step).trailing_zeros();
        Self { address, access: Access { align, ..self.access } }
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Variable(Var),
    Memory(Memory),
    /// Some components of a vector variable.
    VariablePart(Var, Components),
    /// Some components of a vector of this type.
    MemoryPart(Memory, Ty, Components),
}

impl Place {
    pub fn memory(self) -> Memory {
        match self {
            Self::Memory(memory) => memory,
            _ => unreachable!("the checker puts in memory all that needs an address"),
        }
    }
}

impl Lowerer<'_, '_> {
    pub fn temporary(&mut self, Layout { size, align }: Layout) -> Memory {
        let slot = self.b.func.slots.push(SlotData { size: size.max(1), align });
        Memory::new(self.b.inst(Op::SlotAddr(slot), Type::I64, &[]), Space::Private, align.into())
    }

    pub fn temporary_for(&mut self, ty: Ty) -> Memory {
        self.temporary(self.unit.types.layout(ty).unwrap_or(Layout { size: 1, align: 1 }))
    }

    pub fn home(&mut self, id: LocalId) -> Place {
        if let Some(home) = self.homes[id] {
            return home;
        }
        let local = &self.body.locals[id];
        let home = match local.in_memory {
            true => {
                Place::Memory(self.table(local).unwrap_or_else(|| self.temporary(local.layout)))
            }
            false => Place::Variable(self.b.func.vars.push(local.ty.ir())),
        };
        *self.homes[id].insert(home)
    }

    /// An array of constants that is only ever read needs no copy for each work-item.
    fn table(&mut self, local: &Local) -> Option<Memory> {
        const MOST_BYTES: u64 = 1 << 24;
        let Layout { size, align } = local.layout;
        let is_fixed = !local.may_change && !local.initializer.is_empty();
        (is_fixed && matches!(local.ty, Ty::Array(_)) && size <= MOST_BYTES).then_some(())?;
        let contents = self.unit.serialize(&local.initializer).ok()?;
        let id =
            self.reach.global("table", (Space::Constant, size, align), contents, self.unit_index);
        Some(Memory::new(
            self.b.inst(Op::GlobalAddr(id), Type::I64, &[]),
            Space::Constant,
            align.into(),
        ))
    }

    pub fn initialize(&mut self, id: LocalId) {
        let Local { ty, layout, ref initializer, .. } = self.body.locals[id];
        let home = self.home(id);
        if !ty.is_aggregate() {
            let value = match initializer.last() {
                Some(&(_, value)) => self.value(value),
                None => self.b.int(ty.ir(), 0),
            };
            return self.write(home, ty, value);
        }
        let home = home.memory();
        if home.access.space == Space::Constant {
            return;
        }
        let covered = initializer.iter().try_fold(0, |end, &(offset, value)| {
            (offset == end).then(|| end + self.unit.types.stride(self.unit[value].ty))
        });
        let is_zeroed = covered != Some(layout.size);
        if is_zeroed {
            self.zero(home, ty);
        }
        let mut written = 0;
        for &(offset, value) in initializer {
            if !(is_zeroed && offset >= written && self.unit[value].as_const() == Some(0)) {
                let member = self.offset(home, offset);
                self.store_into(member, value);
                written = written.max(offset + self.unit.types.stride(self.unit[value].ty));
            }
        }
    }

    fn offset(&mut self, base: Memory, bytes: u64) -> Memory {
        base.moved(self.b.offset(base.address, bytes as i64), bytes)
    }

    /// `base` plus `index` objects of this type.
    pub fn index(&mut self, base: Value, index: ExprId, element: Ty) -> Value {
        let stride = self.unit.types.stride(element) as i64;
        if let Some(index) = self.unit[index].as_const() {
            return self.b.offset(base, (index as i64).wrapping_mul(stride));
        }
        let index = self.value(index);
        let bytes = if stride == 1 { index } else { self.b.binary_const(Op::Mul, index, stride) };
        self.b.binary(Op::PtrAdd, base, bytes)
    }

    pub fn place(&mut self, id: ExprId) -> Place {
        let expr = &self.unit[id];
        let space = expr.qualifiers.space();
        let mut memory = match expr.kind {
            ExprKind::Local(local) => return self.home(local),
            ExprKind::Literal(local) => {
                self.initialize(local);
                return self.home(local);
            }
            ExprKind::Swizzle(vector, picks) => {
                return match self.place(vector) {
                    Place::Variable(variable) => Place::VariablePart(variable, picks),
                    whole => Place::MemoryPart(whole.memory(), self.unit[vector].ty, picks),
                };
            }
            ExprKind::Variable(variable) => {
                let global = self.reach.variable(Item { unit: self.unit_index, id: variable });
                let address = self.b.inst(Op::GlobalAddr(global), Type::I64, &[]);
                let variable = &self.unit.variables[variable];
                Memory::new(address, self.reach.globals[global].space, variable.align.into())
            }
            ExprKind::Deref(pointer) => {
                let layout = self.unit.types.layout(expr.ty);
                let align =
                    layout.filter(|_| !expr.qualifiers.is_unaligned).map_or(1, |it| it.align);
                Memory::new(self.value(pointer), space, align.into())
            }
            ExprKind::Member(record, offset) => {
                let record = self.object(record);
                self.offset(record, offset)
            }
            ExprKind::Element(array, index) => {
                let array = self.object(array);
                let address = self.index(array.address, index, expr.ty);
                array.moved(address, self.unit.types.stride(expr.ty))
            }
            _ => unreachable!("not a place"),
        };
        // No one else can watch private memory.
        memory.access.volatile =
            expr.qualifiers.is_volatile && memory.access.space != Space::Private;
        Place::Memory(memory)
    }

    /// The memory of a place, or that which holds a struct value.
    pub fn object(&mut self, id: ExprId) -> Memory {
        let expr = &self.unit[id];
        match expr.kind {
            _ if expr.is_place() => self.place(id).memory(),
            ExprKind::Read(place) => self.object(place),
            ExprKind::Convert(same) => self.object(same),
            ExprKind::Assign(place, value) => {
                let (from, to) = (self.object(value), self.object(place));
                self.locate(expr.at);
                self.copy(to, from, expr.ty);
                to
            }
            ExprKind::Comma(first, second) => {
                self.effects(first);
                self.object(second)
            }
            ExprKind::Sequence(sequence, result) => {
                self.statements(&self.body.sequences[sequence]);
                self.object(result)
            }
            ExprKind::Conditional(test, a, b) => {
                let result = self.temporary_for(expr.ty);
                self.choose(test, [a, b], Type::VOID, |this, arm| {
                    this.store_into(result, arm);
                    None
                });
                result
            }
            ExprKind::Call(function, args) => {
                let result = self.temporary_for(expr.ty);
                self.call(expr, function, args, Some(result.address));
                result
            }
            _ => unreachable!("not a struct value"),
        }
    }

    pub fn copy(&mut self, to: Memory, from: Memory, ty: Ty) {
        let size = self.b.int(Type::I64, self.unit.types.stride(ty) as i64);
        let op = Op::Copy { to: to.access, from: from.access };
        self.b.inst(op, Type::VOID, &[to.address, from.address, size]);
    }

    fn zero(&mut self, object: Memory, ty: Ty) {
        let size = self.b.int(Type::I64, self.unit.types.stride(ty) as i64);
        self.b.inst(Op::Zero(object.access), Type::VOID, &[object.address, size]);
    }

    /// Evaluates an expression of any type into memory.
    pub fn store_into(&mut self, to: Memory, id: ExprId) {
        let ty = self.unit[id].ty;
        if ty.is_aggregate() && self.unit[id].as_const().is_some() {
            self.zero(to, ty);
        } else if ty.is_aggregate() {
            let from = self.object(id);
            self.copy(to, from, ty);
        } else {
            let value = self.value(id);
            self.write(Place::Memory(to), ty, value);
        }
    }

    pub fn pick(&mut self, vector: Value, picks: Components, width: u8) -> Value {
        if width == 1 {
            return self.b.extract(vector, picks.get(0));
        }
        let mut lanes: SmallVec<[u64; 16]> = picks.first(width).map(u64::from).collect();
        lanes.resize(width.next_power_of_two().into(), Op::ANY_LANE);
        self.b.shuffle(vector, vector, &lanes)
    }

    pub fn read(&mut self, place: Place, ty: Ty) -> Value {
        match place {
            Place::Variable(variable) => self.b.get(variable),
            Place::Memory(memory) if ty.scalar() == Scalar::Bool => {
                let byte = self.b.load(Type::I8, memory.access, memory.address);
                self.b.icmp_const(IntCmp::Ne, byte, 0)
            }
            Place::Memory(memory) => self.b.load(ty.ir(), memory.access, memory.address),
            Place::VariablePart(variable, picks) => {
                let vector = self.b.get(variable);
                self.pick(vector, picks, ty.width())
            }
            Place::MemoryPart(memory, _, picks) if ty.width() == 1 => {
                let component = self.offset(memory, u64::from(picks.get(0)) * ty.component_bytes());
                self.read(Place::Memory(component), ty)
            }
            Place::MemoryPart(memory, whole, picks) => {
                let vector = self.read(Place::Memory(memory), whole);
                self.pick(vector, picks, ty.width())
            }
        }
    }

    pub fn write(&mut self, place: Place, ty: Ty, value: Value) {
        match place {
            Place::Variable(variable) => self.b.set(variable, value),
            Place::Memory(memory) => {
                let stored = match ty {
                    Ty::BOOL => self.b.convert(Op::ZExt, Elem::I8, value),
                    Ty::Number(_, 3) => {
                        let zero = self.b.int(ty.ir(), 0);
                        self.b.shuffle(value, zero, &[0, 1, 2, 7])
                    }
                    _ => value,
                };
                self.b.store(memory.access, memory.address, stored);
            }
            Place::VariablePart(variable, picks) => {
                let old = self.b.get(variable);
                let new = self.merge(old, value, picks, ty.width());
                self.b.set(variable, new);
            }
            // Other work-items may be writing the other components.
            Place::MemoryPart(memory, _, picks) => {
                for (lane, pick) in (0..).zip(picks.first(ty.width())) {
                    let component = self.offset(memory, u64::from(pick) * ty.component_bytes());
                    let value = self.b.extract(value, lane);
                    self.b.store(component.access, component.address, value);
                }
            }
        }
    }

    /// `old` with the picked components taken from the first `width` of `part`.
    fn merge(&mut self, old: Value, part: Value, picks: Components, width: u8) -> Value {
        let count = self.b.ty(old).lanes;
        let part = match self.b.ty(part).lanes {
            1 => self.b.splat(count, part),
            same if same == count => part,
            _ => {
                let lane = |index: u8| if index < width { index.into() } else { Op::ANY_LANE };
                self.b.shuffle(part, part, &(0..count).map(lane).collect::<SmallVec<[u64; 16]>>())
            }
        };
        let mut lanes: SmallVec<[u64; 16]> = (0..count.into()).collect();
        for (index, pick) in (0..).zip(picks.first(width)) {
            lanes[usize::from(pick)] = u64::from(count + if width == 1 { pick } else { index });
        }
        self.b.shuffle(old, part, &lanes)
    }
}

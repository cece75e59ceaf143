//! Rules for single accesses: constant tables, tiny arrays, and masks that are all on or all off.

use super::Folder;
use crate::ir::{IntCmp, Op, Space, Type, Value, eval};

/// The most elements that a load chooses between.
const MAX_CHOICES: i64 = 4;

impl Folder<'_> {
    /// A store that does nothing is answered with any value, as nothing uses it.
    pub(super) fn access(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let last = args[args.len() - 1];
        match op {
            Op::Load(at) if !at.volatile => {
                self.read_table(ty, last).or_else(|| self.choose_element(op, ty, last))
            }
            Op::Store(at) => (!at.volatile && self.op(last) == Op::Undef).then_some(last),
            Op::Load(_) => None,
            _ if self.is_zero(last) => {
                Some(if op.is_load() { self.func.constant(ty, 0) } else { last })
            }
            Op::MaskedLoad(at) if self.is_ones(last) => {
                Some(self.emit(Op::Load(at), ty, &args[..1]))
            }
            Op::MaskedStore(at) if self.is_ones(last) => {
                Some(self.emit(Op::Store(at), ty, &args[..2]))
            }
            _ => None,
        }
    }

    /// Selects among the few private elements that an index can name, so that they may become values.
    fn choose_element(&mut self, load: Op, ty: Type, address: Value) -> Option<Value> {
        let (indexed, field) = self.with_const(Op::PtrAdd, address).unwrap_or((address, 0));
        let [array, bytes] = self.made_by(Op::PtrAdd, indexed)?;
        let Op::SlotAddr(slot) = self.op(array) else { return None };
        let (index, shift) = self.with_const(Op::Shl, bytes).unwrap_or((bytes, 0));
        let known = self.known(index);
        let few = 0 <= known.min && known.max < MAX_CHOICES && shift < 8 && field < 1 << 32;
        let offset = |number: i64| field + ((number as u64) << shift);
        (few && offset(known.max) + u64::from(ty.bytes()) <= self.func.slots[slot].size)
            .then_some(())?;
        let index = self.emit(Op::Narrow, Type::I32, &[index]);
        (known.min..=known.max).fold(None, |others, number| {
            let address = self.binary_const(Op::PtrAdd, array, offset(number));
            let element = self.emit(load, ty, &[address]);
            let Some(others) = others else { return Some(element) };
            let number = self.func.constant(Type::I32, number as u64);
            let is_named = self.emit(Op::ICmp(IntCmp::Eq), Type::BOOL, &[index, number]);
            Some(self.emit(Op::Select, ty, &[is_named, element, others]))
        })
    }

    fn read_table(&mut self, ty: Type, address: Value) -> Option<Value> {
        let (base, start) = self.with_const(Op::PtrAdd, address).unwrap_or((address, 0));
        let Op::GlobalAddr(id) = self.op(base) else { return None };
        let table = self.context.globals.get(id).filter(|table| table.space == Space::Constant)?;
        let end = start.checked_add(ty.bytes().into()).filter(|&end| end <= table.size)?;
        let byte = |at: u64| table.init.get(at as usize).copied().unwrap_or(0);
        let bytes: Vec<_> = (start..end).map(byte).collect();
        let lanes: eval::Lanes =
            bytes.chunks(ty.elem.bytes() as usize).map(eval::from_bytes).collect();
        match table.pointers.iter().find(|&&(at, _)| at < end && start < at + 8) {
            None => Some(self.func.constant_lanes(ty, &lanes)),
            Some(&(at, target)) if at == start && ty == Type::I64 => {
                let target = self.func.floating(Op::GlobalAddr(target), ty);
                Some(self.binary_const(Op::PtrAdd, target, lanes[0]))
            }
            Some(_) => None,
        }
    }
}

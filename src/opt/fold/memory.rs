//! Rules for single accesses: constant tables, and masks that are all on or all off.

use super::Folder;
use crate::ir::{Op, Space, Type, Value, eval};

impl Folder<'_> {
    /// A store that does nothing is answered with any value, as nothing uses it.
    pub(super) fn access(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let last = args[args.len() - 1];
        match op {
            Op::Load(at) if !at.volatile => self.read_table(ty, last),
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

//! Replacing instructions, and moving them between functions.

use crate::ir::cfg::reverse_postorder;
use crate::ir::{Builder, Function, Inst, Op, Value};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

/// Offers each instruction to `replace`, in dominance order and with its operands brought up to
/// date. What `replace` builds goes before it; a value that it returns takes its place. `known`
/// holds replacements for parameters and floating values.
pub fn rewrite(
    func: &mut Function,
    known: impl IntoIterator<Item = (Value, Value)>,
    mut replace: impl FnMut(&mut Builder, Value) -> Option<Value>,
) {
    let mut new = SecondaryMap::<Value, PackedOption<Value>>::with_capacity(func.values.len());
    for (old, value) in known {
        new[old] = value.into();
    }
    for block in reverse_postorder(func) {
        let insts = std::mem::take(&mut func[block].insts);
        let mut out = Builder::new(func, block);
        for inst in insts {
            for arg in &mut out.func[inst].args {
                *arg = new[*arg].expand().unwrap_or(*arg);
            }
            out.pos = out.func[inst].pos;
            match replace(&mut out, inst) {
                Some(value) => new[inst] = value.into(),
                None => out.func[block].insts.push(inst),
            }
        }
        func[block].exit.map_uses(|value| new[value].expand().unwrap_or(value));
    }
}

/// The instructions that the entry reaches.
pub fn instructions(func: &Function) -> impl Iterator<Item = &Inst> {
    reverse_postorder(func)
        .into_iter()
        .flat_map(|block| &func[block].insts)
        .map(|&inst| &func[inst])
}

/// An operation of `from`, for use in `to`.
pub fn import(from: &Function, to: &mut Function, op: Op) -> Op {
    match op {
        Op::Lanes(list) => Op::Lanes(to.intern_list(from.list(list))),
        Op::Shuffle(list) => Op::Shuffle(to.intern_list(from.list(list))),
        other => other,
    }
}

/// A floating value of `from`, for use in `to`.
pub fn import_floating(from: &Function, to: &mut Function, value: Value) -> Value {
    let op = import(from, to, from[value].op);
    to.floating(op, from[value].ty)
}

//! Buffers that a kernel only counts in: it adds to their elements atomically, and never looks.
//! Each thread can then count in a copy of its own, without locks.

use super::rewrite::instructions;
use super::{ArgFact, Facts};
use crate::ir::cfg::reverse_postorder;
use crate::ir::{AtomicOp, Function, Module, Op, Order, Param, Scope, Space, Value};
use crate::opt::alias::{self, Root};
use rustc_hash::{FxHashMap, FxHashSet};

/// The numbers of those arguments, with the sizes of their elements.
pub fn tallies(func: &Function, module: &Module) -> Vec<(usize, u32)> {
    if !instructions(func).any(|inst| matches!(inst.op, Op::Atomic(_, Space::Global, ..))) {
        return vec![];
    }
    let (roots, order) = (alias::roots(func), reverse_postorder(func));
    let used: FxHashSet<_> = order.iter().flat_map(|&block| func.uses(block)).collect();
    let mut sizes = FxHashMap::<Root, Option<u32>>::default();
    let mut note = |value: Value, size: Option<u32>| {
        let known = sizes.entry(roots.of(value)).or_insert(size);
        *known = known.filter(|_| *known == size);
    };
    for &block in &order {
        for &value in &func[block].insts {
            let inst = &func[value];
            let reaches_anything = || roots.of(inst.args[0]) == Root::Unknown;
            // Another agent may be waiting for a count, or the kernel may find it by another way.
            if match inst.op {
                Op::Fence(_, scope) => scope == Scope::Device,
                Op::Atomic(..) => reaches_anything(),
                op => op.access().is_some_and(|access| access.volatile || reaches_anything()),
            } {
                return vec![];
            }
            for (index, &arg) in inst.args.iter().enumerate() {
                match inst.op {
                    Op::Atomic(AtomicOp::Add | AtomicOp::Sub, Space::Global, Order::Relaxed, _)
                        if index == 0 && !used.contains(&value) =>
                    {
                        note(arg, Some(inst.ty.bytes()));
                    }
                    Op::PtrAdd if index == 0 => {}
                    _ => note(arg, None),
                }
            }
        }
        for edge in func[block].exit.edges() {
            let pairs = edge.args.iter().zip(&func[edge.to].params);
            pairs
                .filter(|&(&arg, &param)| roots.of(arg) != roots.of(param))
                .for_each(|(&arg, _)| note(arg, None));
        }
    }
    let buffers = module
        .params
        .iter()
        .enumerate()
        .filter(|(_, (_, param))| matches!(param, Param::Buffer(_)));
    buffers
        .filter_map(|(index, _)| Some((index, (*sizes.get(&Root::Param(index as u32))?)?)))
        .collect()
}

/// Makes the atomics on each thread's own copies private.
pub fn drop_locks(func: &mut Function, facts: &Facts) {
    if !facts.args.contains(&ArgFact::OwnTally) {
        return;
    }
    let roots = alias::roots(func);
    for inst in func.values.values_mut() {
        if let Op::Atomic(_, space, ..) = &mut inst.op
            && let Root::Param(index) = roots.of(inst.args[0])
            && facts.args[index as usize] == ArgFact::OwnTally
        {
            *space = Space::Private;
        }
    }
}

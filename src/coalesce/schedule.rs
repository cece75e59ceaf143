//! Moves instructions down towards their uses.

use super::groups::may_overlap;
use crate::ir::cfg::{Cfg, Dominators, reverse_postorder};
use crate::ir::{Block, Function, Op, Value};
use cranelift_entity::SecondaryMap;

/// How many branches one instruction follows.
const MAX_BRANCHES: usize = 16;

/// Moves arithmetic past a branch, to the only side that needs it.
pub fn sink_into_branches(func: &mut Function) {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    // The first and last blocks that use a value, in preorder: what dominates both dominates all.
    let mut users = SecondaryMap::<Value, Option<[Block; 2]>>::with_capacity(func.values.len());
    let note = |users: &mut Option<[Block; 2]>, block| {
        let [first, last] = users.unwrap_or([block; 2]);
        let key = |block: &Block| dominators.preorder(*block);
        *users =
            Some([std::cmp::min_by_key(first, block, key), std::cmp::max_by_key(last, block, key)]);
    };
    // In reverse order.
    let mut placed = SecondaryMap::<Block, Vec<Value>>::with_capacity(func.blocks.len());
    for &block in cfg.order.iter().rev() {
        func[block].exit.uses().for_each(|value| note(&mut users[value], block));
        for &value in func[block].insts.iter().rev() {
            let onward = |&from: &Block| {
                let ends = users[value].filter(|_| func[value].op.is_pure())?;
                let holds_all = |&to: &Block| {
                    cfg.preds[to].len() == 1
                        && ends.iter().all(|&end| dominators.dominates(to, end))
                };
                func[from].exit.successors().find(holds_all)
            };
            let home =
                std::iter::successors(Some(block), onward).take(MAX_BRANCHES).last().unwrap();
            placed[home].push(value);
            func[value].args.iter().for_each(|&arg| note(&mut users[arg], home));
        }
    }
    for &block in &cfg.order {
        func[block].insts = placed[block].iter().rev().copied().collect();
    }
}

/// Moves loads and shuffles down to their first use in their block. A group of accesses is emitted
/// at once, and would otherwise hold a register for every member.
pub fn sink_to_uses(func: &mut Function) {
    let mut delayed = SecondaryMap::<Value, bool>::with_capacity(func.values.len());
    for block in reverse_postorder(func) {
        let insts = std::mem::take(&mut func[block].insts);
        let (mut placed, mut loads) = (Vec::with_capacity(insts.len()), vec![]);
        for &value in &insts {
            let op = func[value].op;
            if matches!(op, Op::Shuffle(_) | Op::Splat | Op::Bitcast) {
                delayed[value] = true;
            } else if let Some(access) = op.access().filter(|_| !op.has_effect()) {
                delayed[value] = true;
                loads.extend(
                    (access.space != crate::ir::Space::Constant).then_some((value, access)),
                );
            } else {
                if op.has_effect() {
                    loads.retain(|&(load, read)| {
                        if op.access().is_none_or(|written| may_overlap(read, written)) {
                            place(func, load, &mut delayed, &mut placed);
                        }
                        delayed[load]
                    });
                }
                delayed[value] = true;
                place(func, value, &mut delayed, &mut placed);
            }
        }
        insts.iter().for_each(|&value| place(func, value, &mut delayed, &mut placed));
        func[block].insts = placed;
    }
}

/// Appends a delayed instruction after those of its operands that are delayed too.
fn place(
    func: &Function,
    value: Value,
    delayed: &mut SecondaryMap<Value, bool>,
    placed: &mut Vec<Value>,
) {
    let mut stack = smallvec::SmallVec::<[Value; 8]>::from_slice(&[value]);
    while let Some(&top) = stack.last() {
        match func[top].args.iter().find(|&&arg| delayed[arg]) {
            Some(&arg) => stack.push(arg),
            None => placed.extend(stack.pop().filter(|&top| std::mem::take(&mut delayed[top]))),
        }
    }
}

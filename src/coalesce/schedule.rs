//! Moves loads and shuffles down to their first use. A group of accesses is emitted at once, and
//! would otherwise hold a register for every member.

use super::groups::may_overlap;
use crate::ir::cfg::reverse_postorder;
use crate::ir::{Function, Op, Value};
use cranelift_entity::SecondaryMap;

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

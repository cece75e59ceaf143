//! Splits a counter that starts differently in each work-item, but steps alike, into its start and
//! a uniform part. Neither then needs storing per work-item, and the start's shape stays visible.

use crate::coalesce::analysis::Analysis;
use crate::coalesce::flow::Order;
use crate::ir::loops::Loop;
use crate::ir::{Builder, Function, Op};

/// Gives whether anything changed.
pub fn split_inductions(
    func: &mut Function,
    order: &Order,
    analysis: &Analysis,
    wanted: impl Fn(Loop) -> bool,
) -> bool {
    let mut changed = false;
    for (this, data) in order.loops.all.iter().filter(|&(this, _)| wanted(this)) {
        let (header, latch) = (data.header, data.latches[0]);
        let &[(last, edge)] = &order.cfg.preds[latch][..] else { continue };
        let preheader = order.preheader(this);
        for index in 0..func[header].params.len() {
            let counter = func[header].params[index];
            let carrier = func[latch].exit.edges()[0].args[index];
            let Some(place) = func[latch].params.iter().position(|&param| param == carrier) else {
                continue;
            };
            let stepped = func[last].exit.edges()[edge].args[place];
            let (op, ty) = (func[stepped].op, func[stepped].ty);
            let step = match (op, &func[stepped].args[..]) {
                (Op::Add | Op::Sub | Op::PtrAdd, &[left, step]) if left == counter => step,
                (Op::Add, &[step, right]) if right == counter => step,
                _ => continue,
            };
            let is_uniform = |value| analysis.shape(func, value).is_uniform();
            if is_uniform(counter) || !is_uniform(step) {
                continue;
            }
            let zero = func.constant(ty, 0);
            let start =
                std::mem::replace(&mut func[preheader].exit.edges_mut()[0].args[index], zero);
            let progress = func.create(Op::Param, ty, &[], func[counter].pos);
            func[header].params[index] = progress;
            func[counter].op = op;
            func[counter].args = [start, progress][..].into();
            func[header].insts.insert(0, counter);
            let next = Builder::new(func, last).binary(Op::Add, progress, step);
            func[last].exit.edges_mut()[edge].args[place] = next;
            changed = true;
        }
    }
    changed
}

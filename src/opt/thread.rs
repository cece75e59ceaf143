//! Jump threading: an edge whose arguments decide the next branch goes straight to its outcome.
//! This removes the tests of return codes and flags that inlining leaves.

use super::edit::{closes_cycle, cost, demote, duplicate, evaluate};
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Exit, Function, Value, ssa};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// The most that a block may cost, and the most instructions that it may have, to be copied.
const MAX_COST: u32 = 6;
const MAX_LENGTH: usize = 16;

/// Returns whether anything changed.
pub fn thread_jumps(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let mut decided = SecondaryMap::<Block, Vec<((Block, usize), usize)>>::new();
    let mut known = FxHashMap::<Value, u64>::default();
    // Going past a header would give its loop a second entry.
    for &block in cfg.order.iter().filter(|&&block| !closes_cycle(&cfg, block)) {
        let data = &func[block];
        let Exit::Branch(on, _) = data.exit else { continue };
        if data.params.is_empty()
            || data.insts.len() > MAX_LENGTH
            || !data.insts.iter().all(|&inst| func[inst].op.is_pure())
            || data.insts.iter().map(|&inst| cost(func, inst)).sum::<u32>() > MAX_COST
        {
            continue;
        }
        for &(from, index) in &cfg.preds[block] {
            let exit = &func[from].exit;
            let bits = |arg| match *exit {
                Exit::Branch(tested, _) if tested == arg => Some((index == 0).into()),
                _ => func.as_const(arg),
            };
            let passed = data.params.iter().zip(&exit.edges()[index].args);
            known.clear();
            known.extend(passed.filter_map(|(&param, &arg)| Some((param, bits(arg)?))));
            for &inst in &data.insts {
                let bits = evaluate(func, inst, |arg| known.get(&arg).copied());
                known.extend(bits.map(|bits| (inst, bits)));
            }
            if let Some(&truth) = known.get(&on) {
                decided[block].push(((from, index), usize::from(truth == 0)));
            }
        }
    }
    if decided.values().all(Vec::is_empty) {
        return false;
    }
    demote(func, &cfg.order, |home, _| !decided[home].is_empty());
    // Later blocks first, so that a copy inherits the edges that have been moved already.
    for &block in cfg.order.iter().rev() {
        let mut shortcuts = [None; 2];
        for &((from, index), outcome) in &decided[block] {
            func[from].exit.edges_mut()[index].to = *shortcuts[outcome].get_or_insert_with(|| {
                let copy = duplicate(func, &[block])[0];
                func[copy].exit = Exit::Jump(func[copy].exit.edges()[outcome].clone());
                copy
            });
        }
    }
    ssa::resolve(func);
    true
}

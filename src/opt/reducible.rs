//! Makes control flow reducible without copying code: a cycle with several entries gets one new
//! header, which is told by number where to go on.

use super::edit::{demote, set};
use crate::ir::cfg::{Cfg, Dominators};
use crate::ir::{Block, Builder, Function, IntCmp, Op, Type, ssa};
use cranelift_entity::SecondaryMap;

/// Returns whether anything changed.
pub fn make_reducible(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let natural = |&block: &Block| {
        let mut sources = cfg.preds[block].iter().map(|&(from, _)| from);
        sources.all(|from| cfg.rank[from] < cfg.rank[block] || dominators.dominates(block, from))
    };
    if cfg.order.iter().all(natural) {
        return false;
    }
    let entry = func.entry;
    demote(func, &cfg.order, |home, _| home != entry);
    let mut groups = Groups { of: SecondaryMap::new(), last: 0 };
    let mut regions = vec![cfg.order.clone()];
    while let Some(region) = regions.pop() {
        for cycle in groups.cycles(func, &cfg, &region) {
            let entered = |&block: &Block| {
                cfg.preds[block].iter().any(|&(from, _)| groups.of[from] != groups.of[block])
            };
            let (entries, inside): (Vec<_>, Vec<_>) = cycle.into_iter().partition(entered);
            if entries.len() > 1 {
                add_header(func, &cfg, &entries);
            }
            regions.push(inside);
        }
    }
    ssa::resolve(func);
    true
}

/// Numbers for sets of blocks; a new one is taken for each set.
struct Groups {
    of: SecondaryMap<Block, u32>,
    last: u32,
}

impl Groups {
    fn fresh(&mut self) -> u32 {
        self.last += 1;
        self.last
    }

    /// Moves `block` to the group `to` if it is in `from`.
    fn claim(&mut self, block: Block, from: u32, to: u32) -> bool {
        let found = self.of[block] == from;
        if found {
            self.of[block] = to;
        }
        found
    }

    /// The strongly connected components of `region` with several blocks (Kosaraju), each of which
    /// becomes a group.
    fn cycles(&mut self, func: &Function, cfg: &Cfg, region: &[Block]) -> Vec<Vec<Block>> {
        let (unseen, seen) = (self.fresh(), self.fresh());
        for &block in region {
            self.of[block] = unseen;
        }
        let mut postorder = Vec::new();
        let mut stack: Vec<_> = region.iter().map(|&block| (block, false)).collect();
        while let Some((block, finished)) = stack.pop() {
            if finished {
                postorder.push(block);
            } else if self.claim(block, unseen, seen) {
                stack.push((block, true));
                stack.extend(func[block].exit.successors().map(|next| (next, false)));
            }
        }
        let mut cycles = Vec::new();
        for &first in postorder.iter().rev() {
            let (group, mut members, mut work) = (self.fresh(), Vec::new(), vec![first]);
            while let Some(block) = work.pop() {
                if self.claim(block, seen, group) {
                    members.push(block);
                    work.extend(cfg.preds[block].iter().map(|&(from, _)| from));
                }
            }
            if members.len() > 1 {
                cycles.push(members);
            }
        }
        cycles
    }
}

/// Sends every edge into one of `entries` through one new block.
fn add_header(func: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let header = func.add_block();
    let wanted = func.add_param(header, Type::I32);
    let mut test = header;
    for (number, &entry) in entries.iter().enumerate() {
        let params = std::mem::take(&mut func[entry].params);
        let vars: Vec<_> =
            params.iter().map(|&param| func.vars.push(func.values[param].ty)).collect();
        for (&param, &var) in params.iter().zip(&vars) {
            func[param].op = Op::Get(var);
        }
        func[entry].insts.splice(0..0, params);
        for &(from, index) in &cfg.preds[entry] {
            let middle = func.split_edge(from, index);
            let args = func[middle].exit.edges()[0].args.clone();
            func[middle].insts =
                vars.iter().zip(args).map(|(&var, arg)| set(func, var, arg)).collect();
            let number = func.constant(Type::I32, number as u64);
            Builder::new(func, middle).jump(header, &[number]);
        }
        let mut builder = Builder::new(func, test);
        if number + 1 == entries.len() {
            builder.jump(entry, &[]);
        } else {
            test = builder.func.add_block();
            let chosen = builder.icmp_const(IntCmp::Eq, wanted, number as i64);
            builder.branch(chosen, entry, test);
        }
    }
}

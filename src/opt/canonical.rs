//! The shape of loops that hoisting, unrolling and the coalescer rely on.

use super::clean::remove_dead_values;
use super::edit::{Flow, demote, get, set};
use super::exits::hoist_escaping_invariants;
use crate::ir::cfg::{Cfg, reverse_postorder};
use crate::ir::loops::Loop;
use crate::ir::{Block, Builder, Edge, Exit, Function, Type, ssa};
use cranelift_entity::SecondaryMap;

/// Gives a reducible function this shape:
/// - Each loop has one preheader, which ends in a jump.
/// - Each loop has one latch, which only passes its own parameters to the header.
/// - Each edge out of a loop leads to an empty block that has no other predecessor, and a value is
///   used outside its loop only through the parameters of these blocks.
/// - One empty block returns, and no branch has both edges to one block.
pub fn canonical_loops(func: &mut Function) {
    let end = func.add_block();
    let result = (func.result != Type::VOID).then(|| func.add_param(end, func.result));
    func[end].exit = Exit::Return(result);
    for block in reverse_postorder(func) {
        match &func[block].exit {
            &Exit::Return(result) => Builder::new(func, block).jump(end, result.as_slice()),
            Exit::Branch(_, [yes, no]) if yes.to == no.to => split_both(func, block),
            _ => {}
        }
    }
    if let Some(flow) = shape_loops(func) {
        hoist_escaping_invariants(func, &flow);
        close_loops(func, &flow);
    }
}

fn split_both(func: &mut Function, block: Block) {
    func.split_edge(block, 0);
    func.split_edge(block, 1);
}

/// Gives each loop its preheader, latch and exit blocks. Returns nothing if there is no loop.
pub fn shape_loops(func: &mut Function) -> Option<Flow> {
    let flow = Flow::new(func);
    if flow.loops.all.is_empty() {
        return None;
    }
    for (this, data) in &flow.loops.all {
        let edges = flow.cfg.preds[data.header].iter();
        let (back, entering): (Vec<_>, Vec<_>) =
            edges.partition(|edge| flow.loops.contains(this, edge.0));
        funnel(func, data.header, &back);
        if !matches!(entering[..], [(from, _)] if matches!(func[from].exit, Exit::Jump(_))) {
            funnel(func, data.header, &entering);
        }
    }
    let flow = Flow::new(func);
    for &block in &flow.cfg.order {
        let Some(this) = flow.loops.innermost(block) else { continue };
        for index in 0..func[block].exit.edges().len() {
            if !flow.loops.contains(this, func[block].exit.edges()[index].to) {
                func.split_edge(block, index);
            }
        }
    }
    Some(Flow::new(func))
}

/// Leads these edges into `to` through one new block.
fn funnel(func: &mut Function, to: Block, edges: &[(Block, usize)]) {
    let middle = func.add_block();
    let params = func[to].params.clone();
    let args = params.iter().map(|&param| func.add_param(middle, func[param].ty)).collect();
    func[middle].exit = Exit::Jump(Edge { to, args });
    for &(from, index) in edges {
        func[from].exit.edges_mut()[index].to = middle;
    }
}

impl Flow {
    /// The block that enters a shaped loop.
    pub fn preheader(&self, this: Loop) -> Block {
        let mut sources = self.cfg.preds[self.loops[this].header].iter().map(|&(from, _)| from);
        sources.find(|&from| from != self.loops[this].latches[0]).unwrap()
    }

    /// The edges out of a loop, as their source and their index among its edges.
    pub fn exits(&self, func: &Function, this: Loop) -> Vec<(Block, usize)> {
        let edges =
            |&block: &Block| (0..func[block].exit.edges().len()).map(move |index| (block, index));
        let leaves = |&(from, index): &(Block, usize)| {
            !self.loops.contains(this, func[from].exit.edges()[index].to)
        };
        self.loops[this].blocks.iter().flat_map(edges).filter(leaves).collect()
    }
}

fn close_loops(func: &mut Function, flow: &Flow) {
    let Flow { cfg, dominators, loops } = flow;
    let leaves = |home, user| loops.innermost(home).is_some_and(|this| !loops.contains(this, user));
    let mut leaving = SecondaryMap::<Loop, Vec<_>>::new();
    for (var, home) in demote(func, &cfg.order, leaves) {
        for this in loops.around(home) {
            leaving[this].push((var, home));
        }
    }
    for &block in &cfg.order {
        for index in 0..func[block].exit.edges().len() {
            let to = func[block].exit.edges()[index].to;
            let left = loops.around(block).take_while(|&this| !loops.contains(this, to));
            let Some(outermost) = left.last() else { continue };
            for &(var, _) in
                leaving[outermost].iter().filter(|var| dominators.dominates(var.1, block))
            {
                let (inside, outside) = (get(func, var), func.add_param(to, func.vars[var]));
                func[block].insts.push(inside);
                func[block].exit.edges_mut()[index].args.push(inside);
                let set = set(func, var, outside);
                func[to].insts.insert(0, set);
            }
        }
    }
    ssa::resolve(func);
    remove_dead_values(func, &Cfg::new(func));
}

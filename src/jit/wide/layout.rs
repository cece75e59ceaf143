//! Splits edges, orders the blocks so that each loop is contiguous, and finds the cold ones.

use crate::ir::cfg::{Cfg, Dominators, reverse_postorder};
use crate::ir::loops::Loops;
use crate::ir::{Block, Exit, Op};
use crate::jit::legalise::Legal;
use cranelift_entity::{EntitySet, SecondaryMap};

pub struct Layout {
    /// Each block comes after its dominators.
    pub order: Vec<Block>,
    pub cfg: Cfg,
    pub loops: Loops,
    pub cold: EntitySet<Block>,
}

impl Layout {
    /// Afterwards a branch's edges have no arguments, and lead to blocks that no other edge enters.
    pub fn new(Legal { func, cold }: &mut Legal) -> Self {
        let mut cold = std::mem::take(cold);
        let blocks = reverse_postorder(func);
        let mut entries = SecondaryMap::<Block, u32>::new();
        for to in blocks.iter().flat_map(|&block| func[block].exit.successors()) {
            entries[to] += 1;
        }
        let branches = blocks.iter().filter(|&&block| matches!(func[block].exit, Exit::Branch(..)));
        for block in branches.copied().collect::<Vec<_>>() {
            for index in 0..2 {
                let edge = &func[block].exit.edges()[index];
                let (to, only_entry) = (edge.to, entries[edge.to] == 1);
                if only_entry && func[to].insts.iter().any(|&inst| func[inst].op == Op::CallAddress)
                {
                    cold.insert(to);
                }
                if !only_entry || !edge.args.is_empty() {
                    let middle = func.split_edge(block, index);
                    if cold.contains(block) || cold.contains(to) {
                        cold.insert(middle);
                    }
                }
            }
        }
        cold.remove(func.entry);
        let cfg = Cfg::new(func);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        Self { order: keep_loops_together(&cfg, &loops), cfg, loops, cold }
    }
}

/// The register allocator reads loop depth off the order of the blocks.
fn keep_loops_together(cfg: &Cfg, loops: &Loops) -> Vec<Block> {
    let mut order = Vec::with_capacity(cfg.order.len());
    let mut placed = EntitySet::new();
    let mut open = vec![cfg.order.iter()];
    while let Some(blocks) = open.last_mut() {
        match blocks.next() {
            None => drop(open.pop()),
            Some(&block) if placed.insert(block) => {
                order.push(block);
                open.extend(loops.headed_by(block).map(|inner| loops[inner].blocks.iter()));
            }
            Some(_) => {}
        }
    }
    order
}

//! The control-flow graph: block order, predecessors and dominators.

use super::{Block, Function};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

/// The blocks that the entry reaches, in reverse postorder. A branch's first edge comes first.
pub fn reverse_postorder(func: &Function) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::with_capacity(func.blocks.len());
    let mut order = Vec::new();
    let mut stack = vec![(func.entry, 0)];
    seen[func.entry] = true;
    while let Some((block, visited)) = stack.pop() {
        let Some(edge) = func[block].exit.edges().iter().rev().nth(visited) else {
            order.push(block);
            continue;
        };
        stack.push((block, visited + 1));
        if !std::mem::replace(&mut seen[edge.to], true) {
            stack.push((edge.to, 0));
        }
    }
    order.reverse();
    order
}

/// A snapshot of a function's reachable blocks.
pub struct Cfg {
    /// Reverse postorder.
    pub order: Vec<Block>,
    /// Each block's place in `order`, or `u32::MAX`.
    pub rank: SecondaryMap<Block, u32>,
    /// The edges into each block, as their source and their index among its edges.
    pub preds: SecondaryMap<Block, SmallVec<[(Block, usize); 2]>>,
}

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let order = reverse_postorder(func);
        let mut rank = SecondaryMap::with_default(u32::MAX);
        let mut preds = SecondaryMap::<Block, SmallVec<_>>::with_capacity(func.blocks.len());
        for (place, &block) in order.iter().enumerate() {
            rank[block] = place as u32;
            for (index, to) in func[block].exit.successors().enumerate() {
                preds[to].push((block, index));
            }
        }
        Self { order, rank, preds }
    }
}

/// The dominator tree, by the iterative algorithm of Cooper, Harvey and Kennedy.
pub struct Dominators {
    parent: SecondaryMap<Block, PackedOption<Block>>,
    /// Each subtree's first preorder number and its size.
    span: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut tree = Self { parent: SecondaryMap::new(), span: SecondaryMap::new() };
        // The last search that passed each block: many edges from one chain climb it only once.
        let (mut passed, mut search) = (SecondaryMap::<Block, u64>::new(), 0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                search += 1;
                let climb = |mut top: Block, mut from: Block| {
                    while top != from {
                        if cfg.rank[top] > cfg.rank[from] {
                            top = tree.parent[top].unwrap();
                        } else if std::mem::replace(&mut passed[from], search) == search {
                            break;
                        } else {
                            from = tree.parent[from].unwrap();
                        }
                    }
                    top
                };
                let sources = cfg.preds[block].iter().map(|&(from, _)| from);
                let placed =
                    sources.filter(|&from| from == cfg.order[0] || tree.parent[from].is_some());
                let parent = placed.reduce(climb).into();
                changed |= std::mem::replace(&mut tree.parent[block], parent) != parent;
            }
        }
        for &block in cfg.order.iter().rev() {
            tree.span[block].1 += 1;
            if let Some(parent) = tree.parent(block) {
                tree.span[parent].1 += tree.span[block].1;
            }
        }
        let mut taken = SecondaryMap::<Block, u32>::new();
        for &block in &cfg.order[1..] {
            let parent = tree.parent[block].unwrap();
            tree.span[block].0 = tree.span[parent].0 + 1 + taken[parent];
            taken[parent] += tree.span[block].1;
        }
        tree
    }

    /// The immediate dominator; the entry has none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block].expand()
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (first, size) = self.span[above];
        self.span[below].0.wrapping_sub(first) < size
    }

    /// How many blocks this one dominates.
    pub fn size(&self, block: Block) -> u32 {
        self.span[block].1
    }

    /// The block's number in a preorder walk that visits siblings in reverse postorder.
    pub fn preorder(&self, block: Block) -> u32 {
        self.span[block].0
    }

    /// The blocks by [`Self::preorder`]: each comes after the sources of its forward edges.
    pub fn in_preorder(&self, cfg: &Cfg) -> Vec<Block> {
        let mut blocks = cfg.order.clone();
        for &block in &cfg.order {
            blocks[self.preorder(block) as usize] = block;
        }
        blocks
    }

    /// The nearest block that dominates both.
    pub fn common(&self, cfg: &Cfg, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if cfg.rank[a] > cfg.rank[b] { &mut a } else { &mut b };
            *later = self.parent[*later].unwrap();
        }
        a
    }
}

//! The forest of natural loops. A cycle with several entries is not a loop.

use super::Block;
use super::cfg::{Cfg, Dominators};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The sources of the back edges.
    pub latches: Vec<Block>,
    /// Inner loops' blocks included, in reverse postorder: the header is first.
    pub blocks: Vec<Block>,
}

pub struct Loops {
    /// An inner loop comes before the loops around it.
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self { all: PrimaryMap::new(), innermost: SecondaryMap::new() };
        let sources = |block: Block| cfg.preds[block].iter().map(|&(from, _)| from);
        for &header in cfg.order.iter().rev() {
            let latches: Vec<_> =
                sources(header).filter(|&from| dominators.dominates(header, from)).collect();
            if latches.is_empty() {
                continue;
            }
            let mut work = latches.clone();
            let this = loops.all.push(LoopData {
                header,
                parent: None,
                depth: 1,
                latches,
                blocks: vec![],
            });
            loops.innermost[header] = this.into();
            while let Some(block) = work.pop() {
                match loops.around(block).last() {
                    None => {
                        loops.innermost[block] = this.into();
                        work.extend(sources(block));
                    }
                    Some(inner) if inner != this => {
                        loops.all[inner].parent = Some(this);
                        work.extend(sources(loops.all[inner].header));
                    }
                    Some(_) => {}
                }
            }
        }
        for this in loops.all.keys().rev() {
            loops.all[this].depth +=
                loops.all[this].parent.map_or(0, |parent| loops.all[parent].depth);
        }
        for &block in &cfg.order {
            let mut next = loops.innermost(block);
            while let Some(this) = next {
                loops.all[this].blocks.push(block);
                next = loops.all[this].parent;
            }
        }
        loops
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |&inner| self.all[inner].parent)
    }

    pub fn contains(&self, this: Loop, block: Block) -> bool {
        self.around(block).any(|around| around == this)
    }

    /// The loop that `block` heads.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&this| self.all[this].header == block)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |this| self.all[this].depth)
    }
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;
    fn index(&self, this: Loop) -> &LoopData {
        &self.all[this]
    }
}

//! Cuts a kernel into regions, each of which all work-items finish before the next begins.
//!
//! Every barrier starts a region. So does a block that several regions lead to, if all work-items
//! reach it together: the code after a conditional barrier then exists once.

mod extract;
mod inductions;
mod kept;

use super::analysis::Analysis;
use super::arena::{Arena, Frame};
use super::flow::Order;
use super::geometry::Geometry;
use super::rewrite::instructions;
use super::shape::Shape;
use super::tile::Tile;
use crate::ir::{Block, Collective, Exit, Function, Op, Type};

use cranelift_entity::SecondaryMap;

/// What one work-item does from one cut to the next. Its parameters are a [`Frame`] and then the
/// `uniforms`, and its loops are canonical.
pub struct Region {
    pub func: Function,
    pub uniforms: Vec<Uniform>,
    /// The regions that can follow; `None` for the kernel's end.
    pub next: Vec<Option<usize>>,
}

/// A value that the group keeps once, at this offset from its worker.
#[derive(Clone, Copy)]
pub struct Uniform {
    pub offset: u64,
    pub ty: Type,
    pub shape: Shape,
}

/// How a region tells which is next.
#[derive(Clone, Copy)]
pub enum Succession {
    /// All work-items agree. With more than one choice, its place in `Region::next` is stored in
    /// the `I32` at this offset from the worker.
    Agreed { choice: u64 },
    /// Some may return early, or miss a barrier. Each notes its own next region in the array at
    /// `states`, and sets that region's `I32` from `flags` on; the first flagged region is next.
    Flagged { flags: u64, states: u64 },
}

pub struct Regions {
    /// The kernel starts with the first.
    pub all: Vec<Region>,
    pub succession: Succession,
}

/// The number of the region that each block starts.
type Cuts = SecondaryMap<Block, Option<usize>>;

impl Region {
    pub fn analyse(&self, order: &Order, tile: Tile, geometry: Geometry) -> Analysis {
        let shapes: Vec<_> = self.uniforms.iter().map(|kept| kept.shape).collect();
        Analysis::of_tile(&self.func, order, tile, geometry.start(tile), &shapes)
    }
    /// Whether it does the same in every work-item, so that one run stands for all.
    pub fn is_uniform(&self) -> bool {
        let item = self.func.params()[Frame::ITEM];
        !instructions(&self.func).any(|inst| match inst.op {
            Op::WorkItem(..) | Op::Atomic(..) => true,
            Op::Collective(collective) => !matches!(collective, Collective::Total(_)),
            Op::Host(function) => !function.pure,
            op => inst.args.contains(&item) || op.access().is_some_and(|access| access.volatile),
        })
    }
}

pub fn has_barriers(func: &Function) -> bool {
    instructions(func).any(|inst| inst.op == Op::Barrier)
}

/// The loops must be canonical.
pub fn split(mut func: Function, arena: &mut Arena) -> Regions {
    let after_barriers = remove_barriers(&mut func);
    if after_barriers.is_empty() {
        let all = vec![Region { func, uniforms: vec![], next: vec![None] }];
        return Regions { all, succession: Succession::Agreed { choice: 0 } };
    }
    let order = Order::new(&func);
    let mut analysis = Analysis::of_group(&func, &order);
    let mut waits = SecondaryMap::new();
    after_barriers
        .iter()
        .flat_map(|&block| order.loops.around(block))
        .for_each(|this| waits[this] = true);
    if inductions::split_inductions(&mut func, &order, &analysis, |this| waits[this]) {
        analysis = Analysis::of_group(&func, &order);
    }

    let mut starts = vec![];
    let mut cuts = Cuts::new();
    // The region of each block that is in only one.
    let mut owners = SecondaryMap::<Block, Option<usize>>::new();
    let mut forced = SecondaryMap::new();
    after_barriers.iter().chain([&func.entry]).for_each(|&block| forced[block] = true);
    for &block in &order.blocks {
        let earlier = |&&(from, _): &&(Block, usize)| order.position[from] < order.position[block];
        let mut before =
            order.cfg.preds[block].iter().filter(earlier).map(|&(from, _)| owners[from]);
        let first = before.next().flatten();
        let reentered = order.loops.headed_by(block).is_some_and(|this| waits[this]);
        owners[block] = first.filter(|_| !reentered && before.all(|other| other == first));
        let shared = owners[block].is_none() && !is_free_to_copy(&func, &order, block);
        if forced[block] || (shared && analysis.flow.is_convergent(&order, block)) {
            (cuts[block], owners[block]) = (Some(starts.len()), Some(starts.len()));
            starts.push(block);
        }
    }

    let succession =
        if after_barriers.iter().all(|&block| analysis.flow.is_convergent(&order, block)) {
            Succession::Agreed { choice: arena.once(4, 4) }
        } else {
            Succession::Flagged {
                flags: arena.once(4 * starts.len() as u64, 4),
                states: arena.per_item(4, 4),
            }
        };
    let kept = kept::Kept::new(&func, &order, &analysis, &cuts, starts.len(), arena);
    let plan = extract::Plan { func: &func, order: &order, cuts: &cuts, kept: &kept, succession };
    Regions { all: starts.iter().map(|&start| plan.extract(start)).collect(), succession }
}

fn is_free_to_copy(func: &Function, order: &Order, block: Block) -> bool {
    func[block].insts.is_empty()
        && match &func[block].exit {
            Exit::Return(_) => true,
            Exit::Jump(edge) => {
                let heads = |block| order.loops.headed_by(block).is_some();
                order.closed_by(block).is_some() || !(heads(block) || heads(edge.to))
            }
            Exit::Branch(..) => false,
        }
}

/// Gives the blocks that now begin where a barrier was.
fn remove_barriers(func: &mut Function) -> Vec<Block> {
    let mut tails = vec![];
    for block in crate::ir::cfg::reverse_postorder(func) {
        while let Some(at) =
            func[block].insts.iter().rposition(|&inst| func[inst].op == Op::Barrier)
        {
            tails.push(func.split_block(block, at + 1));
            func[block].insts.pop();
        }
    }
    tails
}

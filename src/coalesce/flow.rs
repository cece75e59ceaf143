//! Where control goes when the lanes of a tile part ways: partial linearisation, after Moll and
//! Hack.
//!
//! Blocks run in one fixed order. A lane that branches to a later block than the next one *waits*
//! there, and control always goes to the earliest block where a lane may be. So uniform branches
//! stay branches. A loop is divergent if some lanes can wait outside it while others go round.

use crate::ir::cfg::{Cfg, Dominators};
use crate::ir::loops::{Loop, Loops};
use crate::ir::{Block, Function, Value};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// The order of a function's blocks, whose loops must be canonical.
pub struct Order {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    /// Topological. Each block is followed by all that it anchors, and a loop ends with its latch.
    pub blocks: Vec<Block>,
    pub position: SecondaryMap<Block, u32>,
    /// The blocks whose nearest dominator this is, if loops count as part of their preheader when
    /// seen from outside. A header anchors its latch.
    pub anchored: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    pub anchor: SecondaryMap<Block, Option<Block>>,
    used: SecondaryMap<Value, bool>,
}

impl Order {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let mut anchor = SecondaryMap::<Block, Option<Block>>::new();
        for &block in &cfg.order[1..] {
            let above = dominators.parent(block).unwrap();
            let left = loops.around(above).take_while(|&this| !loops.contains(this, block)).last();
            anchor[block] = left.map_or(Some(above), |this| dominators.parent(loops[this].header));
        }
        let latch_of =
            |block| loops.innermost(block).filter(|&this| loops[this].latches[0] == block);
        let mut anchored = SecondaryMap::<Block, SmallVec<_>>::new();
        for &block in cfg.order[1..].iter().filter(|&&block| latch_of(block).is_none()) {
            anchored[anchor[block].unwrap()].push(block);
        }
        for data in loops.all.values() {
            anchor[data.latches[0]] = Some(data.header);
            anchored[data.header].push(data.latches[0]);
        }
        let (mut blocks, mut position) = (vec![], SecondaryMap::new());
        let mut stack = vec![func.entry];
        while let Some(block) = stack.pop() {
            position[block] = blocks.len() as u32;
            blocks.push(block);
            stack.extend(anchored[block].iter().rev());
        }
        let mut used = SecondaryMap::with_capacity(func.values.len());
        blocks.iter().flat_map(|&block| func.uses(block)).for_each(|value| used[value] = true);
        Self { cfg, dominators, loops, blocks, position, anchored, anchor, used }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.used[value]
    }

    pub fn preheader(&self, this: Loop) -> Block {
        self.anchor[self.loops[this].header].unwrap()
    }

    /// The loop whose latch `block` is.
    pub fn closed_by(&self, block: Block) -> Option<Loop> {
        self.loops.innermost(block).filter(|&this| self.loops[this].latches[0] == block)
    }
}

/// A block where lanes may wait, and the last block that can have sent them, as positions.
#[derive(Clone, Copy)]
struct Waiting {
    at: u32,
    since: u32,
}

type WaitList = SmallVec<[Waiting; 4]>;

#[derive(Clone, Default)]
pub struct Route {
    /// The lanes can disagree at its branch.
    pub splits: bool,
    /// Its lanes can come by different edges or in different iterations.
    pub merges: bool,
    /// Its lanes are exactly those of its anchor.
    pub inherits: bool,
    /// Where control goes after each edge, or after both if it splits.
    pub next: SmallVec<[Block; 2]>,
    /// Where control goes if it has no lanes. `None` if it always has all of them.
    pub skip: Option<Block>,
    /// It is in a divergent loop in which no lanes are waiting: without its own, the loop is over.
    pub ends_loop: bool,
    waiting: WaitList,
}

#[derive(Default)]
pub struct Flow {
    pub routes: SecondaryMap<Block, Route>,
    pub divergent: SecondaryMap<Loop, bool>,
    /// Something was learnt about blocks that this pass has already left.
    pub changed: bool,
}

impl Flow {
    /// Whether all work-items that run `block` run it together, and no other is left behind.
    pub fn is_convergent(&self, order: &Order, block: Block) -> bool {
        self.routes[block].skip.is_none()
            && !order.loops.around(block).any(|this| self.divergent[this])
    }

    /// Routes a block's edges. A pass calls this for every block in order.
    pub fn visit(&mut self, func: &Function, order: &Order, block: Block, splits: bool) {
        let waiting = std::mem::take(&mut self.routes[block].waiting);
        let since_anchor = order.anchor[block].map_or(0, |anchor| order.position[anchor]);
        let repeats = order.loops.headed_by(block).is_some_and(|this| self.divergent[this]);
        let skip = waiting
            .first()
            .map(|first| self.towards(order, block, order.blocks[first.at as usize]));
        let route = &mut self.routes[block];
        route.inherits = !repeats && waiting.iter().all(|entry| entry.since < since_anchor);
        route.splits |= splits;
        route.skip = skip;
        route.ends_loop = skip.is_some_and(|skip| skip != order.blocks[waiting[0].at as usize]);

        let targets: SmallVec<[Block; 2]> = func[block].exit.successors().collect();
        self.routes[block].next = if let Some(this) = order.closed_by(block) {
            if self.divergent[this] {
                self.send(order, block, &[], &waiting);
            }
            targets
        } else if self.routes[block].splits || targets.is_empty() {
            self.send(order, block, &targets, &waiting).into_iter().collect()
        } else {
            targets.iter().filter_map(|&to| self.send(order, block, &[to], &waiting)).collect()
        };
    }

    /// The next block on the way to `to`: control leaves a divergent loop only from its latch.
    fn towards(&self, order: &Order, from: Block, to: Block) -> Block {
        let left = order.loops.around(from).take_while(|&this| !order.loops.contains(this, to));
        let mut latches =
            left.filter(|&this| self.divergent[this]).map(|this| order.loops[this].latches[0]);
        latches.find(|&latch| latch != from).unwrap_or(to)
    }

    /// Sends lanes to `targets` while others are `waiting`, and gives the block that runs next.
    fn send(
        &mut self,
        order: &Order,
        from: Block,
        targets: &[Block],
        waiting: &[Waiting],
    ) -> Option<Block> {
        let mut waiting = WaitList::from_slice(waiting);
        for &to in targets {
            let entry = Waiting { at: order.position[to], since: order.position[from] };
            self.routes[to].merges |= add(&mut waiting, entry);
        }
        let next = self.towards(order, from, order.blocks[waiting.first()?.at as usize]);
        for &to in targets {
            for this in order.loops.around(from).take_while(|&this| !order.loops.contains(this, to))
            {
                if order.loops.contains(this, next) {
                    self.changed |= !std::mem::replace(&mut self.divergent[this], true);
                }
                self.routes[to].merges |= self.divergent[this];
            }
        }
        for entry in waiting.into_iter().filter(|entry| entry.at != order.position[next]) {
            add(&mut self.routes[next].waiting, entry);
        }
        Some(next)
    }
}

/// Keeps the list sorted, and gives whether lanes were waiting there already.
fn add(list: &mut WaitList, entry: Waiting) -> bool {
    let found = list.binary_search_by_key(&entry.at, |other| other.at);
    match found {
        Ok(index) => list[index].since = list[index].since.max(entry.since),
        Err(index) => list.insert(index, entry),
    }
    found.is_ok()
}

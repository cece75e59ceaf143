//! Emits a region's code for one tile: scalars for what is uniform or has constant offsets,
//! vectors for the rest, and masks where lanes have parted. This file follows the routes.

mod atomics;
mod collective;
mod memory;
mod permute;
mod scattered;
mod serial;
mod shortcut;
mod values;
mod windows;

use super::analysis::Analysis;
use super::arena::Frame;
use super::flow::Order;
use super::report::Report;
use super::tile::Tile;
use super::{Facts, Target};
use crate::ir::{Block, Builder, Edge, Exit, Function, Op, Type, Value, Var};
use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

pub use memory::{Place, is_regular};

/// One value of the output for each pack. Packs that share it repeat their leader's.
type Parts = SmallVec<[Value; 4]>;

/// Skipping fewer instructions than this does not pay for the test.
const WORTH_SKIPPING: usize = 16;

/// A region with its analysis for one tile.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub func: &'a Function,
    pub order: &'a Order,
    pub analysis: &'a Analysis,
    pub facts: &'a Facts,
    pub target: Target,
}

/// The tile that runs, as values of the output.
pub struct Position {
    /// The region's parameters; [`Frame::item`] is that of the first work-item, as are the ids.
    pub params: Vec<Value>,
    pub local_id: [Value; 3],
    pub global_id: [Value; 3],
    /// The lanes that hold a work-item, of which there is at least one. `None` for all.
    pub mask: Option<Value>,
}

struct Widener<'a, 'f> {
    source: Source<'a>,
    src: &'a Function,
    tile: Tile,
    position: &'a Position,
    frame: Frame,
    out: &'a mut Builder<'f>,
    report: &'a mut Report,
    parts: SecondaryMap<Value, Parts>,
    /// The lanes that run the current block.
    masks: Parts,
    /// At least one of them is on.
    occupied: bool,
    blocks: SecondaryMap<Block, BlockState>,
}

#[derive(Clone, Default)]
struct BlockState {
    start: Option<Block>,
    masks: Parts,
    occupied: bool,
    /// Whether all ways into it so far come with a lane for it.
    brings_lanes: Option<bool>,
    /// Where the edges into it collect its lanes, by pack, and its parameters, by leading pack.
    mask_vars: SmallVec<[Var; 4]>,
    param_vars: Vec<SmallVec<[Var; 4]>>,
    /// The work in it and in all that it anchors.
    weight: usize,
}

/// Continues from the builder's block, and leaves it at a block where all lanes have returned.
pub fn widen(source: Source, position: &Position, out: &mut Builder, report: &mut Report) {
    let tile = source.analysis.shapes.tile;
    let all = out.int(Type::BOOL.with_lanes(tile.lanes() as u8), -1);
    let mut this = Widener {
        source,
        src: source.func,
        tile,
        position,
        frame: Frame::of(&position.params),
        out,
        report,
        parts: SecondaryMap::with_capacity(source.func.values.len()),
        masks: smallvec![position.mask.unwrap_or(all); tile.pack_count()],
        occupied: true,
        blocks: SecondaryMap::with_capacity(source.func.blocks.len()),
    };
    for (&param, &value) in source.func.params().iter().zip(&position.params) {
        this.parts[param] = smallvec![value; tile.pack_count()];
    }
    this.weigh_blocks();
    let done = this.out.func.add_block();
    for &block in &source.order.blocks {
        if block != source.func.entry {
            this.enter(block);
        }
        this.declare_anchored(block);
        this.instructions(block);
        this.leave(block, done);
    }
    this.out.block = done;
}

impl Widener<'_, '_> {
    fn weigh_blocks(&mut self) {
        let order = self.source.order;
        for &block in order.blocks.iter().rev() {
            let weight = |&inst: &Value| match self.src[inst].op {
                op if op.is_pure() && !matches!(op, Op::Host(_)) => self.tile.pack_count(),
                _ => WORTH_SKIPPING,
            };
            let own: usize = self.src[block].insts.iter().map(weight).sum();
            // A loop must never start without lanes: its exit may hang on what they load.
            let repeats = if order.loops.headed_by(block).is_some() { WORTH_SKIPPING } else { 0 };
            self.blocks[block].weight += own + repeats;
            if let Some(anchor) = order.anchor[block] {
                self.blocks[anchor].weight += self.blocks[block].weight;
            }
        }
    }

    /// The start of `next`, for control that goes there after sending all its lanes to `sent`.
    fn way_to(&mut self, next: Block, sent: Option<Block>) -> Block {
        *self.blocks[next].brings_lanes.get_or_insert(true) &= self.occupied && sent == Some(next);
        self.start_of(next)
    }

    fn start_of(&mut self, block: Block) -> Block {
        *self.blocks[block].start.get_or_insert_with(|| self.out.func.add_block())
    }

    /// Makes the variables of the blocks that `block` anchors, with no lanes in them yet.
    fn declare_anchored(&mut self, block: Block) {
        self.blocks[block].masks = self.masks.clone();
        self.blocks[block].occupied = self.occupied;
        let mask_type = self.out.ty(self.masks[0]);
        for &child in &self.source.order.anchored[block] {
            if !self.source.analysis.flow.routes[child].inherits {
                let none = self.out.int(mask_type, 0);
                self.blocks[child].mask_vars = self.variables(none, self.tile.pack_count());
            }
            for &param in &self.src[child].params {
                let nothing = self.out.func.undef(self.part_type(param));
                let vars =
                    self.variables(nothing, self.tile.leaders(self.shape(param).across).count());
                self.blocks[child].param_vars.push(vars);
            }
        }
    }

    fn variables(&mut self, initial: Value, count: usize) -> SmallVec<[Var; 4]> {
        let ty = self.out.ty(initial);
        let declare = |_| {
            let var = self.out.func.vars.push(ty);
            self.out.set(var, initial);
            var
        };
        (0..count).map(declare).collect()
    }

    fn enter(&mut self, block: Block) {
        let Source { order, analysis, .. } = self.source;
        let route = &analysis.flow.routes[block];
        self.out.block = self.start_of(block);
        if route.inherits {
            let anchor = &self.blocks[order.anchor[block].unwrap()];
            (self.masks, self.occupied) = (anchor.masks.clone(), anchor.occupied);
        } else {
            self.masks =
                self.blocks[block].mask_vars.iter().map(|&var| self.out.get(var)).collect();
            self.occupied = order.loops.headed_by(block).is_some()
                || self.blocks[block].brings_lanes == Some(true);
        }
        if let Some(skip) = route.skip
            && !self.occupied
            && self.blocks[block].weight >= WORTH_SKIPPING
            && order.closed_by(block).is_none()
        {
            let skip =
                if route.ends_loop { analysis.flow.routes[skip].skip.unwrap() } else { skip };
            let (any, body) = (self.any_lane(0, 0), self.out.func.add_block());
            let skip = self.way_to(skip, None);
            self.out.branch(any, body, skip);
            (self.out.block, self.occupied) = (body, true);
        }
        for (index, &param) in self.src[block].params.iter().enumerate() {
            let mut vars = self.blocks[block].param_vars[index].clone().into_iter();
            self.define(param, |this, _| this.out.get(vars.next().unwrap()));
        }
    }

    fn leave(&mut self, block: Block, done: Block) {
        let Source { order, analysis, .. } = self.source;
        let route = &analysis.flow.routes[block];
        let masks = self.masks.clone();
        match &self.src[block].exit {
            Exit::Return(_) => {
                let next = route.next.first().map_or(done, |&next| self.way_to(next, None));
                self.out.jump(next, &[]);
            }
            Exit::Jump(edge) => {
                self.send(edge, &masks);
                let next = self.way_to(route.next[0], Some(edge.to));
                if order.closed_by(block).is_some_and(|this| analysis.flow.divergent[this]) {
                    let (any, after) =
                        (self.any_lane(0, 0), self.way_to(route.skip.unwrap(), None));
                    self.out.branch(any, next, after);
                } else {
                    self.out.jump(next, &[]);
                }
            }
            &Exit::Branch(condition, ref edges) if route.splits => {
                self.shortcut(block, condition, edges);
                let mut sides = [Parts::new(), Parts::new()];
                for (pack, &mask) in masks.iter().enumerate() {
                    let taken = self.vector(condition, pack);
                    let other = self.out.not(taken);
                    sides[0].push(self.out.binary(Op::And, mask, taken));
                    sides[1].push(self.out.binary(Op::And, mask, other));
                }
                edges.iter().zip(&sides).for_each(|(edge, masks)| self.send(edge, masks));
                let next = self.way_to(route.next[0], None);
                self.out.jump(next, &[]);
            }
            &Exit::Branch(condition, ref edges) => {
                let condition = self.scalar(condition, 0);
                let sides = [(); 2].map(|()| self.out.func.add_block());
                self.out.branch(condition, sides[0], sides[1]);
                for ((edge, side), &next) in edges.iter().zip(sides).zip(&route.next) {
                    self.out.block = side;
                    self.send(edge, &masks);
                    let next = self.way_to(next, Some(edge.to));
                    self.out.jump(next, &[]);
                }
            }
        }
    }

    /// Records that the lanes of `masks` take `edge`.
    fn send(&mut self, edge: &Edge, masks: &[Value]) {
        let repeats = self.source.order.loops.headed_by(edge.to).is_some();
        for (&var, &mask) in self.blocks[edge.to].mask_vars.iter().zip(masks) {
            let mask = if repeats {
                mask
            } else {
                let earlier = self.out.get(var);
                self.out.binary(Op::Or, earlier, mask)
            };
            self.out.set(var, mask);
        }
        let merges = self.source.analysis.flow.routes[edge.to].merges;
        for (index, (&param, &arg)) in self.src[edge.to].params.iter().zip(&edge.args).enumerate() {
            let shape = self.shape(param);
            let vars = self.blocks[edge.to].param_vars[index].clone();
            for (pack, var) in self.tile.leaders(shape.across).zip(vars) {
                let mut value = self.part_like(shape, arg, pack);
                if merges {
                    let earlier = self.out.get(var);
                    // A lane that goes the other way brings its own value, if it ever comes.
                    value = self.out.select(self.masks[pack], value, earlier);
                }
                self.out.set(var, value);
            }
        }
    }
}

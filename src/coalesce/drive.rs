//! The function that runs a box of work-items: a loop over tiles for each region, and the control
//! flow between regions.

use super::Target;

use super::arena::{self, Arena, Frame, region};
use super::bind::field;
use super::flow::Order;
use super::geometry::Geometry;
use super::interior::WORTH_TWO_COPIES;
use super::plan::Plan;
use super::regions::{Region, Regions, Succession};
use super::report::Report;
use super::rewrite::instructions;
use super::tile::Tile;
use super::widen::{Position, Source, widen};
use crate::ir::abi::Worker;
use crate::ir::{
    Block, Builder, Edge, Elem, Exit, Function, IntCmp, Op, SUB_GROUP_SIZE, Type, Value,
};
use std::mem::offset_of;

struct Driver<'a, 'f> {
    out: Builder<'f>,
    geometry: Geometry<'a>,
    target: Target,
    report: &'a mut Report,
    frame: Frame,
    /// By the kernel's dimension.
    origin: [Value; 3],
    extent: [Value; 3],
}

/// A region, ready to be emitted for any tile.
struct Body<'a> {
    region: &'a Region,
    order: Order,
}

impl<'a> Body<'a> {
    fn new(region: &'a Region) -> Self {
        Self { region, order: Order::new(&region.func) }
    }
}

/// A region without a plan runs once.
pub fn drive(
    regions: &Regions,
    plans: &[Option<Plan>],
    geometry: Geometry,
    arena: &Arena,
    target: Target,
    report: &mut Report,
) -> Function {
    let mut func = Function::new(&regions.all[0].func.name, &[Type::I64; 2], Type::VOID);
    let (entry, launch, worker) = (func.entry, func.params()[0], func.params()[1]);
    let mut out = Builder::new(&mut func, entry);
    let mut read = |known: Option<u64>, offset: usize, dim: usize| match known {
        Some(value) => out.func.constant(Type::I64, value),
        None => field(&mut out, Type::I64, worker, offset + 8 * dim),
    };
    let origin = [0, 1, 2].map(|dim| read(None, offset_of!(Worker, origin), dim));
    let mut extent = [0, 1, 2].map(|dim| {
        let known = geometry
            .extent(dim as u8)
            .filter(|_| !geometry.is_one_row() || geometry.items().is_some());
        read(known, offset_of!(Worker, extent), dim)
    });
    let items = extent.into_iter().reduce(|a, b| out.binary(Op::Mul, a, b)).unwrap();
    if geometry.is_one_row() && geometry.items().is_none() {
        extent = [items, out.int(Type::I64, 1), out.int(Type::I64, 1)];
    }
    let places = match arena.places {
        Some(places) => out.func.constant(Type::I64, places),
        None => {
            let padded = out.binary_const(Op::Add, items, i64::from(SUB_GROUP_SIZE) - 1);
            out.binary_const(Op::And, padded, -i64::from(SUB_GROUP_SIZE))
        }
    };
    let (item, arrays) = (out.int(Type::I64, 0), out.offset(worker, arena.arrays() as i64));
    let frame = Frame { launch, worker, item, arrays, places };
    let mut driver = Driver { out, geometry, target, report, frame, origin, extent };
    driver.connect(regions, plans);
    func
}

impl Driver<'_, '_> {
    fn connect(&mut self, regions: &Regions, plans: &[Option<Plan>]) {
        let starts: Vec<_> = regions.all.iter().map(|_| self.out.func.add_block()).collect();
        let [dispatch, end] = [(); 2].map(|()| self.out.func.add_block());
        if let Succession::Flagged { flags, .. } = regions.succession {
            (1..starts.len() as u64).for_each(|index| self.clear(flags + 4 * index));
        }
        self.out.jump(starts[0], &[]);
        for (index, (region, plan)) in regions.all.iter().zip(plans).enumerate() {
            self.out.block = starts[index];
            match regions.succession {
                Succession::Agreed { choice } => {
                    if region.next.len() > 1 {
                        self.clear(choice);
                    }
                    self.run(region, plan.as_ref());
                    let block = |next: &Option<usize>| next.map_or(end, |next| starts[next]);
                    for (number, next) in region.next.iter().enumerate().skip(1) {
                        self.jump_if(choice, number as i64, block(next));
                    }
                    self.out.jump(region.next.first().map_or(end, block), &[]);
                }
                Succession::Flagged { flags, .. } => {
                    self.clear(flags + 4 * index as u64);
                    self.run(region, plan.as_ref());
                    self.out.jump(dispatch, &[]);
                }
            }
        }
        if let Succession::Flagged { flags, .. } = regions.succession {
            self.out.block = dispatch;
            (1..starts.len())
                .for_each(|index| self.jump_if(flags + 4 * index as u64, 1, starts[index]));
        }
    }

    fn kept_once(&mut self, ty: Type, offset: u64) -> Value {
        let address = self.out.offset(self.frame.worker, offset as i64);
        self.out.load(ty, arena::access(region::KEPT_ONCE), address)
    }

    fn clear(&mut self, offset: u64) {
        let (address, zero) =
            (self.out.offset(self.frame.worker, offset as i64), self.out.int(Type::I32, 0));
        self.out.store(arena::access(region::KEPT_ONCE), address, zero);
    }

    fn jump_if(&mut self, offset: u64, number: i64, to: Block) {
        let found = self.kept_once(Type::I32, offset);
        let (equal, otherwise) =
            (self.out.icmp_const(IntCmp::Eq, found, number), self.out.func.add_block());
        self.out.branch(equal, to, otherwise);
        self.out.block = otherwise;
    }

    /// Tiles that are whole, and in the interior if there is one; single packs for the others.
    fn run(&mut self, region: &Region, plan: Option<&Plan>) {
        let uniforms: Vec<_> =
            region.uniforms.iter().map(|kept| self.kept_once(kept.ty, kept.offset)).collect();
        let (body, zero) = (&Body::new(region), self.out.int(Type::I64, 0));
        let Some(&Plan { tile, ref interior, by_columns }) = plan else {
            let position = self.position(Tile::ONE, [zero; 3], &uniforms);
            return self.emit(body, Tile::ONE, &position);
        };
        self.report.tiles.push(tile);

        let (geometry, pack) = (self.geometry, tile.with_packs([1, 1]));
        let inside = interior.as_ref().map(|interior| Body::new(&interior.region));

        let fits = |axis: usize| {
            geometry.span(tile.dims[axis]).is_none_or(|span| span >= tile.extent()[axis].into())
        };
        let only_tiles = geometry.covers(tile) && interior.is_none();
        let any_tiles = fits(0)
            && fits(1)
            && (tile != pack || instructions(&region.func).count() <= WORTH_TWO_COPIES);
        let run_tile = |this: &mut Self, at: [Value; 3]| {
            let mut position = this.position(tile, at, &uniforms);
            if only_tiles {
                return this.emit(body, tile, &position);
            }
            let after = this.out.func.add_block();
            if any_tiles {
                let mut admitted = this.is_whole(tile, at);
                if let Some(interior) = interior {
                    let is_clear = interior.admits(region, tile, &mut position, &mut this.out);
                    admitted = this.out.binary(Op::And, admitted, is_clear);
                }
                let [whole, in_packs] = [(); 2].map(|()| this.out.func.add_block());
                this.out.branch(admitted, whole, in_packs);
                this.out.block = whole;
                this.emit(inside.as_ref().unwrap_or(body), tile, &position);
                this.out.jump(after, &[]);
                this.out.block = in_packs;
            }
            // What happens at the edges would hide what happens in most tiles.
            let accesses = any_tiles.then(|| this.report.accesses.clone());
            this.each_pack(tile, at, 1, |this, y| {
                this.each_pack(tile, at, 0, |this, x| {
                    let at = [x, y, at[2]];
                    let mask = (!geometry.covers(pack)).then(|| this.inside(pack, at));
                    let position = Position { mask, ..this.position(pack, at, &uniforms) };
                    this.emit(body, pack, &position);
                });
            });
            if let Some(accesses) = accesses {
                this.report.accesses = accesses;
            }
            this.out.jump(after, &[]);
            this.out.block = after;
        };
        let [outer, inner] = if by_columns { [0, 1] } else { [1, 0] };
        let (ends, steps) = (tile.dims.map(|dim| self.extent[dim as usize]), tile.extent());
        self.repeat(zero, ends[2], 1, |this, z| {
            this.repeat(zero, ends[outer], steps[outer], |this, slow| {
                this.repeat(zero, ends[inner], steps[inner], |this, fast| {
                    run_tile(this, if by_columns { [slow, fast, z] } else { [fast, slow, z] });
                });
            });
        });
    }

    /// Where the tile at `at` ends along an axis, and where the box does if that can be sooner.
    fn ends(&mut self, tile: Tile, at: [Value; 3], axis: usize) -> (Value, Option<Value>) {
        let end = self.out.binary_const(Op::Add, at[axis], tile.extent()[axis].into());
        let extent = self.extent[tile.dims[axis] as usize];
        (end, (!self.geometry.is_covered(tile, axis)).then_some(extent))
    }

    fn is_whole(&mut self, tile: Tile, at: [Value; 3]) -> Value {
        let mut whole = self.out.int(Type::BOOL, 1);
        for axis in [1, 0] {
            if let (end, Some(extent)) = self.ends(tile, at, axis) {
                let inside = self.out.icmp(IntCmp::LeU, end, extent);
                whole = self.out.binary(Op::And, whole, inside);
            }
        }
        whole
    }

    /// A loop along one axis, over those of a tile's packs that are in the box.
    fn each_pack(
        &mut self,
        tile: Tile,
        at: [Value; 3],
        axis: usize,
        body: impl FnOnce(&mut Self, Value),
    ) {
        if tile.packs[axis] == 1 {
            return body(self, at[axis]);
        }
        let (end, extent) = self.ends(tile, at, axis);
        let end = extent.map_or(end, |extent| self.out.binary(Op::MinU, end, extent));
        self.repeat(at[axis], end, tile.pack[axis], body);
    }

    /// A loop from `start`, which is below `end`, while below `end`.
    fn repeat(&mut self, start: Value, end: Value, step: u32, body: impl FnOnce(&mut Self, Value)) {
        let bounds = self.out.func.as_const(start).zip(self.out.func.as_const(end));
        if bounds.is_some_and(|(start, end)| end - start <= step.into()) {
            return body(self, start);
        }
        let [again, after] = [(); 2].map(|()| self.out.func.add_block());
        self.out.jump(again, &[start]);
        self.out.block = again;
        let counter = self.out.func.add_param(again, Type::I64);
        body(self, counter);
        self.out.pos = Default::default();
        let next = self.out.binary_const(Op::Add, counter, step.into());
        let more = self.out.icmp(IntCmp::LtU, next, end);
        let edge = Edge { to: again, args: [next][..].into() };
        self.out.func[self.out.block].exit = Exit::Branch(more, [edge, after.into()]);
        self.out.block = after;
    }

    /// A tile whose first work-item is `at` along the tile's own axes.
    fn position(&mut self, tile: Tile, at: [Value; 3], uniforms: &[Value]) -> Position {
        let mut local_id = at;
        tile.dims.iter().zip(at).for_each(|(&dim, id)| local_id[dim as usize] = id);
        let global_id =
            [0, 1, 2].map(|dim| self.out.binary(Op::Add, self.origin[dim], local_id[dim]));
        let item = if self.geometry.has_barriers { self.place(tile, at) } else { self.frame.item };
        let params = [&Frame { item, ..self.frame }.values()[..], uniforms].concat();
        Position { params, local_id, global_id, mask: None }
    }

    fn emit(&mut self, Body { region, order }: &Body, tile: Tile, position: &Position) {
        let analysis = &region.analyse(order, tile, self.geometry);
        let (func, facts, target) = (&region.func, self.geometry.facts, self.target);
        widen(
            Source { func, order, analysis, facts, target },
            position,
            &mut self.out,
            self.report,
        );
    }

    /// Packs follow one another in the arrays, row by row.
    fn place(&mut self, tile: Tile, at: [Value; 3]) -> Value {
        let mut packs = at[2];
        for axis in [1, 0] {
            let (size, extent) =
                (i64::from(tile.pack[axis]), self.extent[tile.dims[axis] as usize]);
            let padded = self.out.binary_const(Op::Add, extent, size - 1);
            let count = self.out.binary_const(Op::ShrU, padded, size.ilog2().into());
            let before = self.out.binary(Op::Mul, packs, count);
            let own = self.out.binary_const(Op::ShrU, at[axis], size.ilog2().into());
            packs = self.out.binary(Op::Add, before, own);
        }
        self.out.binary_const(Op::Mul, packs, tile.lanes() as i64)
    }

    /// The lanes of a pack that are inside the box.
    fn inside(&mut self, pack: Tile, at: [Value; 3]) -> Value {
        let ty = Type::I32.with_lanes(pack.lanes() as u8);
        let mut mask = self.out.int(ty.with_elem(Elem::Bool), -1);
        for axis in [0, 1].into_iter().filter(|&axis| !self.geometry.is_covered(pack, axis)) {
            let room = self.out.binary(Op::Sub, self.extent[pack.dims[axis] as usize], at[axis]);
            let room = self.out.convert(Op::Narrow, Elem::I32, room);
            let room = self.out.splat(ty.lanes, room);
            let lanes: Vec<_> =
                (0..pack.lanes()).map(|lane| pack.position(lane)[axis].into()).collect();
            let lanes = self.out.func.constant_lanes(ty, &lanes);
            let inside = self.out.icmp(IntCmp::LtS, lanes, room);
            mask = self.out.binary(Op::And, mask, inside);
        }
        mask
    }
}

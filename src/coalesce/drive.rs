//! The function that runs a box of work-items: a loop over tiles for each region, and the control
//! flow between regions.

use super::Target;
use super::analysis::Analysis;
use super::arena::{self, Arena, Frame, region};
use super::bind::field;
use super::flow::Order;
use super::geometry::Geometry;
use super::regions::{Region, Regions, Succession};
use super::report::Report;
use super::rewrite::instructions;
use super::tile::Tile;
use super::widen::{Position, Source, widen};
use crate::ir::abi::Worker;
use crate::ir::{Block, Builder, Edge, Elem, Exit, Function, IntCmp, Op, Type, Value};
use std::mem::offset_of;

/// A longer region is not emitted twice just to spare whole packs their mask.
const WORTH_TWO_COPIES: usize = 1500;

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
    uniforms: Vec<Value>,
}

/// `tiles` has the tile of each region; `None` runs it once.
pub fn drive(
    regions: &Regions,
    tiles: &[Option<Tile>],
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
    let extent =
        [0, 1, 2].map(|dim| read(geometry.extent(dim as u8), offset_of!(Worker, extent), dim));
    let places = match arena.places {
        Some(places) => out.func.constant(Type::I64, places),
        None => extent.into_iter().reduce(|a, b| out.binary(Op::Mul, a, b)).unwrap(),
    };
    let (item, arrays) = (out.int(Type::I64, 0), out.offset(worker, arena.arrays() as i64));
    let frame = Frame { launch, worker, item, arrays, places };
    let mut driver = Driver { out, geometry, target, report, frame, origin, extent };
    driver.connect(regions, tiles);
    func
}

impl Driver<'_, '_> {
    fn connect(&mut self, regions: &Regions, tiles: &[Option<Tile>]) {
        let starts: Vec<_> = regions.all.iter().map(|_| self.out.func.add_block()).collect();
        let [dispatch, end] = [(); 2].map(|()| self.out.func.add_block());
        if let Succession::Flagged { flags, .. } = regions.succession {
            (1..starts.len() as u64).for_each(|index| self.clear(flags + 4 * index));
        }
        self.out.jump(starts[0], &[]);
        for (index, (region, &tile)) in regions.all.iter().zip(tiles).enumerate() {
            self.out.block = starts[index];
            match regions.succession {
                Succession::Agreed { choice } => {
                    if region.next.len() > 1 {
                        self.clear(choice);
                    }
                    self.run(region, tile);
                    let block = |next: &Option<usize>| next.map_or(end, |next| starts[next]);
                    for (number, next) in region.next.iter().enumerate().skip(1) {
                        self.jump_if(choice, number as i64, block(next));
                    }
                    self.out.jump(region.next.first().map_or(end, block), &[]);
                }
                Succession::Flagged { flags, .. } => {
                    self.clear(flags + 4 * index as u64);
                    self.run(region, tile);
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

    /// Whole tiles first; then single packs, under a mask if need be, for what they leave.
    fn run(&mut self, region: &Region, tile: Option<Tile>) {
        let uniforms =
            region.uniforms.iter().map(|kept| self.kept_once(kept.ty, kept.offset)).collect();
        let body = &Body { region, order: Order::new(&region.func), uniforms };
        let zero = self.out.int(Type::I64, 0);
        let Some(tile) = tile else { return self.emit(body, Tile::ONE, [zero; 3], false) };
        self.report.tiles.push(tile);

        let geometry = self.geometry;
        let pack = tile.with_packs([1, 1]);
        let [width, height, depth] = tile.dims.map(|dim| self.extent[dim as usize]);
        let [tile_width, tile_height, _] = tile.extent();
        let covers = |tile| geometry.is_covered(tile, 0) && geometry.is_covered(tile, 1);
        let fits = |axis: usize| {
            geometry.span(tile.dims[axis]).is_none_or(|span| span >= tile.extent()[axis].into())
        };
        let whole_tiles = covers(tile)
            || (fits(0)
                && fits(1)
                && (tile != pack || instructions(&region.func).count() < WORTH_TWO_COPIES));
        self.repeat(zero, depth, 1, |this, z| {
            this.repeat(zero, height, tile_height, |this, y| {
                let below = this.out.binary_const(Op::Add, y, tile_height.into());
                let mut covered = match this.out.func.as_const(width) {
                    _ if !whole_tiles => zero,
                    _ if geometry.is_covered(tile, 0) => width,
                    Some(width) => this.out.int(Type::I64, width as i64 & -i64::from(tile_width)),
                    None => this.out.binary_const(Op::And, width, -i64::from(tile_width)),
                };
                if !geometry.is_covered(tile, 1) {
                    let inside = this.out.icmp(IntCmp::LeU, below, height);
                    covered = this.out.select(inside, covered, zero);
                }
                if whole_tiles {
                    this.repeat(zero, covered, tile_width, |this, x| {
                        this.emit(body, tile, [x, y, z], false)
                    });
                }
                if !covers(tile) {
                    let bottom = this.out.binary(Op::MinU, below, height);
                    this.repeat(y, bottom, pack.pack[1], |this, y| {
                        this.repeat(covered, width, pack.pack[0], |this, x| {
                            this.emit(body, pack, [x, y, z], !covers(pack));
                        });
                    });
                }
            });
        });
    }

    /// A loop from `start` while below `end`.
    fn repeat(&mut self, start: Value, end: Value, step: u32, body: impl FnOnce(&mut Self, Value)) {
        let bounds = self.out.func.as_const(start).zip(self.out.func.as_const(end));
        if bounds.is_some_and(|(start, end)| start < end && end - start <= step.into()) {
            return body(self, start);
        }
        let [again, after] = [(); 2].map(|()| self.out.func.add_block());
        let go_on = |out: &mut Builder, counter: Value| {
            let more = out.icmp(IntCmp::LtU, counter, end);
            let edge = Edge { to: again, args: [counter][..].into() };
            out.func[out.block].exit = Exit::Branch(more, [edge, after.into()]);
        };
        // No extent is 0.
        if self.out.func.as_const(start) == Some(0) && self.extent.contains(&end) {
            self.out.jump(again, &[start]);
        } else {
            go_on(&mut self.out, start);
        }
        self.out.block = again;
        let counter = self.out.func.add_param(again, Type::I64);
        body(self, counter);
        self.out.pos = Default::default();
        let next = self.out.binary_const(Op::Add, counter, step.into());
        go_on(&mut self.out, next);
        self.out.block = after;
    }

    /// One tile, whose first work-item is `at` along the tile's own axes.
    fn emit(&mut self, body: &Body, tile: Tile, at: [Value; 3], masked: bool) {
        let Body { region, order, uniforms } = body;
        let mut local_id = at;
        tile.dims.iter().zip(at).for_each(|(&dim, id)| local_id[dim as usize] = id);
        let global_id =
            [0, 1, 2].map(|dim| self.out.binary(Op::Add, self.origin[dim], local_id[dim]));
        let item = if self.geometry.has_barriers { self.place(tile, at) } else { self.frame.item };
        let params = [&Frame { item, ..self.frame }.values()[..], uniforms].concat();
        let mask = masked.then(|| self.inside(tile, at));

        let shapes: Vec<_> = region.uniforms.iter().map(|kept| kept.shape).collect();
        let analysis =
            &Analysis::of_tile(&region.func, order, tile, self.geometry.start(tile), &shapes);
        let source = Source {
            func: &region.func,
            order,
            analysis,
            facts: self.geometry.facts,
            target: self.target,
        };
        widen(
            source,
            &Position { params: &params, local_id, global_id, mask },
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

//! Chooses how work-items map to lanes and packs. No choice changes a result.

mod cost;

use super::Target;
use super::analysis::Analysis;
use super::flow::Order;
use super::geometry::Geometry;
use super::interior::Interior;
use super::regions::Region;
use super::rewrite::instructions;
use super::tile::Tile;
use super::widen::Source;
use crate::ir::cfg::{Cfg, Dominators};
use crate::ir::loops::Loops;
use crate::ir::{AtomicOp, Function, Op, Query};
use cost::Model;

/// The most packs in a tile, and the most instructions that they may add up to.
const MAX_PACKS: u32 = 16;
const MAX_INSTRUCTIONS: usize = 6000;
/// The private memory of a tile should stay in the second-level cache.
const MAX_TILE_BYTES: u64 = 256 << 10;
/// What a size that is only known at run time is taken to be.
const UNKNOWN_SPAN: u64 = 1000;

/// How the work-items go through one region.
pub struct Plan {
    pub tile: Tile,
    pub interior: Option<Interior>,
    /// Tiles follow one another along y first.
    pub by_columns: bool,
}

impl Plan {
    pub fn new(
        region: &Region,
        pack: Tile,
        geometry: Geometry,
        bytes_per_item: u64,
        target: Target,
    ) -> Self {
        if target.lanes == 1 {
            return Self { tile: pack, interior: None, by_columns: false };
        }
        let interior = Interior::of(region, pack, geometry);
        let usual = interior.as_ref().map_or(region, |interior| &interior.region);
        let (tile, by_columns) =
            choose_tile(usual, interior.is_some(), pack, geometry, bytes_per_item, target);
        Self { tile, interior: interior.filter(|_| tile.items() > 1), by_columns }
    }
}

/// Why work-items should not be SIMD lanes, if they should not.
pub fn reason_for_one_lane(
    func: &Function,
    geometry: Geometry,
    target: Target,
) -> Option<&'static str> {
    if geometry.has_sub_groups {
        return None;
    }
    if target.lanes == 1 {
        return Some("quick compile");
    }
    if geometry.items().is_some_and(|items| items <= 2)
        || (!geometry.fused && geometry.items().is_none())
    {
        return Some("too few work-items");
    }
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    // Loads would wait longer for the masked stores before them than the lanes save.
    if geometry.has_barriers && loops.all.is_empty() && geometry.items() < Some(5) {
        return Some("too few work-items");
    }
    let (mut as_written, mut as_lanes) = (0.0, 0.0);
    let registers = |bytes: u32| f64::from(bytes.div_ceil(target.register_bytes).max(1));
    for &block in &cfg.order {
        let weight = cost::frequency(loops.depth(block));
        for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
            let exchanges =
                matches!(inst.op, Op::Atomic(AtomicOp::Exchange | AtomicOp::CompareExchange, ..));
            if exchanges && loops.depth(block) > 0 {
                // A lane that holds a lock would wait for ever for the lanes that spin on it.
                return Some("it retries an atomic exchange");
            }
            let ty = if let Op::Store(_) = inst.op { func[inst.args[1]].ty } else { inst.ty };
            let per_item = f64::from(ty.lanes) * registers(ty.elem.bytes() * target.lanes)
                / f64::from(target.lanes);
            let (written, lanes) = match inst.op {
                Op::Extract(_) | Op::Shuffle(_) => (1.0, 0.0),
                Op::Build => (f64::from(ty.lanes), 0.0),
                Op::Splat => (0.25, 0.0),
                _ if !ty.is_vector() => (if ty.elem.is_float() { 1.0 } else { 0.25 }, per_item),
                Op::Load(_) | Op::Store(_) => {
                    (registers(ty.bytes()), per_item * f64::from(1 + ty.lanes.ilog2()))
                }
                // So many components of so many work-items do not fit in the registers.
                _ if ty.lanes >= 8 => (registers(ty.bytes()), 1.5 * per_item),
                _ => (registers(ty.bytes()), per_item),
            };
            as_written += weight * written;
            as_lanes += weight * lanes;
        }
    }
    let has_vectors = instructions(func).any(|inst| inst.ty.is_vector());
    (has_vectors && as_written <= as_lanes).then_some("its own vectors fill the registers")
}

/// The dimensions and the shape of a pack: lanes go where neighbours in memory are.
pub fn choose_pack(func: &Function, geometry: Geometry, lanes: u32, target: Target) -> Tile {
    if geometry.has_sub_groups {
        return Tile { pack: [lanes, 1], ..Tile::ONE };
    }
    let asks = |dim| {
        instructions(func).any(|inst| matches!(inst.op, Op::WorkItem(Query::LocalId | Query::GlobalId, asked) if asked == dim))
    };
    let span = |dim| geometry.span(dim).unwrap_or(if asks(dim) { UNKNOWN_SPAN } else { 1 });
    let pack_along = |x: u8| {
        let mut dims = [0, 1, 2];
        dims.sort_by_key(|&dim| (dim != x, span(dim) == 1));
        let width = if span(dims[1]) > 1 {
            span(x).min(lanes.into()).next_power_of_two() as u32
        } else {
            lanes
        };
        Tile { dims, pack: [width, lanes / width], packs: [1, 1] }
    };
    let packs: Vec<_> = (0..3).filter(|&dim| span(dim) > 1).map(pack_along).collect();
    if packs.len() < 2 || lanes == 1 {
        return packs.first().copied().unwrap_or_else(|| pack_along(0));
    }
    let cycles = |pack: Tile| {
        let model = examine(func, pack, geometry, target, Model::new);
        let padding = |axis: usize| {
            let span = span(pack.dims[axis]);
            span.next_multiple_of(pack.pack[axis].into()) as f64 / span as f64
        };
        model.cycles([1, 1]) * padding(0) * padding(1)
    };
    cheapest(packs.into_iter().map(|pack| (pack, cycles(pack))))
}

/// Whether one work-item at a time is quicker, as it is when lanes walk lists of uneven length.
pub fn gathers_in_vain(func: &Function, pack: Tile, geometry: Geometry, target: Target) -> bool {
    if geometry.has_barriers || geometry.has_sub_groups {
        return false;
    }
    let cost = |tile| {
        examine(func, tile, geometry, target, |source| {
            let is_uneven = source.analysis.flow.divergent.values().any(|&divergent| divergent);
            (is_uneven || tile.lanes() == 1)
                .then(|| Model::new(source).cycles([1, 1]) / tile.items() as f64)
        })
    };
    cost(pack).is_some_and(|as_lanes| cost(pack.with_one_lane()) < Some(0.8 * as_lanes))
}

/// Shows `look` a whole kernel as a tile would run it.
pub fn examine<T>(
    func: &Function,
    tile: Tile,
    geometry: Geometry,
    target: Target,
    look: impl FnOnce(Source) -> T,
) -> T {
    let order = &Order::new(func);
    let analysis = &Analysis::of_tile(func, order, tile, geometry.start(tile), &[]);
    look(Source { func, order, analysis, facts: geometry.facts, target })
}

/// Several packs at once hide latency and share what is the same in their rows or columns, until
/// the registers run out. Also gives [`Plan::by_columns`].
fn choose_tile(
    region: &Region,
    has_edges: bool,
    pack: Tile,
    geometry: Geometry,
    bytes_per_item: u64,
    target: Target,
) -> (Tile, bool) {
    let span = |axis: usize| geometry.span(pack.dims[axis]);
    let size = instructions(&region.func).count();
    let asks_y = instructions(&region.func)
        .any(|inst| matches!(inst.op, Op::WorkItem(_, dim) if dim == pack.dims[1]));
    let allowed = |tile: &Tile| {
        let fits = |axis: usize| span(axis).is_none_or(|span| span >= tile.extent()[axis].into());
        let shared_out = !geometry.fused
            || geometry
                .items()
                .is_none_or(|items| items >= target.least_boxes * tile.items() as u64);
        (fits(0) || tile.packs[0] == 1)
            && (tile.packs[1] == 1 || (fits(0) && fits(1) && (asks_y || span(1).is_some())))
            && (tile.packs[1] == 1 || !geometry.has_sub_groups)
            // Rows of packs must be a known distance apart in the arrays.
            && (tile.packs[1] == 1 || !geometry.has_barriers || span(0).is_some())
            && tile.pack_count() as u32 <= MAX_PACKS
            && size * tile.pack_count() <= MAX_INSTRUCTIONS
            && (geometry.has_barriers || bytes_per_item * tile.items() as u64 <= MAX_TILE_BYTES)
            && shared_out
    };
    let counts = [1, 2, 4, 8];
    let mut tiles: Vec<_> = counts
        .iter()
        .flat_map(|&y| counts.map(|x| pack.with_packs([x, y])))
        .filter(allowed)
        .collect();
    if tiles.len() < 2 {
        return (pack, false);
    }
    tiles.sort_by_key(|tile| tile.pack_count());

    let (func, order) = (&region.func, &Order::new(&region.func));
    let analyse = |tile| region.analyse(order, tile, geometry);
    // Two packs each way show what differs between rows and between columns.
    let probe = pack.with_packs(
        [0, 1].map(|axis| tiles.iter().map(|tile| tile.packs[axis].min(2)).max().unwrap()),
    );
    let analysis = &analyse(probe);
    let model = Model::new(Source { func, order, analysis, facts: geometry.facts, target });
    let single = model.cycles([1, 1]);
    let per_pack = |tile: Tile| {
        let covered = |axis: usize| {
            let (span, size) = (span(axis).unwrap_or(UNKNOWN_SPAN), u64::from(tile.extent()[axis]));
            let range = geometry.facts.query(Query::GlobalSize, pack.dims[axis]);
            let at_edge =
                if has_edges { size as f64 / range.unwrap_or(UNKNOWN_SPAN) as f64 } else { 0.0 };
            let whole = (span - span % size) as f64 / span as f64;
            if tile.packs[axis] == 1 { 1.0 } else { whole.min(1.0 - at_edge.min(1.0)) }
        };
        let share = covered(0) * covered(1);
        share * model.cycles(tile.packs) / tile.pack_count() as f64 + (1.0 - share) * single
    };
    let best = cheapest(tiles.into_iter().map(|tile| (tile, per_pack(tile))));
    // Packs of one lane have no masks.
    let tile = if pack.lanes() == 1 && analyse(best).has_splits(order) { pack } else { best };
    (tile, geometry.fused && probe.packs[1] > 1 && model.rereads_columns(tile.packs))
}

/// A later choice must be clearly better: it is the longer or the less usual code.
fn cheapest(choices: impl Iterator<Item = (Tile, f64)>) -> Tile {
    choices.reduce(|best, next| if next.1 < 0.94 * best.1 { next } else { best }).unwrap().0
}

//! Scalar IR to lane IR: one work-item's code becomes that of a whole group.
//!
//! `addresses` exposes strides, and `bind` places the kernel's objects in memory. `regions` cuts it
//! at its barriers. For each region, `interior` makes a version without guards, `plan` chooses a
//! tile of work-items, `analysis` finds how values and branches differ within that tile, `widen`
//! emits it, and `drive` loops over the tiles.

mod addresses;
mod analysis;
mod arena;
mod bind;
mod constants;
mod counters;
mod drive;
mod facts;
mod flow;
mod geometry;
mod groups;
mod interior;
mod plan;
mod regions;
mod report;
mod rewrite;
mod schedule;
mod shape;
mod specialise;
mod sub_groups;
mod tallies;
#[cfg(test)]
mod tests;
mod tile;
mod walks;
mod widen;

pub use arena::Arena;
pub use constants::Constants;
pub use facts::{ArgFact, Facts};
pub use report::{AccessKind, Report};
pub use specialise::{ignores_groups, specialise};
pub use tallies::tallies;

use crate::base::error::Result;
use crate::ir::{Function, Module, Param, SUB_GROUP_SIZE};
use crate::{ensure, opt};
use geometry::Geometry;
use opencl_sys::CL_OUT_OF_RESOURCES;
use plan::Plan;
use walks::Walks;

/// The machine that the lanes are for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The work-items in a pack. With 1, the code is made as quickly as can be.
    pub lanes: u32,
    pub register_bytes: u32,
    pub registers: u32,
    /// A fused launch should have at least this many tiles, for the threads to share.
    pub least_boxes: u64,
}

/// What a specialised function belongs to.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub module: &'a Module,
    pub constants: &'a Constants,
    pub facts: &'a Facts,
    /// What [`specialise`] gave.
    pub fused: bool,
}

pub struct Coalesced {
    /// An [`Entry`](crate::ir::abi::Entry).
    pub func: Function,
    pub arena: Arena,
    /// The extent of a tile, by the kernel's dimension.
    pub granule: [u64; 3],
    pub report: Report,
}

pub fn coalesce(mut func: Function, kernel: &Kernel, target: Target) -> Result<Coalesced> {
    let has_barriers = regions::has_barriers(&func);
    let has_sub_groups = sub_groups::are_used(&func);
    let geometry =
        Geometry { facts: kernel.facts, fused: kernel.fused, has_barriers, has_sub_groups };
    let mut report = Report {
        one_lane: plan::reason_for_one_lane(&func, geometry, target),
        ..Report::default()
    };
    let lanes = match report.one_lane {
        Some(_) => 1,
        None if has_sub_groups => SUB_GROUP_SIZE,
        None => target.lanes,
    };

    let original = (lanes > 1).then(|| func.clone());
    let (mut arena, is_interleaved) = lay_out(&mut func, kernel, geometry, lanes);
    let private = arena.bytes_per_item();
    ensure!(
        private < Facts::SMALL,
        CL_OUT_OF_RESOURCES,
        "{} needs {private} bytes of private memory",
        func.name
    );
    let mut pack = plan::choose_pack(&func, geometry, lanes, target);
    if lanes > 1 && !is_interleaved && plan::gathers_in_vain(&func, pack, geometry, target) {
        report.one_lane = Some("its lanes would mostly wait for gathers");
        pack = pack.with_one_lane();
        // One lane indexes with 64 bits at no cost, and needs no narrowed addresses.
        func = original.expect("there were several lanes");
        arena = lay_out(&mut func, kernel, geometry, 1).0;
    }
    if pack.lanes() > 1
        && plan::examine(&func, pack, geometry, target, Walks::find).apply(&mut func)
    {
        simplify_bound(&mut func);
        groups::pack_narrow_accesses(&mut func);
        opt::canonical_loops(&mut func);
    }

    let regions = regions::split(func, &mut arena);
    let plan = |region: &regions::Region| {
        let once = has_barriers && region.is_uniform();
        (!once).then(|| Plan::new(region, pack, geometry, private, target))
    };
    let plans: Vec<_> = regions.all.iter().map(plan).collect();
    let first = plans[0].as_ref().map_or(pack, |plan| plan.tile);
    arena.places = geometry.places(first);

    let mut func = drive::drive(&regions, &plans, geometry, &arena, target, &mut report);
    opt::tidy(&mut func);
    if lanes > 1 {
        schedule::sink_into_branches(&mut func);
        schedule::sink_to_uses(&mut func);
    }
    Ok(Coalesced { func, arena, granule: first.granule(), report })
}

/// Places the kernel's objects in memory. Also gives whether a private one is stored lane by lane.
fn lay_out(func: &mut Function, kernel: &Kernel, geometry: Geometry, lanes: u32) -> (Arena, bool) {
    let (mut arena, mut is_interleaved) = (Arena::default(), false);
    if lanes > 1 {
        opt::scalarise(func);
        let interleaved = addresses::narrow_addresses(func, kernel, lanes);
        is_interleaved = !interleaved.elements.is_empty();
        bind::bind(func, kernel, &interleaved, &mut arena);
        if geometry.is_one_row() {
            sub_groups::lay_in_one_row(func, kernel.facts);
        }
        simplify_bound(func);
        groups::pack_narrow_accesses(func);
    } else {
        bind::bind(func, kernel, &Default::default(), &mut arena);
    }
    opt::canonical_loops(func);
    (arena, is_interleaved)
}

fn normalise(func: &mut Function) {
    simplify_bound(func);
    opt::canonical_loops(func);
}

/// Simplifies a function whose parameters are no longer the kernel's.
fn simplify_bound(func: &mut Function) {
    let params: Vec<_> =
        func.params().iter().map(|&param| (String::new(), Param::Value(func[param].ty))).collect();
    let globals = &Default::default();
    opt::simplify(
        func,
        &opt::Context { globals, params: &params, disjoint: false, query_max: &|_, _| u64::MAX },
    );
}

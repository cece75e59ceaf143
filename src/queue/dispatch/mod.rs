//! Runs a kernel: deals its work-items out to the calling thread and the pool, and changes to fast
//! code midway if the launch proves heavy.

mod deal;
mod describe;
mod direct;
mod tally;
mod tiling;

pub use direct::run_on;

use crate::base::error::{Error, Result};
use crate::base::pool;
use crate::builtins::host::HostState;
use crate::ensure;
use crate::ir::abi::ImageDescriptor;
use crate::runtime::arena::Arena;
use crate::runtime::compile::{Tier, Variant};
use crate::runtime::executable::{Compiled, Executable, Lowered};
use crate::runtime::fault::{self, Fault};
use describe::Block;
use opencl_sys::CL_OUT_OF_RESOURCES;
use smallvec::SmallVec;
use std::ops::ControlFlow;
use std::time::Instant;
use tiling::{Region, Tiling};

/// Fused code takes rows no longer than this.
const LONGEST_ROW: u64 = 1 << 30;

/// An unused dimension has offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// If one is 0, nothing runs. Their product is below 2^64.
    pub size: [u64; 3],
    /// The caller puts `reqd_work_group_size` here; `None` leaves the choice open. Where it does not
    /// divide `size`, the last groups are partial.
    pub local: Option<[u64; 3]>,
}

impl NdRange {
    pub fn is_divided_by(&self, local: [u64; 3]) -> bool {
        (0..3).all(|axis| self.size[axis].is_multiple_of(local[axis]))
    }
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar, vector or struct.
    Bytes(SmallVec<[u8; 32]>),
    /// A null buffer has address and size 0.
    Buffer { address: u64, size: u64 },
    /// Shared virtual memory, with the address and size of its allocation if that is ours.
    Pointer { address: u64, span: Option<(u64, u64)> },
    /// This many bytes of local memory.
    Local(u64),
    /// `size` is how many bytes the texels span.
    Image { descriptor: ImageDescriptor, size: u64 },
    /// The bits of `abi::sampler`.
    Sampler(u32),
}

/// Compiles the kernel if need be, runs it on at most `threads` threads, this one among them, and
/// writes what it printed. The arguments must suit its parameters, and their memory must stay
/// valid until this returns. A fault in the kernel gives `CL_OUT_OF_RESOURCES`.
pub fn run(
    executable: &Executable,
    range: NdRange,
    arguments: &[Argument],
    threads: usize,
) -> Result<()> {
    with_launch(executable, range, arguments, threads, |launch| launch.run())
}

fn with_launch(
    executable: &Executable,
    range: NdRange,
    arguments: &[Argument],
    threads: usize,
    mut run: impl FnMut(&Launch) -> Result<()>,
) -> Result<()> {
    if range.size.contains(&0) {
        return Ok(());
    }
    let name = executable.name();
    pool::isolated(|| {
        let kernel = executable.lowered()?;
        let local = range
            .local
            .unwrap_or_else(|| describe::default_group(range.size, kernel.private_bytes));
        let host_state = &HostState::default();
        let threads = threads.max(1);
        let mut run = |region| {
            run(&Launch { name, kernel, range, region, local, arguments, threads, host_state })
        };
        let whole = Region { origin: [0; 3], extent: range.size };
        let result = if kernel.ignores_groups || range.is_divided_by(local) {
            run(whole)
        } else {
            whole.split_by_group_size(local).try_for_each(run)
        };
        host_state.flush();
        result
    })?
}

/// The local size that `run` chooses if it is given none.
pub fn default_group(executable: &Executable, size: [u64; 3]) -> Result<[u64; 3]> {
    pool::isolated(|| Ok(describe::default_group(size, executable.lowered()?.private_bytes)))?
}

/// A launch, or a part of one whose groups all have the same size.
#[derive(Clone, Copy)]
struct Launch<'a> {
    name: &'a str,
    kernel: &'a Lowered,
    range: NdRange,
    region: Region,
    /// As enqueued.
    local: [u64; 3],
    arguments: &'a [Argument],
    threads: usize,
    host_state: &'a HostState,
}

impl Launch<'_> {
    fn run(&self) -> Result<()> {
        let mut facts = describe::facts(self);
        tally::offer(self, &mut facts);
        let group_items = if self.kernel.ignores_groups { 1 } else { self.local.iter().product() };
        let first = self.kernel.select(&facts, self.region.items().div_ceil(group_items))?;
        let tiling = self.tiling(&first, self.region);
        let began = Instant::now();
        let mut fast = None;
        let mut cost = None;
        let mut watcher = |time_left: f64| {
            let cost = cost.get_or_insert_with(|| self.kernel.promotion_cost().as_secs_f64() * 1e9);
            // The time spent counts too, for a launch that always seems nearly done. The first
            // tiles run on cold code and pages, so an expensive compile waits for more of them.
            let spent = began.elapsed().as_secs_f64() * 1e9;
            if time_left + spent < *cost || time_left < *cost / 2.0 || spent < *cost / 32.0 {
                return ControlFlow::Continue(());
            }
            *cost = f64::INFINITY;
            fast = self
                .kernel
                .promote(&facts)
                .filter(|fast| fast.variant.fused == first.variant.fused);
            if fast.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let watcher = (first.tier == Tier::Quick).then_some(&mut watcher as deal::Watcher);
        let (done, pace) = self.deal(&first, &tiling, first.pace(&facts), watcher)?;
        match fast {
            Some(fast) => self.finish(&first, &fast, tiling.regions(done..tiling.count())),
            None => {
                self.kernel.record(&first, facts, began.elapsed(), pace);
                Ok(())
            }
        }
    }

    /// Runs what quick code has left. Fast code starts at multiples of its granule.
    fn finish(
        &self,
        quick: &Compiled,
        fast: &Compiled,
        left: impl Iterator<Item = Region>,
    ) -> Result<()> {
        for region in left {
            let (fringes, core) = region.align(self.granule(&fast.variant));
            let parts = fringes.into_iter().map(|fringe| (quick, fringe));
            for (compiled, part) in parts.chain(core.map(|core| (fast, core))) {
                self.deal(compiled, &self.tiling(compiled, part), None, None)?;
            }
        }
        Ok(())
    }

    fn group_size(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.local[axis].min(self.region.extent[axis]))
    }

    fn granule(&self, variant: &Variant) -> [u64; 3] {
        if variant.fused { variant.granule } else { self.local }
    }

    fn tiling(&self, compiled: &Compiled, region: Region) -> Tiling {
        let mut tile = self.granule(&compiled.variant);
        if compiled.variant.fused && compiled.tier == Tier::Quick {
            // Small enough to be a cheap sample, and square so that fast code, whichever way its
            // lanes run, can take over close to where this stops.
            let items = 1 << (self.region.items() / 1024).clamp(1, 256).ilog2();
            let height = region.extent[1].min(16).min(items);
            let wanted = [items / height, height, 1];
            tile = [0, 1, 2].map(|axis| wanted[axis].next_multiple_of(tile[axis]));
        }
        Tiling::new(region, tile)
    }

    /// Gives how many tiles have run, and the pace. Paces are nanoseconds for a work-item.
    fn deal(
        &self,
        compiled: &Compiled,
        tiling: &Tiling,
        pace: Option<f64>,
        watcher: Option<deal::Watcher>,
    ) -> Result<(u64, f64)> {
        let variant = &compiled.variant;
        ensure!(
            variant.code.frame_size() <= pool::STACK_BYTES / 2,
            CL_OUT_OF_RESOURCES,
            "'{}' needs more than {} bytes of stack",
            self.name,
            pool::STACK_BYTES / 2
        );
        let arena_size = variant.arena_size(self.local.iter().product());
        let block = Block::new(self, arena_size);
        let items = tiling.items_per_tile() as f64;
        let plan = deal::Plan {
            count: tiling.count(),
            threads: self.threads,
            pace: pace.map(|pace| pace * items),
            unbounded: variant.has_long_loops,
            row: tiling.counts[0],
        };
        let tallies = tally::Tallies::new(self, variant);
        let run = |tiles| {
            let mut arena = Arena::new(block.arena_size)?;
            tallies.with_own(&block, |launch, block| {
                let mut regions = tiling.regions(tiles);
                regions.try_for_each(|region| launch.run_region(variant, block, &mut arena, region))
            })
        };
        let outcome = deal::deal(&plan, run, watcher)?;
        tallies.add_up();
        Ok((outcome.done, outcome.pace / items))
    }

    fn run_region(
        &self,
        variant: &Variant,
        block: &Block,
        arena: &mut Arena,
        region: Region,
    ) -> Result<()> {
        let Region { origin, extent } = region;
        let step = if variant.fused { [LONGEST_ROW, extent[1], extent[2]] } else { self.local };
        let first = [0, 1, 2].map(|axis| origin[axis] / self.local[axis]);
        let [columns, rows, planes] = [0, 1, 2].map(|axis| extent[axis].div_ceil(step[axis]));
        let (entry, worker) = (variant.code.entry(), arena.worker());
        let outcome = fault::guarded(variant.code.range(), |guard| {
            // The group, first id and extent of the box that has this number along an axis.
            let place = |axis: usize, number: u64| {
                let skipped = number * step[axis];
                let id = self.range.offset[axis].wrapping_add(origin[axis] + skipped);
                [first[axis] + number, id, step[axis].min(extent[axis] - skipped)]
            };
            // SAFETY: the arena starts with a `Worker`, which only this thread uses.
            let set = |axis: usize, [group, id, size]: [u64; 3]| unsafe {
                (*worker).group[axis] = group;
                (*worker).origin[axis] = id;
                (*worker).extent[axis] = size;
            };
            let launch = block.launch();
            for z in 0..planes {
                set(2, place(2, z));
                for y in 0..rows {
                    set(1, place(1, y));
                    for x in 0..columns {
                        set(0, place(0, x));
                        // SAFETY: the block and the arena were made for this code, whose facts
                        // hold, and the caller of `run` keeps the arguments' memory alive.
                        unsafe { guard.call(entry, launch, worker) }?;
                    }
                }
            }
            Ok(())
        });
        outcome.map_err(|fault| self.explain(variant, fault))
    }

    #[cold]
    fn explain(&self, variant: &Variant, fault: Fault) -> Error {
        let module = &self.kernel.flat.module;
        let place = variant.code.position(fault.instruction).and_then(|pos| {
            Some(format!(" at {}:{}", module.files.get(pos.file as usize)?, pos.line))
        });
        let address = fault.address as u64;
        let buffers =
            self.arguments.iter().zip(&module.params).filter_map(|(argument, (name, _))| {
                describe::span(argument)
                    .map(|(start, size)| (name, address.wrapping_sub(start) as i64, start, size))
            });
        let nearest = buffers.min_by_key(|&(_, offset, ..)| offset.unsigned_abs());
        let hint = match nearest.filter(|&(_, offset, ..)| offset.unsigned_abs() < 1 << 36) {
            Some((name, _, 0, _)) => format!("; the argument '{name}' is null"),
            Some((name, offset, _, size)) => {
                format!(", which is offset {offset} from '{name}' of {size} bytes")
            }
            None => String::new(),
        };
        let (name, place) = (self.name, place.unwrap_or_default());
        let reason =
            format!("kernel '{name}' made a bad access{place} to address {address:#x}{hint}");
        Error::new(CL_OUT_OF_RESOURCES, reason)
    }
}

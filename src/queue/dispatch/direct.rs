//! Runs a launch on code of the caller's choice, for checked execution and to compare back ends.

use super::describe::{self, Block};
use super::tiling::Tiling;
use super::{Argument, NdRange, tally, with_launch};
use crate::base::error::Result;
use crate::coalesce::Facts;
use crate::runtime::arena::Arena;
use crate::runtime::compile::{FlatKernel, Variant};
use crate::runtime::executable::Executable;
use std::borrow::Borrow;

/// Like [`run`](super::run), on this thread alone and in chunks of `tiles_at_once` groups or fused
/// tiles. `compile` is given all that is true of the launch, and may assume any part of it.
pub fn run_on<V: Borrow<Variant>>(
    executable: &Executable,
    range: NdRange,
    arguments: &[Argument],
    tiles_at_once: u64,
    mut compile: impl FnMut(&FlatKernel, Facts) -> Result<V>,
) -> Result<()> {
    with_launch(executable, range, arguments, 1, |launch| {
        let mut facts = describe::facts(launch);
        tally::offer(launch, &mut facts);
        let variant = compile(&launch.kernel.flat, facts)?;
        let variant = variant.borrow();
        let block = Block::new(launch, variant.arena_size(launch.local.iter().product()));
        let mut arena = Arena::new(block.arena_size)?;
        let tiling = Tiling::new(launch.region, launch.granule(variant));
        let tallies = tally::Tallies::new(launch, variant);
        tallies.with_own(&block, |launch, block| {
            (0..tiling.count())
                .step_by(tiles_at_once as usize)
                .flat_map(|first| tiling.regions(first..tiling.count().min(first + tiles_at_once)))
                .try_for_each(|region| launch.run_region(variant, block, &mut arena, region))
        })?;
        tallies.add_up();
        Ok(())
    })
}

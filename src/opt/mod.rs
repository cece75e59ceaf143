//! The optimiser. Its passes serve scalar IR and lane IR, and so every back end.
//!
//! No pass changes the bits of a result, recurses on its input, or takes much more than linear time.

pub mod alias;
mod branches;
mod canonical;
mod clean;
mod copies;
mod edit;
mod effects;
pub mod estimate;
mod exits;
mod fold;
mod forward;
mod hoist;
mod inline;
mod reducible;
mod scalarise;
mod slots;
mod spaces;
#[cfg(test)]
mod tests;
mod thread;
mod unroll;

pub use canonical::canonical_loops;
pub use reducible::make_reducible;

use crate::base::error::Result;
use crate::ir::{Function, Global, GlobalId, Module, Param, Query, ssa};
use cranelift_entity::PrimaryMap;
use effects::Memory;

/// How often passes that feed each other are repeated at most.
const ROUNDS: usize = 8;

/// What the passes know of the kernel and of the launches that it will serve.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub globals: &'a PrimaryMap<GlobalId, Global>,
    /// One for each parameter of the entry block.
    pub params: &'a [(String, Param)],
    /// The memory of no buffer or image argument overlaps another's.
    pub disjoint: bool,
    /// The greatest value that a work-item query can give in a dimension.
    pub query_max: &'a dyn Fn(Query, u8) -> u64,
}

impl<'a> Context<'a> {
    /// Holds for any function and any launch.
    fn general(globals: &'a PrimaryMap<GlobalId, Global>) -> Self {
        Self { globals, params: &[], disjoint: false, query_max: &|_, _| u64::MAX }
    }
}

/// The kernel as one reducible function, without calls, variables, `Copy` or `Zero`.
pub fn flatten(module: &Module) -> Result<Function> {
    let context = &Context::general(&module.globals);
    let mut func = inline::inline_all(module, context)?;
    simplify(&mut func, context);
    promote_slots(&mut func, context);
    spaces::infer_spaces(&mut func, &module.globals, &module.params);
    copies::read_originals(&mut func);
    if copies::expand_copies(&mut func) {
        simplify(&mut func, context);
        promote_slots(&mut func, context);
    }
    spaces::infer_spaces(&mut func, &module.globals, &module.params);
    if make_reducible(&mut func) {
        simplify(&mut func, context);
    }
    inline::compact(&mut func);
    Ok(func)
}

/// Folds, numbers values, and removes dead code and needless blocks.
pub fn simplify(func: &mut Function, context: &Context) {
    for _ in 0..ROUNDS {
        if !(fold::fold(func, context) | clean::clean(func)) {
            break;
        }
    }
}

/// Everything, for the result of [`flatten`]. Values, blocks and slots are numbered afresh.
pub fn optimise(func: &mut Function, context: &Context) {
    simplify(func, context);
    promote_slots(func, context);
    remove_branches(func, context);
    let mut budget = unroll::BUDGET;
    for _ in 0..ROUNDS {
        if !unroll::unroll(func, &mut budget) {
            break;
        }
        simplify(func, context);
        promote_slots(func, context);
        remove_branches(func, context);
    }
    if forward::forward_memory(func, &Memory::of_work_item(func, context)) {
        simplify(func, context);
        remove_branches(func, context);
    }
    hoist::hoist_work_item(func, context);
    exits::postpone_counter_tests(func);
    inline::compact(func);
}

/// Makes scalars of every vector value, access and parameter, but for the entry block's.
pub fn scalarise(func: &mut Function) {
    if scalarise::split_vectors(func) {
        simplify(func, &Context::general(&PrimaryMap::new()));
    }
}

/// Resolves the variables of lane IR, simplifies it, and moves invariants out of its loops.
pub fn tidy(func: &mut Function) {
    let globals = PrimaryMap::new();
    let context = &Context::general(&globals);
    ssa::resolve(func);
    simplify(func, context);
    if hoist::hoist_lanes(func) {
        simplify(func, context);
    }
}

/// Promoting a slot that holds a pointer can free the slot that it points to.
fn promote_slots(func: &mut Function, context: &Context) {
    for _ in 0..ROUNDS {
        if !slots::promote(func) {
            break;
        }
        simplify(func, context);
    }
}

fn remove_branches(func: &mut Function, context: &Context) {
    for _ in 0..2 * ROUNDS {
        if !branches::convert_branches(func) && !thread::thread_jumps(func) {
            break;
        }
        simplify(func, context);
    }
}

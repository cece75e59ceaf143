//! The optimiser. Its passes serve scalar IR and lane IR, and so every back end.

pub mod alias;

use crate::base::error::Result;
use crate::ir::{Function, Global, GlobalId, Module, Param, Query, ssa};
use cranelift_entity::PrimaryMap;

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

pub fn flatten(module: &Module) -> Result<Function> {
    let mut func = module.functions[module.kernel].clone();
    ssa::resolve(&mut func);
    Ok(func)
}

pub fn simplify(_: &mut Function, _: &Context) {}
pub fn optimise(_: &mut Function, _: &Context) {}
pub fn scalarise(_: &mut Function) {}
pub fn canonical_loops(_: &mut Function) {}

pub fn tidy(func: &mut Function) {
    ssa::resolve(func);
}

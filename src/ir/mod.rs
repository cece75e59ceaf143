//! The intermediate representation: SSA with block parameters.
//!
//! One data structure serves two stages. *Scalar IR* describes one work-item; its vectors are the
//! source's own (`float4`). *Lane IR* describes a whole work-group; its vectors mostly hold one
//! work-item per lane. [`Op`] says which operations belong to which stage.

pub mod abi;
mod builder;
pub mod cfg;
mod collective;
pub mod eval;
mod function;
pub mod interpret;
pub mod loops;
mod module;
mod op;
pub mod ssa;
pub mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use collective::{Collective, Combine, SUB_GROUP_SIZE};
pub use function::{Args, Block, BlockData, Edge, Exit, Function, Inst, List, Pos, Slot, SlotData};
pub use function::{Value, Var};
pub use module::{FuncId, Global, GlobalId, Module, Param};
pub use op::{
    Access, AtomicOp, FloatCmp, HostFn, ImageField, IntCmp, Op, Order, Query, Scope, Space,
};
pub use types::{Elem, Type};
pub use verify::{verify, well_typed};

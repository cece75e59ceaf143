//! One kernel with everything that it reaches.

use super::{Function, Space, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "fn");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "g");

/// A variable outside private memory: a `local` array, a `constant` table, a string.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes; the rest are zero. Local variables have none.
    pub init: Vec<u8>,
    /// The eight bytes at each offset are an addend, to which that variable's address is added.
    pub pointers: Vec<(u64, GlobalId)>,
    /// Where it is, if it belongs to the program: every kernel sees what any has written there.
    pub address: Option<u64>,
}

/// How a kernel takes an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Param {
    /// A scalar or vector, as an IR parameter of that type.
    Value(Type),
    /// A struct or union: the `I64` address of its bytes, which are in `Space::Constant`.
    Bytes { size: u32, align: u32 },
    /// The `I64` address of global or constant memory, or 0.
    Buffer(Space),
    /// The `I64` address of local memory.
    Local,
    /// The `I64` address of an `ImageDescriptor`.
    Image,
    /// An `I32` of `abi::sampler` bits.
    Sampler,
}

#[derive(Clone, Debug)]
pub struct Module {
    /// None is recursive.
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub kernel: FuncId,
    /// One for each of the kernel's IR parameters, with its name in the source.
    pub params: Vec<(String, Param)>,
    /// The names that `Pos::file` indexes.
    pub files: Vec<Arc<str>>,
}

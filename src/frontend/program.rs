//! What the runtime sees of the front end: units, linked programs and their kernels.

use super::diagnostic::Diagnostics;
use super::options::Options;
use super::token::Tokens;
use crate::base::error::Result;
use crate::ir::{Module, Param, Space};
use std::sync::Arc;

/// One checked source.
#[derive(Debug)]
pub struct Unit {}

/// Parses and checks a preprocessed source. After `None`, `diagnostics` holds an error.
///
/// It recurses as deep as the source nests: call it on the compiler's own stack.
pub fn compile(_: &Tokens, _: &Options, _: &mut Diagnostics) -> Option<Unit> {
    None
}

/// Units whose names are resolved.
#[derive(Debug)]
pub struct Program {
    kernels: Vec<Kernel>,
}

/// Links an executable, or gives the text for the log. A library is just its list of units.
pub fn link(_: &[Arc<Unit>]) -> std::result::Result<Program, String> {
    Err("error: no linker yet\n".into())
}

/// Checks that units can form a library, which may leave names undefined but not define one twice.
pub fn check_library(_: &[Arc<Unit>]) -> std::result::Result<(), String> {
    Err("error: no linker yet\n".into())
}

impl Program {
    /// In the order of their definitions.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The IR of `kernels()[index]` and of all that it reaches. Call it on the compiler's stack.
    pub fn lower(&self, _index: usize) -> Result<Module> {
        crate::fail!(opencl_sys::CL_OUT_OF_RESOURCES, "no lowering yet")
    }
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// As `CL_KERNEL_ATTRIBUTES` gives them.
    pub attributes: String,
    pub required_size: Option<[u64; 3]>,
    pub size_hint: Option<[u64; 3]>,
    pub arguments: Vec<KernelArgument>,
    /// The size of its `local` variables and those of kernels that it calls, padding included.
    pub local_bytes: u64,
    /// The size of the private variables that it and its callees keep in memory.
    pub private_bytes: u64,
    /// Whether its unit was compiled with `-cl-kernel-arg-info`.
    pub has_argument_info: bool,
}

#[derive(Clone, Debug)]
pub struct KernelArgument {
    pub name: String,
    /// As `CL_KERNEL_ARG_TYPE_NAME` spells it: `uint*`, `float4`, `image2d_t`, `struct s`.
    pub type_name: String,
    pub param: Param,
    /// The size that `clSetKernelArg` must be given for a `Param::Value` or `Param::Bytes`.
    pub size: usize,
    /// What a pointer points to; `Global` for an image and `Private` for all else.
    pub space: Space,
    /// `Some` for images alone.
    pub image: Option<(ImageKind, ImageAccess)>,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

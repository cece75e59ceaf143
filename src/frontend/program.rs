//! What the runtime sees of the front end: linked programs and their kernels.

use super::link::{Item, Symbols};
use super::lower;
use super::tree::{FunctionId, Variable};
use crate::base::error::Result;
use crate::builtins;
use crate::ir::{Global, GlobalId, Module, Param, Space};
use cranelift_entity::PrimaryMap;

/// Units whose names are resolved.
#[derive(Debug)]
pub struct Program {
    pub(super) symbols: Symbols,
    pub(super) kernels: Vec<Kernel>,
    /// The function of each kernel.
    pub(super) entries: Vec<Item<FunctionId>>,
}

impl Program {
    /// In the order of their definitions.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The size of all variables in the `global` address space.
    pub fn global_bytes(&self) -> u64 {
        let size = |(item, variable): (Item<_>, &Variable)| {
            self.symbols.units[item.unit].types.stride(variable.ty)
        };
        self.symbols.global_variables().map(size).sum()
    }

    /// Has `allocate` make the variables that outlive a launch, and `address` say where each is.
    pub fn place_variables<M>(
        &self,
        allocate: impl FnOnce(&PrimaryMap<GlobalId, Global>) -> Result<M>,
        address: impl Fn(&M, GlobalId) -> u64,
    ) -> Result<Variables<M>> {
        let (globals, items) = lower::lasting_variables(&self.symbols);
        let memory = allocate(&globals)?;
        let addresses = items.into_iter().map(|(item, id)| (item, address(&memory, id))).collect();
        Ok(Variables { addresses, _memory: memory })
    }

    /// The IR of `kernels()[index]` and of all that it reaches. Call it on the compiler's stack.
    pub fn lower<M>(&self, index: usize, variables: &Variables<M>) -> Result<Module> {
        lower::lower(&self.symbols, &variables.addresses, self.entries[index], &self.kernels[index])
    }
}

/// A program's variables in memory. It must outlive the code of the program's kernels.
pub struct Variables<M> {
    addresses: lower::Addresses,
    _memory: M,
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

/// The required size, the hinted size and the hinted type.
pub(super) type Hints = (Option<[u64; 3]>, Option<[u64; 3]>, Option<String>);

impl Kernel {
    /// The sizes of memory are left for the linker to fill.
    pub(super) fn new(
        name: String,
        (required_size, size_hint, type_hint): Hints,
        arguments: Vec<KernelArgument>,
        has_argument_info: bool,
    ) -> Self {
        let sizes = |name, sizes: Option<_>| {
            sizes.map(|[x, y, z]: [u64; 3]| format!("{name}({x},{y},{z})"))
        };
        let texts = [
            sizes("reqd_work_group_size", required_size),
            sizes("work_group_size_hint", size_hint),
            type_hint.map(|ty| format!("vec_type_hint({ty})")),
        ];
        Self {
            name,
            attributes: texts.into_iter().flatten().collect::<Vec<_>>().join(" "),
            required_size,
            size_hint,
            arguments,
            local_bytes: 0,
            private_bytes: 0,
            has_argument_info,
        }
    }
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

impl From<builtins::ImageKind> for ImageKind {
    fn from(kind: builtins::ImageKind) -> Self {
        match kind {
            builtins::ImageKind::D1 => Self::Image1d,
            builtins::ImageKind::D1Buffer => Self::Image1dBuffer,
            builtins::ImageKind::D1Array => Self::Image1dArray,
            builtins::ImageKind::D2 => Self::Image2d,
            builtins::ImageKind::D2Array => Self::Image2dArray,
            builtins::ImageKind::D3 => Self::Image3d,
        }
    }
}

impl From<builtins::ImageAccess> for ImageAccess {
    fn from(access: builtins::ImageAccess) -> Self {
        match access {
            builtins::ImageAccess::Read => Self::ReadOnly,
            builtins::ImageAccess::Write => Self::WriteOnly,
            builtins::ImageAccess::ReadWrite => Self::ReadWrite,
        }
    }
}

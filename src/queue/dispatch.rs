//! Runs a kernel: deals its work-groups out to the calling thread and the pool.

use crate::base::error::Result;
use crate::fail;
use crate::ir::abi::ImageDescriptor;
use crate::runtime::executable::Executable;
use smallvec::SmallVec;

/// An unused dimension has offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// If one is 0, nothing runs.
    pub size: [u64; 3],
    /// Divides `size`. The caller puts `reqd_work_group_size` here; `None` leaves the choice open.
    pub local: Option<[u64; 3]>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar, vector or struct.
    Bytes(SmallVec<[u8; 32]>),
    /// A null buffer has address and size 0.
    Buffer { address: u64, size: u64 },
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
    _range: NdRange,
    _arguments: &[Argument],
    _threads: usize,
) -> Result<()> {
    fail!(opencl_sys::CL_OUT_OF_RESOURCES, "cannot launch {} yet", executable.name)
}

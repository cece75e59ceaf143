//! The memory that the driver and generated code share.

use super::Param;

/// Generated code: runs the work-items that `worker` names. Both blocks are 128-byte aligned.
pub type Entry = unsafe extern "C" fn(launch: *const Launch, worker: *mut Worker);

/// The head of a read-only block that all workers share. The arguments follow it, at the offsets
/// that [`layout_arguments`] gives. An unused dimension has size 1 and offset 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Launch {
    pub dimensions: u64,
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    pub local_size: [u64; 3],
    pub enqueued_local_size: [u64; 3],
    pub group_count: [u64; 3],
    /// The address of the [`HostCall`] that serves `Op::Host`.
    pub host_call: u64,
    /// For the host functions' own use, such as the buffer of `printf`.
    pub host_state: u64,
    /// The offsets from the [`Worker`] at which private memory ends, and the local arguments do.
    pub private_end: u64,
    pub arena_end: u64,
}

/// The head of a thread's arena, which holds local memory, private memory and values that live
/// across barriers from [`Worker::ARENA`] on.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Worker {
    /// The id of the group to run. Fused code does not read it.
    pub group: [u64; 3],
    /// The global id of the first work-item to run, the global offset included.
    pub origin: [u64; 3],
    /// How many work-items to run, none 0: the local size, or any box if the code is fused.
    pub extent: [u64; 3],
}

impl Worker {
    pub const ARENA: u64 = 128;
}

/// Runs host function `index` for each lane whose bit is set in `lanes`. Operand `k` of lane `i` is
/// `frame[k * HOST_FRAME_LANES + i]`, as zero-extended bits, and its result goes to `frame[i]`.
pub type HostCall =
    unsafe extern "C" fn(launch: *const Launch, index: u64, frame: *mut u64, lanes: u64);

pub const HOST_FRAME_LANES: usize = 16;
pub const HOST_FRAME_OPERANDS: usize = 8;

/// The layers of every image array, one-dimensional ones too, are `slice_pitch` apart. A size that
/// the image's type lacks is 1. The order and type are the API's `CL_` numbers.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageDescriptor {
    pub data: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub layers: u32,
    pub channel_order: u32,
    pub channel_type: u32,
}

/// The memory that a barrier fences, as OpenCL C's `CLK_*_MEM_FENCE` constants name it.
pub mod fence_flags {
    pub const LOCAL: u64 = 1;
    pub const GLOBAL: u64 = 2;
}

/// The bits of a sampler, which are the values of OpenCL C's `CLK_` constants.
pub mod sampler {
    pub const NORMALIZED_COORDS: u32 = 1;
    pub const ADDRESS_NONE: u32 = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    pub const ADDRESS_CLAMP: u32 = 4;
    pub const ADDRESS_REPEAT: u32 = 6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
}

/// Each argument's offset in the launch block, and the block's size.
///
/// Values, structs, samplers and image descriptors stand there themselves, and a buffer as its
/// address. A local argument is a `u64` offset from the [`Worker`], a multiple of 128, to memory
/// past the arena that the code itself needs.
pub fn layout_arguments(params: impl IntoIterator<Item = Param>) -> (Vec<usize>, usize) {
    let mut end = size_of::<Launch>();
    let place = |param| {
        let (size, align) = match param {
            Param::Value(ty) => (ty.bytes() as usize, ty.bytes() as usize),
            Param::Bytes { size, align } => (size as usize, align as usize),
            Param::Buffer(_) | Param::Local => (8, 8),
            Param::Image => (size_of::<ImageDescriptor>(), 8),
            Param::Sampler => (4, 4),
        };
        let offset = end.next_multiple_of(align);
        end = offset + size;
        offset
    };
    (params.into_iter().map(place).collect(), end)
}

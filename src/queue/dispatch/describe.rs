//! What a launch is, for the compiler (its facts) and for generated code (its block).

use super::Argument;
use crate::base::features::BUFFER_ALIGNMENT;
use crate::builtins::host;
use crate::coalesce::{ArgFact, Facts};
use crate::ir::Param;
use crate::ir::abi::{HostCall, Launch};
use smallvec::{SmallVec, smallvec};
use std::mem::offset_of;

/// The bounds of the size that a group aims for when the host names none.
const GROUP_ITEMS: (u64, u64) = (32, 256);
/// Such a group's work-items have at most this much private memory together.
const GROUP_PRIVATE_BYTES: u64 = 16 << 20;

/// A row along dimension 0 that fills SIMD registers if it can, or several rows if they are short.
/// It depends on neither the tier nor the machine, since results may depend on it.
pub fn default_group(size: [u64; 3], private_bytes: u64) -> [u64; 3] {
    let affordable = (GROUP_PRIVATE_BYTES / private_bytes.max(1)).max(1);
    let mut room =
        (size.iter().product::<u64>() / 8).clamp(GROUP_ITEMS.0, GROUP_ITEMS.1).min(affordable);
    size.map(|size| {
        let most = room.min(size);
        let mut candidates = (1..=most / 16).rev().map(|packs| packs * 16).chain((1..=most).rev());
        let chosen = candidates.find(|&items| size.is_multiple_of(items)).unwrap_or(1);
        room /= chosen;
        chosen
    })
}

/// All that is true of a launch.
pub(super) fn facts(launch: &super::Launch) -> Facts {
    let &super::Launch { kernel, ref range, local, arguments, .. } = launch;
    let has_whole_groups = !kernel.ignores_groups && launch.group_size() == local;
    let is_bounded = !arguments.iter().any(|it| matches!(it, Argument::Pointer { span: None, .. }));
    let end = |axis: usize| range.offset[axis].saturating_add(range.size[axis]);
    let mut spans: SmallVec<[(u64, u64); 16]> = arguments.iter().filter_map(span).collect();
    spans.sort_unstable();
    let fact = |(argument, param): (&Argument, &Param)| match (argument, param) {
        (Argument::Bytes(bytes), Param::Value(ty)) if ty.elem.is_int() && !ty.is_vector() => {
            ArgFact::Bits(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        }
        (Argument::Sampler(bits), _) => ArgFact::Bits((*bits).into()),
        (Argument::Image { descriptor, .. }, _) => ArgFact::Image {
            channel_order: descriptor.channel_order,
            channel_type: descriptor.channel_type,
        },
        _ => ArgFact::Unknown,
    };
    Facts {
        local_size: has_whole_groups.then(|| local.map(|items| items as u32)),
        global_size: (kernel.ignores_groups || range.is_divided_by(local)).then_some(range.size),
        dimensions: Some(range.dimensions as u8),
        no_offset: range.offset == [0; 3],
        small_ids: (0..3).all(|axis| end(axis) < Facts::SMALL - local[axis]),
        small_buffers: is_bounded && spans.iter().all(|&(_, size)| size < Facts::SMALL),
        disjoint: is_bounded && spans.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0),
        args: arguments.iter().zip(&kernel.params).map(fact).collect(),
    }
}

/// The address and size of an argument's global memory.
pub fn span(argument: &Argument) -> Option<(u64, u64)> {
    match *argument {
        Argument::Buffer { address, size } => Some((address, size)),
        Argument::Pointer { span, .. } => span,
        Argument::Image { descriptor, size } => Some((descriptor.data, size)),
        _ => None,
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; 128]);

/// A [`Launch`] and the arguments after it.
pub struct Block {
    lines: SmallVec<[Line; 4]>,
    /// What each thread needs, local arguments included.
    pub arena_size: u64,
}

impl Block {
    /// The code itself uses `arena_size` bytes of the arena.
    pub(super) fn new(launch: &super::Launch, arena_size: u64) -> Self {
        let &super::Launch { kernel, ref range, local, arguments, host_state, .. } = launch;
        let lines = smallvec![Line([0; 128]); kernel.block_size.div_ceil(size_of::<Line>())];
        let mut block = Self { lines, arena_size };
        let head = Launch {
            dimensions: range.dimensions.into(),
            global_size: range.size,
            global_offset: range.offset,
            local_size: launch.group_size(),
            enqueued_local_size: local,
            group_count: [0, 1, 2].map(|axis| range.size[axis].div_ceil(local[axis])),
            host_call: host::call as HostCall as usize as u64,
            host_state: std::ptr::from_ref(host_state) as u64,
            private_end: arena_size,
            arena_end: 0,
        };
        block.put(0, &head);
        for (argument, &offset) in arguments.iter().zip(&kernel.offsets) {
            match argument {
                Argument::Bytes(bytes) => block.put(offset, &bytes[..]),
                Argument::Buffer { address, .. } | Argument::Pointer { address, .. } => {
                    block.put(offset, address)
                }
                Argument::Image { descriptor, .. } => block.put(offset, descriptor),
                Argument::Sampler(bits) => block.put(offset, bits),
                Argument::Local(bytes) => {
                    let start = block.arena_size;
                    block.put(offset, &start);
                    block.arena_size =
                        start.saturating_add(bytes.next_multiple_of(BUFFER_ALIGNMENT));
                }
            }
        }
        let arena_end = block.arena_size;
        block.put(offset_of!(Launch, arena_end), &arena_end);
        block
    }

    pub fn launch(&self) -> *const Launch {
        self.lines.as_ptr().cast()
    }

    fn put<T: ?Sized>(&mut self, offset: usize, value: &T) {
        let size = size_of_val(value);
        assert!(offset + size <= size_of_val(&self.lines[..]), "an argument outgrew its parameter");
        // SAFETY: both ranges hold `size` bytes, and only generated code reads the block.
        unsafe {
            let target = self.lines.as_mut_ptr().cast::<u8>().add(offset);
            target.copy_from_nonoverlapping(std::ptr::from_ref(value).cast(), size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_group_divides_the_launch() {
        assert_eq!(default_group([1 << 20, 1, 1], 0), [256, 1, 1]);
        assert_eq!(default_group([1_000_000, 1, 1], 0), [160, 1, 1]);
        assert_eq!(default_group([1009, 1, 1], 0), [1, 1, 1]);
        assert_eq!(default_group([3, 1000, 1], 0), [3, 50, 1]);
        assert_eq!(default_group([1 << 20, 1, 1], 4 << 20), [4, 1, 1]);
    }
}

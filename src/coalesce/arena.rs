//! The layout of a worker's memory: its header, scratch space, what a group has once, and then
//! arrays of what each work-item has.

use crate::ir::abi::{HOST_FRAME_LANES, HOST_FRAME_OPERANDS, Worker};
use crate::ir::{Access, Builder, Op, SUB_GROUP_SIZE, Space, Value};

/// Where lanes go to be handled one at a time, as the frame of a host call does.
pub const SCRATCH: i64 = Worker::ARENA as i64;
pub const SCRATCH_ROW: i64 = 8 * HOST_FRAME_LANES as i64;
/// Stands in for the address of a scalar access that no lane wants.
pub const NOWHERE: i64 = SCRATCH + SCRATCH_ROW * HOST_FRAME_OPERANDS as i64;

/// What the sub-groups so far have combined.
pub const CARRY: i64 = NOWHERE + 128;

/// Real kernels overrun their local arrays slightly.
const MARGIN: u64 = 128;

/// The alias regions of the coalescer's own memory. Those of the kernel's objects follow.
pub mod region {
    pub const SCRATCH: u16 = 1;
    pub const KEPT_ONCE: u16 = 2;
    pub const KEPT_PER_ITEM: u16 = 3;
    pub const FIRST_FREE: u16 = 4;
}

pub fn access(region: u16) -> Access {
    Access { region, ..Access::plain(Space::Private) }
}

/// The first parameters of a bound kernel, and of each of its regions.
#[derive(Clone, Copy)]
pub struct Frame {
    pub launch: Value,
    pub worker: Value,
    /// The work-item's place in the arrays. The lanes of a pack have consecutive places.
    pub item: Value,
    /// The address of the first array.
    pub arrays: Value,
    /// The length of every array.
    pub places: Value,
}

impl Frame {
    pub const PARAMS: usize = 5;
    pub const ITEM: usize = 2;

    pub fn of(params: &[Value]) -> Self {
        let [launch, worker, item, arrays, places] = *params.first_chunk().unwrap();
        Self { launch, worker, item, arrays, places }
    }

    pub fn values(self) -> [Value; Self::PARAMS] {
        [self.launch, self.worker, self.item, self.arrays, self.places]
    }

    /// The start of the array that [`Arena::per_item`] put at `offset`.
    pub fn array(self, out: &mut Builder, offset: u64) -> Value {
        let bytes = out.binary_const(Op::Mul, self.places, offset as i64);
        out.binary(Op::PtrAdd, self.arrays, bytes)
    }

    /// This work-item's element of that array.
    pub fn element(self, out: &mut Builder, offset: u64, size: u64) -> Value {
        let array = self.array(out, offset);
        let bytes = out.binary_const(Op::Mul, self.item, size as i64);
        out.binary(Op::PtrAdd, array, bytes)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Arena {
    fixed: u64,
    per_item: u64,
    /// The length of the arrays, unless it is the size of the group that runs, in whole sub-groups.
    pub places: Option<u64>,
}

impl Default for Arena {
    fn default() -> Self {
        Self { fixed: CARRY as u64 + 128 + MARGIN, per_item: 0, places: None }
    }
}

impl Arena {
    /// Gives the offset from the worker of an object that the group has once.
    pub fn once(&mut self, size: u64, align: u32) -> u64 {
        reserve(&mut self.fixed, size, align)
    }

    /// Gives the offset of an array, in units of the arrays' length.
    pub fn per_item(&mut self, size: u64, align: u32) -> u64 {
        reserve(&mut self.per_item, size, align)
    }

    pub fn bytes_per_item(&self) -> u64 {
        self.per_item
    }

    /// The offset of the first array from the worker.
    pub fn arrays(&self) -> u64 {
        (self.fixed + MARGIN).next_multiple_of(128)
    }

    /// The size in bytes, a multiple of 128, for groups of `items` work-items.
    pub fn size(&self, items: u64) -> u64 {
        let arrays = self
            .per_item
            .saturating_mul(self.places.unwrap_or(items.next_multiple_of(SUB_GROUP_SIZE.into())));
        arrays.saturating_add(self.arrays() + MARGIN + 127) & !127
    }
}

fn reserve(end: &mut u64, size: u64, align: u32) -> u64 {
    let offset = end.next_multiple_of(align.max(1).into());
    *end = offset + size;
    offset
}

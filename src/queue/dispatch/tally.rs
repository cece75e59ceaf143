//! Each thread's own copies of the buffers that a kernel only counts in.

use super::describe::Block;
use super::{Argument, Launch};
use crate::base::error::Result;
use crate::coalesce::{ArgFact, Facts};
use crate::runtime::allocation::Allocation;
use crate::runtime::compile::Variant;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// Copies of this size are cheap to clear and add up, however little a launch does.
const SMALL_BYTES: u64 = 16 << 10;
/// Larger ones must be paid for by this many bytes for each work-item, and stay in the caches.
const BYTES_PER_ITEM: u64 = 32;
const MOST_BYTES: u64 = 16 << 20;

/// Adds the buffers that are worth copying to a launch's facts.
pub(super) fn offer(launch: &Launch, facts: &mut Facts) {
    for &(index, element) in launch.kernel.flat.tallies.iter().filter(|_| facts.disjoint) {
        let affordable =
            launch.region.items().saturating_mul(BYTES_PER_ITEM) / launch.threads as u64;
        if let Argument::Buffer { address, size: size @ 1.. } = launch.arguments[index]
            && address.is_multiple_of(element.into())
            && size <= affordable.clamp(SMALL_BYTES, MOST_BYTES)
        {
            facts.args[index] = ArgFact::OwnTally;
        }
    }
}

pub(super) struct Tallies<'a> {
    launch: &'a Launch<'a>,
    variant: &'a Variant,
    /// Those that no thread is using just now.
    seats: Mutex<Vec<Seat>>,
}

struct Seat {
    thread: libc::pthread_t,
    /// The launch's, with copies for the tallies.
    arguments: Vec<Argument>,
    _copies: Vec<Allocation>,
}

impl<'a> Tallies<'a> {
    pub fn new(launch: &'a Launch, variant: &'a Variant) -> Self {
        Self { launch, variant, seats: Mutex::default() }
    }

    /// Calls `run` with the launch as this thread is to see it, and its block.
    pub fn with_own(
        &self,
        shared: &Block,
        run: impl FnOnce(&Launch, &Block) -> Result<()>,
    ) -> Result<()> {
        if self.variant.tallies.is_empty() {
            return run(self.launch, shared);
        }
        // SAFETY: it has no preconditions.
        let thread = unsafe { libc::pthread_self() };
        let own = self.seats.lock().extract_if(.., |seat| seat.thread == thread).next();
        let seat = own.map_or_else(|| self.seat(thread), Ok)?;
        let launch = Launch { arguments: &seat.arguments, ..*self.launch };
        let result = run(
            &launch,
            &Block::new(&launch, self.variant.arena_size(launch.local.iter().product())),
        );
        self.seats.lock().push(seat);
        result
    }

    fn seat(&self, thread: libc::pthread_t) -> Result<Seat> {
        let (mut arguments, mut copies) = (self.launch.arguments.to_vec(), vec![]);
        for &(index, _) in &self.variant.tallies {
            let (_, size) = buffer(&arguments[index]);
            let copy = Allocation::new(size)?;
            // SAFETY: the allocation has that size, and is ours alone.
            unsafe { (copy.address as *mut u8).write_bytes(0, size) };
            arguments[index] = Argument::Buffer { address: copy.address as u64, size: size as u64 };
            copies.push(copy);
        }
        Ok(Seat { thread, arguments, _copies: copies })
    }

    /// Adds all copies to their buffers: atomically, since other launches may count there too.
    pub fn add_up(self) {
        macro_rules! add_up {
            ($atomic:ty, $index:expr, $seats:expr) => {{
                let (target, size) = buffer(&self.launch.arguments[$index]);
                let count = size / size_of::<$atomic>();
                let mut copies = $seats.iter().map(|seat| {
                    // SAFETY: each copy is as large as the buffer, and no thread uses it any more.
                    unsafe {
                        std::slice::from_raw_parts_mut(
                            buffer(&seat.arguments[$index]).0 as *mut $atomic,
                            count,
                        )
                    }
                });
                let Some(total) = copies.next() else { return };
                for copy in copies {
                    for (total, more) in total.iter_mut().zip(copy) {
                        *total.get_mut() = total.get_mut().wrapping_add(*more.get_mut());
                    }
                }
                // SAFETY: the buffer is aligned, and alive until the launch returns.
                let target = unsafe { std::slice::from_raw_parts(target as *const $atomic, count) };
                for (target, total) in target.iter().zip(total) {
                    if *total.get_mut() != 0 {
                        target.fetch_add(*total.get_mut(), Relaxed);
                    }
                }
            }};
        }
        let seats = self.seats.into_inner();
        for &(index, element) in &self.variant.tallies {
            match element {
                4 => add_up!(AtomicU32, index, seats),
                _ => add_up!(AtomicU64, index, seats),
            }
        }
    }
}

/// The address and size of a tally.
fn buffer(argument: &Argument) -> (usize, usize) {
    let (address, size) = super::describe::span(argument).expect("a tally is a buffer");
    (address as usize, size as usize)
}

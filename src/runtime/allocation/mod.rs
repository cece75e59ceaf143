//! The storage of buffers and images.
//!
//! None is on the host's heap, which a kernel that overruns its buffer would corrupt. Small blocks
//! share regions. Large ones are mapped on huge pages, and a few are kept when freed, since array
//! libraries make and drop a temporary per operation and faults would cost them as much as the
//! kernel. Starts are staggered, or equal indices of all arrays would compete for one cache set.

mod slots;

use crate::base::error::Result;
use crate::base::features::BUFFER_ALIGNMENT;
use crate::fail;
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use parking_lot::Mutex;
use slots::Slot;
use std::sync::atomic::{AtomicUsize, Ordering};

const ALIGNMENT: usize = BUFFER_ALIGNMENT as usize;
/// Spare bytes on each side, since real kernels overrun a little.
const MARGIN: usize = 128;
const HUGE_PAGE: usize = 2 << 20;
/// The span of a second-level cache's sets. It is a multiple of every page size too.
const STAGGER_SPAN: usize = 64 << 10;
/// An odd number of alignments, so that it reaches every start, and far from a whole page.
const STAGGER_STEP: usize = 41 * ALIGNMENT;
/// Read-only zeros around a large block: a stray read goes on, as on a GPU, and a write faults.
const LEAST_BORDER: usize = 256 << 10;
const BORDERS: usize = 2 * LEAST_BORDER + HUGE_PAGE;
const MOST_KEPT_BYTES: usize = 128 << 20;

/// Freed mappings, the oldest first. Only ever tried: its holder may be lost in a `fork`.
static KEPT: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

pub struct Allocation {
    pub address: usize,
    block: Block,
}

enum Block {
    Small { _slot: Slot },
    Mapped(Option<Mapping>),
}

struct Mapping {
    /// Where the first border starts.
    base: usize,
    start: usize,
    length: usize,
}

impl Allocation {
    pub fn new(size: usize) -> Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let stagger = COUNT.fetch_add(1, Ordering::Relaxed).wrapping_mul(STAGGER_STEP);
        let made = if size < HUGE_PAGE {
            // The stagger costs at most an eighth of the size.
            let span = (size / 16).next_power_of_two().clamp(ALIGNMENT, STAGGER_SPAN);
            Self::small(size, stagger, span)
        } else {
            Self::mapped(size, stagger % STAGGER_SPAN)
        };
        let Some(allocation) = made else {
            fail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system refused {size} bytes of memory");
        };
        Ok(allocation)
    }

    fn small(size: usize, stagger: usize, span: usize) -> Option<Self> {
        let slot = Slot::new(size + span + 2 * MARGIN, ALIGNMENT)?;
        let address = slot.start + MARGIN + stagger % span;
        if slot.is_recycled {
            // Programs that forget to clear a small buffer get away with it on a GPU.
            // SAFETY: the slot is ours and holds the range.
            unsafe { (address as *mut u8).write_bytes(0, size) };
        }
        Some(Self { address, block: Block::Small { _slot: slot } })
    }

    fn mapped(size: usize, stagger: usize) -> Option<Self> {
        let length = (size + 2 * MARGIN).next_multiple_of(STAGGER_SPAN) + STAGGER_SPAN;
        let mapping = Mapping::reuse(length).or_else(|| Mapping::new(length)).or_else(|| {
            KEPT.try_lock()?.clear();
            Mapping::new(length)
        })?;
        let address = mapping.start + MARGIN + stagger;
        Some(Self { address, block: Block::Mapped(Some(mapping)) })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Block::Mapped(mapping) = &mut self.block {
            mapping.take().into_iter().for_each(Mapping::keep);
        }
    }
}

impl Mapping {
    fn new(length: usize) -> Option<Self> {
        let (kind, whole) = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, length + BORDERS);
        // SAFETY: a new anonymous mapping replaces nothing.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), whole, libc::PROT_READ, kind, -1, 0) };
        if base == libc::MAP_FAILED {
            return None;
        }
        let start = (base as usize + LEAST_BORDER).next_multiple_of(HUGE_PAGE);
        let mapping = Self { base: base as usize, start, length };
        // SAFETY: the range lies in the new mapping.
        let status = unsafe {
            libc::madvise(start as _, length, libc::MADV_HUGEPAGE);
            libc::mprotect(start as _, length, libc::PROT_READ | libc::PROT_WRITE)
        };
        (status == 0).then_some(mapping)
    }

    fn reuse(length: usize) -> Option<Self> {
        let mut kept = KEPT.try_lock()?;
        let index = kept.iter().rposition(|mapping| mapping.length == length)?;
        Some(kept.remove(index))
    }

    fn keep(self) {
        let Some(mut kept) = KEPT.try_lock().filter(|_| self.length < MOST_KEPT_BYTES / 3) else {
            return;
        };
        kept.push(self);
        while kept.iter().map(|mapping| mapping.length).sum::<usize>() > MOST_KEPT_BYTES {
            kept.remove(0);
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the pages, and nothing uses them any more.
        unsafe { libc::munmap(self.base as _, self.length + BORDERS) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_have_margins() {
        for size in [1, 127, 4096, 100_000, HUGE_PAGE - 1, HUGE_PAGE, 3 * HUGE_PAGE + 5] {
            let block = Allocation::new(size).unwrap();
            assert_eq!(block.address % ALIGNMENT, 0);
            // SAFETY: the margins belong to the block.
            unsafe { ((block.address - MARGIN) as *mut u8).write_bytes(1, size + 2 * MARGIN) };
        }
    }

    #[test]
    fn small_blocks_start_clear_and_keep_their_contents() {
        let (mut random, mut live) = (fastrand::Rng::with_seed(4), Vec::new());
        // SAFETY: the block has this size, and only this thread uses it.
        let bytes = |block: &Allocation, size| unsafe {
            std::slice::from_raw_parts_mut(block.address as *mut u8, size)
        };
        for round in 0..3000 {
            let bits = random.u32(..22);
            let size = random.usize(1..=1 << bits).min(HUGE_PAGE - 1);
            let block = Allocation::new(size).unwrap();
            assert!(bytes(&block, size) == vec![0; size]);
            bytes(&block, size).fill(round as u8);
            live.push((block, size, round as u8));
            while live.len() > if round % 1000 < 900 { 600 } else { 5 } {
                let (block, size, mark) = live.swap_remove(random.usize(..live.len()));
                assert!(bytes(&block, size) == vec![mark; size]);
            }
        }
    }

    #[test]
    fn large_blocks_start_in_different_cache_sets() {
        let blocks: Vec<_> = (0..8).map(|_| Allocation::new(2 * HUGE_PAGE).unwrap()).collect();
        let sets: std::collections::HashSet<_> = blocks.iter().map(|b| b.address % 4096).collect();
        assert!(sets.len() >= 4, "{sets:?}");
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        assert_eq!(Allocation::new(1 << 60).err().unwrap().code, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
}

//! The storage of buffers and images.
//!
//! Small blocks come from `calloc`. Large ones are mapped on huge pages, and a few are kept when
//! freed, since array libraries make and drop a temporary per operation and faults would cost them
//! as much as the kernel. Starts are staggered, or equal indices of all arrays would compete for
//! one cache set.

use crate::base::error::Result;
use crate::base::features::BUFFER_ALIGNMENT;
use crate::fail;
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

const ALIGNMENT: usize = BUFFER_ALIGNMENT as usize;
/// Spare bytes on each side, since real kernels overrun a little.
const MARGIN: usize = 128;
const HUGE_PAGE: usize = 2 << 20;
/// The span of a second-level cache's sets. It is a multiple of every page size too.
const STAGGER_SPAN: usize = 64 << 10;
/// An odd number of alignments, so that it reaches every start, and far from a whole page.
const STAGGER_STEP: usize = 41 * ALIGNMENT;
const MOST_KEPT_BYTES: usize = 128 << 20;

/// Freed mappings, the oldest first. Only ever tried: its holder may be lost in a `fork`.
static KEPT: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

pub struct Allocation {
    pub address: usize,
    block: Block,
}

enum Block {
    Heap(usize),
    Mapped(Option<Mapping>),
}

struct Mapping {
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
            Self::on_heap(size, stagger % span)
        } else {
            Self::mapped(size, stagger % STAGGER_SPAN)
        };
        let Some(allocation) = made else {
            fail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system refused {size} bytes of memory");
        };
        Ok(allocation)
    }

    fn on_heap(size: usize, stagger: usize) -> Option<Self> {
        // SAFETY: `calloc` takes any size.
        let start = unsafe { libc::calloc(1, size + stagger + 2 * MARGIN + ALIGNMENT) } as usize;
        let address = (start + MARGIN).next_multiple_of(ALIGNMENT) + stagger;
        (start != 0).then(|| Self { address, block: Block::Heap(start) })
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
        match &mut self.block {
            // SAFETY: the block came from `calloc`, and no command uses it any more.
            Block::Heap(start) => unsafe { libc::free(*start as *mut _) },
            Block::Mapped(mapping) => mapping.take().into_iter().for_each(Mapping::keep),
        }
    }
}

impl Mapping {
    fn new(length: usize) -> Option<Self> {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping replaces nothing.
        let raw =
            unsafe { libc::mmap(std::ptr::null_mut(), length + HUGE_PAGE, access, kind, -1, 0) };
        if raw == libc::MAP_FAILED {
            return None;
        }
        let start = (raw as usize).next_multiple_of(HUGE_PAGE);
        let lead = start - raw as usize;
        drop(Self { start: raw as usize, length: lead });
        drop(Self { start: start + length, length: HUGE_PAGE - lead });
        // SAFETY: the range is ours, and the advice changes no contents.
        unsafe { libc::madvise(start as *mut _, length, libc::MADV_HUGEPAGE) };
        Some(Self { start, length })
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
        if self.length > 0 {
            // SAFETY: this value owns the pages, and nothing uses them any more.
            unsafe { libc::munmap(self.start as *mut _, self.length) };
        }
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

//! Small blocks, cut from regions that hold nothing else and recycled by size.

use crate::base::mapping::{Mapping, PAGE};
use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::ops::Range;

const REGION_BYTES: usize = 32 << 20;
/// Free slots beyond this give their pages back to the system.
const MOST_WARM_BYTES: usize = 32 << 20;

/// Each is only ever tried, since its holder may be lost in a `fork`.
static SHELVES: [Mutex<Shelf>; 4] =
    [const { Mutex::new(Shelf { free: BTreeMap::new(), warm_bytes: 0, uncut: 0..0 }) }; 4];

struct Shelf {
    /// By size: each slot's start, and whether it has kept its pages.
    free: BTreeMap<usize, Vec<(usize, bool)>>,
    warm_bytes: usize,
    uncut: Range<usize>,
}

pub struct Slot {
    pub start: usize,
    size: usize,
    /// It may hold old data.
    pub is_recycled: bool,
}

impl Slot {
    /// `alignment` is a power of two, and the same in every call.
    pub fn new(bytes: usize, alignment: usize) -> Option<Self> {
        let size = bytes.next_multiple_of(alignment.max(bytes.next_power_of_two() / 8));
        let recycled = SHELVES.iter().find_map(|shelf| shelf.try_lock()?.take(size));
        let start = recycled.or_else(|| any_shelf().cut(size))?;
        Some(Self { start, size, is_recycled: recycled.is_some() })
    }

    fn discard_pages(&self) {
        // SAFETY: the pages lie wholly in the slot, which nothing uses any more.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let (start, end) = (self.start.next_multiple_of(page), self.start + self.size);
            if end >= start + page {
                libc::madvise(start as _, (end - start) / page * page, libc::MADV_DONTNEED);
            }
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut shelf = any_shelf();
        let is_warm = shelf.warm_bytes + self.size <= MOST_WARM_BYTES;
        if is_warm {
            shelf.warm_bytes += self.size;
        } else {
            self.discard_pages();
        }
        shelf.free.entry(self.size).or_default().push((self.start, is_warm));
    }
}

impl Shelf {
    fn take(&mut self, size: usize) -> Option<usize> {
        let (start, is_warm) = self.free.get_mut(&size)?.pop()?;
        self.warm_bytes -= if is_warm { size } else { 0 };
        Some(start)
    }

    fn cut(&mut self, size: usize) -> Option<usize> {
        if self.uncut.len() < size {
            let region = Mapping::new(REGION_BYTES, "buffers").ok()?;
            // The first and last slots get as much room to stray in as those that have neighbours.
            self.uncut = region.start() + PAGE..region.start() + REGION_BYTES - PAGE;
            std::mem::forget(region);
        }
        self.uncut.start += size;
        Some(self.uncut.start - size)
    }
}

fn any_shelf() -> MutexGuard<'static, Shelf> {
    loop {
        match SHELVES.iter().find_map(Mutex::try_lock) {
            Some(shelf) => return shelf,
            None => std::thread::yield_now(),
        }
    }
}

//! Each thread's memory for local and private variables, kept from launch to launch.

use crate::base::error::Result;
use crate::base::mapping::{Mapping, PAGE};
use crate::ensure;
use crate::ir::abi::Worker;
use opencl_sys::CL_OUT_OF_RESOURCES;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The local and private memory of one group.
pub const MAX_BYTES: u64 = 1 << 30;
/// A larger arena is freed after its launch.
const MOST_KEPT: usize = 32 << 20;
/// Room on each side for a kernel that overruns an array slightly.
const SLACK: usize = 4096;

thread_local! {
    static KEPT: Cell<Option<Mapping>> = const { Cell::new(None) };
    /// Buffers start near the start of a page. Arenas start elsewhere, and each in another place,
    /// so that they fall in different sets of the caches.
    static STAGGER: usize = {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        128 * (3 + THREADS.fetch_add(11, Relaxed) % 27)
    };
}

pub struct Arena {
    mapping: Option<Mapping>,
    worker: *mut Worker,
}

impl Arena {
    /// At least `bytes` from the start of the `Worker` on, holding anything.
    pub fn new(bytes: u64) -> Result<Self> {
        ensure!(
            bytes <= MAX_BYTES,
            CL_OUT_OF_RESOURCES,
            "a work-group needs {bytes} bytes of private and local memory; the limit is {MAX_BYTES}"
        );
        let start = SLACK + STAGGER.with(|&stagger| stagger);
        let size = (start + bytes as usize + SLACK).next_multiple_of(PAGE);
        // Thread-local storage is gone when the host launches from an exit handler.
        let mapping = match KEPT.try_with(Cell::take) {
            Ok(Some(kept)) if kept.size() >= size => kept,
            _ => Mapping::new(size, "a work-group's memory")?,
        };
        Ok(Self { worker: (mapping.start() + start) as *mut Worker, mapping: Some(mapping) })
    }

    /// Aligned to 128 bytes.
    pub fn worker(&mut self) -> *mut Worker {
        self.worker
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let _ =
            KEPT.try_with(|kept| kept.set(self.mapping.take().filter(|it| it.size() <= MOST_KEPT)));
    }
}

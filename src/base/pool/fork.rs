//! Carries the driver across `fork`. The child has none of the pool's threads, so what they were
//! doing is lost, with any lock that they held.

use super::{POOL, Pool};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

/// How long `fork` waits for work in flight, which may never end.
const PATIENCE: Duration = Duration::from_millis(500);

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many forks have left a pool behind, on the way to this process.
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

pub(super) fn watch() {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.swap(true, SeqCst) {
        // SAFETY: the handlers take no lock, and the library is never unloaded.
        unsafe { libc::pthread_atfork(Some(let_work_end), None, Some(forget_pool)) };
    }
}

extern "C" fn let_work_end() {
    let Some(pool) = Pool::started().filter(|pool| !pool.owns_this_thread()) else { return };
    let began = Instant::now();
    while !pool.is_idle() && began.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(100));
    }
}

extern "C" fn forget_pool() {
    POOL.store(std::ptr::null_mut(), SeqCst);
    GENERATION.fetch_add(1, Relaxed);
}

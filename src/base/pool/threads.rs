//! Starts the pool's threads, free of what they would inherit from the host's.

use crate::base::settings;
use crate::base::signals::{self, Mask};
use crate::base::stack::FloatMode;
use crate::log;

/// The stack of each of the pool's threads.
pub const STACK_BYTES: usize = 16 << 20;

/// Makes do with fewer threads if the system limits them.
pub fn start() -> Option<rayon::ThreadPool> {
    // A host that blocks these later, to take them with `sigwait`, cannot reach our threads.
    let _inherited = Mask::blocking(signals::REQUESTS);
    let mut counts = std::iter::successors(Some(settings::get().threads), |count| {
        Some(count / 2).filter(|&half| half > 0)
    });
    counts.find_map(|count| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("lanecl-{index}"))
            .start_handler(|_| {
                FloatMode::DEFAULT.install();
                std::mem::forget(Mask::unblocking(&signals::FAULTS));
            })
            .panic_handler(|_| log!("a thread of the pool panicked"))
            .build()
            .inspect_err(|error| log!("cannot start {count} threads: {error}"))
            .ok()
    })
}

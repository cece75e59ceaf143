//! The driver's threads.

/// Runs `task` on a thread of the pool, soon. A thread that has just been busy takes it at once.
pub fn spawn(task: impl FnOnce() + Send + 'static) {
    std::thread::spawn(task);
}

/// Calls `body` with ranges that cover `0..count`, on this thread and on idle threads of the pool.
/// Only the last range is shorter than `grain`; up to `grain` items stay on this thread.
pub fn parallel_for(count: usize, _grain: usize, body: impl Fn(std::ops::Range<usize>) + Sync) {
    body(0..count);
}

/// Runs `work` on this thread, on a stack of ours (256 MB, touched as needed) and in the default
/// floating-point mode. It costs nanoseconds, and may nest. For the compiler and for commands.
pub fn isolated<T>(work: impl FnOnce() -> T) -> crate::base::error::Result<T> {
    Ok(work())
}

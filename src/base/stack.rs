//! Runs work on a host's thread without depending on its stack or its floating-point mode.

use super::error::Result;
use super::mapping::{Mapping, PAGE};
use std::arch::{asm, naked_asm};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Enough for the compiler's deepest recursion. Only what is touched takes memory.
const STACK_BYTES: usize = 256 << 20;
/// What lies deeper than this is given back to the system after use.
const KEPT_BYTES: usize = 16 * PAGE;
/// Stands at that depth, and is overwritten by work that goes deeper.
const MARK: [u64; 32] = [0x5a5a_a5a5_5a5a_a5a5; 32];

/// Stacks that are not in use. The locks are only ever tried: a holder may be lost in a `fork`.
static SPARE: [Mutex<Option<Mapping>>; 32] = [const { Mutex::new(None) }; 32];

thread_local! {
    static IS_ISOLATED: Cell<bool> = const { Cell::new(false) };
    /// Where this thread leaves its stack, to find it again while it is still in its cache.
    static HOME: usize = {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        THREADS.fetch_add(1, Relaxed) % SPARE.len()
    };
}

/// Runs `work` on this thread, on a deep stack of ours and in the default floating-point mode. It
/// costs nanoseconds, and may nest. A panic in `work` goes on unwinding in the caller.
pub fn isolated<T>(work: impl FnOnce() -> T) -> Result<T> {
    if IS_ISOLATED.get() {
        return Ok(work());
    }
    let spare = || {
        let (before, after) = SPARE.split_at(HOME.with(|&home| home));
        after.iter().chain(before).filter_map(|place| place.try_lock().ok())
    };
    let stack = match spare().find_map(|mut place| place.take()) {
        Some(stack) => stack,
        None => Mapping::new(STACK_BYTES, "a stack")?,
    };
    let mark = (stack.start() + STACK_BYTES - KEPT_BYTES) as *mut [u64; 32];
    let (mut work, mut outcome) = (Some(work), None);
    let mut task = || outcome = work.take().map(|work| panic::catch_unwind(AssertUnwindSafe(work)));
    IS_ISOLATED.set(true);
    let host_mode = FloatMode::DEFAULT.install();
    // SAFETY: the stack is this thread's alone and holds the mark, and `task` does not unwind.
    let went_deep = unsafe {
        mark.write(MARK);
        call_on(&mut (&mut task as &mut dyn FnMut()), run_task, stack.start() + STACK_BYTES);
        mark.read() != MARK
    };
    host_mode.install();
    IS_ISOLATED.set(false);
    if went_deep {
        stack.discard(STACK_BYTES - KEPT_BYTES);
    }
    if let Some(mut place) = spare().find(|place| place.is_none()) {
        *place = Some(stack);
    }
    Ok(outcome.expect("the task has run").unwrap_or_else(|panic| panic::resume_unwind(panic)))
}

extern "C" fn run_task(task: &mut &mut dyn FnMut()) {
    task();
}

/// Calls `function(task)` on the stack that ends at `top`. The frame's description lets debuggers
/// and backtraces follow the switch.
#[unsafe(naked)]
unsafe extern "C" fn call_on(
    task: &mut &mut dyn FnMut(),
    function: extern "C" fn(&mut &mut dyn FnMut()),
    top: usize,
) {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "mov sp, x2",
        "blr x1",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        "ret",
        ".cfi_endproc",
    );
}

/// A thread's rounding direction, treatment of denormals, traps and exception flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FloatMode(u64);

#[cfg(target_arch = "x86_64")]
impl FloatMode {
    pub const DEFAULT: Self = Self(0x1f80);

    /// Gives the mode that it replaces.
    pub fn install(self) -> Self {
        let mut old = Self(0);
        // SAFETY: both words are live, and the new one has no reserved bit set.
        unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old.0, in(reg) &self.0) };
        old
    }
}

#[cfg(target_arch = "aarch64")]
impl FloatMode {
    pub const DEFAULT: Self = Self(0);

    /// Gives the mode that it replaces. The control word is the low half, the flags the high.
    pub fn install(self) -> Self {
        let (control, flags): (u64, u64);
        // SAFETY: the new words are zero or were read from these registers.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) flags);
            asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) self.0 & 0xffff_ffff, in(reg) self.0 >> 32);
        }
        Self(control | flags << 32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::hint::black_box;

    #[test]
    fn work_may_go_far_deeper_than_the_thread_could() {
        fn descend(depth: u32) -> u32 {
            let frame = black_box([depth; 256]);
            if depth == 0 { 0 } else { descend(depth - 1) + 1 + frame[9] - depth }
        }
        assert_eq!(isolated(|| isolated(|| descend(20_000))), Ok(Ok(20_000)));
    }

    #[test]
    fn a_panic_comes_out() {
        assert!(panic::catch_unwind(|| isolated(|| panic!("on purpose"))).is_err());
        assert_eq!(isolated(|| 7), Ok(7));
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn the_float_mode_neither_leaks_in_nor_changes() {
        let flush_to_zero = FloatMode(0x9fc0);
        let before = flush_to_zero.install();
        let half = isolated(|| (black_box(f32::MIN_POSITIVE) / 2.0).to_bits());
        assert_eq!((before.install(), half), (flush_to_zero, Ok(1 << 22)));
    }
}

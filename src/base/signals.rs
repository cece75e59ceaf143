//! Changes which signals the present thread blocks.

use libc::{c_int, sigset_t};

/// What a bad access to memory raises.
pub const FAULTS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];

/// What is sent to a whole process, for any of its threads to take.
pub const REQUESTS: &[c_int] = &[
    libc::SIGALRM,
    libc::SIGCHLD,
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGIO,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGWINCH,
];

/// The thread's earlier mask, which comes back when this is dropped.
pub struct Mask(sigset_t);

impl Mask {
    pub fn blocking(signals: &[c_int]) -> Self {
        Self::change(libc::SIG_BLOCK, signals)
    }

    pub fn unblocking(signals: &[c_int]) -> Self {
        Self::change(libc::SIG_UNBLOCK, signals)
    }

    pub fn blocked(&self, signal: c_int) -> bool {
        // SAFETY: the set is initialised.
        unsafe { libc::sigismember(&self.0, signal) == 1 }
    }

    fn change(how: c_int, signals: &[c_int]) -> Self {
        // SAFETY: all zeros is an empty set, and both sets outlive the calls.
        unsafe {
            let (mut set, mut earlier) = std::mem::zeroed();
            signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
            libc::pthread_sigmask(how, &set, &mut earlier);
            Self(earlier)
        }
    }
}

impl Drop for Mask {
    fn drop(&mut self) {
        // SAFETY: the set came from the system.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}

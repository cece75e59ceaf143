//! Lets idle threads join the work of one that leads.

use super::linger;
use parking_lot::{Condvar, Mutex};
use std::cell::UnsafeCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

pub type Help<'a> = &'a (dyn Fn(usize) + Sync);

/// A place where a leader offers work. It outlives the leader, so joining needs no lock.
#[derive(Default)]
pub struct Team {
    seats: AtomicIsize,
    /// The threads that are helping or trying for a seat.
    inside: AtomicUsize,
    help: UnsafeCell<Option<Help<'static>>>,
    panicked: AtomicBool,
    lock: Mutex<()>,
    emptied: Condvar,
}

// SAFETY: the leader writes `help` before it offers seats, others read it only while they hold one,
// and the next leader comes only after they have left.
unsafe impl Sync for Team {}

impl Team {
    /// # Safety
    /// This thread alone leads the team, and closes it while `help` still lives.
    pub unsafe fn open<'a>(&self, seats: usize, help: Help<'a>) {
        // SAFETY: the team has no seats yet, and no helper outlasts `close`.
        unsafe { *self.help.get() = Some(std::mem::transmute::<Help<'a>, Help<'static>>(help)) };
        self.seats.store(seats as isize, SeqCst);
    }

    /// Waits for the helpers, and gives whether one panicked.
    pub fn close(&self) -> bool {
        self.seats.store(0, SeqCst);
        let is_empty = || self.inside.load(SeqCst) == 0;
        if !linger(is_empty) {
            self.emptied.wait_while(&mut self.lock.lock(), |()| !is_empty());
        }
        self.panicked.swap(false, SeqCst)
    }

    pub fn free_seats(&self) -> usize {
        self.seats.load(SeqCst).max(0) as usize
    }

    pub fn join(&self, on_seated: impl FnOnce()) {
        self.inside.fetch_add(1, SeqCst);
        let seat = self.seats.fetch_sub(1, SeqCst);
        if seat > 0 {
            on_seated();
            // SAFETY: this thread holds a seat.
            let help = unsafe { *self.help.get() }.expect("a team with seats has work");
            if panic::catch_unwind(AssertUnwindSafe(|| help(seat as usize))).is_err() {
                self.panicked.store(true, SeqCst);
            }
            self.seats.store(0, SeqCst);
        }
        if self.inside.fetch_sub(1, SeqCst) == 1 {
            drop(self.lock.lock());
            self.emptied.notify_all();
        }
    }
}

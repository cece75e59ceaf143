//! The driver's threads: a private rayon pool, made at first use and again after `fork`.
//!
//! Waking a thread costs many times what a small launch does. So the only job that rayon is given
//! is [`Pool::serve`], which takes tasks and joins teams, and lingers briefly when there are none.

use super::settings;
use super::stack::FloatMode;
use crate::log;
use parking_lot::{Condvar, Mutex};
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

pub use super::stack::isolated;

/// The stack of each of the pool's threads.
pub const STACK_BYTES: usize = 16 << 20;
/// How long a thread with nothing to do keeps looking before it sleeps.
const LINGER: Duration = Duration::from_micros(150);

type Task = Box<dyn FnOnce() + Send>;
type Help<'a> = &'a (dyn Fn(usize) + Sync);

/// Runs `task` on a thread of the pool, soon. If the system grants no thread, runs it here.
pub fn spawn(task: impl FnOnce() + Send + 'static) {
    let pool = Pool::get();
    if pool.threads.is_none() {
        return task();
    }
    let mut tasks = pool.tasks.lock();
    tasks.push_back(Box::new(task));
    pool.queued.store(tasks.len(), SeqCst);
    drop(tasks);
    pool.wake();
}

/// Runs `lead` here, while up to `helpers` idle threads each run `help` with a number from 1 to
/// `helpers`. None need come, so `lead` must be able to do all the work; once any of them returns,
/// no other starts. Returns when all have.
pub fn with_helpers<T>(helpers: usize, help: Help, lead: impl FnOnce() -> T) -> T {
    let _open = (helpers > 0).then(|| Pool::get().open_team(helpers, help));
    lead()
}

/// Calls `body` with ranges that cover `0..count`, on this thread and on idle threads of the pool.
/// Only the last range is shorter than `grain`; up to `grain` items stay on this thread.
pub fn parallel_for(count: usize, grain: usize, body: impl Fn(Range<usize>) + Sync) {
    let threads = settings::get().threads.min(count.div_ceil(grain.max(1)));
    if threads <= 1 {
        return body(0..count);
    }
    let step = grain.max(count.div_ceil(4 * threads));
    let next = AtomicUsize::new(0);
    let work = |_| {
        while let Some(start) = Some(next.fetch_add(step, Relaxed)).filter(|&start| start < count) {
            body(start..count.min(start + step));
        }
    };
    with_helpers(threads - 1, &work, || work(0));
}

/// Keeps a much-written value off its neighbours' cache lines.
#[derive(Default)]
#[repr(align(128))]
pub struct Padded<T>(pub T);

struct Pool {
    threads: Option<rayon::ThreadPool>,
    tasks: Mutex<VecDeque<Task>>,
    /// The length of `tasks`.
    queued: AtomicUsize,
    teams: [Padded<Team>; 64],
    /// A bit for each team that has a leader.
    taken: AtomicU64,
    /// The jobs that rayon has been given and that have not ended.
    serving: Padded<AtomicUsize>,
    /// Those of them that are looking for work, or about to.
    looking: Padded<AtomicUsize>,
}

/// A place where a leader offers work. It outlives the leader, so joining needs no lock.
#[derive(Default)]
struct Team {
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

static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());

impl Pool {
    fn get() -> &'static Self {
        // SAFETY: a pool that has been published is never freed.
        unsafe { POOL.load(SeqCst).as_ref() }.unwrap_or_else(Self::start)
    }

    #[cold]
    fn start() -> &'static Self {
        /// The child of a `fork` has none of the threads, and their locks may be held.
        extern "C" fn forget_pool() {
            POOL.store(std::ptr::null_mut(), SeqCst);
        }
        static WATCHES_FORKS: AtomicBool = AtomicBool::new(false);
        if !WATCHES_FORKS.swap(true, SeqCst) {
            // SAFETY: the handler only stores an atomic.
            unsafe { libc::pthread_atfork(None, None, Some(forget_pool)) };
        }
        let pool = Box::into_raw(Box::new(Self {
            threads: start_threads(),
            tasks: Mutex::default(),
            queued: AtomicUsize::new(0),
            teams: std::array::from_fn(|_| Padded::default()),
            taken: AtomicU64::new(0),
            serving: Padded::default(),
            looking: Padded::default(),
        }));
        if POOL.compare_exchange(std::ptr::null_mut(), pool, SeqCst, SeqCst).is_err() {
            // SAFETY: another thread's pool was published, so this one is still ours alone.
            drop(unsafe { Box::from_raw(pool) });
        }
        Self::get()
    }

    fn open_teams(&self) -> impl Iterator<Item = &Team> {
        let mut taken = self.taken.load(SeqCst);
        let teams = std::iter::from_fn(move || {
            let team = self.teams.get(taken.trailing_zeros() as usize)?;
            taken &= taken - 1;
            Some(&team.0)
        });
        teams.filter(|team| team.seats.load(SeqCst) > 0)
    }

    /// How many more threads could be put to work.
    fn demand(&self) -> usize {
        let seats = self.open_teams().map(|team| team.seats.load(SeqCst).max(0) as usize);
        self.queued.load(SeqCst) + seats.sum::<usize>()
    }

    /// Wakes up to two threads. Each wakes two more, so many start in logarithmic time.
    fn wake(&'static self) {
        let Some(threads) = &self.threads else { return };
        let one_more = |serving| (serving < threads.current_num_threads()).then_some(serving + 1);
        for _ in 0..2 {
            if self.demand() > self.looking.0.load(SeqCst)
                && self.serving.0.fetch_update(SeqCst, SeqCst, one_more).is_ok()
            {
                self.looking.0.fetch_add(1, SeqCst);
                threads.spawn(|| self.serve());
            }
        }
    }

    fn serve(&'static self) {
        self.wake();
        while linger(|| self.demand() > 0) {
            let task = self.take_task();
            // Someone who counted on this thread may have added work since.
            self.looking.0.fetch_sub(1, SeqCst);
            match task {
                Some(task) => {
                    self.wake();
                    if panic::catch_unwind(AssertUnwindSafe(task)).is_err() {
                        log!("a task of the pool panicked");
                    }
                }
                None => self.open_teams().take(1).for_each(|team| team.join(|| self.wake())),
            }
            self.looking.0.fetch_add(1, SeqCst);
        }
        self.looking.0.fetch_sub(1, SeqCst);
        self.serving.0.fetch_sub(1, SeqCst);
        self.wake();
    }

    fn take_task(&self) -> Option<Task> {
        if self.queued.load(SeqCst) == 0 {
            return None;
        }
        let mut tasks = self.tasks.try_lock()?;
        let task = tasks.pop_front();
        self.queued.store(tasks.len(), SeqCst);
        task
    }

    /// `None` if all teams are taken: then there is no idle thread to be had either.
    fn open_team<'a>(&'static self, seats: usize, help: Help<'a>) -> Option<OpenTeam<'a>> {
        let take_first = |taken: u64| taken.checked_add(1).map(|next| taken | next);
        let index = self.taken.fetch_update(SeqCst, SeqCst, take_first).ok()?.trailing_ones();
        let team = &self.teams[index as usize].0;
        // SAFETY: the team is ours and has no seats yet. `OpenTeam`, which borrows `help` and is
        // never leaked, waits for every helper when it is dropped.
        unsafe { *team.help.get() = Some(std::mem::transmute::<Help<'a>, Help<'static>>(help)) };
        team.seats.store(seats as isize, SeqCst);
        let open = OpenTeam { pool: self, index, _help: help };
        self.wake();
        Some(open)
    }
}

impl Team {
    fn join(&self, on_seated: impl FnOnce()) {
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

struct OpenTeam<'a> {
    pool: &'static Pool,
    index: u32,
    _help: Help<'a>,
}

impl Drop for OpenTeam<'_> {
    fn drop(&mut self) {
        let team = &self.pool.teams[self.index as usize].0;
        team.seats.store(0, SeqCst);
        let is_empty = || team.inside.load(SeqCst) == 0;
        if !linger(is_empty) {
            team.emptied.wait_while(&mut team.lock.lock(), |()| !is_empty());
        }
        let panicked = team.panicked.swap(false, SeqCst);
        self.pool.taken.fetch_and(!(1 << self.index), SeqCst);
        assert!(!panicked || std::thread::panicking(), "a helping thread panicked");
    }
}

/// Whether `ready` comes true within [`LINGER`]. Yields often, since the core may be wanted.
fn linger(ready: impl Fn() -> bool) -> bool {
    let mut began = None;
    loop {
        for _ in 0..32 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        if began.get_or_insert_with(Instant::now).elapsed() > LINGER {
            return false;
        }
        std::thread::yield_now();
    }
}

/// Makes do with fewer threads if the system limits them.
fn start_threads() -> Option<rayon::ThreadPool> {
    let mut counts = std::iter::successors(Some(settings::get().threads), |count| {
        Some(count / 2).filter(|&half| half > 0)
    });
    counts.find_map(|count| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("lanecl-{index}"))
            .start_handler(|_| prepare_thread())
            .panic_handler(|_| log!("a thread of the pool panicked"))
            .build()
            .inspect_err(|error| log!("cannot start {count} threads: {error}"))
            .ok()
    })
}

/// A new thread inherits its maker's floating-point mode and blocked signals.
fn prepare_thread() {
    FloatMode::DEFAULT.install();
    // SAFETY: all zeros is an empty set, and it outlives the calls.
    unsafe {
        let mut faults = std::mem::zeroed();
        libc::sigaddset(&mut faults, libc::SIGSEGV);
        libc::sigaddset(&mut faults, libc::SIGBUS);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &faults, std::ptr::null_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc;

    #[test]
    fn every_task_runs_whether_threads_linger_or_sleep() {
        let (sender, receiver) = mpsc::channel();
        for number in 0..2000 {
            let sender = sender.clone();
            spawn(move || sender.send(number).unwrap());
            assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(number));
            if number % 10 == 0 {
                std::thread::sleep(LINGER * number / 1000);
            }
        }
    }

    #[test]
    fn competing_loops_each_cover_their_range_once() {
        let sweep = || {
            for count in 0..500 {
                let visits: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
                parallel_for(count, 3, |range| {
                    for visit in &visits[range] {
                        visit.fetch_add(1, Relaxed);
                    }
                });
                assert!(visits.iter().all(|visit| visit.load(Relaxed) == 1));
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(sweep))));
    }

    #[test]
    fn the_leader_waits_for_a_slow_helper() {
        let (started, finished) = (AtomicBool::new(false), AtomicUsize::new(0));
        let help = |seat| {
            started.store(true, SeqCst);
            std::thread::sleep(20 * LINGER);
            finished.store(seat, SeqCst);
        };
        with_helpers(1, &help, || while !linger(|| started.load(SeqCst)) {});
        assert_eq!(finished.load(SeqCst), 1);
    }
}

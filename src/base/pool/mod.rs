//! The driver's threads: a private rayon pool, made at first use and again after `fork`.
//!
//! Waking a thread costs many times what a small launch does. So the only job that rayon is given
//! is [`Pool::serve`], which takes tasks and joins teams, and lingers briefly when there are none.

mod fork;
mod tasks;
mod team;
mod threads;

use super::settings;
use crate::log;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};
use tasks::{Job, Tasks};
use team::{Help, Team};

pub use super::stack::isolated;
pub use fork::generation;
pub use threads::STACK_BYTES;

/// How long a thread with nothing to do keeps looking before it sleeps.
const LINGER: Duration = Duration::from_micros(150);
/// How long an offered task is left for its maker to withdraw: less than waking a thread takes.
const GRACE: Duration = Duration::from_micros(10);

/// Runs `task` on a thread of the pool, soon. If the system grants no thread, runs it here.
pub fn spawn(task: impl FnOnce() + Send + 'static) {
    Pool::get().add(Box::new(task), None, Duration::ZERO);
}

/// Like [`spawn`], for work that this thread may be about to wait for and had better do itself.
pub fn offer(key: usize, task: impl FnOnce() + Send + 'static) {
    Pool::get().add(Box::new(task), Some(key), GRACE);
}

/// Drops the task that was lately offered with this key, unless a thread has taken it.
pub fn withdraw(key: usize) {
    drop(Pool::started().and_then(|pool| pool.tasks.0.withdraw(key)));
}

/// On a thread of the pool, runs tasks until `is_done`: it may be waiting for one that no other
/// thread is left to take. Elsewhere, returns at once.
pub fn serve_until(is_done: impl Fn() -> bool) {
    let Some(pool) = Pool::started().filter(|pool| pool.owns_this_thread()) else { return };
    while !is_done() {
        match pool.tasks.0.take_due() {
            Some(task) => task(),
            None => std::thread::sleep(LINGER),
        }
    }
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
    tasks: Padded<Tasks>,
    teams: [Padded<Team>; 64],
    /// A bit for each team that has a leader.
    taken: AtomicU64,
    /// The jobs that rayon has been given and that have not ended.
    serving: Padded<AtomicUsize>,
    /// Those of them that are looking for work, or about to.
    looking: Padded<AtomicUsize>,
}

static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());

impl Pool {
    fn get() -> &'static Self {
        Self::started().unwrap_or_else(Self::start)
    }

    fn started() -> Option<&'static Self> {
        // SAFETY: a pool that has been published is never freed.
        unsafe { POOL.load(SeqCst).as_ref() }
    }

    #[cold]
    fn start() -> &'static Self {
        fork::watch();
        let pool = Box::into_raw(Box::new(Self {
            threads: threads::start(),
            tasks: Padded(Tasks::new()),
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

    fn add(&'static self, job: Job, key: Option<usize>, delay: Duration) {
        if self.threads.is_none() {
            return job();
        }
        self.tasks.0.push(job, key, delay);
        self.wake();
    }

    fn open_teams(&self) -> impl Iterator<Item = &Team> {
        let mut taken = self.taken.load(SeqCst);
        let teams = std::iter::from_fn(move || {
            let team = self.teams.get(taken.trailing_zeros() as usize)?;
            taken &= taken - 1;
            Some(&team.0)
        });
        teams.filter(|team| team.free_seats() > 0)
    }

    /// How many more threads could be put to work.
    fn demand(&self) -> usize {
        self.tasks.0.count() + self.open_teams().map(Team::free_seats).sum::<usize>()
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
            if !self.awaits_work() {
                continue;
            }
            // Someone who counted on this thread may have added work since.
            self.looking.0.fetch_sub(1, SeqCst);
            match self.tasks.0.take_due() {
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

    /// Waits out the first task's grace, without touching what its maker writes.
    fn awaits_work(&self) -> bool {
        let (tasks, has_team) = (&self.tasks.0, || self.open_teams().next().is_some());
        if let Some(due) = tasks.due() {
            linger(|| has_team() || tasks.now() >= due);
        }
        has_team() || tasks.is_due()
    }

    fn owns_this_thread(&self) -> bool {
        self.threads.as_ref().is_some_and(|threads| threads.current_thread_index().is_some())
    }

    fn is_idle(&self) -> bool {
        self.tasks.0.count() == 0 && self.looking.0.load(SeqCst) >= self.serving.0.load(SeqCst)
    }

    /// `None` if all teams are taken: then there is no idle thread to be had either.
    fn open_team<'a>(&'static self, seats: usize, help: Help<'a>) -> Option<OpenTeam<'a>> {
        let take_first = |taken: u64| taken.checked_add(1).map(|next| taken | next);
        let index = self.taken.fetch_update(SeqCst, SeqCst, take_first).ok()?.trailing_ones();
        // SAFETY: the team is ours, and `OpenTeam`, which borrows `help` and is never leaked,
        // closes it when it is dropped.
        unsafe { self.teams[index as usize].0.open(seats, help) };
        let open = OpenTeam { pool: self, index, _help: help };
        self.wake();
        Some(open)
    }
}

struct OpenTeam<'a> {
    pool: &'static Pool,
    index: u32,
    _help: Help<'a>,
}

impl Drop for OpenTeam<'_> {
    fn drop(&mut self) {
        let panicked = self.pool.teams[self.index as usize].0.close();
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::AtomicBool;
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
    fn an_offered_task_runs_unless_it_is_withdrawn() {
        let (sender, receiver) = mpsc::channel();
        for key in 0..500 {
            let (withdrawn, kept) = (sender.clone(), sender.clone());
            offer(2 * key, move || withdrawn.send(2 * key).unwrap());
            offer(2 * key + 1, move || kept.send(2 * key + 1).unwrap());
            withdraw(2 * key);
        }
        drop(sender);
        let (even, odd): (Vec<_>, Vec<_>) = receiver.iter().partition(|key| key % 2 == 0);
        assert!(even.len() < 500 && odd.len() == 500, "{} and {}", even.len(), odd.len());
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

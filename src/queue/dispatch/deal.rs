//! Deals numbered tiles out to threads, in chunks whose size follows the time that they take.
//!
//! Each thread starts on a share of its own, so that threads do not contend for a counter and meet
//! the same data in their caches from launch to launch. Then it helps with the others' shares.

use crate::base::error::{Error, Result};
use crate::base::pool::{self, Padded};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Less work than this many nanoseconds stays on one thread, and each thread gets half as much.
const SOLO: f64 = 10_000.0;
/// The nanoseconds that a chunk aims for, and the least that one is cut down to near the end.
const CHUNK: f64 = 50_000.0;
const LEAST_CHUNK: f64 = 2_000.0;
/// In a long deal, chunks grow to this part of one thread's time.
const CHUNKS_PER_THREAD: f64 = 8.0;

pub struct Plan {
    pub count: u64,
    pub threads: usize,
    /// One thread's nanoseconds for a tile, if known.
    pub pace: Option<f64>,
    /// One tile might take long.
    pub unbounded: bool,
    /// Chunks that are larger than this are multiples of it.
    pub row: u64,
}

pub struct Outcome {
    /// The tiles before this one have run: all, unless the deal was stopped.
    pub done: u64,
    /// The calling thread's nanoseconds for a tile.
    pub pace: f64,
}

/// Told of the nanoseconds that the deal seems to have left.
pub type Watcher<'a> = &'a mut dyn FnMut(f64) -> ControlFlow<()>;

/// Calls `run` on every tile, until it fails or the watcher says stop. The watcher runs on this
/// thread, while the others go on.
pub fn deal(
    plan: &Plan,
    run: impl Fn(Range<u64>) -> Result<()> + Sync,
    mut watcher: Option<Watcher>,
) -> Result<Outcome> {
    let (began, watched) = (Instant::now(), watcher.is_some());
    let predicted = plan.pace.map(|pace| pace * plan.count as f64);
    // The data may keep a loop going for far longer than it did last time.
    let is_doubtful = plan.unbounded && predicted.is_some_and(|time| time < SOLO);
    let worthwhile = match predicted.filter(|_| !plan.unbounded) {
        Some(time) => (2.0 * time / SOLO) as u64,
        None => u64::MAX,
    };
    let threads = (plan.threads as u64).min(plan.count).min(worthwhile);
    if plan.count == 1 || worthwhile < 2 || threads == 1 && !watched {
        run(0..plan.count)?;
        return Ok(Outcome { done: plan.count, pace: nanoseconds(began) / plan.count as f64 });
    }
    let starts_alone = is_doubtful || plan.pace.is_none() && !plan.unbounded;
    let share_count = if watched || is_doubtful { 1 } else { threads };
    let length = whole_rows(plan.count / share_count, plan.row);
    let share = |index| {
        let end = if index + 1 == share_count { plan.count } else { (index + 1) * length };
        Padded(Share { next: AtomicU64::new(index * length), end })
    };
    let table = Table {
        plan,
        run,
        watched,
        threads: threads as f64,
        shares: (0..share_count).map(share).collect(),
        stopped: AtomicBool::new(false),
        error: Mutex::new(None),
    };
    let mut leader = Hand::new(plan.pace);
    if is_doubtful {
        leader.most = plan.count.div_ceil(4 * threads);
    }
    let mut watch = |hand: &Hand| {
        if let Some(watcher) = &mut watcher
            && hand.is_reliable()
            && watcher(table.time_left(hand)).is_break()
        {
            table.stopped.store(true, Relaxed);
        }
    };
    let mut is_left = true;
    if starts_alone {
        is_left = table.work(0, &mut leader, |hand| hand.spent < SOLO);
    }
    if is_left {
        let pace = leader.pace;
        let help = |seat| _ = table.work(seat, &mut Hand::new(pace), |_| true);
        pool::with_helpers(threads as usize - 1, &help, || {
            table.work(0, &mut leader, |hand| {
                watch(hand);
                true
            })
        });
    }
    let done = table.shares[share_count as usize - 1].0.next.load(Relaxed);
    // The helpers may have left no tile to time.
    let overall = || nanoseconds(began) * table.threads / done as f64;
    let pace = if leader.tiles > 0 { leader.spent / leader.tiles as f64 } else { overall() };
    table.error.into_inner().map_or(Ok(Outcome { done, pace }), Err)
}

struct Table<'a, F> {
    plan: &'a Plan,
    run: F,
    /// The deal may be stopped, so tiles are taken in order and in short chunks.
    watched: bool,
    threads: f64,
    shares: SmallVec<[Padded<Share>; 8]>,
    stopped: AtomicBool,
    error: Mutex<Option<Error>>,
}

struct Share {
    next: AtomicU64,
    end: u64,
}

/// What one thread has measured. Times are nanoseconds.
struct Hand {
    /// For a tile of the last chunk, and of the one before.
    pace: Option<f64>,
    earlier_pace: Option<f64>,
    /// The most tiles that the next chunk may have.
    most: u64,
    tiles: u64,
    spent: f64,
}

impl Hand {
    fn new(pace: Option<f64>) -> Self {
        let most = if pace.is_some() { u64::MAX } else { 1 };
        Self { pace, earlier_pace: None, most, tiles: 0, spent: 0.0 }
    }

    /// One chunk alone may have met a page fault, which a long one outweighs.
    fn is_reliable(&self) -> bool {
        self.spent > CHUNK && self.earlier_pace.is_some() || self.spent > 20.0 * CHUNK
    }
}

impl<F: Fn(Range<u64>) -> Result<()>> Table<'_, F> {
    /// Runs chunks, from share `home` on, while `go_on` says so. Gives whether it said stop.
    fn work(&self, home: usize, hand: &mut Hand, mut go_on: impl FnMut(&Hand) -> bool) -> bool {
        let (before, after) = self.shares.split_at(home % self.shares.len());
        for Padded(share) in after.iter().chain(before) {
            while let Some(tiles) = self.claim(share, hand) {
                let (count, began) = (tiles.end - tiles.start, Instant::now());
                if let Err(error) = (self.run)(tiles) {
                    self.error.lock().get_or_insert(error);
                    self.stopped.store(true, Relaxed);
                }
                let time = nanoseconds(began).max(1.0);
                hand.earlier_pace = hand.pace.replace(time / count as f64);
                hand.most = count.saturating_mul(8);
                hand.tiles += count;
                hand.spent += time;
                if !go_on(hand) {
                    return true;
                }
            }
        }
        false
    }

    fn claim(&self, share: &Share, hand: &Hand) -> Option<Range<u64>> {
        let pace = hand.pace.unwrap_or(CHUNK);
        let (aim, sharers) = if self.watched {
            // Many threads on one counter must come to it less often.
            (CHUNK * (self.threads / 16.0).max(1.0), self.threads as u64)
        } else {
            (CHUNK.max(hand.spent.max(pace * self.share_length()) / CHUNKS_PER_THREAD), 2)
        };
        let wanted = ((aim / pace) as u64).min(hand.most);
        let size = |start: u64| {
            let left = share.end - start;
            let fair = (left / sharers).max((LEAST_CHUNK / pace) as u64);
            whole_rows(wanted.min(fair), self.plan.row).clamp(1, left)
        };
        let advance =
            |start| (start < share.end && !self.stopped.load(Relaxed)).then(|| start + size(start));
        let start = share.next.fetch_update(Relaxed, Relaxed, advance).ok()?;
        Some(start..start + size(start))
    }

    fn share_length(&self) -> f64 {
        self.plan.count as f64 / self.threads
    }

    fn time_left(&self, hand: &Hand) -> f64 {
        let pace = [hand.pace, hand.earlier_pace].into_iter().flatten().fold(f64::MAX, f64::min);
        let left = self.plan.count - self.shares[0].0.next.load(Relaxed);
        pace * left as f64 / self.threads
    }
}

fn whole_rows(tiles: u64, row: u64) -> u64 {
    if tiles > row { tiles - tiles % row } else { tiles }
}

fn nanoseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e9
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    fn plan(count: u64) -> Plan {
        Plan { count, threads: 4, pace: None, unbounded: false, row: 7 }
    }

    /// The outcome's `done`, and the tiles that ran.
    fn visit(plan: &Plan, delay: Duration, verdict: Option<ControlFlow<()>>) -> (u64, Vec<u64>) {
        let seen = Mutex::new(Vec::new());
        let run = |tiles: Range<u64>| {
            std::thread::sleep(delay * (tiles.end - tiles.start) as u32);
            seen.lock().extend(tiles);
            Ok(())
        };
        let mut watcher = verdict.map(|verdict| move |_| verdict);
        let done =
            deal(plan, run, watcher.as_mut().map(|watcher| watcher as Watcher)).unwrap().done;
        let mut seen = seen.into_inner();
        seen.sort_unstable();
        (done, seen)
    }

    #[test]
    fn every_tile_runs_once() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let plan = Plan {
                threads: random.usize(1..70),
                pace: random.bool().then(|| f64::from(1 << random.u32(..20))),
                unbounded: random.bool(),
                ..plan(random.u64(1..2000))
            };
            let expected = (plan.count, (0..plan.count).collect());
            assert_eq!(
                visit(&plan, Duration::ZERO, random.bool().then_some(ControlFlow::Continue(()))),
                expected
            );
        }
    }

    #[test]
    fn a_stopped_deal_has_run_a_prefix() {
        let plan = plan(100_000);
        let (done, seen) = visit(&plan, Duration::from_micros(100), Some(ControlFlow::Break(())));
        assert!(done < plan.count);
        assert_eq!(seen, (0..done).collect::<Vec<_>>());
    }

    #[test]
    fn tiny_work_is_one_chunk_on_this_thread() {
        let chunks = Mutex::new(Vec::new());
        let run = |tiles| {
            chunks.lock().push((tiles, std::thread::current().id()));
            Ok(())
        };
        deal(&Plan { pace: Some(5.0), ..plan(64) }, run, None).unwrap();
        assert_eq!(*chunks.lock(), [(0..64, std::thread::current().id())]);
    }

    #[test]
    fn work_that_was_tiny_last_time_gets_help_when_it_is_not() {
        let (leader, helped) = (std::thread::current().id(), AtomicBool::new(false));
        let run = |tiles: Range<u64>| {
            helped.fetch_or(std::thread::current().id() != leader, Relaxed);
            std::thread::sleep(Duration::from_millis(1));
            let began = Instant::now();
            while tiles.start > 0 && !helped.load(Relaxed) && began.elapsed().as_secs() < 5 {
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(())
        };
        deal(&Plan { pace: Some(5.0), unbounded: true, ..plan(64) }, run, None).unwrap();
        assert!(helped.into_inner());
    }

    #[test]
    fn a_failure_is_reported() {
        let run =
            |tiles: Range<u64>| if tiles.contains(&900) { Err(Error::new(-5, "")) } else { Ok(()) };
        let outcome = deal(&plan(1000), run, None);
        assert_eq!(outcome.err().map(|error| error.code), Some(-5));
    }
}

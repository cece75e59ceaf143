//! The tasks that wait for a thread, the oldest first.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

/// How many of the latest tasks are searched for one to withdraw.
const RECENT: usize = 8;

pub type Job = Box<dyn FnOnce() + Send>;

struct Task {
    job: Job,
    key: Option<usize>,
    /// On the clock of [`Tasks::now`].
    due: u64,
}

pub struct Tasks {
    list: Mutex<VecDeque<Task>>,
    /// The list's length and when its first task is due, for threads that poll.
    count: AtomicUsize,
    due: AtomicU64,
    epoch: Instant,
}

impl Tasks {
    pub fn new() -> Self {
        Self {
            list: Mutex::default(),
            count: 0.into(),
            due: u64::MAX.into(),
            epoch: Instant::now(),
        }
    }

    pub fn push(&self, job: Job, key: Option<usize>, delay: Duration) {
        let due = if delay.is_zero() { 0 } else { self.now() + delay.as_nanos() as u64 };
        let mut list = self.list.lock();
        list.push_back(Task { job, key, due });
        self.publish(&list);
    }

    pub fn withdraw(&self, key: usize) -> Option<Job> {
        let mut list = self.list.lock();
        let age = list.iter().rev().take(RECENT).position(|task| task.key == Some(key))?;
        let index = list.len() - 1 - age;
        let task = list.remove(index)?;
        self.publish(&list);
        Some(task.job)
    }

    pub fn take_due(&self) -> Option<Job> {
        if !self.is_due() {
            return None;
        }
        let mut list = self.list.try_lock()?;
        let task = list.pop_front()?;
        self.publish(&list);
        Some(task.job)
    }

    pub fn count(&self) -> usize {
        self.count.load(SeqCst)
    }

    /// When the first task is due, if there is one.
    pub fn due(&self) -> Option<u64> {
        Some(self.due.load(SeqCst)).filter(|&due| due != u64::MAX)
    }

    pub fn is_due(&self) -> bool {
        self.due().is_some_and(|due| due <= self.now())
    }

    pub fn now(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }

    fn publish(&self, list: &VecDeque<Task>) {
        self.due.store(list.front().map_or(u64::MAX, |task| task.due), SeqCst);
        self.count.store(list.len(), SeqCst);
    }
}

//! Events: the nodes of the one dependency graph that all commands form.
//!
//! An event counts its unfinished predecessors, which own it. When the count reaches zero it is
//! ready, and the first thread to claim it runs its work: a thread of the pool, or a host thread
//! that is waiting for it anyway. Whoever finishes an event goes on with one of its successors.

use super::Queue;
use crate::base::error::{Error, Result};
use crate::base::pool;
use crate::runtime::callback;
use crate::runtime::context::Context;
use crate::runtime::executable;
use crate::runtime::header::Header;
use crate::runtime::machine;
use crate::{ensure, log};
use opencl_sys::*;
use parking_lot::{Condvar, Mutex};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

/// How long a waiter polls before it sleeps: about what waking it would cost.
const POLLING: Duration = Duration::from_micros(40);

pub type Work = Box<dyn FnOnce() -> Result<()> + Send>;
/// Is given the event, and the status that it waited for or an error.
pub type Observer = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send>;

#[repr(C)]
pub struct Event {
    header: Header,
    pub command_type: cl_command_type,
    pub source: Source,
    /// Commands are submitted as they are enqueued, so it is never `CL_QUEUED`.
    status: AtomicI32,
    /// Unfinished predecessors, and one more until the event is started.
    blockers: AtomicUsize,
    /// An event in its wait list failed.
    doomed: AtomicBool,
    /// It has work that may run and that no thread has claimed.
    ready: AtomicBool,
    /// It has finished and its observers have returned.
    settled: AtomicBool,
    has_work: bool,
    /// [`pool::generation`] when it was made.
    generation: u32,
    /// When it was enqueued, started and ended, if its queue profiles.
    times: [AtomicU64; 3],
    state: Mutex<State>,
    changed: Condvar,
}

pub enum Source {
    User(Arc<Context>),
    /// The queue, and how many commands were enqueued on it before.
    Command(Arc<Queue>, u64),
}

#[derive(Default)]
struct State {
    work: Option<Work>,
    successors: SmallVec<[(Arc<Event>, Edge); 1]>,
    observers: Vec<(cl_int, Observer)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edge {
    /// From a wait list: failure spreads along it.
    Needs,
    /// From the queue's order.
    Follows,
}

/// Says which ready commands the present thread may run.
type Permit<'a> = &'a dyn Fn(&Event) -> bool;

impl Event {
    pub(super) fn new(
        command_type: cl_command_type,
        source: Source,
        work: Option<Work>,
    ) -> Arc<Self> {
        let event = Arc::new(Self {
            header: Header::default(),
            command_type,
            source,
            status: CL_SUBMITTED.into(),
            blockers: 1.into(),
            doomed: false.into(),
            ready: false.into(),
            settled: false.into(),
            has_work: work.is_some(),
            generation: pool::generation(),
            times: Default::default(),
            state: Mutex::new(State { work, ..State::default() }),
            changed: Condvar::new(),
        });
        event.stamp(0);
        event
    }

    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Self::new(CL_COMMAND_USER, Source::User(context), None)
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.source {
            Source::User(_) => None,
            Source::Command(queue, _) => Some(queue),
        }
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.source {
            Source::User(context) => context,
            Source::Command(queue, _) => &queue.context,
        }
    }

    /// The status, for the application, which thereby learns of a failure.
    pub fn reveal_status(&self) -> cl_int {
        let status = self.status();
        if let (..0, Source::Command(queue, number)) = (status, &self.source) {
            queue.forget_fault(*number);
        }
        status
    }

    /// When it was enqueued, started and ended.
    pub fn profile(&self) -> Result<[u64; 3]> {
        let code = CL_PROFILING_INFO_NOT_AVAILABLE;
        ensure!(self.is_profiled(), code, "the event is not from a queue with profiling");
        ensure!(self.status.load(Acquire) == CL_COMPLETE, code, "the command has not completed");
        Ok(self.times.each_ref().map(|time| time.load(Relaxed)))
    }

    /// Calls `observer` once the event has reached or passed `trigger`.
    pub fn observe(self: &Arc<Self>, trigger: cl_int, observer: Observer) {
        let mut state = self.state.lock();
        if self.status() > trigger {
            state.observers.push((trigger, observer));
        } else {
            drop(state);
            self.tell(trigger, observer);
        }
    }

    /// Finishes a user event.
    pub fn set_status(self: &Arc<Self>, status: cl_int) -> Result<()> {
        let unset = self.blockers.swap(0, AcqRel) == 1;
        ensure!(unset, CL_INVALID_OPERATION, "the user event's status is already set");
        self.clone().finish(status, &|_| false);
        Ok(())
    }

    /// Returns once the event has finished. Meanwhile this thread runs what the event waits for.
    pub fn wait(self: &Arc<Self>) {
        // A callback that waited for callbacks could be waiting for itself.
        let is_done = || self.is_settled() || self.is_finished() && callback::is_running();
        if is_done() {
            return;
        }
        let awaited = |other: &Event| std::ptr::eq(other, &**self) || other.precedes(self);
        let first = self.queue().and_then(|queue| queue.first_unfinished());
        if let Some(first) = first.filter(|first| awaited(first)) {
            first.take_over(&awaited);
        }
        let mut began = None;
        while !is_done() && began.get_or_insert_with(Instant::now).elapsed() < POLLING {
            self.take_over(&awaited);
            std::thread::yield_now();
        }
        pool::serve_until(is_done);
        if !is_done() {
            let mut state = self.state.lock();
            while !is_done() {
                self.changed.wait(&mut state);
            }
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub(super) fn is_settled(&self) -> bool {
        self.settled.load(Acquire) || self.is_inherited()
    }

    /// Whether it is a command that was unfinished when this process was forked. It counts as failed.
    pub(super) fn is_lost(&self) -> bool {
        self.is_inherited() && self.status.load(Acquire) > CL_COMPLETE
    }

    /// Makes this event, which is not started yet, wait for another.
    pub(super) fn add_predecessor(self: &Arc<Self>, predecessor: &Event, edge: Edge) {
        if !predecessor.is_finished() {
            let mut state = predecessor.state.lock();
            if !predecessor.is_finished() {
                self.blockers.fetch_add(1, Relaxed);
                return state.successors.push((self.clone(), edge));
            }
        }
        self.inherit(predecessor.status(), edge);
    }

    /// Lets the command go once its predecessors have finished. If they have, and `here` says so,
    /// it runs on this thread.
    pub(super) fn start(self: &Arc<Self>, here: bool) {
        if self.blockers.fetch_sub(1, AcqRel) > 1 {
            return;
        }
        match self.unblocked() {
            Some(status) => drop(self.clone().finish(status, &|_| false)),
            None if here => self.clone().run_chain(&|_| false),
            None => {
                let event = self.clone();
                pool::offer(Arc::as_ptr(self).addr(), move || event.run_chain(&|_| true));
            }
        }
    }

    fn status(&self) -> cl_int {
        if self.is_lost() { CL_OUT_OF_RESOURCES } else { self.status.load(Acquire) }
    }

    fn is_inherited(&self) -> bool {
        self.generation != pool::generation() && self.queue().is_some()
    }

    fn precedes(&self, later: &Event) -> bool {
        match (&self.source, &later.source) {
            (Source::Command(queue, number), Source::Command(other, later)) => {
                Arc::ptr_eq(queue, other) && queue.is_in_order() && number < later
            }
            _ => false,
        }
    }

    fn inherit(&self, status: cl_int, edge: Edge) {
        if status < 0 && edge == Edge::Needs {
            self.doomed.store(true, Release);
        }
    }

    /// With no predecessor left: gives the final status, or makes the work ready.
    fn unblocked(&self) -> Option<cl_int> {
        if self.doomed.load(Acquire) || self.is_inherited() {
            let work = self.state.lock().work.take();
            drop(work);
            Some(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        } else if self.has_work {
            self.ready.store(true, Release);
            None
        } else {
            self.stamp(1);
            Some(CL_COMPLETE)
        }
    }

    fn hand_to_pool(self: Arc<Self>) {
        pool::spawn(move || self.run_chain(&|_| true));
    }

    /// Runs the command here rather than in the pool, if it is ready.
    fn take_over(self: &Arc<Self>, permit: Permit) {
        if self.ready.load(Relaxed) {
            pool::withdraw(Arc::as_ptr(self).addr());
            self.clone().run_chain(permit);
        }
    }

    /// Runs this command unless another thread has claimed it, and so on with a successor.
    fn run_chain(self: Arc<Self>, permit: Permit) {
        let mut next = Some(self);
        while let Some(event) = next.filter(|event| event.ready.swap(false, AcqRel)) {
            let status = event.run();
            next = event.finish(status, permit);
        }
    }

    fn run(self: &Arc<Self>) -> cl_int {
        let mut state = self.state.lock();
        self.status.store(CL_RUNNING, Release);
        let work = state.work.take().expect("a command is claimed once");
        let due: Vec<_> = state.observers.extract_if(.., |it| it.0 == CL_RUNNING).collect();
        drop(state);
        due.into_iter().for_each(|(trigger, observer)| self.tell(trigger, observer));
        self.stamp(1);
        let before = executable::time_preparing();
        let outcome = Error::catching(work);
        // A kernel starts when it has code: hosts tune by its time, and refuse one that seems slow.
        let delay = executable::time_preparing() - before;
        if !delay.is_zero() {
            self.times[1].fetch_add(delay.as_nanos() as u64, Relaxed);
        }
        let Err(error) = outcome else { return CL_COMPLETE };
        log!("a command failed: {error}");
        self.context().notify(error.reason.clone());
        let status = error.code;
        if let Source::Command(queue, number) = &self.source {
            queue.record_fault(*number, error);
        }
        status
    }

    /// Sets the final status, and that of every event that then has nothing left to do. Gives a
    /// ready successor that `permit` allows; the pool gets the others.
    fn finish(self: Arc<Self>, status: cl_int, permit: Permit) -> Option<Arc<Self>> {
        let mut finishing: SmallVec<[_; 2]> = smallvec![(self, status)];
        let mut observed = Vec::new();
        let mut next = None;
        while let Some((event, status)) = finishing.pop() {
            event.stamp(2);
            let mut state = event.state.lock();
            event.status.store(status, Release);
            let State { successors, observers, .. } = std::mem::take(&mut *state);
            event.settled.store(observers.is_empty(), Release);
            drop(state);
            event.changed.notify_all();
            for (successor, edge) in successors {
                successor.inherit(status, edge);
                if successor.blockers.fetch_sub(1, AcqRel) > 1 {
                    continue;
                }
                match successor.unblocked() {
                    Some(status) => finishing.push((successor, status)),
                    None if next.is_none() && permit(&successor) => next = Some(successor),
                    None => successor.hand_to_pool(),
                }
            }
            if !observers.is_empty() {
                observed.push((event, observers));
            }
        }
        if observed.is_empty() {
            return next;
        }
        // A slow callback must not hold up the commands after it.
        next.into_iter().for_each(Self::hand_to_pool);
        for (event, observers) in observed {
            observers.into_iter().for_each(|(trigger, observer)| event.tell(trigger, observer));
            callback::call(Box::new(move || event.settle()));
        }
        None
    }

    fn settle(&self) {
        let state = self.state.lock();
        self.settled.store(true, Release);
        drop(state);
        self.changed.notify_all();
    }

    fn tell(self: &Arc<Self>, trigger: cl_int, observer: Observer) {
        let (event, status) = (self.clone(), self.status());
        callback::call(Box::new(move || {
            observer(&event, if status < 0 { status } else { trigger })
        }));
    }

    fn is_profiled(&self) -> bool {
        self.queue().is_some_and(|queue| queue.flags & CL_QUEUE_PROFILING_ENABLE != 0)
    }

    fn stamp(&self, index: usize) {
        if self.is_profiled() {
            self.times[index].store(machine::nanoseconds(), Relaxed);
        }
    }
}

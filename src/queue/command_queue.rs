//! Command queues. A queue has no thread: it only adds edges to the graph of events.

use super::event::{Edge, Event, Source, Work};
use crate::base::error::{Error, Result};
use crate::base::pool;
use crate::runtime::context::Context;
use crate::runtime::device::Device;
use crate::runtime::header::Header;
use crate::{ensure, fail};
use opencl_sys::*;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

/// An idle queue keeps room for this many commands.
const KEPT_PLACES: usize = 1024;

#[repr(C)]
pub struct Queue {
    header: Header,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    pub flags: cl_command_queue_properties,
    /// As given, with the closing 0.
    pub properties: Vec<u64>,
    order: Mutex<Order>,
    /// The first failed command that the application has not heard of, by its number.
    fault: Mutex<Option<(u64, Error)>>,
}

/// The graph keeps every unfinished event alive, so one that is gone has finished.
#[derive(Default)]
struct Order {
    enqueued: u64,
    /// Once these have finished, all commands have. The oldest is first.
    pending: VecDeque<Weak<Event>>,
    /// The length of `pending` at which it is next searched for finished events.
    sweep_at: usize,
    /// What every later command follows: the last barrier, or in order the last command.
    barrier: Weak<Event>,
    /// [`pool::generation`] when the queue was last used.
    generation: u32,
}

pub struct Command {
    pub command_type: cl_command_type,
    pub work: Option<Work>,
    /// Doing the work costs less than handing it to another thread.
    pub is_brief: bool,
}

impl Command {
    /// One that only takes its place in the graph.
    pub fn empty(command_type: cl_command_type) -> Self {
        Self { command_type, work: None, is_brief: true }
    }

    pub fn new(
        command_type: cl_command_type,
        work: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Self {
        Self { command_type, work: Some(Box::new(work)), is_brief: false }
    }

    /// One that copies or fills this many bytes.
    pub fn transfer(
        command_type: cl_command_type,
        bytes: usize,
        work: impl FnOnce() + Send + 'static,
    ) -> Self {
        let infallible = || {
            work();
            Ok(())
        };
        Self { is_brief: bytes <= 16 << 10, ..Self::new(command_type, infallible) }
    }
}

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: cl_command_queue_properties,
        properties: Vec<u64>,
    ) -> Arc<Self> {
        let (header, order, fault) = Default::default();
        Arc::new(Self { header, context, device, flags, properties, order, fault })
    }

    /// A `blocking` command has completed when this returns without an error.
    pub fn enqueue(
        self: &Arc<Self>,
        command: Command,
        wait_list: &[Arc<Event>],
        blocking: bool,
    ) -> Result<Arc<Event>> {
        let event = self.insert(command.command_type, command.work, wait_list);
        event.start(blocking || command.is_brief);
        if blocking {
            event.wait();
            let status = event.reveal_status();
            ensure!(status == CL_COMPLETE, status, "an event in the wait list failed");
            self.report_fault()?;
        }
        Ok(event)
    }

    /// Waits for all commands that are enqueued so far.
    pub fn finish(&self) -> Result<()> {
        let pending: SmallVec<[_; 4]> =
            self.order().pending.iter().filter_map(Weak::upgrade).collect();
        // The last one first: in order, that is one wait for all.
        pending.iter().rev().for_each(Event::wait);
        self.order().drop_settled();
        self.report_fault()
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub(super) fn first_unfinished(&self) -> Option<Arc<Event>> {
        let mut order = self.order();
        order.drop_settled();
        order.pending.iter().filter_map(Weak::upgrade).find(|event| !event.is_finished())
    }

    pub(super) fn record_fault(&self, number: u64, error: Error) {
        self.fault.lock().get_or_insert((number, error));
    }

    pub(super) fn forget_fault(&self, number: u64) {
        self.fault.lock().take_if(|fault| fault.0 == number);
    }

    /// Most programs never look at a launch's event, and must not take its results for good.
    fn report_fault(&self) -> Result<()> {
        if let Some((_, error)) = self.fault.lock().take() {
            fail!(CL_OUT_OF_RESOURCES, "an earlier command failed: {}", error.reason);
        }
        Ok(())
    }

    fn order(&self) -> MutexGuard<'_, Order> {
        let mut order = self.order.lock();
        if order.generation != pool::generation() {
            order.generation = pool::generation();
            let lost = order.pending.iter().filter_map(Weak::upgrade).find(|it| it.is_lost());
            if let Some(&Source::Command(_, number)) = lost.as_ref().map(|it| &it.source) {
                let reason = "it was unfinished when the process forked";
                self.record_fault(number, Error::new(CL_OUT_OF_RESOURCES, reason));
            }
        }
        order
    }

    fn insert(
        self: &Arc<Self>,
        command_type: cl_command_type,
        work: Option<Work>,
        wait_list: &[Arc<Event>],
    ) -> Arc<Event> {
        let mut order = self.order();
        let event = Event::new(command_type, Source::Command(self.clone(), order.enqueued), work);
        order.enqueued += 1;
        let follow = |earlier: &Weak<Event>| {
            earlier.upgrade().inspect(|earlier| event.add_predecessor(earlier, Edge::Follows));
        };
        wait_list.iter().for_each(|needed| event.add_predecessor(needed, Edge::Needs));
        follow(&order.barrier);
        let is_fence = matches!(command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        if is_fence && wait_list.is_empty() && !self.is_in_order() {
            order.pending.drain(..).for_each(|earlier| follow(&earlier));
        }
        if self.is_in_order() || command_type == CL_COMMAND_BARRIER {
            order.barrier = Arc::downgrade(&event);
        }
        order.push(&event);
        event
    }
}

impl Order {
    fn push(&mut self, event: &Arc<Event>) {
        // Looking only now and then keeps this thread off the events that another is running.
        if self.pending.len() >= self.sweep_at {
            self.pending.retain(is_unsettled);
            self.sweep_at = 2 * self.pending.len() + 2;
        }
        self.pending.push_back(Arc::downgrade(event));
    }

    fn drop_settled(&mut self) {
        while self.pending.pop_front_if(|event| !is_unsettled(event)).is_some() {}
        self.sweep_at = self.sweep_at.min(2 * self.pending.len() + 2);
        if self.pending.is_empty() {
            self.pending.shrink_to(KEPT_PLACES);
        }
    }
}

fn is_unsettled(event: &Weak<Event>) -> bool {
    event.upgrade().is_some_and(|event| !event.is_settled())
}

//! What all commands share, and the commands that only order others.

use super::context::ensure_same;
use super::handle::Borrowed;
use super::prelude::*;
use smallvec::SmallVec;

/// The last three parameters of an enqueue: the wait list's length, the list, the new event's place.
pub struct Events(pub cl_uint, pub In<Handle<Event>>, pub Out<Handle<Event>>);

/// A checked queue and wait list, ready for their command.
pub struct Submission {
    pub queue: Borrowed<Queue>,
    wait_list: SmallVec<[Arc<Event>; 4]>,
    event: Out<Handle<Event>>,
}

impl Submission {
    pub fn new(queue: Handle<Queue>, Events(count, list, event): Events) -> Result<Self> {
        let queue = queue.get()?;
        let mut wait_list = SmallVec::new();
        for event in list.list(count, "the wait list", CL_INVALID_EVENT_WAIT_LIST)? {
            let event = event.share_or(CL_INVALID_EVENT_WAIT_LIST)?;
            ensure_same(&queue.context, event.context(), "an event in the wait list")?;
            wait_list.push(event);
        }
        Ok(Self { queue, wait_list, event })
    }

    /// A memory object of the queue's context.
    pub fn memory(&self, memory: Handle<Memory>) -> Result<Arc<Memory>> {
        let memory = memory.share()?;
        ensure_same(&self.queue.context, &memory.context, "the memory object")?;
        Ok(memory)
    }

    pub fn buffer(&self, buffer: Handle<Memory>) -> Result<Arc<Memory>> {
        let buffer = self.memory(buffer)?;
        super::buffer::ensure_buffer(&buffer)?;
        Ok(buffer)
    }

    pub fn submit(&self, command: Command, blocking: cl_bool) -> Result<()> {
        let event = self.queue.enqueue(command, &self.wait_list, blocking != CL_FALSE)?;
        if !self.event.is_null() {
            self.event.set(handle::publish(event));
        }
        Ok(())
    }
}

/// The whole of an entry point that enqueues the command that `make` gives.
pub fn enqueue(
    call: &str,
    queue: Handle<Queue>,
    blocking: cl_bool,
    events: Events,
    make: impl FnOnce(&Submission) -> Result<Command>,
) -> cl_int {
    entry(call, queue, || {
        let submission = Submission::new(queue, events)?;
        submission.submit(make(&submission)?, blocking)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let events = Events(waits, wait_list, event);
    enqueue("clEnqueueMarkerWithWaitList", queue, CL_FALSE, events, |_| {
        Ok(Command::empty(CL_COMMAND_MARKER))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let events = Events(waits, wait_list, event);
    enqueue("clEnqueueBarrierWithWaitList", queue, CL_FALSE, events, |_| {
        Ok(Command::empty(CL_COMMAND_BARRIER))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> cl_int {
    enqueue("clEnqueueMarker", queue, CL_FALSE, Events(0, In::NULL, event), |_| {
        ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
        Ok(Command::empty(CL_COMMAND_MARKER))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrier(queue: Handle<Queue>) -> cl_int {
    enqueue("clEnqueueBarrier", queue, CL_FALSE, Events(0, In::NULL, Out::NULL), |_| {
        Ok(Command::empty(CL_COMMAND_BARRIER))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWaitForEvents(
    queue: Handle<Queue>,
    count: cl_uint,
    events: In<Handle<Event>>,
) -> cl_int {
    entry("clEnqueueWaitForEvents", queue, || {
        queue.get()?;
        events.nonempty_list(count, "event_list")?.try_for_each(|event| event.get().map(drop))?;
        Submission::new(queue, Events(count, events, Out::NULL))?
            .submit(Command::empty(CL_COMMAND_BARRIER), CL_FALSE)
    })
}

//! Events, user events, callbacks and profiling.

use super::context::ensure_same;
use super::prelude::*;
use smallvec::SmallVec;

#[unsafe(no_mangle)]
pub extern "C" fn clWaitForEvents(count: cl_uint, events: In<Handle<Event>>) -> cl_int {
    let first = events.values(count as usize).next().unwrap_or_default();
    // A callback may release the events during the wait, and an error is reported after it.
    let _subject = first.share();
    entry("clWaitForEvents", first, || {
        let events = events.nonempty_list(count, "event_list")?.map(Handle::share);
        let events: SmallVec<[_; 4]> = events.collect::<Result<_>>()?;
        for event in &events {
            ensure_same(events[0].context(), event.context(), "an event")?;
        }
        events.iter().for_each(Event::wait);
        let worst = events.iter().map(|event| event.reveal_status()).fold(CL_COMPLETE, i32::min);
        ensure!(
            worst == CL_COMPLETE,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event ended with status {worst}"
        );
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventInfo(
    event: Handle<Event>,
    name: cl_event_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetEventInfo", event, || {
        let event = event.get()?;
        let answer = Answer(room, value, size);
        match name {
            CL_EVENT_COMMAND_QUEUE => {
                answer.value(event.queue().map(handle::of).unwrap_or_default())
            }
            CL_EVENT_CONTEXT => answer.value(handle::of(event.context())),
            CL_EVENT_COMMAND_TYPE => answer.value(event.command_type),
            CL_EVENT_COMMAND_EXECUTION_STATUS => answer.value(event.reveal_status()),
            CL_EVENT_REFERENCE_COUNT => answer.value(handle::references(&event)),
            _ => unknown_query(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventProfilingInfo(
    event: Handle<Event>,
    name: cl_profiling_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetEventProfilingInfo", event, || {
        let [enqueued, started, ended] = event.get()?.profile()?;
        let answer = Answer(room, value, size);
        match name {
            CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => answer.value(enqueued),
            CL_PROFILING_COMMAND_START => answer.value(started),
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => answer.value(ended),
            _ => unknown_query(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainEvent(event: Handle<Event>) -> cl_int {
    entry("clRetainEvent", event, || event.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseEvent(event: Handle<Event>) -> cl_int {
    entry("clReleaseEvent", event, || {
        let event = event.release()?;
        if event.queue().is_none() && handle::references(&event) == 0 {
            // Nobody can set it now, so whatever still waits for it would wait for ever.
            let _ = event.set_status(CL_INVALID_EVENT);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateUserEvent(context: Handle<Context>, error: Out<cl_int>) -> Handle<Event> {
    create("clCreateUserEvent", context, error, || context.share().map(Event::user))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) -> cl_int {
    entry("clSetUserEventStatus", event, || {
        let event = event.share()?;
        ensure!(event.queue().is_none(), CL_INVALID_EVENT, "the event is not a user event");
        ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "status {status} is positive");
        event.set_status(status)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetEventCallback(
    event: Handle<Event>,
    trigger: cl_int,
    notify: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    user_data: UserData,
) -> cl_int {
    entry("clSetEventCallback", event, || {
        let event = event.share()?;
        let Some(notify) = notify else { fail!(CL_INVALID_VALUE, "the callback is null") };
        ensure!(
            matches!(trigger, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
            CL_INVALID_VALUE,
            "status {trigger} cannot have a callback"
        );
        let observer = move |event: &_, status| notify(handle::of(event), status, user_data);
        event.observe(trigger, Box::new(observer));
        Ok(())
    })
}

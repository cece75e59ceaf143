//! The order of commands, user events, callbacks, profiling and failure.

use crate::support::*;
use std::sync::mpsc;
use std::time::Duration;

const ADD: &str = "kernel void k(global uint *o) { o[get_global_id(0)] += 1; }";

fn marker(queue: &CommandQueue, after: &[&Event]) -> Event {
    enqueue!(clEnqueueMarkerWithWaitList(queue.0) after_all after).unwrap()
}

/// Gets the status that the callback is given.
fn watch(event: &Event, trigger: cl_int) -> mpsc::Receiver<cl_int> {
    unsafe extern "C" fn tell(_: cl_event, status: cl_int, sender: *mut c_void) {
        // SAFETY: the pointer is from `Box::into_raw`, and a callback is called once.
        let _ = unsafe { Box::from_raw(sender.cast::<mpsc::Sender<cl_int>>()) }.send(status);
    }
    let (sender, receiver) = mpsc::channel();
    ok!(clSetEventCallback(event.0, trigger, Some(tell), Box::into_raw(Box::new(sender)).cast()));
    receiver
}

#[test]
fn out_of_order_a_later_command_completes_while_an_earlier_one_waits() {
    let queue = Queue::with_flags(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (program, gate) = (queue.build(ADD, ""), queue.context.user_event());
    let outs = [(); 2].map(|()| queue.buffer(&[0u32]));
    let launch = |out, after| queue.queue.enqueue(&program.kernel("k", &[out]), &[1], None, after);
    let gates = [&gate];
    let (earlier, later) = (launch(&outs[0], &gates).unwrap(), launch(&outs[1], &[]).unwrap());
    assert_eq!((later.wait(), queue.read(&outs[1])), (CL_COMPLETE, vec![1]));
    assert_eq!((earlier.status(), queue.read(&outs[0])), (CL_SUBMITTED, vec![0]));

    let all = marker(&queue.queue, &[]);
    assert_eq!(launch(&outs[1], &[]).unwrap().wait(), CL_COMPLETE);
    enqueue!(clEnqueueBarrierWithWaitList(queue.queue.0)).unwrap();
    let behind = marker(&queue.queue, &[&later]);
    assert_eq!([all.status(), behind.status()], [CL_SUBMITTED; 2]);
    ok!(clSetUserEventStatus(gate.0, CL_COMPLETE));
    ok!(clFinish(queue.queue.0));
    assert_eq!([earlier, all, behind].map(|event| event.status()), [CL_COMPLETE; 3]);
}

#[test]
fn a_command_runs_and_calls_back_while_the_host_makes_no_call() {
    let queue = Queue::new();
    let (out, gate) = (queue.buffer(&[0u32]), queue.context.user_event());
    let kernel = queue.build(ADD, "").kernel("k", &[&out]);
    let free = queue.queue.enqueue(&kernel, &[1], None, &[]).unwrap();
    let patience = Duration::from_secs(60);
    assert_eq!(watch(&free, CL_COMPLETE).recv_timeout(patience), Ok(CL_COMPLETE));
    let gated = queue.queue.enqueue(&kernel, &[1], None, &[&gate]).unwrap();
    let [submitted, running, complete] =
        [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].map(|trigger| watch(&gated, trigger));
    assert_eq!((submitted.try_recv(), running.try_recv().ok()), (Ok(CL_SUBMITTED), None));
    ok!(clSetUserEventStatus(gate.0, CL_COMPLETE));
    assert_eq!(complete.recv_timeout(patience), Ok(CL_COMPLETE));
    assert_eq!(running.try_recv(), Ok(CL_RUNNING));
}

#[test]
fn failure_spreads_along_wait_lists_and_not_along_the_queue() {
    let queue = Queue::new();
    let (out, gate) = (queue.buffer(&[0u32]), queue.context.user_event());
    let kernel = queue.build(ADD, "").kernel("k", &[&out]);
    let mut last = queue.queue.enqueue(&kernel, &[1], None, &[&gate]).unwrap();
    for _ in 0..50_000 {
        last = marker(&queue.queue, &[&last]);
    }
    let (told, bystander) =
        (watch(&last, CL_COMPLETE), queue.queue.enqueue(&kernel, &[1], None, &[]));
    ok!(clSetUserEventStatus(gate.0, -7));
    assert_eq!(cl!(clWaitForEvents(1, &last.0)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(told.try_recv().unwrap() < 0);
    assert_eq!((bystander.unwrap().wait(), queue.read(&out)), (CL_COMPLETE, vec![1]));
}

#[test]
fn releasing_an_unset_user_event_fails_its_waiters() {
    let queue = Queue::new();
    let waiter = marker(&queue.queue, &[&queue.context.user_event()]);
    assert!(waiter.wait() < 0);
}

#[test]
fn a_bad_event_gives_its_code() {
    let queue = Queue::new();
    let (user, foreign) = (queue.context.user_event(), Queue::new().context.user_event());
    assert_eq!(cl!(clSetUserEventStatus(user.0, CL_RUNNING)), CL_INVALID_VALUE);
    ok!(clSetUserEventStatus(user.0, CL_COMPLETE));
    assert_eq!(cl!(clSetUserEventStatus(user.0, CL_COMPLETE)), CL_INVALID_OPERATION);
    assert_eq!(cl!(clSetUserEventStatus(marker(&queue.queue, &[]).0, 0)), CL_INVALID_EVENT);
    let after =
        |count, list| cl!(clEnqueueMarkerWithWaitList(queue.queue.0, count, list, null_mut()));
    assert_eq!(
        [after(1, null()), after(0, &user.0), after(1, &queue.queue.0)],
        [CL_INVALID_EVENT_WAIT_LIST; 3]
    );
    assert_eq!(after(1, &foreign.0), CL_INVALID_CONTEXT);
    assert_eq!(cl!(clWaitForEvents(0, null())), CL_INVALID_VALUE);
}

#[test]
fn profiles_are_in_order_on_the_device_timer() {
    let queue = Queue::with_flags(CL_QUEUE_PROFILING_ENABLE);
    let (out, gate) = (queue.buffer(&[0u32]), queue.context.user_event());
    let (mut before, mut after) = (0, 0);
    ok!(clGetDeviceAndHostTimer(device(), &mut before, &mut 0));
    let kernel = queue.build(ADD, "").kernel("k", &[&out]);
    let event = queue.queue.enqueue(&kernel, &[1], None, &[&gate]).unwrap();
    let early =
        cl!(clGetEventProfilingInfo(event.0, CL_PROFILING_COMMAND_END, 0, null_mut(), &mut 0));
    assert_eq!(early, CL_PROFILING_INFO_NOT_AVAILABLE);
    ok!(clSetUserEventStatus(gate.0, CL_COMPLETE));
    event.wait();
    ok!(clGetHostTimer(device(), &mut after));
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    let times = names.flat_map(|name| info!(u64, clGetEventProfilingInfo(event.0, name)));
    assert!([before].into_iter().chain(times).chain([after]).is_sorted());
}

#[test]
fn a_kernel_starts_after_its_compilation() {
    let queue = Queue::with_flags(CL_QUEUE_PROFILING_ENABLE);
    let body = "x = x * x + (x >> 3);".repeat(2000);
    let source = format!("kernel void k(global uint *o) {{ uint x = *o; {body} *o = x; }}");
    let out = queue.buffer(&[5u32]);
    let kernel = queue.build(source, "").kernel("k", &[&out]);
    let event = queue.queue.enqueue(&kernel, &[1], None, &[]).unwrap();
    event.wait();
    let [queued, started, ended] =
        [CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END]
            .map(|name| info!(u64, clGetEventProfilingInfo(event.0, name))[0]);
    assert!(ended - started < started - queued);
}

#[test]
fn a_fault_fails_its_event_and_names_the_kernel_and_line() {
    let (context, heard) = Context::with_listener();
    let queue = Queue { queue: context.queue(0), context };
    let source =
        "kernel void stray(global uint *o, ulong at) {\n\n o[at + get_global_id(0)] = 1; }";
    let out = queue.buffer(&[0u32; 64]);
    let kernel = queue.build(source, "").kernel("stray", &[&0u64, &0u64]);
    assert_eq!(queue.try_launch(&kernel, &[64], None), Err(CL_OUT_OF_RESOURCES));
    let message = heard.lock().unwrap().remove(0);
    assert!(["'stray'", ":3 ", "'o' is null"].iter().all(|it| message.contains(it)), "{message}");
    ok!(clFinish(queue.queue.0));

    // A host that never looks at the event hears of it once, from its next blocking call.
    queue.queue.enqueue(&kernel, &[64], None, &[]).unwrap();
    assert_eq!([(); 2].map(|()| cl!(clFinish(queue.queue.0))), [CL_OUT_OF_RESOURCES, CL_SUCCESS]);
    kernel.set(0, &out);
    queue.launch(&kernel, &[64], None);
    assert_eq!(queue.read(&out), [1; 64]);
}

#[test]
fn private_memory_that_cannot_be_had_fails_the_launch() {
    let queue = Queue::new();
    let source = "kernel void k(global uint *o) {
        uint big[1 << 22];
        big[o[0]] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        o[get_global_id(0)] = big[o[1]]; }";
    let out = queue.buffer(&[0u32; 4096]);
    let kernel = queue.build(source, "").kernel("k", &[&out]);
    assert_eq!(queue.try_launch(&kernel, &[4096], Some(&[4096])), Err(CL_OUT_OF_RESOURCES));
    assert_eq!(queue.try_launch(&kernel, &[1], None), Ok(()));
    assert_eq!(queue.read(&out)[0], 1);
}

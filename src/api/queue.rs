//! Command queues.

use super::context::device_in;
use super::pointer::property;
use super::prelude::*;

pub const HOST_QUEUE_FLAGS: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    error: Out<cl_int>,
) -> Handle<Queue> {
    create("clCreateCommandQueue", context, error, || {
        let context = context.share()?;
        let device = device_in(&context, device)?;
        check_flags(flags)?;
        Ok(Queue::new(context, device, flags, Vec::new()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
    error: Out<cl_int>,
) -> Handle<Queue> {
    create("clCreateCommandQueueWithProperties", context, error, || {
        let context = context.share()?;
        let device = device_in(&context, device)?;
        let [flags, size] = [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE].map(u64::from);
        let list = properties.properties(&[flags, size], CL_INVALID_VALUE)?;
        let flags = property(&list, flags).unwrap_or(0);
        let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        ensure!(
            flags & !(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT) != on_device,
            CL_INVALID_QUEUE_PROPERTIES,
            "the device has no on-device queues"
        );
        check_flags(flags)?;
        let has_size = property(&list, size).is_some();
        ensure!(!has_size, CL_INVALID_VALUE, "only an on-device queue has a size");
        Ok(Queue::new(context, device, flags, list))
    })
}

fn check_flags(flags: cl_command_queue_properties) -> Result<()> {
    ensure!(flags & !HOST_QUEUE_FLAGS == 0, CL_INVALID_VALUE, "{flags:#x} are not a queue's flags");
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainCommandQueue(queue: Handle<Queue>) -> cl_int {
    entry("clRetainCommandQueue", queue, || queue.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseCommandQueue(queue: Handle<Queue>) -> cl_int {
    entry("clReleaseCommandQueue", queue, || queue.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetCommandQueueInfo(
    queue: Handle<Queue>,
    name: cl_command_queue_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetCommandQueueInfo", queue, || {
        let queue = queue.get()?;
        let answer = Answer(room, value, size);
        match name {
            CL_QUEUE_CONTEXT => answer.value(handle::of(&queue.context)),
            CL_QUEUE_DEVICE => answer.value(handle::of(&queue.device)),
            CL_QUEUE_REFERENCE_COUNT => answer.value(handle::references(&queue)),
            CL_QUEUE_PROPERTIES => answer.value(queue.flags),
            CL_QUEUE_PROPERTIES_ARRAY => answer.list(&queue.properties),
            CL_QUEUE_DEVICE_DEFAULT => answer.value(Handle::<Queue>::default()),
            CL_QUEUE_SIZE => fail!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"),
            _ => unknown_query(name),
        }
    })
}

/// Every command is submitted as it is enqueued.
#[unsafe(no_mangle)]
pub extern "C" fn clFlush(queue: Handle<Queue>) -> cl_int {
    entry("clFlush", queue, || queue.get().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clFinish(queue: Handle<Queue>) -> cl_int {
    entry("clFinish", queue, || queue.get()?.finish())
}

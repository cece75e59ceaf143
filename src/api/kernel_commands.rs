//! Commands that run kernels and native functions.

use super::context::ensure_same;
use super::enqueue::{Events, Submission, enqueue};
use super::prelude::*;
use crate::queue::dispatch::NdRange;
use crate::queue::launch;
use crate::runtime::kernel::Kernel;

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<u64>,
    size: In<u64>,
    local: In<u64>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueNDRangeKernel", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        launch(to, CL_COMMAND_NDRANGE_KERNEL, kernel, || {
            read_range(dimensions, offset, size, local)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueTask", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let range = NdRange { dimensions: 1, offset: [0; 3], size: [1; 3], local: Some([1; 3]) };
        launch(to, CL_COMMAND_TASK, kernel, || Ok(range))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<u64>,
    size: In<u64>,
    local: Out<u64>,
) -> cl_int {
    entry("clGetKernelSuggestedLocalWorkSize", queue, || {
        let (queue, kernel) = (queue.get()?, kernel.get()?);
        ensure_same(&queue.context, &kernel.program.context, "the kernel")?;
        let range = read_range(dimensions, offset, size, In::NULL)?;
        let suggested = launch::suggested_group(&queue, &kernel, range.size)?;
        ensure!(!local.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
        local.set_all(&suggested[..dimensions as usize]);
        Ok(())
    })
}

fn launch(
    to: &Submission,
    kind: cl_command_type,
    kernel: Handle<Kernel>,
    range: impl FnOnce() -> Result<NdRange>,
) -> Result<Command> {
    let kernel = kernel.get()?;
    ensure_same(&to.queue.context, &kernel.program.context, "the kernel")?;
    launch::command(kind, &to.queue, &kernel, range()?)
}

fn read_range(dimensions: u32, offset: In<u64>, size: In<u64>, local: In<u64>) -> Result<NdRange> {
    ensure!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "a range has 1 to 3 dimensions, not {dimensions}"
    );
    let read = |list: In<u64>, unused: u64| {
        let mut values = list.values(dimensions as usize);
        (!list.is_null()).then(|| [(); 3].map(|()| values.next().unwrap_or(unused)))
    };
    let (offset, size) = (read(offset, 0).unwrap_or_default(), read(size, 1).unwrap_or_default());
    ensure!(
        size.into_iter().try_fold(1, u64::checked_mul).is_some(),
        CL_INVALID_GLOBAL_WORK_SIZE,
        "the global size {size:?} has more work-items than size_t can count"
    );
    ensure!(
        (0..3).all(|axis| offset[axis].checked_add(size[axis]).is_some()),
        CL_INVALID_GLOBAL_OFFSET,
        "the global offset {offset:?} and size {size:?} overflow size_t"
    );
    Ok(NdRange { dimensions, offset, size, local: read(local, 1) })
}

/// A piece of a native kernel's arguments, which may hold any OpenCL type.
#[repr(C, align(128))]
#[derive(Clone, Copy)]
struct Aligned([u8; 128]);

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueNativeKernel(
    queue: Handle<Queue>,
    function: Option<extern "C" fn(*mut u8)>,
    arguments: In<u8>,
    size: usize,
    count: cl_uint,
    buffers: In<Handle<Memory>>,
    slots: In<usize>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueNativeKernel", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let Some(function) = function else { fail!(CL_INVALID_VALUE, "user_func is null") };
        ensure!(arguments.is_null() == (size == 0), CL_INVALID_VALUE, "args and cb_args disagree");
        let buffers = buffers.list(count, "mem_list", CL_INVALID_VALUE)?;
        let slots = slots.list(count, "args_mem_loc", CL_INVALID_VALUE)?;
        let mut bytes = arguments.bytes(size).to_vec();
        let mut held = Vec::new();
        for (buffer, slot) in buffers.zip(slots) {
            let buffer = (!buffer.is_null()).then(|| to.buffer(buffer)).transpose()?;
            let after = bytes.get_mut(slot.wrapping_sub(arguments.address())..);
            let Some(slot) = after.and_then(<[u8]>::first_chunk_mut) else {
                fail!(CL_INVALID_VALUE, "an entry of args_mem_loc points outside args");
            };
            *slot = buffer.as_ref().map_or(0, |buffer| buffer.address).to_ne_bytes();
            held.push(buffer);
        }
        Ok(Command::new(CL_COMMAND_NATIVE_KERNEL, move || {
            let _held = held;
            call_native(function, &bytes);
            Ok(())
        }))
    })
}

fn call_native(function: extern "C" fn(*mut u8), arguments: &[u8]) {
    let align = |bytes: &[u8]| Aligned(std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0)));
    let mut block: Vec<_> = arguments.chunks(size_of::<Aligned>()).map(align).collect();
    function(if block.is_empty() { std::ptr::null_mut() } else { block.as_mut_ptr().cast() });
}

//! Shared virtual memory: allocations, the commands on them, and pointers as kernel arguments.

use super::buffer_commands::read_pattern;
use super::enqueue::{Events, Submission, enqueue};
use super::kernel::set_argument;
use super::memory::{KERNEL_ACCESS, check_map_flags, host_address};
use super::prelude::*;
use crate::base::features;
use crate::ir::Param;
use crate::runtime::kernel::{Kernel, Value};
use crate::runtime::shared::Block;
use crate::runtime::transfer::{self, Place};
use crate::runtime::{callback, machine};

pub fn capabilities() -> cl_device_svm_capabilities {
    let grains = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
        | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
        | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    // A kernel can only meet the host in an atomic whose scope includes it.
    let has_atomics = features::has("__opencl_c_atomic_scope_all_devices");
    grains | if has_atomics { CL_DEVICE_SVM_ATOMICS } else { 0 }
}

#[unsafe(no_mangle)]
pub extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> usize {
    produce("clSVMAlloc", context, Out::NULL, || {
        let context = context.get()?;
        let is_supported = match flags & !KERNEL_ACCESS {
            0 | CL_MEM_SVM_FINE_GRAIN_BUFFER => true,
            grain => {
                grain == CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS
                    && capabilities() & CL_DEVICE_SVM_ATOMICS != 0
            }
        };
        ensure!(
            is_supported && (flags & KERNEL_ACCESS).count_ones() <= 1,
            CL_INVALID_VALUE,
            "{flags:#x} are not flags of shared memory that the device has"
        );
        machine::check_buffer_size(size)?;
        let alignment = alignment.max(1) as usize;
        ensure!(alignment.is_power_of_two(), CL_INVALID_VALUE, "{alignment} is not an alignment");
        context.shared.allocate(size, alignment)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSVMFree(context: Handle<Context>, address: usize) {
    entry("clSVMFree", context, || context.get()?.shared.free(address));
}

/// Checks the bytes at `pointer`, and gives their place and what keeps them alive.
fn bytes(to: &Submission, pointer: In<u8>, size: usize) -> Result<(Place, Option<Arc<Block>>)> {
    let address = if size == 0 { pointer.address() } else { host_address(pointer)? };
    Ok((Place::linear(address), to.queue.context.shared.holder(address, size, CL_INVALID_VALUE)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMFree(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: In<usize>,
    free: Option<extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData)>,
    user_data: UserData,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueSVMFree", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let mut pointers: Vec<_> =
            pointers.list(count, "svm_pointers", CL_INVALID_VALUE)?.collect();
        let queue = Arc::clone(&to.queue);
        Ok(Command::new(CL_COMMAND_SVM_FREE, move || {
            let Some(free) = free else {
                return pointers.into_iter().try_for_each(|it| queue.context.shared.free(it));
            };
            let call = move || free(handle::of(&queue), count, pointers.as_mut_ptr(), user_data);
            callback::call(Box::new(call));
            Ok(())
        }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemcpy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: In<u8>,
    source: In<u8>,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueSVMMemcpy", queue, blocking, Events(waits, wait_list, event), |to| {
        let (source, target) = (bytes(to, source, size)?, bytes(to, target, size)?);
        transfer::ensure_apart(source.0, target.0, [size, 1, 1])?;
        Ok(Command::transfer(CL_COMMAND_SVM_MEMCPY, size, move || {
            let _held = (source.1, target.1);
            // SAFETY: each side is held, or is the application's to keep valid.
            unsafe { transfer::copy(source.0, target.0, [size, 1, 1]) }
        }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemFill(
    queue: Handle<Queue>,
    pointer: In<u8>,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueSVMMemFill", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let (place, held) = bytes(to, pointer, size)?;
        let pattern = read_pattern(pattern, pattern_size, place.address, size)?;
        Ok(Command::transfer(CL_COMMAND_SVM_MEMFILL, size, move || {
            let _held = held;
            // SAFETY: the memory is held, or is the application's to keep valid.
            unsafe { transfer::fill(place, [size, 1, 1], &pattern) }
        }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: In<u8>,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueSVMMap", queue, blocking, Events(waits, wait_list, event), |to| {
        ensure!(size > 0, CL_INVALID_VALUE, "the size is 0");
        bytes(to, pointer, size)?;
        check_map_flags(flags)?;
        Ok(Command::empty(CL_COMMAND_SVM_MAP))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    pointer: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueSVMUnmap", queue, CL_FALSE, Events(waits, wait_list, event), |_| {
        host_address(pointer).map(|_| Command::empty(CL_COMMAND_SVM_UNMAP))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: In<In<u8>>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueSVMMigrateMem", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let mut sizes = sizes.values(count as usize);
        for pointer in pointers.nonempty_list(count, "svm_pointers")? {
            // A size of 0 means the whole allocation, of which the pointer is a byte.
            bytes(to, pointer, sizes.next().unwrap_or(0).max(1))?;
        }
        super::memory::migration(CL_COMMAND_SVM_MIGRATE_MEM, flags)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArgSVMPointer(
    kernel: Handle<Kernel>,
    index: cl_uint,
    address: usize,
) -> cl_int {
    set_argument("clSetKernelArgSVMPointer", kernel, index, |argument| {
        let is_pointer = matches!(argument.param, Param::Buffer(_));
        ensure!(is_pointer, CL_INVALID_ARG_VALUE, "it is not a global or constant pointer");
        Ok(if address == 0 { Value::NullBuffer } else { Value::Pointer(address) })
    })
}

/// A kernel can follow any pointer, so it needs no list of those that it will meet.
#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> cl_int {
    entry("clSetKernelExecInfo", kernel, || {
        kernel.get()?;
        let is_whole = match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS => size.is_multiple_of(size_of::<usize>()),
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => size == size_of::<cl_bool>(),
            _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a kind of execution information"),
        };
        ensure!(is_whole, CL_INVALID_VALUE, "the value cannot have {size} bytes");
        ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "the value is null");
        Ok(())
    })
}

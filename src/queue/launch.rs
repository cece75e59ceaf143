//! The command that launches a kernel, with its arguments as they are when it is enqueued.

use super::dispatch::{self, Argument, NdRange};
use super::{Command, Queue, checked};
use crate::base::error::{Error, Result};
use crate::base::features::{LOCAL_MEMORY_BYTES, MAX_GROUP_SIZE};
use crate::base::settings;
use crate::frontend;
use crate::runtime::code::KernelCode;
use crate::runtime::kernel::{self, Kernel, Value};
use crate::runtime::memory::Memory;
use crate::{ensure, fail};
use opencl_sys::*;
use smallvec::SmallVec;
use std::sync::Arc;

/// The memory that a launch keeps alive.
type Held = SmallVec<[Arc<dyn Send + Sync>; 4]>;

pub fn command(
    command_type: cl_command_type,
    queue: &Queue,
    kernel: &Kernel,
    range: NdRange,
) -> Result<Command> {
    let code = code_for(queue, kernel)?.clone();
    let (arguments, held) = capture(queue, &code.signature, &kernel.values.lock())?;
    if range.size.contains(&0) {
        return Ok(Command::empty(command_type));
    }
    let range = NdRange { local: group_size(&code, &range)?, ..range };
    if settings::get().check {
        let (context, read_only) =
            (queue.context.clone(), checked::read_only(&kernel.values.lock()));
        return Ok(Command::new(command_type, move || {
            let _held = held;
            checked::launch(&context, &code.executable, range, &arguments, &read_only)
        }));
    }
    let threads = queue.device.compute_units;
    Ok(Command::new(command_type, move || {
        let _held = held;
        dispatch::run(&code.executable, range, &arguments, threads)
    }))
}

/// The local size of such a launch if it is given none.
pub fn suggested_group(queue: &Queue, kernel: &Kernel, size: [u64; 3]) -> Result<[u64; 3]> {
    let code = code_for(queue, kernel)?;
    capture(queue, &code.signature, &kernel.values.lock())?;
    ensure!(!size.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the global size is empty");
    code.signature.required_size.map_or_else(|| dispatch::default_group(&code.executable, size), Ok)
}

fn code_for<'a>(queue: &Queue, kernel: &'a Kernel) -> Result<&'a Arc<KernelCode>> {
    kernel.code_for(&queue.device).ok_or_else(|| {
        Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the queue's device")
    })
}

fn group_size(built: &KernelCode, range: &NdRange) -> Result<Option<[u64; 3]>> {
    let kernel = &built.signature;
    let code = CL_INVALID_WORK_GROUP_SIZE;
    let Some(local) = range.local.or(kernel.required_size) else { return Ok(None) };
    if let Some(required) = kernel.required_size {
        let name = &kernel.name;
        ensure!(local == required, code, "'{name}' needs groups of {required:?}, not {local:?}");
    }
    ensure!(!local.contains(&0), code, "the local size {local:?} is empty");
    ensure!(
        built.allows_partial_groups || range.is_divided_by(local),
        code,
        "the local size {local:?} does not divide the global size {:?}; OpenCL C 3.0 allows that",
        range.size
    );
    ensure!(
        local.iter().all(|&size| size <= MAX_GROUP_SIZE),
        CL_INVALID_WORK_ITEM_SIZE,
        "the local size {local:?} is over {MAX_GROUP_SIZE} in one dimension"
    );
    ensure!(
        local.iter().product::<u64>() <= MAX_GROUP_SIZE,
        code,
        "a group of {local:?} has more than {MAX_GROUP_SIZE} work-items"
    );
    Ok(Some(local))
}

fn capture(
    queue: &Queue,
    kernel: &frontend::Kernel,
    values: &[Value],
) -> Result<(Vec<Argument>, Held)> {
    let mut arguments = Vec::with_capacity(values.len());
    let mut held = Held::new();
    for (index, value) in values.iter().enumerate() {
        let name = || kernel::describe_argument(kernel, index);
        arguments.push(match value {
            Value::Unset => fail!(CL_INVALID_KERNEL_ARGS, "{} is not set", name()),
            Value::Bytes(bytes) => Argument::Bytes(SmallVec::from_slice(bytes)),
            Value::NullBuffer => Argument::Buffer { address: 0, size: 0 },
            Value::Local(bytes) => Argument::Local(*bytes),
            Value::Sampler(bits) => Argument::Sampler(*bits),
            &Value::Pointer(address) => {
                let block = queue.context.shared.find(address);
                let span = block.as_ref().map(|block| (block.address as u64, block.size as u64));
                held.extend(block.map(|block| block as _));
                Argument::Pointer { address: address as u64, span }
            }
            Value::Memory(memory) => {
                let Some(memory) = memory.upgrade() else {
                    fail!(CL_INVALID_KERNEL_ARGS, "{} has been released", name());
                };
                let argument = memory_argument(&memory);
                held.push(memory);
                argument
            }
        });
    }
    let local = kernel::local_bytes(kernel, values);
    ensure!(
        local <= LOCAL_MEMORY_BYTES,
        CL_OUT_OF_RESOURCES,
        "'{}' needs {local} bytes of local memory, and the device has {LOCAL_MEMORY_BYTES}",
        kernel.name
    );
    Ok((arguments, held))
}

fn memory_argument(memory: &Memory) -> Argument {
    let size = memory.size as u64;
    match &memory.image {
        Some(image) => Argument::Image { descriptor: image.descriptor(memory.address), size },
        None => Argument::Buffer { address: memory.address as u64, size },
    }
}

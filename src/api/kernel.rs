//! Kernel objects, their arguments and their queries.

use super::device_info::GROUP_SIZE_MULTIPLE;
use super::prelude::*;
use crate::base::error::Error;
use crate::base::features::MAX_GROUP_SIZE;
use crate::frontend::{ImageAccess, KernelArgument};
use crate::ir::{Param, Space};
use crate::runtime::context::Sampler;
use crate::runtime::kernel::{self, Kernel, Value};
use crate::runtime::program::{Origin, Program};
use smallvec::SmallVec;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernel(
    program: Handle<Program>,
    name: Text,
    error: Out<cl_int>,
) -> Handle<Kernel> {
    create("clCreateKernel", program, error, || {
        let program = program.get()?;
        ensure!(!name.is_null(), CL_INVALID_VALUE, "kernel_name is null");
        Kernel::new(&program, &name.string())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernelsInProgram(
    program: Handle<Program>,
    room: cl_uint,
    kernels: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> cl_int {
    entry("clCreateKernelsInProgram", program, || {
        let program = program.get()?;
        let names = program.kernel_names()?;
        let made: Vec<_> =
            names.iter().filter_map(|name| Kernel::new(&program, name).ok()).collect();
        let needed = made.len();
        if !kernels.is_null() {
            ensure!(room as usize >= needed, CL_INVALID_VALUE, "no room for {needed} kernels");
            kernels.set_all(&made.into_iter().map(handle::publish).collect::<Vec<_>>());
        }
        count.set(needed as cl_uint);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCloneKernel(kernel: Handle<Kernel>, error: Out<cl_int>) -> Handle<Kernel> {
    create("clCloneKernel", kernel, error, || Ok(kernel.get()?.duplicate()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainKernel(kernel: Handle<Kernel>) -> cl_int {
    entry("clRetainKernel", kernel, || kernel.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseKernel(kernel: Handle<Kernel>) -> cl_int {
    entry("clReleaseKernel", kernel, || kernel.release().map(drop))
}

fn argument_of(kernel: &Kernel, index: cl_uint) -> Result<&KernelArgument> {
    let (name, arguments) = (&kernel.signature().name, &kernel.signature().arguments);
    let Some(argument) = arguments.get(index as usize) else {
        fail!(
            CL_INVALID_ARG_INDEX,
            "'{name}' has no argument {index}: it takes {}",
            arguments.len()
        );
    };
    Ok(argument)
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArg(
    kernel: Handle<Kernel>,
    index: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    set_argument("clSetKernelArg", kernel, index, |argument| read_value(argument, size, value))
}

/// The whole of an entry point that sets an argument to what `read` gives.
pub fn set_argument(
    call: &str,
    kernel: Handle<Kernel>,
    index: cl_uint,
    read: impl FnOnce(&KernelArgument) -> Result<Value>,
) -> cl_int {
    entry(call, kernel, || {
        let kernel = kernel.get()?;
        let value = read(argument_of(&kernel, index)?).map_err(|error| {
            let argument = kernel::describe_argument(kernel.signature(), index as usize);
            Error::new(error.code, format!("{argument}: {}", error.reason))
        })?;
        kernel.values.lock()[index as usize] = value;
        Ok(())
    })
}

fn read_value(argument: &KernelArgument, size: usize, value: In<u8>) -> Result<Value> {
    let expect_size = |expected: usize| {
        ensure!(size == expected, CL_INVALID_ARG_SIZE, "it has {expected} bytes, not {size}");
        Ok(())
    };
    let memory = || value.cast::<Handle<Memory>>().get().unwrap_or_default();
    Ok(match argument.param {
        Param::Value(_) | Param::Bytes { .. } => {
            ensure!(!value.is_null(), CL_INVALID_ARG_VALUE, "the value is null");
            expect_size(argument.size)?;
            Value::Bytes(SmallVec::from_slice(value.bytes(size)))
        }
        Param::Local => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "local memory takes a size and no value"
            );
            Value::Local(size as u64)
        }
        Param::Sampler => {
            expect_size(size_of::<cl_sampler>())?;
            Value::Sampler(value.cast::<Handle<Sampler>>().get().unwrap_or_default().get()?.bits)
        }
        Param::Buffer(_) => {
            expect_size(size_of::<cl_mem>())?;
            if memory().is_null() {
                return Ok(Value::NullBuffer);
            }
            let buffer = memory().get()?;
            super::buffer::ensure_buffer(&buffer)?;
            Value::Memory(Arc::downgrade(&buffer))
        }
        Param::Image => {
            expect_size(size_of::<cl_mem>())?;
            ensure!(!value.is_null(), CL_INVALID_ARG_VALUE, "the value is null");
            let image = memory().get()?;
            check_image(argument, &image)?;
            Value::Memory(Arc::downgrade(&image))
        }
    })
}

fn check_image(argument: &KernelArgument, memory: &Memory) -> Result<()> {
    let given = super::image::image_of(memory)?.kind;
    let (kind, access) = argument.image.expect("an image argument has a kind");
    ensure!(given == kind, CL_INVALID_ARG_VALUE, "the image is of another type, {given:?}");
    let forbidding = match access {
        ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
        ImageAccess::WriteOnly => CL_MEM_READ_ONLY,
        ImageAccess::ReadWrite => 0,
    };
    ensure!(
        memory.flags & forbidding == 0,
        CL_INVALID_ARG_VALUE,
        "the image's flags forbid the argument's access"
    );
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetKernelInfo", kernel, || {
        let kernel = kernel.get()?;
        let answer = Answer(room, value, size);
        match name {
            CL_KERNEL_FUNCTION_NAME => answer.text(&kernel.signature().name),
            CL_KERNEL_NUM_ARGS => answer.value(kernel.signature().arguments.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => answer.value(handle::references(&kernel)),
            CL_KERNEL_CONTEXT => answer.value(handle::of(&kernel.program.context)),
            CL_KERNEL_PROGRAM => answer.value(handle::of(&kernel.program)),
            CL_KERNEL_ATTRIBUTES => answer.text(&kernel.signature().attributes),
            _ => unknown_query(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetKernelWorkGroupInfo", kernel, || {
        let kernel = kernel.get()?;
        let signature = signature_for(&kernel, device)?;
        let answer = Answer(room, value, size);
        match name {
            CL_KERNEL_WORK_GROUP_SIZE => answer.value(MAX_GROUP_SIZE),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                answer.list(&signature.required_size.unwrap_or_default())
            }
            CL_KERNEL_LOCAL_MEM_SIZE => {
                answer.value(kernel::local_bytes(signature, &kernel.values.lock()))
            }
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer.value(GROUP_SIZE_MULTIPLE),
            CL_KERNEL_PRIVATE_MEM_SIZE => answer.value(signature.private_bytes),
            _ => unknown_query(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelArgInfo(
    kernel: Handle<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetKernelArgInfo", kernel, || {
        let kernel = kernel.get()?;
        let argument = argument_of(&kernel, index)?;
        ensure!(
            kernel.signature().has_argument_info
                || matches!(kernel.program.origin, Origin::Binaries(_)),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was built without -cl-kernel-arg-info"
        );
        let answer = Answer(room, value, size);
        match name {
            CL_KERNEL_ARG_NAME => answer.text(&argument.name),
            CL_KERNEL_ARG_TYPE_NAME => answer.text(&argument.type_name),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => answer.value(match argument.space {
                Space::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                Space::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                Space::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => answer.value(match argument.image {
                Some((_, ImageAccess::ReadOnly)) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                Some((_, ImageAccess::WriteOnly)) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                Some((_, ImageAccess::ReadWrite)) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                None => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => answer.value(cl_bitfield::from(
                (u32::from(argument.is_const) * CL_KERNEL_ARG_TYPE_CONST)
                    | (u32::from(argument.is_restrict) * CL_KERNEL_ARG_TYPE_RESTRICT)
                    | (u32::from(argument.is_volatile) * CL_KERNEL_ARG_TYPE_VOLATILE),
            )),
            _ => unknown_query(name),
        }
    })
}

/// A null device stands for the program's only one.
pub(super) fn signature_for(
    kernel: &Kernel,
    device: Handle<Device>,
) -> Result<&crate::frontend::Kernel> {
    let code = match &kernel.program.devices[..] {
        [only] if device.is_null() => kernel.code_for(only),
        _ => kernel.code_for(&*device.share()?),
    };
    let Some(code) = code else {
        fail!(CL_INVALID_DEVICE, "the kernel is not built for the device")
    };
    Ok(&code.signature)
}

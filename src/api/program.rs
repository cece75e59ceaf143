//! Creating and querying programs.

use super::context::device_in;
use super::prelude::*;
use crate::runtime::binary;
use crate::runtime::code::{Code, Kind};
use crate::runtime::program::{Origin, Program};

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<Text>,
    lengths: In<usize>,
    error: Out<cl_int>,
) -> Handle<Program> {
    create("clCreateProgramWithSource", context, error, || {
        let context = context.share()?;
        let mut lengths = lengths.values(count as usize);
        let mut source = Vec::new();
        for (index, string) in strings.nonempty_list(count, "strings")?.enumerate() {
            ensure!(!string.is_null(), CL_INVALID_VALUE, "string {index} is null");
            let bytes = string.bytes(lengths.next().unwrap_or(0));
            // A length often counts the terminator, or the whole of a larger array.
            let bytes =
                std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, |it| it.to_bytes());
            let room = source.try_reserve(bytes.len());
            ensure!(room.is_ok(), CL_OUT_OF_HOST_MEMORY, "there is no memory for the source");
            source.extend_from_slice(bytes);
        }
        let devices = context.devices.clone();
        Ok(Program::new(context, devices, Origin::Source(source)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
    error: Out<cl_int>,
) -> Handle<Program> {
    create("clCreateProgramWithBinary", context, error, || {
        let context = context.share()?;
        let devices = devices_in(&context, count, devices)?;
        let load = |(binary, length): (In<u8>, usize)| {
            ensure!(!binary.is_null() && length > 0, CL_INVALID_VALUE, "a binary is null or empty");
            binary::load(binary.bytes(length))
        };
        let lengths = lengths.nonempty_list(count, "lengths")?;
        let loaded: Vec<_> =
            binaries.nonempty_list(count, "binaries")?.zip(lengths).map(load).collect();
        let status =
            |code: &Result<_>| code.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS);
        statuses.set_all(&loaded.iter().map(status).collect::<Vec<_>>());
        let binaries = loaded.into_iter().collect::<Result<_>>()?;
        Ok(Program::new(context, devices, Origin::Binaries(binaries)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    names: Text,
    error: Out<cl_int>,
) -> Handle<Program> {
    create("clCreateProgramWithBuiltInKernels", context, error, || {
        devices_in(&*context.share()?, count, devices)?;
        fail!(CL_INVALID_VALUE, "the device has no built-in kernel '{}'", names.string())
    })
}

pub fn devices_in(
    context: &Context,
    count: cl_uint,
    devices: In<Handle<Device>>,
) -> Result<Vec<Arc<Device>>> {
    devices.nonempty_list(count, "device_list")?.map(|device| device_in(context, device)).collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainProgram(program: Handle<Program>) -> cl_int {
    entry("clRetainProgram", program, || program.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseProgram(program: Handle<Program>) -> cl_int {
    entry("clReleaseProgram", program, || program.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramInfo(
    program: Handle<Program>,
    name: cl_program_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetProgramInfo", program, || {
        let program = program.get()?;
        let answer = Answer(room, value, size);
        let devices = program.devices.len();
        let codes = || (0..devices).map(|device| program.build_for(device).code);
        match name {
            CL_PROGRAM_REFERENCE_COUNT => answer.value(handle::references(&program)),
            CL_PROGRAM_CONTEXT => answer.value(handle::of(&program.context)),
            CL_PROGRAM_NUM_DEVICES => answer.value(devices as cl_uint),
            CL_PROGRAM_DEVICES => answer.list(&handle::list(&program.devices)),
            CL_PROGRAM_SOURCE => answer.text(program.source().unwrap_or_default()),
            CL_PROGRAM_IL => match &program.origin {
                Origin::Intermediate(module) => answer.list(&module.bytes),
                _ => answer.list::<u8>(&[]),
            },
            CL_PROGRAM_BINARY_SIZES => {
                let sizes = codes().map(|code| binary_of(&code).map(<[u8]>::len));
                answer.list(&sizes.collect::<Result<Vec<_>>>()?)
            }
            CL_PROGRAM_BINARIES => {
                answer.targets(devices)?.zip(codes()).try_for_each(|(target, code)| {
                    binary_of(&code).map(|binary| target.set_all(binary))
                })
            }
            CL_PROGRAM_NUM_KERNELS => answer.value(program.kernel_names()?.len()),
            CL_PROGRAM_KERNEL_NAMES => answer.text(program.kernel_names()?.join(";")),
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                answer.flag(false)
            }
            _ => unknown_query(name),
        }
    })
}

fn binary_of(code: &Option<Arc<Code>>) -> Result<&[u8]> {
    code.as_deref().map_or(Ok(&[]), binary::save)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetProgramBuildInfo", program, || {
        let program = program.get()?;
        let build = program.build_for(program.index_of(&*device.share()?)?);
        let answer = Answer(room, value, size);
        match name {
            CL_PROGRAM_BUILD_STATUS => answer.value(build.status),
            CL_PROGRAM_BUILD_OPTIONS => answer.text(&*build.options),
            CL_PROGRAM_BUILD_LOG => answer.text(&*build.log),
            CL_PROGRAM_BINARY_TYPE => answer.value(match build.code.map(|code| code.kind) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(Kind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(Kind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(Kind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                answer.value(build.code.map_or(0, |code| code.global_bytes as usize))
            }
            _ => unknown_query(name),
        }
    })
}

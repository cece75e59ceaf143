//! Programs made from SPIR-V, and what the device says of it.

use super::platform::name_version;
use super::prelude::*;
use crate::frontend::spirv::support::{CAPABILITIES, EXTENSIONS, INSTRUCTION_SETS, VERSIONS};
use crate::runtime::intermediate::Intermediate;
use crate::runtime::program::{Origin, Program};
use std::ffi::CStr;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithIL(
    context: Handle<Context>,
    module: In<u8>,
    length: usize,
    error: Out<cl_int>,
) -> Handle<Program> {
    create("clCreateProgramWithIL", context, error, || {
        let context = context.share()?;
        ensure!(!module.is_null() && length > 0, CL_INVALID_VALUE, "the module is null or empty");
        let origin = Origin::Intermediate(Intermediate::new(module.bytes(length))?);
        let devices = context.devices.clone();
        Ok(Program::new(context, devices, origin))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    entry("clSetProgramSpecializationConstant", program, || {
        let Origin::Intermediate(module) = &program.get()?.origin else {
            fail!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
        };
        let own_size = module.size_of_constant(id)?;
        ensure!(
            size == own_size,
            CL_INVALID_VALUE,
            "constant {id} has {own_size} bytes, not {size}"
        );
        ensure!(!value.is_null(), CL_INVALID_VALUE, "spec_value is null");
        module.set_constant(id, value.bytes(size));
        Ok(())
    })
}

/// The queries of `clGetDeviceInfo` about SPIR-V.
pub fn device_info(name: cl_device_info, answer: Answer) -> Result<()> {
    let addresses = |names: &[&CStr]| names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>();
    match name {
        CL_DEVICE_IL_VERSION => {
            let names = VERSIONS.iter().map(|(major, minor)| format!("SPIR-V_{major}.{minor}"));
            answer.text(names.collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            let row = |&(major, minor)| name_version("SPIR-V", make_version(major, minor, 0));
            answer.list(&VERSIONS.iter().map(row).collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => answer.list(&addresses(INSTRUCTION_SETS)),
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => answer.list(&addresses(EXTENSIONS)),
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => answer.list(CAPABILITIES),
        _ => unknown_query(name),
    }
}

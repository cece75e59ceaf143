//! The platform, and what the ICD loader needs to find it.

use super::intermediate::clCreateProgramWithIL;
use super::kernel_commands::clGetKernelSuggestedLocalWorkSize;
use super::prelude::*;
use super::queue::clCreateCommandQueueWithProperties;
use crate::base::features::PLATFORM_EXTENSIONS;
use crate::runtime::header::Header;
use once_cell::sync::Lazy;

pub const NAME: &str = "LaneCL";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.1 LaneCL ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 1, 0);

#[repr(C)]
pub struct Platform {
    header: Header,
    pub device: Arc<Device>,
}

pub static PLATFORM: Lazy<Arc<Platform>> = Lazy::new(|| {
    let platform = Arc::new(Platform { header: Header::default(), device: Device::whole() });
    handle::publish(platform.device.clone());
    handle::publish(platform.clone());
    platform
});

/// Null means the only platform there is.
pub fn check(platform: Handle<Platform>) -> Result<()> {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

pub fn name_version(name: &str, version: cl_version) -> cl_name_version {
    let mut entry = cl_name_version { version, name: [0; CL_NAME_VERSION_MAX_NAME_SIZE] };
    entry.name[..name.len()].copy_from_slice(name.as_bytes());
    entry
}

pub fn with_versions(names: &[&str], major: u32) -> Vec<cl_name_version> {
    names.iter().map(|name| name_version(name, make_version(major, 0, 0))).collect()
}

/// Answers a call that lists a single object.
pub fn list_one<T: Copy>(one: T, room: cl_uint, list: Out<T>, count: Out<cl_uint>) -> Result<()> {
    ensure!(room > 0 || list.is_null(), CL_INVALID_VALUE, "the list has no room");
    ensure!(!list.is_null() || !count.is_null(), CL_INVALID_VALUE, "both results are null");
    list.set(one);
    count.set(1);
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformIDs(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    entry("clGetPlatformIDs", Handle::<Platform>::default(), || {
        list_one(handle::of(&PLATFORM), room, platforms, count)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    clGetPlatformIDs(room, platforms, count)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_platform_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetPlatformInfo", platform, || {
        check(platform)?;
        let answer = Answer(room, value, size);
        match name {
            CL_PLATFORM_PROFILE => answer.text(PROFILE),
            CL_PLATFORM_VERSION => answer.text(VERSION),
            CL_PLATFORM_NUMERIC_VERSION => answer.value(NUMERIC_VERSION),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => answer.text(NAME),
            CL_PLATFORM_EXTENSIONS => answer.text(PLATFORM_EXTENSIONS.join(" ")),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                answer.list(&with_versions(PLATFORM_EXTENSIONS, 1))
            }
            CL_PLATFORM_HOST_TIMER_RESOLUTION => answer.value(1u64),
            _ => unknown_query(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetExtensionFunctionAddress(name: Text) -> *const () {
    match name.bytes(0) {
        b"clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR as _,
        b"clCreateCommandQueueWithPropertiesKHR" => clCreateCommandQueueWithProperties as _,
        b"clGetKernelSuggestedLocalWorkSizeKHR" => clGetKernelSuggestedLocalWorkSize as _,
        b"clCreateProgramWithILKHR" => clCreateProgramWithIL as _,
        // ocl-icd asks for it here.
        b"clGetPlatformInfo" => clGetPlatformInfo as _,
        other => super::gl::function(other),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: Text,
) -> *const () {
    check(platform).map_or(std::ptr::null(), |()| clGetExtensionFunctionAddress(name))
}

/// The compiler is part of the library, so there is nothing to unload.
#[unsafe(no_mangle)]
pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> cl_int {
    entry("clUnloadPlatformCompiler", platform, || platform.get().map(drop))
}

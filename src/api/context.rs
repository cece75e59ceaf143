//! Contexts.

use super::platform::Platform;
use super::pointer::property;
use super::prelude::*;
use super::{device, gl};
use crate::runtime::context::Listener;

type Notify = Option<extern "C" fn(message: *const u8, data: *const u8, size: usize, UserData)>;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContext(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    notify: Notify,
    user_data: UserData,
    error: Out<cl_int>,
) -> Handle<Context> {
    create("clCreateContext", Handle::<Context>::default(), error, || {
        let properties = read_properties(properties)?;
        let listener = listener(notify, user_data)?;
        let mut distinct = Vec::new();
        for device in devices.nonempty_list(count, "devices")? {
            let device = device.share()?;
            if !distinct.iter().any(|listed| Arc::ptr_eq(listed, &device)) {
                distinct.push(device);
            }
        }
        let sharing = gl::join(&properties)?;
        Ok(Context::new(distinct, properties, listener, sharing))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContextFromType(
    properties: In<cl_context_properties>,
    types: cl_device_type,
    notify: Notify,
    user_data: UserData,
    error: Out<cl_int>,
) -> Handle<Context> {
    create("clCreateContextFromType", Handle::<Context>::default(), error, || {
        let properties = read_properties(properties)?;
        let listener = listener(notify, user_data)?;
        let devices = vec![device::of_type(types)?.clone()];
        let sharing = gl::join(&properties)?;
        Ok(Context::new(devices, properties, listener, sharing))
    })
}

pub fn read_properties(properties: In<isize>) -> Result<Vec<isize>> {
    let known =
        [&[CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC], &gl::PROPERTIES[..]].concat();
    let list = properties.properties(&known, CL_INVALID_PROPERTY)?;
    if let Some(platform) = property(&list, CL_CONTEXT_PLATFORM) {
        // SAFETY: this property's value is a handle.
        unsafe { Handle::<Platform>::from_address(platform as usize) }.get()?;
    }
    ensure!(
        matches!(property(&list, CL_CONTEXT_INTEROP_USER_SYNC), None | Some(0 | 1)),
        CL_INVALID_PROPERTY,
        "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false"
    );
    Ok(list)
}

fn listener(notify: Notify, user_data: UserData) -> Result<Option<Listener>> {
    user_data.needs(&notify)?;
    Ok(notify.map(|notify| -> Listener {
        Box::new(move |message| {
            notify(format!("{message}\0").as_ptr(), std::ptr::null(), 0, user_data);
        })
    }))
}

/// A device that the context was made with, or a part of one.
pub fn device_in(context: &Context, device: Handle<Device>) -> Result<Arc<Device>> {
    let device = device.share()?;
    let position = device.position_in(&context.devices);
    ensure!(position.is_some(), CL_INVALID_DEVICE, "the device is not in the context");
    Ok(device)
}

pub fn ensure_same(context: &Arc<Context>, other: &Arc<Context>, what: &str) -> Result<()> {
    ensure!(Arc::ptr_eq(context, other), CL_INVALID_CONTEXT, "{what} is from another context");
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainContext(context: Handle<Context>) -> cl_int {
    entry("clRetainContext", context, || context.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseContext(context: Handle<Context>) -> cl_int {
    entry("clReleaseContext", context, || context.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetContextInfo(
    context: Handle<Context>,
    name: cl_context_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetContextInfo", context, || {
        let context = context.get()?;
        let answer = Answer(room, value, size);
        match name {
            CL_CONTEXT_REFERENCE_COUNT => answer.value(handle::references(&context)),
            CL_CONTEXT_NUM_DEVICES => answer.value(context.devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => answer.list(&handle::list(&context.devices)),
            CL_CONTEXT_PROPERTIES => answer.list(&context.properties),
            _ => unknown_query(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetContextDestructorCallback(
    context: Handle<Context>,
    notify: Option<extern "C" fn(Handle<Context>, UserData)>,
    user_data: UserData,
) -> cl_int {
    entry("clSetContextDestructorCallback", context, || {
        let context = context.get()?;
        context.destructors.add(handle::farewell(&context, notify, user_data)?);
        Ok(())
    })
}

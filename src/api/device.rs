//! Finding and partitioning the device, and its timer.

use super::platform::{self, PLATFORM, Platform};
use super::prelude::*;
use crate::base::settings;
use crate::runtime::machine;

/// The device, if it is of one of these types.
pub fn of_type(types: cl_device_type) -> Result<&'static Arc<Device>> {
    let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
    let known = ours | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    ensure!(
        types as u32 == CL_DEVICE_TYPE_ALL as u32 || types != 0 && types & !known == 0,
        CL_INVALID_DEVICE_TYPE,
        "{types:#x} is not a set of device types"
    );
    ensure!(
        types & ours != 0 || settings::get().lenient,
        CL_DEVICE_NOT_FOUND,
        "the only device is a CPU; with LANECL_LENIENT=1 a request for any type finds it"
    );
    Ok(&PLATFORM.device)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceIDs(
    platform: Handle<Platform>,
    types: cl_device_type,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    entry("clGetDeviceIDs", platform, || {
        platform::check(platform)?;
        count.set(0);
        platform::list_one(handle::of(of_type(types)?), room, devices, count)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSubDevices(
    device: Handle<Device>,
    properties: In<cl_device_partition_property>,
    room: cl_uint,
    parts: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    entry("clCreateSubDevices", device, || {
        let device = device.get()?;
        let (partition, sizes) = partition(properties, device.compute_units)?;
        if !parts.is_null() {
            let needed = sizes.len();
            ensure!(room as usize >= needed, CL_INVALID_VALUE, "no room for {needed} sub-devices");
            let part = |&units: &usize| handle::publish(device.part(units, &partition));
            parts.set_all(&sizes.iter().map(part).collect::<Vec<_>>());
        }
        count.set(sizes.len() as cl_uint);
        Ok(())
    })
}

/// The property list with its closing 0, and the compute units of each sub-device.
fn partition(properties: In<isize>, units: usize) -> Result<(Vec<isize>, Vec<usize>)> {
    let too_many = CL_INVALID_DEVICE_PARTITION_COUNT;
    let scheme = properties.required("properties")?;
    let mut operands = properties.values(usize::MAX).skip(1);
    match scheme {
        CL_DEVICE_PARTITION_EQUALLY => {
            let each = operands.next().unwrap_or(0);
            ensure!(each > 0, CL_INVALID_VALUE, "a sub-device cannot have {each} compute units");
            let size = each as usize;
            ensure!(size <= units, too_many, "the device has {units} compute units, not {each}");
            ensure!(size < units, CL_DEVICE_PARTITION_FAILED, "{each} units are the whole device");
            Ok((vec![scheme, each, 0], vec![size; units / size]))
        }
        CL_DEVICE_PARTITION_BY_COUNTS => {
            let counts: Vec<_> = operands.take_while(|&count| count != 0).take(units + 1).collect();
            let sizes: Vec<_> = counts.iter().map(|&count| count as usize).collect();
            ensure!(
                (1..=units).contains(&sizes.iter().copied().fold(0, usize::saturating_add)),
                too_many,
                "{units} compute units cannot be split into {counts:?}"
            );
            Ok(([&[scheme], &counts[..], &[0, 0]].concat(), sizes))
        }
        _ => fail!(CL_INVALID_VALUE, "the device has no partition scheme {scheme:#x}"),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainDevice(device: Handle<Device>) -> cl_int {
    entry("clRetainDevice", device, || match device.get()?.parent {
        Some(_) => device.retain(),
        None => Ok(()),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseDevice(device: Handle<Device>) -> cl_int {
    entry("clReleaseDevice", device, || {
        let is_counted = device.get()?.parent.is_some();
        if is_counted { device.release().map(drop) } else { Ok(()) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceAndHostTimer(
    device: Handle<Device>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> cl_int {
    entry("clGetDeviceAndHostTimer", device, || read_timer(device, &[device_time, host_time]))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetHostTimer(device: Handle<Device>, host_time: Out<cl_ulong>) -> cl_int {
    entry("clGetHostTimer", device, || read_timer(device, &[host_time]))
}

fn read_timer(device: Handle<Device>, places: &[Out<cl_ulong>]) -> Result<()> {
    device.get()?;
    ensure!(!places.iter().any(|it| it.is_null()), CL_INVALID_VALUE, "a timestamp's place is null");
    let now = machine::nanoseconds();
    places.iter().for_each(|place| place.set(now));
    Ok(())
}

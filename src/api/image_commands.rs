//! Commands on images: reads, writes, copies, fills and maps.

use super::enqueue::{Events, Submission, enqueue};
use super::image::image_of;
use super::memory::{HostAccess, Window, host_address};
use super::prelude::*;
use crate::base::pool;
use crate::runtime::image::Image;
use crate::runtime::transfer::{self, Place};

type Coordinates = In<[usize; 3]>;

/// A box of an image's texels.
fn texels(
    to: &Submission,
    image: Handle<Memory>,
    origin: Coordinates,
    region: Coordinates,
) -> Result<(Window, Image)> {
    let memory = to.memory(image)?;
    let image = image_of(&memory)?;
    let (origin, extent) =
        image.locate(origin.required("an origin")?, region.required("region")?)?;
    let place = memory.place(image.place(0), origin, extent)?;
    Ok((Window { memory, place, extent }, image))
}

/// The bytes of a buffer that hold the texels of `like` with no gaps.
fn packed(buffer: Arc<Memory>, offset: usize, like: &Window) -> Result<Window> {
    let address = buffer.bytes(offset, transfer::volume(like.extent))?.address;
    Ok(Window { memory: buffer, place: Place::packed(address, like.extent), extent: like.extent })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Coordinates,
    region: Coordinates,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueReadImage", queue, blocking, Events(waits, wait_list, event), |to| {
        let (window, image) = texels(to, image, origin, region)?;
        let host = image.host_place(
            host_address(host)?,
            window.extent,
            row_pitch,
            slice_pitch,
            CL_INVALID_VALUE,
        )?;
        window.exchange(CL_COMMAND_READ_IMAGE, HostAccess::Read, host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Coordinates,
    region: Coordinates,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueWriteImage", queue, blocking, Events(waits, wait_list, event), |to| {
        let (window, image) = texels(to, image, origin, region)?;
        let host = image.host_place(
            host_address(host)?,
            window.extent,
            row_pitch,
            slice_pitch,
            CL_INVALID_VALUE,
        )?;
        window.exchange(CL_COMMAND_WRITE_IMAGE, HostAccess::Write, host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImage(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Coordinates,
    target_origin: Coordinates,
    region: Coordinates,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueCopyImage", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let format = |image| to.memory(image).and_then(|it| image_of(&it)).map(|it| it.format);
        ensure!(
            format(source)? == format(target)?,
            CL_IMAGE_FORMAT_MISMATCH,
            "the images' formats differ"
        );
        let (mut source, _) = texels(to, source, source_origin, region)?;
        let (mut target, _) = texels(to, target, target_origin, region)?;
        if source.extent != target.extent {
            // Between a 1D array and another kind, layers stand for rows.
            [&mut source, &mut target].into_iter().for_each(slices_to_rows);
        }
        source.copy_to(CL_COMMAND_COPY_IMAGE, target)
    })
}

fn slices_to_rows(window: &mut Window) {
    if window.extent[2] > 1 {
        window.extent.swap(1, 2);
        window.place.row_pitch = window.place.slice_pitch;
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImageToBuffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Coordinates,
    region: Coordinates,
    offset: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueCopyImageToBuffer", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let buffer = to.buffer(buffer)?;
        let (source, _) = texels(to, image, origin, region)?;
        let target = packed(buffer, offset, &source)?;
        source.copy_to(CL_COMMAND_COPY_IMAGE_TO_BUFFER, target)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferToImage(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Coordinates,
    region: Coordinates,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueCopyBufferToImage", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let buffer = to.buffer(buffer)?;
        let (target, _) = texels(to, image, origin, region)?;
        packed(buffer, offset, &target)?.copy_to(CL_COMMAND_COPY_BUFFER_TO_IMAGE, target)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: In<[u32; 4]>,
    origin: Coordinates,
    region: Coordinates,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueFillImage", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let (window, image) = texels(to, image, origin, region)?;
        let colour = colour.required("fill_color")?;
        // The host's rounding mode and traps must not apply.
        let texel = pool::isolated(|| image.format.encode(colour))?;
        Ok(window.fill(CL_COMMAND_FILL_IMAGE, texel))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Coordinates,
    region: Coordinates,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    error: Out<cl_int>,
) -> usize {
    produce("clEnqueueMapImage", queue, error, || {
        let to = Submission::new(queue, Events(waits, wait_list, event))?;
        let (window, image) = texels(&to, image, origin, region)?;
        ensure!(
            !(row_pitch.is_null() || image.has_slices() && slice_pitch.is_null()),
            CL_INVALID_VALUE,
            "the place for a pitch is null"
        );
        row_pitch.set(image.row_pitch);
        slice_pitch.set(if image.has_slices() { image.slice_pitch } else { 0 });
        window.map(&to, CL_COMMAND_MAP_IMAGE, flags, blocking)
    })
}

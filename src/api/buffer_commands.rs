//! Commands on buffers: reads, writes, copies, their rectangular forms, fills and maps.

use super::enqueue::{Events, Submission, enqueue};
use super::memory::{HostAccess, Window, host_address};
use super::prelude::*;
use crate::runtime::transfer::{Extent, Place};

/// A run of bytes in a buffer. It may be empty: array libraries move empty arrays.
fn run(buffer: Arc<Memory>, offset: usize, size: usize) -> Result<Window> {
    Ok(Window { place: buffer.bytes(offset, size)?, memory: buffer, extent: [size, 1, 1] })
}

/// One side of a rectangular command: its origin, row pitch and slice pitch.
struct Side(In<[usize; 3]>, usize, usize);

impl Side {
    fn pitches(&self, extent: Extent) -> Result<Place> {
        let place = Place::pitched(0, extent, self.1, self.2, CL_INVALID_VALUE)?;
        let Place { row_pitch, slice_pitch, .. } = place;
        ensure!(
            slice_pitch.is_multiple_of(row_pitch),
            CL_INVALID_VALUE,
            "the slice pitch {slice_pitch} is not a multiple of the row pitch {row_pitch}"
        );
        Ok(place)
    }

    fn in_buffer(self, buffer: Arc<Memory>, extent: Extent) -> Result<Window> {
        let place = buffer.place(self.pitches(extent)?, self.0.required("an origin")?, extent)?;
        Ok(Window { memory: buffer, place, extent })
    }

    fn in_host(self, pointer: In<u8>, extent: Extent) -> Result<Place> {
        let (base, pitches) = (host_address(pointer)?, self.pitches(extent)?);
        let offset = pitches.distance_to(self.0.required("host_origin")?);
        let Some(address) = offset.and_then(|offset| base.checked_add(offset)) else {
            fail!(CL_INVALID_VALUE, "the host origin is past the end of memory");
        };
        Ok(Place { address, ..pitches })
    }
}

/// The pattern of a fill of `size` bytes at `start`.
pub fn read_pattern(pattern: In<u8>, width: usize, start: usize, size: usize) -> Result<Vec<u8>> {
    ensure!(!pattern.is_null(), CL_INVALID_VALUE, "the pattern is null");
    ensure!(
        width.is_power_of_two() && width <= 128,
        CL_INVALID_VALUE,
        "the pattern's size {width} is not a power of two up to 128"
    );
    ensure!(
        start.is_multiple_of(width) && size.is_multiple_of(width),
        CL_INVALID_VALUE,
        "the start {start} and the size {size} must be multiples of {width}"
    );
    Ok(pattern.bytes(width).into())
}

fn read_extent(region: In<[usize; 3]>) -> Result<Extent> {
    let extent = region.required("region")?;
    ensure!(!extent.contains(&0), CL_INVALID_VALUE, "the region {extent:?} is empty");
    Ok(extent)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueReadBuffer", queue, blocking, Events(waits, wait_list, event), |to| {
        let window = run(to.buffer(buffer)?, offset, size)?;
        window.exchange(
            CL_COMMAND_READ_BUFFER,
            HostAccess::Read,
            Place::linear(host_address(host)?),
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueWriteBuffer", queue, blocking, Events(waits, wait_list, event), |to| {
        let window = run(to.buffer(buffer)?, offset, size)?;
        window.exchange(
            CL_COMMAND_WRITE_BUFFER,
            HostAccess::Write,
            Place::linear(host_address(host)?),
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBuffer(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueCopyBuffer", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let (source, target) = (to.buffer(source)?, to.buffer(target)?);
        run(source, source_offset, size)?
            .copy_to(CL_COMMAND_COPY_BUFFER, run(target, target_offset, size)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: In<[usize; 3]>,
    host_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueReadBufferRect", queue, blocking, Events(waits, wait_list, event), |to| {
        let (buffer, extent) = (to.buffer(buffer)?, read_extent(region)?);
        let window = Side(origin, row_pitch, slice_pitch).in_buffer(buffer, extent)?;
        let host = Side(host_origin, host_row_pitch, host_slice_pitch).in_host(host, extent)?;
        window.exchange(CL_COMMAND_READ_BUFFER_RECT, HostAccess::Read, host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: In<[usize; 3]>,
    host_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueWriteBufferRect", queue, blocking, Events(waits, wait_list, event), |to| {
        let (buffer, extent) = (to.buffer(buffer)?, read_extent(region)?);
        let window = Side(origin, row_pitch, slice_pitch).in_buffer(buffer, extent)?;
        let host = Side(host_origin, host_row_pitch, host_slice_pitch).in_host(host, extent)?;
        window.exchange(CL_COMMAND_WRITE_BUFFER_RECT, HostAccess::Write, host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferRect(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: In<[usize; 3]>,
    target_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueCopyBufferRect", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let (source, target, extent) =
            (to.buffer(source)?, to.buffer(target)?, read_extent(region)?);
        let source =
            Side(source_origin, source_row_pitch, source_slice_pitch).in_buffer(source, extent)?;
        let target =
            Side(target_origin, target_row_pitch, target_slice_pitch).in_buffer(target, extent)?;
        ensure!(
            !Arc::ptr_eq(&source.memory, &target.memory)
                || source.place.row_pitch == target.place.row_pitch
                || source.place.slice_pitch == target.place.slice_pitch,
            CL_INVALID_VALUE,
            "within one buffer, the row pitches and the slice pitches cannot both differ"
        );
        source.copy_to(CL_COMMAND_COPY_BUFFER_RECT, target)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueFillBuffer", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let window = run(to.buffer(buffer)?, offset, size)?;
        Ok(window.fill(CL_COMMAND_FILL_BUFFER, read_pattern(pattern, pattern_size, offset, size)?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    error: Out<cl_int>,
) -> usize {
    produce("clEnqueueMapBuffer", queue, error, || {
        let to = Submission::new(queue, Events(waits, wait_list, event))?;
        let window = run(to.buffer(buffer)?, offset, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "the size is 0");
        window.map(&to, CL_COMMAND_MAP_BUFFER, flags, blocking)
    })
}

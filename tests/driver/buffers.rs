//! Buffers and the commands on them.

use crate::support::*;

fn counting(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

fn part(
    parent: &Memory,
    flags: cl_mem_flags,
    origin: usize,
    size: usize,
) -> Result<Memory, cl_int> {
    let region = cl_buffer_region { origin, size };
    let region = (&raw const region).cast();
    cl!(clCreateSubBuffer(parent.0, flags, CL_BUFFER_CREATE_TYPE_REGION, region)?).map(Memory)
}

fn map(queue: &Queue, memory: &Memory, flags: cl_map_flags) -> Result<*mut c_void, cl_int> {
    cl!(clEnqueueMapBuffer(queue.queue.0, memory.0, CL_TRUE, flags, 4, 4, 0, null(), null_mut())?)
}

#[test]
fn a_bad_buffer_gives_its_code() {
    let (context, mut byte) = (Queue::new().context, 0u8);
    let host = (&raw mut byte).cast();
    let code = |flags, size, host| cl!(clCreateBuffer(context.0, flags, size, host)?).unwrap_err();
    assert_eq!(code(0, 1 << 60, null_mut()), CL_INVALID_BUFFER_SIZE);
    assert_eq!(code(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 1, null_mut()), CL_INVALID_VALUE);
    assert_eq!(code(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 1, host), CL_INVALID_VALUE);
    assert_eq!(code(CL_MEM_USE_HOST_PTR, 1, null_mut()), CL_INVALID_HOST_PTR);
    assert_eq!(code(0, 1, host), CL_INVALID_HOST_PTR);
}

#[test]
fn a_sub_buffer_is_a_window_on_its_parent() {
    let queue = Queue::new();
    let parent = queue.buffer(&[0u8; 512]);
    let window = part(&parent.memory, CL_MEM_WRITE_ONLY, 128, 8).unwrap();
    enqueue!(clEnqueueFillBuffer(queue.queue.0, window.0, [9u8].as_ptr().cast(), 1, 2, 3)).unwrap();
    assert_eq!(queue.read(&parent)[128..136], [0, 0, 9, 9, 9, 0, 0, 0]);
    assert_eq!(info!(usize, clGetMemObjectInfo(window.0, CL_MEM_OFFSET)), [128]);
    assert_eq!(part(&parent.memory, 0, 4, 8).err(), Some(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(part(&parent.memory, 0, 384, 129).err(), Some(CL_INVALID_VALUE));
    assert_eq!(part(&window, 0, 0, 1).err(), Some(CL_INVALID_MEM_OBJECT));
    let copy = enqueue!(clEnqueueCopyBuffer(queue.queue.0, parent.memory.0, window.0, 124, 0, 8));
    assert_eq!(copy.err(), Some(CL_MEM_COPY_OVERLAP));
}

#[test]
fn a_map_of_host_memory_is_that_memory() {
    let (queue, mut host) = (Queue::new(), [0u32; 2]);
    let flags = CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY;
    let memory = cl!(clCreateBuffer(queue.context.0, flags, 8, host.as_mut_ptr().cast())?);
    let memory = Memory(memory.unwrap());
    assert_eq!(map(&queue, &memory, CL_MAP_WRITE), Err(CL_INVALID_OPERATION));
    assert_eq!(map(&queue, &memory, 64), Err(CL_INVALID_VALUE));
    let mapped = map(&queue, &memory, CL_MAP_READ).unwrap();
    assert_eq!(mapped, (&raw mut host[1]).cast());
    assert_eq!(info!(u32, clGetMemObjectInfo(memory.0, CL_MEM_MAP_COUNT)), [1]);
    let unmap = || enqueue!(clEnqueueUnmapMemObject(queue.queue.0, memory.0, mapped)).err();
    assert_eq!([unmap(), unmap()], [None, Some(CL_INVALID_VALUE)]);
}

#[test]
fn a_bad_transfer_gives_its_code() {
    let (queue, mut host) = (Queue::new(), [0u8; 16]);
    let (buffer, foreign) = (queue.buffer(&host), Queue::new().buffer(&host));
    let (on, memory, host) = (queue.queue.0, buffer.memory.0, host.as_mut_ptr().cast());
    let read = |from, at, size, to| enqueue!(clEnqueueReadBuffer(on, from, 1, at, size, to)).err();
    assert_eq!(read(memory, 9, 8, host), Some(CL_INVALID_VALUE));
    assert_eq!(read(memory, usize::MAX, 2, host), Some(CL_INVALID_VALUE));
    assert_eq!(read(memory, 0, 8, null_mut()), Some(CL_INVALID_VALUE));
    assert_eq!(read(foreign.memory.0, 0, 8, host), Some(CL_INVALID_CONTEXT));
    assert_eq!(read(memory, 16, 0, host), None);
    let fill = |width, at| enqueue!(clEnqueueFillBuffer(on, memory, host, width, at, 12)).err();
    assert_eq!([fill(3, 0), fill(4, 2), fill(8, 0)], [Some(CL_INVALID_VALUE); 3]);
    let migrate = |flags| enqueue!(clEnqueueMigrateMemObjects(on, 1, &memory, flags)).err();
    assert_eq!([migrate(1), migrate(64)], [None, Some(CL_INVALID_VALUE)]);
}

#[test]
fn rectangles_move_exactly_their_bytes() {
    let (queue, mut random) = (Queue::new(), fastrand::Rng::with_seed(5));
    for round in 0..150 {
        let region = [(); 3].map(|()| random.usize(1..5));
        let [(from, row, slice), (to, to_row, to_slice)] = [(); 2].map(|()| {
            let row = region[0] + random.usize(..4);
            ([(); 3].map(|()| random.usize(..3)), row, row * (region[1] + random.usize(..3)))
        });
        let (source, mut expected) = (counting(400), vec![255; 400]);
        for index in 0..region.iter().product() {
            let at =
                [index % region[0], index / region[0] % region[1], index / region[0] / region[1]];
            let place = |[x, y, z]: [usize; 3], row, slice| {
                x + at[0] + (y + at[1]) * row + (z + at[2]) * slice
            };
            expected[place(to, to_row, to_slice)] = source[place(from, row, slice)];
        }
        let mut host = vec![255u8; 400];
        let (input, output) = (queue.buffer(&source), queue.buffer(&host));
        let (on, a, b) = (queue.queue.0, input.memory.0, output.memory.0);
        let (from, to, region) = (from.as_ptr(), to.as_ptr(), region.as_ptr());
        let (read, written) = (host.as_mut_ptr().cast(), source.as_ptr().cast());
        let event = match round % 3 {
            0 => enqueue!(clEnqueueReadBufferRect(
                on, a, 1, from, to, region, row, slice, to_row, to_slice, read
            )),
            1 => enqueue!(clEnqueueWriteBufferRect(
                on, b, 1, to, from, region, to_row, to_slice, row, slice, written
            )),
            _ => enqueue!(clEnqueueCopyBufferRect(
                on, a, b, from, to, region, row, slice, to_row, to_slice
            )),
        };
        event.unwrap();
        assert_eq!(if round % 3 == 0 { host } else { queue.read(&output) }, expected);
    }
}

#[test]
fn large_copies_and_fills_leave_their_surroundings_alone() {
    let queue = Queue::new();
    for size in [1 << 20, 40 << 20] {
        let source = counting(251).repeat(size / 251);
        let (size, pattern) = (source.len(), counting(8));
        let (from, to) = (queue.buffer(&source), queue.buffer(&vec![0u8; size]));
        let (on, most) = (queue.queue.0, (size - 4096) / 8 * 8);
        enqueue!(clEnqueueCopyBuffer(on, from.memory.0, to.memory.0, 1, 3, size - 10)).unwrap();
        assert!(queue.read(&to) == [&[0; 3], &source[1..size - 9], &[0; 7]].concat());
        enqueue!(clEnqueueFillBuffer(on, from.memory.0, pattern.as_ptr().cast(), 8, 24, most))
            .unwrap();
        let filled = pattern.repeat(most / 8);
        assert!(queue.read(&from) == [&source[..24], &filled, &source[24 + most..]].concat());
    }
}

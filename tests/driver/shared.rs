//! Shared virtual memory.

use crate::support::*;

const SHIFT: &str = "kernel void k(global uint *to, global uint *from) {
    for (uint i = 0; i < 99; i++) to[i] = from[i] + 1; }";

fn point(kernel: &Kernel, index: u32, pointer: *mut u32) {
    ok!(clSetKernelArgSVMPointer(kernel.0, index, pointer.cast()));
}

fn words(queue: &Queue, from: *mut u32, count: usize) -> Vec<u32> {
    let mut words = vec![0; count];
    let to = words.as_mut_ptr().cast();
    enqueue!(clEnqueueSVMMemcpy(queue.queue.0, CL_TRUE, to, from.cast(), 4 * count)).unwrap();
    words
}

#[test]
fn pointers_into_one_allocation_or_into_the_hosts_memory_may_alias() {
    let (queue, mut own) = (Queue::new(), [0u32; 100]);
    let ours = cl!(clSVMAlloc(queue.context.0, CL_MEM_SVM_FINE_GRAIN_BUFFER, 400, 4096));
    assert!(!ours.is_null() && ours.addr().is_multiple_of(4096));
    for memory in [ours.cast(), own.as_mut_ptr()] {
        let kernel = queue.build(SHIFT, "").kernel("k", &[]);
        let five = [5u32];
        enqueue!(clEnqueueSVMMemFill(queue.queue.0, memory.cast(), five.as_ptr().cast(), 4, 400))
            .unwrap();
        point(&kernel, 0, memory.wrapping_add(1));
        point(&kernel, 1, memory);
        queue.launch(&kernel, &[1], None);
        assert_eq!(words(&queue, memory, 100), Vec::from_iter(5..105));
    }
    cl!(clSVMFree(queue.context.0, ours));
}

#[test]
fn a_kernel_follows_the_hosts_pointers() {
    let (queue, mut cells) = (Queue::new(), [1u32, 2, 3]);
    let first = cells.as_mut_ptr();
    let table = queue.buffer(&[2, 0].map(|index| first.wrapping_add(index) as u64));
    let source =
        "kernel void k(global ulong *table) { *(global uint *)table[get_global_id(0)] *= 10; }";
    let kernel = queue.build(source, "").kernel("k", &[&table]);
    ok!(clSetKernelExecInfo(kernel.0, CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, (&raw const first).cast()));
    queue.launch(&kernel, &[2], None);
    assert_eq!(cells, [10, 2, 30]);
}

#[test]
fn an_allocation_has_bounds_until_it_is_freed() {
    let queue = Queue::new();
    let (context, on) = (queue.context.0, queue.queue.0);
    for (flags, size, alignment) in
        [(0, 0, 0), (0, 8, 3), (CL_MEM_SVM_ATOMICS, 8, 0), (1 << 40, 8, 0)]
    {
        assert!(cl!(clSVMAlloc(context, flags, size, alignment)).is_null());
    }
    let mut block = cl!(clSVMAlloc(context, 0, 64, 0));
    let wrap = |size| cl!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, block)?).map(Memory);
    assert_eq!(wrap(65).err(), Some(CL_INVALID_BUFFER_SIZE));
    let buffer = wrap(64).unwrap();
    let is_shared = || info!(u32, clGetMemObjectInfo(buffer.0, CL_MEM_USES_SVM_POINTER))[0];
    assert_eq!(is_shared(), CL_TRUE);
    let copy = |to, size| {
        enqueue!(clEnqueueSVMMemcpy(on, 1, block.wrapping_byte_add(to), block, size)).err()
    };
    assert_eq!(
        [copy(32, 32), copy(40, 32), copy(8, 9)],
        [None, Some(CL_INVALID_VALUE), Some(CL_MEM_COPY_OVERLAP)]
    );
    assert_eq!(
        enqueue!(clEnqueueSVMMap(on, 1, CL_MAP_READ, block, 65)).err(),
        Some(CL_INVALID_VALUE)
    );
    let freed = enqueue!(clEnqueueSVMFree(on, 1, &mut block, None, null_mut())).unwrap();
    assert_eq!((freed.wait(), is_shared()), (CL_COMPLETE, CL_FALSE));
}

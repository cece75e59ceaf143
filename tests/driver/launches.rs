//! Kernel objects, their arguments and the checks of a launch.

use crate::support::*;

const ADD: &str = "kernel void k(global uint *o, uint x) { o[get_global_id(0)] += x; }";

#[test]
fn arguments_are_captured_at_enqueue() {
    let queue = Queue::new();
    let (out, gate) = (queue.buffer(&[0u32; 4]), queue.context.user_event());
    let kernel = queue.build(ADD, "").kernel("k", &[&out]);
    for x in [1u32, 10, 100] {
        kernel.set(1, &x);
        queue.queue.enqueue(&kernel, &[4], None, &[&gate]).unwrap();
    }
    ok!(clSetUserEventStatus(gate.0, CL_COMPLETE));
    assert_eq!(queue.read(&out), [111; 4]);
}

#[test]
fn a_bad_argument_gives_its_code() {
    let queue = Queue::new();
    let source = "kernel void k(global uint *o, uint x, local uint *t, read_only image2d_t i,
                                sampler_t s) {}";
    let kernel = queue.build(source, "").kernel("k", &[]);
    let buffer = queue.buffer(&[0u32]);
    let image = |kind| queue.image(kind, (CL_R, CL_FLOAT), [1; 3], &[0f32]);
    assert_eq!(kernel.set(5, &0u32), CL_INVALID_ARG_INDEX);
    assert_eq!(kernel.set(0, &0u32), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.set(0, &image(CL_MEM_OBJECT_IMAGE2D)), CL_INVALID_MEM_OBJECT);
    assert_eq!(kernel.set(1, &0u64), CL_INVALID_ARG_SIZE);
    assert_eq!(kernel.set(1, &Local(4)), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.set(2, &0u32), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.set(2, &Local(0)), CL_SUCCESS);
    assert_eq!(kernel.set(3, &buffer), CL_INVALID_MEM_OBJECT);
    assert_eq!(kernel.set(3, &image(CL_MEM_OBJECT_IMAGE3D)), CL_INVALID_ARG_VALUE);
    assert_eq!(kernel.set(4, &buffer), CL_INVALID_SAMPLER);
    assert_eq!(queue.try_launch(&kernel, &[1], None), Err(CL_INVALID_KERNEL_ARGS));
}

#[test]
fn a_bad_range_gives_its_code() {
    let queue = Queue::new();
    let source = "kernel void k(local uint *t) {}
                  __attribute__((reqd_work_group_size(4, 1, 1))) kernel void fours(void) {}";
    let program = queue.build(source, "");
    let (kernel, fours) = (program.kernel("k", &[&Local(4)]), program.kernel("fours", &[]));
    let code = |kernel, size, local| queue.try_launch(kernel, size, local).err().unwrap_or(0);
    assert_eq!(code(&kernel, &[1; 4], None), CL_INVALID_WORK_DIMENSION);
    assert_eq!(code(&kernel, &[1 << 40; 2], None), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(code(&kernel, &[10], Some(&[4])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(code(&kernel, &[10], Some(&[0])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(code(&kernel, &[8192], Some(&[8192])), CL_INVALID_WORK_ITEM_SIZE);
    assert_eq!(code(&kernel, &[128; 2], Some(&[128; 2])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(code(&fours, &[8], Some(&[2])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(code(&fours, &[8], None), CL_SUCCESS);
    assert_eq!(code(&kernel, &[0], None), CL_SUCCESS);
    kernel.set(0, &Local(1 << 20));
    assert_eq!(code(&kernel, &[1], None), CL_OUT_OF_RESOURCES);
    assert_eq!(Queue::new().try_launch(&fours, &[4], None), Err(CL_INVALID_CONTEXT));
}

#[test]
fn a_launch_keeps_its_memory_alive_but_a_kernel_does_not() {
    let queue = Queue::new();
    let (from, to) = (queue.buffer(&[7u32]), queue.buffer(&[0u32]));
    let source = "kernel void k(global uint *from, global uint *to) { *to = *from; }";
    let (kernel, gate) =
        (queue.build(source, "").kernel("k", &[&from, &to]), queue.context.user_event());
    queue.queue.enqueue(&kernel, &[1], None, &[&gate]).unwrap();
    drop(from);
    ok!(clSetUserEventStatus(gate.0, CL_COMPLETE));
    assert_eq!(queue.read(&to), [7]);
    assert_eq!(queue.try_launch(&kernel, &[1], None), Err(CL_INVALID_KERNEL_ARGS));
}

#[test]
fn a_clone_starts_with_the_arguments_and_then_has_its_own() {
    let queue = Queue::new();
    let out = queue.buffer(&[0u32]);
    let kernel = queue.build(ADD, "").kernel("k", &[&out, &1u32]);
    let clone = Kernel(cl!(clCloneKernel(kernel.0)?).unwrap());
    kernel.set(1, &10u32);
    [&kernel, &clone].into_iter().for_each(|kernel| queue.launch(kernel, &[1], None));
    assert_eq!(queue.read(&out), [11]);
}

#[test]
fn argument_info_needs_its_option() {
    let queue = Queue::new();
    let kernel = queue.build(ADD, "-cl-kernel-arg-info").kernel("k", &[]);
    assert_eq!(text(info!(u8, clGetKernelArgInfo(kernel.0, 0, CL_KERNEL_ARG_TYPE_NAME))), "uint*");
    let kernel = queue.build(ADD, "").kernel("k", &[]);
    let code = cl!(clGetKernelArgInfo(kernel.0, 0, CL_KERNEL_ARG_NAME, 0, null_mut(), &mut 0));
    assert_eq!(code, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

#[test]
fn a_native_kernel_gets_the_addresses_of_its_buffers() {
    unsafe extern "C" fn store(arguments: *mut c_void) {
        // SAFETY: the arguments are a buffer of one word and a value.
        unsafe {
            let [place, value] = *arguments.cast::<[usize; 2]>();
            *(place as *mut usize) = value;
        }
    }
    let queue = Queue::new();
    let out = queue.buffer(&[0u64]);
    let mut arguments = [0usize, 42];
    let (block, memory) = (arguments.as_mut_ptr().cast::<c_void>(), &raw const out.memory.0);
    let slot = &mut block.cast_const();
    enqueue!(clEnqueueNativeKernel(queue.queue.0, Some(store), block, 16, 1, memory, slot))
        .unwrap();
    assert_eq!(queue.read(&out), [42]);
}

/// Each work-item writes what it knows of its group, and what the group's last work-item stored.
const GEOMETRY: &str = "kernel void k(global uint *o) {
    size_t i = get_global_linear_id();
    for (uint d = 0; d < 3; d++) {
        global uint *row = o + 16 * i + 5 * d;
        row[0] = get_local_id(d); row[1] = get_local_size(d); row[2] = get_group_id(d);
        row[3] = get_num_groups(d); row[4] = get_enqueued_local_size(d);
    }
    size_t items = get_local_size(0) * get_local_size(1) * get_local_size(2);
#ifdef MEET
    local uint last;
    if (get_local_linear_id() == items - 1) last = items;
    barrier(CLK_LOCAL_MEM_FENCE);
    items = last;
#endif
    o[16 * i + 15] += items;
}";

#[test]
fn the_last_groups_may_be_partial_in_opencl_c_3() {
    let queue = Queue::new();
    let shapes = [
        ([70, 1, 1], [32, 1, 1]),
        ([5, 1, 1], [64, 1, 1]),
        ([7, 8, 5], [3, 4, 2]),
        ([19, 9, 3], [16, 4, 2]),
    ];
    for options in ["-cl-std=CL3.0", "-cl-std=CL3.0 -D MEET"] {
        let program = queue.build(GEOMETRY, options);
        for (size, local) in shapes {
            let out = queue.buffer(&vec![[0u32; 16]; size.iter().product()]);
            queue.launch(&program.kernel("k", &[&out]), &size, Some(&local));
            for (index, got) in queue.read(&out).into_iter().enumerate() {
                let id = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
                let rows = [0, 1, 2].map(|d| {
                    let (group, count) = (id[d] / local[d], size[d].div_ceil(local[d]));
                    let actual = local[d].min(size[d] - group * local[d]);
                    [id[d] % local[d], actual, group, count, local[d]].map(|it| it as u32)
                });
                assert_eq!(got[..15], *rows.as_flattened(), "{id:?} of {size:?} in {local:?}");
                assert_eq!(got[15], rows.iter().map(|row| row[1]).product());
            }
        }
    }
    let out = queue.buffer(&[[0u32; 16]; 5]);
    let uniform = queue.build(GEOMETRY, "-cl-std=CL3.0 -cl-uniform-work-group-size");
    let outcome = queue.try_launch(&uniform.kernel("k", &[&out]), &[5], Some(&[2]));
    assert_eq!(outcome, Err(CL_INVALID_WORK_GROUP_SIZE));
}

#[test]
fn the_suggested_local_size_is_the_one_that_a_launch_gets() {
    type Suggest = unsafe extern "C" fn(
        cl_command_queue,
        cl_kernel,
        u32,
        *const u64,
        *const u64,
        *mut u64,
    ) -> cl_int;
    let name = c"clGetKernelSuggestedLocalWorkSizeKHR".as_ptr();
    let address = cl!(clGetExtensionFunctionAddressForPlatform(platform(), name));
    let (queue, mut local) = (Queue::new(), [0; 2]);
    let out = queue.buffer(&local);
    let source =
        "kernel void k(global ulong *o) { o[0] = get_local_size(0); o[1] = get_local_size(1); }";
    let kernel = queue.build(source, "").kernel("k", &[&out]);
    // SAFETY: the extension gives the function this type, and both arrays have two sizes.
    let code = unsafe {
        let suggest = std::mem::transmute::<*mut c_void, Option<Suggest>>(address).unwrap();
        suggest(queue.queue.0, kernel.0, 2, null(), [12, 100].as_ptr(), local.as_mut_ptr())
    };
    queue.launch(&kernel, &[12, 100], None);
    assert_eq!((code, queue.read(&out)), (CL_SUCCESS, local.to_vec()));
}

#[test]
fn values_survive_thousands_of_branches() {
    const COUNT: u32 = 3000;
    let each = |line: &dyn Fn(u32) -> String| (0..COUNT).map(line).collect::<String>();
    let source = format!(
        "kernel void k(global uint *p) {{ uint a = p[0], b = 0; {} {} p[0] = b; }}",
        each(&|i| format!("uint x{i} = a * {i}; if (x{i} & 4) p[1] = a++;\n")),
        each(&|i| format!("b = b * 3 + x{i};\n")),
    );
    let queue = Queue::new();
    let out = queue.buffer(&[5u32, 0]);
    queue.launch(&queue.build(&source, "").kernel("k", &[&out]), &[1], None);
    let (mut a, mut want) = (5, [0u32; 2]);
    for i in 0..COUNT {
        want[0] = want[0].wrapping_mul(3).wrapping_add(a * i);
        if (a * i) & 4 != 0 {
            (want[1], a) = (a, a + 1);
        }
    }
    assert_eq!(queue.read(&out), want);
}

//! The values that programs give. Most are checked by the kernels of the `.cl` files.

use crate::support::*;

/// Runs each kernel of a file of checks, and gives the build log.
fn run_checks(name: &str, text: &str, options: &str) -> String {
    let source = format!("{}#line 1 \"{name}\"\n{text}", include_str!("prelude.h"));
    let queue = Queue::new();
    let program = queue.build(source, options);
    let kernels =
        crate::support::text(info!(u8, clGetProgramInfo(program.0, CL_PROGRAM_KERNEL_NAMES)));
    for kernel in kernels.split(';') {
        let failed = queue.buffer(&[i32::MAX]);
        queue.launch(&program.kernel(kernel, &[&failed, &1i32]), &[1], None);
        let line = queue.read(&failed)[0];
        assert!(line == i32::MAX, "{name}:{line}: {kernel} fails with '{options}'");
    }
    program.log()
}

macro_rules! checks {
    ($name:literal, $options:expr) => {
        run_checks($name, include_str!($name), $options)
    };
}

#[test]
fn plain_programs_give_right_values_and_an_empty_log() {
    for options in ["-cl-std=CL1.2", "-cl-std=CL3.0"] {
        assert_eq!(checks!("scalars.cl", options), "");
        assert_eq!(checks!("vectors.cl", options), "");
        assert_eq!(checks!("aggregates.cl", options), "");
        assert_eq!(checks!("statements.cl", options), "");
    }
}

#[test]
fn extensions_give_right_values_and_an_empty_log() {
    assert_eq!(checks!("extensions.cl", ""), "");
}

#[test]
fn leniencies_give_right_values_and_warnings() {
    let log = checks!("leniencies.cl", "-cl-std=CL1.2");
    for warning in ["in the constant address space", "is narrowed", "changes the type pointed to"] {
        assert!(log.contains(warning), "{log}");
    }
}

#[test]
fn pointers_are_generic_and_variables_global_in_version_3() {
    assert_eq!(checks!("generic.cl", "-cl-std=CL3.0"), "");
}

#[test]
fn a_program_that_names_no_version_may_need_version_3() {
    let source = "void set(uint *p) { *p = 7; }\nkernel void k(global uint *o) { set(o); }";
    assert_eq!(run(source, "", &[0u32], 1), [7]);
    let queue = Queue::new();
    assert!(queue.build(source, "").log().starts_with("<source>:2:37: warning: built with"));
    for options in ["-cl-std=CL1.2", "-Werror"] {
        assert!(queue.try_build(source, options).unwrap_err().contains("address spaces differ"));
    }
    let table =
        "const uint t[] = {5}; kernel void k(global uint *o) { const uint *p = t; *o = *p; }";
    assert_eq!(run(table, "", &[0u32], 1), [5]);
    assert!(queue.try_build("global int j;", "").unwrap_err().contains("constant address space"));
}

#[test]
fn variables_last_as_long_as_their_build() {
    let source = "int total = 100, *sum = &total;
                  kernel void add(int x) { atomic_add(&total, x); }
                  kernel void get(global int *o) { *o = *sum; }";
    let queue = Queue::new();
    let (programs, out) =
        ([(); 2].map(|()| queue.build(source, "-cl-std=CL3.0")), queue.buffer(&[0i32]));
    for (program, expected) in [(0, 2100), (0, 4100), (1, 2100)] {
        queue.launch(&programs[program].kernel("add", &[&2i32]), &[1000], None);
        queue.launch(&programs[program].kernel("get", &[&out]), &[1], None);
        assert_eq!(queue.read(&out), [expected]);
    }
    let query = CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;
    assert_eq!(info!(usize, clGetProgramBuildInfo(programs[0].0, device(), query)), [12]);
}

#[test]
fn each_work_item_may_point_into_another_space() {
    let source = "kernel void k(global int *o, local int *given) {
        local int shared[64];
        int i = get_local_id(0), own = -1;
        int *p = i % 4 == 0 ? (int *)&own : i % 4 == 1 ? (int *)&shared[i] : i % 4 == 2 ? (int *)&given[i] : &o[i];
        *p = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        o[i] = *p + (to_private(p) ? 100 : 0) + (to_local(p) ? 200 : 0) + (to_global(p) ? 400 : 0);
    }";
    let queue = Queue::new();
    let (program, out) = (queue.build(source, "-cl-std=CL3.0"), queue.buffer(&[0i32; 64]));
    queue.launch(&program.kernel("k", &[&out, &Local(256)]), &[64], Some(&[64]));
    let expected: Vec<_> = (0..64).map(|i| i + [100, 200, 200, 400][i as usize % 4]).collect();
    assert_eq!(queue.read(&out), expected);
}

#[test]
fn options_change_the_language() {
    let source =
        "kernel void k(global uint *o) { o[0] = sizeof 1.0; o[1] = __OPENCL_C_VERSION__; }";
    assert_eq!(run(source, "", &[0u32; 2], 1), [8, 120]);
    assert_eq!(run(source, "-cl-single-precision-constant -cl-std=CL1.1", &[0u32; 2], 1), [4, 110]);
}

#[test]
fn text_is_taken_as_people_save_it() {
    let plain = "#define TWICE(x) \\\n (2 * (x))\nkernel void k(global uint *o) { // é\n o[0] = TWICE(21); }";
    let latin1: Vec<u8> = plain.chars().map(|character| character as u8).collect();
    let queue = Queue::new();
    for source in [
        latin1,
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        format!("\u{feff}{plain}\u{1a}").into(),
        plain.replace(' ', "\t").into(),
        plain.replace(' ', "\u{a0}").into(),
        plain.replace(' ', "\u{200b}\u{3000}").into(),
    ] {
        let out = queue.buffer(&[0u32]);
        queue.launch(&queue.build(source, "").kernel("k", &[&out]), &[1], None);
        assert_eq!(queue.read(&out), [42]);
    }
}

#[test]
fn neighbouring_arguments_may_be_narrow_vectors() {
    let source =
        "kernel void k(global uchar2 *o, uchar2 a, uchar2 b) { o[get_global_id(0)] = a - b; }";
    let queue = Queue::new();
    let out = queue.buffer(&[[0u8; 2]; 64]);
    let kernel = queue.build(source, "").kernel("k", &[&out, &[50u8, 9], &[1u8, 2]]);
    queue.launch(&kernel, &[64], None);
    assert_eq!(queue.read(&out), [[49, 7]; 64]);
}

#[test]
fn a_kernel_takes_a_half_once_the_extension_is_enabled() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
                  kernel void k(global float *o, half h) { *o = h; }";
    let queue = Queue::new();
    let out = queue.buffer(&[0f32]);
    queue.launch(&queue.build(source, "").kernel("k", &[&out, &0x3e00u16]), &[1], None);
    assert_eq!(queue.read(&out), [1.5]);
}

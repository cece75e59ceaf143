//! OpenCL C: the values that programs give, and the programs that are refused.

mod limits;
mod linking;
mod messages;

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

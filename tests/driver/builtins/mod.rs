//! The built-in functions, against references in Rust.

mod conversions;
mod floats;
mod images;
mod integers;
mod math;
mod memory;
mod overloads;
mod printf;
mod sweep;

use std::process::Command;

/// Light launches run one work-item at a time, and the back end is chosen once in a process. So a
/// child repeats this module's other tests with work-items as SIMD lanes.
fn repeat_on(backend: &str) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["builtins::", "--skip", "builtins::on_lanes"])
        .env("LANECL_BACKEND", backend)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn on_lanes_of_cranelift() {
    repeat_on("cranelift");
}

#[test]
fn on_lanes_of_avx2() {
    repeat_on("avx2");
}

#[test]
fn on_lanes_of_avx512() {
    repeat_on("avx512");
}

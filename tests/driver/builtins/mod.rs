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

use crate::support::repeat_on;

#[test]
fn on_lanes_of_cranelift() {
    repeat_on("builtins::", "cranelift");
}

#[test]
fn on_lanes_of_avx2() {
    repeat_on("builtins::", "avx2");
}

#[test]
fn on_lanes_of_avx512() {
    repeat_on("builtins::", "avx512");
}

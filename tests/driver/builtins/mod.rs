//! The built-in functions other than math, against references in Rust.

mod conversions;
mod floats;
mod images;
mod integers;
mod memory;
mod overloads;
mod printf;
mod sweep;

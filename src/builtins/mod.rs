//! The built-in functions of OpenCL C: a table of rows, and their bodies.
//!
//! The front end describes a call's arguments as [`Ty`]s, has [`resolve`] choose an [`Overload`],
//! converts the arguments to its parameter types, and has [`emit`] append the IR. A body in
//! OpenCL C comes back to it as a [`LibraryFn`] to compile.

mod atomic;
mod bits;
mod collective;
mod common;
mod convert;
mod emit;
mod geometric;
mod gnu;
pub mod host;
mod image;
mod integer;
pub mod library;
pub mod math;
mod pointer;
mod printf;
mod raw;
mod relational;
mod resolve;
pub mod table;
pub mod types;
mod vector_data;
mod work_item;

pub use emit::{Call, Mode, emit};
pub use library::LibraryFn;
pub use resolve::{Overload, exists, resolve};
pub use types::{ImageAccess, ImageKind, Pointee, Pointer, Scalar, Ty};

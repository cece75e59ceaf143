//! OpenCL C to IR: preprocess, parse, check, lower.

pub mod diagnostic;
mod lex;
pub mod options;
pub mod preprocess;
pub mod token;

mod program;

pub use program::{ImageAccess, ImageKind, Kernel, KernelArgument, Program, Unit};
pub use program::{check_library, compile, link};

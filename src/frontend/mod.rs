//! OpenCL C to IR: preprocess, parse, check, lower. SPIR-V joins it before linking.

pub mod diagnostic;
mod lex;
pub mod options;
pub mod preprocess;
pub mod spirv;
pub mod token;

mod check;
mod evaluate;
mod link;
mod literal;
mod lower;
mod operations;
mod parse;
mod program;
mod tree;
mod types;

pub use link::{check_library, link};
pub use parse::compile;
pub use program::{ImageAccess, ImageKind, Kernel, KernelArgument, Program};
pub use tree::Unit;
pub use types::MAX_VARIABLE_BYTES;

//! OpenCL C to IR: preprocess, parse, check, lower.

pub mod diagnostic;
pub mod options;
pub mod preprocess;
pub mod token;

//! Contexts, memory, images, programs and kernels.

pub mod allocation;
pub mod arena;
pub mod binary;
pub mod callback;
pub mod checked;
pub mod code;
pub mod compile;
pub mod context;
pub mod device;
pub mod executable;
pub mod fault;
pub mod format;
pub mod gl;
pub mod header;
pub mod image;
pub mod intermediate;
pub mod kernel;
pub mod machine;
pub mod memory;
pub mod program;
pub mod shared;
mod specialise;
pub mod transfer;

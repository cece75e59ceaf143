//! Contexts, memory, images, programs and kernels.

pub mod arena;
pub mod executable;
pub mod fault;

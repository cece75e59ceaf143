//! Contexts, memory, images, programs and kernels.

pub mod executable;

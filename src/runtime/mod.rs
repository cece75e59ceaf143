//! Contexts, memory, images, programs and kernels.

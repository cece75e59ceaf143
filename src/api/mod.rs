//! The C ABI: dispatch table, handles, validation and queries. Raw pointers stop here.
//!
//! Entry points take pointers as the wrappers of [`handle`] and [`pointer`]. Only a caller in C can
//! make those, and OpenCL obliges it to pass null or what the parameter describes, so their methods
//! check what can be checked and are safe.

// The names and the parameter lists are the specification's.
#![allow(non_snake_case, clippy::too_many_arguments)]

mod absent;
mod buffer;
mod buffer_commands;
mod build;
mod context;
mod device;
mod device_info;
mod enqueue;
mod entry;
mod event;
mod gl;
mod handle;
mod image;
mod image_commands;
mod intermediate;
mod kernel;
mod kernel_commands;
mod memory;
mod platform;
mod pointer;
mod program;
mod queue;
mod sampler;
mod shared;
mod sub_group;
mod table;

/// What every file of entry points uses.
mod prelude {
    pub(super) use super::entry::{create, entry, produce};
    pub(super) use super::handle::{self, Handle};
    pub(super) use super::pointer::{Answer, In, Out, Text, UserData, unknown_query};
    pub(super) use crate::base::error::Result;
    pub(super) use crate::queue::{Command, Event, Queue};
    pub(super) use crate::runtime::context::Context;
    pub(super) use crate::runtime::device::Device;
    pub(super) use crate::runtime::memory::Memory;
    pub(super) use crate::{ensure, fail};
    pub(super) use opencl_sys::*;
    pub(super) use std::sync::Arc;
}

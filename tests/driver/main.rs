//! Tests of the whole driver, through its C ABI.

#[macro_use]
pub mod support;

mod buffers;
mod builtins;
mod collectives;
mod events;
mod graphs;
mod host;
mod image_objects;
mod java;
mod language;
mod launches;
mod objects;
mod programs;
mod shared;
mod spirv;
mod tallies;

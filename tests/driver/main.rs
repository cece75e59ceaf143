//! Tests of the whole driver, through its C ABI.

#[macro_use]
pub mod support;

mod builtins;
mod language;
mod launches;

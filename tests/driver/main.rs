//! Tests of the whole driver, through its C ABI.

#[macro_use]
pub mod support;

mod language;
mod launches;

//! Any text as the options of each call.

#![no_main]

mod common;

use lanecl::frontend::options::{Options, Stage};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let text = String::from_utf8_lossy(text);
    let _ = Options::parse(&text, Stage::Link);
    if let Ok(options) = Options::parse(&text, Stage::Build) {
        common::build(b"kernel void k(global float *o) { *o = A + F(2, 0.5); }", &options);
    }
});

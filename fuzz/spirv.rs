//! Any bytes as a SPIR-V module.

#![no_main]

mod common;

use lanecl::base::pool;
use lanecl::frontend::spirv::{self, Module};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(sizes) = spirv::inspect(bytes) else { return };
    let constants = sizes.into_keys().filter(|id| id % 2 == 1).map(|id| (id, 3)).collect();
    let module = Module { bytes: bytes.into(), constants };
    let work = || spirv::compile(&module, &Default::default()).map(common::lower);
    let _ = pool::isolated(work).unwrap();
});

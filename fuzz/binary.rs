//! Any bytes as a program binary, and as what follows a right checksum.

#![no_main]

use lanecl::runtime::binary;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = binary::load(bytes);
    let head = binary::seal(&[]).len();
    if let Ok(code) = binary::load(&binary::seal(bytes.get(head..).unwrap_or(bytes))) {
        binary::load(binary::save(&code).unwrap()).expect("what was saved must load");
    }
});

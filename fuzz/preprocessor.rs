//! Any bytes as a source.

#![no_main]

mod common;

use lanecl::frontend::options::Options;
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|source: &[u8]| -> Corpus {
    if common::may_name_a_path(source) {
        return Corpus::Reject;
    }
    common::build(source, &Options::default());
    Corpus::Keep
});

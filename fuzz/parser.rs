//! The parser, the checker, the linker and lowering, from the programs of the language tests.

#![no_main]

mod common;

use lanecl::frontend::options::{Options, Stage};
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};

fuzz_target!(|source: &[u8]| -> Corpus {
    if common::may_name_a_path(source) {
        return Corpus::Reject;
    }
    let version = if source.len().is_multiple_of(2) { "-cl-std=CL1.2" } else { "-cl-std=CL3.0" };
    let source = [b"#include \"prelude.h\"\n", source].concat();
    common::build(&source, &Options::parse(version, Stage::Build).unwrap());
    Corpus::Keep
});

// Changed bytes seldom pass the parser, so most changes put one word in the place of another.
fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut pieces: Vec<_> = data[..size].chunk_by(|a, b| is_word(a) == is_word(b)).collect();
    if pieces.is_empty() || random.u8(..4) == 0 {
        return fuzzer_mutate(data, size, room);
    }
    // Words and what parts them alternate.
    let target = random.usize(..pieces.len());
    let origin = 2 * random.usize(..=(pieces.len() - 1 - target % 2) / 2) + target % 2;
    pieces[target] = pieces[origin];
    let changed = pieces.concat();
    let size = changed.len().min(room);
    data[..size].copy_from_slice(&changed[..size]);
    size
});

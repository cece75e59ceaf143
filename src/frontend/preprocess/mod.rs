//! The preprocessor.

use super::diagnostic::Diagnostics;
use super::options::Options;
use super::token::{Kind, Location, Symbols, Token, Tokens};

/// A header that the host gave to `clCompileProgram`.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// The tokens mean nothing if `diagnostics` has errors afterwards. Call it on a deep stack.
pub fn preprocess(
    _source: &[u8],
    _headers: &[Header],
    _options: &Options,
    diagnostics: &mut Diagnostics,
) -> Tokens {
    diagnostics.error(Location::default(), "the preprocessor is not written yet");
    let mut symbols = Symbols::default();
    let end = Token { kind: Kind::End, text: symbols.intern(""), at: Location::default() };
    Tokens { tokens: vec![end], symbols, files: vec!["<source>".into()] }
}

//! The preprocessor.
//!
//! Tokens are pulled through three layers: `input` reads files and obeys directives, `expand`
//! replaces macros, and [`preprocess`] collects what is left. The first error ends the work.

mod condition;
mod define;
mod expand;
mod include;
mod input;
mod pragma;
mod predefined;
#[cfg(test)]
mod tests;

use super::diagnostic::Diagnostics;
use super::lex::{self, Lexeme};
use super::options::Options;
use super::token::{Kind, Location, Symbol, Symbols, Token, Tokens};
use std::fmt::Display;

/// The bytes of a source and its headers, each counted as often as it is included.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// Macro calls within arguments of macro calls, and parentheses in `#if`.
pub const MAX_NESTING: usize = 1000;
/// The tokens that macros may make: this many, and [`EXPANSION_PER_BYTE`] for each byte of source.
pub const MAX_EXPANSION: usize = 1 << 25;
pub const EXPANSION_PER_BYTE: usize = 4;

/// A header that the host gave to `clCompileProgram`.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// The tokens mean nothing if `diagnostics` has errors afterwards. Call it on a deep stack.
pub fn preprocess(
    source: &[u8],
    headers: &[Header],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Tokens {
    let mut symbols = lex::initial_symbols();
    let mut preprocessor = Preprocessor {
        empty: symbols.intern(""),
        symbols,
        options,
        diagnostics,
        files: include::Files::new(headers),
        inputs: Vec::new(),
        macros: define::Macros::default(),
        expansion: expand::Expansion::default(),
        packing: pragma::Packing::default(),
    };
    let mut tokens = Vec::with_capacity(source.len().min(MAX_SOURCE_BYTES) / 3);
    if preprocessor.run(source, &mut tokens).is_err() {
        tokens = vec![preprocessor.end(Location::default()).token()];
    }
    let symbols = preprocessor.symbols;
    let files = diagnostics.files().iter().map(|file| file.name.clone()).collect();
    Tokens { tokens, symbols, files }
}

/// An error has been logged.
struct Failed;

type Result<T> = std::result::Result<T, Failed>;

struct Preprocessor<'a> {
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    symbols: Symbols,
    empty: Symbol,
    files: include::Files<'a>,
    /// The source, and the headers that are being read.
    inputs: Vec<input::Input>,
    macros: define::Macros,
    expansion: expand::Expansion,
    packing: pragma::Packing,
}

impl Preprocessor<'_> {
    fn run(&mut self, source: &[u8], tokens: &mut Vec<Token>) -> Result<()> {
        self.open_source(source)?;
        self.define_from_options()?;
        loop {
            let lexeme = self.next_expanded()?;
            tokens.push(lexeme.token());
            match lexeme.kind {
                Kind::End => return Ok(()),
                Kind::Stray => return self.reject_stray(lexeme),
                _ => {}
            }
        }
    }

    fn reject_stray(&mut self, stray: Lexeme) -> Result<()> {
        let text = self.text(stray);
        let message = match text.trim_start_matches('L').chars().next() {
            Some(quote @ ('"' | '\'')) => format!("missing closing {quote}"),
            _ => format!("stray '{text}' in the program"),
        };
        self.fail(stray.at, message)
    }

    #[cold]
    fn fail<T>(&mut self, at: Location, message: impl Display) -> Result<T> {
        self.diagnostics.error(at, message);
        Err(Failed)
    }

    fn text(&self, lexeme: Lexeme) -> &str {
        self.symbols.text(lexeme.text)
    }

    /// The text of these tokens, with one space wherever there was any.
    fn spell(&self, lexemes: &[Lexeme]) -> String {
        let mut text = String::new();
        for lexeme in lexemes {
            if lexeme.spaced && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.text(*lexeme));
        }
        text
    }

    fn end(&self, at: Location) -> Lexeme {
        Lexeme::new(Kind::End, self.empty, at)
    }

    /// A new token in the place of `old`.
    fn replace(&mut self, old: Lexeme, kind: Kind, text: &str) -> Lexeme {
        Lexeme { kind, text: self.symbols.intern(text), painted: false, ..old }
    }
}

/// Escapes what would end or change a string literal.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

/// Undoes [`escape`] on a string literal and drops its quotes.
fn unquote(literal: &str) -> String {
    let literal = literal.trim_start_matches('L');
    let parts = literal[1..literal.len() - 1].split("\\\\");
    parts.map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
}

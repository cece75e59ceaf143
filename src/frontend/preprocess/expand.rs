//! Macro expansion.
//!
//! A macro's replacement is pushed on a stack of pending tokens, which is read before the files.
//! The macro is active until the stack has sunk below its replacement, and its name is painted if
//! it is read in that time. An argument is expanded on the same stack, above an end token.

use super::define::{Macro, Meaning, Piece, Role};
use super::predefined::{self, Computed};
use super::{EXPANSION_PER_BYTE, MAX_EXPANSION, MAX_NESTING, Preprocessor, Result, escape};
use crate::frontend::lex::{self, Lexeme};
use crate::frontend::token::{Kind, Location, Punct, Symbol};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Expansion {
    /// The next token is the last.
    pending: Vec<Lexeme>,
    /// Each active macro, and the height of `pending` under its replacement.
    active: Vec<(Symbol, usize)>,
    nesting: usize,
    work: usize,
    counter: u32,
    /// A macro that followed a space has been expanded, so the next token follows one.
    owes_space: bool,
    /// Empty vectors, kept for their memory.
    spare: Vec<Vec<Lexeme>>,
}

/// One use of a macro.
struct Call {
    at: Location,
    variadic: bool,
    /// The arguments as written, then their expansions.
    lexemes: Vec<Lexeme>,
    arguments: SmallVec<[Argument; 8]>,
}

#[derive(Clone, Default)]
struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn next_unexpanded(&mut self) -> Result<Lexeme> {
        let Expansion { pending, active, .. } = &mut self.expansion;
        while let Some((name, _)) = active.pop_if(|(_, height)| pending.len() <= *height) {
            self.macros.entry(name).active = false;
        }
        let Some(mut lexeme) = pending.pop() else { return self.next_from_files() };
        lexeme.painted |= lexeme.kind == Kind::Name && self.macros.entry(lexeme.text).active;
        Ok(lexeme)
    }

    #[inline]
    pub(super) fn next_expanded(&mut self) -> Result<Lexeme> {
        loop {
            let mut lexeme = self.next_unexpanded()?;
            lexeme.spaced |= std::mem::take(&mut self.expansion.owes_space);
            if lexeme.kind != Kind::Name || lexeme.painted {
                return Ok(lexeme);
            }
            let result = match self.meaning(lexeme.text) {
                Meaning::Undefined => Some(lexeme),
                Meaning::Computed(computed) => self.compute(computed, lexeme)?,
                Meaning::Macro(found) => (!self.expand(&found, lexeme)?).then_some(lexeme),
            };
            if let Some(result) = result {
                return Ok(result);
            }
        }
    }

    /// Makes these tokens, and then an end token, the next to be read.
    pub(super) fn push_isolated(&mut self, lexemes: &[Lexeme], at: Location) -> Result<()> {
        self.expansion.pending.push(self.end(at));
        self.expansion.pending.extend(lexemes.iter().rev());
        self.charge(lexemes.len(), at)
    }

    pub(super) fn expand_all(&mut self, lexemes: &[Lexeme], at: Location) -> Result<Vec<Lexeme>> {
        let mut expanded = Vec::new();
        self.push_isolated(lexemes, at)?;
        self.expand_to_end(&mut expanded)?;
        Ok(expanded)
    }

    fn expand_to_end(&mut self, out: &mut Vec<Lexeme>) -> Result<()> {
        loop {
            match self.next_expanded()? {
                Lexeme { kind: Kind::End, .. } => return Ok(()),
                lexeme => out.push(lexeme),
            }
        }
    }

    /// Runs `work`, which may expand macros in its turn, within the limit of nesting.
    pub(super) fn nested<T>(
        &mut self,
        at: Location,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.expansion.nesting == MAX_NESTING {
            return self
                .fail(at, format!("macro calls nest deeper than the limit of {MAX_NESTING}"));
        }
        self.expansion.nesting += 1;
        let result = work(self);
        self.expansion.nesting -= 1;
        result
    }

    /// Counts work towards the limit.
    fn charge(&mut self, work: usize, at: Location) -> Result<()> {
        self.expansion.work += work;
        let limit = MAX_EXPANSION + EXPANSION_PER_BYTE * self.files.bytes_read;
        if self.expansion.work > limit {
            return self
                .fail(at, format!("macros expand to more than the limit of {limit} tokens"));
        }
        Ok(())
    }

    fn compute(&mut self, computed: Computed, name: Lexeme) -> Result<Option<Lexeme>> {
        let (kind, text) = match computed {
            Computed::Line => (Kind::Number, name.at.line.to_string()),
            Computed::File => {
                let file = &self.diagnostics.files()[name.at.file as usize];
                (Kind::String, format!("\"{}\"", escape(&file.name)))
            }
            Computed::Counter => {
                self.expansion.counter += 1;
                (Kind::Number, (self.expansion.counter - 1).to_string())
            }
            Computed::Date | Computed::Time => (Kind::String, predefined::now(computed)),
            Computed::Pragma => return self.pragma_operator(name),
            Computed::Query => return Ok(Some(name)),
        };
        Ok(Some(self.replace(name, kind, &text)))
    }

    /// Pushes the replacement. False if the macro is function-like and no `(` follows.
    fn expand(&mut self, found: &Macro, name: Lexeme) -> Result<bool> {
        if found.parameters.is_some() {
            let next = self.next_unexpanded()?;
            if !next.is(Punct::LParen) {
                self.expansion.pending.push(next);
                return Ok(false);
            }
        }
        let [lexemes, mut out] = [(); 2].map(|()| self.expansion.spare.pop().unwrap_or_default());
        let mut call =
            Call { at: name.at, variadic: found.variadic, lexemes, arguments: SmallVec::new() };
        self.nested(name.at, |this| {
            if let Some(count) = found.parameters {
                this.collect_arguments(&mut call, count, name)?;
            }
            this.substitute(&found.body, &mut call, &mut out)
        })?;
        if let Some(first) = out.first_mut() {
            first.spaced = false;
        }
        self.macros.entry(name.text).active = true;
        let expansion = &mut self.expansion;
        expansion.owes_space = name.spaced;
        expansion.active.push((name.text, expansion.pending.len()));
        expansion.pending.extend(out.drain(..).rev());
        call.lexemes.clear();
        expansion.spare.extend([out, call.lexemes]);
        Ok(true)
    }

    fn collect_arguments(&mut self, call: &mut Call, count: usize, name: Lexeme) -> Result<()> {
        let (mut depth, mut start) = (0, 0);
        loop {
            let lexeme = self.next_unexpanded()?;
            let takes_commas = call.variadic && call.arguments.len() + 1 == count;
            match lexeme.kind {
                Kind::End => {
                    let text = self.text(name);
                    return self.fail(name.at, format!("the call of macro '{text}' has no ')'"));
                }
                Kind::Punct(Punct::LParen) => depth += 1,
                Kind::Punct(Punct::RParen) if depth > 0 => depth -= 1,
                Kind::Punct(Punct::Comma) if depth > 0 || takes_commas => {}
                Kind::Punct(end @ (Punct::Comma | Punct::RParen)) => {
                    let written = start..call.lexemes.len();
                    start = written.end;
                    call.arguments.push(Argument { written, expanded: None });
                    if end == Punct::RParen {
                        break;
                    }
                    continue;
                }
                _ => {}
            }
            call.lexemes.push(lexeme);
        }
        let given = call.arguments.len();
        if call.variadic && given + 1 == count {
            call.arguments.push(Argument::default());
        } else if given != count && (count, given, call.lexemes.len()) != (0, 1, 0) {
            let text = self.text(name);
            return self
                .fail(name.at, format!("macro '{text}' takes {count} arguments, not {given}"));
        }
        Ok(())
    }

    fn substitute(
        &mut self,
        mut body: &[Piece],
        call: &mut Call,
        out: &mut Vec<Lexeme>,
    ) -> Result<()> {
        // Where the left operand of a `##` starts: at the end of `out` if it is empty.
        let mut left = out.len();
        while let Some(piece) = body.split_off_first() {
            let start = out.len();
            let lexeme = Lexeme { at: call.at, ..piece.lexeme };
            let last_argument = call.arguments.len().wrapping_sub(1);
            let mut pasted = piece.pasted && left < start;
            match piece.role {
                Role::Plain => out.push(lexeme),
                Role::Stringified(number) => {
                    let written = call.arguments[number as usize].written.clone();
                    out.push(self.stringify(&call.lexemes[written], lexeme)?);
                }
                Role::Parameter(number) => {
                    let number = number as usize;
                    let range = if piece.pasted || body.first().is_some_and(|next| next.pasted) {
                        call.arguments[number].written.clone()
                    } else {
                        self.expand_argument(call, number)?
                    };
                    // In GNU's `, ## __VA_ARGS__` the comma goes if nothing follows it.
                    if pasted
                        && call.variadic
                        && number == last_argument
                        && out[start - 1].is(Punct::Comma)
                    {
                        pasted = false;
                        out.truncate(start - usize::from(range.is_empty()));
                    }
                    out.extend_from_slice(&call.lexemes[range]);
                }
                Role::Optional(length) => {
                    let optional;
                    (optional, body) = body.split_at(length as usize);
                    if !self.expand_argument(call, last_argument)?.is_empty() {
                        self.substitute(optional, call, out)?;
                    }
                }
            }
            self.charge(out.len().saturating_sub(start).max(1), call.at)?;
            if let Some(first) = out.get_mut(start) {
                first.spaced = lexeme.spaced && !piece.pasted;
                if pasted {
                    let right = out.remove(start);
                    out[start - 1] = self.paste(out[start - 1], right, call.at)?;
                }
            }
            if !piece.pasted {
                left = start;
            }
        }
        Ok(())
    }

    fn expand_argument(&mut self, call: &mut Call, number: usize) -> Result<Range<usize>> {
        let Argument { written, expanded } = &mut call.arguments[number];
        if let Some(range) = expanded {
            return Ok(range.clone());
        }
        let lexemes = &call.lexemes[written.clone()];
        let mut range = written.clone();
        if lexemes.iter().any(|lexeme| lexeme.kind == Kind::Name && self.is_defined(lexeme.text)) {
            self.push_isolated(lexemes, call.at)?;
            range.start = call.lexemes.len();
            self.expand_to_end(&mut call.lexemes)?;
            range.end = call.lexemes.len();
        }
        Ok(expanded.insert(range).clone())
    }

    fn stringify(&mut self, argument: &[Lexeme], hash: Lexeme) -> Result<Lexeme> {
        let length = argument.iter().map(|&lexeme| self.text(lexeme).len()).sum();
        self.charge(length, hash.at)?;
        let mut text = String::from('"');
        for (index, &lexeme) in argument.iter().enumerate() {
            if lexeme.spaced && index > 0 {
                text.push(' ');
            }
            match self.text(lexeme) {
                "\\" if index + 1 < argument.len() => text.push('\\'),
                other => text.push_str(&escape(other)),
            }
        }
        text.push('"');
        Ok(self.replace(hash, Kind::String, &text))
    }

    fn paste(&mut self, left: Lexeme, right: Lexeme, at: Location) -> Result<Lexeme> {
        let text = [self.text(left), self.text(right)].concat();
        self.charge(text.len(), at)?;
        match lex::scan(text.as_bytes()) {
            Some((kind, length)) if length == text.len() => Ok(self.replace(left, kind, &text)),
            _ => self.fail(at, format!("pasting gives '{text}', which is not one token")),
        }
    }
}

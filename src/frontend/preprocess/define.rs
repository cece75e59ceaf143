//! The table of macros, and the parsing of their definitions.

use super::predefined::{self, Computed};
use super::{Preprocessor, Result};
use crate::frontend::diagnostic::File;
use crate::frontend::lex::Lexeme;
use crate::frontend::options::Definition;
use crate::frontend::token::{Kind, Location, Punct, Symbol};
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Macros {
    by_symbol: Vec<Entry>,
    /// What `#pragma push_macro` has put aside.
    saved: FxHashMap<Symbol, Vec<Meaning>>,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    /// `None` until the name is first met: only then are the predefined macros searched for it.
    meaning: Option<Meaning>,
    /// Its expansion is being read.
    pub active: bool,
}

#[derive(Clone)]
pub(super) enum Meaning {
    Undefined,
    Computed(Computed),
    Macro(Rc<Macro>),
}

pub(super) struct Macro {
    /// The count of a function-like macro's parameters, with the variadic one.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub body: Vec<Piece>,
    at: Location,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub role: Role,
    pub lexeme: Lexeme,
    /// `##` stands before it.
    pub pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Parameter(u32),
    Stringified(u32),
    /// `__VA_OPT__` of this many following pieces.
    Optional(u32),
}

impl Macros {
    #[inline]
    pub fn entry(&mut self, name: Symbol) -> &mut Entry {
        if name.index() >= self.by_symbol.len() {
            self.by_symbol.resize(2 * name.index() + 1, Entry::default());
        }
        &mut self.by_symbol[name.index()]
    }
}

impl Macro {
    fn is_same(&self, other: &Self) -> bool {
        let key = |piece: &Piece| {
            (piece.role, piece.pasted, (piece.role == Role::Plain).then_some(piece.lexeme.text))
        };
        (self.parameters, self.variadic) == (other.parameters, other.variadic)
            && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn meaning(&mut self, name: Symbol) -> Meaning {
        match &self.macros.entry(name).meaning {
            Some(meaning) => meaning.clone(),
            None => {
                let meaning = self.predefined_meaning(name);
                self.macros.entry(name).meaning.insert(meaning).clone()
            }
        }
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        !matches!(self.meaning(name), Meaning::Undefined)
    }

    fn predefined_meaning(&mut self, name: Symbol) -> Meaning {
        let name = self.symbols.text(name);
        if let Some(computed) = Computed::named(name) {
            return Meaning::Computed(computed);
        }
        let Some(definition) = predefined::definition(name, self.options) else {
            return Meaning::Undefined;
        };
        let line = self.lex(&definition, Location::default());
        self.parse_macro(&line, Location::default()).map_or(Meaning::Undefined, Meaning::Macro)
    }

    pub(super) fn define_from_options(&mut self) -> Result<()> {
        if self.options.definitions.is_empty() {
            return Ok(());
        }
        let file = File { name: "<options>".into(), text: [].into(), line_shift: 0 };
        let at = Location { file: self.diagnostics.add_file(file), line: 1, column: 1 };
        self.options.definitions.iter().try_for_each(|definition| match definition {
            Definition::Define { name, value } => {
                let line = self.lex(&format!("{name} {value}").replace(['\r', '\n'], " "), at);
                self.define(&line, at)
            }
            Definition::Undefine(name) => {
                let line = self.lex(name, at);
                self.undefine(&line, at)
            }
        })
    }

    pub(super) fn macro_name(&mut self, line: &[Lexeme], at: Location) -> Result<Lexeme> {
        match line.first() {
            Some(&name) if name.kind == Kind::Name && self.text(name) != "defined" => Ok(name),
            Some(&other) => {
                self.fail(other.at, format!("'{}' cannot name a macro", self.text(other)))
            }
            None => self.fail(at, "expected the name of a macro"),
        }
    }

    pub(super) fn define(&mut self, line: &[Lexeme], at: Location) -> Result<()> {
        let name = self.macro_name(line, at)?;
        let new = self.parse_macro(&line[1..], name.at)?;
        let old = self.macros.entry(name.text).meaning.replace(Meaning::Macro(new.clone()));
        // Programs that also compile as C bring their own M_PI and NULL: those pass in silence.
        if let Some(Meaning::Macro(old)) = old
            && old.at != Location::default()
            && !old.is_same(&new)
        {
            self.diagnostics.warning(name.at, format!("macro '{}' is redefined", self.text(name)));
            self.diagnostics.note(old.at, "it was defined here");
        }
        Ok(())
    }

    pub(super) fn undefine(&mut self, line: &[Lexeme], at: Location) -> Result<()> {
        let name = self.macro_name(line, at)?;
        self.macros.entry(name.text).meaning = Some(Meaning::Undefined);
        Ok(())
    }

    pub(super) fn push_macro(&mut self, name: Symbol) {
        let meaning = self.meaning(name);
        self.macros.saved.entry(name).or_default().push(meaning);
    }

    pub(super) fn pop_macro(&mut self, name: Symbol) {
        if let Some(meaning) = self.macros.saved.get_mut(&name).and_then(Vec::pop) {
            self.macros.entry(name).meaning = Some(meaning);
        }
    }

    /// Parses what follows the name in a definition.
    fn parse_macro(&mut self, mut line: &[Lexeme], at: Location) -> Result<Rc<Macro>> {
        let mut parameters = None;
        let mut variadic = false;
        if line.first().is_some_and(|open| open.is(Punct::LParen) && !open.spaced) {
            let Some(close) = line.iter().position(|lexeme| lexeme.is(Punct::RParen)) else {
                return self.fail(line[0].at, "the macro's parameters have no closing ')'");
            };
            parameters = Some(self.parse_parameters(&line[1..close], at)?);
            variadic = line[close - 1].is(Punct::Ellipsis);
            line = &line[close + 1..];
        }
        let mut body = Vec::with_capacity(line.len());
        self.parse_body(line, parameters.as_ref(), variadic, &mut body)?;
        Ok(Rc::new(Macro { parameters: parameters.map(|names| names.len()), variadic, body, at }))
    }

    fn parse_parameters(
        &mut self,
        list: &[Lexeme],
        at: Location,
    ) -> Result<FxHashMap<Symbol, u32>> {
        let mut numbers = FxHashMap::default();
        let mut parameters = list.split(|lexeme| lexeme.is(Punct::Comma)).peekable();
        while let Some(parameter) = parameters.next().filter(|_| !list.is_empty()) {
            let is_last = parameters.peek().is_none();
            let is_rest = |dots: &Lexeme| is_last && dots.is(Punct::Ellipsis);
            let name = match parameter {
                [name] if name.kind == Kind::Name => name.text,
                [name, dots] if name.kind == Kind::Name && is_rest(dots) => name.text,
                [dots] if is_rest(dots) => self.symbols.intern("__VA_ARGS__"),
                _ => {
                    return self
                        .fail(at, "a macro's parameters must be names, with commas between");
                }
            };
            if numbers.insert(name, numbers.len() as u32).is_some() {
                let name = self.symbols.text(name);
                return self.fail(at, format!("the macro has two parameters named '{name}'"));
            }
        }
        Ok(numbers)
    }

    fn parse_body(
        &mut self,
        mut line: &[Lexeme],
        parameters: Option<&FxHashMap<Symbol, u32>>,
        allows_optional: bool,
        body: &mut Vec<Piece>,
    ) -> Result<()> {
        let mut ends = line.first().into_iter().chain(line.last());
        if let Some(paste) = ends.find(|end| end.is(Punct::HashHash)) {
            return self.fail(paste.at, "'##' needs a token on each side");
        }
        let number = |lexeme: &Lexeme| parameters?.get(&lexeme.text).copied();
        let mut pasted = false;
        while let Some(&lexeme) = line.split_off_first() {
            let mut piece = Piece { role: Role::Plain, lexeme, pasted };
            pasted = lexeme.is(Punct::HashHash);
            if pasted {
                continue;
            } else if lexeme.is(Punct::Hash) && parameters.is_some() {
                let Some(number) = line.split_off_first().and_then(number) else {
                    return self.fail(lexeme.at, "'#' must be followed by a parameter");
                };
                piece.role = Role::Stringified(number);
            } else if let Some(number) = number(&lexeme) {
                piece.role = Role::Parameter(number);
            } else if allows_optional && self.text(lexeme) == "__VA_OPT__" {
                let Some((inside, rest)) = split_parenthesised(line) else {
                    return self.fail(lexeme.at, "'__VA_OPT__' needs tokens in parentheses");
                };
                let mut optional = Vec::new();
                self.parse_body(inside, parameters, false, &mut optional)?;
                body.push(Piece { role: Role::Optional(optional.len() as u32), ..piece });
                body.append(&mut optional);
                line = rest;
                continue;
            }
            body.push(piece);
        }
        Ok(())
    }
}

/// What is inside the parentheses that `line` starts with, and what follows them.
pub(super) fn split_parenthesised(line: &[Lexeme]) -> Option<(&[Lexeme], &[Lexeme])> {
    let mut depth = 0;
    let close = line.iter().position(|lexeme| {
        depth += i32::from(lexeme.is(Punct::LParen)) - i32::from(lexeme.is(Punct::RParen));
        depth <= 0
    })?;
    (close > 0).then(|| (&line[1..close], &line[close + 1..]))
}

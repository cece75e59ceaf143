//! Reads the open files, obeying directives and dropping the branches that are not taken.

use super::{Preprocessor, Result, unquote};
use crate::frontend::diagnostic::File;
use crate::frontend::lex::{Lexeme, Lexer, Source};
use crate::frontend::token::{Kind, Location};

pub(super) struct Input {
    pub lexer: Lexer,
    /// Its number in [`super::include::Files`].
    pub loaded: usize,
    at_line_start: bool,
    conditionals: Vec<Conditional>,
}

struct Conditional {
    at: Location,
    taken: bool,
    in_else: bool,
}

impl Input {
    pub fn new(lexer: Lexer, loaded: usize) -> Self {
        Self { lexer, loaded, at_line_start: true, conditionals: Vec::new() }
    }
}

impl Preprocessor<'_> {
    pub(super) fn input(&mut self) -> &mut Input {
        self.inputs.last_mut().expect("the source is never closed")
    }

    #[inline]
    pub(super) fn next_in_line(&mut self) -> Option<Lexeme> {
        self.inputs.last_mut()?.lexer.next(&mut self.symbols)
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Lexeme> {
        std::iter::from_fn(|| self.next_in_line()).collect()
    }

    /// The tokens of one line that no file holds, all placed at `at`.
    pub(super) fn lex(&mut self, text: &str, at: Location) -> Vec<Lexeme> {
        let mut lexer = Lexer::new(Source::new(text.as_bytes()), at.file);
        let lexemes = std::iter::from_fn(|| lexer.next(&mut self.symbols));
        lexemes.map(|lexeme| Lexeme { at, ..lexeme }).collect()
    }

    pub(super) fn next_from_files(&mut self) -> Result<Lexeme> {
        loop {
            let input = self.input();
            let at_line_start = std::mem::take(&mut input.at_line_start);
            if at_line_start && input.lexer.take_hash() {
                if let Some(pragma) = self.directive()? {
                    return Ok(pragma);
                }
            } else if let Some(lexeme) = self.next_in_line() {
                return Ok(Lexeme { spaced: lexeme.spaced || at_line_start, ..lexeme });
            } else if self.input().lexer.next_line() {
                self.input().at_line_start = true;
            } else {
                self.check_all_is_closed()?;
                let at = self.input().lexer.location();
                if self.inputs.len() == 1 {
                    return Ok(self.end(at));
                }
                self.inputs.pop();
            }
        }
    }

    fn check_all_is_closed(&mut self) -> Result<()> {
        if let Some(at) = self.input().lexer.open_comment {
            return self.fail(at, "this comment is never closed");
        }
        match self.input().conditionals.pop() {
            Some(open) => self.fail(open.at, "this conditional has no #endif"),
            None => Ok(()),
        }
    }

    /// Obeys the directive whose `#` has been read. A pragma may leave a token.
    fn directive(&mut self) -> Result<Option<Lexeme>> {
        let Some(name) = self.next_in_line() else { return Ok(None) };
        match self.text(name) {
            "define" => {
                let line = self.rest_of_line();
                self.define(&line, name.at)?;
            }
            "undef" => {
                let line = self.rest_of_line();
                self.undefine(&line, name.at)?;
            }
            "include" => self.include(name.at, false)?,
            "include_next" => self.include(name.at, true)?,
            "if" | "ifdef" | "ifndef" => {
                let opened = Conditional { at: name.at, taken: false, in_else: false };
                self.input().conditionals.push(opened);
                self.find_branch(name)?;
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => self.find_branch(name)?,
            "pragma" => {
                let line = self.rest_of_line();
                return self.pragma(&line);
            }
            "error" => {
                let line = self.rest_of_line();
                return self.fail(name.at, format!("#error {}", self.spell(&line)));
            }
            "warning" => {
                let line = self.rest_of_line();
                self.diagnostics.warning(name.at, format!("#warning {}", self.spell(&line)));
            }
            "line" => {
                let line = self.rest_of_line();
                self.renumber(&line, name.at)?;
            }
            _ if name.kind == Kind::Number => {
                let line = [vec![name], self.rest_of_line()].concat();
                self.renumber(&line, name.at)?;
            }
            "ident" => drop(self.rest_of_line()),
            other => return self.fail(name.at, format!("unknown directive '#{other}'")),
        }
        Ok(None)
    }

    /// From a directive of the innermost conditional, goes on to text that counts.
    fn find_branch(&mut self, mut directive: Lexeme) -> Result<()> {
        while !self.enter_branch(directive)? {
            match self.skip_branch() {
                Some(next) => directive = next,
                None => return self.check_all_is_closed(),
            }
        }
        // Old code names the condition after #else and #endif.
        self.rest_of_line();
        Ok(())
    }

    /// Whether the text after this directive counts.
    fn enter_branch(&mut self, directive: Lexeme) -> Result<bool> {
        let name = self.text(directive).to_owned();
        let Some(mut open) = self.input().conditionals.pop() else {
            return self.fail(directive.at, format!("#{name} without #if"));
        };
        let enters = match &*name {
            "endif" => return Ok(true),
            _ if open.in_else => return self.fail(directive.at, format!("#{name} after #else")),
            _ if open.taken => false,
            "else" => true,
            "if" | "elif" => self.condition(directive.at)?,
            _ => {
                let line = self.rest_of_line();
                let tested = self.macro_name(&line, directive.at)?;
                self.is_defined(tested.text) != name.ends_with("ndef")
            }
        };
        open.taken |= enters;
        open.in_else = name == "else";
        self.input().conditionals.push(open);
        Ok(enters)
    }

    /// Drops lines up to the next directive of the innermost conditional, and gives its name.
    fn skip_branch(&mut self) -> Option<Lexeme> {
        let mut depth = 0;
        while self.input().lexer.next_line() {
            if self.input().lexer.take_hash()
                && let Some(name) = self.next_in_line()
            {
                match self.text(name) {
                    "if" | "ifdef" | "ifndef" => depth += 1,
                    "endif" if depth > 0 => depth -= 1,
                    "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => {
                        return Some(name);
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// `#line`: the rest of the file counts as another file with the same text.
    fn renumber(&mut self, line: &[Lexeme], at: Location) -> Result<()> {
        let line = self.expand_all(line, at)?;
        let Some(number) = line.first().and_then(|&first| self.text(first).parse::<u32>().ok())
        else {
            return self.fail(at, "#line needs a line number");
        };
        let here = self.input().lexer.location();
        let mut file: File = self.diagnostics.files()[here.file as usize].clone();
        match line.get(1) {
            Some(&name) if name.kind == Kind::String => file.name = unquote(self.text(name)).into(),
            Some(other) => return self.fail(other.at, "#line needs a file name in quotes"),
            None => {}
        }
        file.line_shift =
            file.line_shift.wrapping_add(number).wrapping_sub(here.line.wrapping_add(1));
        let file = self.diagnostics.add_file(file);
        self.input().lexer.renumber(file, number);
        Ok(())
    }
}

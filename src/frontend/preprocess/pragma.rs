//! Pragmas: a few are obeyed here, a few become tokens for the parser, and the rest are ignored.

use super::{Preprocessor, Result, unquote};
use crate::base::features;
use crate::frontend::lex::Lexeme;
use crate::frontend::token::{Kind, Pragma, Punct};

#[derive(Default)]
pub(super) struct Packing {
    current: u8,
    pushed: Vec<u8>,
}

impl Preprocessor<'_> {
    /// `_Pragma("...")`, whose name has been read.
    pub(super) fn pragma_operator(&mut self, name: Lexeme) -> Result<Option<Lexeme>> {
        let open = self.next_unexpanded()?;
        if open.is(Punct::LParen) {
            let text = self.nested(name.at, Self::next_expanded)?;
            if text.kind == Kind::String && self.next_unexpanded()?.is(Punct::RParen) {
                let line = self.lex(&unquote(self.text(text)), name.at);
                return self.nested(name.at, |this| this.pragma(&line));
            }
        }
        self.fail(name.at, "'_Pragma' needs a string in parentheses")
    }

    pub(super) fn pragma(&mut self, line: &[Lexeme]) -> Result<Option<Lexeme>> {
        let Some(&first) = line.first() else { return Ok(None) };
        let words: Vec<String> = line.iter().take(5).map(|&word| self.text(word).into()).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let pragma = match words[..] {
            ["OPENCL" | "STDC", "FP_CONTRACT", state, ..] => {
                Some(Pragma::Contract(!state.eq_ignore_ascii_case("OFF")))
            }
            ["nounroll", ..] => Some(Pragma::Unroll(1)),
            ["unroll", ..] => {
                let count = self.expand_all(&line[1..], first.at)?;
                // A count that only the parser could work out is as good as none.
                let count = self.evaluate(&count, first.at).map_or(0, |count| count.clamp(1, 255));
                Some(Pragma::Unroll(count as u8))
            }
            ["pack", ..] => Some(Pragma::Pack(self.pack(line)?)),
            ["OPENCL", "EXTENSION", "cl_khr_fp16" | "all", ":", state] => {
                Some(Pragma::Half(state != "disable"))
            }
            ["OPENCL", "EXTENSION", name, ":", "enable" | "require"] => {
                if !features::has(name) && !features::PLATFORM_EXTENSIONS.contains(&name) {
                    let message = format!("the device has no extension '{name}'");
                    self.diagnostics.warning(line[2].at, message);
                }
                None
            }
            ["once", ..] => {
                self.mark_once();
                None
            }
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let name = self.symbols.intern(name.trim_matches('"'));
                if action == "push_macro" {
                    self.push_macro(name)
                } else {
                    self.pop_macro(name)
                }
                None
            }
            _ => None,
        };
        Ok(pragma.map(|pragma| self.replace(first, Kind::Pragma(pragma), "#pragma")))
    }

    /// Obeys `pack(n)`, `pack()`, `pack(push)`, `pack(push, n)` or `pack(pop)`.
    fn pack(&mut self, line: &[Lexeme]) -> Result<u8> {
        let operands = self.expand_all(&line[1..], line[0].at)?;
        if operands.len() <= 2 {
            self.packing.current = 0;
        }
        for operand in operands {
            let packing = &mut self.packing;
            match self.symbols.text(operand.text) {
                "push" => packing.pushed.push(packing.current),
                "pop" => packing.current = packing.pushed.pop().unwrap_or(0),
                _ if operand.kind != Kind::Number => {}
                _ => match self.evaluate(&[operand], operand.at) {
                    Ok(bytes @ (0 | 1 | 2 | 4 | 8 | 16)) => self.packing.current = bytes as u8,
                    _ => self.diagnostics.warning(operand.at, "packing must be 1, 2, 4, 8 or 16"),
                },
            }
        }
        Ok(self.packing.current)
    }
}

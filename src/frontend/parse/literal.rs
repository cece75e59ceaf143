//! Literals, as expressions.

use super::Parser;
use crate::builtins::Scalar;
use crate::frontend::check::{Checked, refuse};
use crate::frontend::literal::{character, float, integer, string};
use crate::frontend::token::Kind;
use crate::frontend::tree::ExprId;
use crate::frontend::types::Ty;

impl Parser<'_> {
    pub(super) fn number(&mut self) -> Checked<ExprId> {
        let token = self.advance();
        let text = self.text(token.text);
        let unsuffixed = if self.check.options.single_precision_constant {
            Scalar::Float
        } else {
            Scalar::Double
        };
        let Some((scalar, bits)) = integer(text).or_else(|| float(text, unsuffixed)) else {
            refuse!(self.check, token.at, "'{text}' is not a valid number, or is too large");
        };
        let ty = Ty::Number(scalar, 1);
        Ok(self.check.constant(ty, bits, token.at))
    }

    pub(super) fn character(&mut self) -> Checked<ExprId> {
        let token = self.advance();
        let text = self.text(token.text);
        let Some(value) = character(text) else {
            refuse!(self.check, token.at, "{text} is not a valid character");
        };
        Ok(self.check.constant(Ty::INT, value.into(), token.at))
    }

    /// The bytes of one or more neighbouring strings, without a terminator.
    pub(super) fn string_bytes(&mut self) -> Checked<Vec<u8>> {
        let mut bytes = Vec::new();
        while self.token.kind == Kind::String {
            let token = self.advance();
            let Some(part) = string(self.text(token.text)) else {
                refuse!(self.check, token.at, "the string has an invalid escape sequence");
            };
            bytes.extend(part);
        }
        Ok(bytes)
    }
}

//! The expressions of `#if`, by precedence climbing on 64-bit integers.

use super::define::{Meaning, split_parenthesised};
use super::predefined::{self, Computed};
use super::{MAX_NESTING, Preprocessor, Result};
use crate::frontend::lex::Lexeme;
use crate::frontend::literal;
use crate::frontend::token::{Kind, Location, Punct};

impl Preprocessor<'_> {
    /// Reads and evaluates the rest of the line.
    pub(super) fn condition(&mut self, at: Location) -> Result<bool> {
        let line = self.rest_of_line();
        self.push_isolated(&line, at)?;
        let mut lexemes = Vec::with_capacity(line.len());
        loop {
            let lexeme = self.next_expanded()?;
            lexemes.push(match lexeme.kind {
                Kind::End => break,
                Kind::Name => {
                    let holds = self.name_holds(lexeme)?;
                    self.replace(lexeme, Kind::Number, if holds { "1" } else { "0" })
                }
                _ => lexeme,
            });
        }
        match self.evaluate(&lexemes, at) {
            Ok(value) => Ok(value != 0),
            Err((at, message)) => self.fail(at, message),
        }
    }

    /// The value of an expression that has no names.
    pub(super) fn evaluate(&self, rest: &[Lexeme], end: Location) -> Evaluated<i64> {
        let mut parser = Parser { preprocessor: self, rest, end, depth: 0 };
        let value = parser.expression(0, true)?;
        match parser.rest {
            [] => Ok(value.bits as i64),
            _ => parser.expected("an operator"),
        }
    }

    /// The truth of a name that is left after expansion, with its operand if it takes one.
    fn name_holds(&mut self, name: Lexeme) -> Result<bool> {
        let text = self.text(name).to_owned();
        if text != "defined"
            && !matches!(self.meaning(name.text), Meaning::Computed(Computed::Query))
        {
            return Ok(text == "true");
        }
        let mut operand = vec![self.next_unexpanded()?];
        while operand[0].is(Punct::LParen)
            && operand.last().is_some_and(|last| last.kind != Kind::End && !last.is(Punct::RParen))
        {
            operand.push(self.next_unexpanded()?);
        }
        let inside = split_parenthesised(&operand).map_or(&operand[..], |(inside, _)| inside);
        match inside {
            _ if text == "__has_include" && operand.len() > inside.len() => {
                let inside = self.expand_all(inside, name.at)?;
                let header = self.header_name(&inside, name.at)?;
                Ok(self.has_header(&header))
            }
            [tested] if tested.kind == Kind::Name && text == "defined" => {
                Ok(self.is_defined(tested.text))
            }
            [tested] if tested.kind == Kind::Name => {
                Ok(predefined::query(&text, self.text(*tested)))
            }
            _ => self.fail(name.at, format!("'{text}' needs one name")),
        }
    }
}

type Evaluated<T> = std::result::Result<T, (Location, String)>;

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

struct Parser<'a> {
    preprocessor: &'a Preprocessor<'a>,
    rest: &'a [Lexeme],
    end: Location,
    depth: usize,
}

const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(punct: Punct) -> Option<u8> {
    use Punct::*;
    Some(match punct {
        Comma => 1,
        Question => CONDITIONAL,
        PipePipe => 3,
        AmpAmp => 4,
        Pipe => 5,
        Caret => 6,
        Amp => 7,
        EqEq | Ne => 8,
        Lt | Gt | Le | Ge => 9,
        Shl | Shr => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => return None,
    })
}

impl Parser<'_> {
    fn expected<T>(&self, what: &str) -> Evaluated<T> {
        let at = self.rest.first().map_or(self.end, |next| next.at);
        Err((at, format!("expected {what} in the condition")))
    }

    fn take(&mut self, punct: Punct) -> bool {
        self.rest.first().is_some_and(|next| next.is(punct))
            && self.rest.split_off_first().is_some()
    }

    fn require(&mut self, punct: Punct) -> Evaluated<()> {
        if self.take(punct) { Ok(()) } else { self.expected(&format!("'{}'", punct.text())) }
    }

    /// Takes operators of at least this precedence. Where not `live`, dividing by zero is no error.
    fn expression(&mut self, least: u8, live: bool) -> Evaluated<Value> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("the condition nests deeper than the limit of {MAX_NESTING}");
            return Err((self.end, message));
        }
        let mut left = self.operand(live)?;
        while let Some(&Lexeme { kind: Kind::Punct(operator), at, .. }) = self.rest.first()
            && let Some(level) = precedence(operator).filter(|&level| level >= least)
        {
            self.take(operator);
            let holds = left.bits != 0;
            left = if operator == Punct::Question {
                let yes = self.expression(0, live && holds)?;
                self.require(Punct::Colon)?;
                let no = self.expression(CONDITIONAL, live && !holds)?;
                Value { unsigned: yes.unsigned || no.unsigned, ..if holds { yes } else { no } }
            } else {
                let decided = operator == if holds { Punct::PipePipe } else { Punct::AmpAmp };
                let right = self.expression(level + 1, live && !decided)?;
                if live && right.bits == 0 && matches!(operator, Punct::Slash | Punct::Percent) {
                    return Err((at, "division by zero in the condition".into()));
                }
                apply(operator, left, right)
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, live: bool) -> Evaluated<Value> {
        let Some(&first) = self.rest.first() else { return self.expected("a value") };
        let text = self.preprocessor.text(first);
        let literal = match first.kind {
            Kind::Punct(Punct::LParen) => {
                self.take(Punct::LParen);
                let value = self.expression(0, live)?;
                return self.require(Punct::RParen).map(|()| value);
            }
            Kind::Punct(sign @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                self.take(sign);
                let value = self.expression(UNARY, live)?;
                return Ok(match sign {
                    Punct::Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Punct::Tilde => Value { bits: !value.bits, ..value },
                    Punct::Bang => (value.bits == 0).into(),
                    _ => value,
                });
            }
            Kind::Number => literal::integer(text).map(|(_, bits)| Value {
                bits,
                unsigned: text.contains(['u', 'U']) || bits > i64::MAX as u64,
            }),
            Kind::Char => literal::character(text)
                .map(|bits| Value { bits: bits as i32 as u64, unsigned: false }),
            _ => None,
        };
        let Some(value) = literal else { return self.expected("an integer") };
        self.rest.split_off_first();
        Ok(value)
    }
}

fn apply(operator: Punct, left: Value, right: Value) -> Value {
    use Punct::*;
    let unsigned = left.unsigned || (right.unsigned && !matches!(operator, Shl | Shr));
    let widen = |bits: u64| if unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let (a, b) = (widen(left.bits), widen(right.bits));
    let exact = match operator {
        Comma => return right,
        PipePipe => return (a != 0 || b != 0).into(),
        AmpAmp => return (a != 0 && b != 0).into(),
        EqEq => return (a == b).into(),
        Ne => return (a != b).into(),
        Lt => return (a < b).into(),
        Gt => return (a > b).into(),
        Le => return (a <= b).into(),
        Ge => return (a >= b).into(),
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        Shl => a << right.bits.min(64),
        Shr => a >> right.bits.min(64),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Value { bits: exact as u64, unsigned }
}

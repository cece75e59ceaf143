//! Expressions, by precedence climbing.

use super::Parser;
use super::names::{Keyword, Meaning};
use crate::builtins;
use crate::frontend::check::{Callee, Checked, Failed, refuse};
use crate::frontend::operations::Operator;
use crate::frontend::token::{Kind, Location, Punct, Token};
use crate::frontend::tree::{Expr, ExprId, ExprKind};
use crate::frontend::types::{Declared, Ty};
use crate::ir::Space;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
enum Infix {
    Plain(Operator),
    Logical { needs_both: bool },
}

/// A binary operator and how tightly it binds.
fn infix(kind: Kind) -> Option<(Infix, u8)> {
    let Kind::Punct(punct) = kind else { return None };
    let (operator, precedence) = match punct {
        Punct::PipePipe => return Some((Infix::Logical { needs_both: false }, 1)),
        Punct::AmpAmp => return Some((Infix::Logical { needs_both: true }, 2)),
        Punct::Pipe => (Operator::Or, 3),
        Punct::Caret => (Operator::Xor, 4),
        Punct::Amp => (Operator::And, 5),
        Punct::EqEq => (Operator::Eq, 6),
        Punct::Ne => (Operator::Ne, 6),
        Punct::Lt => (Operator::Lt, 7),
        Punct::Le => (Operator::Le, 7),
        Punct::Gt => (Operator::Gt, 7),
        Punct::Ge => (Operator::Ge, 7),
        Punct::Shl => (Operator::Shl, 8),
        Punct::Shr => (Operator::Shr, 8),
        Punct::Plus => (Operator::Add, 9),
        Punct::Minus => (Operator::Sub, 9),
        Punct::Star => (Operator::Mul, 10),
        Punct::Slash => (Operator::Div, 10),
        Punct::Percent => (Operator::Rem, 10),
        _ => return None,
    };
    Some((Infix::Plain(operator), precedence))
}

fn compound_assignment(kind: Kind) -> Option<Operator> {
    let Kind::Punct(punct) = kind else { return None };
    Some(match punct {
        Punct::PlusAssign => Operator::Add,
        Punct::MinusAssign => Operator::Sub,
        Punct::StarAssign => Operator::Mul,
        Punct::SlashAssign => Operator::Div,
        Punct::PercentAssign => Operator::Rem,
        Punct::AmpAssign => Operator::And,
        Punct::PipeAssign => Operator::Or,
        Punct::CaretAssign => Operator::Xor,
        Punct::ShlAssign => Operator::Shl,
        Punct::ShrAssign => Operator::Shr,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Checked<ExprId> {
        let mut left = self.assignment()?;
        while self.is(Punct::Comma) {
            let (at, right) = (self.advance().at, self.assignment()?);
            left = self.check.comma(left, right, at)?;
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Checked<ExprId> {
        let place = self.conditional()?;
        let operator = compound_assignment(self.token.kind);
        if operator.is_none() && !self.is(Punct::Assign) {
            return Ok(place);
        }
        let (at, value) = (self.advance().at, self.nested(Self::assignment)?);
        match operator {
            Some(operator) => self.check.update(operator, [place, value], false, at),
            None => self.check.assign(place, value, at),
        }
    }

    pub(super) fn integer(&mut self) -> Checked<i128> {
        let value = self.conditional()?;
        self.check.integer(value)
    }

    /// An operand that is only looked at: what it names need not be defined.
    pub(super) fn unevaluated(&mut self, parse: fn(&mut Self) -> Checked<ExprId>) -> Checked<Expr> {
        let used = (self.check.body.calls.len(), self.check.body.variables.len());
        let id = parse(self)?;
        self.check.body.calls.truncate(used.0);
        self.check.body.variables.truncate(used.1);
        Ok(self.check[id])
    }

    /// A chain of `? :` is a loop here, so its length does not count as nesting.
    fn conditional(&mut self) -> Checked<ExprId> {
        let mut last = self.binary(1)?;
        let mut chain = Vec::new();
        while self.is(Punct::Question) {
            let at = self.advance().at;
            let (test, then) = match self.is(Punct::Colon) {
                true => self.check.keep(last, at)?,
                false => (last, self.nested(Self::expression)?),
            };
            self.expect(Punct::Colon)?;
            chain.push((test, then, at));
            last = self.binary(1)?;
        }
        let join =
            |otherwise, (test, then, at)| self.check.conditional(test, [then, otherwise], at);
        chain.into_iter().rev().try_fold(last, join)
    }

    fn binary(&mut self, weakest: u8) -> Checked<ExprId> {
        let mut left = self.unary()?;
        while let Some((infix, precedence)) =
            infix(self.token.kind).filter(|&(_, own)| own >= weakest)
        {
            let (at, right) = (self.advance().at, self.binary(precedence + 1)?);
            left = match infix {
                Infix::Plain(operator) => self.check.binary(operator, left, right, at)?,
                Infix::Logical { needs_both } => self.check.logical(needs_both, left, right, at)?,
            };
        }
        Ok(left)
    }

    pub(super) fn starts_cast(&self) -> bool {
        self.is(Punct::LParen) && self.names.starts_type(self.peek())
    }

    pub(super) fn unary(&mut self) -> Checked<ExprId> {
        use Punct::{Amp, Bang, Minus, MinusMinus, Plus, PlusPlus, Star, Tilde};
        let at = self.at();
        match self.token.kind {
            Kind::Punct(Punct::LParen) if self.starts_cast() => self.nested(Self::cast),
            Kind::Punct(
                punct @ (Plus | Minus | Tilde | Bang | Star | Amp | PlusPlus | MinusMinus),
            ) => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                match punct {
                    Plus => self.check.number(operand, at),
                    Minus => self.check.negate(operand, at),
                    Tilde => self.check.complement(operand, at),
                    Bang => self.check.not(operand, at),
                    Star => self.check.deref(operand, at),
                    Amp => self.check.address_of(operand, at),
                    PlusPlus => self.check.step(Operator::Add, operand, false, at),
                    _ => self.check.step(Operator::Sub, operand, false, at),
                }
            }
            _ => {
                let primary = self.primary()?;
                self.postfix(primary)
            }
        }
    }

    /// A cast, a vector literal or a compound literal.
    fn cast(&mut self) -> Checked<ExprId> {
        let at = self.at();
        let declared = self.parenthesized(Self::type_name)?;
        let is_list = self.is(Punct::LParen)
            && !self.starts_cast()
            && self.peek().kind != Kind::Punct(Punct::LBrace);
        let literal = if self.is(Punct::LBrace) {
            self.compound_literal(declared, at)?
        } else if is_list && declared.ty.width() > 1 {
            let parts = self.arguments()?;
            self.check.vector_literal(declared.ty, &parts, at)?
        } else {
            let operand = self.unary()?;
            return self.check.cast(operand, declared.ty, at);
        };
        self.postfix(literal)
    }

    pub(super) fn compound_literal(&mut self, declared: Declared, at: Location) -> Checked<ExprId> {
        let mut ty = declared.ty;
        if self.function.is_none()
            || self.statics.is_open
            || declared.qualifiers.space == Some(Space::Constant)
        {
            let contents = self.static_initializer(&mut ty)?;
            return self.check.static_literal(ty, contents, at);
        }
        let initializer = self.initializer(&mut ty)?;
        self.check.literal(ty, initializer, at)
    }

    pub(super) fn arguments(&mut self) -> Checked<SmallVec<[ExprId; 8]>> {
        self.expect(Punct::LParen)?;
        let mut args = SmallVec::new();
        while !self.eat(Punct::RParen) {
            if !args.is_empty() && !self.eat(Punct::Comma) {
                return self.expected("',' or ')'");
            }
            args.push(self.nested(Self::assignment)?);
        }
        Ok(args)
    }

    pub(super) fn postfix(&mut self, mut base: ExprId) -> Checked<ExprId> {
        use Punct::{Arrow, Dot, LBracket, MinusMinus, PlusPlus};
        while let Kind::Punct(punct @ (LBracket | Dot | Arrow | PlusPlus | MinusMinus)) =
            self.token.kind
        {
            let at = self.advance().at;
            base = match punct {
                LBracket => {
                    let index = self.nested(Self::expression)?;
                    self.expect(Punct::RBracket)?;
                    self.check.subscript(base, index, at)?
                }
                PlusPlus => self.check.step(Operator::Add, base, true, at)?,
                MinusMinus => self.check.step(Operator::Sub, base, true, at)?,
                _ => {
                    let object = if punct == Arrow { self.check.deref(base, at)? } else { base };
                    self.member(object)?
                }
            };
        }
        Ok(base)
    }

    pub(super) fn member(&mut self, object: ExprId) -> Checked<ExprId> {
        let name = self.identifier()?;
        self.check.member(object, name.text, self.text(name.text), name.at)
    }

    fn primary(&mut self) -> Checked<ExprId> {
        let at = self.at();
        match (self.token.kind, self.keyword()) {
            (Kind::Name, None) => {
                let name = self.advance();
                self.name(name)
            }
            (Kind::Number, _) => self.number(),
            (Kind::Char, _) => self.character(),
            (Kind::String, _) => {
                let bytes = self.string_bytes()?;
                self.check.string(bytes, at)
            }
            (Kind::Punct(Punct::LParen), _) => self.nested(Self::group),
            (_, Some(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep))) => {
                self.nested(|this| this.measure(keyword))
            }
            (_, Some(Keyword::Generic)) => self.nested(Self::generic_selection),
            (_, Some(Keyword::Extension)) => {
                self.advance();
                self.nested(Self::unary)
            }
            _ => self.expected("an expression"),
        }
    }

    fn group(&mut self) -> Checked<ExprId> {
        // A function's name may stand in parentheses, which keeps a macro from replacing it.
        if let [_, name, close, open, ..] = self.tokens.tokens[self.position..]
            && [close.kind, open.kind] == [Punct::RParen, Punct::LParen].map(Kind::Punct)
            && name.kind == Kind::Name
        {
            self.seek(self.position + 3);
            return self.name(name);
        }
        self.parenthesized(
            |this| if this.is(Punct::LBrace) { this.sequence() } else { this.expression() },
        )
    }

    /// `sizeof`, `_Alignof` or `vec_step`.
    fn measure(&mut self, keyword: Keyword) -> Checked<ExprId> {
        let at = self.advance().at;
        let mut object_align = None;
        let declared = if self.starts_cast() {
            let declared = self.parenthesized(Self::type_name)?;
            if self.is(Punct::LBrace) {
                let literal = self.compound_literal(declared, at)?;
                let operand = self.postfix(literal)?;
                self.check[operand].ty.into()
            } else {
                declared
            }
        } else {
            let operand = self.unevaluated(Self::unary)?;
            object_align = match operand.kind {
                ExprKind::Local(id) => Some(self.check.body.locals[id].layout.align),
                ExprKind::Variable(id) => Some(self.check.unit.variables[id].align),
                _ => None,
            };
            operand.ty.into()
        };
        let value = match (keyword, declared.ty) {
            (Keyword::VecStep, ty @ (Ty::Number(..) | Ty::Void)) => {
                return Ok(self.check.constant(Ty::INT, ty.width().next_power_of_two().into(), at));
            }
            (Keyword::VecStep, _) => refuse!(self.check, at, "vec_step needs a scalar or a vector"),
            (_, Ty::Void) => 1,
            (Keyword::Sizeof, ty) => self.check.layout(ty, at)?.size,
            _ => object_align.unwrap_or(self.layout_of(declared, at)?.align).into(),
        };
        Ok(self.check.constant(Ty::ULONG, value, at))
    }

    fn name(&mut self, name: Token) -> Checked<ExprId> {
        let (text, at) = (self.text(name.text), name.at);
        let meaning = self.names.ordinary.get(name.text);
        match meaning {
            Some(Meaning::Local(id)) if !self.is(Punct::LParen) => return self.check.local(id, at),
            Some(Meaning::Variable(id)) if !self.is(Punct::LParen) => {
                return self.check.variable(id, at);
            }
            Some(Meaning::Constant(ty, bits)) => return Ok(self.check.constant(ty, bits, at)),
            Some(Meaning::Faulty) => return Err(Failed),
            Some(Meaning::Type(_)) => {
                refuse!(self.check, at, "expected an expression, but '{text}' is a type")
            }
            None if text.starts_with("__") => {
                if let Some(value) = self.nested(|this| this.extension(text, at))? {
                    return Ok(value);
                }
            }
            _ => {}
        }
        let is_function = matches!(meaning, Some(Meaning::Function(_) | Meaning::Overloaded));
        if !is_function && !builtins::exists(text) {
            if meaning.is_some() {
                refuse!(self.check, at, "'{text}' is not a function");
            }
            self.names.ordinary.bind(name.text, Meaning::Faulty);
            refuse!(self.check, at, "'{text}' is not declared");
        }
        if !self.is(Punct::LParen) {
            refuse!(self.check, at, "'{text}' is a function, which can only be called");
        }
        let mut args = self.arguments()?;
        let callee = match meaning {
            Some(Meaning::Function(id)) => Callee::Function(id),
            Some(Meaning::Overloaded) => Callee::Overloaded(&self.linked.overloads[&name.text]),
            _ => Callee::Builtin,
        };
        self.check.call(text.into(), callee, &mut args, at)
    }
}

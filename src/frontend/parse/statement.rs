//! Statements, which become labels and jumps as they are read.

use super::Parser;
use super::names::{Keyword, Meaning, Specifier};
use crate::frontend::check::{Checked, Failed, refuse};
use crate::frontend::token::{Kind, Punct};
use crate::frontend::tree::{ExprId, LabelId, Stmt};
use crate::frontend::types::Ty;

impl Parser<'_> {
    pub(super) fn emit(&mut self, statement: Stmt) {
        self.check.body.statements.push(statement);
    }

    pub(super) fn labels<const N: usize>(&mut self) -> [LabelId; N] {
        std::array::from_fn(|_| self.check.body.labels.push(()))
    }

    /// A block in the current scope. Gives its last statement's value, if that is an expression.
    pub(super) fn block(&mut self) -> Checked<Option<ExprId>> {
        let contracts = self.check.contracts;
        self.expect(Punct::LBrace)?;
        let mut last = None;
        while !self.is(Punct::RBrace) && !self.is_finished() {
            last = self.recovering(Self::statement).flatten();
        }
        self.check.contracts = contracts;
        if self.is_finished() && self.check.diagnostics.has_errors() {
            return Err(Failed);
        }
        self.expect(Punct::RBrace)?;
        Ok(last)
    }

    /// The body of an `if` or a loop.
    pub(super) fn substatement(&mut self) -> Checked<()> {
        self.scoped(Self::statement).map(drop)
    }

    /// A statement or a declaration. Gives the value of an expression statement.
    fn statement(&mut self) -> Checked<Option<ExprId>> {
        self.nested(|this| {
            let mut is_labelled = false;
            while this.label()? {
                is_labelled = true;
            }
            if is_labelled && this.is(Punct::RBrace) { Ok(None) } else { this.unlabelled() }
        })
    }

    fn unlabelled(&mut self) -> Checked<Option<ExprId>> {
        while self.eat_keyword(Keyword::Extension) {}
        self.skip_lone_attributes()?;
        match self.keyword() {
            Some(Keyword::If) => self.if_statement()?,
            Some(Keyword::While) => self.while_loop()?,
            Some(Keyword::Do) => self.do_loop()?,
            Some(Keyword::For) => self.scoped(Self::for_loop)?,
            Some(Keyword::Switch) => self.switch()?,
            Some(keyword @ (Keyword::Break | Keyword::Continue | Keyword::Goto)) => {
                self.jump(keyword)?
            }
            Some(Keyword::Return) => self.return_statement()?,
            Some(Keyword::StaticAssert) => self.static_assertion()?,
            Some(Keyword::Asm) => self.empty_assembly()?,
            Some(Keyword::Label) => self.local_labels()?,
            _ if self.is(Punct::LBrace) => drop(self.scoped(Self::block)?),
            _ => return self.simple_statement(),
        }
        Ok(None)
    }

    /// Assembly with no text and no operands, which programs use to restrain an optimiser.
    fn empty_assembly(&mut self) -> Checked<()> {
        let at = self.advance().at;
        self.eat_keyword(Keyword::Specifier(Specifier::Volatile));
        self.expect(Punct::LParen)?;
        let is_empty = self.string_bytes()?.trim_ascii().is_empty();
        while self.eat(Punct::Colon) || self.eat(Punct::Comma) {
            self.string_bytes()?;
        }
        if !is_empty || !self.eat(Punct::RParen) {
            refuse!(self.check, at, "inline assembly is not supported");
        }
        self.expect(Punct::Semicolon)
    }

    /// A declaration, an expression or nothing, with its `;`.
    fn simple_statement(&mut self) -> Checked<Option<ExprId>> {
        let is_misspelt_type = self.is_identifier()
            && matches!(self.names.ordinary.get(self.token.text), None | Some(Meaning::Faulty))
            && self.peek().kind == Kind::Name;
        if self.names.starts_type(self.token) || self.is(Punct::Semicolon) || is_misspelt_type {
            return self.declaration().map(|()| None);
        }
        let value = self.discarded()?;
        self.expect(Punct::Semicolon)?;
        self.emit(Stmt::Evaluate(value));
        Ok(Some(value))
    }

    fn discarded(&mut self) -> Checked<ExprId> {
        let value = self.expression()?;
        self.check.discarded(value)
    }

    fn condition(&mut self) -> Checked<ExprId> {
        let value = self.expression()?;
        self.check.condition(value)
    }

    /// Goes on if the condition holds.
    fn guard(&mut self, condition: ExprId, otherwise: LabelId) {
        let [then] = self.labels();
        self.emit(Stmt::Branch(condition, then, otherwise));
        self.emit(Stmt::Label(then));
    }

    /// A chain of `else if` is a loop here, so its length does not count as nesting.
    fn if_statement(&mut self) -> Checked<()> {
        let [end] = self.labels();
        while self.eat_keyword(Keyword::If) {
            let condition = self.parenthesized(Self::condition)?;
            let branch = self.check.body.statements.len();
            self.guard(condition, end);
            self.substatement()?;
            if !self.eat_keyword(Keyword::Else) {
                break;
            }
            let [otherwise] = self.labels();
            if let Stmt::Branch(_, _, if_false) = &mut self.check.body.statements[branch] {
                *if_false = otherwise;
            }
            self.emit(Stmt::Goto(end));
            self.emit(Stmt::Label(otherwise));
            if self.keyword() != Some(Keyword::If) {
                self.substatement()?;
                break;
            }
        }
        self.emit(Stmt::Label(end));
        Ok(())
    }

    /// The body and the rest of a loop that tests first.
    fn finish_loop(&mut self, condition: Option<ExprId>, step: Option<ExprId>) -> Checked<()> {
        let [head, next, end] = self.labels();
        self.emit(Stmt::Label(head));
        if let Some(condition) = condition {
            self.guard(condition, end);
        }
        self.loop_body(end, next)?;
        self.check.body.statements.extend(step.map(Stmt::Evaluate));
        self.emit(Stmt::Goto(head));
        self.emit(Stmt::Label(end));
        Ok(())
    }

    fn while_loop(&mut self) -> Checked<()> {
        self.advance();
        let condition = self.parenthesized(Self::condition)?;
        self.finish_loop(Some(condition), None)
    }

    fn for_loop(&mut self) -> Checked<()> {
        self.advance();
        self.expect(Punct::LParen)?;
        self.simple_statement()?;
        let condition = if self.is(Punct::Semicolon) { None } else { Some(self.condition()?) };
        self.expect(Punct::Semicolon)?;
        let step = if self.is(Punct::RParen) { None } else { Some(self.discarded()?) };
        self.expect(Punct::RParen)?;
        self.finish_loop(condition, step)
    }

    fn do_loop(&mut self) -> Checked<()> {
        self.advance();
        let [head, next, end] = self.labels();
        self.emit(Stmt::Label(head));
        self.loop_body(end, next)?;
        if !self.eat_keyword(Keyword::While) {
            return self.expected("'while'");
        }
        let condition = self.parenthesized(Self::condition)?;
        self.emit(Stmt::Branch(condition, head, end));
        self.emit(Stmt::Label(end));
        self.expect(Punct::Semicolon)
    }

    fn return_statement(&mut self) -> Checked<()> {
        let at = self.advance().at;
        let result = self.function.as_ref().map_or(Ty::Void, |function| function.result);
        let value = if self.is(Punct::Semicolon) { None } else { Some(self.expression()?) };
        let value = match (value, result) {
            (None, Ty::Void) => None,
            (None, _) => refuse!(self.check, at, "the function must return a value"),
            (Some(value), Ty::Void) if self.check[value].ty == Ty::Void => {
                let value = self.check.discarded(value)?;
                self.emit(Stmt::Evaluate(value));
                None
            }
            (Some(_), Ty::Void) => refuse!(self.check, at, "a void function cannot return a value"),
            (Some(value), _) => Some(self.check.coerce(value, result)?),
        };
        self.emit(Stmt::Return(value, at));
        self.expect(Punct::Semicolon)
    }
}

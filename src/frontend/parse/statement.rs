//! Statements, which become labels and jumps as they are read.

use super::Parser;
use super::names::Keyword;
use crate::frontend::check::{Checked, refuse};
use crate::frontend::operations::integer_value;
use crate::frontend::token::{Kind, Location, Punct, Symbol};
use crate::frontend::tree::{Case, ExprId, ExprKind, LabelId, SequenceId, Stmt};
use crate::frontend::types::Ty;
use rustc_hash::FxHashMap;

/// Where jumps can go from the current statement.
#[derive(Default)]
pub struct Flow {
    on_break: Option<LabelId>,
    on_continue: Option<LabelId>,
    switch: Option<Switch>,
    named: FxHashMap<Symbol, Named>,
    /// Each `goto`, and the statement expressions around it.
    gotos: Vec<(Symbol, Location, Vec<SequenceId>)>,
    sequences: Vec<SequenceId>,
}

struct Named {
    label: LabelId,
    /// Once it is defined, the innermost statement expression around it.
    home: Option<Option<SequenceId>>,
}

struct Switch {
    ty: Ty,
    cases: Vec<Case>,
    default: Option<LabelId>,
}

impl Parser<'_> {
    pub(super) fn emit(&mut self, statement: Stmt) {
        self.check.body.statements.push(statement);
    }

    fn labels<const N: usize>(&mut self) -> [LabelId; N] {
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
            return Err(crate::frontend::check::Failed);
        }
        self.expect(Punct::RBrace)?;
        Ok(last)
    }

    /// The `{ ... }` of a statement expression.
    pub(super) fn sequence(&mut self) -> Checked<ExprId> {
        let at = self.at();
        if self.function.is_none() {
            refuse!(self.check, at, "a statement expression must be inside a function");
        }
        let id = self.check.body.sequences.push(Vec::new());
        self.flow.sequences.push(id);
        let (outer, switch) =
            (std::mem::take(&mut self.check.body.statements), self.flow.switch.take());
        let tallest = std::mem::take(&mut self.check.tallest);
        let last = self.scoped(Self::block);
        let mut statements = std::mem::replace(&mut self.check.body.statements, outer);
        self.flow.switch = switch;
        self.flow.sequences.pop();
        let result = match last? {
            Some(result) => {
                statements.pop();
                result
            }
            None => self.check.constant(Ty::Void, 0, at),
        };
        self.check.body.sequences[id] = statements;
        let sequence = self.check.value(ExprKind::Sequence(id, result), self.check[result].ty, at);
        self.check.tallest = self.check.tallest.max(tallest);
        sequence
    }

    /// The body of an `if` or a loop.
    fn substatement(&mut self) -> Checked<()> {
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
            Some(Keyword::Asm) => {
                refuse!(self.check, self.at(), "inline assembly is not supported")
            }
            _ if self.is(Punct::LBrace) => drop(self.scoped(Self::block)?),
            _ => return self.simple_statement(),
        }
        Ok(None)
    }

    /// A declaration, an expression or nothing, with its `;`.
    fn simple_statement(&mut self) -> Checked<Option<ExprId>> {
        let is_misspelt_type = self.is_identifier()
            && self.names.ordinary.get(self.token.text).is_none()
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

    fn loop_body(&mut self, on_break: LabelId, on_continue: LabelId) -> Checked<()> {
        let outer =
            (self.flow.on_break.replace(on_break), self.flow.on_continue.replace(on_continue));
        let parsed = self.substatement();
        (self.flow.on_break, self.flow.on_continue) = outer;
        self.emit(Stmt::Label(on_continue));
        parsed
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

    fn switch(&mut self) -> Checked<()> {
        let at = self.advance().at;
        let value = self.parenthesized(Self::expression)?;
        let value = self.check.number(value, at)?;
        let ty = self.check[value].ty;
        if !ty.is_integer() {
            refuse!(self.check, at, "a switch needs an integer, not '{}'", self.check.spell(ty));
        }
        let ([end], dispatch) = (self.labels(), self.check.body.statements.len());
        self.emit(Stmt::Goto(end));
        let outer_switch =
            self.flow.switch.replace(Switch { ty, cases: Vec::new(), default: None });
        let outer_break = self.flow.on_break.replace(end);
        let parsed = self.substatement();
        self.flow.on_break = outer_break;
        self.emit(Stmt::Label(end));
        if let Some(Switch { mut cases, default, .. }) =
            std::mem::replace(&mut self.flow.switch, outer_switch)
        {
            cases.sort_by_key(|case| case.first);
            if let Some(pair) = cases.windows(2).find(|pair| pair[0].last >= pair[1].first) {
                refuse!(self.check, pair[1].at, "there are two cases for {}", pair[1].first);
            }
            self.check.body.statements[dispatch] =
                Stmt::Switch(value, cases.into(), default.unwrap_or(end));
        }
        parsed
    }

    /// Reads a label of any kind, if there is one.
    fn label(&mut self) -> Checked<bool> {
        let token = self.token;
        let label = match self.keyword() {
            Some(keyword @ (Keyword::Case | Keyword::Default)) => self.switch_label(keyword)?,
            None if token.kind == Kind::Name && self.peek().kind == Kind::Punct(Punct::Colon) => {
                self.advance();
                let home = self.flow.sequences.last().copied();
                let named = self.named(token.text);
                if named.home.replace(home).is_some() {
                    refuse!(
                        self.check,
                        token.at,
                        "the label '{}' is already defined",
                        self.text(token.text)
                    );
                }
                named.label
            }
            _ => return Ok(false),
        };
        self.expect(Punct::Colon)?;
        self.emit(Stmt::Label(label));
        Ok(true)
    }

    fn named(&mut self, name: Symbol) -> &mut Named {
        let new = || Named { label: self.check.body.labels.push(()), home: None };
        self.flow.named.entry(name).or_insert_with(new)
    }

    fn switch_label(&mut self, keyword: Keyword) -> Checked<LabelId> {
        let at = self.advance().at;
        let mut range = None;
        if keyword == Keyword::Case {
            let first = self.integer()?;
            range = Some([first, if self.eat(Punct::Ellipsis) { self.integer()? } else { first }]);
        }
        // Labels that stand together share a block.
        let [label] = match self.check.body.statements.last() {
            Some(&Stmt::Label(label)) => {
                self.check.body.statements.pop();
                [label]
            }
            _ => self.labels(),
        };
        let Some(switch) = &mut self.flow.switch else {
            refuse!(self.check, at, "this label is not inside a switch");
        };
        let scalar = switch.ty.scalar();
        match range
            .map(|ends| ends.map(|end| integer_value(scalar, end as u64 & scalar.elem().ones())))
        {
            Some([first, last]) if first > last => {}
            Some([first, last]) => switch.cases.push(Case { first, last, label, at }),
            None if switch.default.replace(label).is_none() => {}
            None => refuse!(self.check, at, "the switch already has a default"),
        }
        Ok(label)
    }

    fn jump(&mut self, keyword: Keyword) -> Checked<()> {
        let token = self.advance();
        let target = match keyword {
            Keyword::Break => self.flow.on_break,
            Keyword::Continue => self.flow.on_continue,
            _ => {
                let name = self.identifier()?;
                self.flow.gotos.push((name.text, name.at, self.flow.sequences.clone()));
                Some(self.named(name.text).label)
            }
        };
        let Some(target) = target else {
            refuse!(self.check, token.at, "'{}' is not inside a loop", self.text(token.text));
        };
        self.emit(Stmt::Goto(target));
        self.expect(Punct::Semicolon)
    }

    pub(super) fn check_gotos(&mut self) {
        for (name, at, around) in &self.flow.gotos {
            let fault = match self.flow.named[name].home {
                None => "is not defined",
                Some(Some(home)) if !around.contains(&home) => "is inside a statement expression",
                Some(_) => continue,
            };
            self.check.diagnostics.error(*at, format!("the label '{}' {fault}", self.text(*name)));
        }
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

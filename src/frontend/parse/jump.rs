//! Labels, and the statements that jump to them or limit what may.

use super::Parser;
use super::names::Keyword;
use crate::frontend::check::{Checked, Failed, refuse};
use crate::frontend::operations::integer_value;
use crate::frontend::token::{Kind, Punct, Symbol, Token};
use crate::frontend::tree::{Case, ExprId, ExprKind, LabelId, SequenceId, Stmt};
use crate::frontend::types::Ty;
use rustc_hash::FxHashMap;

/// Where jumps can go from the current statement.
#[derive(Default)]
pub struct Flow {
    on_break: Option<LabelId>,
    on_continue: Option<LabelId>,
    switch: Option<Switch>,
    named: FxHashMap<Symbol, LabelId>,
    /// The innermost statement expression around each named label that has been defined.
    homes: FxHashMap<LabelId, Option<SequenceId>>,
    /// Each `goto`, and the statement expressions around it.
    gotos: Vec<(Token, LabelId, Vec<SequenceId>)>,
    sequences: Vec<SequenceId>,
}

struct Switch {
    ty: Ty,
    cases: Vec<Case>,
    default: Option<LabelId>,
}

impl Parser<'_> {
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
        let errors = self.check.diagnostics.error_count();
        let last = self.scoped(Self::block);
        let mut statements = std::mem::replace(&mut self.check.body.statements, outer);
        self.flow.switch = switch;
        self.flow.sequences.pop();
        let result = match last? {
            _ if self.check.diagnostics.error_count() > errors => return Err(Failed),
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

    pub(super) fn loop_body(&mut self, on_break: LabelId, on_continue: LabelId) -> Checked<()> {
        let outer =
            (self.flow.on_break.replace(on_break), self.flow.on_continue.replace(on_continue));
        let parsed = self.substatement();
        (self.flow.on_break, self.flow.on_continue) = outer;
        self.emit(Stmt::Label(on_continue));
        parsed
    }

    pub(super) fn switch(&mut self) -> Checked<()> {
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
    pub(super) fn label(&mut self) -> Checked<bool> {
        let token = self.token;
        let label = match self.keyword() {
            Some(keyword @ (Keyword::Case | Keyword::Default)) => self.switch_label(keyword)?,
            None if token.kind == Kind::Name && self.peek().kind == Kind::Punct(Punct::Colon) => {
                self.advance();
                let home = self.flow.sequences.last().copied();
                let label = self.named(token.text);
                if self.flow.homes.insert(label, home).is_some() {
                    refuse!(
                        self.check,
                        token.at,
                        "the label '{}' is already defined",
                        self.text(token.text)
                    );
                }
                label
            }
            _ => return Ok(false),
        };
        self.expect(Punct::Colon)?;
        self.emit(Stmt::Label(label));
        Ok(true)
    }

    fn named(&mut self, name: Symbol) -> LabelId {
        let new = || self.check.body.labels.push(());
        self.names
            .labels
            .get(name)
            .unwrap_or_else(|| *self.flow.named.entry(name).or_insert_with(new))
    }

    /// `__label__`, whose labels belong to the current block.
    pub(super) fn local_labels(&mut self) -> Checked<()> {
        self.advance();
        loop {
            let (name, [label]) = (self.identifier()?, self.labels());
            self.names.labels.bind(name.text, label);
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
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

    pub(super) fn jump(&mut self, keyword: Keyword) -> Checked<()> {
        let token = self.advance();
        let target = match keyword {
            Keyword::Break => self.flow.on_break,
            Keyword::Continue => self.flow.on_continue,
            _ => {
                let name = self.identifier()?;
                let label = self.named(name.text);
                self.flow.gotos.push((name, label, self.flow.sequences.clone()));
                Some(label)
            }
        };
        let Some(target) = target else {
            refuse!(self.check, token.at, "'{}' is not inside a loop", self.text(token.text));
        };
        self.emit(Stmt::Goto(target));
        self.expect(Punct::Semicolon)
    }

    pub(super) fn check_gotos(&mut self) {
        for (name, label, around) in &self.flow.gotos {
            let fault = match self.flow.homes.get(label) {
                None => "is not defined",
                Some(Some(home)) if !around.contains(home) => "is inside a statement expression",
                Some(_) => continue,
            };
            let message = format!("the label '{}' {fault}", self.text(name.text));
            self.check.diagnostics.error(name.at, message);
        }
    }
}

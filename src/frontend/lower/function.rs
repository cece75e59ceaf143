//! Lowers one function: its parameters, variables and control flow.
//!
//! A struct argument is the address of a private copy that the caller makes, and a struct result
//! is written to an address that comes before the arguments.

use super::Reach;
use super::place::{Memory, Place};
use crate::builtins::Mode;
use crate::frontend::link::Item;
use crate::frontend::operations::Operator;
use crate::frontend::token::Location;
use crate::frontend::tree::{
    Body, Case, ExprId, ExprKind, FunctionId, LabelId, LocalId, Stmt, Unit,
};
use crate::frontend::types::Ty;
use crate::ir::{Block, Builder, Exit, Function, IntCmp, Op, Pos, Space, Type, Value};
use cranelift_entity::{EntityRef, SecondaryMap};

/// A `switch` with more cases than this is split in two.
const MOST_CASES_IN_A_ROW: usize = 3;

pub struct Lowerer<'a, 'p> {
    pub b: Builder<'a>,
    pub reach: &'a mut Reach<'p>,
    pub unit: &'p Unit,
    pub unit_index: usize,
    pub body: &'p Body,
    pub mode: Mode,
    pub homes: SecondaryMap<LocalId, Option<Place>>,
    /// For each compound assignment under way, its place and what `Old` read from it.
    pub updates: Vec<(Place, Option<Value>)>,
    blocks: SecondaryMap<LabelId, Option<Block>>,
    result: Option<Memory>,
    /// `None` in a built-in's body, which has no positions of its own.
    first_file: Option<u32>,
}

pub fn lower(
    reach: &mut Reach,
    item: Item<FunctionId>,
    is_entry: bool,
    first_file: Option<u32>,
) -> Function {
    let unit = reach.units[item.unit];
    let source = &unit.functions[item.id];
    let body = source.body.as_deref().expect("the linker has found every body");
    let returns_struct = source.result.is_aggregate();
    let params = returns_struct
        .then_some(Type::I64)
        .into_iter()
        .chain(source.params.iter().map(|ty| ty.ir()));
    let result = if returns_struct { Type::VOID } else { source.result.ir() };
    let mut func = Function::new(&source.name, &params.collect::<Vec<_>>(), result);
    let (entry, mut args) = (func.entry, func.params().to_vec().into_iter());
    let mut lowerer = Lowerer {
        b: Builder::new(&mut func, entry),
        reach,
        unit,
        unit_index: item.unit,
        body,
        mode: Mode::of_host(unit.relaxed_math),
        homes: SecondaryMap::new(),
        updates: Vec::new(),
        blocks: SecondaryMap::new(),
        result: returns_struct
            .then(|| args.next())
            .flatten()
            .map(|at| Memory::new(at, Space::Private, 1)),
        first_file,
    };
    lowerer.locate(source.at);
    for (index, value) in args.enumerate() {
        lowerer.receive(LocalId::new(index), value, is_entry);
    }
    lowerer.statements(&body.statements);
    // Blocks that nothing ended: the last one, and those after a jump.
    if result != Type::VOID {
        let anything = func.undef(result);
        for block in func.blocks.values_mut().filter(|block| block.exit == Exit::Return(None)) {
            block.exit = Exit::Return(Some(anything));
        }
    }
    func
}

impl Lowerer<'_, '_> {
    pub fn locate(&mut self, at: Location) {
        if let Some(first) = self.first_file {
            self.b.pos = Pos { file: first + at.file, line: at.line };
        }
    }

    fn receive(&mut self, id: LocalId, value: Value, is_entry: bool) {
        let local = &self.body.locals[id];
        if !local.ty.is_aggregate() {
            let home = self.home(id);
            return self.write(home, local.ty, value);
        }
        let space = if is_entry { Space::Constant } else { Space::Private };
        let given = Memory::new(value, space, local.layout.align.into());
        if is_entry && local.may_change {
            let home = self.home(id).memory();
            self.copy(home, given, local.ty);
        } else {
            self.homes[id] = Some(Place::Memory(given));
        }
    }

    fn block(&mut self, label: LabelId) -> Block {
        *self.blocks[label].get_or_insert_with(|| self.b.func.add_block())
    }

    pub fn statements(&mut self, statements: &[Stmt]) {
        for (index, statement) in statements.iter().enumerate() {
            match *statement {
                Stmt::Evaluate(value) => self.effects(value),
                Stmt::Initialize(local) => self.initialize(local),
                Stmt::Label(label) => {
                    let block = self.block(label);
                    if index == 0 || falls_through(&statements[index - 1]) {
                        self.b.jump(block, &[]);
                    }
                    self.b.block = block;
                }
                Stmt::Goto(label) => {
                    let block = self.block(label);
                    self.b.jump(block, &[]);
                }
                Stmt::Branch(condition, if_true, if_false) => {
                    let (if_true, if_false) = (self.block(if_true), self.block(if_false));
                    self.branch(condition, if_true, if_false);
                }
                Stmt::Switch(value, ref cases, default) => {
                    let (ty, value) = (self.unit[value].ty, self.value(value));
                    let default = self.block(default);
                    self.dispatch(value, ty, cases, default);
                }
                Stmt::Return(value, at) => {
                    self.locate(at);
                    self.leave(value);
                }
            }
            if !falls_through(statement)
                && !matches!(statements.get(index + 1), Some(Stmt::Label(_)))
            {
                self.b.block = self.b.func.add_block();
            }
        }
    }

    fn leave(&mut self, value: Option<ExprId>) {
        let value = match value.zip(self.result) {
            Some((value, result)) => {
                self.store_into(result, value);
                None
            }
            None => value.map(|value| self.value(value)),
        };
        self.b.func[self.b.block].exit = Exit::Return(value);
    }

    /// Ends the block by jumping on a `bool`, evaluating no more of it than C does.
    pub fn branch(&mut self, condition: ExprId, if_true: Block, if_false: Block) {
        match self.unit[condition].kind {
            ExprKind::Const(bits) => self.b.jump(if bits != 0 { if_true } else { if_false }, &[]),
            kind @ (ExprKind::Both(a, b) | ExprKind::Either(a, b)) if !self.is_cheap(b) => {
                let middle = self.b.func.add_block();
                match kind {
                    ExprKind::Both(..) => self.branch(a, middle, if_false),
                    _ => self.branch(a, if_true, middle),
                }
                self.b.block = middle;
                self.branch(b, if_true, if_false);
            }
            _ => {
                let condition = self.value(condition);
                self.b.branch(condition, if_true, if_false);
            }
        }
    }

    /// A binary search for the case of `value`.
    fn dispatch(&mut self, value: Value, ty: Ty, cases: &[Case], default: Block) {
        if cases.len() > MOST_CASES_IN_A_ROW {
            let (below, rest) = cases.split_at(cases.len() / 2);
            let pivot = self.b.int(ty.ir(), rest[0].first as i64);
            let is_below = self.operate(Operator::Lt, ty, value, pivot);
            let blocks = [(); 2].map(|()| self.b.func.add_block());
            self.b.branch(is_below, blocks[0], blocks[1]);
            for (block, cases) in blocks.into_iter().zip([below, rest]) {
                self.b.block = block;
                self.dispatch(value, ty, cases, default);
            }
            return;
        }
        let Some((case, rest)) = cases.split_first() else { return self.b.jump(default, &[]) };
        let matches = if case.first == case.last {
            self.b.icmp_const(IntCmp::Eq, value, case.first as i64)
        } else {
            let distance = self.b.binary_const(Op::Sub, value, case.first as i64);
            self.b.icmp_const(IntCmp::LeU, distance, (case.last - case.first) as i64)
        };
        let (found, next) = (self.block(case.label), self.b.func.add_block());
        self.b.branch(matches, found, next);
        self.b.block = next;
        self.dispatch(value, ty, rest, default);
    }
}

fn falls_through(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Evaluate(_) | Stmt::Initialize(_) | Stmt::Label(_))
}

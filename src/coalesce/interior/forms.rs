//! Reads a region's integers as linear sums, and bounds them over a tile and its loops.

use super::linear::{Atom, Linear};
use crate::coalesce::addresses::split_constant;
use crate::coalesce::arena::Frame;
use crate::coalesce::flow::Order;
use crate::ir::cfg::Dominators;
use crate::ir::loops::Loop;
use crate::ir::{Block, Exit, Function, IntCmp, Op, Query, Space, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// The most instructions behind a fixed value, and the most needs of a form.
const MAX_FIXED_SIZE: u32 = 24;
const MAX_NEEDS: usize = 24;

/// A value equals `sum` in all of its bits, provided that no sum in `needs` is negative.
#[derive(Clone, Default)]
pub struct Form {
    pub sum: Linear,
    pub needs: Vec<Linear>,
}

/// A parameter of a loop's header that goes up by a fixed step.
pub struct Counter {
    pub of: Loop,
    pub start: Linear,
    pub step: Linear,
    pub limit: Option<Limit>,
}

/// The test that keeps a counter in bounds.
pub struct Limit {
    /// The loop goes on while this comparison has this truth.
    pub test: (Value, bool),
    /// It tests the next trip's value, and not this one's.
    pub looks_ahead: bool,
    /// The greatest value that passes.
    pub last: Linear,
    /// The counter is between its start and `last` in the blocks that this one dominates.
    from: Block,
    pub needs: Vec<Linear>,
}

pub struct Forms<'a> {
    func: &'a Function,
    order: &'a Order,
    dominators: Dominators,
    /// The dimensions in which the work-items of a tile can differ.
    dims: [u8; 2],
    /// How many instructions make each fixed value.
    fixed: SecondaryMap<Value, Option<u32>>,
    forms: FxHashMap<Value, Form>,
    pub counters: Vec<Counter>,
}

impl Form {
    fn of(sum: Linear) -> Self {
        Self { sum, needs: vec![] }
    }

    pub fn plus(mut self, factor: i64, other: Self) -> Option<Self> {
        self.needs.extend(other.needs);
        (self.needs.len() <= MAX_NEEDS).then_some(())?;
        Some(Self { sum: self.sum.plus(factor, &other.sum)?, needs: self.needs })
    }

    /// The same, with what it takes for the sum to be the value's signed or unsigned reading.
    fn exact(mut self, signed: bool) -> Self {
        let lowest = self.sum.shifted(if signed { 1 << 31 } else { 0 });
        self.needs.extend([lowest, self.sum.below(i32::MAX.into())]);
        self
    }
}

impl<'a> Forms<'a> {
    pub fn new(func: &'a Function, order: &'a Order, dims: [u8; 2]) -> Self {
        let mut fixed = SecondaryMap::<Value, Option<u32>>::new();
        let frame = Frame::of(func.params());
        func.params().iter().for_each(|&param| fixed[param] = (param != frame.item).then_some(0));
        for &value in order.blocks.iter().flat_map(|&block| &func[block].insts) {
            let inst = &func[value];
            let anywhere = match inst.op {
                Op::Load(access) if access.space == Space::Constant => {
                    let (block, _) = split_constant(func, inst.args[0]);
                    block == frame.launch || block == frame.worker
                }
                Op::WorkItem(..) | Op::Host(_) => false,
                op => op.is_pure(),
            };
            let size = |&arg: &Value| func.as_const(arg).map(|_| 0).or(fixed[arg]);
            let size = inst.args.iter().map(size).sum::<Option<u32>>();
            fixed[value] = size
                .filter(|&size| anywhere && !inst.ty.is_vector() && size < MAX_FIXED_SIZE)
                .map(|size| size + 1);
        }
        let dominators = Dominators::new(&order.cfg);
        Self { func, order, dominators, dims, fixed, forms: <_>::default(), counters: vec![] }
    }

    pub fn get(&self, value: Value) -> Option<Form> {
        let ty = self.func[value].ty;
        if !matches!(ty, Type::I32 | Type::I64) {
            return None;
        }
        if let Some(bits) = self.func.as_const(value) {
            return Linear::number(1).times(ty.elem.signed(bits)).map(Form::of);
        }
        let atom = || self.fixed[value].map(|_| Form::of(Linear::of(Atom::Fixed(value))));
        self.forms.get(&value).cloned().or_else(atom)
    }

    /// Takes `value` to be `same` from now on.
    pub fn equate(&mut self, value: Value, same: Value) {
        self.forms.extend(self.get(same).map(|form| (value, form)));
    }

    /// Must see the instructions in dominance order.
    pub fn visit(&mut self, value: Value) {
        self.forms.extend(self.decompose(value).map(|form| (value, form)));
    }

    fn decompose(&self, value: Value) -> Option<Form> {
        let inst = &self.func[value];
        if !matches!(inst.ty, Type::I32 | Type::I64) {
            return None;
        }
        let operand = |index: usize| self.get(inst.args[index]);
        match inst.op {
            Op::Add => operand(0)?.plus(1, operand(1)?),
            Op::Sub => operand(0)?.plus(-1, operand(1)?),
            Op::SExt | Op::ZExt => Some(operand(0)?.exact(inst.op == Op::SExt)),
            // One atom needs fewer tests than its parts.
            _ if self.fixed[value].is_some() => None,
            Op::Mul => Form::default().plus(operand(1)?.sum.as_number()?, operand(0)?),
            Op::Shl => {
                let count = self.func.as_const(inst.args[1]).filter(|&count| count < 31)?;
                Form::default().plus(1 << count, operand(0)?)
            }
            Op::Narrow => operand(0),
            Op::WorkItem(query, dim) => {
                let first =
                    if query == Query::LocalId { Atom::FirstLocal } else { Atom::FirstGlobal };
                let offset = Linear::of(Atom::Offset(dim));
                Linear::of(first(dim)).plus(self.dims.contains(&dim).into(), &offset).map(Form::of)
            }
            _ => None,
        }
    }

    /// `b - a`, of their signed or unsigned readings.
    pub fn difference(&self, a: Value, b: Value, signed: bool) -> Option<Form> {
        let exact = |value| Some(self.get(value)?.exact(signed));
        exact(b)?.plus(-1, exact(a)?)
    }

    /// Finds the counters of a loop whose header is visited next.
    pub fn enter(&mut self, this: Loop) {
        let (func, data) = (self.func, &self.order.loops[this]);
        let (header, latch) = (data.header, data.latches[0]);
        let &[(last, edge)] = &self.order.cfg.preds[latch][..] else { return };
        let preheader = self.order.anchor[header].unwrap();
        for (index, &param) in func[header].params.iter().enumerate() {
            let next = func[last].exit.edges()[edge].args[index];
            let step = match func[next].args[..] {
                [a, b] | [b, a] if func[next].op == Op::Add && a == param => b,
                _ => continue,
            };
            let start = func[preheader].exit.edges()[0].args[index];
            let exact = |value| Some(self.get(value)?.exact(true));
            let Some((start, step)) = exact(start).zip(self.fixed_form(step).and(exact(step)))
            else {
                continue;
            };
            let limit = self.limit(this, [param, next], &start, &step);
            self.forms.insert(param, Form::of(Linear::of(Atom::Counter(self.counters.len()))));
            self.counters.push(Counter { of: this, start: start.sum, step: step.sum, limit });
        }
    }

    /// The form of a value that is the same in the whole tile. It may not have been visited.
    fn fixed_form(&self, value: Value) -> Option<Form> {
        let differs = |atom| matches!(atom, Atom::Offset(_) | Atom::Counter(_));
        self.get(value).filter(|form| !form.sum.has(differs))
    }

    fn limit(&self, this: Loop, counter: [Value; 2], start: &Form, step: &Form) -> Option<Limit> {
        let (func, data) = (self.func, &self.order.loops[this]);
        let above = |&block: &Block| self.dominators.parent(block).filter(|_| block != data.header);
        let mut tests = vec![];
        for to in std::iter::successors(Some(data.latches[0]), above) {
            if let [(from, edge)] = self.order.cfg.preds[to][..]
                && let Exit::Branch(on, _) = func[from].exit
                && self.order.loops.innermost(from) == Some(this)
            {
                let both = if edge == 0 { Op::And } else { Op::Or };
                let parts = if func[on].op == both { &func[on].args[..] } else { &[on] };
                tests.extend(parts.iter().map(|&part| (part, edge == 0, to)));
            }
        }
        tests.into_iter().find_map(|(test, truth, to)| {
            let (signed, strict) = ordering(func[test].op)?;
            let [a, b] = [!truth, truth].map(|side| func[test].args[usize::from(side)]);
            let looks_ahead = counter.iter().position(|&value| value == a)? == 1;
            let bound = self.fixed_form(b)?.exact(signed);
            let last = bound.sum.shifted(-i64::from(strict == truth));
            let mut needs = [&start.needs[..], &step.needs, &bound.needs].concat();
            needs.push(step.sum.shifted(-1));
            needs.push(last.plus(1, &step.sum)?.below(i32::MAX.into()));
            needs.extend((!signed).then(|| start.sum.clone()));
            if looks_ahead {
                needs.push(last.plus(-1, &start.sum)?);
            }
            let from = if looks_ahead { data.header } else { to };
            Some(Limit { test: (test, truth), looks_ahead, last, from, needs })
        })
    }

    /// The least that a sum can be at `block`, in any work-item of the tile and on any trip. Adds
    /// to `needs` what that relies on, which has neither counters nor differing work-items either.
    pub fn least(&self, sum: &Linear, block: Block, needs: &mut Vec<Linear>) -> Option<Linear> {
        let mut sum = sum.clone();
        while let Some(&(Atom::Counter(index), factor)) = sum.terms.last() {
            let counter = &self.counters[index];
            let limit = counter.limit.as_ref()?;
            self.dominators.dominates(limit.from, block).then_some(())?;
            self.require(&limit.needs, block, needs)?;
            sum.terms.pop();
            sum = sum.plus(factor, if factor > 0 { &counter.start } else { &limit.last })?;
        }
        sum.terms.retain(|&mut (atom, factor)| factor < 0 || !matches!(atom, Atom::Offset(_)));
        Some(sum)
    }

    /// Adds to `needs` what makes sure that none of `sums` is ever negative at `block`.
    pub fn require(&self, sums: &[Linear], block: Block, needs: &mut Vec<Linear>) -> Option<()> {
        for sum in sums {
            // Each loop around can multiply them.
            (needs.len() < MAX_NEEDS * MAX_NEEDS).then_some(())?;
            let least = self.least(sum, block, needs)?;
            needs.push(least);
        }
        Some(())
    }

    /// Whether the work-items of a tile can differ in it.
    pub fn varies(&self, sum: &Linear) -> bool {
        sum.has(|atom| match atom {
            Atom::Counter(index) => self.varies(&self.counters[index].start),
            atom => matches!(atom, Atom::Offset(_)),
        })
    }
}

/// Whether an ordered comparison is signed, and whether it is strict.
pub fn ordering(op: Op) -> Option<(bool, bool)> {
    match op {
        Op::ICmp(IntCmp::LtS) => Some((true, true)),
        Op::ICmp(IntCmp::LeS) => Some((true, false)),
        Op::ICmp(IntCmp::LtU) => Some((false, true)),
        Op::ICmp(IntCmp::LeU) => Some((false, false)),
        _ => None,
    }
}

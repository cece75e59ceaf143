//! Reads a region's integers as linear sums, and bounds them over a tile and its loops.

use super::linear::{Atom, Linear};
use crate::coalesce::addresses::split_constant;
use crate::coalesce::arena::Frame;
use crate::coalesce::counters::{self, Bound};
use crate::coalesce::flow::Order;

use crate::ir::loops::Loop;
use crate::ir::{Block, Function, Op, Query, Space, Type, Value};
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
    pub bound: Bound,
    /// The greatest value that passes.
    pub last: Linear,
    /// The counter is between its start and `last` in the blocks that this one dominates.
    from: Block,
    pub needs: Vec<Linear>,
}

pub struct Forms<'a> {
    func: &'a Function,
    order: &'a Order,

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

        Self { func, order, dims, fixed, forms: <_>::default(), counters: vec![] }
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
        let mut found = vec![];
        for counter in counters::counters(self.func, self.order, this) {
            // Nothing in the loop has a form yet, unless it is fixed.
            let exact = |value| Some(self.get(value)?.exact(true));
            let Some((start, step)) = exact(counter.start).zip(exact(counter.step)) else {
                continue;
            };
            if !step.sum.has(|atom| matches!(atom, Atom::Offset(_) | Atom::Counter(_))) {
                let mut bounds = counter.bounds(self.func, self.order, this).into_iter();
                let limit = bounds.find_map(|bound| self.limit(this, bound, &start, &step));
                found.push((
                    counter.value,
                    Counter { of: this, start: start.sum, step: step.sum, limit },
                ));
            }
        }
        for (value, counter) in found {
            self.forms.insert(value, Form::of(Linear::of(Atom::Counter(self.counters.len()))));
            self.counters.push(counter);
        }
    }

    fn limit(&self, this: Loop, bound: Bound, start: &Form, step: &Form) -> Option<Limit> {
        let end = self.get(bound.bound)?.exact(bound.signed);
        let last = end.sum.shifted(-i64::from(bound.strict));
        let mut needs = [&start.needs[..], &step.needs, &end.needs].concat();
        needs.push(step.sum.shifted(-1));
        needs.push(last.plus(1, &step.sum)?.below(i32::MAX.into()));
        needs.extend((!bound.signed).then(|| start.sum.clone()));
        if bound.looks_ahead {
            needs.push(last.plus(-1, &start.sum)?);
        }
        let from = if bound.looks_ahead { self.order.loops[this].header } else { bound.passed };
        Some(Limit { bound, last, from, needs })
    }

    /// The least that a sum can be at `block`, in any work-item of the tile and on any trip. Adds
    /// to `needs` what that relies on, which has neither counters nor differing work-items either.
    pub fn least(&self, sum: &Linear, block: Block, needs: &mut Vec<Linear>) -> Option<Linear> {
        let mut sum = sum.clone();
        while let Some(&(Atom::Counter(index), factor)) = sum.terms.last() {
            let counter = &self.counters[index];
            let limit = counter.limit.as_ref()?;
            self.order.dominators.dominates(limit.from, block).then_some(())?;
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

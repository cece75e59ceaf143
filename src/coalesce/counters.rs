//! The parameters of a canonical loop that change by one step each trip, and the tests that bound
//! them.

use super::flow::Order;
use crate::ir::loops::Loop;
use crate::ir::{Block, Exit, Function, IntCmp, Op, Value};

/// `next` is `value + step`. Whether the step is the same on every trip is not known.
#[derive(Clone, Copy)]
pub struct Counter {
    pub value: Value,
    pub start: Value,
    pub next: Value,
    pub step: Value,
}

/// The loop only goes on while a counter is below `bound`, or equals it if the test is not strict.
#[derive(Clone, Copy)]
pub struct Bound {
    pub bound: Value,
    pub signed: bool,
    pub strict: bool,
    /// The comparison, and its truth while the loop goes on.
    pub test: (Value, bool),
    /// It tests the next trip's value, and not this one's.
    pub looks_ahead: bool,
    /// The block that is only entered by passing the test.
    pub passed: Block,
    /// The branch has no other condition.
    pub is_alone: bool,
}

pub fn counters(func: &Function, order: &Order, this: Loop) -> Vec<Counter> {
    let data = &order.loops[this];
    let &[(last, edge)] = &order.cfg.preds[data.latches[0]][..] else { return vec![] };
    let starts = &func[order.preheader(this)].exit.edges()[0].args;
    let nexts = &func[last].exit.edges()[edge].args;
    let counter = |((&value, &start), &next): ((&Value, &Value), &Value)| match func[next].args[..]
    {
        [own, step] | [step, own] if func[next].op == Op::Add && own == value => {
            Some(Counter { value, start, next, step })
        }
        _ => None,
    };
    func[data.header].params.iter().zip(starts).zip(nexts).filter_map(counter).collect()
}

impl Counter {
    /// The tests that every trip passes before the next begins, the latest first.
    pub fn bounds(self, func: &Function, order: &Order, this: Loop) -> Vec<Bound> {
        let data = &order.loops[this];
        let above =
            |&block: &Block| order.dominators.parent(block).filter(|_| block != data.header);
        let mut bounds = vec![];
        for passed in std::iter::successors(Some(data.latches[0]), above) {
            let &[(from, edge)] = &order.cfg.preds[passed][..] else { continue };
            let Exit::Branch(on, _) = func[from].exit else { continue };
            let (truth, whole) = (edge == 0, [on]);
            let both = if truth { Op::And } else { Op::Or };
            let parts = if func[on].op == both { &func[on].args[..] } else { &whole };
            let bound = |&test: &Value| {
                let (signed, strict) = ordering(func[test].op)?;
                let [own, bound] = [!truth, truth].map(|side| func[test].args[usize::from(side)]);
                (own == self.value || own == self.next).then_some(Bound {
                    bound,
                    signed,
                    strict: strict == truth,
                    test: (test, truth),
                    looks_ahead: own == self.next,
                    passed,
                    is_alone: test == on,
                })
            };
            if order.loops.innermost(from) == Some(this) {
                bounds.extend(parts.iter().filter_map(bound));
            }
        }
        bounds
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

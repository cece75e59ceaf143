//! Where ranges come from: operations, the conditions that lead to a block, and loop counters.

use super::Folder;
use super::known::{Known, opposite};
use crate::ir::{Block, Elem, Exit, ImageField, IntCmp, Op, Query, Type, Value};
use smallvec::SmallVec;

/// How far to look into a condition, and up from a back edge for a counter's test.
const CONDITION_DEPTH: u32 = 6;
const TEST_DISTANCE: usize = 32;

fn has_range(ty: Type) -> bool {
    ty.elem.is_int() || ty.elem == Elem::Bool
}

impl Folder<'_> {
    pub(super) fn known(&self, value: Value) -> Known {
        let elem = self.ty(value).elem;
        match self.op(value) {
            Op::Const(bits) => Known::exactly(elem, bits),
            Op::Lanes(list) => {
                let lanes = self.func.list(list).iter();
                lanes.map(|&bits| Known::exactly(elem, bits)).reduce(Known::or).unwrap()
            }
            _ => self.notes[value].known.unwrap_or_else(|| Known::any(elem)),
        }
    }

    pub(super) fn truth(&self, condition: Value) -> Option<bool> {
        self.known(condition).constant(Elem::Bool).map(|bit| bit != 0)
    }

    pub(super) fn constant_if_known(&mut self, value: Value) -> Value {
        match self.notes[value].known {
            Some(known) if known.min == known.max => {
                self.func.constant(self.ty(value), known.min as u64)
            }
            _ => value,
        }
    }

    pub(super) fn range(&self, op: Op, ty: Type, args: &[Value]) -> Option<Known> {
        if !has_range(ty) {
            return None;
        }
        let either = |args: &[Value]| args.iter().map(|&arg| self.known(arg)).reduce(Known::or);
        match op {
            Op::WorkItem(query, dimension) => {
                let is_id = matches!(query, Query::GroupId | Query::LocalId | Query::GlobalId);
                let least = !is_id && query != Query::GlobalOffset;
                let most = (self.context.query_max)(query, dimension);
                Some(Known::between(ty.elem, u8::from(least), most))
            }
            Op::Image(
                ImageField::Width | ImageField::Height | ImageField::Depth | ImageField::Layers,
            ) => Some(Known::between(ty.elem, 1, i32::MAX)),
            Op::Select => either(&args[1..]),
            Op::Shuffle(list) if self.func.list(list).contains(&Op::ANY_LANE) => None,
            Op::Splat | Op::Build | Op::Extract(_) | Op::Shuffle(_) | Op::Any | Op::All => {
                either(args)
            }
            Op::PtrAdd | Op::Bitcast => None,
            _ => {
                let (&a, &b) = args.first().zip(args.last())?;
                let from = self.ty(a);
                (op.is_pure() && has_range(from) && self.ty(b) == from)
                    .then(|| Known::after(op, ty.elem, from.elem, self.known(a), self.known(b)))
            }
        }
    }

    /// Records more about `value`, for the blocks that the current one dominates.
    pub(super) fn refine(&mut self, value: Value, known: Known) {
        let before = self.known(value);
        let after = before.and(known);
        if after != before && !self.op(value).is_floating() {
            self.assumptions.push((self.block, value, self.notes[value].known.replace(after)));
        }
    }

    /// Records that every lane of `condition` is `truth`.
    pub(super) fn assume(&mut self, condition: Value, truth: bool, depth: u32) {
        self.refine(condition, Known::exactly(Elem::Bool, truth.into()));
        if depth < CONDITION_DEPTH {
            for (part, truth) in self.implied(condition, truth) {
                self.assume(part, truth, depth + 1);
            }
        }
        if let Some((cmp, a, b)) = self.relation(condition, truth) {
            let (of_a, of_b) = Known::given(cmp, self.ty(a).elem, self.known(a), self.known(b));
            for (value, known) in [(a, of_a), (b, of_b)] {
                self.refine(value, known);
                if let Some([wide]) = self.made_by(Op::Narrow, value)
                    && self.known(wide).fits(self.ty(value).elem)
                {
                    self.refine(wide, Known::between(self.ty(wide).elem, known.min, known.max));
                }
            }
        }
    }

    /// The parts of a condition whose truth follows from the whole's.
    fn implied(&self, condition: Value, truth: bool) -> SmallVec<[(Value, bool); 2]> {
        let inst = &self.func[condition];
        match (inst.op, truth) {
            (Op::And | Op::All, true) | (Op::Or | Op::Any, false) => {
                inst.args.iter().map(|&arg| (arg, truth)).collect()
            }
            _ => self.negated(condition).map(|plain| (plain, !truth)).into_iter().collect(),
        }
    }

    /// The integer comparison that holds when `condition` is `truth`.
    fn relation(&self, condition: Value, truth: bool) -> Option<(IntCmp, Value, Value)> {
        let Op::ICmp(cmp) = self.op(condition) else { return None };
        let [a, b] = self.made_by(Op::ICmp(cmp), condition)?.map(|arg| self.current(arg));
        Some(if truth { (cmp, a, b) } else { (opposite(cmp), b, a) })
    }

    pub(super) fn param_range(&self, place: usize, edges: &[(Block, usize)]) -> Option<Known> {
        let param = self.func[self.block].params[place];
        if !has_range(self.ty(param)) {
            return None;
        }
        let forward = |edge: &&(Block, usize)| self.cfg.rank[edge.0] < self.cfg.rank[self.block];
        let entering = edges.iter().filter(forward);
        let first =
            entering.map(|&edge| self.known(self.argument(edge, place))).reduce(Known::or)?;
        let mut back = edges.iter().filter(|edge| !forward(edge));
        match (back.next(), back.next()) {
            (None, _) => Some(first),
            (Some(&edge), None) if self.dominators.dominates(self.block, edge.0) => {
                self.counter_range(param, first, self.argument(edge, place), edge)
            }
            _ => None,
        }
    }

    /// The range of a loop's parameter that starts within `first` and becomes `next` on `edge`.
    fn counter_range(
        &self,
        counter: Value,
        first: Known,
        next: Value,
        edge: (Block, usize),
    ) -> Option<Known> {
        let elem = self.ty(counter).elem;
        let &[from, step] = &self.func[next].args[..] else { return None };
        if from != counter {
            return None;
        }
        let step = self.known(self.current(step));
        match self.op(next) {
            Op::ShrU | Op::ShrS if first.min >= 0 => {
                return Some(Known::between(elem, 0, first.max));
            }
            Op::Add => {}
            _ => return None,
        }
        let wide = i128::from;
        self.loop_tests(edge).into_iter().find_map(|(cmp, a, b)| {
            let (of_a, of_b) = Known::given(cmp, elem, Known::any(elem), self.known(b));
            let of_b = of_b.and(Known::given(cmp, elem, self.known(a), Known::any(elem)).1);
            let (tested, passed) = [(a, of_a), (b, of_b)]
                .into_iter()
                .find(|&(value, _)| value == counter || value == next)?;
            // The counter moves one way as long as no step from a value that it has wraps round.
            let stepped = if tested == counter { passed } else { passed.or(first) };
            let (min, max) = if step.min >= 0 {
                (wide(first.min), wide(first.max).max(wide(stepped.max) + wide(step.max)))
            } else if step.max <= 0 {
                (wide(first.min).min(wide(stepped.min) + wide(step.min)), wide(first.max))
            } else {
                return None;
            };
            let range = Known::between(elem, min, max);
            let range = if tested == next { range.and(stepped) } else { range };
            (range != Known::any(elem)).then_some(range)
        })
    }

    /// Comparisons that hold whenever this back edge into the current block is taken.
    fn loop_tests(&self, edge: (Block, usize)) -> SmallVec<[(IntCmp, Value, Value); 4]> {
        let above = |&block: &Block| self.dominators.parent(block).filter(|_| block != self.block);
        let chain = std::iter::successors(Some(edge.0), above).take(TEST_DISTANCE);
        let sole_edge = |block: Block| match self.cfg.preds[block][..] {
            [only] => Some(only),
            _ => None,
        };
        let mut conditions = SmallVec::<[(Value, bool); 8]>::new();
        for (from, index) in chain.filter_map(sole_edge).chain([edge]) {
            if let Exit::Branch(on, _) = self.func[from].exit {
                conditions.push((on, index == 0));
                conditions.extend(self.implied(on, index == 0));
            }
        }
        conditions.into_iter().filter_map(|(on, truth)| self.relation(on, truth)).collect()
    }
}

//! Rules for moving lanes about: each lane of the result is traced to where it came from.

use super::Folder;
use crate::ir::{Args, Op, Type, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Anything,
    Scalar(Value),
    Lane(Value, u8),
}

type Sources = SmallVec<[Source; 16]>;

impl Folder<'_> {
    /// Where the operation takes one lane of its result from, if it only moves lanes.
    fn source(&self, op: Op, args: &[Value], lane: u8) -> Option<Source> {
        let source = match op {
            Op::Splat => Source::Scalar(args[0]),
            Op::Build => Source::Scalar(args[usize::from(lane)]),
            Op::Extract(lane) => Source::Lane(args[0], lane),
            Op::Shuffle(list) => {
                match (self.func.list(list)[usize::from(lane)], self.ty(args[0]).lanes) {
                    (Op::ANY_LANE, _) => Source::Anything,
                    (lane, width) => {
                        Source::Lane(args[usize::from(lane as u8 / width)], lane as u8 % width)
                    }
                }
            }
            _ => return None,
        };
        Some(match source {
            Source::Scalar(x) | Source::Lane(x, _) if self.op(x) == Op::Undef => Source::Anything,
            Source::Lane(x, _) if !self.ty(x).is_vector() => Source::Scalar(x),
            _ => source,
        })
    }

    /// One step further back.
    fn origin(&mut self, source: Source) -> Source {
        let (value, lane) = match source {
            Source::Anything => return source,
            Source::Scalar(value) => (value, 0),
            Source::Lane(value, lane) => (value, lane),
        };
        match self.func.lane_const(value, lane.into()) {
            Some(bits) => Source::Scalar(self.func.constant(self.ty(value).lane(), bits)),
            None => self.source(self.op(value), &self.func[value].args, lane).unwrap_or(source),
        }
    }

    pub(super) fn rearrange(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let near: Sources =
            (0..ty.lanes).map(|lane| self.source(op, args, lane)).collect::<Option<_>>()?;
        let far: Sources = near.iter().map(|&source| self.origin(source)).collect();
        let mut options = [self.plan(ty, &far, op), self.plan(ty, &near, op)].into_iter().flatten();
        match options.next()? {
            (None, only) => Some(only[0]),
            (Some(new), operands) if new == op && operands[..] == *args => None,
            (Some(new), operands) => Some(self.emit(new, ty, &operands)),
        }
    }

    /// One operation that gathers these lanes, no dearer than `instead_of`; or a value that has them.
    fn plan(&mut self, ty: Type, sources: &[Source], instead_of: Op) -> Option<(Option<Op>, Args)> {
        let mut values = Args::new();
        for source in sources {
            if let Source::Scalar(value) | Source::Lane(value, _) = source
                && !values.contains(value)
            {
                values.push(*value);
            }
        }
        let Some(&first) = values.first() else {
            return Some((None, Args::from_slice(&[self.func.undef(ty)])));
        };
        let from = self.ty(first);
        if values.iter().any(|&value| self.ty(value) != from) {
            return None;
        } else if !from.is_vector() {
            if values.len() == 1 {
                return Some((ty.is_vector().then_some(Op::Splat), values));
            }
            let cheap = instead_of == Op::Build || ty.lanes <= 4;
            let undefined = self.func.undef(from);
            let scalar =
                |source: &Source| if let Source::Scalar(x) = *source { x } else { undefined };
            return cheap.then(|| (Some(Op::Build), sources.iter().map(scalar).collect()));
        }
        let index = |source: &Source| match *source {
            Source::Lane(value, lane) => {
                u64::from(lane + if value == first { 0 } else { from.lanes })
            }
            _ => Op::ANY_LANE,
        };
        let lanes: SmallVec<[u64; 16]> = sources.iter().map(index).collect();
        let in_place = lanes.iter().zip(0..).all(|(&lane, at)| lane == at || lane == Op::ANY_LANE);
        match values[..] {
            [_] if in_place && from == ty => Some((None, values)),
            [_] if !ty.is_vector() => Some((Some(Op::Extract(lanes[0] as u8)), values)),
            [a] | [_, a] => Some((
                Some(Op::Shuffle(self.func.intern_list(&lanes))),
                Args::from_slice(&[first, a]),
            )),
            _ => None,
        }
    }

    pub(super) fn reduce(&mut self, op: Op, mask: Value) -> Option<Value> {
        if !self.ty(mask).is_vector() {
            return Some(mask);
        } else if let Some([scalar]) = self.made_by(Op::Splat, mask) {
            return Some(scalar);
        }
        let plain = self.negated(mask)?;
        let dual = self.emit(if op == Op::Any { Op::All } else { Op::Any }, Type::BOOL, &[plain]);
        Some(self.not(dual))
    }
}

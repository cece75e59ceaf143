//! Loops that walk through memory. Where each work-item walks a row of its own, the loop is
//! unrolled, so that a few vectors and shuffles replace many gathers. Where a walk leaps a page or
//! more each trip, which the processor does not follow by itself, it gets a prefetch.

mod prefetch;
mod unroll;

use super::addresses::split_constant;
use super::counters::{Counter, counters};
use super::widen::{Place, Source};
use crate::ir::loops::Loop;
use crate::ir::{Block, Function, Op, Type, Value};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

/// What to do to a function's loops.
pub struct Walks {
    prefetches: FxHashMap<Value, Stride>,
    unrollings: Vec<unroll::Unrolling>,
}

/// How much the low 32 bits of a value grow each trip: a factor, times a value if there is one.
type Stride = (i32, Option<Value>);

/// A load or store whose address moves evenly.
#[derive(Clone, Copy)]
struct Walk {
    inst: Value,
    /// What `place` was made of.
    address: Value,
    place: Place,
    stride: Stride,
}

/// An innermost loop.
struct Walker<'a> {
    source: Source<'a>,
    this: Loop,
    homes: &'a SecondaryMap<Value, PackedOption<Block>>,
    counters: Vec<Counter>,
    walks: Vec<Walk>,
}

impl Walks {
    pub fn find(source: Source) -> Self {
        let Source { func, order, .. } = source;
        let homes = &func.homes(&order.blocks);
        let mut found = Self { prefetches: FxHashMap::default(), unrollings: vec![] };
        for (this, data) in &order.loops.all {
            if data.blocks.iter().all(|&block| order.loops.innermost(block) == Some(this)) {
                let counters = counters(func, order, this);
                let mut walker = Walker { source, this, homes, counters, walks: vec![] };
                walker.walks = walker.find_walks();
                match walker.unrolling() {
                    Some(unrolling) => found.unrollings.push(unrolling),
                    None => found.prefetches.extend(walker.prefetches()),
                }
            }
        }
        found
    }

    /// Gives whether anything changed.
    pub fn apply(self, func: &mut Function) -> bool {
        self.unrollings.iter().for_each(|unrolling| unrolling.apply(func));
        if !self.prefetches.is_empty() {
            prefetch::insert(func, &self.prefetches);
        }
        !(self.prefetches.is_empty() && self.unrollings.is_empty())
    }
}

impl Walker<'_> {
    fn insts(&self) -> impl Iterator<Item = Value> {
        let blocks = &self.source.order.loops[self.this].blocks;
        blocks.iter().flat_map(|&block| self.source.func[block].insts.iter().copied())
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value]
            .expand()
            .is_none_or(|home| !self.source.order.loops.contains(self.this, home))
    }

    fn find_walks(&self) -> Vec<Walk> {
        let func = self.source.func;
        let mut strides = FxHashMap::<Value, Stride>::default();
        for counter in self.counters.iter().filter(|counter| self.is_invariant(counter.step)) {
            let constant = func.as_const(counter.step).map(|step| (step as i32, None));
            strides.insert(counter.value, constant.unwrap_or((1, Some(counter.step))));
        }
        let mut walks = vec![];
        for value in self.insts() {
            let inst = &func[value];
            let stride = |value| {
                self.is_invariant(value).then_some((0, None)).or(strides.get(&value).copied())
            };
            if let Some(access) = inst.op.access().filter(|access| !access.volatile) {
                let (address, constant) = split_constant(func, inst.args[0]);
                let place = Place::of(self.source, address, access.space, constant);
                let stride =
                    place.index.and_then(stride).filter(|_| stride(place.base) == Some((0, None)));
                walks.extend(stride.map(|stride| Walk { inst: value, address, place, stride }));
            } else if matches!(inst.ty, Type::I32 | Type::I64) {
                strides.extend(stride_of(func, value, stride).map(|stride| (value, stride)));
            }
        }
        walks
    }
}

fn stride_of(
    func: &Function,
    value: Value,
    stride: impl Fn(Value) -> Option<Stride>,
) -> Option<Stride> {
    let inst = &func[value];
    let scaled = |index: usize, by: i32| {
        stride(inst.args[index]).map(|(factor, step)| (factor.wrapping_mul(by), step))
    };
    match inst.op {
        Op::Add | Op::Sub => {
            match [scaled(0, 1)?, scaled(1, if inst.op == Op::Sub { -1 } else { 1 })?] {
                [(0, _), only] | [only, (0, _)] => Some(only),
                [a, b] => (a.1 == b.1).then_some((a.0.wrapping_add(b.0), a.1)),
            }
        }
        Op::Mul => {
            match (func.as_const(inst.args[1]), stride(inst.args[0])?, stride(inst.args[1])?) {
                (Some(by), ..) => scaled(0, by as i32),
                (_, (0, _), (0, _)) => Some((0, None)),
                _ => None,
            }
        }
        Op::Shl => scaled(0, 1 << func.as_const(inst.args[1]).filter(|&count| count < 31)?),
        Op::Narrow => scaled(0, 1),
        _ => None,
    }
}

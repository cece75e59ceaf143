//! Prefetches for walks that leap.

use super::{Stride, Walk, Walker};
use crate::coalesce::addresses::split_constant;
use crate::coalesce::rewrite::rewrite;
use crate::ir::{Elem, Function, Op, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const PAGE: u32 = 4096;
/// Lines a power of two apart share a set of the cache, so only a few can wait there.
const TRIPS_AHEAD: i64 = 3;

impl Walker<'_> {
    pub(super) fn prefetches(&self) -> impl Iterator<Item = (Value, Stride)> {
        let (func, analysis) = (self.source.func, self.source.analysis);
        // Work-items that start apart and all take one step, however large, walk a grid.
        let walks_grid = |step: Value| {
            let is_uniform = |value| analysis.shape(func, value).is_uniform();
            is_uniform(step)
                && self.counters.iter().any(|it| it.step == step && !is_uniform(it.start))
        };
        let mut seen = FxHashSet::default();
        let leaps = move |walk: &&Walk| {
            let space = func[walk.inst].op.access().unwrap().space;
            matches!(space, Space::Global | Space::Constant)
                && walk.stride.1.map_or(walk.stride.0.unsigned_abs() >= PAGE, walks_grid)
                && walk.place.offsets(self.source).is_some()
                && seen.insert(walk.address)
        };
        self.walks.iter().filter(leaps).map(|walk| (walk.inst, walk.stride))
    }
}

pub fn insert(func: &mut Function, strides: &FxHashMap<Value, Stride>) {
    rewrite(func, [], |out, inst| {
        let &(factor, step) = strides.get(&inst)?;
        let step = step.map(|step| out.convert(Op::SExt, Elem::I64, step));
        let step = step.unwrap_or_else(|| out.int(Type::I64, 1));
        let ahead = out.binary_const(Op::Mul, step, i64::from(factor) * TRIPS_AHEAD);
        let (address, constant) = split_constant(out.func, out.func[inst].args[0]);
        let [base, index] = *out.func[address].args.first_chunk().unwrap();
        let base = out.binary(Op::PtrAdd, base, ahead);
        let address = out.binary(Op::PtrAdd, base, index);
        let address = out.offset(address, constant);
        out.inst(Op::Prefetch, Type::VOID, &[address]);
        None
    });
}

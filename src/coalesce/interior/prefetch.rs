//! Prefetches for loops that move on by a page or more each trip, which the processor does not
//! follow by itself.

use super::forms::Forms;
use super::linear::Atom;
use crate::coalesce::addresses::split_constant;
use crate::coalesce::flow::Order;
use crate::coalesce::rewrite::rewrite;
use crate::ir::{Elem, Function, Op, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const PAGE: i64 = 4096;
/// Lines a power of two apart share a set of the cache, so only a few can wait there.
const TRIPS_AHEAD: i64 = 3;

/// How far an address moves each trip: a factor, times a value if there is one.
pub type Stride = (i64, Option<Value>);

/// The accesses that deserve a prefetch.
pub fn long_strides(func: &Function, order: &Order, forms: &Forms) -> FxHashMap<Value, Stride> {
    let (mut seen, homes) = (FxHashSet::default(), func.homes(&order.blocks));
    let mut stride = |block, value: Value| {
        let space = func[value].op.access()?.space;
        let (address, _) = split_constant(func, func[value].args[0]);
        (matches!(space, Space::Global | Space::Constant) && func[address].op == Op::PtrAdd)
            .then_some(())?;
        let index = forms.get(func[address].args[1]).filter(|form| forms.varies(&form.sum))?.sum;
        let &(Atom::Counter(counter), factor) = index.terms.last()? else { return None };
        let counter = &forms.counters[counter];
        (order.loops.innermost(block) == Some(counter.of) && seen.insert(address)).then_some(())?;
        match counter.step.terms[..] {
            [] => Some((factor * counter.step.constant, None))
                .filter(|(bytes, _)| bytes.abs() >= PAGE),
            // Work-items that start apart and take an unknown step walk a grid.
            [(Atom::Fixed(step), 1)] if forms.varies(&counter.start) => {
                let before = !order.loops.contains(counter.of, homes[step].unwrap());
                before.then_some((factor, Some(step)))
            }
            _ => None,
        }
    };
    let insts = order
        .blocks
        .iter()
        .flat_map(|&block| func[block].insts.iter().map(move |&inst| (block, inst)));
    insts.filter_map(|(block, inst)| Some((inst, stride(block, inst)?))).collect()
}

pub fn insert(func: &mut Function, strides: &FxHashMap<Value, Stride>) {
    if strides.is_empty() {
        return;
    }
    rewrite(func, [], |out, inst| {
        let &(factor, step) = strides.get(&inst)?;
        let step = step.map(|step| out.convert(Op::SExt, Elem::I64, step));
        let step = step.unwrap_or_else(|| out.int(Type::I64, 1));
        let ahead = out.binary_const(Op::Mul, step, factor.wrapping_mul(TRIPS_AHEAD));
        let (address, constant) = split_constant(out.func, out.func[inst].args[0]);
        let [base, index] = *out.func[address].args.first_chunk().unwrap();
        let base = out.binary(Op::PtrAdd, base, ahead);
        let address = out.binary(Op::PtrAdd, base, index);
        let address = out.offset(address, constant);
        out.inst(Op::Prefetch, Type::VOID, &[address]);
        None
    });
}

//! Puts a loop that takes several trips at once in front of a loop that walks rows. The accesses of
//! those trips then form one group.

use super::{Walk, Walker};
use crate::coalesce::counters::Bound;
use crate::ir::{Args, Block, Builder, Edge, Exit, Function, IntCmp, Op, Value};
use rustc_hash::FxHashMap;

/// Fewer trips at once save too little. More, or more instructions, only spill.
const TRIPS: std::ops::RangeInclusive<usize> = 4..=16;
const MAX_INSTRUCTIONS: usize = 800;

pub struct Unrolling {
    preheader: Block,
    /// The loop's only path, from its header to its latch.
    path: Vec<Block>,
    trips: usize,
    /// The counter, its step and its test.
    counter: (Value, i64, Bound),
    /// By how many bytes each of these accesses moves.
    strides: FxHashMap<Value, i64>,
}

impl Walker<'_> {
    pub(super) fn unrolling(&self) -> Option<Unrolling> {
        let (func, order) = (self.source.func, self.source.order);
        let path = order.loops[self.this].blocks.clone();
        let branches = path.iter().filter(|&&block| func[block].exit.edges().len() > 1);
        let is_plain =
            |inst: Value| !func[inst].op.has_effect() || func[inst].op.access().is_some();
        (branches.count() == 1 && self.insts().all(is_plain)).then_some(())?;
        let counter = self.counters.iter().find_map(|counter| {
            let step = func[counter.step].ty.elem.signed(func.as_const(counter.step)?);
            let bound = counter.bounds(func, order, self.this).pop()?;
            let usable =
                bound.is_alone && self.is_invariant(bound.bound) && (1..1 << 20).contains(&step);
            usable
                .then_some((counter.value, step, bound))
                .filter(|_| func[counter.value].ty.bytes() >= 4)
        })?;

        let vector = self.source.target.register_bytes as usize;
        let trips_per_vector = |walk: &Walk| {
            let apart = |offsets: Vec<i64>| {
                offsets.windows(2).any(|pair| pair[0].abs_diff(pair[1]) > vector as u64)
            };
            let gathers = walk.place.offsets(self.source).is_none_or(apart);
            vector
                .checked_div(walk.stride.0.unsigned_abs() as usize)
                .filter(|_| gathers && walk.stride.1.is_none())
        };
        let most = self.walks.iter().filter_map(trips_per_vector).max()?;
        let most = most.min(*TRIPS.end()).min(MAX_INSTRUCTIONS / self.insts().count());
        let trips = 1 << most.checked_ilog2()?;
        let near = |walk: &&Walk| walk.stride.1.is_none() && walk.stride.0.unsigned_abs() < 1 << 12;
        let strides =
            self.walks.iter().filter(near).map(|walk| (walk.inst, walk.stride.0.into())).collect();
        let preheader = order.preheader(self.this);
        TRIPS.contains(&trips).then_some(Unrolling { preheader, path, trips, counter, strides })
    }
}

impl Unrolling {
    pub fn apply(&self, func: &mut Function) {
        let (header, (counter, step, bound)) = (self.path[0], self.counter);
        let [test, body] = [(); 2].map(|()| func.add_block());
        let params = func[header].params.clone();
        let mut args: Args =
            params.iter().map(|&param| func.add_param(test, func[param].ty)).collect();
        func[self.preheader].exit.edges_mut()[0].to = test;

        // A loop that tests at its end must be left a trip.
        let out = &mut Builder::new(func, test);
        let now = args[params.iter().position(|&param| param == counter).unwrap()];
        let below =
            out.icmp(if bound.signed { IntCmp::LtS } else { IntCmp::LtU }, now, bound.bound);
        let room = out.binary(Op::Sub, bound.bound, now);
        let needed =
            out.int(out.ty(now), step * (self.trips as i64 - i64::from(!bound.looks_ahead)));
        let enough = out.icmp(IntCmp::LtU, needed, room);
        let go_on = out.binary(Op::And, below, enough);
        out.func[test].exit =
            Exit::Branch(go_on, [body.into(), Edge { to: header, args: args.clone() }]);

        out.block = body;
        let mut first_addresses = FxHashMap::default();
        for trip in 0..self.trips as i64 {
            let mut copies = FxHashMap::default();
            for (&block, &next) in self.path.iter().zip(self.path.iter().cycle().skip(1)) {
                copies.extend(out.func[block].params.iter().copied().zip(args));
                for value in out.func[block].insts.clone() {
                    let mut inst = out.func[value].clone();
                    inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
                    if let Some(stride) = self.strides.get(&value) {
                        let first = *first_addresses.entry(value).or_insert(inst.args[0]);
                        inst.args[0] = out.offset(first, trip * stride);
                    }
                    out.pos = inst.pos;
                    copies.insert(value, out.inst(inst.op, inst.ty, &inst.args));
                }
                let onward =
                    out.func[block].exit.edges().iter().find(|edge| edge.to == next).unwrap();
                args = onward.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
            }
        }
        out.jump(test, &args);
    }
}

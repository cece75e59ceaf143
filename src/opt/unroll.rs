//! Unrolls loops whose trips can be counted, by running the instructions that their test needs.

use super::alias::{roots, split_address};
use super::canonical::shape_loops;
use super::clean::clean;
use super::edit::{Flow, cost, demote, duplicate, evaluate};
use crate::ir::loops::Loop;
use crate::ir::{Block, Exit, Function, Op, Slot, Value, ssa};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most trips, and the greatest size of all copies together.
#[derive(Clone, Copy)]
struct Allowance {
    trips: usize,
    size: usize,
}

/// For a loop that is only a little faster unrolled.
const PLAIN: Allowance = Allowance { trips: 32, size: 640 };
/// For a loop whose counter indexes a private array that can then become values.
const FREES_ARRAY: Allowance = Allowance { trips: 256, size: 8192 };
/// For a loop around a barrier whose counter doubles or halves: each step gets constant strides.
const TREE: Allowance = Allowance { trips: 16, size: 2048 };
/// Enough for a loop that is no loop.
const SINGLE: Allowance = Allowance { trips: 1, size: usize::MAX };

/// How much unrolling may add to one function.
pub const BUDGET: usize = 24_000;
const MAX_ARRAY_BYTES: u64 = 1024;
/// The most values that a test may depend on, and the most exits that are tried.
const MAX_SLICE: usize = 48;
const MAX_TESTS: usize = 4;

struct Plan {
    this: Loop,
    /// How often the back edge is taken before the loop is left by `exit`.
    repeats: usize,
    exit: (Block, usize),
}

/// Unrolls loops of which none holds another. Returns whether there were any.
pub fn unroll(func: &mut Function, budget: &mut usize) -> bool {
    let Some(flow) = shape_loops(func) else { return false };
    let survey = Survey { func, flow: &flow, homes: func.homes(&flow.cfg.order) };
    let frees = survey.loops_that_free_arrays();
    let mut holds_plan = SecondaryMap::<Loop, bool>::new();
    let mut plans = Vec::new();
    for (this, data) in &flow.loops.all {
        if !holds_plan[this]
            && let Some(plan) = survey.plan(this, frees[this], budget)
        {
            plans.push(plan);
            flow.loops.around(data.header).for_each(|around| holds_plan[around] = true);
        }
    }
    if plans.is_empty() {
        clean(func);
        return false;
    }
    let mut unrolled = SecondaryMap::<Block, PackedOption<Loop>>::new();
    for plan in &plans {
        for &block in &flow.loops[plan.this].blocks {
            unrolled[block] = plan.this.into();
        }
    }
    demote(func, &flow.cfg.order, |home, user| {
        unrolled[home].is_some() && unrolled[home] != unrolled[user]
    });
    for &Plan { this, repeats, exit: (test, index) } in &plans {
        let data = &flow.loops[this];
        let latch = data.blocks.iter().position(|&block| block == data.latches[0]).unwrap();
        let mut previous = flow.preheader(this);
        for _ in 0..repeats {
            let copies = duplicate(func, &data.blocks);
            func[previous].exit.edges_mut()[0].to = copies[0];
            previous = copies[latch];
        }
        // The loop's own blocks are the last trip.
        func[test].exit = Exit::Jump(func[test].exit.edges()[index].clone());
    }
    ssa::resolve(func);
    true
}

struct Survey<'a> {
    func: &'a Function,
    flow: &'a Flow,
    homes: SecondaryMap<Value, PackedOption<Block>>,
}

impl Survey<'_> {
    fn plan(&self, this: Loop, frees_array: bool, budget: &mut usize) -> Option<Plan> {
        let (func, data) = (self.func, &self.flow.loops[this]);
        let insts = data.blocks.iter().flat_map(|&block| &func[block].insts);
        let weight = |&inst: &Value| {
            cost(func, inst).min(20) as usize * usize::from(func[inst].ty.lanes.min(4))
        };
        let size = insts.clone().map(weight).sum::<usize>() + data.blocks.len();
        let has_barrier = insts.clone().any(|&inst| func[inst].op == Op::Barrier);
        let nests = data.blocks.iter().any(|&block| self.flow.loops.innermost(block) != Some(this));
        let simple = !has_barrier && !nests && self.flow.exits(func, this).len() == 1;
        self.tests(this).into_iter().find_map(|exit| {
            let Exit::Branch(on, _) = func[exit.0].exit else { return None };
            let slice = self.slice(this, on)?;
            let shifts = |&value: &Value| matches!(func[value].op, Op::Shl | Op::ShrU | Op::ShrS);
            let allowance = match () {
                () if frees_array => FREES_ARRAY,
                () if has_barrier && slice.iter().any(shifts) => TREE,
                () if simple => PLAIN,
                () => SINGLE,
            };
            // A test in the header comes before the body, so its last run is no trip.
            let last = usize::from(exit.0 != data.header || data.blocks.len() == 2);
            let repeats = self.count(this, &slice, on, exit.1 == 0, allowance.trips - last)?;
            let added = (repeats + last).saturating_sub(1) * size;
            (added + size <= allowance.size && added <= *budget).then(|| {
                *budget -= added;
                Plan { this, repeats, exit }
            })
        })
    }

    /// The exits that are tested once on every trip.
    fn tests(&self, this: Loop) -> Vec<(Block, usize)> {
        let Flow { dominators, loops, .. } = self.flow;
        let mut exits = self.flow.exits(self.func, this);
        exits.retain(|&(from, _)| {
            loops.innermost(from) == Some(this)
                && dominators.dominates(from, loops[this].latches[0])
        });
        exits.truncate(MAX_TESTS);
        exits
    }

    /// What a header's parameter is on entry, and what it becomes after a trip.
    fn sources(&self, this: Loop, param: Value) -> Option<[Value; 2]> {
        let data = &self.flow.loops[this];
        let place = self.func[data.header].params.iter().position(|&other| other == param)?;
        let through = |block: Block| {
            let arg = self.func[block].exit.edges()[0].args[place];
            let own = self.func[block].params.get(place) == Some(&arg);
            match self.flow.cfg.preds[block][..] {
                [(from, index)] if own => self.func[from].exit.edges()[index].args[place],
                _ => arg,
            }
        };
        Some([self.flow.preheader(this), data.latches[0]].map(through))
    }

    /// The bits of a constant. A variable's address counts as one, far from any other's.
    fn constant(&self, value: Value) -> Option<u64> {
        let (base, offset) = split_address(self.func, value);
        let bits = match self.func[base].op {
            Op::SlotAddr(slot) => (2 * u64::from(slot.as_u32()) + 1) << 32,
            Op::GlobalAddr(global) => (2 * u64::from(global.as_u32()) + 2) << 32,
            _ => return self.func.as_const(value),
        };
        Some(bits.wrapping_add_signed(offset))
    }

    /// The counters and integer instructions of the loop that `condition` depends on. An
    /// instruction comes after its operands.
    fn slice(&self, this: Loop, condition: Value) -> Option<Vec<Value>> {
        let (mut slice, mut seen) = (Vec::new(), FxHashSet::default());
        let mut starts = vec![condition];
        while let Some(start) = starts.pop() {
            let mut stack = vec![(start, false)];
            while let Some((value, finished)) = stack.pop() {
                let inst = &self.func[value];
                let inside = self.homes[value]
                    .expand()
                    .is_some_and(|home| self.flow.loops.contains(this, home));
                if finished {
                    slice.push(value);
                } else if !inside || !seen.insert(value) {
                    continue;
                } else if seen.len() > MAX_SLICE {
                    return None;
                } else if inst.op.is_pure() {
                    stack.push((value, true));
                    stack.extend(inst.args.iter().map(|&arg| (arg, false)));
                } else if let Some([first, next]) = self.sources(this, value)
                    && self.constant(first).is_some()
                {
                    slice.push(value);
                    starts.push(next);
                }
            }
        }
        Some(slice)
    }

    /// How many trips pass before `condition` is sure to be `truth`, up to `most`.
    fn count(
        &self,
        this: Loop,
        slice: &[Value],
        condition: Value,
        truth: bool,
        most: usize,
    ) -> Option<usize> {
        let func = self.func;
        let (params, insts): (Vec<_>, Vec<_>) =
            slice.iter().partition(|&&value| func[value].op == Op::Param);
        let sources: Vec<_> =
            params.iter().map(|&param| self.sources(this, param)).collect::<Option<_>>()?;
        let mut known = FxHashMap::<Value, u64>::default();
        // Addresses here are made up, so they may only be stepped and compared with each other.
        let made_up =
            |&arg: &Value| self.func.as_const(arg).is_none() && self.constant(arg).is_some();
        let mut leaves =
            insts.iter().flat_map(|&inst: &Value| &func[inst].args).chain(sources.as_flattened());
        let walks = |&inst: &Value| match func[inst].op {
            Op::PtrAdd => !made_up(&func[inst].args[1]),
            op => {
                matches!(op, Op::ICmp(_))
                    && func[inst].args.iter().all(|&arg| func.as_const(arg).is_none())
            }
        };
        if leaves.any(made_up) && !insts.iter().all(walks) {
            return None;
        }
        for trip in 0..=most {
            let read = |known: &FxHashMap<_, _>, value| {
                known.get(&value).copied().or(self.constant(value))
            };
            let passed = sources.iter().map(|sources| read(&known, sources[usize::from(trip > 0)]));
            known = params
                .iter()
                .zip(passed)
                .filter_map(|(&param, bits)| Some((param, bits?)))
                .collect();
            if known.is_empty() {
                break;
            }
            for &inst in &insts {
                let bits = evaluate(func, inst, |arg| read(&known, arg));
                known.extend(bits.map(|bits| (inst, bits)));
            }
            if known.get(&condition) == Some(&truth.into()) {
                return Some(trip);
            }
        }
        None
    }

    /// The values that would not be constant even if every counted loop were unrolled.
    fn unpredictable(&self) -> SecondaryMap<Value, bool> {
        let (func, loops) = (self.func, &self.flow.loops);
        let mut open = SecondaryMap::<Value, bool>::new();
        let tests: Vec<_> = loops.all.keys().map(|this| self.tests(this)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.flow.cfg.order {
                let decided = |&(from, _): &(Block, usize)| {
                    func[from].exit.uses().next().is_some_and(|on| !open[on])
                };
                let edges = &self.flow.cfg.preds[block];
                let follows = match loops.headed_by(block) {
                    Some(this) => tests[this.as_u32() as usize].iter().any(decided),
                    None => edges.len() == 1,
                };
                for (place, &param) in func[block].params.iter().enumerate() {
                    let arg = |&(from, index): &(Block, usize)| {
                        open[func[from].exit.edges()[index].args[place]]
                    };
                    if !open[param] && (!follows || edges.iter().any(arg)) {
                        (open[param], changed) = (true, true);
                    }
                }
                for &value in &func[block].insts {
                    let inst = &func[value];
                    let table =
                        inst.op.access().is_some_and(|at| at.space == crate::ir::Space::Constant);
                    let computed = (inst.op.is_pure() || table) && !inst.args.is_empty();
                    if !open[value] && (!computed || inst.args.iter().any(|&arg| open[arg])) {
                        (open[value], changed) = (true, true);
                    }
                }
            }
        }
        open
    }

    fn loops_that_free_arrays(&self) -> SecondaryMap<Loop, bool> {
        let func = self.func;
        let mut frees = SecondaryMap::new();
        if !func.values.values().any(|inst| matches!(inst.op, Op::SlotAddr(_))) {
            return frees;
        }
        let (roots, open) = (roots(func), self.unpredictable());
        let insts = self.flow.cfg.order.iter().flat_map(|&block| &func[block].insts);
        let accesses = insts.filter(|&&inst| func[inst].op.access().is_some());
        let addresses = accesses.map(|&inst| func[inst].args[0]);
        let in_slots: Vec<_> = addresses.filter_map(|at| Some((roots.slot(at)?, at))).collect();
        let mut stays = SecondaryMap::<Slot, bool>::new();
        for &(slot, address) in &in_slots {
            stays[slot] |= open[address] || func.slots[slot].size > MAX_ARRAY_BYTES;
        }
        // Marks the loops whose counters the addresses depend on.
        let mut work: Vec<_> =
            in_slots.iter().filter(|(slot, _)| !stays[*slot]).map(|&(_, at)| at).collect();
        let mut seen = SecondaryMap::<Value, bool>::new();
        while let Some(value) = work.pop() {
            let Some(home) = self.homes[value].expand() else { continue };
            if std::mem::replace(&mut seen[value], true) {
                continue;
            }
            work.extend(&func[value].args);
            let Some(place) = func[home].params.iter().position(|&param| param == value) else {
                continue;
            };
            let edges = self.flow.cfg.preds[home].iter();
            work.extend(edges.map(|&(from, index)| func[from].exit.edges()[index].args[place]));
            if let Some(this) = self.flow.loops.headed_by(home)
                && !std::mem::replace(&mut frees[this], true)
            {
                let conditions = self
                    .tests(this)
                    .into_iter()
                    .filter_map(|(from, _)| func[from].exit.uses().next());
                work.extend(conditions.filter(|&on| !open[on]));
            }
        }
        frees
    }
}

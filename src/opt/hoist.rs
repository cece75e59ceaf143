//! Moves what does not change out of loops, and keeps in a value what a loop updates in memory.

use super::canonical::shape_loops;
use super::clean::clean;
use super::edit::{Flow, cost, demote, duplicate, get, set};
use super::effects::{Effect, Memory, Writes};
use super::{Context, simplify};
use crate::ir::cfg::reverse_postorder;
use crate::ir::loops::Loop;
use crate::ir::{Args, Block, Builder, Exit, Function, Op, Type, Value, ssa};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

/// How many vectors one loop keeps in registers to save a single instruction each.
const CHEAP_VECTORS: u32 = 12;
/// Below this cost, computing a value again is better than keeping it across a barrier.
const WORTH_KEEPING: u32 = 4;
/// The most instructions in a header that is copied to guard its loop.
const GUARD_LENGTH: usize = 32;
/// The most places that one loop is searched for.
const PROMOTED_PLACES: usize = 32;

/// For scalar IR.
pub fn hoist_work_item(func: &mut Function, context: &Context) {
    let Some(flow) = shape_loops(func) else { return };
    let unguarded = Hoister::run(func, &flow, Memory::of_work_item(func, context), false);
    if !unguarded.is_empty() {
        rotate(func, &flow, &unguarded);
        ssa::resolve(func);
        simplify(func, context);
        if let Some(flow) = shape_loops(func) {
            Hoister::run(func, &flow, Memory::of_work_item(func, context), false);
        }
    }
    ssa::resolve(func);
    clean(func);
    simplify(func, context);
}

/// For lane IR. Returns whether there was a loop.
pub fn hoist_lanes(func: &mut Function) -> bool {
    shape_loops(func).map(|flow| Hoister::run(func, &flow, Memory::of_lanes(), true)).is_some()
}

/// Puts a copy of each loop's header in front of it, so that the body is sure to run once the loop
/// is entered, and the old header ends each trip.
fn rotate(func: &mut Function, flow: &Flow, loops: &[Loop]) {
    let mut rotated = SecondaryMap::<Block, bool>::new();
    for &this in loops {
        let header = flow.loops[this].header;
        rotated[header] = true;
        let stays = func[header].exit.successors().position(|to| flow.loops.contains(this, to));
        func.split_edge(header, stays.unwrap());
    }
    demote(func, &reverse_postorder(func), |home, _| rotated[home]);
    for &this in loops {
        let guard = duplicate(func, &[flow.loops[this].header])[0];
        func[flow.preheader(this)].exit.edges_mut()[0].to = guard;
    }
}

#[derive(Clone, Default)]
struct Notes {
    home: PackedOption<Block>,
    /// The last loop in which it was found not to change, and its cost there with its operands'.
    invariant_in: PackedOption<Loop>,
    cost: u32,
    /// The last loop in which something that stays uses it.
    needed_in: PackedOption<Loop>,
    leaves: PackedOption<Loop>,
}

struct Hoister<'a> {
    func: &'a mut Function,
    flow: &'a Flow,
    memory: Memory<'a>,
    lanes: bool,
    notes: SecondaryMap<Value, Notes>,
    this: Loop,
    /// The latest block that runs on every trip, before any exit.
    sure: Block,
    /// The same, if the header's exit is left out.
    sure_if_guarded: Block,
    wants_guard: bool,
}

impl<'a> Hoister<'a> {
    /// Returns the loops that could lose more if they were rotated.
    fn run(func: &'a mut Function, flow: &'a Flow, memory: Memory<'a>, lanes: bool) -> Vec<Loop> {
        let mut notes = SecondaryMap::<Value, Notes>::new();
        for (value, &home) in func.homes(&flow.cfg.order).iter() {
            notes[value].home = home;
        }
        let (this, sure) = (Loop::from_u32(0), func.entry);
        let mut hoister = Self {
            func,
            flow,
            memory,
            lanes,
            notes,
            this,
            sure,
            sure_if_guarded: sure,
            wants_guard: false,
        };
        flow.loops.all.keys().filter(|&this| hoister.hoist(this)).collect()
    }

    fn hoist(&mut self, this: Loop) -> bool {
        let Flow { cfg, dominators, loops } = self.flow;
        let data = &loops[this];
        let exits = self.flow.exits(self.func, this);
        let before = |block, &(from, _): &(Block, usize)| dominators.common(cfg, block, from);
        let later_exits = exits.iter().filter(|exit| exit.0 != data.header);
        self.sure_if_guarded = later_exits.fold(data.latches[0], before);
        self.sure = exits.iter().fold(data.latches[0], before);
        (self.this, self.wants_guard) = (this, false);

        let with_block =
            |&block: &Block| self.func[block].insts.iter().map(move |&inst| (block, inst));
        let insts: Vec<_> = data.blocks.iter().flat_map(with_block).collect();
        self.find_invariants(&insts);
        let places = if self.lanes { Vec::new() } else { self.promotable(&insts) };
        self.choose(&insts, &places);

        let preheader = self.flow.preheader(this);
        for &block in &data.blocks {
            self.func[block].insts.retain(|&inst| self.notes[inst].leaves != this.into());
        }
        for &(_, inst) in &insts {
            if self.notes[inst].leaves == this.into() {
                self.func[preheader].insts.push(inst);
                self.notes[inst].home = preheader.into();
            }
        }
        for accesses in &places {
            self.promote(accesses, &exits);
        }
        let header = &self.func[data.header];
        let copyable = header.insts.iter().all(|&inst| self.func[inst].op != Op::Barrier);
        self.wants_guard && copyable && header.insts.len() <= GUARD_LENGTH
    }

    fn is_invariant(&self, value: Value) -> bool {
        let notes = &self.notes[value];
        notes.invariant_in == self.this.into()
            || notes.home.expand().is_none_or(|home| !self.flow.loops.contains(self.this, home))
    }

    /// Whether `block` runs whenever the loop is entered. Notes if a guard would make it so.
    fn is_sure(&mut self, block: Block) -> bool {
        let sure = self.flow.dominators.dominates(block, self.sure);
        self.wants_guard |= !sure && self.flow.dominators.dominates(block, self.sure_if_guarded);
        sure
    }

    fn find_invariants(&mut self, insts: &[(Block, Value)]) {
        let mut writes = Writes::default();
        for &(_, inst) in insts {
            writes.add(self.memory.effect(self.func, inst));
        }
        for &(block, inst) in insts {
            if !self.func[inst].args.iter().all(|&arg| self.is_invariant(arg)) {
                continue;
            }
            let own = match (self.func[inst].op, self.memory.effect(self.func, inst)) {
                (_, Effect::Read(place))
                    if !writes.change(&self.memory, &place) && self.is_sure(block) =>
                {
                    WORTH_KEEPING
                }
                (Op::Host(_), Effect::None) if !self.is_sure(block) => continue,
                (op, _) if op.is_pure() => cost(self.func, inst),
                _ => continue,
            };
            let operands = self.func[inst].args.iter().map(|&arg| &self.notes[arg]);
            let inside = operands.filter(|notes| notes.invariant_in == self.this.into());
            let cost = inside.fold(own, |sum, notes| sum.saturating_add(notes.cost));
            (self.notes[inst].invariant_in, self.notes[inst].cost) = (self.this.into(), cost);
        }
    }

    /// Marks the invariants that are worth a register, and their operands, to leave the loop.
    fn choose(&mut self, insts: &[(Block, Value)], places: &[Vec<Value>]) {
        let this = self.this.into();
        let has_barrier = insts.iter().any(|&(_, inst)| self.func[inst].op == Op::Barrier);
        for &block in &self.flow.loops[self.this].blocks {
            for value in self.func[block].exit.uses() {
                self.notes[value].needed_in = this;
            }
        }
        for accesses in places {
            self.notes[self.func[accesses[0]].args[0]].leaves = this;
        }
        let mut vectors = 0;
        for &(_, value) in insts.iter().rev() {
            let (inst, notes) = (&self.func[value], &self.notes[value]);
            let own = cost(self.func, value);
            let leaves = notes.invariant_in == this
                && match () {
                    () if notes.leaves == this || notes.needed_in != this && !has_barrier => true,
                    () if has_barrier => own >= WORTH_KEEPING || inst.op.is_load(),
                    // The access adds a constant offset for nothing.
                    () if inst.op == Op::PtrAdd && own == 0 && !inst.ty.is_vector() => false,
                    () if self.lanes && inst.ty.is_vector() && notes.cost <= 1 => {
                        vectors += 1;
                        vectors <= CHEAP_VECTORS
                    }
                    () => true,
                };
            self.notes[value].leaves = leaves.then_some(self.this).into();
            for &arg in &inst.args {
                let notes = &mut self.notes[arg];
                *if leaves { &mut notes.leaves } else { &mut notes.needed_in } = this;
            }
        }
    }

    /// For each fixed address that the loop is sure to store to and reaches in no other way, its
    /// accesses, with a store first.
    fn promotable(&mut self, insts: &[(Block, Value)]) -> Vec<Vec<Value>> {
        let effects =
            insts.iter().map(|&(block, inst)| (block, inst, self.memory.effect(self.func, inst)));
        let effects: Vec<_> =
            effects.filter(|(.., effect)| !matches!(effect, Effect::None)).collect();
        let mut tried = Vec::new();
        let mut places = Vec::new();
        for &(_, store, effect) in &effects {
            let (Op::Store(_), Effect::Write(place)) = (self.func[store].op, effect) else {
                continue;
            };
            if !self.is_invariant(self.func[store].args[0]) || tried.contains(&place) {
                continue;
            } else if tried.len() == PROMOTED_PLACES {
                break;
            }
            tried.push(place);
            let touches = |(.., effect): &&(_, _, Effect)| {
                self.memory.changes(effect, &place) || self.memory.observes(effect, &place)
            };
            let touching: Vec<_> = effects.iter().filter(touches).collect();
            let same = |&&(_, inst, effect): &&(Block, Value, Effect)| {
                matches!(self.func[inst].op, Op::Load(_) | Op::Store(_))
                    && matches!(effect, Effect::Read(other) | Effect::Write(other) if other == place)
            };
            let mut stores = touching.iter().filter(|access| matches!(access.2, Effect::Write(_)));
            if touching.iter().all(same) && stores.any(|access| self.is_sure(access.0)) {
                let others = touching.iter().map(|access| access.1).filter(|&inst| inst != store);
                places.push([store].into_iter().chain(others).collect());
            }
        }
        places
    }

    /// Loads the place before the loop and stores it after.
    fn promote(&mut self, accesses: &[Value], exits: &[(Block, usize)]) {
        let func = &mut *self.func;
        let store = func[accesses[0]].clone();
        let (address, ty) = (store.args[0], func[store.args[1]].ty);
        let var = func.vars.push(ty);
        let preheader = self.flow.preheader(self.this);
        let mut builder = Builder { func, block: preheader, pos: store.pos };
        let first = builder.load(ty, store.op.access().unwrap(), address);
        let start = set(func, var, first);
        func[preheader].insts.push(start);
        self.notes[first].home = preheader.into();
        for &access in accesses {
            let inst = &mut func[access];
            inst.op = if inst.op.is_load() { Op::Get(var) } else { Op::Set(var) };
            inst.args = Args::from_slice(&inst.args[1..]);
        }
        for &(from, index) in exits {
            let Exit::Branch(_, edges) = &func[from].exit else {
                unreachable!("only a branch leaves")
            };
            let (after, last) = (edges[index].to, get(func, var));
            let write = func.create(store.op, Type::VOID, &[address, last], store.pos);
            func[after].insts.splice(0..0, [last, write]);
            self.notes[last].home = after.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{interpret, text::parse, verify};

    #[test]
    fn a_rotated_header_may_pass_its_own_values_on() {
        let mut func = parse(
            "b0(v0: i32): jump b1(0:i32)
             b1(v1: i32): v2 = add v1, 3; v3 = icmp.lts v1, v0; branch v3, b2(v2), b3
             b2(v4: i32): jump b1(v4)
             b3: return v1",
        );
        let flow = shape_loops(&mut func).unwrap();
        rotate(&mut func, &flow, &[Loop::from_u32(0)]);
        ssa::resolve(&mut func);
        assert_eq!(verify(&func), Ok(()));
        // SAFETY: the function touches no memory.
        assert_eq!(unsafe { interpret::run(&func, &[7]) }[0], 9);
    }
}

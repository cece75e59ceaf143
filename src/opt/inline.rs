//! Inlining.
//!
//! A function that will be copied several times is simplified first, together with the small
//! functions that it calls. The rest is copied from the kernel downwards, so each instruction is
//! copied once for each place where it ends up, however deep the calls go.

use super::edit::evaluate;
use super::{Context, promote_slots, simplify};
use crate::base::error::Result;
use crate::ir::cfg::reverse_postorder;
use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap, packed_option::PackedOption};
use opencl_sys::CL_OUT_OF_RESOURCES;
use rustc_hash::FxHashMap;

/// The most instructions that inlining may add to a kernel.
pub const MAX_INSTRUCTIONS: usize = 2_000_000;
/// A callee of up to this many instructions is inlined before its caller is simplified.
const SMALL: usize = 200;
/// A larger slot stays in memory, so all copies of its function share it.
const SHARED_SLOT_BYTES: u64 = 1024;

/// The kernel without calls or variables.
pub fn inline_all(module: &Module, context: &Context) -> Result<Function> {
    let order = callees_first(module);
    let mut instances = SecondaryMap::<FuncId, u32>::new();
    instances[module.kernel] = 1;
    for &caller in order.iter().rev() {
        for callee in calls(&module.functions[caller]) {
            instances[callee] = instances[callee].saturating_add(instances[caller]);
        }
    }
    let mut bodies = module.functions.clone();
    let mut small = SecondaryMap::<FuncId, bool>::new();
    for id in order {
        let mut func = std::mem::replace(&mut bodies[id], Function::new("", &[], Type::VOID));
        ssa::resolve(&mut func);
        if id == module.kernel {
            inline_calls(&mut func, &bodies, |_| true)?;
            return Ok(func);
        } else if instances[id] > 1 {
            inline_calls(&mut func, &bodies, |callee| small[callee])?;
            simplify(&mut func, context);
            promote_slots(&mut func, context);
            let size =
                reverse_postorder(&func).into_iter().map(|block| func[block].insts.len() + 1);
            small[id] = size.sum::<usize>() <= SMALL && calls(&func).next().is_none();
        }
        bodies[id] = func;
    }
    unreachable!("the kernel comes last")
}

fn calls(func: &Function) -> impl Iterator<Item = FuncId> {
    let insts = reverse_postorder(func).into_iter().flat_map(|block| &func[block].insts);
    insts.filter_map(|&inst| if let Op::Call(callee) = func[inst].op { Some(callee) } else { None })
}

fn callees_first(module: &Module) -> Vec<FuncId> {
    let mut seen = SecondaryMap::<FuncId, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(module.kernel, calls(&module.functions[module.kernel]))];
    while let Some((caller, callees)) = stack.last_mut() {
        match callees.find(|&callee| !std::mem::replace(&mut seen[callee], true)) {
            Some(callee) => stack.push((callee, calls(&module.functions[callee]))),
            None => {
                order.push(*caller);
                stack.pop();
            }
        }
    }
    order
}

fn inline_calls(
    func: &mut Function,
    bodies: &PrimaryMap<FuncId, Function>,
    wanted: impl Fn(FuncId) -> bool,
) -> Result<()> {
    let limit = func.values.len() + func.blocks.len() + MAX_INSTRUCTIONS;
    let mut shared_slots = FxHashMap::<FuncId, SlotMap>::default();
    let mut work = reverse_postorder(func);
    while let Some(mut block) = work.pop() {
        for inst in std::mem::take(&mut func[block].insts) {
            let callee = match func[inst].op {
                Op::Call(callee) if wanted(callee) => callee,
                _ => {
                    func[block].insts.push(inst);
                    continue;
                }
            };
            // The call's value becomes the parameter of the block that the callee returns to.
            let after = func.add_block();
            let args = std::mem::take(&mut func[inst].args);
            func[inst].op = Op::Param;
            if func[inst].ty != Type::VOID {
                func[after].params.push(inst);
            }
            func[after].exit = std::mem::replace(&mut func[block].exit, Exit::Return(None));
            let (from, slots) = (&bodies[callee], shared_slots.entry(callee).or_default());
            let first_new = func.blocks.len();
            let (pos, start) = (func[inst].pos, func.add_block());
            Copier { to: func, from, slots, pos, values: <_>::default() }.copy(
                &args,
                start,
                Some(after),
            );
            func[block].exit = Exit::Jump(start.into());
            for (slot, copy) in slots.iter_mut() {
                if from.slots[slot].size <= SHARED_SLOT_BYTES {
                    *copy = None.into();
                }
            }
            work.extend((first_new..func.blocks.len()).map(|index| Block::from_u32(index as u32)));
            block = after;
            crate::ensure!(
                func.values.len() + func.blocks.len() <= limit,
                CL_OUT_OF_RESOURCES,
                "`{}` has more than {MAX_INSTRUCTIONS} instructions once its calls are inlined",
                func.name
            );
        }
    }
    Ok(())
}

/// Drops the values, blocks and slots that passes have left behind, and numbers the rest afresh.
pub fn compact(func: &mut Function) {
    let types: Vec<_> = func.params().iter().map(|&param| func[param].ty).collect();
    let mut fresh = Function::new(std::mem::take(&mut func.name), &types, func.result);
    let (args, start) = (fresh.params().to_vec(), fresh.entry);
    let (slots, pos) = (&mut SlotMap::new(), Pos::default());
    Copier { to: &mut fresh, from: func, slots, pos, values: <_>::default() }
        .copy(&args, start, None);
    *func = fresh;
}

type SlotMap = SecondaryMap<Slot, PackedOption<Slot>>;

/// Copies a function that has no variables into another, leaving out what constants rule out.
struct Copier<'a> {
    to: &'a mut Function,
    from: &'a Function,
    slots: &'a mut SlotMap,
    /// For instructions that have none.
    pos: Pos,
    values: FxHashMap<Value, Value>,
}

impl Copier<'_> {
    /// The copy begins in `start`, and returns by a jump to `after` if there is one.
    fn copy(mut self, args: &[Value], start: Block, after: Option<Block>) {
        let from = self.from;
        self.values.extend(from.params().iter().copied().zip(args.iter().copied()));
        let mut blocks = FxHashMap::default();
        let mut work = vec![(from.entry, start)];
        while let Some((block, copy)) = work.pop() {
            self.to[copy].insts.reserve(from[block].insts.len());
            for &inst in &from[block].insts {
                self.copy_inst(inst, copy);
            }
            let mut exit = from[block].exit.clone();
            exit.map_uses(|value| self.operand(value));
            if let Exit::Branch(on, edges) = &exit
                && let Some(truth) = self.to.as_const(*on)
            {
                exit = Exit::Jump(edges[usize::from(truth == 0)].clone());
            }
            for edge in exit.edges_mut() {
                edge.to = *blocks.entry(edge.to).or_insert_with(|| {
                    let target = self.to.add_block();
                    for &param in &from[edge.to].params {
                        self.values.insert(param, self.to.add_param(target, from[param].ty));
                    }
                    work.push((edge.to, target));
                    target
                });
            }
            self.to[copy].exit = match (exit, after) {
                (Exit::Return(result), Some(to)) => {
                    let wanted = self.to[to].params.first().map(|&param| self.to[param].ty);
                    let result = wanted.map(|ty| result.unwrap_or_else(|| self.to.undef(ty)));
                    Exit::Jump(Edge { to, args: result.into_iter().collect() })
                }
                (exit, _) => exit,
            };
        }
    }

    fn copy_inst(&mut self, value: Value, block: Block) {
        let inst = &self.from[value];
        let args = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let pos = if inst.pos.line == 0 { self.pos } else { inst.pos };
        let op = self.operation(inst.op);
        let mut copy = self.to.values.push(Inst { op, ty: inst.ty, args, pos });
        match evaluate(self.to, copy, |_| None) {
            Some(bits) => copy = self.to.constant(inst.ty, bits),
            None => self.to[block].insts.push(copy),
        }
        self.values.insert(value, copy);
    }

    fn operand(&mut self, value: Value) -> Value {
        let inst = &self.from[value];
        if !inst.op.is_floating() {
            return self.values[&value];
        }
        let op = self.operation(inst.op);
        self.to.floating(op, inst.ty)
    }

    fn operation(&mut self, op: Op) -> Op {
        match op {
            Op::Lanes(list) => Op::Lanes(self.to.intern_list(self.from.list(list))),
            Op::Shuffle(list) => Op::Shuffle(self.to.intern_list(self.from.list(list))),
            Op::SlotAddr(slot) => {
                if self.slots[slot].is_none() {
                    self.slots[slot] = self.to.slots.push(self.from.slots[slot]).into();
                }
                Op::SlotAddr(self.slots[slot].unwrap())
            }
            _ => op,
        }
    }
}

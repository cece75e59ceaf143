//! The values that live across each cut: recomputed if cheap, kept once if uniform, and otherwise
//! stored per work-item.

use super::Cuts;
use crate::coalesce::addresses::split_constant;
use crate::coalesce::analysis::Analysis;
use crate::coalesce::arena::{Arena, Frame};
use crate::coalesce::flow::Order;
use crate::coalesce::shape::Shape;
use crate::ir::{Block, Elem, Function, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// The most instructions that are repeated to save storing a value per work-item, or once.
const RECOMPUTE_VARYING: u32 = 20;
const RECOMPUTE_UNIFORM: u32 = 3;

#[derive(Clone, Copy)]
pub struct Stored {
    pub value: Value,
    /// From the worker if the shape is uniform, and otherwise that of an array.
    pub offset: u64,
    pub shape: Shape,
}

pub struct Kept {
    /// By region, what it finds in memory.
    pub stored: Vec<Vec<Stored>>,
    /// By region, what it computes from that, with operands before their users.
    pub recomputed: Vec<Vec<Value>>,
}

/// The type that a value has in memory.
pub fn stored_type(ty: Type) -> Type {
    if ty.elem == Elem::Bool { ty.with_elem(Elem::I32) } else { ty }
}

impl Kept {
    pub fn new(
        func: &Function,
        order: &Order,
        analysis: &Analysis,
        cuts: &Cuts,
        count: usize,
        arena: &mut Arena,
    ) -> Self {
        let costs = recompute_costs(func, order, analysis);
        let mut this = Self { stored: vec![], recomputed: vec![] };
        for live in live_at_cuts(func, order, cuts, count) {
            let (mut stored, mut recomputed, mut seen) = (vec![], vec![], FxHashSet::default());
            let mut work: Vec<_> = live.into_iter().map(|value| (value, false)).collect();
            while let Some((value, ready)) = work.pop() {
                if ready {
                    recomputed.push(value);
                } else if is_everywhere(func, value) || !seen.insert(value) {
                } else if costs[value].is_some() {
                    work.push((value, true));
                    work.extend(func[value].args.iter().map(|&arg| (arg, false)));
                } else {
                    stored.push(Stored { value, offset: 0, shape: analysis.shape(func, value) });
                }
            }
            this.stored.push(stored);
            this.recomputed.push(recomputed);
        }
        this.place(func, order, arena);
        this
    }

    /// Gives a block parameter and its arguments one place, so that a variable stays where it is,
    /// and lets values that never meet at a cut share one, so that little memory is touched.
    fn place(&mut self, func: &Function, order: &Order, arena: &mut Arena) {
        let mut variables = Variables::default();
        for edge in order.blocks.iter().flat_map(|&block| func[block].exit.edges()) {
            for (&arg, &param) in edge.args.iter().zip(&func[edge.to].params) {
                if !func[arg].op.is_floating() {
                    variables.unite(arg, param);
                }
            }
        }
        let mut users = std::collections::BTreeMap::<_, Vec<(usize, usize)>>::new();
        for (cut, stored) in self.stored.iter().enumerate() {
            let mut met = FxHashMap::<_, u32>::default();
            for (index, entry) in stored.iter().enumerate() {
                let kind = (entry.shape.is_uniform(), stored_type(func[entry.value].ty).bytes());
                let variable = (kind, variables.find(entry.value));
                let version = met.entry(variable).and_modify(|count| *count += 1).or_default();
                users.entry((variable, *version)).or_default().push((cut, index));
            }
        }
        let mut places = FxHashMap::<_, Vec<u64>>::default();
        let mut taken = FxHashSet::default();
        for (((kind @ (once, size), _), _), users) in users {
            let places = places.entry(kind).or_default();
            let is_free =
                |offset: &u64| users.iter().all(|&(cut, _)| !taken.contains(&(cut, once, *offset)));
            let offset = places.iter().rev().take(64).copied().find(is_free).unwrap_or_else(|| {
                let reserve = if once { Arena::once } else { Arena::per_item };
                places.push(reserve(arena, size.into(), size));
                places[places.len() - 1]
            });
            for (cut, index) in users {
                taken.insert((cut, once, offset));
                self.stored[cut][index].offset = offset;
            }
        }
    }
}

/// Disjoint sets of values.
#[derive(Default)]
struct Variables(FxHashMap<Value, Value>);

impl Variables {
    fn find(&mut self, mut value: Value) -> Value {
        while let Some(&parent) = self.0.get(&value) {
            if let Some(&grandparent) = self.0.get(&parent) {
                self.0.insert(value, grandparent);
            }
            value = parent;
        }
        value
    }

    fn unite(&mut self, a: Value, b: Value) {
        let (a, b) = (self.find(a), self.find(b));
        if a != b {
            self.0.insert(a, b);
        }
    }
}

fn is_everywhere(func: &Function, value: Value) -> bool {
    func[value].op.is_floating() || func.params().contains(&value)
}

/// How many instructions make each value again, if that is better than storing it.
fn recompute_costs(
    func: &Function,
    order: &Order,
    analysis: &Analysis,
) -> SecondaryMap<Value, Option<u32>> {
    let frame = Frame::of(func.params());
    let mut costs = SecondaryMap::<Value, Option<u32>>::with_capacity(func.values.len());
    let is_uniform = |value| analysis.shape(func, value).is_uniform();
    for &value in order.blocks.iter().flat_map(|&block| &func[block].insts) {
        let inst = &func[value];
        let operand = |&arg: &Value| {
            let free = is_everywhere(func, arg) || (is_uniform(arg) && !is_uniform(value));
            if free { Some(0) } else { costs[arg] }
        };
        let total = inst.args.iter().map(operand).sum::<Option<u32>>().map(|total| total + 1);
        let limit = if is_uniform(value) { RECOMPUTE_UNIFORM } else { RECOMPUTE_VARYING };
        let cheap = total.filter(|&total| total <= limit);
        costs[value] = match inst.op {
            Op::Load(access) if access.space == crate::ir::Space::Constant => {
                let (block, _) = split_constant(func, inst.args[0]);
                (block == frame.launch || block == frame.worker).then_some(1)
            }
            // An address is best kept as its 32-bit index.
            Op::PtrAdd | Op::SExt | Op::ZExt if !is_uniform(value) => cheap.or(Some(limit)),
            Op::DivS | Op::DivU | Op::RemS | Op::RemU | Op::FDiv | Op::Sqrt | Op::Host(_) => None,
            op => cheap.filter(|_| op.is_pure()),
        };
    }
    costs
}

/// By region, the values in use after its start; the parameters of its first block count.
fn live_at_cuts(func: &Function, order: &Order, cuts: &Cuts, count: usize) -> Vec<Vec<Value>> {
    let homes = func.homes(&order.blocks);
    let mut users = SecondaryMap::<Value, SmallVec<[Block; 2]>>::with_capacity(func.values.len());
    for &block in &order.blocks {
        for value in func.uses(block).filter(|&value| !is_everywhere(func, value)) {
            if users[value].last() != Some(&block) {
                users[value].push(block);
            }
        }
    }
    let mut live = vec![vec![]; count];
    let mut last_seen = SecondaryMap::<Block, Option<Value>>::new();
    for (value, work) in users.iter_mut() {
        while let Some(block) = work.pop() {
            if last_seen[block].replace(value) == Some(value) {
                continue;
            }
            let is_home = homes[value].expand() == Some(block);
            if let Some(cut) = cuts[block].filter(|_| !is_home || func[value].op == Op::Param) {
                live[cut].push(value);
            }
            if !is_home {
                work.extend(order.cfg.preds[block].iter().map(|&(from, _)| from));
            }
        }
    }
    live
}

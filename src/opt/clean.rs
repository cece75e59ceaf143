//! Removes what does nothing: dead values, parameters with one source, and needless blocks.

use super::edit::closes_cycle;
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Edge, Exit, Function, Op, Value};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

/// Returns whether a value was replaced or a branch removed, after which folding may find more.
pub fn clean(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let replaced = replace_trivial_params(func, &cfg);
    let uses = remove_dead_values(func, &cfg);
    let unbranched = skip_empty_blocks(func, &cfg, &uses);
    join_blocks(func);
    replaced || unbranched
}

/// Values that stand for others, perhaps through a chain.
#[derive(Default)]
pub struct Replacements {
    map: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.map[old] = new.into();
        self.any = true;
    }

    pub fn get(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.map[value].expand() {
            // Halving the path keeps long chains cheap.
            let after = self.map[next].expand().unwrap_or(next);
            self.map[value] = after.into();
            value = after;
        }
        value
    }

    /// Returns whether there were any.
    pub fn apply(mut self, func: &mut Function, blocks: &[Block]) -> bool {
        if self.any {
            for &block in blocks {
                func.map_uses(block, |value| self.get(value));
            }
        }
        self.any
    }
}

fn replace_trivial_params(func: &mut Function, cfg: &Cfg) -> bool {
    let mut replacements = Replacements::default();
    let mut used = SecondaryMap::<Value, bool>::with_capacity(func.values.len());
    for value in cfg.order.iter().flat_map(|&block| func.uses(block)) {
        used[value] = true;
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        // Inner loops come late, and it is they that make outer loops' parameters trivial.
        for &block in cfg.order[1..].iter().rev().chain(&cfg.order[1..]) {
            for (place, &param) in func[block].params.iter().enumerate() {
                if !used[param] {
                    continue;
                }
                let arg = |&(from, index): &(Block, usize)| {
                    replacements.get(func[from].exit.edges()[index].args[place])
                };
                let mut others = cfg.preds[block].iter().map(arg).filter(|&arg| arg != param);
                if let Some(only) = others.next().filter(|&first| others.all(|arg| arg == first)) {
                    replacements.insert(param, only);
                    (used[param], changed) = (false, true);
                }
            }
        }
    }
    replacements.apply(func, &cfg.order)
}

/// Returns how often each value is still used.
pub fn remove_dead_values(func: &mut Function, cfg: &Cfg) -> SecondaryMap<Value, u32> {
    let mut uses = SecondaryMap::<Value, u32>::new();
    uses.resize(func.values.len());
    let mut places = SecondaryMap::<Value, (PackedOption<Block>, u32)>::new();
    let mut work = Vec::new();
    for &block in &cfg.order {
        for (place, &param) in func[block].params.iter().enumerate() {
            places[param] = (block.into(), place as u32);
        }
        work.extend(func[block].insts.iter().filter(|&&inst| func[inst].op.has_effect()));
        if let Exit::Branch(value, _) | Exit::Return(Some(value)) = func[block].exit {
            work.push(value);
        }
    }
    while let Some(value) = work.pop() {
        uses[value] += 1;
        if uses[value] > 1 {
            continue;
        } else if func[value].op == Op::Param {
            let (block, place) = places[value];
            let edges = cfg.preds[block.unwrap()].iter();
            work.extend(
                edges.map(|&(from, index)| func[from].exit.edges()[index].args[place as usize]),
            );
        }
        work.extend(&func[value].args);
    }
    for &block in &cfg.order {
        func[block].insts.retain(|&inst| uses[inst] > 0);
        if block == func.entry || func[block].params.iter().all(|&param| uses[param] > 0) {
            continue;
        }
        let mut params = std::mem::take(&mut func[block].params);
        for &(from, index) in &cfg.preds[block] {
            let mut live = params.iter().map(|&param| uses[param] > 0);
            func[from].exit.edges_mut()[index].args.retain(|_| live.next().unwrap());
        }
        params.retain(|&param| uses[param] > 0);
        func[block].params = params;
    }
    uses
}

/// Sends edges past blocks that only jump. Returns whether a branch became a jump.
fn skip_empty_blocks(func: &mut Function, cfg: &Cfg, uses: &SecondaryMap<Value, u32>) -> bool {
    let mut heads = SecondaryMap::<Block, bool>::new();
    for &block in &cfg.order {
        heads[block] = closes_cycle(cfg, block);
    }
    let mut skipped = SecondaryMap::<Block, bool>::new();
    let mut unbranched = false;
    for &block in cfg.order.iter().rev() {
        let data = &func[block];
        let passed_on = |param: &Value| {
            uses[*param] == 1 && matches!(&data.exit, Exit::Jump(edge) if edge.args.contains(param))
        };
        let transparent = data.insts.is_empty()
            && data.params.len() <= MAX_SKIPPED_PARAMS
            && data.params.iter().all(passed_on);
        for index in 0..func[block].exit.edges().len() {
            let edge = &func[block].exit.edges()[index];
            if skipped[edge.to] {
                func[block].exit.edges_mut()[index] = follow(func, edge);
            }
        }
        if let Exit::Branch(_, [yes, no]) = &func[block].exit
            && yes == no
        {
            func[block].exit = Exit::Jump(yes.clone());
            unbranched = true;
        }
        let Exit::Jump(edge) = &func[block].exit else { continue };
        // Skipping a header would merge two loops, and skipping a join in front of one would give
        // it more entries or more back edges.
        let keeps_loops = !heads[block] && (!heads[edge.to] || cfg.preds[block].len() == 1);
        skipped[block] = transparent && keeps_loops;
    }
    unbranched
}

/// Bounds the search for each parameter among the arguments.
const MAX_SKIPPED_PARAMS: usize = 16;

/// The edge that does what `edge` and the jump after it do.
fn follow(func: &Function, edge: &Edge) -> Edge {
    let mut next = func[edge.to].exit.edges()[0].clone();
    for arg in &mut next.args {
        if let Some(place) = func[edge.to].params.iter().position(|param| param == arg) {
            *arg = edge.args[place];
        }
    }
    next
}

/// Appends to each block those that only it jumps to.
fn join_blocks(func: &mut Function) {
    let cfg = Cfg::new(func);
    let mut replacements = Replacements::default();
    for &block in &cfg.order {
        while let Exit::Jump(edge) = &func[block].exit
            && cfg.preds[edge.to].len() == 1
        {
            let next = edge.to;
            for (&param, &arg) in func[next].params.iter().zip(&edge.args) {
                replacements.insert(param, arg);
            }
            let insts = std::mem::take(&mut func[next].insts);
            func[block].insts.extend(insts);
            func[block].exit = std::mem::replace(&mut func[next].exit, Exit::Return(None));
        }
    }
    replacements.apply(func, &cfg.order);
}

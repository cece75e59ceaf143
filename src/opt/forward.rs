//! Removes loads of what is known to be in memory, and stores that change nothing that is read.

use super::clean::Replacements;
use super::edit::{Flow, closes_cycle};
use super::effects::{Effect, Memory, Place, Writes};
use crate::ir::loops::Loop;
use crate::ir::{Args, Block, Function, Op, Value};
use cranelift_entity::SecondaryMap;

/// How many places are remembered at once, which keeps the pass linear.
const REMEMBERED: usize = 48;

/// Places and the values that they hold, oldest first.
type Contents = Vec<(Place, Value)>;

/// Returns whether anything changed.
pub fn forward_memory(func: &mut Function, memory: &Memory) -> bool {
    let flow = Flow::new(func);
    let mut written = SecondaryMap::<Loop, Writes>::new();
    for (this, data) in &flow.loops.all {
        for &inst in data.blocks.iter().flat_map(|&block| &func[block].insts) {
            written[this].add(memory.effect(func, inst));
        }
    }
    let mut after = SecondaryMap::<Block, Contents>::new();
    let mut replacements = Replacements::default();
    let mut changed = false;
    for &block in &flow.cfg.order {
        let sources = flow.cfg.preds[block].iter().map(|&(from, _)| from);
        let mut sources = sources.filter(|&from| !flow.dominators.dominates(block, from));
        let mut contents = sources.next().map(|first| after[first].clone()).unwrap_or_default();
        for from in sources {
            contents.retain(|entry| after[from].contains(entry));
        }
        match flow.loops.headed_by(block) {
            Some(this) => contents.retain(|(place, _)| !written[this].change(memory, place)),
            None if closes_cycle(&flow.cfg, block) => contents.clear(),
            None => {}
        }
        let mut insts = std::mem::take(&mut func[block].insts);
        let count = insts.len();
        insts.retain(|&inst| {
            for arg in &mut func[inst].args {
                *arg = replacements.get(*arg);
            }
            let op = func[inst].op;
            let needed = step(func, memory, inst, &mut contents, &mut replacements);
            changed |= func[inst].op != op;
            needed
        });
        remove_overwritten(func, memory, &mut insts);
        changed |= insts.len() != count;
        func[block].insts = insts;
        after[block] = contents;
    }
    replacements.apply(func, &flow.cfg.order);
    changed
}

/// Updates `contents` for one instruction, and returns whether it is still needed.
fn step(
    func: &mut Function,
    memory: &Memory,
    inst: Value,
    contents: &mut Contents,
    replacements: &mut Replacements,
) -> bool {
    let effect = memory.effect(func, inst);
    let entry = match (func[inst].op, effect) {
        (_, Effect::None) => return true,
        (Op::Load(_), Effect::Read(place)) => {
            match contents.iter().rfind(|(known, _)| same_bytes(known, &place)) {
                None => Some((place, inst)),
                Some(&(_, value)) if func[value].ty == func[inst].ty => {
                    replacements.insert(inst, value);
                    return false;
                }
                Some(&(_, value)) => {
                    (func[inst].op, func[inst].args) = (Op::Bitcast, Args::from_slice(&[value]));
                    return true;
                }
            }
        }
        (Op::Store(_), Effect::Write(place)) => Some((place, func[inst].args[1])),
        _ => None,
    };
    if entry.is_some_and(|entry| contents.contains(&entry)) {
        return false;
    } else if !matches!(effect, Effect::Read(_)) {
        contents.retain(|(place, _)| !memory.changes(&effect, place));
    }
    contents.extend(entry);
    if contents.len() > REMEMBERED {
        contents.remove(0);
    }
    true
}

fn same_bytes(a: &Place, b: &Place) -> bool {
    let bytes = |place: &Place| place.exact.map(|(base, offset, ty)| (base, offset, ty.bytes()));
    bytes(a) == bytes(b)
}

/// Drops each store that a later one in the block repeats before anything could read it.
fn remove_overwritten(func: &Function, memory: &Memory, insts: &mut Vec<Value>) {
    let mut doomed = Vec::<Place>::new();
    insts.reverse();
    insts.retain(|&inst| {
        match (func[inst].op, memory.effect(func, inst)) {
            (_, Effect::None) => {}
            (Op::Store(_), Effect::Write(place)) => {
                if doomed.iter().any(|later| same_bytes(later, &place)) {
                    return false;
                } else if doomed.len() == REMEMBERED {
                    doomed.remove(0);
                }
                doomed.push(place);
            }
            (_, effect) => doomed.retain(|place| !memory.observes(&effect, place)),
        }
        true
    });
    insts.reverse();
}

//! Keeps work out of a loop that only the code after it needs. Loops that test at their end, as all
//! do that LLVM has optimised, gather such work.

use super::edit::Flow;
use crate::ir::cfg::Cfg;
use crate::ir::loops::Loop;
use crate::ir::{Block, Builder, Exit, Function, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// Takes the selection of why it ended out of a loop that counts its trips until its data says stop.
///
/// The counter's test is put off to the next trip, which needs a loop without effects. The result then
/// depends on counters alone, which lanes share.
pub fn postpone_counter_tests(func: &mut Function) {
    let cfg = Cfg::new(func);
    let homes = func.homes(&cfg.order);
    let mut escaping = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in &cfg.order {
        let own = func[block].exit.edges().iter().filter(|edge| edge.to != block);
        let passed =
            own.flat_map(|edge| &edge.args).copied().filter(|&arg| homes[arg] == block.into());
        for value in func.uses(block).filter(|&value| homes[value] != block.into()).chain(passed) {
            homes[value].expand().inspect(|&home| escaping[home].push(value));
        }
    }
    for &block in &cfg.order {
        if let [result, ref others @ ..] = escaping[block][..]
            && others.iter().all(|&other| other == result)
        {
            postpone(func, &cfg, block, result);
        }
    }
}

/// `result` is all that `block` gives to other blocks.
fn postpone(func: &mut Function, cfg: &Cfg, block: Block, result: Value) -> Option<()> {
    let Exit::Branch(on, edges) = &func[block].exit else { return None };
    let stays = edges.iter().position(|edge| edge.to == block)?;
    let (on, data) = (*on, &func[block]);
    let [a, b] =
        *func[on].args.first_chunk().filter(|_| func[on].op == [Op::And, Op::Or][stays])?;
    let [test, if_true, if_false] =
        *func[result].args.first_chunk().filter(|_| func[result].op == Op::Select)?;
    let counted = if test == a { b } else { (test == b).then_some(a)? };

    let steps = data.params.iter().zip(&edges[stays].args);
    let is_counter = |&(&now, &next): &(&Value, &Value)| {
        func[next].op == Op::Add
            && func[next].args[0] == now
            && func.as_const(func[next].args[1]).is_some()
    };
    let counters: FxHashSet<_> =
        steps.filter(is_counter).flat_map(|(&now, &next)| [now, next]).collect();
    let is_shared = |value: &Value| {
        counters.contains(value) || !data.params.contains(value) && !data.insts.contains(value)
    };
    let is_used_inside = |value| {
        func.uses(block).filter(|&used| used == value).count()
            > edges[1 - stays].args.iter().filter(|&&arg| arg == value).count()
    };
    let is_suited = matches!(func[counted].op, Op::ICmp(_))
        && func[counted].args.iter().chain([&if_true, &if_false]).all(is_shared)
        && data.insts.iter().all(|&inst| func[inst].op.is_pure())
        && edges[1 - stays].to != block
        && !is_used_inside(result);
    is_suited.then_some(())?;

    let ty = func[result].ty;
    let (was_counted, late) = (func.add_param(block, Type::BOOL), func.add_param(block, ty));
    let (passing, unset) = (func.constant(Type::BOOL, (stays == 0).into()), func.constant(ty, 0));
    for &(from, index) in &cfg.preds[block] {
        let given =
            if from == block { [counted, [if_true, if_false][stays]] } else { [passing, unset] };
        func[from].exit.edges_mut()[index].args.extend(given);
    }
    let arms = if stays == 0 { [if_false, late] } else { [late, if_true] };
    func[result].args = [was_counted, arms[0], arms[1]][..].into();
    let (op, pos) = (func[on].op, func[on].pos);
    let both = Builder { func, block, pos }.binary(op, test, was_counted);
    if let Exit::Branch(on, _) = &mut func[block].exit {
        *on = both;
    }
    Some(())
}

/// Moves before a shaped loop what is the same on every trip and is used after it. Were it to leave
/// through an exit's parameter, it would seem to depend on the trip on which each lane left.
pub fn hoist_escaping_invariants(func: &mut Function, flow: &Flow) {
    let Flow { cfg, loops, .. } = flow;
    let mut homes = func.homes(&cfg.order);
    let mut needed = SecondaryMap::<Value, bool>::new();
    for &block in &cfg.order {
        for value in func.uses(block) {
            let home = homes[value].expand().and_then(|home| loops.innermost(home));
            needed[value] |= home.is_some_and(|this| !loops.contains(this, block));
        }
    }
    let mut invariant_in = SecondaryMap::<Value, Option<Loop>>::new();
    for (this, data) in &loops.all {
        let mut invariants = Vec::new();
        for &value in data.blocks.iter().flat_map(|&block| &func[block].insts) {
            let is_fixed = |&arg: &Value| {
                invariant_in[arg] == Some(this)
                    || homes[arg].expand().is_none_or(|home| !loops.contains(this, home))
            };
            if func[value].op.is_pure() && func[value].args.iter().all(is_fixed) {
                invariant_in[value] = Some(this);
                invariants.push(value);
            }
        }
        for &value in invariants.iter().rev() {
            let is_needed = needed[value];
            func[value].args.iter().for_each(|&arg| needed[arg] |= is_needed);
        }
        let preheader = flow.preheader(this);
        for value in invariants.into_iter().filter(|&value| needed[value]) {
            homes[value] = preheader.into();
            func[preheader].insts.push(value);
        }
        for &block in &data.blocks {
            func[block].insts.retain(|&value| homes[value] == block.into());
        }
    }
}

//! Turns mutable variables into SSA values.
//!
//! A variable gets a parameter in those blocks of its definitions' iterated dominance frontier
//! where it is live (Cytron and others). One walk down the dominator tree then renames it.

use super::cfg::{Cfg, Dominators};
use super::{Block, Function, Op, Value, Var};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

type Blocks = SmallVec<[Block; 4]>;

#[derive(Clone, Default)]
struct Mentions {
    sets: Blocks,
    /// The blocks that read the variable before they set it.
    gets: Blocks,
}

/// Removes every `Get` and `Set`. A variable that was never set reads as `Undef`.
pub fn resolve(func: &mut Function) {
    if func.vars.is_empty() {
        return;
    }
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let merged = place_params(func, &cfg, &dominators);

    let vars = std::mem::take(&mut func.vars);
    let mut current = SecondaryMap::<Var, PackedOption<Value>>::with_capacity(vars.len());
    let mut read = SecondaryMap::<Value, PackedOption<Value>>::with_capacity(func.values.len());
    let mut undo = Vec::<(Block, Var, PackedOption<Value>)>::new();
    for block in dominators.in_preorder(&cfg) {
        while let Some((_, var, old)) = undo.pop_if(|top| !dominators.dominates(top.0, block)) {
            current[var] = old;
        }
        for &var in &merged[block] {
            undo.push((block, var, current[var]));
            current[var] = func.add_param(block, vars[var]).into();
        }
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| {
            for arg in &mut func[inst].args {
                *arg = read[*arg].expand().unwrap_or(*arg);
            }
            match func[inst].op {
                Op::Get(var) if current[var].is_none() => read[inst] = func.undef(vars[var]).into(),
                Op::Get(var) => read[inst] = current[var],
                Op::Set(var) => {
                    undo.push((block, var, current[var]));
                    current[var] = func[inst].args[0].into();
                }
                _ => return true,
            }
            false
        });
        func[block].insts = insts;
        func[block].exit.map_uses(|value| read[value].expand().unwrap_or(value));
        for index in 0..func[block].exit.edges().len() {
            for &var in &merged[func[block].exit.edges()[index].to] {
                let value = current[var].expand().unwrap_or_else(|| func.undef(vars[var]));
                func[block].exit.edges_mut()[index].args.push(value);
            }
        }
    }
}

/// The variables for which each block needs a parameter.
fn place_params(
    func: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
) -> SecondaryMap<Block, Vec<Var>> {
    let frontiers = frontiers(cfg, dominators);
    let mut merged = SecondaryMap::<Block, Vec<Var>>::new();
    let mut sets = SecondaryMap::<Block, PackedOption<Var>>::with_capacity(func.blocks.len());
    let mut live = sets.clone();
    let mut work = Vec::new();
    for (var, mentions) in mentions(func, cfg).iter() {
        let reaches = |set, get| set != get && dominators.dominates(set, get);
        match mentions.sets[..] {
            [] => continue,
            [only] if mentions.gets.iter().all(|&get| reaches(only, get)) => continue,
            _ => {}
        }
        for &block in &mentions.sets {
            sets[block] = var.into();
        }
        work.extend(&mentions.gets);
        while let Some(block) = work.pop() {
            if std::mem::replace(&mut live[block], var.into()) != var.into() {
                let sources = cfg.preds[block].iter().map(|&(from, _)| from);
                work.extend(sources.filter(|&from| sets[from] != var.into()));
            }
        }
        work.extend(&mentions.sets);
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                if live[join] == var.into() && merged[join].last() != Some(&var) {
                    merged[join].push(var);
                    work.push(join);
                }
            }
        }
    }
    merged
}

fn mentions(func: &Function, cfg: &Cfg) -> SecondaryMap<Var, Mentions> {
    let mut all = SecondaryMap::<Var, Mentions>::with_capacity(func.vars.len());
    for &block in &cfg.order {
        let lacks = |blocks: &Blocks| blocks.last() != Some(&block);
        for &inst in &func[block].insts {
            match func[inst].op {
                Op::Set(var) if lacks(&all[var].sets) => all[var].sets.push(block),
                Op::Get(var) if lacks(&all[var].sets) && lacks(&all[var].gets) => {
                    all[var].gets.push(block);
                }
                _ => {}
            }
        }
    }
    all
}

fn frontiers(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, Blocks> {
    let mut frontiers = SecondaryMap::<Block, Blocks>::new();
    for &join in &cfg.order {
        for &(mut block, _) in &cfg.preds[join] {
            while Some(block) != dominators.parent(join) && frontiers[block].last() != Some(&join) {
                frontiers[block].push(join);
                block = dominators.parent(block).unwrap();
            }
        }
    }
    frontiers
}

#[cfg(test)]
mod tests {
    use super::resolve;
    use crate::ir::text::check;

    #[test]
    fn only_live_variables_become_parameters() {
        check(
            resolve,
            "var0: i32; var1: i32; b0(v0: bool): set.0 1:i32; branch v0, b1, b2
             b1: set.0 2:i32; set.1 3:i32; jump b2
             b2: v1: i32 = get.0; return v1",
            "b0(v0: bool): branch v0, b1, b2(1:i32); b1: jump b2(2:i32); b2(v1: i32): return v1",
        );
    }

    #[test]
    fn a_cycle_with_two_entries_and_an_unset_path() {
        check(
            resolve,
            "var0: i32; b0(v0: bool): branch v0, b1(v0), b2
             b1(v1: bool): v2: i32 = get.0; v3 = add v2, 1; set.0 v3; jump b2
             b2: v4: i32 = get.0; branch v0, b1(false), b3
             b3: return v4",
            "b0(v0: bool): branch v0, b1(v0, undef:i32), b2(undef:i32)
             b1(v1: bool, v2: i32): v3 = add v2, 1; jump b2(v3)
             b2(v4: i32): branch v0, b1(false, v4), b3
             b3: return v4",
        );
    }
}

//! What the passes that reshape control flow share.

use crate::ir::cfg::{Cfg, Dominators};
use crate::ir::loops::Loops;
use crate::ir::{Block, Elem, Function, Op, Pos, Type, Value, Var, eval};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

/// A snapshot of a function's blocks and loops.
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        Self { loops: Loops::new(&cfg, &dominators), cfg, dominators }
    }
}

/// Whether an edge leads back to `block`: in a reducible graph, whether it heads a loop.
pub fn closes_cycle(cfg: &Cfg, block: Block) -> bool {
    cfg.preds[block].iter().any(|&(from, _)| cfg.rank[from] >= cfg.rank[block])
}

/// Roughly how many simple instructions one lane's worth of `value` takes.
pub fn cost(func: &Function, value: Value) -> u32 {
    let inst = &func[value];
    match inst.op {
        Op::PtrAdd if func.as_const(inst.args[1]).is_some() => 0,
        Op::Bitcast | Op::WorkItem(..) | Op::Image(_) | Op::Extract(_) => 0,
        Op::FDiv | Op::Sqrt | Op::MulHiS | Op::MulHiU => 4,
        Op::DivS | Op::DivU | Op::RemS | Op::RemU if inst.ty.elem == Elem::I64 => 40,
        Op::DivS | Op::DivU | Op::RemS | Op::RemU => 20,
        Op::Host(_) => 100,
        _ => 1,
    }
}

/// The bits of a scalar instruction, if what `known` says of its operands decides them.
pub fn evaluate(
    func: &Function,
    value: Value,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    let inst = &func[value];
    let from = func[*inst.args.first()?].ty;
    if inst.ty.is_vector() || from.is_vector() || inst.args.len() > 3 || !inst.op.is_pure() {
        return None;
    }
    let operand = |&arg: &Value| func.as_const(arg).or_else(|| known(arg));
    let [a, b, c] = [0, 1, 2].map(|k| inst.args.get(k).map_or(Some(0), operand));
    let decisive = |bits| [a, b].contains(&Some(bits)).then_some(bits);
    let partial = match inst.op {
        Op::Select => return if a? != 0 { b } else { c },
        Op::And => decisive(0),
        Op::Or => decisive(inst.ty.elem.ones()),
        _ => None,
    };
    partial.or_else(|| eval::scalar(inst.op, inst.ty.elem, from.elem, [a?, b?, c?]))
}

/// Passes a value through a variable wherever `crosses(its block, a user's block)`, so that blocks
/// can be copied and edges moved until `ssa::resolve`. Returns each variable with its value's block.
pub fn demote(
    func: &mut Function,
    blocks: &[Block],
    crosses: impl Fn(Block, Block) -> bool,
) -> Vec<(Var, Block)> {
    let homes = func.homes(blocks);
    let mut vars = SecondaryMap::<Value, PackedOption<Var>>::new();
    let mut demoted = Vec::new();
    for &block in blocks {
        let home = |value: Value| homes[value].expand().filter(|&home| home != block);
        let mut wanted: Vec<_> = func
            .uses(block)
            .filter(|&value| home(value).is_some_and(|home| crosses(home, block)))
            .collect();
        if wanted.is_empty() {
            continue;
        }
        wanted.sort_unstable();
        wanted.dedup();
        let mut gets = Vec::new();
        for &value in &wanted {
            let (ty, home) = (func[value].ty, homes[value].unwrap());
            if vars[value].is_none() {
                let var = func.vars.push(ty);
                let set = set(func, var, value);
                func[home].insts.push(set);
                vars[value] = var.into();
                demoted.push((var, home));
            }
            gets.push(get(func, vars[value].unwrap()));
        }
        func.map_uses(block, |value| wanted.binary_search(&value).map_or(value, |at| gets[at]));
        func[block].insts.splice(0..0, gets);
    }
    demoted
}

/// A `Get` that stands in no block yet.
pub fn get(func: &mut Function, var: Var) -> Value {
    func.create(Op::Get(var), func.vars[var], &[], Pos::default())
}

/// A `Set` that stands in no block yet.
pub fn set(func: &mut Function, var: Var, value: Value) -> Value {
    func.create(Op::Set(var), Type::VOID, &[value], Pos::default())
}

/// Copies `blocks`, which are in reverse postorder, and returns the copies. Edges among them lead
/// to the copies, but for those to the first.
pub fn duplicate(func: &mut Function, blocks: &[Block]) -> Vec<Block> {
    let copies: Vec<_> = blocks.iter().map(|_| func.add_block()).collect();
    let targets: FxHashMap<_, _> = blocks.iter().zip(&copies).skip(1).collect();
    let mut values = FxHashMap::default();
    for (&block, &copy) in blocks.iter().zip(&copies) {
        let mut data = func[block].clone();
        for value in data.params.iter_mut().chain(&mut data.insts) {
            let twin = func.values.push(func[*value].clone());
            values.insert(std::mem::replace(value, twin), twin);
        }
        for edge in data.exit.edges_mut() {
            edge.to = targets.get(&edge.to).map_or(edge.to, |&&to| to);
        }
        func[copy] = data;
        func.map_uses(copy, |value| values.get(&value).copied().unwrap_or(value));
    }
    copies
}

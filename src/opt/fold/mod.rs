//! Folding, algebra and value numbering, in one walk down the dominator tree.
//!
//! Each instruction is offered to the rules, which answer with a value that they build through
//! [`Folder::emit`], so that what they build is simplified in its turn.

mod compare;
mod convert;
mod divide;
mod float;
mod integer;
mod known;
mod memory;
mod ranges;
mod vector;

use super::Context;
use crate::ir::cfg::{Cfg, Dominators};
use crate::ir::{Args, Block, Exit, FloatCmp, Function, IntCmp, Op, Pos, Space, Type, Value, eval};
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use known::Known;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How deep rules may call on each other, and how often for one instruction.
const MAX_DEPTH: u32 = 12;
const MAX_STEPS: u32 = 256;

#[derive(Clone, Default)]
struct Notes {
    replacement: PackedOption<Value>,
    home: PackedOption<Block>,
    known: Option<Known>,
    uses: u32,
    /// It is a term of an address.
    indexes: bool,
}

struct Folder<'a> {
    func: &'a mut Function,
    context: &'a Context<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    notes: SecondaryMap<Value, Notes>,
    numbered: FxHashMap<(Op, Type, Args), Value>,
    /// What to restore on leaving the part of the tree in which a condition holds.
    assumptions: Vec<(Block, Value, Option<Known>)>,
    block: Block,
    pos: Pos,
    /// The instruction being folded is a term of an address.
    indexing: bool,
    depth: u32,
    steps: u32,
}

/// Returns whether a branch was decided, after which another walk may find more.
pub fn fold(func: &mut Function, context: &Context) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let mut folder = Folder {
        notes: count_uses(func, &cfg),
        numbered: FxHashMap::with_capacity_and_hasher(func.values.len().min(4096), <_>::default()),
        assumptions: Vec::new(),
        block: func.entry,
        pos: Pos::default(),
        indexing: false,
        depth: 0,
        steps: 0,
        func,
        context,
        cfg: &cfg,
        dominators: &dominators,
    };
    // The edges that can be taken, as bits; those of a block not yet seen all can.
    let mut taken = SecondaryMap::<Block, u8>::with_default(0b11);
    let mut decided = Vec::new();
    for block in dominators.in_preorder(&cfg) {
        let live = |&(from, index): &(Block, usize)| taken[from] >> index & 1 != 0;
        let edges: SmallVec<[_; 4]> = cfg.preds[block].iter().copied().filter(live).collect();
        let entered = edges.iter().any(|&(from, _)| !dominators.dominates(block, from));
        if dominators.parent(block).is_some_and(|parent| !entered || taken[parent] == 0) {
            taken[block] = 0;
            continue;
        }
        folder.enter(block, &edges);
        for inst in std::mem::take(&mut folder.func[block].insts) {
            folder.visit(inst);
        }
        if let Some(index) = folder.leave() {
            taken[block] = 1 << index;
            decided.push((block, index));
        }
    }
    for &block in &cfg.order {
        if let Exit::Branch(on, _) = folder.func[block].exit
            && taken[block] == 0b11
            && let Some(plain) = folder.negated(on)
            && let Exit::Branch(on, edges) = &mut folder.func[block].exit
        {
            *on = plain;
            edges.swap(0, 1);
        }
    }
    for &(block, index) in &decided {
        func[block].exit = Exit::Jump(func[block].exit.edges()[index].clone());
    }
    !decided.is_empty()
}

fn count_uses(func: &Function, cfg: &Cfg) -> SecondaryMap<Value, Notes> {
    use Op::*;
    let mut notes = SecondaryMap::<Value, Notes>::new();
    notes.resize(func.values.len());
    for &block in cfg.order.iter().rev() {
        for value in func[block].exit.uses() {
            notes[value].uses += 1;
        }
        for &value in func[block].insts.iter().rev() {
            let inst = &func[value];
            let linear = matches!(inst.op, Add | Sub | Mul | Shl | Or | SExt | ZExt | Narrow);
            let indexes = inst.op == PtrAdd || linear && notes[value].indexes;
            for &arg in &inst.args {
                notes[arg].uses += 1;
                notes[arg].indexes |= indexes;
            }
        }
    }
    notes
}

fn commutes(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Mul | MulHiS | MulHiU | And | Or | Xor | MinS | MinU | MaxS | MaxU)
        || matches!(op, FAdd | FMul | Fma | ICmp(IntCmp::Eq | IntCmp::Ne))
        || matches!(op, FCmp(FloatCmp::Eq | FloatCmp::Ne | FloatCmp::Unordered))
}

fn key(op: Op, ty: Type, args: &[Value]) -> (Op, Type, Args) {
    let mut args = Args::from_slice(args);
    if commutes(op) && args[0] > args[1] {
        args.swap(0, 1);
    }
    (op, ty, args)
}

impl Folder<'_> {
    /// Starts on a block that only `edges` lead to.
    fn enter(&mut self, block: Block, edges: &[(Block, usize)]) {
        self.block = block;
        let expired = |top: &mut (Block, _, _)| !self.dominators.dominates(top.0, block);
        while let Some((_, value, known)) = self.assumptions.pop_if(expired) {
            self.notes[value].known = known;
        }
        let mut entries = edges.iter().filter(|edge| !self.dominators.dominates(block, edge.0));
        if let (Some(&(from, index)), None) = (entries.next(), entries.next())
            && self.cfg.rank[from] < self.cfg.rank[block]
            && let Exit::Branch(on, _) = self.func[from].exit
        {
            self.assume(on, index == 0, 0);
        }
        for place in 0..self.func[block].params.len() {
            let param = self.func[block].params[place];
            match self.sole_argument(place, edges) {
                Some(only) => self.replace(param, only),
                None => self.notes[param].known = self.param_range(place, edges),
            }
        }
        for &param in &self.func[block].params {
            self.notes[param].home = block.into();
        }
    }

    fn argument(&self, (from, index): (Block, usize), place: usize) -> Value {
        self.current(self.func[from].exit.edges()[index].args[place])
    }

    /// The one value, besides `Undef` and itself, that a parameter receives.
    fn sole_argument(&self, place: usize, edges: &[(Block, usize)]) -> Option<Value> {
        let param = self.func[self.block].params[place];
        let all = edges.iter().map(|&edge| self.argument(edge, place)).filter(|&arg| arg != param);
        let mut defined = all.clone().filter(|&arg| self.op(arg) != Op::Undef);
        let only = defined.next().or_else(|| all.clone().next())?;
        let usable = self.available(only) || all.clone().all(|arg| arg == only) && self.seen(only);
        (usable && defined.all(|arg| arg == only)).then_some(only)
    }

    fn seen(&self, value: Value) -> bool {
        self.op(value).is_floating() || self.notes[value].home.is_some()
    }

    fn available(&self, value: Value) -> bool {
        let above = |home| self.dominators.dominates(home, self.block);
        self.op(value).is_floating() || self.notes[value].home.expand().is_some_and(above)
    }

    /// Finishes a block. Returns the edge that its branch always takes.
    fn leave(&mut self) -> Option<usize> {
        let mut exit = std::mem::replace(&mut self.func[self.block].exit, Exit::Return(None));
        exit.map_uses(|value| self.current(value));
        let decided = match exit {
            Exit::Branch(on, _) if self.op(on) == Op::Undef => Some(1),
            Exit::Branch(on, _) => self.truth(on).map(|truth| usize::from(!truth)),
            _ => None,
        };
        self.func[self.block].exit = exit;
        decided
    }

    fn current(&self, value: Value) -> Value {
        self.notes[value].replacement.expand().unwrap_or(value)
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.notes[old].replacement = new.into();
        self.notes[new].uses = self.notes[new].uses.saturating_add(self.notes[old].uses);
    }

    fn visit(&mut self, value: Value) {
        let inst = &self.func[value];
        let (op, ty) = (inst.op, inst.ty);
        let args: Args = inst.args.iter().map(|&arg| self.current(arg)).collect();
        (self.pos, self.indexing, self.steps) = (inst.pos, self.notes[value].indexes, 0);
        let result = self.build(op, ty, args, Some(value));
        if result != value {
            self.replace(value, result);
        }
    }

    /// The simplest value that computes this.
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.build(op, ty, Args::from_slice(args), None)
    }

    fn build(&mut self, op: Op, ty: Type, mut args: Args, original: Option<Value>) -> Value {
        for arg in &mut args {
            *arg = self.constant_if_known(*arg);
        }
        if commutes(op) && self.is_const(args[0]) {
            args.swap(0, 1);
        }
        if let Some(constant) = self.evaluate(op, ty, &args) {
            return constant;
        }
        let known = self.range(op, ty, &args);
        if let Some(bits) = known.and_then(|known| known.constant(ty.elem)) {
            return self.func.constant(ty, bits);
        }
        self.depth += 1;
        self.steps += 1;
        let spent = self.depth > MAX_DEPTH || self.steps > MAX_STEPS;
        let rewritten = if spent { None } else { self.rewrite(op, ty, &args) };
        self.depth -= 1;

        let fixed = matches!(op, Op::Load(at) if at.space == Space::Constant && !at.volatile);
        let numbered = op.is_pure() || fixed;
        let earlier = || if numbered { self.lookup(op, ty, &args) } else { None };
        if let Some(value) = rewritten.or_else(earlier) {
            if let Some(known) = known {
                self.refine(value, known);
            }
            return value;
        }
        let value = original.unwrap_or_else(|| self.func.create(op, ty, &[], self.pos));
        if numbered {
            self.numbered.insert(key(op, ty, &args), value);
        }
        self.func[value].args = args;
        self.func[self.block].insts.push(value);
        (self.notes[value].home, self.notes[value].known) = (self.block.into(), known);
        value
    }

    fn lookup(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        self.numbered.get(&key(op, ty, args)).copied().filter(|&value| self.available(value))
    }

    /// Computes an operation on constants, for which `Undef` is as good as 0.
    fn evaluate(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let undefined = |&arg: &Value| self.op(arg) == Op::Undef;
        let from = self.ty(*args.first()?);
        if !args.iter().all(|arg| self.is_const(*arg) || undefined(arg)) || !op.is_pure() {
            return None;
        }
        let moves =
            matches!(op, Op::Bitcast | Op::Splat | Op::Build | Op::Extract(_) | Op::Shuffle(_));
        if moves && args.iter().all(undefined) {
            return Some(self.func.undef(ty));
        }
        let lanes = |&arg: &Value| {
            let lane = |lane| self.func.lane_const(arg, lane).unwrap_or(0);
            (0..self.ty(arg).lanes.into()).map(lane).collect()
        };
        let args: SmallVec<[eval::Lanes; 3]> = args.iter().map(lanes).collect();
        let result = eval::vector(self.func, op, ty, from, &args)?;
        Some(self.func.constant_lanes(ty, &result))
    }

    fn rewrite(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        use Op::*;
        match op {
            Add | Sub | Mul | PtrAdd => self.arithmetic(op, args[0], args[1]),
            And | Or | Xor => self.logic(op, args[0], args[1]),
            Shl | ShrS | ShrU | Rotl => self.shift(op, args[0], args[1]),
            DivS | DivU | RemS | RemU => self.divide(op, args[0], args[1]),
            MinS | MinU | MaxS | MaxU => self.extremum(op, args[0], args[1]),
            Abs => (self.known(args[0]).min >= 0).then_some(args[0]),
            ICmp(cmp) => self.compare(cmp, args[0], args[1]),
            Select => self.select(args[0], args[1], args[2]),
            ZExt | SExt => self.extend(op, ty, args[0]),
            Narrow => self.narrow(ty, args[0]),
            SToF | UToF => self.int_to_float(op, ty, args[0]),
            Bitcast => self.bitcast(ty, args[0]),
            FConvert => self.float_to_float(ty, args[0]),
            FAdd | FSub | FMul | FDiv | Fma | FNeg | FAbs | FCmp(_) => self.float(op, ty, args),
            Build | Extract(_) | Shuffle(_) => self.rearrange(op, ty, args),
            Any | All => self.reduce(op, args[0]),
            _ if op.access().is_some() => self.access(op, ty, args),
            _ => None,
        }
    }

    fn op(&self, value: Value) -> Op {
        self.func[value].op
    }

    fn ty(&self, value: Value) -> Type {
        self.func[value].ty
    }

    fn is_const(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Const(_) | Op::Lanes(_))
    }

    fn is_zero(&self, value: Value) -> bool {
        self.op(value) == Op::Const(0)
    }

    fn is_ones(&self, value: Value) -> bool {
        self.op(value) == Op::Const(self.ty(value).elem.ones())
    }

    fn used_once(&self, value: Value) -> bool {
        self.notes[value].uses <= 1
    }

    /// The operands of `value`, if `op` makes it.
    fn made_by<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        let inst = &self.func[value];
        (inst.op == op).then(|| std::array::from_fn(|k| inst.args[k]))
    }

    /// The same, if the second operand is one constant in every lane.
    fn with_const(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        let [a, b] = self.made_by(op, value)?;
        Some((a, self.func.as_const(b)?))
    }

    fn negated(&self, value: Value) -> Option<Value> {
        self.made_by(Op::Xor, value).filter(|&[_, b]| self.is_ones(b)).map(|[a, _]| a)
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a), &[a, b])
    }

    fn binary_const(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.func.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    fn not(&mut self, a: Value) -> Value {
        self.binary_const(Op::Xor, a, u64::MAX)
    }
}

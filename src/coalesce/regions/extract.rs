//! Copies a region into a function of its own, which fetches what was kept for it, and at each cut
//! keeps what the next region needs.

use super::kept::{Kept, Stored, stored_type};
use super::{Cuts, Region, Succession, Uniform};
use crate::coalesce::arena::{self, Frame, region};
use crate::coalesce::flow::Order;
use crate::coalesce::rewrite::{import, import_floating};
use crate::ir::{
    Access, Args, Block, Builder, Edge, Elem, Exit, Function, IntCmp, Op, Type, Value, Var, ssa,
};

use rustc_hash::{FxHashMap, FxHashSet};

pub struct Plan<'a> {
    pub func: &'a Function,
    pub order: &'a Order,
    pub cuts: &'a Cuts,
    pub kept: &'a Kept,
    pub succession: Succession,
}

struct Copier<'a, 'f> {
    plan: &'a Plan<'a>,
    out: Builder<'f>,
    frame: Frame,
    values: FxHashMap<Value, Value>,
    /// For the values that a loop makes anew after they were fetched.
    vars: FxHashMap<Value, Var>,
    /// What was fetched from each place, given as whether it is uniform and its offset.
    fetched: FxHashMap<(bool, u64), Value>,
    /// Stores that are idle if the last operand of the second value turns out to be the third.
    stores_back: Vec<[Value; 3]>,
    next: Vec<Option<usize>>,
}

impl Plan<'_> {
    pub fn extract(&self, start: Block) -> Region {
        let mut func = Function::new(&self.func.name, &[Type::I64; Frame::PARAMS], Type::VOID);
        let (frame, entry) = (Frame::of(func.params()), func.entry);
        let mut copier = Copier {
            plan: self,
            out: Builder::new(&mut func, entry),
            frame,
            values: self.func.params().iter().copied().zip(frame.values()).collect(),
            vars: FxHashMap::default(),
            fetched: FxHashMap::default(),
            stores_back: vec![],
            next: vec![],
        };
        let blocks = self.blocks(start);
        let uniforms = copier.fetch(self.cuts[start].unwrap());
        copier.copy(&blocks);
        let Copier { stores_back, next, .. } = copier;

        ssa::resolve(&mut func);
        let is_idle = |&&[_, user, fetched]: &&[Value; 3]| func[user].args.last() == Some(&fetched);
        let idle: FxHashSet<_> = stores_back.iter().filter(is_idle).map(|entry| entry[0]).collect();
        func.blocks.values_mut().for_each(|block| block.insts.retain(|inst| !idle.contains(inst)));
        // A region that starts inside a loop may come to a cycle of it by two ways.
        crate::opt::make_reducible(&mut func);
        crate::coalesce::normalise(&mut func);
        Region { func, uniforms, next }
    }

    /// The region's blocks, each after one of its predecessors and so after its dominators.
    fn blocks(&self, start: Block) -> Vec<Block> {
        let (mut blocks, mut seen, mut done) = (vec![start], FxHashSet::default(), 0);
        while let Some(&block) = blocks.get(done) {
            blocks.extend(
                self.func[block]
                    .exit
                    .successors()
                    .filter(|&to| self.cuts[to].is_none() && seen.insert(to)),
            );
            done += 1;
        }
        blocks
    }
}

impl Copier<'_, '_> {
    fn value(&mut self, value: Value) -> Value {
        match self.vars.get(&value) {
            Some(&var) => self.out.get(var),
            None if self.plan.func[value].op.is_floating() => {
                import_floating(self.plan.func, self.out.func, value)
            }
            None => self.values[&value],
        }
    }

    fn define(&mut self, old: Value, new: Value) {
        match self.vars.get(&old) {
            Some(&var) => self.out.set(var, new),
            None => _ = self.values.insert(old, new),
        }
    }

    fn copy_inst(&mut self, value: Value) {
        let inst = &self.plan.func[value];
        let args: Args = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let op = import(self.plan.func, self.out.func, inst.op);
        self.out.pos = inst.pos;
        let new = self.out.inst(op, inst.ty, &args);
        self.define(value, new);
    }

    fn place(&mut self, once: bool, offset: u64, ty: Type) -> (Access, Value) {
        self.out.pos = Default::default();
        if once {
            return (
                arena::access(region::KEPT_ONCE),
                self.out.offset(self.frame.worker, offset as i64),
            );
        }
        (
            arena::access(region::KEPT_PER_ITEM),
            self.frame.element(&mut self.out, offset, ty.bytes().into()),
        )
    }

    fn store_number(&mut self, once: bool, offset: u64, number: i64) {
        let (access, address) = self.place(once, offset, Type::I32);
        let number = self.out.int(Type::I32, number);
        self.out.store(access, address, number);
    }

    fn fetch(&mut self, region: usize) -> Vec<Uniform> {
        if let (Succession::Flagged { states, .. }, 1..) = (self.plan.succession, region) {
            let (access, address) = self.place(false, states, Type::I32);
            let state = self.out.load(Type::I32, access, address);
            let here = self.out.icmp_const(IntCmp::Eq, state, region as i64);
            let [body, elsewhere] = [(); 2].map(|()| self.out.func.add_block());
            self.out.branch(here, body, elsewhere);
            self.out.block = body;
        }
        let mut uniforms = vec![];
        for &Stored { value, offset, shape } in &self.plan.kept.stored[region] {
            let own_type = self.plan.func[value].ty;
            let ty = stored_type(own_type);
            let mut new = if shape.is_uniform() {
                let shape =
                    if ty == own_type { shape } else { crate::coalesce::shape::Shape::UNIFORM };
                uniforms.push(Uniform { offset, ty, shape });
                self.out.func.add_param(self.out.func.entry, ty)
            } else {
                let (access, address) = self.place(false, offset, ty);
                self.out.load(ty, access, address)
            };
            if own_type.elem == Elem::Bool {
                new = self.out.icmp_const(IntCmp::Ne, new, 0);
            }
            self.fetched.insert((shape.is_uniform(), offset), new);
            self.define(value, new);
        }
        self.plan.kept.recomputed[region].iter().for_each(|&value| self.copy_inst(value));
        uniforms
    }

    fn copy(&mut self, blocks: &[Block]) {
        let (func, cfg) = (self.plan.func, &self.plan.order.cfg);
        let mut copies = FxHashMap::from_iter([(blocks[0], self.out.block)]);
        copies.extend(blocks[1..].iter().map(|&block| (block, self.out.func.add_block())));
        let params = blocks[1..].iter().flat_map(|&block| &func[block].params);
        for value in params.chain(blocks.iter().flat_map(|&block| &func[block].insts)) {
            if let Some(fetched) = self.values.remove(value) {
                let var = self.out.func.vars.push(func[*value].ty);
                self.out.set(var, fetched);
                self.vars.insert(*value, var);
            }
        }
        // A block with one way in needs no parameters, which would hide that a value is unchanged.
        let only_edge = |block: Block| {
            let mut inside = cfg.preds[block].iter().filter(|(from, _)| copies.contains_key(from));
            let &(from, edge) = inside.next().filter(|_| inside.next().is_none())?;
            Some(&func[from].exit.edges()[edge])
        };
        for &block in blocks {
            self.out.block = copies[&block];
            if block != blocks[0] {
                let new: Args = match only_edge(block) {
                    Some(edge) => edge.args.iter().map(|&arg| self.value(arg)).collect(),
                    None => func[block]
                        .params
                        .iter()
                        .map(|&old| self.out.func.add_param(copies[&block], func[old].ty))
                        .collect(),
                };
                func[block].params.iter().zip(new).for_each(|(&old, new)| self.define(old, new));
            }
            func[block].insts.iter().for_each(|&value| self.copy_inst(value));
            let edge = |this: &mut Self, edge: &Edge| match this.plan.cuts[edge.to] {
                Some(next) => this.leave_for(next, edge).into(),
                None if only_edge(edge.to).is_some() => copies[&edge.to].into(),
                None => Edge {
                    to: copies[&edge.to],
                    args: edge.args.iter().map(|&arg| this.value(arg)).collect(),
                },
            };
            self.out.func[copies[&block]].exit = match &func[block].exit {
                Exit::Jump(only) => Exit::Jump(edge(self, only)),
                Exit::Branch(condition, [a, b]) => {
                    Exit::Branch(self.value(*condition), [edge(self, a), edge(self, b)])
                }
                Exit::Return(_) => {
                    self.announce(None);
                    Exit::Return(None)
                }
            };
        }
    }

    /// A block that ends the region where `edge` leads to the next.
    fn leave_for(&mut self, next: usize, edge: &Edge) -> Block {
        let exit = self.out.func.add_block();
        let from = std::mem::replace(&mut self.out.block, exit);
        let params = self.plan.func[edge.to].params.iter().copied();
        let passed: FxHashMap<_, _> = params.zip(edge.args.iter().copied()).collect();
        for &Stored { value, offset, shape } in &self.plan.kept.stored[next] {
            let value = self.value(passed.get(&value).copied().unwrap_or(value));
            let ty = stored_type(self.out.ty(value));
            let bits = self.out.convert(Op::ZExt, ty.elem, value);
            let (access, address) = self.place(shape.is_uniform(), offset, ty);
            let store = self.out.inst(Op::Store(access), Type::VOID, &[address, bits]);
            if let Some(&fetched) = self.fetched.get(&(shape.is_uniform(), offset)) {
                self.stores_back.push([store, if bits == value { store } else { bits }, fetched]);
            }
        }
        self.announce(Some(next));
        self.out.block = from;
        exit
    }

    fn announce(&mut self, next: Option<usize>) {
        let index = self.next.iter().position(|&other| other == next).unwrap_or_else(|| {
            self.next.push(next);
            self.next.len() - 1
        });
        match self.plan.succession {
            // The choice starts as 0.
            Succession::Agreed { .. } if index == 0 => {}
            Succession::Agreed { choice } => self.store_number(true, choice, index as i64),
            Succession::Flagged { flags, states } => {
                self.store_number(false, states, next.map_or(-1, |next| next as i64));
                if let Some(next) = next {
                    self.store_number(true, flags + 4 * next as u64, 1);
                }
            }
        }
    }
}

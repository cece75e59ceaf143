//! A function: blocks of instructions, each of which is named by its value.

use super::{Op, Type};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "var");

/// An interned list of numbers: the lanes of a constant or of a shuffle.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct List(u32);
entity_impl!(List, "list");

pub type Args = SmallVec<[Value; 4]>;

/// A line of one of `Module::files`. Line 0 means none; inlined code without one takes its call's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos {
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    pub pos: Pos,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Args,
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        Self { to, args: Args::new() }
    }
}

/// Falling off a function's end, like unreachable code, is a `Return` of `Undef`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(Edge),
    /// On a scalar `Bool`: the first edge if it is true.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &mut [],
        }
    }

    pub fn successors(&self) -> impl Iterator<Item = Block> {
        self.edges().iter().map(|edge| edge.to)
    }

    /// The condition or result, then the edges' arguments.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let own = match *self {
            Self::Branch(value, _) | Self::Return(Some(value)) => Some(value),
            _ => None,
        };
        own.into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(value, _) | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub exit: Exit,
}

/// A private object that lives in memory, one per work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
}

/// Blocks that the entry does not reach, and values that no such block lists, are garbage.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub result: Type,
    /// No edge leads to it.
    pub entry: Block,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Inst>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub vars: PrimaryMap<Var, Type>,
    lists: PrimaryMap<List, Arc<[u64]>>,
    known_lists: FxHashMap<Arc<[u64]>, List>,
    known_floating: FxHashMap<(Op, Type), Value>,
}

impl Function {
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Self {
        let mut func = Self {
            name: name.into(),
            result,
            entry: Block(0),
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            vars: PrimaryMap::new(),
            lists: PrimaryMap::new(),
            known_lists: FxHashMap::default(),
            known_floating: FxHashMap::default(),
        };
        func.entry = func.add_block();
        for &ty in params {
            func.add_param(func.entry, ty);
        }
        func
    }

    pub fn params(&self) -> &[Value] {
        &self[self.entry].params
    }

    /// An empty block that returns.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData { params: vec![], insts: vec![], exit: Exit::Return(None) })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(Op::Param, ty, &[], Pos::default());
        self[block].params.push(param);
        param
    }

    /// An instruction that stands in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value], pos: Pos) -> Value {
        self.values.push(Inst { op, ty, args: Args::from_slice(args), pos })
    }

    /// The one value of this floating operation and type.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_floating());
        let inst = || Inst { op, ty, args: Args::new(), pos: Pos::default() };
        *self.known_floating.entry((op, ty)).or_insert_with(|| self.values.push(inst()))
    }

    /// The low bits of `bits` in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.elem.ones()), ty)
    }

    pub fn constant_lanes(&mut self, ty: Type, lanes: &[u64]) -> Value {
        let lanes: SmallVec<[u64; 16]> = lanes.iter().map(|bits| bits & ty.elem.ones()).collect();
        if lanes.iter().all(|&bits| bits == lanes[0]) {
            return self.constant(ty, lanes[0]);
        }
        let list = self.intern_list(&lanes);
        self.floating(Op::Lanes(list), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    pub fn intern_list(&mut self, items: &[u64]) -> List {
        if let Some(&list) = self.known_lists.get(items) {
            return list;
        }
        let items: Arc<[u64]> = items.into();
        let list = self.lists.push(items.clone());
        self.known_lists.insert(items, list);
        list
    }

    pub fn list(&self, list: List) -> &Arc<[u64]> {
        &self.lists[list]
    }

    /// The bits in every lane of `value`, if it is such a constant.
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits in one lane of `value`, if it is a constant.
    pub fn lane_const(&self, value: Value, lane: usize) -> Option<u64> {
        match self[value].op {
            Op::Lanes(list) => Some(self.lists[list][lane]),
            _ => self.as_const(value),
        }
    }

    /// Rewrites every operand in one block, those of its exit included.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block];
        for &inst in &data.insts {
            for arg in &mut self.values[inst].args {
                *arg = map(*arg);
            }
        }
        data.exit.map_uses(map);
    }

    /// Every operand in one block, those of its exit included.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self[block];
        data.insts.iter().flat_map(|&inst| self[inst].args.iter().copied()).chain(data.exit.uses())
    }

    /// The block that defines each value of `blocks`; floating values have none.
    pub fn homes(&self, blocks: &[Block]) -> SecondaryMap<Value, PackedOption<Block>> {
        let mut homes = SecondaryMap::with_capacity(self.values.len());
        for &block in blocks {
            for &value in self[block].params.iter().chain(&self[block].insts) {
                homes[value] = block.into();
            }
        }
        homes
    }

    /// Puts an empty block on the `index`th edge out of `from`. It takes over the arguments.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let middle = self.add_block();
        let edge = std::mem::replace(&mut self[from].exit.edges_mut()[index], middle.into());
        self[middle].exit = Exit::Jump(edge);
        middle
    }

    /// Moves the instructions from `at` on, and the exit, to a new block that `block` jumps to.
    pub fn split_block(&mut self, block: Block, at: usize) -> Block {
        let tail = self.add_block();
        self[tail].insts = self[block].insts.split_off(at);
        self[tail].exit = std::mem::replace(&mut self[block].exit, Exit::Jump(tail.into()));
        tail
    }
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

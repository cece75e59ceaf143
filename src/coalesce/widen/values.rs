//! A source value as scalars and vectors, and the instructions that compute them.

use super::{Parts, Widener};
use crate::coalesce::arena::NOWHERE;
use crate::coalesce::groups::access_groups;
use crate::coalesce::report::AccessKind;
use crate::coalesce::rewrite::{import, import_floating};
use crate::coalesce::shape::Shape;
use crate::coalesce::tile::Across;
use crate::ir::{Args, Block, Op, Query, Scope, Type, Value};
use smallvec::SmallVec;

impl Widener<'_, '_> {
    pub(super) fn shape(&self, value: Value) -> Shape {
        self.source.analysis.shape(self.src, value)
    }

    pub(super) fn is_flat(&self, value: Value) -> bool {
        self.source.analysis.shapes.is_flat(self.shape(value))
    }

    pub(super) fn dependence(&self, value: Value) -> Across {
        self.source.analysis.shapes.dependence(self.shape(value))
    }

    pub(super) fn lanes(&self) -> u8 {
        self.tile.lanes() as u8
    }

    pub(super) fn part_type(&self, value: Value) -> Type {
        let ty = self.src[value].ty;
        if self.shape(value).offsets.is_some() { ty } else { ty.with_lanes(self.lanes()) }
    }

    /// The pack's vector, or the scalar that its offsets are relative to.
    pub(super) fn part(&mut self, value: Value, pack: usize) -> Value {
        if self.src[value].op.is_floating() {
            return import_floating(self.src, self.out.func, value);
        }
        self.parts[value][pack]
    }

    /// What a work-item adds to its part; 0 in a vector.
    pub(super) fn offset(&self, value: Value, item: usize) -> i64 {
        self.shape(value)
            .offsets
            .map_or(0, |pattern| self.source.analysis.shapes.offsets(pattern)[item])
    }

    /// The value of the pack's first lane, for a value that is not a vector.
    pub(super) fn scalar(&mut self, value: Value, pack: usize) -> Value {
        let part = self.part(value, pack);
        match self.offset(value, pack * self.tile.lanes()) {
            0 => part,
            offset => self.out.binary_const(Op::Add, part, offset),
        }
    }

    pub(super) fn vector(&mut self, value: Value, pack: usize) -> Value {
        if self.is_flat(value) {
            let scalar = self.scalar(value, pack);
            return self.out.splat(self.lanes(), scalar);
        }
        let part = self.part(value, pack);
        if self.shape(value).offsets.is_none() {
            return part;
        }
        let items = pack * self.tile.lanes()..(pack + 1) * self.tile.lanes();
        let offsets: SmallVec<[u64; 16]> =
            items.map(|item| self.offset(value, item) as u64).collect();
        let splat = self.out.splat(self.lanes(), part);
        let offsets = self.out.func.constant_lanes(self.out.ty(splat), &offsets);
        self.out.binary(Op::Add, splat, offsets)
    }

    /// `value` in the form that a part of this shape has.
    pub(super) fn part_like(&mut self, shape: Shape, value: Value, pack: usize) -> Value {
        if shape.offsets.is_some() { self.scalar(value, pack) } else { self.vector(value, pack) }
    }

    /// Makes the part of each leading pack, in order.
    pub(super) fn define(&mut self, value: Value, mut make: impl FnMut(&mut Self, usize) -> Value) {
        let across = self.shape(value).across;
        let mut parts = Parts::new();
        for pack in 0..self.tile.pack_count() {
            let leader = self.tile.leader(across, pack);
            parts.push(if leader == pack { make(self, pack) } else { parts[leader] });
        }
        self.parts[value] = parts;
    }

    pub(super) fn is_all_on(&self, mask: Value) -> bool {
        self.out.func.as_const(mask) == Some(1)
    }

    /// The lanes that are on in any of the packs that `leader` leads.
    pub(super) fn shared_mask(&mut self, across: Across, leader: usize) -> Value {
        let mut masks = self.tile.followers(across, leader).map(|pack| self.masks[pack]);
        let first = masks.next().unwrap();
        masks.fold(
            first,
            |all, mask| if all == mask { all } else { self.out.binary(Op::Or, all, mask) },
        )
    }

    pub(super) fn any_lane(&mut self, across: Across, leader: usize) -> Value {
        let mask = self.shared_mask(across, leader);
        if self.is_all_on(mask) || (self.occupied && across == 0) {
            return self.out.int(Type::BOOL, 1);
        }
        if self.lanes() == 1 { mask } else { self.out.inst(Op::Any, Type::BOOL, &[mask]) }
    }

    /// `address` if the packs that `leader` leads have a lane on, and otherwise a harmless one.
    pub(super) fn if_wanted(&mut self, address: Value, across: Across, leader: usize) -> Value {
        let wanted = self.any_lane(across, leader);
        if self.is_all_on(wanted) {
            return address;
        }
        let nowhere = self.out.offset(self.frame.worker, NOWHERE);
        self.out.select(wanted, address, nowhere)
    }

    pub(super) fn instructions(&mut self, block: Block) {
        let src = self.src;
        let groups = if self.lanes() > 1 { access_groups(src, block) } else { Default::default() };
        for &value in &src[block].insts {
            let inst = &src[value];
            self.out.pos = inst.pos;
            match inst.op {
                Op::Load(_) | Op::Store(_) if self.lanes() == 1 => self.scalar_access(value),
                Op::Load(_) | Op::Store(_) => {
                    if let Some(group) = groups.get(&value) {
                        self.accesses(group);
                    }
                }
                Op::Atomic(..) => {
                    if !self.is_flat(inst.args[0]) {
                        self.report.note(inst.pos, true, AccessKind::Serial);
                    }
                    self.atomic(value);
                }
                Op::Collective(collective) => self.collective(value, collective),
                Op::Host(function) => self.host_call(value, function),
                // One thread runs the whole group.
                Op::Fence(_, Scope::Group) => {}
                Op::Prefetch => self.prefetch(inst.args[0]),
                Op::Fence(..) => _ = self.out.inst(inst.op, Type::VOID, &[]),
                Op::WorkItem(query, dim) => {
                    let ids = if query == Query::LocalId {
                        self.position.local_id
                    } else {
                        self.position.global_id
                    };
                    self.define(value, |_, _| ids[dim as usize]);
                }
                _ => self.arithmetic(value),
            }
        }
    }

    fn arithmetic(&mut self, value: Value) {
        let (src, shape, ty) = (self.src, self.shape(value), self.part_type(value));
        let inst = &src[value];
        let op = import(src, self.out.func, inst.op);
        self.define(value, |this, pack| {
            let operand = |(index, &arg): (usize, &Value)| match op {
                Op::Select if index == 0 && this.is_flat(arg) => this.scalar(arg, pack),
                _ => this.part_like(shape, arg, pack),
            };
            let args: Args = inst.args.iter().enumerate().map(operand).collect();
            this.out.inst(op, ty, &args)
        });
    }
}

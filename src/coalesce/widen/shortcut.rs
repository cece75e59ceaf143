//! A guarded access in a loop gets a copy without masks, for when scalar tests show that the whole
//! tile passes the guard.

use super::Widener;
use crate::coalesce::addresses::NEAR;
use crate::coalesce::counters::ordering;
use crate::ir::{Block, Edge, Exit, IntCmp, Op, Type, Value};

/// The most instructions that are copied, and the most comparisons in a guard.
const MAX_ARM: usize = 48;
const MAX_PARTS: usize = 6;

impl Widener<'_, '_> {
    /// Leaves the builder where the branch at the end of `block` is still to be taken.
    pub(super) fn shortcut(&mut self, block: Block, condition: Value, edges: &[Edge; 2]) {
        let (order, routes) = (self.source.order, &self.source.analysis.flow.routes);
        if order.loops.depth(block) == 0 || !self.masks.iter().all(|&mask| self.is_all_on(mask)) {
            return;
        }
        let side = |side: usize| {
            let arm = &self.src[edges[side].to];
            let Exit::Jump(onward) = &arm.exit else { return None };
            let is_leaf = order.cfg.preds[edges[side].to].len() == 1
                && arm.params.is_empty()
                && order.anchored[edges[side].to].is_empty();
            let accesses = arm.insts.iter().any(|&inst| self.src[inst].op.access().is_some());
            (is_leaf && accesses && arm.insts.len() <= MAX_ARM).then_some(())?;
            Some((edges[side].to, onward, self.comparisons(condition, side == 0)?))
        };
        let Some((arm, onward, comparisons)) = side(0).or_else(|| side(1)) else { return };

        let [fast, slow] = [(); 2].map(|()| self.out.func.add_block());
        for (comparison, truth) in comparisons {
            for holds in self.in_whole_tile(comparison, truth) {
                let next = self.out.func.add_block();
                self.out.branch(holds, next, slow);
                self.out.block = next;
            }
        }
        self.out.jump(fast, &[]);
        self.out.block = fast;
        self.instructions(arm);
        self.send(onward, &self.masks.clone());
        let next = if routes[block].skip.is_none() { onward.to } else { routes[arm].next[0] };
        let next = self.way_to(next, Some(onward.to));
        self.out.jump(next, &[]);
        self.out.block = slow;
    }

    /// What must be true or false for `condition` to be `truth`, if scalars can show all of it.
    fn comparisons(&self, condition: Value, truth: bool) -> Option<Vec<(Value, bool)>> {
        let (mut found, mut work) = (vec![], vec![(condition, truth)]);
        while let Some((value, truth)) = work.pop() {
            let inst = &self.src[value];
            let is_near = |&arg: &Value| {
                self.shape(arg).offsets.is_some()
                    && self.src[arg].ty.bytes() >= 4
                    && (0..self.tile.items())
                        .all(|item| self.offset(arg, item).unsigned_abs() < NEAR as u64)
            };
            match inst.op {
                _ if found.len() + work.len() > MAX_PARTS => return None,
                _ if self.shape(value).is_uniform() => found.push((value, truth)),
                Op::And | Op::Or if (inst.op == Op::And) == truth => {
                    work.extend(inst.args.iter().map(|&arg| (arg, truth)));
                }
                op if ordering(op).is_some() && inst.args.iter().all(is_near) => {
                    found.push((value, truth))
                }
                _ => return None,
            }
        }
        Some(found)
    }

    /// Conditions that together make a comparison `truth` in every work-item.
    fn in_whole_tile(&mut self, comparison: Value, truth: bool) -> Vec<Value> {
        let is = |this: &mut Self, value| if truth { value } else { this.out.not(value) };
        if self.shape(comparison).is_uniform() {
            let value = self.scalar(comparison, 0);
            return vec![is(self, value)];
        }
        let inst = &self.src[comparison];
        let in_order = if ordering(inst.op).unwrap().0 { IntCmp::LeS } else { IntCmp::LeU };
        let across = self.shape(inst.args[0]).across | self.shape(inst.args[1]).across;
        let (mut conditions, lanes) = (vec![], self.tile.lanes());
        for leader in self.tile.leaders(across) {
            let [a, b] = [0, 1].map(|side| {
                let items = self
                    .tile
                    .followers(across, leader)
                    .flat_map(|pack| pack * lanes..(pack + 1) * lanes);
                let offsets: Vec<_> =
                    items.map(|item| self.offset(inst.args[side], item)).collect();
                let ends = [offsets.iter().min(), offsets.iter().max()].map(|end| *end.unwrap());
                let part = self.part(inst.args[side], leader);
                let [low, high] = ends.map(|end| self.out.binary_const(Op::Add, part, end));
                // Nothing wraps round between the ends.
                conditions.extend((ends[0] != ends[1]).then(|| self.out.icmp(in_order, low, high)));
                [low, high]
            });
            let nearest = if truth { [a[1], b[0]] } else { [a[0], b[1]] };
            let holds = self.out.inst(inst.op, Type::BOOL, &nearest);
            conditions.push(is(self, holds));
        }
        conditions
    }
}

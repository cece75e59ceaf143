//! What the lanes of a pack do together. Floats combine in one order on every back end.

use super::Widener;
use crate::coalesce::arena::{self, CARRY, SCRATCH, region};
use crate::ir::{Collective, Combine, Elem, IntCmp, Op, SUB_GROUP_SIZE, Type, Value};

impl Widener<'_, '_> {
    pub(super) fn collective(&mut self, value: Value, collective: Collective) {
        let (inst, is_flat) = (&self.src[value], self.is_flat(value));
        let cell = self.out.offset(self.frame.worker, CARRY);
        let kept = arena::access(region::KEPT_ONCE);
        // What the packs so far have combined.
        let mut running = None;
        self.define(value, |this, pack| match collective {
            // Lanes are always in step.
            Collective::Barrier => cell,
            Collective::Ballot => {
                let holds = this.vector(inst.args[0], pack);
                let holds = this.out.binary(Op::And, holds, this.masks[pack]);
                let bits = this.out.inst(Op::MaskBits, Type::I64, &[holds]);
                this.out.convert(Op::Narrow, Elem::I32, bits)
            }
            Collective::Shuffle => this.exchange(inst.args[0], inst.args[1], pack),
            Collective::Reduce(combine, cluster) => {
                let vector = this.operands(combine, inst.args[0], pack);
                this.reduce(combine, vector, cluster.into(), is_flat)
            }
            Collective::Scan(combine) => {
                let vector = this.operands(combine, inst.args[0], pack);
                this.scan(combine, vector)[0]
            }
            Collective::Carry(combine) | Collective::Pool(combine) => {
                let own = match is_flat {
                    true => {
                        let vector = this.vector(inst.args[0], pack);
                        this.out.extract(vector, 0)
                    }
                    false => this.operands(combine, inst.args[0], pack),
                };
                let before = running.unwrap_or_else(|| {
                    let ty = this.out.ty(own);
                    let ids = this.position.local_id.into_iter();
                    let any = ids.reduce(|a, b| this.out.binary(Op::Or, a, b)).unwrap();
                    let is_first = this.out.icmp_const(IntCmp::Eq, any, 0);
                    let neutral = this.out.func.constant(ty, combine.neutral(ty.elem));
                    let earlier = this.out.load(ty, kept, cell);
                    this.out.select(is_first, neutral, earlier)
                });
                running = Some(combine.apply(this.out, before, own));
                before
            }
            Collective::Total(combine) => {
                let pooled = this.out.load(inst.ty.with_lanes(SUB_GROUP_SIZE as u8), kept, cell);
                this.reduce(combine, pooled, SUB_GROUP_SIZE, true)
            }
        });
        if let Some(running) = running {
            self.out.store(kept, cell, running);
        }
    }

    /// Combines each cluster of lanes: in all of its lanes, or only the first, as a scalar.
    fn reduce(
        &mut self,
        combine: Combine,
        mut vector: Value,
        cluster: u32,
        as_scalar: bool,
    ) -> Value {
        for step in (0..cluster.ilog2()).rev() {
            // Each lane puts the lower of the two first, so that all get the same bits.
            let [low, high] = [0, 1 << step].map(|bit| {
                let from: Vec<_> =
                    (0..SUB_GROUP_SIZE.into()).map(|lane: u64| lane & !(1 << step) | bit).collect();
                if bit == 0 && as_scalar { vector } else { self.out.shuffle(vector, vector, &from) }
            });
            vector = combine.apply(self.out, low, high);
        }
        if as_scalar { self.out.extract(vector, 0) } else { vector }
    }

    /// A pack's values, with nothing to add in the lanes that are off.
    pub(super) fn operands(&mut self, combine: Combine, value: Value, pack: usize) -> Value {
        let vector = self.vector(value, pack);
        let ty = self.out.ty(vector);
        let neutral = self.out.func.constant(ty, combine.neutral(ty.elem));
        self.out.select(self.masks[pack], vector, neutral)
    }

    /// For each lane, the lanes before it combined; and those with the lane itself.
    pub(super) fn scan(&mut self, combine: Combine, mut vector: Value) -> [Value; 2] {
        let ty = self.out.ty(vector);
        let (neutral, lanes) =
            (self.out.func.constant(ty, combine.neutral(ty.elem)), u64::from(ty.lanes));
        let shifted = |this: &mut Self, vector, by: u64| {
            let from: Vec<_> = (0..lanes).map(|lane| lane + lanes - by).collect();
            this.out.shuffle(neutral, vector, &from)
        };
        for step in 0..lanes.ilog2() {
            let earlier = shifted(self, vector, 1 << step);
            vector = combine.apply(self.out, earlier, vector);
        }
        [shifted(self, vector, 1), vector]
    }

    /// `value` from the lanes that `source` names: a scalar if they all name the same.
    fn exchange(&mut self, value: Value, source: Value, pack: usize) -> Value {
        let (vector, shape, lanes) =
            (self.vector(value, pack), self.shape(source), self.tile.lanes());
        let (ty, last) = (self.out.ty(vector), lanes as i64 - 1);
        if u32::from(shape.known) >= lanes.ilog2() {
            let lane = |item| {
                ((shape.residue as i64).wrapping_add(self.offset(source, item)) & last) as u64
            };
            let from: Vec<_> = (pack * lanes..(pack + 1) * lanes).map(lane).collect();
            return match self.is_flat(source) {
                true => self.out.extract(vector, from[0] as u8),
                false => self.out.shuffle(vector, vector, &from),
            };
        }
        self.write_row(0, vector);
        if self.is_flat(source) {
            let lane = self.scalar(source, pack);
            let lane = self.out.binary_const(Op::And, lane, last);
            let lane = self.out.convert(Op::ZExt, Elem::I64, lane);
            return self.read_row(0, ty.lane(), lane);
        }
        let from = self.vector(source, pack);
        let from = self.out.binary_const(Op::And, from, last);
        let (row, all) = (
            self.out.offset(self.frame.worker, SCRATCH),
            self.out.int(ty.with_elem(Elem::Bool), -1),
        );
        self.out.inst(
            Op::Gather(arena::access(region::SCRATCH), ty.elem.bytes() as u8),
            ty,
            &[row, from, all],
        )
    }
}

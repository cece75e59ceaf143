//! Atomics. One thread runs a whole group, so those on local memory need no lock; and lanes that
//! all update one address do so as one.

use super::{Parts, Place, Widener};
use crate::coalesce::addresses::split_constant;
use crate::coalesce::arena::{self, region};
use crate::ir::{
    Access, Args, AtomicOp, Edge, Elem, Exit, FloatCmp, IntCmp, Op, Order, Space, Type, Value,
};

impl Widener<'_, '_> {
    pub(super) fn atomic(&mut self, value: Value) {
        let inst = &self.src[value];
        let Op::Atomic(op, space, ..) = inst.op else { unreachable!("not an atomic") };
        if self.lanes() == 1 {
            return self.define(value, |this, pack| {
                let args: Args = inst.args.iter().map(|&arg| this.scalar(arg, pack)).collect();
                this.update(inst.op, &args)
            });
        }
        if self.is_flat(inst.args[0]) && op.merger().is_some() {
            return self.merged_atomic(value, op);
        }
        let (address, constant) = split_constant(self.src, inst.args[0]);
        let place = Place::of(self.source, address, space, constant);
        let ty = self.part_type(value);
        self.define(value, |this, pack| {
            let [base, offsets] = this.indexed(place, pack, constant);
            this.write_row(0, offsets);
            let operands = || (1..).zip(&inst.args[1..]);
            for (row, &arg) in operands() {
                if !this.is_flat(arg) {
                    let vector = this.vector(arg, pack);
                    this.write_row(row, vector);
                }
            }
            let results = inst.args.len();
            this.each_lane(this.masks[pack], |this, lane| {
                let offset = this.read_row(0, this.out.ty(offsets).lane(), lane);
                let offset = this.out.convert(Op::SExt, Elem::I64, offset);
                let mut args = Args::from_slice(&[this.out.binary(Op::PtrAdd, base, offset)]);
                for (row, &arg) in operands() {
                    args.push(match this.is_flat(arg) {
                        true => this.scalar(arg, pack),
                        false => this.read_row(row, inst.ty, lane),
                    });
                }
                let old = this.update(inst.op, &args);
                if this.source.order.is_used(value) {
                    let result = this.scratch(results, inst.ty, lane);
                    this.out.store(arena::access(region::SCRATCH), result, old);
                }
            });
            let first = this.out.int(Type::I64, 0);
            this.read_row(results, ty, first)
        });
    }

    /// One scalar atomic; gives the old value.
    fn update(&mut self, atomic: Op, args: &[Value]) -> Value {
        let ty = self.out.ty(args[1]);
        let Op::Atomic(op, space, order, _) = atomic else { unreachable!("not an atomic") };
        if !matches!(space, Space::Local | Space::Private) {
            use AtomicOp::*;
            return match op {
                _ if op.is_float() => self.retried(atomic, args),
                MinS | MinU | MaxS | MaxU | And | Or if order == Order::Relaxed => {
                    self.unless_idle(atomic, args)
                }
                _ => self.out.inst(atomic, ty, args),
            };
        }
        let old = self.out.load(ty, Access::plain(space), args[0]);
        let new = match op.arithmetic() {
            None if op.is_float() => self.float_update(op, old, args[1]),
            Some(arithmetic) => self.out.binary(arithmetic, old, args[1]),
            None if op == AtomicOp::Exchange => args[1],
            None => {
                let expected = self.out.icmp(IntCmp::Eq, old, args[1]);
                self.out.select(expected, args[2], old)
            }
        };
        self.out.store(Access::plain(space), args[0], new);
        old
    }

    /// Looks first: a running extremum or set of bits seldom changes, and a load lets cores share it.
    fn unless_idle(&mut self, atomic: Op, args: &[Value]) -> Value {
        let Op::Atomic(op, space, ..) = atomic else { unreachable!("not an atomic") };
        let (ty, [change, after]) =
            (self.out.ty(args[1]), [(); 2].map(|()| self.out.func.add_block()));
        let seen = self.out.load(ty, Access { volatile: true, ..Access::plain(space) }, args[0]);
        let new = self.out.binary(op.arithmetic().unwrap(), seen, args[1]);
        let is_idle = self.out.icmp(IntCmp::Eq, new, seen);
        let skip = Edge { to: after, args: [seen][..].into() };
        self.out.func[self.out.block].exit = Exit::Branch(is_idle, [skip, change.into()]);
        self.out.block = change;
        let old = self.out.inst(atomic, ty, args);
        self.out.jump(after, &[old]);
        self.out.block = after;
        self.out.func.add_param(after, ty)
    }

    /// The bits that an atomic on floats leaves in place of `old`.
    fn float_update(&mut self, op: AtomicOp, old: Value, operand: Value) -> Value {
        let bits = self.out.ty(old);
        let ty = if bits == Type::I32 { Type::F32 } else { Type::F64 };
        let [old, operand] = [old, operand].map(|value| self.out.bitcast(ty, value));
        let new = if op == AtomicOp::FAdd {
            self.out.binary(Op::FAdd, old, operand)
        } else {
            let extreme = if op == AtomicOp::FMin { Op::FMin } else { Op::FMax };
            let chosen = self.out.binary(extreme, operand, old);
            let is_missing = self.out.fcmp(FloatCmp::Unordered, old, old);
            self.out.select(is_missing, operand, chosen)
        };
        self.out.bitcast(bits, new)
    }

    /// An atomic on floats, as exchanges until one finds the value that it started from. Each lane
    /// finishes its own before the next begins, so lanes never make each other retry.
    fn retried(&mut self, atomic: Op, args: &[Value]) -> Value {
        let Op::Atomic(op, space, order, scope) = atomic else { unreachable!("not an atomic") };
        let (ty, [again, after]) =
            (self.out.ty(args[1]), [(); 2].map(|()| self.out.func.add_block()));
        let first = self.out.load(ty, Access { volatile: true, ..Access::plain(space) }, args[0]);
        self.out.jump(again, &[first]);
        self.out.block = again;
        let old = self.out.func.add_param(again, ty);
        let new = self.float_update(op, old, args[1]);
        let exchange = Op::Atomic(AtomicOp::CompareExchange, space, order, scope);
        let found = self.out.inst(exchange, ty, &[args[0], old, new]);
        let changed = self.out.icmp(IntCmp::Ne, found, old);
        let retry = Edge { to: again, args: [found][..].into() };
        self.out.func[again].exit = Exit::Branch(changed, [retry, after.into()]);
        self.out.block = after;
        found
    }

    /// Merges the operands by a prefix scan, which also gives each lane the value that it would
    /// have found after the lanes before it.
    fn merged_atomic(&mut self, value: Value, op: AtomicOp) {
        let (inst, lanes) = (&self.src[value], self.lanes());
        let (merge, across) = (op.merger().unwrap(), self.dependence(inst.args[0]));

        let mut parts: Parts = self.masks.clone();
        for leader in self.tile.leaders(across) {
            let mut total = self.out.func.constant(inst.ty, merge.neutral(inst.ty.elem));
            for pack in self.tile.followers(across, leader) {
                let operands = self.operands(merge, inst.args[1], pack);
                let ([earlier, with_own], carried) =
                    (self.scan(merge, operands), self.out.splat(lanes, total));
                parts[pack] = merge.apply(self.out, earlier, carried);
                let own = self.out.extract(with_own, lanes - 1);
                total = merge.apply(self.out, total, own);
            }
            let address = self.scalar(inst.args[0], leader);
            let address = self.if_wanted(address, across, leader);
            let old = self.update(inst.op, &[address, total]);
            let old = self.out.splat(lanes, old);
            for pack in self.tile.followers(across, leader) {
                parts[pack] = self.out.binary(op.arithmetic().unwrap(), old, parts[pack]);
            }
        }
        self.parts[value] = parts;
    }
}

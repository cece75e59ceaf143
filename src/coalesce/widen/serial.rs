//! Work that is done one lane at a time, through the worker's scratch rows.

use super::Widener;
use crate::coalesce::arena::{self, SCRATCH, SCRATCH_ROW, region};
use crate::coalesce::bind::field;
use crate::ir::abi::Launch;
use crate::ir::{Edge, Elem, Exit, HostFn, IntCmp, Op, Type, Value};
use std::mem::offset_of;

impl Widener<'_, '_> {
    /// The address of an element of a scratch row.
    pub(super) fn scratch(&mut self, row: usize, ty: Type, lane: Value) -> Value {
        let bytes = self.out.binary_const(Op::Mul, lane, ty.elem.bytes().into());
        let address = self.out.binary(Op::PtrAdd, self.frame.worker, bytes);
        self.out.offset(address, SCRATCH + row as i64 * SCRATCH_ROW)
    }

    pub(super) fn write_row(&mut self, row: usize, value: Value) {
        let address = self.out.offset(self.frame.worker, SCRATCH + row as i64 * SCRATCH_ROW);
        self.out.store(arena::access(region::SCRATCH), address, value);
    }

    /// Reads a scalar, or a vector from that lane on.
    pub(super) fn read_row(&mut self, row: usize, ty: Type, lane: Value) -> Value {
        let address = self.scratch(row, ty, lane);
        self.out.load(ty, arena::access(region::SCRATCH), address)
    }

    fn mask_bits(&mut self, mask: Value) -> Value {
        let op = if self.out.ty(mask).is_vector() { Op::MaskBits } else { Op::ZExt };
        self.out.inst(op, Type::I64, &[mask])
    }

    /// Runs `body` with the number of each lane that is on, in rising order.
    pub(super) fn each_lane(&mut self, mask: Value, mut body: impl FnMut(&mut Self, Value)) {
        let [all, some, again, after] = [(); 4].map(|()| self.out.func.add_block());
        let is_full = self.out.inst(Op::All, Type::BOOL, &[mask]);
        self.out.branch(is_full, all, some);
        self.out.block = all;
        for lane in 0..self.lanes() {
            let lane = self.out.int(Type::I64, lane.into());
            body(self, lane);
        }
        self.out.jump(after, &[]);
        self.out.block = some;
        let go_on = |this: &mut Self, bits: Value| {
            let any = this.out.icmp_const(IntCmp::Ne, bits, 0);
            let edge = Edge { to: again, args: [bits][..].into() };
            this.out.func[this.out.block].exit = Exit::Branch(any, [edge, after.into()]);
        };
        let bits = self.mask_bits(mask);
        go_on(self, bits);
        self.out.block = again;
        let bits = self.out.func.add_param(again, Type::I64);
        let lane = self.out.unary(Op::Ctz, bits);
        body(self, lane);
        let below = self.out.binary_const(Op::Add, bits, -1);
        let rest = self.out.binary(Op::And, bits, below);
        go_on(self, rest);
        self.out.block = after;
    }

    /// The value of the pack's last lane that is on; anything if none is.
    pub(super) fn last_lane(&mut self, value: Value, pack: usize) -> Value {
        let vector = self.vector(value, pack);
        self.write_row(0, vector);
        let bits = self.mask_bits(self.masks[pack]);
        let bits = self.out.binary_const(Op::Or, bits, 1);
        let above = self.out.unary(Op::Clz, bits);
        let lane = self.out.binary_const(Op::Xor, above, 63);
        self.read_row(0, self.src[value].ty, lane)
    }

    pub(super) fn host_call(&mut self, value: Value, function: HostFn) {
        let (inst, shape, ty) = (&self.src[value], self.shape(value), self.part_type(value));
        self.define(value, |this, pack| {
            for (row, &arg) in inst.args.iter().enumerate() {
                let mut operand = this.part_like(shape, arg, pack);
                if this.out.ty(operand).elem.is_float() {
                    operand = this.out.bitcast(this.out.ty(operand).as_int(), operand);
                }
                let operand = this.out.convert(Op::ZExt, Elem::I64, operand);
                this.write_row(row, operand);
            }
            let lanes = match shape.offsets {
                Some(_) => this.any_lane(shape.across, pack),
                None => this.shared_mask(shape.across, pack),
            };
            let lanes = this.mask_bits(lanes);
            let launch = this.frame.launch;
            let callee = field(this.out, Type::I64, launch, offset_of!(Launch, host_call));
            let index = this.out.int(Type::I64, function.index.into());
            let frame = this.out.offset(this.frame.worker, SCRATCH);
            let call =
                this.out.inst(Op::CallAddress, Type::VOID, &[callee, launch, index, frame, lanes]);
            if ty.elem == Elem::Void {
                return call;
            }
            let bits =
                this.out.load(ty.with_elem(Elem::I64), arena::access(region::SCRATCH), frame);
            if ty.elem == Elem::Bool {
                return this.out.icmp_const(IntCmp::Ne, bits, 0);
            }
            let bits = this.out.convert(Op::Narrow, ty.as_int().elem, bits);
            this.out.bitcast(ty, bits)
        });
    }
}

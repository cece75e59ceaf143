//! Integer division, which must not trap, and which no target has for vectors.

use super::Legaliser;
use crate::ir::{Elem, IntCmp, Op, Value};

impl Legaliser<'_> {
    pub(super) fn divide(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let signed = matches!(op, Op::DivS | Op::RemS);
        match (ty.is_vector(), ty.elem) {
            (true, Elem::I64) => self.lane_by_lane(op, ty, &[a, b]),
            (false, Elem::I32 | Elem::I64) => self.divide_guarded(op, signed, a, b),
            (vector, elem) => {
                let extend = if signed { Op::SExt } else { Op::ZExt };
                let [a, b] = [a, b].map(|arg| self.convert(extend, Elem::I32, arg));
                let result = match (vector, elem) {
                    (false, _) => self.divide_guarded(op, signed, a, b),
                    (true, Elem::I32) => self.divide_as_floats(op, signed, Elem::F64, a, b),
                    (true, _) => self.divide_as_floats(op, true, Elem::F32, a, b),
                };
                self.convert(Op::Narrow, elem, result)
            }
        }
    }

    /// Whether a divisor is 0 or 1, or -1 if signed.
    fn is_trivial_divisor(&mut self, signed: bool, b: Value) -> Value {
        let moved = if signed { self.binary_const(Op::Add, b, 1) } else { b };
        self.icmp_const(IntCmp::LeU, moved, 1 + i64::from(signed))
    }

    /// The quotient of `a` by such a divisor. Any other divisor leaves `a` as it is.
    fn trivial_quotient(&mut self, op: Op, a: Value, b: Value) -> Value {
        if op != Op::DivS {
            return a;
        }
        let flips = self.icmp_const(IntCmp::Eq, b, -1);
        let negated = self.negate(a);
        self.select(flips, negated, a)
    }

    fn divide_guarded(&mut self, op: Op, signed: bool, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        if self.as_const(b).is_some_and(|bits| bits != 0 && bits != ty.elem.ones()) {
            return self.append(op, ty, &[a, b]);
        }
        let trivial = self.is_trivial_divisor(signed, b);
        let one = self.out.int(ty, 1);
        let divisor = self.select(trivial, one, b);
        let dividend = self.trivial_quotient(op, a, b);
        self.append(op, ty, &[dividend, divisor])
    }

    /// A float that holds the operands exactly cannot round a quotient up to the next whole number.
    fn divide_as_floats(&mut self, op: Op, signed: bool, float: Elem, a: Value, b: Value) -> Value {
        let to_float = if signed { Op::SToF } else { Op::UToF };
        let [x, y] = [a, b].map(|arg| self.convert(to_float, float, arg));
        let ratio = self.binary(Op::FDiv, x, y);
        // Only a trivial divisor gives a quotient out of the signed range.
        let quotient = self.convert(Op::FToSInRange, Elem::I32, ratio);
        let trivial = self.is_trivial_divisor(signed, b);
        if matches!(op, Op::DivS | Op::DivU) {
            let special = self.trivial_quotient(op, a, b);
            return self.select(trivial, special, quotient);
        }
        let product = self.binary(Op::Mul, quotient, b);
        let remainder = self.binary(Op::Sub, a, product);
        let zero = self.out.int(self.ty(a), 0);
        self.select(trivial, zero, remainder)
    }
}

//! Division by a constant, as multiplication by its reciprocal (Granlund and Montgomery).

use super::Folder;
use crate::ir::{Elem, Op, Value};

/// The least `shift` from `from` on, and `factor`, such that `x * factor >> shift` is `x / divisor`
/// for every `x` up to `most`. The divisor is no power of two, and is below 2^63.
fn reciprocal(divisor: u64, most: u64, from: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let exact = |shift: u32| {
        let factor = (1u128 << shift).div_ceil(divisor);
        let excess = factor * divisor - (1 << shift);
        (excess * u128::from(most) < 1 << shift).then_some((factor, shift))
    };
    (from..128).find_map(exact).expect("the excess is below 2^63, so a shift of 127 serves")
}

impl Folder<'_> {
    pub(super) fn divide(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let signed = matches!(op, Op::DivS | Op::RemS);
        let remainder = matches!(op, Op::RemS | Op::RemU);
        let (of_a, of_b) = (self.known(a), self.known(b));
        let natural = of_a.min >= 0 && of_b.min >= 0;
        if natural && of_a.max < of_b.min {
            return Some(if remainder { a } else { self.func.constant(ty, 0) });
        }
        let divisor = self.func.as_const(b).map(|divisor| divisor.max(1));
        let shifts = divisor.is_some_and(u64::is_power_of_two);
        if ty.elem == Elem::I64 && natural && of_a.or(of_b).fits(Elem::I32) && !shifts {
            let operands = [a, b].map(|x| self.emit(Op::Narrow, ty.with_elem(Elem::I32), &[x]));
            let small =
                self.binary(if remainder { Op::RemS } else { Op::DivS }, operands[0], operands[1]);
            return Some(self.emit(Op::SExt, ty, &[small]));
        }
        let divisor = divisor?;
        let unsigned = !signed || natural;
        if remainder && unsigned && shifts {
            return Some(self.binary_const(Op::And, a, divisor - 1));
        }
        let quotient = if unsigned {
            self.unsigned_quotient(a, divisor)?
        } else {
            self.signed_quotient(a, ty.elem.signed(divisor))
        };
        if !remainder {
            return Some(quotient);
        }
        let whole = self.binary_const(Op::Mul, quotient, divisor);
        Some(self.binary(Op::Sub, a, whole))
    }

    fn unsigned_quotient(&mut self, a: Value, divisor: u64) -> Option<Value> {
        if divisor.is_power_of_two() {
            return Some(self.binary_const(Op::ShrU, a, divisor.ilog2().into()));
        } else if divisor >> 63 != 0 {
            return None;
        }
        let elem = self.ty(a).elem;
        let (width, ones) = (elem.bits(), u128::from(elem.ones()));
        let most = self.known(a).unsigned(elem).1;
        let (factor, shift) = reciprocal(divisor, most, 0);
        if shift < width && factor * u128::from(most) <= ones {
            let product = self.binary_const(Op::Mul, a, factor as u64);
            return Some(self.binary_const(Op::ShrU, product, shift.into()));
        }
        let (factor, shift) = reciprocal(divisor, most, width);
        let high = self.binary_const(Op::MulHiU, a, factor as u64);
        if factor <= ones {
            return Some(self.binary_const(Op::ShrU, high, (shift - width).into()));
        }
        // The factor has one bit more than the type: add that part without overflow.
        let rest = self.binary(Op::Sub, a, high);
        let half = self.binary_const(Op::ShrU, rest, 1);
        let sum = self.binary(Op::Add, half, high);
        Some(self.binary_const(Op::ShrU, sum, (shift - width - 1).into()))
    }

    fn signed_quotient(&mut self, a: Value, divisor: i64) -> Value {
        let ty = self.ty(a);
        let (width, size) = (ty.elem.bits(), divisor.unsigned_abs());
        let sign = self.binary_const(Op::ShrS, a, (width - 1).into());
        let quotient = if size.is_power_of_two() {
            let bias = self.binary_const(Op::And, sign, size - 1);
            let biased = self.binary(Op::Add, a, bias);
            self.binary_const(Op::ShrS, biased, size.ilog2().into())
        } else {
            let (factor, shift) = reciprocal(size, 1 << (width - 1), width);
            let mut high = self.binary_const(Op::MulHiS, a, factor as u64);
            if factor >> (width - 1) != 0 {
                high = self.binary(Op::Add, high, a);
            }
            let floor = self.binary_const(Op::ShrS, high, (shift - width).into());
            self.binary(Op::Sub, floor, sign)
        };
        let zero = self.func.constant(ty, 0);
        if divisor < 0 { self.binary(Op::Sub, zero, quotient) } else { quotient }
    }
}

//! Conversions between integer widths, and between integers and floats.

use super::Legaliser;
use crate::ir::{Elem, FloatCmp, Inst, IntCmp, Op, Type, Value};

impl Legaliser<'_> {
    pub(super) fn expand_conversion(&mut self, inst: &Inst) -> Option<Value> {
        use Op::*;
        let Inst { op, ty, ref args, .. } = *inst;
        let a = *args.first()?;
        let from = self.ty(a);
        Some(match (op, from.elem, ty.elem) {
            (Narrow, ..) if ty.is_vector() => {
                let ratio = u64::from(from.elem.bits() / ty.elem.bits());
                let list: Vec<u64> = (0..ty.lanes.into()).map(|lane: u64| lane * ratio).collect();
                let pieces = self.view(ty.elem, a);
                self.shuffle(pieces, pieces, &list)
            }
            (ZExt | SExt, ..) if ty.is_vector() => self.extend(op, ty, a),
            (UToF, Elem::I32, _) if !ty.is_vector() => {
                let long = self.convert(ZExt, Elem::I64, a);
                self.convert(SToF, ty.elem, long)
            }
            (UToF, Elem::I32, Elem::F32) => {
                let halves = [self.binary_const(ShrU, a, 16), self.binary_const(And, a, 0xffff)];
                let [high, low] = halves.map(|half| self.convert(SToF, ty.elem, half));
                let high = self.binary_float(FMul, high, 65536.0);
                self.binary(FAdd, high, low)
            }
            (UToF, Elem::I32, Elem::F64) => {
                let centred = self.binary_const(Xor, a, i32::MIN.into());
                let centred = self.convert(SToF, ty.elem, centred);
                self.binary_float(FAdd, centred, 2f64.powi(31))
            }
            (UToF | SToF, Elem::I64, Elem::F64) => self.double_from_long(op == SToF, a),
            (UToF, Elem::I64, Elem::F32) if !ty.is_vector() => {
                // Halving keeps the last bit, which may decide the rounding.
                let (half, last) = (self.binary_const(ShrU, a, 1), self.binary_const(And, a, 1));
                let half = self.binary(Or, half, last);
                let [small, half] = [a, half].map(|value| self.convert(SToF, ty.elem, value));
                let large = self.binary(FAdd, half, half);
                let is_large = self.icmp_const(IntCmp::LtS, a, 0);
                self.select(is_large, large, small)
            }
            (FToS | FToU, ..) if !self.has(FToSInRange, ty, &[from]) => return None,
            (FToS, ..) => self.saturate_signed(ty, a),
            (FToU, ..) => self.saturate_unsigned(ty, a),
            _ => return None,
        })
    }

    /// Doubles the width in steps, each by pairing a lane with its upper half.
    fn extend(&mut self, op: Op, ty: Type, a: Value) -> Value {
        let from = self.ty(a);
        let double = Elem::int(from.elem.bits() * 2);
        if double != ty.elem {
            let wider = self.convert(op, double, a);
            return self.convert(op, ty.elem, wider);
        }
        let upper = match op {
            Op::ZExt => self.out.int(from, 0),
            _ => self.binary_const(Op::ShrS, a, i64::from(from.elem.bits()) - 1),
        };
        let lanes = u64::from(from.lanes);
        let list: Vec<u64> = (0..lanes).flat_map(|lane| [lane, lane + lanes]).collect();
        let pairs = self.shuffle(a, upper, &list);
        self.bitcast(ty, pairs)
    }

    /// Each word goes into the mantissa of a power of two. Only the last addition rounds.
    fn double_from_long(&mut self, signed: bool, a: Value) -> Value {
        let (low_unit, high_unit) = (2f64.powi(52), 2f64.powi(84));
        let (flip, excess) = if signed { (1 << 31, 2f64.powi(63)) } else { (0, 0.0) };
        let low = self.binary_const(Op::And, a, 0xffff_ffff);
        let low = self.binary_const(Op::Or, low, low_unit.to_bits() as i64);
        let high = self.binary_const(Op::ShrU, a, 32);
        let high = self.binary_const(Op::Xor, high, high_unit.to_bits() as i64 | flip);
        let [low, high] = [low, high].map(|bits| self.view(Elem::F64, bits));
        let high = self.binary_float(Op::FSub, high, high_unit + excess + low_unit);
        self.binary(Op::FAdd, high, low)
    }

    fn reaches(&mut self, a: Value, power: u32) -> Value {
        let bound = self.out.float(self.ty(a), 2f64.powi(power as i32));
        self.fcmp(FloatCmp::Le, bound, a)
    }

    fn saturate_signed(&mut self, ty: Type, a: Value) -> Value {
        let top = ty.elem.bits() - 1;
        let is_number = self.fcmp(FloatCmp::Eq, a, a);
        let raised = self.binary_float(Op::FMax, a, -2f64.powi(top as i32));
        let raised = self.keep_if(is_number, raised);
        let whole = self.convert(Op::FToSInRange, ty.elem, raised);
        let overflows = self.reaches(a, top);
        let most = self.out.func.constant(ty, ty.elem.ones() >> 1);
        self.select(overflows, most, whole)
    }

    fn saturate_unsigned(&mut self, ty: Type, a: Value) -> Value {
        let bits = ty.elem.bits();
        // The upper half of the range has the bits of the signed numbers 2^bits below it.
        let positive = self.binary_float(Op::FMax, a, 0.0);
        let positive = if bits == 32 && self.ty(a).elem == Elem::F64 {
            // A fraction would round the wrong way once the number is negative.
            self.unary(Op::Trunc, positive)
        } else {
            positive
        };
        let is_upper = self.reaches(a, bits - 1);
        let range = self.out.float(self.ty(a), 2f64.powi(bits as i32));
        let excess = self.keep_if(is_upper, range);
        let signed = self.binary(Op::FSub, positive, excess);
        let whole = self.convert(Op::FToSInRange, ty.elem, signed);
        let (overflows, most) = (self.reaches(a, bits), self.out.int(ty, -1));
        self.select(overflows, most, whole)
    }
}

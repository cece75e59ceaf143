//! Floating-point operations in terms of simpler ones, and everything about halves.

use super::Legaliser;
use crate::ir::{Args, Elem, FloatCmp, Inst, IntCmp, Op, Value};

/// What holds the bits of an `F16`.
const HALF: Elem = Elem::I16;
/// The difference between the exponent biases of `F32` and `F16`, in an `F32`'s exponent field.
const REBIAS: i64 = (127 - 15) << 23;
const HALF_INFINITY: i64 = 0x7c00;

impl Legaliser<'_> {
    pub(super) fn expand_float(&mut self, inst: &Inst) -> Option<Value> {
        use Op::*;
        let Inst { op, ty, ref args, .. } = *inst;
        let (a, b) = (*args.first()?, *args.last()?);
        let from = self.ty(a).elem;
        Some(match op {
            FNeg | FAbs => {
                let (bits, sign) = (self.bits(a), 1 << (from.bits() - 1));
                let (op, operand) = if op == FNeg { (Xor, sign) } else { (And, !sign) };
                let result = self.binary_const(op, bits, operand);
                self.bitcast(ty, result)
            }
            FMin | FMax => {
                let (low, high) = if op == FMin { (a, b) } else { (b, a) };
                let first = self.fcmp(FloatCmp::Lt, low, high);
                self.select(first, a, b)
            }
            FCmp(cmp) if from == HALF => {
                let [a, b] = [a, b].map(|arg| self.convert(FConvert, Elem::F32, arg));
                let mask = self.fcmp(cmp, a, b);
                self.resize_mask(mask, ty.elem)
            }
            // The wider type has so many more bits that rounding twice changes nothing.
            FAdd | FSub | FMul | FDiv | Fma | Sqrt | Floor | Ceil | Trunc | Rint
                if from == HALF =>
            {
                let wider = if op == Fma { Elem::F64 } else { Elem::F32 };
                let args: Args =
                    args.iter().map(|&arg| self.convert(FConvert, wider, arg)).collect();
                let result = self.emit(op, ty.with_elem(wider), &args);
                self.convert(FConvert, HALF, result)
            }
            FConvert => match (from, ty.elem) {
                (HALF, Elem::F32) => self.single_from_half(a),
                (Elem::F32, HALF) => self.half_from_single(a),
                (HALF, _) => {
                    let single = self.convert(op, Elem::F32, a);
                    self.convert(op, ty.elem, single)
                }
                (_, HALF) => {
                    let single = self.single_rounded_to_odd(a);
                    self.convert(op, HALF, single)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn single_from_half(&mut self, half: Value) -> Value {
        use Op::*;
        let bits = self.convert(ZExt, Elem::I32, half);
        let magnitude = self.binary_const(And, bits, 0x7fff);
        let moved = self.binary_const(Shl, magnitude, 13);
        let normal = self.binary_const(Add, moved, REBIAS);
        let special = self.binary_const(Add, normal, REBIAS);
        let steps = self.convert(SToF, Elem::F32, magnitude);
        let subnormal = self.binary_float(FMul, steps, 0.5f64.powi(24));
        let subnormal = self.bits(subnormal);
        let is_finite = self.icmp_const(IntCmp::LtS, magnitude, HALF_INFINITY);
        let large = self.select(is_finite, normal, special);
        let is_subnormal = self.icmp_const(IntCmp::LtS, magnitude, 0x400);
        let unsigned = self.select(is_subnormal, subnormal, large);
        let sign = self.binary(Xor, bits, magnitude);
        let sign = self.binary_const(Shl, sign, 16);
        let single = self.binary(Or, unsigned, sign);
        self.view(Elem::F32, single)
    }

    fn half_from_single(&mut self, single: Value) -> Value {
        use Op::*;
        let bits = self.bits(single);
        let magnitude = self.binary_const(And, bits, 0x7fff_ffff);
        let kept = self.binary_const(ShrU, magnitude, 13);
        let is_odd = self.binary_const(And, kept, 1);
        let rounded = self.binary_const(Add, magnitude, 0xfff - REBIAS);
        let rounded = self.binary(Add, rounded, is_odd);
        let normal = self.binary_const(ShrU, rounded, 13);
        let normal = self.binary_const(MinS, normal, HALF_INFINITY);
        // From 0.5 up, floats are as far apart as subnormal halves: the addition rounds.
        let absolute = self.view(Elem::F32, magnitude);
        let aligned = self.binary_float(FAdd, absolute, 0.5);
        let aligned = self.bits(aligned);
        let subnormal = self.binary_const(Sub, aligned, 0.5f32.to_bits().into());
        let is_subnormal = self.icmp_const(IntCmp::LtS, magnitude, REBIAS + (1 << 23));
        let number = self.select(is_subnormal, subnormal, normal);
        let payload = self.binary_const(And, kept, 0x3ff);
        let nan = self.binary_const(Or, payload, HALF_INFINITY | 0x200);
        let is_nan = self.fcmp(FloatCmp::Unordered, single, single);
        let unsigned = self.select(is_nan, nan, number);
        let sign = self.binary(Xor, bits, magnitude);
        let sign = self.binary_const(ShrU, sign, 16);
        let half = self.binary(Or, unsigned, sign);
        self.convert(Narrow, HALF, half)
    }

    /// Keeps in the last bit whether any below it was set, so that a second rounding is right.
    fn single_rounded_to_odd(&mut self, double: Value) -> Value {
        const DROPPED: i64 = (1 << (52 - 23)) - 1;
        let bits = self.bits(double);
        let dropped = self.binary_const(Op::And, bits, DROPPED);
        let sticky = self.binary_const(Op::Add, dropped, DROPPED);
        let marked = self.binary(Op::Or, bits, sticky);
        let exact = self.binary_const(Op::And, marked, !DROPPED);
        let exact = self.view(Elem::F64, exact);
        self.convert(Op::FConvert, Elem::F32, exact)
    }
}

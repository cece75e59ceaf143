//! Rules for floats. Each keeps every bit of the result, but for a NaN's sign and payload.

use super::Folder;
use crate::ir::{Args, Elem, Op, Type, Value, eval};

impl Folder<'_> {
    fn number(&self, value: Value) -> Option<f64> {
        Some(eval::to_f64(self.ty(value).elem, self.func.as_const(value)?))
    }

    /// Tells 0 from -0.
    fn is_exactly(&self, value: Value, number: f64) -> bool {
        self.number(value).is_some_and(|own| own.to_bits() == number.to_bits())
    }

    pub(super) fn float(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let (a, last) = (args[0], args[args.len() - 1]);
        let negation = self.made_by(Op::FNeg, last).map(|[x]| x);
        match op {
            Op::FAdd if self.is_exactly(last, -0.0) => Some(a),
            Op::FSub if self.is_exactly(last, 0.0) => Some(a),
            Op::FAdd => negation.map(|x| self.binary(Op::FSub, a, x)),
            Op::FSub => negation.map(|x| self.binary(Op::FAdd, a, x)),
            Op::FMul if self.is_exactly(last, 1.0) => Some(a),
            Op::FDiv => {
                let reciprocal = self.exact_reciprocal(last)?;
                Some(self.binary(Op::FMul, a, reciprocal))
            }
            Op::Fma if self.is_exactly(args[1], 1.0) => Some(self.binary(Op::FAdd, a, last)),
            Op::Fma if self.is_exactly(args[1], -1.0) => Some(self.binary(Op::FSub, last, a)),
            Op::Fma if self.is_exactly(last, -0.0) => Some(self.binary(Op::FMul, a, args[1])),
            Op::FNeg => negation,
            Op::FAbs if self.op(a) == Op::FAbs => Some(a),
            Op::FAbs => negation.map(|x| self.emit(op, ty, &[x])),
            Op::FCmp(_) => self.as_singles(args).map(|singles| self.emit(op, ty, &singles)),
            _ => None,
        }
    }

    /// The reciprocal of a power of two, if the type holds it.
    fn exact_reciprocal(&mut self, divisor: Value) -> Option<Value> {
        const FRACTION: u64 = (1 << 52) - 1;
        let ty = self.ty(divisor);
        let power =
            self.number(divisor).filter(|x| x.is_normal() && x.to_bits() & FRACTION == 0)?;
        let bits = eval::from_f64(ty.elem, power.recip());
        (eval::to_f64(ty.elem, bits) == power.recip()).then(|| self.func.constant(ty, bits))
    }

    /// The floats that these doubles were widened from, or are equal to.
    fn as_singles(&mut self, doubles: &[Value]) -> Option<Args> {
        let single = |&double: &Value| {
            let ty = Some(self.ty(double)).filter(|ty| ty.elem == Elem::F64)?.with_elem(Elem::F32);
            match self.number(double) {
                Some(x) => (f64::from(x as f32) == x)
                    .then(|| self.func.constant(ty, (x as f32).to_bits().into())),
                None => {
                    self.made_by(Op::FConvert, double).map(|[x]| x).filter(|&x| self.ty(x) == ty)
                }
            }
        };
        doubles.iter().map(single).collect()
    }

    pub(super) fn float_to_float(&mut self, ty: Type, a: Value) -> Option<Value> {
        let (op, args) = (self.op(a), self.func[a].args.clone());
        match op {
            Op::FConvert if self.ty(args[0]).elem < self.ty(a).elem => {
                Some(if self.ty(args[0]) == ty { args[0] } else { self.emit(op, ty, &args) })
            }
            // A double has over twice a float's digits, so rounding these twice changes nothing.
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Sqrt | Op::FNeg | Op::FAbs
                if ty.elem == Elem::F32 =>
            {
                self.as_singles(&args).map(|singles| self.emit(op, ty, &singles))
            }
            _ => None,
        }
    }
}

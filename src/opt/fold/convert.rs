//! Rules for changes of width and type.

use super::Folder;
use super::known::Known;
use crate::ir::{Elem, Op, Type, Value};

impl Folder<'_> {
    /// Extends or narrows `value`, whichever gives `ty`.
    fn resize(&mut self, extend: Op, ty: Type, value: Value) -> Value {
        match self.ty(value).elem.cmp(&ty.elem) {
            std::cmp::Ordering::Less => self.emit(extend, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Op::Narrow, ty, &[value]),
        }
    }

    pub(super) fn extend(&mut self, op: Op, ty: Type, a: Value) -> Option<Value> {
        let from = self.ty(a).elem;
        let lossless = |min: i128, max: i128| match op {
            Op::SExt => min >= Known::any(from).min.into() && max <= Known::any(from).max.into(),
            _ => min >= 0 && max <= from.ones().into(),
        };
        let first = self.func[a].args.first().copied();
        match (self.op(a), first) {
            (inner, Some(x)) if inner == op || inner == Op::ZExt => {
                return Some(self.emit(inner, ty, &[x]));
            }
            (Op::Narrow, Some(x)) => {
                let known = self.known(x);
                if lossless(known.min.into(), known.max.into()) {
                    return Some(self.resize(op, ty, x));
                } else if op == Op::ZExt && self.ty(x) == ty && from < Elem::I32 {
                    return Some(self.binary_const(Op::And, x, from.ones()));
                }
            }
            _ => {}
        }
        // One form for an index, and the one that gathers take.
        if op == Op::ZExt && from == Elem::I32 && self.known(a).min >= 0 {
            return Some(self.emit(Op::SExt, ty, &[a]));
        }
        let (x, addend) = self.with_const(Op::Add, a).filter(|_| self.indexing)?;
        let (known, addend) = (self.known(x), from.signed(addend));
        let [min, max] = [known.min, known.max].map(i128::from);
        (lossless(min, max) && lossless(min + i128::from(addend), max + i128::from(addend))).then(
            || {
                let wide = self.emit(op, ty, &[x]);
                self.binary_const(Op::Add, wide, addend as u64)
            },
        )
    }

    pub(super) fn narrow(&mut self, ty: Type, a: Value) -> Option<Value> {
        let (op, args) = (self.op(a), self.func[a].args.clone());
        let keeps_low_bits = |(_, mask)| mask & ty.elem.ones() == ty.elem.ones();
        match op {
            Op::ZExt | Op::SExt | Op::Narrow => return Some(self.resize(op, ty, args[0])),
            Op::And if self.with_const(op, a).is_some_and(keeps_low_bits) => {
                return Some(self.emit(Op::Narrow, ty, &args[..1]));
            }
            Op::Or => {
                let vanishes = |&arg: &Value| self.known(arg).bits & ty.elem.ones() == 0;
                if let Some(place) = args.iter().position(vanishes) {
                    return Some(self.emit(Op::Narrow, ty, &[args[1 - place]]));
                }
            }
            _ => {}
        }
        // Arithmetic on `size_t` whose result goes into an `int` is done in 32 bits.
        let narrowable = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
            Op::Shl => self.func.as_const(args[1]).is_some_and(|count| count < 32),
            _ => false,
        };
        if narrowable && ty.elem == Elem::I32 && self.used_once(a) {
            let [x, y] = [args[0], args[1]].map(|arg| self.emit(Op::Narrow, ty, &[arg]));
            return Some(self.binary(op, x, y));
        }
        self.per_choice(Op::Narrow, ty, &[a])
    }

    /// Signed 32-bit numbers are the ones that every vector unit converts.
    pub(super) fn int_to_float(&mut self, op: Op, ty: Type, a: Value) -> Option<Value> {
        let (from, known) = (self.ty(a), self.known(a));
        if op == Op::UToF && known.min >= 0 {
            return Some(self.emit(Op::SToF, ty, &[a]));
        } else if op == Op::SToF && from.elem == Elem::I64 && known.fits(Elem::I32) {
            let small = self.emit(Op::Narrow, from.with_elem(Elem::I32), &[a]);
            return Some(self.emit(op, ty, &[small]));
        }
        self.per_choice(op, ty, &[a])
    }

    pub(super) fn bitcast(&mut self, ty: Type, a: Value) -> Option<Value> {
        if self.ty(a) == ty {
            return Some(a);
        }
        let [original] = self.made_by(Op::Bitcast, a)?;
        Some(self.emit(Op::Bitcast, ty, &[original]))
    }
}

//! Rules for integer arithmetic, logic and shifts. Constants stand on the right, and move outwards
//! so that neighbouring addresses differ only in their last term.

use super::Folder;
use super::known::{Known, opposite};
use crate::ir::{Elem, FloatCmp, IntCmp, Op, Value};

impl Folder<'_> {
    /// `value` as `x op constant`, in any lanes.
    fn split(&self, op: Op, value: Value) -> Option<[Value; 2]> {
        self.made_by(op, value).filter(|&[_, constant]| self.is_const(constant))
    }

    /// `value` as `x + constant`, if moving the constant outwards costs nothing or helps an address.
    fn loose_sum(&self, value: Value) -> Option<[Value; 2]> {
        self.split(Op::Add, value).filter(|_| self.indexing || self.used_once(value))
    }

    /// `(x op c) op d` as `x op (c op d)`.
    fn merge_constants(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let [x, c] = self.split(op, a).filter(|_| self.is_const(b))?;
        let both = self.binary(op, c, b);
        Some(self.binary(op, x, both))
    }

    /// `(x + c) op d` as `(x op d) + (c op d)`.
    fn distribute(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let [x, c] = self.loose_sum(a).filter(|_| self.is_const(b))?;
        let (x, c) = (self.binary(op, x, b), self.binary(op, c, b));
        Some(self.binary(Op::Add, x, c))
    }

    pub(super) fn arithmetic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        match op {
            Op::Mul => self.multiply(a, b),
            _ if self.is_zero(b) => Some(a),
            Op::Add => self.add(a, b),
            Op::Sub => self.subtract(a, b),
            _ => self.offset(a, b),
        }
    }

    fn add(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.is_const(b) {
            if let Some([c, x]) = self.made_by(Op::Sub, a).filter(|&[c, _]| self.is_const(c)) {
                let both = self.binary(Op::Add, c, b);
                return Some(self.binary(Op::Sub, both, x));
            }
            return self.merge_constants(Op::Add, a, b);
        }
        for (a, b) in [(a, b), (b, a)] {
            match self.made_by(Op::Sub, a) {
                Some([x, y]) if y == b => return Some(x),
                Some([x, y]) if self.is_zero(x) => return Some(self.binary(Op::Sub, b, y)),
                _ => {}
            }
            // In `b * (x + 1)`, the addition need not wait for `b`.
            if let Some([x, y]) = self.made_by(Op::Mul, a).filter(|_| self.used_once(a))
                && (x == b || y == b)
                && !self.indexing
            {
                let more = self.binary_const(Op::Add, if x == b { y } else { x }, 1);
                return Some(self.binary(Op::Mul, b, more));
            }
        }
        for (sum, other, first) in [(a, b, true), (b, a, false)] {
            if let Some([x, c]) = self.loose_sum(sum) {
                let (a, b) = if first { (x, other) } else { (other, x) };
                let rest = self.binary(Op::Add, a, b);
                return Some(self.binary(Op::Add, rest, c));
            }
        }
        self.rotation(Op::Add, a, b)
    }

    fn subtract(&mut self, a: Value, b: Value) -> Option<Value> {
        let zero = self.func.constant(self.ty(a), 0);
        if a == b {
            return Some(zero);
        } else if self.is_const(b) {
            let negative = self.binary(Op::Sub, zero, b);
            return Some(self.binary(Op::Add, a, negative));
        }
        match self.made_by(Op::Add, a).or(self.made_by(Op::PtrAdd, a)) {
            Some([x, y]) if x == b => return Some(y),
            Some([x, y]) if y == b => return Some(x),
            _ => {}
        }
        match self.made_by(Op::Sub, b) {
            Some([x, y]) if x == a => return Some(y),
            Some([x, y]) if x == zero => return Some(self.binary(Op::Add, a, y)),
            _ => {}
        }
        if let Some([x, c]) = self.loose_sum(a) {
            let rest = self.binary(Op::Sub, x, b);
            return Some(self.binary(Op::Add, rest, c));
        } else if let Some([y, c]) = self.loose_sum(b) {
            let rest = self.binary(Op::Sub, a, y);
            return Some(self.binary(Op::Sub, rest, c));
        }
        let [mask] = self.made_by(Op::ZExt, b).filter(|_| a == zero)?;
        (self.ty(mask).elem == Elem::Bool).then(|| self.emit(Op::SExt, self.ty(a), &[mask]))
    }

    fn multiply(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(factor) = self.func.as_const(b) {
            if factor.is_power_of_two() {
                return Some(self.binary_const(Op::Shl, a, factor.ilog2().into()));
            } else if self.is_ones(b) {
                let zero = self.func.constant(self.ty(a), 0);
                return Some(self.binary(Op::Sub, zero, a));
            } else if let Some((x, count)) = self.with_const(Op::Shl, a) {
                let factor = self.binary_const(Op::Shl, b, count);
                return Some(self.binary(Op::Mul, x, factor));
            }
        }
        self.merge_constants(Op::Mul, a, b).or_else(|| self.distribute(Op::Mul, a, b))
    }

    fn offset(&mut self, pointer: Value, bytes: Value) -> Option<Value> {
        if let Some([base, c]) = self.split(Op::PtrAdd, pointer) {
            if self.is_const(bytes) {
                let both = self.binary(Op::Add, c, bytes);
                return Some(self.binary(Op::PtrAdd, base, both));
            }
            let moved = self.binary(Op::PtrAdd, base, bytes);
            return Some(self.binary(Op::PtrAdd, moved, c));
        }
        let [x, c] = self.split(Op::Add, bytes)?;
        let moved = self.binary(Op::PtrAdd, pointer, x);
        Some(self.binary(Op::PtrAdd, moved, c))
    }

    pub(super) fn logic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let opposed = self.negated(a) == Some(b) || self.negated(b) == Some(a);
        match op {
            Op::Xor if a == b => return Some(self.func.constant(ty, 0)),
            Op::And if opposed => return Some(self.func.constant(ty, 0)),
            _ if opposed => return Some(self.func.constant(ty, u64::MAX)),
            Op::Or | Op::Xor if self.is_zero(b) => return Some(a),
            Op::Or if self.is_ones(b) => return Some(b),
            _ if a == b => return Some(a),
            _ => {}
        }
        if self.is_const(b) {
            return self.logic_with_constant(op, a, b);
        }
        for (a, b) in [(a, b), (b, a)] {
            let inst = &self.func[a];
            let Some(place) = inst.args.iter().position(|&arg| arg == b) else { continue };
            match (op, inst.op) {
                (Op::And, Op::And) | (Op::Or, Op::Or) => return Some(a),
                (Op::And, Op::Or) | (Op::Or, Op::And) => return Some(b),
                (Op::Xor, Op::Xor) => return Some(inst.args[1 - place]),
                _ => {}
            }
        }
        if let Some((extend, x, y)) = self.extended_masks(a, b) {
            let mask = self.binary(op, x, y);
            return Some(self.emit(extend, ty, &[mask]));
        }
        match op {
            _ if ty.elem == Elem::Bool => self.combine_conditions(op, a, b),
            Op::And => None,
            _ => self.rotation(op, a, b),
        }
    }

    fn logic_with_constant(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let bits = self.known(a).bits;
        match (op, self.func.as_const(b), self.op(a)) {
            (Op::And, Some(mask), _) if bits & !mask == 0 => Some(a),
            (Op::And, Some(0xffff_ffff), _) if self.indexing && ty.elem == Elem::I64 => {
                let low = self.emit(Op::Narrow, ty.with_elem(Elem::I32), &[a]);
                Some(self.emit(Op::ZExt, ty, &[low]))
            }
            (Op::Or, Some(set), _) if bits & set == 0 && self.indexing && ty.elem.is_int() => {
                Some(self.binary(Op::Add, a, b))
            }
            (Op::Xor, Some(1), Op::ICmp(cmp)) => {
                let [x, y] = self.made_by(Op::ICmp(cmp), a)?;
                Some(self.emit(Op::ICmp(opposite(cmp)), ty, &[y, x]))
            }
            (Op::Xor, Some(1), Op::FCmp(cmp @ (FloatCmp::Eq | FloatCmp::Ne))) => {
                let operands: [_; 2] = self.made_by(Op::FCmp(cmp), a)?;
                let other = if cmp == FloatCmp::Eq { FloatCmp::Ne } else { FloatCmp::Eq };
                Some(self.emit(Op::FCmp(other), ty, &operands))
            }
            (Op::And, Some(mask), Op::Or) => {
                let [x, y] = self.made_by(Op::Or, a)?;
                let masked_out = |value| self.known(value).bits & mask == 0;
                let kept = [(x, y), (y, x)].into_iter().find(|&(_, other)| masked_out(other))?.0;
                Some(self.binary(Op::And, kept, b))
            }
            _ => self.merge_constants(op, a, b).or_else(|| self.per_choice(op, ty, &[a, b])),
        }
    }

    /// Opposite shifts of one value, joined by `op`.
    fn rotation(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (left, right) = if self.op(a) == Op::Shl { (a, b) } else { (b, a) };
        let ([x, up], [y, down]) = (self.made_by(Op::Shl, left)?, self.made_by(Op::ShrU, right)?);
        let width = u64::from(self.ty(a).elem.bits());
        let complements = |count, other| {
            self.made_by(Op::Sub, count).is_some_and(|[whole, part]| {
                part == other && self.func.as_const(whole).is_some_and(|whole| whole % width == 0)
            })
        };
        let rotates = match (self.func.as_const(up), self.func.as_const(down)) {
            (Some(up), Some(down)) => up % width + down % width == width,
            // With a count of 0 both shifts give the value itself, which only `Or` leaves alone.
            _ => op == Op::Or && (complements(up, down) || complements(down, up)),
        };
        (x == y && rotates).then(|| self.binary(Op::Rotl, x, up))
    }

    pub(super) fn shift(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let last = u64::from(ty.elem.bits() - 1);
        if self.is_zero(a) || self.known(b).bits & last == 0 {
            return Some(a);
        } else if op == Op::ShrS && self.known(a).min >= 0 {
            return Some(self.binary(Op::ShrU, a, b));
        }
        let Some(count) = self.func.as_const(b) else {
            let (count, mask) = self.with_const(Op::And, b)?;
            return (mask & last == last).then(|| self.binary(op, a, count));
        };
        if count > last {
            return Some(self.binary_const(op, a, count & last));
        } else if let Some((x, earlier)) = self.with_const(op, a) {
            return Some(match (op, (earlier & last) + count) {
                (Op::Shl | Op::ShrU, total) if total > last => self.func.constant(ty, 0),
                (Op::ShrS, total) => self.binary_const(op, x, total.min(last)),
                (_, total) => self.binary_const(op, x, total),
            });
        }
        if op == Op::ShrS
            && ty.elem == Elem::I64
            && count <= 32
            && let Some(high) = self.upper_word(a)
        {
            let extended = self.emit(Op::SExt, ty, &[high]);
            return Some(self.binary_const(Op::Shl, extended, 32 - count));
        }
        match op {
            Op::Shl => {
                if let Some([x, factor]) = self.split(Op::Mul, a) {
                    let factor = self.binary(Op::Shl, factor, b);
                    return Some(self.binary(Op::Mul, x, factor));
                }
                self.distribute(op, a, b)
            }
            Op::ShrU if self.op(a) == Op::Or => {
                let [x, y] = self.made_by(Op::Or, a)?;
                let shifted_out = |value| self.known(value).bits >> count == 0;
                let kept = [(x, y), (y, x)].into_iter().find(|&(_, other)| shifted_out(other))?.0;
                Some(self.binary(op, kept, b))
            }
            _ => match self.with_const(Op::Shl, a) {
                Some((x, up)) if up == count && op == Op::ShrU => {
                    Some(self.binary_const(Op::And, x, ty.elem.ones() >> count))
                }
                _ => self.per_choice(op, ty, &[a, b]),
            },
        }
    }

    /// The upper half of 64 bits whose lower half is zero. LLVM spells `(long)(int)x` with these.
    fn upper_word(&mut self, value: Value) -> Option<Value> {
        let is_upper = |&(_, bits): &(Value, u64)| bits as u32 == 0;
        let (scaled, addend) =
            self.with_const(Op::Add, value).filter(is_upper).unwrap_or((value, 0));
        let shifted = self.with_const(Op::Shl, scaled).map(|(x, count)| (x, 1 << (count % 64)));
        let (x, factor) = shifted.or(self.with_const(Op::Mul, scaled)).filter(is_upper)?;
        let low = self.emit(Op::Narrow, self.ty(x).with_elem(Elem::I32), &[x]);
        let product = self.binary_const(Op::Mul, low, factor >> 32);
        Some(self.binary_const(Op::Add, product, addend >> 32))
    }

    pub(super) fn extremum(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let cmp = if matches!(op, Op::MinS | Op::MaxS) { IntCmp::LeS } else { IntCmp::LeU };
        let elem = self.ty(a).elem;
        for (low, high) in [(a, b), (b, a)] {
            if a == b || Known::compare(cmp, elem, self.known(low), self.known(high)) == Some(true)
            {
                return Some(if matches!(op, Op::MinS | Op::MinU) { low } else { high });
            }
        }
        self.merge_constants(op, a, b)
    }
}

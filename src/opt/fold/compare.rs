//! Rules for comparisons and selections.

use super::Folder;
use super::known::opposite;
use crate::ir::{Args, Elem, FloatCmp, IntCmp, Op, Type, Value};

/// How many selections deep an operation is pushed towards constants.
const CHOICE_DEPTH: u32 = 3;

impl Folder<'_> {
    pub(super) fn compare(&mut self, cmp: IntCmp, a: Value, b: Value) -> Option<Value> {
        let from = self.ty(a);
        let ty = from.with_elem(Elem::Bool);
        let op = Op::ICmp(cmp);
        let equality = matches!(cmp, IntCmp::Eq | IntCmp::Ne);
        let contrary = self.lookup(Op::ICmp(opposite(cmp)), ty, &[b, a]);
        if a == b {
            let holds = matches!(cmp, IntCmp::Eq | IntCmp::LeS | IntCmp::LeU);
            return Some(self.func.constant(ty, holds.into()));
        } else if let Some(truth) = contrary.and_then(|contrary| self.truth(contrary)) {
            return Some(self.func.constant(ty, (!truth).into()));
        } else if from.elem == Elem::Bool && equality {
            let differ = self.binary(Op::Xor, a, b);
            return Some(if cmp == IntCmp::Ne { differ } else { self.not(differ) });
        } else if let Some(result) = self.per_choice(op, ty, &[a, b]) {
            return Some(result);
        } else if let Some((_, x, y)) = self.extended_masks(a, b).filter(|_| equality) {
            return Some(self.emit(op, ty, &[x, y]));
        } else if let Some(result) = self.compare_addresses(cmp, a, b) {
            return Some(result);
        }
        if equality && self.is_zero(b) {
            if let Some(operands) = self.made_by::<2>(Op::Sub, a).or(self.made_by(Op::Xor, a)) {
                return Some(self.emit(op, ty, &operands));
            }
        } else if equality
            && self.is_const(b)
            && self.used_once(a)
            && let Some((x, addend)) = self.with_const(Op::Add, a)
        {
            let moved = self.binary_const(Op::Sub, b, addend);
            return Some(self.emit(op, ty, &[x, moved]));
        }
        self.compare_narrower(cmp, a, b)
    }

    /// Places in one variable compare as their offsets do, and none is null.
    fn compare_addresses(&mut self, cmp: IntCmp, a: Value, b: Value) -> Option<Value> {
        let [(base, x), (other, y)] =
            [a, b].map(|at| self.with_const(Op::PtrAdd, at).unwrap_or((at, 0)));
        if !matches!(self.op(base), Op::SlotAddr(_) | Op::GlobalAddr(_)) {
            return None;
        } else if self.is_zero(b) && matches!(cmp, IntCmp::Eq | IntCmp::Ne) {
            return Some(self.func.constant(Type::BOOL, (cmp == IntCmp::Ne).into()));
        }
        // Any base serves from which no offset wraps round.
        let places =
            [x, y].map(|offset| self.func.constant(Type::I64, offset.wrapping_add(1 << 62)));
        (base == other).then(|| self.emit(Op::ICmp(cmp), Type::BOOL, &places))
    }

    /// Narrower lanes take fewer registers.
    fn compare_narrower(&mut self, cmp: IntCmp, a: Value, b: Value) -> Option<Value> {
        let from = self.ty(a);
        if let extend @ (Op::SExt | Op::ZExt) = self.op(a)
            && let (Some([x]), Some([y])) = (self.made_by(extend, a), self.made_by(extend, b))
            && self.ty(x) == self.ty(y)
            && self.ty(x).elem.is_int()
        {
            let cmp = match (extend, cmp) {
                (Op::ZExt, IntCmp::LtS) => IntCmp::LtU,
                (Op::ZExt, IntCmp::LeS) => IntCmp::LeU,
                _ => cmp,
            };
            return Some(self.emit(Op::ICmp(cmp), from.with_elem(Elem::Bool), &[x, y]));
        }
        let extended = |value| matches!(self.op(value), Op::SExt | Op::ZExt);
        if from.elem != Elem::I64 || !extended(a) && !extended(b) {
            return None;
        }
        let both = self.known(a).or(self.known(b));
        let cmp = match cmp {
            _ if both.fits(Elem::I32) => cmp,
            _ if both.min < 0 || both.max > u32::MAX.into() => return None,
            IntCmp::LtS => IntCmp::LtU,
            IntCmp::LeS => IntCmp::LeU,
            _ => cmp,
        };
        let operands = [a, b].map(|x| self.emit(Op::Narrow, from.with_elem(Elem::I32), &[x]));
        Some(self.emit(Op::ICmp(cmp), from.with_elem(Elem::Bool), &operands))
    }

    /// Two masks that one kind of extension has made numbers of.
    pub(super) fn extended_masks(&self, a: Value, b: Value) -> Option<(Op, Value, Value)> {
        let op = Some(self.op(a)).filter(|op| matches!(op, Op::ZExt | Op::SExt))?;
        let ([x], [y]) = (self.made_by(op, a)?, self.made_by(op, b)?);
        (self.ty(x).elem == Elem::Bool && self.ty(y).elem == Elem::Bool).then_some((op, x, y))
    }

    /// Whether `value` is one of a few constants.
    fn is_choice(&self, value: Value, depth: u32) -> bool {
        let args = &self.func[value].args;
        match self.op(value) {
            Op::Const(_) | Op::Lanes(_) => true,
            Op::ZExt | Op::SExt => self.ty(args[0]).elem == Elem::Bool,
            Op::Select if depth > 0 => args[1..].iter().all(|&arm| self.is_choice(arm, depth - 1)),
            _ => false,
        }
    }

    /// Applies `op` to each constant that its one variable operand may be.
    pub(super) fn per_choice(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let depth = if ty.elem == Elem::Bool { CHOICE_DEPTH } else { 1 };
        let place = args.iter().position(|&arg| !self.is_const(arg))?;
        let choice = args[place];
        if !self.is_choice(choice, depth)
            || !args[place + 1..].iter().all(|&arg| self.is_const(arg))
        {
            return None;
        }
        let [condition, yes, no] = self.made_by(Op::Select, choice).unwrap_or_else(|| {
            let on = if self.op(choice) == Op::ZExt { 1 } else { u64::MAX };
            let [yes, no] = [on, 0].map(|bits| self.func.constant(self.ty(choice), bits));
            [self.func[choice].args[0], yes, no]
        });
        let [yes, no] = [yes, no].map(|arm| {
            let mut args = Args::from_slice(args);
            args[place] = arm;
            self.emit(op, ty, &args)
        });
        Some(self.emit(Op::Select, ty, &[condition, yes, no]))
    }

    /// `x < y || x == y` on floats is one comparison, and `x < y && x != y` is the first.
    pub(super) fn combine_conditions(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (less, other) = if self.op(a) == Op::FCmp(FloatCmp::Lt) { (a, b) } else { (b, a) };
        let [x, y] = self.made_by(Op::FCmp(FloatCmp::Lt), less)?;
        let same =
            |cmp| self.made_by(Op::FCmp(cmp), other).is_some_and(|of| of == [x, y] || of == [y, x]);
        match op {
            Op::Or if same(FloatCmp::Eq) => {
                Some(self.emit(Op::FCmp(FloatCmp::Le), self.ty(a), &[x, y]))
            }
            Op::And if same(FloatCmp::Ne) => Some(less),
            _ => None,
        }
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let ty = self.ty(yes);
        if let Some(truth) = self.truth(condition) {
            return Some(if truth { yes } else { no });
        } else if yes == no || self.op(no) == Op::Undef {
            return Some(yes);
        } else if self.op(yes) == Op::Undef || self.op(condition) == Op::Undef {
            return Some(no);
        } else if let Some(plain) = self.negated(condition) {
            return Some(self.emit(Op::Select, ty, &[plain, no, yes]));
        }
        match [yes, no].map(|arm| self.made_by(Op::Select, arm)) {
            [Some([inner, yes, _]), _] if inner == condition => {
                return Some(self.emit(Op::Select, ty, &[condition, yes, no]));
            }
            [_, Some([inner, _, no])] if inner == condition => {
                return Some(self.emit(Op::Select, ty, &[condition, yes, no]));
            }
            _ if self.ty(condition).lanes != ty.lanes => return None,
            _ => {}
        }
        match ty.elem {
            Elem::Bool => self.select_truth(condition, yes, no),
            _ => self
                .select_mask(condition, yes, no)
                .or_else(|| self.select_extremum(condition, yes, no)),
        }
    }

    fn select_truth(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let (op, negate, other) = match (self.truth(yes), self.truth(no)) {
            _ if no == condition => (Op::And, false, yes),
            _ if yes == condition => (Op::Or, false, no),
            (_, Some(false)) => (Op::And, false, yes),
            (Some(true), _) => (Op::Or, false, no),
            (_, Some(true)) => (Op::Or, true, yes),
            (Some(false), _) => (Op::And, true, no),
            _ => return None,
        };
        let condition = if negate { self.not(condition) } else { condition };
        Some(self.binary(op, condition, other))
    }

    /// A choice between 0 and 1, or 0 and -1, is an extension.
    fn select_mask(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let ty = self.ty(yes);
        let (on, off) = if self.is_zero(no) { (yes, no) } else { (no, yes) };
        let extend = match self.func.as_const(on) {
            _ if !ty.elem.is_int() || !self.is_zero(off) => return None,
            Some(1) => Op::ZExt,
            _ if self.is_ones(on) => Op::SExt,
            _ => return None,
        };
        let condition = if on == yes { condition } else { self.not(condition) };
        Some(self.emit(extend, ty, &[condition]))
    }

    fn select_extremum(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let &[a, b] = &self.func[condition].args[..] else { return None };
        let [min, max] = match self.op(condition) {
            Op::ICmp(IntCmp::LtS | IntCmp::LeS) => [Op::MinS, Op::MaxS],
            Op::ICmp(IntCmp::LtU | IntCmp::LeU) => [Op::MinU, Op::MaxU],
            Op::FCmp(FloatCmp::Lt) => [Op::FMin, Op::FMax],
            _ => return None,
        };
        if [yes, no] == [a, b] || [yes, no] == [b, a] {
            return Some(self.binary(if yes == a { min } else { max }, yes, no));
        }
        let (x, when_negative, otherwise) =
            if self.is_zero(b) { (a, yes, no) } else { (b, no, yes) };
        let signs = min == Op::MinS && (self.is_zero(a) || self.is_zero(b));
        let [zero, negated] = self.made_by(Op::Sub, when_negative)?;
        (signs && otherwise == x && negated == x && self.is_zero(zero))
            .then(|| self.emit(Op::Abs, self.ty(x), &[x]))
    }
}

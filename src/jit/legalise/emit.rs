//! Decides what becomes of one instruction, and the shorthand in which the rules are written.

use super::Legaliser;
use crate::ir::{Args, Elem, FloatCmp, Inst, IntCmp, Op, Type, Value};

impl Legaliser<'_> {
    /// Appends selected instructions that compute `op`. Masks are in the target's form.
    pub(super) fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match op {
            Op::Shuffle(list) => {
                let list = self.out.func.list(list).clone();
                self.shuffle(args[0], args[1], &list)
            }
            Op::Extract(lane) => self.extract(args[0], lane),
            Op::Bitcast => self.bitcast(ty, args[0]),
            Op::DivS | Op::DivU | Op::RemS | Op::RemU => self.divide(op, args[0], args[1]),
            Op::MaskedLoad(_) | Op::MaskedStore(_) | Op::Gather(..) | Op::Scatter(..) => {
                self.masked_access(op, ty, args)
            }
            _ => self.fit(op, ty, args),
        }
    }

    /// Whether `emit` would only append `inst`. Most of a function takes this short cut.
    pub(super) fn stays(&self, inst: &Inst) -> bool {
        use Op::*;
        let has_own_rule = matches!(inst.op, Shuffle(_) | Extract(_) | Bitcast)
            || matches!(inst.op, DivS | DivU | RemS | RemU)
            || matches!(inst.op, MaskedLoad(_) | MaskedStore(_) | Gather(..) | Scatter(..));
        !has_own_rule
            && !self.types(inst).any(|ty| self.is_wide(ty))
            && self.target.selects(self.out.func, inst)
    }

    /// Splits, keeps or expands.
    pub(super) fn fit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = self.candidate(op, ty, args);
        if self.types(&inst).any(|ty| self.is_wide(ty)) {
            self.split(&inst)
        } else if self.target.selects(self.out.func, &inst) {
            self.append(op, ty, args)
        } else {
            self.expand(&inst).unwrap_or_else(|| self.lane_by_lane(op, ty, args))
        }
    }

    pub(super) fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if !op.is_pure() {
            return self.out.inst(op, ty, args);
        }
        *self.known.entry((op, ty, args.into())).or_insert_with(|| self.out.inst(op, ty, args))
    }

    fn expand(&mut self, inst: &Inst) -> Option<Value> {
        if inst.op == Op::Prefetch {
            return Some(inst.args[0]);
        }
        self.expand_mask(inst)
            .or_else(|| self.expand_float(inst))
            .or_else(|| self.expand_conversion(inst))
            .or_else(|| self.expand_integer(inst))
    }

    /// The last resort.
    pub(super) fn lane_by_lane(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        assert!(ty.is_vector(), "the target must select {op:?} for {ty:?}");
        let compares = matches!(op, Op::ICmp(_) | Op::FCmp(_));
        let lane = |lane| {
            let args: Args = args.iter().map(|&arg| self.extract(arg, lane)).collect();
            match op {
                Op::Splat => args[0],
                _ if compares => {
                    let holds = self.emit(op, Type::BOOL, &args);
                    self.convert(Op::SExt, ty.elem, holds)
                }
                _ => self.emit(op, ty.lane(), &args),
            }
        };
        let lanes: Args = (0..ty.lanes).map(lane).collect();
        self.emit(Op::Build, ty, &lanes)
    }

    pub(super) fn candidate(&self, op: Op, ty: Type, args: &[Value]) -> Inst {
        Inst { op, ty, args: args.into(), pos: self.out.pos }
    }

    /// Whether the target selects `op` for any operands of these types, once they are split.
    pub(super) fn has(&mut self, op: Op, ty: Type, operands: &[Type]) -> bool {
        let pieces = operands.iter().chain([&ty]).map(|&ty| self.part_type(ty).0).max().unwrap();
        let piece = |ty: Type| ty.with_lanes((ty.lanes / pieces).max(1));
        let args: Args = operands.iter().map(|&ty| self.out.func.undef(piece(ty))).collect();
        self.target.selects(self.out.func, &self.candidate(op, piece(ty), &args))
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.out.ty(value)
    }

    /// The types of the result and the operands.
    pub(super) fn types(&self, inst: &Inst) -> impl Iterator<Item = Type> {
        inst.args.iter().map(|&arg| self.ty(arg)).chain([inst.ty])
    }

    pub(super) fn as_const(&self, value: Value) -> Option<u64> {
        self.out.func.as_const(value)
    }

    pub(super) fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, self.ty(a), &[a])
    }

    pub(super) fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a), &[a, b])
    }

    pub(super) fn binary_const(&mut self, op: Op, a: Value, b: i64) -> Value {
        let b = self.out.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    pub(super) fn binary_float(&mut self, op: Op, a: Value, b: f64) -> Value {
        let b = self.out.float(self.ty(a), b);
        self.binary(op, a, b)
    }

    pub(super) fn not(&mut self, a: Value) -> Value {
        self.binary_const(Op::Xor, a, -1)
    }

    pub(super) fn negate(&mut self, a: Value) -> Value {
        let zero = self.out.int(self.ty(a), 0);
        self.binary(Op::Sub, zero, a)
    }

    pub(super) fn icmp(&mut self, cmp: IntCmp, a: Value, b: Value) -> Value {
        self.emit(Op::ICmp(cmp), self.mask_type(self.ty(a)), &[a, b])
    }

    pub(super) fn icmp_const(&mut self, cmp: IntCmp, a: Value, b: i64) -> Value {
        let b = self.out.int(self.ty(a), b);
        self.icmp(cmp, a, b)
    }

    pub(super) fn fcmp(&mut self, cmp: FloatCmp, a: Value, b: Value) -> Value {
        self.emit(Op::FCmp(cmp), self.mask_type(self.ty(a)), &[a, b])
    }

    /// Applies a conversion to each lane, unless `a` has that element type already.
    pub(super) fn convert(&mut self, op: Op, to: Elem, a: Value) -> Value {
        let ty = self.ty(a);
        match self.as_const(a) {
            _ if ty.elem == to => a,
            Some(bits) if op == Op::ZExt => self.out.func.constant(ty.with_elem(to), bits),
            Some(bits) if op == Op::SExt => self.out.int(ty.with_elem(to), ty.elem.signed(bits)),
            _ => self.emit(op, ty.with_elem(to), &[a]),
        }
    }

    pub(super) fn bitcast(&mut self, to: Type, a: Value) -> Value {
        let from = &self.out.func[a];
        match from.op {
            _ if from.ty == to => a,
            Op::Bitcast => self.bitcast(to, from.args[0]),
            op @ (Op::Const(0) | Op::Undef) => self.out.func.floating(op, to),
            Op::Const(bits) if from.ty.lanes == to.lanes => self.out.func.constant(to, bits),
            _ => self.fit(Op::Bitcast, to, &[a]),
        }
    }

    /// The same bytes as lanes of `elem`.
    pub(super) fn view(&mut self, elem: Elem, a: Value) -> Value {
        self.bitcast(Type { elem, lanes: (self.ty(a).bytes() / elem.bytes()) as u8 }, a)
    }

    pub(super) fn bits(&mut self, a: Value) -> Value {
        self.bitcast(self.ty(a).as_int(), a)
    }

    pub(super) fn splat(&mut self, lanes: u8, a: Value) -> Value {
        let ty = self.ty(a).with_lanes(lanes);
        match self.out.func[a].op {
            _ if lanes == 1 => a,
            op @ (Op::Const(_) | Op::Undef) => self.out.func.floating(op, ty),
            _ => self.emit(Op::Splat, ty, &[a]),
        }
    }

    /// The scalar in every lane of `a`, if there is one.
    pub(super) fn uniform(&mut self, a: Value) -> Option<Value> {
        let inst = &self.out.func[a];
        match inst.op {
            _ if !inst.ty.is_vector() => Some(a),
            Op::Splat => Some(inst.args[0]),
            Op::Const(bits) => Some(self.out.func.constant(inst.ty.lane(), bits)),
            _ => None,
        }
    }
}

//! Lowers expressions whose values are IR values: all but structs.

use super::Source;
use super::function::Lowerer;
use crate::builtins;
use crate::frontend::link::Item;
use crate::frontend::operations::{Operator, conversion};
use crate::frontend::tree::{Expr, ExprId, ExprKind, FunctionId, OverloadId};
use crate::frontend::types::Ty;
use crate::ir::{Args, Elem, Op, Type, Value};
use cranelift_entity::EntityList;
use smallvec::SmallVec;

/// The greatest height of an operand that is computed needlessly rather than jumped over.
const CHEAP_HEIGHT: u32 = 6;

impl Lowerer<'_, '_> {
    pub fn effects(&mut self, id: ExprId) {
        if self.unit[id].ty.is_aggregate() {
            self.object(id);
        } else {
            self.value(id);
        }
    }

    /// Whether an expression is small, has no effect and touches no memory.
    pub fn is_cheap(&self, id: ExprId) -> bool {
        use ExprKind::*;
        self.unit[id].height <= CHEAP_HEIGHT
            && match self.unit[id].kind {
                Const(_) => true,
                Local(local) => !self.body.locals[local].in_memory,
                Read(a) | Swizzle(a, _) | Convert(a) | Splat(a) | Negate(a) => self.is_cheap(a),
                Binary(Operator::Div | Operator::Rem, ..) => false,
                Binary(_, a, b) | Both(a, b) | Either(a, b) => self.is_cheap(a) && self.is_cheap(b),
                _ => false,
            }
    }

    pub fn operate(&mut self, operator: Operator, ty: Ty, a: Value, b: Value) -> Value {
        let (op, operands) = operator.select(ty.scalar(), a, b);
        let result = if operator.compares() { ty.ir().with_elem(Elem::Bool) } else { ty.ir() };
        self.b.inst(op, result, &operands)
    }

    /// The value of a `void` expression has the type `VOID`.
    pub fn value(&mut self, id: ExprId) -> Value {
        let expr = &self.unit[id];
        let ty = expr.ty;
        self.locate(expr.at);
        match expr.kind {
            ExprKind::Const(_) if ty == Ty::Void => self.b.func.undef(Type::VOID),
            ExprKind::Const(bits) => self.b.func.constant(ty.ir(), bits),
            ExprKind::Read(place) => {
                let place = self.place(place);
                self.locate(expr.at);
                self.read(place, ty)
            }
            ExprKind::AddressOf(place) => self.object(place).address,
            ExprKind::Offset(pointer, count) => {
                let target = self.unit.types.pointee(ty).map_or(Ty::Void, |(target, _)| target);
                let base = self.value(pointer);
                self.index(base, count, target)
            }
            ExprKind::Swizzle(vector, picks) => {
                let vector = self.value(vector);
                self.pick(vector, picks, ty.width())
            }
            ExprKind::Convert(from) => self.convert(from, ty),
            ExprKind::Splat(scalar) => {
                let scalar = self.value(scalar);
                self.b.splat(ty.ir().lanes, scalar)
            }
            ExprKind::Compose(parts) => self.compose(expr, parts),
            ExprKind::Negate(operand) => self.negate(operand),
            ExprKind::Binary(operator, a, b) => self.binary(expr, operator, a, b),
            ExprKind::MulAdd(a, b, c) => self.multiply_add([a, b, c]),
            ExprKind::Both(a, b) => self.logical(id, Op::And, a, b),
            ExprKind::Either(a, b) => self.logical(id, Op::Or, a, b),
            ExprKind::Conditional(test, a, b) => self.conditional(test, [a, b], ty),
            ExprKind::Comma(first, second) => {
                self.effects(first);
                self.value(second)
            }
            ExprKind::Assign(place, value) => {
                let (value, place) = (self.value(value), self.place(place));
                self.locate(expr.at);
                self.write(place, ty, value);
                value
            }
            ExprKind::Update { place, value, gives_old } => {
                self.update(expr, place, value, gives_old)
            }
            ExprKind::Old => {
                let last = self.updates.len() - 1;
                let old = self.read(self.updates[last].0, ty);
                *self.updates[last].1.insert(old)
            }
            ExprKind::Call(function, args) => self.call(expr, function, args, None),
            ExprKind::Builtin(overload, args) => self.builtin(expr, overload, args),
            ExprKind::Sequence(sequence, result) => {
                self.statements(&self.body.sequences[sequence]);
                self.value(result)
            }
            _ => unreachable!("the checker reads every place whose value is used"),
        }
    }

    fn convert(&mut self, from: ExprId, to: Ty) -> Value {
        if to == Ty::Void {
            self.effects(from);
            return self.b.func.undef(Type::VOID);
        }
        let value = self.value(from);
        let steps = conversion(self.unit[from].ty, to).into_iter();
        steps.fold(value, |value, (op, elem)| self.b.convert(op, elem, value))
    }

    fn negate(&mut self, operand: ExprId) -> Value {
        let value = self.value(operand);
        if self.b.ty(value).elem.is_float() {
            return self.b.unary(Op::FNeg, value);
        }
        let zero = self.b.int(self.b.ty(value), 0);
        self.b.binary(Op::Sub, zero, value)
    }

    fn compose(&mut self, expr: &Expr, parts: EntityList<ExprId>) -> Value {
        let (ty, parts) = (expr.ty.ir(), parts.as_slice(&self.unit.lists));
        let values: SmallVec<[_; 16]> = parts.iter().map(|&part| self.value(part)).collect();
        if let [low, high] = *values
            && self.b.ty(low).is_vector()
            && self.unit[parts[0]].ty == self.unit[parts[1]].ty
        {
            return self.b.shuffle(
                low,
                high,
                &(0..ty.lanes.into()).collect::<SmallVec<[u64; 16]>>(),
            );
        }
        let mut lanes = SmallVec::<[Value; 16]>::new();
        for (&part, value) in parts.iter().zip(values) {
            lanes.extend((0..self.unit[part].ty.width()).map(|lane| self.b.extract(value, lane)));
        }
        lanes.resize(ty.lanes.into(), self.b.int(ty.lane(), 0));
        let known: Option<SmallVec<[u64; 16]>> =
            lanes.iter().map(|&lane| self.b.func.as_const(lane)).collect();
        match known {
            Some(bits) => self.b.func.constant_lanes(ty, &bits),
            None => self.b.build(&lanes),
        }
    }

    fn binary(&mut self, expr: &Expr, operator: Operator, a: ExprId, b: ExprId) -> Value {
        // In `x += f()`, the call cannot come between the read and the write.
        let read = if let ExprKind::Convert(inner) = self.unit[a].kind { inner } else { a };
        let early = matches!(self.unit[read].kind, ExprKind::Old).then(|| self.value(b));
        let left = self.value(a);
        let right = early.unwrap_or_else(|| self.value(b));
        self.locate(expr.at);
        self.operate(operator, self.unit[a].ty, left, right)
    }

    fn multiply_add(&mut self, operands: [ExprId; 3]) -> Value {
        let operands = operands.map(|operand| self.value(operand));
        let elem = self.b.ty(operands[0]).elem;
        // A float holds a product of halves exactly, and costs far less than an `Fma` of them.
        let [a, b, c] = operands.map(|x| self.b.convert(Op::FConvert, elem.max(Elem::F32), x));
        let sum = if self.mode.fma {
            self.b.inst(Op::Fma, self.b.ty(a), &[a, b, c])
        } else {
            let product = self.b.binary(Op::FMul, a, b);
            self.b.binary(Op::FAdd, product, c)
        };
        self.b.convert(Op::FConvert, elem, sum)
    }

    fn logical(&mut self, whole: ExprId, op: Op, a: ExprId, b: ExprId) -> Value {
        if self.is_cheap(b) {
            let (a, b) = (self.value(a), self.value(b));
            return self.b.binary(op, a, b);
        }
        let [rest, decided, join] = [(); 3].map(|()| self.b.func.add_block());
        let is_either = matches!(self.unit[whole].kind, ExprKind::Either(..));
        if is_either {
            self.branch(a, decided, rest)
        } else {
            self.branch(a, rest, decided)
        }
        self.b.block = decided;
        let known = self.b.int(Type::BOOL, is_either.into());
        self.b.jump(join, &[known]);
        self.b.block = rest;
        let second = self.value(b);
        self.b.jump(join, &[second]);
        self.b.block = join;
        self.b.func.add_param(join, Type::BOOL)
    }

    fn conditional(&mut self, test: ExprId, arms: [ExprId; 2], ty: Ty) -> Value {
        let is_cheap = ty != Ty::Void && arms.iter().all(|&arm| self.is_cheap(arm));
        if is_cheap || self.unit[test].ty.width() > 1 {
            let [test, a, b] = [test, arms[0], arms[1]].map(|operand| self.value(operand));
            return self.b.select(test, a, b);
        }
        self.choose(test, arms, ty.ir(), |this, arm| {
            Some(this.value(arm)).filter(|_| ty != Ty::Void)
        })
    }

    /// Runs one of two arms, for a value of type `ty` unless that is `VOID`.
    pub fn choose(
        &mut self,
        test: ExprId,
        arms: [ExprId; 2],
        ty: Type,
        lower_arm: impl Fn(&mut Self, ExprId) -> Option<Value>,
    ) -> Value {
        let [first, second, join] = [(); 3].map(|()| self.b.func.add_block());
        self.branch(test, first, second);
        for (block, arm) in [first, second].into_iter().zip(arms) {
            self.b.block = block;
            let value = lower_arm(self, arm);
            self.b.jump(join, value.as_slice());
        }
        self.b.block = join;
        if ty == Type::VOID { self.b.func.undef(ty) } else { self.b.func.add_param(join, ty) }
    }

    fn update(&mut self, expr: &Expr, place: ExprId, value: ExprId, gives_old: bool) -> Value {
        let place = self.place(place);
        self.updates.push((place, None));
        let new = self.value(value);
        let old = self.updates.pop().and_then(|(_, old)| old);
        self.locate(expr.at);
        self.write(place, expr.ty, new);
        old.filter(|_| gives_old).unwrap_or(new)
    }

    /// `result` is where a struct result goes.
    pub fn call(
        &mut self,
        expr: &Expr,
        id: FunctionId,
        args: EntityList<ExprId>,
        result: Option<Value>,
    ) -> Value {
        let mut values: Args = result.into_iter().collect();
        for &arg in args.as_slice(&self.unit.lists) {
            let ty = self.unit[arg].ty;
            values.push(if ty.is_aggregate() {
                let copy = self.temporary_for(ty);
                self.store_into(copy, arg);
                copy.address
            } else {
                self.value(arg)
            });
        }
        let callee = self.reach.symbols.function(Item { unit: self.unit_index, id });
        let callee = self.reach.function(Source::Program(callee));
        self.locate(expr.at);
        self.b.inst(
            Op::Call(callee),
            if result.is_some() { Type::VOID } else { expr.ty.ir() },
            &values,
        )
    }

    fn builtin(&mut self, expr: &Expr, overload: OverloadId, args: EntityList<ExprId>) -> Value {
        let args: Args =
            args.as_slice(&self.unit.lists).iter().map(|&arg| self.value(arg)).collect();
        self.locate(expr.at);
        let mut link = |function| self.reach.function(Source::Library(function));
        builtins::emit(&self.unit.overloads[overload], &args, &mut self.b, self.mode, &mut link)
    }
}

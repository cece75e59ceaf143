//! Unary, binary, conditional and assignment operators.

use super::convert::is_subspace;
use super::{Checked, Checker, refuse};
use crate::builtins::Scalar;
use crate::frontend::operations::{Operator, fits, integer_value};
use crate::frontend::token::Location;
use crate::frontend::tree::{ExprId, ExprKind};
use crate::frontend::types::{Qualifiers, Ty};

impl Checker<'_> {
    /// An operation on two values of one type.
    pub(super) fn operate(
        &mut self,
        operator: Operator,
        a: ExprId,
        b: ExprId,
        at: Location,
    ) -> Checked<ExprId> {
        let ty = self[a].ty;
        let result = if operator.compares() { Ty::Number(Scalar::Bool, ty.width()) } else { ty };
        self.value(ExprKind::Binary(operator, a, b), result, at)
    }

    /// Turns `bool`s into what an operator on operands of type `like` gives.
    fn truth_value(&mut self, truth: ExprId, like: Ty) -> Checked<ExprId> {
        let scalar = match like.component_bytes() {
            _ if like.width() == 1 => Scalar::Int,
            1 => Scalar::Char,
            2 => Scalar::Short,
            4 => Scalar::Int,
            _ => Scalar::Long,
        };
        self.convert(truth, Ty::Number(scalar, like.width()))
    }

    /// The promoted operand of a unary arithmetic operator.
    pub fn number(&mut self, id: ExprId, at: Location) -> Checked<ExprId> {
        let id = self.rvalue(id)?;
        if !matches!(self[id].ty, Ty::Number(..)) {
            refuse!(self, at, "invalid operand of type '{}'", self.type_name(id));
        }
        self.promote(id)
    }

    pub fn negate(&mut self, id: ExprId, at: Location) -> Checked<ExprId> {
        let id = self.number(id, at)?;
        self.value(ExprKind::Negate(id), self[id].ty, at)
    }

    pub fn complement(&mut self, id: ExprId, at: Location) -> Checked<ExprId> {
        let id = self.number(id, at)?;
        if self[id].ty.scalar().is_float() {
            refuse!(self, at, "invalid operand of type '{}'", self.type_name(id));
        }
        self.flip(id, at)
    }

    fn flip(&mut self, id: ExprId, at: Location) -> Checked<ExprId> {
        let ones = self.constant(self[id].ty, u64::MAX, at);
        self.operate(Operator::Xor, id, ones, at)
    }

    pub fn not(&mut self, id: ExprId, at: Location) -> Checked<ExprId> {
        let id = self.rvalue(id)?;
        let ty = self[id].ty;
        let truth = self.is_nonzero(id)?;
        let opposite = match self[truth].kind {
            ExprKind::Binary(Operator::Ne, a, b) => self.operate(Operator::Eq, a, b, at)?,
            _ => self.flip(truth, at)?,
        };
        self.truth_value(opposite, ty)
    }

    fn invalid_operands<T>(&mut self, a: ExprId, b: ExprId, at: Location) -> Checked<T> {
        refuse!(
            self,
            at,
            "invalid operands of types '{}' and '{}'",
            self.type_name(a),
            self.type_name(b)
        )
    }

    /// The usual arithmetic conversions.
    fn common_number(&mut self, a: ExprId, b: ExprId, at: Location) -> Checked<Ty> {
        let (vector, scalar) = match (self[a].ty, self[b].ty) {
            // `Scalar` is ordered by rank, with each unsigned type after its signed one.
            (Ty::Number(a, 1), Ty::Number(b, 1)) => {
                return Ok(Ty::Number(a.max(b).max(Scalar::Int), 1));
            }
            (ty @ Ty::Number(..), other) if ty == other => return Ok(ty),
            (ty @ Ty::Number(..), Ty::Number(_, 1)) => (ty, b),
            (Ty::Number(_, 1), ty @ Ty::Number(..)) => (ty, a),
            _ => return self.invalid_operands(a, b, at),
        };
        let (from, to) = (self[scalar].ty.scalar(), vector.scalar());
        if from.is_float() && !to.is_float() {
            return self.invalid_operands(a, b, at);
        }
        let is_small = |bits| !from.is_float() && fits(integer_value(from, bits), to);
        if from > to && from.bits() > to.bits() && !self[scalar].as_const().is_some_and(is_small) {
            let (from, vector) = (from.name(), self.spell(vector));
            self.diagnostics.warning(at, format!("a '{from}' is narrowed to match a '{vector}'"));
        }
        Ok(vector)
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        a: ExprId,
        b: ExprId,
        at: Location,
    ) -> Checked<ExprId> {
        let (a, b) = (self.rvalue(a)?, self.rvalue(b)?);
        let (left, right) = (self[a].ty, self[b].ty);
        if left.is_pointer() || right.is_pointer() {
            return self.pointer_operation(operator, a, b, at);
        }
        if operator.needs_integers() && (left.scalar().is_float() || right.scalar().is_float()) {
            return self.invalid_operands(a, b, at);
        }
        let ty = match (operator, left, right) {
            (Operator::Shl | Operator::Shr, Ty::Number(scalar, width), Ty::Number(_, counts)) => {
                if counts != 1 && counts != width {
                    return self.invalid_operands(a, b, at);
                }
                if width == 1 { Ty::Number(scalar.max(Scalar::Int), 1) } else { left }
            }
            _ => self.common_number(a, b, at)?,
        };
        let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
        if ty.scalar().is_float()
            && self.contracts
            && let Some(fused) = self.contract(operator, a, b, at)?
        {
            return Ok(fused);
        }
        let result = self.operate(operator, a, b, at)?;
        if operator.compares() { self.truth_value(result, ty) } else { Ok(result) }
    }

    /// A sum or difference with a product, as a `MulAdd`.
    fn contract(
        &mut self,
        operator: Operator,
        a: ExprId,
        b: ExprId,
        at: Location,
    ) -> Checked<Option<ExprId>> {
        let (ty, negated) = (self[a].ty, ExprKind::Negate);
        let (x, y, z) = match (operator, self[a].kind, self[b].kind) {
            (Operator::Add, ExprKind::Binary(Operator::Mul, x, y), _) => (x, y, b),
            (Operator::Add, _, ExprKind::Binary(Operator::Mul, x, y)) => (x, y, a),
            (Operator::Sub, ExprKind::Binary(Operator::Mul, x, y), _) => {
                (x, y, self.value(negated(b), ty, at)?)
            }
            (Operator::Sub, _, ExprKind::Binary(Operator::Mul, x, y)) => {
                (self.value(negated(x), ty, at)?, y, a)
            }
            _ => return Ok(None),
        };
        self.value(ExprKind::MulAdd(x, y, z), ty, at).map(Some)
    }

    fn pointer_operation(
        &mut self,
        operator: Operator,
        a: ExprId,
        b: ExprId,
        at: Location,
    ) -> Checked<ExprId> {
        let (left, right) = (self[a].ty, self[b].ty);
        match operator {
            Operator::Add if left.is_integer() => self.offset(b, a, at),
            Operator::Add if right.is_integer() => self.offset(a, b, at),
            Operator::Sub if right.is_integer() => {
                let count = self.convert(b, Ty::LONG)?;
                let count = self.value(ExprKind::Negate(count), Ty::LONG, at)?;
                self.offset(a, count, at)
            }
            Operator::Sub if left.is_pointer() && right.is_pointer() => {
                self.common_pointer(a, b, at)?;
                let stride = self.pointer_stride(a, at)?;
                if stride != self.pointer_stride(b, at)? {
                    return self.invalid_operands(a, b, at);
                }
                let (a, b) = (self.convert(a, Ty::LONG)?, self.convert(b, Ty::LONG)?);
                let bytes = self.operate(Operator::Sub, a, b, at)?;
                let (divide, by) = match stride.is_power_of_two() {
                    true => (Operator::Shr, stride.ilog2().into()),
                    false => (Operator::Div, stride),
                };
                let by = self.constant(Ty::LONG, by, at);
                self.operate(divide, bytes, by, at)
            }
            _ if operator.compares() => {
                if !left.is_integer() && !right.is_integer() {
                    self.common_pointer(a, b, at)?;
                } else if !self.is_null(a) && !self.is_null(b) {
                    self.diagnostics.warning(at, "a pointer is compared with an integer");
                }
                let (a, b) = (self.convert(a, Ty::ULONG)?, self.convert(b, Ty::ULONG)?);
                let truth = self.operate(operator, a, b, at)?;
                self.convert(truth, Ty::INT)
            }
            _ => self.invalid_operands(a, b, at),
        }
    }

    fn pointer_stride(&mut self, pointer: ExprId, at: Location) -> Checked<u64> {
        match self.unit.types.pointee(self[pointer].ty) {
            Some((Ty::Void, _)) | None => Ok(1),
            Some((target, _)) => Ok(self.layout(target, at)?.size),
        }
    }

    fn offset(&mut self, pointer: ExprId, count: ExprId, at: Location) -> Checked<ExprId> {
        self.pointer_stride(pointer, at)?;
        let count = self.convert(count, Ty::LONG)?;
        self.value(ExprKind::Offset(pointer, count), self[pointer].ty, at)
    }

    /// The type that holds both of two pointers, one of which may be a null constant.
    fn common_pointer(&mut self, a: ExprId, b: ExprId, at: Location) -> Checked<Ty> {
        let (left, right) = (self[a].ty, self[b].ty);
        let ((x, first), (y, second)) =
            match (self.unit.types.pointee(left), self.unit.types.pointee(right)) {
                (Some(_), _) if self.is_null(b) => return Ok(left),
                (_, Some(_)) if self.is_null(a) => return Ok(right),
                (Some(first), Some(second)) => (first, second),
                _ => return self.invalid_operands(a, b, at),
            };
        let space = match (first.space(), second.space()) {
            (inner, outer) if is_subspace(inner, outer) => outer,
            (outer, inner) if is_subspace(inner, outer) => outer,
            _ => return self.invalid_operands(a, b, at),
        };
        let qualifiers = Qualifiers {
            is_const: first.is_const || second.is_const,
            is_volatile: first.is_volatile || second.is_volatile,
            ..Qualifiers::of(space)
        };
        Ok(self.unit.types.pointer(if x == y { x } else { Ty::Void }, qualifiers))
    }

    /// `&&` if `needs_both`, or else `||`.
    pub fn logical(
        &mut self,
        needs_both: bool,
        a: ExprId,
        b: ExprId,
        at: Location,
    ) -> Checked<ExprId> {
        let (a, b) = (self.rvalue(a)?, self.rvalue(b)?);
        if self[a].ty.width() > 1 || self[b].ty.width() > 1 {
            let ty = self.common_number(a, b, at)?;
            let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
            let (a, b) = (self.is_nonzero(a)?, self.is_nonzero(b)?);
            let operator = if needs_both { Operator::And } else { Operator::Or };
            let truth = self.operate(operator, a, b, at)?;
            return self.truth_value(truth, ty);
        }
        let (a, b) = (self.is_nonzero(a)?, self.is_nonzero(b)?);
        let truth = match self[a].as_const() {
            Some(bits) if (bits != 0) == needs_both => b,
            Some(_) => a,
            None if needs_both => self.value(ExprKind::Both(a, b), Ty::BOOL, at)?,
            None => self.value(ExprKind::Either(a, b), Ty::BOOL, at)?,
        };
        self.convert(truth, Ty::INT)
    }

    pub fn conditional(
        &mut self,
        test: ExprId,
        [a, b]: [ExprId; 2],
        at: Location,
    ) -> Checked<ExprId> {
        let (test, a, b) = (self.rvalue(test)?, self.rvalue(a)?, self.rvalue(b)?);
        let width = self[test].ty.width();
        let ty = match (self[a].ty, self[b].ty) {
            (Ty::Number(a, 1), Ty::Number(b, 1)) if width > 1 => {
                Ty::Number(a.max(b).max(Scalar::Char), width)
            }
            (Ty::Number(..), Ty::Number(..)) => self.common_number(a, b, at)?,
            (Ty::Void, _) | (_, Ty::Void) => Ty::Void,
            (left, right) if left == right => left,
            _ => self.common_pointer(a, b, at)?,
        };
        let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
        let truth = if width == 1 { self.is_nonzero(test)? } else { self.top_bits(test, ty)? };
        match self[truth].as_const() {
            Some(bits) => Ok(if bits != 0 { a } else { b }),
            None => self.value(ExprKind::Conditional(truth, a, b), ty, at),
        }
    }

    /// What a vector condition that selects values of type `selected` tests.
    fn top_bits(&mut self, test: ExprId, selected: Ty) -> Checked<ExprId> {
        let (ty, at) = (self[test].ty, self[test].at);
        if ty.scalar().is_float() || ty.width() != selected.width() {
            let (ty, selected) = (self.spell(ty), self.spell(selected));
            refuse!(self, at, "a condition of type '{ty}' cannot select a '{selected}'");
        }
        if let Some(truth) = self.as_truth(test) {
            return Ok(truth);
        }
        let signed = self.truth_value(test, ty)?;
        let zero = self.constant(self[signed].ty, 0, at);
        self.operate(Operator::Lt, signed, zero, at)
    }

    pub fn comma(&mut self, a: ExprId, b: ExprId, at: Location) -> Checked<ExprId> {
        let (a, b) = (self.discarded(a)?, self.rvalue(b)?);
        self.value(ExprKind::Comma(a, b), self[b].ty, at)
    }

    pub fn assign(&mut self, place: ExprId, value: ExprId, at: Location) -> Checked<ExprId> {
        let ty = self.modify(place, at)?;
        let value = self.coerce(value, ty)?;
        self.value(ExprKind::Assign(place, value), ty, at)
    }

    /// A compound assignment, or with `gives_old` a postfix step.
    pub fn update(
        &mut self,
        operator: Operator,
        [place, operand]: [ExprId; 2],
        gives_old: bool,
        at: Location,
    ) -> Checked<ExprId> {
        let ty = self.modify(place, at)?;
        let old = self.value(ExprKind::Old, ty, at)?;
        let value = self.binary(operator, old, operand, at)?;
        let value = self.coerce(value, ty)?;
        self.value(ExprKind::Update { place, value, gives_old }, ty, at)
    }

    /// `++` or `--`.
    pub fn step(
        &mut self,
        operator: Operator,
        place: ExprId,
        gives_old: bool,
        at: Location,
    ) -> Checked<ExprId> {
        let ty = self[place].ty;
        if ty.width() > 1 && ty.scalar().is_float() {
            refuse!(self, at, "cannot increment or decrement a '{}'", self.spell(ty));
        }
        let one = self.constant(Ty::INT, 1, at);
        self.update(operator, [place, one], gives_old, at)
    }
}

//! Implicit conversions, casts and vector literals.

use super::{Checked, Checker, refuse};
use crate::builtins::Scalar;
use crate::frontend::operations::Operator;
use crate::frontend::token::Location;
use crate::frontend::tree::{ExprId, ExprKind};
use crate::frontend::types::Ty;
use crate::ir::Space;
use cranelift_entity::EntityList;

/// Whether a pointer into `from` is also one into `to`.
pub(super) fn is_subspace(from: Space, to: Space) -> bool {
    from == to || to == Space::Generic && from != Space::Constant
}

impl Checker<'_> {
    /// Reads a place, or gives the address of an array's first element.
    pub fn rvalue(&mut self, id: ExprId) -> Checked<ExprId> {
        let expr = self[id];
        if !expr.is_place() {
            return Ok(id);
        }
        if let Some(array) = self.unit.types.as_array(expr.ty) {
            self.note_escape(id);
            let ty = self.unit.types.pointer(array.element, expr.qualifiers);
            return self.value(ExprKind::AddressOf(id), ty, expr.at);
        }
        self.layout(expr.ty, expr.at)?;
        let read = ExprKind::Read(id);
        let known = match expr.kind {
            ExprKind::Local(local) => self.body.locals[local].known,
            ExprKind::Variable(_) => {
                self.unit.evaluate_scalar(&crate::frontend::tree::Expr { kind: read, ..expr })
            }
            _ => None,
        };
        match known {
            Some(bits) => Ok(self.constant(expr.ty, bits, expr.at)),
            None => self.value(read, expr.ty, expr.at),
        }
    }

    /// An expression whose value is not needed.
    pub fn discarded(&mut self, id: ExprId) -> Checked<ExprId> {
        match self[id].ty {
            _ if !self[id].is_place() => Ok(id),
            Ty::Void => self.address_of(id, self[id].at),
            _ => self.rvalue(id),
        }
    }

    /// Converts a value without asking whether the language allows it.
    pub fn convert(&mut self, id: ExprId, to: Ty) -> Checked<ExprId> {
        let expr = self[id];
        if expr.ty == to {
            Ok(id)
        } else if to.width() > expr.ty.width() {
            let component = self.convert(id, Ty::Number(to.scalar(), 1))?;
            match self[component].as_const() {
                Some(bits) => Ok(self.constant(to, bits, expr.at)),
                None => self.value(ExprKind::Splat(component), to, expr.at),
            }
        } else if to == Ty::BOOL {
            self.is_nonzero(id)
        } else {
            self.value(ExprKind::Convert(id), to, expr.at)
        }
    }

    /// The `bool`s behind the result of a comparison or a logical operator.
    pub(super) fn as_truth(&self, id: ExprId) -> Option<ExprId> {
        let inner = if let ExprKind::Convert(inner) = self[id].kind { inner } else { id };
        (self[inner].ty.scalar() == Scalar::Bool).then_some(inner)
    }

    /// One `bool` for each component of a number or pointer.
    pub(super) fn is_nonzero(&mut self, id: ExprId) -> Checked<ExprId> {
        let expr = self[id];
        if !matches!(expr.ty, Ty::Number(..) | Ty::Pointer(_)) {
            refuse!(self, expr.at, "a value of type '{}' is not true or false", self.type_name(id));
        }
        if let Some(truth) = self.as_truth(id) {
            return Ok(truth);
        }
        let zero = self.constant(expr.ty, 0, expr.at);
        self.operate(Operator::Ne, id, zero, expr.at)
    }

    /// The `bool` that an `if` or a loop tests.
    pub fn condition(&mut self, id: ExprId) -> Checked<ExprId> {
        let id = self.rvalue(id)?;
        if self[id].ty.width() > 1 {
            let name = self.type_name(id);
            refuse!(
                self,
                self[id].at,
                "a condition must be a scalar, not '{name}'; use any() or all()"
            );
        }
        self.is_nonzero(id)
    }

    pub fn promote(&mut self, id: ExprId) -> Checked<ExprId> {
        match self[id].ty {
            Ty::Number(scalar, 1) if scalar < Scalar::Int => self.convert(id, Ty::INT),
            _ => Ok(id),
        }
    }

    pub(super) fn is_null(&self, id: ExprId) -> bool {
        let ty = self[id].ty;
        let is_untyped = matches!(self.unit.types.pointee(ty), Some((Ty::Void, _)));
        self[id].as_const() == Some(0) && (ty.is_integer() || is_untyped)
    }

    /// Whether [`Self::coerce`] would take this value.
    pub(super) fn can_coerce(&self, id: ExprId, to: Ty) -> bool {
        let from = self[id].ty;
        let space = |ty| self.unit.types.pointee(ty).map(|(_, qualifiers)| qualifiers.space());
        match (from, to) {
            _ if from == to => from != Ty::Void,
            (Ty::Number(_, 1), Ty::Number(..)) | (Ty::Pointer(_), Ty::BOOL) => true,
            (_, Ty::Pointer(_) | Ty::Event) if self.is_null(id) => true,
            (_, Ty::Sampler) => from.is_integer(),
            _ => space(from).zip(space(to)).is_some_and(|(from, to)| is_subspace(from, to)),
        }
    }

    fn mismatch(&self, from: Ty, to: Ty) -> String {
        let reason = match (from, to) {
            (Ty::Pointer(_), Ty::Pointer(_)) => ": the address spaces differ",
            (Ty::Number(_, a), Ty::Number(_, b)) if a == b => ": use a convert_ function",
            _ => "",
        };
        format!("'{}' to '{}'{reason}", self.spell(from), self.spell(to))
    }

    /// Converts as assignment, initialisation, argument passing and `return` do.
    pub fn coerce(&mut self, id: ExprId, to: Ty) -> Checked<ExprId> {
        let id = self.rvalue(id)?;
        let (from, at) = (self[id].ty, self[id].at);
        if !self.can_coerce(id, to) {
            refuse!(self, at, "cannot convert {}", self.mismatch(from, to));
        }
        let types = &self.unit.types;
        if let Some(((source, had), (target, has))) = types.pointee(from).zip(types.pointee(to)) {
            let is_const = has.is_const || has.space() == Space::Constant;
            let fault = if source != target && source != Ty::Void && target != Ty::Void {
                Some("changes the type pointed to")
            } else if had.is_const && !is_const || had.is_volatile && !has.is_volatile {
                Some("discards qualifiers")
            } else {
                None
            };
            if let Some(fault) = fault {
                let (from, to) = (self.spell(from), self.spell(to));
                self.diagnostics.warning(at, format!("converting '{from}' to '{to}' {fault}"));
            }
        }
        self.convert_whole(id, to)
    }

    /// As in the result of a vector comparison, a vector made of true has all bits set.
    fn convert_whole(&mut self, mut id: ExprId, to: Ty) -> Checked<ExprId> {
        if self[id].ty == Ty::BOOL && to.width() > 1 {
            id = self.negate(id, self[id].at)?;
        }
        self.convert(id, to)
    }

    pub fn cast(&mut self, id: ExprId, to: Ty, at: Location) -> Checked<ExprId> {
        if to == Ty::Void {
            let id = self.discarded(id)?;
            return self.value(ExprKind::Convert(id), to, at);
        }
        let id = self.rvalue(id)?;
        let from = self[id].ty;
        let space = |ty| self.unit.types.pointee(ty).map(|(_, qualifiers)| qualifiers.space());
        let allowed = match (space(from), space(to)) {
            (Some(from), Some(to)) => is_subspace(to, from),
            (Some(_), None) => to.is_integer(),
            (None, Some(_)) => from.is_integer(),
            (None, None) => from == Ty::Sampler && to.is_integer(),
        };
        if !allowed && !self.can_coerce(id, to) {
            refuse!(self, at, "cannot cast {}", self.mismatch(from, to));
        }
        self.convert_whole(id, to)
    }

    /// `(float4)(a, b, c)`; with one operand, a cast.
    pub fn vector_literal(&mut self, ty: Ty, parts: &[ExprId], at: Location) -> Checked<ExprId> {
        match *parts {
            [only] => self.cast(only, ty, at),
            _ => self.compose(ty, parts, at),
        }
    }

    pub fn compose(&mut self, ty: Ty, parts: &[ExprId], at: Location) -> Checked<ExprId> {
        let (mut list, mut count) = (EntityList::new(), 0);
        for &part in parts {
            let width = self[part].ty.width();
            let part = self.coerce(part, Ty::Number(ty.scalar(), width))?;
            list.push(part, &mut self.unit.lists);
            count += usize::from(width);
        }
        if count != usize::from(ty.width()) {
            refuse!(self, at, "'{}' needs {} components, not {count}", self.spell(ty), ty.width());
        }
        self.value(ExprKind::Compose(list), ty, at)
    }
}

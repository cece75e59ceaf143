//! Places: variables, and what `*`, `.` and `[]` select.

use super::{Checked, Checker, refuse};
use crate::frontend::operations::{Operator, integer_value};
use crate::frontend::token::{Location, Symbol};
use crate::frontend::tree::{Components, Contents, ExprId, ExprKind, Initializer, Linkage};
use crate::frontend::tree::{Local, LocalId, Variable, VariableId};
use crate::frontend::types::{Layout, Qualifiers, Ty};
use crate::ir::Space;
use smallvec::SmallVec;

impl Checker<'_> {
    pub fn add_local(&mut self, ty: Ty, qualifiers: Qualifiers, layout: Layout) -> LocalId {
        self.body.locals.push(Local {
            ty,
            qualifiers: Qualifiers { space: Some(Space::Private), ..qualifiers },
            layout,
            initializer: Initializer::new(),
            known: None,
            in_memory: ty.is_aggregate(),
            may_change: false,
        })
    }

    pub fn local(&mut self, id: LocalId, at: Location) -> Checked<ExprId> {
        let Local { ty, qualifiers, .. } = self.body.locals[id];
        self.node(ExprKind::Local(id), ty, qualifiers, at)
    }

    pub fn variable(&mut self, id: VariableId, at: Location) -> Checked<ExprId> {
        let Variable { ty, qualifiers, .. } = self.unit.variables[id];
        self.body.variables.push(id);
        self.node(ExprKind::Variable(id), ty, qualifiers, at)
    }

    /// A private object without a name.
    pub fn literal(&mut self, ty: Ty, initializer: Initializer, at: Location) -> Checked<ExprId> {
        let layout = self.layout(ty, at)?;
        let id = self.add_local(ty, Qualifiers::default(), layout);
        self.body.locals[id].initializer = initializer;
        self.node(ExprKind::Literal(id), ty, Qualifiers::of(Space::Private), at)
    }

    /// An expression that evaluates `value`, and one that gives it again afterwards.
    pub fn keep(&mut self, value: ExprId, at: Location) -> Checked<(ExprId, ExprId)> {
        let value = self.rvalue(value)?;
        if self[value].as_const().is_some() {
            return Ok((value, value));
        }
        let local = self.body.locals.next_key();
        Ok((self.literal(self[value].ty, vec![(0, value)], at)?, self.local(local, at)?))
    }

    /// A `constant` object without a name.
    pub fn static_literal(&mut self, ty: Ty, contents: Contents, at: Location) -> Checked<ExprId> {
        let align = self.layout(ty, at)?.align;
        let id = self.unit.variables.push(Variable {
            name: "literal".into(),
            linkage: Linkage::Internal,
            ty,
            qualifiers: Qualifiers::of(Space::Constant),
            align,
            contents: Some(contents),
            at,
        });
        self.variable(id, at)
    }

    pub fn string(&mut self, mut bytes: Vec<u8>, at: Location) -> Checked<ExprId> {
        bytes.push(0);
        let ty = self.array(Ty::CHAR, Some(bytes.len() as u64), at)?;
        self.static_literal(ty, Contents { bytes, ..Contents::default() }, at)
    }

    pub fn array(&mut self, element: Ty, length: Option<u64>, at: Location) -> Checked<Ty> {
        self.layout(element, at)?;
        if let Ty::Image(..) = element {
            refuse!(self, at, "an array of images is not allowed");
        }
        match self.unit.types.array(element, length) {
            Some(ty) => Ok(ty),
            None => refuse!(self, at, "the array is too large"),
        }
    }

    /// The private object that a place is part of.
    fn root(&mut self, mut place: ExprId) -> Option<&mut Local> {
        loop {
            place = match self[place].kind {
                ExprKind::Local(id) | ExprKind::Literal(id) => {
                    return Some(&mut self.body.locals[id]);
                }
                ExprKind::Member(of, _) | ExprKind::Element(of, _) | ExprKind::Swizzle(of, _) => of,
                ExprKind::Read(of) => of,
                _ => return None,
            };
        }
    }

    pub(super) fn note_escape(&mut self, place: ExprId) {
        if let Some(local) = self.root(place) {
            (local.in_memory, local.may_change) = (true, true);
        }
    }

    /// Checks that a place can be assigned to, and gives its type.
    pub(super) fn modify(&mut self, place: ExprId, at: Location) -> Checked<Ty> {
        let expr = self[place];
        let repeats = |picks: Components| {
            let used = picks.first(expr.ty.width()).fold(0u16, |used, pick| used | 1 << pick);
            used.count_ones() < expr.ty.width().into()
        };
        let fault = match (expr.kind, expr.ty) {
            _ if !expr.is_place() => "an expression that is not an lvalue",
            _ if expr.qualifiers.space() == Space::Constant => "constant memory",
            _ if expr.qualifiers.is_const => "a const object",
            (ExprKind::Swizzle(_, picks), _) if repeats(picks) => "a component that is named twice",
            (_, Ty::Array(_)) => "an array",
            (_, Ty::Image(..)) => "an image",
            (_, Ty::Atomic(_) | Ty::AtomicFlag) => "an atomic object without an atomic function",
            _ => {
                self.layout(expr.ty, at)?;
                if let Some(local) = self.root(place) {
                    local.may_change = true;
                }
                return Ok(expr.ty);
            }
        };
        refuse!(self, at, "cannot assign to {fault}")
    }

    pub fn address_of(&mut self, place: ExprId, at: Location) -> Checked<ExprId> {
        let expr = self[place];
        let fault = match (expr.kind, expr.ty) {
            _ if !expr.is_place() => "an expression that is not an lvalue",
            (ExprKind::Swizzle(..), _) => "a vector's component",
            (_, Ty::Image(..)) => "an image",
            _ => {
                self.note_escape(place);
                let ty = self.unit.types.pointer(expr.ty, expr.qualifiers);
                return self.value(ExprKind::AddressOf(place), ty, at);
            }
        };
        refuse!(self, at, "cannot take the address of {fault}")
    }

    pub fn deref(&mut self, pointer: ExprId, at: Location) -> Checked<ExprId> {
        let pointer = self.rvalue(pointer)?;
        match self.unit.types.pointee(self[pointer].ty) {
            Some((ty, qualifiers)) => self.node(ExprKind::Deref(pointer), ty, qualifiers, at),
            None => {
                refuse!(self, at, "a value of type '{}' is not a pointer", self.type_name(pointer))
            }
        }
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, at: Location) -> Checked<ExprId> {
        let (ty, index) = (self[base].ty, self.rvalue(index)?);
        let element = match ty {
            Ty::Array(id) => self.unit.types.arrays[id].element,
            Ty::Number(scalar, 2..) => Ty::Number(scalar, 1),
            _ if ty.is_pointer() || self[index].ty.is_pointer() => {
                let address = self.binary(Operator::Add, base, index, at)?;
                return self.deref(address, at);
            }
            _ => refuse!(self, at, "cannot index a value of type '{}'", self.spell(ty)),
        };
        if !self[index].ty.is_integer() {
            refuse!(self, at, "an index must be an integer, not '{}'", self.type_name(index));
        }
        let mut base = base;
        if ty.width() > 1 {
            let known =
                self[index].as_const().map(|bits| integer_value(self[index].ty.scalar(), bits));
            if let Some(known) = known.filter(|known| (0..ty.width().into()).contains(known)) {
                return self.swizzle(base, &[known as u8], at);
            }
            if !self[base].is_place() || matches!(self[base].kind, ExprKind::Swizzle(..)) {
                let value = self.rvalue(base)?;
                base = self.literal(ty, vec![(0, value)], at)?;
                self.unit.exprs[base].qualifiers.is_const = true;
            }
            if let Some(local) = self.root(base) {
                local.in_memory = true;
            }
        }
        let index = self.convert(index, Ty::LONG)?;
        self.node(ExprKind::Element(base, index), element, self[base].qualifiers, at)
    }

    pub fn member(
        &mut self,
        base: ExprId,
        name: Symbol,
        text: &str,
        at: Location,
    ) -> Checked<ExprId> {
        let expr = self[base];
        if expr.ty.width() > 1 {
            return match components(text, expr.ty.width()) {
                Some(picks) => self.swizzle(base, &picks, at),
                None => refuse!(self, at, "'{}' has no components '{text}'", self.spell(expr.ty)),
            };
        }
        let Some(field) = self.unit.types.member(expr.ty, name) else {
            let hint = if expr.ty.is_pointer() { "; use '->'" } else { "" };
            refuse!(self, at, "'{}' has no member '{text}'{hint}", self.spell(expr.ty));
        };
        let qualifiers = Qualifiers {
            is_const: field.qualifiers.is_const || expr.qualifiers.is_const || !expr.is_place(),
            is_volatile: field.qualifiers.is_volatile || expr.qualifiers.is_volatile,
            ..Qualifiers::of(expr.qualifiers.space())
        };
        // A struct value may stand anywhere, but a pointer into it is a private one.
        let base = match field.ty.is_aggregate() && !expr.is_place() {
            true => self.literal(expr.ty, vec![(0, base)], at)?,
            false => base,
        };
        self.node(ExprKind::Member(base, field.offset), field.ty, qualifiers, at)
    }

    pub fn swizzle(&mut self, vector: ExprId, picks: &[u8], at: Location) -> Checked<ExprId> {
        let expr = self[vector];
        let kind = match expr.kind {
            ExprKind::Swizzle(inner, first) => {
                // The hidden fourth component of a selection of three must not be a real one.
                if picks.iter().any(|&pick| pick >= expr.ty.width()) {
                    let value = self.rvalue(vector)?;
                    let value = self.value(ExprKind::Convert(value), expr.ty, at)?;
                    return self.swizzle(value, picks, at);
                }
                ExprKind::Swizzle(inner, picks.iter().map(|&pick| first.get(pick)).collect())
            }
            _ => ExprKind::Swizzle(vector, picks.iter().copied().collect()),
        };
        self.node(kind, Ty::Number(expr.ty.scalar(), picks.len() as u8), expr.qualifiers, at)
    }
}

/// The components that `text` names in a vector of this width.
fn components(text: &str, width: u8) -> Option<SmallVec<[u8; 16]>> {
    let half = width.div_ceil(2);
    let pick_each = |letters: &str, pick: &dyn Fn(char) -> Option<usize>| {
        let in_range = |letter| pick(letter).filter(|&index| index < width.into());
        letters.chars().map(|letter| Some(in_range(letter)? as u8)).collect::<Option<SmallVec<_>>>()
    };
    let picks = match (text, text.strip_prefix(['s', 'S'])) {
        ("lo", _) => (0..half).collect(),
        ("hi", _) => (half..2 * half).collect(),
        ("even", _) => (0..half).map(|i| 2 * i).collect(),
        ("odd", _) => (0..half).map(|i| 2 * i + 1).collect(),
        (_, Some(digits)) => pick_each(digits, &|digit| Some(digit.to_digit(16)? as usize))?,
        _ => pick_each(text, &|letter| "xyzw".find(letter))
            .or_else(|| pick_each(text, &|letter| "rgba".find(letter)))?,
    };
    matches!(picks.len(), 1..=4 | 8 | 16).then_some(picks)
}

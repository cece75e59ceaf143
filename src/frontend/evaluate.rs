//! Constant expressions, and the bytes of initialised variables.

use super::operations::{Operator, conversion};
use super::tree::{Contents, Expr, ExprId, ExprKind, Unit, VariableId};
use super::types::Ty;
use crate::builtins::Scalar;
use crate::ir::{Elem, Op, Space, eval};
use smallvec::{SmallVec, smallvec};

/// The bits of each component. With a `base`, the only one is an offset from that variable.
#[derive(Clone, Debug)]
pub struct Constant {
    pub components: SmallVec<[u64; 4]>,
    pub base: Option<VariableId>,
}

impl Constant {
    fn numbers(components: impl IntoIterator<Item = u64>) -> Self {
        Self { components: components.into_iter().collect(), base: None }
    }

    fn moved(mut self, bytes: u64) -> Self {
        self.components[0] = self.components[0].wrapping_add(bytes);
        self
    }
}

impl Unit {
    /// The bits of a constant scalar that is no variable's address.
    pub(super) fn evaluate_scalar(&self, expr: &Expr) -> Option<u64> {
        let constant = self.evaluate(expr)?;
        (constant.base.is_none() && expr.ty.width() == 1).then_some(constant.components[0])
    }

    pub(super) fn evaluate(&self, expr: &Expr) -> Option<Constant> {
        let (scalar, width) = (expr.ty.scalar(), usize::from(expr.ty.width()));
        let numbers = |id| {
            let constant = self.evaluate(&self[id])?;
            constant.base.is_none().then_some(constant.components)
        };
        let truth = |id| Some(numbers(id)?[0] != 0);
        Some(match expr.kind {
            _ if expr.ty == Ty::Void || expr.ty.is_aggregate() => return None,
            ExprKind::Const(bits) => Constant { components: smallvec![bits; width], base: None },
            ExprKind::Read(place) => self.read(place)?,
            ExprKind::AddressOf(place) => self.address(place)?,
            ExprKind::Offset(pointer, index) => {
                let stride = self.types.stride(self.types.pointee(expr.ty)?.0);
                self.evaluate(&self[pointer])?.moved(numbers(index)?[0].wrapping_mul(stride))
            }
            ExprKind::Convert(from) => {
                let mut constant = self.evaluate(&self[from])?;
                let mut current = self[from].ty.scalar().elem();
                for (op, to) in conversion(self[from].ty, expr.ty) {
                    constant.base.is_none().then_some(())?;
                    for bits in &mut constant.components {
                        *bits = eval::scalar(op, to, current, [*bits, 0, 0])?;
                    }
                    current = to;
                }
                constant
            }
            ExprKind::Splat(of) => Constant::numbers(std::iter::repeat_n(numbers(of)?[0], width)),
            ExprKind::Compose(parts) => {
                let parts = parts.as_slice(&self.lists).iter().map(|&part| numbers(part));
                Constant::numbers(parts.collect::<Option<Vec<_>>>()?.into_iter().flatten())
            }
            ExprKind::Swizzle(of, picks) => {
                let all = numbers(of)?;
                let pick = |index| all.get(usize::from(index)).copied().unwrap_or(0);
                Constant::numbers(picks.first(width as u8).map(pick))
            }
            ExprKind::Negate(of) => {
                let negate = |bits: u64| match scalar.elem() {
                    elem if elem.is_float() => eval::scalar(Op::FNeg, elem, elem, [bits, 0, 0]),
                    elem => Some(bits.wrapping_neg() & elem.ones()),
                };
                let components = numbers(of)?.into_iter().map(negate).collect::<Option<_>>()?;
                Constant { components, base: None }
            }
            ExprKind::Binary(operator, a, b) => {
                combine(operator, self[a].ty.scalar(), &numbers(a)?, &numbers(b)?)?
            }
            ExprKind::MulAdd(a, b, c) => {
                let product = combine(Operator::Mul, scalar, &numbers(a)?, &numbers(b)?)?;
                combine(Operator::Add, scalar, &product.components, &numbers(c)?)?
            }
            ExprKind::Both(a, b) => Constant::numbers([(truth(a)? && truth(b)?).into()]),
            ExprKind::Either(a, b) => Constant::numbers([(truth(a)? || truth(b)?).into()]),
            ExprKind::Conditional(test, a, b) if self[test].ty.width() == 1 => {
                self.evaluate(&self[if truth(test)? { a } else { b }])?
            }
            ExprKind::Conditional(test, a, b) => {
                let (test, a, b) = (numbers(test)?, numbers(a)?, numbers(b)?);
                Constant::numbers((0..width).map(|i| if test[i] != 0 { a[i] } else { b[i] }))
            }
            _ => return None,
        })
    }

    fn address(&self, place: ExprId) -> Option<Constant> {
        match self[place].kind {
            ExprKind::Variable(id) if self.variables[id].qualifiers.space() != Space::Local => {
                Some(Constant { components: smallvec![0], base: Some(id) })
            }
            ExprKind::Deref(pointer) => self.evaluate(&self[pointer]),
            ExprKind::Member(of, offset) => Some(self.address(of)?.moved(offset)),
            ExprKind::Element(of, index) => {
                let index = self.evaluate_scalar(&self[index])?;
                Some(self.address(of)?.moved(index.wrapping_mul(self.types.stride(self[place].ty))))
            }
            _ => None,
        }
    }

    /// What a place inside a variable that never changes holds, as an object of its own.
    fn contents(&self, place: ExprId) -> Option<Contents> {
        let address = self.address(place)?;
        let variable = &self.variables[address.base?];
        let start = address.components[0];
        let end = start.checked_add(self.types.layout(self[place].ty)?.size)?;
        let is_inside = end <= self.types.layout(variable.ty)?.size;
        let whole = variable.contents.as_ref().filter(|_| variable.is_fixed() && is_inside)?;
        let byte = |offset| whole.bytes.get(offset as usize).copied().unwrap_or(0);
        let pointers = whole.pointers.range(start..end);
        Some(Contents {
            bytes: (start..end).map(byte).collect(),
            pointers: pointers.map(|(offset, &target)| (offset - start, target)).collect(),
        })
    }

    fn read(&self, place: ExprId) -> Option<Constant> {
        let ty = self[place].ty;
        if let ExprKind::Swizzle(vector, picks) = self[place].kind {
            let all = self.read(vector)?.components;
            let pick = |index| all.get(usize::from(index)).copied().unwrap_or(0);
            return Some(Constant::numbers(picks.first(ty.width()).map(pick)));
        }
        let Contents { bytes, pointers } = self.contents(place)?;
        let components = bytes.chunks(ty.component_bytes() as usize).take(ty.width().into());
        let components =
            components.map(|bytes| eval::from_bytes(bytes) & ty.scalar().elem().ones());
        match pointers.first_key_value() {
            None => Some(Constant::numbers(components)),
            Some((0, &base)) if ty.ir() == crate::ir::Type::scalar(Elem::I64) => {
                Some(Constant { base: Some(base), ..Constant::numbers(components) })
            }
            _ => None,
        }
    }

    /// The bytes that an initialiser gives, or its first value that is not constant.
    pub(super) fn serialize(&self, initializer: &[(u64, ExprId)]) -> Result<Contents, ExprId> {
        let mut whole = Contents::default();
        for &(offset, id) in initializer {
            let expr = &self[id];
            let (start, end) = (offset as usize, (offset + self.types.stride(expr.ty)) as usize);
            whole.pointers.extract_if(offset..end as u64, |_, _| true).for_each(drop);
            whole.bytes.resize(whole.bytes.len().max(end), 0);
            let bytes = &mut whole.bytes[start..end];
            if expr.as_const() == Some(0) {
                bytes.fill(0);
                continue;
            }
            if let (ExprKind::Read(place), true) = (expr.kind, expr.ty.is_aggregate()) {
                let part = self.contents(place).ok_or(id)?;
                bytes.copy_from_slice(&part.bytes);
                whole.pointers.extend(part.pointers.iter().map(|(at, &to)| (offset + at, to)));
                continue;
            }
            let Constant { components, base } = self.evaluate(expr).ok_or(id)?;
            for (bytes, bits) in
                bytes.chunks_mut(expr.ty.component_bytes() as usize).zip(components)
            {
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
            }
            whole.pointers.extend(base.map(|base| (offset, base)));
        }
        Ok(whole)
    }
}

fn combine(operator: Operator, scalar: Scalar, a: &[u64], b: &[u64]) -> Option<Constant> {
    let to = if operator.compares() { Elem::Bool } else { scalar.elem() };
    let component = |(&a, &b)| {
        let (op, [a, b]) = operator.select(scalar, a, b);
        eval::scalar(op, to, scalar.elem(), [a, b, 0])
    };
    Some(Constant {
        components: a.iter().zip(b).map(component).collect::<Option<_>>()?,
        base: None,
    })
}

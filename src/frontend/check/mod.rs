//! The type checker. The parser calls it for each construct as it reads it, and it adds typed
//! nodes to the unit, folding scalar constants on the way.

mod call;
mod convert;
mod kernel;
mod operator;
mod place;

pub use call::Callee;
pub use kernel::{KernelAttributes, Parameter};

use super::diagnostic::Diagnostics;
use super::operations::integer_value;
use super::options::Options;
use super::token::Location;
use super::tree::{Body, Expr, ExprId, ExprKind, OverloadId, Unit};
use super::types::{Layout, Qualifiers, Ty};
use crate::base::features;
use crate::builtins;
use crate::ir::Space;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ops::Index;

/// The most operators on one path through an expression, as in a sum of this many terms.
pub const MAX_EXPRESSION_HEIGHT: u32 = 32_768;

/// The log has the reason.
#[derive(Debug)]
pub struct Failed;

pub type Checked<T> = Result<T, Failed>;

/// Logs an error through a [`Checker`] and returns [`Failed`].
macro_rules! refuse {
    ($checker:expr, $at:expr, $($message:tt)*) => {{
        let (at, message) = ($at, format!($($message)*));
        $checker.diagnostics.error(at, message);
        return Err($crate::frontend::check::Failed);
    }};
}
pub(super) use refuse;

/// What the version of the language and the device's features allow.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub version: u32,
    pub generic_pointers: bool,
    pub global_variables: bool,
    /// Variables that are `const` may be in the `global` address space, even if no others may.
    pub global_constants: bool,
}

impl Dialect {
    pub fn of(version: u32) -> Self {
        let optional = |feature| version >= 200 && features::has(feature);
        Self {
            version,
            generic_pointers: optional("__opencl_c_generic_address_space"),
            global_variables: optional("__opencl_c_program_scope_global_variables"),
            global_constants: optional("__opencl_c_program_scope_global_variables"),
        }
    }
}

pub struct Checker<'a> {
    pub unit: Unit,
    pub diagnostics: &'a mut Diagnostics,
    pub options: &'a Options,
    pub dialect: Dialect,
    /// The function being read; outside functions, scratch space.
    pub body: Body,
    /// `FP_CONTRACT`
    pub contracts: bool,
    /// The greatest height of an expression so far in the innermost statement expression.
    pub tallest: u32,
    resolved: FxHashMap<(Cow<'a, str>, SmallVec<[builtins::Ty; 4]>), OverloadId>,
}

impl Index<ExprId> for Checker<'_> {
    type Output = Expr;
    fn index(&self, id: ExprId) -> &Expr {
        &self.unit[id]
    }
}

impl<'a> Checker<'a> {
    pub fn new(options: &'a Options, dialect: Dialect, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            unit: Unit { relaxed_math: options.unsafe_math, ..Unit::default() },
            diagnostics,
            options,
            dialect,
            body: Body::default(),
            contracts: true,
            tallest: 0,
            resolved: FxHashMap::default(),
        }
    }

    pub fn constant(&mut self, ty: Ty, bits: u64, at: Location) -> ExprId {
        let kind = ExprKind::Const(bits & ty.scalar().elem().ones());
        self.unit.exprs.push(Expr { kind, ty, qualifiers: Qualifiers::default(), at, height: 1 })
    }

    pub fn value(&mut self, kind: ExprKind, ty: Ty, at: Location) -> Checked<ExprId> {
        self.node(kind, ty, Qualifiers::default(), at)
    }

    fn node(
        &mut self,
        kind: ExprKind,
        ty: Ty,
        qualifiers: Qualifiers,
        at: Location,
    ) -> Checked<ExprId> {
        use ExprKind::*;
        let operands: &[ExprId] = match &kind {
            Local(_) | Variable(_) | Literal(_) | Const(_) | Old | Sequence(..) => &[],
            Deref(a) | Member(a, _) | Swizzle(a, _) | Read(a) | AddressOf(a) => &[*a],
            Convert(a) | Splat(a) | Negate(a) => &[*a],
            Element(a, b) | Offset(a, b) | Binary(_, a, b) | Both(a, b) | Either(a, b) => &[*a, *b],
            Comma(a, b) | Assign(a, b) | Update { place: a, value: b, .. } => &[*a, *b],
            MulAdd(a, b, c) | Conditional(a, b, c) => &[*a, *b, *c],
            Compose(list) | Call(_, list) | Builtin(_, list) => list.as_slice(&self.unit.lists),
        };
        let below = match kind {
            Sequence(..) => self.tallest,
            Literal(id) => {
                let values = self.body.locals[id].initializer.iter();
                values.map(|&(_, value)| self[value].height).max().unwrap_or(0)
            }
            _ => operands.iter().map(|&operand| self[operand].height).max().unwrap_or(0),
        };
        let expr = Expr { kind, ty, qualifiers, at, height: below + 1 };
        if matches!(kind, Convert(_) | Negate(_) | Binary(..))
            && operands.iter().all(|&operand| self[operand].as_const().is_some())
            && let Some(bits) = self.unit.evaluate_scalar(&expr)
        {
            return Ok(self.constant(ty, bits, at));
        }
        if expr.height > MAX_EXPRESSION_HEIGHT {
            refuse!(
                self,
                at,
                "expression exceeds the limit of {MAX_EXPRESSION_HEIGHT} operators in depth"
            );
        }
        self.tallest = self.tallest.max(expr.height);
        Ok(self.unit.exprs.push(expr))
    }

    /// A constant expression, in the form that is quickest to evaluate again.
    pub fn folded(&mut self, id: ExprId) -> Checked<ExprId> {
        let expr = self[id];
        match self.unit.evaluate(&expr) {
            _ if expr.as_const().is_some() => Ok(id),
            None => refuse!(self, expr.at, "expression is not a constant"),
            Some(constant) if constant.base.is_some() => Ok(id),
            Some(constant) if expr.ty.width() == 1 => {
                Ok(self.constant(expr.ty, constant.components[0], expr.at))
            }
            Some(constant) => {
                let component =
                    |bits| self.constant(Ty::Number(expr.ty.scalar(), 1), bits, expr.at);
                let parts: Vec<_> = constant.components.into_iter().map(component).collect();
                self.compose(expr.ty, &parts, expr.at)
            }
        }
    }

    /// The value of an integer constant expression.
    pub fn integer(&mut self, id: ExprId) -> Checked<i128> {
        let id = self.rvalue(id)?;
        let expr = self[id];
        match self.unit.evaluate_scalar(&expr).filter(|_| expr.ty.is_integer()) {
            Some(bits) => Ok(integer_value(expr.ty.scalar(), bits)),
            None => refuse!(self, expr.at, "expression is not an integer constant"),
        }
    }

    pub fn layout(&mut self, ty: Ty, at: Location) -> Checked<Layout> {
        match self.unit.types.layout(ty) {
            Some(layout) => Ok(layout),
            None => refuse!(self, at, "type '{}' is incomplete", self.spell(ty)),
        }
    }

    /// A pointer to an object whose declaration may have left out the address space.
    pub fn pointer(&mut self, to: Ty, qualifiers: Qualifiers) -> Ty {
        let default = if self.dialect.generic_pointers { Space::Generic } else { Space::Private };
        let space = qualifiers.space.or(Some(default));
        self.unit.types.pointer(to, Qualifiers { space, ..qualifiers })
    }

    pub fn spell(&self, ty: Ty) -> String {
        self.unit.types.spell(ty)
    }

    fn type_name(&self, id: ExprId) -> String {
        self.spell(self[id].ty)
    }
}

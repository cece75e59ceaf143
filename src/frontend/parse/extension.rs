//! Expressions beyond C99 that are more than a row of the table of built-ins.

use super::Parser;
use super::names::Keyword;
use crate::builtins::{self, Scalar};
use crate::frontend::check::{Callee, Checked, refuse};
use crate::frontend::token::{Location, Punct};
use crate::frontend::tree::ExprId;
use crate::frontend::types::{Qualifiers, Ty};
use crate::ir::eval;

/// Functions of the C library that OpenCL C has under the same name.
const MATH_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh \
    erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma \
    log log10 log1p log2 logb modf nextafter pow remainder remquo rint round sin sinh sqrt tan tanh \
    tgamma trunc";
/// Likewise, but they take any type.
const GENERIC_FUNCTIONS: &str = "isfinite isgreater isgreaterequal isinf isless islessequal \
    islessgreater isnan isnormal isunordered signbit printf";

/// The answer of `__has_builtin`.
pub fn has_builtin(name: &str) -> bool {
    let is_function = || builtins::exists(name) || library_function(name).is_some();
    name.starts_with("__builtin_") && (Parser::special_form(name).is_some() || is_function())
}

/// The built-in that a name like `__builtin_sinf` stands for, and the type of its numbers.
fn library_function(name: &str) -> Option<(&str, Option<Scalar>)> {
    let name = name.strip_prefix("__builtin_")?;
    let is_among = |list: &str, name| list.split(' ').any(|listed| listed == name);
    match name.strip_suffix('f') {
        _ if is_among(GENERIC_FUNCTIONS, name) => Some((name, None)),
        _ if is_among(MATH_FUNCTIONS, name) => Some((name, Some(Scalar::Double))),
        Some(stem) if is_among(MATH_FUNCTIONS, stem) => Some((stem, Some(Scalar::Float))),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// What follows `name`, if that is one of the compiler's own.
    pub(super) fn extension(&mut self, name: &'a str, at: Location) -> Checked<Option<ExprId>> {
        if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            let function = self.function.as_ref().map_or("", |function| function.name);
            return self.check.string(function.into(), at).map(Some);
        }
        if let Some(parse) = Self::special_form(name) {
            return self.parenthesized(|this| parse(this, at)).map(Some);
        }
        let Some((function, scalar)) = library_function(name) else { return Ok(None) };
        let mut args = self.arguments()?;
        let converted = if function == "ldexp" { 1 } else { args.len() };
        for arg in args.iter_mut().take(converted) {
            if let Some(scalar) = scalar.filter(|_| matches!(self.check[*arg].ty, Ty::Number(..))) {
                *arg = self.check.coerce(*arg, Ty::Number(scalar, 1))?;
            }
        }
        self.check.call(function.into(), Callee::Builtin, &mut args, at).map(Some)
    }

    /// What reads the operands of `name`.
    fn special_form(name: &str) -> Option<fn(&mut Self, Location) -> Checked<ExprId>> {
        Some(match name {
            "__builtin_inff" | "__builtin_huge_valf" => {
                |this, at| this.special(Scalar::Float, f64::INFINITY, at)
            }
            "__builtin_inf" | "__builtin_huge_val" => {
                |this, at| this.special(Scalar::Double, f64::INFINITY, at)
            }
            "__builtin_nanf" => |this, at| this.special(Scalar::Float, f64::NAN, at),
            "__builtin_nan" => |this, at| this.special(Scalar::Double, f64::NAN, at),
            "__builtin_offsetof" => Self::offset_of,
            "__builtin_constant_p" => Self::is_constant,
            "__builtin_types_compatible_p" => Self::are_compatible,
            "__builtin_choose_expr" => Self::choose,
            "__builtin_astype" => Self::reinterpret,
            "__builtin_convertvector" => Self::convert_vector,
            "__builtin_shufflevector" => Self::shuffle_vector,
            "__builtin_nontemporal_load" => Self::load,
            "__builtin_nontemporal_store" => Self::store,
            "__builtin_unpredictable" | "__builtin_assume_aligned" => Self::first_operand,
            "__builtin_expect_with_probability" => Self::first_operand,
            _ => return None,
        })
    }

    fn load(&mut self, at: Location) -> Checked<ExprId> {
        let pointer = self.operand()?;
        let place = self.check.deref(pointer, at)?;
        self.check.rvalue(place)
    }

    fn store(&mut self, at: Location) -> Checked<ExprId> {
        let value = self.operand()?;
        self.expect(Punct::Comma)?;
        let pointer = self.operand()?;
        let place = self.check.deref(pointer, at)?;
        self.check.assign(place, value, at)
    }

    /// The other operands are hints.
    fn first_operand(&mut self, _: Location) -> Checked<ExprId> {
        let first = self.operand()?;
        while self.eat(Punct::Comma) {
            self.unevaluated(Self::operand)?;
        }
        Ok(first)
    }

    fn special(&mut self, scalar: Scalar, value: f64, at: Location) -> Checked<ExprId> {
        self.string_bytes()?;
        Ok(self.check.constant(Ty::Number(scalar, 1), eval::from_f64(scalar.elem(), value), at))
    }

    fn offset_of(&mut self, at: Location) -> Checked<ExprId> {
        let ty = self.type_name()?.ty;
        self.expect(Punct::Comma)?;
        let pointer = self.check.pointer(ty, Qualifiers::default());
        let null = self.check.constant(pointer, 0, at);
        let object = self.check.deref(null, at)?;
        let member = self.member(object)?;
        let member = self.postfix(member)?;
        let address = self.check.address_of(member, at)?;
        self.check.convert(address, Ty::ULONG)
    }

    fn operand(&mut self) -> Checked<ExprId> {
        let operand = self.assignment()?;
        self.check.rvalue(operand)
    }

    fn is_constant(&mut self, at: Location) -> Checked<ExprId> {
        let operand = self.unevaluated(Self::operand)?;
        let is_constant = self.check.unit.evaluate(&operand).is_some();
        Ok(self.check.constant(Ty::INT, is_constant.into(), at))
    }

    fn are_compatible(&mut self, at: Location) -> Checked<ExprId> {
        let first = self.type_name()?.ty;
        self.expect(Punct::Comma)?;
        let second = self.type_name()?.ty;
        Ok(self.check.constant(Ty::INT, (first == second).into(), at))
    }

    fn choose(&mut self, _: Location) -> Checked<ExprId> {
        let test = self.integer()?;
        self.expect(Punct::Comma)?;
        let first = self.assignment()?;
        self.expect(Punct::Comma)?;
        let second = self.assignment()?;
        Ok(if test != 0 { first } else { second })
    }

    fn operand_and_type(&mut self) -> Checked<(ExprId, Ty)> {
        let operand = self.operand()?;
        self.expect(Punct::Comma)?;
        Ok((operand, self.type_name()?.ty))
    }

    fn reinterpret(&mut self, at: Location) -> Checked<ExprId> {
        let (operand, ty) = self.operand_and_type()?;
        let name = format!("as_{}", self.check.spell(ty));
        self.check.call(name.into(), Callee::Builtin, &mut [operand], at)
    }

    fn convert_vector(&mut self, at: Location) -> Checked<ExprId> {
        let (operand, ty) = self.operand_and_type()?;
        if ty.width() == 1 || ty.width() != self.check[operand].ty.width() {
            refuse!(self.check, at, "__builtin_convertvector needs two vectors of one width");
        }
        self.check.convert(operand, ty)
    }

    fn shuffle_vector(&mut self, at: Location) -> Checked<ExprId> {
        let first = self.operand()?;
        self.expect(Punct::Comma)?;
        let second = self.operand()?;
        let ty = self.check[first].ty;
        if ty.width() == 1 || self.check[second].ty != ty {
            refuse!(self.check, at, "__builtin_shufflevector needs two vectors of one type");
        }
        let (first, second) = (self.check.keep(first, at)?, self.check.keep(second, at)?);
        let mut parts = Vec::new();
        while self.eat(Punct::Comma) {
            let (index, width) = (self.integer()?.max(0), i128::from(ty.width()));
            if index >= 2 * width {
                refuse!(self.check, at, "there is no component {index}");
            }
            let source = if index < width { first.1 } else { second.1 };
            parts.push(self.check.swizzle(source, &[(index % width) as u8], at)?);
        }
        let size = super::attribute::VectorSize::Components(parts.len() as i128);
        let result = self.vector_of(Ty::Number(ty.scalar(), 1), size, at)?;
        let result = self.check.vector_literal(result, &parts, at)?;
        let operands = self.check.comma(first.0, second.0, at)?;
        self.check.comma(operands, result, at)
    }

    /// `_Generic`
    pub(super) fn generic_selection(&mut self) -> Checked<ExprId> {
        let at = self.advance().at;
        self.expect(Punct::LParen)?;
        let ty = self.unevaluated(Self::operand)?.ty;
        let (mut chosen, mut default) = (None, None);
        while self.eat(Punct::Comma) {
            let offered =
                if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?.ty) };
            self.expect(Punct::Colon)?;
            let value = self.assignment()?;
            match offered {
                None => default = Some(value),
                Some(offered) if offered == ty => chosen = Some(value),
                Some(_) => {}
            }
        }
        self.expect(Punct::RParen)?;
        match chosen.or(default) {
            Some(value) => Ok(value),
            None => {
                refuse!(self.check, at, "_Generic has no choice for '{}'", self.check.spell(ty))
            }
        }
    }
}

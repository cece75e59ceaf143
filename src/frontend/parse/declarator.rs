//! Declarators: the pointers, arrays and parameter lists around a name.

use super::attribute::Attributes;
use super::names::{Keyword, Specifier};
use super::specifiers::{Specifiers, Storage};
use super::{MAX_NESTING, Parser};
use crate::frontend::check::{Checked, Parameter, refuse};
use crate::frontend::token::{Kind, Location, Punct, Symbol};
use crate::frontend::types::{Declared, Layout, Qualifiers, Ty};
use crate::ir::Space;

#[derive(Debug)]
pub struct Declarator<'a> {
    pub name: Option<Symbol>,
    /// For a function, its result.
    pub declared: Declared,
    pub params: Option<Vec<Parameter<'a>>>,
    /// Those of the specifiers too.
    pub attributes: Attributes,
    /// How many pointers and arrays it adds to the specifiers' type.
    pub derivations: usize,
    pub at: Location,
}

enum Derivation<'a> {
    Pointer(Qualifiers),
    /// The qualifiers are those in the brackets of a parameter.
    Array(Option<u64>, Qualifiers),
    Function(Vec<Parameter<'a>>),
}

impl<'a> Parser<'a> {
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Checked<Declarator<'a>> {
        self.declarator_of(specifiers, false)
    }

    fn declarator_of(
        &mut self,
        specifiers: &Specifiers,
        is_param: bool,
    ) -> Checked<Declarator<'a>> {
        if specifiers.is_inferred {
            refuse!(self.check, self.at(), "__auto_type declares a private variable with a value");
        }
        let mut found = Declarator {
            name: None,
            declared: specifiers.base,
            params: None,
            attributes: specifiers.attributes.clone(),
            derivations: 0,
            at: self.at(),
        };
        // From the name outwards.
        let mut derivations = Vec::new();
        self.derivations(&mut found, &mut derivations, is_param)?;
        self.attributes(&mut found.attributes)?;
        let at = found.at;
        if let Some(size) = found.attributes.vector {
            found.declared.ty = self.vector_of(found.declared.ty, size, at)?;
        }
        found.derivations = derivations.len();
        while let Some(derivation) = derivations.pop() {
            let Declared { ty, qualifiers, align, .. } = found.declared;
            match derivation {
                Derivation::Function(params) if derivations.is_empty() && !is_param => {
                    found.params = Some(params);
                }
                Derivation::Function(_) => {
                    refuse!(self.check, at, "pointers to functions are not allowed")
                }
                Derivation::Pointer(_) if matches!(ty, Ty::Image(..)) => {
                    refuse!(self.check, at, "pointers to images are not allowed");
                }
                Derivation::Array(length, _) if !(is_param && derivations.is_empty()) => {
                    found.declared.ty = self.check.array(ty, length, at)?;
                }
                Derivation::Pointer(own) | Derivation::Array(_, own) => {
                    let natural = self.check.unit.types.layout(ty).map(|layout| layout.align);
                    let is_unaligned = align.is_some() && align < natural;
                    let pointer = self.check.pointer(ty, Qualifiers { is_unaligned, ..qualifiers });
                    found.declared = Declared { qualifiers: own, ..pointer.into() };
                }
            }
        }
        if self.check.unit.types.derivations(found.declared.ty).nth(MAX_NESTING as usize).is_some()
        {
            self.gave_up = true;
            refuse!(
                self.check,
                at,
                "the type exceeds the limit of {MAX_NESTING} pointers and arrays"
            );
        }
        Ok(found)
    }

    fn derivations(
        &mut self,
        found: &mut Declarator,
        into: &mut Vec<Derivation<'a>>,
        is_param: bool,
    ) -> Checked<()> {
        self.attributes(&mut found.attributes)?;
        if self.eat(Punct::Star) {
            let mut qualifiers = Qualifiers::default();
            self.qualifiers(&mut qualifiers, &mut found.attributes)?;
            self.nested(|this| this.derivations(found, into, is_param))?;
            into.push(Derivation::Pointer(qualifiers));
            return Ok(());
        }
        if self.is_identifier() {
            found.at = self.at();
            found.name = Some(self.advance().text);
        } else if self.is(Punct::LParen) && !self.starts_parameters() {
            self.nested(|this| this.parenthesized(|this| this.derivations(found, into, is_param)))?;
        }
        loop {
            if self.eat(Punct::LBracket) {
                into.push(self.bounds(is_param && into.is_empty())?);
            } else if self.is(Punct::LParen) {
                let params =
                    self.nested(|this| this.scoped(|this| this.parenthesized(Self::parameters)));
                into.push(Derivation::Function(params?));
            } else {
                return Ok(());
            }
        }
    }

    fn starts_parameters(&self) -> bool {
        let next = self.peek();
        let is_attribute =
            self.names.keyword(next) == Some(Keyword::Specifier(Specifier::Attribute));
        next.kind == Kind::Punct(Punct::RParen) || self.names.starts_type(next) && !is_attribute
    }

    /// What follows a `[`. If the array `decays` to a pointer, its length may be anything.
    fn bounds(&mut self, decays: bool) -> Checked<Derivation<'a>> {
        let mut qualifiers = Qualifiers::default();
        if decays {
            self.qualifiers(&mut qualifiers, &mut Attributes::default())?;
            self.eat_keyword(Keyword::Specifier(Specifier::Static));
            self.qualifiers(&mut qualifiers, &mut Attributes::default())?;
            while !self.is(Punct::RBracket) && self.token.kind != Kind::End {
                if self.is(Punct::LBracket) {
                    self.skip_between(Punct::LBracket, Punct::RBracket)?;
                } else {
                    self.advance();
                }
            }
        }
        let mut length = None;
        if !self.is(Punct::RBracket) {
            let (at, size) = (self.at(), self.nested(Self::assignment)?);
            let size = self.check.rvalue(size)?;
            if self.check.unit.evaluate_scalar(&self.check[size]).is_none() {
                refuse!(self.check, at, "an array's length must be a constant");
            }
            let Ok(size) = u64::try_from(self.check.integer(size)?) else {
                refuse!(self.check, at, "an array's length cannot be negative");
            };
            length = Some(size);
        }
        self.expect(Punct::RBracket)?;
        Ok(Derivation::Array(length, qualifiers))
    }

    fn parameters(&mut self) -> Checked<Vec<Parameter<'a>>> {
        let mut params = Vec::new();
        while !self.is(Punct::RParen) {
            if !params.is_empty() {
                self.expect(Punct::Comma)?;
            }
            if self.is(Punct::Ellipsis) {
                refuse!(self.check, self.at(), "variadic functions are not allowed");
            }
            let param = self.parameter()?;
            if param.declared.ty != Ty::Void {
                params.push(param);
            } else if !params.is_empty() || param.name.is_some() || !self.is(Punct::RParen) {
                refuse!(self.check, param.at, "a parameter cannot be 'void'");
            }
        }
        Ok(params)
    }

    fn parameter(&mut self) -> Checked<Parameter<'a>> {
        let specifiers = self.specifiers()?;
        let Declarator { name, mut declared, derivations, at, .. } =
            self.declarator_of(&specifiers, true)?;
        if specifiers.storage != Storage::Plain {
            refuse!(self.check, at, "a parameter has no storage class");
        }
        if let Some(array) = self.check.unit.types.as_array(declared.ty) {
            declared = self.check.pointer(array.element, declared.qualifiers).into();
        }
        let is_image = matches!(declared.ty, Ty::Image(..));
        match declared.qualifiers.space() {
            Space::Private => {}
            Space::Global if is_image => {}
            _ => refuse!(
                self.check,
                at,
                "a parameter is private; only what it points to has an address space"
            ),
        }
        let is_as_written = derivations == usize::from(declared.ty.is_pointer()) && !is_image;
        let written = specifiers.written.filter(|_| is_as_written);
        Ok(Parameter { name: name.map(|name| (name, self.text(name))), declared, written, at })
    }

    pub(super) fn type_name(&mut self) -> Checked<Declared> {
        let specifiers = self.specifiers()?;
        let Declarator { name, declared, params, at, .. } = self.declarator(&specifiers)?;
        if name.is_some() || params.is_some() || specifiers.storage != Storage::Plain {
            refuse!(self.check, at, "expected a type alone");
        }
        Ok(declared)
    }

    pub(super) fn layout_of(&mut self, declared: Declared, at: Location) -> Checked<Layout> {
        let layout = self.check.layout(declared.ty, at)?;
        Ok(Layout { align: declared.align.unwrap_or(layout.align), ..layout })
    }
}

//! The words before a declarator: storage class, qualifiers and type, in any order.

use super::Parser;
use super::attribute::Attributes;
use super::names::{Keyword, Meaning, Specifier};
use crate::builtins::{ImageAccess, Scalar};
use crate::frontend::check::{Checked, refuse};
use crate::frontend::token::{Kind, Location, Punct};
use crate::frontend::types::{Declared, Qualifiers, Ty};
use crate::ir::Space;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Plain,
    Typedef,
    Extern,
    Static,
}

#[derive(Debug)]
pub struct Specifiers<'a> {
    pub base: Declared,
    /// The keyword and name of a `typedef` or tag that gave the type.
    pub written: Option<(&'static str, &'a str)>,
    pub storage: Storage,
    pub is_inline: bool,
    pub is_kernel: bool,
    /// `__auto_type`
    pub is_inferred: bool,
    pub attributes: Attributes,
}

/// The words that spell a type.
#[derive(Default)]
struct TypeWords {
    base: Option<Declared>,
    shorts: u32,
    longs: u32,
    is_signed: Option<bool>,
}

impl TypeWords {
    fn is_modified(&self) -> bool {
        self.shorts + self.longs > 0 || self.is_signed.is_some()
    }

    fn combine(&self) -> Option<Declared> {
        if !self.is_modified() {
            return self.base;
        }
        let base = self.base.map_or(Ty::INT, |base| base.ty);
        let [signed, unsigned] = match (base, self.shorts, self.longs) {
            (Ty::CHAR, 0, 0) => [Scalar::Char, Scalar::UChar],
            (Ty::INT, 1, 0) => [Scalar::Short, Scalar::UShort],
            (Ty::INT, 0, 0) => [Scalar::Int, Scalar::UInt],
            (Ty::INT, 0, 1 | 2) => [Scalar::Long, Scalar::ULong],
            (Ty::Number(Scalar::Double, 1), 0, 1) if self.is_signed.is_none() => return self.base,
            _ => return None,
        };
        Some(Ty::Number(if self.is_signed == Some(false) { unsigned } else { signed }, 1).into())
    }
}

impl<'a> Parser<'a> {
    pub(super) fn specifiers(&mut self) -> Checked<Specifiers<'a>> {
        let start = self.at();
        let mut found = Specifiers {
            base: Ty::Void.into(),
            written: None,
            storage: Storage::Plain,
            is_inline: false,
            is_kernel: false,
            is_inferred: false,
            attributes: Attributes::default(),
        };
        let (mut words, mut qualifiers, mut access) =
            (TypeWords::default(), Qualifiers::default(), None);
        loop {
            self.qualifiers(&mut qualifiers, &mut found.attributes)?;
            let token = self.token;
            let Some(Keyword::Specifier(specifier)) = self.keyword() else {
                match self.names.typedef(token) {
                    Some(base) if words.base.is_none() && !words.is_modified() => {
                        (words.base, found.written) =
                            (Some(base), Some(("", self.text(token.text))));
                    }
                    _ if self.keyword() == Some(Keyword::Extension) => {}
                    _ => break,
                }
                self.advance();
                continue;
            };
            self.advance();
            match specifier {
                Specifier::Typedef | Specifier::Extern | Specifier::Static
                    if found.storage != Storage::Plain =>
                {
                    refuse!(self.check, token.at, "a declaration has only one storage class");
                }
                Specifier::Typedef => found.storage = Storage::Typedef,
                Specifier::Extern => found.storage = Storage::Extern,
                Specifier::Static => found.storage = Storage::Static,
                Specifier::Inline => found.is_inline = true,
                Specifier::Kernel => found.is_kernel = true,
                Specifier::Access(given) => access = Some(given),
                Specifier::Alignas => {
                    let value = self.nested(Self::alignas_operand)?;
                    let align = self.alignment(value.max(1), token.at)?;
                    found.attributes.align = found.attributes.align.max(Some(align));
                }
                Specifier::Short => words.shorts += 1,
                Specifier::Long => words.longs += 1,
                Specifier::Signed => words.is_signed = Some(true),
                Specifier::Unsigned => words.is_signed = Some(false),
                Specifier::Ignored => {}
                _ if words.base.is_some() => {
                    refuse!(
                        self.check,
                        token.at,
                        "a declaration has only one type; is a ';' missing?"
                    );
                }
                Specifier::Base(ty) => words.base = Some(ty.into()),
                Specifier::Inferred => {
                    (words.base, found.is_inferred) = (Some(Ty::Void.into()), true);
                }
                Specifier::Typeof => words.base = Some(self.nested(Self::typeof_operand)?),
                _ => {
                    let ty;
                    (ty, found.written) = self.nested(|this| this.tagged(specifier))?;
                    words.base = Some(ty.into());
                }
            }
        }
        match words.combine() {
            Some(base) => found.base = self.qualify(base, qualifiers, access, start)?,
            None if words.is_modified() => refuse!(self.check, start, "these words make no type"),
            None if self.is_identifier() => {
                let declared = self.peek();
                if declared.kind == Kind::Name && self.names.ordinary.get(declared.text).is_none() {
                    self.names.ordinary.bind(declared.text, Meaning::Faulty);
                }
                refuse!(self.check, self.at(), "unknown type '{}'", self.text(self.token.text));
            }
            None => return self.expected("a type"),
        }
        Ok(found)
    }

    /// Qualifiers and attributes, as they also follow a `*`.
    pub(super) fn qualifiers(
        &mut self,
        into: &mut Qualifiers,
        attributes: &mut Attributes,
    ) -> Checked<()> {
        while let Some(Keyword::Specifier(specifier)) = self.keyword() {
            match specifier {
                Specifier::Const => into.is_const = true,
                Specifier::Volatile => into.is_volatile = true,
                Specifier::Restrict => into.is_restrict = true,
                Specifier::Space(space) => self.set_space(into, space, self.at())?,
                Specifier::Attribute => {
                    self.attributes(attributes)?;
                    continue;
                }
                _ => break,
            }
            self.advance();
        }
        Ok(())
    }

    fn set_space(&mut self, into: &mut Qualifiers, space: Space, at: Location) -> Checked<()> {
        if space == Space::Generic && !self.check.dialect.generic_pointers {
            refuse!(self.check, at, "the generic address space is not available");
        }
        if into.space.replace(space).is_some_and(|earlier| earlier != space) {
            refuse!(self.check, at, "a type has only one address space");
        }
        Ok(())
    }

    fn qualify(
        &mut self,
        mut base: Declared,
        added: Qualifiers,
        access: Option<ImageAccess>,
        at: Location,
    ) -> Checked<Declared> {
        base.qualifiers.is_const |= added.is_const;
        base.qualifiers.is_volatile |= added.is_volatile;
        base.qualifiers.is_restrict |= added.is_restrict;
        if let Some(space) = added.space {
            self.set_space(&mut base.qualifiers, space, at)?;
        }
        match (&mut base.ty, access) {
            (Ty::Image(_, own), Some(access)) => *own = access,
            (_, Some(_)) => {
                self.check.diagnostics.warning(at, "only an image has an access qualifier")
            }
            (_, None) => {}
        }
        Ok(base)
    }

    fn alignas_operand(&mut self) -> Checked<i128> {
        self.parenthesized(|this| {
            if !this.names.starts_type(this.token) {
                return this.integer();
            }
            let (at, declared) = (this.at(), this.type_name()?);
            Ok(this.layout_of(declared, at)?.align.into())
        })
    }

    fn typeof_operand(&mut self) -> Checked<Declared> {
        self.expect(Punct::LParen)?;
        let declared = match self.names.starts_type(self.token) {
            true => self.type_name()?,
            false => {
                let expr = self.unevaluated(Self::expression)?;
                let qualifiers = Qualifiers { space: None, ..expr.qualifiers };
                Declared { qualifiers, ..expr.ty.into() }
            }
        };
        self.expect(Punct::RParen)?;
        Ok(declared)
    }
}

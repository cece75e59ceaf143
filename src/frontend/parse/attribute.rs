//! `__attribute__((...))`. Those that change neither layout nor meaning are skipped.

use super::Parser;
use super::names::{Keyword, Specifier};
use crate::base::features::BUFFER_ALIGNMENT;
use crate::frontend::check::{Checked, KernelAttributes, refuse};
use crate::frontend::token::{Kind, Location, Punct};
use crate::frontend::types::MAX_ALIGNMENT;
use crate::frontend::types::Ty;

/// The largest alignment that a program may ask for.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes {
    pub align: Option<u32>,
    pub packed: bool,
    pub overloadable: bool,
    pub weak: bool,
    pub vector: Option<VectorSize>,
    pub kernel: Option<Box<KernelAttributes>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VectorSize {
    Components(i128),
    Bytes(i128),
}

impl Parser<'_> {
    pub(super) fn attributes(&mut self, into: &mut Attributes) -> Checked<()> {
        while self.eat_keyword(Keyword::Specifier(Specifier::Attribute)) {
            self.expect(Punct::LParen)?;
            self.expect(Punct::LParen)?;
            loop {
                if self.token.kind == Kind::Name {
                    self.nested(|this| this.attribute(into))?;
                }
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.expect(Punct::RParen)?;
            self.expect(Punct::RParen)?;
        }
        Ok(())
    }

    pub(super) fn skip_attributes(&mut self) -> Checked<()> {
        self.attributes(&mut Attributes::default())
    }

    fn attribute(&mut self, into: &mut Attributes) -> Checked<()> {
        let token = self.advance();
        match self.text(token.text).trim_matches('_') {
            "packed" => into.packed = true,
            "overloadable" => into.overloadable = true,
            "weak" => into.weak = true,
            "aligned" if self.is(Punct::LParen) => {
                let value = self.parenthesized(Self::integer)?;
                into.align = into.align.max(Some(self.alignment(value, token.at)?));
            }
            "aligned" => into.align = into.align.max(Some(BUFFER_ALIGNMENT as u32)),
            "ext_vector_type" => {
                into.vector = Some(VectorSize::Components(self.parenthesized(Self::integer)?));
            }
            "vector_size" => {
                into.vector = Some(VectorSize::Bytes(self.parenthesized(Self::integer)?))
            }
            "reqd_work_group_size" => {
                into.kernel.get_or_insert_default().required_size = Some(self.group_size()?);
            }
            "work_group_size_hint" => {
                into.kernel.get_or_insert_default().size_hint = Some(self.group_size()?);
            }
            "vec_type_hint" => {
                let ty = self.parenthesized(Self::type_name)?.ty;
                into.kernel.get_or_insert_default().type_hint = Some(ty);
            }
            // Ignoring these would change results.
            name @ ("mode" | "cleanup" | "scalar_storage_order") => {
                refuse!(self.check, token.at, "the attribute '{name}' is not supported");
            }
            _ if self.is(Punct::LParen) => self.skip_between(Punct::LParen, Punct::RParen)?,
            _ => {}
        }
        Ok(())
    }

    /// Skips attributes that are followed by no type, as those of a statement are.
    pub(super) fn skip_lone_attributes(&mut self) -> Checked<()> {
        while self.is(Punct::LBracket) && self.peek().kind == Kind::Punct(Punct::LBracket) {
            self.bracketed_attributes()?;
        }
        let start = self.position;
        while self.eat_keyword(Keyword::Specifier(Specifier::Attribute)) {
            self.skip_between(Punct::LParen, Punct::RParen)?;
        }
        if self.position != start && self.names.starts_type(self.token) {
            self.seek(start);
        }
        Ok(())
    }

    /// `[[...]]`, which is taken where it may be ignored.
    fn bracketed_attributes(&mut self) -> Checked<()> {
        let (at, mut found) = (self.advance().at, Attributes::default());
        self.advance();
        while !self.eat(Punct::RBracket) {
            if self.token.kind == Kind::Name {
                self.nested(|this| this.attribute(&mut found))?;
            } else if !self.eat(Punct::Comma) && !self.eat(Punct::Colon) {
                return self.expected("an attribute");
            }
        }
        if found != Attributes::default() {
            refuse!(self.check, at, "this attribute must be written as __attribute__((...))");
        }
        self.expect(Punct::RBracket)
    }

    pub(super) fn alignment(&mut self, value: i128, at: Location) -> Checked<u32> {
        if !(1..=MAX_ALIGNMENT.into()).contains(&value) || value.count_ones() != 1 {
            refuse!(self.check, at, "an alignment must be a power of two up to {MAX_ALIGNMENT}");
        }
        Ok(value as u32)
    }

    fn group_size(&mut self) -> Checked<[u64; 3]> {
        let mut sizes = [0; 3];
        for (size, before) in sizes.iter_mut().zip([Punct::LParen, Punct::Comma, Punct::Comma]) {
            self.expect(before)?;
            let at = self.at();
            match u32::try_from(self.integer()?) {
                Ok(value @ 1..) => *size = value.into(),
                _ => refuse!(self.check, at, "a work-group size must be a positive 32-bit number"),
            }
        }
        self.expect(Punct::RParen)?;
        Ok(sizes)
    }

    /// The vector of `ty` that an attribute asks for.
    pub(super) fn vector_of(&mut self, ty: Ty, size: VectorSize, at: Location) -> Checked<Ty> {
        let width = match size {
            VectorSize::Components(width) => width,
            VectorSize::Bytes(bytes) => bytes / i128::from(ty.component_bytes()),
        };
        match (ty, width) {
            (Ty::Number(scalar, 1), 1..=4 | 8 | 16) if ty != Ty::BOOL => {
                Ok(Ty::Number(scalar, width as u8))
            }
            _ => {
                refuse!(self.check, at, "there is no vector of {width} '{}'", self.check.spell(ty))
            }
        }
    }
}

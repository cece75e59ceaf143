//! Structs, unions and enumerations.

use super::Parser;
use super::attribute::Attributes;
use super::names::{Keyword, Meaning, Specifier, Tag};
use super::specifiers::Storage;
use crate::builtins::Scalar;
use crate::builtins::types::INTEGERS;
use crate::frontend::check::{Checked, refuse};
use crate::frontend::operations::fits;
use crate::frontend::token::{Location, Punct, Symbol, Token};
use crate::frontend::types::{Declared, Field, Layout, MAX_OBJECT_BYTES, Record, RecordId, Ty};

struct Member {
    name: Option<Symbol>,
    declared: Declared,
    layout: Layout,
    attributes: Attributes,
    at: Location,
}

impl<'a> Parser<'a> {
    /// What follows `struct`, `union` or `enum`: the type, and how it is written if it has a tag.
    pub(super) fn tagged(
        &mut self,
        keyword: Specifier,
    ) -> Checked<(Ty, Option<(&'static str, &'a str)>)> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.is_identifier().then(|| self.advance());
        let is_based = keyword == Specifier::Enum && self.starts_enum_base();
        if tag.is_none() && !self.is(Punct::LBrace) && !is_based {
            return self.expected("a name or '{'");
        }
        let (ty, prefix) = match keyword {
            Specifier::Enum => (Ty::Number(self.enumeration(tag, attributes)?, 1), "enum "),
            Specifier::Union => (Ty::Record(self.record(tag, true, attributes)?), "union "),
            _ => (Ty::Record(self.record(tag, false, attributes)?), "struct "),
        };
        Ok((ty, tag.map(|tag| (prefix, self.text(tag.text)))))
    }

    fn tag_conflict<T>(&mut self, tag: Token) -> Checked<T> {
        refuse!(self.check, tag.at, "the tag '{}' is already defined", self.text(tag.text))
    }

    fn record(
        &mut self,
        tag: Option<Token>,
        is_union: bool,
        mut attributes: Attributes,
    ) -> Checked<RecordId> {
        let is_definition = self.is(Punct::LBrace);
        let declares = is_definition || self.is(Punct::Semicolon);
        let tags = &self.names.tags;
        let earlier = tag.and_then(|tag| {
            Some((tag, if declares { tags.get_here(tag.text) } else { tags.get(tag.text) }?))
        });
        let records = &mut self.check.unit.types.records;
        let id = match earlier {
            Some((_, Tag::Record(id))) if records[id].is_union == is_union => id,
            Some((tag, _)) => return self.tag_conflict(tag),
            None => {
                let name = tag.map(|tag| self.tokens.text(tag).into());
                let id = records.push(Record { tag: name, is_union, ..Record::default() });
                if let Some(tag) = tag {
                    self.names.tags.bind(tag.text, Tag::Record(id));
                }
                id
            }
        };
        if is_definition {
            let (pack, at) = (self.pack, self.advance().at);
            let mut members = Vec::new();
            while !self.eat(Punct::RBrace) {
                self.members(&mut members)?;
            }
            self.attributes(&mut attributes)?;
            match tag {
                Some(tag) if self.check.unit.types.records[id].layout.is_some() => {
                    return self.tag_conflict(tag);
                }
                _ => self.lay_out(id, &members, &attributes, pack, at)?,
            }
        }
        Ok(id)
    }

    /// One declaration inside the braces.
    fn members(&mut self, into: &mut Vec<Member>) -> Checked<()> {
        if self.keyword() == Some(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        let specifiers = self.specifiers()?;
        loop {
            let declarator = self.declarator(&specifiers)?;
            let (name, mut declared, at) = (declarator.name, declarator.declared, declarator.at);
            let fault = match self.check.unit.types.innermost(declared.ty) {
                _ if self.is(Punct::Colon) => Some("be a bit-field"),
                _ if declarator.params.is_some() => Some("be a function"),
                _ if specifiers.storage != Storage::Plain => Some("have a storage class"),
                _ if declared.qualifiers.space.is_some_and(|s| s != crate::ir::Space::Private) => {
                    Some("have an address space of its own")
                }
                Ty::Image(..) | Ty::Sampler => Some("be an image or a sampler"),
                _ => None,
            };
            if let Some(fault) = fault {
                refuse!(self.check, at, "a member cannot {fault}");
            }
            if let Some(array) = self.check.unit.types.as_array(declared.ty) {
                declared.ty = self.check.array(array.element, array.length.or(Some(0)), at)?;
            }
            let is_anonymous = matches!(declared.ty, Ty::Record(_)) && specifiers.written.is_none();
            if name.is_some() || is_anonymous {
                let layout = self.layout_of(declared, at)?;
                into.push(Member { name, declared, layout, attributes: declarator.attributes, at });
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        if self.is(Punct::RBrace) { Ok(()) } else { self.expect(Punct::Semicolon) }
    }

    fn lay_out(
        &mut self,
        id: RecordId,
        members: &[Member],
        attributes: &Attributes,
        pack: u8,
        at: Location,
    ) -> Checked<()> {
        let mut record = std::mem::take(&mut self.check.unit.types.records[id]);
        let types = &self.check.unit.types;
        let mut whole = Layout { size: 0, align: attributes.align.unwrap_or(1) };
        let mut repeated = None;
        for (index, member) in members.iter().enumerate() {
            let Declared { ty, qualifiers, .. } = member.declared;
            let is_packed = attributes.packed || member.attributes.packed;
            let natural = if is_packed { 1 } else { member.layout.align };
            let wanted = natural.max(member.attributes.align.unwrap_or(1));
            let align = if pack == 0 { wanted } else { wanted.min(pack.into()) };
            let offset =
                if record.is_union { 0 } else { whole.size.next_multiple_of(align.into()) };
            whole.size = whole.size.max(offset + member.layout.size).min(MAX_OBJECT_BYTES + 1);
            whole.align = whole.align.max(align);
            record.is_device_only |= types.is_device_only(member.declared);
            record.fields.push(Field { name: member.name, ty, qualifiers, offset });
            let inner = match (member.name, ty) {
                (None, Ty::Record(inner)) => Some(types.records[inner].by_name.keys().copied()),
                _ => None,
            };
            for name in member.name.into_iter().chain(inner.into_iter().flatten()) {
                if record.by_name.insert(name, index).is_some() {
                    repeated = Some((name, member.at));
                }
            }
        }
        whole.size = whole.size.next_multiple_of(whole.align.into());
        self.check.unit.types.records[id] = Record { layout: Some(whole), ..record };
        if let Some((name, at)) = repeated {
            refuse!(self.check, at, "there are two members named '{}'", self.text(name));
        }
        if whole.size > MAX_OBJECT_BYTES {
            refuse!(self.check, at, "the struct is too large");
        }
        Ok(())
    }

    fn starts_enum_base(&self) -> bool {
        self.is(Punct::Colon) && self.names.starts_type(self.peek())
    }

    /// The type after `enum name :`, if there is one.
    fn enum_base(&mut self) -> Checked<Option<Scalar>> {
        if !self.starts_enum_base() {
            return Ok(None);
        }
        let (at, ty) = (self.advance().at, self.specifiers()?.base.ty);
        if !ty.is_integer() {
            refuse!(self.check, at, "an enumeration's type must be an integer type");
        }
        Ok(Some(ty.scalar()))
    }

    /// The integer type that holds an enumeration.
    fn enumeration(&mut self, tag: Option<Token>, mut attributes: Attributes) -> Checked<Scalar> {
        let base = self.enum_base()?;
        if let Some(tag) = tag {
            match self.names.tags.get(tag.text) {
                _ if self.is(Punct::LBrace) && self.names.tags.get_here(tag.text).is_none() => {}
                None => return Ok(base.unwrap_or(Scalar::UInt)),
                Some(Tag::Enum(scalar)) if !self.is(Punct::LBrace) => return Ok(scalar),
                Some(_) => return self.tag_conflict(tag),
            }
        }
        self.expect(Punct::LBrace)?;
        let (mut next, mut least, mut most, mut wide) = (0, 0, 0, Vec::new());
        while !self.is(Punct::RBrace) {
            let name = self.identifier()?;
            self.skip_attributes()?;
            let value = if self.eat(Punct::Assign) { self.integer()? } else { next };
            (next, least, most) = (value + 1, value.min(least), value.max(most));
            let types = [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong];
            let types = base.as_ref().map_or(&types[..], std::slice::from_ref);
            let Some(&scalar) = types.iter().find(|&&scalar| fits(value, scalar)) else {
                refuse!(self.check, name.at, "the enumerator is too large");
            };
            self.define(
                name.text,
                Meaning::Constant(Ty::Number(scalar, 1), value as u64),
                name.at,
            )?;
            if scalar != Scalar::Int {
                wide.push((name.text, value as u64));
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RBrace)?;
        self.attributes(&mut attributes)?;
        let holds = |&&scalar: &&Scalar| {
            scalar.is_signed_int() == (least < 0)
                && (attributes.packed || scalar >= Scalar::Int)
                && fits(least, scalar)
                && fits(most, scalar)
        };
        let scalar = base.or(INTEGERS.iter().find(holds).copied()).unwrap_or(Scalar::Long);
        // An enumerator that no `int` holds has the type of its enumeration.
        for (name, bits) in wide {
            self.names.ordinary.bind(name, Meaning::Constant(Ty::Number(scalar, 1), bits));
        }
        if let Some(tag) = tag {
            self.names.tags.bind(tag.text, Tag::Enum(scalar));
        }
        Ok(scalar)
    }
}

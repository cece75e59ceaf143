//! Initialisers, with designators and with inner braces left out.

use super::Parser;
use crate::builtins::Scalar;
use crate::frontend::check::{Checked, refuse};
use crate::frontend::token::{Kind, Location, Punct};
use crate::frontend::tree::{Contents, ExprId, Initializer};
use crate::frontend::types::{MAX_VARIABLE_BYTES, Ty};

/// The most values that ranges of designators may add to the initialisers of one source.
const MAX_REPEATED_VALUES: u64 = 1 << 22;

/// The initialisers of one source. A short one can take much memory, so their sum is limited.
#[derive(Default)]
pub struct Statics {
    /// That of a variable outside private memory is being read.
    pub is_open: bool,
    bytes: u64,
    repeated_values: u64,
}

/// An aggregate, and the index of its next member.
#[derive(Clone, Copy)]
struct Cursor {
    ty: Ty,
    offset: u64,
    index: u64,
}

impl Parser<'_> {
    /// Gives an array of unknown length its length.
    pub(super) fn initializer(&mut self, ty: &mut Ty) -> Checked<Initializer> {
        let (at, mut values) = (self.at(), Initializer::new());
        let open = self.check.unit.types.as_array(*ty).filter(|array| array.length.is_none());
        if open.is_none() {
            self.check.layout(*ty, at)?;
        }
        let length = self.initialize(*ty, 0, &mut values)?;
        if let Some(array) = open {
            *ty = self.check.array(array.element, Some(length), at)?;
        }
        Ok(values)
    }

    pub(super) fn limit_static(&mut self, ty: Ty, at: Location) -> Checked<()> {
        if self.check.layout(ty, at)?.size > MAX_VARIABLE_BYTES {
            refuse!(self.check, at, "the variable exceeds the limit of {MAX_VARIABLE_BYTES} bytes");
        }
        Ok(())
    }

    pub(super) fn static_initializer(&mut self, ty: &mut Ty) -> Checked<Contents> {
        let (at, was_open) = (self.at(), std::mem::replace(&mut self.statics.is_open, true));
        let initializer = self.initializer(ty);
        self.statics.is_open = was_open;
        let initializer = initializer?;
        self.limit_static(*ty, at)?;
        let end = |&(offset, value): &(u64, ExprId)| {
            offset + self.check.unit.types.stride(self.check[value].ty)
        };
        self.statics.bytes += initializer.iter().map(end).max().unwrap_or(0);
        if self.statics.bytes > MAX_VARIABLE_BYTES {
            self.gave_up = true;
            refuse!(self.check, at, "initialisers exceed the limit of {MAX_VARIABLE_BYTES} bytes");
        }
        match self.check.unit.serialize(&initializer) {
            Ok(contents) => Ok(contents),
            Err(value) => {
                refuse!(self.check, self.check[value].at, "the initialiser is not a constant")
            }
        }
    }

    /// Initialises a whole object. For an array, gives the number of elements.
    fn initialize(&mut self, ty: Ty, offset: u64, into: &mut Initializer) -> Checked<u64> {
        if self.starts_text_for(ty) {
            return self.text_into(ty, offset, into);
        }
        if !self.eat(Punct::LBrace) {
            let value = self.assignment()?;
            self.put(value, ty, offset, into)?;
            return Ok(1);
        }
        let length = self.nested(|this| match ty {
            _ if this.starts_text_for(ty) => this.text_into(ty, offset, into),
            _ if ty.is_aggregate() => this.member_list(ty, offset, into),
            _ if this.is(Punct::RBrace) => Ok(0),
            Ty::Number(_, 2..) => this.component_list(ty, offset, into),
            _ => this.initialize(ty, offset, into),
        })?;
        self.eat(Punct::Comma);
        self.expect(Punct::RBrace)?;
        Ok(length)
    }

    fn put(&mut self, value: ExprId, ty: Ty, offset: u64, into: &mut Initializer) -> Checked<()> {
        let ty = match ty {
            Ty::Atomic(_) | Ty::AtomicFlag => Ty::Number(ty.scalar(), 1),
            Ty::Array(_) => {
                refuse!(self.check, self.check[value].at, "an array's initialiser needs braces")
            }
            _ => ty,
        };
        into.push((offset, self.check.coerce(value, ty)?));
        Ok(())
    }

    fn starts_text_for(&self, ty: Ty) -> bool {
        let element = self.check.unit.types.as_array(ty).map(|array| array.element);
        self.token.kind == Kind::String
            && matches!(element, Some(Ty::Number(Scalar::Char | Scalar::UChar, 1)))
            && self.peek().kind != Kind::Punct(Punct::LBracket)
    }

    fn text_into(&mut self, ty: Ty, offset: u64, into: &mut Initializer) -> Checked<u64> {
        let (at, bytes) = (self.at(), self.string_bytes()?);
        let room = self.check.unit.types.layout(ty).map_or(u64::MAX, |layout| layout.size);
        if bytes.len() as u64 > room {
            self.check.diagnostics.warning(at, "the string is longer than its array");
        }
        for (index, &byte) in (0..room).zip(&bytes) {
            into.push((offset + index, self.check.constant(Ty::CHAR, byte.into(), at)));
        }
        Ok(bytes.len() as u64 + 1)
    }

    /// The inside of a vector's braces. Components that are left out are zero.
    fn component_list(&mut self, ty: Ty, offset: u64, into: &mut Initializer) -> Checked<u64> {
        let (at, mut parts) = (self.at(), Vec::new());
        while !self.is(Punct::RBrace) {
            parts.push(self.assignment()?);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        let given: usize = parts.iter().map(|&part| usize::from(self.check[part].ty.width())).sum();
        let zero = self.check.constant(Ty::INT, 0, at);
        parts.extend((given..ty.width().into()).map(|_| zero));
        into.push((offset, self.check.compose(ty, &parts, at)?));
        Ok(1)
    }

    /// The type and offset of a cursor's next member, if it has one.
    fn next_member(&self, cursor: Cursor) -> Option<(Ty, u64)> {
        let types = &self.check.unit.types;
        let (ty, offset) = match cursor.ty {
            Ty::Array(id) => {
                let array = types.arrays[id];
                let offset = cursor.index.checked_mul(array.element_layout.size)?;
                let is_inside = cursor.index < array.length.unwrap_or(u32::MAX.into());
                is_inside.then_some((array.element, offset))?
            }
            Ty::Record(id) => {
                let field = types.records[id].fields.get(cursor.index as usize)?;
                (field.ty, field.offset)
            }
            _ => return None,
        };
        Some((ty, cursor.offset.checked_add(offset)?))
    }

    fn step(&self, cursor: &mut Cursor) {
        let is_union =
            matches!(cursor.ty, Ty::Record(id) if self.check.unit.types.records[id].is_union);
        cursor.index = if is_union { u64::MAX } else { cursor.index.saturating_add(1) };
    }

    /// The inside of an aggregate's braces. `path` leads from it to the next member to fill.
    fn member_list(&mut self, ty: Ty, offset: u64, into: &mut Initializer) -> Checked<u64> {
        let mut path = vec![Cursor { ty, offset, index: 0 }];
        // `filled` is the end of what has been given, which a designator may go back before.
        let (mut length, mut filled) = (0, offset);
        while !self.is(Punct::RBrace) {
            let range = self.designators(&mut path)?;
            let start = into.len();
            self.member_value(&mut path, filled, into)?;
            if let Some((level, last)) = range {
                self.repeat(&mut path, level, last, start, into)?;
            }
            if let Some((ty, offset)) = self.next_member(path[path.len() - 1]) {
                filled = filled.max(offset.saturating_add(self.check.unit.types.stride(ty)));
            }
            if self.next_member(path[0]).is_some() {
                length = length.max(path[0].index + 1);
            }
            // Step past the member, and out of every aggregate that it completes.
            while let Some(mut cursor) = path.pop() {
                self.step(&mut cursor);
                if path.is_empty() || self.next_member(cursor).is_some() {
                    path.push(cursor);
                    break;
                }
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        Ok(length)
    }

    /// Gives one initialiser to the next member, or to the first part of it that takes it.
    fn member_value(
        &mut self,
        path: &mut Vec<Cursor>,
        filled: u64,
        into: &mut Initializer,
    ) -> Checked<()> {
        let mut value: Option<ExprId> = None;
        loop {
            let Some((ty, offset)) = path.last().and_then(|&cursor| self.next_member(cursor))
            else {
                self.check.diagnostics.warning(self.at(), "the initialiser has too many values");
                return match value {
                    None if self.is(Punct::LBrace) => self.expected("the end of the initialiser"),
                    None => self.assignment().map(drop),
                    Some(_) => Ok(()),
                };
            };
            if value.is_none() && (self.is(Punct::LBrace) || self.starts_text_for(ty)) {
                if offset < filled {
                    into.push((offset, self.check.constant(ty, 0, self.at())));
                }
                return self.initialize(ty, offset, into).map(drop);
            }
            // A string may be for an array further in, so it is not read as a value yet.
            if value.is_none() && !(self.token.kind == Kind::String && ty.is_aggregate()) {
                value = Some(self.assignment()?);
            }
            match value {
                Some(value) if !ty.is_aggregate() || self.check[value].ty == ty => {
                    return self.put(value, ty, offset, into);
                }
                _ => path.push(Cursor { ty, offset, index: 0 }),
            }
        }
    }

    /// Follows any designators. For `[first ... last]`, gives its place in `path`, and `last`.
    fn designators(&mut self, path: &mut Vec<Cursor>) -> Checked<Option<(usize, u64)>> {
        if self.is_identifier() && self.peek().kind == Kind::Punct(Punct::Colon) {
            path.truncate(1);
            self.designate_member(path)?;
            return self.expect(Punct::Colon).map(|()| None);
        }
        let (mut range, mut is_first) = (None, true);
        while self.is(Punct::Dot) || self.is(Punct::LBracket) {
            let at = self.at();
            if std::mem::take(&mut is_first) {
                path.truncate(1);
            } else {
                self.descend(path);
            }
            let level = path.len() - 1;
            if self.eat(Punct::Dot) {
                self.designate_member(path)?;
                continue;
            }
            self.advance();
            let first = self.integer()?;
            let last = if self.eat(Punct::Ellipsis) { self.integer()? } else { first };
            self.expect(Punct::RBracket)?;
            let end = Cursor { index: last as u64, ..path[level] };
            if !matches!(end.ty, Ty::Array(_))
                || !(0..=last).contains(&first)
                || self.next_member(end).is_none()
            {
                refuse!(self.check, at, "'{}' has no such element", self.check.spell(end.ty));
            }
            path[level].index = first as u64;
            if last > first && range.replace((level, last as u64)).is_some() {
                refuse!(self.check, at, "a designator can have only one range");
            }
        }
        if !is_first {
            self.eat(Punct::Assign);
        }
        Ok(range)
    }

    fn descend(&self, path: &mut Vec<Cursor>) {
        let member = path.last().and_then(|&cursor| self.next_member(cursor));
        path.extend(member.map(|(ty, offset)| Cursor { ty, offset, index: 0 }));
    }

    fn designate_member(&mut self, path: &mut Vec<Cursor>) -> Checked<()> {
        let name = self.identifier()?;
        loop {
            let level = path.len() - 1;
            let ty = path[level].ty;
            let record = if let Ty::Record(id) = ty {
                Some(&self.check.unit.types.records[id])
            } else {
                None
            };
            let Some((record, &index)) =
                record.and_then(|record| Some((record, record.by_name.get(&name.text)?)))
            else {
                refuse!(
                    self.check,
                    name.at,
                    "'{}' has no member '{}'",
                    self.check.spell(ty),
                    self.text(name.text)
                );
            };
            path[level].index = index as u64;
            if record.fields[index].name.is_some() {
                return Ok(());
            }
            self.descend(path);
        }
    }

    /// Copies the values from `start` on to the other elements of a range, and moves to its last.
    fn repeat(
        &mut self,
        path: &mut [Cursor],
        level: usize,
        last: u64,
        start: usize,
        into: &mut Initializer,
    ) -> Checked<()> {
        let types = &self.check.unit.types;
        let stride = types.as_array(path[level].ty).map_or(0, |array| array.element_layout.size);
        let (copies, end) = (last - path[level].index, into.len());
        let added = copies.saturating_mul((end - start).max(1) as u64);
        self.statics.repeated_values = self.statics.repeated_values.saturating_add(added);
        if self.statics.repeated_values > MAX_REPEATED_VALUES {
            self.gave_up = true;
            refuse!(
                self.check,
                self.at(),
                "ranges exceed the limit of {MAX_REPEATED_VALUES} values"
            );
        }
        for (_, value) in &mut into[start..] {
            *value = self.check.folded(*value)?;
        }
        for copy in 1..=copies {
            for index in start..end {
                into.push((into[index].0 + copy * stride, into[index].1));
            }
        }
        path[level].index = last;
        path[level + 1..].iter_mut().for_each(|inner| inner.offset += copies * stride);
        Ok(())
    }
}

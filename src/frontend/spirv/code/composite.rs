//! Building vectors, structs and arrays, and taking them apart.

use super::{Operand, Translator};
use crate::frontend::spirv::Checked;
use crate::frontend::spirv::types::Type;
use crate::frontend::spirv::words::Instruction;
use crate::ir::eval::Lanes;
use crate::ir::{self, Access, Elem, IntCmp, Op, Space, Value};
use rspirv::spirv::Op as Code;

/// In `OpVectorShuffle`: the component may hold anything.
const ANY_COMPONENT: u32 = u32::MAX;

impl Translator<'_, '_> {
    /// Follows indices into an aggregate: the last member's type and offset, and the index into it
    /// if it is a vector.
    fn locate(&self, mut ty: Type, mut path: &[u32]) -> Checked<(Type, u64, Option<u8>)> {
        let mut offset = 0;
        while let Some(&index) = path.split_off_first() {
            if let (Ok((_, width)), []) = (ty.number(), path) {
                require!(width > 1 && index < width.into(), "there is no component {index}");
                return Ok((ty, offset, Some(index as u8)));
            }
            let (member, at) = self.reader.member(ty, index.into())?;
            (ty, offset) = (member, offset + at);
        }
        Ok((ty, offset, None))
    }

    pub(super) fn extract(&mut self, inst: &Instruction, ty: Type) -> Checked<Operand> {
        let whole = self.operand(inst.word(0)?)?;
        let (member, offset, lane) = self.locate(whole.ty, inst.rest(1))?;
        let mut value = self.b.offset(whole.value, offset as i64);
        if whole.ty.is_aggregate() && !member.is_aggregate() {
            value = self.load(member, Access::plain(whole.home), value);
        }
        Ok(match lane {
            Some(lane) => {
                ty.number()?;
                Operand { ty, value: self.b.extract(value, lane), ..whole }
            }
            None => Operand { ty: member, value, ..whole },
        })
    }

    pub(super) fn compose(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        match inst.code {
            Code::CompositeConstruct if ty.is_aggregate() => {
                let parts = inst.operands.iter().map(|&id| self.operand(id));
                let parts: Vec<_> = parts.collect::<Checked<_>>()?;
                self.aggregate(ty, &parts)
            }
            Code::CompositeConstruct => self.vector(inst, ty),
            Code::CompositeInsert => self.insert(inst, ty),
            Code::CopyLogical => {
                let from = self.operand(inst.word(0)?)?;
                let is_alike = from.ty.layout.size == ty.layout.size;
                let fits = is_alike && from.ty.is_aggregate() && ty.is_aggregate();
                require!(fits, "the two types are not aggregates with one layout");
                Ok(self.copy_of((from.value, from.home), ty))
            }
            Code::Select => self.select(inst, ty),
            Code::VectorShuffle => self.shuffle(inst, ty),
            Code::VectorExtractDynamic => {
                let ([vector, index], _) = (self.numbers(inst)?, ty.number()?);
                let first = self.b.extract(vector, 0);
                Ok((1..self.b.ty(vector).lanes).fold(first, |otherwise, lane| {
                    let is_chosen = self.b.icmp_const(IntCmp::Eq, index, lane.into());
                    let component = self.b.extract(vector, lane);
                    self.b.select(is_chosen, component, otherwise)
                }))
            }
            _ => {
                let ([vector, part, index], _) = (self.numbers(inst)?, ty.number()?);
                let lanes = ty.ir().lanes;
                let numbers: Lanes = (0..lanes.into()).collect();
                let numbers = self.b.func.constant_lanes(ir::Type::I32.with_lanes(lanes), &numbers);
                let index = self.b.resize(Elem::I32, false, index);
                let [index, part] = [index, part].map(|scalar| self.b.splat(lanes, scalar));
                let is_chosen = self.b.icmp(IntCmp::Eq, numbers, index);
                Ok(self.b.select(is_chosen, part, vector))
            }
        }
    }

    pub(super) fn aggregate(&mut self, ty: Type, parts: &[Operand]) -> Checked<Value> {
        let count = self.reader.count(ty);
        require!(parts.len() as u64 == count, "type %{} has {count} members", ty.id);
        let object = self.temporary(ty.layout);
        for (&part, index) in parts.iter().zip(0..) {
            let (member, offset) = self.reader.member(ty, index)?;
            require!(part.ty.matches(member), "member {index} has the wrong type");
            let address = self.b.offset(object, offset as i64);
            self.store_private(address, part);
        }
        Ok(object)
    }

    fn vector(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let mut components = Vec::new();
        for &id in inst.operands {
            let part = self.operand(id)?;
            components
                .extend((0..part.ty.number()?.1).map(|lane| self.b.extract(part.value, lane)));
        }
        let (_, width) = ty.number()?;
        require!(components.len() == width.into(), "type %{} has {width} components", ty.id);
        Ok(self.build(components))
    }

    /// A scalar or vector of these components; the fourth lane of three is 0.
    pub(super) fn build(&mut self, mut components: Vec<Value>) -> Value {
        let zero = self.b.int(self.b.ty(components[0]), 0);
        components.resize(components.len().next_power_of_two(), zero);
        self.b.build(&components)
    }

    fn insert(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let (mut part, whole) = (self.operand(inst.word(0)?)?, self.operand_of(inst.word(1)?, ty)?);
        let (member, offset, lane) = self.locate(ty, inst.rest(2))?;
        let object = ty.is_aggregate().then(|| self.copy_of((whole.value, whole.home), ty));
        let address = object.map(|object| self.b.offset(object, offset as i64));
        if let Some(lane) = lane {
            require!(
                part.ty.number()? == (member.number()?.0, 1),
                "the component has the wrong type"
            );
            let old = address.map(|at| self.load(member, Access::plain(Space::Private), at));
            let count = member.ir().lanes;
            let mut picks: Lanes = (0..count.into()).collect();
            picks[usize::from(lane)] += u64::from(count);
            let new = self.b.splat(count, part.value);
            let value = self.b.shuffle(old.unwrap_or(whole.value), new, &picks);
            part = Operand { ty: member, value, ..part };
        }
        require!(part.ty.matches(member), "the member has the wrong type");
        address.inspect(|&address| self.store_private(address, part));
        Ok(object.unwrap_or(part.value))
    }

    fn select(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let [condition, a, b] = inst.first()?;
        let (condition, a, b) =
            (self.number(condition)?, self.operand_of(a, ty)?, self.operand_of(b, ty)?);
        if !ty.is_aggregate() {
            return Ok(self.b.select(condition, a.value, b.value));
        }
        let object = self.temporary(ty.layout);
        self.either(condition, |this, truth| {
            this.store_private(object, if truth { a } else { b });
            Ok(())
        })?;
        Ok(object)
    }

    fn shuffle(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let [first, second] = [self.operand(inst.word(0)?)?, self.operand(inst.word(1)?)?];
        let [first_width, second_width] =
            [first.ty.number()?.1, second.ty.number()?.1].map(u32::from);
        let is_vectors = first_width.min(second_width) > 1 && ty.ir().is_vector();
        require!(is_vectors && inst.rest(2).len() == ty.number()?.1.into(), "its widths disagree");
        let count = first.ty.ir().lanes.max(second.ty.ir().lanes);
        let pick = |&index: &u32| match index {
            ANY_COMPONENT => Ok(Op::ANY_LANE),
            _ if index < first_width => Ok(index.into()),
            _ if index < first_width + second_width => {
                Ok(u64::from(index - first_width) + u64::from(count))
            }
            _ => refuse!("there is no component {index}"),
        };
        let mut picks: Lanes = inst.rest(2).iter().map(pick).collect::<Checked<_>>()?;
        picks.resize(ty.ir().lanes.into(), Op::ANY_LANE);
        let [a, b] = [first.value, second.value].map(|vector| {
            let own = self.b.ty(vector).lanes;
            let widened =
                (0..count).map(|lane| if lane < own { lane.into() } else { Op::ANY_LANE });
            if own == count {
                vector
            } else {
                self.b.shuffle(vector, vector, &widened.collect::<Lanes>())
            }
        });
        Ok(self.b.shuffle(a, b, &picks))
    }
}

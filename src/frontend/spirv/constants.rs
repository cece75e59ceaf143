//! Constants, with the host's values for the specialisation constants.

use super::reader::Reader;
use super::types::{Kind, Type};
use super::words::{self, Instruction};
use super::{Checked, Id, code};
use crate::frontend::tree::{Contents, VariableId};
use crate::frontend::types::Ty;
use crate::ir::abi::sampler;
use crate::ir::eval::Lanes;
use rspirv::spirv::{Decoration, Op as Code};
use std::rc::Rc;

/// Constants share their parts, so a few instructions can describe a vast one. This many members
/// and bytes are spelled out for one module at most.
pub const BUDGET: u64 = 1 << 29;
/// What a member costs beside its bytes.
const MEMBER_COST: u64 = 8;

#[derive(Clone)]
pub struct Constant {
    pub ty: Type,
    pub known: Known,
}

#[derive(Clone)]
pub enum Known {
    Undefined,
    Zero,
    /// One for each lane of the IR's type.
    Bits(Lanes),
    /// So many bytes into a variable.
    Address(VariableId, u64),
    Members(Rc<[Constant]>),
}

impl Constant {
    fn bits(&self) -> Checked<u64> {
        match &self.known {
            Known::Bits(lanes) if lanes.len() == 1 => Ok(lanes[0]),
            Known::Zero | Known::Undefined => Ok(0),
            _ => refuse!("a constant scalar is needed"),
        }
    }
}

impl Reader<'_> {
    pub fn constant(&self, id: Id) -> Checked<&Constant> {
        self.constants.get(&id).ok_or_else(|| format!("%{id} is not a constant"))
    }

    pub fn integer(&self, id: Id) -> Checked<u64> {
        let constant = self.constant(id)?;
        require!(constant.ty.ir().elem.is_int(), "%{id} is not an integer");
        constant.bits()
    }

    pub fn declare_constant(&mut self, inst: &Instruction) -> Checked<()> {
        let ty = self.sized(inst.ty)?;
        let spec_id = self.annotations.number(inst.id, Decoration::SpecId);
        let given = spec_id.and_then(|id| self.specialised.get(&id)).copied();
        let scalar = |fits: bool, bits: u64| {
            require!(fits, "type %{} does not suit it", ty.id);
            Ok(Known::Bits([bits & ty.ir().elem.ones()][..].into()))
        };
        let truth = |truth: bool| scalar(ty.kind == Kind::Plain(Ty::BOOL), truth.into());
        let known = match inst.code {
            Code::Undef => Known::Undefined,
            Code::ConstantNull => Known::Zero,
            Code::ConstantTrue => truth(true)?,
            Code::ConstantFalse => truth(false)?,
            Code::SpecConstantTrue => truth(given != Some(0))?,
            Code::SpecConstantFalse => truth(given.is_some_and(|bits| bits != 0))?,
            Code::Constant | Code::SpecConstant => {
                let (number, width) = ty.number()?;
                let fits = width == 1 && inst.operands.len() == number.bits().div_ceil(32) as usize;
                let given = given.filter(|_| inst.code == Code::SpecConstant);
                scalar(fits, given.unwrap_or(words::literal(inst.operands)))?
            }
            Code::ConstantSampler => {
                scalar(ty.kind == Kind::Plain(Ty::Sampler), sampler_bits(inst)?)?
            }
            Code::ConstantComposite | Code::SpecConstantComposite => {
                self.composite(ty, inst.operands)?
            }
            _ => self.operation(ty, inst)?,
        };
        self.constants.insert(inst.id, Constant { ty, known });
        Ok(())
    }

    fn composite(&self, ty: Type, parts: &[Id]) -> Checked<Known> {
        let parts = parts.iter().map(|&id| self.constant(id).cloned());
        let parts: Rc<[_]> = parts.collect::<Checked<_>>()?;
        let count = if ty.is_aggregate() { self.count(ty) } else { ty.number()?.1.into() };
        require!(parts.len() as u64 == count, "type %{} has {count} members", ty.id);
        for (part, index) in parts.iter().zip(0..) {
            let fits = match ty.kind {
                Kind::Plain(vector) => part.ty.number()? == (vector.scalar(), 1),
                _ => part.ty.matches(self.member(ty, index)?.0),
            };
            require!(fits, "member {index} has the wrong type");
        }
        if ty.is_aggregate() {
            return Ok(Known::Members(parts));
        }
        let mut lanes: Lanes = parts.iter().map(Constant::bits).collect::<Checked<_>>()?;
        lanes.resize(ty.ir().lanes.into(), 0);
        Ok(Known::Bits(lanes))
    }

    /// `OpSpecConstantOp`. All but aggregates are computed by the code that running them would take.
    fn operation(&mut self, ty: Type, outer: &Instruction) -> Checked<Known> {
        let code = Code::from_u32(outer.word(0)?).ok_or("the operation is unknown")?;
        let inst = &Instruction { code, operands: outer.rest(1), ..*outer };
        let operand = |index| self.constant(inst.word(index)?).cloned();
        let result = match code {
            Code::Select if ty.is_aggregate() => {
                operand(if operand(0)?.bits()? != 0 { 1 } else { 2 })?
            }
            Code::CompositeExtract if operand(0)?.ty.is_aggregate() => {
                let (mut whole, mut path) = (operand(0)?, inst.rest(1));
                while let Some(&index) = path.split_off_first() {
                    if let (Ok(_), []) = (whole.ty.number(), path) {
                        return lanes_of(&whole, index, ty)
                            .map(|it| Known::Bits(it[index as usize..][..1].into()));
                    }
                    whole = self.part(&whole, index.into())?;
                }
                whole
            }
            Code::CompositeInsert if ty.is_aggregate() => {
                let (part, whole) = (operand(0)?, operand(1)?);
                self.insert(whole, inst.rest(2), part)?
            }
            _ => return code::evaluate(self, inst),
        };
        require!(result.ty.matches(ty), "the result is not of type %{}", ty.id);
        Ok(result.known)
    }

    fn part(&self, whole: &Constant, index: u64) -> Checked<Constant> {
        let (ty, _) = self.member(whole.ty, index)?;
        Ok(match &whole.known {
            Known::Members(members) => members[index as usize].clone(),
            same => Constant { ty, known: same.clone() },
        })
    }

    fn insert(&mut self, whole: Constant, path: &[u32], part: Constant) -> Checked<Constant> {
        let known = match *path {
            [] => {
                require!(part.ty.matches(whole.ty), "the member has the wrong type");
                part.known
            }
            [index] if !whole.ty.is_aggregate() => {
                let mut lanes = lanes_of(&whole, index, part.ty)?;
                lanes[index as usize] = part.bits()?;
                Known::Bits(lanes)
            }
            [index, ref rest @ ..] => {
                let count = self.count(whole.ty);
                self.spend(count.saturating_mul(size_of::<Constant>() as u64))?;
                let changed = self.insert(self.part(&whole, index.into())?, rest, part)?;
                let members = (0..count).map(|index| self.part(&whole, index));
                let mut members: Vec<_> = members.collect::<Checked<_>>()?;
                members[index as usize] = changed;
                Known::Members(members.into())
            }
        };
        Ok(Constant { ty: whole.ty, known })
    }

    /// A constant as it lies in memory.
    pub fn contents(&mut self, constant: &Constant) -> Checked<Contents> {
        let mut contents = Contents::default();
        self.write(&mut contents, 0, constant).map(|()| contents)
    }

    fn write(&mut self, to: &mut Contents, offset: u64, constant: &Constant) -> Checked<()> {
        self.spend(MEMBER_COST)?;
        let (lanes, bytes) = match &constant.known {
            _ if constant.ty.layout.size == 0 => return Ok(()),
            Known::Undefined | Known::Zero => return Ok(()),
            Known::Members(members) => {
                return members.iter().zip(0..).try_for_each(|(member, index)| {
                    self.write(to, offset + self.member(constant.ty, index)?.1, member)
                });
            }
            Known::Bits(lanes) => (&lanes[..], constant.ty.layout.size as usize / lanes.len()),
            Known::Address(variable, addend) => {
                to.pointers.insert(offset, *variable);
                (std::slice::from_ref(addend), 8)
            }
        };
        self.spend(offset + constant.ty.layout.size - to.bytes.len() as u64)?;
        to.bytes.resize(offset as usize, 0);
        to.bytes.extend(lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(bytes)));
        Ok(())
    }

    fn spend(&mut self, amount: u64) -> Checked<()> {
        self.budget =
            self.budget.checked_sub(amount).ok_or("the module's constants are too large")?;
        Ok(())
    }
}

/// The lanes of a vector, which must have a component of this index and type.
fn lanes_of(vector: &Constant, index: u32, component: Type) -> Checked<Lanes> {
    let (scalar, width) = vector.ty.number()?;
    let exists = index < width.into() && component.number()? == (scalar, 1);
    require!(exists, "type %{} has no such component", vector.ty.id);
    match &vector.known {
        Known::Bits(lanes) => Ok(lanes.clone()),
        _ => Ok(Lanes::from_elem(0, vector.ty.ir().lanes.into())),
    }
}

fn sampler_bits(inst: &Instruction) -> Checked<u64> {
    use sampler::*;
    const ADDRESSING: [u32; 5] = [
        ADDRESS_NONE,
        ADDRESS_CLAMP_TO_EDGE,
        ADDRESS_CLAMP,
        ADDRESS_REPEAT,
        ADDRESS_MIRRORED_REPEAT,
    ];
    let choices = [&ADDRESSING[..], &[0, NORMALIZED_COORDS], &[FILTER_NEAREST, FILTER_LINEAR]];
    choices.iter().zip(inst.first::<3>()?).try_fold(0, |bits, (choices, choice)| {
        Ok(bits | u64::from(*choices.get(choice as usize).ok_or("the sampler is unknown")?))
    })
}

//! SPIR-V's types, laid out as OpenCL C lays them out.

use super::reader::Reader;
use super::words::Instruction;
use super::{Checked, Id};
use crate::builtins::{ImageAccess, ImageKind, Scalar};
use crate::frontend::types::{Layout, MAX_OBJECT_BYTES, Qualifiers, Ty};
use crate::ir::{self, Space};
use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op as Code, StorageClass};

/// Of arrays and structs within each other: the limit that SPIR-V itself sets.
const MAX_DEPTH: u32 = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// What OpenCL C has too: `void`, numbers, images, samplers and events. Integers are unsigned.
    Plain(Ty),
    Pointer(Space, Id),
    Array(Id, u64),
    /// Its members are in [`Reader::members`].
    Struct,
    /// No value that can be stored: a function, a sampled image or an opaque type.
    Abstract,
}

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub id: Id,
    pub kind: Kind,
    pub layout: Layout,
    depth: u32,
}

impl Type {
    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct)
    }

    /// An aggregate is its address.
    pub fn ir(self) -> ir::Type {
        match self.kind {
            Kind::Plain(ty) => ty.ir(),
            Kind::Abstract => ir::Type::VOID,
            _ => ir::Type::I64,
        }
    }

    /// The scalar and the width.
    pub fn number(self) -> Checked<(Scalar, u8)> {
        match self.kind {
            Kind::Plain(Ty::Number(scalar, width)) => Ok((scalar, width)),
            _ => refuse!("type %{} is not a scalar or vector", self.id),
        }
    }

    pub fn space(self) -> Checked<Space> {
        match self.kind {
            Kind::Pointer(space, _) => Ok(space),
            _ => refuse!("type %{} is not a pointer", self.id),
        }
    }

    /// Whether a value of one may stand for the other. Pointer types may be declared twice.
    pub fn matches(self, other: Self) -> bool {
        match (self.kind, other.kind) {
            (Kind::Plain(ours), Kind::Plain(theirs)) => ours == theirs,
            (Kind::Pointer(..), Kind::Pointer(..)) => true,
            _ => self.id == other.id,
        }
    }
}

pub fn with_sign(scalar: Scalar, signed: bool) -> Scalar {
    if scalar.elem().is_int() { Scalar::int(scalar.bits(), signed) } else { scalar }
}

pub fn space_of(storage_class: u32) -> Checked<Space> {
    Ok(match StorageClass::from_u32(storage_class) {
        Some(StorageClass::Function | StorageClass::Input) => Space::Private,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Generic) => Space::Generic,
        _ => refuse!("storage class {storage_class} is not one of OpenCL's"),
    })
}

impl Reader<'_> {
    pub fn ty(&self, id: Id) -> Checked<Type> {
        self.types.get(&id).copied().ok_or_else(|| format!("%{id} is not a type"))
    }

    /// A type whose values can be stored.
    pub fn sized(&self, id: Id) -> Checked<Type> {
        let ty = self.ty(id)?;
        require!(ty.ir() != ir::Type::VOID, "type %{id} has no values");
        Ok(ty)
    }

    pub fn pointee(&self, pointer: Type) -> Checked<Type> {
        let Kind::Pointer(_, to) = pointer.kind else {
            refuse!("type %{} is not a pointer", pointer.id);
        };
        self.ty(to)
    }

    /// The number of an aggregate's members.
    pub fn count(&self, ty: Type) -> u64 {
        match ty.kind {
            Kind::Array(_, length) => length,
            _ => self.members.get(&ty.id).map_or(0, |members| members.len() as u64),
        }
    }

    /// The type and offset of an aggregate's member.
    pub fn member(&self, ty: Type, index: u64) -> Checked<(Type, u64)> {
        require!(index < self.count(ty), "type %{} has no member {index}", ty.id);
        match ty.kind {
            Kind::Array(element, _) => self.ty(element).map(|it| (it, index * it.layout.size)),
            _ => Ok(self.members[&ty.id][index as usize]),
        }
    }

    /// The type as the linker compares it.
    pub fn for_linker(&mut self, ty: Type) -> Ty {
        let types = &mut self.unit.types;
        match ty.kind {
            Kind::Plain(plain) => plain,
            Kind::Pointer(space, _) => types.pointer(Ty::Void, Qualifiers::of(space)),
            _ => types.array(Ty::CHAR, Some(ty.layout.size)).unwrap_or(Ty::Void),
        }
    }

    pub fn declare_type(&mut self, inst: &Instruction) -> Checked<()> {
        let number = |scalar| Kind::Plain(Ty::Number(scalar, 1));
        let mut id = inst.id;
        let kind = match inst.code {
            Code::TypeVoid => Kind::Plain(Ty::Void),
            Code::TypeBool => number(Scalar::Bool),
            Code::TypeInt => match inst.word(0)? {
                bits @ (8 | 16 | 32 | 64) => number(Scalar::int(bits, false)),
                bits => refuse!("an integer has 8, 16, 32 or 64 bits, not {bits}"),
            },
            Code::TypeFloat => match inst.operands {
                [16] => number(Scalar::Half),
                [32] => number(Scalar::Float),
                [64] => number(Scalar::Double),
                _ => refuse!("a float is one of IEEE 754's, of 16, 32 or 64 bits"),
            },
            Code::TypeVector => match (self.ty(inst.word(0)?)?.number()?, inst.word(1)?) {
                ((scalar, 1), width @ (2 | 3 | 4 | 8 | 16)) => {
                    Kind::Plain(Ty::Number(scalar, width as u8))
                }
                _ => refuse!("a vector has 2, 3, 4, 8 or 16 scalars"),
            },
            Code::TypeImage => Kind::Plain(image(inst)?),
            Code::TypeSampler => Kind::Plain(Ty::Sampler),
            Code::TypeEvent => Kind::Plain(Ty::Event),
            Code::TypePointer => Kind::Pointer(space_of(inst.word(0)?)?, inst.word(1)?),
            Code::TypeForwardPointer => {
                id = inst.word(0)?;
                Kind::Pointer(space_of(inst.word(1)?)?, 0)
            }
            Code::TypeArray => return self.declare_array(inst),
            Code::TypeStruct => return self.declare_struct(inst),
            Code::TypeFunction | Code::TypeSampledImage | Code::TypeOpaque => Kind::Abstract,
            _ => refuse!("the type is not supported"),
        };
        let layout = match kind {
            Kind::Plain(plain) => self.unit.types.layout(plain),
            Kind::Pointer(..) => Some(Layout { size: 8, align: 8 }),
            _ => None,
        };
        self.define(Type {
            id,
            kind,
            layout: layout.unwrap_or(Layout { size: 1, align: 1 }),
            depth: 0,
        })
    }

    fn declare_array(&mut self, inst: &Instruction) -> Checked<()> {
        let (element, length) = (self.sized(inst.word(0)?)?, self.integer(inst.word(1)?)?);
        let layout = Layout { size: element.layout.size.saturating_mul(length), ..element.layout };
        let kind = Kind::Array(element.id, length);
        self.define(Type { id: inst.id, kind, layout, depth: element.depth + 1 })
    }

    fn declare_struct(&mut self, inst: &Instruction) -> Checked<()> {
        let is_packed = self.annotations.has(inst.id, Decoration::CPacked);
        let (mut members, mut layout, mut depth) = (Vec::new(), Layout { size: 0, align: 1 }, 0);
        for &member in inst.operands {
            let member = self.sized(member)?;
            let align = if is_packed { 1 } else { member.layout.align };
            let offset = layout.size.next_multiple_of(align.into());
            members.push((member, offset));
            layout = Layout { size: offset + member.layout.size, align: layout.align.max(align) };
            depth = depth.max(member.depth);
        }
        layout.size = layout.size.next_multiple_of(layout.align.into());
        self.members.insert(inst.id, members);
        self.define(Type { id: inst.id, kind: Kind::Struct, layout, depth: depth + 1 })
    }

    fn define(&mut self, ty: Type) -> Checked<()> {
        require!(ty.layout.size <= MAX_OBJECT_BYTES, "the type is too large");
        require!(ty.depth <= MAX_DEPTH, "types nest more than {MAX_DEPTH} deep");
        let announced = self.types.insert(ty.id, ty);
        let completes = |old: Type| matches!(old.kind, Kind::Pointer(_, 0)) && ty.space().is_ok();
        require!(announced.is_none_or(completes), "%{} is declared as two types", ty.id);
        Ok(())
    }
}

fn image(inst: &Instruction) -> Checked<Ty> {
    let [_, dim, depth, arrayed, multisampled] = inst.first()?;
    require!(depth != 1 && multisampled == 0, "depth and multi-sample images are not supported");
    let kind = match (Dim::from_u32(dim), arrayed) {
        (Some(Dim::Dim1D), 0) => ImageKind::D1,
        (Some(Dim::Dim1D), 1) => ImageKind::D1Array,
        (Some(Dim::Dim2D), 0) => ImageKind::D2,
        (Some(Dim::Dim2D), 1) => ImageKind::D2Array,
        (Some(Dim::Dim3D), 0) => ImageKind::D3,
        (Some(Dim::DimBuffer), 0) => ImageKind::D1Buffer,
        _ => refuse!("the image is not one of OpenCL's"),
    };
    let access = match inst.word(7).ok().and_then(AccessQualifier::from_u32) {
        Some(AccessQualifier::ReadOnly) => ImageAccess::Read,
        Some(AccessQualifier::WriteOnly) => ImageAccess::Write,
        Some(AccessQualifier::ReadWrite) => ImageAccess::ReadWrite,
        None => refuse!("an image needs an access qualifier"),
    };
    Ok(Ty::Image(kind, access))
}

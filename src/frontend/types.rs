//! The types of OpenCL C and their layout. Equal types compare equal within one unit.

use super::token::Symbol;
use crate::builtins::{self, ImageAccess, ImageKind, Pointee, Scalar};
use crate::ir::{Space, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// No object is larger, so sums of a few sizes cannot overflow.
pub const MAX_OBJECT_BYTES: u64 = 1 << 40;
/// The size of one variable in the `constant` or `global` address space.
pub const MAX_VARIABLE_BYTES: u64 = 256 << 20;
pub const MAX_ALIGNMENT: u32 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PointerId(u32);
entity_impl!(PointerId, "pointer");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);
entity_impl!(ArrayId, "array");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

/// An enumeration is the integer type that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    /// A scalar, or a vector of this width. Vectors of `Bool` exist only inside expressions.
    Number(Scalar, u8),
    Pointer(PointerId),
    Array(ArrayId),
    Record(RecordId),
    Image(ImageKind, ImageAccess),
    Sampler,
    Event,
    Atomic(Scalar),
    AtomicFlag,
}

impl Ty {
    pub const BOOL: Self = Self::Number(Scalar::Bool, 1);
    pub const CHAR: Self = Self::Number(Scalar::Char, 1);
    pub const INT: Self = Self::Number(Scalar::Int, 1);
    pub const UINT: Self = Self::Number(Scalar::UInt, 1);
    pub const LONG: Self = Self::Number(Scalar::Long, 1);
    pub const ULONG: Self = Self::Number(Scalar::ULong, 1);

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Number(scalar, 1) if !scalar.is_float())
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }

    /// The components of a vector; 1 for anything else.
    pub fn width(self) -> u8 {
        if let Self::Number(_, width) = self { width } else { 1 }
    }

    /// The number that represents a value or one of its components. An aggregate is its address.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Number(scalar, _) | Self::Atomic(scalar) => scalar,
            Self::Sampler | Self::AtomicFlag => Scalar::UInt,
            _ => Scalar::ULong,
        }
    }

    /// The size of one component in memory.
    pub fn component_bytes(self) -> u64 {
        self.scalar().elem().bytes().max(1).into()
    }

    pub fn ir(self) -> Type {
        if self == Self::Void { Type::VOID } else { self.scalar().ir(self.width()) }
    }
}

/// Those of an array apply to its elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub space: Option<Space>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// A `typedef` has lowered the alignment of what is pointed to.
    pub is_unaligned: bool,
}

impl Qualifiers {
    pub fn of(space: Space) -> Self {
        Self { space: Some(space), ..Self::default() }
    }

    pub fn space(self) -> Space {
        self.space.unwrap_or(Space::Private)
    }
}

/// A type as a declaration gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared {
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    /// What an `aligned` attribute on a `typedef` puts in place of the natural alignment.
    pub align: Option<u32>,
    /// `size_t` or one of its kin, whose size a host cannot know.
    pub is_address_sized: bool,
}

impl From<Ty> for Declared {
    fn from(ty: Ty) -> Self {
        Self { ty, qualifiers: Qualifiers::default(), align: None, is_address_sized: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub element: Ty,
    pub length: Option<u64>,
    pub element_layout: Layout,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// `None` for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub offset: u64,
}

#[derive(Debug, Default)]
pub struct Record {
    pub tag: Option<String>,
    pub is_union: bool,
    /// `None` until the closing brace.
    pub layout: Option<Layout>,
    pub fields: Vec<Field>,
    /// The field that has each name, or the anonymous one that holds it.
    pub by_name: FxHashMap<Symbol, usize>,
    /// It holds something that a host cannot pass to a kernel.
    pub is_device_only: bool,
}

#[derive(Debug, Default)]
pub struct Types {
    pub records: PrimaryMap<RecordId, Record>,
    pub arrays: PrimaryMap<ArrayId, Array>,
    pointers: PrimaryMap<PointerId, (Ty, Qualifiers)>,
    known_arrays: FxHashMap<(Ty, Option<u64>), ArrayId>,
    known_pointers: FxHashMap<(Ty, Qualifiers), PointerId>,
}

impl Types {
    /// `qualifiers` must name an address space.
    pub fn pointer(&mut self, to: Ty, qualifiers: Qualifiers) -> Ty {
        let key = (to, Qualifiers { is_restrict: false, ..qualifiers });
        Ty::Pointer(*self.known_pointers.entry(key).or_insert_with(|| self.pointers.push(key)))
    }

    /// `None` if the element is incomplete or the array is too large.
    pub fn array(&mut self, element: Ty, length: Option<u64>) -> Option<Ty> {
        let element_layout = self.layout(element)?;
        length.unwrap_or(0).checked_mul(element_layout.size).filter(|&n| n <= MAX_OBJECT_BYTES)?;
        let add = || self.arrays.push(Array { element, length, element_layout });
        Some(Ty::Array(*self.known_arrays.entry((element, length)).or_insert_with(add)))
    }

    pub fn pointee(&self, ty: Ty) -> Option<(Ty, Qualifiers)> {
        if let Ty::Pointer(id) = ty { Some(self.pointers[id]) } else { None }
    }

    pub fn as_array(&self, ty: Ty) -> Option<Array> {
        if let Ty::Array(id) = ty { Some(self.arrays[id]) } else { None }
    }

    /// The types that `ty` is a pointer to or an array of, from the outermost on.
    pub fn derivations(&self, ty: Ty) -> impl Iterator<Item = Ty> {
        let inner = |&ty: &Ty| match ty {
            Ty::Pointer(id) => Some(self.pointers[id].0),
            _ => self.as_array(ty).map(|array| array.element),
        };
        std::iter::successors(inner(&ty), inner)
    }

    /// The element of the innermost array, or `ty` itself.
    pub fn innermost(&self, mut ty: Ty) -> Ty {
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    /// `None` for an incomplete type.
    pub fn layout(&self, ty: Ty) -> Option<Layout> {
        match ty {
            Ty::Void => None,
            Ty::Record(id) => self.records[id].layout,
            Ty::Array(id) => {
                let Array { length, element_layout: Layout { size, align }, .. } = self.arrays[id];
                Some(Layout { size: size * length?, align })
            }
            _ => {
                let size = ty.component_bytes() * u64::from(ty.width().next_power_of_two());
                Some(Layout { size, align: size as u32 })
            }
        }
    }

    /// The distance between neighbouring objects. As in GNU C, `void` takes one byte.
    pub fn stride(&self, ty: Ty) -> u64 {
        self.layout(ty).map_or(1, |layout| layout.size)
    }

    /// A member by name, with its offset from the start of `record`.
    pub fn member(&self, record: Ty, name: Symbol) -> Option<Field> {
        let Ty::Record(id) = record else { return None };
        let record = &self.records[id];
        let field = record.fields[*record.by_name.get(&name)?];
        if field.name.is_some() {
            return Some(field);
        }
        let inner = self.member(field.ty, name)?;
        Some(Field { offset: field.offset + inner.offset, ..inner })
    }

    /// Whether a host cannot pass this to a kernel by value.
    pub fn is_device_only(&self, declared: Declared) -> bool {
        match self.innermost(declared.ty) {
            Ty::Record(id) => self.records[id].is_device_only,
            ty => declared.is_address_sized || matches!(ty, Ty::BOOL | Ty::Event),
        }
    }

    pub fn for_builtins(&self, ty: Ty) -> builtins::Ty {
        match ty {
            Ty::Void => builtins::Ty::Void,
            Ty::Number(scalar, width) => builtins::Ty::Number(scalar, width),
            Ty::Image(kind, access) => builtins::Ty::Image(kind, access),
            Ty::Sampler => builtins::Ty::Sampler,
            Ty::Event => builtins::Ty::Event,
            Ty::Pointer(id) => {
                let (to, qualifiers) = self.pointers[id];
                let to = match to {
                    Ty::Void => Pointee::Void,
                    Ty::Number(scalar, width) => Pointee::Number(scalar, width),
                    Ty::Atomic(scalar) => Pointee::Atomic(scalar),
                    Ty::AtomicFlag => Pointee::AtomicFlag,
                    Ty::Event => Pointee::Event,
                    _ => Pointee::Other,
                };
                let (space, is_const) = (qualifiers.space(), qualifiers.is_const);
                builtins::Ty::Pointer(builtins::Pointer { to, space, is_const })
            }
            _ => builtins::Ty::Other,
        }
    }

    /// For messages, and to tell overloads apart.
    pub fn spell(&self, ty: Ty) -> String {
        match ty {
            Ty::Pointer(id) => {
                let (to, qualifiers) = self.pointers[id];
                let constant = if qualifiers.is_const { "const " } else { "" };
                let volatile = if qualifiers.is_volatile { "volatile " } else { "" };
                let (space, target) = (space_name(qualifiers.space()), self.spell(to));
                if to.is_pointer() {
                    format!("{target} {constant}{volatile}{space}*")
                } else {
                    format!("{constant}{volatile}{space} {target}*")
                }
            }
            Ty::Image(..) => self.for_builtins(ty).to_string(),
            _ => self.spell_bare(ty),
        }
    }

    /// Without any qualifier.
    pub fn spell_bare(&self, ty: Ty) -> String {
        match ty {
            Ty::Pointer(id) => self.spell_bare(self.pointers[id].0) + "*",
            Ty::Array(_) => {
                let arrays = std::iter::successors(self.as_array(ty), |a| self.as_array(a.element));
                let bound = |array: Array| array.length.map_or("[]".into(), |n| format!("[{n}]"));
                self.spell_bare(self.innermost(ty)) + &arrays.map(bound).collect::<String>()
            }
            Ty::Record(id) => {
                let Record { tag, is_union, .. } = &self.records[id];
                let keyword = if *is_union { "union" } else { "struct" };
                format!("{keyword} {}", tag.as_deref().unwrap_or("(anonymous)"))
            }
            Ty::Image(kind, _) => kind.name().into(),
            Ty::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Ty::AtomicFlag => "atomic_flag".into(),
            _ => self.for_builtins(ty).to_string(),
        }
    }
}

pub fn space_name(space: Space) -> &'static str {
    match space {
        Space::Private => "private",
        Space::Local => "local",
        Space::Global => "global",
        Space::Constant => "constant",
        Space::Generic => "generic",
    }
}

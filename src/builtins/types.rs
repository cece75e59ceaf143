//! The types that built-in functions take and give, as much of them as overloading needs.

use crate::ir::{Elem, Space, Type};
use std::fmt;

/// `size_t` is `ULong`, and an enumeration is the integer type that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    /// An IR `Bool`, as an operand and as a result.
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

use Scalar::*;

pub const INTEGERS: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
pub const FLOATS: &[Scalar] = &[Float, Double, Half];
pub const NUMBERS: &[Scalar] =
    &[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Float, Double, Half];
pub const HALF: &[Scalar] = &[Half];
pub const FLOAT: &[Scalar] = &[Float];
pub const DOUBLE: &[Scalar] = &[Double];
/// For rows whose signatures name every type.
pub const FIXED: &[Scalar] = &[Int];

impl Scalar {
    const NAMES: [(Self, &str); 12] = [
        (Bool, "bool"),
        (Char, "char"),
        (UChar, "uchar"),
        (Short, "short"),
        (UShort, "ushort"),
        (Int, "int"),
        (UInt, "uint"),
        (Long, "long"),
        (ULong, "ulong"),
        (Half, "half"),
        (Float, "float"),
        (Double, "double"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// The scalar whose name starts `text`, and the rest of the text.
    pub(super) fn split(text: &str) -> Option<(Self, &str)> {
        Self::NAMES.iter().find_map(|&(scalar, name)| Some((scalar, text.strip_prefix(name)?)))
    }

    pub const fn elem(self) -> Elem {
        match self {
            Bool => Elem::Bool,
            Char | UChar => Elem::I8,
            Short | UShort => Elem::I16,
            Int | UInt => Elem::I32,
            Long | ULong => Elem::I64,
            Half => Elem::F16,
            Float => Elem::F32,
            Double => Elem::F64,
        }
    }

    pub const fn bits(self) -> u32 {
        self.elem().bits()
    }

    pub const fn is_float(self) -> bool {
        self.elem().is_float()
    }

    pub const fn is_signed_int(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    pub fn int(bits: u32, signed: bool) -> Self {
        INTEGERS[2 * (bits / 8).ilog2() as usize + usize::from(!signed)]
    }

    /// The IR type of `width` of these; three take four lanes.
    pub const fn ir(self, width: u8) -> Type {
        Type { elem: self.elem(), lanes: width.next_power_of_two() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    D1,
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

impl ImageKind {
    pub const ALL: [Self; 6] =
        [Self::D1, Self::D1Buffer, Self::D1Array, Self::D2, Self::D2Array, Self::D3];

    pub fn name(self) -> &'static str {
        match self {
            Self::D1 => "image1d_t",
            Self::D1Buffer => "image1d_buffer_t",
            Self::D1Array => "image1d_array_t",
            Self::D2 => "image2d_t",
            Self::D2Array => "image2d_array_t",
            Self::D3 => "image3d_t",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageAccess {
    Read,
    Write,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointee {
    Void,
    Number(Scalar, u8),
    /// `atomic_int` and its like.
    Atomic(Scalar),
    /// `atomic_flag`, which is four bytes.
    AtomicFlag,
    Event,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub to: Pointee,
    pub space: Space,
    pub is_const: bool,
}

/// The type of an argument after arrays have decayed, or of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    /// A width of 1, 2, 3, 4, 8 or 16.
    Number(Scalar, u8),
    Pointer(Pointer),
    /// The `I64` address of its descriptor.
    Image(ImageKind, ImageAccess),
    /// An `I32`. An integer argument converts to it.
    Sampler,
    /// An `I64`, whose value means nothing. An integer argument converts to it.
    Event,
    /// A struct or union, which no built-in takes.
    Other,
}

impl Ty {
    pub fn ir(self) -> Type {
        match self {
            Self::Void | Self::Other => Type::VOID,
            Self::Number(scalar, width) => scalar.ir(width),
            Self::Pointer(_) | Self::Image(..) | Self::Event => Type::I64,
            Self::Sampler => Type::I32,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Void => f.write_str("void"),
            Self::Number(scalar, 1) => f.write_str(scalar.name()),
            Self::Number(scalar, width) => write!(f, "{}{width}", scalar.name()),
            Self::Pointer(Pointer { to, space, is_const }) => {
                let qualifier = if is_const { "const " } else { "" };
                write!(f, "{} {qualifier}", format!("{space:?}").to_lowercase())?;
                match to {
                    Pointee::Void => f.write_str("void*"),
                    Pointee::Number(scalar, width) => write!(f, "{}*", Self::Number(scalar, width)),
                    Pointee::Atomic(scalar) => write!(f, "atomic_{}*", scalar.name()),
                    Pointee::AtomicFlag => f.write_str("atomic_flag*"),
                    Pointee::Event => f.write_str("event_t*"),
                    Pointee::Other => f.write_str("pointer"),
                }
            }
            Self::Image(kind, ImageAccess::Read) => write!(f, "read_only {}", kind.name()),
            Self::Image(kind, ImageAccess::Write) => write!(f, "write_only {}", kind.name()),
            Self::Image(kind, ImageAccess::ReadWrite) => write!(f, "read_write {}", kind.name()),
            Self::Sampler => f.write_str("sampler_t"),
            Self::Event => f.write_str("event_t"),
            Self::Other => f.write_str("struct"),
        }
    }
}

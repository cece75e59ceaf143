//! Value types. Integers have no sign, and an address is an `I64`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Elem {
    Void,
    /// A truth value; a vector of them is a mask. Never loaded, stored or bit-cast.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Elem {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub const fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn int(bits: u32) -> Self {
        match bits {
            8 => Self::I8,
            16 => Self::I16,
            32 => Self::I32,
            64 => Self::I64,
            _ => panic!("no integer type of that width"),
        }
    }

    /// The value with all of this type's bits set.
    pub const fn ones(self) -> u64 {
        if self.bits() == 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// Reads the low bits of `bits` as a signed number of this width.
    pub const fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        ((bits << spare) as i64) >> spare
    }
}

/// `lanes` elements: 1 for a scalar, otherwise a power of two up to 64. A `float3` has four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    pub elem: Elem,
    pub lanes: u8,
}

impl Type {
    pub const VOID: Self = Self::scalar(Elem::Void);
    pub const BOOL: Self = Self::scalar(Elem::Bool);
    pub const I8: Self = Self::scalar(Elem::I8);
    pub const I16: Self = Self::scalar(Elem::I16);
    pub const I32: Self = Self::scalar(Elem::I32);
    pub const I64: Self = Self::scalar(Elem::I64);
    pub const F16: Self = Self::scalar(Elem::F16);
    pub const F32: Self = Self::scalar(Elem::F32);
    pub const F64: Self = Self::scalar(Elem::F64);

    pub const fn scalar(elem: Elem) -> Self {
        Self { elem, lanes: 1 }
    }

    pub const fn with_lanes(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    pub const fn with_elem(self, elem: Elem) -> Self {
        Self { elem, ..self }
    }

    /// The type of one lane.
    pub const fn lane(self) -> Self {
        self.with_lanes(1)
    }

    /// The integer type of the same shape.
    pub const fn as_int(self) -> Self {
        self.with_elem(Elem::int(self.elem.bits()))
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn bytes(self) -> u32 {
        self.elem.bytes() * self.lanes as u32
    }
}

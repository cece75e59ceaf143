//! The types of values, and random values of them.

use fastrand::Rng;
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Ty {
    pub class: Class,
    /// Of one component.
    pub bytes: u64,
    pub width: u64,
}

pub const INT: Ty = Ty { class: Class::Signed, bytes: 4, width: 1 };
pub const UINT: Ty = Ty { class: Class::Unsigned, ..INT };
pub const FLOAT: Ty = Ty { class: Class::Float, ..INT };
pub const ULONG: Ty = Ty { bytes: 8, ..UINT };

impl Ty {
    pub fn random_scalar(random: &mut Rng) -> Self {
        let class = random.choice([Class::Signed, Class::Unsigned, Class::Float]).unwrap();
        let sizes = if class == Class::Float { [4, 4, 4, 8, 8] } else { [1, 2, 4, 4, 8] };
        Self { class, bytes: random.choice(sizes).unwrap(), width: 1 }
    }

    pub fn scalar(self) -> Self {
        self.with_width(1)
    }

    pub fn with_width(self, width: u64) -> Self {
        Self { width, ..self }
    }

    pub fn with_class(self, class: Class) -> Self {
        Self { class, ..self }
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn size(self) -> u64 {
        self.bytes * self.width.next_power_of_two()
    }

    /// The bits of one component. Small numbers and the ends of the range are likely.
    fn random_bits(self, random: &mut Rng) -> u64 {
        let bits = 8 * self.bytes as u32;
        if self.is_float() {
            let special = [0.0, -0.0, f64::INFINITY, f64::NAN, 1e-40, -3e9, 2147483648.0, 1e19];
            let value = match random.u8(..24) {
                0 => random.choice(special).unwrap(),
                1..10 => f64::from(random.i8(..)) / 4.0,
                _ => (random.f64() - 0.4) * 10f64.powi(random.i32(-1..4)),
            };
            return if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
        }
        let any = match random.u8(..8) {
            0..3 => random.u64(..10),
            3 => random.i64(-9..0) as u64,
            4 => (1u64 << random.u32(..bits)).wrapping_sub(random.u64(..2)),
            5 => (1 << (bits - 1)) - random.u64(..2),
            _ => random.u64(..),
        };
        any & (u64::MAX >> (64 - bits))
    }

    pub fn append_random(self, random: &mut Rng, bytes: &mut Vec<u8>) {
        for _ in 0..self.width.next_power_of_two() {
            bytes.extend(&self.random_bits(random).to_le_bytes()[..self.bytes as usize]);
        }
    }

    pub fn random_literal(self, random: &mut Rng) -> String {
        let count = if random.bool() { 1 } else { self.width };
        let component = |_| {
            let bits = self.random_bits(random);
            let (value, suffix) = match (self.is_float(), self.bytes) {
                (false, _) if bits < 10 => return bits.to_string(),
                (false, _) => return format!("{bits:#x}"),
                (true, 4) => (f32::from_bits(bits as u32).into(), "f"),
                (true, _) => (f64::from_bits(bits), ""),
            };
            match value {
                f64::INFINITY => "INFINITY".into(),
                _ if value.is_nan() => "NAN".into(),
                _ if suffix.is_empty() => format!("{value:?}"),
                _ => format!("{:?}{suffix}", value as f32),
            }
        };
        format!("({self})({})", (0..count).map(component).collect::<Vec<_>>().join(", "))
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let names = match self.class {
            Class::Signed => ["char", "short", "int", "long"],
            Class::Unsigned => ["uchar", "ushort", "uint", "ulong"],
            Class::Float => ["", "", "float", "double"],
        };
        f.write_str(names[self.bytes.ilog2() as usize])?;
        if self.width > 1 { write!(f, "{}", self.width) } else { Ok(()) }
    }
}

/// The kernel's one struct, `S`. It has no padding, whose bytes a copy need not keep.
pub struct Record {
    /// The type of each field, and its length if it is an array.
    pub fields: Vec<(Ty, Option<u64>)>,
}

impl Record {
    pub fn new(mut types: Vec<Ty>, random: &mut Rng) -> Self {
        types.sort_by_key(|ty| std::cmp::Reverse(ty.size()));
        let field = |&ty: &Ty| (ty, (random.u8(..5) == 0).then(|| random.u64(2..4)));
        let mut record = Self { fields: types.iter().map(field).collect() };
        let (size, last) = (record.size(), types[types.len() - 1]);
        let spare = size.next_multiple_of(types[0].size()) - size;
        record.fields.extend((spare > 0).then_some((last, Some(spare / last.size()))));
        record
    }

    pub fn components(&self) -> impl Iterator<Item = Ty> {
        self.fields.iter().flat_map(|&(ty, length)| vec![ty; length.unwrap_or(1) as usize])
    }

    pub fn size(&self) -> u64 {
        self.components().map(Ty::size).sum()
    }

    pub fn definition(&self) -> String {
        let field = |(index, (ty, length)): (usize, &(Ty, Option<u64>))| match length {
            Some(length) => format!("{ty} f{index}[{length}]; "),
            None => format!("{ty} f{index}; "),
        };
        let fields: String = self.fields.iter().enumerate().map(field).collect();
        format!("typedef struct {{ {fields}}} S;")
    }
}

//! What is known of an integer or a truth value: a signed range, and the bits that may be set.

use crate::ir::{Elem, IntCmp, Op};

/// Holds for every lane. As a signed number of one bit, `true` is -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    pub min: i64,
    pub max: i64,
    pub bits: u64,
}

/// All bits up to the highest one set.
fn fill(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl Known {
    pub fn any(elem: Elem) -> Self {
        let max = (elem.ones() >> 1) as i64;
        Self { min: !max, max, bits: elem.ones() }
    }

    pub fn exactly(elem: Elem, bits: u64) -> Self {
        Self { min: elem.signed(bits), max: elem.signed(bits), bits }
    }

    /// Anything, if a bound does not fit the type and so wraps round.
    pub fn between(elem: Elem, min: impl Into<i128>, max: impl Into<i128>) -> Self {
        let (any, min, max) = (Self::any(elem), min.into(), max.into());
        if min < any.min.into() || max > any.max.into() || min > max {
            return any;
        }
        let bits = if min < 0 { any.bits } else { fill(max as u64) };
        Self { min: min as i64, max: max as i64, bits }
    }

    fn within_bits(elem: Elem, bits: u64) -> Self {
        let bits = bits & elem.ones();
        Self { bits, ..Self::between(elem, 0, bits) }
    }

    pub fn constant(self, elem: Elem) -> Option<u64> {
        (self.min == self.max).then_some(self.min as u64 & elem.ones())
    }

    pub fn fits(self, elem: Elem) -> bool {
        let any = Self::any(elem);
        any.min <= self.min && self.max <= any.max
    }

    /// The least and greatest value as unsigned numbers.
    pub fn unsigned(self, elem: Elem) -> (u64, u64) {
        if self.min < 0 && self.max >= 0 {
            return (0, self.bits);
        }
        (self.min as u64 & elem.ones(), self.max as u64 & elem.ones())
    }

    /// One or the other holds.
    pub fn or(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { min, max, bits: self.bits | other.bits }
    }

    /// Both hold. They can contradict each other only in code that never runs.
    pub fn and(self, other: Self) -> Self {
        let (min, mut max) = (self.min.max(other.min), self.max.min(other.max));
        let mut bits = self.bits & other.bits;
        if min >= 0 {
            bits &= fill(max as u64);
            max = max.min(bits as i64);
        }
        if min > max { self } else { Self { min, max, bits } }
    }

    fn ending_in_zeros(self, elem: Elem, count: u32) -> Self {
        self.and(Self::within_bits(elem, u64::MAX.checked_shl(count).unwrap_or(0)))
    }

    fn times(self, other: Self, elem: Elem) -> Self {
        let products = [self.min, self.max]
            .map(|a| [other.min, other.max].map(|b| i128::from(a) * i128::from(b)));
        let products = products.as_flattened().iter().copied();
        Self::between(elem, products.clone().min().unwrap(), products.max().unwrap())
            .ending_in_zeros(elem, self.bits.trailing_zeros() + other.bits.trailing_zeros())
    }

    /// The result of an integer operation on `a` and `b`, which are of type `from`.
    pub fn after(op: Op, elem: Elem, from: Elem, a: Self, b: Self) -> Self {
        let wide = i128::from;
        let width = from.bits();
        let ((a_least, a_most), (b_least, b_most)) = (a.unsigned(from), b.unsigned(from));
        let count = b.constant(from).map(|count| count as u32 & (width - 1));
        let zeros = (a.bits | b.bits).trailing_zeros();
        let up_to = |most: u64| Self::between(elem, 0, most);
        match (op, count) {
            (Op::Add, _) => {
                Self::between(elem, wide(a.min) + wide(b.min), wide(a.max) + wide(b.max))
                    .ending_in_zeros(elem, zeros)
            }
            (Op::Sub, _) => {
                Self::between(elem, wide(a.min) - wide(b.max), wide(a.max) - wide(b.min))
                    .ending_in_zeros(elem, zeros)
            }
            (Op::Mul, _) => a.times(b, elem),
            (Op::MulHiU, _) => up_to(((u128::from(a_most) * u128::from(b_most)) >> width) as u64),
            (Op::DivU, _) => up_to(a_most / b_least.max(1)),
            (Op::RemU, _) => up_to(a_most.min(b_most.saturating_sub(1))),
            (Op::DivS, _) if b.min >= 0 => {
                Self::between(elem, a.min.min(0) / b.min.max(1), a.max.max(0) / b.min.max(1))
            }
            (Op::RemS, _) => {
                let most = (wide(b.min).abs().max(wide(b.max).abs()) - 1).max(0);
                Self::between(elem, wide(a.min).clamp(-most, 0), wide(a.max).clamp(0, most))
            }
            (Op::And, _) => Self::within_bits(elem, a.bits & b.bits).and(up_to(a_most.min(b_most))),
            (Op::Or | Op::Xor, _) => Self::within_bits(elem, a.bits | b.bits),
            (Op::Shl, Some(count)) => {
                Self::between(elem, wide(a.min) << count, wide(a.max) << count)
                    .and(Self::within_bits(elem, a.bits << count))
            }
            (Op::ShrU, Some(count)) => Self::between(elem, a_least >> count, a_most >> count)
                .and(Self::within_bits(elem, a.bits >> count)),
            (Op::ShrS, Some(count)) => Self::between(elem, a.min >> count, a.max >> count),
            (Op::ShrU, None) => up_to(a_most),
            (Op::ShrS, None) => Self::between(elem, a.min.min(0), a.max.max(0)),
            (Op::MinS, _) => Self::between(elem, a.min.min(b.min), a.max.min(b.max)),
            (Op::MaxS, _) => Self::between(elem, a.min.max(b.min), a.max.max(b.max)),
            (Op::MinU, _) => Self::between(elem, a_least.min(b_least), a_most.min(b_most)),
            (Op::MaxU, _) => Self::between(elem, a_least.max(b_least), a_most.max(b_most)),
            (Op::Abs, _) => up_to(a.min.unsigned_abs().max(a.max.unsigned_abs())),
            (Op::Clz | Op::Ctz | Op::Popcount, _) => up_to(width.into()),
            (Op::ZExt, _) => {
                Self::between(elem, a_least, a_most).and(Self::within_bits(elem, a.bits))
            }
            (Op::SExt | Op::Narrow, _) => Self::between(elem, a.min, a.max)
                .and(Self::within_bits(elem, from.signed(a.bits) as u64)),
            (Op::ICmp(cmp), _) => match Self::compare(cmp, from, a, b) {
                Some(truth) => Self::exactly(elem, truth.into()),
                None => Self::any(elem),
            },
            _ => Self::any(elem),
        }
    }

    /// The comparison's outcome, if it is certain.
    pub fn compare(cmp: IntCmp, elem: Elem, a: Self, b: Self) -> Option<bool> {
        let bounds = |known: Self| match (cmp, known.unsigned(elem)) {
            (IntCmp::LtU | IntCmp::LeU, (min, max)) => (i128::from(min), i128::from(max)),
            _ => (known.min.into(), known.max.into()),
        };
        let ((a_min, a_max), (b_min, b_max)) = (bounds(a), bounds(b));
        let (always, never) = match cmp {
            IntCmp::LtS | IntCmp::LtU => (a_max < b_min, a_min >= b_max),
            IntCmp::LeS | IntCmp::LeU => (a_max <= b_min, a_min > b_max),
            IntCmp::Ne => return Self::compare(IntCmp::Eq, elem, a, b).map(|equal| !equal),
            IntCmp::Eq => {
                let unreachable_bit = b.constant(elem).is_some_and(|bits| bits & !a.bits != 0);
                (
                    a_min == b_max && a_max == b_min,
                    a_max < b_min || b_max < a_min || unreachable_bit,
                )
            }
        };
        (always || never).then_some(always)
    }

    /// What a comparison that holds says of its two operands.
    pub fn given(cmp: IntCmp, elem: Elem, a: Self, b: Self) -> (Self, Self) {
        let any = Self::any(elem);
        let gap = i128::from(matches!(cmp, IntCmp::LtS | IntCmp::LtU));
        let below = |least: i64| Self::between(elem, least, i128::from(b.max) - gap);
        let above = |least: i64| Self::between(elem, i128::from(least) + gap, any.max);
        let other_than = |known: Self, excluded: Self| {
            let hits = |bound| i128::from(excluded.min == bound && excluded.max == bound);
            let (min, max) = (i128::from(known.min), i128::from(known.max));
            Self::between(elem, min + hits(known.min), max - hits(known.max))
        };
        match cmp {
            IntCmp::Eq => (b, a),
            IntCmp::Ne => (other_than(a, b), other_than(b, a)),
            IntCmp::LtS | IntCmp::LeS => (below(any.min), above(a.min)),
            IntCmp::LtU | IntCmp::LeU if b.min >= 0 => (below(0), above(a.min.max(0))),
            IntCmp::LtU | IntCmp::LeU => (any, any),
        }
    }
}

/// The comparison that holds for `(b, a)` exactly when `cmp` fails for `(a, b)`.
pub fn opposite(cmp: IntCmp) -> IntCmp {
    match cmp {
        IntCmp::Eq => IntCmp::Ne,
        IntCmp::Ne => IntCmp::Eq,
        IntCmp::LtS => IntCmp::LeS,
        IntCmp::LeS => IntCmp::LtS,
        IntCmp::LtU => IntCmp::LeU,
        IntCmp::LeU => IntCmp::LtU,
    }
}

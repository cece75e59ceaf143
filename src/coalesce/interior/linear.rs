//! Sums of ids, loop counters and values that are fixed for a tile, over the true integers.

use crate::coalesce::Facts;
use crate::ir::Value;
use smallvec::{SmallVec, smallvec};

/// With these limits, and atoms of 32 bits, no sum overflows 64 bits.
const MAX_TERMS: usize = 8;
const MAX_FACTOR: i64 = 1 << 24;
const MAX_CONSTANT: i64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// The ids of the tile's first work-item, in one of the kernel's dimensions.
    FirstLocal(u8),
    FirstGlobal(u8),
    /// The signed reading of a value that can be computed before the tile starts.
    Fixed(Value),
    /// A work-item's distance from the first. In a sum's least value, that of the last.
    Offset(u8),
    /// A counter's place in the list of them, where it comes after those that its bounds use.
    Counter(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linear {
    /// In the atoms' order.
    pub terms: SmallVec<[(Atom, i64); 4]>,
    pub constant: i64,
}

impl Linear {
    pub fn of(atom: Atom) -> Self {
        Self { terms: smallvec![(atom, 1)], constant: 0 }
    }

    pub fn number(constant: i64) -> Self {
        Self { terms: smallvec![], constant }
    }

    pub fn as_number(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * other`, unless that is too large.
    pub fn plus(&self, factor: i64, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        for &(atom, own) in &other.terms {
            let added = own.checked_mul(factor)?;
            match sum.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(at) => sum.terms[at].1 = sum.terms[at].1.checked_add(added)?,
                Err(at) => sum.terms.insert(at, (atom, added)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(factor)?)?;
        let small = sum.terms.iter().all(|term| (-MAX_FACTOR..MAX_FACTOR).contains(&term.1));
        (small
            && sum.terms.len() <= MAX_TERMS
            && (-MAX_CONSTANT..MAX_CONSTANT).contains(&sum.constant))
        .then_some(sum)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        Self::default().plus(factor, self)
    }

    pub fn shifted(&self, by: i64) -> Self {
        Self { terms: self.terms.clone(), constant: self.constant + by }
    }

    /// `constant - self`
    pub fn below(&self, constant: i64) -> Self {
        let terms = self.terms.iter().map(|&(atom, factor)| (atom, -factor)).collect();
        Self { terms, constant: constant - self.constant }
    }

    pub fn has(&self, wanted: impl Fn(Atom) -> bool) -> bool {
        self.terms.iter().any(|term| wanted(term.0))
    }

    /// Whether it is at least 0 for any values that its atoms can have.
    pub fn is_never_negative(&self) -> bool {
        let least = |&(atom, factor): &(Atom, i64)| {
            let (low, high) = match atom {
                Atom::Fixed(_) | Atom::Counter(_) => (i32::MIN.into(), i32::MAX.into()),
                Atom::FirstGlobal(_) => (0, Facts::SMALL as i64),
                Atom::FirstLocal(_) | Atom::Offset(_) => {
                    (0, crate::base::features::MAX_GROUP_SIZE as i64)
                }
            };
            factor * if factor > 0 { low } else { high }
        };
        self.constant + self.terms.iter().map(least).sum::<i64>() >= 0
    }
}

//! Operations that work-items do together. A sub-group is [`SUB_GROUP_SIZE`] work-items in the
//! order of their linear local ids. Only those of them that run an operation take part in it.

use super::{Builder, Elem, FloatCmp, Op, Value, eval};

pub const SUB_GROUP_SIZE: u32 = 16;

/// Operands and results are scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// Orders the sub-group's memory accesses.
    Barrier,
    /// `[condition]`: an `I32` with a bit for each work-item in which it holds.
    Ballot,
    /// `[value, I32]`: the value of the work-item that the number's low bits name.
    Shuffle,
    /// `[value]`: over each cluster of this many work-items, a power of two.
    Reduce(Combine, u8),
    /// `[value]`: over the work-items before this one.
    Scan(Combine),
    /// `[value]`, which a sub-group's work-items agree on: over the group's earlier sub-groups. All
    /// work-items must run it, and at most once between barriers.
    Carry(Combine),
    /// `[value]`: adds to the group's total, under the same rule.
    Pool(Combine),
    /// The result of the last `Pool`. It must stand alone between two barriers.
    Total(Combine),
}

/// `FMin` and `FMax` pass over NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Add,
    Mul,
    MinS,
    MinU,
    MaxS,
    MaxU,
    And,
    Or,
    Xor,
    FAdd,
    FMul,
    FMin,
    FMax,
}

impl Combine {
    pub const ALL: [Self; 13] = {
        use Combine::*;
        [Add, Mul, MinS, MinU, MaxS, MaxU, And, Or, Xor, FAdd, FMul, FMin, FMax]
    };

    pub fn op(self) -> Op {
        use Op::*;
        [Add, Mul, MinS, MinU, MaxS, MaxU, And, Or, Xor, FAdd, FMul, FMin, FMax][self as usize]
    }

    pub fn apply(self, out: &mut Builder, a: Value, b: Value) -> Value {
        let result = out.binary(self.op(), a, b);
        if !matches!(self, Self::FMin | Self::FMax) {
            return result;
        }
        let is_missing = out.fcmp(FloatCmp::Unordered, b, b);
        out.select(is_missing, a, result)
    }

    /// The bits of the result for no operands.
    pub fn neutral(self, elem: Elem) -> u64 {
        match self {
            Self::Add | Self::Or | Self::Xor | Self::MaxU | Self::FAdd => 0,
            Self::Mul => 1,
            Self::And | Self::MinU => elem.ones(),
            Self::MinS => elem.ones() >> 1,
            Self::MaxS => (elem.ones() >> 1) + 1,
            Self::FMul => eval::from_f64(elem, 1.0),
            Self::FMin => eval::from_f64(elem, f64::INFINITY),
            Self::FMax => eval::from_f64(elem, f64::NEG_INFINITY),
        }
    }
}

//! The IR operations behind operators and conversions. Lowering and the constant evaluator both
//! take them from here, so a constant expression gives the bits that running it would.

use super::types::Ty;
use crate::builtins::Scalar;
use crate::ir::{Elem, FloatCmp, IntCmp, Op};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Operator {
    pub fn compares(self) -> bool {
        use Operator::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }

    pub fn needs_integers(self) -> bool {
        use Operator::*;
        matches!(self, Rem | And | Or | Xor | Shl | Shr)
    }

    /// The operation on operands of this type, and the order in which it takes them.
    pub fn select<T>(self, scalar: Scalar, a: T, b: T) -> (Op, [T; 2]) {
        use Operator::*;
        let by_sign = |signed, unsigned| if scalar.is_signed_int() { signed } else { unsigned };
        let op = match (self, scalar.is_float()) {
            (Add, true) => Op::FAdd,
            (Sub, true) => Op::FSub,
            (Mul, true) => Op::FMul,
            (Div, true) => Op::FDiv,
            (Eq, true) => Op::FCmp(FloatCmp::Eq),
            (Ne, true) => Op::FCmp(FloatCmp::Ne),
            (Lt | Gt, true) => Op::FCmp(FloatCmp::Lt),
            (Le | Ge, true) => Op::FCmp(FloatCmp::Le),
            (Add, _) => Op::Add,
            (Sub, _) => Op::Sub,
            (Mul, _) => Op::Mul,
            (Div, _) => by_sign(Op::DivS, Op::DivU),
            (Rem, _) => by_sign(Op::RemS, Op::RemU),
            (And, _) => Op::And,
            (Or, _) => Op::Or,
            (Xor, _) => Op::Xor,
            (Shl, _) => Op::Shl,
            (Shr, _) => by_sign(Op::ShrS, Op::ShrU),
            (Eq, _) => Op::ICmp(IntCmp::Eq),
            (Ne, _) => Op::ICmp(IntCmp::Ne),
            (Lt | Gt, _) => by_sign(Op::ICmp(IntCmp::LtS), Op::ICmp(IntCmp::LtU)),
            (Le | Ge, _) => by_sign(Op::ICmp(IntCmp::LeS), Op::ICmp(IntCmp::LeU)),
        };
        (op, if matches!(self, Gt | Ge) { [b, a] } else { [a, b] })
    }
}

/// The operations, each with its result's element type, that do an `ExprKind::Convert`.
pub fn conversion(from: Ty, to: Ty) -> SmallVec<[(Op, Elem); 3]> {
    let is_signed =
        from.scalar().is_signed_int() || from.scalar() == Scalar::Bool && to.width() > 1;
    let extend = if is_signed { Op::SExt } else { Op::ZExt };
    let (source, target) = (from.scalar().elem(), to.scalar().elem());
    let (mut steps, mut current) = (SmallVec::new(), source);
    let mut step = |op, elem| {
        if std::mem::replace(&mut current, elem) != elem {
            steps.push((op, elem));
        }
    };
    // The IR converts between integers and floats only at 32 bits and more.
    match (source.is_float(), target.is_float()) {
        (false, false) => step(if target < source { Op::Narrow } else { extend }, target),
        (true, true) => step(Op::FConvert, target),
        (false, true) => {
            step(extend, source.max(Elem::I32));
            let op = if is_signed || source < Elem::I32 { Op::SToF } else { Op::UToF };
            step(op, target.max(Elem::F32));
            step(Op::FConvert, target);
        }
        (true, false) => {
            step(Op::FConvert, source.max(Elem::F32));
            let fits_signed = to.scalar().is_signed_int() || target < Elem::I32;
            step(if fits_signed { Op::FToS } else { Op::FToU }, target.max(Elem::I32));
            step(Op::Narrow, target);
        }
    }
    steps
}

/// The number that an integer's bits stand for.
pub fn integer_value(scalar: Scalar, bits: u64) -> i128 {
    if scalar.is_signed_int() { scalar.elem().signed(bits).into() } else { bits.into() }
}

pub fn fits(value: i128, scalar: Scalar) -> bool {
    integer_value(scalar, value as u64 & scalar.elem().ones()) == value
}

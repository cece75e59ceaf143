//! What each pure operation computes, on zero-extended bits.

use super::{Elem, FloatCmp, Function, IntCmp, Op, Type};
use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};
use smallvec::{SmallVec, smallvec};

/// The bits of each lane of a value.
pub type Lanes = SmallVec<[u64; 4]>;

/// The result of `op` on operands of type `from` (the first one's) with these lanes, or `None` if
/// it is not arithmetic. `func` holds the lists.
pub fn vector(func: &Function, op: Op, ty: Type, from: Type, args: &[Lanes]) -> Option<Lanes> {
    let count = usize::from(ty.lanes);
    Some(match op {
        Op::Const(bits) => smallvec![bits; count],
        Op::Lanes(list) => Lanes::from_slice(func.list(list)),
        Op::Splat => smallvec![args[0][0]; count],
        Op::Build => args.iter().map(|lane| lane[0]).collect(),
        Op::Extract(lane) => smallvec![args[0][usize::from(lane)]],
        Op::Shuffle(list) => {
            let width = args[0].len();
            let pick = |lane: usize| args.get(lane / width).map_or(0, |arg| arg[lane % width]);
            func.list(list).iter().map(|&lane| pick(lane as usize)).collect()
        }
        Op::Any => smallvec![args[0].contains(&1).into()],
        Op::All => smallvec![(!args[0].contains(&0)).into()],
        Op::MaskBits => smallvec![args[0].iter().rev().fold(0, |bits, lane| bits << 1 | lane)],
        Op::Select if !from.is_vector() => args[if args[0][0] != 0 { 1 } else { 2 }].clone(),
        Op::Bitcast => {
            let bytes =
                |lane: &u64| lane.to_le_bytes().into_iter().take(from.elem.bytes() as usize);
            let bytes: SmallVec<[u8; 64]> = args[0].iter().flat_map(bytes).collect();
            bytes.chunks(ty.elem.bytes() as usize).map(from_bytes).collect()
        }
        _ => {
            let operands = |lane| [0, 1, 2].map(|k| args.get(k).map_or(0, |arg| arg[lane]));
            return (0..count).map(|lane| scalar(op, ty.elem, from.elem, operands(lane))).collect();
        }
    })
}

/// Up to eight little-endian bytes as a number.
pub fn from_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// One lane of an operation that works lane by lane; `from` is the first operand's type.
pub fn scalar(op: Op, to: Elem, from: Elem, [a, b, c]: [u64; 3]) -> Option<u64> {
    let bits = match op {
        _ if from == Elem::Void => return None,
        Op::Bitcast => a,
        Op::Select => [c, b][a as usize],
        _ if from.is_float() => float(op, to, from, [a, b, c])?,
        _ => integer(op, to, from, a, b)?,
    };
    Some(bits & to.ones())
}

fn integer(op: Op, to: Elem, from: Elem, a: u64, b: u64) -> Option<u64> {
    let width = from.bits();
    let (sa, sb) = (from.signed(a), from.signed(b));
    let count = (b & u64::from(width - 1)) as u32;
    let signed_divisor = if sb == 0 { 1 } else { sb };
    Some(match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHiS => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
        Op::MulHiU => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::DivS => sa.wrapping_div(signed_divisor) as u64,
        Op::DivU => a / b.max(1),
        Op::RemS => sa.wrapping_rem(signed_divisor) as u64,
        Op::RemU => a % b.max(1),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::ShrS => (sa >> count) as u64,
        Op::ShrU => a >> count,
        Op::Rotl => a << count | a >> ((width - count) % width),
        Op::MinS => sa.min(sb) as u64,
        Op::MinU => a.min(b),
        Op::MaxS => sa.max(sb) as u64,
        Op::MaxU => a.max(b),
        Op::Abs => sa.unsigned_abs(),
        Op::Clz => (a.leading_zeros() - (64 - width)).into(),
        Op::Ctz => a.trailing_zeros().min(width).into(),
        Op::Popcount => a.count_ones().into(),
        Op::ICmp(IntCmp::Eq) => (a == b).into(),
        Op::ICmp(IntCmp::Ne) => (a != b).into(),
        Op::ICmp(IntCmp::LtS) => (sa < sb).into(),
        Op::ICmp(IntCmp::LeS) => (sa <= sb).into(),
        Op::ICmp(IntCmp::LtU) => (a < b).into(),
        Op::ICmp(IntCmp::LeU) => (a <= b).into(),
        Op::ZExt | Op::Narrow => a,
        Op::SExt => sa as u64,
        Op::SToF if to == Elem::F32 => (sa as f32).to_bits().into(),
        Op::UToF if to == Elem::F32 => (a as f32).to_bits().into(),
        Op::SToF => from_f64(to, sa as f64),
        Op::UToF => from_f64(to, a as f64),
        _ => return None,
    })
}

/// Works in `f64`, which is so much wider than the smaller types that rounding twice is harmless
/// for every operation but `Fma`.
fn float(op: Op, to: Elem, from: Elem, [a, b, c]: [u64; 3]) -> Option<u64> {
    let [x, y, z] = [a, b, c].map(|bits| to_f64(from, bits));
    let sign = 1 << (from.bits() - 1);
    let rounded = |value| from_f64(to, value);
    let half = |bits: u64| Half::from_bits(bits.into());
    Some(match op {
        Op::FAdd => rounded(x + y),
        Op::FSub => rounded(x - y),
        Op::FMul => rounded(x * y),
        Op::FDiv => rounded(x / y),
        Op::Fma if to == Elem::F16 => half(a).mul_add(half(b), half(c)).value.to_bits() as u64,
        Op::Fma if to == Elem::F32 => libm::fmaf(x as f32, y as f32, z as f32).to_bits().into(),
        Op::Fma => libm::fma(x, y, z).to_bits(),
        Op::FMin => [b, a][usize::from(x < y)],
        Op::FMax => [b, a][usize::from(x > y)],
        Op::Sqrt => rounded(x.sqrt()),
        Op::FNeg => a ^ sign,
        Op::FAbs => a & !sign,
        Op::Floor => rounded(x.floor()),
        Op::Ceil => rounded(x.ceil()),
        Op::Trunc => rounded(x.trunc()),
        Op::Rint => rounded(x.round_ties_even()),
        Op::FCmp(FloatCmp::Eq) => (x == y).into(),
        Op::FCmp(FloatCmp::Ne) => (x != y).into(),
        Op::FCmp(FloatCmp::Lt) => (x < y).into(),
        Op::FCmp(FloatCmp::Le) => (x <= y).into(),
        Op::FCmp(FloatCmp::Unordered) => (x.is_nan() || y.is_nan()).into(),
        Op::FConvert => rounded(x),
        Op::FToS | Op::FToSInRange if to == Elem::I32 => x as i32 as u64,
        Op::FToS | Op::FToSInRange => x as i64 as u64,
        Op::FToU if to == Elem::I32 => (x as u32).into(),
        Op::FToU => x as u64,
        _ => return None,
    })
}

/// The exact value of a float of any type.
pub fn to_f64(elem: Elem, bits: u64) -> f64 {
    match elem {
        Elem::F16 => {
            let wide: Double = Half::from_bits(bits.into()).convert(&mut false).value;
            f64::from_bits(wide.to_bits() as u64)
        }
        Elem::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the nearest float of this type.
pub fn from_f64(elem: Elem, value: f64) -> u64 {
    match elem {
        Elem::F16 => {
            let half: Half = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
            half.to_bits() as u64
        }
        Elem::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edge_cases_are_total() {
        let int = |op, a, b| scalar(op, Elem::I8, Elem::I8, [a, b, 0]).unwrap();
        assert_eq!(int(Op::DivS, 0x80, 0xff), 0x80);
        assert_eq!([int(Op::DivU, 7, 0), int(Op::RemS, 7, 0)], [7, 0]);
        assert_eq!([int(Op::Shl, 1, 9), int(Op::ShrS, 0x80, 7)], [2, 0xff]);
        assert_eq!([int(Op::Rotl, 0x81, 1), int(Op::Rotl, 0x81, 8)], [3, 0x81]);
        assert_eq!([int(Op::Clz, 0, 0), int(Op::Ctz, 0, 0)], [8, 8]);
        let to_int = |x: f64| scalar(Op::FToS, Elem::I32, Elem::F64, [x.to_bits(), 0, 0]).unwrap();
        assert_eq!([f64::NAN, 1e20, -1.5].map(to_int), [0, 0x7fff_ffff, 0xffff_ffff]);
    }

    #[test]
    fn a_double_is_rounded_to_half_once() {
        assert_eq!(from_f64(Elem::F16, 1.0 + 1.0 / 2048.0), 0x3c00);
        assert_eq!(from_f64(Elem::F16, 1.0 + 1.0 / 2048.0 + 1e-12), 0x3c01);
    }
}

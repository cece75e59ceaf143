//! Runs expressions of three operands, `a`, `b` and `c`, over edge cases and seeded values.

use crate::support::Queue;
use lanecl::builtins::Scalar;
use lanecl::ir::eval;

const COUNT: usize = 1024;

/// An expression, in which `#` stands for the vector width, and its bits for the operands' bits.
pub struct Case {
    pub expression: String,
    pub result: Scalar,
    pub expected: Box<dyn Fn([u64; 3]) -> u64>,
}

pub fn case(
    expression: impl Into<String>,
    result: Scalar,
    expected: impl Fn([u64; 3]) -> u64 + 'static,
) -> Case {
    Case { expression: expression.into(), result, expected: Box::new(expected) }
}

pub fn integer(scalar: Scalar, bits: u64) -> i128 {
    if scalar.is_signed_int() { scalar.elem().signed(bits).into() } else { bits.into() }
}

pub fn saturated(scalar: Scalar, value: i128) -> u64 {
    let ones = i128::from(scalar.elem().ones());
    let (least, most) = if scalar.is_signed_int() { (!(ones / 2), ones / 2) } else { (0, ones) };
    value.clamp(least, most) as u64
}

pub fn real(scalar: Scalar, bits: u64) -> f64 {
    eval::to_f64(scalar.elem(), bits)
}

pub fn real_bits(scalar: Scalar, value: f64) -> u64 {
    eval::from_f64(scalar.elem(), value)
}

/// Mostly values next to a power of two, where results change their kind.
fn operand(scalar: Scalar, rng: &mut fastrand::Rng) -> u64 {
    const SPECIAL: [f64; 8] = [0.0, 0.5, 2.5, 65520.0, 1e-40, 3.5e38, f64::INFINITY, f64::NAN];
    let sign = if rng.bool() { 1 } else { -1 };
    let near = |bits: u64, rng: &mut fastrand::Rng| bits.wrapping_add_signed(rng.i64(-1..=1));
    let bits = match (rng.u8(..4), scalar.is_float()) {
        (0, _) => rng.u64(..),
        (1, false) => rng.u64(..) >> rng.u32(..64),
        (_, false) => near((1u64 << rng.u32(..scalar.bits())).wrapping_mul(sign as u64), rng),
        (1, true) => real_bits(scalar, SPECIAL[rng.usize(..8)] * sign as f64),
        (2, true) => real_bits(scalar, (rng.f64() - 0.5) * 2f64.powi(rng.i32(-26..34))),
        (_, true) => near(real_bits(scalar, 2f64.powi(rng.i32(-2..66)) * sign as f64), rng),
    };
    bits & scalar.elem().ones()
}

pub fn to_bytes(scalar: Scalar, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let size = scalar.elem().bytes() as usize;
    values.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect()
}

fn from_bytes(scalar: Scalar, bytes: &[u8], index: usize) -> u64 {
    let size = scalar.elem().bytes() as usize;
    bytes[index * size..][..size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// Checks every component of every case, all in one kernel. Any NaN stands for another.
pub fn sweep(scalar: Scalar, width: usize, cases: &[Case]) {
    let suffix = if width == 1 { String::new() } else { width.to_string() };
    let mut source = format!(
        "kernel void k(global {0}{suffix} *in, global long *out) {{ size_t i = get_global_id(0);\n\
         {0}{suffix} a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];\n",
        scalar.name()
    );
    for (index, Case { expression, result, .. }) in cases.iter().enumerate() {
        let (name, start) = (result.name(), index * COUNT);
        source += &format!("((global {name}# *)(out + {start}))[i] = {expression};\n");
    }
    let source = source.replace('#', &suffix) + "}";

    let (mut rng, lanes) = (fastrand::Rng::with_seed(7), width.next_power_of_two());
    let inputs: Vec<_> = (0..3 * COUNT).map(|_| operand(scalar, &mut rng)).collect();
    let queue = Queue::new();
    let input = queue.buffer(&to_bytes(scalar, inputs.iter().copied()));
    let output = queue.buffer(&vec![0u8; cases.len() * COUNT * 8]);
    queue.launch(&queue.build(source, "").kernel("k", &[&input, &output]), &[COUNT / lanes], None);

    for (case, results) in cases.iter().zip(queue.read(&output).chunks(COUNT * 8)) {
        let is_nan = |bits| case.result.is_float() && real(case.result, bits).is_nan();
        for index in (0..COUNT).filter(|index| index % lanes < width) {
            let operands =
                [0, 1, 2].map(|k| inputs[(index / lanes * 3 + k) * lanes + index % lanes]);
            let expected = (case.expected)(operands) & case.result.elem().ones();
            let actual = from_bytes(case.result, results, index);
            assert!(
                actual == expected || is_nan(actual) && is_nan(expected),
                "{} of {scalar:?}{suffix} {operands:x?} is {actual:x}, not {expected:x}",
                case.expression
            );
        }
    }
}

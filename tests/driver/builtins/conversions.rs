use super::sweep::{Case, case, integer, real, saturated, sweep};
use crate::support::Queue;
use lanecl::builtins::Scalar;
use lanecl::builtins::types::{FLOATS, INTEGERS, NUMBERS};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const ROUNDINGS: [(&str, Round); 4] = [
    ("_rte", Round::NearestTiesToEven),
    ("_rtz", Round::TowardZero),
    ("_rtp", Round::TowardPositive),
    ("_rtn", Round::TowardNegative),
];

/// Quadruple precision holds every operand exactly.
fn exact(scalar: Scalar, bits: u64) -> Quad {
    if scalar.is_float() {
        Double::from_bits(real(scalar, bits).to_bits().into()).convert(&mut false).value
    } else {
        Quad::from_i128(integer(scalar, bits)).value
    }
}

fn rounded<F: Float>(value: Quad, round: Round) -> u64
where
    Quad: FloatConvert<F>,
{
    value.convert_r(round, &mut false).value.to_bits() as u64
}

fn converted(from: Scalar, to: Scalar, suffix: &str, round: Round) -> Case {
    case(format!("convert_{}#{suffix}(a)", to.name()), to, move |[a, ..]| {
        let value = exact(from, a);
        match to {
            Scalar::Half => rounded::<Half>(value, round),
            Scalar::Float => rounded::<Single>(value, round),
            Scalar::Double => rounded::<Double>(value, round),
            _ if value.is_nan() => 0,
            _ => saturated(to, value.to_i128_r(128, round, &mut false).value),
        }
    })
}

#[test]
fn conversions_are_exact_in_every_mode() {
    for (&from, vector) in NUMBERS.iter().zip([3, 16, 8, 2, 4, 3, 2, 4, 4, 3, 8]) {
        let mut cases = Vec::new();
        for &to in FLOATS {
            cases.push(converted(from, to, "", Round::NearestTiesToEven));
            cases.extend(ROUNDINGS.map(|(suffix, round)| converted(from, to, suffix, round)));
        }
        for &to in INTEGERS {
            cases.push(converted(from, to, "_sat", Round::TowardZero));
            if from.is_float() {
                let saturating =
                    |(suffix, round)| converted(from, to, &format!("_sat{suffix}"), round);
                cases.extend(ROUNDINGS.map(saturating));
            } else {
                let expression = format!("convert_{}#(a)", to.name());
                cases.push(case(expression, to, move |[a, ..]| integer(from, a) as u64));
            }
        }
        sweep(from, 1, &cases);
        sweep(from, vector, &cases);
    }
}

#[test]
fn halves_are_stored_with_one_rounding() {
    for &from in FLOATS {
        for width in [1, 3, 8] {
            let stored = |(suffix, round)| {
                let expression = format!(
                    "({{ ushort h[8]; vstore_half#{suffix}(a, 0, (half *)h); \
                     vload_half#(0, (half *)h); }})"
                );
                case(expression, Scalar::Float, move |[a, ..]| {
                    let half = Half::from_bits(rounded::<Half>(exact(from, a), round).into());
                    rounded::<Single>(half.convert(&mut false).value, round)
                })
            };
            sweep(from, width, &ROUNDINGS.map(stored));
        }
    }
}

#[test]
fn every_half_loads_exactly() {
    let source = "kernel void k(global half *in, global float *out) {
        out[get_global_id(0)] = vload_half(get_global_id(0), in);
    }";
    let queue = Queue::new();
    let input = queue.buffer(&(0..=u16::MAX).collect::<Vec<_>>());
    let output = queue.buffer(&vec![0f32; 1 << 16]);
    queue.launch(&queue.build(source, "").kernel("k", &[&input, &output]), &[1 << 16], None);
    for (bits, actual) in (0..).zip(queue.read(&output)) {
        let expected: Single = Half::from_bits(bits).convert(&mut false).value;
        let same = expected.to_bits() == actual.to_bits().into();
        assert!(same || expected.is_nan() && actual.is_nan(), "{bits:x} gave {actual}");
    }
}

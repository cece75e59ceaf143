use super::sweep::{Case, case, real, real_bits, sweep};
use crate::support::run;
use lanecl::builtins::Scalar;
use lanecl::builtins::types::FLOATS;

fn cases(scalar: Scalar, width: usize) -> Vec<Case> {
    let (truth, result) = match (width, scalar) {
        (1, _) => (1, Scalar::Int),
        (_, Scalar::Half) => (u64::MAX, Scalar::Short),
        (_, Scalar::Float) => (u64::MAX, Scalar::Int),
        _ => (u64::MAX, Scalar::Long),
    };
    let relation = |expression: &str, holds: fn(f64, f64) -> bool| {
        case(expression, result, move |[a, b, _]| {
            truth * u64::from(holds(real(scalar, a), real(scalar, b)))
        })
    };
    let function = |expression: &str, expected: fn(f64, f64) -> f64| {
        case(expression, scalar, move |[a, b, _]| {
            real_bits(scalar, expected(real(scalar, a), real(scalar, b)))
        })
    };
    vec![
        function("a + b", |a, b| a + b),
        function("a * b", |a, b| a * b),
        function("-a / b", |a, b| -a / b),
        relation("isequal(a, b)", |a, b| a == b),
        relation("isnotequal(a, b)", |a, b| a != b),
        relation("isless(a, b)", |a, b| a < b),
        relation("islessequal(a, b)", |a, b| a <= b),
        relation("isgreater(a, b)", |a, b| a > b),
        relation("isgreaterequal(a, b)", |a, b| a >= b),
        relation("islessgreater(a, b)", |a, b| {
            a.partial_cmp(&b).is_some_and(|order| order.is_ne())
        }),
        relation("isordered(a, b)", |a, b| !a.is_nan() && !b.is_nan()),
        relation("isunordered(a, b)", |a, b| a.is_nan() || b.is_nan()),
        relation("isfinite(a)", |a, _| a.is_finite()),
        relation("isinf(a)", |a, _| a.is_infinite()),
        relation("isnan(a)", |a, _| a.is_nan()),
        case("signbit(a)", result, move |[a, ..]| truth * (a >> (scalar.bits() - 1))),
        case("isnormal(a)", result, move |[a, ..]| match scalar {
            Scalar::Half => truth * u64::from((1..31).contains(&(a >> 10 & 31))),
            Scalar::Float => truth * u64::from(f32::from_bits(a as u32).is_normal()),
            _ => truth * u64::from(f64::from_bits(a).is_normal()),
        }),
        case("bitselect(a, b, c)", scalar, |[a, b, c]| a & !c | b & c),
        function("select(a, b, isless(a, b))", |a, b| if a < b { b } else { a }),
        function("min(a, b)", |a, b| if b < a { b } else { a }),
        function("max(a, b)", |a, b| if a < b { b } else { a }),
        function("clamp(a, -2, 3)", |a, _| if a.is_nan() { -2.0 } else { a.clamp(-2.0, 3.0) }),
        function("step(a, b)", |a, b| if b < a { 0.0 } else { 1.0 }),
        function("sign(a)", |a, _| match a {
            0.0 => a,
            _ if a.is_nan() => 0.0,
            _ => a.signum(),
        }),
    ]
}

#[test]
fn relations_and_choices_are_exact() {
    for &scalar in FLOATS {
        for width in [1, 3, 8] {
            sweep(scalar, width, &cases(scalar, width));
        }
    }
}

/// The four components of an expression of `p` and `q`, computed in this scalar.
fn evaluate(scalar: Scalar, expression: &str, operands: &[[[f64; 4]; 2]]) -> Vec<[f64; 4]> {
    let source = format!(
        "typedef {0}4 V; kernel void k(global double4 *v) {{
            v += 2 * get_global_id(0);
            V p = convert_{0}4(v[0]), q = convert_{0}4(v[1]);
            *v = convert_double4((V)({expression}));
        }}",
        scalar.name()
    );
    run(&source, "", operands, operands.len()).into_iter().map(|[result, _]| result).collect()
}

fn assert_close(scalar: Scalar, actual: [f64; 4], expected: [f64; 4]) {
    let epsilon = real(scalar, real_bits(scalar, 1.0) + 1) - 1.0;
    let close = |(a, e): (&f64, f64)| *a == e || (a - e).abs() <= 2.0 * epsilon * e.abs();
    assert!(actual.iter().zip(expected).all(close), "{scalar:?}: {actual:?} is not {expected:?}");
}

#[test]
fn arithmetic_functions_give_known_values() {
    let operands = [[[1.0, 2.0, 2.0, 4.0], [3.0, -4.0, 5.0, 0.25]]];
    let third = 1.0 / 3.0;
    let known = [
        ("dot(p.x, q.x), dot(p.xy, q.xy), dot(p.xyz, q.xyz), dot(p, q)", [3.0, -5.0, 5.0, 6.0]),
        ("cross(p, q)", [18.0, 1.0, -10.0, 0.0]),
        ("length(q.y), length(q.xy), length(p.xyz), length(p)", [4.0, 5.0, 3.0, 5.0]),
        ("distance(p.xyz, q.xyz), distance(p.x, q.x), normalize(q.xy)", [7.0, 2.0, 0.6, -0.8]),
        ("normalize(p.xyz), normalize(q.y)", [third, 2.0 * third, 2.0 * third, -1.0]),
        ("mix(p, q, q.w)", [1.5, 0.5, 2.75, 3.0625]),
        ("smoothstep(p.x, q.z, q)", [0.5, 0.0, 1.0, 0.0]),
        (
            "degrees(p.xy), radians(q.xy)",
            [1f64.to_degrees(), 2f64.to_degrees(), 3f64.to_radians(), -4f64.to_radians()],
        ),
    ];
    for &scalar in FLOATS {
        for (expression, expected) in known {
            assert_close(scalar, evaluate(scalar, expression, &operands)[0], expected);
        }
    }
    let fast = "fast_length(p), fast_distance(p.xyz, q.xyz), fast_normalize(q.xy)";
    assert_close(Scalar::Float, evaluate(Scalar::Float, fast, &operands)[0], [5.0, 7.0, 0.6, -0.8]);
}

#[test]
fn lengths_survive_the_ends_of_the_range() {
    for (scalar, exponents) in [(Scalar::Float, -149..126), (Scalar::Double, -1074..1022)] {
        let scales: Vec<_> = exponents.map(|exponent| libm::ldexp(1.0, exponent)).collect();
        let operands: Vec<_> = scales.iter().map(|s| [[s * 3.0, 0.0, s * -4.0, 0.0]; 2]).collect();
        let results = evaluate(scalar, "normalize(p.xyz), length(p)", &operands);
        for (scale, actual) in scales.iter().zip(results) {
            assert_close(scalar, actual, [0.6, 0.0, -0.8, 5.0 * scale]);
        }
        let special = [[[0.0; 4]; 2], [[f64::INFINITY, 7.0, f64::NEG_INFINITY, 0.0]; 2]];
        let (results, half) =
            (evaluate(scalar, "normalize(p.xyz), length(p)", &special), 0.5f64.sqrt());
        assert_eq!(results[0], [0.0; 4]);
        assert_close(scalar, results[1], [half, 0.0, -half, f64::INFINITY]);
    }
}

//! The math built-ins, each within the bound in its row.

mod inputs;
mod reference;

use super::sweep::{real, real_bits};
use crate::support::run;
use lanecl::builtins::Scalar;
use lanecl::builtins::math::ROWS;
use lanecl::builtins::table::Builtin;

const RANDOM_CASES: usize = 6000;

/// Values of every type travel as `f64`, which holds them exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Half,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug)]
struct Operands {
    x: f64,
    y: f64,
    z: f64,
    n: i32,
}

impl Format {
    const WIDE: [Self; 2] = [Self::Float, Self::Double];

    fn choose<T: Copy>(self, half: T, float: T, double: T) -> T {
        [half, float, double][self as usize]
    }

    fn scalar(self) -> Scalar {
        self.choose(Scalar::Half, Scalar::Float, Scalar::Double)
    }

    fn fraction_bits(self) -> i32 {
        self.choose(10, 23, 52)
    }

    fn max_exponent(self) -> i32 {
        self.choose(15, 127, 1023)
    }

    fn smallest_normal(self) -> f64 {
        libm::ldexp(1.0, 1 - self.max_exponent())
    }

    fn round(self, value: f64) -> f64 {
        real(self.scalar(), real_bits(self.scalar(), value))
    }

    fn next_after(self, from: f64, to: f64) -> f64 {
        let (scalar, bits) = (self.scalar(), real_bits(self.scalar(), from));
        match from.partial_cmp(&to) {
            None => f64::NAN,
            Some(order) if order.is_eq() => to,
            _ if from == 0.0 => real(scalar, 1).copysign(to),
            _ => real(scalar, if (from < to) == (from > 0.0) { bits + 1 } else { bits - 1 }),
        }
    }

    /// At most how many ulp `actual` is from the true result, whose nearest double is `expected`.
    fn error(self, actual: f64, expected: f64) -> f64 {
        let same = actual.to_bits() == self.round(expected).to_bits();
        if same || (actual.is_nan() && expected.is_nan()) {
            return 0.0;
        }
        if expected == 0.0 && actual == 0.0 || !expected.is_finite() || actual.is_nan() {
            return f64::INFINITY;
        }
        // Around a power of two, the ulp is that of the side which `actual` is on.
        let size = actual.abs().clamp(expected.abs().next_down(), expected.abs());
        let exponent = libm::ilogb(size.max(self.smallest_normal()));
        let in_ulp = |value| libm::ldexp(value, self.fraction_bits() - exponent);
        // An overflow counts as the first number past the largest.
        let limit = libm::ldexp(1.0, self.max_exponent() + 1 + self.fraction_bits() - exponent);
        let distance = (in_ulp(actual).clamp(-limit, limit) - in_ulp(expected)).abs();
        // Being the wrong neighbour is more than half an ulp, even at a tie.
        distance.max(0.5f64.next_up()) + self.choose(0.0, 0.0, 0.5)
    }
}

/// Runs a row's first signature on `width` cases at a time, and gives its one or two results.
fn evaluate(
    row: &Builtin,
    format: Format,
    width: usize,
    options: &str,
    cases: &[Operands],
) -> Vec<[f64; 2]> {
    let parameters = row.signatures.split(['(', ')']).nth(1).unwrap();
    let argument = |(parameter, value)| match parameter {
        "T" => value,
        "intN" => "n",
        "U" => "AS_UNSIGNED(x)",
        _ => "&second",
    };
    let arguments: Vec<_> = parameters.split(',').zip(["x", "y", "z"]).map(argument).collect();
    let suffix = if width == 1 { String::new() } else { width.to_string() };
    let (scalar, unsigned) = (format.scalar().name(), format.choose("ushort", "uint", "ulong"));
    let second = if parameters.ends_with("*intN") { "int" } else { scalar };
    let gather =
        |field| (0..width).map(|i| format!("c[{i}].{field}")).collect::<Vec<_>>().join(",");
    let [x, y, z, n] = ["x", "y", "z", "w"].map(gather);
    let scatter: String = (0..width)
        .map(|i| {
            let lane = if width == 1 { String::new() } else { format!(".s{i}") };
            format!("c[{i}].x = first{lane}; c[{i}].y = second{lane};")
        })
        .collect();
    let (name, arguments) = (row.name, arguments.join(", "));
    let source = format!(
        "#define T {scalar}{suffix}
        #define AS_UNSIGNED as_{unsigned}{suffix}
        kernel void k(global double4* c) {{
            c += {width} * get_global_id(0);
            T x = (T)({x}), y = (T)({y}), z = (T)({z});
            int{suffix} n = (int{suffix})({n});
            {second}{suffix} second = 0;
            double{suffix} first = convert_double{suffix}({name}({arguments}));
            {scatter}
        }}"
    );
    let table: Vec<_> = cases.iter().map(|case| [case.x, case.y, case.z, case.n.into()]).collect();
    let table = run(&source, options, &table, cases.len() / width);
    table[..cases.len() / width * width].iter().map(|case| [case[0], case[1]]).collect()
}

/// Whether the specification, or our own bound for a prefixed function, leaves this result open.
fn is_unspecified(row: &Builtin, case: Operands, expected: f64) -> bool {
    match row.name.split_once('_') {
        Some(("native", "sin" | "cos" | "tan")) => case.x.abs() > 262_144.0,
        Some((_, "exp" | "exp2" | "exp10") | ("native", "powr")) => {
            expected.abs() < 1.001 * 2f64.powi(-126)
        }
        Some(_) => false,
        None => {
            let compares = matches!(row.name, "fmin" | "fmax" | "minmag" | "maxmag");
            compares && case.x == 0.0 && case.y == 0.0
        }
    }
}

/// The worst case of a function that exceeds its bound.
fn excess(row: &Builtin, format: Format, width: usize, cases: &[Operands]) -> Option<String> {
    // Rounding a float's result adds half an ulp, and leaves little of its error.
    let bound = f64::from(row.ulp?).min(format.choose(0.51, f64::MAX, f64::MAX));
    let name = row.name.trim_start_matches("native_").trim_start_matches("half_");
    let results = evaluate(row, format, width, "", cases);
    let judged = cases.iter().zip(results).filter_map(|(&case, actual)| {
        let expected = reference::results(name, format, case);
        let mut error = format.error(actual[0], expected[0]);
        // Integers pass through unrounded.
        if name == "ilogb" {
            error = (actual[0] - expected[0]).abs();
        }
        error = error.max(format.error(actual[1], expected[1]));
        (!is_unspecified(row, case, expected[0])).then_some((error, case, actual, expected))
    });
    let (error, case, actual, expected) = judged.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (error > bound).then(|| {
        let name = row.name;
        format!("{name} of {format:?} {case:?}: {actual:?}, not {expected:?}; {error:.1} ulp")
    })
}

fn check_all(format: Format, width: usize, random_cases: usize) {
    let cases = inputs::operands(format, random_cases);
    let rows = ROWS.iter().filter(|row| row.scalars.contains(&format.scalar()));
    let failures: Vec<_> = rows.filter_map(|row| excess(row, format, width, &cases)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn row(name: &str) -> &'static Builtin {
    ROWS.iter().find(|row| row.name == name).unwrap()
}

fn apply(name: &str, format: Format, options: &str, pairs: &[(f64, f64)]) -> Vec<[f64; 2]> {
    let cases: Vec<_> = pairs.iter().map(|&(x, y)| Operands { x, y, z: 0.0, n: 0 }).collect();
    evaluate(row(name), format, 1, options, &cases)
}

#[test]
fn half_functions_are_all_but_correctly_rounded() {
    check_all(Format::Half, 1, RANDOM_CASES / 3);
}

#[test]
fn float_functions_keep_their_bounds() {
    check_all(Format::Float, 1, RANDOM_CASES);
}

#[test]
fn double_functions_keep_their_bounds() {
    check_all(Format::Double, 1, RANDOM_CASES);
}

#[test]
fn vector_functions_keep_their_bounds() {
    check_all(Format::Float, 3, 300);
    check_all(Format::Double, 2, 300);
    for name in ["sincos", "modf", "fract", "frexp", "ldexp", "nextafter"] {
        let cases = inputs::operands(Format::Half, 300);
        assert_eq!(excess(row(name), Format::Half, 4, &cases), None);
    }
}

/// Programs convert these results to integers or compare them, so being close is not enough.
#[test]
fn results_that_people_expect_to_be_exact_are() {
    for format in Format::WIDE {
        let check = |name: &str, cases: Vec<((f64, f64), f64)>| {
            let (pairs, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
            let actual: Vec<_> = apply(name, format, "", &pairs).iter().map(|r| r[0]).collect();
            assert_eq!(actual, expected, "{name} of {format:?}");
        };
        let lowest = 1 - format.max_exponent() - format.fraction_bits();
        let twos = (lowest..=format.max_exponent()).map(|n| (libm::ldexp(1.0, n), f64::from(n)));
        check("log2", twos.clone().map(|(power, n)| ((power, 0.0), n)).collect());
        check("exp2", twos.map(|(power, n)| ((n, 0.0), power)).collect());
        let tens = (0..=10).map(|n| (10u64.pow(n) as f64, f64::from(n)));
        check("log10", tens.clone().map(|(power, n)| ((power, 0.0), n)).collect());
        check("exp10", tens.map(|(power, n)| ((n, 0.0), power)).collect());
        let small = (1..=25u32).flat_map(|base| (0..=5).map(move |n| (base, n)));
        check("pow", small.map(|(b, n)| ((b.into(), n.into()), b.pow(n).into())).collect());
        check("cbrt", (-99..99).map(|n| ((f64::from(n * n * n), 0.0), n.into())).collect());
        for name in ["exp", "cos", "cosh", "cospi", "erfc"] {
            check(name, vec![((0.0, 0.0), 1.0)]);
        }
        let far = f64::INFINITY;
        check("atan2pi", vec![((far, far), 0.25), ((1.0, 0.0), 0.5), ((far, -far), 0.75)]);
    }
}

#[test]
fn constant_exponents_keep_the_bound() {
    let exponents = [-6.0, -1.0, 0.5, 1.0, 3.0, 7.0, 12.0];
    for format in Format::WIDE {
        let calls = exponents.map(|y| format!("pow(x, ({}){y})", format.scalar().name())).join(",");
        let source = format!(
            "kernel void k(global double8 *v) {{
                {} x = v[get_global_id(0)].s0;
                v[get_global_id(0)] = (double8)({calls}, pown(x, -3));
            }}",
            format.scalar().name()
        );
        let table: Vec<_> = inputs::operands(format, 2000).iter().map(|case| [case.x; 8]).collect();
        for ([x, ..], results) in table.iter().zip(run(&source, "", &table, table.len())) {
            for (y, actual) in exponents.into_iter().chain([-3.0]).zip(results) {
                assert!(format.error(actual, core_math::pow(*x, y)) <= 12.0, "{x}^{y}: {actual}");
            }
        }
    }
}

#[test]
fn lgamma_gives_the_logarithm_and_sign_of_gamma() {
    let cases = [(0.5, 1.0), (30.0, 1.0), (-0.5, -1.0), (-1.5, 1.0), (-2.25, -1.0)];
    let floats: Vec<_> = inputs::operands(Format::Float, 2000).iter().map(|c| (c.x, 0.0)).collect();
    for (&(x, _), [actual, _]) in floats.iter().zip(apply("lgamma", Format::Float, "", &floats)) {
        assert!(Format::Float.error(actual, core_math::lgamma(x)) < 4.0, "{x}: {actual}");
    }
    for format in Format::WIDE {
        for ((x, sign), actual) in cases.into_iter().zip(apply("lgamma_r", format, "", &cases)) {
            assert!(format.error(actual[0], core_math::lgamma(x)) < 16.0, "{x}: {actual:?}");
            assert_eq!(actual[1], sign, "{x}");
        }
        let poles = apply("lgamma_r", format, "", &[(0.0, 0.0), (-3.0, 0.0)]);
        assert_eq!(poles, [[f64::INFINITY, 0.0]; 2]);
    }
}

#[test]
fn relaxed_exponentials_keep_the_relaxed_bound() {
    let pairs: Vec<_> = (-2400..2400).map(|i| (f64::from(i as f32 / 65.0), 0.0)).collect();
    for name in ["exp", "exp2", "exp10"] {
        let results = apply(name, Format::Float, "-cl-fast-relaxed-math", &pairs);
        for (&(x, _), [actual, _]) in pairs.iter().zip(results) {
            let case = Operands { x, y: 0.0, z: 0.0, n: 0 };
            let [expected, _] = reference::results(name, Format::Float, case);
            let bound = 3.0 + (2.0 * x).abs().floor();
            assert!(Format::Float.error(actual, expected) <= bound, "{name}({x}) is {actual}");
        }
    }
}

#[test]
fn a_scalar_operand_serves_every_component() {
    let source = "kernel void k(global float4* v) {
        v[1] = fmax(v[0], 2.5f) + fmin(v[0], NAN);
        v[2] = ldexp(v[0], 3);
        v[3] = mad(v[0], v[0], v[0]);
    }";
    let expected = [[3.5, 4.5, 6.0, 8.0], [8.0, 16.0, 24.0, 32.0], [2.0, 6.0, 12.0, 20.0]];
    assert_eq!(run(source, "", &[[1f32, 2.0, 3.0, 4.0]; 4], 1)[1..], expected);
}

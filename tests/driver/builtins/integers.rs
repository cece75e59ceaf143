use super::sweep::{Case, case, integer, saturated, sweep};
use crate::support::run;
use lanecl::builtins::Scalar;
use lanecl::builtins::types::INTEGERS;

fn cases(scalar: Scalar, width: usize) -> Vec<Case> {
    let (bits, index) = (scalar.bits(), INTEGERS.iter().position(|&s| s == scalar).unwrap());
    let unsigned = INTEGERS[index | 1];
    let exact = |expression: &str, result, expected: fn(i128, i128, i128) -> i128| {
        case(expression, result, move |operands| {
            let [a, b, c] = operands.map(|bits| integer(scalar, bits));
            expected(a, b, c) as u64
        })
    };
    let saturating = |expression: &str, expected: fn(i128, i128, i128) -> i128| {
        case(expression, scalar, move |operands| {
            let [a, b, c] = operands.map(|bits| integer(scalar, bits));
            saturated(scalar, expected(a, b, c))
        })
    };
    let high = move |a, b| (integer(scalar, a).wrapping_mul(integer(scalar, b)) >> bits) as u64;
    let mut cases = vec![
        exact("abs(a)", unsigned, |a, _, _| a.abs()),
        exact("abs_diff(a, b)", unsigned, |a, b, _| (a - b).abs()),
        exact("hadd(a, b)", scalar, |a, b, _| (a + b) >> 1),
        exact("rhadd(a, b)", scalar, |a, b, _| (a + b + 1) >> 1),
        exact("min(a, b)", scalar, |a, b, _| a.min(b)),
        exact("max(a, 3)", scalar, |a, _, _| a.max(3)),
        exact("clamp(a, min(b, c), max(b, c))", scalar, |a, b, c| a.clamp(b.min(c), b.max(c))),
        exact("bitselect(a, b, c)", scalar, |a, b, c| a & !c | b & c),
        saturating("add_sat(a, b)", |a, b, _| a + b),
        saturating("sub_sat(a, b)", |a, b, _| a - b),
        saturating("mad_sat(a, b, c)", |a, b, c| a.saturating_mul(b).saturating_add(c)),
        case("mul_hi(a, b)", scalar, move |[a, b, _]| high(a, b)),
        case("mad_hi(a, b, c)", scalar, move |[a, b, c]| high(a, b).wrapping_add(c)),
        case("clz(a)", scalar, move |[a, ..]| (a.leading_zeros() + bits - 64).into()),
        case("ctz(a)", scalar, move |[a, ..]| a.trailing_zeros().min(bits).into()),
        case("bit_reverse(a)", scalar, move |[a, ..]| a.reverse_bits() >> (64 - bits)),
        case("popcount(a)", scalar, |[a, ..]| a.count_ones().into()),
        case("rotate(a, b)", scalar, move |[a, b, _]| {
            let shifted = u128::from(a) << (b % u64::from(bits));
            (shifted | shifted >> bits) as u64
        }),
        case("select(a, b, c)", scalar, move |[a, b, c]| {
            if c >> if width == 1 { 0 } else { bits - 1 } != 0 { b } else { a }
        }),
    ];
    for (offset, count) in [(0, 0), (0, bits), (bits, 0), (3, 4), (bits - 5, 5)] {
        let field = move |a: u64| u128::from(a) >> offset & ((1 << count) - 1);
        let signed =
            move |a| ((field(a) << 1 << (127 - count)) as i128 >> 1 >> (127 - count)) as u64;
        // The compiler cannot tell that the last term is 0.
        let place = format!("{offset}, {count} + (in == 0)");
        cases.extend([
            case(format!("bitfield_extract_unsigned(a, {place})"), unsigned, move |[a, ..]| {
                field(a) as u64
            }),
            case(
                format!("bitfield_extract_signed(a, {place})"),
                INTEGERS[index & !1],
                move |[a, ..]| signed(a),
            ),
            case(format!("bitfield_insert(a, b, {place})"), scalar, move |[a, b, _]| {
                a ^ ((field(a) ^ u128::from(b) & ((1 << count) - 1)) << offset) as u64
            }),
        ]);
    }
    if bits < 64 {
        let expression = format!("upsample(a, as_{}#(b))", unsigned.name());
        cases.push(case(expression, INTEGERS[index + 2], move |[a, b, _]| a << bits | b));
    }
    if bits == 32 {
        cases.push(exact("mad24(a >> 8, b >> 8, c)", scalar, |a, b, c| (a >> 8) * (b >> 8) + c));
        cases.push(exact("mul24(a >> 8, b >> 8)", scalar, |a, b, _| (a >> 8) * (b >> 8)));
    }
    cases
}

#[test]
fn integer_functions_match_exact_arithmetic() {
    for (&scalar, vector) in INTEGERS.iter().zip([16, 3, 2, 8, 4, 16, 3, 8]) {
        for width in [1, vector] {
            sweep(scalar, width, &cases(scalar, width));
        }
    }
}

#[test]
fn dot_products_of_bytes_are_exact() {
    use Scalar::{Char, Int, UChar, UInt};
    let mut cases = Vec::new();
    for (letters, x, y, result) in [
        ("uu", UChar, UChar, UInt),
        ("ss", Char, Char, Int),
        ("us", UChar, Char, Int),
        ("su", Char, UChar, Int),
    ] {
        let dot = move |a: u64, b: u64| -> i128 {
            let bytes = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
            bytes.map(|(a, b)| integer(x, a.into()) * integer(y, b.into())).sum()
        };
        let packed = format!("_4x8packed_{letters}_{}(a, b", result.name());
        for operands in [packed, format!("(as_{}4(a), as_{}4(b)", x.name(), y.name())] {
            cases.push(case(format!("dot{operands})"), result, move |[a, b, _]| dot(a, b) as u64));
            cases.push(case(format!("dot_acc_sat{operands}, c)"), result, move |[a, b, c]| {
                saturated(result, dot(a, b) + integer(result, c))
            }));
        }
    }
    sweep(UInt, 1, &cases);
}

#[test]
fn any_and_all_ignore_the_padding_of_three() {
    let source = "kernel void k(global int4 *v) {
        int3 a = as_int3(v[0]), b = as_int3(v[1]);
        v[0] = (int4)(any(a), all(b), any(v[0]), all(v[1]));
        v[1] = (int4)(any(a.x), all(b.x), any((char16)(-1)), all((long2)(-1, 1)));
    }";
    let results = run(source, "", &[[1, 2, 3, -1], [-1, -2, -3, 0]], 1);
    assert_eq!(results, [[0, 1, 1, 0], [0, 1, 1, 0]]);
}

#[test]
fn shuffles_use_only_the_low_bits_of_their_indices() {
    let source = "kernel void k(global uint8 *v) {
        uint8 x = v[0], mask = v[1];
        v[0] = shuffle(x.lo, mask);
        v[1] = shuffle2(x, x + 8, mask);
        v[2] = (uint8)(shuffle2(x.lo, x.hi, (uint2)(15, 1)), shuffle(x, mask.s01), x.lo);
    }";
    let (x, mask) = ([10, 11, 12, 13, 14, 15, 16, 17], [3, 6, 9, 12, 15, 18, 0, u32::MAX]);
    let results = run(source, "", &[x, mask, x], 1);
    assert_eq!(results[..2], [mask.map(|i| 10 + i % 4), mask.map(|i| 10 + i % 16)]);
    assert_eq!(results[2], [17, 11, 13, 16, 10, 11, 12, 13]);
}

#[test]
fn the_compilers_own_functions_are_known() {
    let cases = [
        case("__builtin_bswap64(a)", Scalar::ULong, |[a, ..]| a.swap_bytes()),
        case("__builtin_bswap32(a)", Scalar::UInt, |[a, ..]| (a as u32).swap_bytes().into()),
        case("__builtin_bswap16(a)", Scalar::UShort, |[a, ..]| (a as u16).swap_bytes().into()),
        case("__builtin_rotateright64(a, b)", Scalar::ULong, |[a, b, _]| a.rotate_right(b as u32)),
        case("__builtin_clz(a | 1)", Scalar::Int, |[a, ..]| (a as u32 | 1).leading_zeros().into()),
        case("__builtin_popcountll(a)", Scalar::Int, |[a, ..]| a.count_ones().into()),
        case("__builtin_expect(a, 0)", Scalar::Long, |[a, ..]| a),
    ];
    sweep(Scalar::ULong, 1, &cases);
}

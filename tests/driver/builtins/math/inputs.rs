//! Operands that reach the special values, boundaries and hard cases of the math functions.

use super::{Format, Operands, real};
use fastrand::Rng;
use std::f64::consts::FRAC_PI_2;

fn specials(format: Format) -> Vec<f64> {
    let largest = format.next_after(f64::INFINITY, 0.0);
    let mut values = vec![0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 10.0, 1e-30, 1e30];
    values.extend([0.0, format.smallest_normal(), largest, f64::INFINITY, f64::NAN]);
    for edge in [0.0, format.smallest_normal(), 0.5, 1.0, 2f64.powi(format.fraction_bits())] {
        values.extend([format.next_after(edge, -1.0), format.next_after(edge, largest)]);
    }
    values.into_iter().flat_map(|value| [value, -value]).map(|value| format.round(value)).collect()
}

fn random(format: Format, rng: &mut Rng) -> f64 {
    let unit = 2.0 * rng.f64() - 1.0;
    let range = f64::from(format.max_exponent());
    format.round(match rng.u8(..9) {
        0 => real(format.scalar(), rng.u64(..) >> (64 - format.scalar().bits())),
        1 => unit,
        2 => 4.0 * unit,
        3 => 30.0 * unit,
        4 => 1.2 * range * unit,
        5 => unit * 2f64.powi(rng.i32(-70..70)),
        6 => 1.0 + unit * 2f64.powi(-rng.i32(0..format.fraction_bits())),
        7 => FRAC_PI_2 * (unit * 2f64.powi(rng.i32(0..44))).round(),
        _ => (64.0 * unit).round() / 4.0,
    })
}

/// Every pair of special values, and `count` random cases.
pub fn operands(format: Format, count: usize) -> Vec<Operands> {
    const INTEGERS: [i32; 11] = [0, 1, -1, 2, -2, 3, -3, 150, -1075, i32::MAX, i32::MIN];
    let specials = specials(format);
    let pairs = specials.iter().flat_map(|&x| specials.iter().map(move |&y| (x, y)));
    let mut cases: Vec<_> =
        pairs.zip(INTEGERS.iter().cycle()).map(|((x, y), &n)| Operands { x, y, z: x, n }).collect();
    let rng = &mut Rng::with_seed(1);
    for _ in 0..count {
        let [x, mut y, z] = [(); 3].map(|()| random(format, rng));
        let mut n = rng.i32(-20..20);
        if rng.bool() {
            // Powers err most where the result is far from 1 but still in range.
            let power = f64::from(format.max_exponent()) * (2.2 * rng.f64() - 1.1);
            y = format.round(power / x.abs().log2());
            n = y as i32;
        }
        cases.push(Operands { x, y, z, n });
    }
    cases
}

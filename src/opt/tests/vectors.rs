//! Moving lanes about, and splitting vectors.

use super::{check, folds, text};
use crate::ir::Op;
use crate::opt;

#[test]
fn lanes_are_traced_to_their_source() {
    let vector = "v0: f32x4";
    folds(
        vector,
        "v1 = shuffle.3.2.1.0 v0, v0; v2 = shuffle.3.2.1.0 v1, v1; return v2",
        "return v0",
    );
    folds(
        vector,
        "v1 = extract.2 v0; v2 = extract.0 v0; v3 = build v1, v2; return v3",
        "v1 = shuffle.2.0 v0, v0; return v1",
    );
}

#[test]
fn vectors_become_scalars() {
    check(
        opt::scalarise,
        "b0(v0: i64): v1: f32x2 = load.global v0; v2 = fmul v1, [2.0 3.0]; v3 = extract.1 v2; return v3",
        "b0(v0: i64): v1 = ptradd v0, 4; v2: f32 = load.global v1; v3 = fmul v2, 3.0; return v3",
    );
}

/// The components that the multiplications work on, in order, with so many vectors live at once.
fn order_of_components(live: u32) -> Vec<u64> {
    let factors: Vec<_> = (0..16).map(|lane| format!("{}.0", lane + 2)).collect();
    let mut source = "b0(v0: i64): v1: f32x16 = load.global v0".to_owned();
    for last in 1..=live {
        source += &format!("; v{} = fmul v{last}, [{}]", last + 1, factors.join(" "));
    }
    for step in 1..live {
        source += &format!("; v{} = fadd v{}, v{}", live + step + 1, live + step, step + 1);
    }
    let mut func = text::parse(&format!("{source}; store.global v0, v{}; return", 2 * live));
    opt::scalarise(&mut func);
    let products = func[func.entry].insts.iter().filter(|&&inst| func[inst].op == Op::FMul);
    let factor = |&inst: &crate::ir::Value| func.as_const(func[inst].args[1]).unwrap();
    products.map(|inst| f32::from_bits(factor(inst) as u32) as u64 - 2).collect()
}

#[test]
fn components_take_turns_only_if_they_would_not_fit_in_the_registers() {
    assert_eq!(order_of_components(2), Vec::from_iter(0..16).repeat(2));
    let turns = [0..4, 4..8, 8..12, 12..16].map(|batch| Vec::from_iter(batch).repeat(8));
    assert_eq!(order_of_components(8), turns.concat());
}

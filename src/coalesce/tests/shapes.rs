//! How values differ between the lanes of a pack.

use super::analysis::{Analysis, Start};
use super::flow::Order;
use super::tile::Tile;
use super::*;
use crate::ir::Exit;

/// What each of eight lanes adds to the first one's `v20`, unless that is a vector. The first
/// lane's id has `zeros` low bits that are zero.
fn offsets(definition: &str, zeros: u32) -> Option<Vec<i64>> {
    let func = bound(&format!("{definition}; return v20"));
    let order = Order::new(&func);
    let tile = Tile { pack: [8, 1], ..Tile::ONE };
    let start = Start { local_zeros: [zeros; 3], ..Start::default() };
    let analysis = Analysis::of_tile(&func, &order, tile, start, &[]);
    let Exit::Return(Some(value)) = func[*order.blocks.last()?].exit else { unreachable!() };
    Some(analysis.shapes.offsets(analysis.shape(&func, value).offsets?).to_vec())
}

#[test]
fn sums_and_constant_factors_keep_a_stride() {
    let stride = |step: i64| Some((0..8).map(|lane| lane * step).collect());
    assert_eq!(offsets("v21 = mul v10, 3; v20 = add v21, v0", 0), stride(3));
    assert_eq!(offsets("v20 = sub v0, v10", 0), stride(-1));
    assert_eq!(offsets("v21 = add v10, v0; v20 = sub v21, v10", 0), stride(0));
    assert_eq!(offsets("v20 = mul v10, v0", 3), None);
    assert_eq!(offsets("v20: i64 = load.local v11", 3), None);
}

#[test]
fn bit_operations_keep_offsets_only_from_an_aligned_start() {
    for (definition, expected) in [
        ("v20 = and v10, 3", [0, 1, 2, 3, 0, 1, 2, 3]),
        ("v20 = shru v10, 1", [0, 0, 1, 1, 2, 2, 3, 3]),
        ("v20 = xor v10, 1", [0, -1, 2, 1, 4, 3, 6, 5]),
    ] {
        assert_eq!(offsets(definition, 3), Some(expected.into()), "{definition}");
        assert_eq!(offsets(definition, 0), None, "{definition}");
    }
}

#[test]
fn an_extension_loses_a_stride_that_may_wrap_inside_the_pack() {
    let extend =
        |addend| format!("v21 = add v10, {addend}; v22: i8 = narrow v21; v20: i64 = zext v22");
    assert_eq!(offsets(&extend(16), 3), Some((0..8).collect()));
    assert_eq!(offsets(&extend(3), 3), None);
}

#[test]
fn a_comparison_is_uniform_if_its_bound_cannot_fall_inside_the_pack() {
    assert_eq!(offsets("v20 = icmp.ltu v10, 24", 3), Some(vec![0; 8]));
    assert_eq!(offsets("v20 = icmp.ltu v10, 20", 3), None);
    assert_eq!(offsets("v20 = icmp.leu v10, 24", 3), None);
}

#[test]
fn a_loop_keeps_the_stride_of_its_counter() {
    let body = "jump b1(v10)
        b1(v20: i64): v21 = add v20, v0; v22: i32 = load.local v1; v23 = icmp.eq v22, 0
                      branch v23, b1(v21), b2
        b2: ";
    assert_eq!(offsets(body, 3), Some((0..8).collect()));
}

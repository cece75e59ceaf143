//! The shapes that LLVM gives loops and indices.

use super::{check, check_unchanged, folds, stays};
use crate::opt::canonical::shape_loops;
use crate::opt::exits::{hoist_escaping_invariants, postpone_counter_tests};

#[test]
fn a_counters_test_waits_a_trip_if_the_loop_has_no_effect() {
    let trip = "v3 = fcmp.lt v2, 4.0; v4 = fmul v2, v2; v5 = add v1, 1; v6 = icmp.lts v5, 9";
    let rotated = |effect| {
        format!(
            "b0(v0: f32): jump b1(0:i32, v0)
             b1(v1: i32, v2: f32): {trip}; {effect} v7 = and v3, v6; v8 = select v3, 9:i32, v1
             branch v7, b1(v5, v4), b2
             b2: return v8"
        )
    };
    let postponed = format!(
        "b0(v0: f32): jump b1(0:i32, v0, true, 0:i32)
         b1(v1: i32, v2: f32, v9: bool, v10: i32): {trip}; v8 = select v9, v1, v10; v7 = and v3, v9
         branch v7, b1(v5, v4, v6, 9:i32), b2
         b2: return v8"
    );
    check(postpone_counter_tests, &rotated(""), &postponed);
    check_unchanged(postpone_counter_tests, &rotated("store.global 8:i64, v1;"));
}

#[test]
fn an_invariant_leaves_its_loop_if_it_is_used_after_it() {
    let trip = "v4 = xor v0, 1; store.global v0, v4; v5 = add v1, v3; v6 = icmp.lts v5, 9";
    let end = "branch v6, b1(v5), b2\nb2: return v3";
    check(
        |func| shape_loops(func).map(|flow| hoist_escaping_invariants(func, &flow)),
        &format!(
            "b0(v0: i64): jump b1(v0)\nb1(v1: i64): v2 = mul v0, v0; v3 = add v2, 5; {trip}; {end}"
        ),
        &format!(
            "b0(v0: i64): v2 = mul v0, v0; v3 = add v2, 5; jump b1(v0)\nb1(v1: i64): {trip}; {end}"
        ),
    );
}

#[test]
fn shifts_up_and_down_by_a_word_are_an_extension() {
    let extension = "v1: i32 = narrow v0; v2: i64 = sext v1; return v2";
    folds("v0: i64", "v1 = shl v0, 32; v2 = shrs v1, 32; return v2", extension);
    folds(
        "v0: i64",
        "v1 = shl v0, 33; v2 = add v1, 4294967296; v3 = shrs v2, 30; return v3",
        "v1: i32 = narrow v0; v2 = shl v1, 1; v3 = add v2, 1; v4: i64 = sext v3; v5 = shl v4, 2; return v5",
    );
    stays("v0: i64", "v1 = shl v0, 31; v2 = shrs v1, 31; return v2");
}

//! Unrolling, hoisting and the canonical shape.

use super::{check_with, text};
use crate::ir::Function;
use crate::opt::{self, Context, hoist, unroll};

fn unroll(func: &mut Function, context: &Context) {
    unroll::unroll(func, &mut { unroll::BUDGET });
    opt::simplify(func, context);
}

fn counting_to(bound: &str) -> String {
    format!(
        "b0(v0: i64, v1: i32): jump b1(0:i32)
         b1(v2: i32): v3 = icmp.lts v2, {bound}; branch v3, b2, b3
         b2: store.global.volatile v0, v2; v4 = add v2, 1; jump b1(v4)
         b3: return"
    )
}

#[test]
fn only_a_few_known_trips_are_unrolled() {
    let stores = "store.global.volatile v0, 0:i32; store.global.volatile v0, 1:i32";
    check_with(
        false,
        unroll,
        &counting_to("2"),
        &format!("b0(v0: i64, v1: i32): {stores}; return"),
    );
    for bound in ["1000", "v1"] {
        check_with(false, unroll, &counting_to(bound), &counting_to(bound));
    }
}

/// Adds what is in the second buffer to what is in the first, until the sum is negative.
const ACCUMULATE: &str = "b0(v0: i64, v1: i64): jump b1
    b1: v2: i32 = load.global v1; v3: i32 = load.global v0; v4 = add v3, v2; store.global v0, v4
    v5 = icmp.lts v4, 0; branch v5, b2, b1
    b2: return";

#[test]
fn accesses_leave_a_loop_only_if_the_buffers_are_disjoint() {
    check_with(
        true,
        hoist::hoist_work_item,
        ACCUMULATE,
        "b0(v0: i64, v1: i64): v2: i32 = load.global v1; v3: i32 = load.global v0; jump b1(v3)
         b1(v6: i32): v4 = add v6, v2; v5 = icmp.lts v4, 0; branch v5, b2, b1(v4)
         b2: store.global v0, v4; return",
    );
    check_with(false, hoist::hoist_work_item, ACCUMULATE, ACCUMULATE);
}

#[test]
fn a_load_leaves_a_loop_that_may_not_run_under_a_guard() {
    check_with(
        false,
        hoist::hoist_work_item,
        "b0(v0: i64, v1: i32): jump b1(v1)
         b1(v2: i32): v3 = icmp.lts v2, 99; branch v3, b2, b3
         b2: v4: i32 = load.global v0; v5 = add v2, v4; jump b1(v5)
         b3: return v2",
        "b0(v0: i64, v1: i32): v2 = icmp.lts v1, 99; branch v2, b1, b3(v1)
         b1: v3: i32 = load.global v0; jump b2(v1)
         b2(v4: i32): v5 = add v4, v3; v6 = icmp.lts v5, 99; branch v6, b2(v5), b3(v5)
         b3(v7: i32): return v7",
    );
}

#[test]
fn a_canonical_loop_has_a_latch_and_passes_its_results_out() {
    text::check(
        opt::canonical_loops,
        "b0(v0: i32): jump b1(v0)
         b1(v1: i32): v2 = add v1, 1; v3 = icmp.lts v2, 9; branch v3, b1(v2), b2
         b2: return v2",
        "b0(v0: i32): jump b1(v0)
         b1(v1: i32): v2 = add v1, 1; v3 = icmp.lts v2, 9; branch v3, b2(v2), b3(v2)
         b2(v4: i32): jump b1(v4)
         b3(v5: i32): jump b4
         b4: jump b5(v5)
         b5(v6: i32): return v6",
    );
}

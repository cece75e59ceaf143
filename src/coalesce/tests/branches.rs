//! Which branches stay branches, and which become masks.

use super::analysis::Analysis;
use super::flow::Order;
use super::*;

/// How many branches part the work-items, and for each loop whether it does.
fn parting(body: &str) -> (usize, Vec<bool>) {
    let func = bound(body);
    let order = Order::new(&func);
    let flow = Analysis::of_group(&func, &order).flow;
    let splits = order.blocks.iter().filter(|&&block| flow.routes[block].splits).count();
    (splits, order.loops.all.keys().map(|this| flow.divergent[this]).collect())
}

/// A loop up to `v20`, and then a branch on how far it went.
fn count_up_to(bound: &str) -> (usize, Vec<bool>) {
    parting(&format!(
        "{bound}; jump b1(0:i64)
         b1(v21: i64): v22 = add v21, 1; v23 = icmp.ltu v22, v20; branch v23, b1(v22), b2
         b2: v24 = icmp.eq v22, 5; branch v24, b3, b4
         b3: store.local v11, v22; jump b4
         b4: return"
    ))
}

#[test]
fn a_uniform_loop_parts_no_one() {
    assert_eq!(count_up_to("v20: i64 = load.constant v0"), (0, vec![false]));
}

#[test]
fn a_uniform_counter_varies_after_a_loop_that_lanes_leave_at_different_times() {
    assert_eq!(count_up_to("v20: i64 = load.local v11"), (2, vec![true]));
}

#[test]
fn a_uniform_loop_stays_uniform_under_a_mask_and_around_one() {
    let body = "v20 = icmp.ltu v10, 9; branch v20, b1(0:i64), b4
        b1(v21: i64): v22 = icmp.ltu v10, v21; branch v22, b2, b3
        b2: store.local v11, v21; jump b3
        b3: v23 = add v21, 1; v24 = icmp.ltu v23, 7; branch v24, b1(v23), b4
        b4: return";
    assert_eq!(parting(body), (2, vec![false]));
}

#[test]
fn constants_that_meet_after_a_split_vary() {
    let join = |condition| {
        parting(&format!(
            "v20 = icmp.ltu {condition}, 9; branch v20, b1, b2(2:i32)
             b1: store.local v11, v10; jump b2(1:i32)
             b2(v21: i32): v22 = icmp.eq v21, 1; branch v22, b3, b4
             b3: store.global v11, v10; jump b4
             b4: return"
        ))
    };
    assert_eq!((join("v10").0, join("v0").0), (2, 0));
}

fn store_if(condition: &str) -> Vec<String> {
    let body =
        format!("{condition}; branch v20, b1, b2\n b1: store.global v11, v3; jump b2\n b2: return");
    accesses(&coalesced(&body, &row()).func)
}

#[test]
fn only_a_branch_that_parts_a_pack_needs_a_mask() {
    assert_eq!(store_if("v20 = icmp.eq v3, 7"), ["store i32x16"]);
    assert_eq!(
        store_if("v21: i32 = load.global v12; v20 = icmp.eq v21, 7"),
        ["load i32x16", "maskedstore i32x16"]
    );
}

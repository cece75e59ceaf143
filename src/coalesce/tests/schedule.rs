//! Moving instructions towards their uses.

use crate::coalesce::schedule::{sink_into_branches, sink_to_uses};
use crate::ir::text::check;

#[test]
fn arithmetic_follows_a_branch_to_its_only_user() {
    let text = |before: &str, after: &str, result: &str| {
        format!(
            "b0(v0: bool, v1: i32): {before}; branch v0, b1, b2; b1: {after}; return v2; b2: return {result}"
        )
    };
    let sum = "v2 = add v1, 1";
    check(sink_into_branches, &text(sum, "", "v1"), &text("", sum, "v1"));
    check(sink_into_branches, &text(sum, "", "v2"), &text(sum, "", "v2"));
}

#[test]
fn a_load_waits_for_its_use_unless_a_store_may_change_it() {
    let text = |first: &str, second: &str| {
        format!("b0(v0: i64, v1: i64): {first}; {second}; v3 = add v2, 1; return v3")
    };
    let load = "v2: i32 = load.global.region4 v0";
    let [same, other] = [4, 5].map(|region| format!("store.global.region{region} v1, v1"));
    check(sink_to_uses, &text(load, &other), &text(&other, load));
    check(sink_to_uses, &text(load, &same), &text(load, &same));
}

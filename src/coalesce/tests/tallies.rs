//! Which buffers a kernel only counts in.

use super::*;

fn found(rest: &str) -> Vec<(usize, u32)> {
    let (func, module) =
        kernel(&format!("v20: i32 = atomic.add.global.relaxed.device v11, v3; {rest}; return"));
    crate::coalesce::tallies(&func, &module)
}

#[test]
fn a_buffer_that_is_only_added_to_is_a_tally() {
    assert_eq!(found("store.global v12, v3"), [(0, 4)]);
    assert_eq!(found("v21: i64 = atomic.sub.global.relaxed.device v12, v10"), [(0, 4), (1, 8)]);
}

#[test]
fn any_way_to_see_the_counts_rules_that_out() {
    for rest in [
        "store.global v12, v20",
        "v21: i32 = load.global v0; store.global v12, v21",
        "store.global v12, v11",
        "v21: i32 = atomic.maxs.global.relaxed.device v0, v3",
        "v21: i64 = load.global v12; v22: i32 = load.global v21; store.global v12, v22",
        "fence.sequential.device",
    ] {
        assert_eq!(found(rest), [], "{rest}");
    }
}

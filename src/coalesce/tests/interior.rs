//! Which guards, clamps and loops the interior does without.

use super::*;

const STORE: &str = "store.global v11, v3";

fn has(code: &Coalesced, access: &str) -> bool {
    accesses(&code.func).iter().any(|found| found == access)
}

#[test]
fn a_guard_leaves_masks_to_the_edge() {
    let guarded = |bound: &str| {
        let body = format!(
            "v20: i32 = narrow v10; {bound}; v22 = icmp.lts v20, v21; branch v22, b1, b2
             b1: {STORE}; jump b2; b2: return"
        );
        accesses(&coalesced(&body, &row()).func)
    };
    assert_eq!(guarded("v21 = add v3, 1"), ["maskedstore i32x16", "store i32x16"]);
    // Nothing can be known of a bound from memory before the tile starts.
    assert_eq!(guarded("v21: i32 = load.global v12"), ["load i32x16", "maskedstore i32x16"]);
}

#[test]
fn a_clamped_index_is_consecutive_inside() {
    let code = coalesced(
        "v20: i32 = narrow v10; v21 = add v20, -1; v22 = maxs v21, 0; v23: i64 = sext v22
         v24 = mul v23, 4; v25 = ptradd v1, v24; v26: i32 = load.global v25
         store.global v11, v26; return",
        &row(),
    );
    assert_eq!(code.report.accesses[&(Default::default(), false)], AccessKind::Consecutive);
    assert!(has(&code, "gather i32x16"));
}

#[test]
fn a_grid_stride_loop_runs_in_step() {
    let code = coalesced(
        "v19: i64 = sext v3; jump b1(v10)
         b1(v20: i64): v21 = icmp.lts v20, v19; branch v21, b2, b3
         b2: v22 = mul v20, 4; v23 = ptradd v0, v22; store.global v23, v3
             v24 = add v20, 4096; jump b1(v24)
         b3: return",
        &row(),
    );
    assert!(has(&code, "store i32x16") && has(&code, "maskedstore i32x16"));
}

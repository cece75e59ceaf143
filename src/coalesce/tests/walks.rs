//! Loops that walk through memory.

use super::*;

/// Sums 1000 words, from `apart` bytes after the last work-item's start and `step` bytes apart.
fn sum(apart: u32, step: u32) -> Function {
    let body = format!(
        "v18 = mul v10, {apart}; v19 = ptradd v1, v18; jump b1(0:i32, 0:i32)
         b1(v20: i32, v21: i32): v22 = icmp.lts v20, 1000; branch v22, b2, b3
         b2: v23: i64 = sext v20; v24 = mul v23, {step}; v25 = ptradd v19, v24
             v26: i32 = load.global v25; v27 = add v21, v26; v28 = add v20, 1; jump b1(v28, v27)
         b3: store.global v11, v21; return"
    );
    coalesced(&body, &row()).func
}

fn prefetches(func: &Function) -> usize {
    count(func, |inst| inst.op == Op::Prefetch)
}

#[test]
fn rows_are_loaded_whole_and_transposed() {
    let func = sum(4000, 4);
    assert_eq!(accesses(&func), ["gather i32x16", "load i32x16", "store i32x16"]);
    assert!(count(&func, |inst| matches!(inst.op, Op::Shuffle(_))) >= 64);
}

#[test]
fn only_a_walk_that_leaps_pages_is_prefetched() {
    let [near, far] = [256, 16384].map(|step| sum(4, step));
    assert_eq!(accesses(&far), ["load i32x16", "store i32x16"]);
    assert!(prefetches(&far) > 0 && prefetches(&near) == 0);
}

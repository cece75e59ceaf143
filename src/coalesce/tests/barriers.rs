//! Where a kernel is cut, and what is kept across the cuts.

use super::regions::{Regions, Succession, split};
use super::*;

/// The regions, and the bytes that each work-item keeps.
fn cut(body: &str) -> (Regions, u64) {
    let mut arena = Arena::default();
    let regions = split(bound(body), &mut arena);
    regions.all.iter().for_each(|region| assert_eq!(verify(&region.func), Ok(())));
    (regions, arena.bytes_per_item())
}

#[test]
fn a_kernel_without_barriers_is_one_region() {
    let (regions, kept) = cut("v20: i32 = load.local v11; store.global v11, v20; return");
    assert_eq!((regions.all.len(), &regions.all[0].next[..], kept), (1, &[None][..], 0));
}

#[test]
fn what_a_work_item_has_loaded_is_kept_for_it() {
    let (regions, kept) = cut("v20: f32 = load.local v11; barrier; store.local v11, v20; return");
    assert_eq!((regions.all.len(), kept), (2, 4));
}

#[test]
fn arithmetic_on_ids_is_done_again() {
    let (regions, kept) = cut("v20 = mul v10, 7; store.local v11, v20; barrier
                               store.global v11, v20; return");
    assert_eq!((regions.all[1].uniforms.len(), kept), (0, 0));
}

#[test]
fn a_uniform_value_is_kept_once() {
    let (regions, kept) = cut("v20: f64 = load.local v1; barrier; store.local v11, v20; return");
    let types: Vec<_> = regions.all[1].uniforms.iter().map(|kept| kept.ty).collect();
    assert_eq!((types, kept), (vec![Type::F64], 0));
}

#[test]
fn values_that_never_meet_share_a_place() {
    let (_, kept) = cut("v20: i32 = load.local v11; barrier; store.global v11, v20
                         v21: f32 = load.local v11; barrier; store.global v11, v21; return");
    assert_eq!(kept, 4);
}

#[test]
fn a_counter_that_starts_at_the_id_is_not_kept_for_each_work_item() {
    let (_, kept) = cut("jump b1(v10, 0:i32)
        b1(v20: i64, v21: i32):
          v22 = ptradd v1, v20; store.local v22, v21; barrier
          v23 = add v20, 64; v24 = add v21, 1; v25 = icmp.lts v24, 9; branch v25, b1(v23, v24), b2
        b2: return");
    assert_eq!(kept, 0);
}

#[test]
fn the_code_after_a_conditional_barrier_exists_once() {
    let (regions, _) = cut("v20: i32 = load.constant v0; v21 = icmp.eq v20, 0; branch v21, b1, b2
        b1: barrier; store.local v11, v20; jump b2
        b2: v22: f32 = load.local v11; v23 = sqrt v22; store.global v11, v23; return");
    let roots = regions.all.iter().map(|region| count(&region.func, |inst| inst.op == Op::Sqrt));
    assert_eq!(roots.sum::<usize>(), 1);
    assert!(matches!(regions.succession, Succession::Agreed { .. }));
}

#[test]
fn work_items_that_may_miss_a_barrier_each_note_their_way() {
    let (regions, _) = cut("v20 = icmp.ltu v10, 5; branch v20, b1, b2
        b1: barrier; store.local v11, v10; return
        b2: return");
    assert!(matches!(regions.succession, Succession::Flagged { .. }));
}

#[test]
fn a_region_that_no_id_reaches_runs_once() {
    let (regions, _) = cut("store.local v11, v10; barrier
                            v20: i64 = load.local v1; store.global v0, v20; return");
    assert_eq!(regions.all.iter().map(|it| it.is_uniform()).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_region_that_starts_inside_two_loops_is_reducible() {
    let (regions, _) = cut("jump b1
        b1: store.global v11, v10; jump b2
        b2: v20: i32 = load.local v11; v21 = icmp.eq v20, 0; branch v21, b4, b3
        b3: barrier; v22: i32 = load.local v11; v23 = icmp.eq v22, 1; branch v23, b4, b5
        b4: store.local v11, v10; jump b2
        b5: v24 = icmp.eq v22, 2; branch v24, b1, b6
        b6: return");
    for mut region in regions.all {
        assert!(!opt::make_reducible(&mut region.func), "{}", region.func);
    }
}

//! What the facts of a launch decide: fusing, the lanes' dimension, and whether there are lanes.

use super::*;

const STORE: &str = "store.global v11, v3; return";

#[test]
fn a_kernel_is_fused_unless_its_groups_matter() {
    let ask = "v20 = workitem.localid.0; store.global v11, v20; return";
    let meet = "barrier; store.global v11, v3; return";
    for (body, items, expected) in
        [(STORE, 64, true), (ask, 64, false), (ask, 4, true), (meet, 4, false)]
    {
        let (mut func, module) = kernel(body);
        let fused = specialise(&mut func, &module, &launch([4096, 1, 1], [items, 1, 1]));
        let local_ids =
            count(&func, |it| matches!(it.op, Op::WorkItem(crate::ir::Query::LocalId, _)));
        assert_eq!(fused, expected, "{body} in groups of {items}");
        assert!(!fused || local_ids == 0);
    }
}

#[test]
fn lanes_run_along_the_dimension_that_is_contiguous() {
    for (row, column) in [(1, 0), (0, 1)] {
        let body = format!(
            "v20 = workitem.globalid.{row}; v21 = workitem.globalid.{column}
             v22 = mul v20, 256; v23 = add v22, v21; v24 = mul v23, 4
             v25 = ptradd v0, v24; store.global v25, v3; return"
        );
        let code = coalesced(&body, &launch([256, 256, 1], [16, 16, 1]));
        assert_eq!(code.report.tiles[0].dims[0], column);
        assert_eq!(accesses(&code.func), ["store i32x16"]);
        assert!(code.granule[usize::from(column)].is_multiple_of(16));
    }
}

#[test]
fn a_lock_or_a_lone_work_item_keeps_one_lane() {
    let lock = "jump b1
        b1: v20: i32 = atomic.exchange.global.relaxed.device v0, 1:i32
            v21 = icmp.ne v20, 0; branch v21, b1, b2
        b2: store.global v12, v3; return";
    assert!(coalesced(lock, &row()).report.one_lane.is_some());
    assert_eq!(accesses(&coalesced(STORE, &launch([1; 3], [1; 3])).func), ["store i32"]);
    assert_eq!(coalesced(STORE, &row()).report.one_lane, None);
}

#[test]
fn a_buffer_is_constant_only_if_no_other_can_overlap_it() {
    let body = "v20: i32 = load.global v12; store.global v11, v20; return";
    for (disjoint, space) in [(true, Space::Constant), (false, Space::Global)] {
        let Coalesced { func, .. } = coalesced(body, &Facts { disjoint, ..row() });
        let load = instructions(&func).find(|inst| inst.op.is_load() && inst.ty.is_vector());
        assert_eq!(load.and_then(|load| load.op.access()).unwrap().space, space);
    }
}

//! Which instructions the accesses of a pack become.

use super::*;

/// Copies a word to the work-item's place from index `v20`, which `index` defines.
fn copy_from(index: &str) -> Coalesced {
    let copy = "v30 = mul v20, 4; v31 = ptradd v1, v30; v32: i32 = load.global v31
                store.global v11, v32; return";
    coalesced(&format!("{index}\n{copy}"), &row())
}

fn worst_load(code: &Coalesced) -> AccessKind {
    code.report.accesses[&(Default::default(), false)]
}

#[test]
fn neighbours_are_one_vector_through_any_extension() {
    for index in [
        "v20 = add v10, 3",
        "v21: i32 = narrow v10; v22 = add v21, v3; v20: i64 = sext v22",
        "v21: i32 = narrow v10; v22 = sub v21, v3; v20: i64 = zext v22",
    ] {
        assert_eq!(accesses(&copy_from(index).func), ["load i32x16", "store i32x16"], "{index}");
    }
}

#[test]
fn a_uniform_address_is_one_scalar_load() {
    assert_eq!(accesses(&copy_from("v20: i64 = sext v3").func), ["load i32", "store i32x16"]);
}

#[test]
fn short_strides_and_reversals_are_shuffled() {
    for index in ["v20 = mul v10, 2", "v20 = sub 4095:i64, v10", "v20 = xor v10, 1"] {
        let code = copy_from(index);
        assert_eq!(worst_load(&code), AccessKind::Shuffled, "{index}");
        assert_eq!(count(&code.func, |inst| matches!(inst.op, Op::Gather(..))), 0, "{index}");
    }
}

#[test]
fn an_index_from_memory_is_gathered_with_32_bits() {
    let arithmetic: String =
        (41..70).map(|at| format!("v{at} = fmul v{}, v40\n", at - 1)).collect();
    let body = format!(
        "v20: i32 = load.global v11; v21: i64 = sext v20; v22 = mul v21, 4; v23 = ptradd v1, v22
         v40: f32 = load.global v23; {arithmetic} store.global v11, v69; return"
    );
    let Coalesced { func, .. } = coalesced(&body, &row());
    assert_eq!(accesses(&func), ["gather f32x16", "load i32x16", "store f32x16"]);
    let gathers = instructions(&func).filter(|inst| matches!(inst.op, Op::Gather(..)));
    gathers.for_each(|gather| assert_eq!(func[gather.args[1]].ty, Type::I32.with_lanes(16)));
}

#[test]
fn four_bytes_of_a_work_item_are_one_word() {
    let body =
        "v20: i8x4 = load.global v12; v21 = add v20, [1 2 3 4]; store.global v11, v21; return";
    assert_eq!(accesses(&coalesced(body, &row()).func), ["load i32x16", "store i32x16"]);
}

#[test]
fn the_fields_of_a_struct_share_their_loads() {
    let body = "v20 = mul v10, 8; v21 = ptradd v1, v20; v22 = ptradd v21, 4
                v23: f32 = load.global v21; v24: f32 = load.global v22
                v25 = fadd v23, v24; store.global v11, v25; return";
    assert_eq!(accesses(&coalesced(body, &row()).func), ["load f32x16", "store f32x16"]);
}

#[test]
fn only_the_lanes_past_the_end_need_masks() {
    let body = "v20: i32 = load.global v12; store.global v11, v20; return";
    assert_eq!(
        accesses(&coalesced(body, &launch([4099, 1, 1], [1, 1, 1])).func),
        ["load i32x16", "maskedload i32x16", "maskedstore i32x16", "store i32x16"]
    );
}

#[test]
fn a_private_array_is_laid_out_lane_by_lane() {
    let body = "slot0: 64 align 4
                v20: i32 = load.global v12; v21: i64 = sext v3; v22 = mul v21, 4
                v23 = ptradd slot0, v22; store.private.align4 v23, v20
                v24: i32 = load.private.align4 slot0; store.global v11, v24; return";
    assert_eq!(accesses(&coalesced(body, &row()).func), ["load i32x16", "store i32x16"]);
}

#[test]
fn local_atomics_take_no_lock() {
    let body = "v20: i32 = load.global v12; v21: i64 = zext v20; v22 = ptradd v2, v21
                v23: i32 = atomic.add.local.relaxed.group v22, 1:i32
                v24: i32 = load.local v2; store.global v11, v24; return";
    assert_eq!(count(&coalesced(body, &row()).func, |inst| matches!(inst.op, Op::Atomic(..))), 0);
}

#[test]
fn lanes_that_add_to_one_counter_do_so_once() {
    let body = "v20: i32 = load.global v12; v21: i32 = atomic.add.global.relaxed.device v0, v20
                store.global v12, v21; return";
    let Coalesced { func, .. } = coalesced(body, &row());
    assert_eq!(count(&func, |inst| matches!(inst.op, Op::Atomic(..))), 1);
}

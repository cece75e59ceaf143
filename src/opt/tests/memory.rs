//! Variables that become values, copies, and forwarding.

use super::{check, check_unchanged, check_with};
use crate::ir::Function;
use crate::opt::effects::Memory;
use crate::opt::{Context, copies, forward, slots};

#[test]
fn a_slot_becomes_values_unless_it_is_indexed_or_escapes() {
    let slot = |last: &str| {
        format!(
            "slot0: 8 align 4; b0(v0: i64, v1: i32): store.private slot0, v1; {last}; return v3"
        )
    };
    check(slots::promote, &slot("v3: i32 = load.private slot0"), "b0(v0: i64, v1: i32): return v1");
    check_unchanged(slots::promote, &slot("v2 = ptradd slot0, v0; v3: i32 = load.private v2"));
    check_unchanged(slots::promote, &slot("store.global v0, slot0; v3: i32 = load.private slot0"));
}

#[test]
fn part_of_a_stored_vector_is_extracted() {
    check(
        slots::promote,
        "slot0: 8 align 8; b0(v0: f32x2): store.private slot0, v0
         v1 = ptradd slot0, 4; v2: f32 = load.private v1; return v2",
        "b0(v0: f32x2): v1 = extract.1 v0; return v1",
    );
}

#[test]
fn a_copy_moves_fields_of_the_types_that_are_read() {
    check_with(
        false,
        |func, context| {
            copies::expand_copies(func);
            crate::opt::simplify(func, context);
        },
        "slot0: 10 align 8; b0(v0: i64): copy.global.to.private slot0, v0, 10
         v1: f64 = load.private slot0; return v1",
        "slot0: 10 align 8; b0(v0: i64):
         v1: f64 = load.global v0; v2 = ptradd v0, 8; v3: i16 = load.global v2
         store.private slot0, v1; v4 = ptradd slot0, 8; store.private v4, v3
         v5: f64 = load.private slot0; return v5",
    );
}

#[test]
fn an_unwritten_copy_of_a_table_is_read_from_the_table() {
    let table = |middle: &str| {
        format!(
            "slot0: 64 align 4; b0(v0: i64): copy.constant.to.private slot0, g0, 64; {middle}
             v1 = ptradd slot0, v0; v2: i32 = load.private v1; return v2"
        )
    };
    check(
        copies::read_originals,
        &table(""),
        "b0(v0: i64): v1 = ptradd g0, v0; v2: i32 = load.constant v1; return v2",
    );
    check_unchanged(copies::read_originals, &table("store.private slot0, 1:i32"));
}

fn forward(func: &mut Function, context: &Context) {
    forward::forward_memory(func, &Memory::of_work_item(func, context));
}

#[test]
fn a_stored_value_is_forwarded_past_what_cannot_change_it() {
    let around = |middle: &str, end: &str| {
        format!("b0(v0: i64, v1: i64): store.global v0, 5:i32; {middle}; {end}")
    };
    let (load, other) = ("v2: i32 = load.global v0; return v2", "store.global v1, 6:i32");
    check_with(true, forward, &around(other, load), &around(other, "return 5:i32"));
    check_with(false, forward, &around(other, load), &around(other, load));
    check_with(true, forward, &around("barrier", load), &around("barrier", load));
}

#[test]
fn a_store_is_dropped_if_it_is_overwritten_before_any_read() {
    let second = "v2: i32 = load.global v1; store.global v0, v2; return";
    let both = format!("b0(v0: i64, v1: i64): store.global v0, 5:i32; {second}");
    check_with(true, forward, &both, &format!("b0(v0: i64, v1: i64): {second}"));
    check_with(false, forward, &both, &both);
}

#[test]
fn an_index_with_few_values_selects_among_loads() {
    let load = |mask: u32, rest: &str| {
        format!("slot0: 64 align 4; b0(v0: i64): v1 = and v0, {mask}; {rest}")
    };
    let indexed = "v2 = shl v1, 2; v3 = ptradd slot0, v2; v4: i32 = load.private v3; return v4";
    let selected = |mask| {
        let mut func = crate::ir::text::parse(&load(mask, indexed));
        crate::opt::simplify(&mut func, &Context::general(&Default::default()));
        func.to_string().matches("select").count()
    };
    assert_eq!([1, 3, 7].map(selected), [1, 3, 0]);
}

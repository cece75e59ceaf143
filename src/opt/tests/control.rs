//! The passes over branches and calls.

use super::{check, check_unchanged};
use crate::ir::{FuncId, Function, Module, text};
use crate::opt::{self, branches, clean, reducible, thread};

#[test]
fn cleaning_drops_dead_values_needless_parameters_and_empty_blocks() {
    check(
        clean::clean,
        "b0(v0: i64, v1: bool): v2 = add v0, 1; branch v1, b1, b2(v0)
         b1: jump b2(v0)
         b2(v3: i64): v4: i32 = load.global v3; v5: i32 = load.global.volatile v3; return",
        "b0(v0: i64, v1: bool): v5: i32 = load.global.volatile v0; return",
    );
}

#[test]
fn a_short_branch_becomes_a_selection_unless_it_loads() {
    let guarded = |inst| {
        format!(
            "b0(v0: i64, v1: bool): branch v1, b1, b2(v0); b1: {inst}; jump b2(v2); b2(v3: i64): return v3"
        )
    };
    check(
        branches::convert_branches,
        &guarded("v2 = add v0, 1"),
        "b0(v0: i64, v1: bool): v2 = add v0, 1; v3 = select v1, v2, v0; return v3",
    );
    check_unchanged(branches::convert_branches, &guarded("v2: i64 = load.global v0"));
}

#[test]
fn two_tests_in_a_row_become_one() {
    let rest = "b2: store.global v0, v0; jump b3; b3: return";
    check(
        branches::convert_branches,
        &format!(
            "b0(v0: i64, v1: bool): branch v1, b1, b3; b1: v2 = icmp.eq v0, 5; branch v2, b2, b3; {rest}"
        ),
        &format!(
            "b0(v0: i64, v1: bool): v2 = icmp.eq v0, 5; v3 = and v1, v2; branch v3, b2, b3; {rest}"
        ),
    );
}

#[test]
fn an_edge_that_decides_the_next_branch_skips_it() {
    check(
        thread::thread_jumps,
        "b0(v0: i64, v1: bool): branch v1, b1, b2(0:i32)
         b1: store.global v0, 1; jump b2(1:i32)
         b2(v2: i32): v3 = icmp.eq v2, 0; branch v3, b3, b4
         b3: return 3:i32
         b4: return 4:i32",
        "b0(v0: i64, v1: bool): branch v1, b1, b3
         b1: store.global v0, 1; return 4:i32
         b3: return 3:i32",
    );
}

#[test]
fn a_cycle_with_two_entries_gets_one_header() {
    check(
        reducible::make_reducible,
        "b0(v0: i64, v1: bool): branch v1, b1, b2
         b1: store.global v0, 1; jump b2
         b2: store.global v0, 2; branch v1, b1, b3
         b3: return",
        "b0(v0: i64, v1: bool): branch v1, b1(0:i32), b1(1:i32)
         b1(v2: i32): v3 = icmp.eq v2, 0; branch v3, b2, b3
         b2: store.global v0, 1; jump b1(1:i32)
         b3: store.global v0, 2; branch v1, b1(0:i32), b4
         b4: return",
    );
    check_unchanged(
        reducible::make_reducible,
        "b0(v0: i64, v1: bool): jump b1; b1: store.global v0, 1; branch v1, b1, b2; b2: return",
    );
}

/// The last function is the kernel.
fn module(functions: impl IntoIterator<Item = Function>) -> Module {
    let functions: cranelift_entity::PrimaryMap<FuncId, _> = functions.into_iter().collect();
    let kernel = functions.keys().next_back().unwrap();
    Module { functions, kernel, globals: <_>::default(), params: vec![], files: vec![] }
}

#[test]
fn inlining_resolves_constant_arguments_and_pointers_to_variables() {
    let callee = "b0(v0: i64, v1: bool): branch v1, b1, b2; b1: store.private v0, 7:i32; jump b2; b2: return";
    check(
        |func| *func = opt::flatten(&module([text::parse(callee), func.clone()])).unwrap(),
        "slot0: 4 align 4
         b0: call.0 slot0, true; call.0 0:i64, false; v0: i32 = load.private slot0; return v0",
        "b0: return 7:i32",
    );
}

#[test]
fn a_deep_chain_of_calls_needs_no_deep_stack() {
    let link =
        |callee| format!("b0(v0: i32): v1: i32 = call.{callee} v0; v2 = add v1, 1; return v2");
    let texts = ["b0(v0: i32): return v0".into()].into_iter().chain((0..10_000).map(link));
    let flat = opt::flatten(&module(texts.map(|text| text::parse(&text)))).unwrap();
    let wanted = text::parse("b0(v0: i32): v1 = add v0, 10000; return v1");
    assert_eq!(format!("{flat:#}"), format!("{wanted:#}"));
}

//! Folding and value numbering of scalars.

use super::{folds, stays};

const INTS: &str = "v0: i32, v1: i32";
const FLOAT: &str = "v0: f32";

#[test]
fn constants_merge_and_equal_values_are_one() {
    folds(INTS, "v2 = add v0, 3; v3 = sub v2, 5; return v3", "v2 = add v0, -2; return v2");
    folds(INTS, "v2 = mul v0, v1; v3 = mul v1, v0; v4 = sub v2, v3; return v4", "return 0:i32");
    stays(
        "v0: i64",
        "v1: i32 = load.global v0; v2: i32 = load.global v0; v3 = sub v1, v2; return v3",
    );
}

#[test]
fn a_factor_is_taken_out_of_a_sum_unless_the_product_is_needed_anyway() {
    let sum = "v2 = mul v0, v1; v3 = add v2, v0";
    folds(INTS, &format!("{sum}; return v3"), "v2 = add v1, 1; v3 = mul v0, v2; return v3");
    stays(INTS, &format!("{sum}; v4 = xor v2, v3; return v4"));
}

#[test]
fn opposite_shifts_rotate_only_if_they_fill_the_word() {
    let shifts = |down| format!("v2 = shl v0, 7; v3 = shru v0, {down}; v4 = or v2, v3; return v4");
    folds(INTS, &shifts(25), "v2 = rotl v0, 7; return v2");
    stays(INTS, &shifts(24));
}

#[test]
fn division_by_a_constant_multiplies() {
    folds(INTS, "v2 = remu v0, 8; return v2", "v2 = and v0, 7; return v2");
    folds(
        INTS,
        "v2 = divu v0, 3; return v2",
        "v2 = mulhiu v0, 0xaaaaaaab; v3 = shru v2, 1; return v3",
    );
    stays(INTS, "v2 = divu v0, v1; return v2");
}

#[test]
fn ranges_decide_comparisons() {
    let masked = |bound| format!("v2 = and v0, 15; v3 = icmp.lts v2, {bound}; return v3");
    folds(INTS, &masked(16), "return true");
    stays(INTS, &masked(15));
}

#[test]
fn a_condition_holds_under_its_branch() {
    folds(
        INTS,
        "v2 = icmp.lts v0, 10; branch v2, b1, b2
         b1: v3 = icmp.lts v0, 20; return v3
         b2: v4 = icmp.lts v0, 20; return v4",
        "v2 = icmp.lts v0, 10; branch v2, b1, b2
         b1: return true
         b2: v4 = icmp.lts v0, 20; return v4",
    );
}

#[test]
fn a_selection_of_its_own_operands_is_an_extremum() {
    folds(
        INTS,
        "v2 = icmp.ltu v0, v1; v3 = select v2, v0, v1; return v3",
        "v2 = minu v0, v1; return v2",
    );
}

#[test]
fn the_constant_part_of_an_address_comes_last_unless_the_index_may_wrap() {
    let address = "v3 = add v2, 1; v4: i64 = sext v3; v5 = ptradd v0, v4; return v5";
    folds(
        "v0: i64, v1: i32",
        &format!("v2 = and v1, 255; {address}"),
        "v2 = and v1, 255; v3: i64 = sext v2; v4 = ptradd v0, v3; v5 = ptradd v4, 1; return v5",
    );
    stays("v0: i64, v2: i32", address);
}

#[test]
fn float_rules_keep_every_bit() {
    folds(FLOAT, "v1 = fadd v0, -0.0; return v1", "return v0");
    stays(FLOAT, "v1 = fadd v0, 0.0; return v1");
    folds(FLOAT, "v1 = fdiv v0, 4.0; return v1", "v1 = fmul v0, 0.25; return v1");
    stays(FLOAT, "v1 = fdiv v0, 3.0; return v1");
    stays(FLOAT, "v1 = fadd v0, 1.0; v2 = fadd v1, 2.0; return v2");
}

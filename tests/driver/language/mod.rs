//! OpenCL C: the values that programs give, and the programs that are refused.

mod limits;
mod linking;
mod messages;
mod values;

#[test]
fn values_on_lanes() {
    for backend in ["cranelift", "avx2", "avx512"] {
        crate::support::repeat_on("language::values", backend);
    }
}

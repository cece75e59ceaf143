use crate::support::{Queue, run};

const DECLARATIONS: &str = "kernel void k(global uint *u) {
    float f = 0.5f; float4 f4 = f; int i = 1; uchar c = 2; ulong l = 3;
    const global uint *fixed = u;";

#[test]
fn mixed_arguments_choose_the_overload_that_loses_least() {
    // An expression, and its size in bytes.
    let sizes = [
        ("min(c, c)", 1),
        ("min(c, 255)", 4),
        ("max(l, u[0])", 8),
        ("mad24(l, i, i)", 4),
        ("pow(f, 2)", 4),
        ("sqrt(i)", 4),
        ("pow(1.5h, 2)", 2),
        ("pow(1.5h, f)", 4),
        ("fmax((half4)1, 0)", 8),
        ("fmax(f, 0.0)", 8),
        ("sincos(1.0, &f)", 4),
        ("max(f4, 0)", 16),
        ("step(0.5, f4)", 16),
        ("atomic_add(u, i)", 4),
        ("isnan(1.0)", 4),
        ("isnan((double2)0)", 16),
        ("as_char3(i)", 4),
    ];
    let stores: String = sizes
        .iter()
        .enumerate()
        .map(|(i, (call, _))| format!("u[{i}] = sizeof({call});"))
        .collect();
    let actual = run(&format!("{DECLARATIONS} {stores} }}"), "", &sizes.map(|_| 0), 1);
    assert_eq!(actual, sizes.map(|(_, size)| size));
    let source =
        "kernel void k(global float *f) { f[0] = clamp(f[0], 0, 1); f[1] = max(f[1], 0); }";
    assert_eq!(run(source, "", &[0.25f32, 0.75], 1), [0.25, 0.75]);
}

#[test]
fn a_programs_own_function_hides_an_extensions() {
    let source = "uint bit_reverse(uint x) { return x + 7; }
        kernel void k(global uint *u) { u[0] = bit_reverse(get_global_id(0)); }";
    assert_eq!(run(source, "", &[0u32], 1), [7]);
}

#[test]
fn a_call_that_fits_no_overload_is_named_in_the_log() {
    let queue = Queue::new();
    for (call, message) in [
        ("min(f4, f4.xy)", "min(float4, float2)"),
        ("convert_int2(f4)", "convert_int2(float4)"),
        ("as_long(i)", "as_long(int)"),
        ("vstore2((uint2)0, 0, fixed)", "global const uint*"),
        ("dot((int2)0, (int2)0)", "dot(int2, int2)"),
        ("get_global_id()", "get_global_id()"),
        ("convert_float_sat(f)", "convert_float_sat"),
    ] {
        let log = queue.try_build(format!("{DECLARATIONS} {call}; }}"), "").expect_err(call);
        assert!(log.contains("error") && log.contains(message), "{log}");
    }
}

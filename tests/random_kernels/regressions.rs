//! Kernels that were once miscompiled. A change to the generator would lose their seeds.

use crate::case::{Argument, Case};
use crate::run;
use lanecl::queue::dispatch::NdRange;

/// Runs `k(global int *out, int n)` in two dimensions, with a word for each work-item.
fn compare(body: &str, [width, height]: [u64; 2], local: [u64; 2], n: i32) {
    let (size, local) = ([width, height, 1], Some([local[0], local[1], 1]));
    let out = Argument::Buffer(vec![0; 4 * (width * height) as usize]);
    // The seed chooses what the compiler knows.
    for seed in 0..4 {
        let case = Case {
            seed,
            options: "",
            lines: vec![format!("kernel void k(global int *out, int n) {{\n{body}\n}}")],
            removable: vec![],
            range: NdRange { dimensions: 2, offset: [0; 3], size, local },
            arguments: vec![
                ("out".into(), out.clone()),
                ("n".into(), Argument::Value(n.to_le_bytes().into())),
            ],
        };
        run::compare(&case, &run::ways(seed)).unwrap_or_else(|failure| panic!("{case}{failure}"));
    }
}

#[test]
fn the_rows_of_a_group_of_unknown_width_keep_their_values_apart() {
    let body = "int x = get_global_id(0), y = get_global_id(1), kept = x * x / n + y;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[y * get_global_size(0) + x] = kept;";
    compare(body, [63, 32], [32, 16], 3);
}

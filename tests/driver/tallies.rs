//! Atomic counts, in launches heavy enough for threads to count in copies of their own.

use crate::support::*;

const ITEMS: usize = 1 << 20;
const LAUNCHES: u32 = 6;

/// The bins, which start at 7, and the other buffer after some launches.
fn count(body: &str) -> (Vec<u32>, Vec<u64>) {
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
         kernel void k(global uint *bins, global ulong *wide) {{ uint i = get_global_id(0); {body} }}"
    );
    let queue = Queue::new();
    let (bins, wide) = (queue.buffer(&[7u32; 64]), queue.buffer(&[0u64; 2]));
    let kernel = queue.build(source, "").kernel("k", &[&bins, &wide]);
    (0..LAUNCHES).for_each(|_| queue.launch(&kernel, &[ITEMS], None));
    (queue.read(&bins), queue.read(&wide))
}

#[test]
fn counts_add_to_what_was_there() {
    let (bins, wide) = count(
        "atomic_add(bins + i * 5 % 64, 3); atomic_dec(bins + i % 64); atom_add(wide + i % 2, 1ul << 33);",
    );
    assert_eq!(bins, [7 + 2 * LAUNCHES * (ITEMS as u32 / 64); 64]);
    assert_eq!(wide, [u64::from(LAUNCHES) * (ITEMS as u64 / 2) * (1 << 33); 2]);
}

#[test]
fn a_kernel_that_looks_sees_the_real_counts() {
    let (bins, wide) = count("atom_add(wide, atomic_inc(bins));");
    let total = u64::from(LAUNCHES) * ITEMS as u64;
    assert_eq!((u64::from(bins[0]), wide[0]), (7 + total, 7 * total + total * (total - 1) / 2));
    let (bins, _) = count("atomic_add(bins + i % 2, bins[63]);");
    assert_eq!(bins[..3], [7 + 7 * (total as u32 / 2), 7 + 7 * (total as u32 / 2), 7]);
}

//! Work-item functions, vector loads and stores, group copies and atomics.

use crate::support::{Queue, run};

#[test]
fn work_item_functions_take_any_dimension() {
    let source = "kernel void k(global ulong8 *out) {
        for (uint d = 0; d < 5; d++)
            out[get_global_linear_id() * 5 + d] = (ulong8)(get_global_id(d), get_local_id(d),
                get_group_id(d), get_global_size(d), get_local_size(d), get_num_groups(d),
                get_work_dim(), get_local_linear_id());
    }";
    let queue = Queue::new();
    let out = queue.buffer(&[[0u64; 8]; 6 * 4 * 5]);
    queue.launch(
        &queue.build(source, "-cl-std=CL3.0").kernel("k", &[&out]),
        &[6, 4],
        Some(&[3, 2]),
    );
    for (index, actual) in (0..).zip(queue.read(&out)) {
        let (x, y) = (index / 5 % 6, index / 30);
        let (id, size, local) = match index % 5 {
            0 => (x, 6, 3),
            1 => (y, 4, 2),
            _ => (0, 1, 1),
        };
        assert_eq!(
            actual,
            [id, id % local, id / local, size, local, size / local, 2, y % 2 * 3 + x % 3]
        );
    }
}

#[test]
fn vector_loads_and_stores_touch_only_their_elements() {
    for width in [2, 3, 4, 8, 16] {
        let source = format!(
            "kernel void k(global short *v) {{
                size_t i = get_global_id(0);
                vstore{width}(-vload{width}(i, v + 1), i, v + 1);
            }}"
        );
        let input: Vec<i16> = (1..400).collect();
        let expected = input.iter().map(|&x| if (2..2 + 20 * width).contains(&x) { -x } else { x });
        assert_eq!(run(&source, "", &input, 20), expected.collect::<Vec<_>>());
    }
}

#[test]
fn aligned_halves_of_three_are_four_apart() {
    let source = "kernel void k(global half *h) {
        vstorea_half3(vloada_half3(1, h) * 2, 0, h);
        vstore_half3(vload_half3(1, h), 3, h);
    }";
    let halves = run(source, "", &(0x3c00..0x3c0du16).collect::<Vec<_>>(), 1);
    let low_bits: Vec<_> = halves.iter().map(|bits| bits - 0x3c00).collect();
    assert_eq!(low_bits, [0x404, 0x405, 0x406, 3, 4, 5, 6, 7, 8, 3, 4, 5, 12]);
}

#[test]
fn a_group_copies_between_global_and_local_memory() {
    let source = "kernel void k(global int3 *in, global int3 *out) {
        local int3 tile[50];
        event_t events[2];
        events[0] = async_work_group_copy(tile, in, 20, 0);
        events[1] = async_work_group_strided_copy(tile + 20, in + 20, 30, 2, 0);
        wait_group_events(2, events);
        prefetch(in, 4);
        event_t done = async_work_group_strided_copy(out, tile, 50, 3, 0);
        done = async_work_group_copy(out + 148, tile + 48, 2, done);
        wait_group_events(1, &done);
    }";
    let queue = Queue::new();
    let input = queue.buffer(&(0..80).map(|i| [i; 4]).collect::<Vec<[i32; 4]>>());
    let out = queue.buffer(&[[-1; 4]; 150]);
    queue.launch(&queue.build(source, "").kernel("k", &[&input, &out]), &[7, 3], Some(&[7, 3]));
    let tile = |i| if i < 20 { i } else { 2 * i - 20 };
    for (i, actual) in (0..).zip(queue.read(&out)) {
        let expected = match i {
            148.. => tile(i - 100),
            _ if i % 3 == 0 => tile(i / 3),
            _ => -1,
        };
        assert_eq!(actual[..3], [expected; 3], "element {i}");
    }
}

#[test]
fn atomics_lose_no_update() {
    const COUNT: i64 = 20_000;
    let body = "kernel void k(global long *out) {
        global T *v = (global T *)(out + 16);
        T i = get_global_id(0);
        F(add)(v, i); F(sub)(v + 1, 2); F(inc)(v + 2); F(dec)(v + 3);
        F(min)(v + 4, 5 - i); F(max)(v + 5, i); F(or)(v + 6, i); F(xor)(v + 7, i * i);
        F(and)(v + 8, i); F(add)(v + 9, F(xchg)(v + 10, i));
        for (T seen = 0, old; (old = F(cmpxchg)(v + 11, seen, seen + 3)) != seen;) seen = old;
    }
    kernel void widen(global long *out) {
        out[get_global_id(0)] = ((global T *)(out + 16))[get_global_id(0)];
    }";
    for options in ["-DT=int -DF(x)=atomic_##x", "-DT=long -DF(x)=atom_##x"] {
        let queue = Queue::new();
        let (out, program) = (queue.buffer(&[0i64; 32]), queue.build(body, options));
        queue.launch(&program.kernel("k", &[&out]), &[COUNT as usize], None);
        queue.launch(&program.kernel("widen", &[&out]), &[12], None);
        let (v, sum) = (queue.read(&out), (0..COUNT).sum());
        let squares = (0..COUNT).fold(0, |bits, i| bits ^ (i * i));
        assert_eq!(
            v[..9],
            [sum, -2 * COUNT, COUNT, -COUNT, 6 - COUNT, COUNT - 1, 32767, squares, 0]
        );
        assert_eq!([v[9] + v[10], v[11]], [sum, 3 * COUNT]);
    }
}

#[test]
fn atomic_objects_follow_c11() {
    let source = "#define RELAXED memory_order_relaxed, memory_scope_work_group
    kernel void k(global int *out) {
        local atomic_int total;
        local atomic_flag flag;
        local atomic_float real;
        if (get_local_id(0) == 0) {
            atomic_init(&total, 5);
            atomic_store_explicit(&real, 1.5f, RELAXED);
            atomic_flag_clear_explicit(&flag, RELAXED);
        }
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        if (!atomic_flag_test_and_set_explicit(&flag, RELAXED))
            out[0] += atomic_exchange_explicit(&real, 2.5f, RELAXED) * 2;
        atomic_fetch_add_explicit(&total, 1, RELAXED);
        atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group);
        work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
        if (get_local_id(0) == 0) {
            int expected = 0;
            for (int i = 1; i < 3; i++)
                out[i] = atomic_compare_exchange_strong_explicit(
                    &total, &expected, -1, memory_order_relaxed, RELAXED);
            out[3] = expected;
            out[4] = atomic_load_explicit(&total, RELAXED);
        }
    }";
    let queue = Queue::new();
    let out = queue.buffer(&[0; 5]);
    queue.launch(&queue.build(source, "-cl-std=CL3.0").kernel("k", &[&out]), &[40], Some(&[40]));
    assert_eq!(queue.read(&out), [3, 0, 1, 45, -1]);
}

#[test]
fn atomics_on_floats_lose_no_update() {
    const COUNT: usize = 4096;
    let source = "kernel void k(global double *out, global ATOMIC *v) {
        local ATOMIC sum;
        T i = get_global_id(0);
        if (get_local_id(0) == 0) atomic_init(&sum, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_sub(&sum, i);
        out[get_global_id(0)] = atomic_fetch_add_explicit(v, 0.5f, memory_order_relaxed);
        if (i > 9) atomic_fetch_max(v + 1 + (int)i % 2, i == 77 ? NAN : i);
        atomic_fetch_min(v + 3, 5 - i);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atomic_fetch_add(v + 4, atomic_load(&sum));
    }
    kernel void widen(global double *out, global T *v) { out[get_global_id(0)] = v[get_global_id(0)]; }";
    for scalar in ["float", "double"] {
        let queue = Queue::new();
        let program =
            queue.build(source, &format!("-cl-std=CL3.0 -DT={scalar} -DATOMIC=atomic_{scalar}"));
        let (out, objects) = (queue.buffer(&[0f64; COUNT]), queue.buffer(&[0u64; 5]));
        queue.launch(&program.kernel("k", &[&out, &objects]), &[COUNT], Some(&[64]));
        let mut seen = queue.read(&out);
        seen.sort_by(f64::total_cmp);
        assert!((0..).zip(seen).all(|(i, old)| old == f64::from(i) / 2.0));
        queue.launch(&program.kernel("widen", &[&out, &objects]), &[5], None);
        assert_eq!(queue.read(&out)[..5], [2048.0, 4094.0, 4095.0, -4090.0, -4095.0 * 2048.0]);
    }
}

/// A push links its node in the same exchange that publishes it.
#[test]
fn an_exchange_updates_an_expected_value_in_global_memory() {
    let source = "kernel void k(global int *next) {
        int node = get_global_id(0) + 1;
        while (!atomic_compare_exchange_weak((global atomic_int *)next, next + node, node)) {}
    }";
    let mut next = run(source, "-cl-std=CL3.0", &[0; 3001], 3000);
    next.sort_unstable();
    assert_eq!(next, (0..=3000).collect::<Vec<_>>());
}

//! Sub-group and work-group functions, in groups of every shape, on quick and on fast code.

use crate::support::*;

const SHAPES: [[usize; 3]; 6] =
    [[64, 1, 1], [37, 1, 1], [32, 3, 1], [8, 8, 1], [5, 3, 4], [1, 1, 1]];

/// Checks `expression`, in which `x` is a work-item's input, against `expected`, which gets the
/// inputs of a group, those of a sub-group, and the linear local id.
fn check(expression: &str, expected: impl Fn(&[i32], &[i32], usize) -> i32) {
    let source = format!(
        "kernel void k(global int *data) {{
             int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
             global int *own = data + get_group_id(0) * size + get_local_linear_id();
             int x = *own, lane = get_sub_group_local_id();
             *own = {expression};
         }}"
    );
    let queue = Queue::new();
    let program = queue.build(source, "-cl-std=CL3.0");
    // The last launch is heavy enough for fast code.
    for (local, groups) in SHAPES.map(|shape| (shape, 3)).into_iter().chain([([48, 2, 1], 20_000)])
    {
        let size: usize = local.iter().product();
        let mut random = fastrand::Rng::with_seed(7);
        let inputs: Vec<_> = (0..groups * size).map(|_| random.i32(-50..50)).collect();
        let data = queue.buffer(&inputs);
        let global = [local[0] * groups, local[1], local[2]];
        queue.launch(&program.kernel("k", &[&data]), &global, Some(&local));
        let results = queue.read(&data);
        for index in [0, groups / 2, groups - 1] {
            let group = &inputs[index * size..][..size];
            let wanted = |id: usize| expected(group, group.chunks(16).nth(id / 16).unwrap(), id);
            let wanted: Vec<_> = (0..size).map(wanted).collect();
            assert_eq!(results[index * size..][..size], wanted, "{expression} in {local:?}");
        }
    }
}

#[test]
fn sub_groups_are_sixteen_work_items_in_linear_order() {
    check("get_sub_group_id() * 10000 + get_sub_group_size() * 100 + lane", |_, sub, id| {
        (id / 16 * 10000 + sub.len() * 100 + id % 16) as i32
    });
}

#[test]
fn sub_groups_reduce_and_scan() {
    check("sub_group_reduce_min((float)x)", |_, sub, _| *sub.iter().min().unwrap());
    check("sub_group_scan_exclusive_add((long)x)", |_, sub, id| sub[..id % 16].iter().sum());
    check("sub_group_clustered_reduce_max((char)x, 4)", |_, sub, id| {
        *sub.chunks(4).nth(id % 16 / 4).unwrap().iter().max().unwrap()
    });
}

#[test]
fn only_the_work_items_on_a_branch_take_part() {
    check("x > 0 ? sub_group_non_uniform_reduce_add(x) : sub_group_ballot(1).x", |_, sub, id| {
        let bit = |(lane, &x): (usize, &i32)| i32::from(x <= 0) << lane;
        match sub[id % 16] {
            1.. => sub.iter().filter(|&&x| x > 0).sum(),
            _ => sub.iter().enumerate().map(bit).sum(),
        }
    });
}

#[test]
fn shuffles_take_constant_uniform_and_varying_lanes() {
    check("sub_group_shuffle(x, lane & ~1)", |_, sub, id| sub[(id % 16) & !1]);
    check("sub_group_broadcast(x, get_sub_group_size() - 1)", |_, sub, _| sub[sub.len() - 1]);
    check("sub_group_shuffle(x, abs(x) % get_sub_group_size())", |_, sub, id| {
        sub[sub[id % 16].unsigned_abs() as usize % sub.len()]
    });
}

#[test]
fn work_groups_reduce_scan_and_broadcast() {
    check("work_group_reduce_add(x) - work_group_reduce_max((double)x)", |all, _, _| {
        all.iter().sum::<i32>() - all.iter().max().unwrap()
    });
    check("work_group_scan_inclusive_add(work_group_scan_exclusive_add(x))", |all, _, id| {
        (0..=id).map(|end| all[..end].iter().sum::<i32>()).sum()
    });
    check(
        "work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1)",
        |all, _, _| all[all.len() - 1],
    );
    check("work_group_any(x == 49) * 2 + work_group_all(x > -50)", |all, _, _| {
        i32::from(all.contains(&49)) * 2 + i32::from(!all.contains(&-50))
    });
}

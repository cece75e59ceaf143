//! Work-item functions, barriers, fences and the copies that a whole group makes.

use super::emit::Call;
use super::library::Library;
use super::table::Body::Emit;
use super::table::{Builtin, builtin};
use super::types::{FIXED, NUMBERS, Scalar};
use crate::ir::abi::fence_flags;
use crate::ir::{IntCmp, Op, Order, Query, Scope, Space, Type, Value};

static COPIES: Library = Library::new(&[include_str!("library/async_copy.cl")]);

const fn fixed(
    name: &'static str,
    signatures: &'static str,
    body: fn(&mut Call) -> Value,
) -> Builtin {
    builtin(name, signatures, FIXED, Emit(body))
}

pub(super) const ROWS: &[Builtin] = &[
    fixed("get_global_id", "ulong(uint)", |c| in_dimension(c, Query::GlobalId, 0)),
    fixed("get_local_id", "ulong(uint)", |c| in_dimension(c, Query::LocalId, 0)),
    fixed("get_group_id", "ulong(uint)", |c| in_dimension(c, Query::GroupId, 0)),
    fixed("get_global_offset", "ulong(uint)", |c| in_dimension(c, Query::GlobalOffset, 0)),
    fixed("get_global_size", "ulong(uint)", |c| in_dimension(c, Query::GlobalSize, 1)),
    fixed("get_local_size", "ulong(uint)", |c| in_dimension(c, Query::LocalSize, 1)),
    fixed("get_enqueued_local_size", "ulong(uint)", |c| {
        in_dimension(c, Query::EnqueuedLocalSize, 1)
    }),
    fixed("get_num_groups", "ulong(uint)", |c| in_dimension(c, Query::GroupCount, 1)),
    fixed("get_work_dim", "uint()", work_dim),
    fixed("get_global_linear_id", "ulong()", global_linear_id),
    fixed("get_local_linear_id", "ulong()", local_linear_id),
    fixed("barrier", "void(uint)", barrier),
    fixed("work_group_barrier", "void(uint) void(uint,int)", barrier),
    fixed("mem_fence", "void(uint)", |c| fence(c, Order::AcquireRelease)),
    fixed("read_mem_fence", "void(uint)", |c| fence(c, Order::Acquire)),
    fixed("write_mem_fence", "void(uint)", |c| fence(c, Order::Release)),
    builtin(
        "async_work_group_copy",
        "event(l*T,g&T,ulong,event) event(g*T,l&T,ulong,event)",
        NUMBERS,
        Emit(copy),
    ),
    builtin(
        "async_work_group_strided_copy",
        "event(l*T,g&T,ulong,ulong,event) event(g*T,l&T,ulong,ulong,event)",
        NUMBERS,
        Emit(copy),
    ),
    // Each work-item copies its share at once, so waiting is meeting the others.
    fixed("wait_group_events", "void(int,&event)", |c| c.b.inst(Op::Barrier, Type::VOID, &[])),
    // A hint for each lane would cost more than the CPU's own prefetching leaves to gain.
    fixed("prefetch", "void(g&any,ulong)", |c| c.void()),
];

pub(super) fn query(c: &mut Call, query: Query, dimension: u8) -> Value {
    c.b.inst(Op::WorkItem(query, dimension), Type::I64, &[])
}

fn in_dimension(c: &mut Call, asked: Query, out_of_range: i64) -> Value {
    let dimension = c.args[0];
    if let Some(known @ 0..3) = c.b.func.as_const(dimension) {
        return query(c, asked, known as u8);
    }
    (0..3).fold(c.b.int(Type::I64, out_of_range), |otherwise, candidate| {
        let chosen = c.b.icmp_const(IntCmp::Eq, dimension, candidate.into());
        let answer = query(c, asked, candidate);
        c.b.select(chosen, answer, otherwise)
    })
}

fn work_dim(c: &mut Call) -> Value {
    let dimensions = query(c, Query::Dimensions, 0);
    c.b.resize(Scalar::UInt.elem(), false, dimensions)
}

pub(super) fn linear_id(c: &mut Call, ids: [Value; 3], sizes: Query) -> Value {
    [1, 0].into_iter().fold(ids[2], |outer, dimension| {
        let size = query(c, sizes, dimension);
        let before = c.b.binary(Op::Mul, outer, size);
        c.b.binary(Op::Add, before, ids[usize::from(dimension)])
    })
}

fn global_linear_id(c: &mut Call) -> Value {
    let ids = [0, 1, 2].map(|dimension| {
        let id = query(c, Query::GlobalId, dimension);
        let offset = query(c, Query::GlobalOffset, dimension);
        c.b.binary(Op::Sub, id, offset)
    });
    linear_id(c, ids, Query::GlobalSize)
}

pub(super) fn local_linear_id(c: &mut Call) -> Value {
    let ids = [0, 1, 2].map(|dimension| query(c, Query::LocalId, dimension));
    linear_id(c, ids, Query::LocalSize)
}

fn barrier(c: &mut Call) -> Value {
    c.b.inst(Op::Barrier, Type::VOID, &[c.args[0]])
}

/// Programs rely on a global fence between groups, though it is only promised within one.
fn fence(c: &mut Call, order: Order) -> Value {
    let local_only = c.b.func.as_const(c.args[0]) == Some(fence_flags::LOCAL);
    let scope = if local_only { Scope::Group } else { Scope::Device };
    c.b.inst(Op::Fence(order, scope), Type::VOID, &[])
}

fn copy(c: &mut Call) -> Value {
    let name = match (c.access(0, 1).space, c.args.len()) {
        (Space::Local, 4) => "copy_in",
        (Space::Local, _) => "strided_copy_in",
        (_, 4) => "copy_out",
        _ => "strided_copy_out",
    };
    let mut args = c.args.to_vec();
    let event = args.len() - 1;
    args[event] = c.b.int(Type::I64, c.ty().lanes.into());
    c.library(&COPIES, name, Type::VOID, &args);
    c.args[event]
}

//! A kernel whose work-items act together has one sub-group in each pack, on every back end.

use super::Facts;
use super::arena::Frame;
use super::bind::field;
use super::rewrite::{instructions, rewrite};
use crate::ir::abi::Worker;
use crate::ir::{Function, Op, Query, SUB_GROUP_SIZE, Type};
use std::mem::offset_of;

pub fn are_used(func: &Function) -> bool {
    instructions(func).any(|inst| matches!(inst.op, Op::Collective(_)))
}

/// Whether a sub-group may reach from one row of its group into the next.
pub fn may_span_rows(facts: &Facts) -> bool {
    facts.local_size.is_none_or(|[x, y, z]| x % SUB_GROUP_SIZE != 0 && y * z > 1)
}

/// Makes a bound kernel find all its ids from its local id in dimension 0, for its group to run as
/// one row.
pub fn lay_in_one_row(func: &mut Function, facts: &Facts) {
    let worker = Frame::of(func.params()).worker;
    rewrite(func, [], |out, inst| {
        let Op::WorkItem(query, dim) = out.func[inst].op else { return None };
        let linear = out.inst(Op::WorkItem(Query::LocalId, 0), Type::I64, &[]);
        let mut id = out.convert(Op::Narrow, Type::I32.elem, linear);
        for axis in 0..=dim.min(1) {
            let size = match facts.query(Query::LocalSize, axis) {
                Some(size) => out.func.constant(Type::I32, size),
                None => {
                    let offset = offset_of!(Worker, extent) + 8 * axis as usize;
                    let size = field(out, Type::I64, worker, offset);
                    out.convert(Op::Narrow, Type::I32.elem, size)
                }
            };
            id = out.binary(if axis < dim { Op::DivU } else { Op::RemU }, id, size);
        }
        let id = out.convert(Op::ZExt, Type::I64.elem, id);
        if query == Query::LocalId {
            return Some(id);
        }
        let origin = field(out, Type::I64, worker, offset_of!(Worker, origin) + 8 * dim as usize);
        Some(out.binary(Op::Add, origin, id))
    });
}

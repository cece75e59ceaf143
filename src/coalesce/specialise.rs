//! Turns the facts of a launch into constants, and frees a kernel from its groups where it can.

use super::rewrite::{instructions, rewrite};
use super::{ArgFact, Facts};
use crate::base::features::MAX_GROUP_SIZE;
use crate::ir::{Function, ImageField, Module, Op, Param, Query, Space, Type};

/// Groups smaller than this waste lanes, and calls, unless they are fused.
const SMALL_GROUP: u32 = 32;

/// Whether the work-items of a group meet: at a barrier, in their sub-group or in local memory.
fn items_meet(func: &Function, module: &Module) -> bool {
    module.params.iter().any(|(_, param)| *param == Param::Local)
        || module.globals.values().any(|global| global.space == Space::Local)
        || instructions(func).any(|inst| matches!(inst.op, Op::Barrier | Op::Collective(_)))
}

/// Whether the kernel does the same however its work-items are grouped.
pub fn ignores_groups(func: &Function, module: &Module) -> bool {
    use Query::{EnqueuedLocalSize, GroupCount, GroupId, LocalId, LocalSize};
    let asks = |op| {
        matches!(
            op,
            Op::WorkItem(LocalId | LocalSize | EnqueuedLocalSize | GroupId | GroupCount, _)
        )
    };
    !items_meet(func, module) && !instructions(func).any(|inst| asks(inst.op))
}

/// Gives whether the kernel is fused: its only ids are then global ones, and any box of
/// work-items can run as if it were a group.
pub fn specialise(func: &mut Function, module: &Module, facts: &Facts) -> bool {
    let small_groups =
        facts.local_size.is_some_and(|size| size.iter().product::<u32>() < SMALL_GROUP);
    let fused = ignores_groups(func, module) || (small_groups && !items_meet(func, module));
    super::tallies::drop_locks(func, facts);
    let params = func.params().to_vec();
    let mut known = vec![];
    for (&param, fact) in params.iter().zip(&facts.args) {
        if let ArgFact::Bits(bits) = *fact {
            known.push((param, func.constant(func[param].ty, bits)));
        }
    }
    rewrite(func, known, |out, inst| match out.func[inst].op {
        Op::WorkItem(query, dim) => {
            if let Some(value) = facts.query(query, dim) {
                return Some(out.func.constant(Type::I64, value));
            }
            let divide = match query {
                Query::GroupId if fused => Op::DivU,
                Query::LocalId if fused => Op::RemU,
                _ => return None,
            };
            let mut id = out.inst(Op::WorkItem(Query::GlobalId, dim), Type::I64, &[]);
            if !facts.no_offset {
                let offset = out.inst(Op::WorkItem(Query::GlobalOffset, dim), Type::I64, &[]);
                id = out.binary(Op::Sub, id, offset);
            }
            Some(out.binary_const(divide, id, facts.local_size?[dim as usize].into()))
        }
        Op::Image(field) => {
            let index = params.iter().position(|&param| param == out.func[inst].args[0])?;
            let &ArgFact::Image { channel_order, channel_type } = facts.args.get(index)? else {
                return None;
            };
            match field {
                ImageField::ChannelOrder => Some(out.int(Type::I32, channel_order.into())),
                ImageField::ChannelType => Some(out.int(Type::I32, channel_type.into())),
                _ => None,
            }
        }
        _ => None,
    });
    fused
}

impl Facts {
    /// The answer to a query, if all work-items of all launches get the same.
    pub fn query(&self, query: Query, dim: u8) -> Option<u64> {
        let unused = self.dimensions.is_some_and(|count| dim >= count);
        let local = self.local_size.map(|size| u64::from(size[dim as usize]));
        let global = self.global_size.map(|size| size[dim as usize]);
        match query {
            Query::Dimensions => self.dimensions.map(u64::from),
            Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize | Query::GroupCount
                if unused =>
            {
                Some(1)
            }
            _ if unused => Some(0),
            Query::GlobalSize => global,
            Query::LocalSize | Query::EnqueuedLocalSize => local,
            Query::GroupCount => Some(global? / local?),
            Query::GlobalOffset => self.no_offset.then_some(0),
            Query::LocalId => (local == Some(1)).then_some(0),
            Query::GroupId => (global? == local?).then_some(0),
            Query::GlobalId => (self.no_offset && global == Some(1)).then_some(0),
        }
    }

    /// The greatest answer that a query can get.
    pub fn query_max(&self, query: Query, dim: u8) -> u64 {
        let any = if self.small_ids { Self::SMALL } else { u64::MAX };
        let max = |query| self.query_max(query, dim);
        self.query(query, dim).unwrap_or_else(|| match query {
            Query::Dimensions => 3,
            Query::GlobalSize | Query::GlobalOffset => any,
            Query::LocalSize => MAX_GROUP_SIZE.min(max(Query::GlobalSize)),
            Query::EnqueuedLocalSize => MAX_GROUP_SIZE,
            Query::LocalId => max(Query::LocalSize) - 1,
            Query::GroupCount => {
                max(Query::GlobalSize) / self.query(Query::LocalSize, dim).unwrap_or(1)
            }
            Query::GroupId => max(Query::GroupCount) - 1,
            Query::GlobalId if self.no_offset => max(Query::GlobalSize) - 1,
            Query::GlobalId => any - 1,
        })
    }
}

//! Gives arguments, variables and launch-wide queries their places in memory, and each access its
//! alias region. What remains of a work-item's identity is its ids and [`Frame::item`].

use super::Kernel;
use super::addresses::{Interleaved, split_constant};
use super::arena::{Arena, Frame, region};
use super::rewrite::rewrite;
use crate::ir::abi::{ImageDescriptor, Launch, Worker, layout_arguments};
use crate::ir::cfg::reverse_postorder;
use crate::ir::{
    Access, Builder, Function, ImageField, IntCmp, Op, Param, Query, Slot, Space, Type, Value,
};
use crate::opt::alias::{self, Root};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::offset_of;

pub fn bind(func: &mut Function, kernel: &Kernel, interleaved: &Interleaved, arena: &mut Arena) {
    assign_regions(func, kernel);
    let order = reverse_postorder(func);
    let is_address = |op| matches!(op, Op::SlotAddr(_) | Op::GlobalAddr(_));
    let mut objects: Vec<_> = order.iter().flat_map(|&block| func.uses(block)).collect();
    objects.retain(|&value| is_address(func[value].op));
    objects.sort_unstable();
    objects.dedup();

    let body = func.entry;
    let params = std::mem::take(&mut func[body].params);
    let entry = func.add_block();
    func.entry = entry;
    let frame = Frame::of(&[(); Frame::PARAMS].map(|()| func.add_param(entry, Type::I64)));
    let out = &mut Builder::new(func, entry);
    out.jump(body, &[]);

    let kinds = || kernel.module.params.iter().map(|&(_, kind)| kind);
    let (offsets, _) = layout_arguments(kinds());
    let mut known = vec![];
    for ((param, kind), offset) in params.into_iter().zip(kinds()).zip(offsets) {
        let value = match kind {
            Param::Bytes { .. } | Param::Image => out.offset(frame.launch, offset as i64),
            Param::Local => {
                let offset = field(out, Type::I64, frame.launch, offset);
                out.binary(Op::PtrAdd, frame.worker, offset)
            }
            _ => field(out, out.ty(param), frame.launch, offset),
        };
        known.push((param, value));
    }
    for object in objects {
        let address = match out.func[object].op {
            Op::SlotAddr(slot) => private_object(out, frame, slot, interleaved, arena),
            Op::GlobalAddr(id) => match &kernel.module.globals[id] {
                local if local.space == Space::Local => {
                    let align = if local.size >= 64 { local.align.max(64) } else { local.align };
                    out.offset(frame.worker, arena.once(local.size, align) as i64)
                }
                _ => out.func.constant(Type::I64, kernel.constants.address(id)),
            },
            _ => unreachable!("only addresses were kept"),
        };
        known.push((object, address));
    }
    rewrite(func, known, |out, inst| {
        let (block, offset) = match out.func[inst].op {
            Op::WorkItem(query, dim) => {
                let (block, first) = query_field(query, frame)?;
                (block, first + if query == Query::Dimensions { 0 } else { 8 * dim as usize })
            }
            Op::Image(name) => {
                let (block, descriptor) = split_constant(out.func, out.func[inst].args[0]);
                (block, descriptor as usize + image_field(name))
            }
            Op::IsIn(space) => return Some(is_in(out, frame, out.func[inst].args[0], space)),
            _ => return None,
        };
        let home = if frame.values().contains(&block) { entry } else { out.block };
        let ty = out.ty(inst);
        Some(field(&mut Builder::new(out.func, home), ty, block, offset))
    });
    func.slots.clear();
}

/// Loads what stays as it is while the code runs.
pub fn field(out: &mut Builder, ty: Type, block: Value, offset: usize) -> Value {
    let address = out.offset(block, offset as i64);
    out.load(ty, Access::plain(Space::Constant), address)
}

/// What is in the arena and not private is local.
fn is_in(out: &mut Builder, frame: Frame, address: Value, space: Space) -> Value {
    let offset = out.binary(Op::Sub, address, frame.worker);
    let private_start = out.binary(Op::Sub, frame.arrays, frame.worker);
    let [private_end, arena_end] = [offset_of!(Launch, private_end), offset_of!(Launch, arena_end)]
        .map(|place| field(out, Type::I64, frame.launch, place));
    let [is_before, is_not_after, is_inside] = [private_start, private_end, arena_end]
        .map(|bound| out.inst(Op::ICmp(IntCmp::LtU), Type::BOOL, &[offset, bound]));
    let is_private = out.binary(Op::Xor, is_before, is_not_after);
    match space {
        Space::Private => is_private,
        Space::Local => out.binary(Op::Xor, is_inside, is_private),
        _ => out.binary_const(Op::Xor, is_inside, 1),
    }
}

fn query_field(query: Query, frame: Frame) -> Option<(Value, usize)> {
    Some(match query {
        Query::Dimensions => (frame.launch, offset_of!(Launch, dimensions)),
        Query::GlobalSize => (frame.launch, offset_of!(Launch, global_size)),
        Query::GlobalOffset => (frame.launch, offset_of!(Launch, global_offset)),
        Query::LocalSize => (frame.launch, offset_of!(Launch, local_size)),
        Query::EnqueuedLocalSize => (frame.launch, offset_of!(Launch, enqueued_local_size)),
        Query::GroupCount => (frame.launch, offset_of!(Launch, group_count)),
        Query::GroupId => (frame.worker, offset_of!(Worker, group)),
        Query::LocalId | Query::GlobalId => return None,
    })
}

fn image_field(name: ImageField) -> usize {
    match name {
        ImageField::Data => offset_of!(ImageDescriptor, data),
        ImageField::RowPitch => offset_of!(ImageDescriptor, row_pitch),
        ImageField::SlicePitch => offset_of!(ImageDescriptor, slice_pitch),
        ImageField::Width => offset_of!(ImageDescriptor, width),
        ImageField::Height => offset_of!(ImageDescriptor, height),
        ImageField::Depth => offset_of!(ImageDescriptor, depth),
        ImageField::Layers => offset_of!(ImageDescriptor, layers),
        ImageField::ChannelOrder => offset_of!(ImageDescriptor, channel_order),
        ImageField::ChannelType => offset_of!(ImageDescriptor, channel_type),
    }
}

fn private_object(
    out: &mut Builder,
    frame: Frame,
    slot: Slot,
    interleaved: &Interleaved,
    arena: &mut Arena,
) -> Value {
    let data = out.func.slots[slot];
    let size = data.size.next_multiple_of(data.align.max(1).into());
    let offset = arena.per_item(size, data.align);
    let Some(&element) = interleaved.elements.get(&slot) else {
        return frame.element(out, offset, size);
    };
    let lanes = i64::from(interleaved.lanes);
    let first = out.binary_const(Op::And, frame.item, -lanes);
    let pack = Frame { item: first, ..frame }.element(out, offset, size);
    let lane = out.binary_const(Op::And, frame.item, lanes - 1);
    let bytes = out.binary_const(Op::Mul, lane, element.into());
    out.binary(Op::PtrAdd, pack, bytes)
}

/// Numbers the objects that cannot overlap, and marks those that nothing writes as constant.
fn assign_regions(func: &mut Function, kernel: &Kernel) {
    let roots = alias::roots(func);
    // Buffers that may overlap are one object.
    let object = |address| match roots.of(address) {
        Root::Param(index) if kernel.module.params[index as usize].1 == Param::Local => {
            Root::Param(index)
        }
        Root::Param(_) | Root::Image(_) if !kernel.facts.disjoint => Root::Param(u32::MAX),
        root => root,
    };
    let insts: Vec<Value> =
        reverse_postorder(func).into_iter().flat_map(|block| func[block].insts.clone()).collect();
    let mut written = FxHashSet::default();
    for &inst in &insts {
        let shared = match func[inst].op {
            Op::Store(Access { space, .. }) | Op::Atomic(_, space, ..) => {
                matches!(space, Space::Global | Space::Generic)
            }
            // Other launches may write what a fence makes visible.
            Op::Fence(_, crate::ir::Scope::Device) => {
                written.insert(Root::Unknown);
                false
            }
            _ => false,
        };
        if shared {
            written.insert(object(func[inst].args[0]));
        }
    }
    let mut regions = FxHashMap::default();
    for inst in insts {
        let data = &mut func[inst];
        let (Op::Load(access) | Op::Store(access)) = &mut data.op else { continue };
        let root = object(data.args[0]);
        if root == Root::Unknown {
            continue;
        }
        let next = u16::try_from(regions.len() + region::FIRST_FREE as usize).unwrap_or(0);
        access.region = *regions.entry(root).or_insert(next);
        let untouched = !written.contains(&root) && !written.contains(&Root::Unknown);
        if access.space == Space::Global && untouched && !access.volatile {
            access.space = Space::Constant;
        }
    }
}

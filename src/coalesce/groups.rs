//! Finds the loads, or stores, of a block that touch neighbouring bytes and may happen at once,
//! such as those of the fields of one struct.

use super::addresses::split_constant;
use crate::ir::cfg::reverse_postorder;
use crate::ir::{Access, Block, Builder, Elem, Function, Op, Space, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

const MAX_SPAN: i64 = 256;
/// Older groups are closed, so that the search stays linear.
const MAX_OPEN: usize = 16;

#[derive(Clone)]
pub struct Group {
    pub is_store: bool,
    pub access: Access,
    /// The size of every member.
    pub size: i64,
    /// What the members' addresses share.
    pub address: Value,
    /// Each instruction with the constant that it adds, in order. No two overlap.
    pub members: SmallVec<[(Value, i64); 4]>,
}

impl Group {
    /// Where all members happen: at the first load, or the last store.
    fn site(&self) -> Value {
        self.members[if self.is_store { self.members.len() - 1 } else { 0 }].0
    }

    fn admits(&self, other: &Self) -> bool {
        let fits = |&(_, offset): &(Value, i64)| {
            let distance = other.members[0].1.wrapping_sub(offset);
            distance != 0 && distance % self.size == 0 && distance.unsigned_abs() < MAX_SPAN as u64
        };
        let key = |group: &Self| (group.is_store, group.size, group.address, group.access.region);
        key(self) == key(other)
            && !self.access.volatile
            && !other.access.volatile
            && self.members.iter().all(fits)
    }
}

/// Whether two accesses of a bound kernel can touch the same byte, which one of them may write.
pub fn may_overlap(a: Access, b: Access) -> bool {
    let apart = a.region != b.region && a.region != 0 && b.region != 0;
    a.volatile || b.volatile || !(apart || a.space == Space::Constant || b.space == Space::Constant)
}

/// Every load and store of `block` is in one group, which stands under the member where it happens.
pub fn access_groups(func: &Function, block: Block) -> FxHashMap<Value, Group> {
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    for &value in &func[block].insts {
        let inst = &func[value];
        let Some(access) = inst.op.access() else {
            if inst.op.has_effect() && inst.op != Op::Prefetch {
                closed.append(&mut open);
            }
            continue;
        };
        let (address, offset) = split_constant(func, inst.args[0]);
        let is_store = !inst.op.is_load();
        let size = if is_store { func[inst.args[1]].ty } else { inst.ty }.bytes().into();
        let new = Group { is_store, access, size, address, members: smallvec![(value, offset)] };
        let ends = |group: &mut Group| {
            (group.is_store || is_store) && may_overlap(group.access, access) && !group.admits(&new)
        };
        closed.extend(open.extract_if(.., ends));
        match open.iter_mut().find(|group| group.admits(&new)) {
            Some(group) => group.members.push((value, offset)),
            None => open.push(new),
        }
        if open.len() > MAX_OPEN {
            closed.push(open.remove(0));
        }
    }
    closed.into_iter().chain(open).map(|group| (group.site(), group)).collect()
}

/// Turns bytes and shorts that fill 16 or 32 bits into one access and shifts: a `uchar4` per
/// work-item is then one contiguous vector, or one gather.
pub fn pack_narrow_accesses(func: &mut Function) {
    // Each member's word, as a group with the members in rising order, and its place there.
    let mut words = FxHashMap::<Value, (Group, Value)>::default();
    for block in reverse_postorder(func) {
        // An argument may be a narrow vector.
        let is_narrow = |group: &Group| {
            group.size < 4 && !group.members.iter().any(|member| func[member.0].ty.is_vector())
        };
        for mut group in access_groups(func, block).into_values().filter(is_narrow) {
            let in_order = group.members.clone();
            group.members.sort_by_key(|member| member.1);
            let mut rest = &group.members[..];
            while !rest.is_empty() {
                let fills = |&count: &usize| {
                    count <= rest.len()
                        && rest[count - 1].1 - rest[0].1 == (count as i64 - 1) * group.size
                };
                let count = [4, 2]
                    .map(|bytes| (bytes / group.size) as usize)
                    .into_iter()
                    .find(fills)
                    .unwrap_or(1);
                let (word, later) = rest.split_at(count);
                rest = later;
                let members =
                    in_order.iter().copied().filter(|member| word.contains(member)).collect();
                let site = Group { members, ..group.clone() }.site();
                for &(member, _) in word.iter().filter(|_| count > 1) {
                    words.insert(member, (Group { members: word.into(), ..group.clone() }, site));
                }
            }
        }
    }
    if words.is_empty() {
        return;
    }
    let mut loaded = FxHashMap::default();
    super::rewrite::rewrite(func, [], |out, inst| {
        let (word, site) = words.get(&inst)?;
        let ty = Type::scalar(Elem::int(8 * word.size as u32 * word.members.len() as u32));
        let own = word.members.iter().find(|member| member.0 == inst)?.1 - word.members[0].1;
        let address = |out: &mut Builder| out.offset(out.func[inst].args[0], -own);
        if !word.is_store {
            let whole = *loaded.entry(*site).or_insert_with(|| {
                let address = address(out);
                out.load(ty, word.access, address)
            });
            let shifted = out.binary_const(Op::ShrU, whole, 8 * own);
            let bits = out.convert(Op::Narrow, out.ty(inst).as_int().elem, shifted);
            return Some(out.bitcast(out.ty(inst), bits));
        }
        if inst == *site {
            let mut whole = out.int(ty, 0);
            for (index, &(member, _)) in word.members.iter().enumerate() {
                let value = out.func[member].args[1];
                let bits = out.bitcast(out.ty(value).as_int(), value);
                let wide = out.convert(Op::ZExt, ty.elem, bits);
                let shifted = out.binary_const(Op::Shl, wide, 8 * word.size * index as i64);
                whole = out.binary(Op::Or, whole, shifted);
            }
            let address = address(out);
            out.store(word.access, address, whole);
        }
        Some(out.func.undef(Type::VOID))
    });
    super::simplify_bound(func);
}

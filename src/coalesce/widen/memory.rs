//! Loads and stores: where they go, and whether as scalars, through windows, or scattered.

use super::{Parts, Source, Widener};
use crate::coalesce::addresses::{NEAR, split_constant};
use crate::coalesce::groups::Group;
use crate::coalesce::report::AccessKind;
use crate::coalesce::tile::Across;
use crate::ir::{Access, Elem, Op, Space, Type, Value};
use smallvec::SmallVec;

/// An address of the source as `base + index`. For a lane that is on, the 32-bit index has not
/// wrapped: see `addresses`. A base that has an index is not a vector.
#[derive(Clone, Copy)]
pub struct Place {
    pub base: Value,
    pub index: Option<Value>,
}

impl Place {
    /// `constant` is what accesses add to `address`.
    pub fn of(source: Source, address: Value, space: Space, constant: i64) -> Self {
        let Source { func, analysis, facts, .. } = source;
        let small = facts.small_buffers || matches!(space, Space::Local | Space::Private);
        if let (Op::PtrAdd, &[base, offset]) = (func[address].op, &func[address].args[..])
            && let (Op::SExt, &[index]) = (func[offset].op, &func[offset].args[..])
            && let Some(pattern) = analysis.shape(func, base).offsets
            && func[index].ty == Type::I32
            && small
            && constant.unsigned_abs() < NEAR as u64
            && analysis
                .shapes
                .offsets(pattern)
                .iter()
                .all(|offset| offset.unsigned_abs() < NEAR as u64)
        {
            return Self { base, index: Some(index) };
        }
        Self { base: address, index: None }
    }

    pub fn values(self) -> impl Iterator<Item = Value> {
        std::iter::once(self.base).chain(self.index)
    }

    /// How far each work-item is from the scalars of its pack, if that is constant.
    pub fn offsets(self, source: Source) -> Option<Vec<i64>> {
        let mut sums = vec![0i64; source.analysis.shapes.tile.items()];
        for value in self.values() {
            let offsets =
                source.analysis.shapes.offsets(source.analysis.shape(source.func, value).offsets?);
            sums.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum = sum.wrapping_add(*offset));
        }
        Some(sums)
    }
}

/// Whether a value is arithmetic on ids and uniform values, and so often consecutive after all.
pub fn is_regular(source: Source, value: Value) -> bool {
    let mut work = vec![value];
    for _ in 0..48 {
        let Some(value) = work.pop() else { return true };
        let inst = &source.func[value];
        if source.analysis.shape(source.func, value).offsets.is_none() {
            if !inst.op.is_pure() || inst.ty.elem.is_float() {
                return false;
            }
            work.extend(&inst.args);
        }
    }
    false
}

impl Widener<'_, '_> {
    /// The address of a work-item, plus `extra`, at a place that is not a vector.
    pub(super) fn locate(&mut self, place: Place, item: usize, extra: i64) -> Value {
        let pack = item / self.tile.lanes();
        let mut address = self.part(place.base, pack);
        let mut constant = self.offset(place.base, item).wrapping_add(extra);
        if let Some(index) = place.index {
            let (mut part, offset) = (self.part(index, pack), self.offset(index, item));
            if offset.abs() < NEAR {
                constant += offset;
            } else {
                part = self.out.binary_const(Op::Add, part, offset);
            }
            let wide = self.out.convert(Op::SExt, Elem::I64, part);
            address = self.out.binary(Op::PtrAdd, address, wide);
        }
        self.out.offset(address, constant)
    }

    /// A pack's addresses, plus `extra`, as a scalar base and a vector of byte offsets.
    pub(super) fn indexed(&mut self, place: Place, pack: usize, extra: i64) -> [Value; 2] {
        let items = pack * self.tile.lanes()..(pack + 1) * self.tile.lanes();
        let distances = |this: &Self, value: Value| -> SmallVec<[u64; 16]> {
            let first = this.offset(value, items.start);
            items.clone().map(|item| this.offset(value, item).wrapping_sub(first) as u64).collect()
        };
        if self.shape(place.base).offsets.is_none() {
            return [self.out.int(Type::I64, extra), self.vector(place.base, pack)];
        }
        let base = self.locate(Place { index: None, ..place }, items.start, extra);
        let distances = distances(self, place.base);
        let narrow = distances.iter().all(|&distance| i32::try_from(distance as i64).is_ok());
        let ty = if narrow { Type::I32 } else { Type::I64 }.with_lanes(self.lanes());
        let distances = self.out.func.constant_lanes(ty, &distances);
        let Some(index) = place.index else { return [base, distances] };
        let index = self.vector(index, pack);
        [base, self.out.binary(Op::Add, index, distances)]
    }

    /// A load or store whose address is the same in all lanes of each pack.
    pub(super) fn scalar_access(&mut self, value: Value) {
        let inst = &self.src[value];
        let access = inst.op.access().unwrap();
        let (address, constant) = split_constant(self.src, inst.args[0]);
        let place = Place::of(self.source, address, access.space, constant);
        let always_valid =
            self.src.params()[..2].contains(&address) || self.src[address].op.is_floating();
        let address_for = |this: &mut Self, across: Across, pack: usize| {
            let address = this.locate(place, pack * this.tile.lanes(), constant);
            if always_valid && inst.op.is_load() {
                address
            } else {
                this.if_wanted(address, across, pack)
            }
        };
        let &[_, data] = &inst.args[..] else {
            let across = self.shape(value).across;
            return self.define(value, |this, pack| {
                let address = address_for(this, across, pack);
                this.out.load(inst.ty, access, address)
            });
        };
        let flat = self.is_flat(data);
        let across = if flat {
            self.dependence(address) | self.dependence(data)
        } else {
            self.tile.directions()
        };
        for pack in self.tile.leaders(across) {
            let data = if flat { self.scalar(data, pack) } else { self.last_lane(data, pack) };
            let address = address_for(self, across, pack);
            self.out.store(access, address, data);
        }
    }

    /// Asks for each line that the tile touches, unless its lanes are far apart.
    pub(super) fn prefetch(&mut self, address: Value) {
        let (address, constant) = split_constant(self.src, address);
        let place = Place::of(self.source, address, Space::Global, constant);
        let Some(offsets) = place.offsets(self.source) else { return };
        let across = place.values().fold(0, |all, value| all | self.shape(value).across);
        let line =
            |item: usize| (self.tile.leader(across, item / self.tile.lanes()), offsets[item] >> 6);
        let mut items: Vec<_> = (0..offsets.len()).collect();
        items.sort_by_key(|&item| line(item));
        items.dedup_by_key(|item| line(*item));
        if items.len() <= 4 * self.tile.pack_count() {
            for item in items {
                let address = self.locate(place, item, constant);
                self.out.inst(Op::Prefetch, Type::VOID, &[address]);
            }
        }
    }

    pub(super) fn accesses(&mut self, group: &Group) {
        let (first, constant) = group.members[0];
        if self.is_flat(group.address) {
            return group.members.iter().for_each(|&(member, _)| self.scalar_access(member));
        }
        let place = Place::of(self.source, group.address, group.access.space, constant);
        let data = |&(member, _): &(Value, i64)| self.src[member].args.get(1).copied();
        let values = group.members.iter().filter_map(data).chain([group.address]);
        let across = values.fold(0, |all, value| all | self.dependence(value));
        let masks = self.tile.leaders(across).map(|pack| self.shared_mask(across, pack)).collect();
        let job = Job { group, place, across, masks };

        let (kind, loaded) = match place.offsets(self.source) {
            Some(offsets) => match self.through_windows(&job, &offsets, None) {
                Some(done) => done,
                None => (AccessKind::Gathered, self.gather(&job)),
            },
            None if (self.tile.pack[1] == 1
                || (self.tile.pack[0] >= 4 && group.members.len() == 1))
                && place.values().all(|value| is_regular(self.source, value)) =>
            {
                (AccessKind::Checked, self.consecutive_or_gather(&job))
            }
            None => (AccessKind::Gathered, self.gather(&job)),
        };
        self.report.note(self.src[first].pos, group.is_store, kind);
        for (&(member, _), parts) in group.members.iter().zip(loaded) {
            let (ty, mut parts) = (self.part_type(member), parts.into_iter());
            self.define(member, |this, _| this.out.bitcast(ty, parts.next().unwrap()));
        }
    }

    /// The type that the job moves its members as.
    pub(super) fn moved_type(&self, group: &Group) -> Type {
        let first = &self.src[group.members[0].0];
        first.args.get(1).map_or(first.ty, |&data| self.src[data].ty).with_lanes(self.lanes())
    }

    /// What a member stores in a pack.
    pub(super) fn stored(&mut self, group: &Group, member: usize, pack: usize) -> Value {
        let data = self.vector(self.src[group.members[member].0].args[1], pack);
        self.out.bitcast(self.moved_type(group), data)
    }

    pub(super) fn load_where(
        &mut self,
        ty: Type,
        access: Access,
        address: Value,
        mask: Value,
    ) -> Value {
        if self.is_all_on(mask) {
            return self.out.load(ty, access, address);
        }
        self.out.inst(Op::MaskedLoad(access), ty, &[address, mask])
    }

    pub(super) fn store_where(&mut self, access: Access, address: Value, data: Value, mask: Value) {
        if self.is_all_on(mask) {
            return self.out.store(access, address, data);
        }
        self.out.inst(Op::MaskedStore(access), Type::VOID, &[address, data, mask]);
    }
}

/// A group of accesses that is done once for each pack that leads in the directions `across`.
pub struct Job<'a> {
    pub group: &'a Group,
    pub place: Place,
    pub across: Across,
    pub masks: Parts,
}

/// For each member of a group of loads, the vector of each leading pack.
pub type Loaded = Vec<Parts>;

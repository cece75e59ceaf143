//! Accesses at constant distances, as whole vectors of memory (windows) and shuffles.

use super::memory::{Job, Loaded};
use super::permute::{Pick, permute};
use super::{Parts, Widener};
use crate::coalesce::report::AccessKind;
use crate::ir::{Elem, IntCmp, Op, Type, Value};
use smallvec::smallvec;

/// What one lane of one member touches.
#[derive(Clone, Copy)]
struct Touch {
    /// In elements, from the lowest of its batch.
    at: i64,
    /// Its batch's vectors are numbered by member, and then by pack.
    vector: usize,
    member: usize,
    /// The pack's number among the leaders.
    leader: usize,
    item: usize,
}

/// Packs whose addresses are at constant distances from one another, so that they can share
/// windows. Only packs with all lanes on do so.
struct Batch {
    leaders: Vec<usize>,
    /// In rising order.
    touches: Vec<Touch>,
    /// Where each window's touches begin.
    windows: Vec<usize>,
    width: i64,
}

impl Batch {
    fn window(&self, index: usize) -> &[Touch] {
        let end = self.windows.get(index + 1).copied().unwrap_or(self.touches.len());
        &self.touches[self.windows[index]..end]
    }
}

impl Widener<'_, '_> {
    /// Gives `None`, and emits nothing, if gathering is as good. With `starts`, the `offsets` are
    /// from those addresses, one for each leading pack.
    pub(super) fn through_windows(
        &mut self,
        job: &Job,
        offsets: &[i64],
        starts: Option<&[Value]>,
    ) -> Option<(AccessKind, Loaded)> {
        let (group, lanes) = (job.group, self.tile.lanes());
        let packs: Vec<_> = self.tile.leaders(job.across).collect();
        let members = if group.is_store { 0 } else { group.members.len() };
        let mut loaded = vec![smallvec![job.masks[0]; packs.len()] as Parts; members];
        let address = |this: &mut Self, leader: usize, item: usize, extra: i64| match starts {
            Some(starts) => this.out.offset(starts[leader], offsets[item] + extra),
            None => this.locate(job.place, item, extra),
        };

        let consecutive = |&pack: &usize| {
            offsets[pack * lanes..][..lanes]
                .windows(2)
                .all(|pair| pair[1].wrapping_sub(pair[0]) == group.size)
        };
        if packs.iter().all(consecutive) {
            for (member, &(_, constant)) in group.members.iter().enumerate() {
                for (leader, &pack) in packs.iter().enumerate() {
                    let (address, mask) =
                        (address(self, leader, pack * lanes, constant), job.masks[leader]);
                    if group.is_store {
                        let data = self.stored(group, member, pack);
                        self.store_where(group.access, address, data, mask);
                    } else {
                        loaded[member][leader] =
                            self.load_where(self.moved_type(group), group.access, address, mask);
                    }
                }
            }
            return Some((AccessKind::Consecutive, loaded));
        }

        let all_on = job.masks.iter().all(|&mask| self.is_all_on(mask));
        let own_scalars = job.place.values().fold(0, |all, value| all | self.shape(value).across);
        let apart = if all_on && starts.is_none() { own_scalars & job.across } else { job.across };
        let batch = |first| {
            let leaders =
                (0..packs.len()).filter(|&leader| self.tile.leader(apart, packs[leader]) == first);
            self.plan_batch(job, offsets, &packs, leaders.collect())
        };
        for batch in self.tile.leaders(apart).map(batch).collect::<Option<Vec<_>>>()? {
            let ty = self.moved_type(group).with_lanes(batch.width as u8);
            let highest = batch.touches.last().unwrap().at;
            let mut windows = vec![];
            let mut picks: Vec<Vec<Pick>> = match group.is_store {
                true => vec![vec![None; batch.width as usize]; batch.windows.len()],
                false => vec![vec![None; lanes]; group.members.len() * batch.leaders.len()],
            };
            for index in 0..batch.windows.len() {
                let touches = batch.window(index);
                let first = touches[0];
                // Memory between elements that are all read can be read too.
                let whole = all_on && !group.is_store && highest + 1 >= batch.width;
                let start = if whole { first.at.min(highest + 1 - batch.width) } else { first.at };
                let mut users = vec![0; batch.width as usize];
                for touch in touches {
                    let (element, lane) = ((touch.at - start) as usize, touch.item % lanes);
                    users[element] |= 1 << lane;
                    match group.is_store {
                        true => picks[index][element] = Some((touch.vector, lane)),
                        false => picks[touch.vector][lane] = Some((index, element)),
                    }
                }
                let extra = group.members[first.member].1 + (start - first.at) * group.size;
                let address = address(self, first.leader, first.item, extra);
                let mask = match whole {
                    true => self.out.int(ty.with_elem(Elem::Bool), -1),
                    false => self.window_mask(job.masks[first.leader], &users),
                };
                windows.push((address, mask));
            }
            let vectors = || {
                (0..group.members.len())
                    .flat_map(|member| batch.leaders.iter().map(move |&leader| (member, leader)))
            };
            if group.is_store {
                let sources: Vec<_> = vectors()
                    .map(|(member, leader)| self.stored(group, member, packs[leader]))
                    .collect();
                for ((address, mask), data) in
                    windows.into_iter().zip(permute(self.out, &sources, &picks))
                {
                    self.store_where(group.access, address, data, mask);
                }
            } else {
                let load = |(address, mask)| self.load_where(ty, group.access, address, mask);
                let sources: Vec<_> = windows.into_iter().map(load).collect();
                for ((member, leader), data) in vectors().zip(permute(self.out, &sources, &picks)) {
                    loaded[member][leader] = data;
                }
            }
        }
        Some((AccessKind::Shuffled, loaded))
    }

    fn plan_batch(
        &self,
        job: &Job,
        offsets: &[i64],
        packs: &[usize],
        leaders: Vec<usize>,
    ) -> Option<Batch> {
        let (group, lanes) = (job.group, self.tile.lanes());
        let mut touches = vec![];
        for (member, &(_, constant)) in group.members.iter().enumerate() {
            for &leader in &leaders {
                let vector = touches.len() / lanes;
                for (item, offset) in
                    offsets.iter().enumerate().skip(packs[leader] * lanes).take(lanes)
                {
                    touches.push(Touch {
                        at: offset.checked_add(constant)?,
                        vector,
                        member,
                        leader,
                        item,
                    });
                }
            }
        }
        touches.sort_by_key(|touch| touch.at);
        let lowest = touches[0].at;
        for touch in &mut touches {
            let bytes = touch.at.checked_sub(lowest).filter(|bytes| bytes % group.size == 0)?;
            touch.at = bytes / group.size;
        }
        if group.is_store && touches.windows(2).any(|pair| pair[0].at == pair[1].at) {
            return None;
        }
        let most = i64::from(self.source.target.register_bytes) / group.size;
        let (mut windows, mut width) = (vec![0], 1);
        for (index, touch) in touches.iter().enumerate() {
            match touch.at - touches[*windows.last().unwrap()].at {
                distance if distance < most => width = width.max(distance as u64 + 1),
                _ => windows.push(index),
            }
        }
        let pays = width > 1 && 2 * windows.len() <= touches.len();
        pays.then_some(Batch { leaders, touches, windows, width: width.next_power_of_two() as i64 })
    }

    /// The elements of a window that are wanted, given for each the bits of the lanes that use it.
    fn window_mask(&mut self, lanes: Value, users: &[u64]) -> Value {
        let ty = Type::BOOL.with_lanes(users.len() as u8);
        if self.is_all_on(lanes) {
            let used: Vec<_> = users.iter().map(|&bits| u64::from(bits != 0)).collect();
            return self.out.func.constant_lanes(ty, &used);
        }
        let elem = if users.len() > self.tile.lanes() { Elem::I16 } else { Elem::I32 };
        let bits = self.out.inst(Op::MaskBits, Type::I64, &[lanes]);
        let bits = self.out.convert(Op::Narrow, elem, bits);
        let bits = self.out.splat(ty.lanes, bits);
        let users = self.out.func.constant_lanes(ty.with_elem(elem), users);
        let wanted = self.out.binary(Op::And, bits, users);
        self.out.icmp_const(IntCmp::Ne, wanted, 0)
    }
}

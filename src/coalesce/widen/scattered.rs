//! Accesses whose lanes are far apart, or only known at run time.

use super::memory::{Job, Loaded};
use super::permute::{Pick, concatenate, permute};
use super::{Parts, Widener};
use crate::coalesce::arena::NOWHERE;
use crate::ir::{Elem, IntCmp, Op, Type, Value};

impl Widener<'_, '_> {
    /// Moves as many neighbouring members at once as fill a power of two.
    pub(super) fn gather(&mut self, job: &Job) -> Loaded {
        let group = job.group;
        let mut members: Vec<_> = (0..group.members.len()).collect();
        members.sort_by_key(|&member| group.members[member].1);
        let mut loaded = vec![Parts::new(); if group.is_store { 0 } else { members.len() }];
        let mut rest = &members[..];
        while !rest.is_empty() {
            let constant = |index: usize| group.members[rest[index]].1;
            let fills = |&count: &usize| {
                let bytes = count as i64 * group.size;
                count <= rest.len()
                    && group.size >= 4
                    && constant(count - 1) - constant(0) == bytes - group.size
                    && bytes <= self.source.target.register_bytes.into()
            };
            let count = [16, 8, 4, 2].into_iter().find(fills).unwrap_or(1);
            for (pack, &mask) in self.tile.leaders(job.across).zip(&job.masks) {
                let place = self.indexed(job.place, pack, constant(0));
                let stored = rest[..count].iter().filter(|_| group.is_store);
                let stored: Vec<_> =
                    stored.map(|&member| self.stored(group, member, pack)).collect();
                let vectors = match count as i64 * group.size {
                    ..=8 => self.as_elements(job, count, place, mask, &stored),
                    _ => self.lane_by_lane(job, count, place, mask, &stored),
                };
                rest.iter().zip(vectors).for_each(|(&member, vector)| loaded[member].push(vector));
            }
            rest = &rest[count..];
        }
        loaded
    }

    /// One gather or scatter, whose elements each hold `count` members.
    fn as_elements(
        &mut self,
        job: &Job,
        count: usize,
        [base, offsets]: [Value; 2],
        mask: Value,
        stored: &[Value],
    ) -> Vec<Value> {
        let (access, ty, lanes) = (job.group.access, self.moved_type(job.group), self.tile.lanes());
        let whole = if count == 1 { ty } else { ty.with_elem(Elem::I64) };
        if job.group.is_store {
            let picks = (0..count * lanes).map(|at| Some((at % count, at / count))).collect();
            let data = permute(self.out, stored, &[picks])[0];
            let data = self.out.bitcast(whole, data);
            self.out.inst(Op::Scatter(access, 1), Type::VOID, &[base, offsets, data, mask]);
            return vec![];
        }
        let data = self.out.inst(Op::Gather(access, 1), whole, &[base, offsets, mask]);
        let data = self.out.bitcast(ty.with_lanes((count * lanes) as u8), data);
        permute(self.out, &[data], &table(count, lanes, |member, lane| (0, lane * count + member)))
    }

    /// One vector of `count` members for each lane, and a transposition.
    fn lane_by_lane(
        &mut self,
        job: &Job,
        count: usize,
        [mut base, mut offsets]: [Value; 2],
        mask: Value,
        stored: &[Value],
    ) -> Vec<Value> {
        let (access, lanes) = (job.group.access, self.tile.lanes());
        if !self.is_all_on(mask) {
            let nowhere = self.out.offset(self.frame.worker, NOWHERE);
            let distance = self.out.binary(Op::Sub, base, nowhere);
            let distance = self.out.splat(lanes as u8, distance);
            let wide = self.out.convert(Op::SExt, Elem::I64, offsets);
            let wide = self.out.binary(Op::Add, wide, distance);
            let zero = self.out.int(self.out.ty(wide), 0);
            (base, offsets) = (nowhere, self.out.select(mask, wide, zero));
        }
        self.write_row(0, offsets);
        let address = |this: &mut Self, lane: usize| {
            let lane = this.out.int(Type::I64, lane as i64);
            let offset = this.read_row(0, this.out.ty(offsets).lane(), lane);
            let offset = this.out.convert(Op::SExt, Elem::I64, offset);
            this.out.binary(Op::PtrAdd, base, offset)
        };
        if job.group.is_store {
            let rows =
                permute(self.out, stored, &table(lanes, count, |lane, member| (member, lane)));
            for (lane, row) in rows.into_iter().enumerate() {
                let address = address(self, lane);
                self.out.store(access, address, row);
            }
            return vec![];
        }
        let ty = self.moved_type(job.group).with_lanes(count as u8);
        let load = |lane| {
            let address = address(self, lane);
            self.out.load(ty, access, address)
        };
        let rows: Vec<_> = (0..lanes).map(load).collect();
        permute(self.out, &rows, &table(count, lanes, |member, lane| (lane, member)))
    }

    /// Tests whether the lanes of each row of each pack follow one another in memory, and gathers
    /// only if not. A pack with several rows must have one member.
    pub(super) fn consecutive_or_gather(&mut self, job: &Job) -> Loaded {
        let constants = || job.group.members.iter().map(|member| member.1);
        let span = constants().max().unwrap() - constants().min().unwrap() + job.group.size;
        let (lanes, width) = (self.tile.lanes(), self.tile.pack[0] as usize);
        let offsets: Vec<_> =
            (0..self.tile.items()).map(|item| (item % width) as i64 * span).collect();
        let steps: Vec<_> = offsets[..lanes].iter().map(|&offset| offset as u64).collect();
        let firsts: Vec<_> = (0..lanes).map(|lane| (lane - lane % width) as u64).collect();

        let mut agree = self.out.int(Type::BOOL.with_lanes(lanes as u8), -1);
        let mut starts = Parts::new();
        for pack in self.tile.leaders(job.across) {
            let [base, actual] = self.indexed(job.place, pack, 0);
            for lane in (0..lanes).step_by(width) {
                let first = self.out.extract(actual, lane as u8);
                let wide = self.out.convert(Op::SExt, Elem::I64, first);
                starts.push(self.out.binary(Op::PtrAdd, base, wide));
            }
            let first = self.out.shuffle(actual, actual, &firsts);
            let steps = self.out.func.constant_lanes(self.out.ty(actual), &steps);
            let expected = self.out.binary(Op::Add, first, steps);
            let same = self.out.icmp(IntCmp::Eq, actual, expected);
            agree = self.out.binary(Op::And, agree, same);
        }
        let agree = self.out.inst(Op::All, Type::BOOL, &[agree]);
        let [fast, slow, after] = [(); 3].map(|()| self.out.func.add_block());
        self.out.branch(agree, fast, slow);
        let mut counts = vec![];
        for side in [fast, slow] {
            self.out.block = side;
            let direct = match side == fast {
                true if width < lanes => Some(self.row_by_row(job, &starts)),
                true => self.through_windows(job, &offsets, Some(&starts)).map(|done| done.1),
                false => None,
            };
            let loaded = direct.unwrap_or_else(|| self.gather(job));
            self.out.jump(after, &loaded.iter().flatten().copied().collect::<Vec<_>>());
            counts = loaded.iter().map(Parts::len).collect();
        }
        self.out.block = after;
        let ty = self.moved_type(job.group);
        counts
            .into_iter()
            .map(|count| (0..count).map(|_| self.out.func.add_param(after, ty)).collect())
            .collect()
    }

    /// Moves the only member, given where each row of each leading pack starts.
    fn row_by_row(&mut self, job: &Job, starts: &[Value]) -> Loaded {
        let (group, [width, height]) = (job.group, self.tile.pack.map(u64::from));
        let ty = self.moved_type(group).with_lanes(width as u8);
        let mut parts = Parts::new();
        let packs = self.tile.leaders(job.across).zip(&job.masks);
        for ((pack, &mask), starts) in packs.zip(starts.chunks(height as usize)) {
            let mut rows = vec![];
            for (row, &start) in (0..height).zip(starts) {
                let lanes: Vec<_> = (row * width..(row + 1) * width).collect();
                let address = self.out.offset(start, group.members[0].1);
                let mask = match self.is_all_on(mask) {
                    true => self.out.int(ty.with_elem(Elem::Bool), -1),
                    false => self.out.shuffle(mask, mask, &lanes),
                };
                if group.is_store {
                    let data = self.stored(group, 0, pack);
                    let data = self.out.shuffle(data, data, &lanes);
                    self.store_where(group.access, address, data, mask);
                } else {
                    rows.push(self.load_where(ty, group.access, address, mask));
                }
            }
            parts.extend(concatenate(self.out, rows, self.tile.lanes()));
        }
        Vec::from_iter((!group.is_store).then_some(parts))
    }
}

/// The picks of `count` vectors of `lanes` lanes.
fn table(
    count: usize,
    lanes: usize,
    pick: impl Fn(usize, usize) -> (usize, usize),
) -> Vec<Vec<Pick>> {
    (0..count).map(|vector| (0..lanes).map(|lane| Some(pick(vector, lane))).collect()).collect()
}

//! Vectors that are wider than a register, and the moving of lanes.

use super::Legaliser;
use crate::ir::{Args, Elem, Inst, IntCmp, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// Where a lane comes from: a register and a lane of it. `None` is any value.
type Pick = Option<(Value, u8)>;
type Picks = SmallVec<[Pick; 16]>;

impl Legaliser<'_> {
    pub(super) fn is_wide(&self, ty: Type) -> bool {
        ty.bytes() > self.register
    }

    /// How many registers a value takes, and the type of each.
    pub(super) fn part_type(&self, ty: Type) -> (u8, Type) {
        let count = (ty.bytes() / self.register).max(1) as u8;
        (count, ty.with_lanes(ty.lanes / count))
    }

    pub(super) fn registers(&mut self, value: Value) -> Args {
        match self.part_type(self.ty(value)).0 {
            1 => smallvec![value],
            count => (0..count).map(|index| self.piece(value, index, count)).collect(),
        }
    }

    /// The `index`th of `count` equal runs of lanes. A scalar is all of its own pieces.
    pub(super) fn piece(&mut self, value: Value, index: u8, count: u8) -> Value {
        let ty = self.ty(value);
        if !ty.is_vector() || count == 1 {
            return value;
        }
        if let Some(parts) = self.parts.get(&value).filter(|parts| parts.len() == count.into()) {
            return parts[usize::from(index)];
        }
        let lanes = ty.lanes / count;
        let range = index * lanes..(index + 1) * lanes;
        let ty = ty.with_lanes(lanes);
        match self.out.func[value].op {
            op @ (Op::Const(_) | Op::Undef) => self.out.func.floating(op, ty),
            Op::Lanes(list) => {
                let list = self.out.func.list(list).clone();
                self.out.func.constant_lanes(ty, &list[range.start.into()..range.end.into()])
            }
            _ => {
                let picks: Picks = range.map(|lane| self.pick(value, lane)).collect();
                self.permute(ty, &picks)
            }
        }
    }

    /// The concatenation of `pieces`, none of which is wide.
    pub(super) fn join(&mut self, ty: Type, pieces: &[Value]) -> Value {
        let piece = self.ty(pieces[0]);
        if piece == ty {
            return pieces[0];
        }
        if piece != self.part_type(ty).1 {
            let lanes = |&value: &Value| (0..piece.lanes).map(move |lane| Some((value, lane)));
            let picks: Picks = pieces.iter().flat_map(lanes).collect();
            return self.permute(ty, &picks);
        }
        let whole = self.out.func.create(Op::Param, ty, &[], self.out.pos);
        self.parts.insert(whole, pieces.into());
        whole
    }

    pub(super) fn split(&mut self, inst: &Inst) -> Value {
        let Inst { op, ty, ref args, .. } = *inst;
        let count = self.types(inst).map(|ty| self.part_type(ty).0).max().unwrap();
        match op {
            Op::Any | Op::All => {
                let merge = if op == Op::Any { Op::Or } else { Op::And };
                let parts = self.registers(args[0]).into_iter();
                let merged = parts.reduce(|a, b| self.binary(merge, a, b)).unwrap();
                return self.emit(op, ty, &[merged]);
            }
            Op::MaskBits => {
                let lanes = self.ty(args[0]).lanes / count;
                let mut all = None;
                for part in self.registers(args[0]).into_iter().rev() {
                    let bits = self.emit(op, ty, &[part]);
                    let above = all.map(|all| self.binary_const(Op::Shl, all, lanes.into()));
                    all = Some(above.map_or(bits, |above| self.binary(Op::Or, above, bits)));
                }
                return all.unwrap();
            }
            // One shuffle both narrows two registers and joins them.
            Op::Narrow => {
                let half = self.low_halves(args[0]);
                return self.convert(op, ty.elem, half);
            }
            _ => {}
        }
        let piece_type = ty.with_lanes((ty.lanes / count).max(1));
        let step = match op {
            Op::Load(_) | Op::MaskedLoad(_) => piece_type.bytes(),
            Op::Store(_) | Op::MaskedStore(_) => self.ty(args[1]).bytes() / u32::from(count),
            _ => 0,
        };
        let piece = |index: u8| {
            let mut operands: Args = match op {
                Op::Build => args.chunks(piece_type.lanes.into()).nth(index.into()).unwrap().into(),
                _ => args.iter().map(|&arg| self.piece(arg, index, count)).collect(),
            };
            operands[0] = self.offset(operands[0], u32::from(index) * step);
            self.emit(op, piece_type, &operands)
        };
        let pieces: Args = (0..count).map(piece).collect();
        if ty == Type::VOID {
            return pieces[0];
        }
        let whole = self.join(ty, &pieces);
        if self.is_wide(ty) && matches!(op, Op::Splat | Op::ZExt | Op::SExt) {
            // Rules that look at their operands see these at any width.
            self.out.func[whole] = inst.clone();
        }
        whole
    }

    pub(super) fn offset(&mut self, address: Value, bytes: u32) -> Value {
        if bytes == 0 { address } else { self.binary_const(Op::PtrAdd, address, bytes.into()) }
    }

    /// Narrows each lane to half its width, by a shuffle.
    pub(super) fn low_halves(&mut self, a: Value) -> Value {
        let ty = self.ty(a);
        let half = Elem::int(ty.elem.bits() / 2);
        let halves: Args = self.registers(a).iter().map(|&part| self.view(half, part)).collect();
        let each = ty.lanes / halves.len() as u8;
        let pick = |lane: u8| Some((halves[usize::from(lane / each)], lane % each * 2));
        self.permute(ty.with_elem(half), &(0..ty.lanes).map(pick).collect::<Picks>())
    }

    fn pick(&mut self, value: Value, lane: u8) -> Pick {
        let (count, part) = self.part_type(self.ty(value));
        let register = self.piece(value, lane / part.lanes, count);
        (self.out.func[register].op != Op::Undef).then_some((register, lane % part.lanes))
    }

    pub(super) fn shuffle(&mut self, a: Value, b: Value, list: &[u64]) -> Value {
        let ty = self.ty(a);
        let pick = |&lane: &u64| match lane as u8 {
            _ if lane == Op::ANY_LANE => None,
            lane if lane < ty.lanes => self.pick(a, lane),
            lane => self.pick(b, lane - ty.lanes),
        };
        let picks: Picks = list.iter().map(pick).collect();
        self.permute(ty.with_lanes(list.len() as u8), &picks)
    }

    /// Follows a lane back through the shuffle that made it.
    fn origin(&self, pick: Pick) -> Pick {
        let (value, lane) = pick?;
        let Inst { op: Op::Shuffle(list), ref args, .. } = self.out.func[value] else {
            return pick;
        };
        let from = self.out.func.list(list)[usize::from(lane)];
        let lanes = u64::from(self.ty(args[0]).lanes);
        (from != Op::ANY_LANE).then(|| (args[(from / lanes) as usize], (from % lanes) as u8))
    }

    /// The register that already holds these lanes in their places.
    fn in_place(&self, ty: Type, picks: &[Pick]) -> Option<Value> {
        let (source, _) = picks.iter().flatten().next().copied()?;
        let stays = |(pick, lane): (&Pick, u8)| pick.is_none_or(|pick| pick == (source, lane));
        (self.ty(source) == ty && picks.iter().zip(0..).all(stays)).then_some(source)
    }

    /// A vector of lanes from registers of one type.
    fn permute(&mut self, ty: Type, picks: &[Pick]) -> Value {
        if self.is_wide(ty) {
            let part = self.part_type(ty).1;
            let chunks = picks.chunks(part.lanes.into());
            let parts: Args = chunks.map(|picks| self.permute(part, picks)).collect();
            return self.join(ty, &parts);
        }
        let origins: Picks = picks.iter().map(|&pick| self.origin(pick)).collect();
        if let Some(source) = self.in_place(ty, picks).or_else(|| self.in_place(ty, &origins)) {
            return source;
        }
        let mut sources = Args::new();
        for &(source, _) in picks.iter().flatten() {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        match sources[..] {
            [] => self.out.func.undef(ty),
            _ if !ty.is_vector() => self.extract(sources[0], picks[0].unwrap().1),
            [a] => self.permute_pair(ty, [a, a], picks),
            [a, b] => self.permute_pair(ty, [a, b], picks),
            _ => {
                let early = &sources[..sources.len().next_power_of_two() / 2];
                let is_early = |(source, _): (Value, u8)| early.contains(&source);
                // Packed into the low lanes, so that the usual concatenation stays cheap.
                let halves = [true, false].map(|wanted| {
                    let own = picks.iter().filter(|pick| pick.map(is_early) == Some(wanted));
                    let mut own: Picks = own.copied().collect();
                    own.resize(picks.len(), None);
                    self.permute(ty, &own)
                });
                let mut taken = [0, 0];
                let place = |pick: &Pick| {
                    let half = usize::from(!is_early((*pick)?));
                    taken[half] += 1;
                    Some((halves[half], taken[half] - 1))
                };
                self.permute(ty, &picks.iter().map(place).collect::<Picks>())
            }
        }
    }

    fn permute_pair(&mut self, ty: Type, [a, b]: [Value; 2], picks: &[Pick]) -> Value {
        let lanes = self.ty(a).lanes;
        let number = |pick: &Pick| match *pick {
            Some((source, lane)) => u64::from(if source == a { lane } else { lane + lanes }),
            None => Op::ANY_LANE,
        };
        let list: SmallVec<[u64; 16]> = picks.iter().map(number).collect();
        let op = Op::Shuffle(self.out.func.intern_list(&list));
        if self.target.selects(self.out.func, &self.candidate(op, ty, &[a, b])) {
            return self.append(op, ty, &[a, b]);
        }
        if ty.elem == Elem::Bool {
            let elem = self.natural_mask_elem(lanes.max(ty.lanes));
            let [a, b] = [a, b].map(|mask| self.convert(Op::SExt, elem, mask));
            let moved = self.shuffle(a, b, &list);
            return self.icmp_const(IntCmp::Ne, moved, 0);
        }
        let lane = |pick: &Pick| match *pick {
            Some((source, lane)) => self.extract(source, lane),
            None => self.out.func.undef(ty.lane()),
        };
        let lanes: Args = picks.iter().map(lane).collect();
        self.emit(Op::Build, ty, &lanes)
    }

    /// One lane of a vector; a scalar is all of its own lanes.
    pub(super) fn extract(&mut self, a: Value, lane: u8) -> Value {
        let ty = self.ty(a).lane();
        if let Some(scalar) = self.uniform(a) {
            return scalar;
        }
        let pick = self.pick(a, lane);
        let Some((a, lane)) = self.origin(pick) else { return self.out.func.undef(ty) };
        if let Some(bits) = self.out.func.lane_const(a, lane.into()) {
            return self.out.func.constant(ty, bits);
        }
        match &self.out.func[a] {
            Inst { op: Op::Build, args, .. } => args[usize::from(lane)],
            _ => self.fit(Op::Extract(lane), ty, &[a]),
        }
    }
}

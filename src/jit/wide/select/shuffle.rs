//! Constant shuffles. Each is taken apart into bytes, and then matched against the instructions from
//! the cheapest on, so that its element type does not matter.

use super::super::machine::{Arg, Reg};
use super::super::registers::VECTOR;
use super::{Selector, Shape, by_size, lane_size};
use crate::ir::{Inst, Op, Type};
use iced_x86::Mnemonic::{self, *};
use smallvec::SmallVec;

const ANY: u8 = Op::ANY_LANE as u8;
/// Where the second operand's bytes are numbered from.
const SECOND: u8 = 64;
/// Makes `vpshufb` give 0.
const CLEAR: u8 = 0x80;

type Indices = SmallVec<[u8; 64]>;

/// The source of each byte of a register.
#[derive(Clone)]
struct Picks(Indices);

impl Picks {
    fn width(&self) -> u8 {
        self.0.len() as u8
    }

    /// Each byte that matters, and its source.
    fn known(&self) -> impl Iterator<Item = (u8, u8)> + Clone {
        (0..).zip(self.0.iter().copied()).filter(|&(_, from)| from != ANY)
    }

    fn map(&self, map: impl Fn(u8, u8) -> u8) -> Self {
        Self(
            (0..)
                .zip(&self.0)
                .map(|(to, &from)| if from == ANY { ANY } else { map(to, from) })
                .collect(),
        )
    }

    fn is(&self, source: impl Fn(u8) -> u8) -> bool {
        self.known().all(|(to, from)| from == source(to))
    }

    /// The same in lanes of `size` bytes, if they move whole.
    fn lanes(&self, size: u8) -> Option<Indices> {
        let mut lanes = Indices::from_elem(ANY, (self.width() / size).into());
        let whole = self.known().all(|(to, from)| {
            from % size == to % size && agree(&mut lanes[usize::from(to / size)], from / size)
        });
        whole.then_some(lanes)
    }

    fn stays_in_blocks(&self) -> bool {
        self.known().all(|(to, from)| from % SECOND / 16 == to / 16)
    }

    /// What happens within every 16-byte block, if it is the same.
    fn in_each_block(&self) -> Option<Self> {
        let mut block = Indices::from_elem(ANY, 16);
        let same =
            |(to, from): (u8, u8)| agree(&mut block[usize::from(to % 16)], from & (SECOND | 15));
        (self.stays_in_blocks() && self.known().all(same)).then_some(Self(block))
    }

    /// Without the unused upper part, but as wide as its sources.
    fn fitted(mut self) -> Self {
        let last = self.known().map(|(to, from)| to.max(from % SECOND)).max().unwrap_or(0);
        self.0.resize(usize::from(last + 1).next_power_of_two().max(16), ANY);
        self
    }
}

/// Settles `known` on `value`, unless it is another already.
fn agree(known: &mut u8, value: u8) -> bool {
    if *known == ANY {
        *known = value;
    }
    *known == value
}

/// Four lanes' sources, in two bits each.
fn control(lanes: &[u8]) -> Arg {
    Arg::Imm(lanes.iter().rev().fold(0, |bits, &lane| bits << 2 | i64::from(lane & 3)))
}

/// Whether the first two of four lanes come from the first operand, and the rest from the second.
fn takes_halves(lanes: &[u8], size: u8) -> bool {
    (0..).zip(lanes).all(|(to, &from)| from == ANY || from / (SECOND / size) == to / 2)
}

/// Gives `value` a place among `places`, or finds the one that it has.
fn allot(places: &mut [u8], value: u8) -> Option<u8> {
    places.iter_mut().position(|place| agree(place, value)).map(|place| place as u8)
}

impl Selector<'_> {
    pub fn shuffle(&mut self, inst: &Inst, list: &[u64]) -> Reg {
        let ty = self.ty(inst.args[0]);
        let operand = |from: u64| inst.args[usize::from(from >= ty.lanes.into())];
        let is_defined =
            |&from: &u64| from != Op::ANY_LANE && self.func[operand(from)].op != Op::Undef;
        let list: SmallVec<[u64; 16]> =
            list.iter().map(|from| if is_defined(from) { *from } else { Op::ANY_LANE }).collect();
        let mut used = list.iter().filter(|&&from| from != Op::ANY_LANE).map(|&from| operand(from));
        let first = used.next().unwrap_or(inst.args[0]);
        let regs = if used.all(|other| other == first) {
            [self.reg(first); 2]
        } else {
            [self.reg(inst.args[0]), self.reg(inst.args[1])]
        };
        self.shuffle_lanes(ty, regs, &list)
    }

    /// `Op::Shuffle` on two registers of type `ty`.
    pub fn shuffle_lanes(&mut self, ty: Type, [a, b]: [Reg; 2], list: &[u64]) -> Reg {
        let size = lane_size(ty);
        let bytes = list.iter().flat_map(|&from| {
            let from = from as u8;
            let operand = if a != b && from >= ty.lanes { SECOND } else { 0 };
            (0..size).map(
                move |byte| if from == ANY { ANY } else { operand + from % ty.lanes * size + byte },
            )
        });
        let picks = Picks(bytes.collect());
        if picks.known().all(|(_, from)| from < SECOND) {
            self.permute(a, picks)
        } else {
            self.merge(a, b, picks)
        }
    }

    fn permute(&mut self, a: Reg, picks: Picks) -> Reg {
        let picks = picks.fitted();
        let width = picks.width();
        let a = a.sized(width);
        let Some((to, from)) = picks.known().find(|(to, from)| to != from) else { return a };
        for bytes in [16, 32] {
            let start = from.wrapping_sub(to);
            let fits = picks.known().all(|(to, _)| to < bytes);
            if to < from && start % bytes == 0 && fits && picks.is(|to| start + to) {
                return self.part(a, bytes, start / bytes);
            }
        }
        let block = picks.in_each_block();
        if let Some(lanes) = block.and_then(|block| block.lanes(4)) {
            return self.binary(Vpshufd, a, control(&lanes));
        }
        if let Some(size) = [8, 4, 2, 1].into_iter().find(|size| picks.is(|to| to % size)) {
            return self.broadcast(a.sized(size).into(), width);
        }
        if picks.stays_in_blocks() {
            return self.permute_blocks(a, &picks);
        }
        match (width, picks.lanes(width / 4)) {
            (32, Some(lanes)) => return self.binary(Vpermq, a, control(&lanes)),
            (64, Some(lanes)) => {
                return self.op(Vshufi32x4, a, &[a.into(), a.into(), control(&lanes)]);
            }
            _ => {}
        }
        if let Some((size, indices)) = self.indices(&picks) {
            return self.binary(
                by_size(size, [Vpermb, Vpermw, Vpermd, INVALID]),
                indices,
                Arg::Any(a),
            );
        }
        if self.cpu.avx512 {
            self.merge_by_words(a, a, &picks)
        } else {
            self.permute_halves(a, &picks)
        }
    }

    /// `vpshufb`, which moves bytes within their blocks and clears those that may hold anything.
    fn permute_blocks(&mut self, a: Reg, picks: &Picks) -> Reg {
        let order: Indices =
            picks.0.iter().map(|&from| if from == ANY { CLEAR } else { from % 16 }).collect();
        let order = self.pool(&order);
        self.binary(Vpshufb, a, order)
    }

    /// The widest lanes that one instruction can move anywhere, and its register of indices.
    fn indices(&mut self, picks: &Picks) -> Option<(u8, Reg)> {
        let sizes = [(4, true), (2, self.cpu.avx512), (1, self.cpu.byte_permutes)];
        let mut sizes = sizes.into_iter().filter_map(|(size, present)| present.then_some(size));
        let (size, lanes) = sizes.find_map(|size| Some((size, picks.lanes(size)?)))?;
        let (count, second) = (picks.width() / size, SECOND / size);
        let mut bytes = Indices::from_elem(0, picks.0.len());
        for (lane, &from) in
            bytes.chunks_mut(size.into()).zip(&lanes).filter(|(_, from)| **from != ANY)
        {
            lane[0] = from % second + from / second * count;
        }
        let bytes = self.pool(&bytes);
        Some((size, self.load(Shape(VECTOR, picks.width()), bytes)))
    }

    /// AVX2 moves nothing narrower than 4 bytes between the halves of a register.
    fn permute_halves(&mut self, a: Reg, picks: &Picks) -> Reg {
        if let Some((gathered, spread)) = dwords_within_halves(picks) {
            let gathered = self.permute_blocks(a, &gathered);
            return self.permute(gathered, spread);
        }
        let swapped = self.binary(Vpermq, a, control(&[2, 3, 0, 1]));
        let side = |crosses: bool| {
            picks.map(|to, from| if (to / 16 != from / 16) == crosses { from } else { ANY })
        };
        let (near, far) =
            (self.permute_blocks(a, &side(false)), self.permute_blocks(swapped, &side(true)));
        self.binary(Vpor, near, far)
    }

    /// Without VBMI: fetches the 16-bit lanes that hold the even bytes, then those for the odd.
    fn merge_by_words(&mut self, a: Reg, b: Reg, picks: &Picks) -> Reg {
        let [even, odd] = [0, 1].map(|parity| {
            let source = |to: u8| picks.0[usize::from(to & !1 | parity)];
            let words = (0..picks.width())
                .map(|to| if source(to) == ANY { ANY } else { source(to) & !1 | to & 1 });
            let words =
                self.merge_by_indices(a, b, &Picks(words.collect())).expect("they move whole");
            self.permute_blocks(
                words,
                &picks.map(|to, from| if to % 2 == parity { to & !1 | from & 1 } else { ANY }),
            )
        });
        self.binary(Vpord, even, odd)
    }

    /// Both operands are used.
    fn merge(&mut self, a: Reg, b: Reg, picks: Picks) -> Reg {
        let picks = picks.fitted();
        let (a, b) = (a.sized(picks.width()), b.sized(picks.width()));
        let swapped = picks.map(|_, from| from ^ SECOND);
        if let Some(result) =
            self.merge_at_once(a, b, &picks).or_else(|| self.merge_at_once(b, a, &swapped))
        {
            return result;
        }
        if self.cpu.avx512 {
            return self
                .merge_by_indices(a, b, &picks)
                .unwrap_or_else(|| self.merge_by_words(a, b, &picks));
        }
        if let Some((lanes, spread)) = pairs_within_blocks(&picks) {
            let paired = self.op(Vshufps, a, &[a.into(), b.into(), control(&lanes)]);
            return self.permute(paired, spread);
        }
        let mut in_place = Indices::from_elem(ANY, picks.0.len());
        if picks.known().all(|(_, from)| agree(&mut in_place[usize::from(from % SECOND)], from)) {
            let blended = self.blend_bytes(a, b, &Picks(in_place));
            return self.permute(blended, picks.map(|_, from| from % SECOND));
        }
        let share = |operand: u8| {
            picks.map(|_, from| if from & SECOND == operand { from % SECOND } else { ANY })
        };
        let (a, b) = (self.permute(a, share(0)), self.permute(b, share(SECOND)));
        let in_place = picks.map(|to, from| to | from & SECOND);
        self.blend_bytes(a.sized(picks.width()), b.sized(picks.width()), &in_place)
    }

    fn merge_by_indices(&mut self, a: Reg, b: Reg, picks: &Picks) -> Option<Reg> {
        let (size, indices) = self.indices(picks)?;
        let mnemonic = by_size(size, [Vpermi2b, Vpermi2w, Vpermi2d, INVALID]);
        Some(self.update(mnemonic, indices, &[a.into(), Arg::Any(b)]))
    }

    /// Every byte stays where it is. AVX2 only.
    fn blend_bytes(&mut self, a: Reg, b: Reg, picks: &Picks) -> Reg {
        if let Some(lanes) = picks.lanes(4) {
            let bits =
                lanes.iter().rev().fold(0, |bits, &from| bits << 1 | i64::from(from >= SECOND / 4));
            return self.op(Vpblendd, a, &[a.into(), Arg::Any(b), Arg::Imm(bits)]);
        }
        let mask: Indices =
            picks.0.iter().map(|&from| if from >= SECOND { u8::MAX } else { 0 }).collect();
        let mask = self.pool(&mask);
        let mask = self.load(a, mask);
        self.op(Vpblendvb, a, &[a.into(), Arg::Any(b), mask.into()])
    }

    /// One instruction that needs no table.
    fn merge_at_once(&mut self, a: Reg, b: Reg, picks: &Picks) -> Option<Reg> {
        let (width, half) = (picks.width(), picks.width() / 2);
        if width >= 32 && picks.is(|to| if to < half { to } else { SECOND + to - half }) {
            return Some(self.concatenate(a.sized(half), b));
        }
        if !self.cpu.avx512 && picks.known().all(|(to, from)| from % SECOND == to) {
            return Some(self.blend_bytes(a, b, picks));
        }
        let block = picks.in_each_block();
        if let Some(mnemonic) = block.as_ref().and_then(interleaving) {
            return Some(self.binary(mnemonic, a, Arg::Any(b)));
        }
        let dwords = block.as_ref().and_then(|block| block.lanes(4));
        let blocks = picks.lanes(16);
        let (mnemonic, a, b, order) = if let Some(lanes) =
            dwords.filter(|lanes| takes_halves(lanes, 4))
        {
            (Vshufps, a, b, control(&lanes))
        } else if let Some(start) = block.as_ref().and_then(window) {
            (Vpalignr, b, a, Arg::Imm(start.into()))
        } else if !self.cpu.avx512 {
            let side = |from: u8| i64::from(from & 1 | (from & 4) >> 1);
            let blocks = blocks.filter(|_| width == 32)?;
            (Vperm2i128, a, b, Arg::Imm(side(blocks[0]) | side(blocks[1]) << 4))
        } else if let Some(blocks) = blocks.filter(|blocks| width == 64 && takes_halves(blocks, 16))
        {
            (Vshufi32x4, a, b, control(&blocks))
        } else {
            let start = window(picks).filter(|start| start % 4 == 0)?;
            (Valignd, b, a, Arg::Imm((start / 4).into()))
        };
        Some(self.op(mnemonic, a, &[a.into(), Arg::Any(b), order]))
    }
}

/// The instruction that takes lanes from the low halves of a block in turn, or from the high.
fn interleaving(block: &Picks) -> Option<Mnemonic> {
    let low = [Vpunpcklbw, Vpunpcklwd, Vpunpckldq, Vpunpcklqdq];
    let high = [Vpunpckhbw, Vpunpckhwd, Vpunpckhdq, Vpunpckhqdq];
    [8, 4, 2, 1].into_iter().find_map(|size| {
        let source = |to: u8| to / size % 2 * SECOND + to / size / 2 * size + to % size;
        let (_, forms) = [(0, low), (8, high)]
            .into_iter()
            .find(|(start, _)| block.is(|to| start + source(to)))?;
        Some(by_size(size, forms))
    })
}

/// Where the result starts, if it is consecutive bytes of the first operand and then the second.
fn window(picks: &Picks) -> Option<u8> {
    let place = |from: u8| from % SECOND + from / SECOND * picks.width();
    let start = picks.known().next().and_then(|(to, from)| place(from).checked_sub(to))?;
    (start < picks.width() && picks.known().all(|(to, from)| place(from) == start + to))
        .then_some(start)
}

/// Two steps, if each half of the operand can assemble its share of the result's 4-byte lanes.
fn dwords_within_halves(picks: &Picks) -> Option<(Picks, Picks)> {
    let mut owners = [[ANY; 4]; 2];
    let mut halves = [ANY; 8];
    let (mut gathered, mut spread) = (Indices::from_elem(ANY, 32), Indices::from_elem(ANY, 32));
    for (to, from) in picks.known() {
        let half = from / 16;
        agree(&mut halves[usize::from(to / 4)], half).then_some(())?;
        let middle = 16 * half + 4 * allot(&mut owners[usize::from(half)], to / 4)? + to % 4;
        (gathered[usize::from(middle)], spread[usize::from(to)]) = (from, middle);
    }
    Some((Picks(gathered), Picks(spread)))
}

/// `vshufps`'s lanes and what is left to do, if it can bring together all that the result needs.
fn pairs_within_blocks(picks: &Picks) -> Option<([u8; 4], Picks)> {
    let mut lanes = [ANY; 4];
    let mut spread = picks.0.clone();
    for (to, from) in picks.known() {
        let first = from / SECOND * 2;
        let lane = first + allot(&mut lanes[first.into()..][..2], from % 16 / 4)?;
        spread[usize::from(to)] = from % SECOND / 16 * 16 + 4 * lane + from % 4;
    }
    Some((lanes, Picks(spread)))
}

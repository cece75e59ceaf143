//! How a value differs between the work-items of a tile.
//!
//! A value is either a vector per pack, or a scalar plus a constant offset for each work-item.
//! Offsets generalise strides: with the scalar's low bits known, `id & 7`, `id >> 1` and
//! `2 * id - (id & 3)` all keep them. They are found by evaluating the operation on *samples*, the
//! values that the work-items would have if the scalar's unknown bits were zero.

use super::tile::{Across, Tile};
use crate::ir::{Collective, Elem, Function, Inst, IntCmp, Op, SUB_GROUP_SIZE, Value, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// Names a table of offsets, one per work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern(u32);

impl Pattern {
    pub const ZERO: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// What each work-item adds to the scalar, which is the value of its leading pack's first
    /// lane. `None` for a vector.
    pub offsets: Option<Pattern>,
    /// The directions in which packs need a scalar or vector of their own.
    pub across: Across,
    /// How many low bits of the scalars are known, and those bits.
    pub known: u8,
    pub residue: u64,
}

impl Shape {
    pub const UNIFORM: Self =
        Self { offsets: Some(Pattern::ZERO), across: 0, known: 0, residue: 0 };

    pub fn vector(across: Across) -> Self {
        Self { offsets: None, across, ..Self::UNIFORM }
    }

    pub fn is_uniform(self) -> bool {
        self.offsets == Some(Pattern::ZERO) && self.across == 0
    }
}

struct PatternData {
    offsets: Rc<[i64]>,
    flat: bool,
    spread: Across,
}

/// The rules, and the tables that they have made, for one tile.
pub struct Shapes {
    pub tile: Tile,
    patterns: Vec<PatternData>,
    interned: FxHashMap<Rc<[i64]>, Pattern>,
}

fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).unwrap_or(0).wrapping_sub(1)
}

impl Shapes {
    pub fn new(tile: Tile) -> Self {
        let mut this = Self { tile, patterns: vec![], interned: FxHashMap::default() };
        this.intern(vec![0; tile.items()]);
        this
    }

    fn intern(&mut self, offsets: Vec<i64>) -> Pattern {
        if let Some(&pattern) = self.interned.get(&offsets[..]) {
            return pattern;
        }
        let pattern = Pattern(self.patterns.len() as u32);
        let (flat, spread) = (self.tile.is_flat(&offsets), self.tile.spread(&offsets));
        let offsets: Rc<[i64]> = offsets.into();
        self.interned.insert(offsets.clone(), pattern);
        self.patterns.push(PatternData { offsets, flat, spread });
        pattern
    }

    pub fn offsets(&self, pattern: Pattern) -> &[i64] {
        &self.patterns[pattern.0 as usize].offsets
    }

    /// Whether all lanes of each pack agree.
    pub fn is_flat(&self, shape: Shape) -> bool {
        shape.offsets.is_some_and(|pattern| self.patterns[pattern.0 as usize].flat)
    }

    /// The directions in which packs differ at all, by their offsets too.
    pub fn dependence(&self, shape: Shape) -> Across {
        shape.across | shape.offsets.map_or(0, |pattern| self.patterns[pattern.0 as usize].spread)
    }

    /// The shape of a value about which nothing is known.
    pub fn varying(&self) -> Shape {
        let across = self.tile.directions();
        if self.tile.lanes() == 1 {
            Shape { across, ..Shape::UNIFORM }
        } else {
            Shape::vector(across)
        }
    }

    pub fn of_collective(&self, collective: Collective, last_operand_is_flat: bool) -> Shape {
        let is_shared = match collective {
            Collective::Total(_) => return Shape::UNIFORM,
            Collective::Barrier | Collective::Ballot | Collective::Carry(_) => true,
            Collective::Shuffle => last_operand_is_flat,
            Collective::Reduce(_, cluster) => u32::from(cluster) == SUB_GROUP_SIZE,
            Collective::Scan(_) | Collective::Pool(_) => false,
        };
        if is_shared && self.tile.lanes() == SUB_GROUP_SIZE as usize {
            Shape { across: self.tile.directions(), ..Shape::UNIFORM }
        } else {
            self.varying()
        }
    }

    fn sample(&self, shape: Shape, elem: Elem, item: usize) -> u64 {
        let offset = shape.offsets.map_or(0, |pattern| self.offsets(pattern)[item]);
        shape.residue.wrapping_add(offset as u64) & elem.ones()
    }

    fn samples(&self, shape: Shape, elem: Elem) -> impl Iterator<Item = u64> {
        let count = if shape.offsets == Some(Pattern::ZERO) { 1 } else { self.tile.items() };
        (0..count).map(move |item| self.sample(shape, elem, item))
    }

    /// The shape with these samples (one if they are all equal), whose low `exact` bits are right.
    pub fn with_samples(
        &mut self,
        samples: &[u64],
        elem: Elem,
        across: Across,
        exact: u32,
    ) -> Shape {
        let (tile, mut known, mut offsets) = (self.tile, exact.min(elem.bits()), Pattern::ZERO);
        if samples.len() > 1 {
            let first = |pack| samples[pack * tile.lanes()];
            for leader in tile.leaders(across) {
                known = known.min((first(leader) ^ samples[0]).trailing_zeros());
            }
            let packs = samples.chunks(tile.lanes()).enumerate();
            let table = packs.flat_map(|(pack, lanes)| {
                let base = first(tile.leader(across, pack));
                lanes.iter().map(move |sample| elem.signed(sample.wrapping_sub(base)))
            });
            offsets = self.intern(table.collect());
        }
        Shape {
            offsets: Some(offsets),
            across,
            known: known as u8,
            residue: samples[0] & low_bits(known),
        }
    }

    /// The narrowest shape that covers both.
    pub fn join(&mut self, a: Shape, b: Shape, elem: Elem) -> Shape {
        if a == b {
            return a;
        }
        let dependence = self.dependence(a) | self.dependence(b);
        if a.offsets.is_some() && b.offsets.is_some() {
            let least = a.across | b.across;
            for across in [least, least | dependence & super::tile::Y, dependence] {
                let [a, b] = [a, b].map(|shape| {
                    let samples: Vec<_> = self.samples(shape, elem).collect();
                    self.with_samples(&samples, elem, across, shape.known.into())
                });
                if a.offsets == b.offsets {
                    let known =
                        (a.residue ^ b.residue).trailing_zeros().min(a.known.min(b.known).into());
                    return Shape { known: known as u8, residue: a.residue & low_bits(known), ..a };
                }
            }
        }
        Shape::vector(dependence)
    }

    /// The shape of a load or a pure instruction.
    pub fn apply(
        &mut self,
        func: &Function,
        inst: &Inst,
        shape_of: impl Fn(Value) -> Shape,
    ) -> Shape {
        let args: SmallVec<[Shape; 4]> = inst.args.iter().map(|&arg| shape_of(arg)).collect();
        let dependence = args.iter().fold(0, |all, &arg| all | self.dependence(arg));
        let flat = args.iter().all(|&arg| self.is_flat(arg));
        let plain = if flat {
            Shape { across: dependence, ..Shape::UNIFORM }
        } else {
            Shape::vector(dependence)
        };
        let integers =
            |value: &Value| func[*value].ty.lanes == 1 && !func[*value].ty.elem.is_float();
        if args.iter().any(|arg| arg.offsets.is_none())
            || !inst.args.iter().all(integers)
            || inst.ty.is_vector()
            || inst.ty.elem.is_float()
        {
            return plain;
        }
        if inst.op == Op::Select && self.is_flat(args[0]) {
            let either = Shape { across: self.dependence(args[0]), ..args[1] };
            let chosen = self.join(args[1], args[2], inst.ty.elem);
            let either = Shape { offsets: chosen.offsets, known: 0, residue: 0, ..either };
            return if either.across == 0 {
                chosen
            } else {
                self.join(chosen, either, inst.ty.elem)
            };
        }
        self.apply_to_integers(func, inst, &args, flat.then_some(dependence)).unwrap_or(plain)
    }

    fn apply_to_integers(
        &mut self,
        func: &Function,
        inst: &Inst,
        args: &[Shape],
        per_pack: Option<Across>,
    ) -> Option<Shape> {
        let (to, from) = (inst.ty.elem, func[*inst.args.first()?].ty.elem);
        let elem = |index: usize| func[inst.args[index]].ty.elem;
        let count = if args.iter().all(|arg| arg.offsets == Some(Pattern::ZERO)) {
            1
        } else {
            self.tile.items()
        };
        let evaluate = |item| {
            let operand =
                |index| args.get(index).map_or(0, |&arg| self.sample(arg, elem(index), item));
            eval::scalar(inst.op, to, from, [0, 1, 2].map(operand))
        };
        let samples = (0..count).map(evaluate).collect::<Option<SmallVec<[u64; 16]>>>()?;
        let is_known = |index: usize| u32::from(args[index].known) == elem(index).bits();
        let all_known = (0..args.len()).all(is_known);
        let constant =
            (args.len() == 2 && is_known(1) && args[1].is_uniform()).then(|| args[1].residue);
        let own = args.iter().fold(0, |all, arg| all | arg.across);

        let across = match (inst.op, constant) {
            _ if all_known && to == Elem::Bool && count > 1 => {
                self.tile.is_flat(&samples).then(|| self.tile.spread(&samples))?
            }
            _ if all_known => 0,
            _ if to == Elem::Bool && per_pack == Some(0) => 0,
            (Op::Add | Op::Sub | Op::PtrAdd | Op::Narrow, _) | (Op::Mul | Op::Shl, Some(_)) => own,
            (Op::And | Op::Or | Op::Xor, Some(bits))
                if to != Elem::Bool && ignores_high_bits(inst.op, bits, args[0].known, to) =>
            {
                own
            }
            (Op::And | Op::Or | Op::Xor | Op::ShrS | Op::ShrU, Some(_))
            | (Op::SExt | Op::ZExt, _) => {
                own | self.carries(args[0], from, args[0].known.into())?
            }
            (Op::ICmp(cmp), _) => self.compare(cmp, args[0], args[1], from).or(per_pack)?,
            _ => per_pack?,
        };
        let exact = if all_known { 64 } else { self.exact_bits(inst.op, args, constant, from) };
        let across = if exact >= to.bits() && to != Elem::Bool { 0 } else { across };
        Some(self.with_samples(&samples, to, across, exact))
    }

    /// The directions in which the offsets change the bits from `bit` up, unless they change them
    /// within a pack. The bits below are known.
    fn carries(&self, shape: Shape, elem: Elem, bit: u32) -> Option<Across> {
        if shape.offsets == Some(Pattern::ZERO) {
            return Some(0);
        }
        let bit = bit.min(elem.bits() - 1);
        let high: Vec<_> = self.samples(shape, elem).map(|sample| sample >> bit).collect();
        self.tile.is_flat(&high).then(|| self.tile.spread(&high))
    }

    /// An ordered comparison is the same in a whole pack if the bound cannot fall inside it.
    fn compare(&self, cmp: IntCmp, a: Shape, b: Shape, elem: Elem) -> Option<Across> {
        let strict = match cmp {
            IntCmp::LtS | IntCmp::LtU => true,
            IntCmp::LeS | IntCmp::LeU => false,
            IntCmp::Eq | IntCmp::Ne => return None,
        };
        let (value, bound, past) = if self.is_flat(b) { (a, b, !strict) } else { (b, a, strict) };
        self.is_flat(bound).then_some(())?;
        let bit = self.trailing_zeros(bound, elem, past.into()).min(value.known.into());
        Some(value.across | self.dependence(bound) | self.carries(value, elem, bit)?)
    }

    /// How many low bits of `value + addend` are zero in every work-item.
    fn trailing_zeros(&self, value: Shape, elem: Elem, addend: u64) -> u32 {
        let bits =
            self.samples(value, elem).fold(0, |all, sample| all | sample.wrapping_add(addend));
        bits.trailing_zeros().min(value.known.into())
    }

    /// How many low bits of the result follow from the operands' known bits.
    fn exact_bits(&self, op: Op, args: &[Shape], constant: Option<u64>, elem: Elem) -> u32 {
        let known = |index: usize| u32::from(args[index].known);
        let zeros = |index: usize| self.trailing_zeros(args[index], elem, 0);
        let count = |bits: u64| bits as u32 % elem.bits();
        match (op, constant) {
            (Op::And, Some(bits)) => {
                known(0) + bits.checked_shr(known(0)).unwrap_or(0).trailing_zeros()
            }
            (Op::And, None) => known(0).min(known(1)).max(zeros(0)).max(zeros(1)),
            (Op::Add | Op::Sub | Op::PtrAdd | Op::Or | Op::Xor, _) => known(0).min(known(1)),
            (Op::Mul, _) => (known(0) + zeros(1)).min(known(1) + zeros(0)),
            (Op::Shl, Some(bits)) => known(0) + count(bits),
            (Op::Shl, None) => zeros(0),
            (Op::ShrS | Op::ShrU, Some(bits)) => known(0).saturating_sub(count(bits)),
            (Op::SExt | Op::ZExt | Op::Narrow, _) => known(0),
            _ => 0,
        }
    }
}

/// Whether a bitwise operation with `constant` keeps, or fixes, all bits from `known` up.
fn ignores_high_bits(op: Op, constant: u64, known: u8, elem: Elem) -> bool {
    let high = elem.ones() & !low_bits(known.into());
    constant & high == 0 || (constant & high == high && op != Op::Xor)
}

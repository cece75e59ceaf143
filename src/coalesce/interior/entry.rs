//! The test that admits a tile to the interior: tried on sample tiles, and emitted.

use super::linear::{Atom, Linear};
use crate::coalesce::addresses::split_constant;
use crate::coalesce::arena::Frame;
use crate::coalesce::geometry::Geometry;
use crate::coalesce::rewrite::import_floating;
use crate::coalesce::tile::Tile;
use crate::coalesce::widen::Position;
use crate::ir::abi::Worker;
use crate::ir::{Args, Builder, Elem, Function, IntCmp, Op, Query, Type, Value, eval};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// Where the sample tiles are, in eighths of the launch and of their group.
const SAMPLES: [[u64; 3]; 3] = [[4, 3, 4], [2, 6, 3], [6, 2, 5]];

/// What the interior takes for granted. The sums are least or greatest values over a tile.
pub enum Test {
    NotNegative(Linear),
    /// Either `least` is not negative, or `most` is. Answers whether `least` is not.
    OneSide {
        least: Linear,
        most: Linear,
    },
    /// The loop takes as many trips with `least` left to go as with `most`. Answers how many.
    InStep {
        least: Linear,
        most: Linear,
        step: Linear,
    },
}

/// A pack somewhere inside a launch.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    func: &'a Function,
    local: [u64; 3],
    global: [u64; 3],
    group: [u64; 3],
    extent: [u64; 3],
}

impl<'a> Sample<'a> {
    pub fn all(func: &'a Function, pack: Tile, geometry: Geometry) -> [Self; 3] {
        let extent = pack.granule();
        SAMPLES.map(|eighths| {
            let mut this = Self { func, local: [0; 3], global: [0; 3], group: [0; 3], extent };
            for dim in 0..3 {
                let part = |size: u64, unit: u64| size * eighths[dim] / 8 / unit * unit;
                let range = geometry.facts.query(Query::GlobalSize, dim as u8).unwrap_or(1024);
                let group = geometry.extent(dim as u8).unwrap_or(extent[dim]);
                this.local[dim] = part(group, extent[dim]);
                this.global[dim] = part(range, group) + this.local[dim];
                this.group[dim] = this.global[dim] / group;
            }
            this
        })
    }

    /// `None` if it hangs on what is only known at run time.
    pub fn sum(&self, sum: &Linear) -> Option<i64> {
        let term = |&(atom, factor): &(Atom, i64)| {
            let value = match atom {
                Atom::FirstLocal(dim) => self.local[dim as usize] as i64,
                Atom::FirstGlobal(dim) => self.global[dim as usize] as i64,
                Atom::Offset(dim) => self.extent[dim as usize] as i64 - 1,
                Atom::Fixed(value) => self.func[value].ty.elem.signed(self.bits(value)?),
                Atom::Counter(_) => unreachable!("a bound has no counters"),
            };
            Some(factor * i64::from(i32::try_from(value).ok()?))
        };
        Some(sum.constant + sum.terms.iter().map(term).sum::<Option<i64>>()?)
    }

    fn bits(&self, value: Value) -> Option<u64> {
        let inst = &self.func[value];
        match inst.op {
            Op::Const(bits) => Some(bits),
            Op::Load(_) => {
                let (block, offset) = split_constant(self.func, inst.args[0]);
                let dim = (offset as usize).checked_sub(offset_of!(Worker, group))? / 8;
                self.group
                    .get(dim)
                    .copied()
                    .filter(|_| block == Frame::of(self.func.params()).worker)
            }
            _ => {
                let operand = |index| inst.args.get(index).map_or(Some(0), |&arg| self.bits(arg));
                let from = self.func[*inst.args.first()?].ty.elem;
                eval::scalar(inst.op, inst.ty.elem, from, [operand(0)?, operand(1)?, operand(2)?])
            }
        }
    }
}

struct Emitter<'a, 'f> {
    func: &'a Function,
    position: &'a Position,
    extent: [u64; 3],
    out: &'a mut Builder<'f>,
    copies: FxHashMap<Value, Value>,
    holds: Value,
}

/// Gives whether all tests hold for this tile, and their answers. `func` has their fixed values.
pub fn emit(
    tests: &[Test],
    func: &Function,
    tile: Tile,
    position: &Position,
    out: &mut Builder,
) -> (Value, Vec<Value>) {
    let copies = func.params().iter().copied().zip(position.params.iter().copied()).collect();
    let holds = out.int(Type::BOOL, 1);
    let mut emitter = Emitter { func, position, extent: tile.granule(), out, copies, holds };
    let answers = tests.iter().filter_map(|test| emitter.test(test)).collect();
    (emitter.holds, answers)
}

impl Emitter<'_, '_> {
    fn test(&mut self, test: &Test) -> Option<Value> {
        let zero = self.out.int(Type::I64, 0);
        let (Test::NotNegative(least) | Test::OneSide { least, .. } | Test::InStep { least, .. }) =
            test;
        let least = self.sum(least);
        let above = self.out.icmp(IntCmp::LeS, zero, least);
        let (holds, answer) = match test {
            Test::NotNegative(_) => (above, None),
            Test::OneSide { most, .. } => {
                let most = self.sum(most);
                let below = self.out.icmp(IntCmp::LtS, most, zero);
                (self.out.binary(Op::Or, above, below), Some(above))
            }
            Test::InStep { most, step, .. } => {
                let (most, step) = (self.sum(most), self.sum(step));
                let steps = self.out.binary(Op::DivU, least, step);
                let trips = self.out.binary_const(Op::Add, steps, 1);
                let covered = self.out.binary(Op::Mul, trips, step);
                let alike = self.out.icmp(IntCmp::LtS, most, covered);
                (self.out.binary(Op::And, above, alike), Some(trips))
            }
        };
        self.require(holds);
        answer
    }

    fn require(&mut self, condition: Value) {
        self.holds = self.out.binary(Op::And, self.holds, condition);
    }

    fn sum(&mut self, sum: &Linear) -> Value {
        let mut total = self.out.int(Type::I64, 0);
        // Fixed values first, so that their part of the sum can leave the loop over tiles.
        for &(atom, factor) in sum.terms.iter().rev() {
            let value = match atom {
                Atom::FirstLocal(dim) => self.position.local_id[dim as usize],
                Atom::FirstGlobal(dim) => self.position.global_id[dim as usize],
                Atom::Offset(dim) => self.out.int(Type::I64, self.extent[dim as usize] as i64 - 1),
                Atom::Fixed(value) => self.fixed(value),
                Atom::Counter(_) => unreachable!("a bound has no counters"),
            };
            let term = self.out.binary_const(Op::Mul, value, factor.abs());
            total = self.out.binary(if factor < 0 { Op::Sub } else { Op::Add }, total, term);
        }
        self.out.binary_const(Op::Add, total, sum.constant)
    }

    /// An atom as an `I64`, which must fit in 32 bits.
    fn fixed(&mut self, value: Value) -> Value {
        let copy = self.copy(value);
        let low = self.out.resize(Elem::I32, true, copy);
        let wide = self.out.convert(Op::SExt, Elem::I64, low);
        if low != copy {
            let fits = self.out.icmp(IntCmp::Eq, wide, copy);
            self.require(fits);
        }
        wide
    }

    fn copy(&mut self, value: Value) -> Value {
        let inst = &self.func[value];
        if inst.op.is_floating() {
            return import_floating(self.func, self.out.func, value);
        }
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let args: Args = inst.args.iter().map(|&arg| self.copy(arg)).collect();
        let copy = self.out.inst(inst.op, inst.ty, &args);
        self.copies.insert(value, copy);
        copy
    }
}

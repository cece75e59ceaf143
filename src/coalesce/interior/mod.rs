//! A second version of a region, for the tiles that are clear of all edges.
//!
//! Guards such as `x < width`, clamps, and the test of a grid-stride loop come out the same in all
//! work-items of nearly every tile. A few scalar comparisons before a tile show that they do, and
//! the tile then runs code without them: no masks, and no gathers for clamped indices.

mod entry;
mod forms;
mod linear;

use super::counters::{Bound, ordering};
use super::flow::Order;
use super::geometry::Geometry;
use super::regions::Region;
use super::rewrite::{instructions, rewrite};
use super::tile::Tile;
use super::widen::Position;
use crate::ir::loops::Loop;
use crate::ir::{Block, Builder, Function, IntCmp, Op, Type, Value};

use entry::{Sample, Test};
use forms::{Form, Forms};
use linear::{Atom, Linear};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A longer region is not emitted twice just to spare most tiles their masks.
pub const WORTH_TWO_COPIES: usize = 1500;
/// The most answers that the interior keeps in registers.
const MAX_ANSWERS: usize = 12;

pub struct Interior {
    /// Its last parameters are the answers of the tests.
    pub region: Region,
    tests: Vec<Test>,
}

/// What an instruction becomes in the interior.
#[derive(Clone, Copy)]
enum Change {
    Truth(bool),
    Operand(usize),
    /// The answer of this number.
    Answer(usize),
    /// The test of a loop whose trips are the answer of this number.
    Countdown {
        of: Loop,
        answer: usize,
        goes_on: bool,
        looks_ahead: bool,
    },
}

struct Finder<'a> {
    func: &'a Function,
    forms: Forms<'a>,
    samples: [Sample<'a>; 3],
    needs: Vec<Linear>,
    answered: Vec<Test>,
    changes: FxHashMap<Value, Change>,
}

impl Interior {
    pub fn of(region: &Region, pack: Tile, geometry: Geometry) -> Option<Self> {
        if !geometry.facts.small_ids || instructions(&region.func).count() > WORTH_TWO_COPIES {
            return None;
        }
        let (func, order) = (&region.func, &Order::new(&region.func));
        let mut finder = Finder {
            func,
            forms: Forms::new(func, order, [pack.dims[0], pack.dims[1]]),
            samples: Sample::all(func, pack, geometry),
            needs: vec![],
            answered: vec![],
            changes: FxHashMap::default(),
        };
        order.blocks.iter().for_each(|&block| finder.visit(order, block));
        let Finder { needs, answered: mut tests, changes, .. } = finder;

        if changes.is_empty() {
            return None;
        }
        let func = apply(region.func.clone(), order, &tests, &changes);
        tests.extend(tightest(&region.func, needs).map(Test::NotNegative));
        let (uniforms, next) = (region.uniforms.clone(), region.next.clone());
        Some(Self { region: Region { func, uniforms, next }, tests })
    }

    /// Gives whether this tile of `whole` is in the interior, and adds to its parameters.
    pub fn admits(
        &self,
        whole: &Region,
        tile: Tile,
        position: &mut Position,
        out: &mut Builder,
    ) -> Value {
        let (holds, answers) = entry::emit(&self.tests, &whole.func, tile, position, out);
        position.params.extend(answers);
        holds
    }
}

impl Finder<'_> {
    fn visit(&mut self, order: &Order, block: Block) {
        if let Some(this) = order.loops.headed_by(block) {
            let known = self.forms.counters.len();
            self.forms.enter(this);
            for index in known..self.forms.counters.len() {
                self.in_step(index, block);
            }
        }
        for &value in &self.func[block].insts {
            self.forms.visit(value);
            if !self.changes.contains_key(&value)
                && let Some(change) = self.decide(value, block)
            {
                if let Change::Operand(index) = change {
                    self.forms.equate(value, self.func[value].args[index]);
                }
                self.changes.insert(value, change);
            }
        }
    }

    fn decide(&mut self, value: Value, block: Block) -> Option<Change> {
        let (op, args) = (self.func[value].op, &self.func[value].args);
        let signed = match op {
            Op::ICmp(IntCmp::Eq | IntCmp::Ne) | Op::MinS | Op::MaxS => true,
            Op::MinU | Op::MaxU => false,
            _ => ordering(op)?.0,
        };
        let Form { sum, needs: own } = self.forms.difference(args[0], args[1], signed)?;
        let mut needs = vec![];
        self.forms.varies(&sum).then_some(())?;
        self.forms.require(&own, block, &mut needs)?;
        // The second operand is greater by between `least` and `most`.
        let least = self.forms.least(&sum, block, &mut needs)?;
        let most = self.forms.least(&sum.below(0), block, &mut needs)?.below(0);
        (self.moves(&least) && self.may_hold(&needs)).then_some(())?;

        // The two sides of the comparison: neither has a negative sum.
        let gaps = match (op, ordering(op)) {
            (_, Some((_, strict))) => [strict, !strict],
            (Op::ICmp(_), _) => [true; 2],
            _ => [false; 2],
        };
        let sides = [least.shifted(-i64::from(gaps[0])), most.below(-i64::from(gaps[1]))];
        let holds = |sample: Sample, side: usize| Some(sample.sum(&sides[side])? >= 0);
        let always = |side| self.samples.iter().all(|&sample| holds(sample, side) == Some(true));
        let is_clear = |&sample: &Sample| (0..2).any(|side| holds(sample, side) != Some(false));
        let often_clear = self.samples.iter().filter(|sample| is_clear(sample)).count() > 1;
        let is_min = matches!(op, Op::MinS | Op::MinU);
        let (side, change) = match (op, (0..2).find(|&side| always(side))) {
            _ if !often_clear => return None,
            (Op::ICmp(cmp @ (IntCmp::Eq | IntCmp::Ne)), side) => {
                (side, Change::Truth(cmp == IntCmp::Ne))
            }
            (Op::ICmp(_), Some(side)) => (Some(side), Change::Truth(side == 0)),
            (Op::ICmp(_), None) => (None, Change::Answer(self.answered.len())),
            _ => {
                let varies = |&index: &usize| {
                    self.forms.get(args[index]).is_some_and(|form| self.forms.varies(&form.sum))
                };
                let kept = (0..2).find(varies)?;
                let side = usize::from(is_min == (kept == 1));
                self.may_hold(&sides[side..=side]).then_some((Some(side), Change::Operand(kept)))?
            }
        };
        let [above, below] = sides;
        match side {
            Some(side) => needs.push(if side == 0 { above } else { below }),
            None if self.answered.len() == MAX_ANSWERS => return None,
            None => self.answered.push(Test::OneSide { least: above, most: below.below(-1) }),
        }
        self.needs.extend(needs);
        Some(change)
    }

    /// Makes a loop uniform whose work-items start apart, but mostly take as many trips.
    fn in_step(&mut self, index: usize, header: Block) -> Option<()> {
        let counter = &self.forms.counters[index];
        let limit = counter.limit.as_ref()?;
        (self.forms.varies(&counter.start) || self.forms.varies(&limit.last)).then_some(())?;
        let (left, mut needs) = (limit.last.plus(-1, &counter.start)?, vec![]);
        self.forms.require(&limit.needs, header, &mut needs)?;
        let least = self.forms.least(&left, header, &mut needs)?;
        let most = self.forms.least(&left.below(0), header, &mut needs)?.below(0);
        let trips =
            |sample: &Sample, left| Some(sample.sum(left)? / sample.sum(&counter.step)?.max(1));
        // Few trips over local memory are not worth a second version.
        let fewest = if self.moves(&least) { 0 } else { 3 };
        let pays = |sample: &&Sample| {
            let trips = trips(sample, &least).zip(trips(sample, &most));
            trips.is_none_or(|(least, most)| least == most && least >= fewest)
        };
        needs.push(least.clone());
        (self.samples.iter().filter(pays).count() > 1 && self.may_hold(&needs)).then_some(())?;
        let (Bound { test: (test, goes_on), looks_ahead, .. }, answer) =
            (limit.bound, self.answered.len());
        (answer < MAX_ANSWERS).then_some(())?;
        let change = Change::Countdown { of: counter.of, answer, goes_on, looks_ahead };
        self.changes.insert(test, change);
        self.answered.push(Test::InStep { least, most, step: counter.step.clone() });
        self.needs.extend(needs);
        Some(())
    }

    /// Whether it differs from group to group. Shapes do better with what does not.
    fn moves(&self, sum: &Linear) -> bool {
        sum.has(|atom| matches!(atom, Atom::FirstGlobal(_) | Atom::Fixed(_)))
    }

    fn may_hold(&self, needs: &[Linear]) -> bool {
        let fails = |sample: &Sample| {
            needs.iter().any(|need| sample.sum(need).is_some_and(i64::is_negative))
        };
        !self.samples.iter().any(fails)
    }
}

/// Those of the needs that the others do not plainly imply.
fn tightest(func: &Function, needs: Vec<Linear>) -> impl Iterator<Item = Linear> {
    let mut constants = BTreeMap::new();
    for Linear { terms, constant } in needs {
        constants
            .entry(terms)
            .and_modify(|least| *least = constant.min(*least))
            .or_insert(constant);
    }
    // Only a test shows that a 64-bit atom fits in 32 bits.
    let is_wide = |atom| matches!(atom, Atom::Fixed(value) if func[value].ty == Type::I64);
    let needs = constants.into_iter().map(|(terms, constant)| Linear { terms, constant });
    needs.filter(move |need| need.has(is_wide) || !need.is_never_negative())
}

fn apply(
    mut func: Function,
    order: &Order,
    tests: &[Test],
    changes: &FxHashMap<Value, Change>,
) -> Function {
    let ty = |test: &Test| if matches!(test, Test::InStep { .. }) { Type::I64 } else { Type::BOOL };
    let answers: Vec<_> = tests.iter().map(|test| func.add_param(func.entry, ty(test))).collect();
    rewrite(&mut func, [], |out, inst| {
        Some(match *changes.get(&inst)? {
            Change::Truth(truth) => out.int(Type::BOOL, truth.into()),
            Change::Operand(index) => out.func[inst].args[index],
            Change::Answer(answer) => answers[answer],
            Change::Countdown { of, answer, goes_on, looks_ahead } => {
                let (header, latch) = (order.loops[of].header, order.loops[of].latches[0]);
                let left = out.func.add_param(header, Type::I64);
                let fewer = out.binary_const(Op::Add, left, -1);
                for (from, arg) in [(order.preheader(of), answers[answer]), (latch, fewer)] {
                    out.func[from].exit.edges_mut()[0].args.push(arg);
                }
                let cmp = if goes_on { IntCmp::Ne } else { IntCmp::Eq };
                out.icmp_const(cmp, if looks_ahead { fewer } else { left }, 0)
            }
        })
    });
    super::normalise(&mut func);
    func
}

//! Runs a case in each way, on guarded memory, and compares what the buffers then hold.

use crate::case::{Argument, Case};
use fastrand::Rng;
use lanecl::base::error::{Error, Result};
use lanecl::base::mapping::{Mapping, PAGE};
use lanecl::coalesce::{ArgFact, Facts};
use lanecl::frontend::options::{Options, Stage};
use lanecl::jit::{self, Backend};
use lanecl::queue::{checked, dispatch};
use lanecl::runtime::code::{self, Kind};
use lanecl::runtime::compile::{Tier, compile_for};
use lanecl::runtime::executable::Executable;
use std::fmt::{self, Display, Formatter};

const GUARD_BYTES: usize = 512;
const GUARD_FILL: u8 = 0xa5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// The reference: one lane, no optimiser, nothing assumed.
    Plain,
    Fast(Backend),
    /// Checked execution, which must find nothing.
    Checked,
}

pub struct Failure {
    /// `None` if there is no reference to compare with.
    pub way: Option<Way>,
    reason: String,
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:?}: {}", self.way.unwrap_or(Way::Plain), self.reason)
    }
}

/// Those that this CPU has, the reference aside.
pub fn ways(seed: u64) -> Vec<Way> {
    let backends = [Backend::Avx512, Backend::Avx2, Backend::Cranelift];
    let fast = backends.into_iter().filter(|&backend| jit::is_supported(backend)).map(Way::Fast);
    fast.chain(seed.is_multiple_of(4).then_some(Way::Checked)).collect()
}

pub fn compare(case: &Case, ways: &[Way]) -> std::result::Result<(), Failure> {
    let unusable = |reason| Failure { way: None, reason };
    let options = Options::parse(case.options, Stage::Build).unwrap();
    let built = code::compile(case.source().as_bytes(), &[], options, Kind::Executable);
    let built = built.map_err(|error| unusable(error.reason))?;
    let code = built.code.ok_or_else(|| unusable(built.log))?;
    let mut bench = Bench::new(case, &code.kernels[0].executable);
    bench.run(Way::Plain).map_err(|error| unusable(error.reason))?;
    let expected: Vec<_> = bench.buffers.iter_mut().map(Guarded::contents_and_guards).collect();
    for &way in ways {
        let outcome = bench.run(way).map_err(|error| error.reason);
        let mut pairs = bench.buffers.iter_mut().zip(&expected);
        let outcome = outcome.and_then(|()| pairs.try_for_each(|(got, want)| got.compare(want)));
        let facts = &bench.facts;
        outcome.map_err(|why| Failure { way: Some(way), reason: format!("{why}; {facts:?}") })?;
    }
    Ok(())
}

struct Bench<'a> {
    case: &'a Case,
    executable: &'a Executable,
    buffers: Vec<Guarded<'a>>,
    arguments: Vec<dispatch::Argument>,
    /// What the last run assumed.
    facts: Facts,
}

impl<'a> Bench<'a> {
    fn new(case: &'a Case, executable: &'a Executable) -> Self {
        let (mut buffers, mut random) = (Vec::new(), Rng::with_seed(case.seed));
        let mut argument = |name: &'a str, argument: &'a Argument| match argument {
            Argument::Value(bytes) => dispatch::Argument::Bytes(bytes[..].into()),
            Argument::Local(bytes) => dispatch::Argument::Local(*bytes),
            Argument::Buffer(bytes) => {
                buffers.push(Guarded::new(name, bytes, random.u8(..3) > 0));
                buffers.last_mut().unwrap().argument(0)
            }
            Argument::Alias(start) => buffers.last_mut().unwrap().argument(*start),
        };
        let arguments = case.arguments.iter().map(|(name, value)| argument(name, value)).collect();
        Self { case, executable, buffers, arguments, facts: Facts::default() }
    }

    fn run_checked(&self) -> Result<()> {
        let (read_only, mut reports) = (vec![false; self.arguments.len()], vec![]);
        let mut tell = |report| reports.push(report);
        checked::run(self.executable, self.case.range, &self.arguments, &read_only, &mut tell)?;
        if reports.is_empty() { Ok(()) } else { Err(Error::new(0, reports.join("\n"))) }
    }

    fn run(&mut self, way: Way) -> Result<()> {
        self.buffers.iter_mut().for_each(Guarded::reset);
        let (tier, backend) = match way {
            Way::Plain => (Tier::Quick, Backend::Cranelift),
            Way::Fast(backend) => (Tier::Fast, backend),
            Way::Checked => return self.run_checked(),
        };
        let mut random = Rng::with_seed(self.case.seed * 4 + backend as u64);
        let tiles_at_once = random.choice([1, 3, 7, 1 << 30]).unwrap();
        let (executable, range) = (self.executable, self.case.range);
        Error::catching(|| {
            dispatch::run_on(executable, range, &self.arguments, tiles_at_once, |kernel, facts| {
                self.facts = if way == Way::Plain {
                    Facts::default()
                } else {
                    forget_some(facts, &mut random)
                };
                compile_for(kernel, &self.facts, tier, backend)
            })
        })
    }
}

/// What is left of a launch's facts when earlier launches have differed.
fn forget_some(mut facts: Facts, random: &mut Rng) -> Facts {
    let chance = random.choice([0.0, 0.0, 0.3, 0.8]).unwrap();
    let mut keeps = |weight: f64| random.f64() >= chance * weight;
    facts.local_size = facts.local_size.filter(|_| keeps(0.1));
    facts.global_size = facts.global_size.filter(|_| keeps(1.0));
    facts.dimensions = facts.dimensions.filter(|_| keeps(0.5));
    facts.no_offset &= keeps(0.5);
    facts.small_ids &= keeps(0.3);
    facts.small_buffers &= keeps(0.3);
    facts.disjoint &= keeps(0.5);
    facts.args.iter_mut().filter(|_| !keeps(1.0)).for_each(|fact| *fact = ArgFact::Unknown);
    facts
}

/// A buffer with an inaccessible page right at one end, and known bytes past the other.
struct Guarded<'a> {
    name: &'a str,
    initial: &'a [u8],
    mapping: Mapping,
    at_end: bool,
}

impl<'a> Guarded<'a> {
    fn new(name: &'a str, initial: &'a [u8], at_end: bool) -> Self {
        let size = (initial.len() + GUARD_BYTES).next_multiple_of(PAGE);
        Self { name, initial, mapping: Mapping::new(size, name).unwrap(), at_end }
    }

    /// Where the buffer starts in [`Self::memory`].
    fn lead(&self) -> usize {
        if self.at_end { GUARD_BYTES } else { 0 }
    }

    fn memory(&mut self) -> &mut [u8] {
        let length = self.initial.len() + GUARD_BYTES;
        let skipped = if self.at_end { self.mapping.size() - length } else { 0 };
        // SAFETY: the range lies in the mapping, and no kernel runs while it is borrowed.
        unsafe { std::slice::from_raw_parts_mut((self.mapping.start() + skipped) as _, length) }
    }

    fn argument(&mut self, start: usize) -> dispatch::Argument {
        let address = self.memory().as_ptr() as usize + self.lead() + start;
        let size = self.initial.len() - start;
        dispatch::Argument::Buffer { address: address as u64, size: size as u64 }
    }

    fn reset(&mut self) {
        let (lead, initial) = (self.lead(), self.initial);
        self.memory().fill(GUARD_FILL);
        self.memory()[lead..][..initial.len()].copy_from_slice(initial);
    }

    fn contents_and_guards(&mut self) -> Vec<u8> {
        self.memory().to_vec()
    }

    fn compare(&mut self, expected: &[u8]) -> std::result::Result<(), String> {
        let (name, lead, got) = (self.name, self.lead() as isize, self.memory());
        if got == expected {
            return Ok(());
        }
        let wrong: Vec<_> = (0..got.len()).filter(|&at| got[at] != expected[at]).collect();
        let shown = wrong[0]..got.len().min(wrong[0] + 8);
        Err(format!(
            "{} bytes of {name} differ; from byte {} it holds {:02x?}, not {:02x?}",
            wrong.len(),
            wrong[0] as isize - lead,
            &got[shown.clone()],
            &expected[shown],
        ))
    }
}

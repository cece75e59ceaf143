//! One kernel's machine code, in the variants that its launches have called for.
//!
//! A kernel starts on quick code. Fast code is compiled once quick code has taken, or is about to
//! take, as long as the compiler will, and assumes whatever has held for all launches so far.

use super::compile::{self, FlatKernel, Tier, Variant};
use super::specialise;
use crate::base::error::{Error, Result};
use crate::base::settings;
use crate::coalesce::Facts;
use crate::ir::{Module, Param, abi};
use crate::log;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Beyond this many variants, the oldest is dropped.
const MOST_VARIANTS: usize = 32;
/// Each fast variant after this many must be paid for twice as dearly as the one before.
const CHEAP_VARIANTS: u32 = 6;
/// The least that a fast variant is expected to cost, and its cost in quick variants.
const LEAST_COST: Duration = Duration::from_millis(3);
const COST_FACTOR: u32 = 3;
/// Fast code is specialised further if more has held for so many launches, which took so many
/// times the cost.
const STEADY_LAUNCHES: u32 = 4;
const STEADY_FACTOR: u32 = 8;
/// With fewer pieces of work, trying quick code on one long piece could lose more than compiling.
const FEW_PIECES: u64 = 32;

/// Shared by all kernel objects of one kernel of a built program.
pub struct Executable {
    lower: Box<dyn Fn() -> Result<Module> + Send + Sync>,
    lowered: OnceCell<Result<Lowered>>,
    name: String,
}

impl Executable {
    /// `lower` is called at the first launch, on a deep stack.
    pub fn new(name: &str, lower: impl Fn() -> Result<Module> + Send + Sync + 'static) -> Self {
        Self { lower: Box::new(lower), lowered: OnceCell::new(), name: name.into() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Call it, and the methods of its result, on a deep stack.
    pub fn lowered(&self) -> Result<&Lowered> {
        let lower = || Ok(Lowered::new(FlatKernel::new((self.lower)()?)?));
        self.lowered.get_or_init(lower).as_ref().map_err(Error::clone)
    }
}

pub struct Lowered {
    pub flat: FlatKernel,
    pub params: Vec<Param>,
    /// Of each argument in the launch block.
    pub offsets: Vec<usize>,
    pub block_size: usize,
    pub ignores_groups: bool,
    /// Of one work-item's arrays.
    pub private_bytes: u64,
    variants: Mutex<Variants>,
}

#[derive(Default)]
struct Variants {
    /// The oldest first.
    all: Vec<Arc<Compiled>>,
    /// What all fast variants have assumed.
    steady: Option<Facts>,
    fast_count: u32,
    quick_cost: Duration,
    fast_failed: bool,
}

pub struct Compiled {
    pub variant: Variant,
    pub tier: Tier,
    facts: Facts,
    rank: (bool, usize),
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    /// The last launch, and one thread's nanoseconds for each of its work-items.
    last: Option<(Facts, f64)>,
    /// The launches since another variant was last considered.
    steady: Option<Facts>,
    launches: u32,
    spent: Duration,
}

impl Compiled {
    /// One thread's nanoseconds for each work-item of this launch, if the last one tells.
    pub fn pace(&self, launch: &Facts) -> Option<f64> {
        let usage = self.usage.lock();
        let (last, pace) = usage.last.as_ref()?;
        (!self.variant.has_long_loops || last == launch).then_some(*pace)
    }
}

impl Lowered {
    fn new(flat: FlatKernel) -> Self {
        let params: Vec<_> = flat.module.params.iter().map(|&(_, param)| param).collect();
        let (offsets, block_size) = abi::layout_arguments(params.iter().copied());
        let ignores_groups = flat.ignores_groups();
        let private_bytes =
            flat.body.slots.values().map(|slot| slot.size).fold(0, u64::saturating_add);
        Self {
            flat,
            params,
            offsets,
            block_size,
            ignores_groups,
            private_bytes,
            variants: Mutex::default(),
        }
    }

    /// The code to start a launch with. Its work can be cut into at most `pieces`.
    pub fn select(&self, launch: &Facts, pieces: u64) -> Result<Arc<Compiled>> {
        let mut variants = self.variants.lock();
        let chosen = match variants.best(launch) {
            Some(fast) if fast.tier == Tier::Fast => return Ok(self.refine(&mut variants, fast)),
            _ if settings::get().backend.is_some() => {
                return self.add_fast(&mut variants, launch.clone());
            }
            Some(quick) => quick,
            None => {
                let began = Instant::now();
                let facts = specialise::essential(launch, &self.params);
                let quick = self.add(&mut variants, facts, Tier::Quick)?;
                variants.quick_cost = began.elapsed();
                quick
            }
        };
        let is_risky = pieces < FEW_PIECES
            && chosen.variant.has_long_loops
            && variants.fast_count < CHEAP_VARIANTS;
        let mut usage = chosen.usage.lock();
        let facts = if usage.spent > variants.cost() {
            usage.note(launch, &self.params);
            usage.restart()
        } else {
            is_risky.then(|| launch.clone())
        };
        drop(usage);
        Ok(facts.and_then(|facts| self.try_fast(&mut variants, facts)).unwrap_or(chosen))
    }

    /// How long a launch must have left on quick code to be worth [`Self::promote`].
    pub fn promotion_cost(&self) -> Duration {
        self.variants.lock().cost()
    }

    /// Fast code for a launch that has proved heavy.
    pub fn promote(&self, launch: &Facts) -> Option<Arc<Compiled>> {
        let mut variants = self.variants.lock();
        let ready = variants.best(launch).filter(|best| best.tier == Tier::Fast);
        ready.or_else(|| self.try_fast(&mut variants, launch.clone()))
    }

    /// Notes that a launch took `spent` on this code, at `pace` as in [`Compiled::pace`].
    pub fn record(&self, compiled: &Compiled, launch: Facts, spent: Duration, pace: f64) {
        let mut usage = compiled.usage.lock();
        usage.note(&launch, &self.params);
        usage.launches = usage.launches.saturating_add(1);
        usage.spent += spent;
        usage.last = Some((launch, pace));
    }

    /// Serves a kernel that has settled down after a start with other arguments. The new variant
    /// is for later launches, since this one may be the first to differ.
    fn refine(&self, variants: &mut Variants, fast: Arc<Compiled>) -> Arc<Compiled> {
        let mut usage = fast.usage.lock();
        if variants.fast_count < CHEAP_VARIANTS
            && usage.launches >= STEADY_LAUNCHES
            && usage.spent > variants.cost().saturating_mul(STEADY_FACTOR)
            && let Some(steady) = usage.restart()
            && specialise::count(&steady) > fast.rank.1
        {
            variants.fast_count += 1;
            variants.fast_failed = self.add(variants, steady, Tier::Fast).is_err();
        }
        drop(usage);
        fast
    }

    /// Quick code goes on serving a kernel that the fast tier cannot compile.
    fn try_fast(&self, variants: &mut Variants, facts: Facts) -> Option<Arc<Compiled>> {
        if variants.fast_failed {
            return None;
        }
        let fast = self.add_fast(variants, facts);
        variants.fast_failed = fast.is_err();
        fast.ok()
    }

    fn add_fast(&self, variants: &mut Variants, facts: Facts) -> Result<Arc<Compiled>> {
        let steady = variants.steady.get_or_insert_with(|| facts.clone());
        specialise::keep_steady(steady, &facts, &self.params);
        let steady = steady.clone();
        variants.fast_count = variants.fast_count.saturating_add(1);
        self.add(variants, steady, Tier::Fast)
    }

    fn add(&self, variants: &mut Variants, facts: Facts, tier: Tier) -> Result<Arc<Compiled>> {
        let variant = Error::catching(|| compile::compile(&self.flat, &facts, tier))
            .inspect_err(|error| log!("no {tier:?} code for {}: {error}", self.flat.body.name))?;
        let rank = (tier == Tier::Fast, specialise::count(&facts));
        let compiled = Arc::new(Compiled { variant, tier, facts, rank, usage: Mutex::default() });
        if variants.all.len() == MOST_VARIANTS {
            variants.all.remove(0);
        }
        variants.all.push(compiled.clone());
        Ok(compiled)
    }
}

impl Variants {
    fn best(&self, launch: &Facts) -> Option<Arc<Compiled>> {
        let serving =
            self.all.iter().filter(|compiled| specialise::covers(&compiled.facts, launch));
        serving.max_by_key(|compiled| compiled.rank).cloned()
    }

    /// What the next fast variant must save.
    fn cost(&self) -> Duration {
        if self.fast_failed {
            return Duration::MAX;
        }
        let doublings = self.fast_count.saturating_sub(CHEAP_VARIANTS).min(10);
        LEAST_COST.max(self.quick_cost * COST_FACTOR) * (1 << doublings)
    }
}

impl Usage {
    fn note(&mut self, launch: &Facts, params: &[Param]) {
        specialise::keep_steady(self.steady.get_or_insert_with(|| launch.clone()), launch, params);
    }

    /// Gives what has been steady, and starts counting again.
    fn restart(&mut self) -> Option<Facts> {
        (self.launches, self.spent) = (0, Duration::ZERO);
        self.steady.take()
    }
}

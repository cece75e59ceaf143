//! One kernel's machine code, in the variants that its launches have called for.
//!
//! Light launches run on quick code. Fast code is compiled once quick code has taken, or is about
//! to take, as long as the compiler will, and assumes whatever has held for all launches so far.

use super::checked::Checked;
use super::compile::{self, FlatKernel, Tier, Variant};
use super::specialise;
use crate::base::error::{Error, Result};
use crate::base::settings;
use crate::coalesce::{ArgFact, Facts};
use crate::ir::{Module, Param, Query, abi};
use crate::log;
use crate::opt::estimate::{Estimator, Work};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Beyond this many variants, the oldest is dropped.
const MOST_VARIANTS: usize = 32;
/// Each fast variant after this many must be paid for twice as dearly as the one before.
const CHEAP_VARIANTS: u32 = 6;
/// What a fast variant is expected to cost, and what each of the kernel's values adds.
const LEAST_COST: Duration = Duration::from_millis(2);
const COST_PER_VALUE: Duration = Duration::from_micros(6);
/// The simple instructions that one thread runs in a second of quick code.
const QUICK_RATE: f64 = 5e9;
/// Fast code is specialised further if more has held for so many launches, which took so many
/// times the cost.
const STEADY_LAUNCHES: u32 = 4;
const STEADY_FACTOR: u32 = 8;
/// With fewer pieces of work, trying quick code on one long piece could lose more than compiling.
const FEW_PIECES: u64 = 32;

thread_local! {
    static PREPARING: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// How long this thread has been compiling before its launches could start, in all.
pub fn time_preparing() -> Duration {
    PREPARING.get()
}

fn prepare<T>(work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    PREPARING.set(PREPARING.get() + began.elapsed());
    result
}

/// Shared by all kernel objects of one kernel of a built program.
pub struct Executable {
    lower: Box<dyn Fn() -> Result<Module> + Send + Sync>,
    lowered: OnceCell<Result<Lowered>>,
    checked: OnceCell<Result<Checked>>,
    name: String,
}

impl Executable {
    /// `lower` is called at the first launch, on a deep stack.
    pub fn new(name: &str, lower: impl Fn() -> Result<Module> + Send + Sync + 'static) -> Self {
        let (lowered, checked) = Default::default();
        Self { lower: Box::new(lower), lowered, checked, name: name.into() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Call it, and the methods of its result, on a deep stack.
    pub fn lowered(&self) -> Result<&Lowered> {
        let lower = || Ok(Lowered::new(FlatKernel::new((self.lower)()?)?));
        let lowered =
            self.lowered.get().unwrap_or_else(|| prepare(|| self.lowered.get_or_init(lower)));
        lowered.as_ref().map_err(Error::clone)
    }

    /// Call it on a deep stack.
    pub fn checked(&self) -> Result<&Checked> {
        self.checked.get_or_init(|| Checked::new((self.lower)()?)).as_ref().map_err(Error::clone)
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
    estimator: Estimator,
    variants: Mutex<Variants>,
}

#[derive(Default)]
struct Variants {
    /// The oldest first.
    all: Vec<Arc<Compiled>>,
    /// What all fast variants have assumed.
    steady: Option<Facts>,
    fast_count: u32,
    /// Of the first fast variants.
    first_cost: Duration,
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
        let first_cost = LEAST_COST + COST_PER_VALUE * flat.body.values.len() as u32;
        Self {
            estimator: Estimator::new(&flat.body),
            flat,
            params,
            offsets,
            block_size,
            ignores_groups,
            private_bytes,
            variants: Mutex::new(Variants { first_cost, ..Variants::default() }),
        }
    }

    /// The code to start a launch with. Its work can be cut into at most `pieces`.
    pub fn select(&self, launch: &Facts, pieces: u64) -> Result<Arc<Compiled>> {
        let mut variants = self.variants.lock();
        let quick = match variants.best(launch) {
            Some(fast) if fast.tier == Tier::Fast => return Ok(self.refine(&mut variants, fast)),
            _ if settings::get().backend.is_some() => {
                return prepare(|| self.add_fast(&mut variants, launch.clone()));
            }
            quick => quick,
        };
        let earned = quick.as_ref().and_then(|quick| {
            let mut usage = quick.usage.lock();
            (usage.spent > variants.cost()).then(|| {
                usage.note(launch, &self.params);
                usage.restart()
            })?
        });
        let wanted = earned.or_else(|| {
            self.starts_fast(&variants, quick.as_deref(), launch, pieces).then(|| launch.clone())
        });
        match wanted.and_then(|facts| prepare(|| self.try_fast(&mut variants, facts))).or(quick) {
            Some(chosen) => Ok(chosen),
            None => {
                let facts = specialise::essential(launch, &self.params);
                prepare(|| self.add(&mut variants, facts, Tier::Quick))
            }
        }
    }

    /// Whether a launch should not even try quick code.
    fn starts_fast(
        &self,
        variants: &Variants,
        quick: Option<&Compiled>,
        launch: &Facts,
        pieces: u64,
    ) -> bool {
        let is_risky = pieces < FEW_PIECES && variants.fast_count < CHEAP_VARIANTS;
        // Once there is quick code, timing it tells more than an estimate.
        if quick.is_some_and(|quick| !is_risky || quick.pace(launch).is_some()) {
            return false;
        }
        let began = Instant::now();
        let threads = pieces.min(settings::get().threads as u64);
        let work = self.estimate(launch, variants.cost().as_secs_f64() * threads as f64);
        if let Some(quick) = quick {
            quick.usage.lock().spent += began.elapsed();
        }
        work == Work::Heavy || work == Work::Unknown && is_risky
    }

    /// Whether quick code would take one thread over `seconds`, going by the first work-item, the
    /// middle one and the last.
    fn estimate(&self, launch: &Facts, seconds: f64) -> Work {
        let size = launch.global_size.unwrap_or([1; 3]);
        let local = launch.local_size.unwrap_or([1; 3]);
        let samples = [[0; 3], size.map(|size| size / 2), size.map(|size| size - 1)].map(|ids| {
            move |query, dim: u8| {
                let (id, local) = (ids[dim as usize], u64::from(local[dim as usize]));
                match query {
                    Query::GlobalId => Some(id),
                    Query::LocalId => Some(id % local),
                    Query::GroupId => Some(id / local),
                    Query::GlobalOffset => Some(0),
                    _ => launch.query(query, dim),
                }
            }
        });
        let bits = |fact: &ArgFact| if let ArgFact::Bits(bits) = *fact { Some(bits) } else { None };
        let args: Vec<_> = launch.args.iter().map(bits).collect();
        let limit = seconds * QUICK_RATE / size.iter().product::<u64>() as f64;
        self.estimator.judge(&self.flat.body, &args, &samples, limit as u64)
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
            variants.fast_failed = prepare(|| self.add(variants, steady, Tier::Fast)).is_err();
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
        self.first_cost * (1 << doublings)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Space, Type, text};

    /// A kernel whose loop ends at `bound`: its argument v1, or v2, which it loads.
    fn counting_to(bound: &str) -> Lowered {
        let func = text::parse(&format!(
            "b0(v0: i64, v1: i32): v2: i32 = load.global v0; jump b1(0:i32)
             b1(v3: i32): store.global.volatile v0, v3; v4 = add v3, 1; v5 = icmp.lts v4, {bound}
             branch v5, b1(v4), b2
             b2: return"
        ));
        let params = [Param::Buffer(Space::Global), Param::Value(Type::I32)];
        let params = params.map(|param| (String::new(), param)).into();
        let mut functions = cranelift_entity::PrimaryMap::new();
        let kernel = functions.push(func);
        let module = Module { functions, globals: <_>::default(), kernel, params, files: vec![] };
        Lowered::new(FlatKernel::new(module).unwrap())
    }

    fn launch(items: u64, count: u64) -> Facts {
        let args = vec![ArgFact::Unknown, ArgFact::Bits(count)];
        Facts { global_size: Some([items, 1, 1]), args, ..Facts::default() }
    }

    fn tiers(kernel: &Lowered) -> Vec<Tier> {
        kernel.variants.lock().all.iter().map(|compiled| compiled.tier).collect()
    }

    #[test]
    fn the_first_launch_compiles_one_tier_by_its_work() {
        for (bound, items, count, tier) in [
            ("v1", 4, 100, Tier::Quick),
            ("v1", 4, 1 << 30, Tier::Fast),
            ("v1", 1 << 28, 100, Tier::Fast),
            ("v2", 4, 0, Tier::Fast),
            ("v2", 4096, 0, Tier::Quick),
        ] {
            let kernel = counting_to(bound);
            kernel.select(&launch(items, count), items).unwrap();
            let tier = if settings::get().backend.is_some() { Tier::Fast } else { tier };
            assert_eq!(tiers(&kernel), [tier], "{items} work-items count to {bound} ({count})");
        }
    }

    #[test]
    fn light_launches_earn_fast_code_once_however_an_argument_changes() {
        let kernel = counting_to("v1");
        for count in 0..1000 {
            let facts = launch(64, count);
            let chosen = kernel.select(&facts, 64).unwrap();
            kernel.record(&chosen, facts, Duration::from_micros(100), 1.0);
        }
        assert!(matches!(tiers(&kernel)[..], [_, Tier::Fast]));
    }
}

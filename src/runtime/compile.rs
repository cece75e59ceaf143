//! The compiler's pipeline, from a kernel's module to one variant of machine code.

use crate::base::error::Result;
use crate::base::settings::{self, Backend};
use crate::coalesce::{self, Arena, ArgFact, Coalesced, Constants, Facts, Report, Target};
use crate::ir::cfg::Cfg;
use crate::ir::{Function, Module};
use crate::{jit, log, opt};
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// One work-item at a time, on Cranelift: the least compile time.
    Quick,
    /// Optimised, with work-items as SIMD lanes, on the best back end.
    Fast,
}

/// A kernel with its calls inlined: the work that all of its variants share.
pub struct FlatKernel {
    /// Its functions are gone.
    pub module: Module,
    pub body: Function,
    /// The arguments that it only counts in, with the sizes of their elements.
    pub tallies: Vec<(usize, u32)>,
    constants: Arc<Constants>,
    ignores_groups: bool,
}

/// Code for the launches that agree with the facts that it was compiled for.
pub struct Variant {
    pub code: jit::Code,
    /// The code ignores groups and runs any box of work-items.
    pub fused: bool,
    /// A fused box starts at a multiple of this, counted from the global offset, and ends at one
    /// or at the range's end.
    pub granule: [u64; 3],
    /// A work-item's time is not bounded by the size of the code.
    pub has_long_loops: bool,
    /// Those of the kernel's tallies of which each thread must be given its own copy.
    pub tallies: Vec<(usize, u32)>,
    pub report: Report,
    arena: Arena,
    _constants: Arc<Constants>,
}

impl FlatKernel {
    pub fn new(mut module: Module) -> Result<Self> {
        let body = opt::flatten(&module)?;
        module.functions.clear();
        let constants = Constants::new(&module.globals)?.into();
        let ignores_groups = coalesce::ignores_groups(&body, &module);
        let tallies = coalesce::tallies(&body, &module);
        Ok(Self { module, body, tallies, constants, ignores_groups })
    }

    /// Whether every variant is fused, and none depends on the local size.
    pub fn ignores_groups(&self) -> bool {
        self.ignores_groups
    }

    /// The optimised code of one work-item, and whether it is fused.
    pub fn specialise(&self, facts: &Facts, tier: Tier) -> (Function, bool) {
        let mut func = self.body.clone();
        let fused = coalesce::specialise(&mut func, &self.module, facts);
        let context = opt::Context {
            globals: &self.module.globals,
            params: &self.module.params,
            disjoint: facts.disjoint,
            query_max: &|query, dim| facts.query_max(query, dim),
        };
        match tier {
            Tier::Fast => opt::optimise(&mut func, &context),
            Tier::Quick if facts.args.iter().any(|&fact| fact != Default::default()) => {
                opt::simplify(&mut func, &context);
            }
            Tier::Quick => {}
        }
        (func, fused)
    }

    pub fn coalesce(
        &self,
        (func, fused): (Function, bool),
        facts: &Facts,
        target: Target,
    ) -> Result<Coalesced> {
        let kernel =
            coalesce::Kernel { module: &self.module, constants: &self.constants, facts, fused };
        coalesce::coalesce(func, &kernel, target)
    }
}

impl Variant {
    /// The bytes that the code uses from the start of its `Worker` on, for groups of `items`
    /// work-items: a multiple of 128. Local arguments go after them.
    pub fn arena_size(&self, items: u64) -> u64 {
        self.arena.size(items)
    }
}

pub fn target(tier: Tier, backend: Backend) -> Target {
    let (register_bytes, registers) = match backend {
        Backend::Cranelift => (16, if cfg!(target_arch = "aarch64") { 32 } else { 16 }),
        Backend::Avx2 => (32, 16),
        Backend::Avx512 => (64, 32),
    };
    let settings = settings::get();
    let lanes = if tier == Tier::Quick || settings.one_lane { 1 } else { register_bytes / 4 };
    Target { lanes, register_bytes, registers, least_boxes: 4 * settings.threads as u64 }
}

pub fn compile(kernel: &FlatKernel, facts: &Facts, tier: Tier) -> Result<Variant> {
    compile_for(
        kernel,
        facts,
        tier,
        if tier == Tier::Fast { jit::best_backend() } else { Backend::Cranelift },
    )
}

/// The CPU must support `backend`.
pub fn compile_for(
    kernel: &FlatKernel,
    facts: &Facts,
    tier: Tier,
    backend: Backend,
) -> Result<Variant> {
    let started = Instant::now();
    let (func, fused) = kernel.specialise(facts, tier);
    let has_long_loops = has_loops(&func);
    let optimised = Instant::now();
    let Coalesced { func, arena, granule, report } =
        kernel.coalesce((func, fused), facts, target(tier, backend))?;
    debug_assert_eq!(crate::ir::verify(&func), Ok(()), "{func}");
    let coalesced = Instant::now();
    let code = jit::compile(func, backend)?;
    log!(
        "compiled {} ({tier:?}, {:?}) in {:.2?} + {:.2?} + {:.2?} (optimise, coalesce, encode): {}",
        kernel.body.name,
        code.backend(),
        optimised - started,
        coalesced - optimised,
        coalesced.elapsed(),
        report.summary(),
    );
    let is_own = |&(index, _): &(usize, u32)| facts.args.get(index) == Some(&ArgFact::OwnTally);
    Ok(Variant {
        code,
        fused,
        granule,
        has_long_loops,
        tallies: kernel.tallies.iter().copied().filter(is_own).collect(),
        report,
        arena,
        _constants: kernel.constants.clone(),
    })
}

fn has_loops(func: &Function) -> bool {
    let cfg = Cfg::new(func);
    cfg.order
        .iter()
        .any(|&block| func[block].exit.successors().any(|to| cfg.rank[to] <= cfg.rank[block]))
}

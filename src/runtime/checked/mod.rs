//! Checked execution: a kernel is compiled to ask before each access and barrier, and runs on one
//! thread while an [`Observer`] answers. Pointers keep their real values.

mod barriers;
mod instrument;
mod objects;
mod observer;
mod races;
mod report;

pub use instrument::GAP;
pub use objects::Extent;
pub use observer::{Grid, Observer};

use super::compile::{self, FlatKernel, Tier, Variant};
use crate::base::error::Result;
use crate::coalesce::Facts;
use crate::ensure;
use crate::ir::Module;
use instrument::Plan;
use opencl_sys::CL_OUT_OF_RESOURCES;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The instrumented code of a kernel. It serves every launch.
pub struct Checked {
    pub variant: Variant,
    name: String,
    files: Vec<Arc<str>>,
    plan: Plan,
    /// What any launch has reported.
    reported: Mutex<FxHashSet<report::Key>>,
}

impl Checked {
    /// Call it on a deep stack.
    pub fn new(mut module: Module) -> Result<Self> {
        let mut marks = Vec::new();
        module.functions.values_mut().for_each(|func| instrument::mark_accesses(func, &mut marks));
        let mut flat = FlatKernel::new(module)?;
        let plan = instrument::complete(&mut flat.body, &flat.module, &marks);
        instrument::add_gaps(&mut flat.body, &mut flat.module);
        let name = flat.body.name.clone();
        ensure!(
            plan.sites.len() <= races::MOST_SITES,
            CL_OUT_OF_RESOURCES,
            "'{name}' has more than {} accesses, too many to check",
            races::MOST_SITES
        );
        let variant = compile::compile(&flat, &Facts::default(), Tier::Quick)?;
        Ok(Self { variant, name, files: flat.module.files, plan, reported: Mutex::default() })
    }
}

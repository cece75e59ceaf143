//! One kernel's machine code, in the variants that its launches have called for.

use crate::base::error::Result;
use crate::ir::Module;

/// Shared by all kernel objects of one kernel of a built program.
pub struct Executable {
    pub name: String,
    pub lower: Box<dyn Fn() -> Result<Module> + Send + Sync>,
}

impl Executable {
    /// `lower` is called at the first launch, on a deep stack.
    pub fn new(name: &str, lower: impl Fn() -> Result<Module> + Send + Sync + 'static) -> Self {
        Self { name: name.into(), lower: Box::new(lower) }
    }
}

//! SPIR-V to a [`Unit`] whose function bodies are already IR.
//!
//! Linking, program-scope variables and the built-in functions are thus those of OpenCL C, and a
//! module links with objects compiled from source. Nothing in a module is trusted: each instruction
//! is checked as it is translated, and each function by the IR's verifier.

/// Returns an error with this formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => { return Err(format!($($cause)*)) };
}

macro_rules! require {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            refuse!($($cause)*)
        }
    };
}

mod annotations;
mod code;
mod constants;
mod kernel;
mod reader;
pub mod support;
mod types;
mod words;

use super::options::Options;
use super::tree::Unit;
use annotations::Annotations;
use rspirv::spirv::{Decoration, Op as Code};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The error names the cause.
type Checked<T> = Result<T, String>;
type Id = u32;

/// A module as the host gave it. Program binaries store it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub bytes: Vec<u8>,
    /// The bits of the specialisation constants that the host has set, by their `SpecId`.
    pub constants: BTreeMap<u32, u64>,
}

/// Checks that a module is a well-formed list of instructions, and gives the size in bytes of each
/// of its specialisation constants.
pub fn inspect(bytes: &[u8]) -> Checked<BTreeMap<u32, usize>> {
    let words = words::of_bytes(bytes)?;
    let instructions = words::decode(&words)?;
    let annotations = Annotations::gather(&instructions)?;
    let (mut type_sizes, mut sizes) = (FxHashMap::default(), BTreeMap::new());
    for inst in &instructions {
        match inst.code {
            Code::TypeBool => _ = type_sizes.insert(inst.id, 1),
            Code::TypeInt | Code::TypeFloat => _ = type_sizes.insert(inst.id, inst.word(0)? / 8),
            Code::SpecConstant | Code::SpecConstantTrue | Code::SpecConstantFalse => {
                let size = type_sizes.get(&inst.ty).map(|&size| size as usize);
                sizes.extend(annotations.number(inst.id, Decoration::SpecId).zip(size));
            }
            _ => {}
        }
    }
    Ok(sizes)
}

/// The unit, or the text for the log. Call it on the compiler's stack.
pub fn compile(module: &Module, options: &Options) -> Checked<Unit> {
    let read = || {
        let words = words::of_bytes(&module.bytes)?;
        reader::read(&words::decode(&words)?, &module.constants, options)
    };
    read().map_err(|cause| format!("error: in the SPIR-V module: {cause}\n"))
}

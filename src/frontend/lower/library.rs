//! The checked bodies of built-in functions, kept for the life of the process.

use crate::base::error::Result;
use crate::builtins::LibraryFn;
use crate::fail;
use crate::frontend::diagnostic::Diagnostics;
use crate::frontend::options::{Options, Stage};
use crate::frontend::parse::compile;
use crate::frontend::preprocess::preprocess;
use crate::frontend::tree::{FunctionId, Unit};
use once_cell::sync::Lazy;
use opencl_sys::CL_OUT_OF_RESOURCES;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

type Compiled = (&'static Unit, FunctionId);

pub fn compiled(function: LibraryFn) -> Result<Compiled> {
    static KNOWN: Lazy<Mutex<FxHashMap<LibraryFn, Compiled>>> = Lazy::new(Mutex::default);
    if let Some(&found) = KNOWN.lock().get(&function) {
        return Ok(found);
    }
    let options = Options::parse("-cl-std=CL3.0 -w", Stage::Build)?;
    let mut diagnostics = Diagnostics::new(&options);
    let tokens = preprocess(function.source().as_bytes(), &[], &options, &mut diagnostics);
    let name = function.name();
    let found = compile(&tokens, &options, &mut diagnostics).and_then(|unit| {
        let id = unit.functions.iter().find(|(_, function)| function.name == name)?.0;
        Some((unit, id))
    });
    let Some((unit, id)) = found else {
        fail!(
            CL_OUT_OF_RESOURCES,
            "the built-in '{name}' does not compile:\n{}",
            diagnostics.into_log()
        );
    };
    Ok(*KNOWN.lock().entry(function).or_insert_with(|| (Box::leak(Box::new(unit)), id)))
}

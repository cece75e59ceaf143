//! The results of compiling and linking: objects, libraries and executables.

use super::executable::Executable;
use crate::base::error::Result;
use crate::base::pool;
use crate::coalesce::Constants;
use crate::frontend::diagnostic::Diagnostics;
use crate::frontend::options::Options;
use crate::frontend::preprocess::{Header, preprocess};
use crate::frontend::token::Tokens;
use crate::frontend::{self, Unit, spirv};
use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Program binaries store it: add variants at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Object,
    Library,
    Executable,
}

pub enum Text {
    Tokens(Tokens),
    Module(spirv::Module),
}

/// One checked source or module, with what a binary needs to make it again.
pub struct Object {
    pub text: Text,
    pub options: Options,
    unit: Arc<Unit>,
}

pub struct Code {
    pub kind: Kind,
    pub objects: Vec<Arc<Object>>,
    /// Only an executable has any.
    pub kernels: Vec<Arc<KernelCode>>,
    /// The size of an executable's variables in the `global` address space.
    pub global_bytes: u64,
    /// Each kernel's index, by name.
    indices: FxHashMap<String, usize>,
    pub(super) binary: OnceCell<Vec<u8>>,
}

pub struct KernelCode {
    pub signature: frontend::Kernel,
    pub executable: Executable,
    /// The local size need not divide the global size.
    pub allows_partial_groups: bool,
}

/// The code, unless the log holds an error.
pub struct Outcome {
    pub code: Option<Arc<Code>>,
    pub log: String,
}

impl Code {
    pub fn kernel(&self, name: &str) -> Option<&Arc<KernelCode>> {
        self.indices.get(name).map(|&index| &self.kernels[index])
    }
}

impl Object {
    /// Call it on a deep stack.
    pub(super) fn check(
        tokens: Tokens,
        options: Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Self>> {
        let unit = frontend::compile(&tokens, &options, diagnostics)?.into();
        (!diagnostics.has_errors())
            .then(|| Arc::new(Self { text: Text::Tokens(tokens), options, unit }))
    }

    /// The object, or the text for the log. Call it on a deep stack.
    pub(super) fn translate(
        module: spirv::Module,
        options: Options,
    ) -> std::result::Result<Arc<Self>, String> {
        let unit = spirv::compile(&module, &options)?.into();
        Ok(Arc::new(Self { text: Text::Module(module), options, unit }))
    }

    fn allows_partial_groups(&self) -> bool {
        match self.text {
            Text::Tokens(_) => self.options.allows_partial_groups(),
            Text::Module(_) => !self.options.uniform_groups,
        }
    }
}

/// Compiles one source to an object or straight to an executable.
pub fn compile(source: &[u8], headers: &[Header], options: Options, kind: Kind) -> Result<Outcome> {
    let mut diagnostics = Diagnostics::new(&options);
    let object = pool::isolated(|| {
        let tokens = preprocess(source, headers, &options, &mut diagnostics);
        if diagnostics.has_errors() {
            None
        } else {
            Object::check(tokens, options, &mut diagnostics)
        }
    })?;
    let log = diagnostics.into_log();
    let Some(object) = object else { return Ok(Outcome { code: None, log }) };
    let linked = link(vec![object], kind)?;
    Ok(Outcome { log: log + &linked.log, ..linked })
}

/// What [`compile`] does, for SPIR-V.
pub fn translate(module: spirv::Module, options: Options, kind: Kind) -> Result<Outcome> {
    match pool::isolated(|| Object::translate(module, options))? {
        Ok(object) => link(vec![object], kind),
        Err(log) => Ok(Outcome { code: None, log }),
    }
}

pub fn link(objects: Vec<Arc<Object>>, kind: Kind) -> Result<Outcome> {
    let units: Vec<_> = objects.iter().map(|object| object.unit.clone()).collect();
    let mut global_bytes = 0;
    let kernels = pool::isolated(|| match kind {
        Kind::Object => Ok(Vec::new()),
        Kind::Library => frontend::check_library(&units).map(|()| Vec::new()),
        Kind::Executable => frontend::link(&units).map(|program| {
            global_bytes = program.global_bytes();
            kernels_of(program, &objects)
        }),
    })?;
    Ok(match kernels {
        Ok(kernels) => {
            let indices = kernels.iter().map(|it| it.signature.name.clone()).zip(0..).collect();
            let code =
                Code { kind, objects, kernels, global_bytes, indices, binary: OnceCell::new() };
            Outcome { code: Some(code.into()), log: String::new() }
        }
        Err(log) => Outcome { code: None, log },
    })
}

fn kernels_of(program: frontend::Program, objects: &[Arc<Object>]) -> Vec<Arc<KernelCode>> {
    let allows_partial_groups = objects.iter().all(|it| it.allows_partial_groups());
    let (program, variables) = (Arc::new(program), Arc::new(OnceCell::new()));
    let kernel = |(index, signature): (usize, &frontend::Kernel)| {
        let (program, variables) = (program.clone(), variables.clone());
        let executable = Executable::new(&signature.name, move || {
            let place = || program.place_variables(Constants::new, Constants::address);
            program.lower(index, variables.get_or_try_init(place)?)
        });
        Arc::new(KernelCode { signature: signature.clone(), executable, allows_partial_groups })
    };
    program.kernels().iter().enumerate().map(kernel).collect()
}

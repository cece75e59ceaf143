//! `lanecl compile`: builds a source as `clBuildProgram` does, and shows what each kernel becomes.

mod launch;
mod request;

pub use request::{Request, USAGE};

use crate::driver::backend_name;
use crate::{Result, cannot, say};
use lanecl::base::pool;
use lanecl::frontend::options::{Options, Stage};
use lanecl::jit;
use lanecl::runtime::code::{self, KernelCode, Kind};
use lanecl::runtime::compile::{self, Tier};
use request::Output;
use std::path::Path;
use std::sync::Arc;

/// What the compiler calls a source, since the API gives it no name.
const UNNAMED: &str = "<source>";

pub fn run(request: &Request) -> Result<()> {
    let file = &request.file;
    let source = std::fs::read(file).map_err(cannot("read", file))?;
    let mut options = Options::parse(&request.options, Stage::Build).map_err(|it| it.reason)?;
    options.include_folders.extend(file.parent().map(Path::to_owned));
    let built = code::compile(&source, &[], options, Kind::Executable).map_err(|it| it.reason)?;
    built.log.lines().for_each(|line| eprintln!("{}", named(line, file)));
    let code = built.code.ok_or_else(|| format!("{} does not build", file.display()))?;

    let kernels = chosen_kernels(&code.kernels, request)?;
    if kernels.is_empty() {
        return say(format!("{} builds, and has no kernels", file.display()));
    }
    let mut failures = 0;
    for kernel in kernels {
        match pool::isolated(|| show(kernel, request))? {
            Ok(text) => say(text.trim_end())?,
            Err(error) => {
                eprintln!("{}: kernel {}: {error}", file.display(), kernel.signature.name);
                failures += 1;
            }
        }
    }
    if failures > 0 { Err(format!("{failures} kernel(s) failed").into()) } else { Ok(()) }
}

fn named(line: &str, file: &Path) -> String {
    line.strip_prefix(UNNAMED).map_or(line.into(), |rest| format!("{}{rest}", file.display()))
}

fn chosen_kernels<'a>(
    all: &'a [Arc<KernelCode>],
    request: &Request,
) -> Result<Vec<&'a KernelCode>> {
    let mut kernels: Vec<_> = all.iter().map(Arc::as_ref).collect();
    if let Some(name) = &request.kernel {
        let names: Vec<_> = all.iter().map(|kernel| &*kernel.signature.name).collect();
        kernels.retain(|kernel| kernel.signature.name == *name);
        if kernels.is_empty() {
            return Err(
                format!("no kernel is named '{name}'; there are: {}", names.join(", ")).into()
            );
        }
    }
    for (name, _) in &request.arguments {
        let mut arguments = kernels.iter().flat_map(|kernel| &kernel.signature.arguments);
        if !arguments.any(|argument| argument.name == *name) {
            return Err(format!("no kernel has an argument named '{name}'").into());
        }
    }
    Ok(kernels)
}

fn show(kernel: &KernelCode, request: &Request) -> Result<String> {
    let flat = &kernel.executable.lowered().map_err(|it| it.reason)?.flat;
    let facts = launch::facts(&kernel.signature, flat, request)?;
    let backend = request.backend.unwrap_or_else(jit::best_backend);
    let heading = |backend| {
        let (name, backend) = (&kernel.signature.name, backend_name(backend));
        format!("kernel {name} ({backend}, {})", launch::describe(&facts))
    };
    let scalar = flat.specialise(&facts, Tier::Fast);
    if request.output == Output::Scalar {
        return Ok(format!("; {}\n{}", heading(backend), scalar.0));
    }
    let lanes = flat.coalesce(scalar, &facts, compile::target(Tier::Fast, backend));
    let lanes = lanes.map_err(|it| it.reason)?;
    if request.output == Output::Lane {
        return Ok(format!("; {}\n{}", heading(backend), lanes.func));
    }
    // Code is only made for this CPU. It tells whether the back end takes the kernel.
    let code = jit::is_supported(backend).then(|| jit::compile(lanes.func, backend));
    let code = code.transpose().map_err(|it| it.reason)?;
    let heading = heading(code.as_ref().map_or(backend, jit::Code::backend));
    if request.output == Output::Assembly {
        let code = code.ok_or_else(|| format!("this CPU lacks {}", backend_name(backend)))?;
        return Ok(format!("; {heading}\n{}", code.disassembly()));
    }
    let files: Vec<_> =
        flat.module.files.iter().map(|it| named(it, &request.file).into()).collect();
    Ok(format!("{heading}: {}", lanes.report.explain(&files)))
}

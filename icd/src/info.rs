//! `lanecl info`: the device, the settings, and whether the ICD loader finds the driver.

use crate::demo::client::Client;
use crate::driver::{self, BACKENDS, backend_name};
use crate::install::SYSTEM_VENDORS;
use crate::loader::Library;
use crate::{Result, VERSION, say};
use lanecl::jit;
use std::ffi::OsStr;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

const LOADER: &str = "libOpenCL.so.1";

pub fn show() -> Result<()> {
    row("version", format!("LaneCL {VERSION}"))?;
    row("device", Client::new()?.describe_device()?)?;
    row("back end", backend_name(jit::best_backend()))?;
    let supported = BACKENDS.into_iter().filter(|&backend| jit::is_supported(backend));
    row("CPU runs", supported.map(backend_name).collect::<Vec<_>>().join(" "))?;
    row("settings", settings())?;
    // The loader runs other vendors' code, so all that is ours comes before it.
    let loader = match Library::open(LOADER.as_ref()) {
        Ok(loader) => loader,
        Err(reason) => {
            row("loader", reason)?;
            return row("problem", "there is no ICD loader; Debian's is ocl-icd-libopencl1");
        }
    };
    let platforms = loader.platform_names()?;
    let listed = if platforms.is_empty() { "no platform".into() } else { platforms.join(", ") };
    row("loader", format!("{LOADER} lists {listed}"))?;
    diagnose(platforms.iter().any(|name| name == "LaneCL"))
}

fn row(label: &str, text: impl Display) -> Result<()> {
    say(format!("{label:9} {text}"))
}

fn settings() -> String {
    let ours = env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"LANECL_"));
    let mut set: Vec<_> =
        ours.map(|(name, value)| format!("{}={}", name.display(), value.display())).collect();
    set.sort();
    if set.is_empty() { "the defaults".into() } else { set.join(" ") }
}

fn diagnose(is_listed: bool) -> Result<()> {
    let (place, reason) = search_place();
    let libraries = registered_libraries(&place);
    for library in &libraries {
        let path = library.display();
        match (Library::open(library), fs::read(library)) {
            (Err(error), _) => row("problem", format!("the registered driver fails: {error}"))?,
            (_, Ok(bytes)) if bytes != driver::LIBRARY => {
                row("driver", format!("{path}, another build than this command's"))?;
            }
            _ => row("driver", path)?,
        }
    }
    if is_listed {
        return Ok(());
    }
    if libraries.is_empty() {
        row("problem", format!("LaneCL is not registered in {}{reason}", place.display()))?;
    }
    row("remedy", "start programs with `lanecl run PROGRAM`, or see `lanecl install`")
}

/// Where ocl-icd looks for drivers, and why.
fn search_place() -> (PathBuf, String) {
    let chosen = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"].into_iter().find_map(|name| {
        let value = env::var_os(name).filter(|value| !value.is_empty())?;
        Some((value.into(), format!(", to which {name} confines the loader")))
    });
    chosen.unwrap_or((SYSTEM_VENDORS.into(), String::new()))
}

/// The libraries of ours that `place` names. It is a folder, an `.icd` file or a library.
fn registered_libraries(place: &Path) -> Vec<PathBuf> {
    let is_icd = |path: &Path| path.extension().is_some_and(|it| it == "icd");
    let named_in = |icd: &Path| {
        let text = fs::read(icd).ok()?;
        // A carriage return stays part of the name, as it does for a loader.
        Some(PathBuf::from(OsStr::from_bytes(text.strip_suffix(b"\n").unwrap_or(&text))))
    };
    let mut libraries: Vec<_> = match fs::read_dir(place) {
        Ok(entries) => {
            let paths = entries.flatten().map(|entry| entry.path());
            paths.filter(|path| is_icd(path)).filter_map(|icd| named_in(&icd)).collect()
        }
        Err(_) if is_icd(place) => named_in(place).into_iter().collect(),
        Err(_) => vec![place.into()],
    };
    libraries.retain(|it| it.file_name().is_some_and(|it| it.as_bytes().starts_with(b"liblanecl")));
    libraries
}

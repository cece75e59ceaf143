//! `lanecl run`: becomes a program whose OpenCL loader sees LaneCL alone.

use crate::{Result, cannot, complain, driver, say};
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs};

/// Returns only on failure, with the status that `env` would have.
pub fn program(name: &OsStr, arguments: &[OsString]) -> ExitCode {
    match command(name, arguments) {
        Ok(mut command) => cannot_run(name, command.exec()),
        Err(status) => status,
    }
}

/// The program with its environment, or the status for a failure that has been explained.
pub fn command(name: &OsStr, arguments: &[OsString]) -> std::result::Result<Command, ExitCode> {
    let vendors = unpacked_driver().map_err(|error| {
        complain(format!("{error}; XDG_CACHE_HOME names another place for the driver"), 125)
    })?;
    let mut command = Command::new(name);
    command
        .args(arguments)
        // A folder is the one form that both ocl-icd and Khronos's loader take. Older ones of
        // Khronos add no slash.
        .env("OCL_ICD_VENDORS", vendors.join(""))
        .env_remove("OCL_ICD_FILENAMES")
        .env("LANECL_LENIENT", env::var_os("LANECL_LENIENT").unwrap_or("1".into()));
    Ok(command)
}

pub fn cannot_run(name: &OsStr, error: std::io::Error) -> ExitCode {
    let status = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
    complain(format!("cannot run '{}': {error}", name.display()), status)
}

/// Removes what [`program`] has unpacked.
pub fn clear_cache() -> Result<()> {
    if let Some(cache) = cache().ok().filter(|cache| cache.exists()) {
        fs::remove_dir_all(&cache).map_err(cannot("remove", &cache))?;
        say(format!("removed {}", cache.display()))?;
    }
    Ok(())
}

fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(std::path::absolute(cache.ok_or("there is no home folder")?.join("lanecl"))?)
}

/// A folder with the library and its `.icd` file: one for each place that the command is in.
fn unpacked_driver() -> Result<PathBuf> {
    let place = BuildHasherDefault::<DefaultHasher>::default().hash_one(env::current_exe()?);
    let folder = cache()?.join(format!("driver-{place:016x}"));
    let library = folder.join("liblanecl.so");
    fs::create_dir_all(&folder).map_err(cannot("make", &folder))?;
    driver::update(&library, driver::LIBRARY)?;
    driver::update(&folder.join("lanecl.icd"), &driver::registration(&library)?)?;
    Ok(folder)
}

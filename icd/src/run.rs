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
    let vendors = match unpacked_driver() {
        Ok(folder) => folder,
        Err(error) => {
            return complain(
                format!("{error}; XDG_CACHE_HOME names another place for the driver"),
                125,
            );
        }
    };
    let error = Command::new(name)
        .args(arguments)
        // A folder is the one form that both ocl-icd and Khronos's loader take. Older ones of
        // Khronos add no slash.
        .env("OCL_ICD_VENDORS", vendors.join(""))
        .env_remove("OCL_ICD_FILENAMES")
        .env("LANECL_LENIENT", env::var_os("LANECL_LENIENT").unwrap_or("1".into()))
        .exec();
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

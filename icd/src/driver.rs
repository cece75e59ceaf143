//! The driver that this command carries.

use crate::loader::Library;
use crate::{Result, cannot};
use lanecl::jit::Backend;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub static LIBRARY: &[u8] = lanecl_embed::driver_library!();

pub const BACKENDS: [Backend; 3] = [Backend::Cranelift, Backend::Avx2, Backend::Avx512];

/// As `LANECL_BACKEND` spells it.
pub fn backend_name(backend: Backend) -> String {
    format!("{backend:?}").to_lowercase()
}

/// The contents of the `.icd` file that tells a loader of this library.
pub fn registration(library: &Path) -> io::Result<Vec<u8>> {
    let path = library.as_os_str().as_bytes();
    if path.contains(&b'\n') {
        return Err(io::Error::other("a loader cannot read a path that has a line break"));
    }
    Ok([path, b"\n"].concat())
}

/// Replaces the file in one step, since other processes may be reading or running it. All users
/// can read it, whatever the umask.
pub fn update(path: &Path, contents: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|present| present == contents) {
        return Ok(());
    }
    let draft = path.with_extension(format!("{}.new", std::process::id()));
    fs::write(&draft, contents)
        .and_then(|()| fs::set_permissions(&draft, Permissions::from_mode(0o644)))
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .map_err(cannot("write", path))
}

/// Needs no loader, and writes nothing to disk.
pub fn load() -> Result<Library> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"liblanecl.so".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(format!("cannot unpack the driver: {}", io::Error::last_os_error()).into());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(LIBRARY)?;
    let library = Library::open(format!("/proc/self/fd/{}", file.as_raw_fd()).as_ref());
    Ok(library.map_err(|reason| format!("cannot load the driver: {reason}"))?)
}

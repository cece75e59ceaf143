//! `lanecl install` and `lanecl uninstall`.

use crate::{Result, cannot, driver, say};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Where both ocl-icd and Khronos's loader look, unless told otherwise.
pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

struct Places {
    library: PathBuf,
    /// Lists the folders that installing made, a line each.
    record: PathBuf,
    vendors: PathBuf,
    icd: PathBuf,
    /// What our `.icd` file holds.
    registration: Vec<u8>,
}

pub fn install(prefix: Option<&Path>) -> Result<()> {
    let places = Places::new(prefix)?;
    if places.is_foreign() {
        let icd = places.icd.display();
        return Err(format!("{icd} belongs to another installation; remove that first").into());
    }
    let is_new = !places.library.exists();
    let mut folders = places.recorded_folders();
    if let Err(error) = places.write(&mut folders) {
        if is_new {
            // The first error is the one to report.
            let _ = places.remove(&folders);
        }
        return Err(with_advice(error, prefix));
    }
    for file in places.files().into_iter().rev() {
        say(format!("installed {}", file.display()))?;
    }
    if prefix.is_some() {
        let quoted = places.vendors.join("").to_string_lossy().replace('\'', r"'\''");
        say(format!(
            "Programs find it, and no other driver, after\n  export OCL_ICD_VENDORS='{quoted}'"
        ))?;
    }
    Ok(())
}

pub fn uninstall(prefix: Option<&Path>) -> Result<()> {
    let places = Places::new(prefix)?;
    let folders = places.recorded_folders();
    let removed = places.remove(&folders).map_err(|error| with_advice(error, prefix))?;
    if places.is_foreign() {
        say(format!("kept {}, which belongs to another installation", places.icd.display()))?;
    }
    if removed.is_empty() {
        say(format!("nothing is installed at {}", places.library.display()))?;
    }
    removed.iter().try_for_each(|path| say(format!("removed {}", path.display())))
}

fn with_advice(error: io::Error, prefix: Option<&Path>) -> Box<dyn std::error::Error> {
    if prefix.is_none() && error.kind() == ErrorKind::PermissionDenied {
        return format!("{error}; run this as root, or give --prefix DIR").into();
    }
    error.into()
}

impl Places {
    fn new(prefix: Option<&Path>) -> io::Result<Self> {
        let (own, vendors) = match prefix {
            Some(prefix) => {
                let prefix = std::path::absolute(prefix)?;
                (prefix.join("lib/lanecl"), prefix.join(&SYSTEM_VENDORS[1..]))
            }
            None => ("/usr/local/lib/lanecl".into(), PathBuf::from(SYSTEM_VENDORS)),
        };
        let library = own.join("liblanecl.so");
        let registration = driver::registration(&library)?;
        let (record, icd) = (own.join("folders.txt"), vendors.join("lanecl.icd"));
        Ok(Self { library, record, vendors, icd, registration })
    }

    /// In the order of their removal, so that a loader never meets half an installation.
    fn files(&self) -> [&Path; 3] {
        [&self.icd, &self.record, &self.library]
    }

    /// Whether the `.icd` file names another library, as that of the Debian package does. A prefix
    /// may be spelled differently from one command to the next.
    fn is_foreign(&self) -> bool {
        fs::read(&self.icd).is_ok_and(|text| {
            let named = Path::new(OsStr::from_bytes(text.trim_ascii_end())).canonicalize();
            let is_same_file = named.is_ok_and(|it| Some(it) == self.library.canonicalize().ok());
            text != self.registration && !is_same_file
        })
    }

    /// Only those that lead to our files count.
    fn recorded_folders(&self) -> Vec<PathBuf> {
        let text = fs::read(&self.record).unwrap_or_default();
        let ours: Vec<_> = self.folders().filter_map(|it| it.canonicalize().ok()).collect();
        let lines = text.split(|&byte| byte == b'\n').map(|line| OsStr::from_bytes(line).into());
        lines.filter(|folder| ours.contains(folder)).collect()
    }

    /// All that lead to our files, each before its parent.
    fn folders(&self) -> impl DoubleEndedIterator<Item = &Path> {
        let all = self.icd.ancestors().skip(1).chain(self.library.ancestors().skip(1));
        all.collect::<Vec<_>>().into_iter()
    }

    /// Adds the folders that it makes to `made`, also when it fails.
    fn write(&self, made: &mut Vec<PathBuf>) -> io::Result<()> {
        for folder in self.folders().rev().filter(|folder| !folder.is_dir()) {
            fs::create_dir(folder).map_err(cannot("make", folder))?;
            made.push(folder.canonicalize()?);
            fs::set_permissions(folder, Permissions::from_mode(0o755))?;
        }
        let lines = made.iter().map(|folder| [folder.as_os_str().as_bytes(), b"\n"].concat());
        driver::update(&self.library, driver::LIBRARY)?;
        driver::update(&self.record, &lines.collect::<Vec<_>>().concat())?;
        driver::update(&self.icd, &self.registration)
    }

    /// Gives what it removed. A folder that holds anything else stays.
    fn remove<'a>(&'a self, folders: &'a [PathBuf]) -> io::Result<Vec<&'a Path>> {
        let is_foreign = self.is_foreign();
        let is_ours = |file: &&Path| file.exists() && !(is_foreign && *file == self.icd);
        let mut removed: Vec<_> = self.files().into_iter().filter(is_ours).collect();
        for file in &removed {
            fs::remove_file(file).map_err(cannot("remove", file))?;
        }
        let folders = folders.iter().rev().map(PathBuf::as_path);
        removed.extend(folders.filter(|folder| fs::remove_dir(folder).is_ok()));
        Ok(removed)
    }
}

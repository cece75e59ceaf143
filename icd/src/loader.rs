//! Calls the C functions of an OpenCL library, a driver or an ICD loader, as any program would.

use crate::Result;
use opencl_sys::*;
use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

/// Calls an entry point that returns its status, and passes a failure on.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr),*)) => {{
        let name = stringify!($name);
        $crate::loader::check(name, $library.function(name, |table| table.$name)?($($argument),*))?
    }};
}

/// Calls an entry point whose last parameter, left out here, receives its status.
macro_rules! create {
    ($library:expr, $name:ident($($argument:expr),*)) => {{
        let (name, mut status) = (stringify!($name), CL_SUCCESS);
        let object = $library.function(name, |table| table.$name)?($($argument,)* &mut status);
        $crate::loader::check(name, status)?;
        object
    }};
}

pub(crate) use {call, create};

/// It stays loaded for good.
pub struct Library(*mut c_void);

impl Library {
    pub fn open(path: &Path) -> Result<Self> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the path is a C string, and a failed `dlopen` leaves a message.
        unsafe {
            let handle = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
            if handle.is_null() {
                return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
            }
            Ok(Self(handle))
        }
    }

    /// The exported function that belongs in a slot of the dispatch table, whose type it takes.
    ///
    /// # Safety
    /// `name` is the name of `_slot`.
    pub unsafe fn function<F>(
        &self,
        name: &str,
        _slot: fn(&cl_icd::cl_icd_dispatch) -> Option<F>,
    ) -> Result<F> {
        let symbol = CString::new(name)?;
        // SAFETY: the handle is never closed, and a slot holds a function of that name or null.
        let found: Option<F> =
            unsafe { std::mem::transmute_copy(&libc::dlsym(self.0, symbol.as_ptr())) };
        Ok(found.ok_or_else(|| format!("the library has no {name}"))?)
    }

    pub fn platform_names(&self) -> Result<Vec<String>> {
        let (mut platforms, mut count) = ([null_mut(); 64], 0);
        // SAFETY: each size is that of its array, and the platforms are the library's own.
        unsafe {
            let list = self.function("clGetPlatformIDs", |table| table.clGetPlatformIDs)?;
            match list(platforms.len() as u32, platforms.as_mut_ptr(), &mut count) {
                CL_PLATFORM_NOT_FOUND_KHR => return Ok(Vec::new()),
                status => check("clGetPlatformIDs", status)?,
            }
            let name = |&platform: &cl_platform_id| {
                let mut name = [0_u8; 1024];
                let (size, text) = (name.len(), name.as_mut_ptr().cast());
                call!(self, clGetPlatformInfo(platform, CL_PLATFORM_NAME, size, text, null_mut()));
                Ok(CStr::from_bytes_until_nul(&name)?.to_string_lossy().into())
            };
            platforms.iter().take(count as usize).map(name).collect()
        }
    }
}

pub fn check(name: &str, status: cl_int) -> Result<()> {
    if status != CL_SUCCESS {
        return Err(format!("{name} failed with error {status}; LANECL_LOG=1 shows why").into());
    }
    Ok(())
}

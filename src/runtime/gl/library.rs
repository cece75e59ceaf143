//! Finding functions in the application's OpenGL libraries.

use crate::base::error::Result;
use crate::fail;
use opencl_sys::CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
use std::ffi::{CStr, c_char, c_void};

/// The error code for an OpenGL context that cannot be shared with.
pub const UNUSABLE: i32 = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;

/// `glXGetProcAddress` or `eglGetProcAddress`.
pub type GetProcAddress = unsafe extern "C" fn(*const c_char) -> *mut c_void;

/// Declares a table of C functions. Its `load` takes what gives the address for a name.
macro_rules! functions {
    ($table:ident { $($name:ident($($parameter:ty),*) $(-> $result:ty)?;)* }) => {
        #[derive(Clone, Copy)]
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl $table {
            pub fn load(
                find: impl Fn(*const std::ffi::c_char) -> *mut std::ffi::c_void,
            ) -> $crate::base::error::Result<Self> {
                Ok(Self {$($name: {
                    let address = find(concat!(stringify!($name), "\0").as_ptr().cast());
                    let code = super::library::UNUSABLE;
                    $crate::ensure!(!address.is_null(), code, "OpenGL lacks {}", stringify!($name));
                    type Function = unsafe extern "C" fn($($parameter),*) $(-> $result)?;
                    // SAFETY: the function of this name has this type.
                    unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(address) }
                },)*})
            }
        }
    };
}
pub(super) use functions;

/// Looks names up in the first of these libraries that the process has loaded, and in those that it
/// depends on. An application that has a context has loaded one, so nothing new is ever loaded.
pub fn loaded(names: &[&CStr]) -> Result<impl Fn(*const c_char) -> *mut c_void + use<>> {
    // SAFETY: the name is a string, and no code runs for a library that is loaded already.
    let open =
        |name: &&CStr| unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    let Some(library) = names.iter().map(open).find(|library| !library.is_null()) else {
        fail!(UNUSABLE, "the process has no OpenGL context: it has loaded none of {names:?}");
    };
    // SAFETY: the library is never closed, and `functions!` passes strings.
    Ok(move |name| unsafe { libc::dlsym(library, name) })
}

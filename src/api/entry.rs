//! What surrounds the body of every entry point: no panic escapes, and each failure is explained.

use super::handle::{self, Handle, Object};
use super::pointer::Out;
use crate::base::error::{Error, Result};
use crate::log;
use opencl_sys::{CL_SUCCESS, cl_int};

/// For a call that returns its error code. `subject` leads to the context that is told of failure.
pub fn entry<S: Object>(
    call: &str,
    subject: Handle<S>,
    body: impl FnOnce() -> Result<()>,
) -> cl_int {
    Error::catching(body).map_or_else(|error| report(call, subject, error), |()| CL_SUCCESS)
}

/// For a call that returns a value, which is null or zero after a failure.
pub fn produce<S: Object, T: Default>(
    call: &str,
    subject: Handle<S>,
    error_code: Out<cl_int>,
    body: impl FnOnce() -> Result<T>,
) -> T {
    let mut value = T::default();
    error_code.set(entry(call, subject, || body().map(|made| value = made)));
    value
}

/// For a call that returns a new object.
pub fn create<S: Object, T: Object>(
    call: &str,
    subject: Handle<S>,
    error_code: Out<cl_int>,
    body: impl FnOnce() -> Result<std::sync::Arc<T>>,
) -> Handle<T> {
    produce(call, subject, error_code, || body().map(handle::publish))
}

#[cold]
fn report<S: Object>(call: &str, subject: Handle<S>, error: Error) -> cl_int {
    log!("{call}: {error}");
    if let Some(context) = subject.share().ok().as_ref().and_then(S::context) {
        context.notify(format!("{call}: {error}"));
    }
    error.code
}

/// Runs when the shared library is loaded (see `build.rs`). The library has its own copy of the
/// standard library, so the hook is not the host's, even if that is written in Rust.
#[unsafe(no_mangle)]
extern "C" fn lanecl_on_load() {
    std::panic::set_hook(Box::new(|panic| log!("{panic}")));
}

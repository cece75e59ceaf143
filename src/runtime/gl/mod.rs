//! Sharing with OpenGL, by copying.
//!
//! Commands run on any thread and at any time, while an OpenGL context is current on one thread and
//! its state is the application's. So each OpenCL context has an OpenGL context of its own in the
//! application's share group, current on a thread of its own, and all copies are made there.

mod calls;
mod copy;
mod egl;
mod format;
mod glx;
mod library;
mod object;
mod thread;

pub use object::{Object, Origin};

use crate::base::error::Result;
use calls::Gl;
use std::sync::Arc;
use thread::Thread;

/// The application's OpenGL context and its display.
#[derive(Clone, Copy)]
pub enum Reference {
    Glx { display: usize, context: usize },
    Egl { display: usize, context: usize },
}

/// A way into the application's share group.
pub struct Sharing(Arc<Thread>);

impl Sharing {
    /// # Safety
    /// The display of a GLX reference must be open. The rest is checked.
    pub unsafe fn new(reference: Reference) -> Result<Self> {
        let thread = match reference {
            // SAFETY: the caller vouches for the display.
            Reference::Glx { display, context } => unsafe { glx::start(display, context) },
            Reference::Egl { display, context } => egl::start(display, context),
        };
        thread.map(Self)
    }

    /// Waits for the commands of the OpenGL context that is current on this thread, if one is.
    pub fn finish_application(&self) {
        self.0.finish_application();
    }

    fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Gl) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.0.run(job)
    }
}

impl Drop for Sharing {
    fn drop(&mut self) {
        self.0.retire();
    }
}

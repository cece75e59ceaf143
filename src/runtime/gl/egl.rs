//! Our OpenGL or OpenGL ES context under EGL.
//!
//! EGL keeps an error and an API for each thread, so it is called only on ours. It checks every
//! handle that it is given, even those of a display that has been terminated.

use super::library::{self, UNUSABLE, functions};
use super::thread::{Binding, Entered, Thread};
use crate::base::error::Result;
use crate::ensure;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

const NONE: i32 = 0x3038;
const CONFIG_ID: i32 = 0x3028;
const CLIENT_TYPE: i32 = 0x3097;
const OPENGL_ES_API: i32 = 0x30A0;
const MAJOR_VERSION: i32 = 0x3098;
const MINOR_VERSION: i32 = 0x30FB;
const RESET_NOTIFICATION_STRATEGY: i32 = 0x31BD;
const RESET_NOTIFICATION_STRATEGY_ES: i32 = 0x3138;
const LOSE_CONTEXT_ON_RESET: i32 = 0x31BF;

functions!(Egl {
    eglGetProcAddress(*const c_char) -> *mut c_void;
    eglGetCurrentContext() -> usize;
    eglQueryContext(usize, usize, i32, *mut i32) -> u32;
    eglChooseConfig(usize, *const i32, *mut usize, i32, *mut i32) -> u32;
    eglBindAPI(i32) -> u32;
    eglCreateContext(usize, usize, usize, *const i32) -> usize;
    eglMakeCurrent(usize, usize, usize, usize) -> u32;
    eglDestroyContext(usize, usize) -> u32;
    eglReleaseThread() -> u32;
});

struct Context {
    egl: Egl,
    display: usize,
    shared: usize,
    context: usize,
}

pub fn start(display: usize, shared: usize) -> Result<Arc<Thread>> {
    let egl = Egl::load(library::loaded(&[c"libEGL.so.1"])?)?;
    Thread::start(display, Box::new(Context { egl, display, shared, context: 0 }))
}

impl Context {
    fn query(&self, name: i32) -> Result<i32> {
        let (shared, mut value) = (self.shared, 0);
        // SAFETY: EGL checks the handles.
        let found = unsafe { (self.egl.eglQueryContext)(self.display, shared, name, &mut value) };
        ensure!(found != 0, UNUSABLE, "{shared:#x} is not an EGL context of the display");
        Ok(value)
    }

    /// That of the shared context, or 0 if it has none.
    fn config(&self) -> Result<usize> {
        let (list, mut config) = ([CONFIG_ID, self.query(CONFIG_ID)?, NONE], 0);
        if list[1] != 0 {
            // SAFETY: the list is closed, and there is room for one.
            unsafe {
                (self.egl.eglChooseConfig)(self.display, list.as_ptr(), &mut config, 1, &mut 0)
            };
        }
        Ok(config)
    }
}

impl Binding for Context {
    fn enter(&mut self) -> Result<Entered> {
        let Self { egl, display, shared, .. } = *self;
        let (api, config) = (self.query(CLIENT_TYPE)?, self.config()?);
        let is_es = api == OPENGL_ES_API;
        let (name, minor, strategy) = match is_es {
            true => ("OpenGL ES", 1, RESET_NOTIFICATION_STRATEGY_ES),
            false => ("OpenGL", 2, RESET_NOTIFICATION_STRATEGY),
        };
        let create = |more: [i32; 2]| {
            let list = [MAJOR_VERSION, 3, MINOR_VERSION, minor, more[0], more[1], NONE];
            // SAFETY: EGL checks the handles, and the list is closed.
            unsafe {
                (egl.eglBindAPI)(api);
                (egl.eglCreateContext)(display, config, shared, list.as_ptr())
            }
        };
        // Contexts that share must agree on this, and EGL has no query for it.
        let strategies = [[NONE, NONE], [strategy, LOSE_CONTEXT_ON_RESET]];
        self.context = strategies.into_iter().map(create).find(|&made| made != 0).unwrap_or(0);
        ensure!(
            self.context != 0,
            UNUSABLE,
            "EGL makes no {name} 3.{minor} context that shares with {shared:#x}"
        );
        // SAFETY: EGL checks the handles.
        let is_current = unsafe { (egl.eglMakeCurrent)(display, 0, 0, self.context) };
        ensure!(is_current != 0, UNUSABLE, "EGL needs a surface for a context");
        Ok(Entered {
            get_proc_address: egl.eglGetProcAddress,
            get_current_context: egl.eglGetCurrentContext,
            is_es,
        })
    }

    fn leave(&mut self) {
        // SAFETY: EGL checks the handles. The context is current until the second call, so it lives
        // on even if the display was terminated, and its handle cannot have gone to another.
        unsafe {
            if self.context != 0 {
                (self.egl.eglDestroyContext)(self.display, self.context);
            }
            (self.egl.eglReleaseThread)();
        }
    }
}

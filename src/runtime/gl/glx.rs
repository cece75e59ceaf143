//! Our OpenGL context under GLX. Xlib's and GLX's pointers are opaque, so they are `usize` here.

use super::library::{self, UNUSABLE, functions};
use super::thread::{Binding, Entered, Thread};
use crate::base::error::Result;
use crate::{ensure, fail};
use parking_lot::Mutex;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

const SCREEN: i32 = 0x800C;
const MAJOR_VERSION: i32 = 0x2091;
const MINOR_VERSION: i32 = 0x2092;
const RESET_NOTIFICATION_STRATEGY: i32 = 0x8256;
const LOSE_CONTEXT_ON_RESET: i32 = 0x8252;

type ErrorHandler = Option<unsafe extern "C" fn(display: usize, event: usize) -> i32>;

functions!(Glx {
    glXGetProcAddressARB(*const c_char) -> *mut c_void;
    glXGetCurrentContext() -> usize;
    glXQueryContext(usize, usize, i32, *mut i32) -> i32;
    glXIsDirect(usize, usize) -> i32;
    glXChooseFBConfig(usize, i32, *const i32, *mut i32) -> *mut usize;
    glXMakeContextCurrent(usize, usize, usize, usize) -> i32;
    glXDestroyContext(usize, usize);
    XFree(*mut usize) -> i32;
    XSync(usize, i32) -> i32;
    XSetErrorHandler(ErrorHandler) -> ErrorHandler;
    XAddExtension(usize) -> *const i32;
    XESetCloseDisplay(usize, i32, extern "C" fn(usize, usize) -> i32) -> usize;
});

functions!(Extensions {
    glXCreateContextAttribsARB(usize, usize, usize, i32, *const i32) -> usize;
});

struct Context {
    glx: Glx,
    display: usize,
    context: usize,
}

/// # Safety
/// `display` must be open.
pub unsafe fn start(display: usize, shared: usize) -> Result<Arc<Thread>> {
    let glx = Glx::load(library::loaded(&[c"libGL.so.1", c"libGLX.so.0"])?)?;
    // SAFETY: the caller vouches for the display.
    unsafe {
        let thread = ignoring_errors(&glx, display, || {
            Thread::start(display, Box::new(Context::new(glx, display, shared)?))
        })?;
        watch_closing(&glx, display);
        Ok(thread)
    }
}

impl Context {
    /// # Safety
    /// `display` must be open.
    unsafe fn new(glx: Glx, display: usize, shared: usize) -> Result<Self> {
        let (mut screen, mut count) = (0, 0);
        // SAFETY: GLX checks `shared`, the lists end with 0, and `configs` has `count` entries.
        let context = unsafe {
            let extensions = Extensions::load(|name| (glx.glXGetProcAddressARB)(name))?;
            let status = (glx.glXQueryContext)(display, shared, SCREEN, &mut screen);
            ensure!(status == 0, UNUSABLE, "{shared:#x} is not a GLX context of the display");
            let is_direct = (glx.glXIsDirect)(display, shared);
            ensure!(is_direct != 0, UNUSABLE, "the GLX context renders indirectly");
            let configs = (glx.glXChooseFBConfig)(display, screen, &0, &mut count);
            ensure!(count > 0, UNUSABLE, "the screen has no framebuffer configuration");
            let config = *configs;
            (glx.XFree)(configs);
            let create = |more: [i32; 2]| {
                let list = [MAJOR_VERSION, 3, MINOR_VERSION, 2, more[0], more[1], 0];
                (extensions.glXCreateContextAttribsARB)(display, config, shared, 1, list.as_ptr())
            };
            // Contexts that share must agree on this, and GLX has no query for it.
            let strategies = [[0, 0], [RESET_NOTIFICATION_STRATEGY, LOSE_CONTEXT_ON_RESET]];
            strategies.into_iter().map(create).find(|&context| context != 0)
        };
        let Some(context) = context else {
            fail!(UNUSABLE, "GLX makes no OpenGL 3.2 context that shares with {shared:#x}");
        };
        Ok(Self { glx, display, context })
    }

    fn make_current(&self, context: usize) -> bool {
        // SAFETY: `watch_closing` ends this value before its display.
        unsafe { (self.glx.glXMakeContextCurrent)(self.display, 0, 0, context) != 0 }
    }
}

impl Binding for Context {
    fn enter(&mut self) -> Result<Entered> {
        ensure!(self.make_current(self.context), UNUSABLE, "GLX needs a drawable for a context");
        Ok(Entered {
            get_proc_address: self.glx.glXGetProcAddressARB,
            get_current_context: self.glx.glXGetCurrentContext,
            is_es: false,
        })
    }

    fn leave(&mut self) {
        self.make_current(0);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: `watch_closing` ends this value before its display.
        unsafe { (self.glx.glXDestroyContext)(self.display, self.context) };
    }
}

/// GLX reports failure as an X error too, for which Xlib's own handler ends the process.
///
/// # Safety
/// `display` must be open.
unsafe fn ignoring_errors<T>(glx: &Glx, display: usize, work: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    /// The display whose errors are ignored, and the application's handler.
    static TRAP: Mutex<(usize, ErrorHandler)> = Mutex::new((0, None));
    unsafe extern "C" fn handle(display: usize, event: usize) -> i32 {
        let (ignored, handler) = *TRAP.lock();
        // SAFETY: the arguments are Xlib's.
        handler.filter(|_| display != ignored).map_or(0, |pass| unsafe { pass(display, event) })
    }
    // SAFETY: the display is open. The first `XSync` gives the application its own errors.
    unsafe {
        (glx.XSync)(display, 0);
        let _turn = TURN.lock();
        let handler = (glx.XSetErrorHandler)(Some(handle));
        *TRAP.lock() = (display, handler);
        let outcome = work();
        (glx.XSync)(display, 0);
        (glx.XSetErrorHandler)(handler);
        outcome
    }
}

/// Applications often close the display before they release their OpenCL context. Xlib calls the
/// newest hook first, so GLX still works in ours.
///
/// # Safety
/// `display` must be open.
unsafe fn watch_closing(glx: &Glx, display: usize) {
    static WATCHED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn closing(display: usize, _codes: usize) -> i32 {
        WATCHED.lock().retain(|&watched| watched != display);
        Thread::stop_all(display);
        0
    }
    let mut watched = WATCHED.lock();
    if !watched.contains(&display) {
        watched.push(display);
        // SAFETY: the display is open, `XExtCodes` starts with the extension's number, and this
        // library is never unloaded.
        unsafe {
            if let Some(&number) = (glx.XAddExtension)(display).as_ref() {
                (glx.XESetCloseDisplay)(display, number, closing);
            }
        }
    }
}

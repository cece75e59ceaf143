//! The thread on which one of our OpenGL contexts is current.
//!
//! Xlib may not be ready for threads. So a thread starts and stops only while one of the
//! application's waits for it, and between those moments it has no drawable to talk to X about.

use super::calls::Gl;
use super::library::GetProcAddress;
use crate::base::error::{Error, Result};
use crate::base::pool::STACK_BYTES;
use crate::base::signals::{self, Mask};
use crate::ensure;
use opencl_sys::CL_OUT_OF_RESOURCES;
use parking_lot::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

/// An OpenGL context of ours, as a window system knows it.
pub trait Binding: Send + 'static {
    /// Makes it current on this thread.
    fn enter(&mut self) -> Result<Entered>;
    /// Undoes as much as `enter` did.
    fn leave(&mut self);
}

#[derive(Clone, Copy)]
pub struct Entered {
    pub get_proc_address: GetProcAddress,
    pub get_current_context: unsafe extern "C" fn() -> usize,
    pub is_es: bool,
}

type Job = Box<dyn FnOnce(&Gl) + Send>;

pub struct Thread {
    display: usize,
    /// The child of a `fork` has no such thread.
    process: u32,
    entered: Entered,
    finish: unsafe extern "C" fn(),
    running: Mutex<Option<Running>>,
    is_retired: AtomicBool,
}

struct Running {
    jobs: mpsc::Sender<Job>,
    handle: JoinHandle<Box<dyn Binding>>,
}

static THREADS: Mutex<Vec<Arc<Thread>>> = Mutex::new(Vec::new());

impl Thread {
    pub fn start(display: usize, mut binding: Box<dyn Binding>) -> Result<Arc<Self>> {
        stop_where(|thread| thread.display == display && thread.is_retired.load(Relaxed));
        let (jobs, inbox) = mpsc::channel::<Job>();
        let (report, started) = mpsc::channel();
        let serve = move || {
            let outcome = binding.enter().and_then(|entered| Ok((entered, Gl::new(entered)?)));
            let _ = report.send(outcome.clone());
            if let Ok((_, gl)) = outcome {
                inbox.into_iter().for_each(|job| job(&gl));
            }
            binding.leave();
            binding
        };
        let builder = std::thread::Builder::new().name("lanecl-gl".into()).stack_size(STACK_BYTES);
        // As for the pool: signals to the process are for the application's threads.
        let inherited = Mask::blocking(signals::REQUESTS);
        let handle = builder.spawn(serve).map_err(|error| {
            Error::new(CL_OUT_OF_RESOURCES, format!("no thread for OpenGL: {error}"))
        })?;
        drop(inherited);
        let running = Running { jobs, handle };
        let (entered, gl) = match started.recv().expect("the thread reports") {
            Ok(made) => made,
            Err(error) => {
                running.stop();
                return Err(error);
            }
        };
        let thread = Arc::new(Self {
            display,
            process: std::process::id(),
            entered,
            finish: gl.glFinish,
            running: Mutex::new(Some(running)),
            is_retired: false.into(),
        });
        THREADS.lock().push(thread.clone());
        Ok(thread)
    }

    /// Runs `job` with our context current, and waits for it.
    pub fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Gl) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        ensure!(self.is_ours(), CL_OUT_OF_RESOURCES, "OpenGL cannot be used after fork");
        let (report, outcome) = mpsc::channel();
        if let Some(running) = &*self.running.lock() {
            let job = move |gl: &Gl| drop(report.send(Error::catching(|| job(gl))));
            let _ = running.jobs.send(Box::new(job));
        } else {
            drop(report);
        }
        outcome.recv().map_err(|_| Error::new(CL_OUT_OF_RESOURCES, "the display is closed"))?
    }

    pub fn finish_application(&self) {
        // SAFETY: these addresses serve every context, and `glFinish` changes no state.
        unsafe {
            if self.is_ours() && (self.entered.get_current_context)() != 0 {
                (self.finish)();
            }
        }
    }

    /// Stops the thread. From the pool, which the application is not waiting for, that is left
    /// until the display is next shared or closed.
    pub fn retire(&self) {
        self.is_retired.store(true, Relaxed);
        if self.is_ours() && rayon::current_thread_index().is_none() {
            stop_where(|thread| std::ptr::eq(thread, self));
        }
    }

    /// Stops all threads whose contexts are on this display.
    pub fn stop_all(display: usize) {
        stop_where(|thread| thread.display == display);
    }

    fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }
}

/// The lock is held throughout, so that a display cannot close under a thread that is stopping.
fn stop_where(chosen: impl Fn(&Thread) -> bool) {
    for thread in THREADS.lock().extract_if(.., |thread| thread.is_ours() && chosen(thread)) {
        let running = thread.running.lock().take();
        running.into_iter().for_each(Running::stop);
    }
}

impl Running {
    /// The binding is dropped here, on the application's thread.
    fn stop(self) {
        drop(self.jobs);
        drop(self.handle.join());
    }
}

//! A small safe wrapper of the C ABI. Calls go through the dispatch table, as a loader's do.
//!
//! ```ignore
//! let queue = Queue::new();
//! let out = queue.buffer(&[0u32; 8]);
//! let program = queue.build("kernel void k(global uint *o, uint x) { o[0] = x; }", "");
//! queue.launch(&program.kernel("k", &[&out, &7u32]), &[8], None);
//! assert_eq!(queue.read(&out)[0], 7);
//! ```

use lanecl as _;
use opencl_sys::cl_icd::_cl_icd_dispatch;
pub use opencl_sys::*;
pub use std::ffi::c_void;
use std::ffi::{CStr, CString, c_char};
use std::marker::PhantomData;
pub use std::ptr::{null, null_mut};
use std::sync::Mutex;

unsafe extern "C" {
    fn clIcdGetPlatformIDsKHR(room: u32, platforms: *mut cl_platform_id, count: *mut u32) -> i32;
}

/// Calls an entry point. A `?` after the arguments stands for `errcode_ret`, and gives a `Result`.
macro_rules! cl {
    ($name:ident($($argument:expr),*)) => {{
        let function = $crate::support::table().$name.unwrap();
        // SAFETY: tests pass what OpenCL asks for, or what it specifies an error code for.
        unsafe { function($($argument),*) }
    }};
    ($name:ident($($argument:expr),*)?) => {{
        let mut code = 1;
        let made = cl!($name($($argument,)* &mut code));
        if code == 0 { Ok(made) } else { Err(code) }
    }};
}

/// Calls an entry point that must succeed.
macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(cl!($($call)*), 0, "{}", stringify!($($call)*)) };
}

/// Calls a `clEnqueue*` function with its last three arguments left out, and gives its event.
macro_rules! enqueue {
    ($name:ident($($argument:expr),*) $(after $($event:expr),*)?) => {
        enqueue!($name($($argument),*) after_all &[$($(&$event),*)?])
    };
    ($name:ident($($argument:expr),*) after_all $events:expr) => {
        $crate::support::with_events($events, |count, list, event| {
            cl!($name($($argument,)* count, list, event))
        })
    };
}

/// The answer of a `clGet*Info` call, as a `Vec` of this type.
macro_rules! info {
    ($type:ty, $name:ident($($argument:expr),*)) => {{
        let mut size = 0;
        ok!($name($($argument,)* 0, std::ptr::null_mut(), &mut size));
        assert_eq!(size % size_of::<$type>(), 0);
        let mut values = vec![<$type>::default(); size / size_of::<$type>()];
        ok!($name($($argument,)* size, values.as_mut_ptr().cast(), std::ptr::null_mut()));
        values
    }};
}

pub fn platform() -> cl_platform_id {
    let mut platform = null_mut();
    // SAFETY: there is room for one platform.
    assert_eq!(unsafe { clIcdGetPlatformIDsKHR(1, &mut platform, null_mut()) }, 0);
    platform
}

pub fn table() -> &'static _cl_icd_dispatch {
    // SAFETY: every object starts with the address of the table, which is a static.
    unsafe { &**platform().cast::<*const _cl_icd_dispatch>() }
}

pub fn device() -> cl_device_id {
    let mut device = null_mut();
    ok!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
    device
}

/// A string from `info!`.
pub fn text(bytes: Vec<u8>) -> String {
    CString::from_vec_with_nul(bytes).unwrap().into_string().unwrap()
}

macro_rules! owned_handles {
    ($($name:ident $release:ident),*) => {$(
        #[derive(Debug)]
        pub struct $name(pub *mut c_void);

        // SAFETY: OpenCL objects may be used from any thread.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                ok!($release(self.0));
            }
        }
    )*};
}

owned_handles!(
    Context clReleaseContext, CommandQueue clReleaseCommandQueue, Memory clReleaseMemObject,
    Sampler clReleaseSampler, Program clReleaseProgram, Kernel clReleaseKernel, Event clReleaseEvent
);

/// A type with no padding, of which any bits are a value.
pub trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => { $(impl Plain for $type {})* };
}

plain!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);
impl<T: Plain, const N: usize> Plain for [T; N] {}

pub struct Buffer<T> {
    pub memory: Memory,
    pub length: usize,
    element: PhantomData<T>,
}

/// A local argument of this many bytes.
pub struct Local(pub usize);

pub trait Argument {
    /// The size and the pointer for `clSetKernelArg`.
    fn raw(&self) -> (usize, *const c_void);
}

impl<T: Plain> Argument for T {
    fn raw(&self) -> (usize, *const c_void) {
        (size_of::<T>(), std::ptr::from_ref(self).cast())
    }
}

impl Argument for Memory {
    fn raw(&self) -> (usize, *const c_void) {
        (size_of::<cl_mem>(), (&raw const self.0).cast())
    }
}

impl Argument for Sampler {
    fn raw(&self) -> (usize, *const c_void) {
        (size_of::<cl_sampler>(), (&raw const self.0).cast())
    }
}

impl<T> Argument for Buffer<T> {
    fn raw(&self) -> (usize, *const c_void) {
        self.memory.raw()
    }
}

impl Argument for Local {
    fn raw(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

impl Context {
    /// With the messages that its callback gets.
    pub fn with_listener() -> (Self, &'static Mutex<Vec<String>>) {
        unsafe extern "C" fn listen(
            text: *const c_char,
            _: *const c_void,
            _: usize,
            to: *mut c_void,
        ) {
            // SAFETY: the driver passes a string, and our pointer to the leaked list.
            let (text, list) = unsafe { (CStr::from_ptr(text), &*to.cast::<Mutex<Vec<String>>>()) };
            list.lock().unwrap().push(text.to_string_lossy().into());
        }
        let heard: &'static _ = Box::leak(Box::default());
        let to = std::ptr::from_ref::<Mutex<_>>(heard).cast_mut().cast();
        (Self(cl!(clCreateContext(null(), 1, &device(), Some(listen), to)?).unwrap()), heard)
    }

    pub fn queue(&self, flags: cl_command_queue_properties) -> CommandQueue {
        CommandQueue(cl!(clCreateCommandQueue(self.0, device(), flags)?).unwrap())
    }

    pub fn user_event(&self) -> Event {
        Event(cl!(clCreateUserEvent(self.0)?).unwrap())
    }

    /// Not yet built.
    pub fn program(&self, source: impl AsRef<[u8]>) -> Program {
        let source = CString::new(source.as_ref()).unwrap();
        Program(cl!(clCreateProgramWithSource(self.0, 1, &mut source.as_ptr(), null())?).unwrap())
    }
}

/// A context with a queue.
pub struct Queue {
    pub context: Context,
    pub queue: CommandQueue,
}

impl Default for Queue {
    fn default() -> Self {
        Self::new()
    }
}

impl Queue {
    pub fn new() -> Self {
        Self::with_flags(0)
    }

    pub fn with_flags(flags: cl_command_queue_properties) -> Self {
        let context = cl!(clCreateContext(null(), 1, &device(), None, null_mut())?);
        let context = Context(context.unwrap());
        Self { queue: context.queue(flags), context }
    }

    /// The program, or the log of a build that failed.
    pub fn try_build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program, String> {
        let (program, options) = (self.context.program(source), CString::new(options).unwrap());
        match cl!(clBuildProgram(program.0, 0, null(), options.as_ptr(), None, null_mut())) {
            CL_SUCCESS => Ok(program),
            CL_BUILD_PROGRAM_FAILURE => Err(program.log()),
            code => panic!("clBuildProgram gave {code}: {}", program.log()),
        }
    }

    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        self.try_build(source, options).unwrap_or_else(|log| panic!("the build failed:\n{log}"))
    }

    pub fn buffer<T: Plain>(&self, values: &[T]) -> Buffer<T> {
        let (size, host) = (size_of_val(values), values.as_ptr().cast_mut().cast());
        let memory = cl!(clCreateBuffer(self.context.0, CL_MEM_COPY_HOST_PTR, size, host)?);
        Buffer { memory: Memory(memory.unwrap()), length: values.len(), element: PhantomData }
    }

    pub fn read<T: Plain>(&self, buffer: &Buffer<T>) -> Vec<T> {
        // SAFETY: any bits are a `Plain` value.
        let mut values = vec![unsafe { std::mem::zeroed::<T>() }; buffer.length];
        let (size, host) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        let (queue, memory) = (self.queue.0, buffer.memory.0);
        ok!(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, size, host, 0, null(), null_mut()));
        values
    }

    /// `size` is the width, height, and depth or layers. `texels` must fill the image.
    pub fn image<T: Plain>(
        &self,
        image_type: cl_mem_object_type,
        (image_channel_order, image_channel_data_type): (cl_channel_order, cl_channel_type),
        size: [usize; 3],
        texels: &[T],
    ) -> Memory {
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        let (description, host) = (image_description(image_type, size), texels.as_ptr());
        let (context, flags) = (self.context.0, CL_MEM_COPY_HOST_PTR);
        Memory(cl!(clCreateImage(context, flags, &format, &description, host as _)?).unwrap())
    }

    pub fn read_image<T: Plain>(&self, image: &Memory) -> Vec<T> {
        let size = |name| info!(usize, clGetImageInfo(image.0, name))[0];
        let sizes =
            [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE].map(size);
        let region: Vec<_> = sizes.into_iter().filter(|&size| size > 0).chain([1, 1]).collect();
        let bytes = region.iter().product::<usize>() * size(CL_IMAGE_ELEMENT_SIZE);
        // SAFETY: any bits are a `Plain` value.
        let mut texels = vec![unsafe { std::mem::zeroed::<T>() }; bytes.div_ceil(size_of::<T>())];
        let (queue, origin, region) = (self.queue.0, [0; 3], region.as_ptr());
        let (origin, host) = (origin.as_ptr(), texels.as_mut_ptr().cast());
        ok!(clEnqueueReadImage(
            queue,
            image.0,
            1,
            origin,
            region,
            0,
            0,
            host,
            0,
            null(),
            null_mut()
        ));
        texels
    }

    pub fn sampler(&self, normalized: bool, addressing: u32, filter: u32) -> Sampler {
        Sampler(
            cl!(clCreateSampler(self.context.0, normalized.into(), addressing, filter)?).unwrap(),
        )
    }

    /// Runs a kernel to its end. The error is the enqueue's code or the event's status.
    pub fn try_launch(
        &self,
        kernel: &Kernel,
        size: &[usize],
        local: Option<&[usize]>,
    ) -> Result<(), cl_int> {
        match self.queue.enqueue(kernel, size, local, &[])?.wait() {
            CL_COMPLETE => Ok(()),
            status => Err(status),
        }
    }

    pub fn launch(&self, kernel: &Kernel, size: &[usize], local: Option<&[usize]>) {
        self.try_launch(kernel, size, local).expect("the launch failed; LANECL_LOG=1 says why");
    }
}

impl CommandQueue {
    pub fn enqueue(
        &self,
        kernel: &Kernel,
        size: &[usize],
        local: Option<&[usize]>,
        after: &[&Event],
    ) -> Result<Event, cl_int> {
        let (dimensions, size) = (size.len() as u32, size.as_ptr());
        let local = local.map_or(null(), <[usize]>::as_ptr);
        with_events(after, |count, list, event| {
            cl!(clEnqueueNDRangeKernel(
                self.0,
                kernel.0,
                dimensions,
                null(),
                size,
                local,
                count,
                list,
                event
            ))
        })
    }
}

/// Makes an enqueue call with the last three arguments for this wait list.
pub fn with_events(
    after: &[&Event],
    call: impl FnOnce(u32, *const cl_event, *mut cl_event) -> cl_int,
) -> Result<Event, cl_int> {
    let list: Vec<_> = after.iter().map(|event| event.0).collect();
    let mut event = null_mut();
    match call(list.len() as u32, if list.is_empty() { null() } else { list.as_ptr() }, &mut event)
    {
        CL_SUCCESS => Ok(Event(event)),
        code => Err(code),
    }
}

pub fn image_description(image_type: cl_mem_object_type, size: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: size[2],
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

impl Program {
    pub fn log(&self) -> String {
        text(info!(u8, clGetProgramBuildInfo(self.0, device(), CL_PROGRAM_BUILD_LOG)))
    }

    /// With its first arguments set.
    pub fn kernel(&self, name: &str, arguments: &[&dyn Argument]) -> Kernel {
        let name = CString::new(name).unwrap();
        let kernel = Kernel(cl!(clCreateKernel(self.0, name.as_ptr())?).unwrap());
        for (index, argument) in (0..).zip(arguments) {
            assert_eq!(kernel.set(index, *argument), CL_SUCCESS, "argument {index}");
        }
        kernel
    }
}

impl Kernel {
    pub fn set(&self, index: u32, argument: &dyn Argument) -> cl_int {
        let (size, value) = argument.raw();
        cl!(clSetKernelArg(self.0, index, size, value))
    }
}

impl Event {
    pub fn status(&self) -> cl_int {
        info!(cl_int, clGetEventInfo(self.0, CL_EVENT_COMMAND_EXECUTION_STATUS))[0]
    }

    /// Gives the final status.
    pub fn wait(&self) -> cl_int {
        cl!(clWaitForEvents(1, &self.0));
        self.status()
    }
}

/// Runs `size` work-items of kernel `k` on one buffer, and gives its new contents.
pub fn run<T: Plain>(source: &str, options: &str, values: &[T], size: usize) -> Vec<T> {
    let queue = Queue::new();
    let buffer = queue.buffer(values);
    queue.launch(&queue.build(source, options).kernel("k", &[&buffer]), &[size], None);
    queue.read(&buffer)
}

/// Light launches run one work-item at a time, and the back end is chosen once in a process. So a
/// child repeats the tests that match `filter` with work-items as SIMD lanes.
pub fn repeat_on(filter: &str, backend: &str) {
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args([filter, "--skip", "on_lanes"])
        .env("LANECL_BACKEND", backend)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

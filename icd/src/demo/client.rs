//! A small OpenCL host for the driver that this command carries.

use crate::loader::{Library, call, create};
use crate::{Result, driver};
use opencl_sys::*;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

/// Its objects live until the process ends.
pub struct Client {
    driver: Library,
    device: cl_device_id,
    context: cl_context,
    queue: cl_command_queue,
    program: cl_program,
}

/// A kernel and its range, in which an empty `local` leaves the size of groups to the driver.
pub struct Launch<'a> {
    pub kernel: &'a CStr,
    pub global: &'a [usize],
    pub local: &'a [usize],
}

/// Four bytes, any pattern of which is a value.
pub trait Word: Copy + Default {}
impl Word for u32 {}
impl Word for f32 {}
impl Word for [u8; 4] {}

impl Client {
    pub fn new() -> Result<Self> {
        let driver = driver::load()?;
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: every pointer is null or has room for the one value that is asked for.
        unsafe {
            call!(driver, clGetPlatformIDs(1, &mut platform, null_mut()));
            call!(driver, clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
            let context = create!(driver, clCreateContext(null(), 1, &device, None, null_mut()));
            let queue = create!(driver, clCreateCommandQueue(context, device, 0));
            Ok(Self { driver, device, context, queue, program: null_mut() })
        }
    }

    pub fn describe_device(&self) -> Result<String> {
        let (mut name, mut threads) = ([0_u8; 1024], 0_u32);
        let ask = |query, size, answer: *mut c_void| -> Result<()> {
            // SAFETY: both uses below give the true size of their variable.
            unsafe {
                call!(self.driver, clGetDeviceInfo(self.device, query, size, answer, null_mut()))
            };
            Ok(())
        };
        ask(CL_DEVICE_NAME, name.len(), name.as_mut_ptr().cast())?;
        ask(CL_DEVICE_MAX_COMPUTE_UNITS, 4, (&raw mut threads).cast())?;
        Ok(format!("{}, {threads} threads", CStr::from_bytes_until_nul(&name)?.to_string_lossy()))
    }

    pub fn build(&mut self, source: &str, options: &str) -> Result<()> {
        let (source, options) = (CString::new(source)?, CString::new(options)?);
        // SAFETY: both are C strings, and the handles are live.
        unsafe {
            self.program = create!(
                self.driver,
                clCreateProgramWithSource(self.context, 1, &mut source.as_ptr(), null())
            );
            call!(
                self.driver,
                clBuildProgram(self.program, 0, null(), options.as_ptr(), None, null_mut())
            );
        }
        Ok(())
    }

    pub fn buffer<T: Word>(&self, words: &[T]) -> Result<Buffer> {
        let (size, host) = (size_of_val(words), words.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads `size` bytes at `host`, before it returns.
        Ok(Buffer(unsafe {
            create!(self.driver, clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size, host))
        }))
    }

    /// Runs a kernel whose first argument is `count` words, zero at first. Gives those and the time
    /// that the launch took.
    pub fn run<T: Word>(
        &self,
        launch: Launch,
        count: usize,
        inputs: &[&Buffer],
    ) -> Result<(Vec<T>, Duration)> {
        let mut words = vec![T::default(); count];
        let output = self.buffer(&words)?;
        let Self { driver, queue, program, .. } = self;
        let Launch { kernel, global, local } = launch;
        let local = if local.len() == global.len() { local.as_ptr() } else { null() };
        let (dimensions, global) = (global.len() as u32, global.as_ptr());
        // SAFETY: the handles are live, each size is that of its array, the read blocks, and the
        // demo's kernels stay within the buffers that it gives them.
        unsafe {
            let kernel = create!(driver, clCreateKernel(*program, kernel.as_ptr()));
            for (index, buffer) in (0..).zip([&[&output], inputs].concat()) {
                call!(
                    driver,
                    clSetKernelArg(
                        kernel,
                        index,
                        size_of::<cl_mem>(),
                        (&raw const buffer.0).cast()
                    )
                );
            }
            let began = Instant::now();
            call!(
                driver,
                clEnqueueNDRangeKernel(
                    *queue,
                    kernel,
                    dimensions,
                    null(),
                    global,
                    local,
                    0,
                    null(),
                    null_mut()
                )
            );
            call!(driver, clFinish(*queue));
            let time = began.elapsed();
            let (size, host) = (size_of_val(&words[..]), words.as_mut_ptr().cast());
            call!(
                driver,
                clEnqueueReadBuffer(
                    *queue,
                    output.0,
                    CL_TRUE,
                    0,
                    size,
                    host,
                    0,
                    null(),
                    null_mut()
                )
            );
            Ok((words, time))
        }
    }
}

pub struct Buffer(cl_mem);

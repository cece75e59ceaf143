//! One kernel through the `opencl3` crate, with its profiling times.

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "kernel void ramp(global float *out, float slope) {
    out[get_global_id(0)] = slope * get_global_id(0);
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::from_device(&Device::new(get_all_devices(CL_DEVICE_TYPE_CPU)?[0]))?;
    let queue =
        CommandQueue::create_default_with_properties(&context, CL_QUEUE_PROFILING_ENABLE, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, program.kernel_names())?;
    let mut ramp = [0f32; 1000];
    // SAFETY: the buffer has one element for each work-item, as has the array that it is read into.
    let event = unsafe {
        let buffer =
            Buffer::<f32>::create(&context, CL_MEM_WRITE_ONLY, ramp.len(), std::ptr::null_mut())?;
        let event = ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_arg(&0.5f32)
            .set_global_work_size(ramp.len())
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut ramp, &[event.get()])?;
        event
    };
    assert!(event.profiling_command_start()? < event.profiling_command_end()?);
    assert!(ramp.iter().enumerate().all(|(index, &value)| value == 0.5 * index as f32));
    println!("all correct");
    Ok(())
}

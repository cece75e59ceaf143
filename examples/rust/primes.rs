//! Counts primes by trial division, with the `opencl3` crate, and checks the count with a sieve.
//!
//!     lanecl run cargo run --manifest-path examples/rust/Cargo.toml --example primes

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_DEFAULT, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const LIMIT: usize = 1_000_000;
const SOURCE: &str = "
kernel void count_primes(global uint *count) {
    uint number = get_global_id(0), divisor = 2;
    while (divisor * divisor <= number && number % divisor) divisor++;
    if (number >= 2 && divisor * divisor > number) atomic_inc(count);
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = *get_all_devices(CL_DEVICE_TYPE_DEFAULT)?.first().ok_or("no OpenCL device")?;
    let context = Context::from_device(&Device::new(device))?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "count_primes")?;

    let mut count = [0_u32];
    // SAFETY: the kernel uses one `uint`, which the buffer holds, and both copies block.
    unsafe {
        let mut buffer = Buffer::create(&context, CL_MEM_READ_WRITE, 1, std::ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &count, &[])?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&buffer).set_global_work_size(LIMIT).enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut count, &[])?;
    }
    assert_eq!(count[0] as usize, sieve());
    println!("there are {} primes below {LIMIT}: correct", count[0]);
    Ok(())
}

fn sieve() -> usize {
    let mut is_prime = vec![true; LIMIT];
    for divisor in 2..=LIMIT.isqrt() {
        (divisor * divisor..LIMIT).step_by(divisor).for_each(|multiple| is_prime[multiple] = false);
    }
    is_prime[2..].iter().filter(|&&prime| prime).count()
}

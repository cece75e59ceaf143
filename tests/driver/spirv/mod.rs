//! Programs made from SPIR-V.

mod assemble;
mod instructions;
mod malformed;
mod programs;

use crate::support::*;
use assemble::{kernel, module};

fn create(queue: &Queue, module: &[u8]) -> Result<Program, cl_int> {
    cl!(clCreateProgramWithIL(queue.context.0, module.as_ptr().cast(), module.len())?).map(Program)
}

/// Gives the log of a build that failed.
fn build(program: &Program) -> Result<(), String> {
    match cl!(clBuildProgram(program.0, 0, null(), null(), None, null_mut())) {
        CL_SUCCESS => Ok(()),
        CL_BUILD_PROGRAM_FAILURE => Err(program.log()),
        code => panic!("clBuildProgram gave {code}: {}", program.log()),
    }
}

fn built(queue: &Queue, module: &[u8]) -> Program {
    let program = create(queue, module).unwrap();
    build(&program).unwrap();
    program
}

/// What one work-item of kernel `k` writes to `N` zeros.
fn output<const N: usize>(queue: &Queue, program: &Program) -> [i32; N] {
    let out = queue.buffer(&[0; N]);
    queue.launch(&program.kernel("k", &[&out]), &[1], None);
    queue.read(&out).try_into().unwrap()
}

fn results<const N: usize>(module: &[u8]) -> [i32; N] {
    let queue = Queue::new();
    output(&queue, &built(&queue, module))
}

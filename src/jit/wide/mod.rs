//! The back end for AVX2 and AVX-512.
//!
//! `layout` orders the blocks, `select` picks instructions on virtual registers, regalloc2 assigns
//! real ones, `emit` adds the frame and the moves, `encode` makes bytes, and `link` adds the jumps.

mod emit;
mod encode;
mod layout;
mod link;
mod machine;
mod registers;
mod select;
mod target;

use super::legalise::legalise;
use super::{Backend, MachineCode};
use crate::ir::Function;
use regalloc2::{Algorithm, RegallocOptions};
pub use target::Cpu;

/// Past this many instructions, backtracking over registers could take seconds, so the allocator
/// makes a single pass.
const HUGE: usize = 50_000;

/// Makes code for `Backend::Avx2` or `Backend::Avx512`, or says why it declines.
pub fn compile(func: Function, backend: Backend) -> Result<MachineCode, String> {
    compile_for(func, Cpu::detect(backend), HUGE)
}

pub fn compile_for(func: Function, cpu: Cpu, huge: usize) -> Result<MachineCode, String> {
    let mut legal = legalise(func, &cpu);
    let layout = layout::Layout::new(&mut legal);
    let program = select::select(&mut legal.func, &layout, cpu);
    let algorithm = if program.steps.len() > huge { Algorithm::Fastalloc } else { Algorithm::Ion };
    let options = RegallocOptions { algorithm, ..RegallocOptions::default() };
    let allocation = regalloc2::run(&program, &registers::environment(cpu), &options)
        .map_err(|error| format!("register allocation failed: {error}"))?;
    let text = emit::emit(&program, &allocation, cpu)?;
    Ok(link::link(&program, text))
}

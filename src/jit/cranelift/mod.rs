//! The portable back end: lane IR in 128-bit registers, through Cranelift.
//!
//! Cranelift's own optimiser stays off. Ours has done that work, and has put the instructions in an
//! order that Cranelift's would undo.

mod cpu;
mod distant;
mod lanewise;
mod libcalls;

mod shuffle;
mod translate;
mod vector;

pub use cpu::Cpu;

use super::MachineCode;
use super::legalise::{Legal, legalise};
use crate::ir::Function;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;

/// Above this many instructions, allocating registers well takes too long to pay.
const MOST_FOR_BACKTRACKING: usize = 20_000;

pub fn compile(func: Function) -> Result<MachineCode, String> {
    let legal = legalise(func, Cpu::host());
    let size: usize = legal.func.blocks.values().map(|block| block.insts.len()).sum();
    generate(&legal, Cpu::host(), size > MOST_FOR_BACKTRACKING)
}

pub fn generate(legal: &Legal, cpu: &Cpu, single_pass: bool) -> Result<MachineCode, String> {
    let (func, lines) = translate::translate(legal, cpu, single_pass);
    let mut context = Context::for_function(func);
    let compiled = context
        .compile(cpu.isa(single_pass), &mut ControlPlane::default())
        .map_err(|error| format!("{:?}", error.inner))?;
    let buffer = &compiled.buffer;
    let mut bytes = buffer.data().to_vec();
    libcalls::link(&mut bytes, buffer.relocs())?;

    let spans = buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default());
    let text_size = spans.clone().next_back().map_or(bytes.len(), |span| span.end as usize);
    let mut positions: Vec<_> =
        spans.map(|span| (span.start, lines[span.loc.bits() as usize])).collect();
    positions.dedup_by_key(|&mut (_, pos)| pos);
    // The return address and the frame pointer are above what the layout counts.
    let frame_size =
        buffer.frame_layout().map_or(0, |frame| frame.frame_to_fp_offset as usize) + 16;
    Ok(MachineCode { bytes, text_size, frame_size, positions })
}

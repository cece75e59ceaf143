//! Encodes each block's body with the registers that were assigned, the moves and the frame.
//!
//! From the stack pointer up, which is a multiple of 64, a frame holds the function's slots, the
//! spill slots, the caller's stack pointer and, past a gap, the saved registers.

use super::encode::{Assembler, PoolReference};
use super::machine::{Arg, Base, Flow, Mem, Program, Reg, SLOT_BYTES, Step, X86};
use super::registers::{CALLEE_SAVED, GENERAL, RAX, RSP, VECTOR};
use super::target::Cpu;
use crate::ir::Pos;
use iced_x86::Mnemonic::{self, *};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output, PReg, PRegSet, VReg};
use smallvec::SmallVec;
use std::ops::Range;

const PAGE: usize = 4096;

/// One block's share of each of [`Text`]'s lists.
pub struct Body {
    pub bytes: Range<usize>,
    pub pool_references: Range<usize>,
    pub positions: Range<usize>,
}

/// The blocks' code, without the jumps between them.
pub struct Text {
    pub bodies: Vec<Body>,
    pub bytes: Vec<u8>,
    pub pool_references: Vec<(PoolReference, i32)>,
    pub positions: Vec<(usize, Pos)>,
    pub frame_size: usize,
}

struct Emitter<'a> {
    program: &'a Program,
    assembler: Assembler,
    saved: Vec<PReg>,
    /// What the prologue subtracts from the aligned stack pointer.
    frame_bytes: usize,
}

pub fn emit(program: &Program, allocation: &Output, cpu: Cpu) -> Result<Text, String> {
    let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
    let written: PRegSet =
        allocation.allocs.iter().chain(moved).filter_map(|at| at.as_reg()).collect();
    let saved = CALLEE_SAVED.into_iter().filter(|&reg| written.contains(reg)).collect();
    let used = program.slot_bytes as usize + allocation.num_spillslots * SLOT_BYTES;
    let frame_bytes = (used + 8).next_multiple_of(64);
    let mut emitter =
        Emitter { program, assembler: Assembler::new(cpu.avx512), saved, frame_bytes };

    let (mut bodies, mut positions) = (vec![], Vec::<(usize, Pos)>::new());
    for block in 0..program.blocks.len() {
        let first_byte = emitter.assembler.size;
        let first_reference = emitter.assembler.pool_references.len();
        let first_position = positions.len();
        if block == 0 {
            emitter.prologue()?;
        }
        for item in allocation.block_insts_and_edits(program, Block::new(block)) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => emitter.copy(from, to)?,
                InstOrEdit::Inst(inst) => {
                    let step = &program.steps[inst.index()];
                    let known = positions[first_position..].last().map(|&(_, pos)| pos);
                    if !step.code.is_empty() && known != Some(step.pos) {
                        positions.push((emitter.assembler.size, step.pos));
                    }
                    emitter.step(step, allocation.inst_allocs(inst))?;
                }
            }
        }
        bodies.push(Body {
            bytes: first_byte..emitter.assembler.size,
            pool_references: first_reference..emitter.assembler.pool_references.len(),
            positions: first_position..positions.len(),
        });
    }
    Ok(Text {
        bodies,
        bytes: emitter.assembler.take_bytes(),
        pool_references: emitter.assembler.pool_references,
        positions,
        frame_size: frame_bytes + 64 + 8 * (emitter.saved.len() + 1),
    })
}

fn whole(name: PReg) -> Arg<PReg> {
    Reg { name, bytes: 8 }.into()
}

fn on_stack(offset: usize, bytes: u8) -> Mem<PReg> {
    Mem::new(Base::Reg(RSP), offset as i32, bytes)
}

impl Emitter<'_> {
    fn put(&mut self, mnemonic: Mnemonic, args: &[Arg<PReg>]) -> Result<(), String> {
        self.assembler.put(&X86::new(mnemonic, args))
    }

    fn prologue(&mut self) -> Result<(), String> {
        for reg in self.saved.clone() {
            self.put(Push, &[whole(reg)])?;
        }
        self.put(Mov, &[whole(RAX), whole(RSP)])?;
        self.put(And, &[whole(RSP), Arg::Imm(-64)])?;
        // Touching the stack at least once a page means that no frame skips a guard page.
        let mut left = self.frame_bytes;
        while left > PAGE / 2 {
            self.put(Sub, &[whole(RSP), Arg::Imm(PAGE as i64 / 2)])?;
            self.put(Test, &[on_stack(0, 8).into(), whole(RAX)])?;
            left -= PAGE / 2;
        }
        self.put(Sub, &[whole(RSP), Arg::Imm(left as i64)])?;
        self.put(Mov, &[on_stack(self.frame_bytes - 8, 8).into(), whole(RAX)])
    }

    fn epilogue(&mut self) -> Result<(), String> {
        self.put(Mov, &[whole(RSP), on_stack(self.frame_bytes - 8, 8).into()])?;
        for reg in self.saved.clone().into_iter().rev() {
            self.put(Pop, &[whole(reg)])?;
        }
        self.put(Vzeroupper, &[])?;
        self.put(Ret, &[])
    }

    /// The register, or the spill slot.
    fn place(&self, at: Allocation, bytes: u8) -> Arg<PReg> {
        match at.as_reg() {
            Some(name) => Reg { name, bytes }.into(),
            None => Mem { padded: true, ..on_stack(self.spill_offset(at), bytes) }.into(),
        }
    }

    fn spill_offset(&self, at: Allocation) -> usize {
        self.program.slot_bytes as usize + at.index() * SLOT_BYTES
    }

    fn copy(&mut self, from: Allocation, to: Allocation) -> Result<(), String> {
        let reg = from.as_reg().or(to.as_reg()).ok_or("a move between two spill slots")?;
        let (mnemonic, bytes) = match reg.class() {
            GENERAL => (Mov, 8),
            VECTOR => (Vmovaps, self.program.vector_bytes),
            _ => (Kmovq, 8),
        };
        self.put(mnemonic, &[self.place(to, bytes), self.place(from, bytes)])
    }

    fn step(&mut self, step: &Step, places: &[Allocation]) -> Result<(), String> {
        let mut starts = SmallVec::<[usize; 8]>::new();
        for inst in &self.program.code[step.code.clone()] {
            starts.push(self.assembler.size);
            if let (Jne, &[Arg::Imm(target)]) = (inst.mnemonic, &inst.args[..]) {
                let back = self.assembler.size + 2 - starts[target as usize];
                self.assembler.put_bytes(&[0x75, (back as u8).wrapping_neg()]);
            } else {
                let assigned =
                    self.assign(inst, &self.program.names[step.operands.clone()], places);
                self.assembler.put(&assigned)?;
            }
        }
        if step.flow == Flow::Return { self.epilogue() } else { Ok(()) }
    }

    fn assign(&self, inst: &X86, names: &[VReg], places: &[Allocation]) -> X86<PReg> {
        let find =
            |name| places[names.iter().position(|&known| known == name).expect("an operand")];
        let real = |name| find(name).as_reg().expect("the operand asked for a register");
        let args = inst.args.iter().map(|arg| match *arg {
            Arg::Reg(reg) | Arg::Any(reg) => self.place(find(reg.name), reg.bytes),
            Arg::Imm(value) => Arg::Imm(value),
            Arg::Mem(Mem { base, index, scale, offset, bytes, broadcast, padded }) => {
                let (base, start) = match base {
                    Base::Reg(name) => (Base::Reg(real(name)), 0),
                    Base::None => (Base::None, 0),
                    Base::Pool => (Base::Pool, 0),
                    Base::Frame => (Base::Reg(RSP), 0),
                    Base::Spilled(name) => (Base::Reg(RSP), self.spill_offset(find(name)) as i32),
                };
                let index = index.map(|index| Reg { name: real(index.name), bytes: index.bytes });
                Mem { base, index, scale, offset: start + offset, bytes, broadcast, padded }.into()
            }
        });
        let X86 { mnemonic, zeroing, lock, .. } = *inst;
        X86 { mnemonic, args: args.collect(), mask: inst.mask.map(real), zeroing, lock }
    }
}

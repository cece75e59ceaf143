//! Machine instructions, on virtual registers or real ones, and the view that regalloc2 has of them.

use super::registers::{self, VECTOR};
use crate::ir::Pos;
use iced_x86::Mnemonic;
use regalloc2::{Block, Inst, InstRange, Operand, PRegSet, RegClass, VReg};
use smallvec::SmallVec;
use std::ops::Range;

/// The low `bytes` of a register. A vector of fewer than 16 is encoded as an `xmm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg<Name = VReg> {
    pub name: Name,
    pub bytes: u8,
}

impl<Name> Reg<Name> {
    pub fn sized(self, bytes: u8) -> Self {
        Self { bytes, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Base<Name = VReg> {
    Reg(Name),
    None,
    /// The constants that follow the code.
    Pool,
    /// The function's own slots, at the bottom of its frame.
    Frame,
    /// The spill slot of a value that never has a register.
    Spilled(Name),
}

#[derive(Clone, Copy, Debug)]
pub struct Mem<Name = VReg> {
    pub base: Base<Name>,
    pub index: Option<Reg<Name>>,
    pub scale: u8,
    pub offset: i32,
    /// How much the instruction should access; one lane's worth for a broadcast or a gather.
    pub bytes: u8,
    pub broadcast: bool,
    /// Whether the instruction may read more than `bytes`, as from a spill slot.
    pub padded: bool,
}

impl<Name> Mem<Name> {
    pub fn new(base: Base<Name>, offset: i32, bytes: u8) -> Self {
        Self { base, index: None, scale: 1, offset, bytes, broadcast: false, padded: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Arg<Name = VReg> {
    Reg(Reg<Name>),
    /// The register or, if it has been spilled, its slot.
    Any(Reg<Name>),
    Mem(Mem<Name>),
    /// Sign-extended from the size of the operation.
    Imm(i64),
}

impl<Name> From<Reg<Name>> for Arg<Name> {
    fn from(reg: Reg<Name>) -> Self {
        Self::Reg(reg)
    }
}

impl<Name> From<Mem<Name>> for Arg<Name> {
    fn from(mem: Mem<Name>) -> Self {
        Self::Mem(mem)
    }
}

/// One instruction, with its operands in Intel's order. A `Jne` jumps back to the instruction of
/// its [`Step`] that its immediate numbers.
#[derive(Clone, Debug)]
pub struct X86<Name = VReg> {
    pub mnemonic: Mnemonic,
    pub args: SmallVec<[Arg<Name>; 4]>,
    pub mask: Option<Name>,
    pub zeroing: bool,
    pub lock: bool,
}

impl<Name: Copy> X86<Name> {
    pub fn new(mnemonic: Mnemonic, args: &[Arg<Name>]) -> Self {
        Self { mnemonic, args: SmallVec::from_slice(args), mask: None, zeroing: false, lock: false }
    }

    pub fn masked(self, mask: Reg<Name>) -> Self {
        Self { mask: Some(mask.name), ..self }
    }

    pub fn locked(self) -> Self {
        Self { lock: true, ..self }
    }
}

/// A condition on the flags, by its number in the instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const LESS_OR_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);

    pub fn set(self) -> Mnemonic {
        use Mnemonic::*;
        let low = [Seto, Setno, Setb, Setae, Sete, Setne, Setbe, Seta];
        [low, [Sets, Setns, Setp, Setnp, Setl, Setge, Setle, Setg]].as_flattened()[self.0 as usize]
    }

    pub fn cmov(self) -> Mnemonic {
        use Mnemonic::*;
        let low = [Cmovo, Cmovno, Cmovb, Cmovae, Cmove, Cmovne, Cmovbe, Cmova];
        let high = [Cmovs, Cmovns, Cmovp, Cmovnp, Cmovl, Cmovge, Cmovle, Cmovg];
        [low, high].as_flattened()[self.0 as usize]
    }

    pub fn inverted_if(self, invert: bool) -> Self {
        Self(self.0 ^ u8::from(invert))
    }
}

impl std::ops::Not for Condition {
    type Output = Self;
    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Call,
    Jump,
    /// To the first successor if the condition holds.
    Branch(Condition),
    Return,
}

/// Instructions that the allocator sees as one. Its moves, between steps, keep the flags.
#[derive(Clone, Debug)]
pub struct Step {
    pub operands: Range<usize>,
    pub code: Range<usize>,
    pub flow: Flow,
    pub pos: Pos,
}

#[derive(Default)]
pub struct MachineBlock {
    /// The last has no code, and is a jump, a branch or a return.
    pub steps: Range<usize>,
    pub params: Vec<VReg>,
    pub jump_args: Vec<VReg>,
    pub preds: SmallVec<[Block; 2]>,
    pub succs: SmallVec<[Block; 2]>,
    pub cold: bool,
    pub heads_inner_loop: bool,
}

#[derive(Default)]
pub struct Program {
    /// The entry is first.
    pub blocks: Vec<MachineBlock>,
    pub steps: Vec<Step>,
    pub code: Vec<X86>,
    pub operands: Vec<Operand>,
    /// What `code` calls each operand: an alias of its register, or that register.
    pub names: Vec<VReg>,
    pub registers: usize,
    pub pool: Vec<u8>,
    /// The size of [`Base::Frame`], a multiple of 64.
    pub slot_bytes: u32,
    /// The widest vector register in use, which is how much every spill and move takes.
    pub vector_bytes: u8,
}

impl Program {
    pub fn flow(&self, block: usize) -> Flow {
        self.steps[self.blocks[block].steps.end - 1].flow
    }
}

/// The unit of spill slots.
pub const SLOT_BYTES: usize = 8;

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.steps.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let steps = &self.blocks[block.index()].steps;
        InstRange::new(Inst::new(steps.start), Inst::new(steps.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].succs
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].preds
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.steps[inst.index()].flow == Flow::Return
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.steps[inst.index()].flow, Flow::Jump | Flow::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].jump_args
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.steps[inst.index()].operands.clone()]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        let calls = self.steps[inst.index()].flow == Flow::Call;
        if calls { registers::call_clobbers() } else { PRegSet::empty() }
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { usize::from(self.vector_bytes) / SLOT_BYTES } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}

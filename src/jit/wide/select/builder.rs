//! Adds steps to the program, and tells the allocator what their operands need.

use super::super::machine::{Arg, Base, Flow, Mem, Reg, Step, X86};
use super::super::registers::VECTOR;
use super::{Selector, Shape};
use iced_x86::Mnemonic;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, VReg};

/// What a masked instruction leaves in the lanes that are off.
#[derive(Clone, Copy)]
pub enum Off {
    Zeroed,
    Kept(Reg),
    /// What the instruction itself says: a comparison clears them, and a blend has an operand.
    Implied,
}

impl Selector<'_> {
    pub fn fresh(&mut self, shape: impl Into<Shape>) -> Reg {
        let Shape(class, bytes) = shape.into();
        let name = VReg::new(self.aliases.len(), class);
        self.aliases.push(name);
        if class == VECTOR {
            self.program.vector_bytes = self.program.vector_bytes.max(bytes);
        }
        Reg { name, bytes }
    }

    /// Every register of `code` that `operands` does not list is an ordinary input.
    pub fn step(&mut self, flow: Flow, operands: &[Operand], code: impl IntoIterator<Item = X86>) {
        let (first_operand, first_inst) = (self.program.operands.len(), self.program.code.len());
        self.program.operands.extend_from_slice(operands);
        for inst in code {
            let mut input = |name, constraint| self.input(first_operand, name, constraint);
            for arg in &inst.args {
                match *arg {
                    Arg::Reg(reg) => input(reg.name, OperandConstraint::Reg),
                    Arg::Any(reg) => input(reg.name, OperandConstraint::Any),
                    Arg::Imm(_) => 0,
                    Arg::Mem(mem) => {
                        mem.index.map(|index| input(index.name, OperandConstraint::Reg));
                        match mem.base {
                            Base::Reg(name) => input(name, OperandConstraint::Reg),
                            Base::Spilled(name) => input(name, OperandConstraint::Stack),
                            _ => 0,
                        }
                    }
                };
            }
            if let Some(mask) = inst.mask {
                input(mask, OperandConstraint::Reg);
            }
            self.program.code.push(inst);
        }
        self.program.steps.push(Step {
            operands: first_operand..self.program.operands.len(),
            code: first_inst..self.program.code.len(),
            flow,
            pos: self.pos,
        });
    }

    /// Lists `name` once among the operands from `first` on, and gives its place among them.
    fn input(&mut self, first: usize, name: VReg, constraint: OperandConstraint) -> usize {
        let operand = Operand::new(name, constraint, OperandKind::Use, OperandPos::Early);
        let listed = &mut self.program.operands[first..];
        let Some(place) = listed.iter().position(|known| known.vreg() == name) else {
            self.program.operands.push(operand);
            return self.program.operands.len() - 1 - first;
        };
        if listed[place].constraint() == OperandConstraint::Any {
            listed[place] = operand;
        }
        place
    }

    /// An instruction that writes memory or the flags.
    pub fn effect(&mut self, mnemonic: Mnemonic, args: &[Arg]) {
        self.step(Flow::Next, &[], [X86::new(mnemonic, args)]);
    }

    /// An instruction that writes a new register, which goes before `inputs`.
    pub fn op(&mut self, mnemonic: Mnemonic, shape: impl Into<Shape>, inputs: &[Arg]) -> Reg {
        let result = self.fresh(shape);
        self.step(
            Flow::Next,
            &[Operand::reg_def(result.name)],
            [writing(mnemonic, result, inputs)],
        );
        result
    }

    /// An instruction of three operands whose result has the shape of `a`.
    pub fn binary(&mut self, mnemonic: Mnemonic, a: Reg, b: impl Into<Arg>) -> Reg {
        self.op(mnemonic, a, &[a.into(), b.into()])
    }

    /// An instruction that overwrites its first input.
    pub fn update(&mut self, mnemonic: Mnemonic, old: Reg, inputs: &[Arg]) -> Reg {
        let result = self.fresh(old);
        let operands = [Operand::reg_reuse_def(result.name, 1), Operand::reg_use(old.name)];
        self.step(Flow::Next, &operands, [writing(mnemonic, result, inputs)]);
        result
    }

    pub fn zero_vector(&mut self, bytes: u8) -> Reg {
        let result = self.fresh(Shape(VECTOR, bytes));
        let clear = X86::new(Mnemonic::Vxorps, &[result.sized(16).into(); 3]);
        self.step(Flow::Next, &[Operand::reg_def(result.name)], [clear]);
        result
    }

    /// Puts the last instruction under `mask`, if it made `result` and can take one.
    pub fn mask_last(&mut self, result: Reg, mask: Reg, off: Off) -> bool {
        let last = self.program.steps.len() - 1;
        let first = self.program.steps[last].operands.start;
        let inst = self.program.code.len() - 1;
        let output = self.program.operands[first];
        if output.vreg() != result.name || self.program.code[inst].mask.is_some() {
            return false;
        }
        match (off, output.constraint()) {
            (Off::Kept(kept), OperandConstraint::Reuse(place)) => {
                if self.program.operands[first + place].vreg() != kept.name {
                    return false;
                }
            }
            (Off::Kept(kept), _) => {
                let place = self.input(first, kept.name, OperandConstraint::Reg);
                self.program.operands[first] = Operand::reg_reuse_def(result.name, place);
            }
            (Off::Zeroed, _) => self.program.code[inst].zeroing = true,
            (Off::Implied, _) => {}
        }
        self.input(first, mask.name, OperandConstraint::Reg);
        self.program.code[inst].mask = Some(mask.name);
        self.program.steps[last].operands.end = self.program.operands.len();
        true
    }

    /// A constant in memory, whose size is a power of two.
    pub fn pool(&mut self, bytes: &[u8]) -> Mem {
        let offset = self.pooled.get(bytes).copied().unwrap_or_else(|| {
            let pool = &mut self.program.pool;
            let offset = pool.len().next_multiple_of(bytes.len());
            pool.resize(offset, 0);
            pool.extend(bytes);
            self.pooled.insert(bytes.to_vec(), offset as i32);
            offset as i32
        });
        Mem::new(Base::Pool, offset, bytes.len() as u8)
    }
}

fn writing(mnemonic: Mnemonic, result: Reg, inputs: &[Arg]) -> X86 {
    let mut inst = X86::new(mnemonic, &[result.into()]);
    inst.args.extend_from_slice(inputs);
    inst
}

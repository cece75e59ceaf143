//! Atomic operations and calls, which tie their operands to certain registers.

use super::super::machine::{Arg, Condition, Flow, Mem, Reg, X86};
use super::super::registers::{ARGUMENTS, RAX};
use super::{Selector, size};
use crate::ir::{AtomicOp, Inst, Type, Value};
use iced_x86::Mnemonic::{self, *};
use regalloc2::Operand;

impl Selector<'_> {
    /// Every locked instruction is sequentially consistent.
    pub fn atomic(&mut self, op: AtomicOp, value: Value) -> Reg {
        let inst = &self.func[value];
        let memory = self.address(inst.args[0], size(inst.ty));
        let operand = self.reg(inst.args[1]);
        let mnemonic = match op {
            AtomicOp::Add => return self.swap(Xadd, memory, operand),
            AtomicOp::Exchange => return self.swap(Xchg, memory, operand),
            AtomicOp::Sub => {
                let negated = self.update(Neg, operand, &[]);
                return self.swap(Xadd, memory, negated);
            }
            AtomicOp::CompareExchange => {
                let (new, old) = (self.reg(inst.args[2]), self.fresh(operand));
                let fixed = [
                    Operand::reg_fixed_def(old.name, RAX),
                    Operand::reg_fixed_use(operand.name, RAX),
                ];
                self.step(
                    Flow::Next,
                    &fixed,
                    [X86::new(Cmpxchg, &[memory.into(), new.into()]).locked()],
                );
                return old;
            }
            AtomicOp::And => And,
            AtomicOp::Or => Or,
            AtomicOp::Xor => Xor,
            AtomicOp::MinS => Condition::GREATER.cmov(),
            AtomicOp::MinU => Condition::ABOVE.cmov(),
            AtomicOp::MaxS => Condition::LESS.cmov(),
            AtomicOp::MaxU => Condition::BELOW.cmov(),
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => unreachable!("not lane IR"),
        };
        let is_bitwise = matches!(mnemonic, And | Or | Xor);
        if is_bitwise && !self.is_wanted(value) {
            self.step(
                Flow::Next,
                &[],
                [X86::new(mnemonic, &[memory.into(), operand.into()]).locked()],
            );
            return operand;
        }
        let (old, new) = (self.fresh(operand), self.fresh(operand));
        let mut code = vec![
            X86::new(Mov, &[old.into(), memory.into()]),
            X86::new(Mov, &[new.into(), old.into()]),
        ];
        code.extend((!is_bitwise).then(|| X86::new(Cmp, &[new.into(), operand.into()])));
        code.extend([
            X86::new(mnemonic, &[new.into(), operand.into()]),
            X86::new(Cmpxchg, &[memory.into(), new.into()]).locked(),
            X86::new(Jne, &[Arg::Imm(1)]),
        ]);
        let outputs =
            [Operand::reg_fixed_def_at_start(old.name, RAX), Operand::reg_def_at_start(new.name)];
        self.step(Flow::Next, &outputs, code);
        old
    }

    /// An instruction that leaves the memory's old value in its operand's register.
    fn swap(&mut self, mnemonic: Mnemonic, memory: Mem, operand: Reg) -> Reg {
        let old = self.fresh(operand);
        let operands = [Operand::reg_reuse_def(old.name, 1), Operand::reg_use(operand.name)];
        self.step(
            Flow::Next,
            &operands,
            [X86::new(mnemonic, &[memory.into(), old.into()]).locked()],
        );
        old
    }

    pub fn call(&mut self, inst: &Inst) -> Reg {
        let result = self.fresh(Type::I64);
        let target = self.reg(inst.args[0]);
        let mut operands = vec![Operand::reg_fixed_def(result.name, RAX)];
        for (&arg, place) in inst.args[1..].iter().zip(ARGUMENTS) {
            operands.push(Operand::reg_fixed_use(self.reg(arg).name, place));
        }
        // The callee may use SSE, which is slow while the upper lanes hold anything.
        self.step(
            Flow::Call,
            &operands,
            [X86::new(Vzeroupper, &[]), X86::new(Call, &[target.into()])],
        );
        result
    }
}

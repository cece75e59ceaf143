//! Blocks, branches and `OpPhi`.
//!
//! A block is translated once a branch to it has been, so after all that dominate it, whatever their
//! order in the module. One that nothing reaches is never read.

use super::{Operand, Translator};
use crate::frontend::spirv::types::Type;
use crate::frontend::spirv::words::{self, Instruction};
use crate::frontend::spirv::{Checked, Id};
use crate::ir::{self, Block, Edge, Exit, IntCmp, Space, Value};
use rspirv::spirv::Op as Code;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// A switch with more cases than this is split in two.
const MOST_CASES_IN_A_ROW: usize = 3;

struct Flow<'i, 'm> {
    /// Each label's instructions.
    bodies: FxHashMap<Id, &'i [Instruction<'m>]>,
    reached: FxHashMap<Id, Target>,
    waiting: Vec<Id>,
    /// The value of each `OpPhi` for each label that leads to it.
    incoming: FxHashMap<(Id, Id), Id>,
    result: Type,
    /// Where an aggregate result goes.
    result_address: Option<Value>,
}

struct Target {
    block: Block,
    /// An aggregate arrives in an object that every edge writes; the rest are block parameters.
    phis: Vec<(Id, Operand)>,
}

impl<'m> Translator<'_, 'm> {
    /// `instructions` start with a label.
    pub(super) fn blocks(
        &mut self,
        instructions: &[Instruction<'m>],
        result: Type,
        result_address: Option<Value>,
    ) -> Checked<()> {
        let bodies = instructions.chunk_by(|_, next| next.code != Code::Label);
        let mut flow = Flow {
            bodies: bodies.map(|block| (block[0].id, &block[1..])).collect(),
            reached: FxHashMap::default(),
            waiting: Vec::new(),
            incoming: FxHashMap::default(),
            result,
            result_address,
        };
        let start = self.edge(&mut flow, 0, instructions[0].id)?;
        self.leave(Exit::Jump(start));
        while let Some(label) = flow.waiting.pop() {
            self.block(&mut flow, label)?;
        }
        Ok(())
    }

    fn block(&mut self, flow: &mut Flow, label: Id) -> Checked<()> {
        let target = &flow.reached[&label];
        (self.b.block, self.b.pos) = (target.block, ir::Pos::default());
        for &(id, mut phi) in &target.phis {
            // The old value may still be in use when an edge writes the next.
            if phi.ty.is_aggregate() {
                phi.value = self.copy_of((phi.value, phi.home), phi.ty);
            }
            self.values.insert(id, phi);
        }
        let body = flow.bodies[&label];
        let Some(last) = body.iter().rposition(|inst| !self.reader.is_remark(inst)) else {
            refuse!("block %{label} is empty");
        };
        for inst in body[..last].iter().filter(|inst| inst.code != Code::Phi) {
            self.instruction(inst).map_err(|cause| inst.blame(cause))?;
        }
        self.terminator(flow, label, &body[last]).map_err(|cause| body[last].blame(cause))
    }

    fn leave(&mut self, exit: Exit) {
        self.b.func[self.b.block].exit = exit;
    }

    fn terminator(&mut self, flow: &mut Flow, label: Id, inst: &Instruction) -> Checked<()> {
        let returned = self.b.func.result;
        let exit = match inst.code {
            Code::Branch => Exit::Jump(self.edge(flow, label, inst.word(0)?)?),
            Code::BranchConditional => {
                let [condition, if_true, if_false] = inst.first()?;
                let condition = self.number(condition)?;
                require!(self.b.ty(condition) == ir::Type::BOOL, "its condition is not a bool");
                let edges = [self.edge(flow, label, if_true)?, self.edge(flow, label, if_false)?];
                Exit::Branch(condition, edges)
            }
            Code::Switch => return self.switch(flow, label, inst),
            Code::ReturnValue => {
                let result = self.operand_of(inst.word(0)?, flow.result)?;
                if let Some(address) = flow.result_address {
                    self.store_private(address, result);
                }
                Exit::Return(Some(result.value).filter(|_| returned != ir::Type::VOID))
            }
            Code::Return if flow.result.ir() != ir::Type::VOID => refuse!("a value is missing"),
            Code::Return | Code::Unreachable => {
                Exit::Return((returned != ir::Type::VOID).then(|| self.b.func.undef(returned)))
            }
            _ => refuse!("it cannot end block %{label}"),
        };
        self.leave(exit);
        Ok(())
    }

    fn edge(&mut self, flow: &mut Flow, from: Id, to: Id) -> Checked<Edge> {
        if !flow.reached.contains_key(&to) {
            self.reach(flow, to)?;
        }
        let target = &flow.reached[&to];
        let mut edge = Edge::from(target.block);
        for &(id, phi) in &target.phis {
            let Some(&given) = flow.incoming.get(&(id, from)) else {
                refuse!("%{id} = OpPhi has no value for block %{from}");
            };
            let given = self.operand_of(given, phi.ty)?;
            if phi.ty.is_aggregate() {
                self.store_private(phi.value, given);
            } else {
                edge.args.push(given.value);
            }
        }
        Ok(edge)
    }

    fn reach(&mut self, flow: &mut Flow, label: Id) -> Checked<()> {
        let Some(body) = flow.bodies.get(&label) else {
            refuse!("%{label} is not a block of this function");
        };
        let mut target = Target { block: self.b.func.add_block(), phis: Vec::new() };
        for inst in body.iter().filter(|inst| inst.code == Code::Phi) {
            let ty = self.reader.sized(inst.ty).map_err(|cause| inst.blame(cause))?;
            let value = match ty.is_aggregate() {
                true => self.temporary(ty.layout),
                false => self.b.func.add_param(target.block, ty.ir()),
            };
            target.phis.push((inst.id, Operand { ty, value, home: Space::Private }));
            let (pairs, _) = inst.operands.as_chunks();
            flow.incoming.extend(pairs.iter().map(|&[value, from]| ((inst.id, from), value)));
        }
        flow.reached.insert(label, target);
        flow.waiting.push(label);
        Ok(())
    }

    fn switch(&mut self, flow: &mut Flow, label: Id, inst: &Instruction) -> Checked<()> {
        let (value, start) = (self.number(inst.word(0)?)?, self.b.block);
        let ty = self.b.ty(value);
        require!(ty.elem.is_int() && !ty.is_vector(), "its selector is not an integer");
        let words_in_case = ty.elem.bits().div_ceil(32) as usize;
        let listed = inst.rest(2).chunks_exact(words_in_case + 1);
        require!(listed.remainder().is_empty(), "its last case is incomplete");
        // The cases of one target share a block that gives its `OpPhi`s their values.
        let mut landings = FxHashMap::default();
        let mut landing = |this: &mut Self, to: Id| match landings.entry(to) {
            Entry::Occupied(entry) => Ok(*entry.get()),
            Entry::Vacant(entry) => {
                this.b.block = *entry.insert(this.b.func.add_block());
                let edge = this.edge(flow, label, to)?;
                this.leave(Exit::Jump(edge));
                Checked::Ok(this.b.block)
            }
        };
        let default = landing(self, inst.word(1)?)?;
        let mut cases = Vec::new();
        for case in listed {
            let bits = words::literal(&case[..words_in_case]) & ty.elem.ones();
            cases.push((bits, landing(self, case[words_in_case])?));
        }
        cases.sort_unstable();
        self.b.block = start;
        self.dispatch(value, &cases, default);
        Ok(())
    }

    /// A binary search for the case of `value`.
    fn dispatch(&mut self, value: Value, cases: &[(u64, Block)], default: Block) {
        if cases.len() > MOST_CASES_IN_A_ROW {
            let (below, rest) = cases.split_at(cases.len() / 2);
            let is_below = self.b.icmp_const(IntCmp::LtU, value, rest[0].0 as i64);
            let blocks = [(); 2].map(|()| self.b.func.add_block());
            self.b.branch(is_below, blocks[0], blocks[1]);
            for (block, cases) in blocks.into_iter().zip([below, rest]) {
                self.b.block = block;
                self.dispatch(value, cases, default);
            }
            return;
        }
        for &(bits, found) in cases {
            let (matches, next) =
                (self.b.icmp_const(IntCmp::Eq, value, bits as i64), self.b.func.add_block());
            self.b.branch(matches, found, next);
            self.b.block = next;
        }
        self.b.jump(default, &[]);
    }

    /// Runs `arm` with the truth of `condition`, each way in a block of its own.
    pub(super) fn either(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Checked<()>,
    ) -> Checked<()> {
        require!(self.b.ty(condition) == ir::Type::BOOL, "its condition is not a bool");
        let [if_true, if_false, join] = [(); 3].map(|()| self.b.func.add_block());
        self.b.branch(condition, if_true, if_false);
        for (block, truth) in [(if_true, true), (if_false, false)] {
            self.b.block = block;
            arm(self, truth)?;
            self.b.jump(join, &[]);
        }
        self.b.block = join;
        Ok(())
    }
}

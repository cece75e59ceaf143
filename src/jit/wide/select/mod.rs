//! Instruction selection.
//!
//! The walk goes backwards, so a value's users come before it. A user either asks for the value's
//! register or folds the value into itself; what nobody has asked for is then skipped.

mod address;
mod atomic;
mod builder;
mod condition;
mod convert;
mod float;
mod integer;
mod lanes;
mod logic;
mod mask;
mod memory;
mod operands;
mod scalar;
mod share;
mod shuffle;
mod usage;

pub use mask::MaskShuffle;

use super::layout::Layout;
use super::machine::{Flow, MachineBlock, Program, Reg};
use super::registers::{ARGUMENTS, GENERAL, MASK, VECTOR};
use super::target::Cpu;
use crate::ir::{Block, Elem, Exit, Function, Op, Pos, Slot, Type, Value};
use cranelift_entity::SecondaryMap;
use iced_x86::Mnemonic;
use regalloc2::{Operand, RegClass, VReg};
use rustc_hash::FxHashMap;
use usage::Usage;

struct Selector<'a> {
    func: &'a Function,
    layout: &'a Layout,
    cpu: Cpu,
    usage: SecondaryMap<Value, Usage>,
    program: Program,
    /// The register of each value that has been asked for, and the last block to ask.
    wanted: SecondaryMap<Value, Option<(VReg, Block)>>,
    /// The stack copies that have been asked for, of vectors that are read lane by lane.
    copies: FxHashMap<Value, VReg>,
    /// For each register, itself or another that holds the same bits.
    aliases: Vec<VReg>,
    pooled: FxHashMap<Vec<u8>, i32>,
    slot_offsets: SecondaryMap<Slot, i32>,
    /// Where the code that is being selected stands.
    block: Block,
    epoch: u32,
    pos: Pos,
}

/// `func` is legal for `cpu`.
pub fn select(func: &mut Function, layout: &Layout, cpu: Cpu) -> Program {
    usage::skip_bitcasts(func, &layout.order);
    for &block in layout.order.iter().filter(|&&block| layout.loops.depth(block) > 0) {
        share::share_constants(func, block);
    }
    let mut selector = Selector {
        func,
        layout,
        cpu,
        usage: usage::measure(func, &layout.order),
        program: Program { vector_bytes: 16, ..Program::default() },
        wanted: SecondaryMap::with_capacity(func.values.len()),
        copies: FxHashMap::default(),
        aliases: vec![],
        pooled: FxHashMap::default(),
        slot_offsets: SecondaryMap::new(),
        block: func.entry,
        epoch: 0,
        pos: Pos::default(),
    };
    for (slot, data) in &func.slots {
        selector.slot_offsets[slot] = selector.program.slot_bytes as i32;
        selector.program.slot_bytes += data.size.next_multiple_of(64) as u32;
    }
    for &block in layout.order.iter().rev() {
        selector.select_block(block);
    }
    selector.finish()
}

/// The class of register that holds a type, and how many of its bytes count.
#[derive(Clone, Copy)]
struct Shape(RegClass, u8);

impl From<Type> for Shape {
    fn from(ty: Type) -> Self {
        match (ty.elem, ty.is_vector()) {
            (Elem::Bool, true) => Self(MASK, ty.lanes.div_ceil(8)),
            (Elem::Bool, false) => Self(GENERAL, 4),
            (elem, false) if elem.is_int() => Self(GENERAL, size(ty)),
            _ => Self(VECTOR, size(ty)),
        }
    }
}

impl From<Reg> for Shape {
    fn from(reg: Reg) -> Self {
        Self(reg.name.class(), reg.bytes)
    }
}

fn class(ty: Type) -> RegClass {
    Shape::from(ty).0
}

fn size(ty: Type) -> u8 {
    ty.bytes() as u8
}

fn lane_size(ty: Type) -> u8 {
    size(ty.lane())
}

/// Picks among the forms for 1, 2, 4 and 8 bytes.
fn by_size(bytes: u8, forms: [Mnemonic; 4]) -> Mnemonic {
    forms[bytes.ilog2() as usize]
}

fn by_lane(ty: Type, forms: [Mnemonic; 4]) -> Mnemonic {
    by_size(lane_size(ty), forms)
}

/// Picks between the forms for lanes of up to 4 bytes and of 8.
fn by_word(ty: Type, forms: [Mnemonic; 2]) -> Mnemonic {
    forms[usize::from(lane_size(ty) == 8)]
}

impl Selector<'_> {
    fn select_block(&mut self, block: Block) {
        let data = &self.func[block];
        let first_step = self.program.steps.len();
        self.block = block;
        self.epoch = data
            .insts
            .last()
            .map_or(0, |&last| self.usage[last].epoch + u32::from(self.func[last].op.has_effect()));
        let mut selected = MachineBlock::default();
        self.in_order(|this| selected.jump_args = this.select_exit(&data.exit));
        for &value in data.insts.iter().rev() {
            self.epoch = self.usage[value].epoch;
            self.pos = self.func[value].pos;
            self.in_order(|this| this.select_inst(value));
        }
        self.in_order(|this| {
            let params: Vec<_> = data.params.iter().map(|&param| this.reg(param).name).collect();
            if block == this.func.entry {
                let fixed = params.iter().zip(ARGUMENTS);
                let arrive: Vec<_> =
                    fixed.map(|(&to, at)| Operand::reg_fixed_def(to, at)).collect();
                this.step(Flow::Next, &arrive, []);
            } else {
                selected.params = params;
            }
            data.params.iter().for_each(|&param| this.copy_to_stack(param));
        });
        selected.steps = first_step..self.program.steps.len();
        self.program.blocks.push(selected);
    }

    /// The list of steps is built backwards, but `select` adds its own forwards.
    fn in_order(&mut self, select: impl FnOnce(&mut Self)) {
        let first = self.program.steps.len();
        select(self);
        self.program.steps[first..].reverse();
    }

    fn select_exit(&mut self, exit: &Exit) -> Vec<VReg> {
        let (flow, args) = match exit {
            Exit::Jump(edge) => {
                (Flow::Jump, edge.args.iter().map(|&arg| self.reg(arg).name).collect())
            }
            Exit::Branch(condition, _) => (Flow::Branch(self.condition(*condition)), vec![]),
            Exit::Return(_) => (Flow::Return, vec![]),
        };
        self.step(flow, &[], []);
        args
    }

    fn select_inst(&mut self, value: Value) {
        let inst = &self.func[value];
        if inst.ty == Type::VOID {
            return self.effect_of(value);
        }
        if self.is_wanted(value) || inst.op.has_effect() || self.copies.contains_key(&value) {
            let result = self.compute(value);
            let promised = self.reg(value);
            self.aliases[promised.name.vreg()] = result.name;
            self.copy_to_stack(value);
        }
    }

    /// Adds the code for an instruction with a result, here.
    fn compute(&mut self, value: Value) -> Reg {
        use Op::*;
        let inst = &self.func[value];
        let result = match inst.op {
            Load(_) | MaskedLoad(_) | Gather(..) => self.read(inst),
            Atomic(op, ..) => self.atomic(op, value),
            CallAddress => self.call(inst),
            Extract(lane) => self.extract(inst, lane),
            Any | All => self.boolean(value),
            ICmp(_) | FCmp(_) if !inst.ty.is_vector() => self.boolean(value),
            MaskBits => self.mask_bits(inst.args[0]),
            _ if class(inst.ty) == MASK => self.mask(value),
            Select => self.choose(inst),
            ICmp(_) | FCmp(_) => self.lane_mask(value),
            Splat => self.splat(inst),
            Build => self.build(inst),
            Shuffle(list) => self.shuffle(inst, self.func.list(list)),
            Bitcast | ZExt | SExt | Narrow | FConvert => self.convert(inst),
            SToF | UToF | FToS | FToU | FToSInRange => self.convert(inst),
            _ if inst.ty.elem.is_float() => self.float(inst),
            _ if !inst.ty.is_vector() => self.scalar(inst),
            And | Or | Xor => self.logic(value),
            _ => self.integer(inst),
        };
        result.sized(Shape::from(inst.ty).1)
    }

    /// Turns the lists round, and replaces each register by the one that it is an alias of.
    fn finish(self) -> Program {
        let Self { func, layout, mut program, mut aliases, .. } = self;
        // A register is made before the one that its value is computed in, so chains point forwards.
        for index in (0..aliases.len()).rev() {
            while aliases[aliases[index].vreg()] != aliases[index] {
                aliases[index] = aliases[aliases[index].vreg()];
            }
        }
        // Numbering only the registers that remain halves the allocator's tables.
        let mut numbers = vec![None; aliases.len()];
        let mut count = 0;
        let mut resolve = |name: VReg| {
            *numbers[aliases[name.vreg()].vreg()].get_or_insert_with(|| {
                count += 1;
                VReg::new(count - 1, name.class())
            })
        };
        program.names = program.operands.iter().map(|operand| operand.vreg()).collect();
        for operand in program.operands.iter_mut().rev() {
            let name = resolve(operand.vreg());
            *operand = Operand::new(name, operand.constraint(), operand.kind(), operand.pos());
        }
        program.steps.reverse();
        program.blocks.reverse();

        let mut ranks = SecondaryMap::<Block, usize>::new();
        layout.order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        let number = |block: Block| regalloc2::Block::new(ranks[block]);
        let steps = program.steps.len();
        for (selected, &block) in program.blocks.iter_mut().zip(&layout.order) {
            selected.steps = steps - selected.steps.end..steps - selected.steps.start;
            for name in selected.params.iter_mut().chain(&mut selected.jump_args) {
                *name = resolve(*name);
            }
            selected.preds =
                layout.cfg.preds[block].iter().map(|&(from, _)| number(from)).collect();
            selected.succs = func[block].exit.successors().map(number).collect();
            selected.cold = layout.cold.contains(block);
            selected.heads_inner_loop = layout.loops.headed_by(block).is_some();
        }
        for outer in layout.loops.all.values().filter_map(|data| data.parent) {
            program.blocks[ranks[layout.loops[outer].header]].heads_inner_loop = false;
        }
        program.registers = count;
        program
    }
}

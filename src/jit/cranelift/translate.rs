//! Legal lane IR to Cranelift's IR: blocks, constants, memory and calls.
//!
//! Every vector becomes a whole 128-bit register of its element type, and a `Bool` an `i8` of 0 or 1.

use super::cpu::{Cpu, IS_X86};
use super::distant::distant_values;
use crate::ir::cfg::{Cfg, Dominators};
use crate::ir::loops::Loops;
use crate::ir::{
    Access, AtomicOp, Block, Edge, Elem, Exit, Function, Inst, Op, Order, Pos, Scope, Type, Value,
};
use crate::jit::legalise::Legal;
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, FunctionBuilderContext};
use smallvec::SmallVec;

/// A constant is loaded again unless it was used this few instructions ago. A load costs next to
/// nothing, while a constant that stays in a register may push a variable out.
const CONSTANT_REUSE_DISTANCE: u32 = 4;

pub struct Translator<'a> {
    pub func: &'a Function,
    pub cpu: &'a Cpu,
    pub out: FunctionBuilder<'a>,
    values: SecondaryMap<Value, PackedOption<clif::Value>>,
    blocks: SecondaryMap<Block, PackedOption<clif::Block>>,
    /// Counts instructions, and leaps at the start of a block.
    clock: u32,
    /// The time up to which each constant's entry in `values` may be used.
    expiry: SecondaryMap<Value, u32>,
    /// How many loops are around the current block, and around each instruction.
    depth: u32,
    depths: SecondaryMap<Value, u32>,
    /// Where each distant value waits.
    homes: SecondaryMap<Value, PackedOption<clif::StackSlot>>,
    lines: Vec<Pos>,
}

/// Also gives the positions that Cranelift's source locations index.
pub fn translate(legal: &Legal, cpu: &Cpu, single_pass: bool) -> (clif::Function, Vec<Pos>) {
    let func = &legal.func;
    let signature = signature(cpu, func.params().len(), false);
    let mut result = clif::Function::with_name_signature(Default::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let mut translator = Translator {
        func,
        cpu,
        out: FunctionBuilder::new(&mut result, &mut context),
        values: SecondaryMap::with_capacity(func.values.len()),
        blocks: SecondaryMap::with_capacity(func.blocks.len()),
        clock: 0,
        expiry: SecondaryMap::new(),
        depth: 0,
        depths: SecondaryMap::with_capacity(func.values.len()),
        homes: SecondaryMap::new(),
        lines: vec![],
    };
    for slot in func.slots.values() {
        let (kind, align) = (clif::StackSlotKind::ExplicitSlot, slot.align.ilog2() as u8);
        translator.out.create_sized_stack_slot(clif::StackSlotData::new(
            kind,
            slot.size as u32,
            align,
        ));
    }
    let cfg = Cfg::new(func);
    if single_pass {
        for value in distant_values(func, &cfg.order).iter() {
            let bytes = register_type(func[value].ty).bytes();
            let kind = clif::StackSlotKind::ExplicitSlot;
            let slot = clif::StackSlotData::new(kind, bytes, bytes.ilog2() as u8);
            translator.homes[value] = translator.out.create_sized_stack_slot(slot).into();
        }
    }
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    for &block in &cfg.order {
        translator.declare(block, legal.cold.contains(block));
    }
    for &block in &cfg.order {
        translator.depth = loops.depth(block);
        // Cranelift lays out a branch's first target after all that follows the second. The
        // single-pass allocator visits the values that wait meanwhile at every block on the way.
        let shorter_first = matches!(func[block].exit.edges(),
            [yes, no] if dominators.size(yes.to) < dominators.size(no.to));
        translator.block(block, single_pass && shorter_first);
    }
    let lines = translator.lines;
    (result, lines)
}

fn signature(cpu: &Cpu, params: usize, has_result: bool) -> clif::Signature {
    let mut signature = clif::Signature::new(cpu.isa(false).default_call_conv());
    signature.params = vec![clif::AbiParam::new(types::I64); params];
    signature.returns.extend(has_result.then(|| clif::AbiParam::new(types::I64)));
    signature
}

pub fn lane_type(elem: Elem) -> clif::Type {
    match elem {
        Elem::Bool | Elem::I8 => types::I8,
        Elem::I16 => types::I16,
        Elem::I32 => types::I32,
        Elem::I64 => types::I64,
        Elem::F32 => types::F32,
        Elem::F64 => types::F64,
        Elem::Void | Elem::F16 => unreachable!("no register holds {elem:?}"),
    }
}

pub fn vector_type(lane: clif::Type) -> clif::Type {
    lane.by(16 / lane.bytes()).unwrap()
}

pub fn register_type(ty: Type) -> clif::Type {
    if ty.is_vector() { vector_type(lane_type(ty.elem)) } else { lane_type(ty.elem) }
}

impl<'a> Translator<'a> {
    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'a> {
        self.out.ins()
    }

    fn declare(&mut self, block: Block, is_cold: bool) {
        let made = self.out.create_block();
        self.blocks[block] = made.into();
        if is_cold {
            self.out.set_cold_block(made);
        }
        for &param in &self.func[block].params {
            let ty = register_type(self.func[param].ty);
            self.values[param] = self.out.append_block_param(made, ty).into();
        }
    }

    fn block(&mut self, block: Block, swap_edges: bool) {
        let func = self.func;
        self.out.switch_to_block(self.blocks[block].unwrap());
        self.clock += CONSTANT_REUSE_DISTANCE + 1;
        self.locate(Pos::default());
        func[block].params.iter().for_each(|&param| self.send_home(param));
        for &value in &func[block].insts {
            self.clock += 1;
            self.locate(func[value].pos);
            self.depths[value] = self.depth;
            self.values[value] = self.instruction(&func[value]).into();
            self.send_home(value);
        }
        match &func[block].exit {
            Exit::Return(_) => self.ins().return_(&[]),
            Exit::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.ins().jump(to, &args)
            }
            Exit::Branch(condition, [yes, no]) => {
                let ((yes, yes_args), (no, no_args)) = (self.edge(yes), self.edge(no));
                let condition = self.get(*condition);
                if swap_edges {
                    let one = self.ins().iconst(types::I8, 1);
                    let opposite = self.ins().bxor(condition, one);
                    self.ins().brif(opposite, no, &no_args, yes, &yes_args)
                } else {
                    self.ins().brif(condition, yes, &yes_args, no, &no_args)
                }
            }
        };
    }

    fn send_home(&mut self, value: Value) {
        if let Some(home) = self.homes[value].expand() {
            let (made, address) =
                (self.values[value].unwrap(), self.ins().stack_addr(types::I64, home, 0));
            self.ins().store(MemFlagsData::trusted(), made, address, 0);
        }
    }

    fn locate(&mut self, pos: Pos) {
        if self.lines.last() != Some(&pos) {
            self.out.set_srcloc(clif::SourceLoc::new(self.lines.len() as u32));
            self.lines.push(pos);
        }
    }

    fn edge(&mut self, edge: &Edge) -> (clif::Block, SmallVec<[clif::BlockArg; 8]>) {
        (self.blocks[edge.to].unwrap(), edge.args.iter().map(|&arg| self.get(arg).into()).collect())
    }

    pub fn get(&mut self, value: Value) -> clif::Value {
        let Inst { op, ty, .. } = self.func[value];
        if let Some(home) = self.homes[value].expand() {
            let address = self.ins().stack_addr(types::I64, home, 0);
            return self.ins().load(register_type(ty), MemFlagsData::trusted(), address, 0);
        }
        if op.is_floating() {
            let until =
                std::mem::replace(&mut self.expiry[value], self.clock + CONSTANT_REUSE_DISTANCE);
            if until < self.clock {
                self.values[value] = self.floating(value).into();
            }
        }
        let made = self.values[value].unwrap();
        // Cranelift would redo these in the loop, and keep both of their operands in registers.
        let folds =
            matches!(op, Op::Add | Op::PtrAdd | Op::Mul | Op::Shl | Op::ICmp(_) | Op::FCmp(_));
        if folds && self.depths[value] < self.depth { self.opaque(made) } else { made }
    }

    fn floating(&mut self, value: Value) -> clif::Value {
        let Inst { op, ty, .. } = self.func[value];
        let lane = lane_type(ty.elem);
        let bits = self.func.as_const(value).unwrap_or(0);
        match op {
            Op::SlotAddr(slot) => {
                self.ins().stack_addr(types::I64, clif::StackSlot::new(slot.index()), 0)
            }
            _ if ty.is_vector() => self.vector_constant(value),
            // One load, where Cranelift would go through an integer register.
            _ if lane.is_float() && bits != 0 => {
                let vector = self.vector_constant(value);
                self.ins().extractlane(vector, 0)
            }
            _ if lane == types::F32 => self.ins().f32const(Ieee32::with_bits(0)),
            _ if lane == types::F64 => self.ins().f64const(Ieee64::with_bits(0)),
            _ => self.ins().iconst(lane, bits as i64),
        }
    }

    fn vector_constant(&mut self, value: Value) -> clif::Value {
        let ty = self.func[value].ty;
        let size = ty.elem.bytes() as usize;
        let mut bytes = [0; 16];
        for (lane, place) in bytes.chunks_mut(size).enumerate() {
            let bits = self.func.lane_const(value, lane % usize::from(ty.lanes)).unwrap_or(0);
            place.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        self.vconst(vector_type(lane_type(ty.elem)), bytes)
    }

    pub fn vconst(&mut self, ty: clif::Type, bytes: [u8; 16]) -> clif::Value {
        let constant = self.out.func.dfg.constants.insert(bytes[..].into());
        self.ins().vconst(ty, constant)
    }

    /// The same bits as a type of the same size.
    pub fn cast(&mut self, to: clif::Type, value: clif::Value) -> clif::Value {
        if self.out.func.dfg.value_type(value) == to { value } else { self.bitcast(to, value) }
    }

    /// The same register, but Cranelift's patterns do not see how it was computed.
    pub fn opaque(&mut self, value: clif::Value) -> clif::Value {
        self.bitcast(self.out.func.dfg.value_type(value), value)
    }

    fn bitcast(&mut self, to: clif::Type, value: clif::Value) -> clif::Value {
        let flags = MemFlagsData::new().with_endianness(clif::Endianness::Little);
        self.ins().bitcast(to, flags, value)
    }

    fn instruction(&mut self, inst: &Inst) -> Option<clif::Value> {
        match inst.op {
            Op::Load(access) => {
                let (base, offset) = self.address(inst.args[0]);
                let loaded = self.ins().load(memory_type(inst.ty), flags(access), base, offset);
                Some(self.unpack(inst.ty, loaded))
            }
            Op::Store(access) => {
                let ((base, offset), value) = (self.address(inst.args[0]), self.pack(inst.args[1]));
                self.ins().store(flags(access), value, base, offset);
                None
            }
            Op::Atomic(op, ..) => Some(self.atomic(op, inst)),
            Op::Fence(order, scope) => {
                // A group runs on one thread, and x86 reorders only a store and a later load.
                let is_needed =
                    if IS_X86 { order == Order::Sequential } else { order != Order::Relaxed };
                if scope == Scope::Device && is_needed {
                    self.ins().fence();
                }
                None
            }
            Op::CallAddress => {
                let args: SmallVec<[_; 8]> = inst.args.iter().map(|&arg| self.get(arg)).collect();
                let signature = signature(self.cpu, args.len() - 1, inst.ty != Type::VOID);
                let signature = self.out.import_signature(signature);
                let call = self.ins().call_indirect(signature, args[0], &args[1..]);
                self.out.inst_results(call).first().copied()
            }
            Op::Bitcast => {
                let packed = self.pack(inst.args[0]);
                let packed = self.cast(memory_type(inst.ty), packed);
                Some(self.unpack(inst.ty, packed))
            }
            _ => Some(self.vector_op(inst).unwrap_or_else(|| self.lanewise_op(inst))),
        }
    }

    /// A base and a displacement. Cranelift finds an index and a scale in the base by itself.
    fn address(&mut self, mut address: Value) -> (clif::Value, i32) {
        let mut offset = 0i32;
        while let Inst { op: Op::PtrAdd | Op::Add, ref args, .. } = self.func[address]
            && let Some(step) = self.func.as_const(args[1])
            && let Some(sum) =
                i32::try_from(step as i64).ok().and_then(|step| step.checked_add(offset))
        {
            (address, offset) = (args[0], sum);
        }
        (self.get(address), offset)
    }

    /// A value in its [`memory_type`].
    fn pack(&mut self, value: Value) -> clif::Value {
        let (ty, value) = (self.func[value].ty, self.get(value));
        let packed = memory_type(ty);
        if packed == register_type(ty) {
            return value;
        }
        let words = self.cast(vector_type(packed), value);
        self.ins().extractlane(words, 0)
    }

    fn unpack(&mut self, ty: Type, packed: clif::Value) -> clif::Value {
        if memory_type(ty) == register_type(ty) {
            return packed;
        }
        let vector = self.first_lane(packed);
        self.cast(register_type(ty), vector)
    }

    fn atomic(&mut self, op: AtomicOp, inst: &Inst) -> clif::Value {
        use clif::AtomicRmwOp::*;
        let (address, operand) = (self.get(inst.args[0]), self.get(inst.args[1]));
        let flags = MemFlagsData::new();
        let op = match op {
            AtomicOp::Add => Add,
            AtomicOp::Sub => Sub,
            AtomicOp::And => And,
            AtomicOp::Or => Or,
            AtomicOp::Xor => Xor,
            AtomicOp::MinS => Smin,
            AtomicOp::MinU => Umin,
            AtomicOp::MaxS => Smax,
            AtomicOp::MaxU => Umax,
            AtomicOp::Exchange => Xchg,
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => unreachable!("not lane IR"),
            AtomicOp::CompareExchange => {
                let new = self.get(inst.args[2]);
                return self.ins().atomic_cas(flags, address, operand, new);
            }
        };
        self.ins().atomic_rmw(register_type(inst.ty), flags, op, address, operand)
    }
}

/// A type of exactly the value's size: a vector shorter than a register is one integer.
fn memory_type(ty: Type) -> clif::Type {
    match ty.bytes() {
        bytes @ ..16 if ty.is_vector() => lane_type(Elem::int(bytes * 8)),
        _ => register_type(ty),
    }
}

/// Cranelift keeps an access that may trap, even if nothing uses its result.
fn flags(access: Access) -> MemFlagsData {
    if access.volatile { MemFlagsData::new() } else { MemFlagsData::new().with_notrap() }
}

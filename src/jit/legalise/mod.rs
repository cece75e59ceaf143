//! Rewrites lane IR into the instructions that one back end selects.
//!
//! One walk does it. Each instruction goes through [`Legaliser::emit`], which splits it if it is too
//! wide, keeps it if the target selects it, and otherwise expands it. Both splitting and expanding
//! call `emit` again, so each rule is written for any width and in terms of any simpler operation.

mod convert;
mod divide;
mod emit;
mod float;
mod integer;
mod masks;
mod memory;
mod split;

use crate::ir::{Args, Block, Builder, Elem, Function, Inst, Op, Type, Value, cfg};
use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

/// What a back end can do.
pub trait Target {
    /// The size of a vector register: 16, 32 or 64.
    fn register_bytes(&self) -> u32;

    /// Whether a mask is a register of bits, rather than a vector of whole lanes.
    fn has_mask_registers(&self) -> bool;

    /// Whether the back end makes code for `inst`, whose types already obey [`legalise`]'s rules.
    /// It may look at the operands, to see a constant or a `Splat`.
    fn selects(&self, func: &Function, inst: &Inst) -> bool;
}

pub struct Legal {
    pub func: Function,
    /// Blocks that rarely run, to be laid out last.
    pub cold: EntitySet<Block>,
}

/// Leaves only what `target` selects, in types that fit its registers.
///
/// # Types
/// - No vector is wider than a register. A narrower one, down to two bytes, stands in a register's
///   low lanes; the others hold anything. A slice or a concatenation is a `Shuffle`.
/// - There is no `F16`: its bits are an `I16`, and an `FConvert` from or to `I16` converts halves.
/// - With mask registers, a `Bool` vector has up to 64 lanes. Without, there is none: a mask is an
///   integer vector whose lanes are 0 or all ones. A comparison gives one as wide as its operands,
///   `Select` and masked accesses take one as wide as their data, and `Any`, `All` and `MaskBits`
///   take one of any width. A vector `Select` on a scalar `Bool` stays so if the target selects it.
///
/// # What every target must select
/// - On scalar `I32` and `I64`: `Add`, `PtrAdd`, `Sub`, `Mul`, `And`, `Or`, `Xor`, the three shifts,
///   `ICmp`, and the four divisions, whose divisor is then never 0, nor -1 if signed.
/// - On scalar floats: `FAdd`, `FSub`, `FMul`, `FDiv`, `Fma`, `Sqrt`, the four roundings, `FCmp`,
///   `FConvert` between `F32` and `F64`, `SToF`, and `FToSInRange`, which must not trap.
/// - On every scalar: `Select`, `ZExt`, `SExt`, `Narrow`; on `Bool` also `And`, `Or` and `Xor`.
/// - On every type but `Bool`: `Load`, `Store`, `Bitcast`, `Build`, `Extract`, and for integer
///   vectors `And`, `Or` and `Xor`.
/// - `MaskBits`. With mask registers also `And`, `Or` and `Xor` of masks, and at every element type
///   `Select` by a mask and, for integers, `ICmp`.
/// - `Atomic`, `Fence` and `CallAddress`. A `Prefetch` that is not selected is dropped.
/// - The floating values `Const`, `Lanes` and `Undef` of every type, and `SlotAddr`: the function may
///   have one slot of 64 bytes in its frame, which the lanes that are off read and write.
///
/// Anything else is optional. What is selected keeps the meaning that [`Op`](crate::ir::Op) gives it.
/// Unused instructions are removed, and the others keep their order.
pub fn legalise(mut func: Function, target: &dyn Target) -> Legal {
    for inst in func.values.values_mut().filter(|inst| inst.ty.elem == Elem::F16) {
        inst.ty.elem = Elem::I16;
    }
    let order = cfg::reverse_postorder(&func);
    let entry = func.entry;
    let mut legaliser = Legaliser {
        out: Builder::new(&mut func, entry),
        target,
        register: target.register_bytes(),
        mask_registers: target.has_mask_registers(),
        renamed: SecondaryMap::new(),
        parts: FxHashMap::default(),
        known: FxHashMap::default(),
        cold: EntitySet::new(),
    };
    for &block in &order {
        legaliser.params(block);
    }
    for &block in &order {
        legaliser.block(block);
    }
    let cold = legaliser.cold;
    remove_unused(&mut func);
    Legal { func, cold }
}

struct Legaliser<'a> {
    out: Builder<'a>,
    target: &'a dyn Target,
    register: u32,
    mask_registers: bool,
    /// What stands for each of the input's values that did not stay as it was.
    renamed: SecondaryMap<Value, PackedOption<Value>>,
    /// The registers of each value that is too wide for one. The value itself is in no block.
    parts: FxHashMap<Value, Args>,
    /// Pure instructions that were made for this input block, so that none is made twice.
    known: FxHashMap<(Op, Type, Args), Value>,
    cold: EntitySet<Block>,
}

impl Legaliser<'_> {
    fn params(&mut self, block: Block) {
        for param in std::mem::take(&mut self.out.func[block].params) {
            let ty = self.stored_type(self.ty(param));
            if ty == self.ty(param) && !self.is_wide(ty) {
                self.out.func[block].params.push(param);
                continue;
            }
            let (count, part) = self.part_type(ty);
            let parts: Args = (0..count).map(|_| self.out.func.add_param(block, part)).collect();
            self.renamed[param] = self.join(ty, &parts).into();
        }
    }

    fn block(&mut self, block: Block) {
        self.out.block = block;
        if !self.known.is_empty() {
            self.known = FxHashMap::default();
        }
        let mut exit = self.out.func[block].exit.clone();
        let insts = std::mem::take(&mut self.out.func[block].insts);
        self.out.func[block].insts.reserve(insts.len());
        for value in insts {
            self.instruction(value);
        }
        for edge in exit.edges_mut() {
            for arg in std::mem::take(&mut edge.args) {
                let ty = self.stored_type(self.ty(arg));
                let arg = self.rename(arg);
                let arg = self.resize_mask(arg, ty.elem);
                edge.args.extend(self.registers(arg));
            }
        }
        exit.map_uses(|value| self.rename(value));
        self.out.func[self.out.block].exit = exit;
    }

    fn instruction(&mut self, value: Value) {
        let mut inst = self.out.func[value].clone();
        self.out.pos = inst.pos;
        if let Some(same) = self.without_one_lane_vectors(&mut inst) {
            self.renamed[value] = self.rename(same).into();
            return;
        }
        let has_masks = !self.mask_registers && self.types(&inst).any(is_bool_vector);
        let on_bools = inst.args.first().is_some_and(|&arg| self.ty(arg).elem == Elem::Bool);
        for arg in &mut inst.args {
            *arg = self.rename(*arg);
        }
        if !has_masks && self.stays(&inst) {
            self.out.func[value] = inst;
            return self.out.func[self.out.block].insts.push(value);
        }
        self.renamed[value] = match has_masks {
            true => self.with_lane_masks(&inst, on_bools),
            false => self.emit(inst.op, inst.ty, &inst.args),
        }
        .into();
    }

    /// Rewrites an operation on lanes that has a scalar where a vector is usual, or gives the value
    /// that it equals.
    fn without_one_lane_vectors(&mut self, inst: &mut Inst) -> Option<Value> {
        let from = self.ty(*inst.args.first()?);
        match inst.op {
            Op::Any | Op::All | Op::Extract(_) if !from.is_vector() => return Some(inst.args[0]),
            Op::Build if !inst.ty.is_vector() => return Some(inst.args[0]),
            Op::MaskBits if !from.is_vector() => inst.op = Op::ZExt,
            Op::Shuffle(list) if !from.is_vector() || !inst.ty.is_vector() => {
                let (list, lanes) = (self.out.func.list(list), u64::from(from.lanes));
                let source = |&lane: &u64| inst.args[usize::from(lane >= lanes)];
                inst.args = list.iter().map(source).collect();
                let lane = (list[0] % lanes) as u8;
                inst.op = if inst.ty.is_vector() { Op::Build } else { Op::Extract(lane) };
                return self.without_one_lane_vectors(inst);
            }
            _ => {}
        }
        None
    }

    fn rename(&mut self, value: Value) -> Value {
        let Inst { op, ty, .. } = self.out.func[value];
        if op.is_floating() && ty != self.stored_type(ty) {
            return self.constant_mask(value, self.stored_type(ty));
        }
        self.renamed[value].expand().unwrap_or(value)
    }
}

fn is_bool_vector(ty: Type) -> bool {
    ty.elem == Elem::Bool && ty.is_vector()
}

fn remove_unused(func: &mut Function) {
    let mut used = EntitySet::with_capacity(func.values.len());
    // A definition comes before its uses in reverse postorder, so one sweep backwards sees them all.
    for block in cfg::reverse_postorder(func).into_iter().rev() {
        let data = &mut func.blocks[block];
        used.extend(data.exit.uses());
        for &value in data.insts.iter().rev() {
            let inst = &func.values[value];
            if used.contains(value) || inst.op.has_effect() {
                used.insert(value);
                used.extend(inst.args.iter().copied());
            }
        }
        data.insts.retain(|&value| used.contains(value));
    }
}

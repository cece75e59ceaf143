//! Rewrites each address as `object + sext(32-bit offset) + constant`.
//!
//! An access stays inside its object, so in an object of under 2 GiB its offset is fully given by
//! its low 32 bits. Modulo 2^32, extensions vanish and sums and products distribute, whatever
//! wraps on the way. That keeps strides visible, and makes the indices of gathers 32 bits wide.

use super::rewrite::rewrite;
use super::{Facts, Kernel};
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Builder, Elem, Function, ImageField, Op, Param, Slot, Type, Value};
use crate::opt::alias::{self, Root, Roots};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A constant below this may stay outside the 32-bit sum: see [`Facts::SMALL`].
pub const NEAR: i64 = 1 << 22;
/// A longer sum stays one term, so that the work stays linear.
const MAX_TERMS: usize = 6;

/// The private objects whose elements are stored lane by lane, so that the work-items of a pack
/// find the same element side by side. Their offsets have been multiplied by `lanes`.
#[derive(Default)]
pub struct Interleaved {
    pub lanes: u32,
    /// The size of each object's elements.
    pub elements: FxHashMap<Slot, u32>,
}

/// The low 32 bits of a value; of a pointer, those of its offset in its object.
#[derive(Clone, Default)]
struct Sum {
    terms: SmallVec<[(Value, i32); 4]>,
    constant: i32,
}

impl Sum {
    fn of(value: Value) -> Self {
        Self { terms: smallvec![(value, 1)], constant: 0 }
    }

    fn times(mut self, factor: i32) -> Self {
        self.terms.iter_mut().for_each(|(_, scale)| *scale = scale.wrapping_mul(factor));
        self.constant = self.constant.wrapping_mul(factor);
        self
    }

    fn plus(mut self, other: Self) -> Self {
        for (value, scale) in other.terms {
            match self.terms.iter_mut().find(|term| term.0 == value) {
                Some(term) => term.1 = term.1.wrapping_add(scale),
                None => self.terms.push((value, scale)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.constant = self.constant.wrapping_add(other.constant);
        self
    }

    /// The greatest power of two that divides every term.
    fn alignment(&self) -> u32 {
        let bits = self.terms.iter().fold(1 << 30, |bits, term| bits | term.1);
        1 << bits.trailing_zeros()
    }
}

struct Sums {
    cfg: Cfg,
    roots: Roots,
    sums: SecondaryMap<Value, Option<Sum>>,
    /// The order of definition, and the block.
    place: SecondaryMap<Value, Option<(u32, Block)>>,
    /// The 32-bit twins of 64-bit block parameters.
    twins: FxHashMap<Value, Value>,
    twins_without_arguments: Vec<Value>,
}

pub fn narrow_addresses(func: &mut Function, kernel: &Kernel, lanes: u32) -> Interleaved {
    let mut sums = Sums::new(func);
    let interleaved = Interleaved { lanes, elements: sums.interleavable(func, lanes) };
    rewrite(func, [], |out, inst| {
        if !matches!(out.func[inst].op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)) {
            return None;
        }
        let address = out.func[inst].args[0];
        let root = sums.roots.of(address);
        let mut sum = sums.sum(out.func, address);
        let size = match root {
            Root::Slot(slot) if interleaved.elements.contains_key(&slot) => {
                sum = sum.times(lanes as i32);
                0
            }
            Root::Slot(slot) => out.func.slots[slot].size,
            Root::Global(id) => kernel.module.globals[id].size,
            Root::Param(index) if kernel.module.params[index as usize].1 == Param::Local => 0,
            Root::Param(_) | Root::Image(_) if kernel.facts.small_buffers => 0,
            _ => return None,
        };
        if size < Facts::SMALL {
            let near = i64::from(sum.constant).abs() < NEAR;
            let constant = if near { std::mem::take(&mut sum.constant) } else { 0 };
            let offset = sums.emit(out, sum);
            let offset = out.convert(Op::SExt, Elem::I64, offset);
            let object = object_address(out, root);
            let address = out.binary(Op::PtrAdd, object, offset);
            out.func[inst].args[0] = out.offset(address, constant.into());
        }
        None
    });
    sums.pass_twin_arguments(func);
    interleaved
}

fn object_address(out: &mut Builder, root: Root) -> Value {
    match root {
        Root::Slot(slot) => out.func.floating(Op::SlotAddr(slot), Type::I64),
        Root::Global(id) => out.func.floating(Op::GlobalAddr(id), Type::I64),
        Root::Param(index) => out.func.params()[index as usize],
        Root::Image(index) => {
            let image = out.func.params()[index as usize];
            out.inst(Op::Image(ImageField::Data), Type::I64, &[image])
        }
        Root::Unknown => unreachable!("an unknown object has no address"),
    }
}

impl Sums {
    fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let order = cfg.order.clone();
        let mut this = Self {
            cfg,
            roots: alias::roots(func),
            sums: SecondaryMap::new(),
            place: SecondaryMap::new(),
            twins: FxHashMap::default(),
            twins_without_arguments: vec![],
        };
        let mut count = 0;
        for block in order {
            for &value in func[block].params.iter().chain(&func[block].insts) {
                count += 1;
                this.place[value] = Some((count, block));
                this.sums[value] = this.decompose(func, value);
            }
        }
        this
    }

    /// Whether `value` stands for its offset, and not for its own bits.
    fn is_pointer(&self, func: &Function, value: Value) -> bool {
        func[value].ty == Type::I64 && self.roots.of(value) != Root::Unknown
    }

    fn sum(&self, func: &Function, value: Value) -> Sum {
        match func[value].op {
            Op::Const(bits) => Sum { constant: bits as i32, ..Sum::default() },
            Op::Undef | Op::SlotAddr(_) | Op::GlobalAddr(_) => Sum::default(),
            _ => self.sums[value].clone().unwrap_or_else(|| Sum::of(value)),
        }
    }

    /// The sum for a value that is used as a number. A pointer's own bits need an instruction, so
    /// whatever uses them is not taken apart.
    fn number(&self, func: &Function, value: Value) -> Option<Sum> {
        let wide = matches!(func[value].ty, Type::I32 | Type::I64);
        (wide && !self.is_pointer(func, value)).then(|| self.sum(func, value))
    }

    fn decompose(&self, func: &Function, value: Value) -> Option<Sum> {
        let inst = &func[value];
        if !matches!(inst.ty, Type::I32 | Type::I64) {
            return None;
        }
        let number = |index: usize| self.number(func, inst.args[index]);
        let sum = match inst.op {
            Op::Param | Op::Image(_) if self.is_object(func, value) => Sum::default(),
            Op::PtrAdd if self.is_pointer(func, value) => {
                self.sum(func, inst.args[0]).plus(number(1)?)
            }
            Op::Add => number(0)?.plus(number(1)?),
            Op::Sub => number(0)?.plus(number(1)?.times(-1)),
            Op::Mul => number(0)?.times(func.as_const(inst.args[1])? as i32),
            Op::Shl => {
                let count = func.as_const(inst.args[1])? as u32 % inst.ty.elem.bits();
                number(0)?.times((1u64 << count) as i32)
            }
            Op::SExt | Op::ZExt | Op::Narrow => number(0)?,
            _ => return None,
        };
        (sum.terms.len() <= MAX_TERMS).then_some(sum)
    }

    fn is_object(&self, func: &Function, value: Value) -> bool {
        self.is_pointer(func, value)
            && (func[value].op != Op::Param || self.place[value].unwrap().1 == func.entry)
    }

    /// Adds the terms in their order of definition, so that the first ones can leave a loop.
    fn emit(&mut self, out: &mut Builder, mut sum: Sum) -> Value {
        sum.terms.sort_by_key(|term| self.place[term.0].map(|place| place.0));
        let common = sum.alignment();
        let mut total = None;
        for &(value, scale) in &sum.terms {
            let low = self.low_bits(out, value);
            let term = out.binary_const(Op::Mul, low, (scale / common as i32).into());
            total = Some(total.map_or(term, |total| out.binary(Op::Add, total, term)));
        }
        let Some(total) = total else { return out.int(Type::I32, sum.constant.into()) };
        let total = out.binary_const(Op::Mul, total, common.into());
        out.binary_const(Op::Add, total, sum.constant.into())
    }

    fn low_bits(&mut self, out: &mut Builder, value: Value) -> Value {
        let inst = out.func[value].clone();
        let home = self.place[value].map(|place| place.1);
        match (inst.op, home) {
            _ if inst.ty == Type::I32 => value,
            (Op::Param, Some(block)) if block != out.func.entry => {
                *self.twins.entry(value).or_insert_with(|| {
                    self.twins_without_arguments.push(value);
                    out.func.add_param(block, Type::I32)
                })
            }
            _ if self.is_pointer(out.func, value) => {
                let object = object_address(out, self.roots.of(value));
                let offset = out.binary(Op::Sub, value, object);
                out.convert(Op::Narrow, Elem::I32, offset)
            }
            (Op::Mul, _) => {
                let [a, b] = [0, 1].map(|side| out.convert(Op::Narrow, Elem::I32, inst.args[side]));
                out.binary(Op::Mul, a, b)
            }
            _ => out.convert(Op::Narrow, Elem::I32, value),
        }
    }

    fn pass_twin_arguments(&mut self, func: &mut Function) {
        while let Some(param) = self.twins_without_arguments.pop() {
            let block = self.place[param].unwrap().1;
            let position = |func: &Function, value| {
                func[block].params.iter().position(|&other| other == value).unwrap()
            };
            let (wide, twin) = (position(func, param), position(func, self.twins[&param]));
            for (from, index) in self.cfg.preds[block].clone() {
                let arg = func[from].exit.edges()[index].args[wide];
                let out = &mut Builder::new(func, from);
                let low = if self.is_pointer(out.func, arg) && !self.is_pointer(out.func, param) {
                    out.convert(Op::Narrow, Elem::I32, arg)
                } else {
                    self.emit(out, self.sum(out.func, arg))
                };
                let args = &mut func[from].exit.edges_mut()[index].args;
                args.resize(args.len().max(twin + 1), low);
                args[twin] = low;
            }
        }
    }

    /// The slots whose address goes nowhere but into aligned accesses of one size.
    fn interleavable(&self, func: &Function, lanes: u32) -> FxHashMap<Slot, u32> {
        let mut elements = FxHashMap::<Slot, Option<u32>>::default();
        let mut note = |value: Value, size: Option<u32>| {
            if let Root::Slot(slot) = self.roots.of(value) {
                let known = elements.entry(slot).or_insert(size);
                *known = known.filter(|_| *known == size);
            }
        };
        for &block in &self.cfg.order {
            for &value in &func[block].insts {
                let inst = &func[value];
                for (index, &arg) in inst.args.iter().enumerate() {
                    match inst.op {
                        Op::Load(access) | Op::Store(access) if index == 0 => {
                            let size =
                                inst.args.get(1).map_or(inst.ty, |&data| func[data].ty).bytes();
                            let sum = self.sum(func, arg);
                            let aligned = u32::from(access.align) >= size
                                || (sum.alignment() >= size && sum.constant % size as i32 == 0);
                            note(arg, aligned.then_some(size));
                        }
                        Op::PtrAdd | Op::Select if self.roots.of(value) == self.roots.of(arg) => {}
                        Op::ICmp(_) => {}
                        _ => note(arg, None),
                    }
                }
            }
            for edge in func[block].exit.edges() {
                for (&arg, &param) in edge.args.iter().zip(&func[edge.to].params) {
                    if self.roots.of(arg) != self.roots.of(param) {
                        note(arg, None);
                    }
                }
            }
        }
        let fits =
            |slot: Slot| lanes > 1 && func.slots[slot].size * u64::from(lanes) < Facts::SMALL;
        elements
            .into_iter()
            .filter_map(|(slot, size)| Some((slot, size.filter(|_| fits(slot))?)))
            .collect()
    }
}

/// An address without the constant that is added to it last, and that constant.
pub fn split_constant(func: &Function, mut address: Value) -> (Value, i64) {
    let mut total = 0i64;
    while func[address].op == Op::PtrAdd
        && let Some(constant) = func.as_const(func[address].args[1])
    {
        total = total.wrapping_add(constant as i64);
        address = func[address].args[0];
    }
    (address, total)
}

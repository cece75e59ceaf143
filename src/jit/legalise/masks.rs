//! Masks: their form as vectors of whole lanes, and the expansion of what takes or gives one.

use super::{Legaliser, is_bool_vector};
use crate::ir::{Args, Elem, Inst, IntCmp, Op, Type, Value};

impl Legaliser<'_> {
    /// What comparing values of this type gives.
    pub(super) fn mask_type(&self, ty: Type) -> Type {
        if ty.is_vector() && !self.mask_registers { ty.as_int() } else { ty.with_elem(Elem::Bool) }
    }

    /// The lanes of a mask that has no data to match: as wide as fit one register, up to 32 bits.
    pub(super) fn natural_mask_elem(&self, lanes: u8) -> Elem {
        Elem::int((self.register * 8 / u32::from(lanes)).clamp(8, 32))
    }

    /// The type in which a value crosses an edge.
    pub(super) fn stored_type(&self, ty: Type) -> Type {
        let as_lanes = is_bool_vector(ty) && !self.mask_registers;
        if as_lanes { ty.with_elem(self.natural_mask_elem(ty.lanes)) } else { ty }
    }

    pub(super) fn constant_mask(&mut self, mask: Value, ty: Type) -> Value {
        let func = &mut self.out.func;
        let lane = |lane| func.lane_const(mask, lane).map_or(0, |bits| (bits & 1).wrapping_neg());
        let lanes: Vec<u64> = (0..ty.lanes.into()).map(lane).collect();
        func.constant_lanes(ty, &lanes)
    }

    pub(super) fn resize_mask(&mut self, mask: Value, to: Elem) -> Value {
        let ty = self.ty(mask);
        if ty.elem == to || ty.elem == Elem::Bool {
            mask
        } else if self.out.func[mask].op.is_floating() {
            self.constant_mask(mask, ty.with_elem(to))
        } else if to.bits() < ty.elem.bits() {
            self.convert(Op::Narrow, to, mask)
        } else if self.register == 16 && ty.bytes() == 16 && to.bits() == ty.elem.bits() * 2 {
            // Doubling each lane is one shuffle per register, where extending the upper half is two.
            let list: Vec<u64> = (0..u64::from(ty.lanes) * 2).map(|lane| lane / 2).collect();
            let doubled = self.shuffle(mask, mask, &list);
            self.view(to, doubled)
        } else {
            self.convert(Op::SExt, to, mask)
        }
    }

    /// Brings masks to one width, changing as few as it can.
    fn align_masks(&mut self, masks: &[Value]) -> Args {
        let computed = masks.iter().filter(|&&mask| !self.out.func[mask].op.is_floating());
        let ty = computed.map(|&mask| self.ty(mask)).min().unwrap_or(self.ty(masks[0]));
        masks.iter().map(|&mask| self.resize_mask(mask, ty.elem)).collect()
    }

    /// Emits an instruction of the input that takes or gives a `Bool` vector, on a target without
    /// mask registers. Its operands have their new form already.
    pub(super) fn with_lane_masks(&mut self, inst: &Inst, on_bools: bool) -> Value {
        let Inst { op, ty, ref args, .. } = *inst;
        match op {
            Op::Select if ty.elem == Elem::Bool => {
                let arms = self.align_masks(&args[1..]);
                self.select(args[0], arms[0], arms[1])
            }
            Op::Select => self.select(args[0], args[1], args[2]),
            Op::SExt => self.resize_mask(args[0], ty.elem),
            Op::ZExt => {
                let mask = self.resize_mask(args[0], ty.elem);
                self.binary_const(Op::And, mask, 1)
            }
            Op::Splat | Op::Build => {
                let ty = self.stored_type(ty);
                let lanes: Args =
                    args.iter().map(|&on| self.convert(Op::SExt, ty.elem, on)).collect();
                self.emit(op, ty, &lanes)
            }
            Op::Extract(lane) => self.lane_is_on(args[0], lane),
            Op::Any | Op::All | Op::MaskBits => self.emit(op, ty, args),
            _ if op.access().is_some() => {
                let (&mask, rest) = args.split_last().unwrap();
                let data = if op.is_load() { ty } else { self.ty(*rest.last().unwrap()) };
                let mask = self.resize_mask(mask, data.as_int().elem);
                self.emit(op, ty, &rest.iter().copied().chain([mask]).collect::<Args>())
            }
            _ => {
                let args = if on_bools { self.align_masks(args) } else { args.clone() };
                self.emit(op, self.ty(args[0]).as_int().with_lanes(ty.lanes), &args)
            }
        }
    }

    pub(super) fn lane_is_on(&mut self, mask: Value, lane: u8) -> Value {
        let bits = self.emit(Op::MaskBits, Type::I64, &[mask]);
        let bit = self.binary_const(Op::And, bits, 1 << lane);
        self.icmp_const(IntCmp::Ne, bit, 0)
    }

    /// The condition is a scalar `Bool`, or a mask of any width.
    pub(super) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        if self.ty(condition).elem == Elem::Bool {
            return self.emit(Op::Select, ty, &[condition, a, b]);
        }
        let mask = self.resize_mask(condition, ty.as_int().elem);
        let (op, mask, other) = match (self.as_const(a), self.as_const(b)) {
            (Some(ones), Some(0)) if ones == ty.elem.ones() => return self.bitcast(ty, mask),
            (_, Some(0)) => (Op::And, mask, a),
            (Some(0), _) => (Op::And, self.not(mask), b),
            (Some(ones), _) if ones == ty.elem.ones() => (Op::Or, mask, b),
            _ => return self.emit(Op::Select, ty, &[mask, a, b]),
        };
        let other = self.bits(other);
        let result = self.binary(op, other, mask);
        self.bitcast(ty, result)
    }

    /// `a` where the condition holds, and 0 elsewhere.
    pub(super) fn keep_if(&mut self, condition: Value, a: Value) -> Value {
        let zero = self.out.func.constant(self.ty(a), 0);
        self.select(condition, a, zero)
    }

    pub(super) fn expand_mask(&mut self, inst: &Inst) -> Option<Value> {
        let Inst { op, ty, ref args, .. } = *inst;
        let from = self.ty(*args.first()?);
        Some(match op {
            Op::Any | Op::All => {
                let bits = self.emit(Op::MaskBits, Type::I64, args);
                match op {
                    Op::Any => self.icmp_const(IntCmp::Ne, bits, 0),
                    _ => self.icmp_const(IntCmp::Eq, bits, (u64::MAX >> (64 - from.lanes)) as i64),
                }
            }
            Op::Select if ty.is_vector() && !from.is_vector() => {
                let on = self.convert(Op::SExt, self.select_mask_elem(ty), args[0]);
                let mask = self.splat(ty.lanes, on);
                self.select(mask, args[1], args[2])
            }
            Op::Select if from.elem != Elem::Bool || ty.elem == Elem::Bool => {
                let [a, b] = [args[1], args[2]].map(|arm| self.bitcast(from, arm));
                let differ = self.binary(Op::Xor, a, b);
                let change = self.binary(Op::And, differ, args[0]);
                let result = self.binary(Op::Xor, change, b);
                self.bitcast(ty, result)
            }
            _ if from.elem != Elem::Bool => return None,
            Op::Extract(lane) => self.lane_is_on(args[0], lane),
            Op::Splat | Op::Build => {
                let elem = self.natural_mask_elem(ty.lanes);
                let lanes: Args = args.iter().map(|&on| self.convert(Op::ZExt, elem, on)).collect();
                let lanes = self.emit(op, ty.with_elem(elem), &lanes);
                self.icmp_const(IntCmp::Ne, lanes, 0)
            }
            Op::ZExt | Op::SExt => {
                let on = self.out.int(ty, if op == Op::ZExt { 1 } else { -1 });
                self.keep_if(args[0], on)
            }
            Op::ICmp(cmp) => {
                let elem = self.natural_mask_elem(ty.lanes);
                let [a, b] = [args[0], args[1]].map(|arg| self.convert(Op::SExt, elem, arg));
                self.icmp(cmp, a, b)
            }
            _ => return None,
        })
    }

    fn select_mask_elem(&self, data: Type) -> Elem {
        if self.mask_registers { Elem::Bool } else { data.as_int().elem }
    }
}

//! The operations that Cranelift spells differently for vectors.

use super::cpu::IS_X86;
use super::lanewise::float_condition;
use super::translate::{Translator, register_type, vector_type};
use crate::ir::{Elem, FloatCmp, Inst, Op, Value};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

impl Translator<'_> {
    pub fn vector_op(&mut self, inst: &Inst) -> Option<clif::Value> {
        let from = self.func[inst.args[0]].ty;
        if !inst.ty.is_vector() && !from.is_vector() {
            return None;
        }
        let (ty, args) = (register_type(inst.ty), &inst.args);
        Some(match inst.op {
            Op::Build => self.build(ty, args),
            Op::Shuffle(list) => self.shuffle(inst, self.func.list(list)),
            Op::ZExt | Op::SExt => self.widen(inst.op == Op::SExt, args[0]),
            Op::MulHiS | Op::MulHiU => self.multiply_high(inst.op == Op::MulHiS, args[0], args[1]),
            Op::Select if from.is_vector() => self.blend(ty, args),
            Op::Shl | Op::ShrS | Op::ShrU => {
                let count = match self.func.as_const(args[1]) {
                    Some(count) => self.ins().iconst(types::I32, (count % 64) as i64),
                    None => self.get(self.func[args[1]].args[0]),
                };
                let a = self.get(args[0]);
                match inst.op {
                    Op::Shl => self.ins().ishl(a, count),
                    Op::ShrS => self.ins().sshr(a, count),
                    _ => self.ins().ushr(a, count),
                }
            }
            // Cranelift has no unordered comparison of vectors for AArch64.
            Op::FCmp(FloatCmp::Unordered) if !IS_X86 => {
                let [a, b] = [args[0], args[1]].map(|arg| {
                    let arg = self.get(arg);
                    self.ins().fcmp(FloatCC::NotEqual, arg, arg)
                });
                self.ins().bor(a, b)
            }
            // Without AVX, Cranelift folds even an unaligned load into `cmpps`, which then faults.
            Op::FCmp(cmp) if IS_X86 => {
                let [a, b] = [args[0], args[1]].map(|arg| {
                    let value = self.get(arg);
                    if self.func[arg].op.is_load() { self.opaque(value) } else { value }
                });
                self.ins().fcmp(float_condition(cmp), a, b)
            }
            _ if args.len() == 1 => self.unary_vector_op(inst)?,
            _ => return None,
        })
    }

    fn unary_vector_op(&mut self, inst: &Inst) -> Option<clif::Value> {
        let (ty, from) = (register_type(inst.ty), self.func[inst.args[0]].ty);
        let a = self.get(inst.args[0]);
        Some(match (inst.op, from.elem, inst.ty.elem) {
            (Op::Splat, ..) => self.ins().splat(ty, a),
            (Op::Extract(lane), ..) => self.ins().extractlane(a, lane),
            (Op::Any, ..) => self.ins().vany_true(a),
            (Op::All, ..) => self.ins().vall_true(a),
            (Op::MaskBits, ..) => {
                let mut bits = self.ins().vhigh_bits(types::I32, a);
                if from.bytes() < 16 {
                    bits = self.ins().band_imm_u(bits, (1 << from.lanes) - 1);
                }
                self.ins().uextend(ty, bits)
            }
            (Op::FConvert, Elem::F32, _) => self.ins().fvpromote_low(a),
            (Op::FConvert, ..) => self.ins().fvdemote(a),
            (Op::SToF, Elem::I32, Elem::F64) => {
                let long = self.ins().swiden_low(a);
                self.ins().fcvt_from_sint(ty, long)
            }
            (Op::UToF, Elem::I32, Elem::F64) => {
                let long = self.ins().uwiden_low(a);
                self.ins().fcvt_from_uint(ty, long)
            }
            (Op::FToSInRange, Elem::F32, _) if IS_X86 => self.ins().x86_cvtt2dq(ty, a),
            (Op::FToSInRange, Elem::F64, _) => {
                let long = match IS_X86 {
                    true => self.ins().x86_cvtt2dq(types::I64X2, a),
                    false => self.ins().fcvt_to_sint_sat(types::I64X2, a),
                };
                let zero = self.vconst(types::I64X2, [0; 16]);
                self.ins().snarrow(long, zero)
            }
            _ => return None,
        })
    }

    /// A vector of `scalar`'s type that starts with it.
    pub fn first_lane(&mut self, scalar: clif::Value) -> clif::Value {
        let lane = self.out.func.dfg.value_type(scalar);
        let word = if lane.bits() < 32 { self.ins().uextend(types::I32, scalar) } else { scalar };
        let words = vector_type(self.out.func.dfg.value_type(word));
        let vector = self.ins().scalar_to_vector(words, word);
        self.cast(vector_type(lane), vector)
    }

    fn build(&mut self, ty: clif::Type, lanes: &[Value]) -> clif::Value {
        let first = self.get(lanes[0]);
        let mut vector = self.first_lane(first);
        for (&lane, index) in lanes.iter().zip(0u8..).skip(1) {
            if self.func[lane].op != Op::Undef {
                let scalar = self.get(lane);
                vector = self.ins().insertlane(vector, scalar, index);
            }
        }
        self.cast(ty, vector)
    }

    fn widen(&mut self, signed: bool, narrow: Value) -> clif::Value {
        let (source, is_high) = self.half_of_register(narrow);
        let source = self.get(source);
        self.widen_half(signed, is_high, source)
    }

    /// The register of which `value` is a half, and whether it is the upper one.
    fn half_of_register(&self, value: Value) -> (Value, bool) {
        if let Inst { op: Op::Shuffle(list), ty, ref args, .. } = self.func[value]
            && (ty.bytes(), self.func[args[0]].ty.bytes()) == (8, 16)
            && self.func.list(list).iter().copied().eq(u64::from(ty.lanes)..u64::from(ty.lanes) * 2)
        {
            return (args[0], true);
        }
        (value, false)
    }

    fn widen_half(&mut self, signed: bool, is_high: bool, a: clif::Value) -> clif::Value {
        match (signed, is_high) {
            (true, false) => self.ins().swiden_low(a),
            (true, true) => self.ins().swiden_high(a),
            (false, false) => self.ins().uwiden_low(a),
            (false, true) => self.ins().uwiden_high(a),
        }
    }

    /// Of 32-bit lanes, in the shape that Cranelift knows as a widening multiplication.
    fn multiply_high(&mut self, signed: bool, a: Value, b: Value) -> clif::Value {
        let (a, b) = (self.get(a), self.get(b));
        let [low, high] = [false, true].map(|is_high| {
            let [a, b] = [a, b].map(|arg| self.widen_half(signed, is_high, arg));
            self.ins().imul(a, b)
        });
        let odd_words = std::array::from_fn(|byte| (byte / 4 * 8 + 4 + byte % 4) as u8);
        self.shuffle_bytes(types::I32X4, low, high, odd_words)
    }

    fn blend(&mut self, ty: clif::Type, args: &[Value]) -> clif::Value {
        let view = match ty.lane_bits() {
            _ if !self.cpu.blends => ty,
            ..32 => types::I8X16,
            _ => ty.as_int(),
        };
        let [mask, a, b] = [args[0], args[1], args[2]].map(|arg| {
            let arg = self.get(arg);
            self.cast(view, arg)
        });
        let blended = match self.cpu.blends {
            true => self.ins().blendv(mask, a, b),
            false => self.ins().bitselect(mask, a, b),
        };
        self.cast(ty, blended)
    }
}

//! Conversions between types.

use super::super::machine::{Arg, Reg};
use super::super::registers::{GENERAL, MASK, VECTOR};
use super::builder::Off;
use super::float::{by_float, predicate};
use super::{Selector, Shape, by_lane, by_word, class, lane_size, size};
use crate::ir::{Elem, Inst, Op, Type, Value};
use iced_x86::Mnemonic::{self, *};

/// Picks among the forms for integer lanes of 1 and 2, 1 and 4, 1 and 8, 2 and 4, 2 and 8, and 4
/// and 8 bytes.
fn by_pair(narrow: Type, wide: Type, forms: [Mnemonic; 6]) -> Mnemonic {
    let first = [0, 2, 3][lane_size(narrow).ilog2() as usize];
    forms[first + lane_size(wide).ilog2() as usize - 1]
}

pub fn narrowing(from: Type, to: Type) -> Mnemonic {
    by_pair(to, from, [Vpmovwb, Vpmovdb, Vpmovqb, Vpmovdw, Vpmovqw, Vpmovqd])
}

/// Picks among the forms from 4 bytes to 4, 4 to 8, 8 to 4 and 8 to 8.
fn by_words(from: Type, to: Type, forms: [Mnemonic; 4]) -> Mnemonic {
    forms[2 * usize::from(lane_size(from) == 8) + usize::from(lane_size(to) == 8)]
}

const TO_SIGNED: [Mnemonic; 4] = [Vcvttps2dq, Vcvttps2qq, Vcvttpd2dq, Vcvttpd2qq];

impl Selector<'_> {
    pub fn convert(&mut self, inst: &Inst) -> Reg {
        let (a, to) = (inst.args[0], inst.ty);
        let from = self.ty(a);
        match inst.op {
            Op::Bitcast if self.folds_load(a) => {
                let memory = self.in_memory(a);
                self.load(to, memory)
            }
            Op::Bitcast => {
                let a = self.reg(a);
                self.transfer(a, to)
            }
            Op::FConvert => self.convert_float(inst),
            _ if !to.is_vector() => self.convert_scalar(inst),
            Op::ZExt if class(from) == MASK => {
                let (mask, one) = (self.reg(a), self.repeated(to, 1));
                self.zero_unless(to, mask, one.into())
            }
            Op::SExt if class(from) == MASK => {
                let mask = self.reg(a);
                self.op(by_lane(to, [Vpmovm2b, Vpmovm2w, Vpmovm2d, Vpmovm2q]), to, &[mask.into()])
            }
            Op::ZExt | Op::SExt => {
                let forms = if inst.op == Op::ZExt {
                    [Vpmovzxbw, Vpmovzxbd, Vpmovzxbq, Vpmovzxwd, Vpmovzxwq, Vpmovzxdq]
                } else {
                    [Vpmovsxbw, Vpmovsxbd, Vpmovsxbq, Vpmovsxwd, Vpmovsxwq, Vpmovsxdq]
                };
                self.convert_lanes(by_pair(from, to, forms), inst)
            }
            Op::Narrow => self.narrow(a, to),
            Op::SToF => {
                let forms = [Vcvtdq2ps, Vcvtdq2pd, Vcvtqq2ps, Vcvtqq2pd];
                self.convert_lanes(by_words(from, to, forms), inst)
            }
            Op::UToF => {
                let forms = [Vcvtudq2ps, Vcvtudq2pd, Vcvtuqq2ps, Vcvtuqq2pd];
                self.convert_lanes(by_words(from, to, forms), inst)
            }
            Op::FToSInRange => self.convert_lanes(by_words(from, to, TO_SIGNED), inst),
            Op::FToS => self.saturate_signed(a, to),
            _ => {
                // The maximum turns NaN into 0, and what is too large converts to all ones.
                let (a, zero) = (self.reg(a), self.zero_vector(size(from)));
                let positive = self.binary(by_word(from, [Vmaxps, Vmaxpd]), a, zero);
                let forms = [Vcvttps2udq, Vcvttps2uqq, Vcvttpd2udq, Vcvttpd2uqq];
                self.op(by_words(from, to, forms), to, &[positive.into()])
            }
        }
    }

    /// The same low bits, in the class of register that holds `to`.
    pub fn transfer(&mut self, from: Reg, to: impl std::convert::Into<Shape>) -> Reg {
        let Shape(class, bytes) = to.into();
        if from.name.class() == class {
            return from.sized(bytes);
        }
        let (mnemonic, word) = if bytes == 8 { (Vmovq, 8) } else { (Vmovd, 4) };
        self.op(mnemonic, Shape(class, word), &[from.sized(word).into()]).sized(bytes)
    }

    fn convert_lanes(&mut self, mnemonic: Mnemonic, inst: &Inst) -> Reg {
        let a = inst.args[0];
        let fills_register = size(inst.ty).max(size(self.ty(a))) >= 16;
        let a = if fills_register { self.exact_source(a) } else { self.reg(a).into() };
        self.op(mnemonic, inst.ty, &[a])
    }

    fn narrow(&mut self, a: Value, to: Type) -> Reg {
        let (from, a) = (self.ty(a), self.reg(a));
        if self.cpu.avx512 {
            return self.op(narrowing(from, to), to, &[a.into()]);
        }
        let stride = lane_size(from) / lane_size(to);
        let low_parts: Vec<_> = (0..to.lanes).map(|lane| u64::from(lane * stride)).collect();
        self.shuffle_lanes(to.with_lanes(to.lanes * stride), [a, a], &low_parts)
    }

    fn convert_float(&mut self, inst: &Inst) -> Reg {
        let (a, to) = (inst.args[0], inst.ty);
        match (lane_size(self.ty(a)), lane_size(to)) {
            (2, _) if to.is_vector() => self.convert_lanes(Vcvtph2ps, inst),
            (2, _) => {
                let half = self.reg(a);
                let half = self.transfer(half, Shape(VECTOR, 2));
                self.op(Vcvtph2ps, to, &[half.into()])
            }
            (_, 2) => {
                const TO_NEAREST: Arg = Arg::Imm(0);
                let a = self.reg(a);
                let half = self.op(Vcvtps2ph, Shape(VECTOR, size(to)), &[a.into(), TO_NEAREST]);
                self.transfer(half, to)
            }
            _ => {
                let mnemonic = by_float(to, [Vcvtpd2ps, Vcvtps2pd, Vcvtsd2ss, Vcvtss2sd]);
                if to.is_vector() {
                    self.convert_lanes(mnemonic, inst)
                } else {
                    self.float_unary(mnemonic, inst, None)
                }
            }
        }
    }

    /// The instruction gives the least integer for NaN and for all that is out of range.
    fn saturate_signed(&mut self, a: Value, to: Type) -> Reg {
        let (from, a) = (self.ty(a), self.reg(a));
        let limit = 2_f64.powi(to.elem.bits() as i32 - 1);
        let limit =
            if lane_size(from) == 8 { limit.to_bits() } else { (limit as f32).to_bits().into() };
        let limit = self.repeated(from, limit);
        let too_large = self.float_test(from, a, limit.into(), predicate::GREATER_OR_EQUAL);
        let ordered = self.float_test(from, a, a.into(), predicate::UNORDERED ^ predicate::INVERT);
        let whole = self.op(by_words(from, to, TO_SIGNED), to, &[a.into()]);
        if self.cpu.avx512 {
            self.mask_last(whole, ordered, Off::Zeroed);
            let greatest = self.repeated(to, to.elem.ones() >> 1);
            return self.blend(to, too_large, whole, greatest.into());
        }
        let whole = self.binary(Vpxor, whole, too_large);
        self.binary(Vpand, whole, ordered)
    }

    fn convert_scalar(&mut self, inst: &Inst) -> Reg {
        let (a, to) = (inst.args[0], inst.ty);
        let forms = match inst.op {
            Op::Narrow => return self.reg(a),
            Op::ZExt | Op::SExt => return self.extend_scalar(a, to.elem, inst.op == Op::SExt),
            Op::SToF => [Vcvtsi2ss, Vcvtsi2sd],
            Op::UToF => [Vcvtusi2ss, Vcvtusi2sd],
            _ => return self.unary(by_word(self.ty(a), [Vcvttss2si, Vcvttsd2si]), inst),
        };
        let (upper_lanes, a) = (self.zero_vector(size(to)), self.source(a));
        self.binary(by_word(to, forms), upper_lanes, a)
    }

    pub fn extend_scalar(&mut self, value: Value, to: Elem, signed: bool) -> Reg {
        let from = self.ty(value).elem;
        let result = Shape(GENERAL, if signed && to == Elem::I64 { 8 } else { 4 });
        let mnemonic = match (from, signed) {
            (Elem::Bool, false) => return self.reg(value),
            (Elem::Bool, true) => {
                let bit = self.reg(value).sized(result.1);
                return self.update(Neg, bit, &[]);
            }
            (Elem::I32, false) if self.has_clear_top(value) && !self.folds_load(value) => {
                return self.reg(value);
            }
            (Elem::I32, false) => Mov,
            (Elem::I32, true) => Movsxd,
            (_, false) => Movzx,
            (_, true) => Movsx,
        };
        let value = self.source(value);
        self.op(mnemonic, result, &[value])
    }

    /// Whether an `I32` comes from a 32-bit instruction, which clears the upper half.
    fn has_clear_top(&self, value: Value) -> bool {
        use Op::*;
        let op = self.func[value].op;
        matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | ShrS | ShrU | Rotl | Select | Load(_))
            || matches!(op, ZExt | SExt | DivS | DivU | RemS | RemU | Extract(_))
    }
}

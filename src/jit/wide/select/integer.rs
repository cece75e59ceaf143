//! Arithmetic on integer vectors.

use super::super::machine::{Arg, Reg};
use super::super::registers::VECTOR;
use super::{Selector, Shape, by_lane, by_word, lane_size, size};
use crate::ir::{Elem, Inst, Op, Type, Value};
use iced_x86::Mnemonic::{self, *};

/// `vpshufd`'s order that copies each odd lane to the even one below it.
const ODD_LANES: i64 = 0b11_11_01_01;

impl Selector<'_> {
    pub fn integer(&mut self, inst: &Inst) -> Reg {
        let ty = inst.ty;
        let forms = match (inst.op, ty.elem) {
            (Op::Add | Op::PtrAdd, _) => [Vpaddb, Vpaddw, Vpaddd, Vpaddq],
            (Op::MinS, _) => [Vpminsb, Vpminsw, Vpminsd, Vpminsq],
            (Op::MinU, _) => [Vpminub, Vpminuw, Vpminud, Vpminuq],
            (Op::MaxS, _) => [Vpmaxsb, Vpmaxsw, Vpmaxsd, Vpmaxsq],
            (Op::MaxU, _) => [Vpmaxub, Vpmaxuw, Vpmaxud, Vpmaxuq],
            (Op::Mul, Elem::I8) => return self.multiply_bytes(inst),
            (Op::Mul, Elem::I64) => return self.multiply_longs(inst),
            (Op::Mul, _) => [INVALID, Vpmullw, Vpmulld, INVALID],
            (Op::MulHiS, Elem::I16) => [Vpmulhw; 4],
            (Op::MulHiU, Elem::I16) => [Vpmulhuw; 4],
            (Op::MulHiS, _) => return self.multiply_high(Vpmuldq, inst),
            (Op::MulHiU, _) => return self.multiply_high(Vpmuludq, inst),
            (Op::Sub, _) => {
                let mnemonic = by_lane(ty, [Vpsubb, Vpsubw, Vpsubd, Vpsubq]);
                return self.apply(mnemonic, (inst.args[0], inst.args[1]));
            }
            (Op::Abs, _) => return self.unary(by_lane(ty, [Vpabsb, Vpabsw, Vpabsd, Vpabsq]), inst),
            (Op::Clz, _) => return self.unary(by_word(ty, [Vplzcntd, Vplzcntq]), inst),
            (Op::Popcount, _) => {
                return self.unary(by_lane(ty, [Vpopcntb, Vpopcntw, Vpopcntd, Vpopcntq]), inst);
            }
            (Op::Shl | Op::ShrS | Op::ShrU, _) => return self.shift(inst),
            (Op::Rotl, _) => return self.rotate(inst),
            (op, _) => unreachable!("{op:?} is not selected"),
        };
        self.apply(by_lane(ty, forms), self.commuted(inst))
    }

    fn by_immediate(&mut self, mnemonic: Mnemonic, a: Reg, count: i64) -> Reg {
        self.binary(mnemonic, a, Arg::Imm(count))
    }

    /// Multiplies the even bytes and the odd ones apart, as 16-bit lanes.
    fn multiply_bytes(&mut self, inst: &Inst) -> Reg {
        let pairs = Type { elem: Elem::I16, lanes: inst.ty.lanes / 2 };
        let (a, b) = (self.reg(inst.args[0]), self.reg(inst.args[1]));
        let even = self.binary(Vpmullw, a, b);
        let even = self.bitwise_constant(Op::And, pairs, even, 0x00ff);
        let a = self.by_immediate(Vpsrlw, a, 8);
        let b = self.bitwise_constant(Op::And, pairs, b, 0xff00);
        let odd = self.binary(Vpmullw, a, b);
        self.bitwise(Op::Or, pairs, even, odd.into())
    }

    /// Whether every 64-bit lane is its low half extended, with a sign and without.
    fn fits_half(&self, value: Value) -> (bool, bool) {
        let inst = &self.func[value];
        let constant = |at: usize| self.known_bits(inst.args[at]);
        match inst.op {
            Op::SExt => (true, false),
            Op::ZExt => (lane_size(self.ty(inst.args[0])) < 4, true),
            Op::Const(bits) => (i32::try_from(bits as i64).is_ok(), u32::try_from(bits).is_ok()),
            Op::And => (false, constant(1).is_some_and(|bits| bits >> 32 == 0)),
            Op::ShrU => (false, constant(1).is_some_and(|count| count % 64 >= 32)),
            Op::Splat if self.func[inst.args[0]].ty == Type::I64 => self.fits_half(inst.args[0]),
            _ => (false, false),
        }
    }

    fn multiply_longs(&mut self, inst: &Inst) -> Reg {
        let (a, b) = self.commuted(inst);
        let ((a_signed, a_unsigned), (b_signed, b_unsigned)) =
            (self.fits_half(a), self.fits_half(b));
        if a_unsigned && b_unsigned {
            return self.apply(Vpmuludq, (a, b));
        } else if a_signed && b_signed {
            return self.apply(Vpmuldq, (a, b));
        } else if self.cpu.avx512 {
            return self.apply(Vpmullq, (a, b));
        }
        let (a, b) = (self.reg(a), self.reg(b));
        let mut product = self.binary(Vpmuludq, a, b);
        for (whole, other, is_short) in [(a, b, a_unsigned), (b, a, b_unsigned)] {
            if !is_short {
                let high = self.by_immediate(Vpsrlq, whole, 32);
                let cross = self.binary(Vpmuludq, high, other);
                let cross = self.by_immediate(Vpsllq, cross, 32);
                product = self.binary(Vpaddq, product, cross);
            }
        }
        product
    }

    /// `widening` multiplies the even 32-bit lanes.
    fn multiply_high(&mut self, widening: Mnemonic, inst: &Inst) -> Reg {
        let (a, b) = self.commuted(inst);
        let b_is_uniform = matches!(self.func[b].op, Op::Const(_) | Op::Splat);
        let (a, b) = (self.reg(a), self.reg(b));
        let even = self.binary(widening, a, b);
        let a = self.by_immediate(Vpshufd, a, ODD_LANES);
        let b = if b_is_uniform { b } else { self.by_immediate(Vpshufd, b, ODD_LANES) };
        let odd = self.binary(widening, a, b);
        let count = u64::from(inst.ty.lanes);
        let highs: Vec<_> = (0..count).map(|lane| (lane | 1) + lane % 2 * count).collect();
        self.shuffle_lanes(inst.ty, [even, odd], &highs)
    }

    fn shift(&mut self, inst: &Inst) -> Reg {
        let (ty, count) = (inst.ty, inst.args[1]);
        let last_bit = u64::from(ty.elem.bits() - 1);
        let (uniform, varying) = match inst.op {
            Op::Shl => ([Vpsllw, Vpsllw, Vpslld, Vpsllq], [INVALID, Vpsllvw, Vpsllvd, Vpsllvq]),
            Op::ShrU => ([Vpsrlw, Vpsrlw, Vpsrld, Vpsrlq], [INVALID, Vpsrlvw, Vpsrlvd, Vpsrlvq]),
            _ => ([Vpsrlw, Vpsraw, Vpsrad, Vpsraq], [INVALID, Vpsravw, Vpsravd, Vpsravq]),
        };
        let a = self.reg(inst.args[0]);
        if let Some(count) = self.func.as_const(count) {
            return self.shift_by_constant(inst, by_lane(ty, uniform), a, count & last_bit);
        }
        let count = if self.is_at_most(count, last_bit) {
            self.reg(count)
        } else {
            let count = self.reg(count);
            self.bitwise_constant(Op::And, ty, count, last_bit)
        };
        if self.cpu.avx512 || lane_size(ty) >= 4 {
            return self.binary(by_lane(ty, varying), a, count);
        }
        // The count is a splat.
        let count = self.op(Vpmovzxwq, Shape(VECTOR, 16), &[count.sized(16).into()]);
        self.binary(by_lane(ty, uniform), a, count)
    }

    fn is_at_most(&self, value: Value, limit: u64) -> bool {
        let inst = &self.func[value];
        match inst.op {
            Op::Const(bits) => bits <= limit,
            Op::Lanes(list) => self.func.list(list).iter().all(|&bits| bits <= limit),
            Op::Splat => self.is_at_most(inst.args[0], limit),
            Op::And | Op::MinU => self.known_bits(inst.args[1]).is_some_and(|bits| bits <= limit),
            _ => false,
        }
    }

    fn shift_by_constant(&mut self, inst: &Inst, mnemonic: Mnemonic, a: Reg, count: u64) -> Reg {
        let ty = inst.ty;
        let lacks_signed = lane_size(ty) == 1 || mnemonic == Vpsraq && !self.cpu.avx512;
        let mnemonic = if lacks_signed && mnemonic == Vpsraq { Vpsrlq } else { mnemonic };
        let mut result = self.by_immediate(mnemonic, a, count as i64);
        if lane_size(ty) == 1 {
            let own_bits = if inst.op == Op::Shl { 0xff << count } else { 0xff >> count };
            result = self.bitwise_constant(Op::And, ty, result, own_bits & 0xff);
        }
        if inst.op == Op::ShrS && lacks_signed {
            // Flipping the shifted sign and subtracting it spreads it upwards.
            let sign = 1 << (u64::from(ty.elem.bits() - 1) - count);
            result = self.bitwise_constant(Op::Xor, ty, result, sign);
            let sign = self.repeated(ty, sign);
            result = self.binary(by_word(ty, [Vpsubb, Vpsubq]), result, sign);
        }
        result
    }

    fn rotate(&mut self, inst: &Inst) -> Reg {
        let ty = inst.ty;
        let Some(count) = self.func.as_const(inst.args[1]) else {
            return self.apply(by_word(ty, [Vprolvd, Vprolvq]), (inst.args[0], inst.args[1]));
        };
        let count = (count % u64::from(ty.elem.bits())) as u8;
        if self.can_broadcast(ty) {
            let a = self.source(inst.args[0]);
            return self.op(by_word(ty, [Vprold, Vprolq]), ty, &[a, Arg::Imm(count.into())]);
        }
        let lane = lane_size(ty);
        let from = |byte: u8| u64::from(byte - byte % lane + (byte + lane - count / 8) % lane);
        let bytes: Vec<_> = (0..size(ty)).map(from).collect();
        let a = self.reg(inst.args[0]);
        self.shuffle_lanes(Type::I8.with_lanes(size(ty)), [a, a], &bytes)
    }
}

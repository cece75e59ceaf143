//! Integer operations in terms of simpler ones.

use super::Legaliser;
use crate::ir::{Args, Elem, Inst, IntCmp, Op, Value};

const LOW_HALF: i64 = 0xffff_ffff;

impl Legaliser<'_> {
    pub(super) fn expand_integer(&mut self, inst: &Inst) -> Option<Value> {
        use Op::*;
        let Inst { op, ty, ref args, .. } = *inst;
        let (a, b) = (*args.first()?, *args.last()?);
        let bits = self.ty(a).elem.bits();
        let is_small = bits < 32;
        Some(match op {
            PtrAdd => self.binary(Add, a, b),
            MinS | MinU | MaxS | MaxU => {
                let cmp = if matches!(op, MinS | MaxS) { IntCmp::LtS } else { IntCmp::LtU };
                let less = self.icmp(cmp, a, b);
                if matches!(op, MinS | MinU) {
                    self.select(less, a, b)
                } else {
                    self.select(less, b, a)
                }
            }
            Abs => {
                let negative = self.icmp_const(IntCmp::LtS, a, 0);
                let negated = self.negate(a);
                self.select(negative, negated, a)
            }
            Rotl => self.rotate(a, b),
            Ctz => {
                let (less, inverse) = (self.binary_const(Add, a, -1), self.not(a));
                let below = self.binary(And, less, inverse);
                if is_small || self.has(Popcount, ty, &[ty]) {
                    return Some(self.unary(Popcount, below));
                }
                let (width, above) = (self.out.int(ty, bits.into()), self.unary(Clz, below));
                self.binary(Sub, width, above)
            }
            Popcount => self.popcount(a),
            ICmp(cmp) if ty.is_vector() => self.compare_vectors(cmp, a, b)?,
            Shl | ShrS | ShrU if ty.is_vector() => self.shift_vector(op, a, b)?,
            Add | Sub | And | Or | Xor if ty.is_vector() => return None,
            Add | Sub | And | Or | Xor | Mul | MulHiS | MulHiU | Shl | ShrS | ShrU | Clz
            | ICmp(_)
                if is_small =>
            {
                self.promote(op, args)
            }
            Clz => self.leading_zeros(a),
            // Two scalar multiplications cost less than putting the product together.
            Mul | MulHiS | MulHiU if bits == 64 && ty.lanes == 2 => return None,
            Mul if bits == 64 && ty.is_vector() => self.multiply_long(a, b)?,
            MulHiU => self.multiply_high(a, b),
            MulHiS => {
                let mut high = self.binary(MulHiU, a, b);
                for (sign, other) in [(a, b), (b, a)] {
                    let negative = self.icmp_const(IntCmp::LtS, sign, 0);
                    let excess = self.keep_if(negative, other);
                    high = self.binary(Sub, high, excess);
                }
                high
            }
            _ => return None,
        })
    }

    /// Does 8-bit or 16-bit work in wider lanes.
    fn promote(&mut self, op: Op, args: &[Value]) -> Value {
        use Op::*;
        let ty = self.ty(args[0]);
        let bits = i64::from(ty.elem.bits());
        let doubles = ty.is_vector() && op != Clz;
        let wider = if doubles { Elem::int(ty.elem.bits() * 2) } else { Elem::I32 };
        let signed = matches!(op, MulHiS | ShrS | ICmp(IntCmp::LtS | IntCmp::LeS));
        let extend = if signed { SExt } else { ZExt };
        let args: Args = args.iter().map(|&arg| self.convert(extend, wider, arg)).collect();
        let (a, b) = (args[0], args[args.len() - 1]);
        let result = match op {
            ICmp(cmp) => return self.icmp(cmp, a, b),
            Shl | ShrS | ShrU => {
                let count = self.binary_const(And, b, bits - 1);
                self.binary(op, a, count)
            }
            MulHiS | MulHiU => {
                let product = self.binary(Mul, a, b);
                self.binary_const(ShrU, product, bits)
            }
            Clz => {
                let zeros = self.unary(Clz, a);
                self.binary_const(Sub, zeros, 32 - bits)
            }
            _ => self.binary(op, a, b),
        };
        self.convert(Narrow, ty.elem, result)
    }

    fn compare_vectors(&mut self, cmp: IntCmp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let opposite = match cmp {
            IntCmp::Eq | IntCmp::LtS => return None,
            IntCmp::LtU => {
                let sign = 1 << (ty.elem.bits() - 1);
                let [a, b] = [a, b].map(|arg| match self.as_const(arg) {
                    Some(bits) => self.out.func.constant(ty, bits ^ sign),
                    None => self.binary_const(Op::Xor, arg, sign as i64),
                });
                return Some(self.icmp(IntCmp::LtS, a, b));
            }
            IntCmp::LeU if self.has(Op::MinU, ty, &[ty, ty]) => {
                let least = self.binary(Op::MinU, a, b);
                return Some(self.icmp(IntCmp::Eq, least, a));
            }
            IntCmp::Ne => IntCmp::Eq,
            IntCmp::LeS => IntCmp::LtS,
            IntCmp::LeU => IntCmp::LtU,
        };
        let fails = self.icmp(opposite, b, a);
        Some(self.not(fails))
    }

    fn rotate(&mut self, a: Value, count: Value) -> Value {
        let ty = self.ty(a);
        let size = u64::from(ty.elem.bytes());
        let back = match (self.as_const(count), self.uniform(count)) {
            (Some(bits), _) if ty.is_vector() && bits % 8 == 0 => {
                let from = |byte: u64| byte - byte % size + byte.wrapping_sub(bits / 8) % size;
                let list: Vec<u64> = (0..ty.bytes().into()).map(from).collect();
                let bytes = self.view(Elem::I8, a);
                let moved = self.shuffle(bytes, bytes, &list);
                return self.bitcast(ty, moved);
            }
            (Some(bits), _) => self.out.func.constant(ty, bits.wrapping_neg() % (size * 8)),
            (None, Some(scalar)) => {
                let back = self.negate(scalar);
                self.splat(ty.lanes, back)
            }
            (None, None) => self.negate(count),
        };
        let (high, low) = (self.binary(Op::Shl, a, count), self.binary(Op::ShrU, a, back));
        self.binary(Op::Or, high, low)
    }

    fn shift_vector(&mut self, op: Op, a: Value, count: Value) -> Option<Value> {
        let ty = self.ty(a);
        let bits = ty.elem.bits();
        let constant = self.as_const(count).map(|count| count % u64::from(bits));
        let words = ty.with_elem(Elem::I32);
        let is_cheap_unsigned = match bits {
            8 => constant.is_some(),
            64 => self.target.selects(self.out.func, &self.candidate(Op::ShrU, ty, &[a, count])),
            _ => false,
        };
        if op == Op::ShrS && is_cheap_unsigned {
            // Flipping the sign bit where it lands, and taking it away again, extends it.
            let sign = self.out.func.constant(ty, 1 << (bits - 1) >> constant.unwrap_or(0));
            let sign = if constant.is_some() { sign } else { self.binary(Op::ShrU, sign, count) };
            let shifted = self.binary(Op::ShrU, a, count);
            let flipped = self.binary(Op::Xor, shifted, sign);
            return Some(self.binary(Op::Sub, flipped, sign));
        }
        Some(match constant {
            Some(count) if bits == 8 => {
                let pairs = self.view(Elem::I16, a);
                let shifted = self.binary_const(op, pairs, count as i64);
                let shifted = self.bitcast(ty, shifted);
                let kept = if op == Op::Shl { 0xff << count } else { 0xff >> count };
                self.binary_const(Op::And, shifted, kept)
            }
            _ if bits < 32 && self.has(op, words, &[words, words]) => self.promote(op, &[a, count]),
            Some(_) => return None,
            None if bits < 32 => {
                let stage = |a, step: u32| {
                    let bit = self.binary_const(Op::And, count, 1 << step);
                    let stays = self.icmp_const(IntCmp::Eq, bit, 0);
                    let moved = self.binary_const(op, a, 1 << step);
                    self.select(stays, a, moved)
                };
                (0..bits.ilog2()).fold(a, stage)
            }
            None if bits == 32 && op == Op::Shl => {
                // Makes the float -2^count, which unlike 2^count is always in range.
                let count = self.binary_const(Op::And, count, 31);
                let exponent = self.binary_const(Op::Shl, count, 23);
                let power = self.binary_const(Op::Add, exponent, (-1f32).to_bits().into());
                let power = self.view(Elem::F32, power);
                let power = self.convert(Op::FToSInRange, Elem::I32, power);
                let negated = self.negate(a);
                self.binary(Op::Mul, negated, power)
            }
            None => return None,
        })
    }

    fn popcount(&mut self, a: Value) -> Value {
        use Op::*;
        let ty = self.ty(a);
        let bytes = ty.with_elem(Elem::I8).with_lanes(ty.bytes() as u8);
        let mut counts = if ty.is_vector() && ty != bytes && self.has(Popcount, bytes, &[bytes]) {
            let bytes = self.bitcast(bytes, a);
            let counts = self.unary(Popcount, bytes);
            self.bitcast(ty, counts)
        } else {
            let stages = [(1, u64::MAX / 3), (2, u64::MAX / 5), (4, u64::MAX / 17)];
            stages.into_iter().fold(a, |counts, (shift, even)| {
                let odd = self.binary_const(ShrU, counts, shift);
                let [x, y] = [counts, odd].map(|half| self.binary_const(And, half, even as i64));
                self.binary(Add, x, y)
            })
        };
        for step in 0..ty.elem.bytes().ilog2() {
            let above = self.binary_const(ShrU, counts, 8 << step);
            counts = self.binary(Add, counts, above);
        }
        if ty.elem == Elem::I8 { counts } else { self.binary_const(And, counts, 0x7f) }
    }

    fn leading_zeros(&mut self, a: Value) -> Value {
        use Op::*;
        let ty = self.ty(a);
        if ty.elem == Elem::I64 {
            let words = self.view(Elem::I32, a);
            let zeros = self.unary(Clz, words);
            let [low, high] = self.halves_of(zeros, a);
            let goes_on = self.icmp_const(IntCmp::Eq, high, 32);
            let low = self.keep_if(goes_on, low);
            return self.binary(Add, high, low);
        }
        // The exponent of the nearest float tells, once a cleared bit stops any carry into it.
        let lower = self.binary_const(ShrU, a, 8);
        let lower = self.not(lower);
        let sparse = self.binary(And, a, lower);
        let float = self.convert(SToF, Elem::F32, sparse);
        let float = self.bits(float);
        let (top, exponent) = (self.out.int(ty, 127 + 31), self.binary_const(ShrU, float, 23));
        let zeros = self.binary(Sub, top, exponent);
        let zeros = self.binary_const(MaxS, zeros, 0);
        self.binary_const(MinS, zeros, 32)
    }

    /// The low and high words of each 64 bits of `a`, zero-extended, in the type of `like`.
    fn halves_of(&mut self, a: Value, like: Value) -> [Value; 2] {
        let a = self.bitcast(self.ty(like), a);
        [self.binary_const(Op::And, a, LOW_HALF), self.binary_const(Op::ShrU, a, 32)]
    }

    /// From products of zero-extended words, if the target selects those.
    fn multiply_long(&mut self, a: Value, b: Value) -> Option<Value> {
        let ([a_low, a_high], [b_low, b_high]) = (self.halves_of(a, a), self.halves_of(b, b));
        let of_words = self.candidate(Op::Mul, self.ty(a), &[a_low, b_high]);
        if !self.target.selects(self.out.func, &of_words) {
            return None;
        }
        let [low, x, y] = [[a_low, b_low], [a_low, b_high], [b_low, a_high]]
            .map(|pair| self.append(Op::Mul, of_words.ty, &pair));
        let middle = self.binary(Op::Add, x, y);
        let middle = self.binary_const(Op::Shl, middle, 32);
        Some(self.binary(Op::Add, low, middle))
    }

    fn multiply_high(&mut self, a: Value, b: Value) -> Value {
        use Op::*;
        let ty = self.ty(a);
        if ty.elem == Elem::I32 && !ty.is_vector() {
            let [a, b] = [a, b].map(|arg| self.convert(ZExt, Elem::I64, arg));
            let product = self.binary(Mul, a, b);
            let high = self.binary_const(ShrU, product, 32);
            return self.convert(Narrow, Elem::I32, high);
        }
        let long = self.view(Elem::I64, a);
        let ([a_low, a_high], [b_low, b_high]) = (self.halves_of(a, long), self.halves_of(b, long));
        let (low, high) = (self.binary(Mul, a_low, b_low), self.binary(Mul, a_high, b_high));
        let low = self.binary_const(ShrU, low, 32);
        if ty.elem == Elem::I32 {
            // `low` and `high` are the products of the even and the odd lanes.
            let odd = self.binary_const(And, high, !LOW_HALF);
            let both = self.binary(Or, low, odd);
            return self.bitcast(ty, both);
        }
        let (first, second) = (self.binary(Mul, a_high, b_low), self.binary(Mul, a_low, b_high));
        let first = self.binary(Add, first, low);
        let [first_low, first_high] = self.halves_of(first, a);
        let second = self.binary(Add, second, first_low);
        let second_high = self.binary_const(ShrU, second, 32);
        let carries = self.binary(Add, first_high, second_high);
        self.binary(Add, high, carries)
    }
}

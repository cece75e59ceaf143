//! Arithmetic, comparisons and conversions of scalars and vectors.

use super::call::Sign::{self, Signed, Unsigned};
use super::{Operand, Translator};
use crate::builtins::Ty;
use crate::frontend::spirv::Checked;
use crate::frontend::spirv::types::{Type, with_sign};
use crate::frontend::spirv::words::Instruction;
use crate::frontend::tree::Contraction;
use crate::ir::{self, Elem, FloatCmp, IntCmp, Op, Space, Value};
use rspirv::spirv::{Decoration, Op as Code};

/// The instructions that are one operation of the IR.
fn binary(code: Code) -> Option<Op> {
    use Code::*;
    Some(match code {
        IAdd => Op::Add,
        ISub => Op::Sub,
        IMul => Op::Mul,
        SDiv => Op::DivS,
        UDiv => Op::DivU,
        SRem => Op::RemS,
        UMod => Op::RemU,
        FDiv => Op::FDiv,
        BitwiseAnd | LogicalAnd => Op::And,
        BitwiseOr | LogicalOr => Op::Or,
        BitwiseXor | LogicalNotEqual => Op::Xor,
        _ => return None,
    })
}

/// The comparison, whether its operands are exchanged, and whether its result is negated.
fn comparison(code: Code) -> Option<(Op, bool, bool)> {
    use Code::*;
    let (int, float) = (Op::ICmp, Op::FCmp);
    Some(match code {
        IEqual => (int(IntCmp::Eq), false, false),
        INotEqual => (int(IntCmp::Ne), false, false),
        SLessThan | SGreaterThan => (int(IntCmp::LtS), code == SGreaterThan, false),
        ULessThan | UGreaterThan => (int(IntCmp::LtU), code == UGreaterThan, false),
        SLessThanEqual | SGreaterThanEqual => (int(IntCmp::LeS), code == SGreaterThanEqual, false),
        ULessThanEqual | UGreaterThanEqual => (int(IntCmp::LeU), code == UGreaterThanEqual, false),
        LogicalEqual => (Op::Xor, false, true),
        FOrdEqual => (float(FloatCmp::Eq), false, false),
        FUnordNotEqual => (float(FloatCmp::Ne), false, false),
        FOrdLessThan | FOrdGreaterThan => (float(FloatCmp::Lt), code == FOrdGreaterThan, false),
        FOrdLessThanEqual => (float(FloatCmp::Le), false, false),
        FOrdGreaterThanEqual => (float(FloatCmp::Le), true, false),
        FUnordLessThan | FUnordGreaterThan => (float(FloatCmp::Le), code == FUnordLessThan, true),
        FUnordLessThanEqual => (float(FloatCmp::Lt), true, true),
        FUnordGreaterThanEqual => (float(FloatCmp::Lt), false, true),
        Ordered | Unordered => (float(FloatCmp::Unordered), false, code == Ordered),
        _ => return None,
    })
}

/// The instructions that are a built-in function on the same operands.
fn built_in(code: Code) -> Option<&'static str> {
    use Code::*;
    Some(match code {
        FRem => "fmod",
        Dot => "dot",
        IsNan => "isnan",
        IsInf => "isinf",
        IsFinite => "isfinite",
        IsNormal => "isnormal",
        SignBitSet => "signbit",
        LessOrGreater | FOrdNotEqual => "islessgreater",
        BitCount => "popcount",
        BitReverse => "bit_reverse",
        BitFieldInsert => "bitfield_insert",
        BitFieldSExtract => "bitfield_extract_signed",
        BitFieldUExtract => "bitfield_extract_unsigned",
        _ => return None,
    })
}

/// The signs of a conversion's operand and result.
fn conversion(code: Code) -> Option<(Sign, Sign)> {
    use Code::*;
    Some(match code {
        SConvert | FConvert | ConvertFToS | ConvertSToF => (Signed, Signed),
        UConvert | ConvertFToU | ConvertUToF => (Unsigned, Unsigned),
        SatConvertSToU => (Signed, Unsigned),
        SatConvertUToS => (Unsigned, Signed),
        _ => return None,
    })
}

/// What a rounding mode adds to a built-in's name.
pub fn rounding_suffix(mode: u32) -> Checked<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize);
    suffix.copied().ok_or_else(|| format!("{mode} is not a rounding mode"))
}

impl Translator<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let value = self.compute(inst, ty)?;
        ty.number().map(|_| value)
    }

    fn compute(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        use Code::*;
        if let Some(op) = binary(inst.code) {
            let [a, b] = self.numbers(inst)?;
            return Ok(self.b.binary(op, a, b));
        } else if let Some((op, exchanged, negated)) = comparison(inst.code) {
            let [a, b] = self.numbers(inst)?;
            let truth = self.b.ty(a).with_elem(Elem::Bool);
            let result = self.b.inst(op, truth, &if exchanged { [b, a] } else { [a, b] });
            return Ok(if negated { self.b.not(result) } else { result });
        } else if let Some(name) = built_in(inst.code) {
            let result = self.call_with(name, inst.operands, Unsigned)?;
            return self.result(result, ty);
        } else if let Some(signs) = conversion(inst.code) {
            return self.conversion(inst, signs, ty);
        }
        Ok(match inst.code {
            FAdd | FSub => self.sum(inst)?,
            FMul | VectorTimesScalar => {
                let [a, mut b] = self.numbers(inst)?;
                if inst.code == VectorTimesScalar {
                    b = self.b.splat(self.b.ty(a).lanes, b);
                }
                let product = self.b.binary(Op::FMul, a, b);
                if !self.reader.annotations.has(inst.id, Decoration::NoContraction) {
                    self.products.insert(product, self.b.block);
                }
                product
            }
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                let [a, count] = self.numbers(inst)?;
                let count = self.b.resize(self.b.ty(a).elem, false, count);
                let op = match inst.code {
                    ShiftLeftLogical => Op::Shl,
                    ShiftRightLogical => Op::ShrU,
                    _ => Op::ShrS,
                };
                self.b.binary(op, a, count)
            }
            SNegate | FNegate | Not | LogicalNot => {
                let [a] = self.numbers(inst)?;
                let zero = self.b.int(self.b.ty(a), 0);
                match inst.code {
                    SNegate => self.b.binary(Op::Sub, zero, a),
                    FNegate => self.b.unary(Op::FNeg, a),
                    _ => self.b.not(a),
                }
            }
            FUnordEqual => {
                let differs = self.compute(&Instruction { code: FOrdNotEqual, ..*inst }, ty)?;
                self.b.not(differs)
            }
            Any | All => {
                let mut mask = self.operand(inst.word(0)?)?;
                if mask.ty.number()?.1 == 3 {
                    mask.value = self.b.shuffle(mask.value, mask.value, &[0, 1, 2, 2]);
                }
                let op = if inst.code == Any { Op::Any } else { Op::All };
                self.b.inst(op, ir::Type::BOOL, &[mask.value])
            }
            SMod | FMod => self.modulo(inst, ty)?,
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.dot(inst, ty)?,
            _ => refuse!("it is not supported here"),
        })
    }

    /// Whether a sum is fused with a product depends on the kernel that runs it.
    fn sum(&mut self, inst: &Instruction) -> Checked<Value> {
        let ([a, b], subtracts) = (self.numbers(inst)?, inst.code == Code::FSub);
        let is_product = |value| self.products.get(value) == Some(&self.b.block);
        let product = [a, b].iter().position(is_product);
        let product =
            product.filter(|_| !self.reader.annotations.has(inst.id, Decoration::NoContraction));
        let operands = product.map(|side| {
            let factors = &self.b.func[[a, b][side]].args;
            let mut operands = [factors[0], factors[1], [b, a][side]];
            if subtracts {
                let negated = &mut operands[if side == 0 { 2 } else { 0 }];
                *negated = self.b.unary(Op::FNeg, *negated);
            }
            operands
        });
        let sum = self.b.binary(if subtracts { Op::FSub } else { Op::FAdd }, a, b);
        self.contractions.extend(operands.map(|operands| Contraction { sum, operands }));
        Ok(sum)
    }

    /// The remainder with the sign of the divisor.
    fn modulo(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let is_float = inst.code == Code::FMod;
        let code = if is_float { Code::FRem } else { Code::SRem };
        let (rest, [_, divisor]) =
            (self.compute(&Instruction { code, ..*inst }, ty)?, self.numbers(inst)?);
        let zero = self.b.int(self.b.ty(rest), 0);
        let (less, differs, add) = match is_float {
            true => (Op::FCmp(FloatCmp::Lt), Op::FCmp(FloatCmp::Ne), Op::FAdd),
            false => (Op::ICmp(IntCmp::LtS), Op::ICmp(IntCmp::Ne), Op::Add),
        };
        let truth = self.b.ty(rest).with_elem(Elem::Bool);
        let [is_left, is_below, divisor_is_below] =
            [(differs, rest), (less, rest), (less, divisor)]
                .map(|(op, value)| self.b.inst(op, truth, &[value, zero]));
        let signs_differ = self.b.binary(Op::Xor, is_below, divisor_is_below);
        let (is_wrong, moved) =
            (self.b.binary(Op::And, is_left, signs_differ), self.b.binary(add, rest, divisor));
        Ok(self.b.select(is_wrong, moved, rest))
    }

    fn conversion(&mut self, inst: &Instruction, signs: (Sign, Sign), ty: Type) -> Checked<Value> {
        let (from, (scalar, width)) = (self.typed(inst.word(0)?, signs.0)?, ty.number()?);
        let to = Ty::Number(with_sign(scalar, signs.1 == Signed), width);
        let notes = &self.reader.annotations;
        let saturates = signs.0 != signs.1 || notes.has(inst.id, Decoration::SaturatedConversion);
        let rounding = notes.number(inst.id, Decoration::FPRoundingMode);
        let rounding = rounding.map_or(Ok(""), rounding_suffix)?;
        if !saturates && rounding.is_empty() {
            return self.convert(from, to);
        }
        let name = format!("convert_{to}{}{rounding}", if saturates { "_sat" } else { "" });
        Ok(self.call(&name, &[from])?.value)
    }

    fn dot(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        use Code::*;
        let (signs, packed_suffix) = match inst.code {
            SDot | SDotAccSat => ([Signed, Signed], "ss_int"),
            UDot | UDotAccSat => ([Unsigned, Unsigned], "uu_uint"),
            _ => ([Signed, Unsigned], "su_int"),
        };
        let mut args =
            vec![self.typed(inst.word(0)?, signs[0])?, self.typed(inst.word(1)?, signs[1])?];
        let mut name = "dot".to_owned();
        if matches!(inst.code, SDotAccSat | UDotAccSat | SUDotAccSat) {
            require!(ty.ir() == ir::Type::I32, "only sums of 32 bits are supported");
            args.push(self.typed(inst.word(2)?, signs[0])?);
            name += "_acc_sat";
        }
        if args[0].width() == 1 {
            name = format!("{name}_4x8packed_{packed_suffix}");
        }
        let result = self.call(&name, &args)?;
        self.result(result, ty)
    }

    /// The instructions that give a struct of a result's low and high parts.
    pub(super) fn with_overflow(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let (part, _) = self.reader.member(ty, 0)?;
        let [a, b] = [
            self.operand_of(inst.word(0)?, part)?.value,
            self.operand_of(inst.word(1)?, part)?.value,
        ];
        let elem = part.number()?.0.elem();
        let parts = match inst.code {
            Code::IAddCarry => {
                let sum = self.b.binary(Op::Add, a, b);
                let carries = self.b.icmp(IntCmp::LtU, sum, a);
                [sum, self.b.convert(Op::ZExt, elem, carries)]
            }
            Code::ISubBorrow => {
                let borrows = self.b.icmp(IntCmp::LtU, a, b);
                [self.b.binary(Op::Sub, a, b), self.b.convert(Op::ZExt, elem, borrows)]
            }
            Code::UMulExtended => [Op::Mul, Op::MulHiU].map(|op| self.b.binary(op, a, b)),
            _ => [Op::Mul, Op::MulHiS].map(|op| self.b.binary(op, a, b)),
        };
        self.aggregate(ty, &parts.map(|value| Operand { ty: part, value, home: Space::Private }))
    }
}

//! The instructions that a sub-group or a work-group runs together.

use super::Translator;
use super::call::Sign::{self, Signed, Unsigned};
use super::call::Typed;
use crate::builtins::{self, Ty};
use crate::frontend::spirv::Checked;
use crate::frontend::spirv::types::Type;
use crate::frontend::spirv::words::Instruction;
use crate::ir::{Op, Value};
use rspirv::spirv::{GroupOperation, Op as Code, Scope};

/// The built-in function that takes the same operands, without its prefix.
fn function(code: Code) -> Option<&'static str> {
    use Code::*;
    Some(match code {
        GroupAll => "all",
        GroupAny => "any",
        GroupBroadcast => "broadcast",
        GroupNonUniformElect => "elect",
        GroupNonUniformAll => "non_uniform_all",
        GroupNonUniformAny => "non_uniform_any",
        GroupNonUniformAllEqual => "non_uniform_all_equal",
        GroupNonUniformBroadcast => "non_uniform_broadcast",
        GroupNonUniformBroadcastFirst => "broadcast_first",
        GroupNonUniformBallot => "ballot",
        GroupNonUniformInverseBallot => "inverse_ballot",
        GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        GroupNonUniformBallotFindMSB => "ballot_find_msb",
        GroupNonUniformShuffle => "shuffle",
        GroupNonUniformShuffleXor => "shuffle_xor",
        GroupNonUniformShuffleUp => "shuffle_up",
        GroupNonUniformShuffleDown => "shuffle_down",
        GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

/// For a reduction or scan: whether all work-items must take part, its operator, and the sign.
fn combination(code: Code) -> Option<(bool, &'static str, Sign)> {
    use Code::*;
    Some(match code {
        GroupIAdd | GroupFAdd => (true, "add", Unsigned),
        GroupUMin | GroupFMin => (true, "min", Unsigned),
        GroupUMax | GroupFMax => (true, "max", Unsigned),
        GroupSMin => (true, "min", Signed),
        GroupSMax => (true, "max", Signed),
        GroupNonUniformIAdd | GroupNonUniformFAdd => (false, "add", Unsigned),
        GroupNonUniformIMul | GroupNonUniformFMul => (false, "mul", Unsigned),
        GroupNonUniformUMin | GroupNonUniformFMin => (false, "min", Unsigned),
        GroupNonUniformUMax | GroupNonUniformFMax => (false, "max", Unsigned),
        GroupNonUniformSMin => (false, "min", Signed),
        GroupNonUniformSMax => (false, "max", Signed),
        GroupNonUniformBitwiseAnd => (false, "and", Unsigned),
        GroupNonUniformBitwiseOr => (false, "or", Unsigned),
        GroupNonUniformBitwiseXor => (false, "xor", Unsigned),
        GroupNonUniformLogicalAnd => (false, "logical_and", Unsigned),
        GroupNonUniformLogicalOr => (false, "logical_or", Unsigned),
        GroupNonUniformLogicalXor => (false, "logical_xor", Unsigned),
        _ => return None,
    })
}

pub fn is_collective(code: Code) -> bool {
    matches!(code, Code::GroupAsyncCopy | Code::GroupNonUniformBallotBitCount)
        || function(code).is_some()
        || combination(code).is_some()
}

impl Translator<'_, '_> {
    pub(super) fn collective(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        let group = match Scope::from_u32(self.reader.integer(inst.word(0)?)? as u32) {
            Some(Scope::Workgroup) => "work_group",
            Some(Scope::Subgroup) => "sub_group",
            _ => refuse!("its scope is neither the work-group nor the sub-group"),
        };
        let (name, mut args) = match function(inst.code) {
            Some("rotate") if inst.operands.len() > 3 => {
                ("clustered_rotate".into(), self.all_typed(inst.rest(1), Signed)?)
            }
            Some(name) => (name.into(), self.all_typed(inst.rest(1), Unsigned)?),
            None if inst.code == Code::GroupAsyncCopy => return self.async_copy(inst, group, ty),
            None => self.scan(inst)?,
        };
        // A work-item of a work-group is named by a vector here, and by scalars in OpenCL C.
        if let (Code::GroupBroadcast, &[value, id]) = (inst.code, &args[..]) {
            args = [value].into_iter().chain(self.components(id)).collect();
        }
        let name = format!("{group}_{name}");
        let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        if args.first().is_none_or(|it| it.width() == 1) || builtins::resolve(&name, &types).is_ok()
        {
            let result = self.call(&name, &args)?;
            return self.result(result, ty);
        }
        // SPIR-V allows vectors where OpenCL C has scalars alone.
        let (scalar, mut results) = (ty.number()?.0, Vec::new());
        for component in self.components(args[0]) {
            args[0] = component;
            let result = self.call(&name, &args)?;
            results.push(self.convert(result, Ty::Number(scalar, 1))?);
        }
        if inst.code == Code::GroupNonUniformAllEqual {
            return Ok(results[1..].iter().fold(results[0], |a, &b| self.b.binary(Op::And, a, b)));
        }
        Ok(self.build(results))
    }

    fn components(&mut self, vector: Typed) -> Vec<Typed> {
        let Ty::Number(scalar, width) = vector.ty else { return vec![vector] };
        let ty = Ty::Number(scalar, 1);
        (0..width).map(|lane| Typed { ty, value: self.b.extract(vector.value, lane) }).collect()
    }

    /// The name and arguments of an instruction whose second operand is a `GroupOperation`.
    fn scan(&mut self, inst: &Instruction) -> Checked<(String, Vec<Typed>)> {
        let (stem, of_ballot) = match GroupOperation::from_u32(inst.word(1)?) {
            Some(GroupOperation::Reduce) => ("reduce", "ballot_bit_count"),
            Some(GroupOperation::InclusiveScan) => ("scan_inclusive", "ballot_inclusive_scan"),
            Some(GroupOperation::ExclusiveScan) => ("scan_exclusive", "ballot_exclusive_scan"),
            Some(GroupOperation::ClusteredReduce) => ("clustered_reduce", "ballot_clustered"),
            _ => refuse!("its group operation is not supported"),
        };
        let (name, sign) = match combination(inst.code) {
            Some((is_uniform, operator, sign)) if is_uniform || stem == "clustered_reduce" => {
                (format!("{stem}_{operator}"), sign)
            }
            Some((_, operator, sign)) => (format!("non_uniform_{stem}_{operator}"), sign),
            None => (of_ballot.into(), Unsigned),
        };
        Ok((name, self.all_typed(inst.rest(2), sign)?))
    }

    fn async_copy(&mut self, inst: &Instruction, group: &str, ty: Type) -> Checked<Value> {
        let [_, to, from, count, stride, event] = inst.first()?;
        let result = match self.reader.integer(stride) {
            Ok(1) => {
                self.call_with(&format!("async_{group}_copy"), &[to, from, count, event], Unsigned)?
            }
            _ => self.call_with(&format!("async_{group}_strided_copy"), inst.rest(1), Unsigned)?,
        };
        self.result(result, ty)
    }
}

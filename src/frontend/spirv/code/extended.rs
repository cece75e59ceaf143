//! The instructions of `OpenCL.std`, whose names are nearly those of OpenCL C.

use super::Translator;
use super::arithmetic::rounding_suffix;
use super::call::Sign::{Signed, Unsigned};
use crate::builtins::{Pointee, Scalar};
use crate::frontend::spirv::Checked;
use crate::frontend::spirv::types::Type;
use crate::frontend::spirv::words::Instruction;
use crate::ir::Value;
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;

impl Translator<'_, '_> {
    pub(super) fn extended(&mut self, inst: &Instruction, ty: Type) -> Checked<Value> {
        if self.reader.is_remark(inst) {
            return Ok(self.b.func.undef(ty.ir()));
        }
        let [set, number] = inst.first()?;
        let set = self.reader.annotations.strings.get(&set).ok_or("its set is not imported")?;
        require!(set == "OpenCL.std", "the instruction set '{set}' is not supported");
        let Some(name) = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number).map(|it| it.opname)
        else {
            refuse!("OpenCL.std has no instruction {number}");
        };
        let operands = inst.rest(2);
        let result = match name {
            _ if name.starts_with("vload") => {
                let args = self.all_typed(operands.get(..2).unwrap_or(operands), Unsigned)?;
                self.call(&with_width(name, ty.number()?.1), &args)?
            }
            _ if name.starts_with("vstore") => {
                let args = self.all_typed(&inst.first::<5>()?[2..], Unsigned)?;
                let name = match name.strip_suffix("_r") {
                    Some(stem) => {
                        with_width(stem, args[0].width()) + rounding_suffix(inst.word(5)?)?
                    }
                    None => with_width(name, args[0].width()),
                };
                self.call(&name, &args)?
            }
            "printf" => {
                let mut args = self.all_typed(operands, Signed)?;
                let format = args.first_mut().ok_or("it lacks operands")?;
                *format = format.pointing(Pointee::Number(Scalar::Char, 1))?;
                self.call(name, &args)?
            }
            "s_upsample" => {
                let args =
                    [self.typed(inst.word(2)?, Signed)?, self.typed(inst.word(3)?, Unsigned)?];
                self.call("upsample", &args)?
            }
            "fclamp" => self.call_with("clamp", operands, Signed)?,
            "fmin_common" => self.call_with("min", operands, Signed)?,
            "fmax_common" => self.call_with("max", operands, Signed)?,
            "nan" | "shuffle" | "shuffle2" | "prefetch" => {
                self.call_with(name, operands, Unsigned)?
            }
            _ => match name.strip_prefix("u_") {
                Some(name) => self.call_with(name, operands, Unsigned)?,
                None => {
                    self.call_with(name.strip_prefix("s_").unwrap_or(name), operands, Signed)?
                }
            },
        };
        self.result(result, ty)
    }
}

/// `vloadn` as `vload4`.
fn with_width(name: &str, width: u8) -> String {
    let stem = name.strip_suffix('n').unwrap_or(name);
    if width == 1 { stem.into() } else { format!("{stem}{width}") }
}

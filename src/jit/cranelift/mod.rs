//! The portable back end.

use super::MachineCode;
use crate::ir::Function;

pub fn compile(_func: Function) -> Result<MachineCode, String> {
    Err("the Cranelift back end is not written yet".into())
}

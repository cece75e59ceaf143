//! A program's SPIR-V module, and the values that the host has given its constants.

use crate::base::error::{Error, Result};
use crate::frontend::spirv::{self, Module};
use opencl_sys::{CL_INVALID_SPEC_ID, CL_INVALID_VALUE};
use parking_lot::Mutex;
use std::collections::BTreeMap;

pub struct Intermediate {
    pub bytes: Vec<u8>,
    constant_sizes: BTreeMap<u32, usize>,
    constants: Mutex<BTreeMap<u32, u64>>,
}

impl Intermediate {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let malformed =
            |cause| Error::new(CL_INVALID_VALUE, format!("the module is malformed: {cause}"));
        let constant_sizes = spirv::inspect(bytes).map_err(malformed)?;
        Ok(Self { bytes: bytes.into(), constant_sizes, constants: Mutex::default() })
    }

    pub fn size_of_constant(&self, id: u32) -> Result<usize> {
        let absent = || Error::new(CL_INVALID_SPEC_ID, format!("the module has no constant {id}"));
        self.constant_sizes.get(&id).copied().ok_or_else(absent)
    }

    /// It takes effect in the next build.
    pub fn set_constant(&self, id: u32, value: &[u8]) {
        let bits = value.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        self.constants.lock().insert(id, bits);
    }

    /// The module with the constants that are set now.
    pub fn specialised(&self) -> Module {
        Module { bytes: self.bytes.clone(), constants: self.constants.lock().clone() }
    }
}

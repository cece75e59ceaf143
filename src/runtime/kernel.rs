//! Kernel objects: a kernel of a built program, and the arguments set so far.

use super::code::KernelCode;
use super::device::Device;
use super::header::Header;
use super::memory::Memory;
use super::program::Program;
use crate::base::error::Result;
use crate::frontend;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

#[repr(C)]
pub struct Kernel {
    header: Header,
    pub program: Arc<Program>,
    /// For each of the program's devices. There is at least one, and all take the same arguments.
    code: Vec<Option<Arc<KernelCode>>>,
    pub values: Mutex<Vec<Value>>,
}

/// What an argument is set to.
#[derive(Clone)]
pub enum Value {
    Unset,
    Bytes(SmallVec<[u8; 32]>),
    /// A kernel does not keep memory alive; a launch does.
    Memory(Weak<Memory>),
    NullBuffer,
    /// An address in shared virtual memory.
    Pointer(usize),
    Local(u64),
    Sampler(u32),
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let kernel = Self::attached(program, program.kernel_code(name)?, Vec::new());
        kernel.values.lock().resize(kernel.signature().arguments.len(), Value::Unset);
        Ok(kernel)
    }

    pub fn duplicate(&self) -> Arc<Self> {
        Self::attached(&self.program, self.code.clone(), self.values.lock().clone())
    }

    fn attached(
        program: &Arc<Program>,
        code: Vec<Option<Arc<KernelCode>>>,
        values: Vec<Value>,
    ) -> Arc<Self> {
        program.kernel_objects.fetch_add(1, Ordering::AcqRel);
        let (program, values) = (program.clone(), Mutex::new(values));
        Arc::new(Self { header: Header::default(), program, code, values })
    }

    pub fn signature(&self) -> &frontend::Kernel {
        &self.code.iter().flatten().next().expect("a kernel has code").signature
    }

    pub fn code_for(&self, device: &Device) -> Option<&Arc<KernelCode>> {
        self.code[device.position_in(&self.program.devices)?].as_ref()
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernel_objects.fetch_sub(1, Ordering::AcqRel);
    }
}

/// The local memory that a group needs with these arguments.
pub fn local_bytes(signature: &frontend::Kernel, values: &[Value]) -> u64 {
    values.iter().fold(signature.local_bytes, |sum, value| match value {
        Value::Local(bytes) => sum.saturating_add(*bytes),
        _ => sum,
    })
}

/// Names an argument in a message.
pub fn describe_argument(signature: &frontend::Kernel, index: usize) -> String {
    let frontend::KernelArgument { type_name, name, .. } = &signature.arguments[index];
    format!("argument {index} ({type_name} {name}) of '{}'", signature.name)
}

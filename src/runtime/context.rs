//! Contexts and samplers.

use super::callback::{self, Destructors};
use super::device::Device;
use super::gl::Sharing;
use super::header::Header;
use super::shared::SharedMemory;
use crate::base::error::Result;
use crate::fail;
use crate::ir::abi::sampler;
use opencl_sys::*;
use std::sync::Arc;

/// The application's receiver of error messages.
pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

#[repr(C)]
pub struct Context {
    header: Header,
    pub devices: Vec<Arc<Device>>,
    /// As given, with the closing 0.
    pub properties: Vec<isize>,
    listener: Option<Listener>,
    pub gl: Option<Sharing>,
    pub destructors: Destructors,
    pub shared: SharedMemory,
}

impl Context {
    pub fn new(
        devices: Vec<Arc<Device>>,
        properties: Vec<isize>,
        listener: Option<Listener>,
        gl: Option<Sharing>,
    ) -> Arc<Self> {
        let (header, destructors, shared) = Default::default();
        Arc::new(Self { header, devices, properties, listener, gl, destructors, shared })
    }

    /// Tells the application why something failed.
    pub fn notify(self: &Arc<Self>, message: String) {
        if self.listener.is_some() {
            let context = self.clone();
            callback::call(Box::new(move || context.listener.iter().for_each(|to| to(&message))));
        }
    }
}

#[repr(C)]
pub struct Sampler {
    header: Header,
    pub context: Arc<Context>,
    pub mode: SamplerMode,
    /// What a kernel is passed.
    pub bits: u32,
    /// As given, with the closing 0.
    pub properties: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct SamplerMode {
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
}

impl Sampler {
    pub fn new(
        context: Arc<Context>,
        mode: SamplerMode,
        properties: Vec<u64>,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            header: Header::default(),
            context,
            mode,
            bits: mode.bits()?,
            properties,
        }))
    }
}

impl SamplerMode {
    fn bits(self) -> Result<u32> {
        let addressing = match self.addressing {
            CL_ADDRESS_NONE => sampler::ADDRESS_NONE,
            CL_ADDRESS_CLAMP_TO_EDGE => sampler::ADDRESS_CLAMP_TO_EDGE,
            CL_ADDRESS_CLAMP => sampler::ADDRESS_CLAMP,
            CL_ADDRESS_REPEAT => sampler::ADDRESS_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => sampler::ADDRESS_MIRRORED_REPEAT,
            other => fail!(CL_INVALID_VALUE, "{other:#x} is not an addressing mode"),
        };
        let filter = match self.filter {
            CL_FILTER_NEAREST => sampler::FILTER_NEAREST,
            CL_FILTER_LINEAR => sampler::FILTER_LINEAR,
            other => fail!(CL_INVALID_VALUE, "{other:#x} is not a filter mode"),
        };
        Ok(addressing | filter | if self.normalized { sampler::NORMALIZED_COORDS } else { 0 })
    }
}

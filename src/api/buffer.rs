//! Creating buffers and sub-buffers.

use super::memory;
use super::prelude::*;
use crate::base::features::BUFFER_ALIGNMENT;
use crate::runtime::allocation::Allocation;
use crate::runtime::machine;
use crate::runtime::memory::Storage;
use crate::runtime::transfer::{self, Place};

pub fn ensure_buffer(memory: &Memory) -> Result<()> {
    ensure!(memory.image.is_none(), CL_INVALID_MEM_OBJECT, "an image is given for a buffer");
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create("clCreateBuffer", context, error, || new_buffer(context, In::NULL, flags, size, host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create("clCreateBufferWithProperties", context, error, || {
        new_buffer(context, properties, flags, size, host)
    })
}

fn new_buffer(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let context = context.share()?;
    let properties = memory::read_properties(properties)?;
    memory::check_flags(flags)?;
    machine::check_buffer_size(size)?;
    let storage = match memory::host_pointer(flags, host)? {
        Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => {
            context.shared.holder(host, size, CL_INVALID_BUFFER_SIZE)?;
            Storage::Host(host)
        }
        contents => {
            let block = Allocation::new(size)?;
            if let Some(host) = contents {
                let [from, to] = [host, block.address].map(Place::linear);
                // SAFETY: the application passes `size` bytes, and the block has as many.
                unsafe { transfer::copy(from, to, [size, 1, 1]) };
            }
            Storage::Own(block)
        }
    };
    Ok(Memory::new(context, flags, properties, storage, size, None))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSubBuffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<cl_buffer_region>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create("clCreateSubBuffer", buffer, error, || {
        let parent = buffer.share()?;
        ensure_buffer(&parent)?;
        ensure!(parent.parent().is_none(), CL_INVALID_MEM_OBJECT, "the buffer is a sub-buffer");
        let flags = memory::inherit_flags(flags, parent.flags)?;
        ensure!(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "unknown type {kind:#x}");
        let cl_buffer_region { origin, size } = region.required("buffer_create_info")?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
        parent.bytes(origin, size)?;
        ensure!(
            origin.is_multiple_of(BUFFER_ALIGNMENT as usize),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the origin {origin} is not a multiple of {BUFFER_ALIGNMENT}"
        );
        let context = parent.context.clone();
        Ok(Memory::new(context, flags, Vec::new(), Storage::Parent(parent, origin), size, None))
    })
}

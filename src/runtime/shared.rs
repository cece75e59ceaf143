//! Shared virtual memory. Kernels run in the host's address space, so all memory is shared at the
//! finest grain. The blocks that we allocate differ only in that their bounds are known.

use super::allocation::Allocation;
use crate::base::error::Result;
use crate::base::features::BUFFER_ALIGNMENT;
use crate::ensure;
use opencl_sys::{CL_INVALID_VALUE, cl_int};
use parking_lot::RwLock;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A context's blocks, by address.
#[derive(Default)]
pub struct SharedMemory(RwLock<BTreeMap<usize, Arc<Block>>>);

/// Commands hold the blocks that they are given, so freeing one early does them no harm.
pub struct Block {
    pub address: usize,
    pub size: usize,
    _storage: Allocation,
}

impl SharedMemory {
    /// `alignment` is a power of two.
    pub fn allocate(&self, size: usize, alignment: usize) -> Result<usize> {
        let storage = Allocation::new(size + alignment.saturating_sub(BUFFER_ALIGNMENT as usize))?;
        let address = storage.address.next_multiple_of(alignment);
        self.0.write().insert(address, Arc::new(Block { address, size, _storage: storage }));
        Ok(address)
    }

    pub fn free(&self, address: usize) -> Result<()> {
        let block = self.0.write().remove(&address);
        ensure!(
            block.is_some() || address == 0,
            CL_INVALID_VALUE,
            "{address:#x} is not from clSVMAlloc"
        );
        Ok(())
    }

    /// The block that holds this address or ends at it.
    pub fn find(&self, address: usize) -> Option<Arc<Block>> {
        let blocks = self.0.read();
        let (_, block) = blocks.range(..=address).next_back()?;
        (address - block.address <= block.size).then(|| block.clone())
    }

    /// Like `find`, and gives `code` if `size` bytes pass the end of the block or of memory.
    pub fn holder(&self, address: usize, size: usize, code: cl_int) -> Result<Option<Arc<Block>>> {
        let block = self.find(address);
        let room = block.as_ref().map_or(usize::MAX, |block| block.address + block.size) - address;
        ensure!(size <= room, code, "the allocation has {room} bytes at {address:#x}, not {size}");
        Ok(block)
    }
}

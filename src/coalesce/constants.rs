//! The memory that holds a kernel's constant tables and strings, or a program's variables.

use crate::base::error::Result;
use crate::ensure;
use crate::ir::{Global, GlobalId, Space};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use opencl_sys::CL_OUT_OF_HOST_MEMORY;

/// Real kernels read slightly past their tables.
const MARGIN: usize = 128;

pub struct Constants {
    _bytes: Vec<u8>,
    addresses: SecondaryMap<GlobalId, u64>,
}

impl Constants {
    pub fn new(globals: &PrimaryMap<GlobalId, Global>) -> Result<Self> {
        let is_homeless =
            |global: &Global| global.space != Space::Local && global.address.is_none();
        let tables = || globals.iter().filter(|(_, global)| is_homeless(global));
        let room = tables().map(|(_, table)| table.size as usize + table.align as usize);
        let size = room.fold(2 * MARGIN, usize::saturating_add);
        let mut bytes = Vec::new();
        let reserved = bytes.try_reserve_exact(size).is_ok();
        ensure!(reserved, CL_OUT_OF_HOST_MEMORY, "no memory for {size} bytes of constants");
        bytes.resize(size, 0);

        let start = bytes.as_mut_ptr() as u64;
        let mut addresses = SecondaryMap::new();
        for (id, global) in globals {
            addresses[id] = global.address.unwrap_or(0);
        }
        let mut end = start + MARGIN as u64;
        for (id, table) in tables() {
            addresses[id] = end.next_multiple_of(table.align.max(1).into());
            end = addresses[id] + table.size;
        }
        for (id, table) in tables() {
            let place = &mut bytes[(addresses[id] - start) as usize..];
            place[..table.init.len()].copy_from_slice(&table.init);
            for &(offset, target) in &table.pointers {
                let field = place[offset as usize..].first_chunk_mut().unwrap();
                *field = u64::from_le_bytes(*field).wrapping_add(addresses[target]).to_le_bytes();
            }
        }
        Ok(Self { _bytes: bytes, addresses })
    }

    pub fn address(&self, id: GlobalId) -> u64 {
        self.addresses[id]
    }
}

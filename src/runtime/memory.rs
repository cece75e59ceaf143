//! Memory objects. All live in host memory, so a map is an address and never a copy.

use super::allocation::Allocation;
use super::callback::Destructors;
use super::context::Context;
use super::gl;
use super::header::Header;
use super::image::Image;
use super::transfer::{Extent, Place};
use crate::base::error::Result;
use crate::{ensure, fail};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;

#[repr(C)]
pub struct Memory {
    header: Header,
    pub destructors: Destructors,
    pub context: Arc<Context>,
    /// With those inherited from the parent.
    pub flags: cl_mem_flags,
    /// As given, with the closing 0.
    pub properties: Vec<u64>,
    pub address: usize,
    pub size: usize,
    pub image: Option<Image>,
    storage: Storage,
    /// The address of each map that is not yet unmapped.
    maps: Mutex<Vec<usize>>,
}

pub enum Storage {
    Own(Allocation),
    /// The application's memory at this address.
    Host(usize),
    /// Another object's memory from this offset on.
    Parent(Arc<Memory>, usize),
    /// A copy of an OpenGL object.
    Gl(Allocation, Box<gl::Object>),
}

impl Memory {
    pub fn new(
        context: Arc<Context>,
        flags: cl_mem_flags,
        properties: Vec<u64>,
        storage: Storage,
        size: usize,
        image: Option<Image>,
    ) -> Arc<Self> {
        let address = match &storage {
            Storage::Own(allocation) | Storage::Gl(allocation, _) => allocation.address,
            Storage::Host(address) => *address,
            Storage::Parent(parent, offset) => parent.address + offset,
        };
        let (header, destructors, maps) = Default::default();
        Arc::new(Self {
            header,
            destructors,
            context,
            flags,
            properties,
            address,
            size,
            image,
            storage,
            maps,
        })
    }

    pub fn parent(&self) -> Option<&Arc<Memory>> {
        match &self.storage {
            Storage::Parent(parent, _) => Some(parent),
            _ => None,
        }
    }

    pub fn gl(&self) -> Option<&gl::Object> {
        match &self.storage {
            Storage::Gl(_, object) => Some(object),
            _ => None,
        }
    }

    /// The object that owns the storage.
    pub fn root(&self) -> &Memory {
        self.parent().map_or(self, |parent| parent.root())
    }

    /// Checks that a box with these pitches lies in the object, and gives its place.
    pub fn place(&self, pitches: Place, origin: [usize; 3], extent: Extent) -> Result<Place> {
        let start = pitches.distance_to(origin).unwrap_or(usize::MAX);
        let span = pitches.span(extent).unwrap_or(usize::MAX);
        ensure!(
            start.saturating_add(span) <= self.size,
            CL_INVALID_VALUE,
            "{span} bytes at offset {start} do not fit in an object of {} bytes",
            self.size
        );
        Ok(Place { address: self.address + start, ..pitches })
    }

    /// Checks that these bytes lie in the object, and gives their place.
    pub fn bytes(&self, offset: usize, size: usize) -> Result<Place> {
        self.place(Place::linear(0), [offset, 0, 0], [size, 1, 1])
    }

    pub fn map(&self, address: usize) {
        self.maps.lock().push(address);
    }

    pub fn unmap(&self, address: usize) -> Result<()> {
        let mut maps = self.maps.lock();
        let Some(index) = maps.iter().rposition(|&mapped| mapped == address) else {
            fail!(CL_INVALID_VALUE, "{address:#x} is not a map of this object");
        };
        maps.swap_remove(index);
        Ok(())
    }

    pub fn map_count(&self) -> usize {
        self.maps.lock().len()
    }
}

//! The geometry of images.
//!
//! Every image is a box of texels, rows and slices. The layers of an array are its slices, also in
//! one dimension, where the API gives the layer as the second coordinate.

use super::format::Format;
use super::transfer::{Extent, Place};
use crate::base::error::Result;
use crate::base::features::{
    MAX_IMAGE_2D_SIZE, MAX_IMAGE_3D_SIZE, MAX_IMAGE_BUFFER_TEXELS, MAX_IMAGE_LAYERS,
};
use crate::ensure;
use crate::frontend::ImageKind;
use crate::ir::abi::ImageDescriptor;
use opencl_sys::*;

#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub kind: ImageKind,
    pub format: Format,
    /// Texels, rows and slices; 1 for what the kind lacks.
    pub size: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// Each kind's number in the API, and its largest size.
const KINDS: [(ImageKind, cl_mem_object_type, [u64; 3]); 6] = {
    let (side, layers) = (MAX_IMAGE_2D_SIZE, MAX_IMAGE_LAYERS);
    [
        (ImageKind::Image1d, CL_MEM_OBJECT_IMAGE1D, [side, 1, 1]),
        (ImageKind::Image1dArray, CL_MEM_OBJECT_IMAGE1D_ARRAY, [side, 1, layers]),
        (ImageKind::Image1dBuffer, CL_MEM_OBJECT_IMAGE1D_BUFFER, [MAX_IMAGE_BUFFER_TEXELS, 1, 1]),
        (ImageKind::Image2d, CL_MEM_OBJECT_IMAGE2D, [side, side, 1]),
        (ImageKind::Image2dArray, CL_MEM_OBJECT_IMAGE2D_ARRAY, [side, side, layers]),
        (ImageKind::Image3d, CL_MEM_OBJECT_IMAGE3D, [MAX_IMAGE_3D_SIZE; 3]),
    ]
};

pub fn kind_of(object_type: cl_mem_object_type) -> Option<ImageKind> {
    KINDS.iter().find(|row| row.1 == object_type).map(|row| row.0)
}

impl Image {
    /// With packed rows and slices. Sizes that the kind lacks are ignored.
    pub fn new(kind: ImageKind, format: Format, size: [usize; 3]) -> Result<Self> {
        let mut image = Self { kind, format, size, row_pitch: 0, slice_pitch: 0 };
        let limits = image.row().2.map(|limit| limit as usize);
        let size = std::array::from_fn(|axis| if limits[axis] > 1 { size[axis] } else { 1 });
        ensure!(
            (0..3).all(|axis| (1..=limits[axis]).contains(&size[axis])),
            CL_INVALID_IMAGE_SIZE,
            "the image's size {size:?} is not between 1 and {limits:?}"
        );
        image.size = size;
        image.row_pitch = size[0] * format.texel_bytes();
        image.slice_pitch = image.row_pitch * size[1];
        Ok(image)
    }

    /// The same image with the application's pitches, where 0 means packed.
    pub fn with_pitches(self, row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        let code = CL_INVALID_IMAGE_DESCRIPTOR;
        let Place { row_pitch, slice_pitch, .. } =
            self.host_place(0, self.extent(), row_pitch, slice_pitch, code)?;
        ensure!(
            row_pitch.is_multiple_of(self.format.texel_bytes()),
            code,
            "the row pitch {row_pitch} is not a multiple of the texel size"
        );
        ensure!(
            slice_pitch.is_multiple_of(row_pitch),
            code,
            "the slice pitch {slice_pitch} is not a multiple of the row pitch {row_pitch}"
        );
        Ok(Self { row_pitch, slice_pitch, ..self })
    }

    /// Where a box of this image's texels lies in the application's memory.
    pub fn host_place(
        &self,
        address: usize,
        extent: Extent,
        row_pitch: usize,
        slice_pitch: usize,
        code: cl_int,
    ) -> Result<Place> {
        Place::pitched(address, extent, row_pitch, slice_pitch * self.has_slices() as usize, code)
    }

    pub fn object_type(&self) -> cl_mem_object_type {
        self.row().1
    }

    pub fn has_rows(&self) -> bool {
        self.row().2[1] > 1
    }

    pub fn has_slices(&self) -> bool {
        self.row().2[2] > 1
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray)
    }

    pub fn extent(&self) -> Extent {
        [self.size[0] * self.format.texel_bytes(), self.size[1], self.size[2]]
    }

    /// The size of its storage.
    pub fn bytes(&self) -> usize {
        self.slice_pitch.saturating_mul(self.size[2])
    }

    pub fn place(&self, address: usize) -> Place {
        Place { address, row_pitch: self.row_pitch, slice_pitch: self.slice_pitch }
    }

    /// Checks an origin and a region in the API's coordinates, and gives them in bytes.
    pub fn locate(&self, origin: [usize; 3], region: [usize; 3]) -> Result<([usize; 3], Extent)> {
        let reorder = |[x, y, z]: [usize; 3]| match self.kind {
            ImageKind::Image1dArray => [x, z, y],
            _ => [x, y, z],
        };
        let size = reorder(self.size);
        let fits = |axis: usize| origin[axis].saturating_add(region[axis]) <= size[axis];
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "the region {region:?} is empty");
        ensure!(
            (0..3).all(fits),
            CL_INVALID_VALUE,
            "the region {region:?} at {origin:?} does not fit in an image of {size:?}"
        );
        let in_bytes = |[x, y, z]: [usize; 3]| reorder([x * self.format.texel_bytes(), y, z]);
        Ok((in_bytes(origin), in_bytes(region)))
    }

    pub fn descriptor(&self, address: usize) -> ImageDescriptor {
        let [width, height, slices] = self.size.map(|size| size as u32);
        let (depth, layers) = if self.is_array() { (1, slices) } else { (slices, 1) };
        ImageDescriptor {
            data: address as u64,
            row_pitch: self.row_pitch as u64,
            slice_pitch: self.slice_pitch as u64,
            width,
            height,
            depth,
            layers,
            channel_order: self.format.order,
            channel_type: self.format.data_type,
        }
    }

    fn row(&self) -> &'static (ImageKind, cl_mem_object_type, [u64; 3]) {
        KINDS.iter().find(|row| row.0 == self.kind).expect("every kind has a row")
    }
}

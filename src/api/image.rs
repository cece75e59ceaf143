//! Creating and querying images.

use super::buffer::ensure_buffer;
use super::memory;
use super::prelude::*;
use crate::base::error::Error;
use crate::frontend::ImageKind;
use crate::runtime::allocation::Allocation;
use crate::runtime::format::Format;
use crate::runtime::image::{self, Image};
use crate::runtime::memory::Storage;
use crate::runtime::{machine, transfer};

const BAD_DESCRIPTOR: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;

/// `cl_image_desc`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Description {
    object_type: cl_mem_object_type,
    width: usize,
    height: usize,
    depth: usize,
    layers: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<Memory>,
}

pub fn image_of(memory: &Memory) -> Result<Image> {
    memory.image.ok_or_else(|| Error::new(CL_INVALID_MEM_OBJECT, "a buffer is given for an image"))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<Description>,
    host: In<u8>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create("clCreateImage", context, error, || {
        new_image(context, In::NULL, flags, format, description.get(), host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<Description>,
    host: In<u8>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create("clCreateImageWithProperties", context, error, || {
        new_image(context, properties, flags, format, description.get(), host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: In<u8>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create("clCreateImage2D", context, error, || {
        let object_type = CL_MEM_OBJECT_IMAGE2D;
        let description =
            Description { object_type, width, height, row_pitch, ..Default::default() };
        new_image(context, In::NULL, flags, format, Some(description), host).map_err(as_in_1_1)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create("clCreateImage3D", context, error, || {
        let object_type = CL_MEM_OBJECT_IMAGE3D;
        let sizes = Description { object_type, width, height, depth, ..Default::default() };
        let description = Description { row_pitch, slice_pitch, ..sizes };
        new_image(context, In::NULL, flags, format, Some(description), host).map_err(as_in_1_1)
    })
}

/// The older calls have no descriptor, and blame the size for a bad pitch.
fn as_in_1_1(error: Error) -> Error {
    let code = if error.code == BAD_DESCRIPTOR { CL_INVALID_IMAGE_SIZE } else { error.code };
    Error { code, ..error }
}

fn new_image(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<Description>,
    host: In<u8>,
) -> Result<Arc<Memory>> {
    let context = context.share()?;
    let properties = memory::read_properties(properties)?;
    memory::check_flags(flags)?;
    let Some(format) = format.get() else {
        fail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null");
    };
    let format = Format::new(format.image_channel_order, format.image_channel_data_type)?;
    let Some(description) = description else { fail!(BAD_DESCRIPTOR, "image_desc is null") };
    let packed = description.image(format)?;
    let pitched = packed.with_pitches(description.row_pitch, description.slice_pitch)?;
    let (flags, storage, image) = match description.parent(&context, packed.kind)? {
        Some(parent) => {
            let inherited = memory::inherit_flags(flags, parent.flags)?;
            memory::host_pointer(flags, host)?;
            let image = view_of(&parent, pitched)?;
            (inherited, Storage::Parent(parent, 0), image)
        }
        None => match memory::host_pointer(flags, host)? {
            Some(host) if flags & CL_MEM_USE_HOST_PTR != 0 => (flags, Storage::Host(host), pitched),
            Some(host) => {
                let block = allocate(&packed)?;
                let (from, to) = (pitched.place(host), packed.place(block.address));
                // SAFETY: the application passes the texels at its pitches, and the block has room.
                unsafe { transfer::copy(from, to, packed.extent()) };
                (flags, Storage::Own(block), packed)
            }
            None => {
                let has_pitch = description.row_pitch != 0
                    || description.slice_pitch != 0 && packed.has_slices();
                ensure!(!has_pitch || !host.is_null(), BAD_DESCRIPTOR, "a pitch needs a host_ptr");
                (flags, Storage::Own(allocate(&packed)?), packed)
            }
        },
    };
    Ok(Memory::new(context, flags, properties, storage, image.bytes(), Some(image)))
}

fn allocate(image: &Image) -> Result<Allocation> {
    let (size, most) = (image.bytes(), machine::max_allocation());
    ensure!(
        size as u64 <= most,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "the image needs {size} bytes, and one object can have {most}"
    );
    Allocation::new(size)
}

/// Checks that `image` can live in its parent's memory.
fn view_of(parent: &Memory, image: Image) -> Result<Image> {
    let Some(original) = parent.image else {
        let (needed, size) = (image.bytes(), parent.size);
        let code = CL_INVALID_IMAGE_SIZE;
        ensure!(needed <= size, code, "the image needs {needed} bytes, and the buffer has {size}");
        return Ok(image);
    };
    ensure!(
        (original.kind, original.size) == (image.kind, image.size),
        BAD_DESCRIPTOR,
        "an image made from an image must have its type and size"
    );
    ensure!(
        original.format == image.format,
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "an image made from an image must have its format"
    );
    Ok(original)
}

impl Description {
    fn image(&self, format: Format) -> Result<Image> {
        let Some(kind) = image::kind_of(self.object_type) else {
            fail!(BAD_DESCRIPTOR, "{:#x} is not an image type", self.object_type);
        };
        ensure!(
            self.mip_levels == 0 && self.samples == 0,
            BAD_DESCRIPTOR,
            "the device has no mipmaps or multisampling"
        );
        let slices = if kind == ImageKind::Image3d { self.depth } else { self.layers };
        Image::new(kind, format, [self.width, self.height, slices])
    }

    fn parent(&self, context: &Arc<Context>, kind: ImageKind) -> Result<Option<Arc<Memory>>> {
        if self.parent.is_null() && kind != ImageKind::Image1dBuffer {
            return Ok(None);
        }
        let parent = self.parent.share_or(BAD_DESCRIPTOR)?;
        let is_allowed = match kind {
            ImageKind::Image1dBuffer => ensure_buffer(&parent).is_ok(),
            kind => kind == ImageKind::Image2d,
        };
        ensure!(is_allowed, BAD_DESCRIPTOR, "this type of image cannot be made from that object");
        super::context::ensure_same(context, &parent.context, "mem_object")?;
        Ok(Some(parent))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    room: cl_uint,
    formats: Out<[cl_uint; 2]>,
    count: Out<cl_uint>,
) -> cl_int {
    entry("clGetSupportedImageFormats", context, || {
        context.get()?;
        memory::check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let kind = image::kind_of(object_type);
        ensure!(kind.is_some(), CL_INVALID_VALUE, "{object_type:#x} is not an image type");
        ensure!(room > 0 || formats.is_null(), CL_INVALID_VALUE, "the list has no room");
        let all: Vec<_> = Format::supported().map(|it| [it.order, it.data_type]).collect();
        formats.set_all(&all[..all.len().min(room as usize)]);
        count.set(all.len() as cl_uint);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetImageInfo(
    memory: Handle<Memory>,
    name: cl_image_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetImageInfo", memory, || {
        let memory = memory.get()?;
        let image = image_of(&memory)?;
        let answer = Answer(room, value, size);
        let only_if = |condition: bool, value: usize| if condition { value } else { 0 };
        let [width, height, slices] = image.size;
        match name {
            CL_IMAGE_FORMAT => answer.list(&[image.format.order, image.format.data_type]),
            CL_IMAGE_ELEMENT_SIZE => answer.value(image.format.texel_bytes()),
            CL_IMAGE_ROW_PITCH => answer.value(image.row_pitch),
            CL_IMAGE_SLICE_PITCH => answer.value(only_if(image.has_slices(), image.slice_pitch)),
            CL_IMAGE_WIDTH => answer.value(width),
            CL_IMAGE_HEIGHT => answer.value(only_if(image.has_rows(), height)),
            CL_IMAGE_DEPTH => answer.value(only_if(image.kind == ImageKind::Image3d, slices)),
            CL_IMAGE_ARRAY_SIZE => answer.value(only_if(image.is_array(), slices)),
            CL_IMAGE_BUFFER => answer.value(memory.parent().map(handle::of).unwrap_or_default()),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => answer.value(0u32),
            _ => unknown_query(name),
        }
    })
}

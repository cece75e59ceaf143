//! Shared objects: what they are in OpenGL, and who holds their contents.

use super::Sharing;
use super::calls::*;
use super::copy::{self, Direction, Store};
use super::format::Texel;
use crate::base::error::Result;
use crate::frontend::ImageKind;
use crate::runtime::image::Image;
use crate::{ensure, fail};
use opencl_sys::*;
use parking_lot::Mutex;

const BUFFER_SIZE: u32 = 0x8764;
const TEXTURE_SIZE: [u32; 3] = [0x1000, 0x1001, 0x8071];
const TEXTURE_INTERNAL_FORMAT: u32 = 0x1003;
const TEXTURE_BASE_LEVEL: u32 = 0x813C;
const TEXTURE_MAX_LEVEL: u32 = 0x813D;
const TEXTURE_BUFFER_DATA_STORE_BINDING: u32 = 0x8C2D;
const TEXTURE_BUFFER_OFFSET: u32 = 0x919D;
const RENDERBUFFER_SIZE: [u32; 2] = [0x8D42, 0x8D43];
const RENDERBUFFER_INTERNAL_FORMAT: u32 = 0x8D44;
const RENDERBUFFER_SAMPLES: u32 = 0x8CAB;

/// An OpenGL object, as the application names it.
#[derive(Clone, Copy)]
pub enum Origin {
    Buffer(u32),
    Renderbuffer(u32),
    Texture { name: u32, target: u32, level: i32 },
}

pub struct Object {
    pub origin: Origin,
    pub image: Option<Image>,
    store: Store,
    /// Acquisitions that are not yet released. While there are any, OpenCL has the contents.
    holds: Mutex<usize>,
}

impl Object {
    pub fn new(sharing: &Sharing, origin: Origin) -> Result<Self> {
        sharing.finish_application();
        let (store, image) = sharing.run(move |gl| origin.inspect(gl))?;
        Ok(Self { origin, image, store, holds: Mutex::new(0) })
    }

    pub fn size(&self) -> usize {
        self.store.bytes()
    }

    /// Copies from OpenGL, unless OpenCL has the contents already.
    ///
    /// # Safety
    /// `address` must have `size` bytes.
    pub unsafe fn acquire(&self, sharing: &Sharing, address: usize) -> Result<()> {
        let mut holds = self.holds.lock();
        if *holds == 0 {
            // SAFETY: the caller vouches for the address.
            unsafe { self.copy(sharing, Direction::FromGl, address) }?;
        }
        *holds += 1;
        Ok(())
    }

    /// Copies to OpenGL, unless that has the contents already.
    ///
    /// # Safety
    /// `address` must have `size` bytes.
    pub unsafe fn release(&self, sharing: &Sharing, address: usize) -> Result<()> {
        let mut holds = self.holds.lock();
        let Some(fewer) = holds.checked_sub(1) else { return Ok(()) };
        *holds = fewer;
        // SAFETY: the caller vouches for the address.
        unsafe { self.copy(sharing, Direction::ToGl, address) }
    }

    unsafe fn copy(&self, sharing: &Sharing, direction: Direction, address: usize) -> Result<()> {
        let (origin, store) = (self.origin, self.store);
        sharing.run(move |gl| {
            let is_same = origin.inspect(gl)?.0 == store;
            ensure!(is_same, CL_INVALID_GL_OBJECT, "the OpenGL object has a new size or format");
            // SAFETY: the store is as described, and the caller vouches for the address.
            unsafe { copy::copy(gl, store, direction, address) }
        })
    }
}

impl Origin {
    pub fn name(self) -> u32 {
        let (Self::Buffer(name) | Self::Renderbuffer(name) | Self::Texture { name, .. }) = self;
        name
    }

    pub fn object_type(self) -> Result<cl_uint> {
        match self {
            Self::Buffer(_) => Ok(CL_GL_OBJECT_BUFFER),
            Self::Renderbuffer(_) => Ok(CL_GL_OBJECT_RENDERBUFFER),
            Self::Texture { target, .. } => Ok(kind_of(target)?.1),
        }
    }

    fn inspect(self, gl: &Gl) -> Result<(Store, Option<Image>)> {
        let (kind, exists) = match self {
            Self::Buffer(_) => ("buffer", gl.glIsBuffer),
            Self::Renderbuffer(_) => ("renderbuffer", gl.glIsRenderbuffer),
            Self::Texture { .. } => ("texture", gl.glIsTexture),
        };
        let name = self.name();
        // Undoing a binding that failed leaves an error behind.
        let _ = gl.check("");
        // SAFETY: the context is current.
        ensure!(unsafe { exists(name) } != 0, CL_INVALID_GL_OBJECT, "OpenGL has no {kind} {name}");
        let (store, image) = match self {
            Self::Buffer(_) => return Ok((buffer(gl, name)?, None)),
            Self::Renderbuffer(_) => renderbuffer(gl, name)?,
            Self::Texture { target, level, .. } => texture(gl, name, target, level)?,
        };
        let is_snorm = matches!(image.format.data_type, CL_SNORM_INT8 | CL_SNORM_INT16);
        ensure!(
            !is_snorm || gl.desktop.is_some(),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "OpenGL ES cannot be relied on to read negative values of an SNORM format"
        );
        Ok((store, Some(image)))
    }
}

fn kind_of(target: u32) -> Result<(ImageKind, cl_uint)> {
    Ok(match target {
        TEXTURE_1D => (ImageKind::Image1d, CL_GL_OBJECT_TEXTURE1D),
        TEXTURE_1D_ARRAY => (ImageKind::Image1dArray, CL_GL_OBJECT_TEXTURE1D_ARRAY),
        TEXTURE_BUFFER => (ImageKind::Image1dBuffer, CL_GL_OBJECT_TEXTURE_BUFFER),
        TEXTURE_2D | TEXTURE_RECTANGLE | FIRST_CUBE_FACE..=LAST_CUBE_FACE => {
            (ImageKind::Image2d, CL_GL_OBJECT_TEXTURE2D)
        }
        TEXTURE_2D_ARRAY => (ImageKind::Image2dArray, CL_GL_OBJECT_TEXTURE2D_ARRAY),
        TEXTURE_3D => (ImageKind::Image3d, CL_GL_OBJECT_TEXTURE3D),
        _ => fail!(CL_INVALID_VALUE, "{target:#x} is not a texture target that can be shared"),
    })
}

/// The answer of a query, or 0 if OpenGL refuses it.
fn answer<T: Default>(query: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    query(&mut value);
    value
}

fn buffer(gl: &Gl, name: u32) -> Result<Store> {
    let _bound = gl.bind(gl.glBindBuffer, COPY_READ_BUFFER, name);
    // SAFETY: the context is current, and the answer is one number.
    let size =
        answer(|to| unsafe { (gl.glGetBufferParameteri64v)(COPY_READ_BUFFER, BUFFER_SIZE, to) });
    ensure!(size > 0, CL_INVALID_GL_OBJECT, "buffer {name} has no data store");
    Ok(Store::Buffer { name, offset: 0, size: size as usize })
}

fn renderbuffer(gl: &Gl, name: u32) -> Result<(Store, Image)> {
    let _bound = gl.bind(gl.glBindRenderbuffer, RENDERBUFFER, name);
    // SAFETY: the context is current, and each answer is one number.
    let get =
        |key| answer(|to| unsafe { (gl.glGetRenderbufferParameteriv)(RENDERBUFFER, key, to) });
    let size @ [width, height] = RENDERBUFFER_SIZE.map(get);
    ensure!(!size.contains(&0), CL_INVALID_GL_OBJECT, "renderbuffer {name} has no storage");
    let samples = get(RENDERBUFFER_SAMPLES);
    ensure!(samples == 0, CL_INVALID_OPERATION, "renderbuffer {name} has {samples} samples");
    let texel = Texel::of(get(RENDERBUFFER_INTERNAL_FORMAT) as u32)?;
    let image = Image::new(ImageKind::Image2d, texel.format, [width as usize, height as usize, 1])?;
    Ok((Store::Renderbuffer { name, size, texel }, image))
}

fn texture(gl: &Gl, name: u32, target: u32, level: i32) -> Result<(Store, Image)> {
    let kind = kind_of(target)?.0;
    let _bound = gl.bind(gl.glBindTexture, copy::binding_of(target), name);
    gl.check("the texture is not of that target")?;
    let levels = levels(gl, target);
    ensure!(levels.contains(&level), CL_INVALID_MIP_LEVEL, "level {level} is not in {levels:?}");
    let get = |key| level_parameter(gl, target, level, key);
    let size = TEXTURE_SIZE.map(get);
    ensure!(size[0] > 0, CL_INVALID_GL_OBJECT, "level {level} of texture {name} is not defined");
    let texel = Texel::of(get(TEXTURE_INTERNAL_FORMAT) as u32)?;
    let [width, height, depth] = size.map(|size| size as usize);
    let slices = if target == TEXTURE_1D_ARRAY { height } else { depth };
    let image = Image::new(kind, texel.format, [width, height, slices])?;
    if target != TEXTURE_BUFFER {
        return Ok((Store::Texture { name, target, level, size, texel }, image));
    }
    let name = get(TEXTURE_BUFFER_DATA_STORE_BINDING) as u32;
    let offset = get(TEXTURE_BUFFER_OFFSET) as usize;
    // Before OpenGL 4.3 there is no offset, and asking for it is an error.
    let _ = gl.check("");
    Ok((Store::Buffer { name, offset, size: image.bytes() }, image))
}

fn level_parameter(gl: &Gl, target: u32, level: i32, key: u32) -> i32 {
    // SAFETY: the context is current, and the answer is one number.
    answer(|to| unsafe { (gl.glGetTexLevelParameteriv)(target, level, key, to) })
}

/// The levels that the bound texture has when it is complete.
fn levels(gl: &Gl, target: u32) -> std::ops::RangeInclusive<i32> {
    let shrinking_axes = match target {
        TEXTURE_BUFFER | TEXTURE_RECTANGLE => return 0..=0,
        TEXTURE_1D_ARRAY => 1,
        TEXTURE_2D_ARRAY => 2,
        _ => 3,
    };
    let binding = copy::binding_of(target);
    // SAFETY: the context is current, and each answer is one number.
    let get = |key| answer(|to| unsafe { (gl.glGetTexParameteriv)(binding, key, to) });
    let base = get(TEXTURE_BASE_LEVEL);
    let sides = TEXTURE_SIZE[..shrinking_axes].iter();
    let longest = sides.map(|&key| level_parameter(gl, target, base, key)).fold(1, i32::max);
    let last = base.saturating_add(longest.ilog2() as i32).min(get(TEXTURE_MAX_LEVEL));
    if gl.desktop.is_some() { base..=last } else { 0..=last }
}

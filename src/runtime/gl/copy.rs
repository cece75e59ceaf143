//! Copies between an OpenGL object and packed host memory.

use super::calls::*;
use super::format::Texel;
use crate::base::error::Result;
use crate::ensure;
use opencl_sys::CL_OUT_OF_RESOURCES;

const STREAM_DRAW: u32 = 0x88E0;
const STREAM_READ: u32 = 0x88E1;
const MAP_READ_BIT: u32 = 1;
const READ_FRAMEBUFFER: u32 = 0x8CA8;
const DRAW_FRAMEBUFFER: u32 = 0x8CA9;
const COLOR_0: u32 = 0x8CE0;
const COLOR_BUFFER_BIT: u32 = 0x4000;
const NEAREST: u32 = 0x2600;

/// Where OpenGL keeps an object's contents. Sizes are in OpenGL's order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    Buffer { name: u32, offset: usize, size: usize },
    Renderbuffer { name: u32, size: [i32; 2], texel: Texel },
    Texture { name: u32, target: u32, level: i32, size: [i32; 3], texel: Texel },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    FromGl,
    ToGl,
}

impl Store {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Buffer { size, .. } => *size,
            Self::Renderbuffer { size, texel, .. } => bytes(size, *texel),
            Self::Texture { size, texel, .. } => bytes(size, *texel),
        }
    }
}

fn bytes(size: &[i32], texel: Texel) -> usize {
    size.iter().fold(texel.format.texel_bytes(), |bytes, &side| bytes * side as usize)
}

/// The target to which a texture of this target is bound.
pub fn binding_of(target: u32) -> u32 {
    if (FIRST_CUBE_FACE..=LAST_CUBE_FACE).contains(&target) { TEXTURE_CUBE_MAP } else { target }
}

/// Returns once other contexts can see the result.
///
/// # Safety
/// `store` must describe its object as it is now, and `host` must have `store.bytes()` bytes. The
/// same goes for the functions below.
pub unsafe fn copy(gl: &Gl, store: Store, direction: Direction, host: usize) -> Result<()> {
    let reads = direction == Direction::FromGl;
    // SAFETY: the caller vouches for the store and the memory.
    unsafe {
        match store {
            Store::Buffer { name, offset, size } => {
                // Binding a name that was deleted would make a new buffer in OpenGL ES.
                let code = opencl_sys::CL_INVALID_GL_OBJECT;
                ensure!((gl.glIsBuffer)(name) != 0, code, "buffer {name} has been deleted");
                let copy = if reads { read_buffer } else { write_buffer };
                copy(gl, name, offset, size, host)?;
            }
            Store::Renderbuffer { name, size: [width, height], texel } => {
                copy_layers(gl, direction, [width, height, 1], texel, host, |framebuffer, _| {
                    (gl.glFramebufferRenderbuffer)(framebuffer, COLOR_0, RENDERBUFFER, name);
                });
            }
            Store::Texture { name, target, level, size, texel } => {
                let _bound = gl.bind(gl.glBindTexture, binding_of(target), name);
                let attach = |framebuffer, layer| match target {
                    TEXTURE_3D | TEXTURE_2D_ARRAY => {
                        (gl.glFramebufferTextureLayer)(framebuffer, COLOR_0, name, level, layer);
                    }
                    _ => (gl.glFramebufferTexture2D)(framebuffer, COLOR_0, target, name, level),
                };
                if !reads {
                    write_texture(gl, target, level, size, texel, host);
                } else if let Some(desktop) = gl.desktop {
                    let Texel { pixel_format, pixel_type, .. } = texel;
                    (desktop.glGetTexImage)(target, level, pixel_format, pixel_type, host);
                }
                // OpenGL ES reads no texture, and writes none whose channels differ from ours.
                if gl.desktop.is_none() && (reads || gl.check("").is_err()) {
                    copy_layers(gl, direction, size, texel, host, attach);
                }
            }
        }
        (gl.glFinish)();
    }
    gl.check("OpenGL refuses to copy the object, which may be mapped or not renderable")
}

unsafe fn read_buffer(gl: &Gl, name: u32, offset: usize, size: usize, host: usize) -> Result<()> {
    let _bound = gl.bind(gl.glBindBuffer, COPY_READ_BUFFER, name);
    // SAFETY: OpenGL checks the range, and a map and `host` both have `size` bytes.
    unsafe {
        if let Some(desktop) = gl.desktop {
            (desktop.glGetBufferSubData)(COPY_READ_BUFFER, offset, size, host);
            return Ok(());
        }
        // The application's buffer may forbid maps, or be mapped for good.
        let _staging = gl.temporary(Temporary::Buffer, COPY_WRITE_BUFFER);
        (gl.glBufferData)(COPY_WRITE_BUFFER, size, 0, STREAM_READ);
        (gl.glCopyBufferSubData)(COPY_READ_BUFFER, COPY_WRITE_BUFFER, offset, 0, size);
        let map = (gl.glMapBufferRange)(COPY_WRITE_BUFFER, 0, size, MAP_READ_BIT);
        ensure!(!map.is_null(), CL_OUT_OF_RESOURCES, "OpenGL cannot map {size} bytes");
        map.copy_to_nonoverlapping(host as *mut u8, size);
        let is_intact = (gl.glUnmapBuffer)(COPY_WRITE_BUFFER) != 0;
        ensure!(is_intact, CL_OUT_OF_RESOURCES, "OpenGL lost a buffer's contents");
    }
    Ok(())
}

unsafe fn write_buffer(gl: &Gl, name: u32, offset: usize, size: usize, host: usize) -> Result<()> {
    let _bound = gl.bind(gl.glBindBuffer, COPY_WRITE_BUFFER, name);
    // SAFETY: OpenGL checks the range, and `host` has `size` bytes.
    unsafe {
        (gl.glBufferSubData)(COPY_WRITE_BUFFER, offset, size, host);
        // Immutable storage may take data only from another buffer.
        if gl.check("").is_err() {
            let _staging = gl.temporary(Temporary::Buffer, COPY_READ_BUFFER);
            (gl.glBufferData)(COPY_READ_BUFFER, size, host, STREAM_DRAW);
            (gl.glCopyBufferSubData)(COPY_READ_BUFFER, COPY_WRITE_BUFFER, 0, offset, size);
        }
    }
    Ok(())
}

/// Copies through a framebuffer. `attach` is given its target and a layer.
unsafe fn copy_layers(
    gl: &Gl,
    direction: Direction,
    [width, height, depth]: [i32; 3],
    texel: Texel,
    host: usize,
    attach: impl Fn(u32, i32),
) {
    let reads = direction == Direction::FromGl;
    let target = if reads { READ_FRAMEBUFFER } else { DRAW_FRAMEBUFFER };
    let _framebuffer = gl.temporary(Temporary::Framebuffer, target);
    for layer in 0..depth {
        attach(target, layer);
        let host = host + bytes(&[width, height, layer], texel);
        // SAFETY: the memory has `depth` layers.
        unsafe {
            if reads {
                read_pixels(gl, [width, height], texel, host);
            } else {
                draw_pixels(gl, [width, height], texel, host);
            }
        }
    }
}

/// Reads the bound framebuffer. OpenGL ES may refuse its own format, and then gives a wider one.
unsafe fn read_pixels(gl: &Gl, size: [i32; 2], texel: Texel, host: usize) {
    // SAFETY: it is given memory with room for that many texels.
    let read = |texel: Texel, to| unsafe {
        (gl.glReadPixels)(0, 0, size[0], size[1], texel.pixel_format, texel.pixel_type, to);
    };
    read(texel, host);
    if gl.desktop.is_none() && gl.check("").is_err() {
        let wide = texel.widened();
        let mut pixels = vec![0u8; bytes(&size, wide)];
        read(wide, pixels.as_mut_ptr() as usize);
        // SAFETY: `host` has that many texels.
        let host = unsafe { std::slice::from_raw_parts_mut(host as *mut u8, bytes(&size, texel)) };
        let places = host.chunks_exact_mut(texel.format.texel_bytes());
        for (place, pixel) in places.zip(pixels.chunks_exact(wide.format.texel_bytes())) {
            texel.narrow(pixel, place);
        }
    }
}

/// Fills the bound framebuffer, by way of a texture.
unsafe fn draw_pixels(gl: &Gl, [width, height]: [i32; 2], texel: Texel, host: usize) {
    let Texel { internal_format: internal, pixel_format, pixel_type, .. } = texel;
    let (texture, _texture) = gl.temporary(Temporary::Texture, TEXTURE_2D);
    let _source = gl.temporary(Temporary::Framebuffer, READ_FRAMEBUFFER);
    // SAFETY: `host` has that many texels.
    unsafe {
        (gl.glTexImage2D)(
            TEXTURE_2D,
            0,
            internal,
            width,
            height,
            0,
            pixel_format,
            pixel_type,
            host,
        );
        (gl.glFramebufferTexture2D)(READ_FRAMEBUFFER, COLOR_0, TEXTURE_2D, texture, 0);
        (gl.glBlitFramebuffer)(0, 0, width, height, 0, 0, width, height, COLOR_BUFFER_BIT, NEAREST);
    }
}

/// Fills a level of the bound texture.
unsafe fn write_texture(
    gl: &Gl,
    target: u32,
    level: i32,
    size: [i32; 3],
    texel: Texel,
    host: usize,
) {
    let ([x, y, z], format, kind) = (size, texel.pixel_format, texel.pixel_type);
    // SAFETY: `host` has that many texels.
    unsafe {
        match (target, gl.desktop) {
            (TEXTURE_1D, Some(desktop)) => {
                (desktop.glTexSubImage1D)(target, level, 0, x, format, kind, host);
            }
            (TEXTURE_3D | TEXTURE_2D_ARRAY, _) => {
                (gl.glTexSubImage3D)(target, level, 0, 0, 0, x, y, z, format, kind, host);
            }
            _ => (gl.glTexSubImage2D)(target, level, 0, 0, x, y, format, kind, host),
        }
    }
}

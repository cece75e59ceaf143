//! The part of OpenGL 3.2 and OpenGL ES 3.1 that copies need.

use super::library::functions;
use super::thread::Entered;
use crate::base::error::Result;
use crate::fail;
use opencl_sys::{CL_INVALID_GL_OBJECT, CL_OUT_OF_RESOURCES};

pub const TEXTURE_1D: u32 = 0x0DE0;
pub const TEXTURE_2D: u32 = 0x0DE1;
pub const TEXTURE_3D: u32 = 0x806F;
pub const TEXTURE_1D_ARRAY: u32 = 0x8C18;
pub const TEXTURE_2D_ARRAY: u32 = 0x8C1A;
pub const TEXTURE_RECTANGLE: u32 = 0x84F5;
pub const TEXTURE_BUFFER: u32 = 0x8C2A;
pub const TEXTURE_CUBE_MAP: u32 = 0x8513;
pub const FIRST_CUBE_FACE: u32 = 0x8515;
pub const LAST_CUBE_FACE: u32 = 0x851A;
pub const RENDERBUFFER: u32 = 0x8D41;
pub const COPY_READ_BUFFER: u32 = 0x8F36;
pub const COPY_WRITE_BUFFER: u32 = 0x8F37;

const PACK_ALIGNMENT: u32 = 0x0D05;
const UNPACK_ALIGNMENT: u32 = 0x0CF5;
const CLAMP_READ_COLOR: u32 = 0x891C;
const OUT_OF_MEMORY: u32 = 0x0505;
const CONTEXT_LOST: u32 = 0x0507;

functions!(Functions {
    glGetError() -> u32;
    glFinish();
    glPixelStorei(u32, i32);

    glIsBuffer(u32) -> u8;
    glGenBuffers(i32, *mut u32);
    glDeleteBuffers(i32, *const u32);
    glBindBuffer(u32, u32);
    glGetBufferParameteri64v(u32, u32, *mut i64);
    glBufferData(u32, usize, usize, u32);
    glBufferSubData(u32, usize, usize, usize);
    glCopyBufferSubData(u32, u32, usize, usize, usize);
    glMapBufferRange(u32, usize, usize, u32) -> *const u8;
    glUnmapBuffer(u32) -> u8;

    glIsTexture(u32) -> u8;
    glGenTextures(i32, *mut u32);
    glDeleteTextures(i32, *const u32);
    glBindTexture(u32, u32);
    glGetTexParameteriv(u32, u32, *mut i32);
    glGetTexLevelParameteriv(u32, i32, u32, *mut i32);
    glTexImage2D(u32, i32, u32, i32, i32, i32, u32, u32, usize);
    glTexSubImage2D(u32, i32, i32, i32, i32, i32, u32, u32, usize);
    glTexSubImage3D(u32, i32, i32, i32, i32, i32, i32, i32, u32, u32, usize);

    glIsRenderbuffer(u32) -> u8;
    glBindRenderbuffer(u32, u32);
    glGetRenderbufferParameteriv(u32, u32, *mut i32);

    glGenFramebuffers(i32, *mut u32);
    glDeleteFramebuffers(i32, *const u32);
    glBindFramebuffer(u32, u32);
    glFramebufferRenderbuffer(u32, u32, u32, u32);
    glFramebufferTexture2D(u32, u32, u32, u32, i32);
    glFramebufferTextureLayer(u32, u32, u32, i32, i32);
    glReadPixels(i32, i32, i32, i32, u32, u32, usize);
    glBlitFramebuffer(i32, i32, i32, i32, i32, i32, i32, i32, u32, u32);
});

functions!(Desktop {
    glClampColor(u32, u32);
    glGetBufferSubData(u32, usize, usize, usize);
    glGetTexImage(u32, i32, u32, u32, usize);
    glTexSubImage1D(u32, i32, i32, i32, u32, u32, usize);
});

/// Our context's functions. Jobs are lent it only on the thread where that context is current.
#[derive(Clone, Copy)]
pub struct Gl {
    functions: Functions,
    /// What OpenGL ES lacks.
    pub desktop: Option<Desktop>,
}

impl std::ops::Deref for Gl {
    type Target = Functions;

    fn deref(&self) -> &Functions {
        &self.functions
    }
}

/// Undoes a binding or deletes an object when it goes out of scope.
pub struct Undo<F: Fn()>(F);

impl<F: Fn()> Drop for Undo<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Gl {
    pub fn new(entered: Entered) -> Result<Self> {
        // SAFETY: `functions!` passes strings.
        let find = |name| unsafe { (entered.get_proc_address)(name) };
        let desktop = (!entered.is_es).then(|| Desktop::load(find)).transpose()?;
        let gl = Self { functions: Functions::load(find)?, desktop };
        // SAFETY: the context is current.
        unsafe {
            (gl.glPixelStorei)(PACK_ALIGNMENT, 1);
            (gl.glPixelStorei)(UNPACK_ALIGNMENT, 1);
            desktop.inspect(|desktop| (desktop.glClampColor)(CLAMP_READ_COLOR, 0));
        }
        Ok(gl)
    }

    /// Clears OpenGL's errors. If there was one, fails with `reason`.
    pub fn check(&self, reason: &str) -> Result<()> {
        // SAFETY: the context is current.
        let next = || Some(unsafe { (self.glGetError)() }).filter(|&error| error != 0);
        // There is a flag for each of eight errors, and that of a lost context may never clear.
        match std::iter::from_fn(next).take(8).max() {
            None => Ok(()),
            Some(OUT_OF_MEMORY) => fail!(CL_OUT_OF_RESOURCES, "OpenGL is out of memory"),
            Some(CONTEXT_LOST) => fail!(CL_OUT_OF_RESOURCES, "the OpenGL context is lost"),
            Some(error) => fail!(CL_INVALID_GL_OBJECT, "{reason} (OpenGL error {error:#x})"),
        }
    }

    /// Binds an object for a while: one that stayed bound would outlive its deletion.
    pub fn bind(
        &self,
        bind: unsafe extern "C" fn(u32, u32),
        target: u32,
        name: u32,
    ) -> Undo<impl Fn()> {
        // SAFETY: the context is current, and OpenGL checks both numbers.
        let to = move |name| unsafe { bind(target, name) };
        to(name);
        Undo(move || to(0))
    }

    /// Makes an object and binds it. Deleting it unbinds it too.
    pub fn temporary(&self, kind: Temporary, target: u32) -> (u32, Undo<impl Fn()>) {
        let (generate, bind, delete) = match kind {
            Temporary::Buffer => (self.glGenBuffers, self.glBindBuffer, self.glDeleteBuffers),
            Temporary::Texture => (self.glGenTextures, self.glBindTexture, self.glDeleteTextures),
            Temporary::Framebuffer => {
                (self.glGenFramebuffers, self.glBindFramebuffer, self.glDeleteFramebuffers)
            }
        };
        let mut name = 0;
        // SAFETY: the context is current, and there is room for one name.
        unsafe {
            generate(1, &mut name);
            bind(target, name);
        }
        // SAFETY: as above.
        (name, Undo(move || unsafe { delete(1, &name) }))
    }
}

pub enum Temporary {
    Buffer,
    Texture,
    Framebuffer,
}

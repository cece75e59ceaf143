//! `cl_khr_gl_sharing`.

use super::enqueue::{Events, enqueue};
use super::platform::{PLATFORM, Platform};
use super::pointer::property;
use super::prelude::*;
use super::{context, memory};
use crate::base::error::Error;
use crate::runtime::allocation::Allocation;
use crate::runtime::gl::{Object, Origin, Reference, Sharing};
use crate::runtime::memory::Storage;

/// The context properties that the extension adds.
pub const PROPERTIES: [cl_context_properties; 5] = [
    CL_GL_CONTEXT_KHR,
    CL_GLX_DISPLAY_KHR,
    CL_EGL_DISPLAY_KHR,
    CL_WGL_HDC_KHR,
    CL_CGL_SHAREGROUP_KHR,
];

/// Joins the share group that a context's properties name, if they name one.
pub fn join(properties: &[isize]) -> Result<Option<Sharing>> {
    let values = PROPERTIES.map(|name| property(properties, name).unwrap_or(0) as usize);
    if values == [0; 5] {
        return Ok(None);
    }
    ensure!(
        property(properties, CL_CONTEXT_INTEROP_USER_SYNC).is_none(),
        CL_INVALID_PROPERTY,
        "CL_CONTEXT_INTEROP_USER_SYNC does not apply to OpenGL"
    );
    let reference = match values {
        [0, _, _, 0, 0] | [_, 0, 0, 0, 0] => fail!(
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
            "sharing needs both CL_GL_CONTEXT_KHR and its display"
        ),
        [context, display, 0, 0, 0] => Reference::Glx { display, context },
        [context, 0, display, 0, 0] => Reference::Egl { display, context },
        _ => fail!(CL_INVALID_OPERATION, "sharing needs one display, of GLX or of EGL"),
    };
    // SAFETY: the value of `CL_GLX_DISPLAY_KHR` is an open display.
    unsafe { Sharing::new(reference) }.map(Some)
}

/// The address of the extension's function of this name, or null.
pub fn function(name: &[u8]) -> *const () {
    match name {
        b"clGetGLContextInfoKHR" => clGetGLContextInfoKHR as _,
        b"clCreateFromGLBuffer" => clCreateFromGLBuffer as _,
        b"clCreateFromGLRenderbuffer" => clCreateFromGLRenderbuffer as _,
        b"clCreateFromGLTexture" => clCreateFromGLTexture as _,
        b"clCreateFromGLTexture2D" => clCreateFromGLTexture2D as _,
        b"clCreateFromGLTexture3D" => clCreateFromGLTexture3D as _,
        b"clGetGLObjectInfo" => clGetGLObjectInfo as _,
        b"clGetGLTextureInfo" => clGetGLTextureInfo as _,
        b"clEnqueueAcquireGLObjects" => clEnqueueAcquireGLObjects as _,
        b"clEnqueueReleaseGLObjects" => clEnqueueReleaseGLObjects as _,
        _ => std::ptr::null(),
    }
}

fn sharing_of(context: &Context) -> Result<&Sharing> {
    let absent = || Error::new(CL_INVALID_CONTEXT, "the context shares nothing with OpenGL");
    context.gl.as_ref().ok_or_else(absent)
}

fn object_of(memory: &Memory) -> Result<&Object> {
    memory.gl().ok_or_else(|| Error::new(CL_INVALID_GL_OBJECT, "the object is not from OpenGL"))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetGLContextInfoKHR(
    properties: In<cl_context_properties>,
    name: cl_gl_context_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetGLContextInfoKHR", Handle::<Platform>::default(), || {
        if !matches!(name, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR | CL_DEVICES_FOR_GL_CONTEXT_KHR) {
            return unknown_query(name);
        }
        let sharing = context::read_properties(properties).and_then(|list| join(&list));
        let sharing = sharing.map_err(|error| match error.code {
            CL_INVALID_PROPERTY => Error { code: CL_INVALID_VALUE, ..error },
            _ => error,
        })?;
        let code = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
        ensure!(sharing.is_some(), code, "the properties name no OpenGL context");
        Answer(room, value, size).value(handle::of(&PLATFORM.device))
    })
}

/// The whole of an entry point that makes a memory object. `only` is the one type that it may have.
fn share(
    call: &str,
    context: Handle<Context>,
    flags: cl_mem_flags,
    origin: Origin,
    only: Option<cl_uint>,
    error: Out<cl_int>,
) -> Handle<Memory> {
    create(call, context, error, || {
        let context = context.share()?;
        let sharing = sharing_of(&context)?;
        let others = flags & !memory::KERNEL_ACCESS;
        ensure!(others == 0, CL_INVALID_VALUE, "the flags {others:#x} do not apply to OpenGL");
        memory::check_flags(flags)?;
        let object_type = origin.object_type()?;
        let fits = only.is_none_or(|only| only == object_type);
        ensure!(fits, CL_INVALID_VALUE, "the texture target has other dimensions");
        let object = Object::new(sharing, origin)?;
        let (size, image) = (object.size(), object.image);
        let storage = Storage::Gl(Allocation::new(size)?, Box::new(object));
        Ok(Memory::new(context, flags, Vec::new(), storage, size, image))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateFromGLBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    name: cl_uint,
    error: Out<cl_int>,
) -> Handle<Memory> {
    share("clCreateFromGLBuffer", context, flags, Origin::Buffer(name), None, error)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateFromGLRenderbuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    name: cl_uint,
    error: Out<cl_int>,
) -> Handle<Memory> {
    share("clCreateFromGLRenderbuffer", context, flags, Origin::Renderbuffer(name), None, error)
}

macro_rules! texture_calls {
    ($($call:ident $only:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $call(
            context: Handle<Context>,
            flags: cl_mem_flags,
            target: cl_uint,
            level: cl_int,
            name: cl_uint,
            error: Out<cl_int>,
        ) -> Handle<Memory> {
            let origin = Origin::Texture { name, target, level };
            share(stringify!($call), context, flags, origin, $only, error)
        }
    )*};
}

texture_calls! {
    clCreateFromGLTexture None;
    clCreateFromGLTexture2D Some(CL_GL_OBJECT_TEXTURE2D);
    clCreateFromGLTexture3D Some(CL_GL_OBJECT_TEXTURE3D);
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetGLObjectInfo(
    memory: Handle<Memory>,
    object_type: Out<cl_uint>,
    name: Out<cl_uint>,
) -> cl_int {
    entry("clGetGLObjectInfo", memory, || {
        let origin = object_of(&*memory.get()?)?.origin;
        object_type.set(origin.object_type()?);
        name.set(origin.name());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetGLTextureInfo(
    memory: Handle<Memory>,
    name: cl_gl_texture_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetGLTextureInfo", memory, || {
        let Origin::Texture { target, level, .. } = object_of(&*memory.get()?)?.origin else {
            fail!(CL_INVALID_GL_OBJECT, "the object is not from a texture");
        };
        ensure!(!value.is_null() || !size.is_null(), CL_INVALID_VALUE, "both results are null");
        let answer = Answer(room, value, size);
        match name {
            CL_GL_TEXTURE_TARGET => answer.value(target),
            CL_GL_MIPMAP_LEVEL => answer.value(level),
            _ => unknown_query(name),
        }
    })
}

macro_rules! hand_over_calls {
    ($($call:ident $kind:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $call(
            queue: Handle<Queue>,
            count: cl_uint,
            objects: In<Handle<Memory>>,
            waits: cl_uint,
            wait_list: In<Handle<Event>>,
            event: Out<Handle<Event>>,
        ) -> cl_int {
            enqueue(stringify!($call), queue, CL_FALSE, Events(waits, wait_list, event), |to| {
                let objects = objects.list(count, "mem_objects", CL_INVALID_VALUE)?;
                hand_over($kind, &to.queue.context, objects.map(|memory| to.memory(memory)))
            })
        }
    )*};
}

hand_over_calls! {
    clEnqueueAcquireGLObjects CL_COMMAND_ACQUIRE_GL_OBJECTS;
    clEnqueueReleaseGLObjects CL_COMMAND_RELEASE_GL_OBJECTS;
}

fn hand_over(
    kind: cl_command_type,
    context: &Context,
    objects: impl Iterator<Item = Result<Arc<Memory>>>,
) -> Result<Command> {
    let objects = objects.collect::<Result<Vec<_>>>()?;
    if objects.is_empty() {
        return Ok(Command::empty(kind));
    }
    let sharing = sharing_of(context)?;
    objects.iter().try_for_each(|memory| object_of(memory).map(drop))?;
    let acquires = kind == CL_COMMAND_ACQUIRE_GL_OBJECTS;
    if acquires {
        sharing.finish_application();
    }
    let step = if acquires { Object::acquire } else { Object::release };
    Ok(Command::new(kind, move || {
        let outcomes = objects.iter().map(|memory| {
            // SAFETY: the memory was allocated with the object's size, and is held.
            unsafe { step(object_of(memory)?, sharing_of(&memory.context)?, memory.address) }
        });
        // One bad object must not cost the others their contents.
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }))
}

//! Handles. A handle is the address of an object in an `Arc`, and the object starts with a header.

use super::platform::Platform;
use super::pointer::UserData;
use super::table::DISPATCH;
use crate::base::error::{Error, Result};
use crate::queue::{Event, Queue};
use crate::runtime::callback::Callback;
use crate::runtime::context::{Context, Sampler};
use crate::runtime::device::Device;
use crate::runtime::header::Header;
use crate::runtime::kernel::Kernel;
use crate::runtime::memory::Memory;
use crate::runtime::program::Program;
use crate::{ensure, fail};
use opencl_sys::*;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// # Safety
/// The type must be `#[repr(C)]` with a [`Header`] first, and no other may have its `INVALID`.
pub unsafe trait Object: Send + Sync + Sized {
    /// The error code for a handle that is not one of these.
    const INVALID: cl_int;
    const NAME: &str;
    const TAG: u32 = 0x4c43_0000 | -Self::INVALID as u32;

    /// The context that hears of errors in calls on this object.
    fn context(object: &Arc<Self>) -> Option<&Arc<Context>>;
}

macro_rules! objects {
    ($($type:ty, $name:literal, $invalid:ident, |$object:pat_param| $context:expr;)*) => {$(
        // SAFETY: each is declared `#[repr(C)]` with its header first, and has its own code.
        unsafe impl Object for $type {
            const INVALID: cl_int = $invalid;
            const NAME: &str = $name;

            fn context($object: &Arc<Self>) -> Option<&Arc<Context>> {
                $context
            }
        }
    )*};
}

objects! {
    Platform, "platform", CL_INVALID_PLATFORM, |_| None;
    Device, "device", CL_INVALID_DEVICE, |_| None;
    Context, "context", CL_INVALID_CONTEXT, |context| Some(context);
    Queue, "command queue", CL_INVALID_COMMAND_QUEUE, |queue| Some(&queue.context);
    Memory, "memory object", CL_INVALID_MEM_OBJECT, |memory| Some(&memory.context);
    Sampler, "sampler", CL_INVALID_SAMPLER, |sampler| Some(&sampler.context);
    Program, "program", CL_INVALID_PROGRAM, |program| Some(&program.context);
    Kernel, "kernel", CL_INVALID_KERNEL, |kernel| Some(&kernel.program.context);
    Event, "event", CL_INVALID_EVENT, |event| Some(Event::context(event));
}

/// Null, or a live object of any type.
#[repr(transparent)]
pub struct Handle<T>(*const T);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self(ptr::null())
    }
}

/// An object that the caller keeps alive until the call returns.
pub type Borrowed<T> = ManuallyDrop<Arc<T>>;

impl<T: Object> Handle<T> {
    /// For a handle that came in a property list.
    ///
    /// # Safety
    /// `address` must be 0 or an object's.
    pub unsafe fn from_address(address: usize) -> Self {
        Self(address as *const T)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get(self) -> Result<Borrowed<T>> {
        ensure!(!self.is_null(), T::INVALID, "the {} is null", T::NAME);
        let header = self.0.cast::<Header>();
        // The first page is never mapped: a small number is a slip, such as a size for a handle.
        let is_ours = header.addr() >= 4096 && header.is_aligned() && {
            // SAFETY: it is some driver's object, so it starts with the address of a table, and if
            // that is our table, with a header.
            unsafe {
                header.cast::<usize>().read() == table_address()
                    && (*header).tag.load(Acquire) == T::TAG
            }
        };
        ensure!(is_ours, T::INVALID, "{:p} is not a live {} of this platform", self.0, T::NAME);
        // SAFETY: only `publish` sets the tag, on a `T` in an `Arc`. The count is never given back.
        Ok(ManuallyDrop::new(unsafe { Arc::from_raw(self.0) }))
    }

    /// A reference of our own, for an object that is kept or that a callback may release.
    pub fn share(self) -> Result<Arc<T>> {
        self.get().map(|object| Arc::clone(&object))
    }

    /// Like `share`, for places where the specification has another code for a bad handle.
    pub fn share_or(self, code: cl_int) -> Result<Arc<T>> {
        self.share().map_err(|error| Error { code, ..error })
    }

    pub fn retain(self) -> Result<()> {
        publish(self.share()?);
        Ok(())
    }

    /// Takes back one of the application's references.
    pub fn release(self) -> Result<Arc<T>> {
        let object = self.get()?;
        let count = header(&object).references.fetch_update(AcqRel, Acquire, |n| n.checked_sub(1));
        ensure!(count.is_ok(), T::INVALID, "the {} was released more often than retained", T::NAME);
        Ok(ManuallyDrop::into_inner(object))
    }
}

/// Gives the application a new reference.
pub fn publish<T: Object>(object: Arc<T>) -> Handle<T> {
    let header = header(&object);
    header.dispatch.store(table_address(), Relaxed);
    header.tag.store(T::TAG, Relaxed);
    header.references.fetch_add(1, AcqRel);
    Handle(Arc::into_raw(object))
}

/// The handle of an object that was published before. It adds no reference.
pub fn of<T: Object>(object: &Arc<T>) -> Handle<T> {
    Handle(Arc::as_ptr(object))
}

/// The handles of these objects.
pub fn list<T: Object>(objects: &[Arc<T>]) -> Vec<Handle<T>> {
    objects.iter().map(of).collect()
}

/// How many references the application holds.
pub fn references<T: Object>(object: &Arc<T>) -> cl_uint {
    header(object).references.load(Acquire)
}

/// A callback for an object's last moment, when its handle is only a name.
pub fn farewell<T: Object + 'static>(
    object: &Arc<T>,
    function: Option<extern "C" fn(Handle<T>, UserData)>,
    user_data: UserData,
) -> Result<Callback> {
    let Some(function) = function else { fail!(CL_INVALID_VALUE, "the callback is null") };
    let address = Arc::as_ptr(object) as usize;
    Ok(Box::new(move || function(Handle(address as *const T), user_data)))
}

fn header<T: Object>(object: &Arc<T>) -> &Header {
    // SAFETY: an `Object` starts with a header.
    unsafe { &*Arc::as_ptr(object).cast() }
}

fn table_address() -> usize {
    ptr::from_ref(&DISPATCH) as usize
}

//! The entry points of features that the device lacks, with the answers specified for that case.

use super::prelude::*;
use crate::runtime::program::Program;

/// Defines calls that check their first parameter and then fail with a code and a reason. The C
/// calling convention lets them leave out later parameters. Those that would return an object list
/// in brackets the parameters that come before `errcode_ret`.
macro_rules! absent {
    ($($code:ident, $reason:literal: { $($name:ident($subject:ty $(, [$($skipped:ty),*])?))* })*) => {
        $($(absent!(@one $code, $reason, $name, $subject $(, $($skipped),*)?);)*)*
    };
    (@one $code:ident, $reason:literal, $name:ident, $subject:ty) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(subject: Handle<$subject>) -> cl_int {
            entry(stringify!($name), subject, || {
                subject.get()?;
                fail!($code, $reason)
            })
        }
    };
    (@one $code:ident, $reason:literal, $name:ident, $subject:ty, $($skipped:ty),*) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(
            subject: Handle<$subject>,
            $(_: $skipped,)*
            error: Out<cl_int>,
        ) -> usize {
            produce(stringify!($name), subject, error, || {
                subject.get()?;
                fail!($code, $reason)
            })
        }
    };
}

absent! {
    CL_INVALID_OPERATION, "the device has no pipes": {
        clCreatePipe(Context, [u64, u32, u32, usize])
    }
    CL_INVALID_MEM_OBJECT, "the object is not a pipe": { clGetPipeInfo(Memory) }
    CL_INVALID_OPERATION, "the device has no on-device queues": {
        clSetDefaultDeviceCommandQueue(Context)
    }
    CL_INVALID_OPERATION, "programs have no destructors": { clSetProgramReleaseCallback(Program) }
    CL_INVALID_OPERATION, "a queue's properties are fixed": { clSetCommandQueueProperty(Queue) }
    CL_INVALID_OPERATION, "use clCreateSubDevices": { clCreateSubDevicesEXT(Device) }
    CL_INVALID_OPERATION, "the device makes no events from OpenGL's fences": {
        clCreateEventFromGLsyncKHR(Context, [usize])
    }
    CL_INVALID_OPERATION, "the device shares no EGL images or fences": {
        clCreateFromEGLImageKHR(Context, [usize, usize, u64, usize])
        clCreateEventFromEGLSyncKHR(Context, [usize, usize])
        clEnqueueAcquireEGLObjectsKHR(Queue)
        clEnqueueReleaseEGLObjectsKHR(Queue)
    }
}

/// Fills the slots of Direct3D sharing, which only loaders for Windows call.
pub extern "C" fn direct3d() -> cl_int {
    CL_INVALID_OPERATION
}

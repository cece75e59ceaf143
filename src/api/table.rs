//! The dispatch table, through which the ICD loader calls the driver.
//!
//! Its slots hold the exported functions. `build.rs` binds those names inside the library.

use super::absent::*;
use super::buffer::*;
use super::buffer_commands::*;
use super::build::*;
use super::context::*;
use super::device::*;
use super::device_info::*;
use super::enqueue::*;
use super::event::*;
use super::gl::*;
use super::image::*;
use super::image_commands::*;
use super::intermediate::*;
use super::kernel::*;
use super::kernel_commands::*;
use super::memory::*;
use super::platform::*;
use super::program::*;
use super::queue::*;
use super::sampler::*;
use super::shared::*;
use super::sub_group::*;

#[repr(transparent)]
pub struct Table([*const (); 150]);

// SAFETY: the pointers are functions' addresses, and never change.
unsafe impl Sync for Table {}

macro_rules! table {
    ($($function:ident)*) => { Table([$($function as *const ()),*]) };
}

/// In the order of `cl_icd.h`.
pub static DISPATCH: Table = table! {
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext
    clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo clCreateCommandQueue
    clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo clSetCommandQueueProperty
    clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject clReleaseMemObject
    clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler clRetainSampler
    clReleaseSampler clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary
    clRetainProgram clReleaseProgram clBuildProgram clUnloadCompiler clGetProgramInfo
    clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel
    clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo
    clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer
    clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage
    clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer
    clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask
    clEnqueueNativeKernel clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier
    clGetExtensionFunctionAddress clCreateFromGLBuffer clCreateFromGLTexture2D
    clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo
    clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR direct3d direct3d
    direct3d direct3d direct3d direct3d clSetEventCallback clCreateSubBuffer
    clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus clEnqueueReadBufferRect
    clEnqueueWriteBufferRect clEnqueueCopyBufferRect clCreateSubDevicesEXT clRetainDevice
    clReleaseDevice clCreateEventFromGLsyncKHR clCreateSubDevices clRetainDevice clReleaseDevice
    clCreateImage clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram
    clUnloadPlatformCompiler clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage
    clEnqueueMigrateMemObjects clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
    clGetExtensionFunctionAddressForPlatform clCreateFromGLTexture direct3d direct3d direct3d
    direct3d direct3d direct3d direct3d direct3d direct3d direct3d clCreateFromEGLImageKHR
    clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
    clCreateCommandQueueWithProperties clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree
    clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap
    clCreateSamplerWithProperties clSetKernelArgSVMPointer clSetKernelExecInfo
    clGetKernelSubGroupInfo clCloneKernel clCreateProgramWithIL clEnqueueSVMMigrateMem
    clGetDeviceAndHostTimer clGetHostTimer clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue
    clSetProgramReleaseCallback clSetProgramSpecializationConstant clCreateBufferWithProperties
    clCreateImageWithProperties clSetContextDestructorCallback clGetKernelSuggestedLocalWorkSize
};

// Stands in for the OpenCL loader, and counts the kernels that it launches.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

_Atomic int launches;

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *wait_for, cl_event *event) {
    __typeof__(clEnqueueNDRangeKernel) *enqueue = dlsym(RTLD_NEXT, __func__);
    cl_int status = enqueue(queue, kernel, dimensions, offset, global, local, count, wait_for, event);
    launches += status == CL_SUCCESS;
    return status;
}

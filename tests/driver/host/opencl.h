/* As much of the OpenCL API as the cases use. */
#include <stddef.h>
#include <stdint.h>

typedef void *handle;

enum {
    CL_DEVICE_TYPE_CPU = 2,
    CL_DEVICE_TYPE_GPU = 4,
    CL_MEM_COPY_HOST_PTR = 32,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_RESOURCES = -5,
};

int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, uint64_t, unsigned, handle *, unsigned *);
handle clCreateContext(const void *, unsigned, const handle *, void *, void *, int *);
handle clCreateCommandQueue(handle, handle, uint64_t, int *);
handle clCreateBuffer(handle, uint64_t, size_t, void *, int *);
handle clCreateProgramWithSource(handle, unsigned, const char **, const size_t *, int *);
int clBuildProgram(handle, unsigned, const handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);
int clSetKernelArg(handle, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(handle, handle, unsigned, const size_t *, const size_t *, const size_t *,
                           unsigned, const handle *, handle *);
int clEnqueueReadBuffer(handle, handle, unsigned, size_t, size_t, void *, unsigned, const handle *,
                        handle *);
handle clCreateUserEvent(handle, int *);
int clSetUserEventStatus(handle, int);
int clSetEventCallback(handle, int, void (*)(handle, int, void *), void *);
int clEnqueueBarrierWithWaitList(handle, unsigned, const handle *, handle *);
int clFinish(handle);
int clReleaseCommandQueue(handle);
int clReleaseEvent(handle);
int clReleaseKernel(handle);
int clReleaseMemObject(handle);
int clReleaseProgram(handle);

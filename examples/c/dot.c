// A dot product, summed by each work-group in local memory.
//     cc examples/c/dot.c -lOpenCL -o dot && lanecl run ./dot
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20, GROUP = 256, GROUPS = COUNT / GROUP };

static const char *source =
    "kernel void dot_product(global const int *a, global const int *b, global long *sums,\n"
    "                        local long *terms) {\n"
    "    size_t i = get_global_id(0), me = get_local_id(0);\n"
    "    terms[me] = (long)a[i] * b[i];\n"
    "    for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (me < span) terms[me] += terms[me + span];\n"
    "    }\n"
    "    if (me == 0) sums[get_group_id(0)] = terms[0];\n"
    "}\n";

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "cannot %s: OpenCL error %d\n", what, status);
        exit(1);
    }
}

int main(void) {
    static cl_int a[COUNT], b[COUNT];
    static cl_long sums[GROUPS];
    long long expected = 0, total = 0;
    for (int i = 0; i < COUNT; i++) {
        a[i] = i, b[i] = i % 7 - 2;
        expected += (long long)a[i] * b[i];
    }

    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "find a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "create a program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "dot_product", &status);
    check(status, "create the kernel");

    void *arrays[] = {a, b, sums};
    size_t sizes[] = {sizeof a, sizeof b, sizeof sums}, global = COUNT, local = GROUP;
    cl_mem buffers[3];
    for (int i = 0; i < 3; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizes[i], arrays[i], &status);
        check(status, "create a buffer");
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "pass a buffer");
    }
    check(clSetKernelArg(kernel, 3, GROUP * sizeof(cl_long), NULL), "pass local memory");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL),
          "read the sums");

    for (int i = 0; i < 3; i++) clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);

    for (int i = 0; i < GROUPS; i++) total += sums[i];
    printf("the dot product is %lld: %s\n", total, total == expected ? "correct" : "WRONG");
    return total != expected;
}

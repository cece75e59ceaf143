// clFFT's forward transforms against a direct sum.
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <clFFT.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(status) check((status), __LINE__)

static void check(int status, int line) {
    if (status != CL_SUCCESS) {
        printf("error %d at line %d\n", status, line);
        exit(1);
    }
}

static void transform(cl_context context, cl_command_queue queue, size_t width, size_t height,
                      float complex *in, float complex *out) {
    size_t lengths[] = {width, height}, bytes = width * height * sizeof *in;
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, in, &status);
    CHECK(status);
    clfftPlanHandle plan;
    CHECK(clfftCreateDefaultPlan(&plan, context, height > 1 ? CLFFT_2D : CLFFT_1D, lengths));
    CHECK(clfftBakePlan(plan, 1, &queue, NULL, NULL));
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &buffer, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, out, 0, NULL, NULL));
    CHECK(clfftDestroyPlan(&plan));
    CHECK(clReleaseMemObject(buffer));
}

static double complex direct_sum(const float complex *in, size_t width, size_t height, size_t at) {
    double complex across = cexp(-2 * M_PI * I * (at % width) / width), sum = 0;
    for (size_t y = 0; y < height; y++) {
        double complex turn = cexp(-2 * M_PI * I * (at / width) * y / height);
        for (size_t x = 0; x < width; x++, turn *= across) sum += in[y * width + x] * turn;
    }
    return sum;
}

static int count_wrong(cl_context context, cl_command_queue queue, size_t width, size_t height) {
    size_t count = width * height;
    float complex *in = malloc(2 * count * sizeof *in), *out = in + count;
    for (size_t i = 0; i < count; i++) in[i] = drand48() - 0.5 + (drand48() - 0.5) * I;
    transform(context, queue, width, height, in, out);
    int wrong = 0;
    // Summing every frequency of a long transform would take longer than the rest of the run.
    size_t step = count > 4096 ? 251 : count > 1024 ? 5 : 1;
    for (size_t at = 0; at < count; at += step)
        wrong += !(cabs(out[at] - direct_sum(in, width, height, at)) < 1e-4 * sqrt(count));
    printf("%zu x %zu: %d wrong\n", width, height, wrong);
    free(in);
    return wrong;
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
    clfftSetupData setup;
    CHECK(clfftInitSetupData(&setup));
    CHECK(clfftSetup(&setup));
    size_t sizes[][2] = {{105, 1}, {1024, 1}, {65536, 1}, {64, 64}};
    int wrong = 0;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        wrong += count_wrong(context, queue, sizes[i][0], sizes[i][1]);
    CHECK(clfftTeardown());
    if (!wrong) puts("all correct");
    return wrong != 0;
}

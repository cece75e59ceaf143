// The native half of Guest.java.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <jni.h>

// After a failure the later calls fail too, on null handles, so only the last code matters.
JNIEXPORT jint JNICALL Java_Guest_launch(JNIEnv *java, jclass class, jstring text, jintArray array) {
    const char *source = (*java)->GetStringUTFChars(java, text, NULL);
    size_t count = (*java)->GetArrayLength(java, array), size = count * sizeof(jint);
    jint *values = (*java)->GetIntArrayElements(java, array, NULL);

    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, values, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, values, 0, NULL, NULL);

    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    (*java)->ReleaseIntArrayElements(java, array, values, 0);
    (*java)->ReleaseStringUTFChars(java, text, source);
    return code;
}

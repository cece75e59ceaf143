// Tests of cl_khr_gl_sharing on the window system that the argument names: glx, egl or gles.
#include "host.h"
#include <glob.h>
#include <pthread.h>
#include <unistd.h>

char subject[100];
bool is_es;
cl_device_id device;
cl_context context;
cl_command_queue queue;
static cl_context_properties properties[7];

static const int numbers[] = {1, 2, 3, 4}, doubled[] = {2, 4, 6, 8};
static const char *source =
    "kernel void twice(global int *values) { values[get_global_id(0)] *= 2; }\n"
    "kernel void invert(read_only image2d_t from, write_only image2d_t to) {\n"
    "    int2 at = (int2)(get_global_id(0), 0);\n"
    "    write_imagef(to, at, 1 - read_imagef(from, at));\n"
    "}\n";

void expect(long got, long wanted, const char *what, const char *file, int line) {
    if (got == wanted) return;
    fprintf(stderr, "%s:%d: %s: %s is %ld, not %ld\n", file, line, subject, what, got, wanted);
    exit(1);
}

static void launch(const char *name, size_t size, cl_uint count, const cl_mem *arguments) {
    cl_program program = GIVES(0, clCreateProgramWithSource, context, 1, &source, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = GIVES(0, clCreateKernel, program, name);
    while (count--) OK(clSetKernelArg(kernel, count, sizeof(cl_mem), arguments + count));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

static void *double_buffer(void *name) {
    cl_mem buffer = GIVES(0, clCreateFromGLBuffer, context, CL_MEM_READ_WRITE, *(GLuint *)name);
    acquire(buffer);
    launch("twice", COUNT(numbers), 1, &buffer);
    release(buffer);
    OK(clReleaseMemObject(buffer));
    return NULL;
}

static int driver_threads(void) {
    glob_t found;
    int count = 0;
    OK(glob("/proc/self/task/*/comm", 0, NULL, &found));
    for (char **path = found.gl_pathv; *path; path++) {
        char name[20] = "";
        FILE *file = fopen(*path, "r");
        if (!file) continue;
        count += fgets(name, sizeof name, file) && !strcmp(name, "lanecl-gl\n");
        fclose(file);
    }
    globfree(&found);
    return count;
}

// A thread that has been joined stays in /proc for a moment.
static void expect_driver_threads(int wanted) {
    for (int tries = 0; tries < 500 && driver_threads() != wanted; tries++) usleep(10000);
    EXPECT(driver_threads(), wanted);
}

static void test_buffers(void) {
    GLuint name = new_buffer(sizeof numbers, numbers);
    double_buffer(&name);
    expect_buffer(name, sizeof doubled, doubled);
}

static void test_immutable_storage(void) {
    GLuint name = new_buffer(1, NULL);
    glBufferStorage(GL_ARRAY_BUFFER, sizeof numbers, numbers, 0);
    OK(glGetError());
    double_buffer(&name);
    expect_buffer(name, sizeof doubled, doubled);
}

// With the unsized formats of old programs. The texture has no alpha, which reads as 1.
static void test_kernel_sees_what_was_just_drawn(void) {
    GLuint names[2], framebuffer;
    glGenTextures(2, names);
    cl_mem images[2];
    for (int i = 0; i < 2; i++) {
        GLenum format = i ? GL_RGBA : GL_RGB;
        glBindTexture(GL_TEXTURE_2D, names[i]);
        glTexImage2D(GL_TEXTURE_2D, 0, format, 1, 1, 0, format, GL_UNSIGNED_BYTE, NULL);
        cl_mem_flags flags = i ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY;
        images[i] = GIVES(0, clCreateFromGLTexture2D, context, flags, GL_TEXTURE_2D, 0, names[i]);
    }
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, names[0], 0);
    glClearColor(0.2, 0.4, 1, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    OK(clEnqueueAcquireGLObjects(queue, 2, images, 0, NULL, NULL));
    launch("invert", 1, 2, images);
    OK(clEnqueueReleaseGLObjects(queue, 2, images, 0, NULL, NULL));
    OK(clFinish(queue));
    unsigned char got[4], wanted[4] = {204, 153, 0, 0};
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, names[1], 0);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, got);
    OK(memcmp(got, wanted, sizeof got));
}

static void test_application_state_neither_matters_nor_changes(void) {
    GLuint shared = new_texture(GL_TEXTURE_2D, GL_RGBA8, 1, 2, 2, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, numbers);
    GLuint texture = new_texture(GL_TEXTURE_2D, GL_RGBA8, 1, 2, 2, 1), buffer = new_buffer(64, NULL);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    glPixelStorei(GL_PACK_ROW_LENGTH, 5);
    glEnable(0);

    cl_mem image = GIVES(0, clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, shared);
    GIVES(CL_INVALID_GL_OBJECT, clCreateFromGLTexture, context, 0, GL_TEXTURE_3D, 0, shared);
    int got[4];
    size_t origin[3] = {0}, region[] = {2, 2, 1};
    acquire(image);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, got, 0, NULL, NULL));
    release(image);
    OK(memcmp(got, numbers, sizeof got));

    EXPECT(glGetError(), GL_INVALID_ENUM);
    OK(glGetError());
    glGetIntegerv(GL_TEXTURE_BINDING_2D, got);
    glGetIntegerv(GL_PIXEL_PACK_BUFFER_BINDING, got + 1);
    glGetIntegerv(GL_PACK_ROW_LENGTH, got + 2);
    OK(memcmp(got, (int[]){texture, buffer, 5}, 3 * sizeof *got));
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    glPixelStorei(GL_PACK_ROW_LENGTH, 0);
}

static void test_other_threads_need_no_context(void) {
    GLuint name = new_buffer(sizeof numbers, numbers);
    glFinish();
    pthread_t thread;
    OK(pthread_create(&thread, NULL, double_buffer, &name));
    OK(pthread_join(thread, NULL));
    expect_buffer(name, sizeof doubled, doubled);
}

static void test_copies_wait_for_their_events(void) {
    GLuint name = new_buffer(sizeof numbers, NULL);
    cl_mem buffer = GIVES(0, clCreateFromGLBuffer, context, 0, name);
    cl_event gate = GIVES(0, clCreateUserEvent, context), released;
    OK(clEnqueueAcquireGLObjects(queue, 1, &buffer, 1, &gate, NULL));
    launch("twice", COUNT(numbers), 1, &buffer);
    OK(clEnqueueReleaseGLObjects(queue, 1, &buffer, 0, NULL, &released));
    glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof numbers, numbers);
    glFinish();
    make_current(false);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &released));
    make_current(true);
    expect_buffer(name, sizeof doubled, doubled);
    cl_command_type type;
    OK(clGetEventInfo(released, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    EXPECT(type, CL_COMMAND_RELEASE_GL_OBJECTS);
}

static void test_unpaired_calls_lose_nothing(void) {
    GLuint name = new_buffer(sizeof numbers, numbers);
    cl_mem buffer = GIVES(0, clCreateFromGLBuffer, context, 0, name);
    release(buffer);
    acquire(buffer);
    launch("twice", COUNT(numbers), 1, &buffer);
    acquire(buffer);
    release(buffer);
    expect_buffer(name, sizeof doubled, doubled);
}

static void test_redefined_object_fails_its_command(void) {
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    cl_mem image = GIVES(0, clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, name);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 512, 512, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    acquire(image);
    EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
}

static void test_bad_objects(void) {
    GLuint buffer = new_buffer(16, NULL), flat = new_texture(GL_TEXTURE_2D, GL_RGBA8, 1, 4, 4, 1);
    GLuint deep = new_texture(GL_TEXTURE_2D, GL_DEPTH_COMPONENT16, 1, 4, 4, 1), renderbuffer;
    GIVES(CL_INVALID_GL_OBJECT, clCreateFromGLBuffer, context, 0, 99999);
    GIVES(CL_INVALID_GL_OBJECT, clCreateFromGLBuffer, context, 0, new_buffer(0, NULL));
    GIVES(CL_INVALID_VALUE, clCreateFromGLBuffer, context, CL_MEM_USE_HOST_PTR, buffer);
    GIVES(CL_INVALID_VALUE, clCreateFromGLBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, buffer);
    GIVES(CL_INVALID_GL_OBJECT, clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, 0);
    GIVES(CL_INVALID_GL_OBJECT, clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 2, flat);
    GIVES(CL_INVALID_MIP_LEVEL, clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 3, flat);
    GIVES(CL_INVALID_MIP_LEVEL, clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, -1, flat);
    GIVES(CL_INVALID_VALUE, clCreateFromGLTexture, context, 0, GL_TEXTURE_CUBE_MAP, 0, flat);
    GIVES(CL_INVALID_VALUE, clCreateFromGLTexture3D, context, 0, GL_TEXTURE_2D, 0, flat);
    GIVES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateFromGLTexture, context, 0, GL_TEXTURE_2D, 0, deep);
    glGenRenderbuffers(1, &renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    GIVES(CL_INVALID_GL_OBJECT, clCreateFromGLRenderbuffer, context, 0, renderbuffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 4, 4);
    GIVES(CL_INVALID_OPERATION, clCreateFromGLRenderbuffer, context, 0, renderbuffer);

    cl_mem plain = GIVES(0, clCreateBuffer, context, 0, 16, NULL);
    EXPECT(clGetGLObjectInfo(plain, NULL, NULL), CL_INVALID_GL_OBJECT);
    EXPECT(clEnqueueAcquireGLObjects(queue, 1, &plain, 0, NULL, NULL), CL_INVALID_GL_OBJECT);
    EXPECT(clEnqueueReleaseGLObjects(queue, 0, &plain, 0, NULL, NULL), CL_INVALID_VALUE);
    OK(clEnqueueAcquireGLObjects(queue, 0, NULL, 0, NULL, NULL));
}

// Under GLX this raises an X error, which would end the process if it reached Xlib's handler.
static void test_bad_gl_context(void) {
    cl_context_properties bad[7];
    memcpy(bad, properties, sizeof bad);
    bad[3] = (cl_context_properties)subject;
    GIVES(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, clCreateContext, bad, 1, &device, NULL, NULL);
}

static void test_contexts_come_and_go_under_a_locked_display(void) {
    cl_device_id got;
    lock_display(true);
    cl_gl_context_info query = CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR;
    clGetGLContextInfoKHR_fn get_info =
        clGetExtensionFunctionAddressForPlatform((cl_platform_id)properties[1], "clGetGLContextInfoKHR");
    OK(get_info(properties, query, sizeof got, &got, NULL));
    EXPECT(got, device);
    cl_context other = GIVES(0, clCreateContextFromType, properties, CL_DEVICE_TYPE_CPU, NULL, NULL);
    OK(clReleaseContext(other));
    lock_display(false);
    expect_driver_threads(1);
}

static void open_both(const char *system, bool is_robust) {
    open_gl(system, is_robust, properties);
    context = GIVES(0, clCreateContext, properties, 1, &device, NULL, NULL);
    queue = GIVES(0, clCreateCommandQueue, context, device, 0);
}

static void test_display_closes_first(const char *system) {
    open_both(system, true);
    test_buffers();
    close_gl();
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}

#define RUN(call) (strcpy(subject, #call), call)

int main(int count, char **arguments) {
    EXPECT(count, 2);
    open_both(arguments[1], false);
    RUN(test_contexts_come_and_go_under_a_locked_display());
    RUN(test_buffers());
    RUN(test_immutable_storage());
    RUN(test_kernel_sees_what_was_just_drawn());
    RUN(test_application_state_neither_matters_nor_changes());
    RUN(test_other_threads_need_no_context());
    RUN(test_copies_wait_for_their_events());
    RUN(test_unpaired_calls_lose_nothing());
    RUN(test_redefined_object_fails_its_command());
    RUN(test_bad_objects());
    RUN(test_bad_gl_context());
    RUN(test_texture_buffers());
    RUN(test_every_target_and_format());
    close_gl();
    RUN(test_display_closes_first(arguments[1]));
    printf("OpenGL sharing on %s: passed\n", arguments[1]);
}

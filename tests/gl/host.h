// What the tests of OpenGL sharing have in common.
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <GL/gl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXPECT(got, wanted) expect((long)(got), (long)(wanted), #got, __FILE__, __LINE__)
#define OK(call) EXPECT(call, 0)
// Calls a function whose last parameter is errcode_ret, and expects a code there.
#define GIVES(wanted, function, ...) \
    ({ cl_int code_; __auto_type made_ = function(__VA_ARGS__, &code_); EXPECT(code_, wanted); made_; })

void expect(long got, long wanted, const char *what, const char *file, int line);

// Names the case in a failure's message.
extern char subject[100];
extern bool is_es;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

// window_system.c: `system` is glx, egl or gles. Fills in the properties for clCreateContext.
void open_gl(const char *system, bool is_robust, cl_context_properties properties[7]);
void make_current(bool is_current);
void lock_display(bool is_locked);
void close_gl(void);

// objects.c
void acquire(cl_mem memory);
void release(cl_mem memory);
GLuint new_buffer(size_t size, const void *data);
GLuint new_texture(GLenum target, GLenum format, int levels, int width, int height, int depth);
void expect_buffer(GLuint name, size_t size, const void *wanted);
void test_every_target_and_format(void);
void test_texture_buffers(void);

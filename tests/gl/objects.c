// Contents cross in both directions, bit for bit, for every target and format.
//
// On OpenGL's side they move by glCopyImageSubData, which the driver does not use.
#include "host.h"

typedef struct {
    GLenum internal;
    cl_image_format cl;
    int bytes;
} Format;

#define FORMATS(suffix, type, bytes)                                                \
    {GL_R##suffix, {CL_R, type}, bytes}, {GL_RG##suffix, {CL_RG, type}, 2 * bytes}, \
        {GL_RGBA##suffix, {CL_RGBA, type}, 4 * bytes}

static const Format formats[] = {
    FORMATS(8, CL_UNORM_INT8, 1),        FORMATS(16, CL_UNORM_INT16, 2),
    FORMATS(8_SNORM, CL_SNORM_INT8, 1),  FORMATS(16_SNORM, CL_SNORM_INT16, 2),
    FORMATS(8I, CL_SIGNED_INT8, 1),      FORMATS(16I, CL_SIGNED_INT16, 2),
    FORMATS(32I, CL_SIGNED_INT32, 4),    FORMATS(8UI, CL_UNSIGNED_INT8, 1),
    FORMATS(16UI, CL_UNSIGNED_INT16, 2), FORMATS(32UI, CL_UNSIGNED_INT32, 4),
    FORMATS(16F, CL_HALF_FLOAT, 2),      FORMATS(32F, CL_FLOAT, 4),
};

typedef struct {
    GLenum target;
    cl_mem_object_type image_type;
    cl_gl_object_type object_type;
    bool is_in_es;
    // The level that is shared, and its size. Odd widths catch a wrong row alignment.
    int level, width, height, depth;
} Shape;

#define FACE(name) \
    {GL_TEXTURE_CUBE_MAP_##name, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D, true, 1, 3, 3, 1}

static const Shape shapes[] = {
    {GL_RENDERBUFFER, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_RENDERBUFFER, true, 0, 7, 5, 1},
    {GL_TEXTURE_1D, CL_MEM_OBJECT_IMAGE1D, CL_GL_OBJECT_TEXTURE1D, false, 1, 7, 1, 1},
    {GL_TEXTURE_1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_GL_OBJECT_TEXTURE1D_ARRAY, false, 1, 7, 1, 3},
    {GL_TEXTURE_2D, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D, true, 0, 7, 5, 1},
    {GL_TEXTURE_2D, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D, true, 2, 7, 5, 1},
    {GL_TEXTURE_RECTANGLE, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D, false, 0, 7, 5, 1},
    {GL_TEXTURE_2D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_GL_OBJECT_TEXTURE2D_ARRAY, true, 1, 7, 5, 3},
    {GL_TEXTURE_3D, CL_MEM_OBJECT_IMAGE3D, CL_GL_OBJECT_TEXTURE3D, true, 1, 7, 5, 3},
    FACE(POSITIVE_X), FACE(NEGATIVE_X), FACE(POSITIVE_Y),
    FACE(NEGATIVE_Y), FACE(POSITIVE_Z), FACE(NEGATIVE_Z),
};

// For each size of texel, an integer format that carries its bits.
static const struct { GLenum internal, format, type; } carriers[] = {
    [1] = {GL_R8UI, GL_RED_INTEGER, GL_UNSIGNED_BYTE},
    [2] = {GL_R16UI, GL_RED_INTEGER, GL_UNSIGNED_SHORT},
    [4] = {GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT},
    [8] = {GL_RG32UI, GL_RG_INTEGER, GL_UNSIGNED_INT},
    [16] = {GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT},
};

enum { MOST_BYTES = 7 * 5 * 3 * 16 };

void acquire(cl_mem memory) {
    OK(clEnqueueAcquireGLObjects(queue, 1, &memory, 0, NULL, NULL));
}

void release(cl_mem memory) {
    OK(clEnqueueReleaseGLObjects(queue, 1, &memory, 0, NULL, NULL));
    OK(clFinish(queue));
}

GLuint new_buffer(size_t size, const void *data) {
    GLuint name;
    glGenBuffers(1, &name);
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, size, data, GL_DYNAMIC_DRAW);
    return name;
}

void expect_buffer(GLuint name, size_t size, const void *wanted) {
    GLuint copy = new_buffer(size, NULL);
    glBindBuffer(GL_COPY_READ_BUFFER, name);
    glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_ARRAY_BUFFER, 0, 0, size);
    OK(memcmp(glMapBufferRange(GL_ARRAY_BUFFER, 0, size, GL_MAP_READ_BIT), wanted, size));
    glDeleteBuffers(1, &copy);
}

GLuint new_texture(GLenum target, GLenum format, int levels, int width, int height, int depth) {
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(target, name);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    if (target == GL_TEXTURE_1D) {
        glTexStorage1D(target, levels, format, width);
    } else if (target == GL_TEXTURE_2D_ARRAY || target == GL_TEXTURE_3D) {
        glTexStorage3D(target, levels, format, width, height, depth);
    } else {
        glTexStorage2D(target, levels, format, width, target == GL_TEXTURE_1D_ARRAY ? depth : height);
    }
    return name;
}

static bool is_snorm(Format format) {
    cl_channel_type type = format.cl.image_channel_data_type;
    return type == CL_SNORM_INT8 || type == CL_SNORM_INT16;
}

// As floats these are normal numbers, and as signed fractions none has a second spelling.
static void randomise(unsigned char *bytes, size_t size) {
    while (size--) *bytes++ = (rand() & 0xbf) | 0x05;
}

// Expects `wanted` in the image, and replaces it with new bytes, which it leaves in `wanted`.
static void exchange(cl_mem image, const size_t region[3], unsigned char *wanted, size_t size) {
    unsigned char got[MOST_BYTES];
    size_t origin[3] = {0};
    acquire(image);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, got, 0, NULL, NULL));
    OK(memcmp(got, wanted, size));
    randomise(wanted, size);
    OK(clEnqueueWriteImage(queue, image, CL_FALSE, origin, region, 0, 0, wanted, 0, NULL, NULL));
    release(image);
}

static void expect_origin(cl_mem image, Shape shape, Format format, GLuint name) {
    cl_uint image_type, object_type, object_name, target, level;
    cl_image_format got;
    OK(clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof image_type, &image_type, NULL));
    EXPECT(image_type, shape.image_type);
    OK(clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof got, &got, NULL));
    OK(memcmp(&got, &format.cl, sizeof got));
    OK(clGetGLObjectInfo(image, &object_type, &object_name));
    EXPECT(object_type, shape.object_type);
    EXPECT(object_name, name);
    cl_int code = clGetGLTextureInfo(image, CL_GL_TEXTURE_TARGET, sizeof target, &target, NULL);
    EXPECT(code, shape.target == GL_RENDERBUFFER ? CL_INVALID_GL_OBJECT : CL_SUCCESS);
    if (code != CL_SUCCESS) return;
    EXPECT(target, shape.target);
    OK(clGetGLTextureInfo(image, CL_GL_MIPMAP_LEVEL, sizeof level, &level, NULL));
    EXPECT(level, shape.level);
}

static void test_image(Shape shape, Format format) {
    sprintf(subject, "target %#x, format %#x", shape.target, format.internal);
    int level = shape.level, width = shape.width, height = shape.height, depth = shape.depth;
    unsigned face = shape.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X;
    GLenum target = face < 6 ? GL_TEXTURE_CUBE_MAP : shape.target;
    int z = face < 6 ? face : 0;
    GLuint name;
    cl_mem image;
    cl_int code = is_es && is_snorm(format) ? CL_INVALID_IMAGE_FORMAT_DESCRIPTOR : CL_SUCCESS;
    if (target == GL_RENDERBUFFER) {
        glGenRenderbuffers(1, &name);
        glBindRenderbuffer(target, name);
        glRenderbufferStorage(target, format.internal, width, height);
        image = GIVES(code, clCreateFromGLRenderbuffer, context, CL_MEM_READ_WRITE, name);
    } else {
        int layers = target == GL_TEXTURE_3D ? depth << level : depth;
        name = new_texture(target, format.internal, level + 1, width << level, height << level, layers);
        image = GIVES(code, clCreateFromGLTexture, context, CL_MEM_READ_WRITE, shape.target, level, name);
    }
    if (code != CL_SUCCESS) return;
    expect_origin(image, shape, format, name);

    unsigned char wanted[MOST_BYTES], got[MOST_BYTES];
    size_t layer_size = width * height * format.bytes, size = layer_size * depth;
    __auto_type bits = carriers[format.bytes];
    GLenum array = GL_TEXTURE_2D_ARRAY;
    GLuint carrier = new_texture(array, bits.internal, 1, width, height, depth);
    randomise(wanted, size);
    glTexSubImage3D(array, 0, 0, 0, 0, width, height, depth, bits.format, bits.type, wanted);
    glCopyImageSubData(carrier, array, 0, 0, 0, 0, name, target, level, 0, 0, z, width, height, depth);
    OK(glGetError());

    bool has_rows = target != GL_TEXTURE_1D_ARRAY;
    exchange(image, (size_t[]){width, has_rows ? height : depth, has_rows ? depth : 1}, wanted, size);

    glCopyImageSubData(name, target, level, 0, 0, z, carrier, array, 0, 0, 0, 0, width, height, depth);
    for (int layer = 0; layer < depth; layer++) {
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, carrier, 0, layer);
        glReadPixels(0, 0, width, height, bits.format, bits.type, got + layer * layer_size);
    }
    OK(glGetError());
    OK(memcmp(got, wanted, size));
    OK(clReleaseMemObject(image));
}

void test_every_target_and_format(void) {
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (const Shape *shape = shapes; shape < shapes + COUNT(shapes); shape++)
        for (const Format *format = formats; format < formats + COUNT(formats); format++)
            if (shape->is_in_es || !is_es) test_image(*shape, *format);
}

// The image is a range of the buffer, and the bytes around it stay.
void test_texture_buffers(void) {
    Shape shape = {.target = GL_TEXTURE_BUFFER, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_GL_OBJECT_TEXTURE_BUFFER};
    for (const Format *format = formats; format < formats + COUNT(formats); format++) {
        if (is_snorm(*format)) continue; // OpenGL has none.
        sprintf(subject, "texture buffer, format %#x", format->internal);
        unsigned char wanted[1024];
        size_t offset = 256, width = 11, size = width * format->bytes;
        randomise(wanted, sizeof wanted);
        GLuint name, buffer = new_buffer(sizeof wanted, wanted);
        glGenTextures(1, &name);
        glBindTexture(GL_TEXTURE_BUFFER, name);
        glTexBufferRange(GL_TEXTURE_BUFFER, format->internal, buffer, offset, size);
        OK(glGetError());
        cl_mem image = GIVES(0, clCreateFromGLTexture, context, 0, GL_TEXTURE_BUFFER, 0, name);
        expect_origin(image, shape, *format, name);
        exchange(image, (size_t[]){width, 1, 1}, wanted + offset, size);
        expect_buffer(buffer, sizeof wanted, wanted);
        OK(clReleaseMemObject(image));
    }
}

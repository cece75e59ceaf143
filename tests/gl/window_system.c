// An application's OpenGL context, under GLX or EGL.
#include "host.h"
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>

static Display *x_display;
static GLXPbuffer glx_surface;
static GLXContext glx_context;
static EGLDisplay egl_display;
static EGLContext egl_context;

static void open_glx(bool is_robust) {
    XInitThreads();
    x_display = XOpenDisplay(NULL);
    EXPECT(x_display != NULL, true);
    int count, wanted[] = {GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0};
    GLXFBConfig config = *glXChooseFBConfig(x_display, DefaultScreen(x_display), wanted, &count);
    int size[] = {GLX_PBUFFER_WIDTH, 8, GLX_PBUFFER_HEIGHT, 8, 0};
    glx_surface = glXCreatePbuffer(x_display, config, size);
    PFNGLXCREATECONTEXTATTRIBSARBPROC create =
        (void *)glXGetProcAddress((const GLubyte *)"glXCreateContextAttribsARB");
    int robust[] = {GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB, GLX_LOSE_CONTEXT_ON_RESET_ARB, 0};
    glx_context = create(x_display, config, NULL, True, is_robust ? robust : robust + 2);
    EXPECT(glx_context != NULL, true);
}

static void open_egl(bool is_robust) {
    egl_display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EXPECT(eglInitialize(egl_display, NULL, NULL), true);
    eglBindAPI(is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    EGLint strategy = is_es ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT
                            : EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY;
    EGLint list[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2,
                     is_robust ? strategy : EGL_NONE, EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
    // One context has a configuration and one has none.
    EGLConfig config = EGL_NO_CONFIG_KHR;
    EGLint count, wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE};
    if (is_robust) eglChooseConfig(egl_display, wanted, &config, 1, &count);
    egl_context = eglCreateContext(egl_display, config, EGL_NO_CONTEXT, list);
    EXPECT(egl_context != NULL, true);
}

void open_gl(const char *system, bool is_robust, cl_context_properties properties[7]) {
    bool is_glx = !strcmp(system, "glx");
    is_es = !strcmp(system, "gles");
    (is_glx ? open_glx : open_egl)(is_robust);
    make_current(true);
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context_properties list[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
        CL_GL_CONTEXT_KHR, (cl_context_properties)(is_glx ? glx_context : egl_context),
        is_glx ? CL_GLX_DISPLAY_KHR : CL_EGL_DISPLAY_KHR,
        (cl_context_properties)(is_glx ? x_display : egl_display), 0};
    memcpy(properties, list, sizeof list);
}

void make_current(bool is_current) {
    if (x_display) {
        GLXPbuffer surface = is_current ? glx_surface : None;
        EXPECT(glXMakeContextCurrent(x_display, surface, surface, is_current ? glx_context : NULL), 1);
    } else {
        EXPECT(eglMakeCurrent(egl_display, NULL, NULL, is_current ? egl_context : NULL), 1);
    }
}

void lock_display(bool is_locked) {
    if (x_display) (is_locked ? XLockDisplay : XUnlockDisplay)(x_display);
}

void close_gl(void) {
    make_current(false);
    if (x_display) {
        glXDestroyContext(x_display, glx_context);
        XCloseDisplay(x_display);
    } else {
        eglTerminate(egl_display);
    }
}

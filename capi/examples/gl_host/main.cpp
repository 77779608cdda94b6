// A C++ engine that draws with OpenGL 3.3, and needs no window. It plays a few frames, and saves the last.

#include "renderer.hpp"
#include "stage.hpp"

#include <EGL/egl.h>
#include <EGL/eglext.h>

namespace {

// A current context that draws into an sRGB picture. Ending it frees every OpenGL object.
class Screen {
public:
    Screen() : display(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr)) {
        require(eglInitialize(display, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API), "EGL has no OpenGL");
        const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
        EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
        require(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context), "no OpenGL 3.3");
        GLuint framebuffer = 0;
        glGenFramebuffers(1, &framebuffer);
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        attach(GL_COLOR_ATTACHMENT0, GL_SRGB8_ALPHA8);
        attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
        glEnable(GL_FRAMEBUFFER_SRGB);
        glViewport(0, 0, Stage::width, Stage::height);
        glClearColor(Stage::sky.x, Stage::sky.y, Stage::sky.z, Stage::sky.w);
    }
    Screen(const Screen &) = delete;
    Screen &operator=(const Screen &) = delete;
    ~Screen() {
        eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglTerminate(display);
    }

    // From the top down.
    static std::vector<uint8_t> pixels() {
        constexpr size_t row_bytes = size_t{4} * Stage::width;
        std::vector<uint8_t> rgba(row_bytes * Stage::height);
        for (int row = 0; row < Stage::height; ++row) {
            glReadPixels(0, Stage::height - 1 - row, Stage::width, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                         &rgba[row * row_bytes]);
        }
        return rgba;
    }

private:
    static void attach(GLenum attachment, GLenum format) {
        GLuint buffer = 0;
        glGenRenderbuffers(1, &buffer);
        glBindRenderbuffer(GL_RENDERBUFFER, buffer);
        glRenderbufferStorage(GL_RENDERBUFFER, format, Stage::width, Stage::height);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
    }

    EGLDisplay display;
};

} // namespace

int main(int count, char **arguments) try {
    const Screen screen;
    Stage stage;
    Renderer renderer;
    for (int frame = 0; frame < Stage::frames; ++frame) {
        FwPacket *packet = stage.advance();
        renderer.apply(packet);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        renderer.draw(packet, stage.view());
        require(glGetError() == GL_NO_ERROR, "OpenGL refused a call");
    }
    Stage::save(count > 1 ? arguments[1] : "frame.ppm", Screen::pixels());
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}

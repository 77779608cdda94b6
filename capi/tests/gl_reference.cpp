// Draws the stage of the OpenGL host with the Vulkan backend, for a test that compares the two pictures.

#include "../examples/gl_host/stage.hpp"

#include <framewright_vulkan.hpp>

int main(int count, char **arguments) try {
    require(count == 2, "usage: gl_reference PICTURE");
    FwHeadlessDesc desc = fw_default_headless_desc();
    desc.width = Stage::width;
    desc.height = Stage::height;
    desc.background = Stage::sky;
    fw::Headless headless;
    check(fw_headless_create(&desc, headless.put()));
    Stage stage;
    const FwViewId view = stage.view();
    std::vector<uint8_t> rgba(size_t{4} * Stage::width * Stage::height);
    for (int frame = 1; frame <= Stage::frames; ++frame) {
        check(fw_headless_draw(headless, stage.advance(), &view, frame == Stage::frames, rgba.data(), rgba.size()));
    }
    Stage::save(arguments[1], rgba);
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}

// What an engine already has: a device, an allocator, a pass and frames in flight. Nothing here knows of
// Framewright.
#pragma once

#include <vulkan/vulkan.h>

#include <array>
#include <cstdint>

struct Allocation {
    VkDeviceMemory memory = VK_NULL_HANDLE;
    void *mapped = nullptr;
};

class Engine {
public:
    static constexpr VkExtent2D extent{640, 360};
    static constexpr VkFormat color_format = VK_FORMAT_R8G8B8A8_SRGB;
    static constexpr VkFormat depth_format = VK_FORMAT_D32_SFLOAT;
    static constexpr VkImageLayout read_depth = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    static constexpr size_t frames_in_flight = 2;

    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    // What was enabled.
    VkPhysicalDeviceFeatures features{};
    int live_allocations = 0;

    Engine();
    ~Engine();
    Engine(const Engine &) = delete;
    Engine &operator=(const Engine &) = delete;

    // Each allocation has a block of its own. A real engine would share blocks, as VMA does.
    VkResult allocate(const VkMemoryRequirements &needs, bool mapped, Allocation &allocation) noexcept;
    void free(VkDeviceMemory memory) noexcept;

    // Waits for the frame that last used this slot, and begins to record another.
    VkCommandBuffer begin_frame(size_t slot);
    void begin_pass(VkCommandBuffer commands);
    // Leaves the pass, and gives the depth in a layout that shaders can read.
    VkImageView suspend_pass(VkCommandBuffer commands);
    void resume_pass(VkCommandBuffer commands);
    // Ends the pass, and copies the picture to where `save` finds it.
    void end_pass(VkCommandBuffer commands);
    void submit(size_t slot);
    // Waits for the device, and writes the last picture as a PPM file.
    void save(const char *path);

private:
    struct Attachment {
        VkImage image = VK_NULL_HANDLE;
        VkImageView view = VK_NULL_HANDLE;
        Allocation allocation;
    };

    void create_device();
    void begin_rendering(VkCommandBuffer commands, VkAttachmentLoadOp load);
    Attachment create_attachment(VkFormat format, VkImageUsageFlags usage, VkImageAspectFlags aspect);

    uint32_t family = 0;
    VkQueue queue = VK_NULL_HANDLE;
    VkCommandPool pool = VK_NULL_HANDLE;
    std::array<VkCommandBuffer, frames_in_flight> command_buffers{};
    std::array<VkFence, frames_in_flight> fences{};
    Attachment color, depth;
    VkBuffer readback = VK_NULL_HANDLE;
    Allocation pixels;
};

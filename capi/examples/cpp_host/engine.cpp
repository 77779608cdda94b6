#include "engine.hpp"

#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr size_t pixel_count = size_t{Engine::extent.width} * Engine::extent.height;

void check(VkResult result) {
    if (result < VK_SUCCESS) throw std::runtime_error("Vulkan failed with " + std::to_string(result));
}

// Coarse barriers keep this short: each waits for everything before it.
constexpr VkPipelineStageFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

constexpr VkImageLayout drawn_color = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr VkImageLayout drawn_depth = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;

void change_layout(VkCommandBuffer commands, VkImage image, VkImageAspectFlags aspect, VkImageLayout from,
                   VkImageLayout to) {
    VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, nullptr, any_access, any_access, from, to};
    barrier.image = image;
    barrier.subresourceRange = {aspect, 0, 1, 0, 1};
    vkCmdPipelineBarrier(commands, all_stages, all_stages, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

} // namespace

Engine::Engine() {
    create_device();
    VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                      VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    check(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
    VkCommandBufferAllocateInfo buffers{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, frames_in_flight};
    check(vkAllocateCommandBuffers(device, &buffers, command_buffers.data()));
    VkFenceCreateInfo signalled{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, VK_FENCE_CREATE_SIGNALED_BIT};
    for (VkFence &fence : fences) check(vkCreateFence(device, &signalled, nullptr, &fence));

    color = create_attachment(color_format, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                              VK_IMAGE_ASPECT_COLOR_BIT);
    depth = create_attachment(depth_format, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT,
                              VK_IMAGE_ASPECT_DEPTH_BIT);
    VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, 4 * pixel_count,
                            VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check(vkCreateBuffer(device, &info, nullptr, &readback));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, readback, &needs);
    check(allocate(needs, true, pixels));
    check(vkBindBufferMemory(device, readback, pixels.memory, 0));
}

Engine::~Engine() {
    vkDeviceWaitIdle(device);
    for (const Attachment &attachment : {color, depth}) {
        vkDestroyImageView(device, attachment.view, nullptr);
        vkDestroyImage(device, attachment.image, nullptr);
        free(attachment.allocation.memory);
    }
    vkDestroyBuffer(device, readback, nullptr);
    free(pixels.memory);
    for (VkFence fence : fences) vkDestroyFence(device, fence, nullptr);
    vkDestroyCommandPool(device, pool, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
}

// Vulkan 1.3 is for this engine's dynamic rendering. Framewright needs only 1.1.
void Engine::create_device() {
    VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = VK_API_VERSION_1_3;
    VkInstanceCreateInfo instance_info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
    check(vkCreateInstance(&instance_info, nullptr, &instance));
    uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &physical_device));
    if (count == 0) throw std::runtime_error("there is no Vulkan device");

    vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &count, families.data());
    const VkQueueFlags wanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    while ((families.at(family).queueFlags & wanted) != wanted) ++family;

    const float priority = 1;
    VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    VkPhysicalDeviceFeatures offered;
    vkGetPhysicalDeviceFeatures(physical_device, &offered);
    features.multiDrawIndirect = offered.multiDrawIndirect;
    features.drawIndirectFirstInstance = offered.drawIndirectFirstInstance;
    VkPhysicalDeviceVulkan13Features newer{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    newer.dynamicRendering = VK_TRUE;
    VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &newer, 0, 1, &queues};
    device_info.pEnabledFeatures = &features;
    check(vkCreateDevice(physical_device, &device_info, nullptr, &device));
    vkGetDeviceQueue(device, family, 0, &queue);
}

Engine::Attachment Engine::create_attachment(VkFormat format, VkImageUsageFlags usage, VkImageAspectFlags aspect) {
    Attachment it;
    VkImageCreateInfo image{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, nullptr, 0, VK_IMAGE_TYPE_2D, format};
    image.extent = {extent.width, extent.height, 1};
    image.mipLevels = image.arrayLayers = 1;
    image.samples = VK_SAMPLE_COUNT_1_BIT;
    image.usage = usage;
    check(vkCreateImage(device, &image, nullptr, &it.image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, it.image, &needs);
    check(allocate(needs, false, it.allocation));
    check(vkBindImageMemory(device, it.image, it.allocation.memory, 0));
    VkImageViewCreateInfo view{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, it.image, VK_IMAGE_VIEW_TYPE_2D};
    view.format = format;
    view.subresourceRange = {aspect, 0, 1, 0, 1};
    check(vkCreateImageView(device, &view, nullptr, &it.view));
    return it;
}

VkResult Engine::allocate(const VkMemoryRequirements &needs, bool mapped, Allocation &allocation) noexcept {
    const VkMemoryPropertyFlags wanted =
        mapped ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
               : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(physical_device, &types);
    for (uint32_t type = 0; type < types.memoryTypeCount; ++type) {
        if (!(needs.memoryTypeBits >> type & 1) || (types.memoryTypes[type].propertyFlags & wanted) != wanted) continue;
        VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
        if (vkAllocateMemory(device, &info, nullptr, &allocation.memory) != VK_SUCCESS) continue;
        ++live_allocations;
        if (!mapped || vkMapMemory(device, allocation.memory, 0, VK_WHOLE_SIZE, 0, &allocation.mapped) == VK_SUCCESS) {
            return VK_SUCCESS;
        }
        free(allocation.memory);
    }
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

void Engine::free(VkDeviceMemory memory) noexcept {
    vkFreeMemory(device, memory, nullptr);
    --live_allocations;
}

VkCommandBuffer Engine::begin_frame(size_t slot) {
    check(vkWaitForFences(device, 1, &fences[slot], VK_TRUE, UINT64_MAX));
    check(vkResetFences(device, 1, &fences[slot]));
    VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(command_buffers[slot], &begin));
    return command_buffers[slot];
}

void Engine::begin_pass(VkCommandBuffer commands) {
    change_layout(commands, color.image, VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_LAYOUT_UNDEFINED, drawn_color);
    change_layout(commands, depth.image, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_LAYOUT_UNDEFINED, drawn_depth);
    begin_rendering(commands, VK_ATTACHMENT_LOAD_OP_CLEAR);
}

VkImageView Engine::suspend_pass(VkCommandBuffer commands) {
    vkCmdEndRendering(commands);
    change_layout(commands, depth.image, VK_IMAGE_ASPECT_DEPTH_BIT, drawn_depth, read_depth);
    return depth.view;
}

void Engine::resume_pass(VkCommandBuffer commands) {
    change_layout(commands, color.image, VK_IMAGE_ASPECT_COLOR_BIT, drawn_color, drawn_color);
    change_layout(commands, depth.image, VK_IMAGE_ASPECT_DEPTH_BIT, read_depth, drawn_depth);
    begin_rendering(commands, VK_ATTACHMENT_LOAD_OP_LOAD);
}

void Engine::begin_rendering(VkCommandBuffer commands, VkAttachmentLoadOp load) {
    VkRenderingAttachmentInfo sky{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, nullptr, color.view, drawn_color};
    VkRenderingAttachmentInfo distance{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, nullptr, depth.view, drawn_depth};
    sky.loadOp = distance.loadOp = load;
    sky.clearValue.color = {{0.02F, 0.02F, 0.04F, 1}};
    distance.clearValue.depthStencil = {1, 0};
    VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, {{0, 0}, extent}, 1, 0, 1, &sky, &distance};
    vkCmdBeginRendering(commands, &info);
}

void Engine::end_pass(VkCommandBuffer commands) {
    vkCmdEndRendering(commands);
    change_layout(commands, color.image, VK_IMAGE_ASPECT_COLOR_BIT, drawn_color, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    VkBufferImageCopy all{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {extent.width, extent.height, 1}};
    vkCmdCopyImageToBuffer(commands, color.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, readback, 1, &all);
    VkMemoryBarrier copied{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, any_access, any_access};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &copied, 0, nullptr, 0,
                         nullptr);
}

void Engine::submit(size_t slot) {
    check(vkEndCommandBuffer(command_buffers[slot]));
    VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &command_buffers[slot]};
    check(vkQueueSubmit(queue, 1, &info, fences[slot]));
}

void Engine::save(const char *path) {
    check(vkDeviceWaitIdle(device));
    std::ofstream file(path, std::ios::binary);
    file << "P6 " << extent.width << ' ' << extent.height << " 255\n";
    for (size_t n = 0; n < pixel_count; ++n) file.write(static_cast<const char *>(pixels.mapped) + 4 * n, 3);
    if (!file.flush()) throw std::runtime_error(std::string("cannot write ") + path);
}

// The game: a world with a few primitives and effects. It knows nothing of any graphics API.

#pragma once

#include "check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <vector>

class Stage {
public:
    static constexpr int width = 640, height = 360, frames = 12;
    static constexpr FwVec4 sky{0.02F, 0.02F, 0.04F, 1};

    Stage() {
        check(fw_check_version(FW_VERSION));
        const FwSchedulerDesc threads = fw_default_scheduler_desc();
        check(fw_scheduler_create(&threads, scheduler.put()));
        FwWorldDesc settings = fw_default_world_desc();
        // Only the Vulkan backend simulates on the GPU.
        settings.gpu_emitters = FW_GPU_EMITTERS_ON_CPU;
        check(fw_world_create(scheduler, &settings, world.put()));
        check(fw_packet_create(packet.put()));
        add_scene();
        add_effects();
    }

    FwViewId view() const { return camera; }

    // Runs a frame, and gives its packet.
    FwPacket *advance() {
        time += step;
        const FwTransform slid = fw_translation(-3.2 + time, 0.25, 1);
        check(fw_primitive_set_transform(world, cube, &slid));
        const FwTransform flown = fw_translation(2 * std::cos(3 * time), 2.6 + 0.4 * std::sin(7 * time), -1);
        check(fw_instance_set_transform(world, comet, &flown));
        check(fw_world_run_frame(world, step, nullptr));
        check(fw_world_write_packet(world, packet));
        return packet;
    }

    // Writes a PPM file. The rows of `rgba` go from the top down.
    static void save(const char *path, const std::vector<uint8_t> &rgba) {
        std::FILE *file = std::fopen(path, "wb");
        require(file != nullptr, "cannot create the picture");
        std::fprintf(file, "P6\n%d %d\n255\n", width, height);
        for (size_t at = 0; at < rgba.size(); at += 4) std::fwrite(&rgba[at], 1, 3, file);
        const bool is_whole = std::ferror(file) == 0;
        require(std::fclose(file) == 0 && is_whole, "cannot write the picture");
    }

private:
    static constexpr float step = 0.125F;
    using Texel = std::array<double, 4>;

    // `paint` gets coordinates from 0 to 1.
    FwTextureId add_texture(const char *name, Texel (*paint)(double u, double v)) {
        constexpr int side = 32;
        std::vector<uint8_t> rgba;
        for (int y = 0; y < side; ++y) {
            for (int x = 0; x < side; ++x) {
                for (const double part : paint((x + 0.5) / side, (y + 0.5) / side)) {
                    rgba.push_back(static_cast<uint8_t>(255 * std::clamp(part, 0.0, 1.0)));
                }
            }
        }
        FwTextureDesc desc = fw_default_texture_desc();
        desc.width = desc.height = side;
        desc.rgba = rgba.data();
        FwTextureId texture;
        check(fw_texture_add(world, &desc, &texture));
        check(fw_texture_set_name(world, texture, name));
        return texture;
    }

    FwPrimitiveId add_box(FwMeshId mesh, FwVec4 color, FwTextureId texture, const FwTransform &place) {
        FwMaterialDesc material = fw_default_material_desc();
        material.base_color = color;
        material.texture = texture;
        FwPrimitiveDesc primitive = fw_default_primitive_desc();
        primitive.mesh = mesh;
        check(fw_material_add(world, &material, &primitive.material));
        FwPrimitiveId id;
        check(fw_primitive_add(world, &primitive, &place, &id));
        return id;
    }

    void add_scene() {
        FwViewDesc lens = fw_default_view_desc();
        lens.position = {0, 2.5, 6};
        lens.rotation = fw_look_rotation(lens.position, {0, 1, 0});
        lens.fov_y = 0.8F;
        lens.aspect = static_cast<float>(width) / height;
        check(fw_view_add(world, &lens, &camera));
        check(fw_world_set_lighting(world, {0.48F, 0.8F, 0.36F}, {0.8F, 0.8F, 0.8F}, {0.15F, 0.15F, 0.2F}));
        FwLightDesc lamp = fw_default_light_desc();
        lamp.position = {2.8, 0.6, 1};
        lamp.color = {0.8F, 0.4F, 0.1F};
        lamp.range = 2;
        check(fw_light_add(world, &lamp, nullptr));

        const FwTextureId waves = add_texture("waves", [](double u, double v) {
            const double level = 0.6 + 0.4 * std::sin(18.85 * u) * std::sin(12.57 * v);
            return Texel{level, level, level, 1};
        });
        FwMeshId mesh;
        check(fw_mesh_add_cube(world, &mesh));
        add_box(mesh, {0.3F, 0.4F, 0.3F, 1}, waves, fw_transform({0, -0.5, 0}, {0, 0, 0, 1}, {8, 1, 4}));
        cube = add_box(mesh, {0.9F, 0.1F, 0.05F, 1}, {}, fw_translation(0, 0, 0));
    }

    FwInstanceId play(std::string_view text, FwPosition place) {
        FwEffectId effect;
        check(fw_effect_add(world, text.data(), text.size(), &effect));
        FwInstanceDesc desc = fw_default_instance_desc();
        desc.transform = fw_translation(place.x, place.y, place.z);
        FwInstanceId instance;
        check(fw_instance_spawn(world, effect, &desc, &instance));
        return instance;
    }

    void add_effects() {
        // Four frames of a puff that becomes a ring.
        add_texture("puffs", [](double u, double v) {
            const double frame = std::floor(2 * u) + 2 * std::floor(2 * v);
            const double radius = 4 * std::hypot(std::fmod(u, 0.5) - 0.25, std::fmod(v, 0.5) - 0.25);
            return Texel{1, 1, 1, std::min(3 * (0.95 - radius), 1 + 3 * (radius - 0.27 * frame))};
        });
        // Its middle half has an arrow, with padding for the mipmaps. The rest must never show.
        add_texture("atlas", [](double u, double v) {
            const double from_middle = std::abs(v - 0.5);
            const double arrow = 0.5 + 0.5 * std::cos(6.283 * (u + 2 * std::min(from_middle, 0.15)));
            return from_middle < 0.44 ? Texel{arrow, 1, 1 - arrow, 1} : Texel{1, 0, 1, 1};
        });

        play(R"ron(Effect(version: 1, emitters: [Emitter(
            name: "water", capacity: 600, update: [Gravity], renderers: [Sprite],
            spawn: [Rate(300), Lifetime(1.3), Cone(angle: 10, speed: 6), Size(0.14), Color((0.1, 0.4, 1))],
        )]))ron",
             {1.5, 0, 0});
        play(R"ron(Effect(version: 1, emitters: [Emitter(
            name: "sparks", update: [Gravity],
            spawn: [Rate(60), Lifetime(0.7), Cone(angle: 40, speed: 4), Size(0.07), Color((3, 1.2, 0.2))],
            renderers: [Sprite(blend: Additive, facing: Velocity, stretch: 0.1)],
        ), Emitter(
            name: "soot", spawn: [Burst(1), Lifetime(9), Point((0, 0.01, 0)), Size(1.6), Color((0.1, 0.05, 0))],
            renderers: [Sprite(blend: Multiply, facing: Plane((0, 1, 0)), order: -1)],
        )]))ron",
             {2.8, 0, 1});
        play(R"ron(Effect(version: 1, emitters: [Emitter(
            name: "smoke", update: [Set("frame", "3 * life")],
            spawn: [Rate(4), Lifetime(1.6), Point((0, 0.4, 0)), Cone(angle: 20, speed: 1.6), Size(1.3), Color((1, 1, 1, 0.8))],
            renderers: [Sprite(texture: "puffs", flipbook: (2, 2), blend_frames: true, lit: true)],
        )]))ron",
             {-2.9, 0, -0.5});
        play(R"ron(Effect(version: 1, emitters: [Emitter(
            name: "paper", spawn: [Burst(1), Lifetime(5), Size(1.4), Rotation(20), Color((0.6, 0.5, 0.3))],
            renderers: [Sprite(
                facing: Axis((0.2, 1, 0)), mask: Texture(name: "waves", repeat: (0.7, 1)), texture: "waves",
                erosion: "life", edge_color: (3, 0.6, 0), emission: (0, 0, 0.1),
            )],
        ), Emitter(
            name: "ring", spawn: [Burst(8), Lifetime(5), Point("(sin(id * pi / 4), -1, 1 + cos(id * pi / 4))"), Size(0.3)],
            renderers: [Ribbon(
                blend: Opaque, facing: Plane((0, 1, 0)), closed: true, smoothing: 4,
                texture: Texture(name: "atlas", region: (0, 0.25, 1, 0.5), repeat: (6, 1), scroll: (0.3, 0)),
            )],
        )]))ron",
             {0, 1.1, 0});
        comet = play(R"ron(Effect(version: 1, emitters: [Emitter(
            name: "trail", spawn: [Rate(40), Lifetime(0.9)], update: [Size("0.35 * (1.2 - life)")],
            renderers: [Ribbon(texture: Texture(name: "atlas", region: (0, 0.25, 1, 0.5)), tile: 0.7)],
        )]))ron",
                     {2, 2.6, -1});
    }

    fw::Scheduler scheduler;
    fw::World world;
    fw::Packet packet;
    FwViewId camera{};
    FwPrimitiveId cube{};
    FwInstanceId comet{};
    double time = 0;
};

// Draws packets with OpenGL: opaque and masked primitives, and the sprites and ribbons of effects.
//
// To stay short it leaves out blended, dynamic and instanced primitives, levels of detail, and textures that are not
// 8-bit sRGB. Of effects it leaves out meshes, soft edges, distortion and point lights, and lights flat shapes as
// clouds.

#pragma once

#include "check.hpp"

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

#include <map>
#include <vector>

class Renderer {
public:
    Renderer();

    // Takes in a packet's changes. Every packet must come here, in order.
    void apply(FwPacket *packet);
    // Draws a view of the packet that was applied last. With several views, keep a Renderer::geometry for each.
    void draw(FwPacket *packet, FwViewId view);

private:
    struct Mesh {
        GLuint layout = 0, vertices = 0, indices = 0;
        GLsizei index_count = 0;
    };

    static Mesh make_mesh();
    void apply_meshes(FwPacket *packet);
    void apply_textures(FwPacket *packet);
    void apply_materials(FwPacket *packet);
    bool bind_texture(GLenum unit, FwTextureId texture) const;
    void draw_primitives(FwPacket *packet, const FwPacketView &view);
    void draw_particles(FwPacket *packet, const FwPacketView &view);
    void set_surface(FwPacket *packet, const FwGeometryDraw &draw);

    GLuint mesh_program, particle_program;
    uint64_t last_packet = 0;
    // By the indices of their slots.
    std::map<uint32_t, Mesh> meshes;
    std::map<uint32_t, GLuint> textures;
    std::map<uint32_t, FwMaterialDesc> materials;
    // The copies of two streams, and what their records say.
    std::vector<uint8_t> transform_records, state_records;
    std::vector<FwTransform> transforms;
    std::vector<FwPrimitiveState> states;

    fw::ParticleGeometry geometry;
    Mesh particles;
    GLuint particle_extras = 0;

    // These are kept only for their memory.
    std::vector<FwPacketView> views;
    std::vector<FwLightDesc> lights;
    std::vector<FwGeometryDraw> draws;
    std::vector<FwParticleRenderer> renderers;
};

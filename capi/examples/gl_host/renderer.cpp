#include "renderer.hpp"

#include "shaders.hpp"

#include <algorithm>
#include <cmath>

namespace {

// What the particles' shaders read beside a vertex. A host that needs less asks for less, or for nothing.
constexpr FwParticleExtra extras[] = {
    FW_PARTICLE_EXTRA_COORDINATES, FW_PARTICLE_EXTRA_CELL,       FW_PARTICLE_EXTRA_NEXT_FRAME, FW_PARTICLE_EXTRA_NORMAL,
    FW_PARTICLE_EXTRA_EROSION,     FW_PARTICLE_EXTRA_EDGE_COLOR, FW_PARTICLE_EXTRA_EMISSION};

GLuint link_program(const char *vertex, const char *fragment) {
    const GLuint program = glCreateProgram();
    char log[1024] = "";
    GLint is_sound = 0;
    for (const auto &[stage, body] : {std::pair{GL_VERTEX_SHADER, vertex}, {GL_FRAGMENT_SHADER, fragment}}) {
        const GLuint shader = glCreateShader(stage);
        const char *parts[] = {shaders::common, body};
        glShaderSource(shader, 2, parts, nullptr);
        glCompileShader(shader);
        glGetShaderiv(shader, GL_COMPILE_STATUS, &is_sound);
        glGetShaderInfoLog(shader, sizeof log, nullptr, log);
        require(is_sound, log);
        glAttachShader(program, shader);
        glDeleteShader(shader);
    }
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &is_sound);
    glGetProgramInfoLog(program, sizeof log, nullptr, log);
    require(is_sound, log);
    return program;
}

// Sets the uniforms of the program in use.
struct Uniforms {
    GLuint program;

    GLint at(const char *name) const { return glGetUniformLocation(program, name); }
    void set(const char *name, int value) const { glUniform1i(at(name), value); }
    void set(const char *name, float value) const { glUniform1f(at(name), value); }
    void set(const char *name, FwVec3 value) const { glUniform3f(at(name), value.x, value.y, value.z); }
    void set(const char *name, FwVec4 value) const { glUniform4f(at(name), value.x, value.y, value.z, value.w); }
};

// Uses a program, and sets what all programs know of a view.
Uniforms use(GLuint program, FwPacket *packet, const FwPacketView &view) {
    glUseProgram(program);
    const Uniforms uniforms{program};
    float matrix[16];
    std::copy_n(view.clip_from_relative, 16, matrix);
    glUniformMatrix4fv(uniforms.at("clip_from_relative"), 1, GL_FALSE, matrix);
    FwPacketInfo info = fw_default_packet_info();
    check(fw_packet_info(packet, &info));
    const auto [x, y, z] = info.to_sun;
    const float length = std::hypot(x, y, z);
    uniforms.set("to_sun", FwVec3{x / length, y / length, z / length});
    uniforms.set("sun_color", info.sun_color);
    uniforms.set("ambient", info.ambient);
    return uniforms;
}

// The subtraction is done in doubles, before any precision is lost.
FwVec3 relative_to(const FwPacketView &view, FwPosition point) {
    return {static_cast<float>(point.x - view.position.x), static_cast<float>(point.y - view.position.y),
            static_cast<float>(point.z - view.position.z)};
}

// OpenGL takes an offset into a buffer as a pointer.
const void *as_pointer(size_t offset) {
    return reinterpret_cast<const void *>(offset); // NOLINT(performance-no-int-to-ptr)
}

void set_attribute(GLuint location, GLint floats, size_t stride, size_t offset) {
    glEnableVertexAttribArray(location);
    glVertexAttribPointer(location, floats, GL_FLOAT, GL_FALSE, static_cast<GLsizei>(stride), as_pointer(offset));
}

void upload(GLenum target, GLuint buffer, const void *data, size_t bytes, GLenum usage) {
    glBindBuffer(target, buffer);
    glBufferData(target, static_cast<GLsizeiptr>(bytes), data, usage);
}

// Brings a copy of a stream up to date, and returns how many records it has.
size_t apply_stream(FwPacket *packet, FwStream stream, std::vector<uint8_t> &copy) {
    FwDelta delta = fw_default_delta();
    check(fw_packet_delta(packet, stream, &delta));
    copy.resize(delta.length * delta.record_bytes);
    check(fw_packet_apply(packet, stream, copy.data(), delta.length));
    return delta.length;
}

// The box along the world's axes that holds a primitive.
FwWorldBounds bounds_of(const FwPrimitiveState &state, const FwTransform &transform) {
    FwWorldBounds box{transform.translation, {}};
    const auto add = [&box](FwVec3 axis, double center, double half) {
        box.center = {box.center.x + axis.x * center, box.center.y + axis.y * center, box.center.z + axis.z * center};
        box.half_extent.x += std::abs(axis.x) * half;
        box.half_extent.y += std::abs(axis.y) * half;
        box.half_extent.z += std::abs(axis.z) * half;
    };
    add(transform.axes[0], state.bounds_center.x, state.bounds_half_extent.x);
    add(transform.axes[1], state.bounds_center.y, state.bounds_half_extent.y);
    add(transform.axes[2], state.bounds_center.z, state.bounds_half_extent.z);
    return box;
}

// For a shader whose colour is premultiplied.
void set_blend(FwBlend blend) {
    glDepthMask(blend == FW_BLEND_OPAQUE);
    glBlendEquation(blend == FW_BLEND_SUBTRACT ? GL_FUNC_REVERSE_SUBTRACT : GL_FUNC_ADD);
    glBlendFunc(blend == FW_BLEND_MULTIPLY ? GL_DST_COLOR : GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

} // namespace

Renderer::Renderer()
    : mesh_program(link_program(shaders::mesh_vertex, shaders::mesh_fragment)),
      particle_program(link_program(shaders::particle_vertex, shaders::particle_fragment)), particles(make_mesh()) {
    check(fw_particle_geometry_create(geometry.put()));
    set_attribute(0, 3, sizeof(FwParticleVertex), offsetof(FwParticleVertex, position));
    set_attribute(1, 2, sizeof(FwParticleVertex), offsetof(FwParticleVertex, uv));
    set_attribute(2, 4, sizeof(FwParticleVertex), offsetof(FwParticleVertex, color));
    glGenBuffers(1, &particle_extras);
    glBindBuffer(GL_ARRAY_BUFFER, particle_extras);
    for (GLuint n = 0; n < std::size(extras); ++n) {
        set_attribute(3 + n, 4, std::size(extras) * sizeof(FwVec4), n * sizeof(FwVec4));
    }
}

// It leaves the mesh's layout and its vertices bound.
Renderer::Mesh Renderer::make_mesh() {
    Mesh mesh;
    glGenVertexArrays(1, &mesh.layout);
    glGenBuffers(1, &mesh.vertices);
    glGenBuffers(1, &mesh.indices);
    glBindVertexArray(mesh.layout);
    glBindBuffer(GL_ARRAY_BUFFER, mesh.vertices);
    return mesh;
}

// The stage never asks its world to resend, so only the first packet is complete, and there is then nothing to drop.
void Renderer::apply(FwPacket *packet) {
    FwPacketInfo info = fw_default_packet_info();
    check(fw_packet_info(packet, &info));
    // A game that may drop packets would call fw_world_resend here, and take the complete one into a new renderer.
    require(info.first == last_packet + 1, "a packet was lost or repeated");
    last_packet = info.last;
    apply_meshes(packet);
    apply_textures(packet);
    apply_materials(packet);
    // A larger game would unpack only what fw_packet_ranges lists.
    transforms.resize(apply_stream(packet, FW_STREAM_TRANSFORMS, transform_records));
    check(fw_unpack_transforms(transform_records.data(), transforms.size(), transforms.data()));
    states.resize(apply_stream(packet, FW_STREAM_STATES, state_records), fw_default_primitive_state());
    check(fw_unpack_states(state_records.data(), states.size(), states.data()));
}

void Renderer::apply_meshes(FwPacket *packet) {
    std::vector<FwMeshChange> changes;
    check(fw::list(changes, fw_packet_meshes, packet));
    const FwVertexLayout layout = fw_default_vertex_layout();
    for (const FwMeshChange &change : changes) {
        if (change.lod > 0) continue;
        Mesh &mesh = meshes[change.index];
        if (mesh.layout == 0) mesh = make_mesh();
        // A mesh that is gone has no vertices, which frees its memory.
        glBindVertexArray(mesh.layout);
        upload(GL_ARRAY_BUFFER, mesh.vertices, change.vertices, change.vertex_count * layout.stride, GL_STATIC_DRAW);
        upload(GL_ELEMENT_ARRAY_BUFFER, mesh.indices, change.indices, 4 * change.index_count, GL_STATIC_DRAW);
        mesh.index_count = static_cast<GLsizei>(change.index_count);
        set_attribute(0, 3, layout.stride, layout.position);
        set_attribute(1, 2, layout.stride, layout.uv);
        set_attribute(2, 4, layout.stride, layout.color);
        set_attribute(3, 3, layout.stride, layout.normal);
    }
}

void Renderer::apply_textures(FwPacket *packet) {
    std::vector<FwTextureChange> changes;
    check(fw::list(changes, fw_packet_textures, packet));
    for (const FwTextureChange &change : changes) {
        if (change.level > 0) continue;
        glDeleteTextures(1, &textures[change.index]);
        textures.erase(change.index);
        if (change.id.generation == 0 || change.format != FW_TEXTURE_FORMAT_RGBA8_SRGB) continue;
        glGenTextures(1, &textures[change.index]);
        glBindTexture(GL_TEXTURE_2D, textures[change.index]);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, static_cast<GLsizei>(change.width),
                     static_cast<GLsizei>(change.height), 0, GL_RGBA, GL_UNSIGNED_BYTE, change.bytes);
        glGenerateMipmap(GL_TEXTURE_2D);
        const bool is_smooth = change.filter == FW_FILTER_LINEAR;
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, is_smooth ? GL_LINEAR : GL_NEAREST);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, is_smooth ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST);
        constexpr GLint wraps[] = {GL_REPEAT, GL_MIRRORED_REPEAT, GL_CLAMP_TO_EDGE};
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wraps[change.wrap[0]]);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, wraps[change.wrap[1]]);
    }
}

void Renderer::apply_materials(FwPacket *packet) {
    std::vector<FwMaterialChange> changes;
    std::vector<FwMaterialDesc> contents;
    check(fw::list(changes, fw_packet_materials, packet));
    check(fw::list(contents, fw_packet_material_descs, packet));
    for (size_t n = 0; n < changes.size(); ++n) materials[changes[n].index] = contents[n];
}

// Returns whether there is such a texture.
bool Renderer::bind_texture(GLenum unit, FwTextureId texture) const {
    const auto found = textures.find(texture.index);
    if (texture.generation == 0 || found == textures.end()) return false;
    glActiveTexture(unit);
    glBindTexture(GL_TEXTURE_2D, found->second);
    return true;
}

void Renderer::draw(FwPacket *packet, FwViewId id) {
    FwClipSpace clip = fw_default_clip_space();
    clip.y_up = true;
    check(fw::list(views, fw_packet_views, packet, &clip));
    const auto view =
        std::find_if(views.begin(), views.end(), [id](const auto &it) { return it.id.index == id.index; });
    require(view != views.end(), "the packet has no such view");
    glEnable(GL_DEPTH_TEST);
    draw_primitives(packet, *view);
    glEnable(GL_BLEND);
    draw_particles(packet, *view);
    glDisable(GL_BLEND);
    glDepthMask(GL_TRUE);
}

void Renderer::draw_primitives(FwPacket *packet, const FwPacketView &view) {
    const Uniforms uniforms = use(mesh_program, packet, view);
    check(fw::list(lights, fw_packet_lights, packet));
    FwVec4 places[shaders::max_lights] = {};
    FwVec3 colors[shaders::max_lights] = {};
    int light_count = 0;
    for (const FwLightDesc &light : lights) {
        if ((light.layers & view.layers) == 0 || light_count == shaders::max_lights) continue;
        const auto [x, y, z] = relative_to(view, light.position);
        places[light_count] = {x, y, z, light.range};
        colors[light_count++] = light.color;
    }
    uniforms.set("light_count", light_count);
    glUniform4fv(uniforms.at("light_places"), light_count, &places[0].x);
    glUniform3fv(uniforms.at("light_colors"), light_count, &colors[0].x);

    for (size_t n = 0; n < states.size(); ++n) {
        const FwPrimitiveState &state = states[n];
        if (!state.is_visible || state.has_instances || (state.layers & view.layers) == 0) continue;
        if (state.mesh == FW_NO_INDEX || state.material == FW_NO_INDEX) continue;
        const FwMaterialDesc &material = materials.at(state.material);
        const FwWorldBounds bounds = bounds_of(state, transforms[n]);
        bool is_seen = false;
        check(fw_packet_cull(packet, view.id, &bounds, &state.draw_distance, 1, &is_seen));
        if (!is_seen || material.alpha == FW_ALPHA_BLENDED) continue;

        glUniformMatrix3fv(uniforms.at("axes"), 1, GL_FALSE, &transforms[n].axes[0].x);
        uniforms.set("origin", relative_to(view, transforms[n].translation));
        uniforms.set("base_color", material.base_color);
        uniforms.set("emissive", material.emissive);
        uniforms.set("cutoff", material.alpha == FW_ALPHA_MASKED ? material.alpha_cutoff : 0.0F);
        uniforms.set("lit", !material.unlit);
        uniforms.set("textured", bind_texture(GL_TEXTURE0, material.texture));
        const Mesh &mesh = meshes.at(state.mesh);
        glBindVertexArray(mesh.layout);
        glDrawElements(GL_TRIANGLES, mesh.index_count, GL_UNSIGNED_INT, nullptr);
    }
}

void Renderer::draw_particles(FwPacket *packet, const FwPacketView &view) {
    check(fw::expand_particles(packet, view.id, extras, geometry));
    FwGeometryArrays arrays = fw_default_geometry_arrays();
    check(fw_particle_geometry_arrays(geometry, &arrays));
    glBindVertexArray(particles.layout);
    upload(GL_ARRAY_BUFFER, particles.vertices, arrays.vertices, arrays.vertex_count * sizeof(FwParticleVertex),
           GL_STREAM_DRAW);
    upload(GL_ARRAY_BUFFER, particle_extras, arrays.extras, arrays.extra_count * sizeof(FwVec4), GL_STREAM_DRAW);
    upload(GL_ELEMENT_ARRAY_BUFFER, particles.indices, arrays.indices, 4 * arrays.index_count, GL_STREAM_DRAW);

    use(particle_program, packet, view).set("mask", 1);
    check(fw::list(draws, fw_particle_geometry_draws, geometry.get()));
    for (const FwGeometryDraw &draw : draws) {
        if (draw.distorts) continue;
        set_blend(draw.blend);
        set_surface(packet, draw);
        glDrawElements(GL_TRIANGLES, static_cast<GLsizei>(draw.indices.count), GL_UNSIGNED_INT,
                       as_pointer(4 * draw.indices.first));
    }
}

void Renderer::set_surface(FwPacket *packet, const FwGeometryDraw &draw) {
    check(fw::list(renderers, fw_packet_particle_renderers, packet, draw.group));
    const FwParticleRenderer &renderer = renderers[draw.renderer];
    const auto input = [&](FwDrawInput which) {
        FwInputValue value = fw_default_input_value();
        check(fw_packet_particle_input(packet, draw.group, draw.renderer, which, &value));
        return value;
    };
    const Uniforms uniforms{particle_program};
    uniforms.set("textured", bind_texture(GL_TEXTURE0, draw.texture));
    uniforms.set("masked", bind_texture(GL_TEXTURE1, renderer.mask));
    glUniform2i(uniforms.at("image_wraps"), renderer.texture_wraps[0], renderer.texture_wraps[1]);
    glUniform2i(uniforms.at("mask_wraps"), renderer.mask_wraps[0], renderer.mask_wraps[1]);
    uniforms.set("mask_region", input(FW_DRAW_INPUT_MASK_REGION).constant);
    uniforms.set("erodes", input(FW_DRAW_INPUT_EROSION).is_given);
    uniforms.set("lit", renderer.lit);
    uniforms.set("is_ribbon", renderer.kind == FW_RENDERER_KIND_RIBBON);
    uniforms.set("is_opaque", draw.blend == FW_BLEND_OPAQUE);
    uniforms.set("is_premultiplied", draw.blend == FW_BLEND_PREMULTIPLIED);
    uniforms.set("adds", draw.blend == FW_BLEND_ADDITIVE || draw.blend == FW_BLEND_SUBTRACT);
}

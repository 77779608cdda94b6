// The shaders of styled sprites, ribbons and meshes. It goes after particle_geometry.wgsl and the
// includes for shading particles, which have the fragment shader.

const TEXTURE_REPEAT = 7u;
const TEXTURE_OFFSET = 8u;
const MASK_REPEAT = 10u;
const MASK_OFFSET = 11u;
const EROSION = 12u;
const EROSION_SOFTNESS = 13u;
const EDGE_WIDTH = 14u;
const EDGE_COLOR = 15u;
const EMISSION = 16u;
const DISTORTION = 17u;
const CUSTOM = 18u;

// No buffer is empty, but a driver cannot know that. Where uniforms alone decide a loop or half of a shader,
// lavapipe 22 compiles it anew for each draw, and never frees those copies. This is the same in a whole draw,
// so the branches that depend on it stay uniform on a GPU.
fn zero() -> u32 { return u32(arrayLength(&lists) == 0u); }

fn is_given(which: u32) -> bool { return ((fw_particle_style.given >> which) & 1u) != zero(); }
fn has_style(flags: u32) -> bool { return (fw_particle_style.flags & flags) != zero(); }

fn input(which: u32, record: u32) -> vec4f {
    let columns = fw_particle_style.columns[which / 4u][which % 4u] | zero();
    var value = fw_particle_style.values[which];
    for (var part = 0u; part < (columns & 7u); part++) {
        value[part] = real(SOURCE_HEADER_WORDS + ((columns >> 3u) + part) * settings.capacity, record);
    }
    return value;
}

fn input_at(which: u32, corner: Corner) -> vec4f {
    let own = input(which, corner.record);
    if corner.share > 0.0 {
        return mix(own, input(which, corner.next), corner.share);
    }
    return own;
}

fn styled_vertex(corner: Corner, color: vec4f, normal: vec3f) -> FwParticleVertexRecord {
    let uv = corner.uv * input_at(TEXTURE_REPEAT, corner).xy + input_at(TEXTURE_OFFSET, corner).xy;
    let mask_uv = corner.uv * input_at(MASK_REPEAT, corner).xy + input_at(MASK_OFFSET, corner).xy;
    let size = size_of(corner.record);
    return FwParticleVertexRecord(
        clip_of(corner),
        color,
        vec4f(uv, mask_uv),
        vec4f(corner.relative, size),
        vec4f(normal, corner.uv.x),
        vec4f(input_at(EDGE_COLOR, corner).rgb, corner.uv.y),
        vec4f(
            input_at(EROSION, corner).x, input_at(EROSION_SOFTNESS, corner).x, input_at(EDGE_WIDTH, corner).x,
            input_at(DISTORTION, corner).x,
        ),
        input_at(EMISSION, corner).rgb + material_emission(corner.record),
        input_at(CUSTOM, corner),
        select(records[corner.record].rotation_frame >> 16u, 0u, has(RIBBON) || settings.index_count != 0u),
    );
}

@vertex
fn styled_flat(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> FwParticleVertexRecord {
    let vertex = quad_vertex(index, instance);
    var corner: Corner;
    if has(RIBBON | zero()) {
        corner = ribbon_corner(vertex);
    } else {
        corner = sprite_corner(vertex);
    }
    var color = color_of(corner.record);
    if corner.share > 0.0 {
        color = mix(color, color_of(corner.next), corner.share);
    }
    // What turns to the camera is shaded as a ball or a tube. This is its normal within its own plane.
    let from_middle = (2.0 * corner.uv - 1.0) * vec2f(f32(!has(RIBBON)), -1.0);
    let is_flat = has(FACE_PLANE) || is_given(ORIENTATION) || is_given(SPIN_AXIS);
    return styled_vertex(corner, color, select(corner.right * from_middle.x + corner.up * from_middle.y, vec3f(), is_flat));
}

@vertex
fn styled_mesh(
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
) -> FwParticleVertexRecord {
    let corner = mesh_corner(instance, position, normal, uv);
    return styled_vertex(corner, color * color_of(corner.record) * settings.base_color, corner.right);
}

fn fw_shade_particle(color: vec4f) -> vec4f { return fw_default_particle_shading(color); }

@fragment
fn styled_depth(in: FwParticleVertexRecord) {
    if framewright_surface(in).is_hole {
        discard;
    }
}

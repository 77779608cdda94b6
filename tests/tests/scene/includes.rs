//! A host's shaders in each language, which call every accessor and paint what they find.
//!
//! The vertex shader has a list of checks. Red is the number of the first that fails, and green
//! shows that the fragment shader read the material.

use std::process::Command;

use framewright::glam::{DVec3, Quat, Vec2, Vec3};
use framewright::scene::{Alpha, Lighting, Lightmap, Material, PointLight, Texture, View};
use framewright_vulkan::ash::{util::read_spv, vk};
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{DrawDesc, HostShaders, MeshPass, RendererDesc};

use crate::support::{Host, Stage, Studio, at};

/// Written in what the three languages have in common, with `V2`, `V3` and `V4` for vectors.
const CHECKS: &[&str] = &[
    "id == 2u && fw_primitive_count() == 4u && fw_primitive_id(3u) == 3u",
    "fw_is_visible(id) && !fw_is_visible(0u) && !fw_is_visible(1u)",
    "fw_flags(id) == 165u && fw_layers(id) == 5u && fw_mesh(id) == 1u && fw_material(id) == 1u",
    "distance(fw_custom(id, 1u), V4(5.0, 6.0, 7.0, 8.0)) < 0.001",
    "fw_lightmap_index(id) == 700u",
    "distance(fw_lightmap_uv(id, V2(1.0, 2.0)), V2(0.6, 0.7)) < 0.001",
    "distance(fw_position(now, V3(1.0, 1.0, 1.0)), V3(-3.0, 2.0, -6.0)) < 0.001",
    "distance(fw_previous_transform(3u).origin, fw_transform(3u).origin) < 0.001",
    "fw_is_mirrored(now) && !fw_is_mirrored(fw_transform(3u))",
    "distance(fw_normal(now, V3(2.0, 3.0, 0.0)), V3(-0.7071, 0.7071, 0.0)) < 0.001",
    "distance(fw_view_position(V3(1.0, 2.0, -5.0)), V3(-1.0, -2.0, -5.0)) < 0.001",
    "distance(fw_clip_position(V3(1.0, 2.0, -5.0)), V4(-0.25, 0.5, 0.5, 1.0)) < 0.001",
    "distance(fw_bounds(id, now).half_extent, V3(1.5, 1.0, 0.0)) < 0.001",
    "fw_in_frustum(fw_bounds(id, now)) && !fw_in_frustum(fw_bounds(1u, fw_transform(1u)))",
    "fw_light_count() == 2u && fw_light(1u).range == 100.0",
    "distance(fw_diffuse_light(V3(0.0, 0.0, -5.0), V3(0.0, 0.0, 1.0)), V3(0.6, 0.35, 0.1)) < 0.001",
    "distance(fw_previous_transform(id).origin, V3(PREVIOUS_X, 0.0, -5.0)) < 0.001 && fw_is_mirrored(fw_previous_transform(id)) == (PREVIOUS_X < 9.0)",
    "distance(fw_material_constants(1u), V4(5.0, 6.0, 0.0, 0.0)) < 0.001",
    "fw_is_unlit() && fw_alpha_cutoff() == 0.25 && fw_emissive().z == 3.0",
];

const WGSL: &str = "
    struct Out { @builtin(position) clip: vec4f, @location(0) failed: f32 }
    @vertex fn vertex(@builtin(instance_index) n: u32, @location(0) position: vec3f) -> Out {
        let id = fw_instance_id(n);
        let now = fw_transform(id);
        var failed = 0.0;
        CHECKS
        return Out(fw_clip_position(fw_position(now, position)), failed);
    }
    @fragment fn fragment(in: Out) -> @location(0) vec4f {
        return vec4f(in.failed / 255.0, fw_base_color(vec2f(0.5)).gb, 1.0);
    }";

const GLSL: [&str; 2] = [
    "layout(location = 0) in vec3 position;
    layout(location = 0) out float failed;
    void main() {
        uint id = fw_instance_id(gl_InstanceIndex);
        FwTransform now = fw_transform(id);
        failed = 0.0;
        CHECKS
        gl_Position = fw_clip_position(fw_position(now, position));
    }",
    "layout(location = 0) in float failed;
    layout(location = 0) out vec4 color;
    void main() { color = vec4(failed / 255.0, fw_base_color(vec2(0.5)).gb, 1.0); }",
];

const HLSL: [&str; 2] = [
    "float4 main(uint n : SV_InstanceID, [[vk::location(0)]] float3 position : POSITION,
                 [[vk::location(0)]] out float failed : TEXCOORD) : SV_Position {
        uint id = fw_instance_id(n);
        FwTransform now = fw_transform(id);
        failed = 0.0;
        CHECKS
        return fw_clip_position(fw_position(now, position));
    }",
    "float4 main([[vk::location(0)]] float failed : TEXCOORD) : SV_Target {
        return float4(failed / 255.0, fw_base_color(float2(0.5, 0.5)).gb, 1.0);
    }",
];

/// Puts the checks into a shader. `vector` is the language's name for one of `#` floats.
fn with_checks(source: &str, vector: &str, previous_x: f32) -> String {
    let check =
        |(n, check): (usize, &&str)| format!("if (!({check})) {{ failed = {}.0; }}\n", n + 1);
    let checks: String = CHECKS.iter().enumerate().rev().map(check).collect();
    let source =
        source.replace("CHECKS", &checks).replace("PREVIOUS_X", &format!("{previous_x:?}"));
    ["2", "3", "4"].iter().fold(source, |source, n| {
        source.replace(&format!("V{n}("), &format!("{}(", vector.replace('#', n)))
    })
}

pub(crate) fn glslang(source: &str, stage: &str, flags: &[&str]) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("shader"), folder.path().join("shader.spv"));
    std::fs::write(&input, source).unwrap();
    let mut command = Command::new("glslangValidator");
    command
        .args([
            "-V",
            if stage == "comp" { "-DFRAMEWRIGHT_CULL_TEST" } else { "-DFRAMEWRIGHT_MESH_PASS" },
        ])
        .args(["-S", stage])
        .args(flags)
        .arg(input)
        .arg("-o")
        .arg(&output);
    let result = command.output().expect("glslangValidator is needed: apt install glslang-tools");
    assert!(result.status.success(), "{}", String::from_utf8_lossy(&result.stdout));
    read_spv(&mut std::fs::File::open(output).unwrap()).unwrap()
}

/// `compile` takes where the primitive should have been a frame ago, and gives the two shaders.
fn accessors_read_the_scene(compile: impl Fn(f32) -> [Vec<u32>; 2]) {
    let mut studio = Studio::with(Host::new(), RendererDesc::default(), |it| {
        it.color_format(vk::Format::R8G8B8A8_UNORM)
    });
    let (mut stage, eye) = (Stage::new(), DVec3::new(1e7 + 127.0, 300.0, -1e6));
    let from_eye = |x, z| at(eye.x + x, eye.y, eye.z + z);
    let upside_down = Quat::from_rotation_z(std::f32::consts::PI);
    let view =
        stage.add_view(View::orthographic(8.0, 8.0, 0.0, 10.0).placed(eye, upside_down)).unwrap();
    stage.set_lighting(Lighting::new(Vec3::Z, Vec3::X * 0.5, Vec3::splat(0.1))).unwrap();
    for color in [Vec3::ZERO, Vec3::Y] {
        stage.add_light(PointLight::new(from_eye(0.0, -3.0).translation, color, 100.0)).unwrap();
    }

    let texture = stage.add_texture(Texture::new(1, 1, [0, 255, 0, 255]).unwrap()).unwrap();
    let material = Material::new([1.0, 0.4, 1.0, 1.0]).texture(texture).emissive([1.0, 2.0, 3.0]);
    let subject = stage
        .square_of(
            material
                .constants([1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
                .unlit(true)
                .double_sided(true)
                .alpha(Alpha::Masked(0.25)),
        )
        .flags(165)
        .layers(5)
        .custom([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])
        .lightmap(Lightmap::new(700, Vec2::new(0.5, 0.25), Vec2::new(0.1, 0.2)));
    let hidden = stage.cube.visible(false);
    let [free, _, id] =
        [hidden, hidden, subject].map(|it| stage.add(it, from_eye(9.0, -5.0)).unwrap());
    stage.remove(free).unwrap();
    studio.shoot(&mut stage, view);
    let turned = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
    stage
        .set_transform(id, from_eye(0.0, -5.0).scaled(Vec3::new(2.0, 3.0, -1.0)).rotated(turned))
        .unwrap();

    // It has moved in the first of these frames, rests in the second, and in the third only its
    // position changes.
    for previous_x in [9.0, 0.0, -1.0] {
        if previous_x < 0.0 {
            stage.set_position(id, from_eye(-1.0, -5.0).translation).unwrap();
            studio.shoot(&mut stage, view);
            stage.set_position(id, from_eye(0.0, -5.0).translation).unwrap();
        }
        let cube = stage.cube;
        stage.add_dynamic(view, cube, from_eye(3.0, -5.0)).unwrap();
        let [vertex, fragment] = compile(previous_x);
        let picture = studio.shoot_with(&mut stage, |frame, screen, renderer| {
            // SAFETY: the shaders compiled, and the target and the area are the screen's own.
            unsafe {
                let pass = MeshPass::with_shaders(
                    renderer,
                    screen.target(),
                    &HostShaders::new(&vertex, &fragment),
                )?;
                screen.in_pass(frame, |frame| {
                    renderer.draw(frame, &pass, &DrawDesc::new(view, screen.extent()))
                })
            }
        });
        let [failed, green, blue] = picture.color(0.0, 0.0);
        assert_eq!(usize::from(failed).checked_sub(1).map(|n| CHECKS[n]), None);
        assert_eq!((green, blue), (102, 0));
    }
}

#[test]
fn wgsl_shader_reads_the_scene_through_its_include() {
    accessors_read_the_scene(|previous_x| {
        let source = include::mesh_pass_wgsl() + &with_checks(WGSL, "vec#f", previous_x);
        ["vertex", "fragment"]
            .map(|entry| compile_wgsl(&source, entry).unwrap_or_else(|error| panic!("{error}")))
    });
}

#[test]
fn glsl_shader_reads_the_scene_through_its_include() {
    accessors_read_the_scene(|previous_x| {
        let source = |n: usize| {
            format!("#version 450\n{}{}", include::GLSL, with_checks(GLSL[n], "vec#", previous_x))
        };
        [glslang(&source(0), "vert", &[]), glslang(&source(1), "frag", &[])]
    });
}

#[test]
fn hlsl_shader_reads_the_scene_through_its_include() {
    accessors_read_the_scene(|previous_x| {
        let source =
            |n: usize| format!("{}{}", include::HLSL, with_checks(HLSL[n], "float#", previous_x));
        let flags = ["-D", "-e", "main"];
        [glslang(&source(0), "vert", &flags), glslang(&source(1), "frag", &flags)]
    });
}

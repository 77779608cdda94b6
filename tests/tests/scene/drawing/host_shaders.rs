//! The host's shaders in each language: for instances, for indexed materials and as a culling test.

use framewright::glam::{Quat, Vec3};
use framewright::scene::{Alpha, MeshInstance, Texture, ViewId};
use framewright_vulkan::headless::HeadlessDesc;
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{CullTest, DrawDesc, Error, HostShaders, MeshPass};

use super::{both_hosts, studio};
use crate::includes::glslang;
use crate::support::{BLUE, GREEN, Picture, RED, Stage, Studio, WHITE, at, paint};

const HLSL_FLAGS: [&str; 3] = ["-D", "-e", "main"];

/// Each paints its material, and moves an instance up by its custom data.
const WGSL: &str = "
    struct Out { @builtin(position) clip: vec4f, @location(0) @interpolate(flat) material: u32 }
    @vertex fn vertex(@builtin(instance_index) n: u32, @location(0) position: vec3f) -> Out {
        let id = fw_instance_id(n);
        let up = vec3f(0.0, f32(fw_instance_custom()), 0.0);
        return Out(fw_clip_position(fw_position(fw_previous_transform(id), position) + up), fw_material(id));
    }
    @fragment fn fragment(in: Out) -> @location(0) vec4f {
        fw_use_material(in.material);
        return fw_base_color(vec2f(0.5));
    }";

const GLSL: [&str; 2] = [
    "layout(location = 0) in vec3 position;
    layout(location = 0) flat out uint material;
    void main() {
        uint id = fw_instance_id(gl_InstanceIndex);
        material = fw_material(id);
        gl_Position = fw_clip_position(fw_position(fw_transform(id), position) + vec3(0, fw_instance_custom(), 0));
    }",
    "layout(location = 0) flat in uint material;
    layout(location = 0) out vec4 color;
    void main() { fw_use_material(material); color = fw_base_color(vec2(0.5)); }",
];

const HLSL: [&str; 2] = [
    "float4 main(uint n : SV_InstanceID, [[vk::location(0)]] float3 position : POSITION,
                 [[vk::location(0)]] nointerpolation out uint material : TEXCOORD) : SV_Position {
        uint id = fw_instance_id(n);
        material = fw_material(id);
        return fw_clip_position(fw_position(fw_transform(id), position) + float3(0, fw_instance_custom(), 0));
    }",
    "float4 main([[vk::location(0)]] nointerpolation uint material : TEXCOORD) : SV_Target {
        fw_use_material(material);
        return fw_base_color(float2(0.5, 0.5)) * (material < 9u ? 1.0 : 0.0);
    }",
];

fn glsl(include: &str, sources: [&str; 2], flags: &[&str]) -> [Vec<u32>; 2] {
    [0, 1].map(|n| {
        glslang(&format!("#version 450\n{include}{}", sources[n]), ["vert", "frag"][n], flags)
    })
}

fn in_each_language(indexed: bool) -> [[Vec<u32>; 2]; 3] {
    let source =
        if indexed { include::indexed_pass_wgsl() } else { include::mesh_pass_wgsl() } + WGSL;
    let flags = &["-DFRAMEWRIGHT_INDEXED_MATERIALS"][..usize::from(indexed)];
    let hlsl = |n: usize| {
        glslang(
            &[include::HLSL, HLSL[n]].concat(),
            ["vert", "frag"][n],
            &[&HLSL_FLAGS, flags].concat(),
        )
    };
    [
        ["vertex", "fragment"]
            .map(|entry| compile_wgsl(&source, entry).unwrap_or_else(|it| panic!("{it}"))),
        glsl(include::GLSL, GLSL, flags),
        [0, 1].map(hlsl),
    ]
}

fn shoot(
    studio: &mut Studio,
    stage: &mut Stage,
    view: ViewId,
    shaders: &HostShaders<'_>,
) -> Result<Picture, Error> {
    // SAFETY: the shaders compiled, and the target and the area are the screen's own.
    unsafe {
        let pass = MeshPass::with_shaders(&studio.renderer, studio.screen.target(), shaders)?;
        Ok(studio.shoot_with(stage, |frame, screen, renderer| {
            screen.in_pass(frame, |frame| {
                renderer.draw(frame, &pass, &DrawDesc::new(view, screen.extent()))
            })
        }))
    }
}

#[test]
fn shaders_draw_instances_with_one_material_to_a_call_or_with_indexed_ones_where_the_device_has_them()
 {
    let programs = [false, true].map(in_each_language);
    for mut studio in both_hosts(HeadlessDesc::default()).map(studio) {
        let mut stage = Stage::new();
        let view = stage.flat_view();
        let texture = stage.add_texture(Texture::new(1, 1, [0, 255, 0, 255]).unwrap()).unwrap();
        stage.square(paint(BLUE), at(-3.0, -3.0, -1.0));
        let bar = MeshInstance::at(Vec3::X)
            .rotation(Quat::from_rotation_z(-1.0))
            .scale(Vec3::new(1.5, 0.25, -3.0));
        let pair =
            stage.square(paint(WHITE).texture(texture).double_sided(true), at(0.0, -1.0, -1.0));
        stage.set_instances(pair, &[bar, MeshInstance::at(Vec3::new(-1.0, 1.0, 0.0))]).unwrap();
        let expected = studio.shoot(&mut stage, view);
        assert!(expected.count(BLUE) == 256 && expected.count(GREEN) > 330);
        stage.update_instances(pair, 1, &[MeshInstance::at(Vec3::NEG_X).custom(2)]).unwrap();

        let has_indexed = studio.host.gpu().draw_features().indexed_materials;
        for (indexed, programs) in [false, true].into_iter().zip(&programs) {
            for [vertex, fragment] in programs {
                let shaders = HostShaders::new(vertex, fragment).indexed_materials(indexed);
                match shoot(&mut studio, &mut stage, view, &shaders) {
                    Ok(picture) => assert!(picture == expected && (has_indexed || !indexed)),
                    Err(error) => {
                        assert!(matches!(error, Error::Unsupported(_)) && indexed && !has_indexed)
                    }
                }
            }
        }
    }
}

#[test]
fn shaders_that_were_compiled_with_the_first_release_s_include_draw_the_same() {
    let sources = [
        "layout(location = 0) in vec3 position;
        void main() { gl_Position = fw_clip_position(fw_position(fw_transform(fw_instance_id(gl_InstanceIndex)), position)); }",
        "layout(location = 0) out vec4 color;
        void main() { color = fw_base_color(vec2(0.5)); }",
    ];
    let [vertex, fragment] = glsl(include_str!("framewright_0_1.glsl"), sources, &[]);
    for mut studio in both_hosts(HeadlessDesc::default()).map(studio) {
        let mut stage = Stage::new();
        let view = stage.flat_view();
        let kinds = [paint(RED), paint(GREEN), paint(BLUE).alpha(Alpha::Blended)]
            .map(|it| stage.square_of(it));
        for n in 0..100 {
            let place = at(f64::from(n % 10) - 5.5, f64::from(n / 10) - 5.5, -1.0);
            let mirror = if n % 7 < 3 { -1.0 } else { 1.0 };
            stage.add(kinds[n as usize % 3], place.scaled(Vec3::new(mirror, 1.0, 1.0))).unwrap();
        }
        let picture =
            shoot(&mut studio, &mut stage, view, &HostShaders::new(&vertex, &fragment)).unwrap();
        assert!(picture == studio.shoot(&mut stage, view) && picture.count(BLUE) > 1000);
    }
}

#[test]
fn culling_test_rejects_primitives_instances_and_blended_ones_in_its_view_alone() {
    let wgsl = "var<immediate> edge: f32;
        fn fw_keep(id: u32) -> bool { return fw_transform(id).origin.x < edge || fw_instance_custom() == 1u; }";
    let body = "bool fw_keep(uint id) { return fw_transform(id).origin.x < own.edge || fw_instance_custom() == 1u; }";
    let glsl = format!(
        "#version 450\n{}layout(push_constant) uniform Own {{ float edge; }} own;\n{body}",
        include::GLSL
    );
    let hlsl = format!(
        "{}struct Own {{ float edge; }}; [[vk::push_constant]] ConstantBuffer<Own> own;\n{body}",
        include::HLSL
    );
    let shaders = [
        compile_wgsl(&(include::cull_test_wgsl() + wgsl), "cull")
            .unwrap_or_else(|it| panic!("{it}")),
        glslang(&glsl, "comp", &[]),
        glslang(&hlsl, "comp", &HLSL_FLAGS),
    ];
    for (mut studio, occlusion) in
        both_hosts(HeadlessDesc::default()).map(studio).into_iter().zip([false, true])
    {
        let mut stage = Stage::new();
        let other = stage.flat_view();
        let lens = stage.view(other).unwrap().occlusion(occlusion);
        let view = stage.add_view(lens).unwrap();
        for x in [-2.0, 2.0] {
            stage.square(paint(RED), at(x, 3.0, -1.0));
            stage.square(paint(BLUE).alpha(Alpha::Blended), at(x, 0.0, -1.0));
        }
        let row = stage.square(paint(GREEN), at(0.0, -3.0, -1.0));
        let instances =
            [(-1.5, 0), (0.5, 0), (1.5, 1)].map(|(x, it)| MeshInstance::at(Vec3::X * x).custom(it));
        stage.set_instances(row, &instances).unwrap();

        for shader in &shaders {
            // SAFETY: the shader compiled, and has one float of push constants.
            let (picture, untested) = studio.host.finish(|frame| unsafe {
                let (pass, edge) = (
                    studio.renderer.pipeline_builder().cull_pass(shader, &[])?,
                    0f32.to_ne_bytes(),
                );
                let tests = [CullTest::new(view, &pass).constants(&edge[..])];
                studio.renderer.prepare_with_tests(frame, &stage.packet(), &tests)?;
                studio.screen.draw(frame, &studio.renderer, view)?;
                Ok((studio.screen.read(frame)?, studio.renderer.read_visible(frame, other)?))
            });
            let picture = Picture(picture.bytes().unwrap().into());
            assert_eq!([RED, BLUE, GREEN].map(|it| picture.count(it)), [256, 256, 512]);
            assert_eq!(
                [(-2.0, 3.0), (-2.0, 0.0), (3.0, -3.0)].map(|(x, y)| picture.color(x, y)),
                [RED, BLUE, GREEN]
            );
            assert_eq!(untested.drawn().unwrap().len(), 7);
        }
    }
}

#[test]
fn two_culling_tests_may_reject_the_same_primitive() {
    let glsl = format!(
        "#version 450\n{}bool fw_keep(uint id) {{ return fw_transform(id).origin.x < 0.0; }}",
        include::GLSL
    );
    let shader = glslang(&glsl, "comp", &[]);
    let (mut studio, mut stage) = (Studio::new(), Stage::new());
    let view = stage.flat_view();
    _ = [-2.0, 2.0].map(|x| stage.square(paint(RED), at(x, 0.0, -1.0)));
    for count in [1, 2] {
        // SAFETY: the shader compiled.
        let seen = studio.host.finish(|frame| unsafe {
            let pass = studio.renderer.pipeline_builder().cull_pass(&shader, &[])?;
            studio.renderer.prepare_with_tests(
                frame,
                &stage.packet(),
                &vec![CullTest::new(view, &pass); count],
            )?;
            studio.renderer.read_visible(frame, view)
        });
        assert_eq!(seen.indices().unwrap(), [0]);
    }
}

#[test]
fn vertex_index_counts_from_zero_in_each_mesh() {
    let sources = [
        "layout(location = 0) in vec3 position; layout(location = 0) flat out vec4 c;
        void main() { c = gl_VertexIndex < 4 ? vec4(0,1,0,1) : vec4(1,0,0,1);
          gl_Position = fw_clip_position(fw_position(fw_transform(fw_instance_id(gl_InstanceIndex)), position)); }",
        "layout(location = 0) flat in vec4 c; layout(location = 0) out vec4 color; void main() { color = c; }",
    ];
    let old = include_str!("framewright_0_1.glsl");
    let [vertex, fragment] = [0, 1]
        .map(|n| glslang(&format!("#version 450\n{old}{}", sources[n]), ["vert", "frag"][n], &[]));
    let counts = both_hosts(HeadlessDesc::default()).map(studio).map(|mut studio| {
        let mut stage = Stage::new();
        let view = stage.flat_view();
        stage.square(paint(BLUE), at(0.0, 0.0, -1.0));
        let pane = stage.square(paint(BLUE).alpha(Alpha::Blended), at(3.0, 0.0, -1.0));
        let other = stage.add_mesh(framewright::scene::Mesh::quad()).unwrap();
        stage.edit(pane, |it| it.mesh = Some(other)).unwrap();
        // SAFETY: the shaders compiled.
        let picture = unsafe {
            let pass = MeshPass::with_shaders(
                &studio.renderer,
                studio.screen.target(),
                &HostShaders::new(&vertex, &fragment),
            )
            .unwrap();
            studio.shoot_with(&mut stage, |frame, screen, renderer| {
                screen.in_pass(frame, |frame| {
                    renderer.draw(frame, &pass, &DrawDesc::new(view, screen.extent()))
                })
            })
        };
        (picture.count(GREEN), picture.count(RED))
    });
    assert_eq!(counts, [(512, 0); 2]);
}

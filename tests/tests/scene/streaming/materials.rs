//! The host's own textures, constants, vertex attributes and pass settings.

use framewright::effect::Target;
use framewright::glam::{Vec2, Vec4};
use framewright::packet::ClipSpace;
use framewright::scene::{Alpha, Mesh, Texture, TextureFormat, ViewId};
use framewright_vulkan::ash::vk::{self, Format};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{
    DrawDesc, Error, HostShaders, MeshPass, ParticlePass, PassDesc, Phase, RendererDesc, TargetDesc,
};

use crate::drawing::{both_hosts, studio};
use crate::includes::glslang;
use crate::particles::Set;
use crate::support::{BLACK, BLUE, GREEN, Host, Picture, RED, Stage, Studio, WHITE, at, paint};

/// Each moves a vertex up by the sum of some of its extras, and paints the product of two textures and a constant.
const WGSL: &str = "
    struct Out { @builtin(position) clip: vec4f, @location(0) @interpolate(flat) material: u32 }
    @vertex fn vertex(@builtin(instance_index) n: u32, @location(0) position: vec3f, @location(4) tangent: vec4f,
            @location(5) uv: vec2f, @location(6) joints: vec4u, @location(7) weights: vec4f) -> Out {
        let id = fw_instance_id(n);
        let up = vec3f(0.0, tangent.w + uv.y + f32(joints.z) * weights.y, 0.0);
        return Out(fw_clip_position(fw_position(fw_transform(id), position) + up), fw_material(id));
    }
    @fragment fn fragment(in: Out) -> @location(0) vec4f {
        fw_use_material(in.material);
        return fw_material_texture(0u, vec2f(0.5)) * fw_material_texture(6u, vec2f(0.5)) * fw_material_constants(3u);
    }";

const GLSL: [&str; 2] = [
    "layout(location = 0) in vec3 position; layout(location = 4) in vec4 tangent; layout(location = 5) in vec2 uv;
    layout(location = 6) in uvec4 joints; layout(location = 7) in vec4 weights;
    layout(location = 0) flat out uint material;
    void main() {
        uint id = fw_instance_id(gl_InstanceIndex);
        material = fw_material(id);
        float up = tangent.w + uv.y + joints.z * weights.y + (gl_VertexIndex < 4 ? 0.0 : 9.0);
        gl_Position = fw_clip_position(fw_position(fw_transform(id), position) + vec3(0, up, 0));
    }",
    "layout(location = 0) flat in uint material; layout(location = 0) out vec4 color;
    void main() {
        fw_use_material(material);
        color = fw_material_texture(0u, vec2(0.5)) * fw_material_texture(6u, vec2(0.5)) * fw_material_constants(3u);
    }",
];

const HLSL: &str = "float4 main([[vk::location(0)]] nointerpolation uint material : TEXCOORD) : SV_Target {
        fw_use_material(material);
        float4 product = fw_material_texture(0u, float2(0.5, 0.5)) * fw_material_texture(6u, float2(0.5, 0.5));
        return product * fw_material_constants(3u) * (material < 9u ? 1.0 : 0.0);
    }";

fn shoot(studio: &mut Studio, stage: &mut Stage, view: ViewId, descs: &[PassDesc<'_>]) -> Picture {
    let (builder, target) = (studio.renderer.pipeline_builder(), studio.screen.target().clone());
    // SAFETY: any shaders compiled, and the target and the area are the screen's own.
    unsafe {
        let build =
            || Vec::from_iter(descs.iter().map(|desc| builder.mesh_pass(&target, desc).unwrap()));
        let passes = std::thread::scope(|threads| threads.spawn(build).join().unwrap());
        studio.shoot_with(stage, |frame, screen, renderer| {
            let desc = DrawDesc::new(view, screen.extent());
            screen.in_pass(frame, |frame| {
                passes.iter().map(|pass| renderer.draw(frame, pass, &desc)).sum()
            })
        })
    }
}

#[test]
fn shaders_read_a_material_s_textures_and_constants_and_a_vertex_s_extras_which_are_zero_if_unset()
{
    for mut studio in both_hosts(HeadlessDesc::default()).map(studio) {
        let (mut stage, indexed) =
            (Stage::new(), studio.host.gpu().draw_features().indexed_materials);
        let view = stage.flat_view();
        let [yellow, cyan] = [[255, 255, 0, 255], [0, 255, 255, 255]].map(|it| {
            Some(
                stage
                    .add_texture(Texture::from_levels(TextureFormat::Rgba8, 1, 1, [it]).unwrap())
                    .unwrap(),
            )
        });
        let material = |first, last, red| {
            let mut it = paint(WHITE).textures([first, None, None, None, None, None, last]);
            it.constants[12..].copy_from_slice(&[red, 1.0, 1.0, 1.0]);
            it
        };
        stage.square(material(yellow, cyan, 1.0), at(-3.0, 0.0, -1.0));
        let raised = Mesh::quad().with_tangents(&[Vec4::W * 0.5; 4]).unwrap();
        stage.quad =
            stage.add_mesh(raised.clone().with_second_uvs(&[Vec2::Y * 1.5; 4]).unwrap()).unwrap();
        stage.square(material(yellow, None, 0.0), at(0.0, 0.0, -1.0));
        stage.quad = stage
            .add_mesh(raised.with_joints(&[[0, 0, 300, 0]; 4], &[Vec4::Y / -120.0; 4]).unwrap())
            .unwrap();
        stage.square(material(None, None, 1.0), at(3.0, 0.0, -1.0));

        let source =
            if indexed { include::indexed_pass_wgsl() } else { include::mesh_pass_wgsl() } + WGSL;
        let flags = &["-DFRAMEWRIGHT_INDEXED_MATERIALS"][..usize::from(indexed)];
        let wgsl = ["vertex", "fragment"]
            .map(|it| compile_wgsl(&source, it).unwrap_or_else(|it| panic!("{it}")));
        let glsl = [0, 1].map(|n| {
            glslang(
                &format!("#version 450\n{}{}", include::GLSL, GLSL[n]),
                ["vert", "frag"][n],
                flags,
            )
        });
        let hlsl = glslang(
            &[include::HLSL, HLSL].concat(),
            "frag",
            &[&["-D", "-e", "main"], flags].concat(),
        );
        for [vertex, fragment] in [wgsl.each_ref(), glsl.each_ref(), [&wgsl[0], &hlsl]] {
            let shaders = HostShaders::new(vertex, fragment)
                .material_textures(true)
                .indexed_materials(indexed);
            let picture =
                shoot(&mut studio, &mut stage, view, &[PassDesc::default().shaders(shaders)]);
            let corners = [(-3.0, 0.9), (0.0, 2.9), (3.0, -1.1), (3.0, -2.9)];
            assert_eq!(corners.map(|(x, y)| picture.color(x, y)), [GREEN, GREEN, WHITE, WHITE]);
            assert_eq!([GREEN, WHITE].map(|it| picture.count(it)), [512, 256]);
        }
    }
}

#[test]
fn pass_chooses_its_phase_its_blending_its_depth_writes_and_its_bias_with_either_depth() {
    for reversed in [false, true] {
        let desc =
            RendererDesc::default().clip_space(ClipSpace::default().reversed_depth(reversed));
        let (mut studio, mut stage) = (Studio::with(Host::new(), desc, |it| it), Stage::new());
        let view = stage.flat_view();
        stage.square(paint(RED), at(0.0, 0.0, -1.0));
        stage.square(paint(BLUE).alpha(Alpha::Blended), at(1.0, 0.0, -1.0));
        let [opaque, blended] =
            [Phase::Opaque, Phase::Blended].map(|it| PassDesc::default().phase(it));
        let add = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE)
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let (away, closer) = (blended.depth_bias([64.0, 0.0]), blended.depth_bias([-64.0, 0.0]));
        for (passes, expected) in [
            (&[opaque][..], [RED, BLACK]),
            (&[blended], [BLUE, BLUE]),
            (&[opaque, blended.blend(&add[..])], [[255, 0, 255], BLUE]),
            (&[opaque, away], [RED, BLUE]),
            (&[opaque.depth_write(false), away], [BLUE, BLUE]),
            (&[closer.depth_write(true), opaque], [BLUE, BLUE]),
        ] {
            let picture = shoot(&mut studio, &mut stage, view, passes);
            assert_eq!([0.5, 1.5].map(|x| picture.color(x, 0.0)), expected, "{passes:?}");
        }
    }
}

#[test]
fn integer_attachments_are_not_blended_and_what_cannot_work_is_refused() {
    let source = include::mesh_pass_wgsl()
        + "struct Targets { @location(0) albedo: vec4f, @location(1) id: u32 }
        @vertex fn vertex(@location(0) position: vec3f) -> @builtin(position) vec4f { return vec4f(position, 1.0); }
        @fragment fn fragment() -> Targets { return Targets(vec4f(1.0), 7u); }";
    let [vertex, fragment] =
        ["vertex", "fragment"].map(|entry| compile_wgsl(&source, entry).unwrap());
    let own = PassDesc::default().shaders(HostShaders::new(&vertex, &fragment));
    let target = TargetDesc::new(Format::R32_UINT, Format::D32_SFLOAT);
    let both = target.clone().color_formats(&[Format::R8G8B8A8_UNORM, Format::R32_UINT][..]);
    let blend = [vk::PipelineColorBlendAttachmentState::default().blend_enable(true); 2];
    for independent in [false, true] {
        let features = vk::PhysicalDeviceFeatures::default().independent_blend(independent);
        let host = Host::with(HeadlessDesc::default().vulkan_1_3(true).features(features));
        let renderer = host.renderer();
        // SAFETY: the shaders compiled, and the device has dynamic rendering and these formats.
        unsafe {
            let build =
                |desc: PassDesc<'_>| renderer.pipeline_builder().mesh_pass(&both, &desc).map(drop);
            assert_eq!(
                (build(own).is_ok(), build(own.phase(Phase::Opaque))),
                (independent, Ok(()))
            );
            for refused in [
                build(own.blend(&blend[..])),
                build(own.blend(&blend[..1])),
                build(own.depth_bias([f32::NAN, 0.0])),
                MeshPass::new(&renderer, &target).map(drop),
                ParticlePass::new(&renderer, &target).map(drop),
            ] {
                assert!(matches!(refused, Err(Error::Unsupported(_))), "{refused:?}");
            }
        }
    }
}

#[test]
fn frames_in_flight_have_no_hazard_when_the_host_names_its_stages() {
    // SAFETY: every device has the stage, and no command of the test reads in another.
    let headless = unsafe {
        Headless::with_gpu(HeadlessDesc::default().validate(true).frames_in_flight(3), |it| {
            it.reader_stages = vk::PipelineStageFlags::VERTEX_SHADER;
        })
    };
    let (Studio { screen, renderer, host, .. }, mut stage) =
        (&mut studio(Host::around(headless.unwrap())), Stage::new());
    let (view, id) = (stage.flat_view(), stage.square(paint(RED), at(0.0, 0.0, -1.0)));
    let pictures = Vec::from_iter((-3..4).map(|x| {
        stage.set_transform(id, at(x.into(), 0.0, -1.0)).unwrap();
        let lens = *stage.view(view).unwrap();
        stage
            .set_view(view, lens.placed(at(0.0, x.into(), 0.0).translation, Default::default()))
            .unwrap();
        let record = |frame: &mut framewright_vulkan::Frame<'_>| {
            renderer.prepare(frame, &stage.packet())?;
            screen.draw(frame, renderer, view)?;
            screen.read(frame)
        };
        (x as f32, host.frame(record).unwrap())
    }));
    host.wait().unwrap();
    pictures
        .iter()
        .for_each(|(x, it)| assert_eq!(Picture(it.bytes().unwrap().into()).color(*x, -x), RED));
}

#[test]
fn sprite_shows_its_frame_of_a_flipbook_that_cannot_be_copied() {
    let mut set = Set::with(Host::new(), RendererDesc::default(), |it| it);
    let cells = [WHITE, RED, BLUE, GREEN];
    let texels = Vec::from_iter(
        (0..64 * 64).flat_map(|n| cells[n / 2048 * 2 + n % 64 / 32].into_iter().chain([255])),
    );
    let texture =
        Texture::from_levels(TextureFormat::Rgba8, 64, 64, [texels]).unwrap().into_streamed();
    let id = set.world.scene.add_texture(texture).unwrap();
    set.world.scene.name_texture("book", id).unwrap();
    for frame in 0..4 {
        let effect = format!(
            r#"emitters: [Emitter(name: "a", spawn: [Burst(1), Lifetime(9), Size(2), Set("frame", {frame})],
                renderers: [Sprite(texture: "book", flipbook: (2, 2), blend: Alpha)])]"#
        );
        set.play(&effect, at(2.0 * f64::from(frame) - 3.0, 0.0, -1.0));
    }
    let picture = set.shoot();
    assert_eq!([-3.0, -1.0, 1.0, 3.0].map(|x| picture.color(x + 0.8, 0.8)), cells);
    assert_eq!(cells.map(|it| picture.count(it)), [256; 4]);
}

#[test]
fn effect_that_was_built_ahead_is_drawn_in_its_first_frame() {
    let scheduler = framewright::jobs::Scheduler::new(1).unwrap();
    let mut set = Set::with(
        Host::with(HeadlessDesc::default().scheduler(scheduler)),
        RendererDesc::default(),
        |it| it,
    );
    set.studio.renderer = set.studio.host.renderer();
    set.studio.renderer.build_pipelines().unwrap();
    set.target = Target::Gpu;
    let effect = set.add(r#"emitters: [Emitter(name: "a", spawn: [Burst(1), Lifetime(9), Size(2)], renderers: [Sprite(blend: Opaque)])]"#);
    let (builder, shaders) =
        (set.studio.renderer.pipeline_builder(), set.world.effects.shaders(effect).unwrap());
    let _built = std::thread::spawn(move || builder.effect(&shaders)).join().unwrap().unwrap();
    set.spawn(effect, at(0.0, 0.0, -1.0));
    assert_eq!(set.shoot().count(WHITE), 256);
}

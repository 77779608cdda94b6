//! A host's shading function and its own pipelines, in each language.

use framewright::effect::Target;
use framewright::glam::Vec3;
use framewright::scene::{Lighting, PointLight, Texture, TextureFormat};
use framewright_vulkan::ash::vk;
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{
    DrawDesc, Error, ParticleDraw, ParticlePass, ParticlePipeline, ParticleShading, ParticleShape,
    Phase, TargetDesc,
};

use super::Set;
use crate::includes::glslang;
use crate::support::{BLACK, BLUE, GREEN, Picture, RED, Studio, WHITE};

const HLSL_FLAGS: [&str; 3] = ["-D", "-e", "main"];

fn glsl(define: &str, stage: &str, code: &str) -> Vec<u32> {
    let includes = [include::GLSL, include::PARTICLES_GLSL].concat();
    let source =
        format!("#version 450\n#undef FRAMEWRIGHT_MESH_PASS\n#define {define}\n{includes}{code}");
    glslang(&source, stage, &[])
}

fn hlsl(define: &str, stage: &str, code: &str) -> Vec<u32> {
    let includes = [include::HLSL, include::PARTICLES_HLSL].concat();
    let source = format!("#undef FRAMEWRIGHT_MESH_PASS\n#define {define}\n{includes}{code}");
    glslang(&source, stage, &HLSL_FLAGS)
}

/// The pass's fragment shader in each language. `color` is an expression, with `V4` and `FLOAT` for types.
fn shading_functions(color: &str) -> [Vec<u32>; 3] {
    let body = |vector| {
        let float = if vector == "vec4f" { "f32" } else { "float" };
        format!("{{ return {}; }}", color.replace("V4", vector).replace("FLOAT", float))
    };
    let wgsl = include::particle_shading_wgsl()
        + "fn fw_shade_particle(color: vec4f) -> vec4f"
        + &body("vec4f");
    let function = |vector| format!("{vector} fw_shade_particle({vector} color) {}", body(vector));
    [
        compile_wgsl(&wgsl, "shade_particle").unwrap_or_else(|error| panic!("{error}")),
        glsl("FRAMEWRIGHT_PARTICLE_SHADING", "frag", &function("vec4")),
        hlsl("FRAMEWRIGHT_PARTICLE_SHADING", "frag", &function("float4")),
    ]
}

impl Set {
    fn pass(&self, shading: &ParticleShading<'_>) -> ParticlePass {
        let Studio { renderer, screen, .. } = &self.studio;
        // SAFETY: the target is the screen's own, and any shader was made from the includes.
        unsafe { renderer.pipeline_builder().particle_pass(screen.target(), shading) }.unwrap()
    }

    /// Runs a short frame, and draws its particles alone.
    fn shoot_particles(&mut self, pass: &ParticlePass, desc: DrawDesc<'_>) -> Picture {
        self.advance(1e-4);
        let Studio { screen, renderer, host, .. } = &mut self.studio;
        let readback = host.finish(|frame| {
            renderer.prepare(frame, &self.packet)?;
            // SAFETY: the pass and the area are the screen's own.
            unsafe { screen.in_pass(frame, |frame| renderer.draw_particles(frame, pass, &desc)) }?;
            screen.read(frame)
        });
        Picture(readback.bytes().unwrap().into())
    }

    fn desc(&self) -> DrawDesc<'static> {
        DrawDesc::new(self.view, self.studio.screen.extent())
    }
}

/// The built-in shaders of plain and of styled renderers are the model for all three includes.
#[test]
fn the_default_shading_in_each_language_draws_what_the_built_in_pass_does() {
    let mut set = Set::new();
    set.name_shapes();
    let noise = Vec::from_iter((0..256u32).map(|n| (n.wrapping_mul(0x9e37_79b9) >> 24) as u8));
    set.name_texture("noise", Texture::new(8, 8, noise.clone()).unwrap());
    set.name_texture("raw", Texture::from_levels(TextureFormat::Rgba8, 8, 8, vec![noise]).unwrap());
    let scene = &mut set.world.scene;
    scene.set_lighting(Lighting::new(Vec3::ONE, Vec3::X, Vec3::splat(0.1))).unwrap();
    scene.add_light(PointLight::new([0.0, 0.0, 1.0].into(), Vec3::Y * 4.0, 9.0)).unwrap();
    let part = r#"Texture(name: "raw", region: (0.25, 0, 0.5, 1), repeat: (2, 1))"#;
    let renderers = [
        "Sprite()",
        r#"Sprite(texture: "noise", flipbook: (2, 2), blend_frames: true, blend: Additive)"#,
        r#"Sprite(texture: "raw", flipbook: (2, 1), blend: Premultiplied, emission: 0.2)"#,
        "Sprite(blend: Opaque)",
        "Ribbon()",
        r#"Mesh(mesh: "cube", texture: "noise")"#,
        "Sprite(lit: true, emission: (0, 0, 0.5))",
        "Ribbon(lit: true, smoothing: 3)",
        r#"Sprite(lit: true, facing: Plane((0, 1, 1)), mask: "noise")"#,
        &format!("Sprite(texture: {part}, mask: {part})"),
        r#"Sprite(mask: "noise", erosion: 0.1, edge_color: (1, 0, 1))"#,
        r#"Mesh(mesh: "cube", mask: "noise", erosion: 0.2, edge_color: (1, 0, 1))"#,
    ];
    let spawn = r#"Point("(id - 0.5, 0, id / 4)"), Size(1.2), Rotation(30), Set("frame", 1.25), Color((1, 0.8, 0.6, 0.9))"#;
    let places =
        Vec::from_iter((0..12).map(|n| [2.6 * (n % 3 - 1) as f64, 3.0 - 2.0 * (n / 3) as f64]));
    for (renderer, place) in renderers.iter().zip(&places) {
        set.burst(*place, 2, spawn, renderer);
    }
    let model = set.shoot();
    for fragment in shading_functions("fw_default_particle_shading(color)") {
        let pass = set.pass(&ParticleShading::default().fragment(&fragment[..]));
        set.shoot_particles(&pass, set.desc()).assert_like(&model);
    }
    assert!(model.count(BLACK) < 64 * 48);
}

#[test]
fn a_hosts_function_shades_each_renderer_by_its_number_and_its_custom_input() {
    let mut set = Set { target: Target::Gpu, ..Set::new() };
    set.burst([-2.0, 0.0], 1, "Size(2)", r#"Sprite(texture: "white")"#);
    set.burst(
        [2.0, 0.0],
        1,
        "Size(2)",
        r#"Sprite(texture: "white", shading: 7, custom: "0.4 + id")"#,
    );
    let color = "V4(fw_particle_uv().x, fw_particle_custom().z, FLOAT(fw_particle_shading()) / 255.0, color.a)";
    for fragment in shading_functions(color) {
        let pass = set.pass(&ParticleShading::default().fragment(&fragment[..]));
        let picture = set.shoot_particles(&pass, set.desc());
        picture.assert_near(-2.0 - 7.5 / 8.0, 0.0, [8, 0, 0]);
        picture.assert_near(2.0 + 7.5 / 8.0, 0.0, [247, 102, 7]);
    }
}

/// A pipeline without blending or a depth test, for shaders that have no vertex inputs.
///
/// # Safety
///
/// The shaders suit the layout.
unsafe fn own_pipeline(
    device: &framewright_vulkan::ash::Device,
    (target, layout): (&TargetDesc, vk::PipelineLayout),
    shaders: &[Vec<u32>; 2],
) -> vk::Pipeline {
    // SAFETY: the caller vouches for the shaders, and all that `info` points to outlives the call.
    unsafe {
        let module = |code| {
            device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)
        };
        let modules = shaders.each_ref().map(|code| module(code).unwrap());
        let stages = [
            (vk::ShaderStageFlags::VERTEX, modules[0]),
            (vk::ShaderStageFlags::FRAGMENT, modules[1]),
        ]
        .map(|(stage, it)| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(it).name(c"main")
        });
        let (input, depth) = Default::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(target.samples);
        let writes = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(target.render_pass);
        let pipeline =
            device.create_graphics_pipelines(Default::default(), &[info], None).unwrap()[0];
        modules.into_iter().for_each(|it| device.destroy_shader_module(it, None));
        pipeline
    }
}

/// Shaders that draw a quad upright, in the particle's colour times its texture plus its custom input.
fn own_shaders() -> [[Vec<u32>; 2]; 3] {
    let wgsl = include::particles_wgsl()
        + "struct Out { @builtin(position) clip: vec4f, @location(0) color: vec4f, @location(1) custom: vec4f }
        @vertex fn vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Out {
            let it = fw_quad_particle(vertex, instance);
            let offset = (it.corner - 0.5) * it.size * vec2f(1.0 - saturate(length(it.along)), 1.0);
            return Out(fw_clip_position(it.position + vec3f(offset, 0.0)) * f32(it.is_shown), it.color, it.custom);
        }
        @fragment fn fragment(in: Out) -> @location(0) vec4f {
            return in.color * fw_particle_texture(vec2f(0.25), 0.0) + in.custom;
        }";
    let glsl_vertex = "layout(location = 0) out vec4 color; layout(location = 1) out vec4 custom;
        void main() {
            FwParticle it = fw_quad_particle(gl_VertexIndex, gl_InstanceIndex);
            vec2 offset = (it.corner - 0.5) * it.size * vec2(1.0 - min(length(it.along), 1.0), 1.0);
            gl_Position = fw_clip_position(it.position + vec3(offset, 0.0)) * float(it.is_shown);
            color = it.color;
            custom = it.custom;
        }";
    let glsl_fragment = "layout(location = 0) in vec4 color; layout(location = 1) in vec4 custom;
        layout(location = 0) out vec4 result;
        void main() { result = color * fw_particle_texture(vec2(0.25), 0.0) + custom; }";
    let hlsl_vertex = "float4 main(uint vertex : SV_VertexID, uint instance : SV_InstanceID,
            [[vk::location(0)]] out float4 color : COLOR0, [[vk::location(1)]] out float4 custom : COLOR1) : SV_Position {
            FwParticle it = fw_quad_particle(vertex, instance);
            float2 offset = (it.corner - 0.5) * it.size * float2(1.0 - saturate(length(it.along)), 1.0);
            color = it.color;
            custom = it.custom;
            return fw_clip_position(it.position + float3(offset, 0.0)) * float(it.is_shown);
        }";
    let hlsl_fragment = "float4 main([[vk::location(0)]] float4 color : COLOR0, [[vk::location(1)]] float4 custom : COLOR1) : SV_Target {
            return color * fw_particle_texture(float2(0.25, 0.25), 0.0) + custom;
        }";
    let texture = "FRAMEWRIGHT_PARTICLE_TEXTURE";
    [
        ["vertex", "fragment"]
            .map(|it| compile_wgsl(&wgsl, it).unwrap_or_else(|error| panic!("{error}"))),
        [glsl("NOTHING", "vert", glsl_vertex), glsl(texture, "frag", glsl_fragment)],
        [hlsl("NOTHING", "vert", hlsl_vertex), hlsl(texture, "frag", hlsl_fragment)],
    ]
}

#[test]
fn a_host_draws_particles_with_a_pipeline_of_its_own() {
    for mut set in Set::both() {
        let row = r#"Point("(2 * id - 3, 0, 0)"), Color((0, 1, 0)), Kill("id == 1")"#;
        set.burst(
            [0.0, 3.0],
            4,
            row,
            r#"Sprite(shading: 1, custom: "(id / 3, 0, floor(id / 2), 0)")"#,
        );
        set.burst(
            [0.0, 1.0],
            3,
            r#"Point("(2 * id - 3, 0, 0)")"#,
            r#"Ribbon(texture: "quarters", smoothing: 2)"#,
        );
        set.burst([-2.0, -2.0], 1, "Color((0, 0, 1))", r#"Sprite(texture: "white", shading: 2)"#);
        set.burst([2.0, -2.0], 1, "", r#"Sprite(texture: "white", shading: 3)"#);
        let pass = set.pass(&ParticleShading::default());
        for shaders in own_shaders() {
            let (device, target) = (set.studio.host.raw().0.clone(), set.studio.screen.target());
            // SAFETY: the shaders were made from the includes.
            let own = unsafe { own_pipeline(&device, (target, pass.layout()), &shaders) };
            let choose = |draw: &ParticleDraw| match (draw.shape, draw.shading) {
                (ParticleShape::Ribbon, _) | (_, 1) => ParticlePipeline::Own(own),
                (_, 2) => ParticlePipeline::OfPass,
                _ => ParticlePipeline::Skip,
            };
            let desc =
                DrawDesc::new(set.view, set.studio.screen.extent()).particle_pipelines(&choose);
            let picture = set.shoot_particles(&pass, desc);
            // SAFETY: its frame has finished.
            unsafe { device.destroy_pipeline(own, None) };
            let sprites = [-3.0, -1.0, 1.0, 3.0].map(|x| picture.color(x, 3.0));
            assert_eq!(sprites, [GREEN, BLACK, [170, 255, 255], WHITE]);
            assert_eq!([RED, BLUE].map(|it| picture.count(it)), [4 * 64, 64]);
            assert_eq!(picture.count(BLACK), (64 - 8) * 64);
        }
    }
}

#[test]
fn a_draw_without_the_sets_or_the_picture_that_it_needs_is_refused() {
    let mut set = Set::new();
    set.burst([0.0, 0.0], 1, "", "Sprite(distortion: 1)");
    set.advance(1e-4);
    let (pass, desc, view) = (set.pass(&ParticleShading::default()), set.desc(), set.view);
    let Studio { screen, renderer, host, .. } = &mut set.studio;
    host.finish(|frame| {
        renderer.prepare(frame, &set.packet)?;
        assert!(renderer.has_distortion(view)?);
        let sets = [vk::DescriptorSet::null()];
        let draw = |frame: &mut framewright_vulkan::Frame<'_>| {
            let descs = [desc, desc.phase(Phase::Distortion), desc.particle_sets(&sets[..])];
            // SAFETY: the pass and the area are the screen's own, and the null set is refused.
            Ok(descs.map(|desc| unsafe { renderer.draw_particles(frame, &pass, &desc) }))
        };
        // SAFETY: it records only draws.
        let results = unsafe { screen.in_pass(frame, draw) }?;
        assert!(matches!(results, [Ok(0), Err(Error::Unsupported(_)), Err(Error::Unsupported(_))]));
        Ok(())
    });
}

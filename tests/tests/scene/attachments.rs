//! A pass of the host's own, with two colour attachments and a stencil.

use framewright::scene::Alpha;
use framewright_vulkan::ash::vk;
use framewright_vulkan::headless::HeadlessDesc;
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{DrawDesc, Error, HostShaders, MeshPass, ParticlePass};

use crate::canvas::{Canvas, EXTENT};
use crate::particles::Set;
use crate::support::{BLACK, BLUE, GREEN, Host, Picture, RED, SIDE, WHITE, at, paint};

/// Red in front of blue at the left, and glass at the right, on a device with or without `independentBlend`.
fn set_up(independent_blend: bool, dynamic: bool) -> (Set, Canvas) {
    let features = vk::PhysicalDeviceFeatures::default().independent_blend(independent_blend);
    let desc = HeadlessDesc::default().vulkan_1_3(true).features(features);
    let mut set = Set::with(Host::with(desc), Default::default(), |it| it);
    set.wall(paint(RED), 2.0, at(-2.0, 0.0, 1.0));
    set.wall(paint(BLUE), 4.0, at(-2.0, 0.0, 0.0));
    set.wall(paint(BLUE).alpha(Alpha::Blended), 2.0, at(2.0, 0.0, 0.0));
    let canvas = Canvas::new(&set.studio.host, dynamic);
    (set, canvas)
}

fn shoot(
    set: &mut Set,
    canvas: &Canvas,
    meshes: &MeshPass,
    particles: Option<&ParticlePass>,
) -> [Picture; 2] {
    set.advance(1e-4);
    let (renderer, desc) = (&mut set.studio.renderer, DrawDesc::new(set.view, EXTENT));
    set.studio.host.finish(|frame| {
        renderer.prepare(frame, &set.packet)?;
        // SAFETY: the passes were made for this canvas, and the area is all of it.
        canvas.paint(frame, |frame| unsafe {
            renderer.draw(frame, meshes, &desc).unwrap();
            particles.map(|pass| renderer.draw_particles(frame, pass, &desc).unwrap());
        });
        Ok(())
    });
    canvas.pictures()
}

fn row(picture: &Picture) -> [[u8; 3]; 4] {
    [-3.5, -2.0, 0.5, 2.0].map(|x| picture.color(x, 0.0))
}

#[test]
fn built_in_passes_write_the_first_colour_alone_in_a_later_subpass_or_beside_a_stencil() {
    for dynamic in [false, true] {
        let (mut set, canvas) = set_up(true, dynamic);
        set.burst(
            [0.0, 0.0],
            1,
            "Size(2), Point((0, 0, 2)), Color((0, 1, 0))",
            r#"Sprite(texture: "white")"#,
        );
        let (renderer, target) = (&set.studio.renderer, &canvas.target());
        // SAFETY: the target is the canvas's.
        let (meshes, particles) =
            unsafe { (MeshPass::new(renderer, target), ParticlePass::new(renderer, target)) };
        let [first, second] = shoot(&mut set, &canvas, &meshes.unwrap(), Some(&particles.unwrap()));
        assert_eq!(row(&first), [BLUE, RED, GREEN, BLUE]);
        assert_eq!(second.count(WHITE), (SIDE * SIDE) as usize);
    }
}

const TWO_OUTPUTS: &str = "
    @vertex fn vertex(@builtin(instance_index) n: u32, @location(0) at: vec3f) -> @builtin(position) vec4f {
        return fw_clip_position(fw_position(fw_transform(fw_instance_id(n)), at));
    }
    struct Out { @location(0) color: vec4f, @location(1) turned: vec4f }
    @fragment fn fragment() -> Out { return Out(fw_base_color(vec2f()), fw_base_color(vec2f()).brga); }";

#[test]
fn without_independent_blend_only_shaders_that_write_every_colour_are_taken() {
    let (mut set, canvas) = set_up(false, false);
    let (renderer, target) = (&set.studio.renderer, &canvas.target());
    let source = include::mesh_pass_wgsl() + TWO_OUTPUTS;
    let [vertex, fragment] = ["vertex", "fragment"].map(|it| compile_wgsl(&source, it).unwrap());
    // SAFETY: the target is the canvas's, and naga has validated the shaders.
    let pass = unsafe {
        let refused = MeshPass::new(renderer, target).unwrap_err();
        assert!(matches!(refused, Error::Unsupported(why) if why.contains("independentBlend")));
        MeshPass::with_shaders(renderer, target, &HostShaders::new(&vertex, &fragment)).unwrap()
    };
    let [first, second] = shoot(&mut set, &canvas, &pass, None);
    assert_eq!([row(&first), row(&second)], [[BLUE, RED, BLACK, BLUE], [RED, GREEN, WHITE, RED]]);
}

//! A host's shaders for the mesh pass, in each language. The vertex shader sends on the number of
//! the first check that fails, and the fragment shader paints that in red.

use std::process::Command;

use framewright::glam::{DVec3, Vec2, Vec3};
use framewright::scene::{
    Alpha, Lighting, Lightmap, Material, Mesh, PointLight, Primitive, Scene, View,
};
use framewright::{jobs::Scheduler, math::Transform, packet::FramePacket};
use framewright_vulkan::ash::{util::read_spv, vk};
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::shaders::{compile_wgsl, include};
use framewright_vulkan::{DrawDesc, HostShaders, MeshPass, Renderer, RendererDesc};

use super::Outcome;

/// Statements that read the same in all three languages, given `v2`, `v3`, `v4` and `near`.
const CHECKS: &str = include_str!("checks.txt");

fn draws_with_no_failed_check(vertex: &[u32], fragment: &[u32]) -> Outcome {
    let (mut scene, scheduler, mut packet) =
        (Scene::default(), Scheduler::new(0)?, FramePacket::default());
    let view = scene.add_view(View::orthographic(4.0, 4.0, 0.0, 10.0))?;
    scene.set_lighting(Lighting::new(Vec3::Y, Vec3::splat(0.5), Vec3::splat(0.25)))?;
    scene.add_light(PointLight::new(DVec3::new(0.0, 0.0, -2.0), Vec3::X, 1.5))?;
    let material = Material::new([1.0, 0.2, 0.6, 1.0]).emissive([0.0, 4.0, 0.0]);
    let material = scene.add_material(material.unlit(true).alpha(Alpha::Masked(0.5)))?;
    let square = Primitive::new(scene.add_mesh(Mesh::quad())?, material)
        .flags(9)
        .layers(3)
        .custom([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
        .lightmap(Lightmap::new(12, Vec2::splat(0.5), Vec2::X));
    scene.add(square.visible(false), Transform::from_xyz(50.0, 0.0, -5.0))?;
    let id = scene.add(square, Transform::from_xyz(1.0, 0.0, -5.0))?;

    let mut host = Headless::new(HeadlessDesc::default().validate(true))?;
    let mut renderer = Renderer::new(host.gpu(), RendererDesc::default())?;
    let linear = OffscreenDesc::new(8, 8).color_format(vk::Format::R8G8B8A8_UNORM);
    let screen = Offscreen::new(&host, &renderer, linear)?;
    let shaders = HostShaders::new(vertex, fragment);
    // SAFETY: the shaders compiled, and the target is the screen's own.
    let pass = unsafe { MeshPass::with_shaders(&renderer, screen.target(), &shaders) }?;

    scene.write_packet(&scheduler, &mut packet);
    host.frame(|frame| renderer.prepare(frame, &packet))?;
    scene.set_transform(id, Transform::from_xyz(0.0, 0.0, -5.0).scaled(Vec3::splat(2.0)))?;
    scene.write_packet(&scheduler, &mut packet);
    let picture = host.frame(|frame| {
        renderer.prepare(frame, &packet)?;
        let desc = DrawDesc::new(view, screen.extent());
        // SAFETY: the pass was made for the screen's target, and the area is the screen's.
        unsafe { screen.in_pass(frame, |frame| renderer.draw(frame, &pass, &desc)) }?;
        screen.read(frame)
    })?;
    host.wait()?;
    let middle = picture.to_vec::<[u8; 4]>().ok_or("the frame is unfinished")?[4 * 8 + 4];
    assert_eq!(middle, [0, 51, 153, 255], "red is the line of checks.txt that fails");
    assert_eq!(host.validation().take(), [""; 0]);
    Ok(())
}

/// Compiles both stages of a GLSL or HLSL source, with its include beside it.
fn glslang(source: &str, (name, include): (&str, &str), flags: &[&str]) -> Outcome<[Vec<u32>; 2]> {
    let folder = tempfile::tempdir()?;
    for (file, text) in [("host", source), (name, include), ("checks.txt", CHECKS)] {
        std::fs::write(folder.path().join(file), text)?;
    }
    let compile = |stage, define| -> Outcome<_> {
        let mut command = Command::new("glslangValidator");
        command
            .current_dir(&folder)
            .args(flags)
            .args(["-V", "-S", stage, define, "host", "-o", "spv"]);
        let output = command.output()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        Ok(read_spv(&mut std::fs::File::open(folder.path().join("spv"))?)?)
    };
    Ok([compile("vert", "-DVERTEX")?, compile("frag", "-DFRAGMENT")?])
}

#[test]
fn wgsl_accessors_read_the_scene() -> Outcome {
    let source = include::mesh_pass_wgsl() + &include_str!("host.wgsl").replace("CHECKS", CHECKS);
    draws_with_no_failed_check(
        &compile_wgsl(&source, "vertex")?,
        &compile_wgsl(&source, "fragment")?,
    )
}

#[test]
fn glsl_accessors_read_the_scene() -> Outcome {
    let include = ("framewright.glsl", include::GLSL);
    let [vertex, fragment] = glslang(include_str!("host.glsl"), include, &[])?;
    draws_with_no_failed_check(&vertex, &fragment)
}

#[test]
fn hlsl_accessors_read_the_scene() -> Outcome {
    let include = ("framewright.hlsl", include::HLSL);
    let [vertex, fragment] = glslang(include_str!("host.hlsl"), include, &["-D", "-e", "main"])?;
    draws_with_no_failed_check(&vertex, &fragment)
}

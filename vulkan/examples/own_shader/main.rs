//! Draws Framewright's primitives with the host's own GLSL, and prints the picture as text.
//!
//! It compiles the shaders with `glslangValidator`. An engine would do that in its build.

use std::error::Error;
use std::process::Command;

use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::{Material, Mesh, Primitive, Scene, View};
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{DrawDesc, HostShaders, MeshPass, Renderer, RendererDesc, ash, shaders};

const WIDTH: usize = 36;

fn compile(name: &str, source: &str) -> Result<Vec<u32>, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("framewright.glsl"), shaders::include::GLSL)?;
    std::fs::write(folder.path().join(name), source)?;
    let output = Command::new("glslangValidator")
        .args(["-V", name, "-o", "out.spv"])
        .current_dir(&folder)
        .output();
    let output = output.map_err(|error| format!("cannot run glslangValidator: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stdout).into());
    }
    Ok(ash::util::read_spv(&mut std::fs::File::open(folder.path().join("out.spv"))?)?)
}

/// Three tinted cubes, of which the last moves in the second frame.
fn draw() -> Result<Vec<String>, Box<dyn Error>> {
    let (mut scene, mut packet, scheduler) =
        (Scene::default(), FramePacket::default(), Scheduler::new(0)?);
    let cube =
        Primitive::new(scene.add_mesh(Mesh::cube())?, scene.add_material(Material::default())?);
    let tinted =
        |[red, green, blue]: [f32; 3]| cube.custom([red, green, blue, 0.0, 0.0, 0.0, 0.0, 0.0]);
    scene.add(tinted([1.0, 0.0, 0.0]), Transform::from_xyz(-2.0, 0.0, -5.0))?;
    scene.add(tinted([0.0, 1.0, 0.0]), Transform::from_xyz(0.0, 0.0, -5.0))?;
    let mover = scene.add(tinted([0.0, 1.0, 0.0]), Transform::from_xyz(4.0, 0.0, -5.0))?;
    let view = scene.add_view(View::orthographic(6.0, 2.0, 0.0, 10.0))?;

    let mut host = Headless::new(HeadlessDesc::default())?;
    let mut renderer = Renderer::new(host.gpu(), RendererDesc::default())?;
    let screen = Offscreen::new(&host, &renderer, OffscreenDesc::new(WIDTH as u32, 8))?;
    let vertex = compile("tint.vert", include_str!("tint.vert"))?;
    let fragment = compile("tint.frag", include_str!("tint.frag"))?;
    // SAFETY: the shaders compiled, and the target is the screen's.
    let pass = unsafe {
        MeshPass::with_shaders(&renderer, screen.target(), &HostShaders::new(&vertex, &fragment))
    }?;

    for _ in 0..2 {
        scene.write_packet(&scheduler, &mut packet);
        host.frame(|frame| {
            renderer.prepare(frame, &packet)?;
            let desc = DrawDesc::new(view, screen.extent());
            // SAFETY: `pass` was made for the screen's pass, and only draws are recorded in that.
            unsafe { screen.in_pass(frame, |frame| renderer.draw(frame, &pass, &desc)) }
        })?;
        scene.set_transform(mover, Transform::from_xyz(2.0, 0.0, -5.0))?;
    }

    let picture = host.frame(|frame| screen.read(frame))?;
    host.wait()?;
    let letter = |&[red, green, ..]: &[u8; 4]| {
        ['.', 'r', 'g', 'w'][usize::from(red > 0) + 2 * usize::from(green > 0)]
    };
    let pixels = picture.to_vec::<[u8; 4]>().ok_or("the frame is unfinished")?;
    Ok(pixels.chunks(WIDTH).map(|row| row.iter().map(letter).collect()).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", draw()?.join("\n"));
    Ok(())
}

#[test]
fn cubes_take_their_tints_and_the_moving_one_turns_white() {
    assert_eq!(draw().unwrap()[4], "...rrrrrr......gggggg......wwwwww...");
}

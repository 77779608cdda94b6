//! Any bytes are refused with an error, or make a scene that animates.

#![cfg_attr(fuzzing, no_main)]

#[path = "../../../../viewer/src/gltf/mod.rs"]
mod loader;
#[cfg(fuzzing)]
mod mutation;
#[path = "../target.rs"]
mod target;
#[expect(dead_code, reason = "nothing is reloaded here")]
#[path = "../../../../viewer/src/watch.rs"]
mod watch;

use framewright::World;
use framewright::jobs::Scheduler;
use framewright::packet::FramePacket;
use framewright::scene::View;

#[cfg(not(fuzzing))]
fn main() {
    target::check_files();
}

fn check(bytes: &[u8]) {
    if names_another_folder(bytes) {
        return;
    }
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let path = folder.path().join("scene.gltf");
    std::fs::write(&path, bytes).expect("it can be written to");
    if let Err(error) = play(&path) {
        assert!(!error.to_string().contains("panicked"), "{error:#}");
    }
}

/// The outcome must not depend on the machine's files.
fn names_another_folder(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).split("uri\"").skip(1).any(|rest| {
        let uri = rest.split('"').nth(1).unwrap_or_default();
        !uri.starts_with("data:") && uri.contains(['/', '\\', '%'])
    })
}

fn play(path: &std::path::Path) -> anyhow::Result<()> {
    let (mut world, scheduler) = (World::new(), Scheduler::new(0)?);
    let view = world.scene.add_view(View::perspective(1.0, 1.0, 1.0, 2.0))?;
    let loader::Model { mut hierarchy, warnings } =
        loader::load(path, &mut world.scene, 1.0, &Default::default())?;
    assert!(warnings.iter().all(|warning| !warning.is_empty()));
    hierarchy.animated_bounds();
    hierarchy.drive_view(view, &mut world.scene)?;
    for id in hierarchy.animated_primitives() {
        let places = world.scene.instance_count(id).unwrap_or(1);
        assert_eq!(loader::placed_meshes(&world.scene, id).count(), places);
    }
    hierarchy.play(&mut world, path, |&time| time, |_, _| {})?;
    for mut time in [0.4, 0.8, 1.2] {
        world.run_frame(&scheduler, &mut time, 0.4)?;
        world.write_packet(&scheduler, &mut FramePacket::default());
    }
    Ok(())
}

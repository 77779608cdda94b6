//! Effect files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;

use crate::file::{Folder, effect};

const STREAM: &str = r#"Effect(version: 1, emitters: [
    Emitter(name: "stream", spawn: [Rate(60), Lifetime(9), Sphere(1, 2)], update: [Gravity]),
])"#;

#[test]
fn effects_play_together_and_the_same_with_any_workers() {
    let folder = Folder::new();
    folder.write("a.ron", STREAM).write("b.RON", STREAM);
    let [serial, parallel] = [0, 4].map(|workers| {
        folder.run(&format!("run a.ron b.RON --no-gpu --json --workers {workers}")).summary()
    });
    assert_eq!([&serial["effect_instances"], &serial["particles"]], [2, 240]);
    assert_eq!(serial["state_hash"], parallel["state_hash"]);
}

#[test]
fn check_and_run_point_at_the_line_and_column_of_a_fault() {
    let folder = Folder::new();
    folder.write("good.ron", STREAM).write("bad.ron", STREAM.replace("Gravity", "Gravty"));
    assert_eq!(folder.run("check good.ron").code, 0);
    for command in ["check good.ron bad.ron", "run --no-gpu bad.ron"] {
        folder
            .run(command)
            .assert_fails_with(1, &["error: bad.ron:2:84:", "did you mean `Gravity`?"]);
    }
}

#[test]
fn fireworks_look_the_same_on_the_cpu_and_the_gpu() {
    let folder = Folder::new();
    folder.write("a.ron", include_str!("../../../runtime/effects/fireworks.ron"));
    let [(on_cpu, wanted), (on_gpu, found)] =
        ["cpu", "gpu"].map(|target| folder.render(&format!("a.ron --frames 10 --sim {target}")));
    assert_eq!(on_cpu["gpu_particles"], 0);
    assert_eq!([&on_gpu["particles"], &on_gpu["gpu_particles"]], [&on_cpu["particles"]; 2]);
    let background = wanted.0.get_pixel(0, 0);
    assert!(wanted.0.pixels().filter(|&pixel| pixel != background).count() > 20);
    let differing = wanted.0.iter().zip(found.0.iter()).filter(|(a, b)| a.abs_diff(**b) > 8);
    assert!(differing.count() < 10);
}

#[test]
fn effect_that_outgrows_a_buffer_is_named_in_a_warning_and_drawn() {
    let folder = Folder::new();
    let emitters = r#"
        Emitter(name: "shell", spawn: [Burst(1), Lifetime(0.01)]),
        Emitter(name: "stars", capacity: 16000000, spawn: [OnDeath("shell", 20), Lifetime(9)],
            renderers: [Sprite(blend: Additive)])"#;
    folder.write("a.ron", format!("Effect(version: 1, emitters: [{emitters}])"));
    let outcome = folder.run("run a.ron --sim gpu --frames 3 --size 64x64 --json");
    assert_eq!(outcome.summary()["gpu_particles"], 20);
    let warnings = outcome.stderr.lines().filter(|it| it.starts_with("warning: "));
    assert_eq!(warnings.filter(|it| it.contains("`stars`")).count(), 1, "{}", outcome.stderr);
}

#[test]
fn gallery_saves_every_shipped_file_and_keeps_those_that_the_user_has_edited() {
    let files_in = |folder: &Path| {
        let files = folder.read_dir().unwrap().map(Result::unwrap);
        BTreeMap::from_iter(files.map(|it| (it.file_name(), fs::read(it.path()).unwrap())))
    };
    let shipped = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/effects"));
    let folder = Folder::new();
    assert_eq!(folder.run("gallery").code, 0);
    assert!(files_in(&folder.path("gallery")) == shipped, "list every file in `SHIPPED_FILES`");
    let played = folder.run("run gallery/explosion.ron --no-gpu --json --frames 2").summary();
    assert!(played["particles"].as_u64() > Some(100) && played["warnings"] == json!([]));

    let again = folder.write("mine/fire.ron", STREAM).run("gallery mine");
    assert!(again.code == 0 && again.stderr.contains("fire.ron: it differs"), "{}", again.stderr);
    assert_eq!(fs::read_to_string(folder.path("mine/fire.ron")).unwrap(), STREAM);
    assert!(files_in(&folder.path("mine")).keys().eq(shipped.keys()));
    assert_eq!(folder.run("gallery").stderr, "");
    folder.run("gallery mine/fire.ron").assert_fails_with(1, &["cannot write mine/fire.ron"]);
}

/// The memory that is at stake is the driver's, which no allocator of ours can count.
#[test]
#[cfg(target_os = "linux")]
fn drawing_styled_particles_takes_no_more_memory_with_each_frame() {
    let folder = Folder::new();
    let renderers =
        r#"[Sprite(pivot: (0, 1)), Ribbon(closed: true), Mesh(mesh: "cube", pivot: (0, 1, 0))]"#;
    folder.write(
        "a.ron",
        effect(&format!("spawn: [Burst(9), Box(1), Lifetime(9)], renderers: {renderers}")),
    );
    let [few, many] = [2, 60].map(|frames| {
        let mut command = folder.command(&format!("run a.ron --size 8x8 --frames {frames}"), &[]);
        let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
        let mut peak_kb = 0u64;
        while child.try_wait().unwrap().is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            if let Some(line) = status.lines().find(|it| it.starts_with("VmHWM")) {
                peak_kb = line.split_whitespace().nth(1).unwrap().parse().unwrap();
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(child.wait().unwrap().success());
        peak_kb
    });
    assert!(few > 0 && many < few + 60_000, "{few} kB, and then {many} kB");
}

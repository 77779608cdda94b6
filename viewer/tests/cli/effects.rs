//! Effect files.

use crate::file::Folder;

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

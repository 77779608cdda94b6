//! The timeline and the critical path.

use serde_json::Value;

use crate::file::Folder;

/// Its ticks take far longer than those of the groups that have no effects.
const HEAVY: &str = r#"Effect(version: 1, emitters: [Emitter(
    name: "cloud", capacity: 99000, spawn: [Burst(99000), Lifetime(9), Sphere(9)], update: [CurlNoise(1)],
)])"#;

#[test]
fn timeline_has_each_frames_ticks_passes_and_uploads() {
    let folder = Folder::new();
    let (summary, _) = folder.render("--frames 4 --scale 0.01 --workers 1 --trace a.json");
    let file: Value =
        serde_json::from_slice(&std::fs::read(folder.path("a.json")).unwrap()).unwrap();
    let events = file["traceEvents"].as_array().unwrap();
    let named = |name: &'static str| events.iter().filter(move |event| event["name"] == name);
    let track_of = |event: &Value| {
        &named("thread_name").find(|it| it["tid"] == event["tid"]).unwrap()["args"]["name"]
    };
    for (name, track) in [
        ("frame", "main"),
        ("PostUpdateWork", "main"),
        ("write packet", "main"),
        ("prepare frame", "render"),
        ("cull", "GPU"),
    ] {
        assert_eq!(named(name).map(track_of).collect::<Vec<_>>(), [track; 4], "{name}");
    }
    for (prepared, culled) in named("prepare frame").zip(named("cull")) {
        assert!(
            prepared["ts"].as_f64() < culled["ts"].as_f64() && culled["dur"].as_f64() > Some(0.0)
        );
    }
    assert!(named("prerequisite").count() >= 4 * 4);
    let uploads: Vec<_> = named("scene bytes uploaded").map(|it| &it["args"]["value"]).collect();
    assert!(
        uploads[0].as_u64() > uploads[3].as_u64() && *uploads[3] == summary["scene_upload_bytes"]
    );
}

#[test]
fn summary_names_the_critical_path_without_a_trace() {
    let folder = Folder::new();
    let run = |options| {
        folder.write("a.ron", HEAVY).run(&format!("run a.ron --no-gpu --frames 2 {options}"))
    };
    let summary = run("--json").summary();
    assert!(
        summary["critical_path"].as_array().unwrap().iter().any(|it| it["name"] == "effects (run)")
    );
    assert!(run("").stdout.contains("effects (run)"));
    run("--trace gone/a.json").assert_fails_with(1, &["cannot write gone/a.json"]);
}

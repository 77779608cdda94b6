//! Warnings about effects, and several errors in one run.

use serde_json::{Value, json};

use crate::file::{Folder, effect};

fn kinds(warnings: &Value) -> Vec<&str> {
    warnings.as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

#[test]
fn check_and_run_warn_of_unknown_assets_and_of_a_burst_that_does_not_fit() {
    let folder = Folder::new();
    let fields =
        r#"spawn: [Burst(5000)], renderers: [Sprite(texture: "smoek"), Mesh(mesh: "cueb")]"#;
    folder.write("a.ron", effect(fields));
    for command in ["check a.ron", "run a.ron --no-gpu --frames 1"] {
        let said =
            ["warning: a.ron:1:", "did you mean `smoke`?", "did you mean `cube`?", "capacity"];
        folder.run(command).assert_fails_with(0, &said);
    }
    let checked = &folder.run("check a.ron --json").summary()["files"][0];
    let wanted = ["unknown_asset", "unknown_asset", "over_capacity"];
    assert_eq!((kinds(&checked["warnings"]), &checked["errors"]), (wanted.into(), &json!([])));
    let played = folder.run("run a.ron --no-gpu --frames 1 --json").summary();
    assert_eq!(played["warnings"], checked["warnings"]);
}

#[test]
fn births_that_are_dropped_on_either_target_are_counted_after_the_effect_has_ended() {
    let folder = Folder::new();
    let emitters = r#"Emitter(name: "shell", spawn: [Burst(4), Lifetime(0.05)]),
        Emitter(name: "stars", capacity: 8, spawn: [OnDeath("shell", 5), Lifetime(0.5)])"#;
    folder.write("a.ron", format!("Effect(version: 1, emitters: [{emitters}])"));
    let said = ["warning: a.ron:2:", "`stars` has dropped 12 births"];
    folder.run("check a.ron").assert_fails_with(0, &said);
    for target in ["cpu", "gpu"] {
        let run = format!("run a.ron --size 8x8 --dt 0.1 --frames 12 --sim {target}");
        folder.run(&run).assert_fails_with(0, &said);
    }
}

#[test]
fn emitter_that_stays_on_the_cpu_is_warned_of_with_the_reason() {
    let folder = Folder::new();
    folder.write("a.ron", effect("spawn: [Burst(1)], update: [CollideHost]"));
    assert_eq!(folder.run("check a.ron").stderr, "");
    for command in ["check a.ron --sim gpu", "run a.ron --sim gpu --size 8x8 --frames 1"] {
        folder.run(command).assert_fails_with(0, &["warning: a.ron:1:", "`e`", "CollideHost"]);
    }
}

#[test]
fn what_the_runtime_logs_about_an_effect_is_a_warning() {
    let folder = Folder::new();
    folder.write("a.ron", effect(r#"spawn: [Burst(1), Sphere(1), Lifetime("1 / position.x")]"#));
    let played = folder.run("run a.ron --sim gpu --size 8x8 --frames 1 --json").summary();
    assert_eq!(kinds(&played["warnings"]), ["other"]);
    assert!(played["warnings"][0]["message"].as_str().unwrap().contains("no known limit"));
}

#[test]
fn all_errors_of_all_files_come_in_one_run_with_their_hints() {
    let folder = Folder::new();
    folder.write("a.ron", effect("spawn: [Brust(1)],\nupdate: [Gravty]"));
    folder.write("b.ron", effect("spawn: [Burst(1)], renderers: [Sprit]"));
    let [check, run] = ["check", "run --no-gpu"].map(|command| {
        let outcome = folder.run(&format!("{command} a.ron b.ron --json"));
        let said = ["error: a.ron:2:10:", "hint: did you mean `Burst`?", "`Gravity`?", "`Sprite`?"];
        outcome.assert_fails_with(1, &said);
        serde_json::from_str::<Value>(&outcome.stdout).unwrap()
    });
    let (a, b) = (&check["files"][0]["errors"], &check["files"][1]["errors"]);
    assert_eq!(run["errors"], json!([a[0], a[1], b[0]]));
    assert_eq!([&a[1]["line"], &a[1]["column"]], [2, 10]);
    assert_eq!([&a[1]["file"], &a[1]["hint"]], ["a.ron", "did you mean `Gravity`?"]);
}

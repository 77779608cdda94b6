//! The demo, the options and the exit codes.

use serde::Deserialize;
use serde_json::Value;

use crate::file::Folder;

/// With these, the loader finds no driver.
const NO_DRIVER: [(&str, &str); 2] =
    [("VK_DRIVER_FILES", "none.json"), ("VK_ICD_FILENAMES", "none.json")];

#[test]
fn demo_is_mostly_still_and_the_same_with_any_workers_or_no_gpu() {
    let (folder, demo) = (Folder::new(), "--frames 8 --dt 1/30 --scale 0.4");
    let (summary, picture) = folder.render(&format!("{demo} --workers 2"));
    let number = |key: &str| summary[key].as_u64().unwrap();
    assert!(
        (100..number("primitives") / 2).contains(&number("visible_primitives"))
            && number("draw_calls") < 100
    );
    // The last frame ends a step, so it has each unit's move, and nothing of the city or the forest.
    let units = number("fx_slots");
    assert!((64 * units..200 * units).contains(&number("scene_upload_bytes")), "{summary}");
    assert!(number("fx_slots") > 900 && number("effect_instances") < 20);
    assert!((1000..number("particles") - 1000).contains(&number("gpu_particles")));
    assert!(picture.0.pixels().collect::<std::collections::HashSet<_>>().len() > 500);

    let hash = |options: &str| {
        folder
            .run_with(&format!("run --no-gpu --json {options}"), &NO_DRIVER)
            .summary()["state_hash"]
            .clone()
    };
    for options in ["--workers 0", "--workers 1 --size 64x64", "--workers 4 --size 50x700"] {
        assert_eq!(hash(&format!("{demo} {options}")), summary["state_hash"]);
    }
    assert_ne!(hash(&demo.replace("1/30", "0.03")), summary["state_hash"]);
}

#[test]
fn demo_draws_far_trees_coarsely_and_leaves_out_what_is_hidden() {
    let folder = Folder::new();
    let [(culled, picture), (all, same)] = ["", "--no-occlusion"].map(|option| {
        let run = format!("run --json --frames 2 --scale 0.15 --size 320x180 --sim cpu {option}");
        (folder.run(&run).summary(), std::fs::read(folder.path("frame.png")).unwrap())
    });
    assert!(picture == same);
    // Between steps the GPU moves the units, from what it already has.
    assert!(culled["scene_upload_bytes"].as_u64() < Some(64), "{culled}");
    let number = |summary: &Value, key: &str| summary[key].as_u64().unwrap();
    for what in ["primitives", "instances"] {
        let (visible, occluded) = (format!("visible_{what}"), format!("occluded_{what}"));
        assert!(number(&culled, &occluded) > 10 && all[&occluded] == 0, "{culled}");
        assert_eq!(all[&visible], number(&culled, &visible) + number(&culled, &occluded));
    }
    let by_lod = Vec::<u64>::deserialize(&culled["visible_instances_by_lod"]).unwrap();
    assert!(by_lod.len() == 3 && by_lod[0] > 0 && by_lod.is_sorted(), "{by_lod:?}");
    assert_eq!(culled["visible_instances"], by_lod.iter().sum::<u64>());
}

#[test]
fn demos_strikes_are_the_same_with_any_workers_and_leave_nothing_behind() {
    let run = |options: &str| {
        Folder::new()
            .run(&format!("run --no-gpu --json --scale 0.01 --dt 0.25 {options}"))
            .summary()
    };
    let [serial, parallel] = [0, 3].map(|workers| run(&format!("--frames 9 --workers {workers}")));
    assert_eq!(serial["state_hash"], parallel["state_hash"]);
    // An explosion, a shockwave and a bolt are playing, and no more than that a few strikes later.
    let instances = |summary: &Value| summary["effect_instances"].as_u64().unwrap();
    assert_eq!(instances(&serial), instances(&run("--frames 1")) + 3);
    assert!(instances(&run("--frames 44")) <= instances(&serial) + 1);
}

#[test]
fn scale_multiplies_the_demos_population_and_no_gpu_writes_no_picture() {
    let folder = Folder::new();
    let population = |scale| {
        let summary =
            folder.run(&format!("run --no-gpu --json --frames 1 --scale {scale}")).summary();
        ["primitives", "instances", "fx_slots", "effect_instances", "particles"]
            .map(|key| summary[key].as_f64().unwrap())
    };
    for (large, small) in population(4).into_iter().zip(population(1)) {
        assert!((3.6..4.2).contains(&(large / small)), "{large} against {small}");
    }
    assert!(!folder.path("frame.png").exists());
}

#[test]
fn without_a_driver_it_says_what_to_install() {
    Folder::new()
        .run_with("run --scale 0.01", &NO_DRIVER)
        .assert_fails_with(1, &["mesa-vulkan-drivers"]);
}

#[test]
fn bad_usage_exits_with_two() {
    for arguments in [
        "",
        "fly",
        "check",
        "run --frames 0",
        "run --dt nan",
        "run --dt=-1",
        "run --size 0x9",
        "run --scale 0",
        "run --window --no-gpu",
        "run --occlusion --no-occlusion",
        "run --seek 1",
        "run a.ron --seek 3601",
        "run a.ron --set power",
        "run a.ron --sheet=0x2",
        "run a.ron --sheet --window",
        "run a.ron --floor=inf",
        "run a.ron --camera 1,2,0",
        "run a.ron --look-at 1,2",
    ] {
        Folder::new().run(arguments).assert_fails_with(2, &["--help"]);
    }
}

#[test]
fn picture_that_cannot_be_made_or_written_is_a_failure() {
    let run = |options: &str| Folder::new().run(&format!("run --frames 1 --scale 0.01 {options}"));
    run("--size 8x8 --png gone/a.png").assert_fails_with(1, &["cannot write gone/a.png"]);
    run("--size 999999x8").assert_fails_with(1, &["maxFramebufferWidth"]);
}

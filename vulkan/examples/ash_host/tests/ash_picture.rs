use std::path::Path;

use framewright_tests::hosts;

#[test]
fn ash_host_draws_the_stage_with_smooth_edges_under_validation() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ash-host.png");
    let picture = hosts::check(env!("CARGO_BIN_EXE_ash-host").as_ref(), &path);

    // Along its slanting edge, the floor covers some pixels in part.
    let (sky, floor) = (picture[(0, 0)][1], picture[(320, 300)][1]);
    let [x, y] = hosts::project([-4.0, 0.0, -1.0]).map(|it| it as u32);
    let is_partial = |x| (sky + 5..floor - 5).contains(&picture[(x, y)][1]);
    assert!((x - 3..=x + 3).any(is_partial));
}

#[test]
fn streamed_world_has_normal_maps_a_skinned_mesh_and_its_shadow() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ash-world.png");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ash-host"));
    let printed = hosts::validated(command.arg("--world").arg(&path));
    let bytes =
        printed.strip_prefix("6 primitives remain, and no frame uploaded over ").expect(&printed);
    assert!(
        (60_000..=65_536).contains(&bytes.split(' ').next().unwrap().parse().unwrap()),
        "{printed}"
    );

    // The ambient light is 0.2. Of the sun's 0.8, a slope gets all or 0.28, as it leans left or right.
    let (green, brown, red, sky) =
        ([0.2, 0.3, 0.2], [0.4, 0.3, 0.1], [0.9, 0.1, 0.05], [0.02, 0.02, 0.04]);
    let (picture, away) = (image::open(path).unwrap().into_rgb8(), 0.2 + 0.8 * 0.28);
    for (what, point, color, light) in [
        ("a slope toward the sun", [0.5, 0.0, 1.0], green, 1.0),
        ("a slope away from it", [1.5, 0.0, 1.0], green, away),
        ("the next tile", [2.5, 0.0, 0.0], brown, 1.0),
        ("the one before", [-2.5, 0.0, 0.0], brown, away),
        ("the arm's foot", [-1.0, 0.4, 0.15], red, 0.2),
        ("its hand, which has bent over", [-1.8, 1.0, 0.15], red, 0.2),
        ("where that would be unbent", [-1.0, 1.9, 0.15], sky, 1.0),
        ("the arm's shadow", [-0.5, 0.0, 0.0], green, 0.2),
        ("where the unbent arm's would be", [0.3, 0.0, 0.0], green, 1.0),
    ] {
        hosts::assert_shows(&picture, what, point, color.map(|it| it * light));
    }
}

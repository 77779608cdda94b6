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

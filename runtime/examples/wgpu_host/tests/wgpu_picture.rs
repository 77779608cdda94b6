#[test]
fn wgpu_host_draws_the_stage_under_validation() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("wgpu-host.png");
    framewright_tests::hosts::check(env!("CARGO_BIN_EXE_wgpu-host").as_ref(), &path);
}

//! Runs the example hosts, and checks their pictures.
//!
//! Each draws the same stage after one second: a floor, a red cube that slides along half sunk into
//! it, and a fountain. What the picture should show is worked out here, without the libraries.

use std::fs;
use std::path::Path;
use std::process::Command;

use image::{Rgb, RgbImage};

const SKY: [f64; 3] = [0.02, 0.02, 0.04];
const FLOOR: [f64; 3] = [0.2, 0.3, 0.2];
const CUBE: [f64; 3] = [0.9, 0.1, 0.05];
const WATER: [f64; 3] = [0.1, 0.4, 1.0];

const LAYER_SETTINGS: &str = "\
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = validation.txt
khronos_validation.report_flags = error,warn,perf
khronos_validation.validate_sync = true
khronos_validation.syncval_shader_accesses_heuristic = true
";

/// Runs a command that must succeed, and returns what it printed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output();
    let output =
        output.unwrap_or_else(|error| panic!("{command:?}: {error}; `./dev test` installs it"));
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}: {}\n{printed}{errors}", output.status);
    printed.into()
}

/// The same under the validation layer, which must have nothing to say.
pub fn validated(command: &mut Command) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("vk_layer_settings.txt"), LAYER_SETTINGS).unwrap();
    command.current_dir(&folder).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let printed = output_of(command);
    let log = fs::read_to_string(folder.path().join("validation.txt"));
    let log = log.expect("the validation layer did not run");
    assert!(log.is_empty(), "{log}");
    printed
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("Validation Layer Info"))
        .collect()
}

/// Has `host` draw the stage into `picture` under validation, and checks that.
pub fn check(host: &Path, picture: &Path) -> RgbImage {
    _ = fs::remove_file(picture);
    assert_eq!(validated(Command::new(host).arg(picture)), "");
    let picture = image::open(picture).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (640, 360));

    // The ambient 0.2 and the sun's 0.8 fall on what faces up, and 0.2 and 0.6 on what faces us.
    for (what, point, color) in [
        ("the sky", [-1.5, 2.5, 0.0], SKY),
        ("the floor", [0.0, 0.0, 1.0], FLOOR),
        ("the cube's top", [-1.5, 0.75, 0.0], CUBE),
        ("the cube's front, at its left", [-1.97, 0.1, 0.5], CUBE.map(|it| 0.8 * it)),
        ("the cube's front, at its right", [-1.03, 0.1, 0.5], CUBE.map(|it| 0.8 * it)),
        ("the floor beside the cube", [-2.03, 0.1, 0.5], FLOOR),
        ("the floor, over the cube's sunken part", [-1.5, -0.15, 0.5], FLOOR),
        ("the fountain's foot", [1.5, 0.4, 0.0], WATER),
    ] {
        assert_shows(&picture, what, point, color);
    }

    // At 7 m/s water rises 2.5 m, and within 10° it gets 1.2 m to the side in a second.
    let wet = picture.enumerate_pixels().filter(|(.., pixel)| pixel[2] > 180);
    let (xs, ys): (Vec<_>, Vec<_>) = wet.map(|(x, y, _)| (x, y)).unzip();
    for (found, inner, outer, axis) in [
        (xs.iter().min(), [0.7, 2.0, 0.0], [0.1, 2.0, 0.0], 0),
        (xs.iter().max(), [2.3, 2.0, 0.0], [3.2, 2.0, 0.0], 0),
        (ys.iter().min(), [1.5, 2.45, 0.0], [1.5, 2.6, 0.0], 1),
    ] {
        let found = f64::from(*found.unwrap());
        let [inner, outer] = [inner, outer].map(|point| project(point)[axis]);
        assert!(
            (found - inner) * (found - outer) <= 0.0,
            "the water reaches {found}, not {inner} to {outer}"
        );
    }
    picture
}

/// Checks that two pictures of a busy stage differ no more than two rasterizers do.
pub fn assert_alike(picture: &Path, reference: &Path) {
    let [found, wanted] = [picture, reference].map(|path| image::open(path).unwrap().into_rgb8());
    assert_eq!(found.dimensions(), wanted.dimensions());
    let unlike = |a: &Rgb<u8>, b: &Rgb<u8>| (0..3).any(|n| a[n].abs_diff(b[n]) > 8);
    let covered = wanted.pixels().filter(|pixel| unlike(pixel, &wanted[(0, 0)])).count();
    let wrong = found.pixels().zip(wanted.pixels()).filter(|(a, b)| unlike(a, b)).count();
    assert!(
        covered > wanted.pixels().len() / 4 && wrong < covered / 500,
        "{wrong} of {covered} pixels differ between {picture:?} and {reference:?}"
    );
}

/// Checks that the pixel of a point has this linear colour.
pub fn assert_shows(picture: &RgbImage, what: &str, point: [f64; 3], color: [f64; 3]) {
    let [x, y] = project(point).map(|it| it as u32);
    let (found, wanted) = (picture[(x, y)].0, color.map(encode));
    let is_close = found.iter().zip(wanted).all(|(found, wanted)| found.abs_diff(wanted) <= 3);
    assert!(is_close, "{what}, at {x}, {y}, is {found:?} and not {wanted:?}");
}

/// The pixel of a point, for a camera at (0, 2.5, 6) that faces (0, 1, 0) and sees 0.8 radians.
pub fn project([x, y, z]: [f64; 3]) -> [f64; 2] {
    let (sin, cos) = 1.5f64.atan2(6.0).sin_cos();
    let (y, z) = (y - 2.5, z - 6.0);
    let (up, ahead) = (y * cos - z * sin, -y * sin - z * cos);
    let scale = 180.0 / 0.4f64.tan() / ahead;
    [320.0 + x * scale, 180.0 - up * scale]
}

/// From linear to sRGB, above the curve's straight foot.
fn encode(linear: f64) -> u8 {
    (255.0 * (1.055 * linear.powf(1.0 / 2.4) - 0.055)).round() as u8
}

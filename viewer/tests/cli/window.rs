//! The live window, on an X server of the test's own, driven by real keys and read from the screen.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbaImage;
use serde_json::{Value, json};

use crate::file::{BLUE, Folder, GREEN, Gltf, Picture, RED, png};

/// A square below the scene's, which takes the colour that the file has now.
const MARKER: &str = r#"Effect(version: 1, emitters: [Emitter(
    name: "marker", spawn: [Burst(1), Lifetime(999), Point((0, -2, 0))],
    update: [Color((0, 1, 0))], renderers: [Sprite(blend: Opaque)],
)])"#;
const SCREEN: [u32; 2] = [800, 600];

/// Ends its process with the test, even one that fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // Unlike `kill`, this lets the server remove its socket.
            _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
            _ = self.0.wait();
        }
    }
}

struct Desktop {
    _server: Running,
    display: String,
    folder: Folder,
}

impl Desktop {
    fn new() -> Self {
        let (folder, size) = (Folder::new(), format!("{}x{}x24", SCREEN[0], SCREEN[1]));
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", &size]);
        server.arg("-fbdir").arg(folder.path("")).stdout(Stdio::piped());
        let mut server = Running(server.spawn().expect("Xvfb, which `./dev test` installs"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap();
        Self { _server: server, display: format!(":{}", number.unwrap()), folder }
    }

    /// Runs an xdotool command on the viewer's window.
    fn drive(&self, command: &str) -> String {
        let mut xdotool = Command::new("xdotool");
        xdotool.env("DISPLAY", &self.display).args(["search", "--name", "^Framewright"]);
        let output = xdotool.args(command.split(' ')).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// The number in the title, if that says that the world is paused.
    fn paused_at(&self) -> Option<u64> {
        self.drive("getwindowname")
            .strip_prefix("Framewright: frame ")?
            .strip_suffix(", paused")?
            .parse()
            .ok()
    }

    /// The server keeps its screen in a file, which ends with the pixels.
    fn screenshot(&self) -> Picture {
        let file = fs::read(self.folder.path("Xvfb_screen0")).unwrap();
        let pixels = file[file.len() - (4 * SCREEN[0] * SCREEN[1]) as usize..].chunks(4);
        let rgba = pixels.flat_map(|bgr| [bgr[2], bgr[1], bgr[0], 255]).collect();
        Picture(RgbaImage::from_raw(SCREEN[0], SCREEN[1], rgba).unwrap())
    }

    /// Whether a colour fills this rectangle and is nowhere else, to within a pixel.
    fn shows(&self, color: [u8; 3], wanted: [u32; 4]) -> bool {
        let (xs, ys): (Vec<_>, Vec<_>) = self.screenshot().pixels(color).unzip();
        let found = [xs.iter().min(), ys.iter().min(), xs.iter().max(), ys.iter().max()];
        found
            .iter()
            .zip(wanted)
            .all(|(found, wanted)| found.is_some_and(|it| it.abs_diff(wanted) <= 1))
    }

    /// Starts the viewer, with its output in the files `summary` and `errors`.
    fn open(&self, arguments: &str) -> Running {
        let arguments = format!("run {arguments} --window --validate --json");
        let mut command = self.folder.command(&arguments, &[("DISPLAY", &self.display)]);
        let [summary, errors] =
            ["summary", "errors"].map(|name| File::create(self.folder.path(name)).unwrap());
        Running(command.stdout(summary).stderr(errors).spawn().unwrap())
    }

    /// Quits, and gives the summary.
    fn close(&self, mut viewer: Running) -> Value {
        self.drive("key --window 0 q");
        self.soon(|| viewer.0.try_wait().unwrap().is_some());
        assert!(viewer.0.wait().unwrap().success(), "{}", self.errors());
        serde_json::from_slice(&fs::read(self.folder.path("summary")).unwrap()).unwrap()
    }

    fn click(&self, x: u32, y: u32) {
        self.drive(&format!("mousemove {x} {y} mousedown 1 mouseup 1"));
    }

    fn errors(&self) -> String {
        fs::read_to_string(self.folder.path("errors")).unwrap()
    }

    #[track_caller]
    fn soon(&self, mut holds: impl FnMut() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(
                start.elapsed() < Duration::from_secs(90),
                "it never happened: {}",
                self.errors()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool; `./dev test` runs it"]
fn window_pauses_steps_resizes_orbits_and_reloads_under_validation() {
    let (it, mut scene) = (Desktop::new(), Gltf::new());
    scene.top(json!({"mesh": 0}));
    it.folder.write("a.gltf", scene.embedded()).write("b.ron", MARKER);
    let viewer = it.open("a.gltf b.ron --size 400x400 --png last.png");

    let text =
        || it.screenshot().0.pixels().filter(|it| it.0[..3].iter().all(|&it| it > 150)).count();
    it.soon(|| text() > 200);
    it.drive("windowfocus --sync");
    it.drive("key --window 0 f space");
    it.soon(|| text() == 0 && it.paused_at().is_some());
    // The camera sees 8 units from top to bottom, and both squares are 1 wide.
    it.soon(|| it.shows(RED, [175, 175, 224, 224]) && it.shows(GREEN, [175, 275, 224, 324]));
    let frame = it.paused_at().unwrap();
    it.drive("key --window 0 period period");
    it.soon(|| it.paused_at() == Some(frame + 2));

    it.drive("windowsize 800 480");
    it.soon(|| it.shows(RED, [370, 210, 429, 269]));
    // A third of the height turns it by 60°, which halves the square's width.
    it.drive("mousemove 300 300 mousedown 1 mousemove 460 300 mouseup 1");
    let width = || it.screenshot().pixels(RED).filter(|&(_, y)| y == 240).count();
    it.soon(|| (29..=31).contains(&width()));
    it.drive("key --window 0 c");
    it.soon(|| it.shows(RED, [370, 210, 429, 269]));
    assert_eq!(it.paused_at(), Some(frame + 2));

    it.drive("key --window 0 space");
    it.folder.write("b.ron", MARKER.replace("Color", "Colr"));
    it.soon(|| it.errors().contains("did you mean `Color`?") && text() > 100);
    assert!(it.shows(GREEN, [370, 330, 429, 389]));
    it.folder.write("new.ron", MARKER.replace("(0, 1, 0)", "(0, 0, 1)"));
    fs::rename(it.folder.path("new.ron"), it.folder.path("b.ron")).unwrap();
    it.soon(|| it.shows(BLUE, [370, 330, 429, 389]) && text() == 0);

    // A texture is missing, then half written, then saved, then half written again, then changed.
    let textured =
        MARKER.replace("(0, 1, 0)", "(1, 1, 1)").replace("Opaque", r#"Opaque, texture: "art""#);
    it.folder.write("b.ron", textured);
    it.soon(|| it.errors().contains("unknown texture `art`"));
    let mut shown = [255; 3];
    for color in [GREEN, BLUE] {
        let (file, said) = (png(color), it.errors().len());
        it.folder.write("art.png", &file[..file.len() / 2]);
        it.soon(|| it.errors()[said..].contains("cannot load the texture `art`"));
        it.soon(|| it.shows(shown, [370, 330, 429, 389]));
        it.folder.write("art.png", file);
        shown = color;
        it.soon(|| it.shows(shown, [370, 330, 429, 389]));
    }

    let summary = it.close(viewer);
    assert_eq!([&summary["validation_messages"], &summary["particles"]], [0, 1]);
    assert_eq!(image::image_dimensions(it.folder.path("last.png")).unwrap(), (800, 480));
}

/// A green square that goes right at 1 m/s, and a blue one that falls from a parameter's height.
const PAIR: &str = r#"Effect(version: 1, parameters: {"height": 1}, emitters: [
    Emitter(name: "runner", spawn: [Burst(1), Lifetime(999), Point((-3, 2, 0)), Velocity((1, 0, 0))],
        update: [Color((0, 1, 0))], renderers: [Sprite(blend: Opaque)]),
    Emitter(name: "faller", spawn: [Burst(1), Lifetime(999), Point("vec3(-2, user.height, 0)"), Velocity((0, -2, 0))],
        update: [Color((0, 0, 1)), CollideHost(bounce: 0)], renderers: [Sprite(blend: Opaque)]),
])"#;

#[test]
#[ignore = "needs Xvfb and xdotool; `./dev test` runs it"]
fn window_workbench_scrubs_sets_parameters_drags_solos_and_switches_floor_and_target() {
    let it = Desktop::new();
    it.folder.write("a.gltf", Gltf::new().embedded()).write("b.ron", PAIR);
    let viewer = it.open("a.gltf b.ron --size 800x600 --seek 1");
    // The panels leave the origin at (235, 252), and a metre 44 pixels wide.
    let has = |color, x: i32, y: i32| {
        let (x, y) = ((235 + 44 * x) as u32, (252 - 44 * y) as u32);
        it.shows(color, [x - 22, y - 22, x + 21, y + 21])
    };
    it.soon(|| has(GREEN, -2, 2) && has(BLUE, -2, -1));
    it.drive("windowfocus --sync");

    // The ruler has 5 seconds in 780 pixels.
    it.click(322, 575);
    it.soon(|| has(GREEN, -1, 2) && has(BLUE, -2, -3));

    // While a field is being typed in, `q` does not quit.
    let field = || image::imageops::crop_imm(&it.screenshot().0, 710, 190, 50, 16).to_image();
    let before = field();
    it.click(734, 202);
    it.soon(|| field() != before);
    it.drive("key --window 0 ctrl+a q BackSpace 2 Return");
    it.soon(|| has(BLUE, -2, -2));

    // The X arrow ignores the upward part of the drag.
    it.drive("mousemove 280 252 mousedown 1 mousemove 412 200 mouseup 1");
    it.soon(|| has(GREEN, 2, 2) && has(BLUE, 1, -2));

    it.click(571, 360);
    it.soon(|| has(BLUE, 1, 0));

    it.click(492, 123);
    it.soon(|| it.screenshot().pixels(GREEN).count() == 0 && has(BLUE, 1, 0));
    it.click(703, 146);
    it.soon(|| it.errors().contains("`faller`"));
    it.click(492, 100);
    it.soon(|| has(GREEN, 2, 2) && has(BLUE, 1, 0));

    let summary = it.close(viewer);
    assert_eq!([&summary["validation_messages"], &summary["gpu_particles"]], [0, 1]);
    assert_eq!(summary["warnings"][0]["kind"], "cpu_fallback");
}

#[test]
#[ignore = "needs Xvfb; `./dev test` runs it"]
fn window_with_fixed_frames_ends_in_the_same_state_as_a_run_off_screen() {
    let (it, demo) = (Desktop::new(), "run --frames 3 --dt 0.02 --scale 0.01 --size 64x64 --json");
    let [shown, unseen] = ["--window", "--no-gpu"].map(|mode| {
        it.folder.run_with(&format!("{demo} {mode}"), &[("DISPLAY", &it.display)]).summary()
    });
    assert!(shown["frames"] == 3 && shown["state_hash"] == unseen["state_hash"]);
    assert!(!it.folder.path("frame.png").exists());
}

#[test]
fn window_without_a_display_is_a_failure_that_says_so() {
    let no_display = [("DISPLAY", ""), ("WAYLAND_DISPLAY", "")];
    Folder::new()
        .run_with("run --window --scale 0.01", &no_display)
        .assert_fails_with(1, &["cannot open a window"]);
}

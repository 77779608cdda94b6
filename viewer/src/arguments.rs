//! The command line.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, value_parser};
use framewright::effect::Target;
use framewright::glam::DVec3;

use crate::camera::Viewpoint;
use crate::parameters::{Setting, numbers};

/// The latest time that effects can seek to, in seconds.
pub(crate) const LATEST_SEEK: f32 = 3600.0;

#[derive(Debug, Parser)]
#[command(name = "framewright", version, about = "Plays and checks scenes with Framewright")]
pub(crate) enum Command {
    /// Play files together, or the built-in demo, and save the last frame
    Run(Box<RunOptions>),
    /// Load files without a GPU, and report what is wrong with them
    Check(CheckOptions),
    /// Save the effects that ship with Framewright, and their art, to play and to edit
    Gallery {
        /// Where to save them; files that are already there are kept
        #[arg(value_name = "DIR", default_value = "gallery")]
        folder: PathBuf,
    },
}

#[derive(Debug, Args)]
pub(crate) struct CheckOptions {
    /// glTF scenes (.gltf, .glb) and effects (.ron)
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) effects: EffectOptions,
    /// Print each file's errors and warnings as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

/// How effect files are loaded.
#[derive(Debug, Args)]
pub(crate) struct EffectOptions {
    /// A folder in which to look for art that is not beside its effect; may be repeated
    #[arg(long, value_name = "DIR", requires = "files")]
    pub(crate) assets: Vec<PathBuf>,
    /// Where emitters simulate, whatever their files say
    #[arg(long, value_name = "cpu|gpu", value_parser = target)]
    pub(crate) sim: Option<Target>,
}

/// With either of these, the files' or the demo's own cameras are not used.
#[derive(Debug, Default, Args)]
pub(crate) struct CameraOptions {
    /// Where the camera stands: degrees from +Z toward +X, degrees above the horizon, and metres
    #[arg(long, value_name = "YAW,PITCH[,DISTANCE]", value_parser = viewpoint)]
    #[arg(allow_hyphen_values = true)]
    pub(crate) camera: Option<Viewpoint>,
    /// The point that the camera looks at [default: the middle of everything]
    #[arg(long, value_name = "X,Y,Z", value_parser = point)]
    #[arg(allow_hyphen_values = true)]
    pub(crate) look_at: Option<DVec3>,
}

impl CameraOptions {
    pub(crate) fn are_given(&self) -> bool {
        self.camera.is_some() || self.look_at.is_some()
    }
}

#[derive(Debug, Args)]
pub(crate) struct RunOptions {
    /// glTF scenes (.gltf, .glb) and effects (.ron); with none, the built-in demo plays
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// How many frames to play [default: 120; 1 with --seek; for a sheet, until the effects end;
    /// in a window, until it is closed]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub(crate) frames: Option<u64>,
    /// The length of a frame [default: 1/60, or in a window the time that has passed]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) dt: Option<f64>,
    /// Worker threads beside the game thread [default: one for each other core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(..=256))]
    pub(crate) workers: Option<u16>,
    /// The picture's size
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub(crate) size: [u32; 2],
    /// Where to save the last frame [default: frame.png, or from a window nowhere]
    #[arg(long, value_name = "PATH")]
    png: Option<PathBuf>,
    /// Multiplies the demo's population
    #[arg(long, value_name = "K", default_value_t = 1.0, value_parser = scale)]
    pub(crate) scale: f64,
    #[command(flatten)]
    pub(crate) effects: EffectOptions,
    /// Give a parameter a value, such as power=2 or tint=1,0.5,0; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = Setting::parse, requires = "files")]
    pub(crate) set: Vec<Setting>,
    /// The time of the first frame
    #[arg(long, value_name = "SECONDS", value_parser = age, requires = "files")]
    pub(crate) seek: Option<f32>,
    /// Save frames from all over the run in one picture [default: 4x3]
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = grid)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "4x3")]
    #[arg(conflicts_with_all = ["window", "no_gpu"])]
    pub(crate) sheet: Option<[u32; 2]>,
    /// Draw in floating point, so that colours above 1 roll off instead of clipping, as the demo does
    #[arg(long)]
    hdr: bool,
    /// Show a floor, which particles can collide with [default height: 0]
    #[arg(long, value_name = "HEIGHT", value_parser = height, requires = "files")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    pub(crate) floor: Option<f64>,
    #[command(flatten)]
    pub(crate) camera: CameraOptions,
    /// Leave out what lies behind opaque surfaces, as the demo does
    #[arg(long)]
    occlusion: bool,
    /// Draw all that is in the frustum, also in the demo
    #[arg(long, conflicts_with = "occlusion")]
    no_occlusion: bool,
    /// Only simulate, as a server would: load no Vulkan and save no picture
    #[arg(long)]
    pub(crate) no_gpu: bool,
    /// Turn the validation layer on, and fail on any warning or error
    #[arg(long)]
    pub(crate) validate: bool,
    /// Write a timeline that ui.perfetto.dev opens
    #[arg(long, value_name = "PATH")]
    pub(crate) trace: Option<PathBuf>,
    /// Show a live window with a workbench, in which effects and their art reload when saved
    #[arg(long, conflicts_with = "no_gpu")]
    pub(crate) window: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

impl RunOptions {
    /// The length of a frame that does not follow the clock.
    pub(crate) fn step(&self) -> f64 {
        self.dt.unwrap_or(1.0 / 60.0)
    }

    pub(crate) fn hdr(&self) -> bool {
        self.hdr || self.files.is_empty()
    }

    pub(crate) fn occlusion(&self) -> bool {
        self.occlusion || self.files.is_empty() && !self.no_occlusion
    }

    pub(crate) fn png(&self) -> Option<&Path> {
        self.png.as_deref().or((!self.window).then_some(Path::new("frame.png")))
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    let seconds = above.parse::<f64>().and_then(|above| Ok(above / below.parse::<f64>()?));
    let seconds = seconds.ok().filter(|seconds| (0.0..=f64::from(f32::MAX)).contains(seconds));
    seconds.ok_or("expected zero or more seconds, such as 0.02 or 1/60")
}

fn target(text: &str) -> Result<Target, &'static str> {
    match text {
        "cpu" => Ok(Target::Cpu),
        "gpu" => Ok(Target::Gpu),
        _ => Err("expected cpu or gpu"),
    }
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|&pixels| pixels > 0);
    let sides =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("expected a width and a height above zero, such as 1280x720")
}

fn scale(text: &str) -> Result<f64, &'static str> {
    let scale = text.parse().ok().filter(|&scale| 0.0 < scale && scale <= 100.0);
    scale.ok_or("expected a number above 0, and at most 100")
}

fn age(text: &str) -> Result<f32, &'static str> {
    let age = seconds(text).ok().map(|it| it as f32).filter(|&it| it <= LATEST_SEEK);
    age.ok_or("expected from 0 to 3600 seconds")
}

fn grid(text: &str) -> Result<[u32; 2], &'static str> {
    let grid = size(text).ok().filter(|grid| grid.iter().all(|&it| it <= 16));
    grid.ok_or("expected from 1 to 16 columns and rows, such as 4x3")
}

fn height(text: &str) -> Result<f64, &'static str> {
    match numbers(text).as_deref() {
        Some(&[height]) => Ok(height),
        _ => Err("expected a number"),
    }
}

fn point(text: &str) -> Result<DVec3, &'static str> {
    match numbers(text).as_deref() {
        Some(&[x, y, z]) => Ok(DVec3::new(x, y, z)),
        _ => Err("expected three numbers, such as 0,1.5,0"),
    }
}

fn viewpoint(text: &str) -> Result<Viewpoint, &'static str> {
    match numbers(text).as_deref() {
        Some(&[yaw, pitch]) => Ok(Viewpoint { yaw, pitch, distance: None }),
        Some(&[yaw, pitch, it]) if it > 0.0 => Ok(Viewpoint { yaw, pitch, distance: Some(it) }),
        _ => Err("expected two angles and perhaps a distance above zero, such as 30,15 or 30,15,8"),
    }
}

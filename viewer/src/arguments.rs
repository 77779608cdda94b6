//! The command line.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, value_parser};
use framewright::effect::Target;

#[derive(Debug, Parser)]
#[command(name = "framewright", version, about = "Plays and checks scenes with Framewright")]
pub(crate) enum Command {
    /// Play files together, or the built-in demo, and save the last frame
    Run(RunOptions),
    /// Load files without a GPU, and report what is wrong with them
    Check {
        /// glTF scenes (.gltf, .glb) and effects (.ron)
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

#[derive(Debug, Args)]
pub(crate) struct RunOptions {
    /// glTF scenes (.gltf, .glb) and effects (.ron); with none, the built-in demo plays
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// How many frames to play [default: 120, or in a window until it is closed]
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
    /// Where emitters simulate, whatever their files say
    #[arg(long, value_name = "cpu|gpu", value_parser = target)]
    pub(crate) sim: Option<Target>,
    /// Leave out what lies behind opaque surfaces
    #[arg(long)]
    pub(crate) occlusion: bool,
    /// Only simulate, as a server would: load no Vulkan and save no picture
    #[arg(long)]
    pub(crate) no_gpu: bool,
    /// Turn the validation layer on, and fail on any warning or error
    #[arg(long)]
    pub(crate) validate: bool,
    /// Write a timeline that ui.perfetto.dev opens
    #[arg(long, value_name = "PATH")]
    pub(crate) trace: Option<PathBuf>,
    /// Show a live window, in which effect files reload when they are saved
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

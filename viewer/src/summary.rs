//! What a run prints at its end.

use std::fmt;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use serde::Serialize;

use crate::critical_path::CriticalPath;
use crate::diagnostics::Diagnostic;
use crate::visibility::Visibility;

/// Populations, draws and bytes are the last frame's.
#[derive(Debug, Serialize)]
pub(crate) struct Summary {
    pub(crate) frames: u64,
    pub(crate) workers: usize,
    pub(crate) primitives: usize,
    pub(crate) instances: usize,
    pub(crate) effect_instances: usize,
    pub(crate) particles: usize,
    pub(crate) fx_slots: usize,
    #[serde(flatten)]
    pub(crate) rendered: Rendered,
    /// In hexadecimal, since many readers of JSON would round a 64-bit number.
    pub(crate) state_hash: String,
    /// The mean, from the first tick until the GPU has finished.
    pub(crate) frame_ms: f64,
    /// The game thread's share of that.
    pub(crate) simulation_ms: f64,
    pub(crate) critical_path: CriticalPath,
    pub(crate) warnings: Vec<Diagnostic>,
    #[serde(skip)]
    pub(crate) png: Option<PathBuf>,
}

/// The render thread's part, which is empty without a GPU.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Rendered {
    pub(crate) device: Option<String>,
    #[serde(flatten)]
    pub(crate) visibility: Visibility,
    pub(crate) gpu_particles: usize,
    pub(crate) draw_calls: u32,
    pub(crate) scene_upload_bytes: u64,
    pub(crate) validation_messages: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frames, workers, primitives, rendered, frame_ms, simulation_ms, .. } = self;
        let Rendered { visibility, draw_calls, scene_upload_bytes, .. } = rendered;
        let Visibility { visible_primitives, occluded_primitives, occluded_instances, .. } =
            visibility;
        writeln!(
            f,
            "frames      {frames} at {frame_ms:.2} ms, of which {simulation_ms:.2} ms simulation"
        )?;
        writeln!(f, "critical    {}", self.critical_path)?;
        writeln!(f, "workers     {workers}")?;
        if let Some(device) = &rendered.device {
            writeln!(f, "device      {device}")?;
            writeln!(
                f,
                "primitives  {primitives}, with {visible_primitives} visible in {draw_calls} draws"
            )?;
            writeln!(f, "uploaded    {scene_upload_bytes} bytes in the last frame")?;
            if let Some(png) = &self.png {
                writeln!(f, "picture     {}", png.display())?;
            }
        } else {
            writeln!(f, "primitives  {primitives}")?;
        }
        match (self.instances, &rendered.device) {
            (0, _) => {}
            (all, None) => writeln!(f, "instances   {all}")?,
            (all, _) => {
                writeln!(f, "instances   {all}, with {} visible", visibility.visible_instances)?
            }
        }
        if let [finest, coarser @ ..] = &visibility.visible_instances_by_lod[..]
            && !coarser.is_empty()
        {
            let coarser = coarser.iter().zip(1..).map(|(count, lod)| format!(", {count} at {lod}"));
            writeln!(f, "detail      {finest} instances at level 0{}", String::from_iter(coarser))?;
        }
        if occluded_primitives + occluded_instances > 0 {
            writeln!(
                f,
                "occluded    {occluded_primitives} primitives and {occluded_instances} instances"
            )?;
        }
        if self.effect_instances > 0 {
            writeln!(
                f,
                "effects     {}, with {} particles",
                self.effect_instances, self.particles
            )?;
        }
        if self.fx_slots > 0 {
            writeln!(f, "FX slots    {}", self.fx_slots)?;
        }
        write!(f, "state hash  {}", self.state_hash)
    }
}

/// Prints a line. Unlike `println!`, it does not panic when the output is closed.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    writeln!(std::io::stdout(), "{text}").context("cannot write to standard output")
}

//! The `check` command.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::arguments::CheckOptions;
use crate::diagnostics::{self, Diagnostic, Errors};
use crate::effects::Placement;
use crate::stage::Stage;
use crate::summary;
use crate::trial::Trial;

/// What `--json` says of one file.
#[derive(Serialize)]
struct Report {
    file: String,
    errors: Errors,
    warnings: Vec<Diagnostic>,
}

/// Loads each file by itself, and goes on after a bad one.
pub(crate) fn run(options: &CheckOptions) -> Result<()> {
    let mut reports = Vec::new();
    for path in &options.files {
        let (outcome, file) = (check(path, options), path.display().to_string());
        let warnings = diagnostics::take_warnings();
        if let Ok(contents) = &outcome
            && !options.json
        {
            let but = (!warnings.is_empty()).then(|| counted(warnings.len(), "warning"));
            let but = but.map(|it| format!(", {it}")).unwrap_or_default();
            summary::print(&format!("{file}: ok, {contents}{but}"))?;
        }
        let errors = outcome.err().map(Errors::from).unwrap_or_default();
        errors.print();
        reports.push(Report { file, errors, warnings });
    }
    if options.json {
        summary::print(&serde_json::json!({ "files": reports }).to_string())?;
    }
    let failures = reports.iter().filter(|report| !report.errors.0.is_empty()).count();
    ensure!(failures == 0, "{failures} of {} files failed", reports.len());
    Ok(())
}

/// Warns of what is odd in a file, and says in a few words what it holds.
fn check(path: &Path, options: &CheckOptions) -> Result<String> {
    let placement = Placement { target: options.effects.sim, has_gpu: true };
    let mut stage = Stage::from_files(
        &[PathBuf::from(path)],
        &options.effects.assets,
        &[],
        Some(1.0),
        placement,
    )?;
    let Some(file) = stage.effect_files.first() else {
        stage.frame_camera(None, &Default::default(), 1.0)?;
        return Ok(counted(stage.world.scene.len(), "primitive"));
    };
    let emitters = file.effect.emitters().count();
    let played = Trial::new(&stage, None)?.warnings()?;
    stage.effect_files[0].note_dropped_births(&played);
    stage.warn_of_dropped_births();
    Ok(counted(emitters, "emitter"))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

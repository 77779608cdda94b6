//! Framewright's reference host: it plays scenes and effects, off screen or in a window, and checks files.

mod arguments;
mod battle;
mod camera;
mod critical_path;
mod demo;
mod effect_assets;
mod effects;
mod gltf;
mod play;
mod player;
mod presenter;
mod render_thread;
mod stage;
mod summary;
mod warnings;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::Parser;

use arguments::Command;
use stage::Stage;

fn main() -> ExitCode {
    warnings::print_from_now_on();
    let outcome = match Command::parse() {
        Command::Run(options) => play::run(&options),
        Command::Check { files } => check(&files),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Loads each file by itself, and goes on after a bad one.
fn check(files: &[PathBuf]) -> anyhow::Result<()> {
    let mut failures = 0;
    for file in files {
        let contents = if effects::is_effect(file) {
            effects::check(file)
        } else {
            Stage::from_files(std::slice::from_ref(file), 1.0, Default::default())
                .map(|stage| stage.contents())
        };
        match contents {
            Ok(contents) => summary::print(&format!("{}: ok, {contents}", file.display()))?,
            Err(error) => {
                eprintln!("error: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} files failed", files.len());
    Ok(())
}

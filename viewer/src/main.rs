//! Framewright's reference host: it plays scenes and effects, off screen or in a window, and checks files.

mod arguments;
mod art;
mod battle;
mod camera;
mod check;
mod collision;
mod compositor;
mod critical_path;
mod demo;
mod diagnostics;
mod effects;
mod floor;
mod gallery;
mod gltf;
mod ground;
mod parameters;
mod play;
mod player;
mod presenter;
mod render_thread;
mod schedule;
mod sheet;
mod stage;
mod summary;
mod trial;
mod visibility;
mod watch;
mod window;

use std::process::ExitCode;

use clap::Parser;

use arguments::Command;
use diagnostics::Errors;

fn main() -> ExitCode {
    diagnostics::listen_to_library();
    let outcome = match Command::parse() {
        Command::Run(options) => play::run(&options),
        Command::Check(options) => check::run(&options),
        Command::Gallery { folder } => gallery::save(&folder),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            Errors::from(error).print();
            ExitCode::FAILURE
        }
    }
}

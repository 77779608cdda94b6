//! The `framewright` command, run on small files that the tests write.

mod art;
mod bad_files;
mod commands;
mod diagnostics;
mod effects;
mod file;
mod lights;
mod limits;
mod pictures;
mod saved_files;
mod scenes;
mod trace;
#[cfg(target_os = "linux")]
mod window;

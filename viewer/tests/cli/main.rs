//! The `framewright` command, run on small files that the tests write.

mod bad_files;
mod commands;
mod effects;
mod file;
mod scenes;
mod trace;
#[cfg(target_os = "linux")]
mod window;

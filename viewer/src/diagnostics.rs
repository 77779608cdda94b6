//! Warnings and errors, for standard error, for `--json` and for the window.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use framewright::effect::{LoadError, Warning, WarningKind};
use log::{LevelFilter, Log, Metadata, Record};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    UnknownAsset,
    /// An asset's file is broken, or another file has its name.
    BadAsset,
    OverCapacity,
    DroppedBirths,
    CpuFallback,
    /// A part of a glTF file is not supported.
    LeftOut,
    /// An effect file does not compile.
    BadEffect,
    Other,
}

/// One warning or error. It prints as `file:line:column: message`, with its hint on a second line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Diagnostic {
    pub(crate) kind: Kind,
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    message: String,
    hint: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, column: None, message: message.into(), hint: None }
    }

    /// Lines count from 1. With 0 it is about the whole file.
    pub(crate) fn at(self, file: &Path, line: usize, column: usize) -> Self {
        let (line, column) = (line > 0).then_some((line, column)).unzip();
        Self { file: Some(file.display().to_string()), line, column, ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn of_warning(warning: &Warning, file: &Path) -> Self {
        let kind = match warning.kind {
            WarningKind::UnknownAsset => Kind::UnknownAsset,
            WarningKind::OverCapacity => Kind::OverCapacity,
            WarningKind::DroppedBirths => Kind::DroppedBirths,
            WarningKind::CpuFallback => Kind::CpuFallback,
            _ => Kind::Other,
        };
        Self::new(kind, &warning.message).at(file, warning.line, warning.column).hint(&warning.hint)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line.zip(self.column)) {
            (Some(file), Some((line, column))) => write!(f, "{file}:{line}:{column}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            _ => {}
        }
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

/// Several errors as one, so that `?` carries them all.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Errors(pub(crate) Vec<Diagnostic>);

impl Errors {
    pub(crate) fn of_effect(errors: &[LoadError], file: &Path) -> Self {
        let each = errors.iter().map(|it| {
            Diagnostic::new(Kind::BadEffect, it.message_without_hint())
                .at(file, it.line, it.column)
                .hint(&it.hint)
        });
        Self(each.collect())
    }

    pub(crate) fn print(&self) {
        self.0.iter().for_each(|error| _ = writeln!(std::io::stderr(), "error: {error}"));
    }
}

impl From<anyhow::Error> for Errors {
    fn from(error: anyhow::Error) -> Self {
        let single = |error| Self(vec![Diagnostic::new(Kind::Other, format!("{error:#}"))]);
        error.downcast().unwrap_or_else(single)
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(Diagnostic::to_string)).join("\n"))
    }
}

impl std::error::Error for Errors {}

/// The warnings that have been printed. The renderer's come through `log`, which has one global sink.
static WARNINGS: Mutex<Vec<Diagnostic>> = Mutex::new(Vec::new());

/// Prints a warning, and keeps it for `--json`.
pub(crate) fn warn(warning: Diagnostic) {
    // A closed pipe must not stop the frame that is being recorded.
    _ = writeln!(std::io::stderr(), "warning: {warning}");
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
}

/// Warns of each part of a glTF file that the loader has left out.
pub(crate) fn warn_left_out(file: &Path, parts: impl IntoIterator<Item = String>) {
    parts.into_iter().for_each(|it| warn(Diagnostic::new(Kind::LeftOut, it).at(file, 0, 0)));
}

/// The warnings since the last call.
pub(crate) fn take_warnings() -> Vec<Diagnostic> {
    std::mem::take(&mut WARNINGS.lock().unwrap_or_else(PoisonError::into_inner))
}

struct LibraryLog;

impl Log for LibraryLog {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("framewright")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            warn(Diagnostic::new(Kind::Other, record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

/// Passes on what the library logs, such as that an effect is simplified or has outgrown a buffer.
pub(crate) fn listen_to_library() {
    if log::set_logger(&LibraryLog).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

//! Prints the renderer's warnings, such as that an effect has outgrown a buffer.

use std::io::Write;

use log::{LevelFilter, Log, Metadata, Record};

struct Printer;

impl Log for Printer {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("framewright_vulkan")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            // A closed pipe must not stop the frame that is being recorded.
            _ = writeln!(std::io::stderr(), "warning: {}", record.args());
        }
    }

    fn flush(&self) {}
}

pub(crate) fn print_from_now_on() {
    if log::set_logger(&Printer).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

//! The effects that ship with Framewright and their art, and the `gallery` command that saves them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use framewright::effect::SHIPPED_FILES;

use crate::diagnostics::{self, Diagnostic, Kind};
use crate::summary;

/// The contents of one of the files, such as `explosion.ron` or `billow.png`.
pub(crate) fn file(name: &str) -> Result<&'static [u8]> {
    let found = SHIPPED_FILES.iter().find(|it| it.0 == name);
    Ok(found.with_context(|| format!("the gallery has no {name}"))?.1)
}

/// Writes the files that `folder` lacks. The user may have edited the others, so they stay.
pub(crate) fn save(folder: &Path) -> Result<()> {
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
    for &(name, contents) in SHIPPED_FILES {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            // A part of a file would later be taken for the user's own.
            let written = fs::write(&path, contents).inspect_err(|_| _ = fs::remove_file(&path));
            written.with_context(|| cannot_write(&path))?;
        } else if !fs::read(&path).is_ok_and(|it| it == contents) {
            let kept = Diagnostic::new(Kind::Other, "it differs from the gallery's, and is kept");
            diagnostics::warn(kept.at(&path, 0, 0).hint("delete it to get the original"));
        }
    }
    let effects = SHIPPED_FILES.iter().filter(|it| it.0.ends_with(".ron")).count();
    summary::print(&format!(
        "{} has {effects} effects and their art. To play one:\n  framewright run {} --window --hdr --floor",
        folder.display(),
        folder.join("explosion.ron").display()
    ))
}

//! Notices when a file is saved.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

/// A file's modification time and length, if it exists.
type Stamp = Option<(SystemTime, u64)>;

/// The files that something was loaded from, or looked for. Clones share one list.
///
/// It goes by paths, so it also sees an editor that saves by renaming.
#[derive(Clone, Default)]
pub(crate) struct Watch(Rc<RefCell<BTreeMap<PathBuf, Stamp>>>);

impl Watch {
    /// Call this before the file is read, so that no later change is missed.
    pub(crate) fn add(&self, path: &Path) {
        self.0.borrow_mut().entry(path.into()).or_insert_with(|| stamp_of(path));
    }

    /// Whether any of the files has been written, made or removed since it was added.
    pub(crate) fn has_changed(&self) -> bool {
        self.0.borrow().iter().any(|(path, &stamp)| stamp_of(path) != stamp)
    }
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

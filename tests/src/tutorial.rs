//! Holds the pictures that the tutorial's program saves against those that its page shows.
//!
//! Set `FRAMEWRIGHT_WRITE_PICTURES` to renew the page's pictures, and then look at them.

use std::{env, fs, path::Path};

use tempfile::TempDir;

const SHOWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/images/first");

/// An empty folder for the program to run in.
#[derive(Debug)]
pub struct Folder(TempDir);

impl Folder {
    /// Makes it the current folder. Each doc test is a process of its own, so no other test notices.
    pub fn enter() -> Self {
        let folder = tempfile::tempdir().unwrap();
        env::set_current_dir(&folder).unwrap();
        Self(folder)
    }

    /// Panics if a picture is missing, or differs from the page's by more than drivers do at edges.
    pub fn check_pictures(self) {
        for name in ["still.png", "moving.png", "sparks.png"] {
            let paths = [self.0.path().join(name), Path::new(SHOWN).join(name)];
            if env::var_os("FRAMEWRIGHT_WRITE_PICTURES").is_some() {
                fs::copy(&paths[0], &paths[1]).unwrap();
            }
            let [saved, shown] = paths.map(|path| image::open(path).unwrap().to_rgb8());
            assert_eq!(saved.dimensions(), shown.dimensions(), "{name}");
            let pairs = saved.pixels().zip(shown.pixels());
            let different = pairs.filter(|(a, b)| (0..3).any(|n| a[n].abs_diff(b[n]) > 32)).count();
            assert!(different <= 200, "{different} pixels of {name} are not as the page shows");
        }
    }
}

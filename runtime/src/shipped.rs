//! The files in `effects/`, for the viewer's demo. A published crate can include only its own files.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../effects/", $name, ".ron")))),*]
    };
}

const FILES: &[(&str, &str)] =
    files!["exhaust", "fire", "fireworks", "fountain", "impacts", "smoke", "sparks", "trail"];

/// The text of `effects/{name}.ron`. It may change in any release.
#[doc(hidden)]
pub fn shipped_effect(name: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == name).map(|file| file.1)
}

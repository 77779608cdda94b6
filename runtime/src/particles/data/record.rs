//! Which of a particle's words go into the record that renderers read. The CPU's packing and the
//! GPU's shaders both follow it.

use crate::effect::definition::{Emitter, Word};
use crate::packet::{AssetNames, DrawnRadius};

/// The words that a record is made from: position, size, colour, rotation, frame and id.
pub(crate) type RecordLayout = [Word; 11];

/// Where the size is among them.
pub(crate) const SIZE_WORD: usize = 3;

pub(crate) fn record_layout(emitter: &Emitter) -> RecordLayout {
    let words =
        ["position", "size", "color", "rotation", "frame", "id"].map(|name| emitter.words(name));
    let words = words.concat();
    std::array::from_fn(|index| words[index])
}

/// The words beside the position that a particle's bounds depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MeasuredWords {
    pub(crate) size: Word,
    /// The velocity, if a renderer stretches sprites by it.
    pub(crate) velocity: Option<[Word; 3]>,
}

impl MeasuredWords {
    pub(crate) fn of(emitter: &Emitter) -> Self {
        let radius = DrawnRadius::of(&emitter.render_settings.renderers, &AssetNames::default());
        let velocity = emitter.words("velocity").first_chunk().filter(|_| radius.per_speed > 0.0);
        Self { size: emitter.words("size")[0], velocity: velocity.copied() }
    }
}

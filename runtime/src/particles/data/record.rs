//! Which of a particle's words go into the record that renderers read. The CPU's packing and the
//! GPU's shaders both follow it.

use crate::effect::definition::{Emitter, Word};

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

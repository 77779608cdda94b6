//! Which of a particle's words go into the record that renderers read. The CPU's packing and the
//! GPU's shaders both follow it.

use crate::effect::definition::{BLENDED, DRAWN_SIZE, Emitter, PREVIOUS_PREFIX, Word};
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

/// What a record is blended from, in an emitter that is drawn between two fixed steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlendLayout {
    /// The words of a record but the id, as they were before the last step.
    pub(crate) previous: [Word; 10],
    pub(crate) age: Word,
}

impl BlendLayout {
    pub(crate) fn of(emitter: &Emitter) -> Option<Self> {
        let previous = |name: &str| emitter.words(&format!("{PREVIOUS_PREFIX}{name}"));
        let words = BLENDED.map(|name| match previous(name) {
            [] => emitter.words(name),
            stored => stored,
        });
        let layout =
            Self { previous: *words.concat().first_chunk()?, age: emitter.words("age")[0] };
        (!previous("position").is_empty()).then_some(layout)
    }
}

/// The words beside the position that a particle's bounds depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MeasuredWords {
    /// The size, times the largest scale if that varies.
    pub(crate) size: Word,
    /// The velocity, if a renderer stretches sprites by it.
    pub(crate) velocity: Option<[Word; 3]>,
    /// The position and the size before the last step, if it is drawn between two steps.
    pub(crate) previous: Option<[Word; 4]>,
}

impl MeasuredWords {
    pub(crate) fn of(emitter: &Emitter) -> Self {
        let radius = DrawnRadius::of(&emitter.render_settings.renderers, &AssetNames::default());
        let velocity = emitter.words("velocity").first_chunk().filter(|_| radius.per_speed > 0.0);
        let previous = BlendLayout::of(emitter).and_then(|it| it.previous.first_chunk().copied());
        let size = *emitter.words(DRAWN_SIZE).first().unwrap_or(&emitter.words("size")[0]);
        Self { size, velocity: velocity.copied(), previous }
    }
}

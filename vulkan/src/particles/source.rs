//! What the particle renderers draw from, wherever the particles were simulated.

use std::ops::Range;

use ash::vk;
use framewright::math::{Transform, WorldBounds};
use framewright::packet::ParticleRenderer;

use crate::buffer::Buffer;

/// How many words come before the first column of [`Source::words`]. The first is the count.
pub(crate) const HEADER_WORDS: u32 = 4;

/// The bits of a record's first word that are the index of its span.
pub(crate) const SPAN_MASK: u32 = (1 << 28) - 1;

/// One instance's share of a [`Source`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// The bits of the instance's id.
    pub(crate) instance: u64,
    /// From the particles' space to the world.
    pub(crate) transform: Transform,
    pub(crate) reach: Reach,
}

impl Span {
    pub(crate) const VACANT: Self =
        Self { instance: 0, transform: Transform::IDENTITY, reach: Reach::Nowhere };
}

/// Where a span's particles can be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reach {
    Nowhere,
    Within(WorldBounds),
    /// A guess, which serves to order them but not to cull them.
    Around(WorldBounds),
    Anywhere,
}

impl Reach {
    pub(crate) fn bounds(self) -> Option<WorldBounds> {
        match self {
            Self::Within(bounds) | Self::Around(bounds) => Some(bounds),
            Self::Nowhere | Self::Anywhere => None,
        }
    }
}

/// The particles of one emitter, for all its effect's instances, in two storage buffers.
///
/// The buffers are chosen when the frame is staged, and written before the renderers are recorded.
/// The renderers declare their own uses of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source<'a> {
    /// The bits of the effect's id, and the emitter's place in the effect.
    pub(crate) emitter: (u64, usize),
    pub(crate) renderers: &'a [ParticleRenderer],
    /// The attributes in `words`, each with its range of exported columns.
    pub(crate) exports: &'a [(String, Range<usize>)],
    pub(crate) spans: &'a [Span],
    /// The length of a column, which the count never exceeds.
    pub(crate) capacity: u32,
    /// Where in the words a list of the living records begins, or zero if those come first.
    pub(crate) living: u32,
    /// `ParticleRecord`s, in any order.
    pub(crate) records: &'a Buffer,
    /// The header, then a column with each record's index in `spans`, then the exported columns.
    /// A record whose index is beyond `spans` is not drawn.
    pub(crate) words: &'a Buffer,
    /// Where in that buffer the header is, in bytes. It suits a descriptor.
    pub(crate) offset: u64,
}

impl Source<'_> {
    /// Whether the particles live on the GPU, and are not a packet's.
    pub(super) fn is_simulated(&self) -> bool {
        self.living != 0
    }

    pub(super) fn descriptors(&self) -> [vk::DescriptorBufferInfo; 2] {
        let words = self.words.whole().offset(self.offset).range(self.words.size() - self.offset);
        [self.records.whole(), words]
    }

    /// Where in `words` the first column of an attribute begins.
    pub(super) fn column(&self, name: &str) -> Option<u32> {
        let (_, columns) = self.exports.iter().find(|export| export.0 == name)?;
        Some(HEADER_WORDS + (1 + columns.start as u32) * self.capacity)
    }
}

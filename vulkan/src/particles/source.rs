//! What the particle renderers draw from, wherever the particles were simulated.

use std::ops::Range;

use ash::vk;
use framewright::math::{Transform, WorldBounds};
use framewright::packet::gpu::DrawnRadius;
use framewright::packet::{ParticleRecord, ParticleRenderer};
use framewright_shaders::internal::SOURCE_HEADER_WORDS;

use crate::base::buffer::Buffer;

/// One instance's share of a [`ParticleSource`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct InstanceSpan {
    /// The bits of the instance's id.
    pub(crate) instance: u64,
    /// From the particles' space to the world.
    pub(crate) transform: Transform,
    pub(crate) bounds: SpanBounds,
    /// What to test for occlusion, unless the GPU measures that.
    pub(crate) occlusion_bounds: Option<WorldBounds>,
    /// What its effect adds to the bounds that the GPU measures, in the world's units.
    pub(crate) margin: f32,
    pub(crate) tint: [f32; 4],
    pub(crate) layers: u32,
}

impl InstanceSpan {
    /// The span of an instance slot that has no particles.
    pub(crate) const VACANT: Self = Self {
        instance: 0,
        transform: Transform::IDENTITY,
        bounds: SpanBounds::Nowhere,
        occlusion_bounds: None,
        margin: 0.0,
        tint: [0.0; 4],
        layers: u32::MAX,
    };

    /// The span as it is drawn in some layers. If it is in none of them, it is nowhere and gives no light.
    pub(super) fn in_layers(self, layers: u32) -> Self {
        match self.layers & layers {
            0 => Self { bounds: SpanBounds::Nowhere, tint: [0.0; 4], ..self },
            _ => self,
        }
    }
}

/// Where a span's particles can be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SpanBounds {
    /// The span has no particles.
    Nowhere,
    /// The particles are inside this box.
    Within(WorldBounds),
    /// A guess, which serves to order them but not to cull them.
    Around(WorldBounds),
    /// Nothing is known.
    Anywhere,
}

impl SpanBounds {
    pub(crate) fn known(self) -> Option<WorldBounds> {
        match self {
            Self::Within(bounds) | Self::Around(bounds) => Some(bounds),
            Self::Nowhere | Self::Anywhere => None,
        }
    }
}

/// The bounds that the simulation has measured of a source's spans, with this frame's steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MeasuredBounds<'a> {
    /// `InstanceReport`s.
    pub(crate) buffer: &'a Buffer,
    /// The index there of the first span's report.
    pub(crate) first: u32,
    /// How many spans have a report. The others have no particles.
    pub(crate) count: u32,
    pub(crate) radius: DrawnRadius,
}

/// The particles of one emitter, for all its effect's instances, in two storage buffers.
///
/// The buffers are chosen when the frame is staged, and written before the renderers are recorded.
/// The renderers declare their own uses of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParticleSource<'a> {
    /// The bits of the effect's id, and the emitter's index in the effect.
    pub(crate) emitter: (u64, usize),
    /// The emitter's name, for warnings.
    pub(crate) name: &'a str,
    pub(crate) renderers: &'a [ParticleRenderer],
    /// The attributes in `words`, each with its range of exported columns.
    pub(crate) exports: &'a [(String, Range<usize>)],
    pub(crate) spans: &'a [InstanceSpan],
    /// The length of a column, which the count never exceeds.
    pub(crate) capacity: u32,
    /// Where in the words a list of the living records begins, or zero if those come first.
    pub(crate) living: u32,
    /// `ParticleRecord`s, in any order.
    pub(crate) records: &'a Buffer,
    /// The index in that buffer of the first. It is aligned for a descriptor.
    pub(crate) first_record: u32,
    /// The header, then a column with each record's index in `spans`, then the exported columns.
    /// A record whose index is beyond `spans` is not drawn.
    pub(crate) words: &'a Buffer,
    /// Where in that buffer the header is, in bytes. It is aligned for a descriptor.
    pub(crate) offset: u64,
    /// Present if the GPU is to cull the spans, because the CPU can only guess where they are.
    pub(crate) measured: Option<MeasuredBounds<'a>>,
}

impl ParticleSource<'_> {
    /// Whether the particles live on the GPU, and are not a packet's.
    pub(super) fn is_simulated(&self) -> bool {
        self.living != 0
    }

    /// The different masks, none of them empty, that its renderers share with a view. Each may show
    /// other instances. There is usually one.
    pub(super) fn layers_in(&self, view: u32) -> impl Iterator<Item = u32> {
        let masks = self.renderers.iter().map(move |it| it.layers & view);
        let earlier = masks.clone();
        let is_new = move |&(n, mask): &(usize, u32)| !earlier.clone().take(n).any(|it| it == mask);
        masks.enumerate().filter(is_new).map(|it| it.1).filter(|&mask| mask != 0)
    }

    pub(super) fn descriptors(&self) -> [vk::DescriptorBufferInfo; 2] {
        let from =
            |buffer: &Buffer, offset| buffer.whole().offset(offset).range(buffer.size() - offset);
        let records = u64::from(self.first_record) * size_of::<ParticleRecord>() as u64;
        [from(self.records, records), from(self.words, self.offset)]
    }

    /// The number of an attribute's first column. The tags are number 0.
    pub(super) fn column_number(&self, name: &str) -> Option<u32> {
        let (_, columns) = self.exports.iter().find(|export| export.0 == name)?;
        Some(1 + columns.start as u32)
    }

    /// Where in `words` that column begins.
    pub(super) fn column(&self, name: &str) -> Option<u32> {
        Some(SOURCE_HEADER_WORDS + self.column_number(name)? * self.capacity)
    }
}

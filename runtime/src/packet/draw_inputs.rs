//! The values that shape and colour what a renderer draws, beyond a particle's record.

use framewright_shaders::internal::ParticleStyle;
use glam::Vec4;

/// A value that an effect may give a renderer. Each is the same for all particles, or is an attribute.
///
/// A sprite's own X runs to the right of its texture, its Y up, and its Z toward the viewer. A ribbon's
/// own Y runs across it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DrawInput {
    /// What `size` is multiplied by along each of the particle's own axes. A ribbon has one factor.
    Scale,
    /// The point of the shape that lies at the particle's position, before it is scaled. A sprite
    /// reaches from -0.5 to 0.5. A ribbon has one number, across it. It is always constant.
    Pivot,
    /// Replaces the direction of an `Axis` or a `Plane` facing. It may have any length.
    Direction,
    /// A quaternion of any length that turns the particle's own axes, and replaces its facing.
    Orientation,
    /// A quaternion from the space that directions and orientations are given in, to the emitter's.
    /// A velocity is in the emitter's space already.
    Frame,
    /// The direction, in the particle's own axes, about which `rotation` turns it.
    SpinAxis,
    /// The left, top, width and height of the part of the texture to use. It is always constant.
    TextureRegion,
    /// What texture coordinates are multiplied by.
    TextureRepeat,
    /// What is then added to them.
    TextureOffset,
    /// The same three for the mask.
    MaskRegion,
    /// See [`TextureRepeat`](Self::TextureRepeat).
    MaskRepeat,
    /// See [`TextureOffset`](Self::TextureOffset).
    MaskOffset,
    /// Nothing is drawn where the texture's alpha times the mask is below this.
    Erosion,
    /// How far above that threshold a blended particle becomes solid.
    ErosionSoftness,
    /// How far above that threshold the edge glows.
    EdgeWidth,
    /// The light that the edge gives.
    EdgeColor,
    /// Light that is added to the colour, after any lighting.
    Emission,
    /// The particle shows the picture behind it, shifted by up to this share of its size.
    Distortion,
    /// Four numbers for the host's shaders.
    Custom,
}

impl DrawInput {
    /// Every input, in order.
    pub const ALL: &[Self] = &[
        Self::Scale,
        Self::Pivot,
        Self::Direction,
        Self::Orientation,
        Self::Frame,
        Self::SpinAxis,
        Self::TextureRegion,
        Self::TextureRepeat,
        Self::TextureOffset,
        Self::MaskRegion,
        Self::MaskRepeat,
        Self::MaskOffset,
        Self::Erosion,
        Self::ErosionSoftness,
        Self::EdgeWidth,
        Self::EdgeColor,
        Self::Emission,
        Self::Distortion,
        Self::Custom,
    ];

    /// What a renderer uses if its effect does not give the input, and for any part that it leaves out.
    pub fn default_value(self) -> Vec4 {
        match self {
            Self::Scale | Self::TextureRepeat | Self::MaskRepeat => Vec4::ONE,
            Self::Orientation | Self::Frame => Vec4::W,
            Self::TextureRegion | Self::MaskRegion => Vec4::new(0.0, 0.0, 1.0, 1.0),
            Self::ErosionSoftness | Self::EdgeWidth => Vec4::splat(0.1),
            _ => Vec4::ZERO,
        }
    }
}

const _: () = assert!(DrawInput::ALL.len() == ParticleStyle::INPUTS);

/// Where the value of a [`DrawInput`] is found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum InputValue {
    /// It is the same for all particles.
    Constant(Vec4),
    /// Each particle has its own.
    #[non_exhaustive]
    Attribute {
        /// The name to give to [`ParticleGroup::attribute`](super::ParticleGroup::attribute). It is only a
        /// key, and its spelling may change in any release.
        name: String,
        /// How many floats it has, from 1 to 4.
        parts: usize,
    },
}

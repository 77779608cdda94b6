//! How an emitter's particles are to be drawn, as its effect file says.

use glam::{Vec3, Vec4};

use super::draw_inputs::{DrawInput, InputValue};

/// One way of showing an emitter's particles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParticleRenderer {
    /// What is drawn for the particles.
    pub kind: RendererKind,
    /// Within an instance, lower orders are drawn first.
    pub order: i32,
    /// It shows in the views whose layer mask shares a bit with this.
    pub layers: u32,
    pub(crate) inputs: Vec<(DrawInput, InputValue)>,
}

impl ParticleRenderer {
    /// The inputs that its effect gives it.
    pub fn inputs(&self) -> impl Iterator<Item = (DrawInput, &InputValue)> {
        self.inputs.iter().map(|(input, value)| (*input, value))
    }

    /// One input, if its effect gives that.
    pub fn input(&self, input: DrawInput) -> Option<&InputValue> {
        self.inputs.iter().find(|it| it.0 == input).map(|it| &it.1)
    }

    /// The value of an input if that is constant, and else its default.
    pub fn constant(&self, input: DrawInput) -> Vec4 {
        match self.input(input) {
            Some(InputValue::Constant(value)) => *value,
            _ => input.default_value(),
        }
    }
}

/// The five renderers. Textures, meshes, materials and components go by names that the host knows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RendererKind {
    /// A square for each particle, `size` wide.
    #[non_exhaustive]
    Sprite {
        /// How it is shaded and blended.
        surface: Surface,
        /// Which way it turns.
        facing: Facing,
        /// When it faces its velocity, it is longer by the distance covered in this many seconds.
        stretch: f32,
        /// The columns and rows of frames in the texture.
        flipbook: [u32; 2],
        /// Whether a frame fades into the next.
        blend_frames: bool,
        /// How many of the texture's frames are played. The last of those fades into the first.
        frames: u32,
    },
    /// A copy of a mesh for each particle, scaled by `size`.
    #[non_exhaustive]
    Mesh {
        /// How it is shaded and blended.
        surface: Surface,
        /// The mesh's name.
        mesh: String,
        /// The material's name, if not the mesh's own.
        material: Option<String>,
        /// Where the mesh's +Y points. `rotation` turns it about that.
        facing: Facing,
        /// An attribute with a quaternion, which replaces `facing`.
        orientation: Option<String>,
        /// Whether the particle's colour multiplies the material's emission, as it does its colour.
        tint_emission: bool,
    },
    /// A strip through the particles of one instance and array element, from oldest to newest.
    ///
    /// The particles of one strip agree in the packet's attributes `index` and `identity`. After a
    /// teleport, or behind another emitter's particles, that `index` is not the number of a row.
    #[non_exhaustive]
    Ribbon {
        /// How it is shaded and blended.
        surface: Surface,
        /// Which way its face turns.
        facing: Facing,
        /// An attribute: particles with different values are in different strips.
        split: Option<String>,
        /// The length after which the texture repeats. Without it, it spans the strip.
        tile: Option<f32>,
        /// Whether tiles are measured from the oldest living particle, and so slide along when that
        /// dies. Otherwise they stay where they were laid.
        slide: bool,
        /// Whether a strip's newest particle is joined to its oldest.
        closed: bool,
        /// Whether it keeps its width round corners, by reaching up to twice as far out there.
        miter: bool,
        /// Into how many pieces each segment is cut. With more than one, the strip is a cubic B-spline
        /// of its particles.
        smoothing: u32,
    },
    /// A point light for each particle, in its colour.
    #[non_exhaustive]
    Light {
        /// How far the light reaches, as a multiple of `size`.
        radius: f32,
        /// What the colour, times its alpha, is multiplied by.
        intensity: f32,
    },
    /// An object of the host's for each particle.
    #[non_exhaustive]
    Component {
        /// The kind of object.
        name: String,
        /// The most objects for one instance.
        limit: u32,
    },
}

/// What sprites, meshes and ribbons have in common.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// How it combines with what is behind it.
    pub blend: Blend,
    /// The texture's name.
    pub texture: Option<String>,
    /// It fades out within this distance of the scene behind it.
    pub soft: f32,
    /// The order in which particles are drawn.
    pub sort: Sort,
    /// Whether the texture goes on beyond its edges as its `wrap` says, across and down. A mesh's
    /// always does, and so does a tiled ribbon's along its strip.
    pub texture_wraps: [bool; 2],
    /// The name of a second texture. Its red as it is stored, times its alpha, multiplies the
    /// first's alpha.
    pub mask: Option<String>,
    /// The same as `texture_wraps`, for the mask.
    pub mask_wraps: [bool; 2],
    /// Whether the view's lights fall on it. A mesh's material can still be unlit.
    pub lit: bool,
    /// A number by which the host can choose its own shading.
    pub shading: u32,
}

/// How a particle combines with what is behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// It covers by its alpha.
    Alpha,
    /// It adds its colour times its alpha.
    Additive,
    /// It adds its colour, and covers by its alpha.
    Premultiplied,
    /// It covers wholly, and writes depth.
    Opaque,
    /// It multiplies what is behind it by its colour, as far as its alpha says.
    Multiply,
    /// It takes away its colour times its alpha.
    Subtract,
}

/// Which way a particle turns. Directions are in the emitter's space, and the renderer's
/// [`Direction`](DrawInput::Direction) and [`Frame`](DrawInput::Frame) can change them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Facing {
    /// Toward the camera.
    Camera,
    /// Its up is along its velocity.
    Velocity,
    /// Its up is along this unit axis.
    Axis(Vec3),
    /// It lies in the plane with this unit normal.
    Plane(Vec3),
}

/// The order in which particles are drawn. Ties go by id, oldest first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sort {
    /// Any order will do.
    Unsorted,
    /// From far to near along the view's direction.
    Depth,
    /// From far to near by distance to the camera.
    Distance,
    /// From the lowest value of this attribute to the highest.
    Key(String),
}

//! What the shaders that sort and draw particles read and write.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use super::commands::{DispatchCommand, DrawCommand};

/// How many words come before the first column of a source of particles. The first is the count.
pub const SOURCE_HEADER_WORDS: u32 = 4;

/// The bits of a particle's tag that say which instance it belongs to. The others are flags.
pub const TAG_INSTANCE_MASK: u32 = (1 << 25) - 1;

/// The most bands in a view. A sort entry keeps its band in four bits.
pub const MAX_BANDS: u32 = 16;

/// The most depths at which a view's particles are divided, to be drawn on both sides of a blended
/// primitive. They divide the view into *slices*, which count from the farthest.
pub const MAX_CUTS: usize = 6;

/// How many entries of a list one work group gathers or sorts.
pub const SORT_BLOCK: u32 = 512;

/// How many passes merge a list's sorted blocks, however many it has. As many sum the lengths along
/// a ribbon. It is even, so that the result ends up in the list where it began.
pub const SORT_ROUNDS: u32 = 4;

/// How many quads the index buffer of sprites and ribbons has.
pub const INDEXED_QUADS: u32 = 4096;

/// The size of an entry in a draw's lists.
pub const LIST_ENTRY_BYTES: u64 = 16;

/// A particle as shaders read it. The runtime holds its public `ParticleRecord` against this.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GpuParticle {
    /// Its centre, in its instance's space.
    pub position: [f32; 3],
    /// Its width.
    pub size: f32,
    /// Red, green, blue and alpha, as four half-precision floats.
    pub color: [u32; 2],
    /// Its rotation in the lower 16 bits, and its flipbook frame in the upper.
    pub rotation_frame: u32,
    /// The number of its birth in its emitter.
    pub id: u32,
}

/// One instance of an emitter, as one view sees it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceRecord {
    /// The first column of the transform from the particles' space to camera-relative space.
    pub x_axis: [f32; 3],
    /// Orders particles of different instances whose sort keys are equal. It is the same in every
    /// frame, so that they do not flicker.
    pub tie_break: u32,
    /// The second column of the transform.
    pub y_axis: [f32; 3],
    /// Zero if the view does not see the instance. Otherwise the lowest bit is set, and from bit 4
    /// on there are four bits for its band in each slice.
    pub seen: u32,
    /// The third column of the transform.
    pub z_axis: [f32; 3],
    /// What the transform multiplies sizes by.
    pub scale: f32,
    /// The translation of the transform.
    pub origin: [f32; 3],
    /// What its effect adds to measured bounds, in the world's units.
    pub margin: f32,
    /// What its particles' colours are multiplied by. It is zero outside the view's layers, which
    /// puts out its lights.
    pub tint: [f32; 4],
}

/// What is tested for occlusion of an instance whose bounds the CPU knows.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceBox {
    /// Its centre, relative to the camera.
    pub center: [f32; 3],
    /// Zero if nothing is known, so that there is nothing to test.
    pub is_known: u32,
    /// Half its size along the world's axes.
    pub half_extent: [f32; 3],
    /// Unused.
    pub padding: u32,
}

/// The push constants of the shader that culls the instances of one emitter for one view.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceCullConstants {
    /// Four planes of the view's frustum, relative to the camera. Their normals point inward.
    pub sides: [[f32; 4]; 4],
    /// Its near and far planes. They are apart because WGSL's push constants cannot have an array.
    pub ends: [[f32; 4]; 2],
    /// The view's draw distance.
    pub draw_distance: f32,
    /// The index of the emitter's first [`InstanceReport`](super::simulation::InstanceReport), or of
    /// its first [`InstanceBox`].
    pub first_report: u32,
    /// How many reports it has. An instance beyond those has no particles.
    pub reports: u32,
    /// How far from a particle's centre the renderers draw, for each unit of its size.
    pub radius_per_size: f32,
    /// The same for each unit of its speed.
    pub radius_per_speed: f32,
    /// Unused.
    pub padding: [u32; 3],
}

/// Where one particle of a tiled ribbon had its texture when it was last drawn. An array of these is
/// a hash table with chains, whose key is `instance` with `id`. Only shaders read and write it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LaidLink {
    /// One more than the index of the first entry whose key hashes to this index, or zero.
    pub(crate) head: u32,
    /// The same for the next entry in this entry's chain.
    pub(crate) next: u32,
    /// The [`tie_break`](InstanceRecord::tie_break) of the particle's instance.
    pub(crate) instance: u32,
    pub(crate) id: u32,
    /// The id of the particle before it in its strip.
    pub(crate) before_id: u32,
    /// The same for all the entries of one strip.
    pub(crate) strip: u32,
    /// How much texture lay before it.
    pub(crate) length: f32,
    /// How much more texture than distance lay between it and the particle before it. That arises
    /// when particles die in a bend.
    pub(crate) slack: f32,
}

/// The parameters of one dispatch of a sort, or of the prefix sum along a ribbon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct SortPass {
    /// Where the list to work on begins, or the draw's part of a table of [`LaidLink`]s. A draw call
    /// has its band here instead, and a merge of lights the distance between its draws' candidates.
    pub list: u32,
    /// Where the list begins that gets the result.
    pub other: u32,
    /// How many passes of the same merge or sum have come before.
    pub round: u32,
}

/// The push constants of every shader that sorts or draws one renderer's particles.
///
/// A field that names a column holds the column's offset in the source's words, or zero for none.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ParticleConstants {
    /// The colour of a mesh's material.
    pub base_color: [f32; 4],
    /// The emission of a mesh's material, or a light's intensity.
    pub emissive: [f32; 3],
    /// Particles fade out within this distance of the scene behind them.
    pub soft: f32,
    /// The axis or the normal of a fixed facing.
    pub axis: [f32; 3],
    /// A sprite's stretch, the length of a ribbon's tile, a mesh's alpha cutoff, or a light's radius.
    pub extent: f32,
    /// The direction in which the camera looks.
    pub forward: [f32; 3],
    /// The constants of this type.
    pub flags: u32,
    /// How many frames the texture has in the lower 16 bits, and how many are played in the upper.
    pub flipbook: u32,
    /// The length of each column and each list.
    pub capacity: u32,
    /// How many indices a mesh has. It is zero for sprites and ribbons.
    pub index_count: u32,
    /// The first column of the velocity, or of a mesh's orientation.
    pub direction: u32,
    /// The column to sort by.
    pub key: u32,
    /// The column of ages, which order a ribbon's particles.
    pub age: u32,
    /// The column with the array element at which a ribbon's particle was born.
    pub row: u32,
    /// The column with that element's identity.
    pub identity: u32,
    /// The column whose values split a ribbon into strips.
    pub split: u32,
    /// Where the list of the living records begins in the words, or zero if those records come first.
    pub living: u32,
    /// The most lights that the view keeps.
    pub max_lights: u32,
    /// What differs between the dispatches and draw calls of one renderer.
    pub sort: SortPass,
    /// How many columns of frames one layer of the texture has, and in the upper half how many rows.
    pub layer_grid: u32,
    /// Where a mesh's indices begin in its buffer.
    pub first_index: u32,
}

impl ParticleConstants {
    /// A particle's up is along its velocity.
    pub const FACE_VELOCITY: u32 = 1;
    /// A particle's up is along `axis`.
    pub const FACE_AXIS: u32 = 2;
    /// A particle lies in the plane whose normal is `axis`.
    pub const FACE_PLANE: u32 = 4;
    /// `direction` is a quaternion.
    pub const ORIENTED: u32 = 8;
    /// Particles are sorted by depth along the view.
    pub const BY_DEPTH: u32 = 16;
    /// Particles are sorted by distance to the camera.
    pub const BY_DISTANCE: u32 = 32;
    /// Particles are sorted by `key`.
    pub const BY_KEY: u32 = 64;
    /// Any of the three orders.
    pub const SORTED: u32 = Self::BY_DEPTH | Self::BY_DISTANCE | Self::BY_KEY;
    /// Particles are joined into strips.
    pub const RIBBON: u32 = 128;
    /// Blending adds the colour times its alpha.
    pub const ADDITIVE: u32 = 256;
    /// The colour has been multiplied by its alpha already.
    pub const PREMULTIPLIED: u32 = 512;
    /// There is no blending.
    pub const OPAQUE: u32 = 1024;
    /// There is a texture.
    pub const TEXTURED: u32 = 2048;
    /// A flipbook frame fades into the next.
    pub const BLEND_FRAMES: u32 = 4096;
    /// A mesh ignores the lights.
    pub const UNLIT: u32 = 8192;
    /// The viewport turns the picture over.
    pub const UPSIDE_DOWN: u32 = 16384;
    /// The particles are drawn band by band. One of the [`SORTED`](Self::SORTED) flags is set too.
    pub const BANDED: u32 = 32768;
    /// The texture's colours are stored multiplied by its alpha, which the shader undoes.
    pub const ALPHA_WEIGHTED: u32 = 1 << 16;
    /// The particle's colour multiplies `emissive`.
    pub const TINT_EMISSION: u32 = 1 << 17;
    /// The GPU decides which instances the view sees.
    pub const CULLED: u32 = 1 << 18;
    /// A ribbon's tiles stay where they were laid.
    pub const PINNED: u32 = 1 << 19;
    /// A styled shader encodes sRGB itself.
    pub const ENCODES_SRGB: u32 = 1 << 20;
    /// A styled shader has the scene's depth.
    pub const HAS_DEPTH: u32 = 1 << 21;
    /// The flags from this bit on hold how many quads a ribbon's segment has, less one.
    pub const PIECES_SHIFT: u32 = 28;

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Sets `flag` if `condition` holds.
    #[inline]
    pub fn set_if(&mut self, flag: u32, condition: bool) {
        self.flags |= flag * u32::from(condition);
    }
}

/// The counters and indirect commands of one renderer in one view. It starts each frame as zeros
/// but for the cuts, and only shaders write it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DrawControl {
    /// How many particles have been listed.
    pub(crate) listed: u32,
    /// The size of each dispatch that goes over that list.
    pub(crate) dispatch: DispatchCommand,
    /// A command for each band.
    pub(crate) draws: [DrawCommand; MAX_BANDS as usize],
    /// How many of the listed particles each band has.
    pub(crate) in_band: [u32; MAX_BANDS as usize],
    /// The view's cuts, from far to near. An unused one is at the lowest depth that a float has.
    pub(crate) cuts: [f32; MAX_CUTS],
}

impl DrawControl {
    /// A control as it starts a frame.
    pub fn new(cuts: [f32; MAX_CUTS]) -> Self {
        Self { cuts, ..Self::zeroed() }
    }

    /// The offset of the dispatch command, in bytes.
    pub const DISPATCH_OFFSET: u64 = offset_of!(Self, dispatch) as u64;

    /// The offset of a band's draw command, in bytes.
    pub fn draw_offset(band: u32) -> u64 {
        debug_assert!(band < MAX_BANDS);
        (offset_of!(Self, draws) + band as usize * size_of::<DrawCommand>()) as u64
    }
}

//! The *surfaces* that all of an effect's instances share: meshes to spawn on, height fields, and the
//! depth buffer. Each is a run of words. One that is missing reads as [`MISSING_SURFACE_WORDS`] zeros.
//!
//! | Surface | Its words |
//! |---|---|
//! | A mesh | A `StepSection` for each of its [columns](mesh_column), and then the columns |
//! | A height field | A [`HeightFieldHeader`], and then the heights, row by row |
//! | The depth buffer | A [`DepthHeader`], and then the depths, row by row |

use bytemuck::{Pod, Zeroable};

/// It is at least as long as the start of any surface.
pub const MISSING_SURFACE_WORDS: u32 = 64;

/// The first column of each value of a mesh. A triangle is drawn by Walker's alias method: take any
/// one, keep it with its own probability, and else take its alias.
pub mod mesh_column {
    /// One row, with the number of triangles as a float. It is 0 if they have no area.
    pub const TRIANGLES: usize = 0;
    /// For each triangle, the probability of keeping it.
    pub const KEEP: usize = 1;
    /// For each triangle, the one to take in its place.
    pub const ALIAS: usize = 2;
    /// For each triangle, its three vertices.
    pub const CORNERS: usize = 3;
    /// For each vertex, its position.
    pub const POSITION: usize = 6;
    /// For each vertex, its normal, or zero.
    pub const NORMAL: usize = 9;
    /// For each vertex, its texture coordinates.
    pub const UV: usize = 12;
    /// For each vertex, its colour.
    pub const COLOR: usize = 14;
    /// How many columns there are.
    pub const COUNT: usize = 18;
}

/// Says where a height field lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct HeightFieldHeader {
    /// The place of the first sample, if its height were 0.
    pub corner_high: [f32; 3],
    /// The greatest height.
    pub top: f32,
    /// What `corner_high` lacks of the place in double precision.
    pub corner_low: [f32; 3],
    /// Zero.
    pub padding: u32,
    /// The distance between two samples along X, and along Z.
    pub spacing: [f32; 2],
    /// The number of samples along each.
    pub size: [u32; 2],
}

impl HeightFieldHeader {
    /// The most triangles that one line is tested against.
    pub const MOST_TRIANGLES: u32 = 64;
}

/// Says how a view was drawn into the depths that follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DepthHeader {
    /// From a point that is measured from the camera to a pixel of the copy and a *key*, all times the
    /// fourth part. A key is a depth, times `sign`.
    pub screen_from_relative: [[f32; 4]; 4],
    /// The place of the camera.
    pub camera_high: [f32; 3],
    /// -1 with reversed depth, and else 1. So the keys of what is further away are greater.
    pub sign: f32,
    /// What `camera_high` lacks of the place in double precision.
    pub camera_low: [f32; 3],
    /// The key of a pixel in which nothing has been drawn.
    pub far: f32,
    /// The width and the height of the copy.
    pub size: [u32; 2],
    /// The pixel of the host's buffer that is the copy's first.
    pub first_pixel: [u32; 2],
    /// The pixels of the host's buffer from one of the copy's to the next.
    pub stride: u32,
    /// Zeros.
    pub padding: [u32; 3],
}

impl DepthHeader {
    /// The most pixels that one line is tested against.
    pub const MOST_PIXELS: u32 = 16;
}

stored_as_words!(HeightFieldHeader, DepthHeader);

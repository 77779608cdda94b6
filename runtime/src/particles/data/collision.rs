//! What `CollideHost` asks of the host, and the host's answer.

use glam::{DVec3, Vec3};

/// Where a segment first meets the host's world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// How far along the segment, from 0 to 1.
    pub fraction: f32,
    /// The surface's normal, pointing out of it.
    pub normal: Vec3,
}

impl Hit {
    /// A hit at `fraction` of the segment, on a surface with this normal.
    pub fn new(fraction: f32, normal: Vec3) -> Self {
        Self { fraction, normal }
    }
}

/// Finds where the segment between two points of the world first hits something.
pub(crate) type CollisionQuery = dyn Fn(DVec3, DVec3) -> Option<Hit> + Send + Sync;

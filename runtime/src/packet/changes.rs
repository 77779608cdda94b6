//! What a packet says about assets, batches, the order of blending and the host's own streams.

use std::any::Any;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use framewright_shaders::Delta;
use glam::Vec3;

use crate::math::Bounds;

/// A slot of meshes, textures or materials that has new contents.
#[derive(Debug)]
#[non_exhaustive]
pub struct AssetChange<T> {
    /// The slot.
    pub index: u32,
    /// What it holds now, if anything.
    pub asset: Option<Arc<T>>,
    /// The bits of that one's id, or zero. They stay when new contents replace the old.
    pub id: u64,
}

/// Moves `later`'s changes into `changes`, which stay sorted with one to a slot.
pub(super) fn merge_assets<T>(changes: &mut Vec<AssetChange<T>>, later: &mut Vec<AssetChange<T>>) {
    if !later.is_empty() {
        // The sort is stable, and `dedup` keeps the first of equals.
        changes.splice(0..0, later.drain(..));
        changes.sort_by_key(|change| change.index);
        changes.dedup_by_key(|change| change.index);
    }
}

/// The primitives that share a mesh and a material, and so can share a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Batch {
    pub(crate) mesh: u32,
    pub(crate) material: u32,
    pub(crate) primitives: u32,
    pub(crate) may_mirror: u32,
}

impl Batch {
    /// The index of the mesh.
    pub fn mesh(&self) -> u32 {
        self.mesh
    }

    /// The index of the material.
    pub fn material(&self) -> u32 {
        self.material
    }

    /// How many primitives it has, hidden and dynamic ones included. A batch with none is unused.
    pub fn primitives(&self) -> u32 {
        self.primitives
    }

    /// False if none of them has a mirroring transform, which turns triangles' winding round.
    pub fn may_mirror(&self) -> bool {
        self.may_mirror != 0
    }
}

/// A blended primitive that a view sees, or one of its instances. As two `u32`s, the first is the primitive's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct BlendedPrimitive {
    index: u32,
    batch_and_mirrored: u32,
}

impl BlendedPrimitive {
    pub(crate) fn new(index: u32, batch: u32, mirrored: bool) -> Self {
        Self { index, batch_and_mirrored: batch << 1 | u32::from(mirrored) }
    }

    /// The index of the primitive.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// The index of its batch.
    pub fn batch(&self) -> u32 {
        self.batch_and_mirrored >> 1
    }

    /// Whether its transform mirrors it.
    pub fn is_mirrored(&self) -> bool {
        self.batch_and_mirrored & 1 == 1
    }
}

/// The rest of what a renderer needs to know of a [`BlendedPrimitive`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BlendedDetail {
    pub(crate) center: Vec3,
    pub(crate) half_extent: Vec3,
    /// All ones for a primitive without instances.
    pub(crate) instance: u32,
    pub(crate) lod: u32,
}

impl BlendedDetail {
    /// The box around it, along the world's axes and relative to the camera.
    pub fn bounds(&self) -> Bounds {
        Bounds { center: self.center, half_extent: self.half_extent }
    }

    /// The index of its record among the packets' instances, if it is an instance.
    pub fn instance(&self) -> Option<u32> {
        (self.instance != u32::MAX).then_some(self.instance)
    }

    /// Its level of detail, where 0 is the mesh itself.
    pub fn lod(&self) -> usize {
        self.lod as usize
    }
}

/// Names a stream of the host's own records, which has one `T` for each primitive.
pub struct StreamId<T>(pub(crate) usize, pub(crate) PhantomData<fn() -> T>);

/// For the C interface, which keeps ids as numbers. A wrong one names no stream.
#[doc(hidden)]
impl<T> StreamId<T> {
    pub fn index(self) -> usize {
        self.0
    }

    pub fn from_index(index: usize) -> Self {
        Self(index, PhantomData)
    }
}

impl<T> Clone for StreamId<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for StreamId<T> {}

impl<T> Debug for StreamId<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "StreamId({})", self.0)
    }
}

/// A [`Delta`] of the host's record type.
pub(crate) trait HostDelta: Any + Send + Sync {
    /// `later` is the next delta of the same stream.
    fn merge(&mut self, later: &dyn HostDelta);
    fn bytes(&self) -> usize;
}

impl<T: Pod + Send + Sync> HostDelta for Delta<T> {
    fn merge(&mut self, later: &dyn HostDelta) {
        if let Some(later) = (later as &dyn Any).downcast_ref::<Self>() {
            self.merge_with(later, |_, later| *later);
        }
    }

    fn bytes(&self) -> usize {
        Delta::bytes(self)
    }
}

impl Debug for dyn HostDelta {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "HostDelta({} bytes)", self.bytes())
    }
}

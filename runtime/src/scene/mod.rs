//! The scene: primitives, their meshes and materials, views and lights.
//!
//! A change only marks what it touched. [`Scene::write_packet`] gathers what is marked, so that a
//! frame costs what changed in it and not what the scene holds.
//!
//! ```
//! use framewright::jobs::Scheduler;
//! use framewright::math::Transform;
//! use framewright::packet::FramePacket;
//! use framewright::scene::{Material, Mesh, Primitive, Scene};
//!
//! let (mut scene, mut packet) = (Scene::default(), FramePacket::default());
//! let scheduler = Scheduler::new(0)?;
//! let cube = Primitive::new(scene.add_mesh(Mesh::cube())?, scene.add_material(Material::default())?);
//! let still = scene.add(cube, Transform::IDENTITY)?;
//! let moving = scene.add(cube, Transform::IDENTITY)?;
//! scene.write_packet(&scheduler, &mut packet);
//!
//! scene.set_transform(moving, Transform::from_xyz(0.0, 1.0, 0.0))?;
//! scene.write_packet(&scheduler, &mut packet);
//! assert_eq!(packet.primitive_bytes(), 68);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod asset_store;
mod assets;
mod batches;
mod blending;
mod bulk;
mod chunks;
mod culler;
mod fixed_moves;
mod instance_runs;
mod instances;
mod interpolation;
mod names;
mod packing;
mod primitive;
mod removals;
mod store;
mod streams;
mod transforms;
#[cfg(any(test, feature = "validate"))]
mod validate;
mod views;

use std::hash::Hasher;
use std::sync::Arc;

use framewright_jobs::Scheduler;
use framewright_shaders::internal::{Marks, PagedStream};

use crate::hash::StateHasher;
pub use crate::packet::error::SceneError;
pub use crate::packet::instance::MeshInstance;
pub use crate::packet::light::{Lighting, PointLight};
pub use crate::packet::material::{Alpha, Material, MaterialId, MeshId, TextureId, ViewId};
pub use crate::packet::mesh::{Lod, Mesh, Vertex, VertexExtras};
pub use crate::packet::texture::{Filter, Texture, Wrap};
pub use crate::packet::texture_format::TextureFormat;
pub use crate::packet::view::View;
use crate::packet::{AssetNames, FramePacket, StateRecord};
use asset_store::Assets;
use batches::Batches;
use blending::Blending;
use bulk::Buckets;
use chunks::ChunkLogs;
pub use chunks::TransformChunk;
use instance_runs::InstanceRuns;
use interpolation::Interpolation;
pub use packing::LentPacket;
use packing::pack;
pub use primitive::{Lightmap, Primitive, PrimitiveId};
use store::{PrimitiveSlots, Store};
use streams::HostStream;
use transforms::StampedTransform;
pub use views::LightId;
use views::{Dynamics, ViewEntry};

/// Everything that can be drawn, and what of it has changed since the last packet.
pub struct Scene {
    slots: PrimitiveSlots,
    // Each of these streams has a record for every slot up to the highest occupied one, and marks
    // the records that have changed since the last packet.
    transforms: PagedStream<StampedTransform>,
    /// All of each primitive but its transform. A free slot's record is zero.
    states: PagedStream<StateRecord>,
    /// The streams that the host has added.
    streams: Vec<Box<dyn HostStream>>,

    /// The occupied slots that the renderer has as free. If such a primitive is removed again, the
    /// next packet need not mention it.
    unsent: Marks,
    /// Whether a position alone has been set since the last packet.
    has_position_moves: bool,
    /// Working memory of `set_transforms`, and of `for_each_chunk`.
    buckets: Buckets,
    chunk_logs: ChunkLogs,
    /// How many primitives the host has reserved room for.
    reserved: usize,
    pub(crate) interpolation: Interpolation,
    instances: InstanceRuns,
    batches: Batches,
    blending: Blending,
    meshes: Assets<Mesh>,
    textures: Assets<Texture>,
    materials: Assets<Material>,
    /// The names by which effects ask for assets. Packets share them.
    names: Arc<AssetNames>,
    views: Store<ViewEntry>,
    /// The primitives that last for one packet, in the order that they were added.
    dynamics: Dynamics,
    lighting: Lighting,
    lights: Store<PointLight>,
    /// The primitives that have been teleported since `take_teleports` was last called. It is `None`
    /// until the first call, so that the list cannot grow in a scene that nobody asks.
    teleported: Option<Vec<PrimitiveId>>,
    pub(crate) fixed_moves: fixed_moves::FixedMoves,
    pub(crate) removals: removals::Removals,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            slots: PrimitiveSlots::default(),
            transforms: PagedStream::default(),
            states: PagedStream::default(),
            streams: Vec::new(),
            unsent: Marks::default(),
            has_position_moves: false,
            buckets: Buckets::default(),
            chunk_logs: ChunkLogs::default(),
            reserved: 0,
            interpolation: Interpolation::default(),
            instances: InstanceRuns::default(),
            batches: Batches::default(),
            blending: Blending::default(),
            meshes: Assets::default(),
            textures: Assets::default(),
            materials: Assets::default(),
            names: Arc::default(),
            views: Store::new("view"),
            dynamics: Dynamics::default(),
            lighting: Lighting::default(),
            lights: Store::new("light"),
            teleported: None,
            fixed_moves: Default::default(),
            removals: Default::default(),
        }
    }
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene").field("primitives", &self.len()).finish_non_exhaustive()
    }
}

impl Scene {
    /// How many primitives it has, dynamic ones aside.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether it has no primitives.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All the primitives, in order of index.
    pub fn primitives(&self) -> impl Iterator<Item = PrimitiveId> {
        self.slots.ids().map(PrimitiveId)
    }

    /// The primitives that have been added or moved since the last packet, in order of index.
    pub fn moved(&self) -> impl Iterator<Item = PrimitiveId> {
        self.transforms
            .marks()
            .iter()
            .filter_map(|slot| self.slots.id(slot as u32))
            .map(PrimitiveId)
    }

    /// The primitives that have been added or edited since the last packet, in order of index.
    pub fn edited(&self) -> impl Iterator<Item = PrimitiveId> {
        self.states.marks().iter().filter_map(|slot| self.slots.id(slot as u32)).map(PrimitiveId)
    }

    /// Overwrites `packet` with the changes since the last one, and this frame's views and lights.
    pub fn write_packet(&mut self, scheduler: &Scheduler, packet: &mut FramePacket) {
        drop(self.lend_packet(scheduler, packet));
    }

    /// Like [`write_packet`](Self::write_packet), for a renderer on the same thread.
    pub fn lend_packet<'a>(
        &'a mut self,
        scheduler: &'a Scheduler,
        packet: &'a mut FramePacket,
    ) -> LentPacket<'a> {
        self.write_all_but_transforms(scheduler, packet);
        LentPacket::new(self, scheduler, packet)
    }

    /// The caller then makes a [`LentPacket`], before anything moves.
    pub(crate) fn write_all_but_transforms(
        &mut self,
        scheduler: &Scheduler,
        packet: &mut FramePacket,
    ) {
        profiling::scope!("write scene packet");
        self.finish_interpolations();
        self.instances.measure();
        self.write_snapshot(&mut packet.snapshot);
        packet.has_position_moves = std::mem::take(&mut self.has_position_moves);
        self.interpolation.write_fractions(packet);
        self.states.take_outline(&mut packet.states);
        pack(scheduler, &self.states, &mut packet.states);
        packet.streams.truncate(self.streams.len());
        for (index, stream) in self.streams.iter_mut().enumerate() {
            stream.write(scheduler, &mut packet.streams, index);
        }
        self.batches.take_changes(&mut packet.batches);
        self.instances.take_changes(scheduler, packet);
        self.blending.take_changes(packet);
        self.meshes.take_changes(&mut packet.meshes);
        self.textures.take_changes(&mut packet.textures);
        self.materials.take_changes(&mut packet.materials);

        self.unsent.clear();
        self.buckets.end_frame();
        self.chunk_logs.end_frame();
        self.drop_dynamics();
    }

    /// Makes the next packet carry everything: for a new renderer, or after a lost packet or device.
    /// Streamed assets that have been sent are then [missing](Self::missing_meshes).
    pub fn resend(&mut self) {
        self.transforms.resend();
        self.states.resend();
        self.streams.iter_mut().for_each(|stream| stream.resend());
        self.interpolation.resend();
        self.instances.resend();
        self.batches.resend();
        self.blending.resend();
        self.meshes.resend();
        self.textures.resend();
        self.materials.resend();
    }

    /// Allocates room for so many primitives and instances in all. The room for primitives stays
    /// until the next call. A scene grows without a hitch anyway, but for its instances. It refuses
    /// more than 2²⁶ of either.
    pub fn reserve(&mut self, primitives: usize, instances: usize) -> Result<(), SceneError> {
        let most = primitives.max(instances);
        crate::packet::error::require(most <= 1 << 26, "a reserve", "at most 2²⁶")?;
        self.reserved = primitives;
        self.transforms.reserve(primitives);
        self.states.reserve(primitives);
        self.streams.iter_mut().for_each(|stream| stream.reserve(primitives));
        self.instances.reserve_records(instances);
        Ok(())
    }

    /// Sets the share of the transforms, or of the states, that must have changed for a packet to
    /// carry them all. See [`Stream::set_whole_share`](framewright_shaders::Stream::set_whole_share).
    pub fn set_whole_share(&mut self, share: f32) {
        self.transforms.set_whole_share(share);
        self.states.set_whole_share(share);
    }

    /// Hashes everything that the host has put into the scene, except its views and their dynamic
    /// primitives. When packets were written, and whether any were, makes no difference.
    pub fn hash_into(&self, hasher: &mut StateHasher) {
        hasher.write_usize(self.len());
        for id in self.slots.ids() {
            hasher.write_pod(&[id.index, id.generation]);
            hasher.write(self.transforms[id.slot()].simulated_bytes());
            // Batch numbers depend on when dynamic primitives were dropped.
            hasher.write_pod(&[StateRecord { batch: 0, ..self.states[id.slot()] }]);
        }
        self.streams
            .iter()
            .for_each(|stream| stream.for_each_page(&mut |bytes| hasher.write(bytes)));
        self.instances.hash_into(hasher);
        self.meshes.hash_into(hasher);
        self.textures.hash_into(hasher);
        self.materials.hash_into(hasher);
        let Lighting { to_sun, sun_color, ambient } = self.lighting;
        hasher.write_pod(&[to_sun, sun_color, ambient]);
        self.lights.hash_into(hasher, |light, hasher| {
            hasher.write_pod(&[light.position]);
            hasher.write_pod(&[light.color.extend(light.range)]);
        });
    }
}

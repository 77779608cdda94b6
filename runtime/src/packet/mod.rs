//! The frame packet: the only thing that crosses from the runtime to a renderer.
//!
//! A packet holds *changes* since the packet before (primitives, batches, assets), each of which a
//! renderer must apply once and in order, and *this frame's* views, dynamic primitives and lights.

mod changes;
mod channel;
mod draw_inputs;
pub(crate) mod error;
mod geometry;
/// What the runtime and Framewright's own backend share. It may change in any release.
#[doc(hidden)]
pub mod gpu;
pub(crate) mod instance;
pub(crate) mod light;
pub(crate) mod material;
pub(crate) mod mesh;
pub(crate) mod names;
mod overlap;
pub(crate) mod particles;
mod radius;
mod renderers;
mod surface_data;
pub(crate) mod texture;
pub(crate) mod texture_format;
pub(crate) mod view;

use std::any::Any;
use std::mem::swap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use framewright_shaders::internal::{InstanceGroup, LightFields, Scratch, StampWindow, ViewFields};
use framewright_shaders::records::MAX_LIGHTS;
pub use framewright_shaders::records::{
    InterpolationRecord, LightRecord, MeshInstanceRecord, StateRecord, TransformRecord, ViewRecord,
};
pub use framewright_shaders::{Delta, Sequence, SequenceError};
use glam::DVec3;

pub(crate) use changes::HostDelta;
use changes::merge_assets;
pub use changes::{AssetChange, Batch, BlendedDetail, BlendedPrimitive, StreamId};
pub use channel::{PacketReceiver, PacketSender, SendError, channel};
pub use draw_inputs::{DrawInput, InputValue};
pub use geometry::{GeometryDraw, ParticleExtra, ParticleGeometry, ParticleVertex};
pub use instance::InstanceRange;
use light::{Lighting, PointLight};
use material::{Material, ViewId};
use mesh::Mesh;
pub use names::AssetNames;
pub(crate) use names::{AssetKind, NamedMesh};
pub(crate) use particles::RenderSettings;
pub use particles::{ParticleFrame, ParticleGroup, ParticlePart, ParticleRecord, ParticleSpan};
pub(crate) use radius::DrawnRadius;
pub use renderers::{Blend, Facing, ParticleRenderer, RendererKind, Sort, Surface};
use texture::Texture;
use view::View;
pub use view::{ClipSpace, Frustum, LodView};

use crate::math::WorldBounds;

/// One view of a frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PacketView {
    /// Its id in the scene.
    pub id: ViewId,
    /// The camera.
    pub view: View,
    /// How it chooses levels of detail.
    pub lod: LodView,
    /// Which of the packet's dynamic primitives are this view's.
    pub dynamic: Range<usize>,
    /// Its part of the [blend order](FramePacket::blend_order).
    pub blended: Range<usize>,
}

/// The shaders of an effect's GPU emitters, of which it may have none.
#[derive(Clone, Debug)]
pub struct EffectShaders(pub(crate) Option<Arc<gpu::GpuProgram>>);

impl EffectShaders {
    #[doc(hidden)]
    pub fn program(&self) -> Option<&gpu::GpuProgram> {
        self.0.as_deref()
    }
}

/// The parts of a packet that describe its own frame, and are not changes. A merge keeps the later
/// packet's.
#[derive(Debug, Default)]
pub(crate) struct Snapshot {
    pub(crate) views: Vec<PacketView>,
    pub(crate) dynamic_transforms: Scratch<TransformRecord>,
    pub(crate) dynamic_states: Scratch<StateRecord>,
    pub(crate) fractions: Scratch<f32>,
    pub(crate) lighting: Lighting,
    pub(crate) lights: Scratch<PointLight>,
    pub(crate) names: Arc<AssetNames>,
    pub(crate) particles: ParticleFrame,
}

/// All that a renderer needs for one frame, as plain data. Keep it and write it again: it reuses
/// its memory.
///
/// Every packet that is written must reach the renderer, by itself or [merged](Self::merge).
#[derive(Debug, Default)]
pub struct FramePacket {
    pub(crate) transforms: Delta<TransformRecord>,
    /// False if no transform is stamped as a change of its offset alone.
    pub(crate) has_position_moves: bool,
    pub(crate) interpolations: Delta<InterpolationRecord>,
    pub(crate) states: Delta<StateRecord>,
    pub(crate) batches: Delta<Batch>,
    pub(crate) blend_order: Delta<BlendedPrimitive>,
    pub(crate) blend_details: Delta<BlendedDetail>,
    pub(crate) instances: Delta<MeshInstanceRecord>,
    pub(crate) instance_ranges: Delta<InstanceRange>,
    pub(crate) instance_groups: Delta<InstanceGroup>,
    pub(crate) streams: Vec<Box<dyn HostDelta>>,
    pub(crate) meshes: Vec<AssetChange<Mesh>>,
    pub(crate) textures: Vec<AssetChange<Texture>>,
    pub(crate) materials: Vec<AssetChange<Material>>,
    pub(crate) gpu_effects: Vec<gpu::GpuEffect>,
    pub(crate) snapshot: Snapshot,
}

impl FramePacket {
    /// Its place among its scene's packets. If that [is complete](Sequence::is_complete), a
    /// renderer first drops every mesh, texture and material that it holds.
    pub fn sequence(&self) -> Sequence {
        self.states.sequence()
    }

    /// Takes in the packet that followed this one, so that the two can be drawn as one frame.
    /// `later` is left with memory to reuse, and is refused until it is written again.
    pub fn merge(&mut self, later: &mut Self) -> Result<(), SequenceError> {
        later.sequence().follows(self.sequence())?;
        // A lent packet that a renderer has taken has no transforms. A complete one may follow it.
        later.transforms.sequence().follows(self.transforms.sequence())?;
        gpu::merge(&self.gpu_effects, &mut later.gpu_effects);
        if later.sequence().is_complete() {
            swap(self, later);
            later.states.invalidate();
            return Ok(());
        }

        // A primitive that jumped in a frame that was never drawn has no previous transform to move
        // from, so its later move counts as a jump too. One that turned there has to be sent whole.
        let undrawn = StampWindow::of(self.sequence());
        self.transforms.merge_with(&later.transforms, |earlier, later| match earlier.stamp() {
            stamp if !undrawn.contains(stamp) || stamp.is_offset() => *later,
            stamp if stamp.is_jump() => later.with_stamp(later.stamp().as_jump()),
            _ => later.with_stamp(later.stamp().as_whole()),
        });
        self.has_position_moves |= later.has_position_moves;
        self.interpolations.merge_with(&later.interpolations, |_, later| *later);
        self.states.merge_with(&later.states, |_, later| *later);
        self.batches.merge_with(&later.batches, |_, later| *later);
        self.blend_order.merge_with(&later.blend_order, |_, later| *later);
        self.blend_details.merge_with(&later.blend_details, |_, later| *later);
        self.instances.merge_with(&later.instances, |_, later| *later);
        self.instance_ranges.merge_with(&later.instance_ranges, |_, later| *later);
        self.instance_groups.merge_with(&later.instance_groups, |_, later| *later);
        for (stream, later) in self.streams.iter_mut().zip(&later.streams) {
            stream.merge(later.as_ref());
        }
        self.streams.extend(later.streams.drain(self.streams.len()..));
        merge_assets(&mut self.meshes, &mut later.meshes);
        merge_assets(&mut self.textures, &mut later.textures);
        merge_assets(&mut self.materials, &mut later.materials);
        swap(&mut self.gpu_effects, &mut later.gpu_effects);
        swap(&mut self.snapshot, &mut later.snapshot);
        later.states.invalidate();
        Ok(())
    }

    /// The transforms that changed, by primitive index. Those of free slots mean nothing.
    pub fn transforms(&self) -> &Delta<TransformRecord> {
        &self.transforms
    }

    /// The changes to the list of primitives that are on their way to their transforms. A renderer
    /// that ignores it shows their moves at once.
    pub fn interpolations(&self) -> &Delta<InterpolationRecord> {
        &self.interpolations
    }

    /// How much of their way they have made in this frame, by [span](InterpolationRecord::span).
    pub fn fractions(&self) -> &[f32] {
        &self.snapshot.fractions
    }

    /// False if no transform is stamped as a change of its offset alone.
    #[doc(hidden)]
    pub fn has_position_moves(&self) -> bool {
        self.has_position_moves
    }

    /// The states that changed, by primitive index.
    pub fn states(&self) -> &Delta<StateRecord> {
        &self.states
    }

    /// The batches that changed.
    pub fn batches(&self) -> &Delta<Batch> {
        &self.batches
    }

    /// The changes to a list that has, for each view, its blended primitives from back to front.
    pub fn blend_order(&self) -> &Delta<BlendedPrimitive> {
        &self.blend_order
    }

    /// The changes to a list that says more about each entry of the [blend order](Self::blend_order).
    pub fn blend_details(&self) -> &Delta<BlendedDetail> {
        &self.blend_details
    }

    /// The changes to the instances of all primitives. A record in no primitive's range means nothing.
    pub fn instances(&self) -> &Delta<MeshInstanceRecord> {
        &self.instances
    }

    /// The changes to which of those each primitive has, by primitive index. The list ends with the
    /// last primitive that [has instances](StateRecord::has_instances).
    pub fn instance_ranges(&self) -> &Delta<InstanceRange> {
        &self.instance_ranges
    }

    /// The changes to the groups by which instances are culled.
    #[doc(hidden)]
    pub fn instance_groups(&self) -> &Delta<InstanceGroup> {
        &self.instance_groups
    }

    /// The changes to one of the host's own streams, if the scene had it when it wrote the packet.
    pub fn stream<T: Pod>(&self, id: StreamId<T>) -> Option<&Delta<T>> {
        (self.streams.get(id.0)?.as_ref() as &dyn Any).downcast_ref()
    }

    /// The meshes that came, were replaced or went.
    pub fn meshes(&self) -> &[AssetChange<Mesh>] {
        &self.meshes
    }

    /// The textures that came, were replaced or went.
    pub fn textures(&self) -> &[AssetChange<Texture>] {
        &self.textures
    }

    /// The materials that came, changed or went.
    pub fn materials(&self) -> &[AssetChange<Material>] {
        &self.materials
    }

    /// The frame's views.
    pub fn views(&self) -> &[PacketView] {
        &self.snapshot.views
    }

    /// The dynamic primitives that their views see. Their indices follow the persistent ones:
    /// the first has the index `states().stream_len()`.
    pub fn dynamic_primitives(&self) -> (&[TransformRecord], &[StateRecord]) {
        (&self.snapshot.dynamic_transforms, &self.snapshot.dynamic_states)
    }

    /// The sun and the ambient light.
    pub fn lighting(&self) -> &Lighting {
        &self.snapshot.lighting
    }

    /// All the frame's point lights: the scene's, and then those of particles.
    pub fn lights(&self) -> &[PointLight] {
        &self.snapshot.lights
    }

    /// The assets that the particles' renderers ask for by name.
    pub fn names(&self) -> &AssetNames {
        &self.snapshot.names
    }

    /// The particles that were simulated on the CPU.
    pub fn particles(&self) -> &ParticleFrame {
        &self.snapshot.particles
    }

    /// Every effect that has GPU emitters, with the steps that they have yet to take.
    #[doc(hidden)]
    pub fn gpu_effects(&self) -> &[gpu::GpuEffect] {
        &self.gpu_effects
    }

    /// The size of the primitives' records in it, with their indices: transforms, states, instances,
    /// interpolations, dynamic primitives and the host's streams.
    pub fn primitive_bytes(&self) -> usize {
        let (transforms, states) = self.dynamic_primitives();
        let streams: usize = self.streams.iter().map(|stream| stream.bytes()).sum();
        self.transforms.bytes()
            + self.states.bytes()
            + self.interpolations.bytes()
            + self.instances.bytes()
            + self.instance_ranges.bytes()
            + self.instance_groups.bytes()
            + size_of_val(transforms)
            + size_of_val(states)
            + streams
    }

    /// The constants that the shader includes read for `view`. `lights` is overwritten with the
    /// nearest point lights that reach the view: at most `max_lights`, and never over [`MAX_LIGHTS`].
    pub fn view_records(
        &self,
        view: &PacketView,
        clip: ClipSpace,
        max_lights: usize,
        lights: &mut Vec<LightRecord>,
    ) -> ViewRecord {
        let (camera, frustum) = (&view.view, view.view.frustum());
        lights.clear();
        lights.extend(
            self.lights().iter().filter(|light| light.layers & camera.layers != 0).filter_map(
                |&PointLight { position, color, range, .. }| {
                    let bounds =
                        WorldBounds { center: position, half_extent: DVec3::splat(range.into()) };
                    let position = (position - camera.position).as_vec3();
                    let record = LightFields { position, range, color, padding: 0 };
                    frustum
                        .sees(&bounds, f32::INFINITY)
                        .then(|| bytemuck::cast::<_, LightRecord>(record))
                },
            ),
        );
        let most = max_lights.min(MAX_LIGHTS);
        if lights.len() > most {
            let gap = |light: &LightRecord| {
                let light: &LightFields = bytemuck::cast_ref(light);
                light.position.length() - light.range
            };
            lights.select_nth_unstable_by(most, |a, b| gap(a).total_cmp(&gap(b)));
            lights.truncate(most);
        }

        let mut record = ViewFields::at(camera.position);
        record.clip_from_relative = camera.clip_from_relative(clip).as_mat4();
        record.view_from_relative = camera.view_from_relative().as_mat4();
        record.planes = frustum.planes.map(|plane| plane.as_vec4().to_array());
        record.layers = camera.layers;
        record.draw_distance = camera.draw_distance.min(f32::MAX);
        record.to_sun = self.lighting().to_sun.normalize();
        record.sun_color = self.lighting().sun_color;
        record.ambient = self.lighting().ambient;
        record.light_count = lights.len() as u32;
        record.motion = StampWindow::of(self.sequence());
        record.persistent_count = self.states.stream_len() as u32;
        record.first_dynamic = record.persistent_count + view.dynamic.start as u32;
        record.dynamic_count = view.dynamic.len() as u32;
        bytemuck::cast(record)
    }
}

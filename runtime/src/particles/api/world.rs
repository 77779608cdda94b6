//! The calls that tie effects to the rest of a world: to its scene, its ticks and its packets.

use super::Effects;
use crate::math::Transform;
use crate::packet::ParticleFrame;
use crate::packet::gpu::GpuEffect;
use crate::packet::view::Frustum;
use crate::particles::batch::PacketRequest;
use crate::particles::data::{EffectError, InstanceId, Pose};
use crate::scene::{PrimitiveId, Scene};
use crate::tick::{FixedSteps, Lender, TickGroup, TickId, Ticks};
use framewright_jobs::Scheduler;
use glam::DVec3;
use std::sync::Arc;

impl Effects {
    /// In a [`World`](crate::World), keeps an instance at `offset` from a primitive. It teleports
    /// when the primitive does, and is deactivated and detached when the primitive is removed.
    ///
    /// A complete instance is not moved with its primitive, so that it costs a frame nothing. It
    /// jumps there in the frame after it is started again.
    pub fn attach(
        &mut self,
        id: InstanceId,
        primitive: PrimitiveId,
        offset: Transform,
    ) -> Result<(), EffectError> {
        self.instances.get(id)?;
        Pose::new(&offset)?;
        self.attachments.insert(id, primitive, offset);
        Ok(())
    }

    /// Leaves an attached instance where it is. One that is complete goes to its primitive once more.
    pub fn detach(&mut self, id: InstanceId) -> Result<(), EffectError> {
        self.instances.get(id)?;
        self.attachments.detach(id);
        Ok(())
    }

    /// In a [`World`](crate::World), has an instance run after a tick from the next frame on: in its
    /// own group, or in the tick's if that is later. A disabled or removed tick has no effect.
    pub fn follow(&mut self, id: InstanceId, tick: TickId) -> Result<(), EffectError> {
        self.instances.get(id)?;
        self.prerequisites.insert(id, tick);
        Ok(())
    }

    /// Stops an instance from following a tick, if it did.
    pub fn unfollow(&mut self, id: InstanceId, tick: TickId) -> Result<(), EffectError> {
        let requested = self.instances.get(id)?.requested;
        self.prerequisites.remove(id, tick);
        self.set_group(id, requested)
    }

    /// Writes the particles of every emitter that has a renderer. What is hidden or in flight is left out.
    pub fn write_particles(&self, scheduler: &Scheduler, frame: &mut ParticleFrame) {
        self.write(scheduler, None, frame);
    }

    /// The same, but leaves out each instance's emitters that none of the `views` sees, and spends no
    /// time on their records. Emitters with a `Light` or a `Component` renderer are always written.
    pub fn write_visible_particles(
        &self,
        scheduler: &Scheduler,
        views: &[Frustum],
        frame: &mut ParticleFrame,
    ) {
        self.write(scheduler, Some(views), frame);
    }

    fn write(&self, scheduler: &Scheduler, views: Option<&[Frustum]>, frame: &mut ParticleFrame) {
        profiling::scope!("pack particles");
        let request = PacketRequest {
            occlusion: &self.occlusion,
            overrides: &self.draw_overrides,
            views,
            simd: self.jobs.simd,
            scheduler,
        };
        self.batches.write_particles(request, frame);
    }

    /// Whether an effect or a channel has ever been added. Until then a frame has nothing to do.
    pub(crate) fn is_in_use(&self) -> bool {
        self.registry.has_been_used() || !self.channels.frames.is_empty()
    }

    /// Says which fixed step the next calls belong to, or that they belong to the frame.
    #[inline]
    pub(crate) fn set_fixed_step(&mut self, step: Option<FixedSteps>) {
        self.fixed_step = step;
    }

    /// Notes that the world has replaced the ticks in which it simulates each group.
    pub(crate) fn forget_prerequisites(&mut self) {
        self.prerequisites.forget_prerequisites();
    }

    /// Before `begin_frame`: orders `own`, the tick of each group, after the ticks that instances
    /// follow.
    pub(crate) fn apply_prerequisites<G, W: Lender>(
        &mut self,
        ticks: &mut Ticks<G, W>,
        own: &[TickId],
    ) {
        self.prerequisites.place(&mut self.instances, ticks, own);
    }

    /// Before `begin_frame`: moves the attached instances that are new or have been teleported.
    pub(crate) fn place_attached(&mut self, scene: &mut Scene) {
        self.attachments.place_teleported(scene, &self.instances, &mut self.batches);
    }

    /// Before `prepare`: moves the group's attached instances to their primitives.
    pub(crate) fn carry_attached(&mut self, scene: &mut Scene, group: TickGroup) {
        self.attachments.move_group(scene, &mut self.instances, &mut self.batches, group);
    }

    /// Before `prepare`: notes where the scene's first view is.
    pub(crate) fn look_from(&mut self, scene: &Scene) {
        self.jobs.first_view = scene.views().next().map_or(DVec3::ZERO, |(_, view)| view.position);
    }

    /// Before `prepare`: takes the meshes that particles spawn on from the scene.
    pub(crate) fn follow_meshes(&mut self, scene: &Scene) {
        self.surfaces.follow(scene);
    }

    /// Has bounds allow for the meshes that the scene has named.
    pub(crate) fn fit_to_assets(&mut self, scene: &Scene) {
        if !Arc::ptr_eq(&self.asset_names, scene.names()) {
            self.asset_names = scene.names().clone();
            if self.registry.fit_to_assets(&self.asset_names) {
                self.batches.for_each_awake(|_, slot| slot.summarize());
            }
        }
    }

    /// Has each instance's next GPU step bring its arrays whole, for a renderer that may lack them.
    pub(crate) fn resend_arrays(&mut self) {
        self.batches.resend_arrays();
    }

    /// Moves the GPU steps since the last call into `effects`, whose memory is reused.
    pub(crate) fn write_gpu_steps(&mut self, effects: &mut Vec<GpuEffect>) {
        profiling::scope!("gather GPU ticks");
        self.batches.write_gpu_steps(&self.registry, &self.draw_overrides, &self.surfaces, effects);
    }
}

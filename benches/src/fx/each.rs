//! The `instance-each` baseline: a batched effect instance for every trail and every burst.

use framewright::glam::Vec3;
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::ParticleFrame;
use framewright::particles::{EffectId, Effects, InstanceDesc, InstanceId};

use super::army::{Army, STEP};
use super::{FRAMES, Sample, effect, sparks, trail};

pub(super) struct InstanceEach {
    pub(super) army: Army,
    effects: Effects,
    scheduler: Scheduler,
    /// The trail and the burst.
    kinds: [EffectId; 2],
    /// Each unit's trail.
    ids: Vec<InstanceId>,
    frame: ParticleFrame,
}

impl InstanceEach {
    pub(super) fn new(army: Army, scheduler: Scheduler) -> Self {
        let mut effects = Effects::new();
        let kinds = [trail("", 1), sparks("Burst(8)", 1)]
            .map(|emitter| effects.add(&effect("", &emitter)).expect("it has no channels"));
        let mut side = Self {
            army,
            effects,
            scheduler,
            kinds,
            ids: Vec::new(),
            frame: ParticleFrame::default(),
        };
        side.ids = (0..side.army.len()).map(|unit| side.spawn(0, unit)).collect();
        side
    }

    fn transform(&self, unit: usize, seconds: f32) -> Transform {
        let (position, rotation) = self.army.pose(unit, seconds);
        Transform::new(position, rotation, Vec3::ONE)
    }

    fn spawn(&mut self, kind: usize, unit: usize) -> InstanceId {
        let desc = InstanceDesc::at(self.transform(unit, 0.0)).auto_release(true);
        self.effects.spawn(self.kinds[kind], desc).expect("the effect is there")
    }

    /// The frames of one step. The host extrapolates each transform for itself.
    pub(super) fn step(&mut self) {
        for n in 0..self.army.replaced.len() {
            let unit = self.army.replaced[n];
            self.effects.deactivate(self.ids[unit]).expect("a trail never ends by itself");
            self.ids[unit] = self.spawn(0, unit);
            self.spawn(1, self.army.firing[n]);
        }
        let dt = STEP / FRAMES as f32;
        for frame in 1..=FRAMES {
            for (unit, &id) in self.ids.iter().enumerate() {
                let transform = self.transform(unit, frame as f32 * dt);
                self.effects.set_transform(id, transform).expect("the transform is sound");
            }
            self.effects.step(&self.scheduler, dt).expect("the step is sound");
            self.effects.write_particles(&self.scheduler, &mut self.frame);
        }
    }

    pub(super) fn sample(&self) -> Sample {
        Sample::of(&self.effects, &self.frame)
    }
}

//! An army's trails and bursts as mass FX.

use framewright::effect::Value;
use framewright::fx::{Fx, FxDesc, FxId, FxStep, SubtypeDesc};
use framewright::jobs::Scheduler;
use framewright::packet::ParticleFrame;
use framewright::particles::{EffectId, Effects};

use super::army::{Army, STEP};
use super::{FRAMES, Sample, effect, sparks, trail};

const TABLES: &str = r#"arrays: {"units": Fx}, channels: {"shots": Bursts},"#;
const SLOTS: usize = 8192;

pub(super) struct Ours {
    pub(super) army: Army,
    fx: Fx,
    effects: Effects,
    effect: EffectId,
    scheduler: Scheduler,
    ids: Vec<FxId>,
    frame: ParticleFrame,
}

impl Ours {
    /// Without `has_particles`, its frames only move the clocks on and use up the bursts.
    pub(super) fn new(army: Army, scheduler: Scheduler, has_particles: bool) -> Self {
        let (mut fx, mut effects) = (Fx::new(), Effects::new());
        let emitters = match has_particles {
            true => {
                trail(r#"ForEach("units"),"#, SLOTS) + &sparks(r#"FromChannel("shots", 8)"#, SLOTS)
            }
            false => r#"Emitter(name: "none", spawn: [ForEach("units"), Rate(0)])"#.into(),
        };
        let effect = effects.add(&effect(TABLES, &emitters)).expect("its channel is new");
        fx.define(&mut effects, 0, SubtypeDesc::new(effect)).expect("the effect plays FX");
        let activate = |unit| fx.activate(FxDesc::attached(unit as u64, 0, army.state(unit)));
        let ids = (0..army.len()).map(activate).collect::<Result<_, _>>().expect("ids are unique");
        Self { army, fx, effects, effect, scheduler, ids, frame: ParticleFrame::default() }
    }

    /// One fixed step. The lower half of a unique id is its unit.
    pub(super) fn tick(&mut self) {
        let Self { army, fx, scheduler, .. } = self;
        for (&unit, &firing) in army.replaced.iter().zip(&army.firing) {
            fx.release(self.ids[unit]).expect("it is active");
            let heir = FxDesc::attached(army.steps << 32 | unit as u64, 0, army.state(unit));
            self.ids[unit] = fx.activate(heir).expect("ids are unique");
            fx.activate(FxDesc::burst(!(firing as u64), 0, army.state(firing)))
                .expect("ids are unique");
        }
        let fed = fx
            .update_all(scheduler, |id, state| state.parent = Some(army.body(id as u32 as usize)));
        fed.expect("the states are sound");
        fx.process(scheduler, &mut self.effects, FxStep::new(army.steps, STEP))
            .expect("nothing is in flight");
    }

    pub(super) fn frames(&mut self) {
        for _ in 0..FRAMES {
            self.effects.step(&self.scheduler, STEP / FRAMES as f32).expect("the step is sound");
            self.effects.write_particles(&self.scheduler, &mut self.frame);
        }
    }

    pub(super) fn sample(&self) -> Sample {
        Sample::of(&self.effects, &self.frame)
    }

    /// Checks that the effect predicts each FX to be where the army has it. The
    /// frames of the last step have run, so those of the check end two steps after it.
    pub(super) fn check(mut self) {
        let stats = self.fx.stats();
        assert_eq!((stats.slots, stats.bursts), (self.army.len(), self.army.len() / 100));
        let marks = r#"Emitter(name: "marks", capacity: 8192, spawn: [ForEach("units"), Rate(15)], update: [Follow])"#;
        self.effects.reload(self.effect, &effect(TABLES, marks)).expect("the effect is there");
        self.frames();
        let mut shown = std::collections::HashMap::new();
        for id in self.effects.instances() {
            let marks = self.effects.particles(id, "marks").expect("the emitter is there");
            let slots = marks.values("index").expect("it is built in");
            for (slot, position) in slots.zip(marks.positions()) {
                let Value::Int(slot) = slot else { panic!("{slot:?} is no index") };
                shown.insert((id, slot), position);
            }
        }
        for (unit, &id) in self.ids.iter().enumerate() {
            let binding = self.fx.binding(id).expect("it has been registered");
            let error = shown[&(binding.instance, binding.slot)]
                .distance(self.army.pose(unit, 2.0 * STEP).0);
            assert!(error < 0.01, "unit {unit} is shown {error} m from its place");
        }
    }
}

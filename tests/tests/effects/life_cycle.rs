//! Random life-cycle calls, also from inside the handler, against a model.

use crate::*;
use framewright::particles::Status::{self, *};
use framewright::particles::Ticking;
use framewright::tick::TickGroup;
use proptest::prelude::*;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

/// In steps of one second: a burst of 2, and then 1 a step for three steps. Each lives for two steps.
const EMITTER: &str =
    "spawn: [Timing(3), Burst(2), Burst(1, 0.5), Burst(1, 1.5), Burst(1, 2.5), Lifetime(2.25)]";

#[derive(Clone, Copy, Debug)]
enum Call {
    Activate,
    Retrigger,
    Restart,
    Deactivate,
    Clear,
    Kill,
    Pause(bool),
    Release,
    /// Replaces a released instance.
    Spawn {
        active: bool,
        auto_release: bool,
    },
    Move(Ticking),
}

#[derive(Clone, Debug)]
struct Model {
    id: InstanceId,
    /// Nothing once it is released.
    status: Option<Status>,
    auto_release: bool,
    paused: bool,
    has_stepped: bool,
    clock: u32,
    /// The steps that each particle has taken.
    particles: Vec<u32>,
    finishes: usize,
}

impl Model {
    fn new(id: InstanceId, status: Option<Status>, auto_release: bool) -> Self {
        Self {
            id,
            status,
            auto_release,
            paused: false,
            has_stepped: false,
            clock: 0,
            particles: Vec::new(),
            finishes: 0,
        }
    }

    fn call(&mut self, call: Call) {
        let Some(status) = self.status else { return };
        let is_over = matches!(status, Cleared | Complete);
        self.status = Some(match call {
            Call::Activate | Call::Retrigger if !is_over => {
                self.clock *= u32::from(matches!(call, Call::Activate));
                if self.has_stepped { Active } else { Pending }
            }
            Call::Activate | Call::Retrigger | Call::Restart => {
                (self.clock, self.has_stepped, self.particles) = (0, false, Vec::new());
                Pending
            }
            Call::Deactivate if !is_over => Inactive,
            Call::Clear if !is_over => Cleared,
            Call::Kill => {
                self.finishes += usize::from(status != Complete);
                Complete
            }
            Call::Pause(paused) => {
                self.paused = paused;
                status
            }
            Call::Release => return *self = Self::new(self.id, None, false),
            _ => status,
        });
        self.particles.retain(|_| !matches!(self.status, Some(Cleared | Complete)));
    }

    fn step(&mut self) {
        if self.paused || matches!(self.status, None | Some(Complete)) {
            return;
        }
        self.particles.iter_mut().for_each(|steps| *steps += 1);
        self.particles.retain(|&steps| steps <= 2);
        let spawns = matches!(self.status, Some(Pending | Active));
        if spawns {
            self.status = Some(Active);
            self.particles.extend(vec![1; [3, 1, 1, 0][self.clock.min(3) as usize]]);
        }
        (self.clock, self.has_stepped) = (self.clock + 1, true);
        if self.particles.is_empty() && !(spawns && self.clock < 3) {
            self.call(Call::Kill);
        }
    }
}

/// Makes a call on the real instance and on its model.
fn make(effects: &mut Effects, effect: EffectId, model: &mut Model, call: Call) {
    let id = model.id;
    let outcome = match call {
        Call::Activate => effects.activate(id),
        Call::Retrigger => effects.retrigger(id),
        Call::Restart => effects.restart(id),
        Call::Deactivate => effects.deactivate(id),
        Call::Clear => effects.clear(id),
        Call::Kill => effects.kill(id),
        Call::Pause(paused) => effects.set_paused(id, paused),
        Call::Release => effects.release(id),
        Call::Move(ticking) => effects.set_ticking(id, ticking),
        Call::Spawn { .. } if model.status.is_some() => Ok(()),
        Call::Spawn { active, auto_release } => {
            let id = effects
                .spawn(effect, InstanceDesc::default().active(active).auto_release(auto_release));
            return *model = Model::new(
                id.unwrap(),
                Some(if active { Pending } else { Complete }),
                auto_release,
            );
        }
    };
    assert_eq!(outcome.is_ok(), model.status.is_some());
    effects.validate();
    model.call(call);
}

fn calls(most: usize) -> impl Strategy<Value = Vec<(usize, Call)>> {
    use Call::*;
    let plain = [
        Activate,
        Retrigger,
        Restart,
        Deactivate,
        Clear,
        Kill,
        Release,
        Pause(true),
        Pause(false),
        Pause(false),
        Move(Ticking::Solo),
        Move(Ticking::Batched),
    ];
    let spawn =
        any::<(bool, bool)>().prop_map(|(active, auto_release)| Spawn { active, auto_release });
    prop::collection::vec(
        (0..4usize, prop_oneof![3 => prop::sample::select(plain.to_vec()), 1 => spawn]),
        0..most,
    )
}

proptest! {
    #![proptest_config(cases(600))]

    #[test]
    fn random_calls_match_the_model(frames in prop::collection::vec(calls(5), 1..40), answers in prop::collection::vec(calls(3), 0..20)) {
        let mut rig = Rig::new(EMITTER);
        let effect = rig.effect;
        rig.effects.release(rig.id).unwrap();
        let models = Rc::new(RefCell::new(vec![Model::new(rig.id, None, false); 4]));
        // The finishes that the handler has still to hear of, in order.
        let due = Rc::new(RefCell::new(VecDeque::new()));
        let (shared, expected, mut answers) = (models.clone(), due.clone(), answers.into_iter());
        rig.effects.on_finished(move |effects, id| {
            let (mut models, mut due) = (shared.borrow_mut(), expected.borrow_mut());
            assert_eq!(due.pop_front(), Some(id));
            for (index, call) in answers.next().unwrap_or_default() {
                make(effects, effect, &mut models[index], call);
            }
            let model = models.iter_mut().find(|model| model.id == id && !due.contains(&id));
            if let Some(model) = model.filter(|model| model.auto_release && model.status == Some(Complete)) {
                model.call(Call::Release);
            }
            due.retain(|id| models.iter().any(|model| model.id == *id && model.status.is_some()));
        });
        for frame in frames {
            for (index, call) in frame {
                make(&mut rig.effects, effect, &mut models.borrow_mut()[index], call);
            }
            let mut finished = Vec::new();
            for model in models.borrow_mut().iter_mut() {
                model.step();
                finished.extend(vec![model.id; std::mem::take(&mut model.finishes)]);
            }
            finished.sort();
            *due.borrow_mut() = finished.clone().into();
            prop_assert_eq!(rig.step(1.0).effects.finished(), finished);
            prop_assert!(due.borrow().is_empty());
            for model in models.borrow().iter() {
                prop_assert_eq!(rig.effects.status(model.id), model.status);
                prop_assert_eq!(rig.effects.particle_count(model.id).unwrap_or(0), model.particles.len());
            }
        }
    }
}

#[test]
fn an_instance_that_the_handler_moves_to_a_later_group_does_not_tick_twice() {
    let mut rig = Rig::new("spawn: [Burst(0)]");
    rig.effects.set_group(rig.id, TickGroup::PrePhysics).unwrap();
    rig.effects.on_finished(|effects, id| {
        effects.set_group(id, TickGroup::LastDemotable).unwrap();
        effects.restart(id).unwrap();
    });
    assert_eq!(rig.step(DT).effects.finished().len(), 1);
    assert_eq!(rig.step(DT).effects.finished().len(), 1);
    assert_eq!(rig.effects.group(rig.id), Some(TickGroup::LastDemotable));
}

#[test]
fn instances_of_one_effect_and_group_share_batches() {
    let mut rig = Rig::new(EMITTER);
    let mut batches_after = |desc: InstanceDesc, count| {
        (0..count).for_each(|_| _ = rig.spawn(desc));
        rig.effects.stats().batches
    };
    assert_eq!(batches_after(InstanceDesc::default(), 127), 2);
    assert_eq!(batches_after(InstanceDesc::default().group(TickGroup::PrePhysics), 5), 3);
    assert_eq!(batches_after(InstanceDesc::default().ticking(Ticking::Solo), 5), 8);
}

#[test]
fn a_panic_in_the_handler_loses_no_other_finish() {
    let mut rig = Rig::new("spawn: [Burst(0)]");
    (0..3).for_each(|_| _ = rig.spawn(InstanceDesc::default().auto_release(true)));
    let (heard, first) = (Rc::new(RefCell::new(0)), rig.id);
    let count = heard.clone();
    rig.effects.on_finished(move |_, id| {
        *count.borrow_mut() += 1;
        if id == first {
            std::panic::resume_unwind(Box::new("handler"));
        }
    });
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| rig.step(DT).count()));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"handler"));
    assert_eq!((*heard.borrow(), rig.effects.instances().count()), (4, 1));
}

#[test]
fn the_handler_may_replace_all_effects_while_more_finishes_wait() {
    let mut rig = Rig::new("spawn: [Burst(0)]");
    rig.spawn(InstanceDesc::default());
    rig.effects.on_finished(|effects, _| *effects = Effects::new());
    assert_eq!(rig.run(2, DT).effects.instances().count(), 0);
}

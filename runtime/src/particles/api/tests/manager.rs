//! Makes random calls in every phase of a frame, and validates the manager after each.

use super::config;
use crate::effect::{Budget, Cull, Effect, Target};
use crate::math::{Bounds, Transform};
use crate::particles::api::{Effects, RunningFrame};
use crate::particles::data::{EffectError, EffectId, InstanceDesc, InstanceId, Ticking};
use crate::particles::gpu::GpuEmitters;
use crate::tick::TickGroup;
use framewright_jobs::Scheduler;
use glam::Vec3;
use proptest::prelude::*;
use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::LazyLock;

/// Effects that can be reloaded as one another. The second fills pages, and the last two use the GPU.
static VERSIONS: LazyLock<[Effect; 4]> = LazyLock::new(|| {
    let effect = |settings: &str, spawn: &str| {
        let text = format!(
            r#"Effect(version: 1, {settings} arrays: {{"a": {{"k": Float}}}}, emitters: [
                (name: "e", capacity: 6000, spawn: [Timing(0.3), {spawn}, Lifetime(Range(0.05, 0.4))]),
                (name: "f", capacity: 50, spawn: [OnDeath("e"), Lifetime(0.1)]),
            ])"#
        );
        Effect::from_ron(&text).unwrap()
    };
    let on_gpu = |effect: Effect| effect.with_target(Target::Gpu).unwrap();
    [
        effect("", "Rate(300)"),
        effect("budget: Budget(instances: 3),", "Burst(Range(1, 5000))"),
        on_gpu(effect("", "Rate(300)")),
        on_gpu(effect("fixed_step: 0.02,", "Burst(9)")),
    ]
});
const GROUPS: [TickGroup; 2] = [TickGroup::PrePhysics, TickGroup::PostUpdateWork];
const TICKINGS: [Ticking; 4] = [Ticking::Batched, Ticking::Batched, Ticking::Solo, Ticking::Manual];
const SECONDS: f32 = 0.07;

/// What the host has asked for one instance.
#[derive(Clone, Copy)]
struct Model {
    effect: EffectId,
    group: TickGroup,
    auto_release: bool,
}

struct Rig {
    effects: Effects,
    scheduler: Scheduler,
    added: Vec<EffectId>,
    live: BTreeMap<InstanceId, Model>,
    /// Every id so far, live or not.
    ids: Vec<InstanceId>,
    /// How many times `next_phase` has been called.
    phase: usize,
    frame: Option<RunningFrame>,
}

impl Rig {
    /// Takes a frame one phase further. Both groups are in flight together for a while.
    fn next_phase(&mut self) {
        let Self { effects, scheduler, live, .. } = self;
        match self.phase % 6 {
            0 => {
                self.frame = Some(effects.begin_frame(true));
                assert!(live.iter().all(|(&id, model)| effects.group(id) == Some(model.group)));
            }
            phase @ (1 | 2) => _ = effects.prepare(GROUPS[phase - 1], SECONDS),
            phase @ (3 | 4) => {
                effects.job(GROUPS[phase - 3]).run(scheduler);
                effects.finalize(GROUPS[phase - 3]);
            }
            _ => effects.end_frame(self.frame.take().unwrap()),
        }
        self.phase += 1;
    }

    fn call(&mut self, kind: u8, pick: usize, n: usize) {
        let Self { effects, scheduler, added, live, ids, .. } = self;
        let (effect, group, ticking) =
            (added[pick % added.len()], GROUPS[n % 2], TICKINGS[n / 2 % 4]);
        match kind {
            0..8 => {
                let auto_release = n.is_multiple_of(5);
                let desc = InstanceDesc::default()
                    .group(group)
                    .ticking(ticking)
                    .active(!n.is_multiple_of(7));
                let id = effects.spawn(effect, desc.auto_release(auto_release)).unwrap();
                assert!(!ids.contains(&id), "{id:?} has been given out before");
                ids.push(id);
                live.insert(id, Model { effect, group, auto_release });
            }
            8 => effects.reload(effect, &VERSIONS[n % 4]).unwrap(),
            9 if !n.is_multiple_of(3) => {
                effects.set_batch_size(NonZeroUsize::new(1 + n % 5).unwrap())
            }
            9 => match effects.remove(effect) {
                Ok(()) => {
                    live.retain(|_, model| model.effect != effect);
                    added.retain(|&other| other != effect);
                    added.push(effects.add(&VERSIONS[n % 4]).unwrap());
                    assert_eq!(
                        effects.spawn(effect, InstanceDesc::default()),
                        Err(EffectError::StaleEffect)
                    );
                }
                Err(error) => assert_eq!(error, EffectError::InFlight),
            },
            10 => {
                let cull = [Cull::Deactivate, Cull::Kill, Cull::Pause][n % 3];
                let instances = (!n.is_multiple_of(4)).then_some(n as u32 % 4);
                let budget =
                    Budget { instances, cull, resume: !n.is_multiple_of(5), ..Budget::default() };
                effects.set_budget(effect, budget).unwrap();
            }
            11 => effects.write_gpu_steps(&mut Vec::new()),
            _ => {
                // Mostly a recent id, which is likely to be live.
                let Some(&id) = ids.iter().rev().nth(pick % 12) else { return };
                let outcome = match kind {
                    12..15 => effects.release(id),
                    15 => effects.activate(id),
                    16 => effects.restart(id),
                    17 => effects.deactivate(id),
                    18 => effects.clear(id),
                    19 => effects.kill(id),
                    20 => effects.seek(id, n as f32 / 400.0),
                    21 => effects.set_paused(id, n.is_multiple_of(3)),
                    22 => effects.set_transform(id, Transform::from_xyz(n as f64 * 50.0, 0.0, 0.0)),
                    23 => effects.set_array(id, "a", "k", &vec![1.0; n]),
                    24 => effects.set_occlusion_bounds(
                        id,
                        Some(Bounds::from_min_max(Vec3::ZERO, Vec3::ONE)),
                    ),
                    25 | 26 => effects.set_group(id, group),
                    27 | 28 => effects.set_ticking(id, ticking),
                    _ => match effects.advance(scheduler, id, SECONDS) {
                        Err(EffectError::NotManual | EffectError::InFlight) => Ok(()),
                        outcome => outcome,
                    },
                };
                assert_eq!(outcome, live.get(&id).map(drop).ok_or(EffectError::StaleInstance));
                match kind {
                    12..15 => _ = live.remove(&id),
                    25 | 26 => _ = live.entry(id).and_modify(|model| model.group = group),
                    _ => {}
                }
            }
        }
    }

    fn check(&mut self) {
        let Self { effects, live, .. } = self;
        effects.validate();
        // Only an instance that has finished, and was to release itself, may be gone.
        live.retain(|&id, model| {
            !(model.auto_release
                && effects.finished().contains(&id)
                && effects.status(id).is_none())
        });
        assert!(effects.instances().eq(live.keys().copied()));
        assert!(live.iter().all(|(&id, model)| effects.effect_of(id) == Some(model.effect)));
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn random_calls_in_any_phase_keep_every_invariant(
        calls in prop::collection::vec((0..44u8, 0..240usize, 0..240usize), 1..400),
    ) {
        let mut effects = Effects::new();
        effects.set_gpu_emitters(GpuEmitters::OnGpu);
        effects.set_gpu_backlog(NonZeroU32::new(3).unwrap());
        let added = VERSIONS[1..3].iter().map(|effect| effects.add(effect).unwrap()).collect();
        let scheduler = Scheduler::new(0).unwrap();
        let (live, ids) = Default::default();
        let mut rig = Rig { effects, scheduler, added, live, ids, phase: 0, frame: None };
        for (kind, pick, n) in calls {
            if kind < 31 { rig.call(kind, pick, n) } else { rig.next_phase() }
            rig.check();
        }
    }
}

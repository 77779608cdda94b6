//! Effects within a world's frame.

use crate::*;
use framewright::World;
use framewright::effect::{Budget, Cull, Significance};
use framewright::packet::FramePacket;
use framewright::particles::{EffectError, Status};
use framewright::scene::{Material, Mesh, Primitive, PrimitiveId};
use framewright::tick::{Culprit, FrameError, TickDesc, TickGroup};
use framewright_tests::allocations::Meter;

const TRAIL: &str = "spawn: [Distance(1), Rate(4), Lifetime(9)], renderers: [Sprite]";

/// A world with one instance and one primitive. The game state is a log of ages.
struct Stage {
    world: World<Vec<f32>>,
    scheduler: Scheduler,
    effect: EffectId,
    id: InstanceId,
    carrier: PrimitiveId,
}

impl Stage {
    fn new(workers: usize, group: TickGroup) -> Self {
        let mut world = World::new();
        let effect = world
            .effects
            .add(&compile(&effect_text(r#"arrays: {"a": {"x": Float}},"#, TRAIL)))
            .unwrap();
        let id = world.effects.spawn(effect, InstanceDesc::default().group(group)).unwrap();
        let mesh = world.scene.add_mesh(Mesh::cube()).unwrap();
        let cube = Primitive::new(mesh, world.scene.add_material(Material::default()).unwrap());
        let carrier = world.scene.add(cube, at(0.0)).unwrap();
        Self { world, scheduler: Scheduler::new(workers).unwrap(), effect, id, carrier }
    }

    fn frame(&mut self) -> Vec<f32> {
        let mut log = Vec::new();
        self.world.run_frame(&self.scheduler, &mut log, 0.25).unwrap();
        log
    }

    fn xs(&self) -> Vec<f64> {
        let mut xs: Vec<_> =
            self.world.effects.particles(self.id, "e").unwrap().positions().map(|p| p.x).collect();
        xs.sort_by(f64::total_cmp);
        xs
    }
}

#[test]
fn an_instance_ticks_in_its_group_and_once_a_frame_however_it_migrates() {
    let mut stage = Stage::new(2, TickGroup::PrePhysics);
    let id = stage.id;
    let mut groups = [5, 0, 6, 2, 2, 1, 4, 3, 0].map(|n| TickGroup::ALL[n]).into_iter();
    let desc = TickDesc::new("mover").group(TickGroup::PostPhysics);
    stage
        .world
        .add_tick(desc, move |log, tick| {
            log.push(tick.effects.age(id).unwrap());
            tick.effects.set_group(id, groups.next().unwrap()).unwrap();
        })
        .unwrap();
    for frame in 1..=9 {
        let (seen, age) = (stage.frame()[0], frame as f32 * 0.25);
        assert_eq!(stage.world.effects.age(id), Some(age));
        assert_eq!(seen == age, stage.world.effects.group(id).unwrap() < TickGroup::PostPhysics);
    }
}

#[test]
fn an_instance_follows_its_tick_into_a_later_group_and_back() {
    let mut stage = Stage::new(1, TickGroup::PrePhysics);
    let (id, carrier) = (stage.id, stage.carrier);
    stage.world.effects.attach(id, carrier, at(0.0)).unwrap();
    stage.frame();
    // Added after the effects' own ticks, it would run after them but for the prerequisite.
    let desc = TickDesc::new("mover").group(TickGroup::PostPhysics);
    let mover = stage
        .world
        .add_tick(desc, move |_, tick| tick.scene.set_transform(carrier, at(2.0)).unwrap())
        .unwrap();
    stage.world.effects.follow(id, mover).unwrap();
    stage.frame();
    assert_eq!(
        (stage.world.effects.group(id), stage.xs()),
        (Some(TickGroup::PostPhysics), vec![0.0, 1.0, 2.0, 2.0])
    );
    stage.world.ticks.remove_tick(mover).unwrap();
    stage.frame();
    assert_eq!(
        (stage.world.effects.group(id), stage.world.effects.age(id)),
        (Some(TickGroup::PrePhysics), Some(0.75))
    );
}

#[test]
fn an_attached_instance_teleports_with_its_primitive_and_ends_with_it() {
    let mut stage = Stage::new(0, TickGroup::PostUpdateWork);
    stage.world.effects.attach(stage.id, stage.carrier, at(0.5)).unwrap();
    stage.frame();
    stage.world.scene.teleport(stage.carrier, at(100.0)).unwrap();
    stage.frame();
    stage.world.scene.set_transform(stage.carrier, at(102.0)).unwrap();
    stage.frame();
    stage.world.scene.remove(stage.carrier).unwrap();
    stage.frame();
    assert_eq!(stage.xs(), [0.5, 100.5, 101.5, 102.5, 102.5]);
    assert_eq!(stage.world.effects.status(stage.id), Some(Status::Inactive));
}

#[test]
fn calls_on_an_instance_in_flight_wait_for_its_finalize() {
    let hashes = [0, 1, 4].map(|workers| {
        let mut stage = Stage::new(workers, TickGroup::DuringPhysics);
        let (id, effect) = (stage.id, stage.effect);
        let doomed = stage
            .world
            .effects
            .spawn(effect, InstanceDesc::default().group(TickGroup::DuringPhysics))
            .unwrap();
        stage.frame();
        let desc = TickDesc::new("meddler").group(TickGroup::EndPhysics);
        let meddler = stage
            .world
            .add_tick(desc, move |log, tick| {
                let effects = &mut *tick.effects;
                assert_eq!(effects.particles(id, "e").err(), Some(EffectError::InFlight));
                assert_eq!(effects.remove(effect), Err(EffectError::InFlight));
                effects.set_transform(id, at(2.0)).unwrap();
                effects.set_array(id, "a", "x", &[7.0]).unwrap();
                effects.release(doomed).unwrap();
                let heir = effects
                    .spawn(effect, InstanceDesc::default().group(TickGroup::DuringPhysics))
                    .unwrap();
                assert_eq!(
                    [id, doomed, heir].map(|id| effects.status(id)),
                    [Some(Status::Active), None, Some(Status::Pending)]
                );
                let text = effect_text(
                    r#"arrays: {"a": {"x": Float}},"#,
                    &TRAIL.replace("Rate(4)", r#"Rate(4), Point(("a.x[0]", 0, 0))"#),
                );
                effects.reload(effect, &compile(&text)).unwrap();
                log.push(effects.age(id).unwrap());
            })
            .unwrap();
        assert_eq!((stage.frame(), stage.xs()), (vec![0.25], vec![0.0, 0.0]));
        stage.world.ticks.remove_tick(meddler).unwrap();
        stage.frame();
        assert_eq!(stage.xs(), [0.0, 0.0, 8.0, 9.0, 9.0]);
        assert_eq!(
            (stage.world.effects.stats().particles, stage.world.effects.stats().batches),
            (6, 1)
        );
        stage.world.state_hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn the_world_hashes_and_packs_its_particles_without_allocating() {
    let [mut stage, mut other] = [0; 2].map(|_| Stage::new(0, TickGroup::PostPhysics));
    other.world.effects.set_time_scale(other.id, 0.5).unwrap();
    assert_ne!(stage.world.state_hash(), other.world.state_hash());
    let mover = stage.world.add_tick(TickDesc::new("mover"), |_, _| {}).unwrap();
    stage.world.effects.follow(stage.id, mover).unwrap();
    stage.world.effects.attach(stage.id, stage.carrier, at(0.0)).unwrap();
    let mut packet = FramePacket::default();
    let mut play = || {
        for _ in 0..50 {
            stage.frame();
            stage.world.write_packet(&stage.scheduler, &mut packet);
        }
    };
    play();
    assert_eq!(Meter::new().allocations_in(play), 0);
    assert_eq!(packet.particles().groups()[0].records().len(), 36);
}

#[test]
fn a_budget_holds_for_bursts_that_a_tick_spawns() {
    let mut stage = Stage::new(0, TickGroup::PostUpdateWork);
    stage.world.effects.release(stage.id).unwrap();
    let text = effect_text("budget: (instances: 3),", "spawn: [Burst(10)]");
    let impact = stage.world.effects.add(&compile(&text)).unwrap();
    let gun = move |_: &mut Vec<f32>, tick: &mut framewright::WorldTick<'_, Vec<f32>>| {
        (0..50).for_each(|_| _ = tick.effects.spawn(impact, InstanceDesc::default()).unwrap());
    };
    stage.world.add_tick(TickDesc::new("gun"), gun).unwrap();
    stage.frame();
    assert_eq!(stage.world.effects.stats().particles, 30);
    assert_eq!(stage.world.effects.finished().len(), 47);
}

#[test]
fn a_budget_measures_to_where_an_attached_instance_has_jumped() {
    let mut stage = Stage::new(0, TickGroup::PostUpdateWork);
    let near = Budget::default().distance(5.0).instances(1, Significance::Nearest);
    stage.world.effects.set_budget(stage.effect, near.cull(Cull::Kill, false)).unwrap();
    stage.world.effects.attach(stage.id, stage.carrier, at(100.0)).unwrap();
    for x in [0.0, 500.0] {
        stage.world.scene.teleport(stage.carrier, at(x)).unwrap();
        stage.world.effects.set_viewers(&[DVec3::X * (x + 100.0)]).unwrap();
        stage.frame();
    }
    assert_eq!(stage.xs(), [100.0, 600.0]);
}

#[test]
fn effects_run_on_after_the_host_replaces_them_or_its_ticks() {
    let mut stage = Stage::new(0, TickGroup::PostUpdateWork);
    stage.frame();
    stage.world.effects = Effects::new();
    let effect = stage.world.effects.add(&compile(&effect_text("", TRAIL))).unwrap();
    stage.id = stage.world.effects.spawn(effect, InstanceDesc::default()).unwrap();
    stage.frame();
    stage.world.ticks = Default::default();
    stage.frame();
    assert_eq!(stage.world.effects.age(stage.id), Some(0.5));
}

#[test]
fn hosts_ticks_are_never_taken_for_the_worlds_own() {
    // The world has seven, and in new ticks the host's first seven get the same ids.
    for count in [1, 7, 9] {
        let mut stage = Stage::new(0, TickGroup::PostUpdateWork);
        stage.frame();
        stage.world.ticks = Default::default();
        for _ in 0..count {
            stage.world.add_tick(TickDesc::new("effects"), |log, _| log.push(0.0)).unwrap();
        }
        assert_eq!([stage.frame().len(), stage.frame().len()], [count; 2]);
        assert_eq!(stage.world.effects.age(stage.id), Some(0.75));
    }
}

#[test]
fn effects_run_once_a_frame_with_ticks_that_come_back_or_come_from_another_world() {
    let [mut stage, mut other] = [0; 2].map(|_| Stage::new(0, TickGroup::PostUpdateWork));
    // This gives the worlds' own ticks different ids.
    other.world.add_tick(TickDesc::new("effects"), |log, _| log.push(0.0)).unwrap();
    for frame in 1..=4 {
        let mut ran = [&mut stage, &mut other].map(|stage| {
            let calls = stage.frame().len();
            assert_eq!(stage.world.effects.age(stage.id), Some(frame as f32 * 0.25));
            (calls, stage.world.ticks.tick_count())
        });
        ran.sort_unstable();
        assert_eq!(ran, [(0, 7), (1, 8)]);
        std::mem::swap(&mut stage.world.ticks, &mut other.world.ticks);
    }
}

#[test]
fn effects_run_on_after_the_host_removes_the_culprit_of_a_panic() {
    let mut stage = Stage::new(0, TickGroup::PostUpdateWork);
    stage.world.effects.on_finished(|_, _| std::panic::resume_unwind(Box::new("handler")));
    stage.world.effects.kill(stage.id).unwrap();
    let outcome = stage.world.run_frame(&stage.scheduler, &mut Vec::new(), 0.25);
    let Err(FrameError::Panicked { culprit: Some(Culprit::Tick(tick)), .. }) = outcome else {
        panic!("{outcome:?}");
    };
    stage.world.ticks.remove_tick(tick).unwrap();
    stage.world.effects.restart(stage.id).unwrap();
    stage.frame();
    assert_eq!(stage.world.effects.age(stage.id), Some(0.25));
}

#[test]
fn a_finish_is_listed_for_one_frame_also_when_the_last_effect_is_removed() {
    let mut stage = Stage::new(0, TickGroup::PostUpdateWork);
    stage.world.effects.kill(stage.id).unwrap();
    stage.frame();
    assert_eq!(stage.world.effects.finished(), [stage.id]);
    stage.world.effects.remove(stage.effect).unwrap();
    stage.frame();
    assert_eq!(stage.world.effects.finished(), []);
}

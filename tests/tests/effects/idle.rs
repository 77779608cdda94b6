//! Idle instances cost a frame nothing, and are as they should be when they start again.
//!
//! A packet has a group for each batch that frames look at, which is how these tests count the work.

use crate::*;
use framewright::effect::{Budget, Cull};
use framewright::particles::{Status, Ticking};
use framewright::scene::{Material, Mesh, Primitive, PrimitiveId};
use framewright::tick::{FixedRate, TickDesc, TickGroup};
use framewright_tests::allocations::Meter;

const FLASH: &str = "spawn: [Burst(1), Lifetime(0.04)], renderers: [Sprite]";
const FLAME: &str =
    "spawn: [Rate(600), Lifetime(0.1), Sphere(radius: 1, speed: 2)], renderers: [Sprite]";

impl Game {
    /// More idle instances of its effect, each with its index as its seed.
    fn pool(&mut self, count: u32, ticking: Ticking) -> Vec<InstanceId> {
        let effect = self.world.effects.effect_of(self.id).unwrap();
        let desc = InstanceDesc::default().active(false).ticking(ticking);
        (0..count).map(|n| self.world.effects.spawn(effect, desc.seed(n)).unwrap()).collect()
    }

    fn carrier(&mut self) -> PrimitiveId {
        let scene = &mut self.world.scene;
        let mesh = scene.add_mesh(Mesh::cube()).unwrap();
        let cube = Primitive::new(mesh, scene.add_material(Material::default()).unwrap());
        scene.add(cube, at(0.0)).unwrap()
    }

    fn awake_batches(&self) -> usize {
        let mut frame = ParticleFrame::default();
        self.world.effects.write_particles(&self.scheduler, &mut frame);
        frame.groups().len()
    }

    /// Starts an instance, and returns the X of its flash.
    fn flash(&mut self, id: InstanceId) -> Vec<f64> {
        self.world.effects.activate(id).unwrap();
        let particles = self.run(1, DT).world.effects.particles(id, "e").unwrap();
        particles.positions().map(|place| place.x).collect()
    }
}

#[test]
fn frames_leave_out_idle_instances_that_are_attached_follow_a_tick_or_have_a_budget() {
    for ticking in [Ticking::Batched, Ticking::Solo] {
        let mut game = Game::of(&effect_text("budget: (instances: 9),", FLAME));
        let (ids, carrier) = (game.pool(2000, ticking), game.carrier());
        game.world.ticks.set_fixed_rate(Some(FixedRate::hertz(30.0))).unwrap();
        let drive = move |_: &mut (), tick: &mut framewright::WorldTick<()>| {
            tick.scene.set_transform(carrier, at(tick.ticks.time())).unwrap();
        };
        let driver = game.world.add_tick(TickDesc::new("driver").sub_frame(0), drive).unwrap();
        for &id in &ids {
            game.world.effects.attach(id, carrier, at(0.0)).unwrap();
            game.world.effects.follow(id, driver).unwrap();
        }
        assert_eq!(game.run(2, DT).awake_batches(), 1);
        game.world.effects.activate(ids[1999]).unwrap();
        assert_eq!(game.run(9, DT).awake_batches(), 2);
        game.world.effects.deactivate(ids[1999]).unwrap();
        assert_eq!(game.run(15, DT).awake_batches(), 1);
        game.world.effects.kill(game.id).unwrap();
        game.run(1, DT);
        assert_eq!(game.world.effects.finished(), [game.id]);
        assert_eq!((game.awake_batches(), game.run(100, DT).awake_batches()), (1, 0));
    }
}

#[test]
fn a_few_running_instances_among_many_idle_ones_are_gathered_and_play_the_same() {
    let [mut sparse, mut alone] = [0; 2].map(|_| Game::of(&effect_text("", FLAME)));
    let (ids, others) = (sparse.pool(3200, Ticking::Batched), alone.pool(3200, Ticking::Solo));
    for (game, ids) in [(&mut sparse, &ids), (&mut alone, &others)] {
        ids.iter().step_by(40).for_each(|&id| game.world.effects.activate(id).unwrap());
    }
    assert_eq!(sparse.run(1, DT).awake_batches(), 50);
    assert_eq!(sparse.run(79, DT).awake_batches(), 2);
    assert_eq!(hash(&sparse.world.effects), hash(&alone.run(80, DT).world.effects));
}

#[test]
fn a_steady_pool_whose_instances_start_in_scattered_order_allocates_nothing() {
    let meter = Meter::new();
    let mut game =
        Game::of(&effect_text("", "spawn: [Burst(20), Lifetime(0.5)], renderers: [Sprite]"));
    let (ids, mut frame) = (game.pool(1280, Ticking::Batched), ParticleFrame::default());
    let Game { world, scheduler, .. } = &mut game;
    let mut round = || {
        for n in 0..ids.len() {
            world.effects.activate(ids[n * 67 % ids.len()]).unwrap();
            world.run_frame(scheduler, &mut (), DT).unwrap();
            world.effects.write_particles(scheduler, &mut frame);
        }
    };
    (0..3).for_each(|_| round());
    assert_eq!(meter.allocations_in(round), 0);
}

#[test]
fn an_idle_instance_starts_where_its_primitive_is_or_was_last_seen() {
    type Case = (fn(&mut World, InstanceId, PrimitiveId), f64);
    let cases: [Case; 5] = [
        (|_, _, _| {}, 21.0),
        (|world, _, carrier| world.scene.remove(carrier).unwrap(), 11.0),
        (|world, id, _| world.effects.detach(id).unwrap(), 11.0),
        (
            |world, id, carrier| {
                world.effects.detach(id).unwrap();
                world.scene.remove(carrier).unwrap();
            },
            11.0,
        ),
        (
            |world, id, _| {
                world.effects.detach(id).unwrap();
                world.effects.set_transform(id, at(1.0)).unwrap();
            },
            1.0,
        ),
    ];
    for (number, (change, x)) in cases.into_iter().enumerate() {
        let mut game = Game::of(&effect_text("", FLASH));
        let (ids, carrier) = (game.pool(3, Ticking::Batched), game.carrier());
        ids.iter().for_each(|&id| game.world.effects.attach(id, carrier, at(1.0)).unwrap());
        game.run(9, DT).world.scene.set_transform(carrier, at(10.0)).unwrap();
        change(&mut game.run(2, DT).world, ids[1], carrier);
        game.run(1, DT).world.scene.set_transform(carrier, at(20.0)).ok();
        assert_eq!(game.run(1, DT).flash(ids[1]), [x], "case {number}");
        assert_eq!(game.world.effects.status(ids[1]), Some(Status::Active));
    }
}

#[test]
fn an_idle_manual_instance_is_at_its_primitive_when_the_host_advances_it() {
    let mut game = Game::of(&effect_text("", FLASH));
    let (id, carrier) = (game.pool(1, Ticking::Manual)[0], game.carrier());
    game.world.effects.attach(id, carrier, at(0.0)).unwrap();
    game.run(3, DT).world.scene.set_transform(carrier, at(7.0)).unwrap();
    let Game { world: World { effects, .. }, scheduler, .. } = game.run(1, DT);
    effects.activate(id).unwrap();
    effects.advance(scheduler, id, DT).unwrap();
    assert!(effects.particles(id, "e").unwrap().positions().eq([DVec3::X * 7.0]));
}

#[test]
fn an_instance_that_its_budget_has_killed_is_carried_back_into_range() {
    let mut game = Game::of(&effect_text("", FLAME));
    let (id, carrier) = (game.id, game.carrier());
    let effects = &mut game.world.effects;
    let mut budget = Budget::default();
    (budget.distance, budget.cull, budget.resume) = (Some(50.0), Cull::Kill, true);
    effects.set_budget(effects.effect_of(id).unwrap(), budget).unwrap();
    effects.set_viewers(&[DVec3::X * 100.0]).unwrap();
    effects.attach(id, carrier, at(0.0)).unwrap();
    assert_eq!(game.run(120, DT).world.effects.status(id), Some(Status::Complete));
    game.world.scene.set_transform(carrier, at(90.0)).unwrap();
    assert_eq!(game.run(2, DT).world.effects.status(id), Some(Status::Active));
}

#[test]
fn an_idle_follower_is_in_its_ticks_group_when_that_tick_starts_it() {
    let mut game = Game::of(&effect_text("", FLASH));
    let id = game.pool(200, Ticking::Batched)[199];
    game.world.effects.set_group(id, TickGroup::PrePhysics).unwrap();
    let fire = move |_: &mut (), tick: &mut framewright::WorldTick<()>| {
        if tick.ticks.time() > 4.5 * f64::from(DT) {
            tick.effects.activate(id).unwrap();
        }
    };
    let gun = game.world.add_tick(TickDesc::new("gun"), fire).unwrap();
    game.world.effects.follow(id, gun).unwrap();
    game.run(2, DT).world.ticks.set_group(gun, TickGroup::PostPhysics).unwrap();
    let effects = &game.run(3, DT).world.effects;
    assert_eq!((effects.group(id), effects.age(id)), (Some(TickGroup::PostPhysics), Some(DT)));
}

#[test]
fn an_idle_instance_plays_where_its_primitive_last_was_however_they_part() {
    for calls in [
        "activate detach",
        "detach activate",
        "activate detach remove",
        "activate remove frame frame frame frame frame frame activate",
        "activate kill detach frame activate",
    ] {
        let mut game = Game::of(&effect_text("", FLASH));
        let (id, carrier) = (game.pool(1, Ticking::Batched)[0], game.carrier());
        game.world.effects.attach(id, carrier, at(0.0)).unwrap();
        game.run(3, DT).world.scene.set_transform(carrier, at(7.0)).unwrap();
        game.run(1, DT);
        for call in calls.split(' ') {
            match call {
                "activate" => game.world.effects.activate(id).unwrap(),
                "detach" => game.world.effects.detach(id).unwrap(),
                "kill" => game.world.effects.kill(id).unwrap(),
                "remove" => game.world.scene.remove(carrier).unwrap(),
                _ => _ = game.run(1, DT),
            }
        }
        let particles = game.run(1, DT).world.effects.particles(id, "e").unwrap();
        assert!(particles.positions().eq([DVec3::X * 7.0]), "after {calls}");
    }
}

#[test]
fn the_bounds_of_a_paused_local_instance_follow_it_in_a_batch_that_takes_no_step() {
    let mut rig = Rig::of(&effect_text("", "space: Local, spawn: [Burst(1), Lifetime(9)]"));
    rig.step(DT);
    rig.effects.set_paused(rig.id, true).unwrap();
    rig.effects.teleport(rig.id, at(100.0)).unwrap();
    rig.step(DT);
    assert_eq!(rig.effects.bounds(rig.id).unwrap().center.x, 100.0);
}

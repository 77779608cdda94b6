use framewright::effect::{Effect, Input, LoadError, Module, Stacks, Target, Type, Value};
use framewright::fx::{Fx, FxDesc, FxError, FxId, FxState, Parent, SubtypeDesc};
use framewright::glam::{DVec3, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{Blend, FramePacket, RendererKind, SequenceError};
use framewright::particles::{
    Column, ComponentHost, ComponentParticle, Components, EffectError, EffectId, InstanceDesc,
    InstanceId, Status,
};
use framewright::scene::{Material, Mesh, Primitive, PrimitiveId, Scene, SceneError, View};
use framewright::tick::{
    FixedRate, Prepared, TickDesc, TickError, TickGroup, TickId, Ticks, TimerDesc,
};
use framewright::{StateHasher, World};

use super::{Outcome, is_error, is_send, is_send_and_sync};

#[test]
fn types_cross_threads() {
    is_send_and_sync::<(Effect, FramePacket, Mesh, Material, Transform, StateHasher)>();
    is_send_and_sync::<(PrimitiveId, TickId, EffectId, InstanceId, FxId)>();
    is_send::<(Scene, Fx)>();
    is_error::<LoadError>();
    is_error::<EffectError>();
    is_error::<FxError>();
    is_error::<SceneError>();
    is_error::<SequenceError>();
    is_error::<TickError>();
}

#[test]
fn ticks_run_by_group_and_prerequisite() -> Outcome {
    let (mut ticks, scheduler) = (Ticks::<Vec<&str>>::new(), Scheduler::new(1)?);
    let late = TickDesc::new("camera").group(TickGroup::PostUpdateWork);
    let camera = ticks.add_tick(late, |log, _| log.push("camera"))?;
    let hud = ticks.add_tick(TickDesc::new("hud").after(camera), |log, _| log.push("hud"))?;
    ticks.add_concurrent_tick(
        TickDesc::new("physics").group(TickGroup::StartPhysics).end_group(TickGroup::EndPhysics),
        "idle",
        |_, _, _| Prepared::Run,
        |state, _| *state = "physics",
        |state, log, _| log.push(*state),
    )?;
    ticks.add_tick(TickDesc::new("input"), |log, _| log.push("input"))?;

    let mut log = Vec::new();
    let report = ticks.run_frame(&scheduler, &mut log, 0.125)?;
    assert_eq!((report.dt, &log[..]), (0.125, &["input", "physics", "camera", "hud"][..]));
    assert!(matches!(ticks.add_prerequisite(camera, hud), Err(TickError::Cycle { .. })));
    assert_eq!(TickId::from_bits(hud.to_bits()), hud);
    Ok(())
}

#[test]
fn timers_and_fixed_steps_follow_game_time() -> Outcome {
    let (mut ticks, scheduler) = (Ticks::<[u32; 2]>::new(), Scheduler::new(0)?);
    ticks.set_fixed_rate(Some(FixedRate::hertz(4.0).sub_frames(2)))?;
    ticks.add_tick(TickDesc::new("step").sub_frame(1), |[steps, _], _| *steps += 1)?;
    let timer = ticks.add_timer(TimerDesc::looping(0.5), |[_, rings], _| *rings += 1)?;
    let mut counts = [0; 2];
    for _ in 0..10 {
        ticks.run_frame(&scheduler, &mut counts, 0.125)?;
    }
    assert_eq!((counts, ticks.time(), ticks.frame_count()), ([5, 2], 1.25, 10));
    ticks.clear_timer(timer)?;
    assert!(matches!(ticks.clear_timer(timer), Err(TickError::StaleTimer(_))));
    Ok(())
}

#[test]
fn packets_carry_only_what_changed() -> Outcome {
    let (mut scene, scheduler) = (Scene::default(), Scheduler::new(0)?);
    let cube =
        Primitive::new(scene.add_mesh(Mesh::cube())?, scene.add_material(Material::default())?);
    let ids =
        (0..100).map(|_| scene.add(cube, Transform::IDENTITY)).collect::<Result<Vec<_>, _>>()?;
    let view =
        scene.add_view(View::perspective(1.0, 1.0, 0.1, 50.0).looking(DVec3::Z, DVec3::ZERO))?;
    let teams = scene.add_stream::<u32>();
    let [mut first, mut second, mut third] = [(); 3].map(|()| FramePacket::default());
    scene.write_packet(&scheduler, &mut first);
    assert!(first.sequence().is_complete() && first.views()[0].id == view);
    assert_eq!(first.transforms().records().len(), 100);

    let moved = Transform::from_xyz(1e9, 0.0, 2.0);
    scene.set_transforms(&scheduler, &ids[3..5], &[moved; 2])?;
    *scene.record_mut(teams, ids[9])? = 6;
    scene.write_packet(&scheduler, &mut second);
    assert_eq!(second.stream(teams).map(|it| it.records()), Some(&[6][..]));
    scene.teleport(ids[50], moved)?;
    scene.write_packet(&scheduler, &mut third);
    second.merge(&mut third)?;
    assert_eq!((second.transforms().records().len(), scene.transform(ids[4])), (3, Some(moved)));

    scene.remove(ids[4])?;
    assert!(matches!(scene.set_transform(ids[4], moved), Err(SceneError::Stale(_))));
    assert_eq!((scene.len(), scene.add(cube, moved)?.index()), (99, 4));
    Ok(())
}

#[test]
fn built_effect_reads_its_channel_and_reaches_the_packet() -> Outcome {
    let from_hits = Module::new("FromChannel").with("channel", "hits");
    let sparks = Stacks::emitter("sparks")
        .attribute("heat", 2.0)
        .spawn(from_hits)
        .spawn(Module::new("Lifetime").with("seconds", Input::range(8.0, 9.0)))
        .renderer(Module::new("Sprite").with("blend", Input::word("Additive")));
    let builder = Effect::builder().parameter("wind", 0.5);
    let builder = builder.channel("hits", &[("position", Type::Position)]).emitter(sparks);
    let effect = Effect::from_ron(&builder.to_ron())?;
    assert!(effect.parameters().eq([("wind", Value::Float(0.5))]));
    assert!(effect.with_target(Target::Gpu)?.emitters().eq([("sparks", Target::Gpu)]));
    assert!(Effect::from_ron("Effect(version: 1, emitters: [").is_err());

    let (mut world, scheduler) = (World::new(), Scheduler::new(1)?);
    let id = world.effects.add(&builder.build()?)?;
    let instance = world.effects.spawn(id, InstanceDesc::default().seed(1))?;
    world.effects.set_parameter(instance, "wind", 1.0)?;
    assert!(world.effects.set_parameter(instance, "rain", 1.0).is_err());
    world.effects.write_channel("hits", &[Column::new("position", &[DVec3::X; 3])])?;
    world.run_frame(&scheduler, &mut (), 0.125)?;
    assert_eq!(world.effects.status(instance), Some(Status::Active));
    assert!(
        world.effects.particles(instance, "sparks")?.values("heat")?.eq([Value::Float(2.0); 3])
    );

    let mut packet = FramePacket::default();
    world.write_packet(&scheduler, &mut packet);
    let group = &packet.particles().groups()[0];
    assert_eq!((group.emitter(), group.records().len()), ((id, 0), 3));
    let kind = &group.renderers()[0].kind;
    assert!(
        matches!(kind, RendererKind::Sprite { surface, .. } if surface.blend == Blend::Additive)
    );

    world.effects.release(instance)?;
    assert!(matches!(world.effects.restart(instance), Err(EffectError::StaleInstance)));
    Ok(())
}

#[test]
fn host_gets_an_object_for_each_particle() -> Outcome {
    #[derive(Default)]
    struct Sounds {
        playing: Vec<String>,
    }

    impl ComponentHost for Sounds {
        type Object = String;

        fn make(&mut self, name: &str) -> String {
            name.into()
        }

        fn update(&mut self, object: &mut String, particle: &ComponentParticle<'_>) {
            self.playing.extend(particle.is_new.then(|| object.clone()));
        }

        fn release(&mut self, _: &mut String) {
            self.playing.pop();
        }
    }

    let effect = Effect::from_ron(
        r#"Effect(version: 1, emitters: [Emitter(name: "a", spawn: [Burst(5), Lifetime(9)],
            renderers: [Component(name: "hum", limit: 2)])])"#,
    )?;
    let (mut world, scheduler, mut packet) =
        (World::new(), Scheduler::new(0)?, FramePacket::default());
    let (mut components, mut sounds) = (Components::default(), Sounds::default());
    let id = world.effects.add(&effect)?;
    let instance = world.effects.spawn(id, InstanceDesc::at(Transform::IDENTITY))?;
    for playing in [&["hum"; 2][..], &[]] {
        world.run_frame(&scheduler, &mut (), 0.125)?;
        world.write_packet(&scheduler, &mut packet);
        components.sync(packet.particles(), &mut sounds);
        assert_eq!(sounds.playing, playing);
        world.effects.kill(instance)?;
    }
    Ok(())
}

#[test]
fn world_with_fx_has_one_hash_at_any_worker_count() -> Outcome {
    let effect = Effect::from_ron(
        r#"Effect(version: 1, arrays: {"units": Fx}, emitters: [Emitter(name: "a",
            spawn: [ForEach("units"), Burst(1), Lifetime(9)], update: [Follow])])"#,
    )?;
    let play = |workers| -> Outcome<u64> {
        let (mut world, scheduler, mut height) =
            (World::<f64>::new(), Scheduler::new(workers)?, 0.0);
        let lift = world.scene.add(Primitive::default(), Transform::IDENTITY)?;
        world.add_tick(TickDesc::new("lift"), move |height, tick| {
            *height += f64::from(tick.dt);
            tick.scene.set_transform(lift, Transform::from_xyz(0.0, *height, 0.0)).unwrap();
        })?;
        let id = world.effects.add(&effect)?;
        world.fx.define(&mut world.effects, 3, SubtypeDesc::new(id))?;
        let state = FxState::on(Parent::at(DVec3::X).velocity(Vec3::Z), Vec3::Y);
        let first = world.fx.activate(FxDesc::attached(10, 3, state))?;
        world.fx.activate(FxDesc::attached(11, 3, state))?;
        for _ in 0..4 {
            world.fx.update_all(&scheduler, |_, it| *it = state)?;
            world.run_frame(&scheduler, &mut height, 0.125)?;
        }
        assert_eq!(world.scene.transform(lift), Some(Transform::from_xyz(0.0, 0.5, 0.0)));
        assert_eq!((world.fx.stats().slots, world.effects.stats().particles), (2, 2));
        assert_eq!(world.fx.binding(first).map(|it| it.slot), Some(0));
        world.fx.release(first)?;
        assert!(matches!(world.fx.release(first), Err(FxError::Stale)));
        Ok(world.state_hash())
    };
    assert_eq!(play(0)?, play(2)?);
    Ok(())
}

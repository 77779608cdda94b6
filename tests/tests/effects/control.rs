//! Hiding, tints and layers as packets carry them, user data, and calls on many instances.

use super::*;
use framewright::glam::{Quat, Vec4};
use framewright::particles::{ComponentHost, ComponentParticle, Components, EffectError, Status};
use framewright::tick::{TickDesc, TickGroup};
use proptest::prelude::*;

/// Two emitters, of which `b` follows the births of `a`. Their particles' size is a parameter.
fn pair(order: [usize; 2]) -> String {
    let emitters = [("a", "Rate(120)"), ("b", r#"OnBirth("a")"#)].map(|(name, spawn)| {
        format!(
            r#"Emitter(name: "{name}", spawn: [{spawn}, Size("user.number")], report: [Birth],
                renderers: [Ribbon(attributes: ["size"])])"#
        )
    });
    let emitters = order.map(|n| &*emitters[n]).join(",");
    format!(r#"Effect(version: 1, parameters: {{"number": 0}}, emitters: [{emitters}])"#)
}

#[derive(Clone, Copy, Debug)]
enum Call {
    Visible(bool),
    EmitterVisible(usize, bool),
    Tint(u8),
    Layers(u32),
    Data(u64),
    Restart,
    Replace,
    Pause(bool),
    Reload,
}

#[derive(Clone, Copy, Default)]
struct Model {
    is_hidden: bool,
    hidden_emitters: [bool; 2],
    tint: Option<Vec4>,
    layers: Option<u32>,
    data: u64,
}

fn calls() -> impl Strategy<Value = Call> {
    prop_oneof![
        any::<bool>().prop_map(Call::Visible),
        (0..2usize, any::<bool>()).prop_map(|(n, is)| Call::EmitterVisible(n, is)),
        (0..3u8).prop_map(Call::Tint),
        prop_oneof![0..4u32, Just(u32::MAX)].prop_map(Call::Layers),
        prop_oneof![Just(0), any::<u64>()].prop_map(Call::Data),
        Just(Call::Restart),
        Just(Call::Replace),
        any::<bool>().prop_map(Call::Pause),
        Just(Call::Reload),
    ]
}

proptest! {
    #![proptest_config(cases(16))]

    /// The second set of effects gets only the calls that are simulated. Many frames have no call, so
    /// that records are packed ahead.
    #[test]
    fn packets_and_events_follow_the_settings_and_the_hash_does_not(
        frames in prop::collection::vec(prop::option::of((0..3usize, calls())), 30),
    ) {
        let versions = [[0, 1], [1, 0]].map(|order| (order, compile(&pair(order))));
        let (mut both, scheduler) = ([Effects::new(), Effects::new()], Scheduler::new(0).unwrap());
        let [effect, _] = both.each_mut().map(|it| it.add(&versions[0].1).unwrap());
        let spawn = |both: &mut [Effects; 2], n: usize| both.each_mut().map(|it| {
            let id = it.spawn(effect, InstanceDesc::default()).unwrap();
            it.set_parameter(id, "number", n as f32).unwrap();
            id
        })[0];
        let mut ids = [0, 1, 2].map(|n| spawn(&mut both, n));
        let (mut models, mut version, mut frame) = ([Model::default(); 3], 0, ParticleFrame::default());
        for call in frames {
            if let Some((n, call)) = call {
                let (id, model) = (ids[n], &mut models[n]);
                match call {
                    Call::Visible(is) => (model.is_hidden, ()) = (!is, both[0].set_visible(id, is)?),
                    Call::EmitterVisible(emitter, is) => {
                        both[0].set_emitter_visible(id, ["a", "b"][emitter], is)?;
                        model.hidden_emitters[emitter] = !is;
                    }
                    Call::Tint(red) => both[0].set_tint(id, *model.tint.insert(Vec4::ONE.with_x(red.into())))?,
                    Call::Layers(layers) => both[0].set_layers(id, *model.layers.insert(layers))?,
                    Call::Data(data) => (model.data, ()) = (data, both[0].set_user_data(id, data)?),
                    Call::Restart => both.iter_mut().try_for_each(|it| it.restart(id))?,
                    Call::Pause(is) => both.iter_mut().try_for_each(|it| it.set_paused(id, is))?,
                    Call::Replace => {
                        both.iter_mut().try_for_each(|it| it.release(id))?;
                        (ids[n], *model) = (spawn(&mut both, n), Model::default());
                    }
                    Call::Reload => {
                        version = 1 - version;
                        both.iter_mut().try_for_each(|it| it.reload(effect, &versions[version].1))?;
                    }
                }
            }
            both.iter_mut().try_for_each(|it| it.step(&scheduler, DT))?;
            let effects = &both[0];
            effects.validate();
            prop_assert_eq!(hash(effects), hash(&both[1]));

            effects.write_particles(&scheduler, &mut frame);
            for (n, (&id, model)) in ids.iter().zip(&models).enumerate() {
                for (group, emitter) in frame.groups().iter().zip(versions[version].0) {
                    let is_shown = !(model.is_hidden || model.hidden_emitters[emitter]);
                    let alive = effects.particles(id, ["a", "b"][emitter])?.len();
                    let span = group.spans().iter().find(|it| it.instance == id);
                    prop_assert_eq!(span.map_or(0, |it| it.particles.len()), if is_shown { alive } else { 0 });
                    let Some(span) = span else { continue };
                    prop_assert_eq!(span.tint, model.tint.unwrap_or(Vec4::ONE));
                    prop_assert_eq!(span.layers, model.layers.unwrap_or(u32::MAX));
                    for record in span.particles.clone() {
                        let exported = f32::from_bits(group.attribute("size", 0).unwrap()[record]);
                        prop_assert_eq!([group.records()[record].size, exported], [n as f32; 2]);
                    }
                }
                prop_assert_eq!(effects.user_data(id), Some(model.data));
                prop_assert!(effects.events().iter().all(|it| it.instance != id || it.user_data == model.data));
            }
        }
    }
}

#[derive(Default)]
struct Objects(Vec<(Vec4, u32)>, usize);

impl ComponentHost for Objects {
    type Object = ();

    fn make(&mut self, _: &str) {}

    fn update(&mut self, (): &mut (), particle: &ComponentParticle<'_>) {
        self.0.push((particle.color, particle.layers));
    }

    fn release(&mut self, (): &mut ()) {
        self.1 += 1;
    }
}

#[test]
fn lights_and_components_take_the_tint_and_the_layers_and_vanish_when_hidden() {
    let mut rig = Rig::new(
        r#"spawn: [Burst(1), Color((2, 2, 2))], renderers: [Light(layers: 3), Component(name: "hum", layers: 12)]"#,
    );
    let (mut frame, mut components, mut objects) =
        (ParticleFrame::default(), Components::default(), Objects::default());
    rig.step(DT);
    rig.effects.set_tint(rig.id, Vec4::new(1.0, 0.0, 3.0, 0.5)).unwrap();
    rig.effects.set_layers(rig.id, 6).unwrap();
    for is_visible in [true, false] {
        rig.effects.set_visible(rig.id, is_visible).unwrap();
        rig.effects.write_particles(&rig.scheduler, &mut frame);
        components.sync(&frame, &mut objects);
        let lights = Vec::from_iter(frame.lights().map(|it| (it.color, it.layers)));
        assert_eq!(lights, Vec::from_iter(is_visible.then_some((Vec3::new(1.0, 0.0, 3.0), 2))));
    }
    assert_eq!((objects.0, objects.1), (vec![(Vec4::new(2.0, 0.0, 6.0, 0.5), 4)], 1));
}

#[test]
fn bad_settings_are_refused_and_change_nothing() {
    let Rig { mut effects, id, .. } = Rig::new("spawn: [Burst(1)]");
    for part in [-1.0, 1e5, f32::NAN] {
        assert!(matches!(effects.set_tint(id, Vec4::splat(part)), Err(EffectError::OutOfRange(_))));
    }
    assert!(matches!(
        effects.set_emitter_visible(id, "f", false),
        Err(EffectError::UnknownName(_))
    ));
    assert_eq!((effects.is_visible(id), effects.tint(id)), (Some(true), Some(Vec4::ONE)));
    effects.release(id).unwrap();
    assert_eq!(
        [effects.set_layers(id, 1), effects.set_user_data(id, 1)],
        [const { Err(EffectError::StaleInstance) }; 2]
    );
    assert_eq!((effects.layers(id), effects.user_data(id)), (None, None));
    effects.validate();
}

#[test]
fn completion_has_the_user_data_of_an_instance_that_has_released_itself() {
    let mut rig = Rig::new("spawn: [Burst(1), Lifetime(0.1)]");
    let later = InstanceDesc::default().group(TickGroup::PostUpdateWork).auto_release(true);
    let ids = [
        rig.spawn(later.group(TickGroup::PrePhysics)),
        rig.id,
        rig.spawn(later.user_data(u64::MAX)),
    ];
    rig.step(0.2);
    assert_eq!((rig.effects.finished(), rig.effects.user_data(ids[2])), (&ids[..], None));
    assert!(rig.effects.finished_user_data().eq([0, 0, u64::MAX]));

    rig.effects.restart(rig.id).unwrap();
    assert!(rig.step(0.2).effects.finished_user_data().eq([0]));

    // The first data of a frame may come after its first completion.
    let (last, _) = (rig.id, rig.spawn(later.group(TickGroup::PrePhysics)));
    rig.effects.restart(last).unwrap();
    rig.effects.on_finished(move |effects, _| effects.set_user_data(last, 7).unwrap());
    assert!(rig.step(0.2).effects.finished_user_data().eq([0, 7]));
}

#[test]
fn moving_many_is_moving_each_and_a_bad_entry_moves_none() {
    let [mut bulk, mut single] =
        [(); 2].map(|()| Rig::new("spawn: [Distance(0.1), InheritVelocity]"));
    let ids = [&mut bulk, &mut single]
        .map(|rig| [rig.spawn(InstanceDesc::default()), rig.step(DT).id])[0];
    let places = [at(1.0), Transform::new(DVec3::Y, Quat::from_rotation_x(1.0), Vec3::splat(2.0))];
    for (ids, places, words) in [
        (&[ids[0], InstanceId::from_bits(0)][..], &places[..], "entry 1: no such effect instance"),
        (&ids, &[places[0], at(f64::NAN)], "entry 1: `transform` must be finite"),
        (&ids, &places[..1], "there must be one transform for each instance"),
    ] {
        assert_eq!(bulk.effects.set_transforms(ids, places).unwrap_err().to_string(), words);
        assert_eq!(hash(&bulk.effects), hash(&single.effects));
    }
    bulk.effects.set_transforms(&ids, &places).unwrap();
    ids.into_iter().zip(places).for_each(|(id, it)| single.effects.set_transform(id, it).unwrap());
    assert_eq!(hash(&bulk.step(DT).effects), hash(&single.step(DT).effects));
    assert_eq!(bulk.effects.stats().particles, 20);
}

#[test]
fn all_of_one_effect_are_stopped_even_in_flight() {
    let text = effect_text("", "spawn: [Rate(60)]");
    let mut game = Game::of(&text);
    let (effects, group) = (&mut game.world.effects, TickGroup::PrePhysics);
    let effect = effects.add(&compile(&text)).unwrap();
    let ids = [group, TickGroup::PostUpdateWork]
        .map(|it| effects.spawn(effect, InstanceDesc::default().group(it)).unwrap());
    game.run(2, DT);
    let stop = game.world.add_tick(TickDesc::new("stop").group(group), move |_, tick| {
        assert_eq!(tick.effects.particles(ids[0], "e").err(), Some(EffectError::InFlight));
        assert_eq!(tick.effects.instances_of(effect), Ok(ids.to_vec()));
        tick.effects.deactivate_all(effect).unwrap();
    });
    stop.unwrap();
    let other = game.id;
    let effects = &mut game.run(1, DT).world.effects;
    assert_eq!(ids.map(|id| effects.status(id)), [Some(Status::Inactive); 2]);
    effects.kill_all(effect).unwrap();
    assert_eq!(ids.map(|id| effects.status(id)), [Some(Status::Complete); 2]);
    assert_eq!(effects.status(other), Some(Status::Active));
    effects.remove(effect).unwrap();
    assert_eq!(effects.kill_all(effect), Err(EffectError::StaleEffect));
}

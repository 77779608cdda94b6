//! Sizes at which anything quadratic would never end.

use crate::*;
use framewright::effect::Type;
use framewright::fx::{FxDesc, FxState, SubtypeDesc};
use framewright::particles::Ticking;
use framewright::scene::{Material, Mesh, Primitive};
use framewright::tick::TickDesc;

fn spark() -> Effect {
    compile(&effect_text("", "spawn: [Burst(1)]"))
}

#[test]
fn many_effects_are_removed_from_among_many_instances() {
    let (mut effects, spark) = (Effects::new(), spark());
    let kinds = Vec::from_iter((0..20_000).map(|_| effects.add(&spark).unwrap()));
    for &kind in kinds.iter().chain(std::iter::repeat_n(&kinds[0], 500_000)) {
        effects.spawn(kind, InstanceDesc::default().active(false)).unwrap();
    }
    kinds.iter().rev().for_each(|&kind| effects.remove(kind).unwrap());
    assert_eq!((effects.instances().count(), effects.stats().batches), (0, 0));
}

#[test]
fn many_channels_are_declared_and_written_row_by_row() {
    let mut rig = Rig::with(
        r#"channels: {"c": {"x": Float}},"#,
        r#"capacity: 200000, spawn: [FromChannel("c")]"#,
    );
    let names = Vec::from_iter((0..200_000).map(|n| format!("channel {n}")));
    for name in &names {
        rig.effects.declare_channel(name, &[("x", Type::Float)]).unwrap();
    }
    for name in names.iter().flat_map(|name| [name, "c"]) {
        rig.effects.write_channel(name, &[Column::new("x", &[1.0])]).unwrap();
    }
    assert_eq!(rig.step(DT).count(), 200_000);
}

/// Looking at every instance in every frame would take ten billion steps.
#[test]
fn frames_do_not_pay_for_idle_instances() {
    let Game { mut world, scheduler, id } =
        Game::of(&effect_text("budget: (instances: 9),", "spawn: [Rate(1)]"));
    let mesh = world.scene.add_mesh(Mesh::cube()).unwrap();
    let cube = Primitive::new(mesh, world.scene.add_material(Material::default()).unwrap());
    let (effect, desc) =
        (world.effects.effect_of(id).unwrap(), InstanceDesc::default().active(false));
    let ids = Vec::from_iter((0..200_000).map(|_| world.effects.spawn(effect, desc).unwrap()));
    let tick = world.add_tick(TickDesc::new("owner"), |(), _| {}).unwrap();
    for &id in ids.iter().rev() {
        world.effects.attach(id, world.scene.add(cube, at(0.0)).unwrap(), at(0.0)).unwrap();
        world.effects.follow(id, tick).unwrap();
    }
    for _ in 0..50_000 {
        world.run_frame(&scheduler, &mut (), DT).unwrap();
        assert_eq!(world.effects.stats().running, 1);
    }
}

#[test]
fn many_manual_instances_are_advanced_and_released() {
    let mut rig = Rig::new("spawn: [Burst(1)]");
    let ids = Vec::from_iter(
        (0..50_000).map(|_| rig.spawn(InstanceDesc::default().ticking(Ticking::Manual))),
    );
    ids.iter().for_each(|&id| rig.effects.advance(&rig.scheduler, id, DT).unwrap());
    assert_eq!(rig.effects.stats().particles, 50_000);
    rig.effects.remove(rig.effect).unwrap();
}

#[test]
fn bursts_are_delivered_to_many_batches_in_many_passes_of_one_frame() {
    const SUBTYPES: u16 = 10_000;
    let text = effect_text(r#"channels: {"shots": Bursts},"#, r#"spawn: [FromChannel("shots")]"#);
    let (mut world, scheduler) = (World::<()>::new(), Scheduler::new(0).unwrap());
    let effect = world.effects.add(&compile(&text)).unwrap();
    for subtype in 0..SUBTYPES {
        world.fx.define(&mut world.effects, subtype, SubtypeDesc::new(effect).slots(4)).unwrap();
    }
    for step in 0..8 {
        for subtype in 0..SUBTYPES {
            world
                .fx
                .activate(FxDesc::burst(subtype.into(), subtype, FxState::at(DVec3::ZERO)))
                .unwrap();
        }
        let step = framewright::fx::FxStep::new(step, DT);
        world.fx.process(&scheduler, &mut world.effects, step).unwrap();
    }
    world.effects.step(&scheduler, DT).unwrap();
    assert_eq!(world.effects.stats().particles, 8 * usize::from(SUBTYPES));
}

#[test]
fn one_unique_id_is_used_again_and_again_in_one_step_of_a_large_crowd() {
    let text = effect_text(r#"arrays: {"units": Fx},"#, r#"spawn: [ForEach("units"), Rate(1)]"#);
    let World { mut fx, mut effects, .. } = World::<()>::new();
    let effect = effects.add(&compile(&text)).unwrap();
    fx.define(&mut effects, 0, SubtypeDesc::new(effect)).unwrap();
    let desc = |unique_id| FxDesc::attached(unique_id, 0, FxState::at(DVec3::ZERO));
    (1..460_000).for_each(|unique_id| _ = fx.activate(desc(unique_id)).unwrap());
    for _ in 0..400_000 {
        let id = fx.activate(desc(0)).unwrap();
        assert_eq!((fx.find(0), fx.release(id), fx.find(0)), (Some(id), Ok(()), None));
    }
}

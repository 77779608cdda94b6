//! A host that gives an effect all that it can ask for, and plays it.

use framewright::World;
use framewright::effect::{AssetKind, Effect, Target, Value};
use framewright::fx::{FxDesc, FxState, SubtypeDesc};
use framewright::glam::{DVec3, Quat, Vec2, Vec3, Vec4};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{FramePacket, ParticleGeometry};
use framewright::particles::{Column, Effects, HeightField, Hit, InstanceDesc, InstanceId};
use framewright::scene::{Mesh, View};

use crate::document::AstNode;

/// Plays it, and then reloads it for the GPU, which writes its shaders. `tree` is its file.
pub(crate) fn play(effect: &Effect, tree: &AstNode) {
    let (mut world, mut packet) = (World::new(), FramePacket::default());
    let scheduler = Scheduler::new(0).expect("it has no threads");
    let view = View::perspective(1.0, 1.0, 0.1, 100.0).placed(DVec3::Z * 9.0, Quat::IDENTITY);
    world.scene.add_view(view).expect("the view is sound");
    give_surfaces(&mut world.effects, effect);
    let Ok(id) = world.effects.add(effect) else { return };
    let instance = world.effects.spawn(id, InstanceDesc::default()).expect("the effect is there");
    if world.fx.define(&mut world.effects, 0, SubtypeDesc::new(id)).is_ok() {
        let state = FxState::at(DVec3::ONE);
        // It may play one kind of FX only.
        _ = [FxDesc::attached(1, 0, state), FxDesc::burst(2, 0, state)]
            .map(|it| world.fx.activate(it));
    }
    for (frame, seconds) in [0.02, 0.15, 0.0, 0.4, 0.05].into_iter().enumerate() {
        let along = frame as f64;
        let turn = Quat::from_rotation_z(0.3 * along as f32);
        let moved = Transform::new(DVec3::X * along, turn, Vec3::ONE);
        world.effects.set_transform(instance, moved).expect("the instance is there");
        fill_tables(&mut world.effects, instance, tree, along);
        if frame == 4 {
            let on_gpu =
                effect.with_target(Target::Gpu).expect("what compiles, compiles for the GPU");
            world.effects.reload(id, &on_gpu).expect("its channels are the same");
            world.effects.shaders(id).expect("the effect is there");
        }
        world.run_frame(&scheduler, &mut (), seconds).expect("nothing panics");
        #[cfg(fuzzing)]
        world.effects.validate();
        world.write_packet(&scheduler, &mut packet);
        for record in packet.particles().groups().iter().flat_map(|group| group.records()) {
            assert!(record.position.is_finite(), "{record:?}");
        }
        if frame == 3 {
            let mut geometry = ParticleGeometry::default();
            packet.expand_particles(&view, &[], &mut geometry).expect("the view is sound");
            assert!(geometry.indices().iter().all(|&it| (it as usize) < geometry.vertices().len()));
        }
    }
}

fn give_surfaces(effects: &mut Effects, effect: &Effect) {
    let ground =
        HeightField::new(&[0.0, 0.5, -0.5, 0.1], 2, Vec2::splat(8.0), DVec3::new(-4.0, 0.0, -4.0));
    for asset in effect.assets() {
        match asset.kind {
            AssetKind::Mesh => {
                effects.set_surface_mesh(&asset.name, &Mesh::cube()).expect("a cube has a surface")
            }
            AssetKind::HeightField => effects.set_height_field(&asset.name, ground.as_ref().ok()),
            _ => {}
        }
    }
    effects.set_collision_query(|from, to| {
        (from.y >= 0.0 && to.y < 0.0).then(|| Hit::new((from.y / (from.y - to.y)) as f32, Vec3::Y))
    });
}

/// Gives each array and channel two rows, which move `along`.
fn fill_tables(effects: &mut Effects, instance: InstanceId, tree: &AstNode, along: f64) {
    let (_, fields) = tree.group("an effect").expect("it has compiled");
    for field in fields.iter().filter(|it| matches!(&*it.label, "arrays" | "channels")) {
        for table in field.value.map().unwrap_or_default() {
            let columns = table.value.map().unwrap_or_default();
            let rows = Vec::from_iter(columns.iter().map(|it| {
                (it.name, [along, 1.0 - along].map(|x| value(it.value.group_name(), x)))
            }));
            // A table of FX has no columns of its own, and may refuse this.
            if field.label == "channels" {
                let columns = Vec::from_iter(rows.iter().map(|it| Column::new(it.0, &it.1)));
                _ = effects.write_channel(table.name, &columns);
                continue;
            }
            for (column, values) in rows {
                effects.set_array(instance, table.name, column, &values).expect("it is declared");
            }
        }
    }
}

fn value(ty: Option<&str>, x: f64) -> Value {
    match ty {
        Some("Position") => DVec3::splat(x).into(),
        Some("Vec2") => Vec2::splat(x as f32).into(),
        Some("Vec3") => Vec3::splat(x as f32).into(),
        Some("Vec4") => Vec4::splat(x as f32).into(),
        Some("Bool") => (x > 0.0).into(),
        Some("Int") => (x as u32).into(),
        _ => (x as f32).into(),
    }
}

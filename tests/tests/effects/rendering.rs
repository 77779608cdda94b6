//! Bounds, and the particles that go into a packet.

use crate::*;
use framewright::glam::{Quat, Vec4};
use framewright::math::Bounds;
use framewright::packet::{Blend, Facing, ParticleFrame, RendererKind, Sort};

fn pack(rig: &Rig) -> ParticleFrame {
    let mut frame = ParticleFrame::default();
    rig.effects.write_particles(&Scheduler::new(2).unwrap(), &mut frame);
    frame
}

#[test]
fn bounds_are_the_union_of_the_emitters_with_their_sizes_and_a_margin() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, bounds: Margin(0.5), emitters: [
            (name: "e", capacity: 9000, spawn: [Rate(9000), Lifetime(Range(0, 0.9)), Sphere(1, 3), Size(0)]),
            (name: "far", spawn: [Burst(1), Lifetime(9), Point((50, 0, 0)), Size(1.41421356)])])"#,
    );
    assert_eq!(rig.effects.bounds(rig.id), None);
    for _ in 0..12 {
        let points = rig.step(0.1).positions();
        let min = points.iter().fold(DVec3::new(49.0, -1.0, -1.0), |min, &point| min.min(point));
        let max = points.iter().fold(DVec3::new(51.0, 1.0, 1.0), |max, &point| max.max(point));
        let bounds = rig.effects.bounds(rig.id).unwrap();
        assert_near(bounds.min(), min - 0.5, 1e-4);
        assert_near(bounds.max(), max + 0.5, 1e-4);
    }
}

#[test]
fn bounds_hold_every_stretched_sprite_from_its_birth_and_shrink_as_it_slows() {
    for space in ["World", "Local"] {
        let mut rig = Rig::new(&format!(
            "space: {space}, capacity: 9000, spawn: [Burst(5000), Rate(40), Lifetime(Range(0.3, 9)), Sphere(0.1, Range(0, 9)), Size(0)],
             update: [Drag(3)], renderers: [Sprite(stretch: 9), Sprite(facing: Velocity, stretch: 2)]"
        ));
        rig.id = rig.spawn(InstanceDesc::at(at(7.0).scaled(Vec3::splat(3.0))));
        for _ in 0..12 {
            let points = rig.step(0.1).positions();
            let speed =
                |value| if let Value::Vec3(it) = value { f64::from(it.length()) } else { panic!() };
            let fastest = rig.values("velocity").into_iter().map(speed).fold(0.0, f64::max);
            let half_length = fastest * if space == "Local" { 3.0 } else { 1.0 };
            let bounds = rig.effects.bounds(rig.id).unwrap();
            assert_near(
                bounds.min(),
                points.iter().fold(DVec3::MAX, |a, &b| a.min(b)) - half_length,
                1e-3,
            );
            assert_near(
                bounds.max(),
                points.iter().fold(DVec3::MIN, |a, &b| a.max(b)) + half_length,
                1e-3,
            );
        }
    }
}

#[test]
fn flipbook_that_plays_once_rests_on_a_whole_frame_wherever_it_starts() {
    for (fields, last) in [
        ("frames: 1", 0.0),
        ("frames: 7", 6.0),
        ("frames: 4.5", 4.0),
        ("frames: 4, start: 0.7", 3.0),
        ("frames: 4, start: 2.3", 1.0),
    ] {
        let mut rig =
            Rig::new(&format!("spawn: [Burst(1), Lifetime(1)], update: [Flipbook({fields})]"));
        assert_eq!(rig.step(0.95).floats("frame"), [last], "{fields}");
        assert_eq!(rig.step(0.049).floats("frame"), [last], "{fields}");
    }
}

#[test]
fn sprite_knows_how_many_frames_its_flipbook_plays() {
    for (update, played) in [
        ("", 8),
        ("Flipbook(6)", 6),
        (r#"Set("frame", 1), Flipbook(fps: 2, frames: 5.0)"#, 5),
        ("Flipbook(99)", 8),
        (r#"Flipbook("2 + id")"#, 8),
        (r#"Flipbook(2), Set("frame", "frame + 4")"#, 8),
    ] {
        let mut rig = Rig::new(&format!(
            "spawn: [Burst(1)], update: [{update}], renderers: [Sprite(flipbook: (4, 2))]"
        ));
        let kind = pack(rig.step(DT)).groups()[0].renderers()[0].kind.clone();
        assert!(
            matches!(kind, RendererKind::Sprite { frames, .. } if frames == played),
            "{update}: {kind:?}"
        );
    }
}

#[test]
fn bounds_stay_with_the_smoke_when_its_emitter_leaves() {
    let mut rig = Rig::new("spawn: [Burst(5), Size(0)], renderers: [Sprite]");
    rig.step(DT).place(at(5000.0)).step(DT);
    assert_near(pack(&rig).groups()[0].spans()[0].bounds.center, DVec3::ZERO, 1e-3);
}

#[test]
fn fixed_bounds_and_occlusion_bounds_follow_the_instance() {
    let mut rig =
        Rig::with("bounds: Fixed((0, 0, 0), (2, 4, 6)),", "spawn: [Burst(1)], renderers: [Sprite]");
    rig.effects
        .set_occlusion_bounds(rig.id, Some(Bounds::from_min_max(Vec3::ZERO, Vec3::ONE)))
        .unwrap();
    rig.place(at(10.0)).step(DT);
    assert_near(rig.effects.bounds(rig.id).unwrap().max(), [12.0, 4.0, 6.0], 0.0);
    assert_near(pack(&rig).groups()[0].spans()[0].occlusion_bounds.max(), [11.0, 1.0, 1.0], 0.0);
}

#[test]
fn the_packet_holds_every_particle_also_of_instances_that_do_not_tick() {
    for space in ["World", "Local"] {
        let mut rig = Rig::new(&format!(
            r#"space: {space}, capacity: 20000, attributes: {{"key": 0}},
               spawn: [Burst(15001), Lifetime(Range(0, 0.1)), Box(2), Size(Range(1, 2)), Color(Range(0, (1, 90, 1, 1))),
                   Rotation(-90), Set("frame", 2.5), Set("key", "id * 2")],
               renderers: [Sprite(sort: Key("key"), facing: Velocity)]"#
        ));
        rig.id = rig.spawn(InstanceDesc::at(
            at(7.0).rotated(Quat::from_rotation_x(1.0)).scaled(Vec3::splat(3.0)),
        ));
        rig.run(2, DT);
        rig.effects.set_paused(rig.id, true).unwrap();
        let frame = pack(rig.step(DT));
        let (group, particles) = (&frame.groups()[0], rig.effects.particles(rig.id, "e").unwrap());
        let span = group.spans().iter().find(|span| span.instance == rig.id).unwrap();
        assert_eq!(
            (group.records().len(), span.particles.len()),
            (rig.effects.stats().particles, particles.len())
        );

        let values = particles.values("size").unwrap().zip(particles.values("color").unwrap());
        for ((index, position), values) in
            span.particles.clone().zip(particles.positions()).zip(values)
        {
            let (record, (Value::Float(size), Value::Vec4(color))) =
                (group.records()[index], values)
            else {
                panic!()
            };
            assert_eq!(span.transform.transform_point(record.position), position);
            assert!(
                (record.size * span.transform.linear.x_axis.length() - size * 3.0).abs() < 1e-5
            );
            assert!(
                (record.unpack_color() - color)
                    .abs()
                    .cmple(color / 2000.0 + Vec4::splat(1e-4))
                    .all()
            );
            assert_eq!((record.rotation, record.frame), (0xc000, 160));
            assert_eq!(
                f32::from_bits(group.attribute("key", 0).unwrap()[index]),
                record.id as f32 * 2.0
            );
            assert_eq!(group.attribute("velocity", 2).unwrap()[index], 0);
        }
    }
}

#[test]
fn every_renderer_and_setting_reaches_the_packet_in_draw_order() {
    let mut rig = Rig::new(
        r#"attributes: {"turn": (0, 0, 0, 1), "strand": Int(0)}, spawn: [Burst(1)], renderers: [
            Component(name: "decal", limit: 3, order: 4, attributes: ["lifetime"]),
            Light(radius: 5, intensity: 2, order: 3),
            Ribbon(split: "strand", tile: 2, facing: Plane((0, 2, 0)), blend: Additive, order: 2),
            Mesh(mesh: "rock", material: "stone", orientation: "turn", order: 1, layers: 0x6),
            Sprite(facing: Axis((1, 0, 0)), texture: "puff", flipbook: (4, 2), blend_frames: true, blend: Premultiplied, soft: 0.5, sort: Distance),
        ]"#,
    );
    let frame = pack(rig.step(DT));
    let [sprite, mesh, ribbon, light, component] = frame.groups()[0].renderers() else { panic!() };
    assert!(
        matches!(&sprite.kind, RendererKind::Sprite { surface, facing: Facing::Axis(Vec3::X), flipbook: [4, 2], blend_frames: true, .. }
        if (surface.blend, surface.texture.as_deref(), surface.soft, &surface.sort) == (Blend::Premultiplied, Some("puff"), 0.5, &Sort::Distance))
    );
    assert!(
        mesh.layers == 6
            && matches!(&mesh.kind, RendererKind::Mesh { mesh, surface, orientation: Some(_), material: Some(_), .. }
        if mesh == "rock" && surface.blend == Blend::Opaque)
    );
    assert!(
        matches!(&ribbon.kind, RendererKind::Ribbon { surface, facing: Facing::Plane(Vec3::Y), split: Some(_), tile: Some(2.0), .. }
        if surface.sort == Sort::Unsorted)
    );
    assert!(matches!(light.kind, RendererKind::Light { radius: 5.0, intensity: 2.0, .. }));
    assert!(
        matches!(&component.kind, RendererKind::Component { name, limit: 3, .. } if name == "decal")
    );
    assert!(
        ["turn", "strand", "age", "identity", "lifetime"]
            .iter()
            .all(|name| frame.groups()[0].attribute(name, 0).is_some())
    );
}

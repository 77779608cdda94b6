//! A crowd's particles are culled in parts.

use framewright::packet::{FramePacket, ParticleGeometry, ParticleGroup, ParticlePart};
use framewright::scene::View;
use std::collections::BTreeMap;

use super::*;

const UNITS: u64 = 8000;

/// Units that stand 10 m apart, on a square of 900 m, in slots that say nothing of their places. One
/// is parked far away.
fn field(renderer: &str, workers: usize) -> Crowd {
    let fields = format!(
        r#"capacity: 50000, attributes: {{"mark": (0, 0, 0)}}, renderers: [{renderer}],
        spawn: [ForEach("units"), Rate(30), Lifetime(0.14), Velocity((0, 9, 0)), Size(2)], update: [Set("mark", "position")]"#
    );
    let mut crowd = Crowd::of(&effect_text(r#"arrays: {"units": Fx},"#, &fields), workers, |it| it);
    for unit in 0..UNITS {
        let cell = unit * 3571 % UNITS;
        let place = DVec3::new((cell % 90) as f64, 0.0, (cell / 90) as f64) * 10.0;
        crowd.attach(unit, FxState::at(if unit == 17 { DVec3::splat(1e7) } else { place }));
    }
    crowd.steps(4);
    crowd
}

/// It looks down on 50 m by 50 m.
fn camera() -> View {
    let above = DVec3::new(280.0, 100.0, 500.0);
    View::orthographic(50.0, 50.0, 0.1, 200.0)
        .placed(above, Quat::from_rotation_x(-90f32.to_radians()))
}

fn written(crowd: &Crowd, is_culled: bool) -> ParticleFrame {
    let (mut frame, effects) = (ParticleFrame::default(), &crowd.world.effects);
    match is_culled {
        true => {
            effects.write_visible_particles(&crowd.scheduler, &[camera().frustum()], &mut frame)
        }
        false => effects.write_particles(&crowd.scheduler, &mut frame),
    }
    frame
}

fn parts_of(group: &ParticleGroup) -> Vec<ParticlePart> {
    group.spans().iter().flat_map(|span| group.parts(span)).collect()
}

/// The ids in the parts that the camera sees. Every record is checked against its part and its attributes.
fn seen(group: &ParticleGroup) -> Vec<u32> {
    let (mut ids, mut end) = (Vec::new(), 0);
    let [span] = group.spans() else { panic!("an instance has one span") };
    for part in group.parts(span) {
        assert_eq!(std::mem::replace(&mut end, part.particles.end), part.particles.start);
        for n in part.particles.clone() {
            let record = group.records()[n];
            let position = span.transform.transform_point(record.position);
            let room = part.bounds.half_extent - (position - part.bounds.center).abs();
            assert!(
                room.min_element() > 0.99 || part.bounds.half_extent.x > 1e6,
                "{record:?} in {part:?}"
            );
            let mark = [0, 2].map(|part| f32::from_bits(group.attribute("mark", part).unwrap()[n]));
            assert_eq!(mark, [record.position.x, record.position.z]);
        }
        if camera().frustum().sees(&part.bounds, f32::INFINITY) {
            ids.extend(group.records()[part.particles.clone()].iter().map(|record| record.id));
        }
    }
    assert_eq!(span.particles, 0..end);
    ids
}

#[test]
fn a_view_of_a_corner_of_a_crowd_sees_few_of_its_parts_and_all_that_is_in_view() {
    for renderer in [r#"Sprite(attributes: ["mark"])"#, r#"Ribbon(attributes: ["mark"])"#] {
        let crowd = field(renderer, 0);
        let [all, culled] = [false, true].map(|is_culled| written(&crowd, is_culled));
        let ([all], [culled]) = (all.groups(), culled.groups()) else { panic!() };
        let mut ids = Vec::from_iter(all.records().iter().map(|record| record.id));
        ids.sort_unstable();
        ids.dedup();
        assert_eq!([ids.len(), all.records().len()], [crowd.positions("e").len(); 2]);

        let seen = [all, culled].map(seen);
        assert_eq!((&seen[0], culled.records().len()), (&seen[1], seen[1].len()));
        assert!(seen[0].len() < ids.len() / 12, "{} of {}", seen[0].len(), ids.len());
        let is_near = |it: &&ParticleRecord| {
            (it.position - Vec3::new(280.0, 0.0, 500.0)).abs().max_element() < 25.0
        };
        let near = Vec::from_iter(all.records().iter().filter(is_near));
        assert!(near.len() > 80 && near.iter().all(|record| seen[0].contains(&record.id)));
    }
}

#[test]
fn only_the_parts_in_view_are_expanded_into_triangles() {
    let (mut crowd, mut packet) =
        (field(r#"Sprite(attributes: ["mark"])"#, 0), FramePacket::default());
    crowd.world.write_packet(&crowd.scheduler, &mut packet);
    let mut geometry = ParticleGeometry::default();
    packet.expand_particles(&camera(), &[], &mut geometry).unwrap();
    let group = &packet.particles().groups()[0];
    assert_eq!((geometry.draws().len(), geometry.vertices().len()), (1, 4 * seen(group).len()));
    assert!(geometry.vertices().len() < group.records().len());
}

#[test]
fn a_ribbon_is_never_divided_between_parts() {
    let mut crowd = field("Ribbon", 0);
    crowd.world.fx.update_all(&crowd.scheduler, |_, state| state.position.x += 90.0).unwrap();
    let frame = written(crowd.steps(2), false);
    let (group, mut parts) = (&frame.groups()[0], BTreeMap::new());
    for (number, part) in parts_of(group).into_iter().enumerate() {
        for strip in &group.attribute("index", 0).unwrap()[part.particles] {
            assert_eq!(*parts.entry(strip).or_insert(number), number);
        }
    }
    assert!(parts_of(group).len() > 32 && parts.len() == UNITS as usize);
}

#[test]
fn parts_are_the_same_with_workers_and_when_packed_ahead() {
    let [mut alone, mut helped] = [0, 3].map(|workers| field("Sprite", workers));
    let mut ahead = ParticleFrame::default();
    for _ in 0..4 {
        let Crowd { world, scheduler, .. } = helped.frames(1);
        world.effects.write_particles(scheduler, &mut ahead);
    }
    let fresh = written(alone.frames(4), false);
    let (ahead, fresh) = (&ahead.groups()[0], &fresh.groups()[0]);
    assert!(parts_of(ahead) == parts_of(fresh) && ahead.records() == fresh.records());
}

#[test]
fn a_crowd_of_components_stays_in_one_piece_since_they_matter_out_of_view() {
    let frame = written(&field(r#"Sprite, Component(name: "sound", limit: 4)"#, 0), true);
    assert_eq!(parts_of(&frame.groups()[0]).len(), 1);
}

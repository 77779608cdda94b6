//! Attributes that follow from a particle's age are not stored, and no reader can tell.

use super::*;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

const OVER_LIFE: [&str; 8] = [
    // These come to nothing, so what they assign never changes after birth.
    r#"Size("if(age < 0 && false, 0.1, size * 1)")"#,
    r#"Color("color")"#,
    "ColorOverLife(Gradient([(0, (1, 2, 3, 1)), (0.4, 0.5), (1, 0)]))",
    "SizeOverLife(Curve([(0, 1), (0.5, 3), (1, 0)]))",
    "Flipbook(frames: 16)",
    r#"RotationOverLife("life * 90")"#,
    r#"Set("glow", "sin(age * 9 + id)")"#,
    "Gravity, CollidePlane(point: (0, -0.05, 0))",
];

/// An emitter that another one reads stores every attribute, so it is the model of one that does not.
fn effect(is_stored: bool, settings: &str, spawn: &str, update: &str) -> String {
    let reader = if is_stored { r#"ForEach("emitters.e")"# } else { "Size(1)" };
    format!(
        r#"Effect(version: 1, {settings} emitters: [
            (name: "e", capacity: 9000, attributes: {{"glow": 0}}, spawn: [Sphere(1), {spawn}], update: [{update}],
                renderers: [Sprite(attributes: ["glow"])]),
            (name: "ash", spawn: [OnDeath("e"), Color("source.color"), Size("source.size + source.glow")]),
            (name: "reader", enabled: false, spawn: [{reader}, Burst(1)]),
        ])"#
    )
}

/// All that the host can read of the particles.
fn readings(rig: &Rig) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut frame = ParticleFrame::default();
    rig.effects.write_particles(&rig.scheduler, &mut frame);
    let group = &frame.groups()[0];
    let names = ["color", "size", "rotation", "frame", "glow"];
    let values = ["e", "ash"].map(|it| {
        names[..if it == "e" { 5 } else { 2 }]
            .iter()
            .map(|name| rig.values_of(it, name))
            .collect::<Vec<_>>()
    });
    (
        values,
        group.records().to_vec(),
        group.attribute("glow", 0).map(<[_]>::to_vec),
        group.spans().to_vec(),
    )
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn every_reader_sees_what_a_stored_attribute_would_hold(
        modules in [subsequence(&OVER_LIFE, 1..=6), subsequence(&OVER_LIFE, 0..=6)],
        initial in select(&["Size(2)", "Size(Range(1, 2)), Color(Between(0.2, 1))"]),
        rate in select(&[100, 4000, 60_000]),
        settings in select(&["", "fixed_step: 0.04,"]),
    ) {
        let spawn = format!("Rate({rate}), Lifetime(Range(0.05, 0.15)), {initial}");
        let text = |is_stored, version: usize| effect(is_stored, settings, &spawn, &modules[version].join(", "));
        let mut rigs = [false, true].map(|is_stored| Rig::of(&text(is_stored, 0)));
        for rig in &mut rigs {
            rig.spawn(InstanceDesc::at(at(5.0)));
        }
        for frame in 0..9 {
            for (rig, is_stored) in rigs.iter_mut().zip([false, true]) {
                match frame {
                    4 => rig.effects.set_paused(rig.id, true).unwrap(),
                    7 => rig.effects.set_paused(rig.id, false).unwrap(),
                    _ => {}
                }
                rig.step(0.03);
                if frame == 4 {
                    rig.effects.reload(rig.effect, &compile(&text(is_stored, 1))).unwrap();
                }
            }
            prop_assert!(readings(&rigs[0]) == readings(&rigs[1]), "frame {frame} differs");
        }
    }
}

#[test]
fn bounds_allow_for_a_derived_size() {
    for rate in [100, 100_000] {
        let mut rig = Rig::of(&format!(
            r#"Effect(version: 1, emitters: [(name: "e", capacity: 100000, spawn: [Rate({rate}), Lifetime(Range(0.5, 0.6))],
                update: [SizeOverLife(Curve([(0, 1), (1, 2)]))], renderers: [Sprite])])"#
        ));
        rig.run(40, 0.02);
        let top = rig.effects.bounds(rig.id).unwrap().max().y;
        assert!((1.35..1.42).contains(&top), "{top} at a rate of {rate}");
    }
}

#[test]
fn a_blended_size_that_never_changes_is_measured() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, fixed_step: 0.02, emitters: [(name: "e", spawn: [Burst(5), Size(Range(2, 2.001))],
            update: [Size("size")], renderers: [Sprite])])"#,
    );
    rig.run(3, 0.03);
    assert!((rig.effects.bounds(rig.id).unwrap().max().y - 2f64.sqrt()).abs() < 0.01);
}

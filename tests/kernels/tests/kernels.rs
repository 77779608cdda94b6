//! Generated kernels give the interpreter's bits, and are used only for the programs that they came from.

#![forbid(unsafe_code)]

use framewright::StateHasher;
use framewright::effect::Effect;
use framewright::glam::{DVec3, Quat, Vec2, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{ParticleFrame, ParticleRecord};
use framewright::particles::{EffectId, Effects, HeightField, Hit, InstanceDesc, Kernels};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::hash::Hasher;

const TEXTS: &[&str] = include!(concat!(env!("OUT_DIR"), "/effects.rs"));
const KERNELS: Kernels = include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

fn effects_with(text: &str, kernels: Option<Kernels>) -> (Effects, EffectId) {
    let mut effects = Effects::new();
    kernels.into_iter().for_each(|kernels| effects.add_kernels(kernels));
    effects.set_collision_query(|from, to| {
        (from.y >= -0.3 && to.y < -0.3)
            .then(|| Hit::new(((from.y + 0.3) / (from.y - to.y)) as f32, Vec3::Y))
    });
    let ground = HeightField::new(&[3.0, 2.5, 2.9, 3.1], 2, Vec2::splat(6.0), DVec3::splat(-3.0));
    effects.set_height_field("ground", &ground.unwrap());
    let effect = effects.add(&Effect::from_ron(text).unwrap()).unwrap();
    (effects, effect)
}

/// A frame's seconds, the instance that the host changes in it, and by how much.
type Frame = (f32, usize, f32);

/// A hash of the state and the bounds, and the records, after each frame.
fn play(
    (mut effects, effect): (Effects, EffectId),
    seed: u32,
    frames: &[Frame],
) -> Vec<(u64, Vec<ParticleRecord>)> {
    let (scheduler, mut packet) = (Scheduler::new(0).unwrap(), ParticleFrame::default());
    let ids =
        [0, 1, 2].map(|n| effects.spawn(effect, InstanceDesc::default().seed(seed ^ n)).unwrap());
    let step = |&(seconds, instance, amount): &Frame| {
        let (id, x) = (ids[instance], f64::from(amount));
        effects
            .set_transform(
                id,
                Transform::from_xyz(x, 0.0, 0.0).rotated(Quat::from_rotation_z(amount)),
            )
            .unwrap();
        effects.set_parameter(id, "k", amount).unwrap();
        effects.set_paused(id, amount > 1.5).unwrap();
        // Only one of the effects has the array.
        effects
            .set_array(id, "marks", "position", &[DVec3::X * x, DVec3::Z][..1 + instance % 2])
            .ok();
        effects.step(&scheduler, seconds).unwrap();
        effects.write_particles(&scheduler, &mut packet);
        let mut hasher = StateHasher::new();
        effects.hash_into(&mut hasher);
        hasher.write(format!("{:?}", ids.map(|id| effects.bounds(id))).as_bytes());
        (
            hasher.finish(),
            packet.groups().iter().flat_map(|group| group.records()).copied().collect(),
        )
    };
    frames.iter().map(step).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 70,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn kernels_give_the_bits_of_the_interpreter(
        text in prop::sample::select(TEXTS),
        bits in prop::sample::select(&[256, 512]),
        seed: u32,
        frames in prop::collection::vec((0.002..0.08f32, 0..3usize, -2.0..2.0f32), 4..12),
    ) {
        let (mut compiled, effect) = effects_with(text, Some(KERNELS));
        compiled.limit_simd(bits);
        prop_assert!(compiled.uses_kernels(effect).unwrap(), "this test needs AVX2 on x86");
        let (ours, expected) = (play((compiled, effect), seed, &frames), play(effects_with(text, None), seed, &frames));
        prop_assert!(ours == expected);
    }
}

#[test]
fn the_effects_have_every_kind_of_statement() {
    let source = include_str!(concat!(env!("OUT_DIR"), "/kernels.rs"));
    let kinds = [
        "noise(",
        "curl(",
        ".load(",
        ".rows(",
        ".find(",
        ".trace(",
        ".trace_heights(",
        ".instance(",
        ".set_register(",
        "if empty",
    ];
    assert_eq!(kinds.into_iter().find(|kind| !source.contains(kind)), None);
}

#[test]
fn an_edited_effect_is_interpreted_until_it_is_changed_back() {
    let (original, edited) = (TEXTS[0], &*TEXTS[0].replace("position * 3", "position * 4"));
    let (mut effects, effect) = effects_with(original, Some(KERNELS));
    for (text, uses_kernels) in [(edited, false), (original, true), (edited, false)] {
        effects.reload(effect, &Effect::from_ron(text).unwrap()).unwrap();
        assert_eq!(effects.uses_kernels(effect).unwrap(), uses_kernels);
    }
    let frames = [(0.03, 1, 0.5); 5];
    let played = play((effects, effect), 1, &frames);
    assert!(played == play(effects_with(edited, None), 1, &frames));
    assert!(played != play(effects_with(original, None), 1, &frames));
}

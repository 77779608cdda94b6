//! Files that a release accepted play the same in every later one.
//!
//! The copies here are never edited. A hash covers what a host can read of the particles, and not
//! how they are stored, so it changes only with a wrong result that is being corrected.
//! `settings.txt` holds what the files say about drawing.

mod settings;

use crate::*;
use framewright::World;
use framewright::fx::{FxDesc, FxState, Parent, SubtypeDesc};
use framewright::glam::Vec2;
use framewright::packet::ParticleFrame;
use framewright::particles::{GpuEmitters, HeightField, Hit};
use framewright::scene::Mesh;
use settings::Renderers;

const VERSION_1: &[(&str, u64)] = &[
    ("exhaust", 0xf98c_9e8e_b790_8933),
    ("fire", 0xf108_dc44_8152_f47b),
    ("fireworks", 0xf435_23a4_5a87_ba5d),
    ("fountain", 0x990b_3f35_fa11_266c),
    ("impacts", 0xefd6_f374_8830_96e2),
    ("renderers", 0x0539_c10e_e5fa_2ddd),
    ("smoke", 0x61fa_15f0_f2a1_328a),
    ("sparks", 0x3a48_ecf5_6d75_66fd),
    ("trail", 0x6e6e_225c_ca56_1e43),
    ("burning_mesh", 0xd509_f02e_39eb_153d),
    ("dissolve", 0x9744_70fd_b47d_6e42),
    ("explosion", 0x8875_f0e6_ad90_1e88),
    ("hail", 0x79c0_a610_36d1_f163),
    ("heat_haze", 0x690f_56df_2a01_5a10),
    ("lightning", 0x8640_937d_5c21_76e8),
    ("muzzle_flash", 0x0448_4bd0_17d6_135e),
    ("portal", 0x5eff_879c_527f_2cab),
    ("rain", 0x75c7_2f42_9fdd_4b33),
    ("shockwave", 0x16fc_2543_1e26_4881),
    ("sword_trail", 0xdc87_6d01_13fa_9cd3),
    ("tornado", 0xfd37_4abc_2a0b_2a3b),
];

/// Plays an effect on the move for three seconds, and feeds it whatever it declares.
fn play(effect: &Effect) -> (u64, Renderers) {
    let (mut world, scheduler) = (World::new(), Scheduler::new(0).unwrap());
    world.effects.set_gpu_emitters(GpuEmitters::OnCpu);
    world.effects.set_collision_query(|from, to| {
        (from.y >= 0.0 && to.y < 0.0).then(|| Hit::new((from.y / (from.y - to.y)) as f32, Vec3::Y))
    });
    let cube = world.scene.add_mesh(Mesh::cube()).unwrap();
    world.scene.name_mesh("knot", cube).unwrap();
    let ground =
        HeightField::new(&[0.0, 0.0, 0.5, 0.0], 2, Vec2::splat(20.0), DVec3::new(-5.0, 0.0, -9.0));
    world.effects.set_height_field("terrain", &ground.unwrap());
    let id = world.effects.add(effect).unwrap();
    let instance = world.effects.spawn(id, InstanceDesc::default().seed(7)).unwrap();
    _ = world.fx.define(&mut world.effects, 0, SubtypeDesc::new(id));
    let unit = |x| FxState::on(Parent::at(DVec3::X * x).velocity(Vec3::X * 3.0), Vec3::Y);
    _ = world.fx.activate(FxDesc::attached(0, 0, unit(0.0)));

    let (mut hasher, mut seen) = (StateHasher::new(), 0);
    let (mut packed, mut renderers) = (ParticleFrame::default(), Renderers::default());
    for frame in 1..=180 {
        let x = frame as f64 / 20.0;
        world.effects.set_transform(instance, at(x)).unwrap();
        world.fx.update_all(&scheduler, |_, state| *state = unit(x)).unwrap();
        if frame % 25 == 0 {
            _ = world.fx.activate(FxDesc::burst(frame, 0, unit(x)));
            _ = world.effects.write_channel(
                "hits",
                &[
                    Column::new("position", &[DVec3::new(x, 0.1, 0.0)]),
                    Column::new("normal", &[Vec3::Y]),
                    Column::new("power", &[4.0]),
                ],
            );
        }
        world.run_frame(&scheduler, &mut (), DT).unwrap();
        world.effects.write_particles(&scheduler, &mut packed);
        renderers.learn_from(&packed);
        if frame % 30 == 0 {
            seen += hash_particles(&world.effects, effect, &mut hasher);
        }
    }
    assert!(seen > 0);
    (hasher.finish(), renderers)
}

/// Adds each emitter's particles in the order of their ids, and returns how many there are.
fn hash_particles(effects: &Effects, effect: &Effect, hasher: &mut StateHasher) -> usize {
    let mut count = 0;
    for (instance, (emitter, _)) in
        effects.instances().flat_map(|id| effect.emitters().map(move |it| (id, it)))
    {
        let particles = effects.particles(instance, emitter).unwrap();
        let mut rows = vec![Vec::new(); particles.len()];
        for name in
            ["id", "position", "velocity", "age", "lifetime", "color", "size", "rotation", "frame"]
        {
            for (row, value) in rows.iter_mut().zip(particles.values(name).unwrap()) {
                match value {
                    Value::Int(word) => row.push(word),
                    Value::Float(number) => row.push(number.to_bits()),
                    Value::Vec3(vector) => row.extend(vector.to_array().map(f32::to_bits)),
                    Value::Vec4(vector) => row.extend(vector.to_array().map(f32::to_bits)),
                    other => panic!("{name} is {other:?}"),
                }
            }
        }
        rows.sort();
        hasher.write_pod(&rows.concat());
        count += rows.len();
    }
    count
}

#[test]
fn files_of_version_1_play_as_they_did_when_they_were_frozen() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/effects/frozen/version_1");
    let (mut found, mut settings) = (Vec::new(), Vec::new());
    for &(name, _) in VERSION_1 {
        let effect = Effect::load(format!("{folder}/{name}.ron")).unwrap();
        let (hash, renderers) = play(&effect);
        found.push((name, hash));
        settings.extend(renderers.describe(name, &effect));
    }
    let frozen = include_str!("version_1/settings.txt");
    for (n, (frozen, found)) in frozen.lines().zip(&settings).enumerate() {
        assert_eq!(found, frozen, "line {} of settings.txt", n + 1);
    }
    assert_eq!(settings.len(), frozen.lines().count());
    assert_eq!(found, VERSION_1, "{found:#x?}");
}

#[test]
fn every_shipped_effect_has_a_frozen_copy() {
    for (name, _) in shipped() {
        assert!(VERSION_1.iter().any(|frozen| frozen.0 == name), "{name}");
    }
}

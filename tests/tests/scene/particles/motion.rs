//! Pictures of effects whose instances jump, change their scale or are mirrored, on both targets.

use framewright::effect::Target;
use framewright::glam::Vec3;
use framewright::particles::InstanceDesc;
use framewright::scene::Lighting;

use super::{Set, emitter};
use crate::support::{BLACK, WHITE, at};

const TARGETS: [Target; 2] = [Target::Cpu, Target::Gpu];
const DT: f32 = 1.0 / 60.0;

#[test]
fn old_smoke_keeps_its_size_when_its_instance_is_scaled() {
    for (target, update) in TARGETS.into_iter().flat_map(|it| [(it, ""), (it, "Size(1)")]) {
        let mut set = Set { target, ..Set::new() };
        let effect = set.effect(&[format!(
            r#"(name: "e", spawn: [Burst(1), Lifetime(9)], update: [{update}], renderers: [Sprite(texture: "white")])"#
        )]);
        let id = set.spawn(effect, at(0.0, 0.0, 0.0));
        for scale in [2.0, 3.0, 0.0] {
            let place = at(100.0 * f64::from(scale - 2.0), 0.0, 0.0).scaled(Vec3::splat(scale));
            set.world.effects.set_transform(id, place).unwrap();
            assert_eq!(set.shoot().count(WHITE), 16 * 16, "{target:?} at a scale of {scale}");
        }
    }
}

#[test]
fn a_ribbon_breaks_at_a_teleport() {
    for (target, stops) in TARGETS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut set = Set { target, ..Set::new() };
        let trail = r#"(name: "e", spawn: [Rate(120), Lifetime(5), Size(0.4)], renderers: [Ribbon(texture: "white")])"#;
        let effect = set.effect(&[trail.into()]);
        let id = set.spawn(effect, at(-3.0, 2.0, 0.0));
        for (x, y) in [(-3.0, 2.0), (1.0, -2.0)] {
            set.world.effects.teleport(id, at(x, y, 0.0)).unwrap();
            set.world.effects.activate(id).unwrap();
            for n in 0..=4 {
                set.world.effects.set_transform(id, at(x + 0.5 * f64::from(n), y, 0.0)).unwrap();
                set.shoot_after(DT, set.view);
            }
            if stops {
                set.world.effects.deactivate(id).unwrap();
                set.shoot_after(0.2, set.view);
            }
        }
        let picture = set.shoot();
        let colors = [(-2.0, 2.0), (0.0, 0.0), (2.0, -2.0)].map(|(x, y)| picture.color(x, y));
        assert_eq!(colors, [WHITE, BLACK, WHITE], "{target:?}");
    }
}

#[test]
fn a_mirrored_instance_shows_the_outside_of_its_meshes() {
    for target in TARGETS {
        let mut set = Set { target, ..Set::new() };
        set.name_shapes();
        set.world.scene.set_lighting(Lighting::new(Vec3::Z, Vec3::ONE, Vec3::ZERO)).unwrap();
        let effect = set.effect(&[emitter("only", 1, "Point((2, 0, 0))", r#"Mesh(mesh: "cube")"#)]);
        set.spawn(effect, at(0.0, 2.0, 0.0));
        set.spawn(effect, at(0.0, -2.0, 0.0).scaled(Vec3::new(-1.0, 1.0, 1.0)));
        let picture = set.shoot();
        assert_ne!(picture.color(2.0, 2.0), BLACK);
        assert_eq!(picture.color(-2.0, -2.0), picture.color(2.0, 2.0), "{target:?}");
    }
}

#[test]
fn each_rocket_leaves_one_unbroken_ribbon_however_the_others_die() {
    for target in TARGETS {
        let mut set = Set { target, ..Set::new() };
        let rockets = r#"(name: "rockets", spawn: [Burst(5), Lifetime("0.35 + 0.2 * id"), Point("(id * 1.5 - 3, -3, 0)"), Velocity((0, 5, 0))])"#;
        let trails = r#"(name: "trails", spawn: [ForEach("emitters.rockets"), Burst(1), Rate(60), Lifetime(2), Size(0.5)],
            renderers: [Ribbon(texture: "white")])"#;
        let effect = set.effect(&[rockets.into(), trails.into()]);
        set.spawn(effect, at(0.0, 0.0, 0.0));
        (0..12).for_each(|_| _ = set.shoot_after(0.11, set.view));
        let picture = set.shoot();
        // The trails are 4 pixels wide, and 14, 22, 30, 38 and 46 long.
        assert_eq!([WHITE, BLACK].map(|it| picture.count(it)), [600, 64 * 64 - 600], "{target:?}");
    }
}

#[test]
fn slow_motion_moves_in_every_frame_with_a_fixed_step() {
    for target in TARGETS {
        let mut set = Set { target, ..Set::new() };
        let dot = r#"(name: "e", spawn: [Burst(1), Lifetime(9), Velocity((50, 0, 0))], renderers: [Sprite(texture: "white")])"#;
        set.play(&format!("fixed_step: 0.1, emitters: [{dot}]"), at(-3.0, 0.0, 0.0));
        set.shoot_after(0.1, set.view);
        // The particle itself leaves the view in the second step, long before what is drawn of it.
        for frame in 1..=12 {
            let (picture, x) = (set.shoot_after(0.01, set.view), 0.5 * frame as f32 - 3.0);
            let colors = [-0.6, -0.4, 0.4, 0.6].map(|side| picture.color(x + side, 0.0));
            assert_eq!(colors, [BLACK, WHITE, WHITE, BLACK], "{target:?} in frame {frame}");
        }
    }
}

#[test]
fn a_flash_shorter_than_a_frame_is_in_one_picture() {
    for target in TARGETS {
        let mut set = Set { target, ..Set::new() };
        for settings in ["", "fixed_step: 0.01,"] {
            let flash = r#"(name: "e", spawn: [Burst(1, 0.11), Lifetime(0.03)], renderers: [Sprite(texture: "white")])"#;
            let effect = set.add(&format!("{settings} emitters: [{flash}]"));
            set.world.effects.spawn(effect, InstanceDesc::default().auto_release(true)).unwrap();
            let lit = [(); 4].map(|()| set.shoot_after(0.1, set.view).count(WHITE));
            assert_eq!(lit, [0, 64, 0, 0], "{target:?} {settings}");
            assert_eq!(set.world.effects.instances().count(), 0);
        }
    }
}

//! Nothing that would be in view is culled, on either target.

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;
use framewright::scene::Mesh;

use super::{Set, flat_view};
use crate::support::{BLACK, WHITE, at, paint};

const DT: f32 = 1.0 / 60.0;

fn lit(set: &mut Set) -> usize {
    64 * 64 - set.shoot_after(DT, set.view).count(BLACK)
}

#[test]
fn stretched_sprite_or_large_mesh_is_drawn_though_its_centre_is_far_out_of_view() {
    for mut set in Set::both() {
        let corners = [[-12.0, -0.5], [0.0, -0.5], [0.0, 0.5], [-12.0, 0.5]]
            .map(|[x, y]| Vec3::new(x, y, 0.0));
        let scene = &mut set.world.scene;
        let pole = scene.add_mesh(Mesh::new(&corners, [0, 1, 2, 0, 2, 3]).unwrap()).unwrap();
        let material = scene.add_material(paint(WHITE)).unwrap();
        scene.name_material("white", material).unwrap();
        for (n, space) in ["World", "Local"].into_iter().enumerate() {
            for renderer in [
                r#"Sprite(texture: "white", facing: Velocity, stretch: 23000)"#.into(),
                format!(r#"Mesh(mesh: "pole {n}", material: "white")"#),
            ] {
                set.release_all();
                let fields = format!(
                    r#"emitters: [Emitter(name: "e", space: {space}, renderers: [{renderer}],
                        spawn: [Burst(1), Lifetime(9), Velocity((0.001, 0, 0))])]"#
                );
                // At twice the size, each reaches 24 to the left of its centre.
                let instance = set.play(&fields, at(24.0, 0.0, 0.0).scaled(Vec3::splat(2.0)));
                lit(&mut set);
                if renderer.starts_with("Mesh") {
                    // The mesh gets its name only when the instance no longer steps.
                    set.world.effects.set_paused(instance, true).unwrap();
                    set.world.scene.name_mesh(&format!("pole {n}"), pole).unwrap();
                }
                assert_eq!([lit(&mut set), lit(&mut set)], [32 * 16; 2], "{fields}");

                set.world.effects.set_gpu_reports(set.studio.renderer.gpu_emitters());
                let left = set.world.effects.bounds(instance).unwrap().min().x;
                assert!((-1.0..=0.001).contains(&left), "{left} for {fields}");
            }
        }
    }
}

#[test]
fn particle_is_drawn_in_the_very_frame_in_which_it_comes_into_view() {
    let far = at(50.0, 0.0, 0.0);
    // Each has particles out of view at first, and one in view once `user.on` is 1.
    let emitters = [
        r#"spawn: [Rate(60), Lifetime(9), Point("(-50 * user.on, 0, 0)")]"#,
        r#"spawn: [Burst(1), Lifetime(9)], update: [Set("position.x", "-50 * user.on")]"#,
        r#"spawn: [Burst(1), Lifetime(9)], update: [Size("1 + 100 * user.on")]"#,
        r#"space: Local, spawn: [Burst(1), Lifetime(9)], update: [Set("position.x", "-50 * user.on")]"#,
    ];
    let [cpu, gpu] = Set::both().map(|mut set| {
        let mut counts = Vec::new();
        for (emitter, blend) in emitters.into_iter().zip(["Alpha", "Additive"].into_iter().cycle())
        {
            set.release_all();
            let fields = format!(
                r#"parameters: {{"on": 0}}, emitters: [Emitter(name: "e", {emitter},
                    renderers: [Sprite(texture: "white", blend: {blend})])]"#
            );
            let effect = set.add(&fields);
            let [_, instance] = [(); 2].map(|()| set.spawn(effect, far));
            assert_eq!([(); 4].map(|()| lit(&mut set)), [0; 4]);
            set.world.effects.set_parameter(instance, "on", 1.0).unwrap();
            counts.push([(); 3].map(|()| lit(&mut set)));
        }
        counts
    });
    assert_eq!(cpu, gpu);
    assert!(cpu.iter().all(|counts| counts[1] > 0), "{cpu:?}");
}

#[test]
fn burst_away_from_an_instance_that_is_out_of_view_is_seen_at_once() {
    for mut set in Set::both() {
        let fields = r#"parameters: {"hit": Position(50, 0, 0)}, emitters: [
            Emitter(name: "e", spawn: [Burst(1), Lifetime(5), Point("user.hit")], renderers: [Sprite(texture: "white")]),
            Emitter(name: "f", spawn: [OnBirth("e"), Lifetime(5), Point((0, 2, 0))], renderers: [Sprite(texture: "white")])]"#;
        let instance = set.play(fields, at(50.0, 0.0, 0.0));
        assert_eq!([(); 5].map(|()| lit(&mut set)), [0; 5]);
        set.world.effects.set_parameter(instance, "hit", DVec3::ZERO).unwrap();
        set.world.effects.retrigger(instance).unwrap();
        assert_eq!([(); 4].map(|()| lit(&mut set)), [128; 4]);
    }
}

/// Only culling hides what is beyond the draw distance, so that shows whether it has happened.
#[test]
fn instances_are_culled_one_by_one_in_each_view_also_in_frames_without_a_step() {
    for mut set in Set::both() {
        let near_sighted =
            set.world.scene.add_view(flat_view([0.0, 0.0, 5.0]).draw_distance(6.0)).unwrap();
        let emitter = |name, y, blend| {
            format!(
                r#"Emitter(name: "{name}", space: Local, spawn: [Burst(1), Lifetime(9), Point((0, 0, {y}))],
                renderers: [Sprite(texture: "white", blend: {blend})])"#
            )
        };
        let effect = set.add(&format!(
            "emitters: [{}, {}]",
            emitter("a", 1, "Additive"),
            emitter("b", -1, "Alpha")
        ));
        let turned = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
        let place = |y, z| -> Transform { at(0.0, y, z).rotated(turned) };
        let [_, far, last] =
            [(2.0, 0.0), (-2.0, -4.0), (0.0, 0.0)].map(|(y, z)| set.spawn(effect, place(y, z)));
        let seen = |set: &mut Set, dt, view| {
            let picture = set.shoot_after(dt, view);
            [2.0, -2.0].map(|y| [1.0, -1.0].map(|x| picture.color(x, y) == WHITE))
        };
        let all_seeing = set.view;
        assert_eq!(seen(&mut set, DT, all_seeing), [[true; 2]; 2]);
        // The number of instance slots shrinks in a frame that has no steps.
        set.world.effects.release(last).unwrap();
        for dt in [DT, 0.0, 0.0] {
            assert_eq!(seen(&mut set, dt, near_sighted), [[true; 2], [false; 2]]);
        }
        assert_eq!(seen(&mut set, 0.0, all_seeing), [[true; 2]; 2]);
        set.world.effects.set_transform(far, place(-2.0, 0.0)).unwrap();
        assert_eq!(seen(&mut set, DT, near_sighted), [[true; 2]; 2]);
    }
}

#[test]
fn fixed_bounds_out_of_view_cost_no_draw() {
    for mut set in Set::both() {
        let fields = r#"bounds: Fixed((-1, -1, -1), (1, 1, 1)), emitters: [Emitter(name: "e", spawn: [Rate(60)], renderers: [Sprite])]"#;
        set.play(fields, at(50.0, 0.0, 0.0));
        assert_eq!((lit(&mut set), set.studio.draw_calls), (0, 0));
    }
}

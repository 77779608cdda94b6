use framewright::effect::Target;
use framewright::glam::{DVec3, Vec3};
use framewright::packet::ParticleRecord;
use framewright::particles::EffectId;
use framewright_vulkan::RendererDesc;

use super::{Set, emitter};
use crate::support::{BLACK, BLUE, GREEN, Host, Picture, RED, WHITE, at, paint};

/// Squares of 4 pixels on a grid of pixels, at a few depths and with a few keys, so that many tie.
const CROWD: &str = r#"
    Point("(floor(random() * 56) / 8 - 3.5, floor(random() * 56) / 8 - 3.5, floor(random() * 8) - 4)"),
    Size(0.5), Color("(random(), random(), random(), 1)"), Set("key", "floor(random() * 9) - 4"),
    Lifetime("if(random() < 0.3, 0.02, 100)")"#;

/// Paints the packet's particles one over another, in the order of `key`, instance and id.
fn assert_painted_in_order(set: &Set, picture: &Picture, key: fn(Vec3, f32) -> f32) {
    let mut squares: Vec<(f32, u32, ParticleRecord)> = Vec::new();
    for group in set.packet.particles().groups() {
        let keys = group.attribute("key", 0).unwrap();
        for span in group.spans() {
            squares.extend(span.particles.clone().map(|n| {
                let record = group.records()[n];
                (
                    key(record.position, f32::from_bits(keys[n])),
                    span.instance.to_bits() as u32,
                    record,
                )
            }));
        }
    }
    squares.sort_by(|a, b| (a.0, a.1, a.2.id).partial_cmp(&(b.0, b.1, b.2.id)).unwrap());
    let mut expected = [[[0; 3]; 64]; 64];
    for (.., record) in squares {
        let [left, top] =
            [record.position.x, -record.position.y].map(|it| (it * 8.0 + 30.0) as usize);
        let color =
            (record.unpack_color().truncate() * 255.0).round().to_array().map(|it| it as u8);
        expected[top..top + 4].iter_mut().for_each(|row| row[left..left + 4].fill(color));
    }
    for (n, color) in expected.into_iter().flatten().enumerate() {
        picture.assert_near((n % 64) as f32 / 8.0 - 4.0, 4.0 - (n / 64) as f32 / 8.0, color);
    }
}

#[test]
fn particles_sort_across_instances_and_ties_hold_while_others_die() {
    type Key = fn(Vec3, f32) -> f32;
    let sorts: [(&str, Key); 3] = [
        ("Depth", |position, _| position.z),
        ("Distance", |position, _| -position.distance_squared(5.0 * Vec3::Z)),
        (r#"Key("key")"#, |_, key| key),
    ];
    let mut set = Set::new();
    // In all: less than a work group's share, exactly two, a little more, many, and so many that
    // each pass merges three runs at a time.
    for (count, (sort, key)) in
        [3, 150, 512, 513, 1100, 2500, 4200].into_iter().zip(sorts.into_iter().cycle())
    {
        let renderer = format!(r#"Sprite(texture: "white", sort: {sort}, attributes: ["key"])"#);
        let effect = set.effect(&[emitter("crowd", count, CROWD, &renderer)]);
        let instances = [(); 2].map(|()| set.spawn(effect, at(0.0, 0.0, 0.0)));
        for dt in [1e-4, 0.03] {
            let picture = set.shoot_after(dt, set.view);
            assert_painted_in_order(&set, &picture, key);
            assert_eq!(set.studio.draw_calls, 1);
        }
        for instance in instances {
            set.world.effects.release(instance).unwrap();
        }
    }
}

#[test]
fn renderers_go_by_their_order_and_effects_from_far_to_near() {
    let mut set = Set::new();
    let square = |name, color: &str, z: i32, order: i32| {
        let renderer = format!(r#"Sprite(texture: "white", order: {order})"#);
        emitter(name, 1, &format!("Point((0, 0, {z})), Color(({color}))"), &renderer)
    };
    let layered = set.effect(&[square("top", "1, 0, 0", -1, 1), square("under", "0, 1, 0", 1, 0)]);
    set.spawn(layered, at(-2.0, 0.0, 0.0));
    for (color, z) in [("0, 0, 1", 2), ("0, 1, 0", -2)] {
        let effect = set.effect(&[square("only", color, z, 0)]);
        set.spawn(effect, at(2.0, 0.0, 0.0));
    }
    let picture = set.shoot();
    assert_eq!([-2.0, 2.0].map(|x| picture.color(x, 0.0)), [RED, BLUE]);

    let behind = super::flat_view([0.0; 3]).looking(-5.0 * DVec3::Z, DVec3::ZERO);
    set.world.scene.set_view(set.view, behind).unwrap();
    let picture = set.shoot();
    assert_eq!([2.0, -2.0].map(|x| picture.color(x, 0.0)), [RED, GREEN]);
}

/// Eight squares of this colour, of which the last alone can be seen.
fn stack(set: &mut Set, color: &str, renderer: &str) -> EffectId {
    set.effect(&[emitter(
        "only",
        8,
        &format!(r#"Size(1), Color("({color}, if(id == 7, 1, 0))")"#),
        renderer,
    )])
}

#[test]
fn instances_of_one_effect_lie_before_and_behind_those_of_another() {
    let renderers = [
        (Target::Cpu, r#"Sprite(texture: "white")"#),
        (Target::Gpu, r#"Sprite(texture: "white", sort: Unsorted)"#),
        (Target::Cpu, r#"Mesh(mesh: "quad", material: "glow", blend: Alpha)"#),
    ];
    for (target, renderer) in renderers {
        let mut set = Set { target, ..Set::new() };
        set.name_shapes();
        let glow = set.world.scene.add_material(paint(WHITE)).unwrap();
        set.world.scene.name_material("glow", glow).unwrap();
        let red = stack(&mut set, "1, 0, 0", renderer);
        set.target = Target::Cpu;
        let green = stack(&mut set, "0, 1, 0", r#"Sprite(texture: "white", blend: Additive)"#);
        for (x, z) in [(-3.0, -1.0), (3.0, 1.0)] {
            set.spawn(red, at(x, 0.0, z));
            set.spawn(green, at(x, 0.0, -z));
        }
        // The GPU's bounds are known from the second frame on.
        for picture in [set.shoot(), set.shoot()] {
            assert_eq!([-3.0, 3.0].map(|x| picture.color(x, 0.0)), [[255, 255, 0], RED]);
            assert_eq!(picture.count(BLACK), 64 * 64 - 2 * 64);
        }
    }
}

#[test]
fn instances_share_draws_unless_one_hides_another_and_never_take_more_than_the_bands() {
    let play = |bands, places: &[[f64; 2]]| {
        let desc = RendererDesc::default().max_particle_bands(bands);
        let mut set = Set::with(Host::new(), desc, |it| it);
        // Red is drawn first, and green covers its right half.
        let square = |name, x: f32, color: &str| {
            let spawn = format!("Size(1), Point(({x}, 0, 0)), Color(({color}))");
            emitter(name, 1, &spawn, r#"Sprite(texture: "white")"#)
        };
        let effect = set.effect(&[square("under", 0.0, "1, 0, 0"), square("top", 0.5, "0, 1, 0")]);
        places.iter().for_each(|&[x, z]| _ = set.spawn(effect, at(x, 0.0, z)));
        (set.shoot().color(0.25, 0.0), set.studio.draw_calls)
    };
    assert_eq!(play(16, &[[-3.5, 0.0], [0.5, 1.0]]), (RED, 2));
    assert_eq!(play(16, &[[0.5, 1.0], [0.0, 0.0]]), (RED, 4));
    assert_eq!(play(1, &[[0.5, 1.0], [0.0, 0.0]]), (GREEN, 2));
    let row: Vec<_> = (0..100).map(|n| [0.0, f64::from(n) / 50.0]).collect();
    assert_eq!(play(16, &row), (GREEN, 32));
}

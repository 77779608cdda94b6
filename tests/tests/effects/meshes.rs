//! Spawning on a mesh's surface.

use crate::*;
use framewright::effect::AssetKind;
use framewright::glam::{Quat, Vec2, Vec4};
use framewright::scene::Mesh;
use proptest::prelude::*;

/// A right triangle at the height of each width's index, that wide and 1 deep, and facing up.
fn stack(widths: &[f32]) -> Mesh {
    let corners = |(level, &width): (usize, &f32)| {
        [Vec3::ZERO, Vec3::Z, Vec3::X * width].map(|it| it + Vec3::Y * level as f32)
    };
    let positions: Vec<_> = widths.iter().enumerate().flat_map(corners).collect();
    Mesh::new(&positions, Vec::from_iter(0..positions.len() as u32)).unwrap()
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn each_triangle_gets_particles_in_proportion_to_its_area(
        widths in prop::collection::vec(prop_oneof![Just(0f32), 0.1..1f32, 5.0..20f32], 1..9),
    ) {
        const COUNT: f32 = 4000.0;
        let widths = [&widths[..], &[1.0]].concat();
        let mut rig = Rig::new(r#"capacity: 4000, spawn: [Burst(4000), MeshSurface("m")]"#);
        rig.effects.set_surface_mesh("m", &stack(&widths)).unwrap();
        let points = rig.step(DT).positions();
        for (level, width) in widths.iter().enumerate() {
            let found = points.iter().filter(|it| it.y == level as f64).count() as f32;
            let wanted = COUNT * width / widths.iter().sum::<f32>();
            prop_assert!((found - wanted).abs() <= 4.0 * wanted.sqrt(), "{found}, not {wanted}");
        }
        // The middles of its sides cut a triangle into four equal ones.
        let shares = points.iter().map(|it| (it.x / f64::from(widths[it.y as usize]), it.z));
        let mut quarters = [0f32; 4];
        for (x, z) in shares {
            prop_assert!(x >= 0.0 && z >= 0.0 && x + z < 1.0001);
            quarters[[x > 0.5, z > 0.5, x + z < 0.5].iter().position(|&it| it).unwrap_or(3)] += 1.0;
        }
        prop_assert!(quarters.iter().all(|it| (it - COUNT / 4.0).abs() < 110.0), "{quarters:?}");
    }
}

#[test]
fn a_particle_has_the_values_of_its_place_on_the_mesh_in_the_instances_frame() {
    let turn = Quat::from_rotation_x(1.0);
    let uvs = [Vec2::ZERO, Vec2::Y, Vec2::X];
    let flat = stack(&[1.0]).with_uvs(&uvs).unwrap();
    let flat = flat.with_colors(&uvs.map(|it| Vec4::new(it.y, 1.0, 1.0, 1.0))).unwrap();
    let leaning = flat.clone().with_normals(&[Vec3::new(3.0, 4.0, 0.0); 3]).unwrap();
    for (mesh, normal) in [(flat, Vec3::Y), (leaning, Vec3::new(0.6, 0.8, 0.0))] {
        let mut rig = Rig::new(
            r#"attributes: {"normal": (0, 0, 0), "found": (0, 0, 0)},
            spawn: [Burst(20), MeshSurface(mesh: "m", speed: 3, offset: 0.5, scale: 4, center: (1, 0, 0))],
            update: [Set("normal", "surface.normal"), Set("found", "(surface.uv, surface.color.r)")]"#,
        );
        rig.effects.set_surface_mesh("m", &mesh).unwrap();
        rig.place(Transform::new(DVec3::Z, turn, Vec3::splat(2.0))).run(2, 0.25);
        for (n, found) in rig.vectors("found").into_iter().enumerate() {
            let local = Vec3::new(1.0 + 4.0 * found.x, 0.0, 4.0 * found.y) + normal * 2.0;
            assert_near(rig.positions()[n], Vec3::Z + turn * local * 2.0, 1e-4);
            assert_near(rig.vectors("normal")[n], turn * normal, 1e-5);
            assert!((found.z - found.y).abs() < 1e-6);
        }
    }
}

const ON_MESH: &str = r#"Effect(version: 1, emitters: [
    (name: "e", report: [Birth], spawn: [Rate(600), Lifetime(0.016), MeshSurface("m")],
        update: [Set("position.x", 0)]),
    (name: "ash", spawn: [OnDeath("e")])])"#;

/// The level of all the particles that a frame has given birth to, if any.
fn level(game: &mut Game) -> Option<f64> {
    let mut levels = game.run(1, DT).world.effects.events().iter().map(|it| it.position.y);
    let first = levels.next();
    assert!(levels.all(|it| Some(it) == first));
    first
}

#[test]
fn the_scenes_mesh_is_followed_unless_the_effects_have_their_own() {
    let mut game = Game::of(ON_MESH);
    assert_eq!((level(&mut game), game.world.effects.stats().particles), (None, 0));
    let id = game.world.scene.add_mesh(stack(&[1.0])).unwrap();
    game.world.scene.name_mesh("m", id).unwrap();
    assert_eq!(level(&mut game), Some(0.0));
    game.world.scene.set_mesh(id, stack(&[0.0, 1.0])).unwrap();
    assert_eq!(level(&mut game), Some(1.0));
    game.world.effects.set_surface_mesh("m", &stack(&[0.0, 0.0, 1.0])).unwrap();
    assert_eq!(level(&mut game), Some(2.0));
    game.world.effects.set_surface_mesh("m", None).unwrap();
    assert_eq!(level(&mut game), Some(1.0));
    for useless in [stack(&[0.0]).into(), stack(&[1.0]).into_streamed()] {
        game.world.scene.set_mesh(id, useless).unwrap();
        assert_eq!(level(&mut game), None);
    }
    game.world.scene.set_mesh(id, stack(&[1.0])).unwrap();
    assert_eq!(level(&mut game), Some(0.0));
    game.world.scene.remove_mesh(id).unwrap();
    assert_eq!(level(&mut game), None);
}

#[test]
fn an_effect_and_a_mesh_that_a_tick_adds_meet_in_that_frame() {
    let mut game = Game::of(&effect_text("", "spawn: [Burst(1)]"));
    let effect = compile(ON_MESH);
    let add = move |_: &mut (), tick: &mut framewright::WorldTick<'_, ()>| {
        let mesh = tick.scene.add_mesh(stack(&[1.0])).unwrap();
        tick.scene.name_mesh("m", mesh).unwrap();
        let effect = tick.effects.add(&effect).unwrap();
        tick.effects.spawn(effect, InstanceDesc::default()).unwrap();
    };
    game.world.add_tick(framewright::tick::TickDesc::new("add"), add).unwrap();
    assert_eq!(level(&mut game), Some(0.0));
}

#[test]
fn a_given_mesh_is_in_the_state_hash() {
    let hashes = [None, Some(stack(&[1.0])), Some(stack(&[2.0])), None].map(|mesh| {
        let mut effects = Effects::new();
        effects.set_surface_mesh("m", mesh.as_ref()).unwrap();
        hash(&effects)
    });
    assert!(hashes[0] != hashes[1] && hashes[1] != hashes[2] && hashes[3] == hash(&Effects::new()));
}

#[test]
fn surfaces_are_among_an_effects_assets_and_are_no_arrays() {
    let stacks = r#"spawn: [Burst(1), MeshSurface("m")], update: [CollideHeightField("m")]"#;
    let effect = compile(&effect_text(r#"arrays: {"m": {"x": Float}},"#, stacks));
    let assets = effect.assets().iter().map(|it| (it.kind, &*it.name));
    assert!(assets.eq([(AssetKind::Mesh, "m"), (AssetKind::HeightField, "m")]));
    for (modules, message) in [
        (r#"ForEach("mesh: m"), MeshSurface("m")"#, "unknown array"),
        (r#"Size("surface.uv.x")"#, "only for the particles of `MeshSurface`"),
        (r#"MeshSurface("m"), Size("surface.exists")"#, "unknown surface value"),
        ("MeshSurface(1)", "expected a string"),
        (r#"MeshSurface("")"#, "cannot be empty"),
        ("MeshSurface", "needs `mesh`"),
    ] {
        let text = effect_text("", &format!("spawn: [Burst(1), {modules}]"));
        let error = Effect::from_ron(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn mesh_that_the_effects_have_been_given_is_not_warned_of() {
    let mut rig =
        Rig::new(r#"spawn: [Burst(1), MeshSurface("m")], renderers: [Component("hiss")]"#);
    let scene = World::<()>::new().scene;
    assert_eq!(rig.effects.asset_warnings(rig.effect, &scene).unwrap().len(), 1);
    rig.effects.set_surface_mesh("m", &stack(&[1.0])).unwrap();
    assert_eq!(rig.effects.asset_warnings(rig.effect, &scene), Ok(vec![]));
}

//! Sprites and ribbons, expanded into triangles. The scene's tests hold their shapes against the backend's.

use framewright::glam::{Vec2, Vec3Swizzles, Vec4};
use framewright::packet::{FramePacket, ParticleExtra, ParticleGeometry};
use framewright::scene::{SceneError, View};
use framewright_tests::allocations::Meter;
use proptest::prelude::*;

use crate::*;

/// It looks along -Z from ten units before the origin, and sees eight units to each side.
fn camera() -> View {
    View::orthographic(16.0, 16.0, 0.0, 20.0).placed(DVec3::Z * 10.0, Default::default())
}

fn packet_of(world: &mut World, dt: f32) -> FramePacket {
    let (scheduler, mut packet) = (Scheduler::new(0).unwrap(), FramePacket::default());
    world.run_frame(&scheduler, &mut (), dt).unwrap();
    world.write_packet(&scheduler, &mut packet);
    packet
}

/// A renderer's blend, its sort, its order and its layers.
type Look = (&'static str, &'static str, i32, u32);

/// One particle as one renderer shows it, in the model.
#[derive(Debug)]
struct Shown {
    /// The numbers of its instance, its renderer and itself.
    name: [u32; 3],
    effect: usize,
    look: Look,
    center: Vec3,
    /// The depth of the middle of its instance.
    instance_depth: f64,
}

impl Shown {
    /// What its renderer sorts it by.
    fn key(&self) -> Option<f32> {
        match self.look.1 {
            "Depth" => Some(self.center.z),
            "Distance" => Some(-self.center.length()),
            "Unsorted" => None,
            _ => Some(-(self.name[2] as f32)),
        }
    }
}

/// Whether `a` has to be drawn before `b`. `all` are the particles in view.
fn must_precede(a: &Shown, b: &Shown, all: &[Shown]) -> bool {
    let by_key = || a.key().zip(b.key()).is_some_and(|(a, b)| a < b - 1e-3);
    let [is_opaque, is_other_opaque] = [a, b].map(|it| it.look.0 == "Opaque");
    if is_opaque != is_other_opaque {
        return is_opaque;
    }
    if a.name[0] == b.name[0] {
        let [rank, other] = [a, b].map(|it| (it.look.2, it.name[1]));
        return rank < other || (rank == other && by_key());
    }
    let overlap = (a.center - b.center).xy().abs().max_element() < 1.9
        && a.center.xy().abs().max(b.center.xy().abs()).max_element() < 8.0;
    let blended =
        |effect| all.iter().filter(move |it| it.effect == effect && it.look.0 != "Opaque");
    let are_additive = [a, b].iter().all(|it| blended(it.effect).all(|it| it.look.0 == "Additive"));
    // Such instances are sorted together, unless something else has to go between them.
    let may_mingle = a.effect == b.effect && blended(a.effect).all(|it| it.name[1] == a.name[1]);
    let is_alone = all.iter().all(|it| it.effect == a.effect);
    match may_mingle {
        _ if is_opaque || are_additive => false,
        true => is_alone && by_key(),
        false => overlap && a.instance_depth > b.instance_depth + 1e-3,
    }
}

fn look() -> impl Strategy<Value = Look> {
    let blends = prop::sample::select(&["Alpha", "Alpha", "Additive", "Opaque"][..]);
    let sorts = prop::sample::select(&["Depth", "Distance", "Unsorted", r#"Key("key")"#][..]);
    (blends, sorts, 0..2, 1..4u32)
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn every_particle_in_view_is_expanded_once_and_in_the_models_order(
        looks in prop::collection::vec(prop::collection::vec(look(), 1..3), 1..4),
        instances in prop::collection::vec((0..3usize, [-12.0..12.0, -2.0..2.0, -12.0..9.0], 1..4u32), 0..20),
        layers in 1..4u32,
        draw_distance in 8.0..30f32,
    ) {
        let mut world = World::new();
        world.effects.set_batch_size(2.try_into().unwrap());
        let effects = Vec::from_iter(looks.iter().map(|looks| {
            let renderer = |(n, (blend, sort, order, layers)): (usize, &Look)| format!(
                r#"Sprite(blend: {blend}, sort: {sort}, order: {order}, layers: {layers}, custom: "({n}, id, 0, 0)"),"#
            );
            let renderers: String = looks.iter().enumerate().map(renderer).collect();
            let fields = format!(
                r#"attributes: {{"key": 0}}, renderers: [Light, {renderers}],
                spawn: [Burst(3), Lifetime(9), Sphere(1), Size(2), Set("key", "-id")]"#
            );
            world.effects.add(&compile(&effect_text("", &fields))).unwrap()
        }));
        for (n, &(effect, place, layers)) in instances.iter().enumerate() {
            let desc = InstanceDesc::at(Transform::from_translation(place.into()));
            let id = world.effects.spawn(effects[effect % effects.len()], desc).unwrap();
            world.effects.set_layers(id, layers).unwrap();
            world.effects.set_tint(id, Vec4::ONE.with_x(n as f32)).unwrap();
        }
        let packet = packet_of(&mut world, DT);
        let view = camera().layers(layers).draw_distance(draw_distance);

        let mut model = Vec::new();
        for group in packet.particles().groups() {
            let effect = effects.iter().position(|&it| it == group.emitter().0).unwrap();
            for span in group.spans().iter().filter(|it| view.frustum().sees(&it.bounds, f32::INFINITY)) {
                let shown = looks[effect].iter().zip(0..).filter(|it| it.0.3 & span.layers & layers != 0);
                for (&look, renderer) in shown {
                    model.extend(group.records()[span.particles.clone()].iter().map(|record| Shown {
                        name: [span.tint.x as u32, renderer, record.id],
                        effect,
                        look,
                        center: (span.transform.transform_point(record.position) - view.position).as_vec3(),
                        instance_depth: 10.0 - span.bounds.center.z,
                    }));
                }
            }
        }

        let (mut geometry, mut drawn, mut end) = (ParticleGeometry::default(), Vec::<&Shown>::new(), 0);
        packet.expand_particles(&view, &[ParticleExtra::Custom], &mut geometry).unwrap();
        for draw in geometry.draws() {
            prop_assert_eq!(std::mem::replace(&mut end, draw.indices.end), draw.indices.start);
            let renderer = &packet.particles().groups()[draw.group].renderers()[draw.renderer];
            for quad in geometry.indices()[draw.indices.clone()].chunks(6) {
                prop_assert!(quad.iter().all(|&index| draw.vertices.contains(&(index as usize))));
                let [first, last] = [0, 2].map(|n| geometry.vertices()[quad[n] as usize]);
                let custom = geometry.extras()[quad[0] as usize];
                let name = [first.color[0], custom[0], custom[1]].map(|it| it as u32);
                let shown = model.iter().find(|it| it.name == name).expect("it is in view");
                let reach = Vec3::new(1.0, -1.0, 0.0);
                assert_near(Vec3::from(first.position), shown.center - reach, 1e-4);
                assert_near(Vec3::from(last.position), shown.center + reach, 1e-4);
                prop_assert_eq!((&*format!("{:?}", draw.blend), renderer.order), (shown.look.0, shown.look.2));
                for earlier in &drawn {
                    let is_wrong = earlier.name == name || must_precede(shown, earlier, &model);
                    prop_assert!(!is_wrong, "{:?} follows {:?}", shown, earlier);
                }
                drawn.push(shown);
            }
        }
        prop_assert_eq!((drawn.len(), geometry.vertices().len()), (model.len(), 4 * model.len()));
    }
}

#[test]
fn instances_that_do_not_overlap_share_their_draws() {
    let fields =
        "spawn: [Burst(2), Lifetime(9), Size(0.3)], renderers: [Sprite, Sprite(blend: Additive)]";
    let mut world = World::new();
    let effect = world.effects.add(&compile(&effect_text("", fields))).unwrap();
    let mut geometry = ParticleGeometry::default();
    for (places, draws) in [(&[-6.0, -2.0, 2.0, 6.0][..], 2), (&[2.0, 6.0], 4)] {
        for &x in places {
            world.effects.spawn(effect, InstanceDesc::at(at(x))).unwrap();
        }
        packet_of(&mut world, DT).expand_particles(&camera(), &[], &mut geometry).unwrap();
        assert_eq!(geometry.draws().len(), draws);
    }
}

#[test]
fn extras_have_the_frames_the_mask_and_the_inputs_of_each_vertex() {
    use ParticleExtra::*;
    let fields = r#"spawn: [Burst(1), Lifetime(9), Size(2), Set("frame", 7.25)], renderers: [Sprite(
        texture: Texture(name: "a", region: (0.5, 0, 0.5, 0.5), repeat: (2, 1), offset: (0, 0.5)),
        mask: Texture(name: "b", region: (0, 0.5, 0.25, 0.5), repeat: (3, 1), offset: (1, 0)),
        flipbook: (2, 2), blend_frames: true, erosion: "0.5 + id", erosion_softness: 0.25, edge_width: 0.125,
        edge_color: (1, 2, 3), emission: (4, 5, 6), custom: (7, 8, 9, 10)), Sprite(distortion: 0.75)]"#;
    let packet = packet_of(&mut Game::of(&effect_text("", fields)).world, DT);
    let extras = [
        (Cell, [0.75, 0.25, 0.25, 0.25]),
        (NextFrame, [-0.25, -0.25, 0.25, 0.0]),
        (Coordinates, [1.0, 1.0, 1.0, 1.0]),
        (Normal, [1.0, -1.0, 0.0, 2.0]),
        (Erosion, [0.5, 0.25, 0.125, 0.0]),
        (EdgeColor, [1.0, 2.0, 3.0, 0.0]),
        (Emission, [4.0, 5.0, 6.0, 0.0]),
        (Custom, [7.0, 8.0, 9.0, 10.0]),
    ];
    let mut geometry = ParticleGeometry::default();
    packet.expand_particles(&camera(), &extras.map(|it| it.0), &mut geometry).unwrap();

    let blind = View::perspective(0.0, 1.0, 0.1, 9.0);
    for (view, extras) in [(blind, &[][..]), (camera(), &[Cell, Normal, Cell])] {
        let refusal = packet.expand_particles(&view, extras, &mut geometry);
        assert!(matches!(refusal, Err(SceneError::InvalidValue { .. })));
    }
    assert_eq!(Vec2::from(geometry.vertices()[3].uv), Vec2::new(1.25, 0.625));
    assert_eq!(geometry.extras()[2], [0.0, 0.0, 0.25, 0.5]);
    let of_vertices = geometry.extras().as_chunks::<8>().0;
    assert_eq!(of_vertices[3], extras.map(|it| it.1));
    assert_eq!(of_vertices[4][4], [0.0, 0.1, 0.1, 0.75]);
}

#[test]
fn a_steady_view_allocates_nothing_and_one_that_sees_nothing_needs_no_memory() {
    let mut world = World::new();
    // The short ribbon comes last, and must not make the long one's memory look unused.
    for count in [600, 2] {
        let fields = format!(
            "spawn: [Burst({count}), Lifetime(9), Sphere(2)], renderers: [Sprite, Ribbon(tile: 1)]"
        );
        let effect = world.effects.add(&compile(&effect_text("", &fields))).unwrap();
        world.effects.spawn(effect, InstanceDesc::at(at(0.0))).unwrap();
    }
    let (packet, meter) = (packet_of(&mut world, DT), Meter::new());
    let mut geometry = ParticleGeometry::default();
    let mut allocations = |view: View, times| {
        let mut expand = || packet.expand_particles(&view, &[], &mut geometry).unwrap();
        meter.allocations_in(|| (0..times).for_each(|_| expand()))
    };
    assert_eq!(allocations(camera().placed(DVec3::X * 99.0, Default::default()), 1), 0);
    assert!(allocations(camera(), 2) > 0);
    assert_eq!(allocations(camera(), 40), 0);
}

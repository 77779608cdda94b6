//! Holds expanded particles against the backend's. The triangles become one blended mesh, which a second
//! view draws in the order of its indices.

use framewright::glam::{DVec3, Quat, Vec2, Vec3, Vec4};
use framewright::math::Transform;
use framewright::packet::{ParticleGeometry, ParticleVertex};
use framewright::particles::{EffectId, InstanceId};
use framewright::scene::{Alpha, Filter, Material, Mesh, Primitive, Texture, View, ViewId, Wrap};
use framewright_vulkan::RendererDesc;

use super::Set;
use crate::support::{BLACK, Host, Picture, at};

const SIDE: u32 = 128;
const EYE: DVec3 = DVec3::new(3.0, 4.0, 7.0);
/// Effects are drawn in the first of these layers, and meshes in the second.
const LAYERS: [u32; 2] = [1, 2];

struct Comparison {
    set: Set,
    /// The view of the effects, and that of the mesh.
    views: [ViewId; 2],
    geometry: ParticleGeometry,
}

impl Comparison {
    fn new() -> Self {
        let mut set = Set::with(Host::new(), RendererDesc::default(), |mut screen| {
            screen.size = [SIDE; 2];
            screen
        });
        // A mesh's texture always wraps as it says, so "grid" is for the particles whose texture does not.
        let texel = |n: u8| [255 - n % 4 * 64, 63 + n / 4 * 64, n % 3 * 127, 255];
        for (name, across) in [("grid", Wrap::Clamp), ("tiles", Wrap::Repeat)] {
            let grid = Texture::new(4, 4, Vec::from_iter((0..16).flat_map(texel))).unwrap();
            set.name_texture(
                name,
                grid.with_filter(Filter::Nearest).with_wrap(across, Wrap::Clamp),
            );
        }
        let lens = View::perspective(0.9, 1.0, 0.1, 50.0);
        let views = [set.view, set.world.scene.add_view(lens).unwrap()];
        let mut it = Self { set, views, geometry: ParticleGeometry::default() };
        it.look_through(lens);
        it
    }

    fn look_through(&mut self, lens: View) {
        for (id, layers) in self.views.into_iter().zip(LAYERS) {
            let view = lens.looking(EYE, DVec3::ZERO).layers(layers);
            self.set.world.scene.set_view(id, view).unwrap();
        }
    }

    fn spawn(&mut self, effect: EffectId, place: Transform) -> InstanceId {
        let instance = self.set.spawn(effect, place);
        self.set.world.effects.set_layers(instance, LAYERS[0]).unwrap();
        instance
    }

    /// Runs a frame that is expanded too, and returns the backend's picture.
    fn step(&mut self, dt: f32) -> Picture {
        let (picture, packet) = (self.set.shoot_after(dt, self.views[0]), &self.set.packet);
        packet.expand_particles(&packet.views()[0].view, &[], &mut self.geometry).unwrap();
        picture
    }

    fn parts<T>(&self, part: fn(&ParticleVertex) -> T) -> Vec<T> {
        self.geometry.vertices().iter().map(part).collect()
    }

    /// Runs one more frame and compares its two pictures. It releases all instances.
    fn check(&mut self, what: &str) {
        let backend = self.step(0.01);
        self.set.release_all();
        let mesh = Mesh::new(&self.parts(|it| Vec3::from(it.position)), self.geometry.indices())
            .and_then(|mesh| mesh.with_uvs(&self.parts(|it| Vec2::from(it.uv))))
            .and_then(|mesh| mesh.with_colors(&self.parts(|it| Vec4::from(it.color))));
        let scene = &mut self.set.world.scene;
        let material = Material::default().unlit(true).double_sided(true).alpha(Alpha::Blended);
        let material =
            scene.add_material(material.texture(self.geometry.draws()[0].texture)).unwrap();
        let primitive = Primitive::new(scene.add_mesh(mesh.unwrap()).unwrap(), material);
        let primitive = scene.add(primitive.layers(LAYERS[1]), Transform::from_translation(EYE));
        let expanded = self.set.shoot_after(0.0, self.views[1]);
        self.set.world.scene.remove(primitive.unwrap()).unwrap();

        let covered = (SIDE * SIDE) as usize - backend.count(BLACK);
        let pixels = backend.0.chunks(4).zip(expanded.0.chunks(4));
        let wrong = pixels.filter(|(a, b)| (0..3).any(|n| a[n].abs_diff(b[n]) > 3)).count();
        // Rounding can move the edge of a triangle or a texel across a pixel's centre.
        assert!(covered > 1000 && wrong <= 10, "{what}: {wrong} of {covered} pixels differ");
    }

    /// Plays each renderer in a mirrored, stretched and turned instance.
    fn check_each(&mut self, spawn: &str, renderers: impl Iterator<Item = String>) {
        let place = at(0.3, -0.2, 0.1).rotated(Quat::from_rotation_z(0.4));
        for renderer in renderers {
            // A renderer's space counts where it is not the emitter's.
            let space = if renderer.contains("space: Local") { "World" } else { "Local" };
            let fields = format!(
                r#"emitters: [Emitter(name: "e", space: {space}, attributes: {{"key": 0}},
                spawn: [Lifetime(9), {spawn}, Velocity("(sin(id), 2, cos(3 * id))"), Set("key", "id % 2"),
                    Color("(1, 0.6 + 0.4 * sin(id), 0.6 + 0.4 * cos(id), 0.7)")],
                renderers: [{renderer}])]"#
            );
            let effect = self.set.add(&fields);
            let instance = self.spawn(effect, place.scaled(Vec3::new(-1.2, 1.0, 0.9)));
            self.set.world.effects.set_tint(instance, Vec4::new(0.9, 1.0, 0.8, 0.9)).unwrap();
            self.check(&renderer);
        }
    }
}

const FACINGS: [&str; 8] = [
    "facing: Camera",
    "facing: Velocity",
    "facing: Velocity, space: Local",
    "facing: Axis((1, 2, 0.5))",
    "facing: Plane((0.3, 1, 1))",
    r#"facing: Axis("(1, 0.1 * id, 0)"), space: World"#,
    r#"facing: Plane("(sin(id), 1, 2)"), space: Local"#,
    "facing: Plane((0, 1, 0))",
];

fn sprites() -> impl Iterator<Item = String> {
    let shaped = r#"scale: "(0.5 + 0.1 * id, -1.2)", pivot: (0.2, -0.4)"#;
    let others = [
        "sort: Distance",
        r#"sort: Key("key")"#,
        r#"orientation: "(1, 0.3 * id, 0.2, 2)""#,
        r#"orientation: (0.1, 0.2, 0.3, 1), space: Local, spin_axis: (1, 1, 0)"#,
        r#"spin_axis: "(sin(id), 0, 1)", facing: Axis((0, 1, 0))"#,
        "flipbook: (2, 2)",
    ];
    let fields = FACINGS
        .map(|it| {
            format!("{it}, {shaped}, {}", if it.contains("Velocity") { "stretch: 0.3" } else { "" })
        })
        .into_iter()
        .chain(others.map(Into::into));
    let textures = [
        r#"Texture(name: "grid", region: (0.5, 0.25, 0.5, 0.5)), flipbook: (2, 1)"#,
        r#"Texture(name: "tiles", repeat: "(1.5, 1 + 0.05 * id)", offset: (0.3, 0.1), scroll: (9, 0))"#,
    ];
    let fields = fields.map(|it| format!(r#""grid", {it}"#)).chain(textures.map(Into::into));
    fields.map(|it| format!("Sprite(texture: {it})"))
}

fn ribbons() -> impl Iterator<Item = String> {
    let shapes = ["", "closed: true, miter: true", "smoothing: 3, pivot: 0.3"];
    let facings = FACINGS.iter().zip(shapes.into_iter().cycle());
    let others = [
        r#"miter: true, scale: "1 + 0.05 * id", tile: 3"#,
        r#"closed: true, smoothing: 4, tile: 4, slide: true, scale: "1.5 - 0.1 * id""#,
        r#"split: "key", closed: true, sort: Distance"#,
        r#"split: "key", smoothing: 2, sort: Key("key")"#,
        "smoothing: 16",
    ];
    let fields = facings.map(|(facing, shape)| format!("{facing}, {shape}"));
    let fields = fields.chain(others.map(Into::into));
    let texture = |fields: &str| if fields.contains("tile") { "tiles" } else { "grid" };
    fields.map(move |it| format!(r#"Ribbon(texture: "{}", {it})"#, texture(&it)))
}

#[test]
fn expanded_sprites_and_ribbons_have_the_backends_shapes() {
    let cloud =
        r#"Burst(9), Sphere(1.5), Size(1.7), Rotation("37 * id"), Set("frame", "0.9 * id")"#;
    let knot =
        r#"Burst(9), Point("(2 * sin(1.3 * id), 2 * cos(0.9 * id), 0.3 * id - 1)"), Size(0.8)"#;
    let mut it = Comparison::new();
    it.check_each(cloud, sprites());
    it.check_each(knot, ribbons());
    it.look_through(View::orthographic(8.0, 8.0, 0.0, 20.0));
    it.check_each(cloud, sprites().skip(1).take(1));
    it.check_each(knot, ribbons().take(1));
}

#[test]
fn expanded_tiles_stay_where_the_backends_do_and_instances_overlap_in_its_order() {
    let mut it = Comparison::new();
    for slide in [false, true] {
        // Particles die at the start of the strip and within it.
        let trail = format!(
            r#"emitters: [Emitter(name: "e", renderers: [Ribbon(texture: "tiles", tile: 2.5, slide: {slide})],
            spawn: [Rate(10), Lifetime("0.9 - 0.25 * (id % 3)"), Point("(3 * sin(0.6 * id), 2 * cos(0.6 * id), 0)"), Size(0.8)])]"#
        );
        let effect = it.set.add(&trail);
        it.spawn(effect, Transform::IDENTITY);
        (0..9).for_each(|_| _ = it.step(0.2));
        it.check(&trail);
    }

    let puff = |color: &str, renderers: &str| {
        format!(
            r#"emitters: [Emitter(name: "e", renderers: [{renderers}],
            spawn: [Burst(3), Lifetime(9), Sphere(0.6), Size(2), Color(({color}, 0.8))])]"#
        )
    };
    let two = r#"Sprite(texture: "grid", order: 1, scale: 0.6), Sprite(texture: "grid")"#;
    let effects = [puff("1, 0.2, 1", r#"Sprite(texture: "grid")"#), puff("0.3, 1, 1", two)];
    let effects = effects.map(|fields| it.set.add(&fields));
    for (n, z) in [1.0, -1.0, -2.0, 2.0, 0.0, 0.2, -0.4].into_iter().enumerate() {
        it.spawn(effects[n % 2], at(0.3 * n as f64 - 1.0, 0.0, z));
    }
    it.check("overlapping instances");
}

//! Pictures of particles. The camera is the flat view, so each pixel can be worked out by hand.

mod control;
mod culling;
mod geometry;
mod hosts;
mod meshes;
mod motion;
mod order;
mod ribbons;
mod shading;
mod shapes;
mod sprites;
mod surfaces;
pub(crate) mod targets;
mod textures;
mod tiles;
mod views;

use framewright::World;
use framewright::effect::{Effect, Target};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::particles::{EffectId, InstanceDesc, InstanceId};
use framewright::scene::{Filter, Material, Mesh, Primitive, PrimitiveId, Texture, View, ViewId};
use framewright_vulkan::RendererDesc;
use framewright_vulkan::ash::vk::Format;
use framewright_vulkan::headless::OffscreenDesc;

use crate::support::{BLUE, GREEN, Host, Picture, RED, Studio, WHITE, at};

/// A world and a studio whose pictures are linear. The view is five units in front of the origin.
pub(crate) struct Set {
    pub(crate) world: World,
    /// Where the effects that are added from now on are simulated.
    pub(crate) target: Target,
    pub(crate) packet: FramePacket,
    pub(crate) view: ViewId,
    pub(crate) studio: Studio,
}

impl Set {
    pub(crate) fn new() -> Self {
        Self::with(Host::new(), RendererDesc::default(), |desc| desc)
    }

    pub(crate) fn with(
        host: Host,
        desc: RendererDesc,
        screen: impl FnOnce(OffscreenDesc) -> OffscreenDesc,
    ) -> Self {
        let mut world = World::new();
        let scene = &mut world.scene;
        let view = scene.add_view(flat_view([0.0, 0.0, 5.0])).unwrap();
        // The rows of "quarters" are red, green and then blue, white.
        let quarters = [RED, GREEN, BLUE, WHITE].map(|[r, g, b]| [r, g, b, 255]).concat();
        for (name, side, texels) in [("white", 1, vec![255; 4]), ("quarters", 2, quarters)] {
            let texture = Texture::new(side, side, texels).unwrap().with_filter(Filter::Nearest);
            let texture = scene.add_texture(texture).unwrap();
            scene.name_texture(name, texture).unwrap();
        }
        let studio = Studio::with(host, desc, |it| screen(it.color_format(Format::R8G8B8A8_UNORM)));
        Self { world, target: Target::Cpu, packet: FramePacket::default(), view, studio }
    }

    /// A set for each target.
    fn both() -> [Self; 2] {
        [Target::Cpu, Target::Gpu].map(|target| Self { target, ..Self::new() })
    }

    pub(crate) fn name_texture(&mut self, name: &str, texture: Texture) {
        let texture = self.world.scene.add_texture(texture).unwrap();
        self.world.scene.name_texture(name, texture).unwrap();
    }

    /// Adds the effect that has these fields.
    pub(crate) fn add(&mut self, fields: &str) -> EffectId {
        let text = format!("Effect(version: 1, {fields})");
        let effect = Effect::from_ron(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        self.world.effects.add(&effect.with_target(self.target).unwrap()).unwrap()
    }

    /// Adds the effect that has these fields, and starts an instance.
    pub(crate) fn play(&mut self, fields: &str, place: Transform) -> InstanceId {
        let effect = self.add(fields);
        self.spawn(effect, place)
    }

    fn release_all(&mut self) {
        for instance in Vec::from_iter(self.world.effects.instances()) {
            self.world.effects.release(instance).unwrap();
        }
    }

    fn name_shapes(&mut self) {
        let scene = &mut self.world.scene;
        for (name, mesh) in [("cube", Mesh::cube()), ("quad", Mesh::quad())] {
            let mesh = scene.add_mesh(mesh).unwrap();
            scene.name_mesh(name, mesh).unwrap();
        }
    }

    fn effect(&mut self, emitters: &[String]) -> EffectId {
        self.add(&format!("bounds: Margin(1), emitters: [{}]", emitters.join(",")))
    }

    pub(crate) fn spawn(&mut self, effect: EffectId, transform: Transform) -> InstanceId {
        self.world.effects.spawn(effect, InstanceDesc::at(transform)).unwrap()
    }

    /// Plays a burst at a point of the plane through the origin.
    pub(crate) fn burst(
        &mut self,
        [x, y]: [f64; 2],
        count: u32,
        spawn: &str,
        renderer: &str,
    ) -> InstanceId {
        let effect = self.effect(&[emitter("only", count, spawn, renderer)]);
        self.spawn(effect, at(x, y, 0.0))
    }

    /// Adds a square that faces the view.
    pub(crate) fn wall(&mut self, material: Material, side: f32, place: Transform) -> PrimitiveId {
        let scene = &mut self.world.scene;
        let wall = Primitive::new(
            scene.add_mesh(Mesh::quad()).unwrap(),
            scene.add_material(material).unwrap(),
        );
        scene.add(wall, place.scaled([side; 3].into())).unwrap()
    }

    /// Runs a frame so short that nothing moves, and takes a picture of it.
    pub(crate) fn shoot(&mut self) -> Picture {
        self.shoot_after(1e-4, self.view)
    }

    /// Runs a frame, and writes its packet.
    pub(crate) fn advance(&mut self, dt: f32) {
        let scheduler = Scheduler::new(0).unwrap();
        self.world.run_frame(&scheduler, &mut (), dt).unwrap();
        self.world.write_packet(&scheduler, &mut self.packet);
    }

    pub(crate) fn shoot_after(&mut self, dt: f32, view: ViewId) -> Picture {
        self.advance(dt);
        let Studio { screen, renderer, stats, draw_calls, host } = &mut self.studio;
        let readback = host.finish(|frame| {
            *stats = renderer.prepare(frame, &self.packet)?;
            *draw_calls = screen.draw(frame, renderer, view)?;
            screen.read(frame)
        });
        Picture(readback.bytes().unwrap().into())
    }
}

fn flat_view(position: [f64; 3]) -> View {
    View::orthographic(8.0, 8.0, 0.0, 10.0).placed(position.into(), Default::default())
}

/// An emitter with one burst of particles that last. Its attributes `key` and `turn` are spare.
fn emitter(name: &str, count: u32, spawn: &str, renderers: &str) -> String {
    format!(
        r#"Emitter(name: "{name}", capacity: {count}, space: Local,
            attributes: {{"key": 0, "turn": (0, 0, 0, 1)}},
            spawn: [Burst({count}), Lifetime(100), {spawn}], renderers: [{renderers}])"#
    )
}

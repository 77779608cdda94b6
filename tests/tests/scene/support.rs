//! A scene with something to put in it, a validated device, and pictures.

use std::ops::{Deref, DerefMut};

use framewright::glam::{Vec3, Vec4};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::{Material, Mesh, MeshId, Primitive, PrimitiveId, Scene, View, ViewId};
use framewright_vulkan::headless::{
    Headless, HeadlessDesc, Offscreen, OffscreenDesc, ValidationLog,
};
use framewright_vulkan::{Error, Frame, RenderStats, Renderer, RendererDesc};
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

pub(crate) fn at(x: f64, y: f64, z: f64) -> Transform {
    Transform::from_xyz(x, y, z)
}

/// A scene, with a white cube that is ready to be added.
pub(crate) struct Stage {
    scene: Scene,
    pub(crate) scheduler: Scheduler,
    pub(crate) cube: Primitive,
    pub(crate) quad: MeshId,
}

impl Stage {
    pub(crate) fn new() -> Self {
        let mut scene = Scene::default();
        let (cube, quad) =
            (scene.add_mesh(Mesh::cube()).unwrap(), scene.add_mesh(Mesh::quad()).unwrap());
        let cube = Primitive::new(cube, scene.add_material(Material::default()).unwrap());
        Self { scene, scheduler: Scheduler::new(0).unwrap(), cube, quad }
    }

    /// Adds cubes in a row along X.
    pub(crate) fn fill(&mut self, count: usize) -> Vec<PrimitiveId> {
        (0..count).map(|n| self.scene.add(self.cube, at(n as f64, 0.0, 0.0)).unwrap()).collect()
    }

    pub(crate) fn packet(&mut self) -> FramePacket {
        let mut packet = FramePacket::default();
        self.write(&mut packet);
        packet
    }

    pub(crate) fn write(&mut self, packet: &mut FramePacket) {
        self.scene.write_packet(&self.scheduler, packet);
    }

    pub(crate) fn move_all(
        &mut self,
        ids: &[PrimitiveId],
        to: &[Transform],
    ) -> Result<(), framewright::scene::SceneError> {
        self.scene.set_transforms(&self.scheduler, ids, to)
    }

    /// A camera at the origin, for which one unit is an eighth of a [`SIDE`]-pixel picture.
    pub(crate) fn flat_view(&mut self) -> ViewId {
        self.add_view(View::orthographic(8.0, 8.0, 0.0, 10.0)).unwrap()
    }

    pub(crate) fn square_of(&mut self, material: Material) -> Primitive {
        Primitive::new(self.quad, self.scene.add_material(material).unwrap())
    }

    /// Adds a square of side 2 that faces the flat view.
    pub(crate) fn square(&mut self, material: Material, place: Transform) -> PrimitiveId {
        let square = self.square_of(material);
        self.add(square, place.scaled(Vec3::splat(2.0))).unwrap()
    }
}

impl Deref for Stage {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut Scene {
        &mut self.scene
    }
}

/// Fails the test if the layer has said anything by the time that this is dropped.
struct Silence(ValidationLog);

impl Drop for Silence {
    fn drop(&mut self) {
        let messages = self.0.take();
        if std::thread::panicking() {
            messages.iter().take(5).for_each(|message| eprintln!("{message}"));
        } else {
            assert!(messages.is_empty(), "{:#?}", &messages[..messages.len().min(5)]);
        }
    }
}

/// A validated device. Made before the objects that use it, it outlives them and so reports leaks.
pub(crate) struct Host {
    headless: Headless,
    _silence: Silence,
}

impl Host {
    /// A device with no more than Framewright requires.
    pub(crate) fn new() -> Self {
        Self::with(HeadlessDesc::default().optional_features(false))
    }

    pub(crate) fn with(desc: HeadlessDesc) -> Self {
        Self::around(Headless::new(desc.validate(true)).unwrap())
    }

    pub(crate) fn around(headless: Headless) -> Self {
        Self { _silence: Silence(headless.validation()), headless }
    }

    pub(crate) fn renderer(&self) -> Renderer {
        Renderer::new(self.gpu(), RendererDesc::default()).unwrap()
    }

    /// Runs a frame to its end.
    pub(crate) fn finish<R>(
        &mut self,
        record: impl FnOnce(&mut Frame<'_>) -> Result<R, Error>,
    ) -> R {
        let result = self.frame(record).unwrap();
        self.wait().unwrap();
        result
    }
}

impl Deref for Host {
    type Target = Headless;

    fn deref(&self) -> &Headless {
        &self.headless
    }
}

impl DerefMut for Host {
    fn deref_mut(&mut self) -> &mut Headless {
        &mut self.headless
    }
}

/// The width and height of every picture.
pub(crate) const SIDE: u32 = 64;

pub(crate) const BLACK: [u8; 3] = [0; 3];
pub(crate) const RED: [u8; 3] = [255, 0, 0];
pub(crate) const GREEN: [u8; 3] = [0, 255, 0];
pub(crate) const BLUE: [u8; 3] = [0, 0, 255];
pub(crate) const WHITE: [u8; 3] = [255; 3];

/// A material that shows exactly this colour, each channel of which is 0 or 255.
pub(crate) fn paint(color: [u8; 3]) -> Material {
    Material::new(Vec4::from((Vec3::from(color.map(f32::from)) / 255.0, 1.0))).unlit(true)
}

/// A linear colour as an sRGB picture stores it.
pub(crate) fn srgb(linear: [f32; 3]) -> [u8; 3] {
    let encode =
        |it: f32| if it <= 0.003_130_8 { 12.92 * it } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 };
    linear.map(|it| (encode(it.min(1.0)) * 255.0).round() as u8)
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Picture(pub(crate) Vec<u8>);

impl Picture {
    /// The bytes of the pixel that the flat view has just right of and below this point.
    pub(crate) fn texel(&self, x: f32, y: f32) -> &[u8] {
        let [column, row] = [4.0 + x, 4.0 - y].map(|units| (units * SIDE as f32 / 8.0) as usize);
        let size = self.0.len() / (SIDE * SIDE) as usize;
        &self.0[(row * SIDE as usize + column) * size..][..size]
    }

    pub(crate) fn color(&self, x: f32, y: f32) -> [u8; 3] {
        *self.texel(x, y).first_chunk().unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_near(&self, x: f32, y: f32, expected: [u8; 3]) {
        let found = self.color(x, y);
        let near = found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2);
        assert!(near, "({x}, {y}) is {found:?} and not {expected:?}");
    }

    /// Checks that two 8-bit pictures differ by no more than rounding.
    #[track_caller]
    pub(crate) fn assert_like(&self, other: &Self) {
        let differ = self.0.iter().zip(&other.0).filter(|(a, b)| a.abs_diff(**b) > 2);
        assert_eq!(differ.count(), 0, "the bytes in which the pictures differ");
    }

    pub(crate) fn count(&self, color: [u8; 3]) -> usize {
        self.0.chunks(4).filter(|pixel| pixel[..3] == color).count()
    }
}

/// All that it takes to get pictures of a stage.
pub(crate) struct Studio {
    pub(crate) screen: Offscreen,
    pub(crate) renderer: Renderer,
    pub(crate) stats: RenderStats,
    pub(crate) draw_calls: u32,
    pub(crate) host: Host,
}

impl Studio {
    pub(crate) fn new() -> Self {
        Self::with(Host::new(), RendererDesc::default(), |desc| desc)
    }

    pub(crate) fn with(
        host: Host,
        desc: RendererDesc,
        screen: impl FnOnce(OffscreenDesc) -> OffscreenDesc,
    ) -> Self {
        let renderer = Renderer::new(host.gpu(), desc).unwrap();
        let screen =
            Offscreen::new(&host, &renderer, screen(OffscreenDesc::new(SIDE, SIDE))).unwrap();
        Self { screen, renderer, stats: RenderStats::default(), draw_calls: 0, host }
    }

    pub(crate) fn shoot(&mut self, stage: &mut Stage, view: ViewId) -> Picture {
        self.shoot_with(stage, |frame, screen, renderer| screen.draw(frame, renderer, view))
    }

    pub(crate) fn shoot_with(
        &mut self,
        stage: &mut Stage,
        draw: impl FnOnce(&mut Frame<'_>, &Offscreen, &Renderer) -> Result<u32, Error>,
    ) -> Picture {
        let readback = self.host.finish(|frame| {
            self.stats = self.renderer.prepare(frame, &stage.packet())?;
            self.draw_calls = draw(frame, &self.screen, &self.renderer)?;
            self.screen.read(frame)
        });
        Picture(readback.bytes().unwrap().into())
    }
}

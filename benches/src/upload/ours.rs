//! Framewright's side: a scene, a packet and a renderer.

use std::rc::Rc;
use std::time::{Duration, Instant};

use framewright::math::Transform;
use framewright::packet::{FramePacket, TransformRecord};
use framewright::scene::{Material, Mesh, Primitive, PrimitiveId, Scene};
use framewright_vulkan::{Renderer, RendererDesc, UploadMethod, UploadPolicy};

use super::raw::Context;
use super::workload::Moves;
use crate::report::time;

pub(super) struct Ours {
    pub(super) scene: Scene,
    ids: Vec<PrimitiveId>,
    pub(super) packet: FramePacket,
    pub(super) renderer: Renderer,
    context: Rc<Context>,
}

impl Ours {
    /// A scene of cubes that has been uploaded.
    pub(super) fn new(context: &Rc<Context>, count: usize) -> Self {
        let mut scene = Scene::default();
        let cube = Primitive::new(
            scene.add_mesh(Mesh::cube()).unwrap(),
            scene.add_material(Material::default()).unwrap(),
        );
        let ids = (0..count).map(|_| scene.add(cube, Transform::IDENTITY).unwrap()).collect();
        let renderer = Renderer::new(context.host.borrow().gpu(), RendererDesc::default()).unwrap();
        let mut ours =
            Self { scene, ids, packet: FramePacket::default(), renderer, context: context.clone() };
        ours.frame(&[], &[]);
        ours
    }

    /// The ids that the game would keep beside these moves.
    pub(super) fn ids_of(&self, moves: &Moves) -> Vec<PrimitiveId> {
        moves.indices.iter().map(|&index| self.ids[index]).collect()
    }

    pub(super) fn force(&mut self, method: UploadMethod, whole_share: f32) {
        self.renderer.set_policy(UploadPolicy::default().method(method));
        self.scene.set_whole_share(whole_share);
    }

    /// The time from the first change until the frame is ready to submit, and until its fence.
    pub(super) fn frame(&mut self, ids: &[PrimitiveId], transforms: &[Transform]) -> [Duration; 2] {
        let start = Instant::now();
        self.scene.set_transforms(&self.context.scheduler, ids, transforms).unwrap();
        self.scene.write_packet(&self.context.scheduler, &mut self.packet);
        let recorded = self
            .context
            .frame(|frame| self.renderer.prepare(frame, &self.packet).map(|_| start.elapsed()));
        [recorded, start.elapsed()]
    }

    /// The mean time of the upload step, from the scene to the command buffer, with no changes.
    pub(super) fn quiet_step(&mut self) -> Duration {
        const STEPS: u32 = 2000;
        self.context.frame(|frame| {
            let step = |_| {
                self.scene.write_packet(&self.context.scheduler, &mut self.packet);
                assert_eq!(self.renderer.prepare(frame, &self.packet).unwrap().scene_bytes, 0);
            };
            Ok(time(|| (0..STEPS).for_each(step)) / STEPS)
        })
    }

    pub(super) fn check(&self, moves: &Moves) {
        let copy = self.context.frame(|frame| frame.read(self.renderer.buffers().transforms));
        let records = copy.to_vec::<TransformRecord>().unwrap();
        let holds = |index: usize, transform: &Transform| {
            records[index].translation() == transform.translation
                && records[index].linear() == transform.linear
        };
        assert!(
            moves
                .indices
                .iter()
                .zip(&moves.transforms)
                .all(|(&index, transform)| holds(index, transform))
        );
        assert!(
            self.ids
                .iter()
                .enumerate()
                .all(|(index, &id)| holds(index, &self.scene.transform(id).unwrap()))
        );
    }
}

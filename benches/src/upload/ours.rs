//! Framewright's side: a scene, a packet and a renderer.

use std::rc::Rc;
use std::time::{Duration, Instant};

use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::{FramePacket, TransformRecord};
use framewright::scene::{Material, Mesh, Primitive, PrimitiveId, Scene};
use framewright_vulkan::{Renderer, RendererDesc, UploadMethod, UploadPolicy};

use super::raw::Context;
use super::workload::Moves;
use crate::report::time;

pub(super) struct Ours {
    pub(super) scene: Scene,
    pub(super) ids: Vec<PrimitiveId>,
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
        self.frame_with(|scene, scheduler| {
            scene.for_each_chunk(scheduler, |chunk| {
                let [first, end] = [chunk.indices().start, chunk.indices().end]
                    .map(|at| ids.partition_point(|id| id.index() < at));
                chunk.set_transforms(&ids[first..end], &transforms[first..end]).unwrap();
            })
        })
    }

    /// The same for any change.
    pub(super) fn frame_with(
        &mut self,
        change: impl FnOnce(&mut Scene, &Scheduler),
    ) -> [Duration; 2] {
        let (start, scheduler) = (Instant::now(), &self.context.scheduler);
        change(&mut self.scene, scheduler);
        let packet = self.scene.lend_packet(scheduler, &mut self.packet);
        let recorded = self
            .context
            .frame(|frame| self.renderer.prepare_lent(frame, packet).map(|_| start.elapsed()));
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
        let arrived =
            |(&index, to): (&usize, &Transform)| self.scene.transform(self.ids[index]) == Some(*to);
        assert!(moves.indices.iter().zip(&moves.transforms).all(arrived));
        self.check_all();
    }

    /// Checks that the GPU has every primitive where the scene shows it.
    pub(super) fn check_all(&self) {
        let copy = self.context.frame(|frame| frame.read(self.renderer.buffers().transforms));
        let records = copy.to_vec::<TransformRecord>().unwrap();
        assert!(self.scene.primitives().all(|id| {
            let (record, shown) =
                (records[id.index() as usize], self.scene.shown_transform(id).unwrap());
            record.translation().distance(shown.translation) < 1e-4
                && record.linear().abs_diff_eq(shown.linear, 1e-4)
        }));
    }
}

//! Random edits to a scene, held against a plain list of what it should contain.

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::math::Transform;
use framewright::packet::{FramePacket, Sequence, StateRecord, TransformRecord};
use framewright::scene::{Alpha, Material, MaterialId, PrimitiveId, View, ViewId};
use framewright_vulkan::headless::HeadlessDesc;
use framewright_vulkan::{
    Error, Frame, Readback, Renderer, RendererDesc, UploadMethod, UploadPolicy,
};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{Host, Stage, cases};

/// `first` is a share of the slots, and an edit goes on for `count` of them in steps of `step`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) first: f64,
    pub(crate) count: usize,
    pub(crate) step: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    Add(usize),
    Remove(Span),
    Move(Span),
    MoveInBulk(Span),
    MoveAll,
    Teleport(Span),
    Edit(Span),
    AddDynamic,
    /// A packet is written, and merged into the next.
    SkipFrame,
    Resend,
    Frame,
}

fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
    let span = || {
        (0.0..1.0, 1..300usize, 1..4usize).prop_map(|(first, count, step)| Span {
            first,
            count,
            step,
        })
    };
    let step = prop_oneof![
        4 => (1..400usize).prop_map(Step::Add),
        4 => span().prop_map(Step::Remove),
        4 => span().prop_map(Step::Move),
        3 => span().prop_map(Step::MoveInBulk),
        1 => Just(Step::MoveAll),
        3 => span().prop_map(Step::Teleport),
        3 => span().prop_map(Step::Edit),
        2 => Just(Step::AddDynamic),
        5 => Just(Step::SkipFrame),
        1 => Just(Step::Resend),
        8 => Just(Step::Frame),
    ];
    prop::collection::vec(step, most / 2..most)
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    id: PrimitiveId,
    custom: f32,
    transform: Transform,
    /// Its transform in the last rendered frame, unless it has jumped since.
    rendered: Option<Transform>,
}

/// What one rendered frame should hold.
pub(crate) struct Expected {
    slots: Vec<Option<Entry>>,
    sequence: Sequence,
    /// The packets, applied to plain vectors.
    transforms: Vec<TransformRecord>,
    states: Vec<StateRecord>,
}

impl Expected {
    fn check(
        &self,
        transforms: &[TransformRecord],
        previous: &[TransformRecord],
        states: &[StateRecord],
    ) {
        assert!(
            bytemuck::cast_slice::<_, u8>(states) == bytemuck::cast_slice::<_, u8>(&self.states)
        );
        assert_eq!(transforms.len(), states.len());
        let same = |record: &TransformRecord, transform: Transform| {
            record.linear() == transform.linear && record.translation() == transform.translation
        };
        for (index, state) in states.iter().enumerate() {
            let dynamic = index >= self.slots.len();
            if state.is_live() {
                assert_eq!(
                    bytemuck::bytes_of(&transforms[index]),
                    bytemuck::bytes_of(&self.transforms[index])
                );
            }
            let Some(Some(entry)) = self.slots.get(index) else {
                assert!(
                    dynamic || bytemuck::bytes_of(state).iter().all(|&byte| byte == 0),
                    "slot {index} is free"
                );
                continue;
            };
            assert!(state.is_visible() && state.custom()[0] == entry.custom, "state {index}");
            assert!(same(&transforms[index], entry.transform), "transform {index}");
            let before =
                if transforms[index].moved_in(self.sequence) { previous } else { transforms };
            assert!(
                same(&before[index], entry.rendered.unwrap_or(entry.transform)),
                "previous transform {index}"
            );
        }
    }
}

pub(crate) struct Model {
    pub(crate) stage: Stage,
    view: ViewId,
    /// Some primitives are blended, so that the scene has their order to keep too.
    glass: MaterialId,
    slots: Vec<Option<Entry>>,
    counter: u32,
    /// What has been written and not rendered.
    pending: Option<FramePacket>,
    spare: FramePacket,
    transforms: Vec<TransformRecord>,
    states: Vec<StateRecord>,
    previous: Vec<TransformRecord>,
}

impl Model {
    pub(crate) fn new() -> Self {
        let mut stage = Stage::new();
        let view = stage.add_view(View::orthographic(1e8, 1e8, -1e8, 1e8)).unwrap();
        let glass = stage.add_material(Material::default().alpha(Alpha::Blended)).unwrap();
        let (transforms, states, previous) = Default::default();
        let spare = FramePacket::default();
        Self {
            stage,
            view,
            glass,
            slots: vec![],
            counter: 0,
            pending: None,
            spare,
            transforms,
            states,
            previous,
        }
    }

    /// One that has not been used before, and that a tile and a 32-bit offset hold exactly.
    fn fresh_transform(&mut self) -> Transform {
        self.counter += 1;
        let n = f64::from(self.counter);
        let rotation = Quat::from_rotation_y(n as f32);
        Transform::new(DVec3::new(n * 0.25, -n * 100.0, 1e7), rotation, Vec3::splat(2.0))
    }

    fn occupied(&self, Span { first, count, step }: Span) -> Vec<usize> {
        let first = (first * self.slots.len() as f64) as usize;
        (first..self.slots.len())
            .step_by(step)
            .take(count)
            .filter(|&n| self.slots[n].is_some())
            .collect()
    }

    fn place(&mut self, slot: usize, jumps: bool) -> (PrimitiveId, Transform) {
        let transform = self.fresh_transform();
        let entry = self.slots[slot].as_mut().unwrap();
        (entry.transform, entry.rendered) = (transform, entry.rendered.filter(|_| !jumps));
        (entry.id, transform)
    }

    pub(crate) fn apply(&mut self, step: Step) {
        match step {
            Step::Add(count) => (0..count).for_each(|_| self.add()),
            Step::Remove(span) => {
                for slot in self.occupied(span) {
                    self.stage.remove(self.slots[slot].take().unwrap().id).unwrap();
                }
                while self.slots.pop_if(|slot| slot.is_none()).is_some() {}
            }
            Step::Move(span) => self.occupied(span).into_iter().for_each(|slot| {
                let (id, transform) = self.place(slot, false);
                self.stage.set_transform(id, transform).unwrap();
            }),
            Step::MoveInBulk(span) => {
                let moves =
                    self.occupied(span).into_iter().rev().map(|slot| self.place(slot, false));
                let (ids, transforms): (Vec<_>, Vec<_>) = moves.unzip();
                self.stage.move_all(&ids, &transforms).unwrap();
            }
            Step::MoveAll => {
                self.apply(Step::MoveInBulk(Span { first: 0.0, count: usize::MAX, step: 1 }))
            }
            Step::Teleport(span) => self.occupied(span).into_iter().for_each(|slot| {
                let (id, transform) = self.place(slot, true);
                self.stage.teleport(id, transform).unwrap();
            }),
            Step::Edit(span) => self.occupied(span).into_iter().for_each(|slot| {
                let entry = self.slots[slot].as_mut().unwrap();
                entry.custom += 0.5;
                self.stage.edit(entry.id, |primitive| primitive.custom[0] = entry.custom).unwrap();
            }),
            Step::AddDynamic => {
                let (cube, transform) = (self.stage.cube, self.fresh_transform());
                self.stage.add_dynamic(self.view, cube, transform).unwrap();
            }
            Step::Resend => {
                self.stage.resend();
                self.slots.iter_mut().flatten().for_each(|entry| entry.rendered = None);
            }
            Step::SkipFrame | Step::Frame => {
                self.stage.write(&mut self.spare);
                match &mut self.pending {
                    Some(pending) => pending.merge(&mut self.spare).unwrap(),
                    None => self.pending = Some(std::mem::take(&mut self.spare)),
                }
            }
        }
        self.stage.validate();
    }

    fn add(&mut self) {
        let (transform, custom) = (self.fresh_transform(), self.counter as f32);
        let mut primitive = self.stage.cube.custom([custom; 8]);
        if self.counter.is_multiple_of(16) {
            primitive.material = Some(self.glass);
        }
        let id = self.stage.add(primitive, transform).unwrap();
        let lowest = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        assert_eq!(id.index() as usize, lowest);
        self.slots.resize(self.slots.len().max(lowest + 1), None);
        self.slots[lowest] = Some(Entry { id, custom, transform, rendered: None });
    }

    /// All that has been written since the last rendered frame.
    pub(crate) fn packet(&self) -> &FramePacket {
        self.pending.as_ref().unwrap()
    }

    /// Counts that packet as rendered.
    pub(crate) fn rendered(&mut self) -> Expected {
        let packet = self.pending.take().unwrap();
        self.previous.clone_from(&self.transforms);
        packet.transforms().apply_to(&mut self.transforms);
        packet.states().apply_to(&mut self.states);
        assert_eq!(self.states.len(), self.slots.len());
        let (transforms, states) = packet.dynamic_primitives();
        let expected = Expected {
            slots: self.slots.clone(),
            sequence: packet.sequence(),
            transforms: [&self.transforms, transforms].concat(),
            states: [&self.states, states].concat(),
        };
        self.slots.iter_mut().flatten().for_each(|entry| entry.rendered = Some(entry.transform));
        self.spare = packet;
        expected
    }

    /// Records the frame, and a copy of what the GPU then holds.
    pub(crate) fn render(
        &mut self,
        frame: &mut Frame<'_>,
        renderer: &mut Renderer,
    ) -> Result<Capture, Error> {
        renderer.prepare(frame, self.packet()).map(|_| self.capture(frame, renderer))
    }

    /// The same for a frame that has been prepared.
    pub(crate) fn capture(&mut self, frame: &mut Frame<'_>, renderer: &Renderer) -> Capture {
        let buffers = renderer.buffers();
        let copies = [buffers.transforms, buffers.previous_transforms, buffers.states];
        Capture {
            expected: self.rendered(),
            copies: copies.map(|buffer| frame.read(buffer).unwrap()),
        }
    }
}

pub(crate) struct Capture {
    expected: Expected,
    copies: [Readback; 3],
}

impl Capture {
    pub(crate) fn is_ready(&self) -> bool {
        self.copies[0].bytes().is_some()
    }

    pub(crate) fn check(&self) {
        let [transforms, previous, states] = &self.copies;
        self.expected.check(
            &transforms.to_vec().unwrap(),
            &previous.to_vec().unwrap(),
            &states.to_vec().unwrap(),
        );
    }
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn packets_keep_a_plain_copy_equal_to_the_model(steps in steps(60), share in prop::sample::select(&[0.0, 0.3, 2.0])) {
        let mut model = Model::new();
        model.stage.set_whole_share(share);
        for step in steps {
            model.apply(step);
            if let Step::Frame = step {
                let expected = model.rendered();
                expected.check(&expected.transforms, &model.previous, &expected.states);
            }
        }
    }
}

fn gpu_follows_the_model(policy: UploadPolicy, whole_share: f32) {
    for frames_in_flight in 1..=4 {
        let desc = HeadlessDesc::default().optional_features(frames_in_flight % 2 == 0);
        let host = std::cell::RefCell::new(Host::with(desc.frames_in_flight(frames_in_flight)));
        let mut config = cases(4);
        config.rng_seed = proptest::test_runner::RngSeed::Fixed(frames_in_flight as u64);
        let outcome = TestRunner::new(config).run(&steps(80), |steps| {
            let host = &mut *host.borrow_mut();
            let mut renderer =
                Renderer::new(host.gpu(), RendererDesc::default().policy(policy)).unwrap();
            let (mut model, mut captures) = (Model::new(), Vec::new());
            model.stage.set_whole_share(whole_share);
            for step in steps.into_iter().chain([Step::Frame]) {
                model.apply(step);
                if let Step::Frame = step {
                    captures.push(host.frame(|frame| model.render(frame, &mut renderer)).unwrap());
                }
            }
            host.wait().unwrap();
            captures.iter().for_each(Capture::check);
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn gpu_follows_the_model_by_regions() {
    gpu_follows_the_model(UploadPolicy::default().method(UploadMethod::Regions), 2.0);
}

#[test]
fn gpu_follows_the_model_by_scatter() {
    gpu_follows_the_model(UploadPolicy::default().method(UploadMethod::Scatter), 0.95);
}

#[test]
fn gpu_follows_the_model_by_a_mix() {
    gpu_follows_the_model(UploadPolicy::default().min_scattered_runs(2).max_regions(3), 0.95);
}

#[test]
fn gpu_follows_the_model_by_whole_streams() {
    gpu_follows_the_model(UploadPolicy::default(), 0.0);
}

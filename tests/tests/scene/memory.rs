//! How much memory a scene takes, and what happens when there is none.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use framewright::packet::FramePacket;
use framewright::scene::{Alpha, Material, Texture, View};
use framewright_tests::allocations::Meter;
use framewright_vulkan::ash::vk;
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::{
    Allocator, Error, GpuAllocator, Memory, MemoryRequest, MemoryUse, Renderer, RendererDesc,
};

use crate::model::{Model, Span, Step};
use crate::support::{Host, RED, Stage, Studio, at, paint};

#[derive(Default)]
pub(crate) struct Allocations {
    live: HashMap<u64, (MemoryUse, u64)>,
    pub(crate) requests: usize,
    /// The request that is to fail.
    pub(crate) failing: Option<usize>,
    /// Every request for the GPU's own memory is to fail.
    device_is_full: bool,
}

pub(crate) type SharedAllocations = Arc<Mutex<Allocations>>;

struct CountingAllocator(GpuAllocator, SharedAllocations);

// SAFETY: all memory is the inner allocator's.
unsafe impl Allocator for CountingAllocator {
    fn allocate(&mut self, request: &MemoryRequest<'_>) -> Result<Memory, vk::Result> {
        let mut allocations = self.1.lock().unwrap();
        allocations.requests += 1;
        let full = allocations.device_is_full && request.usage == MemoryUse::Device;
        if full || allocations.failing == Some(allocations.requests) {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let memory = self.0.allocate(request)?;
        allocations.live.insert(memory.key, (request.usage, request.requirements.size));
        Ok(memory)
    }

    fn free(&mut self, memory: Memory) {
        self.1.lock().unwrap().live.remove(&memory.key).unwrap();
        self.0.free(memory);
    }
}

pub(crate) fn counting_host() -> (Host, SharedAllocations) {
    let allocations = SharedAllocations::default();
    // SAFETY: the allocator is for the description's own device, and is dropped before it.
    let headless = unsafe {
        Headless::with_gpu(HeadlessDesc::default().validate(true), |gpu| {
            let inner = GpuAllocator::new(gpu.instance, gpu.physical_device, gpu.device).unwrap();
            gpu.allocator = Some(Box::new(CountingAllocator(inner, allocations.clone())));
        })
    };
    (Host::around(headless.unwrap()), allocations)
}

pub(crate) fn bytes(allocations: &SharedAllocations, usage: MemoryUse) -> u64 {
    allocations.lock().unwrap().live.values().filter(|it| it.0 == usage).map(|it| it.1).sum()
}

#[test]
fn failure_at_each_allocation_gives_an_error_leaks_nothing_and_loses_no_update() {
    let (host, allocations) = counting_host();
    let mut studio = Studio::with(host, RendererDesc::default(), |it| it);
    let is_injected = |error: &Error| {
        matches!(error, Error::Allocation { result: vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, .. })
    };
    for nth in 1.. {
        // Each round starts with the least staging ring, so that its growth fails in turn too.
        (0..140).for_each(|_| studio.host.finish(|_| Ok(())));
        let (held, mut failures) = (bytes(&allocations, MemoryUse::Device), 0);
        let mut left = nth;
        // Counts only the allocations of `work`, and not those of the test's own readbacks.
        let mut failing = |work: &mut dyn FnMut() -> Result<(), Error>| {
            let before = allocations.lock().unwrap().requests;
            allocations.lock().unwrap().failing = (left > 0).then_some(before + left);
            let outcome = work().inspect_err(|error| assert!(is_injected(error), "{error}"));
            let mut allocations = allocations.lock().unwrap();
            (left, allocations.failing) =
                (left.saturating_sub(allocations.requests - before), None);
            failures += usize::from(outcome.is_err());
            outcome.is_ok()
        };

        let mut made = None;
        while !failing(&mut || {
            Renderer::new(studio.host.gpu(), RendererDesc::default()).map(|it| made = Some(it))
        }) {}
        let (mut renderer, mut model) = (made.unwrap(), Model::new());
        let view = model.stage.flat_view();
        for (frame, added) in [10, 2000, 0].into_iter().enumerate() {
            let texture =
                model.stage.add_texture(Texture::new(1, 1, [255, 0, 0, 255]).unwrap()).unwrap();
            let square = model.stage.square_of(paint([255; 3]).texture(texture));
            [Step::MoveAll, Step::Add(added)].into_iter().for_each(|step| model.apply(step));
            // The game does not wait: the next packet is merged into the one that failed.
            let mut picture = None;
            while picture.is_none() {
                model.stage.add_dynamic(view, square, at(-3.5, 3.5, -1.0)).unwrap();
                model.apply(Step::Frame);
                studio.host.finish(|frame| {
                    if failing(&mut || renderer.prepare(frame, model.packet()).map(drop)) {
                        studio.screen.draw(frame, &renderer, view)?;
                        picture =
                            Some((studio.screen.read(frame)?, model.capture(frame, &renderer)));
                    }
                    Ok(())
                });
            }
            let (picture, capture) = picture.unwrap();
            assert_eq!(picture.bytes().unwrap()[..3], RED, "allocation {nth}, frame {frame}");
            capture.check();
        }

        drop(renderer);
        assert_eq!(
            (bytes(&allocations, MemoryUse::Device), bytes(&allocations, MemoryUse::Readback)),
            (held, 0)
        );
        if failures == 0 {
            assert!(left > 0 && nth > 20, "allocation {nth} failed with no error");
            break;
        }
    }
    drop(studio);
    assert!(allocations.lock().unwrap().live.is_empty());
}

#[test]
fn scene_that_shrinks_needs_no_memory_and_gives_some_back_once_it_can() {
    let (mut host, allocations) = counting_host();
    let (mut renderer, mut model) = (host.renderer(), Model::new());
    let mut frame = |step, device_is_full| {
        allocations.lock().unwrap().device_is_full = device_is_full;
        [step, Step::Frame].into_iter().for_each(|step| model.apply(step));
        host.finish(|frame| model.render(frame, &mut renderer)).check();
        bytes(&allocations, MemoryUse::Device)
    };
    let small = frame(Step::Add(1), false);
    let large = frame(Step::Add(10_000), false);
    assert_eq!(frame(Step::Remove(Span { first: 0.01, count: 10_000, step: 1 }), true), large);
    assert!(frame(Step::MoveAll, false) - small < (large - small) / 4);
}

#[test]
fn million_primitives_take_260_bytes_each_and_28_for_a_view_and_the_spike_is_given_back() {
    const COUNT: usize = 1_000_000;
    let (mut host, allocations) = counting_host();
    let (mut renderer, meter) = (host.renderer(), Meter::new());
    let (mut stage, mut packet) = (Stage::new(), FramePacket::default());
    let last = *stage.fill(COUNT).last().unwrap();
    let eye = at(COUNT as f64 - 1.0, 0.0, 5.0).translation;
    let view = stage
        .add_view(View::orthographic(4.0, 4.0, 0.0, 10.0).placed(eye, Default::default()))
        .unwrap();
    assert!(meter.live_bytes() as usize <= 256 * COUNT);

    stage.write(&mut packet);
    let visible = host.finish(|frame| {
        renderer.prepare(frame, &packet).and_then(|_| renderer.read_visible(frame, view))
    });
    assert_eq!(visible.indices().unwrap(), [999_997, 999_998, 999_999]);
    assert!(bytes(&allocations, MemoryUse::Device) as usize <= (260 + 28) * COUNT);
    let (spike, staging) = (meter.live_bytes(), bytes(&allocations, MemoryUse::Upload));
    assert!(staging > 100 << 20);

    stage.remove_view(view).unwrap();
    for n in 0..140 {
        stage.set_transform(last, at(n.into(), 0.0, 0.0)).unwrap();
        stage.write(&mut packet);
        host.finish(|frame| renderer.prepare(frame, &packet));
    }
    assert!(
        spike - meter.live_bytes() > 150 * COUNT as isize
            && meter.live_bytes() as usize <= 256 * COUNT
    );
    assert!(bytes(&allocations, MemoryUse::Upload) <= 1 << 20);
    assert!(bytes(&allocations, MemoryUse::Device) as usize <= 260 * COUNT);
}

#[test]
fn steady_frame_does_not_allocate() {
    let (mut studio, mut stage, meter) = (Studio::new(), Stage::new(), Meter::new());
    let (view, mut packet) = (stage.flat_view(), FramePacket::default());
    let mut ids: Vec<_> = stage.fill(12_000).into_iter().step_by(2).rev().collect();
    ids.push(stage.square(Material::default().alpha(Alpha::Blended), at(0.0, 0.0, -1.0)));
    let (mut transforms, cube) = (vec![at(50.0, 0.0, -1.0); ids.len()], stage.cube);
    transforms[6000] = at(0.0, 0.0, -1.0);
    let mut frame = || {
        stage.move_all(&ids, &transforms).unwrap();
        stage.add_dynamic(view, cube, at(0.0, 0.0, -2.0)).unwrap();
        stage.write(&mut packet);
        let drawn = studio.host.frame(|frame| {
            studio.renderer.prepare(frame, &packet)?;
            studio.screen.draw(frame, &studio.renderer, view)
        });
        assert_eq!(drawn, Ok(2));
    };
    (0..50).for_each(|_| frame());
    assert_eq!(meter.allocations_in(|| (0..10).for_each(|_| frame())), 0);
}

//! Moves of the position alone, interpolation, and growth.

use std::rc::Rc;
use std::time::Duration;

use framewright::glam::{DVec3, Quat, Vec3};
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::{Material, Mesh, Primitive, Scene, TransformChunk};

use super::ours::Ours;
use super::raw::Context;
use super::workload::Pattern;
use super::{PRIMITIVES, ROUNDS, milliseconds, steady};
use crate::report::{Report, median, time};

/// A tenth of the primitives take a short step in each frame.
pub(super) fn positions(report: &Report, case: &str, context: &Rc<Context>) {
    let side = |is_whole: bool| {
        let mut ours = Ours::new(context, PRIMITIVES);
        let frames = (0..10).map(|frame| {
            let ids = Vec::from_iter(
                Pattern::Random.pick(PRIMITIVES, 0.1, frame).into_iter().map(|it| ours.ids[it]),
            );
            let places = Vec::from_iter(
                ids.iter().map(|id| DVec3::new(f64::from(id.index() % 100), frame as f64, 0.5)),
            );
            (ids, Vec::from_iter(places.iter().map(|&it| Transform::from_translation(it))), places)
        });
        let (frames, mut numbers) = (Vec::from_iter(frames), (0..10).cycle());
        let mut is_checked = false;
        move || {
            let cost = steady(|| {
                let (ids, transforms, places) = &frames[numbers.next().unwrap()];
                ours.frame_with(|scene, scheduler| match is_whole {
                    true => scene.set_transforms(scheduler, ids, transforms).unwrap(),
                    false => scene.set_positions(scheduler, ids, places).unwrap(),
                })[1]
            });
            if !std::mem::replace(&mut is_checked, true) {
                ours.check_all();
            }
            cost
        }
    };
    report.compare(case, "ms", ROUNDS, &mut side(false), vec![("transforms", &mut side(true))]);
}

const UNITS: usize = 100_000;

/// Where each unit is after a step: each walks and turns.
fn poses(step: u32) -> Vec<(DVec3, Quat)> {
    let pose = |n: usize| {
        let place = DVec3::new((n % 300) as f64, 0.0, (n / 300) as f64 + f64::from(step) / 4.0);
        (place, Quat::from_rotation_y(n as f32 + step as f32 / 10.0))
    };
    (0..UNITS).map(pose).collect()
}

/// The mean of the four frames of a step, until the submit or until the fence.
pub(super) fn interpolated(report: &Report, case: &str, context: &Rc<Context>) {
    let steps = [0, 1].map(poses);
    let side = |is_on_gpu: bool| {
        let (mut ours, mut step, steps) = (Ours::new(context, UNITS), 0, &steps);
        let ids = ours.ids.clone();
        move || {
            step += 1;
            let (from, to, start) = (&steps[(step + 1) % 2], &steps[step % 2], step as f64);
            let frame = |quarter: u8| {
                let fraction = if is_on_gpu { 1.0 } else { f32::from(quarter) / 4.0 };
                let set = |chunk: &mut TransformChunk<'_>| {
                    for n in chunk.indices().map(|it| it as usize) {
                        let (place, turn) = match is_on_gpu {
                            true => to[n],
                            false => (
                                from[n].0.lerp(to[n].0, fraction.into()),
                                from[n].1.lerp(to[n].1, fraction),
                            ),
                        };
                        chunk
                            .set_transform(ids[n], Transform::new(place, turn, Vec3::ONE))
                            .unwrap();
                    }
                };
                ours.frame_with(|scene, scheduler| {
                    scene.set_display_time(start + f64::from(quarter) / 4.0).unwrap();
                    scene.interpolate_moves(is_on_gpu.then_some(start..start + 1.0)).unwrap();
                    if quarter == 0 || !is_on_gpu {
                        scene.for_each_chunk(scheduler, set);
                    }
                })[usize::from(!case.starts_with("cpu/"))]
            };
            let cost = milliseconds((0..4).map(frame).sum::<Duration>() / 4);
            if step == 2 {
                ours.check_all();
                let shown = ours.scene.shown_transform(ids[7]).unwrap().translation;
                assert!(shown.distance(from[7].0.lerp(to[7].0, 0.75)) < 1e-4);
            }
            cost
        }
    };
    report.compare(case, "ms", ROUNDS, &mut side(true), vec![("every-frame", &mut side(false))]);
}

/// Reports the worst of some frames against their median. A shared machine stalls any frame now and
/// then, so each frame counts with the least of its times in three runs.
fn worst(report: &Report, case: &str, run: impl Fn() -> Vec<f64>) {
    let least =
        |a: Vec<f64>, b: Vec<f64>| Vec::from_iter(a.into_iter().zip(b).map(|(a, b)| a.min(b)));
    let mut times = (0..3).map(|_| run()).reduce(least).unwrap();
    report.row(case, "median", times.iter().copied().fold(0.0, f64::max), median(&mut times), "ms");
}

fn add_thousand(scene: &mut Scene, cube: Primitive) {
    (0..1000).for_each(|n| _ = scene.add(cube, Transform::from_xyz(n.into(), 0.0, 0.0)).unwrap());
}

/// Up to two million primitives, as far as the packet. That is more than a small device can take.
pub(super) fn growth(report: &Report, case: &str, scheduler: &Scheduler) {
    worst(report, case, || {
        let (mut scene, mut packet) = (Scene::default(), FramePacket::default());
        let cube = Primitive::new(
            scene.add_mesh(Mesh::cube()).unwrap(),
            scene.add_material(Material::default()).unwrap(),
        );
        let frame = |_| {
            milliseconds(time(|| {
                add_thousand(&mut scene, cube);
                scene.write_packet(scheduler, &mut packet);
            }))
        };
        let times = (0..2000).map(frame).collect();
        assert_eq!(packet.states().stream_len(), 2_000_000);
        times
    });
}

/// Up to a million, as far as the fence.
pub(super) fn growth_on_gpu(report: &Report, case: &str, context: &Rc<Context>) {
    worst(report, case, || {
        let mut ours = Ours::new(context, 1);
        let cube = ours.scene.primitive(ours.ids[0]).unwrap();
        let frame = |_| milliseconds(ours.frame_with(|scene, _| add_thousand(scene, cube))[1]);
        let times = (0..1000).map(frame).collect();
        ours.check_all();
        times
    });
}

//! Upload throughput of the persistent buffer, by record size, share changed, pattern and method,
//! and of a scene by each way of moving its primitives.
//! Each time runs from the first write to the fence.

#![allow(missing_docs, reason = "criterion's macros declare a public function")]

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use framewright::glam::DVec3;
use framewright::jobs::Scheduler;
use framewright::math::Transform;
use framewright::packet::FramePacket;
use framewright::scene::{Primitive, Scene};
use framewright_benches::upload::workload::{Pattern, runs};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::{
    BufferDesc, PersistentBuffer, Renderer, RendererDesc, Stream, UploadMethod, UploadPolicy,
};
use std::time::Duration;

const RECORDS: usize = 250_000;

const CHANGES: [(&str, Pattern, f64); 7] = [
    ("0.1%/random", Pattern::Random, 0.001),
    ("1%/random", Pattern::Random, 0.01),
    ("10%/random", Pattern::Random, 0.1),
    ("0.1%/clustered", Pattern::Clustered, 0.001),
    ("1%/clustered", Pattern::Clustered, 0.01),
    ("10%/clustered", Pattern::Clustered, 0.1),
    ("100%", Pattern::Clustered, 1.0),
];

const METHODS: [(&str, UploadMethod, f32); 4] = [
    ("auto", UploadMethod::Auto, Stream::<u8>::DEFAULT_WHOLE_SHARE),
    ("regions", UploadMethod::Regions, 2.0),
    ("scatter", UploadMethod::Scatter, 2.0),
    ("whole", UploadMethod::Regions, 0.0),
];

fn records_of<const BYTES: usize>(criterion: &mut Criterion)
where
    [u8; BYTES]: bytemuck::Pod,
{
    let mut host =
        Headless::new(HeadlessDesc::default().scheduler(Scheduler::new(1).unwrap())).unwrap();
    let mut buffer = PersistentBuffer::new(host.gpu(), BufferDesc::new("records")).unwrap();
    let mut stream = Stream::from(vec![[0; BYTES]; RECORDS]);
    let mut group = criterion.benchmark_group(format!("upload/{BYTES}B"));
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));

    for (changes, pattern, share) in CHANGES {
        let changed = pattern.pick(RECORDS, share, 0);
        let (runs, elements): (Vec<_>, _) = (runs(&changed).collect(), changed.len() as u64);
        group.throughput(Throughput::ElementsAndBytes { elements, bytes: elements * BYTES as u64 });
        for (name, method, whole_share) in METHODS {
            buffer.set_policy(UploadPolicy::default().method(method));
            stream.set_whole_share(whole_share);
            let mut frame = || {
                runs.iter().for_each(|run| stream[run.clone()].fill([1; BYTES]));
                host.frame(|frame| buffer.upload(frame, &mut stream))
                    .and_then(|_| host.wait())
                    .unwrap();
            };
            group.bench_function(format!("{changes}/{name}"), |bencher| bencher.iter(&mut frame));
        }
    }
}

/// A tenth of a scene moves, through a packet that is written or lent.
fn scene(criterion: &mut Criterion) {
    let scheduler = Scheduler::new(1).unwrap();
    let mut host = Headless::new(HeadlessDesc::default().scheduler(scheduler.clone())).unwrap();
    let mut renderer = Renderer::new(host.gpu(), RendererDesc::default()).unwrap();
    let (mut scene, mut packet) = (Scene::default(), FramePacket::default());
    let all = Vec::from_iter(
        (0..RECORDS).map(|_| scene.add(Primitive::default(), Transform::IDENTITY).unwrap()),
    );
    let ids = Vec::from_iter(Pattern::Random.pick(RECORDS, 0.1, 0).into_iter().map(|it| all[it]));
    let (positions, transforms) = (vec![DVec3::X; ids.len()], vec![Transform::IDENTITY; ids.len()]);
    let mut group = criterion.benchmark_group("upload/scene");
    group
        .sampling_mode(SamplingMode::Flat)
        .sample_size(10)
        .throughput(Throughput::Elements(ids.len() as u64));
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));

    for way in ["transforms", "positions", "chunks", "custom", "interpolated"] {
        for (carried, is_lent) in [("written", false), ("lent", true)] {
            let mut time = 0.0;
            let mut frame = || {
                time += 1.0;
                scene
                    .interpolate_moves((way == "interpolated").then_some(time..time + 2.0))
                    .unwrap();
                scene.set_display_time(time + 1.0).unwrap();
                match way {
                    "positions" => scene.set_positions(&scheduler, &ids, &positions).unwrap(),
                    "custom" => scene.set_custom(0, &ids, &vec![time as f32; ids.len()]).unwrap(),
                    "chunks" => scene.for_each_chunk(&scheduler, |chunk| {
                        let [first, end] = [chunk.indices().start, chunk.indices().end]
                            .map(|at| ids.partition_point(|id| id.index() < at));
                        chunk.set_transforms(&ids[first..end], &transforms[first..end]).unwrap();
                    }),
                    _ => scene.set_transforms(&scheduler, &ids, &transforms).unwrap(),
                }
                let prepared = host.frame(|frame| {
                    if is_lent {
                        return renderer
                            .prepare_lent(frame, scene.lend_packet(&scheduler, &mut packet));
                    }
                    scene.write_packet(&scheduler, &mut packet);
                    renderer.prepare(frame, &packet)
                });
                prepared.and_then(|_| host.wait()).unwrap();
            };
            group.bench_function(format!("{way}/{carried}"), |bencher| bencher.iter(&mut frame));
        }
    }
}

criterion_group!(upload, scene, records_of::<16>, records_of::<64>, records_of::<256>);
criterion_main!(upload);

//! Upload throughput of the persistent buffer, by record size, share changed, pattern and method.
//! Each time runs from the first write to the fence.

#![allow(missing_docs, reason = "criterion's macros declare a public function")]

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use framewright::jobs::Scheduler;
use framewright_benches::upload::workload::{Pattern, runs};
use framewright_vulkan::headless::{Headless, HeadlessDesc};
use framewright_vulkan::{BufferDesc, PersistentBuffer, Stream, UploadMethod, UploadPolicy};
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

criterion_group!(upload, records_of::<16>, records_of::<64>, records_of::<256>);
criterion_main!(upload);

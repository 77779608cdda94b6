//! What a task costs, by way in and shape of graph.

use criterion::{Criterion, Throughput};
use framewright_benches::jobs::ours::{self, WAYS};
use framewright_benches::jobs::workload::{Body, Shape, TASKS};
use framewright_jobs::Scheduler;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let scheduler = Scheduler::builder().build().expect("threads can be started");
    for way in WAYS {
        let mut group = criterion.benchmark_group(way);
        group.throughput(Throughput::Elements(TASKS as u64));
        for shape in &Shape::all() {
            let mut frame = ours::frame(way, &scheduler, shape, &Body::default());
            group.bench_function(shape.name, |bencher| bencher.iter(&mut frame));
        }
    }
    criterion.final_summary();
}

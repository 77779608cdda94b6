//! Particles simulated a second, in one large instance and in many small ones.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use framewright_benches::particles::{Fountains, Workload};

fn fountain(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fountain");
    for (instances, particles) in [(1, 1_000), (1, 100_000), (1_000, 100), (10_000, 10)] {
        let mut fountains = Fountains::new(Workload::new(instances, particles));
        group.throughput(Throughput::Elements((instances * particles) as u64));
        let name = format!("{instances}x{particles}");
        group.bench_function(name, |bencher| bencher.iter(|| fountains.step()));
    }
    group.finish();
}

criterion_group!(benches, fountain);
criterion_main!(benches);

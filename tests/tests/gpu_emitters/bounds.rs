//! The bounds that the GPU measures are exactly those of each instance's particles.

use framewright::glam::DVec3;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::*;

#[test]
fn bounds_are_tight_however_instances_fall_among_threads_and_work_groups() {
    let effect = effect(
        r#"parameters: {"count": 1},"#,
        &[
            r#"capacity: 10000, spawn: [Burst("user.count"), Lifetime(Range(0.01, 0.1)), Sphere(1, 9), Size(0)]"#,
        ],
    );
    // A thread takes 32 particles, and a work group 4,096.
    let count = prop_oneof![4 => 0..4u32, 4 => 30..35u32, 3 => 0..200u32];
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(3), ..Config::default() });
    let mut twins = Twins::new();
    let id = twins.add(&effect);
    for last in [1, 4096, 9000] {
        let counts =
            prop::collection::vec(count.clone(), 40).new_tree(&mut runner).unwrap().current();
        for count in counts.into_iter().chain([last]) {
            let instance = twins.spawn(id, 0.0);
            twins.both(|it| it.set_parameter(instance, "count", count as f32).unwrap());
        }
        for _ in 0..3 {
            twins.run(1);
            let copies = twins.read_all();
            for (renderer, copy) in
                [&twins.renderer].into_iter().chain(&twins.all_large).zip(copies)
            {
                assert!(renderer.gpu_emitters().filter(|it| it.particles > 0).count() > 20);
                for report in renderer.gpu_emitters() {
                    let records = copy.records(report.instance, 0).unwrap();
                    let points = || records.iter().map(|it| it.position.as_dvec3());
                    let wanted = points().reduce(DVec3::min).zip(points().reduce(DVec3::max));
                    let found = report.bounds.map(|it| (it.min(), it.max()));
                    let is_near = found.zip(wanted).map_or(found == wanted, |(found, wanted)| {
                        found.0.abs_diff_eq(wanted.0, 1e-5) && found.1.abs_diff_eq(wanted.1, 1e-5)
                    });
                    assert!(is_near, "{found:?}, not {wanted:?}, for {} particles", records.len());
                }
            }
        }
    }
}

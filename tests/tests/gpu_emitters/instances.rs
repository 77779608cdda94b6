//! Many instances share an emitter's buffers, and come and go without touching each other.

use framewright::particles::Ticking;
use framewright::tick::TickGroup;

use crate::*;

const DRIZZLE: &str = "spawn: [Burst(3), Rate(30), Lifetime(Range(0.05, 0.2)), Sphere(radius: 1)]";

#[test]
fn ten_thousand_instances_take_twelve_dispatches_and_survive_growth() {
    let (mut twins, effect) = (Twins::new(), effect("", &[DRIZZLE]));
    let id = twins.add(&effect);
    let mut instances = vec![twins.spawn(id, 0.0)];
    let one = twins.run(1);
    instances.extend((1..10_000).map(|x| twins.spawn(id, x.into())));
    let many = twins.run(2);
    assert_eq!([one, many].map(|it| (it.steps, it.dispatches)), [(1, 1), (10_000, 12)]);

    for &instance in instances.iter().step_by(3) {
        twins.both(|effects| effects.release(instance).unwrap());
    }
    for _ in 0..2 {
        (0..4000).for_each(|x| _ = twins.spawn(id, x.into()));
        assert!(twins.run(2).memory_bytes > many.memory_bytes);
    }
    assert!(twins.assert_agreement(&effect)[0] > 40_000);
}

#[test]
fn events_stay_within_their_instances() {
    let effect =
        effect("", &[DRIZZLE, r#"capacity: 12, spawn: [OnDeath(emitter: "a", count: 2)]"#]);
    let mut twins = Twins::new();
    let id = twins.add(&effect);
    for _ in 0..15 {
        (0..20).for_each(|x| _ = twins.spawn(id, x.into()));
        twins.run(1);
    }
    assert!(twins.assert_agreement(&effect)[1] > 1000);
}

#[test]
fn a_retriggered_burst_adds_and_a_restarted_one_replaces() {
    let mut twins = Twins::new();
    let instance = twins.play(&effect("", &["spawn: [Burst(20)]"]));
    twins.run(2);
    twins.both(|effects| effects.retrigger(instance).unwrap());
    twins.run(1);
    assert_eq!(twins.count(instance), 40);
    twins.both(|effects| effects.restart(instance).unwrap());
    twins.run(1);
    assert_eq!(twins.count(instance), 20);
    twins.both(|effects| effects.clear(instance).unwrap());
    assert_eq!(twins.count(instance), 0);
}

#[test]
fn a_pooled_trail_leaves_nothing_between_its_uses() {
    let (mut twins, effect) = (Twins::new(), effect("", &["spawn: [Distance(0.1), Rate(60)]"]));
    let id = twins.add(&effect);
    let first = twins.spawn(id, 0.0);
    twins.run(5);
    twins.both(|effects| effects.release(first).unwrap());
    twins.spawn(id, 1000.0);
    twins.run(3);
    assert_eq!(twins.assert_agreement(&effect), [3]);
}

#[test]
fn paused_moved_and_regrouped_instances_keep_their_particles() {
    let effect = effect("fixed_step: 0.01,", &["spawn: [Rate(100), Sphere(radius: 1, speed: 2)]"]);
    let mut twins = Twins::new();
    let id = twins.add(&effect);
    let [paused, far, regrouped, fast] = [0.0; 4].map(|x| twins.spawn(id, x));
    twins.run(5);
    twins.simulate(DT);
    twins.both(|effects| {
        effects.set_paused(paused, true).unwrap();
        effects.teleport(far, at(3000.0)).unwrap();
        effects.set_group(regrouped, TickGroup::PrePhysics).unwrap();
        effects.set_ticking(regrouped, Ticking::Solo).unwrap();
        effects.set_time_scale(fast, 3.0).unwrap();
    });
    twins.run(5);
    assert!(twins.assert_agreement(&effect)[0] > 70);
}

#[test]
fn counts_drops_and_bounds_come_back_once_their_frame_has_finished() {
    let mut twins = Twins::new();
    let id =
        twins.add(&effect("", &["capacity: 100, spawn: [Burst(150), Box((2, 4, 6)), Size(0.5)]"]));
    let instances = [twins.spawn(id, -20.0), twins.spawn(id, 1e6)];
    twins.run(1);
    assert_eq!(twins.renderer.gpu_emitters().count(), 0);
    twins.host.wait().unwrap();
    let reports: Vec<_> = twins.renderer.gpu_emitters().collect();
    assert_eq!(reports.len(), 2);
    for (report, instance) in reports.iter().zip(instances) {
        assert_eq!((report.instance, report.particles, report.dropped), (instance, 100, 50));
        let (found, wanted) = (report.bounds.unwrap(), twins.cpu.effects.bounds(instance).unwrap());
        assert!(found.min().abs_diff_eq(wanted.min(), 1e-4), "{found:?}, not {wanted:?}");
        assert!(found.max().abs_diff_eq(wanted.max(), 1e-4), "{found:?}, not {wanted:?}");
    }
}

#[test]
fn reports_reach_counts_bounds_and_dumps_but_not_the_hash() {
    let mut twins = Twins::new();
    let id = twins.add(&effect("", &["capacity: 100, spawn: [Burst(150), Box((2, 4, 6))]"]));
    let [first, second] = [twins.spawn(id, 0.0), twins.spawn(id, 50.0)];
    twins.run(1);
    twins.both(|effects| effects.set_paused(second, true).unwrap());
    twins.run(1);
    twins.host.wait().unwrap();
    assert_eq!((twins.gpu.effects.stats().particles, twins.gpu.effects.bounds(first)), (0, None));

    twins.gpu.effects.set_gpu_reports(twins.renderer.gpu_emitters());
    assert_eq!(twins.both(|effects| effects.stats().particles), 200);
    assert_eq!(twins.both(|effects| effects.particle_count(second)), Some(100));
    let [wanted, found] = [&twins.cpu, &twins.gpu].map(|it| it.effects.bounds(second).unwrap());
    assert!(found.max().abs_diff_eq(wanted.max(), 1e-4), "{found:?}, not {wanted:?}");
    let dump = twins.gpu.effects.dump(first, 0).unwrap();
    assert!(dump.contains("emitter a, on the GPU: 100 alive, 50 dropped"), "{dump}");
    assert_eq!(twins.cpu.state_hash(), twins.gpu.state_hash());

    twins.both(|effects| effects.kill(first).unwrap());
    assert_eq!(twins.both(|effects| effects.stats().particles), 100);
}

#[test]
fn emitter_has_the_same_figures_and_warning_on_either_target() {
    let mut twins = Twins::for_programs();
    let effect = twins.add(&effect("", &["capacity: 10, spawn: [Burst(8), Burst(5, 0.02)]"]));
    [0.0, 1.0].into_iter().for_each(|x| _ = twins.spawn(effect, x));
    twins.run(3);
    twins.read();
    twins.gpu.effects.set_gpu_reports(twins.renderer.gpu_emitters());
    for (world, target) in [(&twins.cpu, Target::Cpu), (&twins.gpu, Target::Gpu)] {
        let stats = world.effects.emitter_stats(effect).unwrap()[0];
        assert_eq!((stats.target, stats.particles, stats.dropped), (target, 20, 6));
        let warnings = world.effects.warnings(effect).unwrap();
        assert_eq!(warnings.len(), 1 + usize::from(target == Target::Cpu));
        assert!(warnings.last().unwrap().message.contains("`a` has dropped 6 births"));
    }
}

#[test]
fn camera_gives_the_same_sizes_and_colours_on_either_target() {
    let mut twins = Twins::for_programs();
    let fields = r#"space: Local, spawn: [Burst(8), Point("(id, 0, 0)")], update: [
        Size("1 / distance(position, camera.position)"), Set("color.a", "camera.position.x / 8")]"#;
    let effect = effect("", &[fields]);
    let id = twins.add(&effect);
    let instance = twins.spawn(id, 100.0);
    for x in [2, 5] {
        twins.both(|effects| effects.set_camera(Some(at(100.0 + x as f64).translation)).unwrap());
        twins.run(2);
        assert_eq!(twins.assert_agreement(&effect), [8]);
        // The particle that the camera is in has no finite size.
        let records = twins.read().records(instance, 0).unwrap();
        assert_eq!([records[x].size, records[x + 2].size], [0.0, 0.5]);
    }
}

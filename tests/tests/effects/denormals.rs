//! Values that decay end at zero, and no result depends on a thread's floating-point mode.

use crate::*;

fn floats_of(value: Value) -> Vec<f32> {
    match value {
        Value::Float(number) => vec![number],
        Value::Vec3(vector) => vector.to_array().into(),
        Value::Vec4(vector) => vector.to_array().into(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn whatever_decays_ends_at_zero_and_is_never_denormal() {
    for (attribute, update) in [
        ("velocity", "Drag(8)"),
        ("velocity", "Wind(air: 0, rate: Range(8, 9))"),
        ("velocity", r#"Force("velocity * -8")"#),
        ("velocity", r#"Set("velocity", "velocity * 0.85")"#),
        ("velocity", r#"KillPlane(point: (0, -9, 0)), Drag("if(alive, 8, 0)")"#),
        ("position", r#"Set("velocity", 0), Set("position", "position * 0.85")"#),
        ("size", r#"Size("size - size * 8 * dt")"#),
        ("size", r#"SizeOverLife("0.001 * exp(-8 * age)")"#),
        ("color", r#"Color("color * pow(0.0001, dt)")"#),
        ("heat", r#"Set("heat", "glow * 0.85"), Set("glow", "heat")"#),
        ("heat", r#"Set("heat", "system.fade")"#),
    ] {
        let mut rig = Rig::with(
            r#"system: (attributes: {"fade": 1}, update: [Set("fade", "system.fade * 0.85")]),"#,
            &format!(
                r#"attributes: {{"heat": 1, "glow": 1}}, update: [{update}],
                spawn: [Burst(20), Lifetime(60), Sphere(1, 5)]"#
            ),
        );
        let mut floats = Vec::new();
        for _ in 0..900 {
            floats = rig.step(DT).values(attribute).into_iter().flat_map(floats_of).collect();
            assert!(!floats.iter().any(|it| it.is_subnormal()), "{update}: {floats:?}");
        }
        assert!(floats.len() >= 20 && floats.iter().all(|&it| it == 0.0), "{update}: {floats:?}");
    }
}

#[test]
fn a_small_value_that_does_not_decay_is_kept() {
    let mut rig = Rig::new(r#"spawn: [Burst(1), Size(1e-30)], update: [Size("size * 2")]"#);
    assert_eq!(rig.run(2, DT).floats("size"), [4e-30]);
}

#[cfg(target_arch = "x86_64")]
mod float_mode {
    use crate::*;
    use framewright::World;
    use framewright::fx::{FxDesc, FxState, Parent, SubtypeDesc};
    use framewright::glam::Quat;
    use std::arch::asm;

    const DEFAULT: u32 = 0x1f80;
    const FLUSHING: u32 = 0x9fc0;
    const ROUNDING_DOWN: u32 = 0x3f80;

    /// Runs `work` on a thread in this mode, which its workers inherit, and checks that the thread
    /// is still in it afterwards.
    fn in_mode<T: Send>(mode: u32, work: impl FnOnce() -> T + Send) -> T {
        let run = || {
            // SAFETY: the thread is this test's own, and the mode is what a C++ host may set.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode) };
            let (result, mut after) = (std::hint::black_box(work)(), 0u32);
            // SAFETY: the instruction writes only `after`.
            unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut after) };
            assert_eq!(after & 0xffc0, mode, "the host's mode is not back");
            result
        };
        std::thread::scope(|scope| scope.spawn(run).join().unwrap())
    }

    /// Its sizes pass through the denormals within an expression, and at compile time.
    const TINY: &str = r#"capacity: 20000, spawn: [Burst(20000), Lifetime(9), Sphere(1, 5)],
        update: [Drag(8), Size("position.x * 1e-20 * 1e-20 * 1e30 + 1e-40 * 1e30")]"#;

    #[test]
    fn effects_give_one_hash_in_any_mode_on_any_threads() {
        let turned = at(0.1).rotated(Quat::from_rotation_y(0.3));
        let play = |scheduler: Scheduler| {
            let mut rig = Rig { scheduler, ..Rig::new(TINY) };
            hash(&rig.step(DT).place(turned).run(3, DT).effects)
        };
        let expected = play(Scheduler::new(0).unwrap());
        for mode in [DEFAULT, FLUSHING, ROUNDING_DOWN] {
            let older = Scheduler::new(3).unwrap();
            assert_eq!(in_mode(mode, || play(older)), expected, "{mode:x} with plain workers");
            for workers in [0, 3] {
                let found = in_mode(mode, || play(Scheduler::new(workers).unwrap()));
                assert_eq!(found, expected, "{mode:x} with {workers} workers");
            }
        }
    }

    #[test]
    fn a_world_with_fx_gives_one_hash_whether_or_not_its_threads_flush() {
        let play = || {
            let (mut world, scheduler) = (World::new(), Scheduler::new(2).unwrap());
            let text = include_str!("../../../runtime/effects/exhaust.ron");
            let effect = world.effects.add(&compile(text)).unwrap();
            world.fx.define(&mut world.effects, 0, SubtypeDesc::new(effect)).unwrap();
            let creeping = Parent::at(DVec3::X * 1e-40).velocity(Vec3::X * 1e-37);
            world.fx.activate(FxDesc::attached(0, 0, FxState::on(creeping, Vec3::Y))).unwrap();
            (0..20).for_each(|_| _ = world.run_frame(&scheduler, &mut (), DT).unwrap());
            assert!(world.effects.stats().particles > 0);
            world.state_hash()
        };
        assert_eq!(in_mode(FLUSHING, play), in_mode(DEFAULT, play));
    }
}

//! What FX allocate.

use framewright::packet::FramePacket;
use framewright_tests::allocations::Meter;

use super::*;

fn moving(unit: u64) -> FxState {
    FxState::on(Parent::at(DVec3::Z * (unit % 1000) as f64).velocity(Vec3::X), Vec3::Y)
}

/// The counts include those that have just made the pool and its index grow.
#[test]
fn an_attached_fx_takes_at_most_400_bytes() {
    let text =
        effect_text(r#"arrays: {"units": Fx},"#, r#"spawn: [ForEach("units"), Distance(1000)]"#);
    let mut crowd = Crowd::of(&text, 0, |settings| settings);
    crowd.frames(4);
    let meter = Meter::new();
    for count in (1000..=130_000).step_by(1000) {
        (count - 1000..count).for_each(|unit| _ = crowd.attach(unit, moving(unit)));
        if count >= 50_000 {
            crowd.steps(1);
            let each = meter.live_bytes() / count as isize;
            assert!(each <= 400, "{each} bytes each, for {count}");
        }
    }
}

#[test]
fn a_steady_frame_with_churn_and_bursts_allocates_nothing_on_either_target() {
    for target in [framewright::effect::Target::Cpu, framewright::effect::Target::Gpu] {
        let meter = Meter::new();
        let builder =
            Scheduler::builder().workers(2).on_thread_start(|_| meter.watch_this_thread());
        let mut crowd = Crowd::with(|settings| settings.slots(500).cooldown(0.2));
        let exhaust = compile(include_str!("../../../../runtime/effects/exhaust.ron"));
        crowd.world.effects.reload(crowd.effect, &exhaust.with_target(target).unwrap()).unwrap();
        crowd.scheduler = builder.build().unwrap();
        let mut ids: Vec<_> = (0..1600).map(|unit| crowd.attach(unit, moving(unit))).collect();
        let (mut packet, mut next) = (FramePacket::default(), 1600);
        // Churn moves the FX among the batches, each of which has to reach its own peak.
        let mut play = |steps| {
            for _ in 0..steps {
                let fx = &mut crowd.world.fx;
                for unit in next..next + 100 {
                    let id = fx.activate(FxDesc::attached(unit, 0, moving(unit))).unwrap();
                    fx.release(std::mem::replace(&mut ids[unit as usize % 1600], id)).unwrap();
                    fx.activate(FxDesc::burst(!unit, 1, place(0.0))).unwrap();
                }
                next += 100;
                fx.update_all(&crowd.scheduler, |_, state| state.style ^= 1).unwrap();
                fx.update_many(&crowd.scheduler, &ids, |_, state| state.scale = 2.0).unwrap();
                for _ in 0..4 {
                    crowd.world.run_frame(&crowd.scheduler, &mut (), 1.0 / 60.0).unwrap();
                    crowd.world.write_packet(&crowd.scheduler, &mut packet);
                }
            }
        };
        play(160);
        assert_eq!(meter.allocations_in(|| play(20)), 0, "on {target:?}");
    }
}

#[test]
fn the_memory_of_a_crowd_comes_back_and_those_who_stay_keep_their_slots() {
    let mut crowd = Crowd::with(|settings| settings.cooldown(0.1).linger(0.1));
    let kept = crowd.attach(0, place(1.0));
    let binding = crowd.steps(2).world.fx.binding(kept);
    let meter = Meter::new();
    let ids = Vec::from_iter((1..30_000).map(|unit| crowd.attach(unit, place(0.0))));
    crowd.steps(2);
    let held = meter.live_bytes();
    ids.into_iter().for_each(|id| crowd.world.fx.release(id).unwrap());
    // The FX's peak passes first, and then that of their instance's array.
    for _ in 0..260 {
        crowd.world.run_frame(&crowd.scheduler, &mut (), DT).unwrap();
    }
    // The table of ids stays, at about 40 bytes for each FX of the peak.
    assert!(meter.live_bytes() < 30_000 * 42, "{} bytes are left of {held}", meter.live_bytes());
    crowd.world.fx.update(kept, |state| state.position.x = 2.0).unwrap();
    crowd.attach(1, place(3.0));
    assert_eq!((crowd.steps(3).marks(), crowd.world.fx.binding(kept)), (vec![2.0, 3.0], binding));
}

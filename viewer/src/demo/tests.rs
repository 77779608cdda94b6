use framewright::jobs::Scheduler;
use framewright::packet::FramePacket;

use super::*;

fn small_demo() -> (Stage, Scheduler) {
    let stage = stage(0.02, &CameraOptions::default(), 1.0, Placement::default()).unwrap();
    (stage, Scheduler::new(0).unwrap())
}

#[test]
fn units_are_moved_once_a_step_and_shown_on_their_way_in_every_frame() {
    let ((mut stage, scheduler), mut packet) = (small_demo(), FramePacket::default());
    stage.world.write_packet(&scheduler, &mut packet);
    let tanks = &stage.game.battle.tanks;
    let row = stage.game.battle.nearest_tank(DVec3::ZERO, crate::battle::RED).unwrap();
    let (start, primitive) = (tanks.bodies[row], tanks.primitives[row]);
    let set = |stage: &Stage| stage.world.scene.transform(primitive).unwrap();

    for frame in 1..=11 {
        let before = set(&stage);
        stage.run_frame(&scheduler, 1.0 / 60.0).unwrap();
        assert_eq!(set(&stage) != before, frame % 4 == 0, "in frame {frame}");
        // This is where its FX is predicted to be, too.
        let truth = start.position + start.velocity.as_dvec3() * f64::from(frame) / 60.0;
        let shown = stage.world.scene.shown_transform(primitive).unwrap().translation;
        assert!(shown.distance(truth) < 1e-3, "{shown} and not {truth} in frame {frame}");
        stage.world.write_packet(&scheduler, &mut packet);
    }
}

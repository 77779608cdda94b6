//! Distance and instance limits.

use crate::*;
use framewright::effect::{Budget, Cull, Significance};
use framewright::particles::Status::{self, Active, Complete, Inactive};

/// Instances at x = 0, 10 and 20.
fn row_of_three(budget: &str) -> (Rig, [InstanceId; 3]) {
    let mut rig = Rig::with(&format!("budget: ({budget}),"), "spawn: [Rate(4), Lifetime(9)]");
    let ids =
        [rig.id, rig.spawn(InstanceDesc::at(at(10.0))), rig.spawn(InstanceDesc::at(at(20.0)))];
    (rig, ids)
}

fn look_from(rig: &mut Rig, ids: [InstanceId; 3], viewers: &[f64]) -> [(Status, usize); 3] {
    rig.effects.set_viewers(&viewers.iter().map(|&x| DVec3::X * x).collect::<Vec<_>>()).unwrap();
    let effects = &rig.step(0.25).effects;
    ids.map(|id| (effects.status(id).unwrap(), effects.particle_count(id).unwrap()))
}

#[test]
fn distant_instances_are_culled_in_each_way_and_resume_if_allowed() {
    let ways =
        [("Kill", (Complete, 0), 1), ("Deactivate", (Inactive, 1), 2), ("Pause", (Active, 1), 2)];
    for ((cull, culled, resumed), resume) in
        ways.into_iter().flat_map(|way| [(way, false), (way, true)])
    {
        let (mut rig, ids) = row_of_three(&format!("distance: 5, cull: {cull}, resume: {resume}"));
        assert_eq!(look_from(&mut rig, ids, &[]), [(Active, 1); 3]);
        assert_eq!(look_from(&mut rig, ids, &[0.0, 22.0]), [(Active, 2), culled, (Active, 2)]);
        assert_eq!(rig.effects.finished().len(), usize::from(cull == "Kill" && !resume));
        assert_eq!(
            look_from(&mut rig, ids, &[10.0])[1],
            if resume { (Active, resumed) } else { culled }
        );
    }
}

#[test]
fn an_instance_limit_keeps_the_most_significant() {
    let running =
        |rig: &mut Rig, ids| look_from(rig, ids, &[9.0]).map(|(status, _)| status == Active);
    let (mut rig, ids) = row_of_three("instances: 2, cull: Kill, resume: true");
    assert_eq!(running(&mut rig, ids), [true, true, false]);
    rig.effects.set_priority(ids[2], 1.0).unwrap();
    assert_eq!(running(&mut rig, ids), [false, true, true]);

    let (mut rig, ids) = row_of_three("instances: 1, keep: Newest, cull: Kill");
    assert_eq!(running(&mut rig, ids), [false, false, true]);
    rig.effects.restart(ids[0]).unwrap();
    assert_eq!(running(&mut rig, ids), [true, false, false]);
}

#[test]
fn a_budget_touches_no_other_effect_and_can_be_lifted() {
    let (mut rig, ids) = row_of_three("");
    let limited = rig.effect;
    rig.effect = rig.effects.add(&compile(&effect_text("", "spawn: [Rate(4)]"))).unwrap();
    let other = rig.spawn(InstanceDesc::default());
    let none = Budget::default().instances(0, Significance::Nearest).cull(Cull::Kill, true);
    rig.effects.set_budget(limited, none).unwrap();
    assert_eq!(look_from(&mut rig, ids, &[]), [(Complete, 0); 3]);
    assert_eq!(rig.effects.particle_count(other), Some(1));
    rig.effects.kill(ids[0]).unwrap();
    rig.effects.set_budget(limited, Budget::default()).unwrap();
    assert_eq!(look_from(&mut rig, ids, &[]), [(Complete, 0), (Active, 1), (Active, 1)]);
    assert_eq!(rig.effects.finished(), [ids[0]]);
}

//! Replacing an effect under its live instances.

use crate::*;
use framewright::particles::EffectError;

#[test]
fn reloading_the_same_file_changes_no_bit() {
    for (name, text) in shipped() {
        let (mut reloaded, mut plain) = (Rig::of(&text), Rig::of(&text));
        reloaded.run(30, DT);
        reloaded.effects.reload(reloaded.effect, &compile(&text)).unwrap();
        assert_eq!(hash(&reloaded.run(30, DT).effects), hash(&plain.run(60, DT).effects), "{name}");
    }
}

#[test]
fn live_particles_keep_their_state_and_obey_the_new_modules() {
    let mut rig = Rig::with(
        r#"parameters: {"set": 1, "left": 1}, arrays: {"a": {"x": Float}},"#,
        "capacity: 6000, spawn: [Burst(6000), Lifetime(9), Size(2), Velocity((1, 0, 0))]",
    );
    rig.effects.set_parameter(rig.id, "set", 5.0).unwrap();
    rig.effects.set_array(rig.id, "a", "x", &[100.0]).unwrap();
    let new = r#"Effect(version: 1, parameters: {"new": 0, "left": 20, "set": 2}, arrays: {"a": {"y": Int, "x": Float}}, emitters: [
        (name: "added", spawn: [Rate(2)]),
        (name: "e", attributes: {"heat": 3}, spawn: [Burst(1), Lifetime(9), Size(Range(0, 1))],
            update: [Gravity((0, -2, 0)), Set("heat", "heat + user.set + user.left + a.x[0]")])])"#;
    rig.step(1.0);
    rig.effects.reload(rig.effect, &compile(new)).unwrap();
    assert!(rig.step(1.0).positions() == [DVec3::new(2.0, -1.0, 0.0); 6000]);
    assert!(rig.floats("size") == [2.0; 6000] && rig.floats("heat") == [128.0; 6000]);
    assert_eq!(rig.positions_of("added").len(), 2);
}

#[test]
fn a_broken_file_leaves_the_old_effect_running() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("broken.ron");
    std::fs::write(&path, effect_text("", "spawn: [Rat(4)]")).unwrap();
    let mut rig = Rig::new("spawn: [Rate(4), Lifetime(9)]");
    rig.step(1.0);
    let error = rig.effects.reload_file(rig.effect, &path).unwrap_err();
    assert_eq!(
        error.to_string(),
        format!("{}:1:59: unknown module `Rat`; did you mean `Rate`?", path.display())
    );
    assert_eq!(rig.step(1.0).count(), 8);
}

#[test]
fn removing_an_effect_releases_its_instances_and_no_others() {
    let mut rig = Rig::new("spawn: [Rate(4)]");
    let (old_effect, old) = (rig.effect, rig.id);
    rig.effect = rig.effects.add(&compile(&effect_text("", "spawn: [Burst(3)]"))).unwrap();
    let kept = rig.spawn(InstanceDesc::default());
    rig.step(0.5).effects.remove(old_effect).unwrap();
    rig.effect = rig.effects.add(&compile(&effect_text("", "spawn: [Burst(7)]"))).unwrap();
    let new = rig.spawn(InstanceDesc::default());
    rig.step(DT);
    assert_eq!([old, kept, new].map(|id| rig.effects.particle_count(id)), [None, Some(3), Some(7)]);
    assert_eq!(
        rig.effects.spawn(old_effect, InstanceDesc::default()),
        Err(EffectError::StaleEffect)
    );
}

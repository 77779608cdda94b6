//! What meets `floor`, `%` or a comparison has the CPU's bits on any driver.

use crate::*;

/// Checks that both targets give each of `emitters`' particles the same position, rotation and frame.
#[track_caller]
fn assert_same_bits(emitters: &[&str]) {
    let mut twins = Twins::for_programs();
    let instance = twins.play(&effect("", emitters));
    twins.run(3);
    let (copy, expected) = (twins.read(), twins.expected());
    let emitter = emitters.len() - 1;
    let (found, wanted) =
        (copy.records(instance, emitter).unwrap(), &expected[&(instance, emitter)]);
    assert!(found.len() == wanted.len() && found.len() >= 1000);
    for (found, (wanted, _)) in found.iter().zip(wanted) {
        let exact = |it: &ParticleRecord| (it.position, it.rotation, it.frame);
        assert_eq!(exact(found), exact(wanted), "particle {} of {emitters:?}", wanted.id);
    }
}

fn placed(position: &str) -> String {
    format!(
        r#"capacity: 4000, attributes: {{"x": 0, "y": 0}}, spawn: [Burst(4000), Lifetime(9),
            Set("x", "(random() - 0.5) * exp(random() * 40 - 20)"), Set("y", "exp(random() * 40 - 20)")],
        update: [Set("position", "{position}")]"#
    )
}

#[test]
fn grids_of_any_width_are_the_same() {
    for position in [
        "(id % 41, floor(id / 41), ceil(id / 47))",
        "(id % (1 + id % 97), round(id / 110), fract(-id / 55))",
        "(floor(sqrt(id)), step(1, (id + 1) / (id + 1)), if(id / 61 == 1, 1, 0))",
        "(floor(id * 0.1 * 10), id * 0.7 % 0.1, hash(id / 83))",
    ] {
        assert_same_bits(&[&placed(position)]);
    }
}

/// A remainder shows every bit of a value, so these hold each operation to the CPU's rounding.
#[test]
fn quotients_roots_and_sums_of_any_size_have_the_same_bits() {
    for position in [
        "(abs(floor(x / y * 4096)), sqrt(y), x * x + y) % 1e30",
        "(abs(x / y), abs(y / x), sqrt(abs(x))) % 1e30",
        "(2 + sin(id * 0.37), 99 + log(y), x * x * 0.3 * 7 + 0.1 + 0.2) % 1e30",
    ] {
        assert_same_bits(&[&placed(position)]);
    }
}

#[test]
fn a_quotient_is_exact_if_a_later_step_or_another_emitter_rounds_it() {
    let rows = r#"capacity: 4000, attributes: {"row": 0}, spawn: [Burst(4000), Lifetime(9), Set("row", "id / 41")]"#;
    assert_same_bits(&[&format!(r#"{rows}, update: [Set("position.x", "floor(row)")]"#)]);
    assert_same_bits(&[
        rows,
        r#"capacity: 4000, spawn: [OnBirth("a"), Set("position.x", "floor(source.row)")]"#,
    ]);
    assert_same_bits(&[
        rows,
        r#"spawn: [Burst(1000)], update: [Set("position.x", "floor(emitters.a.row[id])")]"#,
    ]);
}

#[test]
fn a_moment_of_birth_has_the_same_bits() {
    assert_same_bits(&[r#"capacity: 4000, spawn: [Rate(71317), Lifetime(9)],
        update: [Set("position.x", "age % 1e30")]"#]);
}

#[test]
fn rotations_and_frames_of_any_size_are_packed_alike() {
    for value in [
        "(id - 2000) * 77.7",
        "floor(id - 2000) / 64",
        "floor(1e9 / (id - 2000))",
        "floor((id - 2000) / (id % 3)) * 1e-12",
    ] {
        assert_same_bits(&[&format!(
            r#"capacity: 4000, spawn: [Burst(4000), Lifetime(9)],
            update: [Set("rotation", "{value}"), Set("frame", "{value}")]"#
        )]);
    }
}

#[test]
fn a_particle_that_stays_keeps_time_after_1000_hours() {
    let effect = effect(
        "",
        &[r#"spawn: [Burst(3), Lifetime(1e9)], update: [Set("position.x", "sin(2 * age + id)")]"#],
    );
    let mut twins = Twins::for_programs();
    twins.play(&effect);
    twins.simulate(3.6e6);
    twins.run(25);
    assert_eq!(twins.assert_agreement(&effect), [3]);
}

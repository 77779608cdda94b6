//! Eased curves against their formulas.

use crate::*;
use proptest::prelude::*;

/// A curve with these fields, at 101 times from 0 to 1.
fn plot(fields: &str) -> Vec<f32> {
    let spawn = format!(r#"spawn: [Burst(101), Size(Curve({fields}, over: "burst.share"))]"#);
    Rig::new(&spawn).step(DT).floats("size")
}

#[track_caller]
fn assert_plot(fields: &str, formula: impl Fn(f32) -> f32) {
    for (n, found) in plot(fields).into_iter().enumerate() {
        let wanted = formula(n as f32 / 100.0);
        assert!((found - wanted).abs() < 2e-5, "{fields} is {found} at {n}%, not {wanted}");
    }
}

#[test]
fn each_ease_follows_its_formula() {
    let rise = |ease: &str| format!("keys: [(0, 1), (1, 3)], ease: {ease}");
    assert_plot(&rise("Linear"), |t| 1.0 + 2.0 * t);
    assert_plot(&rise("Smooth"), |t| 1.0 + 2.0 * t * t * (3.0 - 2.0 * t));
    assert_plot(&rise("EaseIn"), |t| 1.0 + 2.0 * t * t);
    assert_plot(&rise("EaseOut(2.5)"), |t| 3.0 - 2.0 * (1.0 - t).powf(2.5));
    assert_plot(&rise("EaseInOut(power: 3)"), |t| match t < 0.5 {
        true => 1.0 + (2.0 * t).powi(3),
        false => 3.0 - (2.0 - 2.0 * t).powi(3),
    });
}

#[test]
fn a_keys_own_ease_is_for_the_stretch_that_ends_there() {
    let keys =
        "keys: [(0.2, 0), (0.4, 1, Linear), (0.605, 1), (0.605, 2), (0.805, 0)], ease: EaseIn";
    assert_plot(keys, |t| match t < 0.605 {
        true => ((t - 0.2) * 5.0).clamp(0.0, 1.0),
        false => 2.0 - 2.0 * ((t - 0.605) * 5.0).min(1.0).powi(2),
    });
}

#[test]
fn a_smooth_curve_does_not_slow_down_at_keys_that_lie_in_line() {
    let plot = plot("keys: [(0, 0), (0.1, 0.2), (0.3, 0.6), (0.9, 1.8), (1, 2)], ease: Smooth");
    (10..=90).for_each(|n| assert!((plot[n] - n as f32 / 50.0).abs() < 1e-5, "{n}: {}", plot[n]));
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn a_smooth_curve_meets_its_keys_and_stays_between_them(
        inner in prop::collection::btree_set(1..100usize, 0..5),
        values in prop::array::uniform6(-2..3),
    ) {
        let times = [0].into_iter().chain(inner).chain([100]);
        let keys: Vec<_> = times.zip(values.map(|it| it as f32)).collect();
        let text: String = keys.iter().map(|it| format!("({}e-2, {}),", it.0, it.1)).collect();
        let plot = plot(&format!("keys: [{text}], ease: Smooth"));
        for pair in keys.windows(2) {
            let [(start, from), (end, to)] = [pair[0], pair[1]];
            prop_assert!((plot[start] - from).abs() < 1e-3 && (plot[end] - to).abs() < 1e-3);
            let sign = (to - from).signum();
            prop_assert!(plot[start..=end].windows(2).all(|it| (it[1] - it[0]) * sign > -1e-4));
        }
    }
}

#[test]
fn a_bad_ease_is_refused() {
    for (fields, message) in [
        ("keys: [(0, 0), (1, 1)], ease: EaseOt", "`EaseOut`"),
        ("keys: [(0, 0), (1, 1, EaseIn(0))]", "from 0.1 to 32"),
        ("keys: [(0, 0), (1, 1, Smooth(2))]", "too many values"),
        ("keys: [(0, 0, EaseIn), (1, 1)]", "the next one"),
        ("keys: [(0, 0), (1, 1, 1)]", "expected an ease"),
    ] {
        let text = effect_text("", &format!("spawn: [Burst(1), Size(Curve({fields}))]"));
        let error = Effect::from_ron(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

//! Expressions against the standard library, in double precision.

use crate::*;
use framewright::effect::{Module, Stacks, Type};
use proptest::prelude::*;

const SAMPLES: usize = 64;

/// The expression's value for each `x`, with `y` and `z` as the next two. It is nothing if the
/// value is not finite, since the particle then dies.
fn evaluate(expression: &str, xs: &[f32]) -> Vec<Option<f32>> {
    let set =
        |name: &str, value: &str| Module::new("Set").with("attribute", name).with("value", value);
    let mut emitter = Stacks::emitter("e").spawn(Module::new("Burst").with("count", "given.count"));
    for (offset, name) in ["x", "y", "z"].into_iter().enumerate() {
        emitter = emitter
            .attribute(name, 0.0)
            .spawn(set(name, &format!("given.x[(id + {offset}) % given.count]")));
    }
    let builder = Effect::builder().parameter("k", 3.0).array("given", &[("x", Type::Float)]);
    let mut rig = Rig::of(&builder.emitter(emitter.update(set("size", expression))).to_ron());
    rig.effects.set_array(rig.id, "given", "x", xs).unwrap();
    let mut values = vec![None; xs.len()];
    for (id, size) in rig.step(DT).values("id").into_iter().zip(rig.floats("size")) {
        let Value::Int(id) = id else { panic!() };
        values[id as usize] = Some(size);
    }
    values
}

type Formula = fn(f64, f64, f64) -> f64;

#[test]
fn every_function_is_within_a_few_millionths_of_the_true_value() {
    let formulas: &[(&str, Formula)] = &[
        ("sin(x * 4)", |x, _, _| (x * 4.0).sin()),
        ("cos(x * 4)", |x, _, _| (x * 4.0).cos()),
        ("tan(x / 4)", |x, _, _| (x / 4.0).tan()),
        ("asin(x / 4)", |x, _, _| (x / 4.0).asin()),
        ("acos(x / 4)", |x, _, _| (x / 4.0).acos()),
        ("atan2(x, y)", |x, y, _| x.atan2(y)),
        ("exp(x * 4)", |x, _, _| (x * 4.0).exp()),
        ("exp(x * 4 - 200)", |_, _, _| 0.0),
        ("exp(200 + x)", |_, _, _| f64::INFINITY),
        ("log(x)", |x, _, _| x.ln()),
        ("log(x * 1e30)", |x, _, _| (x * 1e30).ln()),
        ("pow(abs(x), y)", |x, y, _| x.abs().powf(y)),
        ("pow(x, 3)", |x, _, _| x.powi(3)),
        ("sqrt(x)", |x, _, _| x.sqrt()),
        ("sign(x) + 2 * floor(y) + 16 * ceil(z)", |x, y, z| {
            f64::from(x.partial_cmp(&0.0).unwrap() as i8) + 2.0 * y.floor() + 16.0 * z.ceil()
        }),
        ("round(x) + fract(y)", |x, y, _| x.round_ties_even() + y - y.floor()),
        ("x % 1.5", |x, _, _| x.rem_euclid(1.5)),
        ("clamp(x, -1, 2) + saturate(y) + step(0.5, z)", |x, y, z| {
            x.clamp(-1.0, 2.0) + y.clamp(0.0, 1.0) + f64::from(z >= 0.5)
        }),
        ("smoothstep(-4, 4, x)", |x, _, _| (x / 8.0 + 0.5).powi(2) * (2.0 - x / 4.0)),
        ("degrees(x) + radians(180) - pi", |x, _, _| x.to_degrees()),
        ("dot((x, y), (z, 2)) + distance(vec3(x), (1, y, z))", |x, y, z| {
            x * z + 2.0 * y + DVec3::splat(x).distance(DVec3::new(1.0, y, z))
        }),
        ("normalize(vec4(x, vec2(y, z), 1)).b", |x, y, z| z / (x * x + y * y + z * z + 1.0).sqrt()),
        ("cross((x, y, z), (1, 2, 3)).zyx.x", |x, y, _| 2.0 * x - y),
        ("rotate((0, 0, sqrt(0.5), sqrt(0.5)), (x, y, z)).x", |_, y, _| -y),
        ("x - y - z * 2 / 4 + -x * 3", |x, y, z| -2.0 * x - y - z / 2.0),
        ("if(x > 0 || y >= 0 && !(z != z) == true, 1, 2)", |x, y, _| {
            if x > 0.0 || y >= 0.0 { 1.0 } else { 2.0 }
        }),
    ];
    let xs: Vec<f32> = (0..513).map(|n| (n * 197 % 513 - 256) as f32 / 64.0).collect();
    for (text, formula) in formulas {
        for (index, found) in evaluate(text, &xs).into_iter().enumerate() {
            let [x, y, z] = [0, 1, 2].map(|offset| f64::from(xs[(index + offset) % xs.len()]));
            let expected = formula(x, y, z);
            let is_near =
                |found: f32| (f64::from(found) - expected).abs() <= 4e-6 * expected.abs().max(1.0);
            assert!(
                found.map_or(!expected.is_finite(), is_near),
                "{text} at {x}, {y}, {z}: {found:?}, not {expected}"
            );
        }
    }
}

#[test]
fn noise_is_smooth_and_spans_its_range() {
    let xs: Vec<f32> = (0..1000).map(|n| n as f32 * 0.02 - 10.0).collect();
    let values: Vec<f32> = evaluate("noise((x, x / 2, 0.3))", &xs).into_iter().flatten().collect();
    assert!(values.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.12 && pair[0].abs() <= 1.0));
    assert!(values.iter().any(|&v| v > 0.5) && values.iter().any(|&v| v < -0.5));
}

/// An expression's text, and its value at each sample when worked out one number at a time.
#[derive(Clone, Debug)]
struct Tree(String, Vec<f32>);

fn sample(index: usize) -> f32 {
    (index % SAMPLES * 37 % 41) as f32 / 8.0 - 2.5
}

fn tree() -> impl Strategy<Value = Tree> {
    let variable = (0..3usize).prop_map(|n| {
        Tree(["x", "y", "z"][n].into(), (0..SAMPLES).map(|i| sample(i + n)).collect())
    });
    let number = prop::sample::select(vec![0.0f32, 1.0, 0.3, 7.0])
        .prop_map(|n| Tree(n.to_string(), vec![n; SAMPLES]));
    let step = Just(Tree("(user.k * dt)".into(), vec![3.0 * DT; SAMPLES]));
    type Form = (&'static str, fn(f32, f32, f32) -> f32);
    let forms: Vec<Form> = vec![
        ("(A + B)", |a, b, _| a + b),
        ("(A - B * C)", |a, b, c| a - b * c),
        ("(A * B + C)", |a, b, c| a * b + c),
        ("(A / (abs(B) + 1))", |a, b, _| a / (b.abs() + 1.0)),
        ("(-A)", |a, _, _| -a),
        ("min(A, max(B, C))", |a, b, c| a.min(b.max(c))),
        ("if(A < B && B != C, C, A)", |a, b, c| if a < b && b != c { c } else { a }),
        ("floor(A)", |a, _, _| a.floor()),
        ("length((A, B))", |a, b, _| (a * a + b * b).sqrt()),
        ("((A, B, C) * (C, 2, A)).zx.y", |a, _, c| a * c),
    ];
    prop_oneof![3 => variable, 2 => number, 1 => step].prop_recursive(4, 40, 3, move |inner| {
        (prop::sample::select(forms.clone()), [inner.clone(), inner.clone(), inner]).prop_map(
            |((text, formula), [a, b, c])| {
                let values = (0..SAMPLES).map(|n| formula(a.1[n], b.1[n], c.1[n])).collect();
                Tree(text.replace('A', &a.0).replace('B', &b.0).replace('C', &c.0), values)
            },
        )
    })
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn random_expressions_equal_plain_arithmetic_exactly(Tree(text, expected) in tree()) {
        let xs: Vec<f32> = (0..SAMPLES).map(sample).collect();
        let expected: Vec<_> = expected.into_iter().map(Some).collect();
        prop_assert_eq!(evaluate(&text, &xs), expected);
    }
}

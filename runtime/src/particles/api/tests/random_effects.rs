//! Random effects, as text. The build script of the tests of kernels reads this file too.

use proptest::prelude::*;
use proptest::sample::select;

fn expression() -> impl Strategy<Value = String> {
    let leaves = [
        "a",
        "b",
        "c.x",
        "c.z",
        "age",
        "life",
        "size",
        "position.y",
        "velocity.x",
        "id",
        "user.k",
        "system.s",
        "system.age",
        "emitter.age",
        "dt",
        "random()",
        "0",
        "1",
        "0.37",
        "-2.5",
    ];
    select(leaves.to_vec()).prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
        let forms = [
            "(A + B)",
            "(A - B)",
            "(A * B)",
            "(A * B + C)",
            "(A / B)",
            "(A % 3)",
            "sin(A)",
            "exp(-abs(A))",
            "log(abs(A) + 1)",
            "atan2(A, B)",
            "min(A, B)",
            "if(A < B, C, A)",
            "noise((A, B, C))",
            "length((A, B))",
            "smoothstep(0, 2, A)",
            "hash(A)",
        ];
        (select(forms.to_vec()), [inner.clone(), inner.clone(), inner])
            .prop_map(|(form, [a, b, c])| form.replace('A', &a).replace('B', &b).replace('C', &c))
    })
}

fn stack(modules: &'static [&'static str]) -> impl Strategy<Value = String> {
    let shared = [
        r#"Set("a", "b"), Set("b", "$")"#,
        r#"Set("a", "$")"#,
        r#"Set("c", "c.zxy")"#,
        r#"Set("c.y", "$")"#,
        r#"Size("$")"#,
    ];
    let module = (select([modules, &shared].concat()), expression());
    let module = module.prop_map(|(module, input)| module.replace('$', &input));
    prop::collection::vec(module, 0..6).prop_map(|modules| modules.join(", "))
}

pub(crate) fn effect() -> impl Strategy<Value = String> {
    let spawn = stack(&[
        "Sphere(radius: 1, speed: 2)",
        r#"Cone(angle: 30, speed: "$")"#,
        "InheritVelocity",
        "Ring(2)",
        r#"Set("c", Range(0, (1, 2, 3)))"#,
    ]);
    let update = stack(&[
        "Gravity",
        r#"Drag("saturate($)")"#,
        "Vortex(2)",
        "CurlNoise(1)",
        "CollidePlane(point: (0, -0.1, 0))",
        "KillSphere(radius: 1.5, outside: true)",
        r#"Kill("$ > 3")"#,
        "SizeOverLife(Curve([(0, 1), (0.5, 2), (1, 0)]))",
        "ColorOverLife(Gradient([(0, 1), (0.2, (1, 2, 3, 4)), (0.5, 0.3), (1, 0)]))",
    ]);
    (spawn, update, select(vec!["World", "Local"]), select(vec![30, 400, 20_000])).prop_map(|(spawn, update, space, rate)| {
        format!(
            r#"Effect(version: 1, parameters: {{"k": 1}},
                system: (attributes: {{"s": 0}}, spawn: [Set("s", Range(0, 1))], update: [Set("s", "s + dt")]),
                emitters: [(name: "e", space: {space}, capacity: 700, attributes: {{"a": 1, "b": 2, "c": (3, 4, 5)}},
                    spawn: [Burst(20), Rate({rate}), Lifetime(Range(0.01, 0.2)), {spawn}], update: [{update}], renderers: [Sprite])])"#
        )
    })
}

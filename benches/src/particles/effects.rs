//! The suite's effects. The build script reads this file too, and generates their kernels.

use framewright::effect::Effect;

pub(crate) const GRAVITY: f32 = -9.81;
pub(crate) const DRAG: f32 = 0.2;
pub(crate) const LIFETIME: [f32; 2] = [1.4, 1.7];

/// Neither the capacity nor the rate is part of a program, so one set of kernels serves all fountains.
pub(crate) fn fountain(capacity: usize, rate: f32, has_expression: bool) -> Effect {
    let forces = match has_expression {
        false => format!("Gravity((0, {GRAVITY}, 0)), Drag({DRAG})"),
        true => format!(
            r#"Set("velocity", "velocity + dt * (
                (sin(position.y * 2 + age) * 3, {GRAVITY}, cos(position.x * 2) * 3) - velocity * {DRAG})")"#
        ),
    };
    let [shortest, longest] = LIFETIME;
    let text = format!(
        r#"Effect(version: 1, emitters: [Emitter(
            name: "water",
            capacity: {capacity},
            spawn: [Rate({rate}), Lifetime(Range({shortest}, {longest})), Cone(angle: 9, speed: 8)],
            update: [
                {forces},
                ColorOverLife(Gradient([
                    (0, (0.8, 0.9, 1, 0.9)), (0.7, (0.3, 0.5, 0.95, 0.6)), (1, (0.2, 0.4, 0.9, 0)),
                ])),
                SizeOverLife(Curve([(0, 0.05), (1, 0.12)])),
            ],
            renderers: [Sprite],
        )])"#
    );
    Effect::from_ron(&text).expect("the fountain compiles")
}

/// The camp fire that ships with the runtime.
pub(crate) fn fire() -> Effect {
    Effect::from_ron(include_str!("../../../runtime/effects/fire.ron")).expect("the fire compiles")
}

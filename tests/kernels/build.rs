//! Draws some random effects, and writes their texts and their kernels for the test to include.

#[path = "../../runtime/src/particles/api/tests/random_effects.rs"]
mod random_effects;

use framewright::effect::Effect;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

/// Each takes a few seconds to build.
const RANDOM_EFFECTS: usize = 6;

/// It has the instructions that random effects lack: those on tables, and traces.
const TABLES: &str = r#"Effect(version: 1, parameters: {"k": 1}, arrays: {"marks": {"position": Position}}, emitters: [
    (name: "e", spawn: [ForEach("marks"), Rate(90), Lifetime(0.2), Velocity((0, -4, 0))],
        update: [CollideHost, Size("noise(position * 3) + marks.count")], renderers: [Sprite]),
    (name: "hail", spawn: [Rate(200), Lifetime(0.2), Sphere(0.3, 5)], update: [CollideHeightField("ground")]),
    (name: "tails", spawn: [ForEach("emitters.e"), Rate(60), Lifetime(0.1)], update: [Size("element.size")],
        renderers: [Sprite]),
])"#;

/// The interpreter has a fast path for it, which holds for all of an instance's particles, for most or for
/// none, as `k` rises. A kernel has none.
const BRANCHES: &str = r#"Effect(version: 1, parameters: {"k": 0.3}, emitters: [
    (name: "e", capacity: 6000, attributes: {"tint": (1, 2, 3)},
        spawn: [Burst("5000 * user.k * user.k"), Rate(2000), Lifetime(Range(0.1, 0.4)), Sphere(1)],
        update: [
            Set("velocity", "if(random() < user.k / 2, pow(abs(curl(position)), 1.5) + exp(sin(velocity)), velocity)"),
            Set("tint", "if(life > 0.9, pow(tint, 0.9), tint)"),
            SizeOverLife("if(life > 0.9, 3, 1)"),
            KillSphere(radius: 1.1, outside: true),
        ], renderers: [Sprite]),
    (name: "ash", spawn: [OnDeath("e"), Lifetime(0.05), Size("source.size")], renderers: [Sprite]),
])"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (strategy, mut runner) = (random_effects::effect(), TestRunner::deterministic());
    let mut texts = vec![TABLES.to_owned(), BRANCHES.to_owned()];
    for _ in 0..RANDOM_EFFECTS {
        texts.push(strategy.new_tree(&mut runner).map_err(|it| it.to_string())?.current());
    }
    let effects = texts.iter().map(|text| Effect::from_ron(text)).collect::<Result<Vec<_>, _>>()?;
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("effects.rs"), format!("&{texts:?}"))?;
    std::fs::write(out.join("kernels.rs"), framewright::particles::generate_kernels(&effects))?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

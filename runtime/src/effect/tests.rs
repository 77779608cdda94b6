//! Keeps the reference and the shipped effects in step with the modules and functions.

use super::library::MODULES;
use super::{Effect, functions, modules};

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_reference_lists_every_module_field_and_function() {
    let reference = read("../docs/effect-reference.md");
    for name in modules::names().chain(functions::names()) {
        assert!(reference.contains(&format!("`{name}(")), "`{name}` is missing");
    }
    for module in MODULES {
        let fields = module.fields.iter().map(|field| match field.default {
            "" => field.name.into(),
            default => format!("{} = {default}", field.name),
        });
        let fields = fields.collect::<Vec<_>>().join(", ");
        let fields = fields.replace("bounce = 0.5, friction = 0.2, min_speed = 0.5", "..");
        assert!(
            reference.contains(&format!("`{}({fields})`", module.name)),
            "{}({fields})",
            module.name
        );
    }
}

#[test]
fn the_shipped_effects_use_every_module() {
    let names = ["fountain", "fire", "smoke", "sparks", "fireworks", "trail", "impacts", "exhaust"];
    let all = names.map(|name| read(&format!("effects/{name}.ron"))).concat();
    for name in modules::names() {
        assert!(
            all.split(|c: char| !c.is_alphanumeric()).any(|word| word == name),
            "`{name}` is not used"
        );
    }
}

#[test]
fn the_effect_in_the_manual_compiles() {
    let manual = read("../docs/effects.md");
    Effect::from_ron(manual.split("```").nth(1).unwrap().trim_start_matches("ron")).unwrap();
}

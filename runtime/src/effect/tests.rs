//! Holds the builder, the printer and the parser to one tree, and the docs to the code.

use super::document::{self, AstKind, AstNode};
use super::expression::functions;
use super::{Effect, Input, Module};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::cell::Cell;

/// A file, by its path from the crate's folder.
pub(super) fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Without such a limit, an instance on the GPU never completes.
#[test]
fn every_shipped_emitter_has_a_known_limit_on_its_lifetime() {
    for (file, bytes) in super::SHIPPED_FILES.iter().filter(|it| it.0.ends_with(".ron")) {
        for emitter in &Effect::from_bytes(bytes).unwrap().definition.emitters {
            let life = super::longest_life::LongestLife::of(emitter);
            assert!(life.may_be_finite(), "`{}` in {file}", emitter.name);
        }
    }
}

#[test]
fn the_reference_lists_every_function() {
    let reference = read("../docs/effect-reference.md");
    for name in functions::names() {
        assert!(reference.contains(&format!("`{name}(")), "add `{name}` to the effect reference");
    }
}

#[test]
fn each_effect_in_the_manual_compiles_without_a_warning() {
    for page in ["effects", "effect-motion", "effect-reference", "fx", "gpu-emitters"] {
        let manual = read(&format!("../docs/{page}.md"));
        let effects = Vec::from_iter(manual.split("```").filter_map(|it| it.strip_prefix("ron\n")));
        assert!(!effects.is_empty(), "{page}.md has no effect");
        for text in effects {
            let effect = Effect::from_ron(text).unwrap_or_else(|it| panic!("{page}.md: {it}"));
            assert_eq!(effect.warnings(), [], "in {page}.md");
        }
    }
}

#[test]
fn each_step_of_the_tutorial_compiles_without_a_warning() {
    let tutorial = read("../docs/effect-tutorial.md");
    let mut steps = tutorial.split("```").filter_map(|block| block.strip_prefix("ron\n"));
    let first = steps.next().unwrap();
    let (start, _) = first.split_once("Emitter(").unwrap();
    let finished = format!("{start}{}])", String::from_iter(steps));
    for (text, emitters) in [(first, 1), (&finished, 4)] {
        let effect = Effect::from_ron(text).unwrap();
        assert_eq!((effect.emitters().count(), effect.warnings().len()), (emitters, 0));
    }
}

/// Any characters, with many of those that mean something in RON.
fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        r#"[\]\[(){}<>,:"'\\/*#!r \t\r\n\x00\u{301}\u{feff}]"#,
        any::<char>().prop_map(String::from),
        "//|/\\*|\\*/|r#\"|\\\\u\\{41\\}|5\\), Burst\\(7",
    ];
    prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

/// Mostly identifiers, among them those that the parser treats specially.
fn name() -> impl Strategy<Value = String> {
    prop_oneof![12 => "[a-zA-Z_é火][a-z0-9]{0,3}", 4 => "Some|None|true|false|r|inf|NaN|", 1 => text()]
}

fn input() -> impl Strategy<Value = Input> {
    let leaf = prop_oneof![
        4 => text().prop_map(|text| Input::from(text.as_str())),
        2 => name().prop_map(|name| Input::word(&name)),
        2 => any::<u32>().prop_map(|bits| f32::from_bits(bits).into()),
        1 => prop::num::f64::ANY.prop_map(Input::from),
        1 => any::<i32>().prop_map(Input::from),
        1 => any::<bool>().prop_map(Input::from),
    ];
    leaf.prop_recursive(4, 16, 3, |inner| {
        let several = || prop::collection::vec(inner.clone(), 0..4);
        let module = |(name, fields): (String, Vec<(String, Input)>)| {
            let with = |module: Module, (field, value): (String, Input)| module.with(&field, value);
            fields.into_iter().fold(Module::new(&name), with).into()
        };
        prop_oneof![
            several().prop_map(Input::list),
            several().prop_map(Input::tuple),
            (name(), prop::collection::vec((name(), inner.clone()), 0..4)).prop_map(module),
        ]
    })
}

fn has_error(node: &AstNode) -> bool {
    match &node.kind {
        AstKind::Error(_) => true,
        AstKind::List(nodes) => nodes.iter().any(has_error),
        AstKind::Map(pairs) => pairs.iter().any(|(key, value)| has_error(key) || has_error(value)),
        AstKind::Group(_, items) => items.iter().any(|item| has_error(&item.value)),
        _ => false,
    }
}

#[test]
fn a_printed_tree_parses_to_itself_or_both_refuse_it_at_one_place() {
    let (same, refused) = (Cell::new(0), Cell::new(0));
    let check = |(value, parameter, wraps): (Input, String, usize)| {
        let value = (0..wraps).fold(value, |inner, _| Input::list([inner]));
        let mut tree = Effect::builder().parameter(&parameter, 1.0).with("x", value).tree();
        let (text, outcome) = document::print(&mut tree);
        match (outcome, document::parse(&text)) {
            (Ok(()), Ok(parsed)) => {
                prop_assert_eq!(parsed, tree);
                same.set(same.get() + 1);
            }
            (Err(printed), Err(parsed)) => {
                let [printed, parsed] = [printed, parsed].map(|error| error.locate(&text));
                prop_assert_eq!((printed.line, printed.column), (parsed.line, parsed.column));
                prop_assert!(has_error(&tree) || printed == parsed);
                refused.set(refused.get() + 1);
            }
            outcomes => prop_assert!(false, "{outcomes:?} for {text}"),
        }
        Ok(())
    };
    let config = ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let wraps = prop_oneof![9 => Just(0), 1 => 58..70usize];
    TestRunner::new(config).run(&(input(), text(), wraps), check).unwrap();
    assert!(same.get() > 500 && refused.get() > 200, "{same:?} and {refused:?}");
}

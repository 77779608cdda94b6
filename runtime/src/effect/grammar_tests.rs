//! Holds the parser to the `ron` crate: a text that the crate reads has the same value here.
//!
//! There are two exceptions. A number must fit an `f32` and a string must be UTF-8, which is no
//! matter of syntax. And a carriage return alone ends a line comment here, as it does in editors.

use super::document::{AstKind, AstNode, LoadErrorKind, parse};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use ron::Value;
use std::cell::Cell;

/// The texts that match any of some patterns, each pattern as often as any other.
fn one_of(patterns: &[&str]) -> BoxedStrategy<String> {
    let each = patterns.iter().map(|pattern| prop::string::string_regex(pattern).unwrap());
    prop::strategy::Union::new(each).boxed()
}

fn space() -> BoxedStrategy<String> {
    let blank = r"[ \t\n\r\x0b\x0c\u{85}\u{200e}\u{200f}\u{2028}\u{2029}]{1,2}";
    one_of(&["", "", "", "", blank, r#"//[a"/*,)]{0,3}\r?\n"#, r#"/\*[a",)]?(/\* \*/)? \*/"#])
}

fn number() -> BoxedStrategy<String> {
    one_of(&[
        r"[+-]?[0-9][0-9_]{0,21}",
        r"\+?(0b[01][01_]{0,6}|0o[0-7]_?[0-7]?|0x[0-7][0-9a-fA-F_]?|[0-9]{1,2}_?)[iu](8|16|32|64)",
        r"[+-]?(0b[01][01_]{0,40}|0o[0-7][0-7_]{0,19}|0x[0-9a-fA-F][0-9a-fA-F_]{0,14})",
        r"[+-]?([0-9][0-9_]?(\.([0-9][0-9_]?)?)?|\.[0-9]{1,3})([eE][+-]?_?[0-2]?[0-9]_?)?(f32|f64)?",
        r"[+-]?(inf|NaN)(f32|f64)?",
        r#"b'([ -&(-\[\]-~]|\\['"\\nrt0]|\\x[0-9a-fA-F]{2})'"#,
    ])
}

fn identifier() -> BoxedStrategy<String> {
    one_of(&[
        r"[a-zA-Z_é火][a-z0-9_é]{0,3}",
        r"r|b|br|info|NaNs|truer|Something",
        r"r#[a-c0-9.+-]{1,3}",
        r"r#(true|None|Some|inf)",
    ])
}

fn leaf() -> BoxedStrategy<String> {
    let escape = r#"\\['"\\nrt0]|\\x[0-7][0-9a-fA-F]|\\u\{0{0,3}[0-9a-fA-F]{1,3}\}"#;
    let quoted = one_of(&[
        &format!(r#"b?"([a'/*#é🔥\n\t ]|{escape}|\\xc3\\xA9|\\\r?\n[ \t\r\n]{{0,2}}){{0,4}}""#),
        r###"b?r("[a\\#\n]{0,3}"|#"[a\\"]{0,3}"#|##"(a|\\|"#a){0,3}"##)"###,
        &format!(r#"'([a"/é🔥 ]|{escape})'"#),
    ]);
    let range = (prop::option::of(number()), any::<bool>(), prop::option::of(number())).prop_map(
        |(start, is_inclusive, end)| {
            let points = if is_inclusive && end.is_some() { "..=" } else { ".." };
            start.unwrap_or_default() + points + &end.unwrap_or_default()
        },
    );
    let word = one_of(&["true|false|None"]);
    prop_oneof![4 => number(), 4 => quoted, 1 => range, 1 => identifier(), 1 => word].boxed()
}

fn document() -> impl Strategy<Value = String> {
    let (space, identifier) = (space(), identifier());
    let padded = |inner: BoxedStrategy<String>, space: &BoxedStrategy<String>| {
        [space.clone(), inner, space.clone()].prop_map(|parts| parts.concat()).boxed()
    };
    let attribute = one_of(&[
        r"enable ?\( ?implicit_some(, ?unwrap_newtypes)?,? ?\)",
        r#"(type|schema) ?= ?("a::B"|r"\]")"#,
    ]);
    let attribute = (space.clone(), padded(attribute, &space))
        .prop_map(|(space, inside)| format!("{space}#{space}!{space}[{inside}]"));
    let leaf = padded(leaf(), &space);
    let value = leaf.prop_recursive(3, 8, 3, move |inner| {
        let several = |each: BoxedStrategy<String>| {
            (prop::collection::vec(each, 0..3), any::<bool>()).prop_map(|(all, has_comma)| {
                all.join(",") + if has_comma && !all.is_empty() { "," } else { "" }
            })
        };
        let pair = |key| (key, inner.clone()).prop_map(|(key, it)| format!("{key}:{it}")).boxed();
        let items =
            prop_oneof![several(inner.clone()), several(pair(padded(identifier.clone(), &space)))];
        let name = prop_oneof![Just(String::new()), identifier.clone()];
        prop_oneof![
            1 => several(inner.clone()).prop_map(|it| format!("[{it}]")),
            1 => several(pair(inner.clone())).prop_map(|it| format!("{{{it}}}")),
            3 => (name, space.clone(), items).prop_map(|(name, space, it)| format!("{name}{space}({it})")),
            1 => (space.clone(), inner.clone()).prop_map(|(space, it)| format!("Some{space}({it})")),
        ]
    });
    (prop::collection::vec(attribute, 0..2), value).prop_map(|(all, value)| all.concat() + &value)
}

/// The crate's values keep no names of structs, no order of fields, and one pair for each key.
fn is_same(ours: &AstNode, theirs: &Value) -> bool {
    let text = |value: &str| matches!(&ours.kind, AstKind::Text(text) if text.value == value);
    match (&ours.kind, theirs) {
        (_, Value::Option(Some(inner))) => is_same(ours, inner),
        (_, Value::Option(None)) => ours.group_name() == Some("None"),
        (_, Value::String(value)) => text(value),
        (_, Value::Char(value)) => text(&value.to_string()),
        (_, Value::Bytes(value)) => str::from_utf8(value).is_ok_and(text),
        (AstKind::Bool(a), Value::Bool(b)) => a == b,
        (AstKind::Number(a), Value::Number(b)) => *a == b.into_f64(),
        (AstKind::Group(word, _), Value::Number(b)) => b.into_f64().abs().to_string() == *word,
        (AstKind::Group(name, items), Value::Unit) => items.is_empty() && name != "None",
        (AstKind::List(_) | AstKind::Group(..), Value::Seq(values)) => {
            let nodes = ours.children();
            nodes.len() == values.len() && nodes.iter().zip(values).all(|(a, b)| is_same(a, b))
        }
        (AstKind::Map(pairs), Value::Map(map)) => {
            pairs.iter().all(|(key, _)| map.keys().any(|it| is_same(key, it)))
                && map
                    .iter()
                    .all(|(k, v)| pairs.iter().any(|a| is_same(&a.0, k) && is_same(&a.1, v)))
        }
        (AstKind::Group(name, items), Value::Map(map)) => {
            let label = |n: usize| match (&**name, &*items[n].label) {
                ("RangeTo", "") => Value::from("end"),
                (_, "") => Value::from(["start", "end"][n]),
                (_, label) => Value::from(label.trim_start_matches("r#")),
            };
            let last = |key: &Value| (0..items.len()).rfind(|&n| label(n) == *key);
            (0..items.len()).all(|n| map.get(&label(n)).is_some())
                && map
                    .iter()
                    .all(|(key, it)| last(key).is_some_and(|n| is_same(&items[n].value, it)))
        }
        _ => false,
    }
}

/// Whether an effect can hold all of a value.
fn fits(value: &Value) -> bool {
    match value {
        Value::Number(number) => (number.into_f64() as f32).is_finite(),
        Value::Bytes(bytes) => str::from_utf8(bytes).is_ok(),
        Value::Option(inner) => inner.iter().all(|it| fits(it)),
        Value::Seq(values) => values.iter().all(fits),
        Value::Map(map) => map.iter().all(|(key, value)| fits(key) && fits(value)),
        _ => true,
    }
}

fn has_return_alone_in_a_comment(text: &str) -> bool {
    text.lines().any(|line| line.split_once("//").is_some_and(|it| it.1.contains('\r')))
}

#[test]
fn a_text_that_the_ron_crate_reads_has_the_same_value_here() {
    let [whole, mutated] = [(); 2].map(|()| Cell::new(0));
    let compare = |text: &str, count: &Cell<u32>| {
        let Ok(theirs) = ron::from_str::<Value>(text) else { return Ok(()) };
        match parse(text).map_err(|error| error.locate(text)) {
            _ if has_return_alone_in_a_comment(text) => {}
            Ok(ours) => {
                prop_assert!(is_same(&ours, &theirs), "{text:?}: {ours:?} is not {theirs:?}");
                count.set(count.get() + 1);
            }
            Err(error) => {
                let is_excused = error.kind == LoadErrorKind::Invalid && !fits(&theirs);
                prop_assert!(is_excused, "{text:?}: {error}");
            }
        }
        Ok(())
    };
    // One character more or less leads to what the grammar allows and the generator has not thought of.
    let strays = Vec::from_iter("'\"\\#rbxeu_.01-=,:()/* \n".chars());
    let edits =
        [(); 4].map(|()| (any::<Index>(), prop::option::of(prop::sample::select(strays.clone()))));
    let check = |(text, edits): (String, [(Index, Option<char>); 4])| {
        compare(&text, &whole)?;
        for (place, stray) in edits {
            let (mut text, at) = (text.clone(), text.floor_char_boundary(place.index(text.len())));
            match stray {
                Some(stray) => text.insert(at, stray),
                None => _ = text.remove(at),
            }
            compare(&text, &mutated)?;
        }
        Ok(())
    };
    let config = ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    TestRunner::new(config).run(&(document(), edits), check).unwrap();
    assert!(whole.get() > 1350 && mutated.get() > 1000, "{whole:?} and {mutated:?}");
}

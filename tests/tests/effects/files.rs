//! Files as people save them, and as they get them wrong.

mod built;

use crate::*;
use framewright::effect::{LoadError, LoadErrorKind as Kind, Target};
use proptest::prelude::*;

fn outcome(effect: &Effect) -> u64 {
    let mut rig = Rig::new("spawn: [Rate(1)]");
    rig.effect = rig.effects.add(effect).unwrap();
    rig.spawn(InstanceDesc::default());
    hash(&rig.run(2, DT).effects)
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for (name, text) in shipped() {
        let utf16 = |unit: fn(u16) -> [u8; 2], mark: &str| {
            format!("{mark}{text}").encode_utf16().flat_map(unit).collect()
        };
        let variants: [Vec<u8>; 10] = [
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace("    ", "\t").replace(": ", ":\u{a0}").into(),
            text.replace("[\n", "[ /* a /* nested */ \"comment */ // ) ]\n").into(),
            text.replace(")],", "),],").replace(",\n)", ")").into(),
            format!(
                "#![enable(implicit_some)]\n{}// end",
                text.replace(" 1,", " 1.0,").replace("(0,", "(+0e0,")
            )
            .into(),
            utf16(u16::to_le_bytes, "\u{feff}"),
            utf16(u16::to_be_bytes, "\u{feff}"),
            utf16(u16::to_le_bytes, ""),
        ];
        let expected = outcome(&compile(&text));
        for (index, bytes) in variants.iter().enumerate() {
            assert_eq!(
                Effect::from_bytes(bytes).map(|effect| outcome(&effect)),
                Ok(expected),
                "{name}, variant {index}"
            );
        }
    }
}

#[test]
fn shipped_and_built_effects_are_ron_that_other_tools_can_read() {
    let emitter = framewright::effect::Stacks::emitter("a \"b\"").attribute("n", 3u32);
    let built = Effect::builder().parameter("goal", DVec3::ONE).emitter(emitter).to_ron();
    for text in shipped().into_iter().map(|(_, text)| text).chain([built]) {
        assert!(ron::from_str::<ron::Value>(&text).is_ok(), "{text}");
    }
}

#[test]
fn each_spelling_that_ron_has_for_a_value_gives_the_same_effect() {
    let sized = |input: &str| format!("spawn: [Burst(3), Size({input})]");
    let spellings: [(&str, &[&str]); 3] = [
        ("60", &["0b11_1100", "0o74", "0x3Cu8", "60i64", "6e1f32", "60.f64", "b'<'", r"b'\x3c'"]),
        ("60", &["\"30 + \\\n    30\"", "\"6\\\r\n\t0\"", r#""\x360""#, "br\"60\"", "\"0x1e+30\""]),
        (
            "Range(1, 2.5)",
            &["1..2.5", "1..=2.5", "Some(1u8..25e-1)", "r#Range(r#from: 1, to: 2.5)"],
        ),
    ];
    let sizes = |text: &str| Rig::of(text).step(DT).values_of("e", "size");
    for (plain, others) in spellings {
        let expected = sizes(&effect_text("", &sized(plain)));
        for other in others {
            let text = effect_text("", &sized(other)).replace("\"e\"", "'e'");
            let text = format!("# ! [type = \"Effect\"] #![enable(implicit_some)] {text}");
            assert_eq!(sizes(&text), expected, "{other}");
        }
    }
}

#[test]
fn names_can_be_in_any_script() {
    let mut rig = Rig::of(
        r#"Effect(version: 1, parameters: {"сила": 2, "two words": 3}, emitters: [(
            name: "火花 🔥", attributes: {"गर्मी": 5},
            spawn: [Burst(Parameter("two words")), Size(r"user.сила * गर्मी")])])"#,
    );
    assert_eq!(rig.step(DT).values_of("火花 🔥", "size"), [Value::Float(10.0); 3]);
}

/// `▸` marks where the error must point.
#[track_caller]
fn assert_refused(marked: &str, kind: Kind, message: &str) {
    let (before, _) = marked.split_once('▸').unwrap();
    let place =
        (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().chars().count() + 1);
    for text in [
        marked.replace('▸', ""),
        format!("\u{feff}{}", marked.replace('▸', "").replace('\n', "\r\n")),
    ] {
        let error = Effect::from_ron(&text).unwrap_err();
        assert!(
            (error.line, error.column) == place
                && error.kind == kind
                && error.message.contains(message),
            "{error} ({:?}) in {marked}",
            error.kind
        );
    }
}

#[test]
fn an_error_gives_line_column_and_cause() {
    let in_emitter = [
        ("▸capcity: 5", Kind::UnknownName, "did you mean `capacity`?"),
        ("capacity: ▸2.5", Kind::Invalid, "whole number from 1"),
        ("space: ▸local", Kind::UnknownName, "did you mean `Local`?"),
        ("▸name: \"again\"", Kind::Invalid, "given twice"),
        ("update: [▸Gravty]", Kind::UnknownName, "did you mean `Gravity`?"),
        ("update: [Gravity ▸Drag(1)]", Kind::Syntax, "expected `,` or `]`"),
        ("update: [▸Drag]", Kind::Invalid, "`Drag` needs `rate`"),
        ("update: [Drag(0,▸5)]", Kind::Invalid, "too many values"),
        ("update: [Wind(1, ▸rate: 2)]", Kind::Syntax, "every field"),
        ("update: [▸Lifetime(1)]", Kind::Invalid, "belongs in `spawn`"),
        ("update: [Drag(▸(1, 2))]", Kind::Type, "expected Float, found Vec2"),
        ("update: [Drag(▸Rnage(1, 2))]", Kind::UnknownName, "`Range`"),
        ("update: [Drag(Curve([(1, 0), (▸0, 1)]))]", Kind::Invalid, "comes before"),
        ("update: [/* é */ Drag(\"1 +\n  ▸agee\")]", Kind::UnknownName, "did you mean `age`?"),
        (r#"update: [Drag("\t\u{31} + ▸sine(age)")]"#, Kind::UnknownName, "did you mean `sin`?"),
        (r#"update: [Drag("▸strength")]"#, Kind::UnknownName, "expected `user.strength`"),
        (r#"update: [Drag("user.▸strenght")]"#, Kind::UnknownName, "did you mean `strength`?"),
        (r#"update: [Drag("velocity ▸+ color")]"#, Kind::Type, "Vec3 with a Vec4"),
        (r#"update: [Drag("velocity.▸w")]"#, Kind::Type, "has no `.w`"),
        (r#"update: [Drag("▸min(1)")]"#, Kind::Type, "takes 2 arguments"),
        (r#"update: [Drag("(1 + 2▸")]"#, Kind::Syntax, "expected `)`"),
        (r#"update: [Drag("source.▸age")]"#, Kind::Invalid, "spawns from events"),
        (r#"update: [Set("▸age", 0)]"#, Kind::Invalid, "can only be read"),
        (r#"attributes: {▸"size": 1}"#, Kind::Invalid, "is taken"),
        ("update: [Drag(▸“1”)]", Kind::Syntax, "U+201C"),
        ("update: [Drag(▸1e99)]", Kind::Invalid, "too large"),
        ("update: [Drag(▸-inf)]", Kind::Invalid, "must be finite"),
        ("update: [Drag(▸0b12)]", Kind::Syntax, "not a number"),
        ("update: [Drag(▸1..)]", Kind::UnknownName, "`RangeFrom`"),
        ("update: [Drag(▸'age')]", Kind::Syntax, "single quotes hold one character"),
        (r#"update: [Drag(▸b"\xff")]"#, Kind::Invalid, "not UTF-8"),
        ("update: [Drag(\"1 + \\\n  \\x31 * ▸agee\")]", Kind::UnknownName, "did you mean `age`?"),
        (r#"renderers: [Sprite(sort: Key(▸"color"))]"#, Kind::Type, "not Float"),
        ("target: Gpu, update: [▸CollideHost]", Kind::Invalid, "cannot use `CollideHost`"),
        (r#"target: Gpu, renderers: [▸Component("a")]"#, Kind::Invalid, "`Component` renderer"),
        ("target: Gpu, report: [▸Death]", Kind::Invalid, "to the host"),
    ];
    for (fields, kind, message) in in_emitter {
        assert_refused(
            &effect_text(
                "parameters: {\"strength\": 1},\n",
                &format!("spawn: [Rate(1)],\n{fields}"),
            ),
            kind,
            message,
        );
    }
    assert_refused("▸", Kind::Syntax, "expected a value");
    assert_refused("▸Effect(emitters: [])", Kind::Invalid, "needs `version`");
    assert_refused("Effect(novelty: 1, version: ▸2)", Kind::Version, "version 2");
    assert_refused("Effect(version: 1, emitters: [▸(name: \"a\")])", Kind::Invalid, "never spawns");
    assert_refused("Effect(version: 1, emitters: [(name: ▸\"a)])", Kind::Syntax, "never closed");
    let pair = |a: &str, b: &str| {
        format!(r#"Effect(version: 1, emitters: [(name: "a", {a}), (name: "b", {b})])"#)
    };
    let reader = r#"spawn: [Rate(1), Size("▸emitters.a.count")]"#;
    assert_refused(&pair(r#"spawn: [OnDeath("b")]"#, reader), Kind::Cycle, "`a` -> `b` -> `a`");
    assert_refused(
        &pair("target: Gpu, spawn: [Rate(1)]", r#"spawn: [OnDeath(▸"a")]"#),
        Kind::Invalid,
        "CPU emitter `b`",
    );
}

#[test]
fn a_file_that_is_missing_or_not_unicode_is_told_so() {
    let error = Effect::load("no/such.ron").unwrap_err();
    assert!(error.kind == Kind::Io && error.to_string().starts_with("no/such.ron: "));
    assert_eq!(
        Effect::from_bytes(b"Effect(\n // caf\xe9").unwrap_err().to_string(),
        "2:8: this is not Unicode text; save the file as UTF-8"
    );
}

#[test]
fn forcing_the_gpu_leaves_what_needs_the_host_on_the_cpu() {
    let effect = compile(
        r#"Effect(version: 1, emitters: [(name: "a", spawn: [Rate(1)]), (name: "b", spawn: [OnDeath("a")], report: [Birth]), (name: "c", spawn: [OnDeath("b")])])"#,
    );
    assert!(effect.with_target(Target::Gpu).unwrap().emitters().map(|e| e.1).eq([
        Target::Cpu,
        Target::Cpu,
        Target::Gpu
    ]));
}

#[test]
fn each_limit_admits_its_last_and_refuses_the_next() {
    let drag =
        |input: String| effect_text("", &format!("spawn: [Rate(1)], update: [Drag({input})]"));
    let nest = |open: &str, depth: usize| format!("{}1{}", open.repeat(depth), ")".repeat(depth));
    let emitters = |count| {
        let chain: String = (1..count)
            .map(|n| format!(r#"(name: "{n}", spawn: [OnDeath("{}")]),"#, n + 1))
            .collect();
        format!(r#"Effect(version: 1, emitters: [{chain} (name: "{count}", spawn: [Rate(1)])])"#)
    };
    let padded = |bytes: usize| drag("1".into()) + &" ".repeat(bytes - drag("1".into()).len());
    type TextOfSize<'a> = &'a dyn Fn(usize) -> String;
    let limits: [(TextOfSize, usize, &str); 5] = [
        (&padded, 4 << 20, "4 MiB"),
        (&|depth| drag(nest("(", depth - 5)), 64, "64 levels"),
        (&|depth| drag(format!("\"{}\"", nest("abs(", depth))), 64, "64 levels"),
        (&emitters, 64, "64 emitters"),
        (
            &|nodes| {
                drag(format!(
                    "\"{}age{}\"",
                    "-".repeat(1 - nodes % 2),
                    "+age".repeat((nodes - 1) / 2)
                ))
            },
            4096,
            "4096 nodes",
        ),
    ];
    for (text, most, message) in limits {
        outcome(&compile(&text(most)));
        let error = Effect::from_ron(&text(most + 1)).unwrap_err();
        assert!(error.kind == Kind::Limit && error.message.contains(message), "{error}");
    }
}

#[test]
fn emitters_that_each_fit_are_refused_if_together_they_outgrow_memory() {
    let full =
        |n| format!(r#"(name: "{n}", capacity: 16777216, spawn: [Burst(1), Sphere(1, 1)]),"#);
    let text = |count| {
        format!("Effect(version: 1, emitters: [{}])", (0..count).map(full).collect::<String>())
    };
    compile(&text(2));
    let error = Effect::from_ron(&text(8)).unwrap_err();
    assert!(error.kind == Kind::Limit && error.message.contains("2 GiB"), "{error}");
}

/// Each of these opened in the first release, and grows past a limit if it is compiled in full.
#[test]
fn a_file_that_is_too_large_for_the_corrections_opens_without_them() {
    let many =
        |count: usize, each: &dyn Fn(usize) -> String| (0..count).map(each).collect::<String>();
    let emitters = |count, update: &dyn Fn(usize) -> String| {
        many(count, &|n| format!(r#"(name: "{n}", spawn: [Rate(1)], update: [{}]),"#, update(n)))
    };
    let attractors = |n| many(200, &|x| format!("Attractor(1, ({x}, {n}, 0)),"));
    let obstacle = |x| {
        format!(
            r#"CollidePlane(({x}, 0, 0)), Set("velocity", "velocity * 0.9"), KillBox(1, ({x}, 9, 0)),"#
        )
    };
    let waves = |n| many(400, &|k| format!("+ sin(id + system.age * {n}.{k:03})"));
    let bursts = many(250, &|at| format!("Burst(1, {at}),"));
    for large in [
        emitters(24, &|n| format!(r#"Drag("length(velocity)"), {}"#, attractors(n))),
        emitters(12, &|_| many(80, &obstacle)),
        emitters(30, &|n| format!(r#"Size("1 {}")"#, waves(n))),
        many(63, &|n| format!(r#"(name: "{n}", spawn: [ForEach("emitters.e"), {bursts}]),"#)),
    ] {
        let probe = r#"(name: "e", spawn: [Burst(1)], update: [Gravity, Drag(10)])"#;
        let mut rig = Rig::of(&format!("Effect(version: 1, emitters: [{large} {probe}])"));
        let in_order = -0.981 * (-1.0f64).exp();
        assert_near(rig.step(0.1).vectors("velocity")[0], [0.0, in_order, 0.0], 1e-6);
    }
}

#[test]
fn hostile_files_are_refused_on_a_small_stack() {
    let size = |input: String| effect_text("", &format!("spawn: [Rate(1), Size(\"{input}\")]"));
    let costly = format!("Size(\"{}1\"),", "curl(position + random()).x + ".repeat(500));
    let wide = |module| {
        let terms: String =
            (0..500).map(|n| format!("+ id * (system.age + {module}.{n:03})")).collect();
        format!("Size(\"size {terms}\"),")
    };
    let texts = [
        "[".repeat(4 << 20),
        "Some(".repeat(800_000),
        format!("[{}]", "1,".repeat(2_000_000)),
        size("-".repeat(4_000_000)),
        size("1||1&&1<1+1*(".repeat(300_000)),
        size("1+".repeat(2_000_000)),
        effect_text("", &format!("spawn: [Rate(1), {}]", costly.repeat(200))),
        effect_text(
            "",
            &format!("spawn: [Rate(1)], update: [{}]", (0..40).map(wide).collect::<String>()),
        ),
    ];
    let refuse = move || texts.map(|text| Effect::from_ron(&text).unwrap_err().kind);
    assert_eq!(
        std::thread::Builder::new().stack_size(512 << 10).spawn(refuse).unwrap().join().unwrap(),
        [Kind::Limit; 8]
    );
}

fn tokens(text: &str) -> Vec<&str> {
    let boundaries = text
        .match_indices(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
        .flat_map(|(at, c)| [at, at + c.len()]);
    let boundaries: Vec<_> = [0].into_iter().chain(boundaries).collect();
    boundaries
        .windows(2)
        .map(|pair| &text[pair[0]..pair[1]])
        .filter(|token| !token.is_empty())
        .collect()
}

#[test]
fn mutated_files_compile_and_run_or_point_inside_themselves() {
    let files = shipped();
    let odd = [
        "0",
        "-1",
        "1e38",
        "1e-45",
        "\"",
        "\\",
        "/*",
        "é",
        "\0",
        "None",
        "()",
        "[]",
        "true",
        "\"0/0\"",
        "position",
        "Range(0, 1e30)",
    ];
    let words: Vec<&str> = files
        .iter()
        .flat_map(|file| tokens(&file.1))
        .filter(|t| t.len() > 1)
        .chain(odd.repeat(30))
        .collect();
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..words.len(), 0..8), 1..4);
    let compiled = std::cell::Cell::new(0);
    let check = |(file, edits): (usize, Vec<(prop::sample::Index, usize, i32)>)| {
        let mut parts = tokens(&files[file].1);
        for (place, word, kind) in edits {
            // Most edits replace a number, since those leave a file that still parses.
            let numbers: Vec<_> =
                (0..parts.len()).filter(|&n| parts[n].parse::<f32>().is_ok()).collect();
            match (kind, place.index(parts.len())) {
                (0, at) => parts[at] = "",
                (1, at) => parts.insert(at, words[word]),
                (2 | 3, at) => parts[at] = words[word],
                _ => parts[*place.get(&numbers)] = words[word],
            }
        }
        let text = parts.concat();
        match Effect::from_ron(&text.replace("warm_up", "// warm_up")) {
            Ok(effect) => compiled.set(compiled.get() + usize::from(outcome(&effect) != 0)),
            Err(LoadError { line, column, .. }) => {
                prop_assert!(column >= 1 && (1..=text.lines().count() + 1).contains(&line))
            }
        }
        Ok(())
    };
    proptest::test_runner::TestRunner::new(cases(4000))
        .run(&(0..files.len(), edits), check)
        .unwrap();
    assert!(compiled.get() > 300, "only {} compiled", compiled.get());
}

//! Changes a file as a tree. Most changes of its bytes break its syntax, and never reach the compiler.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::document::{self, AstKind, AstNode, Text};

const NUMBERS: [f64; 12] =
    [0.0, -0.0, 1.0, -1.0, 0.5, 1e-45, 1e-20, 360.0, 16_777_216.0, 4_294_967_295.0, 1e20, -3e38];

/// Every value in the seeds.
static DONORS: LazyLock<Vec<AstNode>> = LazyLock::new(|| {
    let mut all = Vec::new();
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds/effect"));
    for file in seeds.into_iter().flatten().flatten() {
        let tree = std::fs::read(file.path()).ok().and_then(|bytes| crate::parse(&bytes));
        tree.expect("the seeds parse").walk(&mut |node| all.push(node.clone()));
    }
    all
});

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], len: usize, most: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    if let Some(mut tree) = crate::parse(&bytes[..len]).filter(|_| rng.u8(..4) > 0) {
        let mut count = 0;
        tree.walk(&mut |_| count += 1);
        change(nth(&mut tree, &mut rng.usize(..count)).expect("it has so many"), &mut rng);
        let (text, _) = document::print(&mut tree);
        if text.len() <= most {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(bytes, len, most)
});

/// The value that `walk` visits after `skipped` others.
fn nth<'t>(node: &'t mut AstNode, skipped: &mut usize) -> Option<&'t mut AstNode> {
    let Some(fewer) = skipped.checked_sub(1) else { return Some(node) };
    *skipped = fewer;
    match &mut node.kind {
        AstKind::List(nodes) => nodes.iter_mut().find_map(|it| nth(it, skipped)),
        AstKind::Map(pairs) => pairs.iter_mut().find_map(|it| nth(&mut it.1, skipped)),
        AstKind::Group(_, items) => items.iter_mut().find_map(|it| nth(&mut it.value, skipped)),
        _ => None,
    }
}

fn donor(rng: &mut Rng, fits: impl Fn(&AstNode) -> bool) -> &'static AstNode {
    let fitting = Vec::from_iter(DONORS.iter().filter(|it| fits(it)));
    rng.choice(fitting).unwrap_or(&DONORS[0])
}

fn change(node: &mut AstNode, rng: &mut Rng) {
    let is_text = |it: &AstNode| matches!(it.kind, AstKind::Text(_));
    match (&mut node.kind, rng.u8(..4)) {
        (AstKind::Bool(value), 1..) => *value ^= true,
        (AstKind::Number(number), 2..) => *number = NUMBERS[rng.usize(..NUMBERS.len())],
        (AstKind::Number(_), 1) => *node = donor(rng, is_text).clone(),
        (AstKind::Text(text), 1..) => {
            let other = match rng.bool() {
                true => format!("{:e}", NUMBERS[rng.usize(..NUMBERS.len())]),
                false => donor(rng, is_text).text().unwrap_or_default().into(),
            };
            let operator = ["+", "-", "*", "/", "%"][rng.usize(..5)];
            *text = Text::new(&format!("({}) {operator} ({other})", text.value));
        }
        (AstKind::List(nodes), 0) if !nodes.is_empty() => {
            _ = nodes.remove(rng.usize(..nodes.len()))
        }
        (AstKind::List(nodes), _) => {
            let list = donor(rng, |it| matches!(it.kind, AstKind::List(_)));
            let place = rng.usize(..=nodes.len());
            nodes.splice(place..place, rng.choice(list.children()).cloned());
        }
        (AstKind::Group(_, items), 1) if !items.is_empty() => {
            _ = items.remove(rng.usize(..items.len()))
        }
        (AstKind::Group(name, items), 2..) => {
            let namesake = donor(rng, |it| it.group_name() == Some(name));
            if let Some(item) = namesake.group("").ok().and_then(|it| rng.choice(it.1)) {
                items.retain(|it| it.label.is_empty() || it.label != item.label);
                items.push(item.clone());
            }
        }
        _ => *node = donor(rng, |_| true).clone(),
    }
}

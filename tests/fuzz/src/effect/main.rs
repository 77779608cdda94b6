//! Any bytes are refused with a place in them, or make an effect that runs. What parses is written
//! back as the same tree.

#![cfg_attr(fuzzing, no_main)]

#[expect(unused, unreachable_pub, reason = "only the parser and the printer are needed")]
#[path = "../../../../runtime/src/effect/document/mod.rs"]
mod document;
mod host;
#[cfg(fuzzing)]
mod mutation;
#[path = "../target.rs"]
mod target;

use document::{AstKind, AstNode, LoadErrorKind};
use framewright::effect::Effect;

#[cfg(not(fuzzing))]
fn main() {
    target::check_files();
}

fn check(bytes: &[u8]) {
    let compiled = Effect::check_bytes(bytes);
    for error in compiled.as_ref().err().into_iter().flatten() {
        assert!(error.line <= bytes.len() + 1 && error.column <= bytes.len() + 1);
    }
    let Some(mut tree) = parse(bytes) else { return assert!(compiled.is_err()) };
    let (text, printed) = document::print(&mut tree);
    match (printed, document::parse(&text)) {
        (Ok(()), Ok(parsed)) => assert_eq!(parsed, tree),
        (_, parsed) => {
            return assert_eq!(parsed.unwrap_err().locate(&text).kind, LoadErrorKind::Limit);
        }
    }
    if compiled.is_ok() {
        make_quick(&mut tree);
        let effect = Effect::from_ron(&document::print(&mut tree).0);
        host::play(&effect.expect("what compiles, compiles as it is written back"), &tree);
    }
}

fn parse(bytes: &[u8]) -> Option<AstNode> {
    document::parse(&document::encoding::decode(bytes).ok()?).ok()
}

/// A sound file may ask for minutes of warm-up, or for gigabytes of particles.
fn make_quick(node: &mut AstNode) {
    match &mut node.kind {
        AstKind::List(nodes) => nodes.iter_mut().for_each(make_quick),
        AstKind::Group(_, items) => {
            for item in items {
                match (&*item.label, &mut item.value.kind) {
                    ("capacity", AstKind::Number(number)) => *number = number.min(300.0),
                    ("warm_up", AstKind::Number(number)) => *number = number.min(0.1),
                    _ => make_quick(&mut item.value),
                }
            }
        }
        _ => {}
    }
}

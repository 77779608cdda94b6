//! An API in a form that is the same for every language, and the two rules of compatibility.

use std::collections::{BTreeMap, BTreeSet};

/// What a program can rely on in one crate, header or include.
#[derive(Default)]
pub(crate) struct Surface {
    /// One line for each thing that a program may use. A later release must have them all.
    declarations: BTreeSet<String>,
    /// The types whose members a program must name in full: an exhaustive enum's variants, the
    /// methods that a trait requires, a fixed struct's fields. A later release must add none.
    closed: BTreeMap<String, BTreeSet<String>>,
}

impl Surface {
    pub(crate) fn declare(&mut self, line: String) {
        self.declarations.insert(line);
    }

    pub(crate) fn close(&mut self, name: String, members: impl IntoIterator<Item = String>) {
        self.closed.insert(name, members.into_iter().collect());
    }

    pub(crate) fn len(&self) -> usize {
        self.declarations.len()
    }

    /// Says each way in which `later` breaks a program that was written against this.
    pub(crate) fn breaks_in(&self, later: &Self) -> Vec<String> {
        let lost = self.declarations.difference(&later.declarations);
        let mut breaks: Vec<_> = lost.map(|line| format!("removed or changed: {line}")).collect();
        for (name, members) in &self.closed {
            match later.closed.get(name) {
                None => breaks.push(format!("{name} cannot be built, matched or implemented")),
                Some(now) => breaks.extend(
                    now.difference(members).map(|it| format!("{name} cannot grow, but has {it}")),
                ),
            }
        }
        breaks
    }
}

/// Makes each edit to `source` on its own. Those in `compatible` must pass, and the others fail.
#[cfg(test)]
pub(crate) fn assert_verdicts(
    read: impl Fn(&str) -> Surface,
    source: &str,
    compatible: &[(&str, &str)],
    breaking: &[(&str, &str)],
) {
    let released = read(source);
    for (edits, should_pass) in [(compatible, true), (breaking, false)] {
        for (from, to) in edits {
            assert!(source.contains(from), "the source has no `{from}`");
            let breaks = released.breaks_in(&read(&source.replace(from, to)));
            assert_eq!(breaks.is_empty(), should_pass, "`{from}` to `{to}`: {breaks:#?}");
        }
    }
}

//! Matches the items of a group with the fields that its owner has, and refuses any that is unknown
//! or repeated.

use super::error::{Diagnostic, Result};
use super::tree::{AstNode, MapEntry};
use std::ops::RangeInclusive;

/// The contents of `Name(a, b)` or `Name(first: a, second: b)`, by field name.
pub(crate) struct Fields<'t> {
    /// The name of the group, for messages.
    owner: &'t str,
    at: usize,
    given: Vec<(&'static str, &'t AstNode)>,
}

impl<'t> Fields<'t> {
    /// The fields of a group that is called `owner` or has no name. `names` lists the fields in the
    /// order that positional values take.
    pub(crate) fn of(node: &'t AstNode, owner: &'t str, names: &[&'static str]) -> Result<Self> {
        let (name, items) = node.group(&format!("`{owner}(..)`"))?;
        if !name.is_empty() && name != owner {
            return Err(Diagnostic::unknown(node.at, "name", name, [owner]));
        }
        let mut given = Vec::new();
        for (position, item) in items.iter().enumerate() {
            if item.label.is_empty() != items[0].label.is_empty() {
                return Err(Diagnostic::syntax(item.at, "name every field here, or none")
                    .with_hint("write `Cone(angle: 9, speed: 8)` or `Cone(9, 8)`"));
            }
            let name = if item.label.is_empty() {
                let surplus = format!("too many values for `{owner}({})`", names.join(", "));
                names.get(position).ok_or_else(|| Diagnostic::invalid(item.at, surplus))?
            } else {
                names.iter().find(|name| **name == item.label).ok_or_else(|| {
                    let what = format!("`{owner}` field");
                    Diagnostic::unknown(item.at, &what, &item.label, names.iter().copied())
                })?
            };
            if given.iter().any(|(other, _)| other == name) {
                return Err(Diagnostic::invalid(item.at, format!("`{name}` is given twice"))
                    .with_hint("remove one of the two"));
            }
            given.push((*name, &item.value));
        }
        Ok(Self { owner, at: node.at, given })
    }

    /// The value of a field, unless it is left out or written as `None`.
    pub(crate) fn get(&self, name: &str) -> Option<&'t AstNode> {
        let (_, node) = self.given.iter().find(|(given, _)| *given == name)?;
        (node.group_name() != Some("None")).then_some(*node)
    }

    pub(crate) fn require(&self, name: &str) -> Result<&'t AstNode> {
        let missing = || Diagnostic::invalid(self.at, format!("`{}` needs `{name}`", self.owner));
        self.get(name).ok_or_else(missing)
    }

    pub(crate) fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(&'t AstNode) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(read).transpose()
    }

    pub(crate) fn number(&self, name: &str, range: RangeInclusive<f32>, or: f32) -> Result<f32> {
        Ok(self.optional(name, |node| node.number(range))?.unwrap_or(or))
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool> {
        self.flag_or(name, false)
    }

    pub(crate) fn flag_or(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.optional(name, AstNode::flag)?.unwrap_or(default))
    }

    pub(crate) fn text(&self, name: &str) -> Result<Option<String>> {
        self.optional(name, |node| node.text().map(String::from))
    }

    /// One of `choices`; the first if the field is left out.
    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        Ok(self.optional(name, |node| node.choice(name, choices))?.unwrap_or(choices[0].1))
    }

    pub(crate) fn list(&self, name: &str) -> Result<&'t [AstNode]> {
        Ok(self.optional(name, AstNode::list)?.unwrap_or_default())
    }

    pub(crate) fn map(&self, name: &str) -> Result<Vec<MapEntry<'t>>> {
        Ok(self.optional(name, AstNode::map)?.unwrap_or_default())
    }
}

//! The syntax tree, which the parser and the builder both make.
//!
//! Each accessor takes one kind of value out of a node, or gives an error that points at the node.

use super::cursor::leading_identifier;
use super::error::{Diagnostic, Result};
use super::limits;
use glam::DVec3;
use std::ops::RangeInclusive;

/// One value of an effect file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AstNode {
    /// The byte offset at which the value starts in the text. Every `at` in the compiler is one.
    pub(crate) at: usize,
    pub(crate) kind: AstKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum AstKind {
    /// A number that is finite as an `f32`.
    Number(f64),
    Bool(bool),
    /// A string: a name or an expression.
    Text(Text),
    List(Vec<AstNode>),
    Map(Vec<(AstNode, AstNode)>),
    /// `Name`, `Name(..)` or, with an empty name, `(..)`. The name is an identifier, which
    /// starts with `r#` if it has no other spelling.
    Group(String, Vec<Item>),
    /// Stands where the builder was given something that no file can hold, such as NaN. The parser
    /// never makes one, and a tree that has one is never compiled.
    Error(Diagnostic),
}

/// A value between parentheses.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Item {
    pub(crate) at: usize,
    /// The identifier before the colon. It is empty if the value is positional.
    pub(crate) label: String,
    pub(crate) value: AstNode,
}

/// A string with its escapes resolved.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Text {
    pub(crate) value: String,
    /// Pairs of an offset in `value` and the matching offset in the file: one for the start of the
    /// string, and one after each escape. They let an error point inside an expression.
    pub(super) offsets: Vec<(usize, usize)>,
}

impl Text {
    /// A string that has no place in a file yet.
    pub(crate) fn new(value: &str) -> Self {
        Self { value: value.into(), offsets: vec![(0, 0)] }
    }

    /// The offset in the file of byte `offset` of the value.
    pub(crate) fn file_offset(&self, offset: usize) -> usize {
        let (inside, outside) = self.offsets[self.offsets.partition_point(|a| a.0 <= offset) - 1];
        outside + offset - inside
    }
}

/// One pair of a map that is keyed by names.
pub(crate) struct MapEntry<'t> {
    pub(crate) at: usize,
    pub(crate) name: &'t str,
    pub(crate) value: &'t AstNode,
}

impl AstNode {
    /// `name(items)`. As RON's shorthands have it, `Some(value)` is the same as `value`, and
    /// `Some(a, b)` as `(a, b)`.
    pub(crate) fn new_group(at: usize, name: &str, mut items: Vec<Item>) -> Self {
        debug_assert!(leading_identifier(name) == name || name.starts_with("r#"));
        match (name, items.len()) {
            ("Some", 1) => items.remove(0).value,
            ("Some", 2..) => Self { at, kind: AstKind::Group(String::new(), items) },
            _ => Self { at, kind: AstKind::Group(name.into(), items) },
        }
    }

    /// The values directly inside this one, in the order of the file. A map's keys are left out.
    pub(crate) fn children(&self) -> Vec<&Self> {
        match &self.kind {
            AstKind::List(nodes) => nodes.iter().collect(),
            AstKind::Map(pairs) => pairs.iter().map(|pair| &pair.1).collect(),
            AstKind::Group(_, items) => items.iter().map(|item| &item.value).collect(),
            _ => Vec::new(),
        }
    }

    /// Calls `visit` for this value and each inside it, in the order of the file.
    pub(crate) fn walk<'t>(&'t self, visit: &mut impl FnMut(&'t Self)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// How many brackets enclose the innermost value of this tree.
    pub(crate) fn depth(&self) -> usize {
        let deepest_child = match &self.kind {
            AstKind::List(nodes) => nodes.iter().map(Self::depth).max(),
            AstKind::Map(pairs) => pairs.iter().map(|(k, v)| k.depth().max(v.depth())).max(),
            AstKind::Group(_, items) => items.iter().map(|item| item.value.depth()).max(),
            _ => None,
        };
        deepest_child.map_or(0, |depth| depth + 1)
    }

    /// The name of this group, or `None` if this is another kind of value.
    pub(crate) fn group_name(&self) -> Option<&str> {
        match &self.kind {
            AstKind::Group(name, _) => Some(name),
            _ => None,
        }
    }

    /// The error for a node that is not `what`.
    pub(crate) fn expected(&self, what: &str) -> Diagnostic {
        let found = match &self.kind {
            AstKind::Number(number) => format!("the number {number}"),
            AstKind::Bool(value) => format!("`{value}`"),
            AstKind::Text(_) => "a string".into(),
            AstKind::List(_) => "a list".into(),
            AstKind::Map(_) => "a map".into(),
            AstKind::Group(name, items) if name.is_empty() => {
                format!("{} values in parentheses", items.len())
            }
            AstKind::Group(name, _) => format!("`{name:.64}`"),
            AstKind::Error(error) => return error.clone(),
        };
        Diagnostic::mistyped(self.at, format!("expected {what}, found {found}"))
    }

    /// The name and items of a group. `what` describes the group for the error.
    pub(crate) fn group(&self, what: &str) -> Result<(&str, &[Item])> {
        match &self.kind {
            AstKind::Group(name, items) => Ok((name, items)),
            _ => Err(self.expected(what)),
        }
    }

    pub(crate) fn list(&self) -> Result<&[AstNode]> {
        match &self.kind {
            AstKind::List(nodes) if nodes.len() > limits::ENTRIES => Err(Diagnostic::limit(
                nodes[limits::ENTRIES].at,
                limits::ENTRIES,
                "entries in a list",
            )),
            AstKind::List(nodes) => Ok(nodes),
            _ => Err(self.expected("a list, `[..]`")),
        }
    }

    /// The entries of a map whose keys are names, each used once.
    pub(crate) fn map(&self) -> Result<Vec<MapEntry<'_>>> {
        let AstKind::Map(pairs) = &self.kind else {
            return Err(self.expected("a map, `{\"name\": ..}`"));
        };
        let mut entries: Vec<MapEntry<'_>> = Vec::new();
        for (key, value) in pairs {
            let name = key.name()?;
            if entries.len() == limits::ENTRIES {
                return Err(Diagnostic::limit(key.at, limits::ENTRIES, "entries in a map"));
            }
            if entries.iter().any(|entry| entry.name == name) {
                return Err(Diagnostic::invalid(key.at, format!("`{name}` is declared twice"))
                    .with_hint("rename or remove one of the two"));
            }
            entries.push(MapEntry { at: key.at, name, value });
        }
        Ok(entries)
    }

    pub(crate) fn text(&self) -> Result<&str> {
        match &self.kind {
            AstKind::Text(text) => Ok(&text.value),
            _ => Err(self.expected("a string in double quotes")),
        }
    }

    /// A string that declares a name.
    pub(crate) fn name(&self) -> Result<&str> {
        match self.text()? {
            "" => Err(Diagnostic::invalid(self.at, "a name cannot be empty")),
            name if name.len() > limits::NAME => {
                Err(Diagnostic::limit(self.at, limits::NAME, "bytes in a name"))
            }
            name => Ok(name),
        }
    }

    pub(crate) fn flag(&self) -> Result<bool> {
        match self.kind {
            AstKind::Bool(value) => Ok(value),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    pub(crate) fn double(&self) -> Result<f64> {
        match self.kind {
            AstKind::Number(number) => Ok(number),
            _ => Err(self.expected("a number")),
        }
    }

    pub(crate) fn number(&self, range: RangeInclusive<f32>) -> Result<f32> {
        let number = self.double()? as f32;
        let wanted = match (range.start(), range.end()) {
            _ if range.contains(&number) => return Ok(number),
            (least, &f32::MAX) => format!("at least {least}"),
            (least, most) => format!("from {least} to {most}"),
        };
        Err(Diagnostic::invalid(self.at, format!("expected a number {wanted}, found {number}")))
    }

    pub(crate) fn integer(&self, range: RangeInclusive<i64>) -> Result<i64> {
        let number = self.double()?;
        if number.fract() == 0.0 && range.contains(&(number as i64)) {
            return Ok(number as i64);
        }
        let (least, most) = range.into_inner();
        let message = format!("expected a whole number from {least} to {most}, found {number}");
        Err(Diagnostic::invalid(self.at, message))
    }

    /// The one of `choices` that this bare word names. `what` describes it for the error.
    pub(crate) fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let names = || choices.iter().map(|choice| choice.0);
        let wanted = format!("one of `{}`", names().collect::<Vec<_>>().join("`, `"));
        let (name, []) = self.group(&wanted)? else { return Err(self.expected(&wanted)) };
        let choice = choices.iter().find(|choice| choice.0 == name);
        choice
            .map(|choice| choice.1)
            .ok_or_else(|| Diagnostic::unknown(self.at, what, name, names()))
    }

    /// The values of `(a, b, ..)`, if this is such a tuple.
    pub(crate) fn tuple(&self) -> Option<Vec<&AstNode>> {
        match &self.kind {
            AstKind::Group(name, items)
                if name.is_empty() && items.iter().all(|item| item.label.is_empty()) =>
            {
                Some(items.iter().map(|item| &item.value).collect())
            }
            _ => None,
        }
    }

    pub(crate) fn vector(&self) -> Result<DVec3> {
        match self.tuple().as_deref() {
            Some([x, y, z]) => Ok(DVec3::new(x.double()?, y.double()?, z.double()?)),
            _ => Err(self.expected("`(x, y, z)`")),
        }
    }
}

//! Takes typed settings out of the syntax tree, and refuses whatever is unknown or repeated.

use super::error::{Fault, Result};
use super::limits;
use super::syntax::{Item, Kind, Node};
use super::value::{Type, Value};
use glam::{DVec3, Vec2, Vec3, Vec4};
use std::ops::RangeInclusive;

/// The contents of `Name(a, b)` or `Name(first: a, second: b)`, by field name.
pub(super) struct Fields<'t> {
    owner: &'t str,
    at: usize,
    given: Vec<(&'static str, &'t Node<'t>)>,
}

impl<'t> Fields<'t> {
    pub(super) fn get(&self, name: &str) -> Option<&'t Node<'t>> {
        let (_, node) = self.given.iter().find(|(given, _)| *given == name)?;
        (!matches!(node.kind, Kind::Group("None", _))).then_some(*node)
    }

    pub(super) fn require(&self, name: &str) -> Result<&'t Node<'t>> {
        let missing = || Fault::invalid(self.at, format!("`{}` needs `{name}`", self.owner));
        self.get(name).ok_or_else(missing)
    }

    pub(super) fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(&'t Node<'t>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(read).transpose()
    }

    pub(super) fn number(&self, name: &str, range: RangeInclusive<f32>, or: f32) -> Result<f32> {
        Ok(self.optional(name, |node| node.number(range))?.unwrap_or(or))
    }

    pub(super) fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.optional(name, Node::flag)?.unwrap_or(false))
    }

    pub(super) fn text(&self, name: &str) -> Result<Option<String>> {
        self.optional(name, |node| node.text().map(String::from))
    }

    /// One of `choices`; the first if the field is left out.
    pub(super) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        Ok(self.optional(name, |node| node.choice(name, choices))?.unwrap_or(choices[0].1))
    }

    pub(super) fn list(&self, name: &str) -> Result<&'t [Node<'t>]> {
        Ok(self.optional(name, Node::list)?.unwrap_or_default())
    }

    pub(super) fn map(&self, name: &str) -> Result<Vec<Entry<'t>>> {
        Ok(self.optional(name, Node::map)?.unwrap_or_default())
    }
}

pub(super) struct Entry<'t> {
    pub(super) at: usize,
    pub(super) name: &'t str,
    pub(super) value: &'t Node<'t>,
}

impl<'t> Node<'t> {
    pub(super) fn expected(&self, what: &str) -> Fault {
        let found = match &self.kind {
            Kind::Number(number) => format!("the number {number}"),
            Kind::Bool(value) => format!("`{value}`"),
            Kind::Text(_) => "a string".into(),
            Kind::List(_) => "a list".into(),
            Kind::Map(_) => "a map".into(),
            Kind::Group("", items) => format!("{} values in parentheses", items.len()),
            Kind::Group(name, _) => format!("`{name:.64}`"),
        };
        Fault::mistyped(self.at, format!("expected {what}, found {found}"))
    }

    pub(super) fn group(&self, what: &str) -> Result<(&'t str, &[Item<'t>])> {
        match &self.kind {
            Kind::Group(name, items) => Ok((name, items)),
            _ => Err(self.expected(what)),
        }
    }

    /// The fields of a group that is called `owner` or has no name.
    pub(super) fn fields(&'t self, owner: &'t str, names: &[&'static str]) -> Result<Fields<'t>> {
        let (name, items) = self.group(&format!("`{owner}(..)`"))?;
        if !name.is_empty() && name != owner {
            return Err(Fault::unknown(self.at, "name", name, [owner]));
        }
        let mut given = Vec::new();
        for (position, item) in items.iter().enumerate() {
            if item.label.is_empty() != items[0].label.is_empty() {
                return Err(Fault::syntax(item.at, "name every field here, or none"));
            }
            let name = if item.label.is_empty() {
                let surplus = format!("too many values for `{owner}({})`", names.join(", "));
                names.get(position).ok_or_else(|| Fault::invalid(item.at, surplus))?
            } else {
                names.iter().find(|name| **name == item.label).ok_or_else(|| {
                    let what = format!("`{owner}` field");
                    Fault::unknown(item.at, &what, item.label, names.iter().copied())
                })?
            };
            if given.iter().any(|(other, _)| other == name) {
                return Err(Fault::invalid(item.at, format!("`{name}` is given twice")));
            }
            given.push((*name, &item.value));
        }
        Ok(Fields { owner, at: self.at, given })
    }

    pub(super) fn list(&'t self) -> Result<&'t [Node<'t>]> {
        match &self.kind {
            Kind::List(nodes) if nodes.len() > limits::ENTRIES => {
                Err(Fault::limit(nodes[limits::ENTRIES].at, limits::ENTRIES, "entries in a list"))
            }
            Kind::List(nodes) => Ok(nodes),
            _ => Err(self.expected("a list, `[..]`")),
        }
    }

    pub(super) fn map(&'t self) -> Result<Vec<Entry<'t>>> {
        let Kind::Map(pairs) = &self.kind else {
            return Err(self.expected("a map, `{\"name\": ..}`"));
        };
        let mut entries: Vec<Entry<'t>> = Vec::new();
        for (key, value) in pairs {
            let name = key.name()?;
            if entries.len() == limits::ENTRIES {
                return Err(Fault::limit(key.at, limits::ENTRIES, "entries in a map"));
            }
            if entries.iter().any(|entry| entry.name == name) {
                return Err(Fault::invalid(key.at, format!("`{name}` is declared twice")));
            }
            entries.push(Entry { at: key.at, name, value });
        }
        Ok(entries)
    }

    pub(super) fn text(&self) -> Result<&str> {
        match &self.kind {
            Kind::Text(text) => Ok(&text.value),
            _ => Err(self.expected("a string in double quotes")),
        }
    }

    /// A string that declares a name.
    pub(super) fn name(&self) -> Result<&str> {
        match self.text()? {
            "" => Err(Fault::invalid(self.at, "a name cannot be empty")),
            name if name.len() > limits::NAME => {
                Err(Fault::limit(self.at, limits::NAME, "bytes in a name"))
            }
            name => Ok(name),
        }
    }

    pub(super) fn flag(&self) -> Result<bool> {
        match self.kind {
            Kind::Bool(value) => Ok(value),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    fn double(&self) -> Result<f64> {
        match self.kind {
            Kind::Number(number) => Ok(number),
            _ => Err(self.expected("a number")),
        }
    }

    pub(super) fn number(&self, range: RangeInclusive<f32>) -> Result<f32> {
        let number = self.double()? as f32;
        let wanted = match (range.start(), range.end()) {
            _ if range.contains(&number) => return Ok(number),
            (least, &f32::MAX) => format!("at least {least}"),
            (least, most) => format!("from {least} to {most}"),
        };
        Err(Fault::invalid(self.at, format!("expected a number {wanted}, found {number}")))
    }

    pub(super) fn whole(&self, range: RangeInclusive<i64>) -> Result<i64> {
        let number = self.double()?;
        if number.fract() == 0.0 && range.contains(&(number as i64)) {
            return Ok(number as i64);
        }
        let (least, most) = range.into_inner();
        let message = format!("expected a whole number from {least} to {most}, found {number}");
        Err(Fault::invalid(self.at, message))
    }

    pub(super) fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let names = || choices.iter().map(|choice| choice.0);
        let wanted = format!("one of `{}`", names().collect::<Vec<_>>().join("`, `"));
        let (name, []) = self.group(&wanted)? else { return Err(self.expected(&wanted)) };
        let choice = choices.iter().find(|choice| choice.0 == name);
        choice.map(|choice| choice.1).ok_or_else(|| Fault::unknown(self.at, what, name, names()))
    }

    /// The values of `(a, b, ..)`, if this is such a tuple.
    pub(super) fn tuple(&self) -> Option<Vec<&Node<'t>>> {
        match &self.kind {
            Kind::Group("", items) if items.iter().all(|item| item.label.is_empty()) => {
                Some(items.iter().map(|item| &item.value).collect())
            }
            _ => None,
        }
    }

    pub(super) fn vector(&self) -> Result<DVec3> {
        match self.tuple().as_deref() {
            Some([x, y, z]) => Ok(DVec3::new(x.double()?, y.double()?, z.double()?)),
            _ => Err(self.expected("`(x, y, z)`")),
        }
    }

    /// The constant that declares a parameter or an attribute, and gives it its type.
    pub(super) fn constant(&'t self) -> Result<Value> {
        let float = |node: &Node| node.double().map(|number| number as f32);
        Ok(match (&self.kind, self.tuple().as_deref()) {
            (Kind::Number(number), _) => Value::Float(*number as f32),
            (Kind::Bool(value), _) => Value::Bool(*value),
            (_, Some([x, y])) => Vec2::new(float(x)?, float(y)?).into(),
            (_, Some([x, y, z])) => Vec3::new(float(x)?, float(y)?, float(z)?).into(),
            (_, Some([x, y, z, w])) => Vec4::new(float(x)?, float(y)?, float(z)?, float(w)?).into(),
            (Kind::Group("Int", _), _) => {
                let value = self.fields("Int", &["value"])?.require("value")?;
                Value::Int(value.whole(0..=u32::MAX.into())? as u32)
            }
            (Kind::Group("Position", _), _) => {
                let fields = self.fields("Position", &["x", "y", "z"])?;
                let [x, y, z] = ["x", "y", "z"].map(|axis| fields.require(axis)?.double());
                Value::Position(DVec3::new(x?, y?, z?))
            }
            _ => {
                let wanted = "a number, a tuple, a bool, `Int(n)` or `Position(x, y, z)`";
                return Err(self.expected(wanted));
            }
        })
    }

    pub(super) fn type_name(&self) -> Result<Type> {
        use Type::*;
        let types = [Float, Vec2, Vec3, Vec4, Bool, Int, Position].map(|ty| (ty.name(), ty));
        self.choice("type", &types)
    }
}

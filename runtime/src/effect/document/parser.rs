//! Parses RON into a syntax tree in which every value knows its offset in the file.
//!
//! A serde deserializer keeps no offsets, and drops the name from `Range(1, 2)` wherever a number
//! or a string could stand too. The compiler's messages and inputs need both.

use super::cursor::{Cursor, leading_identifier};
use super::error::Result;
use super::limits;
use super::quoted;
use super::tree::{AstKind, AstNode, Item};

pub(crate) fn parse(text: &str) -> Result<AstNode> {
    let mut parser = RonParser { cursor: Cursor::new(text), values: 0 };
    // An attribute enables a shorthand, or names a type or a schema for an editor. The shorthands
    // that an effect has a use for are always allowed.
    while parser.cursor.eat("#")? {
        parser.cursor.expect("!")?;
        parser.cursor.expect("[")?;
        parser.value(1)?;
        if parser.cursor.eat("=")? {
            parser.value(1)?;
        }
        parser.cursor.expect("]")?;
    }
    let root = parser.value(0)?;
    parser.cursor.expect_end()?;
    Ok(root)
}

struct RonParser<'t> {
    cursor: Cursor<'t>,
    /// How many values have been read.
    values: usize,
}

impl<'t> RonParser<'t> {
    /// The next value, which stands inside `depth` brackets.
    fn value(&mut self, depth: usize) -> Result<AstNode> {
        let at = self.cursor.skip_space()?;
        self.count_value(at)?;
        let kind = if self.cursor.eat("[")? {
            AstKind::List(self.sequence("]", depth, |parser| parser.value(depth + 1))?)
        } else if self.cursor.eat("{")? {
            AstKind::Map(self.sequence("}", depth, |parser| {
                let key = parser.value(depth + 1)?;
                parser.cursor.expect(":")?;
                Ok((key, parser.value(depth + 1)?))
            })?)
        } else if let Some(text) = quoted::text(&mut self.cursor)? {
            AstKind::Text(text)
        } else {
            let number = self.number()?;
            return match number {
                _ if self.cursor.eat("..")? => self.range(at, number, depth),
                Some(number) => Ok(number),
                None => self.group(at, depth),
            };
        };
        Ok(AstNode { at, kind })
    }

    fn count_value(&mut self, at: usize) -> Result<()> {
        self.values += 1;
        limits::check_value_count(self.values, at)
    }

    /// Consumes the next number, if one is next. The tree holds only finite numbers, so `inf` and
    /// `NaN` stay words, which the compiler refuses.
    fn number(&mut self) -> Result<Option<AstNode>> {
        let at = self.cursor.skip_space()?;
        let is_negative = !self.cursor.eat("+")? && self.cursor.eat("-")?;
        let start = self.cursor.skip_space()?;
        let number = match quoted::byte(&mut self.cursor)? {
            Some(byte) => Some(byte.into()),
            None => self.cursor.number()?,
        };
        if let Some(number) = number {
            let kind = AstKind::Number(if is_negative { -number } else { number });
            return Ok(Some(AstNode { at, kind }));
        }
        if let Some(word) = non_finite(self.cursor.identifier()?)
            && !self.cursor.eat("(")?
        {
            return Ok(Some(AstNode::new_group(at, word, Vec::new())));
        }
        self.cursor.at = start;
        if start == at { Ok(None) } else { Err(self.cursor.expected("a value")) }
    }

    /// The rest of a range, after its two points. It gets the name that Rust gives such a range, so
    /// `1..2` is `Range(1, 2)`. A random number is as good with its end as without it.
    fn range(&mut self, at: usize, start: Option<AstNode>, depth: usize) -> Result<AstNode> {
        limits::check_nesting(depth, at)?;
        let is_inclusive = self.cursor.eat("=")?;
        let end = self.number()?;
        let name = match (&start, &end) {
            (_, None) if is_inclusive => return Err(self.cursor.expected("a number")),
            (Some(_), Some(_)) => "Range",
            (Some(_), None) => "RangeFrom",
            (None, Some(_)) => "RangeTo",
            (None, None) => "RangeFull",
        };
        let items = start.into_iter().chain(end).map(|value| {
            self.count_value(value.at)?;
            Ok(Item { at: value.at, label: String::new(), value })
        });
        Ok(AstNode::new_group(at, name, items.collect::<Result<_>>()?))
    }

    /// Consumes the next identifier, plain or raw. It is empty if something else is next. A raw one
    /// keeps its `r#` only if it needs that.
    fn identifier(&mut self) -> Result<&'t str> {
        self.cursor.skip_space()?;
        let rest = self.cursor.rest();
        let Some(raw) = rest.strip_prefix("r#") else { return self.cursor.identifier() };
        let end = raw.find(|c| !unicode_ident::is_xid_continue(c) && !matches!(c, '.' | '+' | '-'));
        let name = &raw[..end.unwrap_or(raw.len())];
        if name.is_empty() {
            return Ok("");
        }
        self.cursor.at += 2 + name.len();
        let is_plain = leading_identifier(name) == name && !is_keyword(name);
        Ok(if is_plain { name } else { &rest[..2 + name.len()] })
    }

    fn group(&mut self, at: usize, depth: usize) -> Result<AstNode> {
        let name = self.identifier()?;
        if name.is_empty() && !self.cursor.rest().starts_with('(') {
            return Err(self.cursor.expected("a value"));
        }
        if let Ok(value) = name.parse() {
            return Ok(AstNode { at, kind: AstKind::Bool(value) });
        }
        let mut items = Vec::new();
        if self.cursor.eat("(")? {
            items = self.sequence(")", depth, |parser| parser.item(depth + 1))?;
        }
        Ok(AstNode::new_group(at, name, items))
    }

    fn item(&mut self, depth: usize) -> Result<Item> {
        let at = self.cursor.skip_space()?;
        let mut label = self.identifier()?;
        if label.is_empty() || !self.cursor.eat(":")? {
            (label, self.cursor.at) = ("", at);
        }
        Ok(Item { at, label: label.into(), value: self.value(depth)? })
    }

    /// The elements up to `close`, separated by commas. The opening bracket has been consumed.
    fn sequence<T>(
        &mut self,
        close: &str,
        depth: usize,
        mut element: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        limits::check_nesting(depth, self.cursor.at - 1)?;
        let mut elements = Vec::new();
        while !self.cursor.eat(close)? {
            elements.push(element(self)?);
            if !self.cursor.eat(",")? && !self.cursor.rest().starts_with(close) {
                return Err(self.cursor.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(elements)
    }
}

/// `inf` or `NaN`, if the word is one of those with or without a suffix.
fn non_finite(word: &str) -> Option<&str> {
    match word.split_at_checked(3)? {
        (number @ ("inf" | "NaN"), "" | "f32" | "f64") => Some(number),
        _ => None,
    }
}

/// Whether a word means something of its own in RON.
fn is_keyword(word: &str) -> bool {
    matches!(word, "true" | "false" | "Some" | "None") || non_finite(word).is_some()
}

//! Parses RON into a syntax tree in which every value knows its offset in the file.
//!
//! A serde deserializer keeps no offsets, and drops the name from `Range(1, 2)` wherever a number
//! or a string could stand too. The compiler's messages and inputs need both.

use super::cursor::{Cursor, leading_identifier};
use super::error::{Diagnostic, Result};
use super::limits;
use super::tree::{AstKind, AstNode, Item, Text};

pub(crate) fn parse(text: &str) -> Result<AstNode> {
    let mut parser = RonParser { cursor: Cursor::new(text), values: 0 };
    // RON's extension attributes only allow shorthands that are always allowed here.
    while parser.cursor.eat("#![")? {
        parser.value(1)?;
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
        self.values += 1;
        limits::check_value_count(self.values, at)?;
        let rest = self.cursor.rest();
        let kind = if self.cursor.eat("[")? {
            AstKind::List(self.sequence("]", depth, |parser| parser.value(depth + 1))?)
        } else if self.cursor.eat("{")? {
            AstKind::Map(self.sequence("}", depth, |parser| {
                let key = parser.value(depth + 1)?;
                parser.cursor.expect(":")?;
                Ok((key, parser.value(depth + 1)?))
            })?)
        } else if rest.starts_with('"') {
            AstKind::Text(self.text()?)
        } else if rest.starts_with("r\"") || rest.starts_with("r#") {
            AstKind::Text(self.raw_text()?)
        } else if rest.starts_with('(') || !leading_identifier(rest).is_empty() {
            return self.group(at, depth);
        } else {
            let negative = !self.cursor.eat("+")? && self.cursor.eat("-")?;
            let number = self.cursor.number()?.ok_or_else(|| self.cursor.expected("a value"))?;
            AstKind::Number(if negative { -number } else { number })
        };
        Ok(AstNode { at, kind })
    }

    fn group(&mut self, at: usize, depth: usize) -> Result<AstNode> {
        let name = self.cursor.identifier()?;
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
        let mut label = self.cursor.identifier()?;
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

    fn text(&mut self) -> Result<Text> {
        let cursor = &mut self.cursor;
        let start = cursor.at;
        cursor.at += 1;
        let (mut value, mut offsets) = (String::new(), Vec::new());
        loop {
            offsets.push((value.len(), cursor.at));
            let rest = cursor.rest();
            let plain = rest.find(['"', '\\']).ok_or_else(|| unclosed_text(start))?;
            value.push_str(&rest[..plain]);
            cursor.at += plain + 1;
            if rest[plain..].starts_with('"') {
                return Ok(Text { value, offsets });
            }
            let (character, length) = unescape(cursor.rest()).ok_or_else(|| {
                Diagnostic::syntax(cursor.at - 1, r"unknown escape; write a backslash as `\\`")
            })?;
            value.push(character);
            cursor.at += length;
        }
    }

    fn raw_text(&mut self) -> Result<Text> {
        let (start, rest) = (self.cursor.at, &self.cursor.rest()[1..]);
        let quoted = rest.trim_start_matches('#');
        let close = format!("\"{}", &rest[..rest.len() - quoted.len()]);
        let split = quoted.strip_prefix('"').and_then(|inside| inside.split_once(&close));
        let (value, _) = split.ok_or_else(|| unclosed_text(start))?;
        let inside = start + 1 + close.len();
        self.cursor.at = inside + value.len() + close.len();
        Ok(Text { value: value.into(), offsets: vec![(0, inside)] })
    }
}

fn unclosed_text(at: usize) -> Diagnostic {
    Diagnostic::syntax(at, "this string is never closed")
}

/// The character that an escape stands for, and the escape's length after its backslash.
fn unescape(escape: &str) -> Option<(char, usize)> {
    let character = match escape.chars().next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        same @ ('"' | '\'' | '\\') => same,
        _ => {
            let (hex, _) = escape.strip_prefix("u{")?.split_once('}')?;
            return Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, hex.len() + 3));
        }
    };
    Some((character, 1))
}

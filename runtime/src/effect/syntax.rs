//! Reads RON into a tree in which every value knows its place in the file.
//!
//! A serde deserializer keeps no places, and drops the name from `Range(1, 2)` wherever a number
//! or a string could stand too. The compiler's messages and inputs need both.

use super::error::{Fault, Result};
use super::limits;
use std::borrow::Cow;

#[derive(Debug)]
pub(super) struct Node<'t> {
    pub(super) at: usize,
    pub(super) kind: Kind<'t>,
}

#[derive(Debug)]
pub(super) enum Kind<'t> {
    Number(f64),
    Bool(bool),
    Text(Text<'t>),
    List(Vec<Node<'t>>),
    Map(Vec<(Node<'t>, Node<'t>)>),
    /// `Name`, `Name(..)` or, with an empty name, `(..)`.
    Group(&'t str, Vec<Item<'t>>),
}

/// A value between parentheses. Its label is empty if it is positional.
#[derive(Debug)]
pub(super) struct Item<'t> {
    pub(super) at: usize,
    pub(super) label: &'t str,
    pub(super) value: Node<'t>,
}

#[derive(Debug)]
pub(super) struct Text<'t> {
    pub(super) value: Cow<'t, str>,
    /// Offsets in `value` and in the file that correspond: at the start and after each escape.
    anchors: Vec<(usize, usize)>,
}

impl Text<'_> {
    /// Where byte `offset` of the value stands in the file.
    pub(super) fn place(&self, offset: usize) -> usize {
        let (inside, outside) = self.anchors[self.anchors.partition_point(|a| a.0 <= offset) - 1];
        outside + offset - inside
    }
}

pub(super) fn parse(text: &str) -> Result<Node<'_>> {
    let mut reader = Reader { cursor: Cursor::new(text), values: 0 };
    // RON's extension attributes only allow shorthands that are always allowed here.
    while reader.cursor.eat("#![")? {
        reader.value(1)?;
        reader.cursor.expect("]")?;
    }
    let root = reader.value(0)?;
    reader.cursor.expect_end()?;
    Ok(root)
}

/// The identifier that `text` starts with, in any script. It is empty if there is none.
pub(super) fn leading_word(text: &str) -> &str {
    if !text.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
        return "";
    }
    &text[..text.find(|c| !unicode_ident::is_xid_continue(c)).unwrap_or(text.len())]
}

/// The words, numbers, punctuation and comments that files and expressions have in common.
pub(super) struct Cursor<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, at: 0 }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Passes spaces and comments, and returns the offset of what follows.
    pub(super) fn place(&mut self) -> Result<usize> {
        loop {
            let rest = self.rest().trim_start_matches(|c: char| {
                c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200e}' | '\u{200f}')
            });
            self.at = self.text.len() - rest.len();
            if rest.starts_with("//") {
                self.at += rest.find(['\n', '\r']).unwrap_or(rest.len());
            } else if rest.starts_with("/*") {
                self.pass_block_comment()?;
            } else {
                return Ok(self.at);
            }
        }
    }

    fn pass_block_comment(&mut self) -> Result<()> {
        let (mut at, mut depth) = (self.at + 2, 1);
        while depth > 0 {
            match self.text.as_bytes().get(at..at + 2) {
                Some(b"/*") => (at, depth) = (at + 2, depth + 1),
                Some(b"*/") => (at, depth) = (at + 2, depth - 1),
                Some(_) => at += 1,
                None => return Err(Fault::syntax(self.at, "this comment is never closed")),
            }
        }
        self.at = at;
        Ok(())
    }

    pub(super) fn eat(&mut self, token: &str) -> Result<bool> {
        self.place()?;
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        Ok(found)
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token)? { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(super) fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.place()? == self.text.len())
    }

    pub(super) fn expect_end(&mut self) -> Result<()> {
        if self.is_at_end()? { Ok(()) } else { Err(self.expected("the end")) }
    }

    pub(super) fn expected(&self, what: &str) -> Fault {
        let found = match self.rest().chars().next() {
            Some(c) if c.is_ascii_graphic() => format!("`{c}`"),
            Some(c) => format!("`{}` (U+{:04X})", c.escape_debug(), c as u32),
            None => "the end".into(),
        };
        Fault::syntax(self.at, format!("expected {what}, found {found}"))
    }

    /// The next identifier, or nothing if something else is next.
    pub(super) fn word(&mut self) -> Result<&'t str> {
        self.place()?;
        let word = leading_word(self.rest());
        self.at += word.len();
        Ok(word)
    }

    /// The next number, if one without a sign is next.
    pub(super) fn number(&mut self) -> Result<Option<f64>> {
        let start = self.place()?;
        let bytes = self.rest().as_bytes();
        if !matches!(bytes, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
            return Ok(None);
        }
        let belongs = |at: usize| match bytes[at] {
            b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
        };
        self.at += (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len());
        let digits = self.text[start..self.at].replace('_', "");
        let number = match digits.strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok().map(f64::from),
            None => digits.parse().ok(),
        };
        match number {
            Some(number) if (number as f32).is_finite() => Ok(Some(number)),
            Some(_) => Err(Fault::invalid(start, "this number is too large")),
            None => Err(Fault::syntax(start, format!("`{digits:.40}` is not a number"))),
        }
    }
}

struct Reader<'t> {
    cursor: Cursor<'t>,
    values: usize,
}

impl<'t> Reader<'t> {
    fn value(&mut self, depth: usize) -> Result<Node<'t>> {
        let at = self.cursor.place()?;
        self.values += 1;
        if self.values > limits::VALUES {
            return Err(Fault::limit(at, limits::VALUES, "values in one file"));
        }
        let rest = self.cursor.rest();
        let kind = if self.cursor.eat("[")? {
            Kind::List(self.sequence("]", depth, |reader| reader.value(depth + 1))?)
        } else if self.cursor.eat("{")? {
            Kind::Map(self.sequence("}", depth, |reader| {
                let key = reader.value(depth + 1)?;
                reader.cursor.expect(":")?;
                Ok((key, reader.value(depth + 1)?))
            })?)
        } else if rest.starts_with('"') {
            Kind::Text(self.text()?)
        } else if rest.starts_with("r\"") || rest.starts_with("r#") {
            Kind::Text(self.raw_text()?)
        } else if rest.starts_with('(') || !leading_word(rest).is_empty() {
            return self.group(at, depth);
        } else {
            let negative = !self.cursor.eat("+")? && self.cursor.eat("-")?;
            let number = self.cursor.number()?.ok_or_else(|| self.cursor.expected("a value"))?;
            Kind::Number(if negative { -number } else { number })
        };
        Ok(Node { at, kind })
    }

    fn group(&mut self, at: usize, depth: usize) -> Result<Node<'t>> {
        let name = self.cursor.word()?;
        if let Ok(value) = name.parse() {
            return Ok(Node { at, kind: Kind::Bool(value) });
        }
        let mut items = Vec::new();
        if self.cursor.eat("(")? {
            items = self.sequence(")", depth, |reader| reader.item(depth + 1))?;
        }
        if name == "Some" && items.len() == 1 {
            return Ok(items.remove(0).value);
        }
        Ok(Node { at, kind: Kind::Group(name, items) })
    }

    fn item(&mut self, depth: usize) -> Result<Item<'t>> {
        let at = self.cursor.place()?;
        let mut label = self.cursor.word()?;
        if label.is_empty() || !self.cursor.eat(":")? {
            (label, self.cursor.at) = ("", at);
        }
        Ok(Item { at, label, value: self.value(depth)? })
    }

    fn sequence<T>(
        &mut self,
        close: &str,
        depth: usize,
        mut element: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if depth >= limits::NESTING {
            return Err(Fault::limit(self.cursor.at - 1, limits::NESTING, "levels of nesting"));
        }
        let mut elements = Vec::new();
        while !self.cursor.eat(close)? {
            elements.push(element(self)?);
            if !self.cursor.eat(",")? && !self.cursor.rest().starts_with(close) {
                return Err(self.cursor.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(elements)
    }

    fn text(&mut self) -> Result<Text<'t>> {
        let cursor = &mut self.cursor;
        let start = cursor.at;
        cursor.at += 1;
        let (mut value, mut anchors) = (String::new(), Vec::new());
        loop {
            anchors.push((value.len(), cursor.at));
            let rest = cursor.rest();
            let plain = rest.find(['"', '\\']).ok_or_else(|| unclosed_text(start))?;
            value.push_str(&rest[..plain]);
            cursor.at += plain + 1;
            if rest[plain..].starts_with('"') {
                return Ok(Text { value: value.into(), anchors });
            }
            let (character, length) = unescape(cursor.rest()).ok_or_else(|| {
                Fault::syntax(cursor.at - 1, r"unknown escape; write a backslash as `\\`")
            })?;
            value.push(character);
            cursor.at += length;
        }
    }

    fn raw_text(&mut self) -> Result<Text<'t>> {
        let (start, rest) = (self.cursor.at, &self.cursor.rest()[1..]);
        let quoted = rest.trim_start_matches('#');
        let close = format!("\"{}", &rest[..rest.len() - quoted.len()]);
        let split = quoted.strip_prefix('"').and_then(|inside| inside.split_once(&close));
        let (value, _) = split.ok_or_else(|| unclosed_text(start))?;
        let inside = start + 1 + close.len();
        self.cursor.at = inside + value.len() + close.len();
        Ok(Text { value: value.into(), anchors: vec![(0, inside)] })
    }
}

fn unclosed_text(at: usize) -> Fault {
    Fault::syntax(at, "this string is never closed")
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

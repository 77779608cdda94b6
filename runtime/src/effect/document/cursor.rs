//! The tokens that effect files and expressions have in common: identifiers, numbers, punctuation
//! and comments.

use super::error::{Diagnostic, Result};

/// The identifier that `text` starts with, in any script. It is empty if there is none.
pub(crate) fn leading_identifier(text: &str) -> &str {
    if !text.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
        return "";
    }
    &text[..text.find(|c| !unicode_ident::is_xid_continue(c)).unwrap_or(text.len())]
}

/// A position in a text. Each method that reads first skips spaces and comments.
pub(crate) struct Cursor<'t> {
    text: &'t str,
    /// The byte offset of the next character.
    pub(super) at: usize,
}

impl<'t> Cursor<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Self { text, at: 0 }
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Skips spaces and comments, and returns the offset of what follows.
    #[inline]
    pub(crate) fn skip_space(&mut self) -> Result<usize> {
        match self.text.as_bytes().get(self.at) {
            Some(&byte) if byte.is_ascii_graphic() && byte != b'/' => Ok(self.at),
            _ => self.skip_any_space(),
        }
    }

    fn skip_any_space(&mut self) -> Result<usize> {
        loop {
            let rest = self.rest().trim_start_matches(|c: char| {
                c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200e}' | '\u{200f}')
            });
            self.at = self.text.len() - rest.len();
            if rest.starts_with("//") {
                self.at += rest.find(['\n', '\r']).unwrap_or(rest.len());
            } else if rest.starts_with("/*") {
                self.skip_block_comment()?;
            } else {
                return Ok(self.at);
            }
        }
    }

    fn skip_block_comment(&mut self) -> Result<()> {
        let (mut at, mut depth) = (self.at + 2, 1);
        while depth > 0 {
            match self.text.as_bytes().get(at..at + 2) {
                Some(b"/*") => (at, depth) = (at + 2, depth + 1),
                Some(b"*/") => (at, depth) = (at + 2, depth - 1),
                Some(_) => at += 1,
                None => return Err(Diagnostic::syntax(self.at, "this comment is never closed")),
            }
        }
        self.at = at;
        Ok(())
    }

    /// Consumes `token` if it is next, and says whether it was.
    #[inline]
    pub(crate) fn eat(&mut self, token: &str) -> Result<bool> {
        let at = self.skip_space()?;
        let found = self.text.as_bytes().get(at) == token.as_bytes().first()
            && self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        Ok(found)
    }

    pub(crate) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token)? { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(crate) fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.skip_space()? == self.text.len())
    }

    pub(crate) fn expect_end(&mut self) -> Result<()> {
        if self.is_at_end()? { Ok(()) } else { Err(self.expected("the end")) }
    }

    pub(crate) fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.rest().chars().next() {
            Some(c) if c.is_ascii_graphic() => format!("`{c}`"),
            Some(c) => format!("`{}` (U+{:04X})", c.escape_debug(), c as u32),
            None => "the end".into(),
        };
        Diagnostic::syntax(self.at, format!("expected {what}, found {found}"))
    }

    /// Consumes the next identifier. It is empty if something else is next.
    pub(crate) fn identifier(&mut self) -> Result<&'t str> {
        self.skip_space()?;
        let name = leading_identifier(self.rest());
        self.at += name.len();
        Ok(name)
    }

    /// Consumes the next number, if one without a sign is next.
    pub(crate) fn number(&mut self) -> Result<Option<f64>> {
        let start = self.skip_space()?;
        let bytes = self.rest().as_bytes();
        if !matches!(bytes, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
            return Ok(None);
        }
        let is_hexadecimal = bytes.starts_with(b"0x");
        let belongs = |at: usize| match bytes[at] {
            b'+' | b'-' => !is_hexadecimal && matches!(bytes[at - 1], b'e' | b'E'),
            // Two points start a range.
            b'.' => bytes.get(at + 1) != Some(&b'.'),
            byte => byte.is_ascii_alphanumeric() || byte == b'_',
        };
        self.at += (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len());
        let digits = self.text[start..self.at].replace('_', "");
        match value_of(&digits) {
            Some(number) if (number as f32).is_finite() => Ok(Some(number)),
            Some(_) => Err(Diagnostic::invalid(start, "this number is too large")),
            None => Err(Diagnostic::syntax(start, format!("`{digits:.40}` is not a number"))),
        }
    }
}

/// The value of a number as Rust spells it, with no sign and no underscores. An integer's suffix
/// says nothing, since each field has a range of its own.
fn value_of(literal: &str) -> Option<f64> {
    let integer = match literal.split_once(['i', 'u']) {
        Some((digits, "8" | "16" | "32" | "64" | "128")) => Some(digits),
        _ => None,
    };
    let digits = integer.unwrap_or(literal);
    let radix = match digits.as_bytes() {
        [b'0', b'b', ..] => 2,
        [b'0', b'o', ..] => 8,
        [b'0', b'x', ..] => 16,
        _ if integer.is_some() => return digits.parse::<u128>().ok().map(|it| it as f64),
        _ => {
            return match digits.strip_suffix("f32") {
                Some(single) => single.parse::<f32>().ok().map(f64::from),
                None => digits.strip_suffix("f64").unwrap_or(digits).parse().ok(),
            };
        }
    };
    u128::from_str_radix(&digits[2..], radix).ok().map(|it| it as f64)
}

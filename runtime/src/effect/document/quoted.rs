//! What RON writes between quotes: strings, raw strings, byte strings, characters and bytes.

use super::cursor::Cursor;
use super::error::{Diagnostic, Result};
use super::tree::Text;

/// Consumes a string of any kind or a character, if the cursor stands at one. All of them are text.
pub(super) fn text(cursor: &mut Cursor) -> Result<Option<Text>> {
    let (start, rest) = (cursor.at, cursor.rest());
    let unprefixed = rest.strip_prefix('b').unwrap_or(rest);
    let opening = start + rest.len() - unprefixed.len();
    let (bytes, offsets) = if rest.starts_with('\'') {
        in_single_quotes(cursor, opening)?
    } else if unprefixed.starts_with('"') {
        in_double_quotes(cursor, opening)?
    } else {
        return raw(cursor, opening);
    };
    match String::from_utf8(bytes) {
        Ok(value) => Ok(Some(Text { value, offsets })),
        Err(_) => Err(Diagnostic::invalid(start, "the bytes of this string are not UTF-8")),
    }
}

/// Consumes a byte such as `b'a'`, if the cursor stands at one.
pub(super) fn byte(cursor: &mut Cursor) -> Result<Option<u8>> {
    let start = cursor.at;
    if !cursor.rest().starts_with("b'") {
        return Ok(None);
    }
    match in_single_quotes(cursor, start + 1)?.0[..] {
        [byte] => Ok(Some(byte)),
        _ => Err(Diagnostic::syntax(start, "this is more than one byte")),
    }
}

/// What stands between two quotes with its escapes resolved, and the offsets for a [`Text`].
type Unescaped = (Vec<u8>, Vec<(usize, usize)>);

fn in_single_quotes(cursor: &mut Cursor, opening: usize) -> Result<Unescaped> {
    let (start, mut bytes) = (cursor.at, Vec::new());
    cursor.at = opening + 1;
    match cursor.rest().chars().next() {
        Some('\\') => unescape(cursor, &mut bytes)?,
        Some(character) => {
            push(character, &mut bytes);
            cursor.at += bytes.len();
        }
        None => {}
    }
    if !cursor.rest().starts_with('\'') {
        return Err(Diagnostic::syntax(start, "single quotes hold one character")
            .with_hint("write a string in double quotes"));
    }
    cursor.at += 1;
    Ok((bytes, vec![(0, opening + 1)]))
}

fn in_double_quotes(cursor: &mut Cursor, opening: usize) -> Result<Unescaped> {
    let (start, mut bytes, mut offsets) = (cursor.at, Vec::new(), Vec::new());
    cursor.at = opening + 1;
    loop {
        offsets.push((bytes.len(), cursor.at));
        let rest = cursor.rest();
        let plain = rest.find(['"', '\\']).ok_or_else(|| unclosed(start))?;
        bytes.extend(&rest.as_bytes()[..plain]);
        cursor.at += plain;
        if rest[plain..].starts_with('"') {
            cursor.at += 1;
            return Ok((bytes, offsets));
        }
        unescape(cursor, &mut bytes)?;
    }
}

/// Consumes a raw string, if one has its `r` at `opening`.
fn raw(cursor: &mut Cursor, opening: usize) -> Result<Option<Text>> {
    let Some(rest) = cursor.rest()[opening - cursor.at..].strip_prefix('r') else {
        return Ok(None);
    };
    let quoted = rest.trim_start_matches('#');
    let Some(contents) = quoted.strip_prefix('"') else { return Ok(None) };
    let close = format!("\"{}", &rest[..rest.len() - quoted.len()]);
    let (value, _) = contents.split_once(&close).ok_or_else(|| unclosed(cursor.at))?;
    let inside = opening + 1 + close.len();
    cursor.at = inside + value.len() + close.len();
    Ok(Some(Text { value: value.into(), offsets: vec![(0, inside)] }))
}

fn unclosed(at: usize) -> Diagnostic {
    Diagnostic::syntax(at, "this string is never closed")
}

fn push(character: char, bytes: &mut Vec<u8>) {
    bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Consumes the escape whose backslash the cursor stands at, and appends what it stands for.
fn unescape(cursor: &mut Cursor, bytes: &mut Vec<u8>) -> Result<()> {
    let length = append_escape(&cursor.rest()[1..], bytes).ok_or_else(|| {
        Diagnostic::syntax(cursor.at, r"unknown escape; write a backslash as `\\`")
    })?;
    cursor.at += 1 + length;
    Ok(())
}

/// Returns the escape's length after its backslash.
fn append_escape(escape: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let (character, length) = match escape.chars().next()? {
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        '0' => ('\0', 1),
        same @ ('"' | '\'' | '\\') => (same, 1),
        'u' => {
            let (hex, _) = escape.strip_prefix("u{")?.split_once('}')?;
            (char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, hex.len() + 3)
        }
        'x' => {
            bytes.push(u8::from_str_radix(escape.get(1..3)?, 16).ok()?);
            return Some(3);
        }
        // The string goes on after the next line's indentation.
        '\n' | '\r' => {
            return Some(escape.len() - escape.trim_start_matches([' ', '\t', '\n', '\r']).len());
        }
        _ => return None,
    };
    push(character, bytes);
    Some(length)
}

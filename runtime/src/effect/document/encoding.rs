//! Turns the bytes of a file into text, in whichever Unicode encoding its editor saved it.

use super::error::{Diagnostic, LoadError, LoadErrorKind};
use super::limits;
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

/// The file's bytes, or enough of them to show that it is too large.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, LoadError> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path);
    match file.and_then(|file| file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(_) => Ok(bytes),
        Err(error) => {
            let (kind, message) = (LoadErrorKind::Io, error.to_string());
            Err(LoadError {
                file: None,
                line: 0,
                column: 0,
                kind,
                message,
                hint: kind.hint().into(),
            })
        }
    }
}

pub(crate) fn check_size(bytes: usize) -> Result<(), LoadError> {
    match bytes {
        ..=limits::FILE_BYTES => Ok(()),
        _ => Err(Diagnostic::limit(0, limits::FILE_BYTES >> 20, "MiB in one file").locate("")),
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, LoadError> {
    check_size(bytes.len())?;
    let not_unicode = |good: &str| {
        let good = good.trim_start_matches('\u{feff}');
        Diagnostic::syntax(good.len(), "this is not Unicode text; save the file as UTF-8")
            .locate(good)
    };
    // An effect starts with a byte-order mark or with ASCII, so its first two bytes give the
    // encoding.
    let unit = match bytes {
        [0xff, 0xfe, ..] | [1..0x80, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..0x80, ..] => u16::from_be_bytes,
        _ => {
            let Some(chunk) = bytes.utf8_chunks().next() else { return Ok("".into()) };
            let is_whole = chunk.invalid().is_empty();
            return if is_whole {
                Ok(chunk.valid().into())
            } else {
                Err(not_unicode(chunk.valid()))
            };
        }
    };
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| not_unicode(&text))?);
    }
    if odd.is_empty() { Ok(text.into()) } else { Err(not_unicode(&text)) }
}

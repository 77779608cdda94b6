//! Finds the JSON and the binary chunk in a file.

use std::io::Read;

use anyhow::{Context, Result, ensure};

use super::storage::Span;

const HEADER_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;

/// The JSON, and the binary chunk if there is one. A file that is not GLB is all JSON.
pub(super) fn split(file: &Span) -> Result<(Span, Option<Span>)> {
    let (mut reader, len) = (file.reader()?, file.len() as u64);
    if !reader.fill_buf()?.starts_with(b"glTF") {
        return Ok((file.clone(), None));
    }
    let [_, version, length] = words(&mut reader).context("the GLB header is truncated")?;
    let [version, length] = [version, length].map(u32::from_le_bytes);
    ensure!(version == 2, "it is GLB {version}, and only 2 is supported");
    ensure!(u64::from(length) <= len, "the file is truncated: it has {len} of {length} bytes");

    // Some exporters give too small a length, so the chunks are followed to the file's real end.
    // Those of other kinds belong to extensions.
    let (mut json, mut start) = (None, HEADER_BYTES + CHUNK_HEADER_BYTES);
    while let Some([size, kind]) = words(&mut reader) {
        let size = u32::from_le_bytes(size);
        let chunk = file.part(start, size.into());
        match (&kind, &json) {
            (b"JSON", None) => json = Some(chunk.context("its JSON chunk is truncated")?),
            // The buffer says how much of the chunk it needs.
            (b"BIN\0", Some(json)) => {
                return Ok((
                    json.clone(),
                    chunk.or_else(|| file.part(start, len.checked_sub(start)?)),
                ));
            }
            _ if chunk.is_none() => break,
            _ => {}
        }
        reader.seek_relative(size.into())?;
        start += u64::from(size) + CHUNK_HEADER_BYTES;
    }
    Ok((json.context("not a valid GLB file: it has no JSON chunk")?, None))
}

fn words<const N: usize>(reader: &mut impl Read) -> Option<[[u8; 4]; N]> {
    let mut words = [[0; 4]; N];
    reader.read_exact(words.as_flattened_mut()).ok().map(|()| words)
}

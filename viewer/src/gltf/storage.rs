//! Where a model's bytes lie: in files, or in data URIs.
//!
//! A file is known by its real path, so it is read once under any number of names. It is not read
//! until its bytes are asked for, so a model can be refused before that.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::File;
use std::hash::{Hash, Hasher};
use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use percent_encoding::percent_decode_str;

use crate::watch::Watch;

/// One file, or the contents of one data URI.
struct Source {
    /// Tells it from the model's other sources.
    id: usize,
    /// A data URI has none, and has its `bytes` from the start.
    path: Option<PathBuf>,
    /// How many of a file's bytes are to be held in `bytes`.
    kept: Cell<usize>,
    bytes: OnceCell<Vec<u8>>,
}

/// A range of a source's bytes. Two spans are equal if they lie in the same place.
#[derive(Clone)]
pub(super) struct Span {
    source: Rc<Source>,
    range: Range<usize>,
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.place() == other.place()
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.place().hash(state);
    }
}

pub(super) trait Reader: BufRead + Seek {}
impl<T: BufRead + Seek> Reader for T {}

impl Span {
    /// The id of its source, and its range in that.
    pub(super) fn place(&self) -> (usize, Range<usize>) {
        (self.source.id, self.range.clone())
    }

    pub(super) fn len(&self) -> usize {
        self.range.len()
    }

    /// So many of its bytes from an offset on, if it has them.
    pub(super) fn part(&self, offset: u64, len: u64) -> Option<Self> {
        let start = self.range.start.checked_add(offset.try_into().ok()?)?;
        let end = start.checked_add(len.try_into().ok()?).filter(|&end| end <= self.range.end)?;
        Some(Self { source: self.source.clone(), range: start..end })
    }

    /// Announces that [`bytes`](Self::bytes) may be called on it or on its parts. All such calls come
    /// before the first of those.
    pub(super) fn keep(&self) {
        self.source.kept.update(|kept| kept.max(self.range.end));
    }

    /// The first call reads what is to be kept of the source.
    pub(super) fn bytes(&self) -> Result<&[u8]> {
        let Source { kept, bytes, .. } = &*self.source;
        if bytes.get().is_none() {
            _ = bytes.set(Self { source: self.source.clone(), range: 0..kept.get() }.to_vec()?);
        }
        Ok(&bytes.get().expect("it was set above")[self.range.clone()])
    }

    /// Reads it, and keeps nothing.
    pub(super) fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.len())?;
        self.reader()?.read_to_end(&mut bytes)?;
        ensure!(bytes.len() == self.len(), "a file was truncated while it was being read");
        Ok(bytes)
    }

    pub(super) fn reader(&self) -> Result<Box<dyn Reader + '_>> {
        let Some(path) = &self.source.path else { return Ok(Box::new(Cursor::new(self.bytes()?))) };
        let mut file = File::open(path).with_context(|| cannot_read(path))?;
        file.seek(SeekFrom::Start(self.range.start as u64))?;
        Ok(Box::new(BufReader::new(file.take(self.len() as u64))))
    }
}

/// The sources of one model.
pub(super) struct Storage {
    /// Where relative paths start.
    folder: PathBuf,
    watch: Watch,
    /// By their real paths.
    files: RefCell<HashMap<PathBuf, Span>>,
    count: Cell<usize>,
}

impl Storage {
    pub(super) fn beside(model: &Path, watch: &Watch) -> Self {
        let folder = model.parent().unwrap_or(Path::new("")).into();
        Self { folder, watch: watch.clone(), files: RefCell::default(), count: Cell::new(0) }
    }

    /// All of a file, but not of a device or a pipe, which might never end.
    pub(super) fn file(&self, path: &Path) -> Result<Span> {
        self.watch.add(path);
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a regular file");
        let len = metadata.len().try_into()?;
        // Not every file system can give a real path.
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let add = || self.add(Some(path.into()), OnceCell::new(), len);
        Ok(self.files.borrow_mut().entry(real).or_insert_with(add).clone())
    }

    /// All of a data URI, or of a file beside the model.
    pub(super) fn resolve(&self, uri: &str) -> Result<Span> {
        let unescaped = Vec::from_iter(percent_decode_str(uri));
        if is_data(&unescaped) {
            let bytes = decode_data(&unescaped).context("its data URI is broken")?;
            let len = bytes.len();
            return Ok(self.add(None, bytes.into(), len));
        }
        ensure!(!uri.contains("://"), "{uri} is neither a relative path nor a data URI");
        // Some exporters write Windows' separators, or do not escape a percent sign.
        let [path, literal] = [&*String::from_utf8_lossy(&unescaped), uri]
            .map(|name| self.folder.join(name.replace('\\', "/")));
        let file = self.file(&path).or_else(|error| self.file(&literal).map_err(|_| error));
        file.with_context(|| cannot_read(&path))
    }

    fn add(&self, path: Option<PathBuf>, bytes: OnceCell<Vec<u8>>, len: usize) -> Span {
        let id = self.count.replace(self.count.get() + 1);
        Span { source: Rc::new(Source { id, path, kept: Cell::new(0), bytes }), range: 0..len }
    }
}

/// What messages call the target of a URI.
pub(super) fn name_of(uri: Option<&str>) -> &str {
    uri.filter(|uri| !is_data(uri.as_bytes())).unwrap_or("embedded")
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn is_data(uri: &[u8]) -> bool {
    uri.first_chunk::<5>().is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"data:"))
}

/// As in a browser, base64 may be broken into lines, and may lack its padding.
fn decode_data(uri: &[u8]) -> Result<Vec<u8>> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        NO_PAD.with_decode_allow_trailing_bits(true),
    );
    let comma = uri.iter().position(|&byte| byte == b',').context("it has no comma")?;
    let (media_type, data) = (&uri[..comma], &uri[comma + 1..]);
    if !media_type.to_ascii_lowercase().ends_with(b"base64") {
        return Ok(data.into());
    }
    let encoded: String = str::from_utf8(data)?.split_whitespace().collect();
    Ok(BASE64.decode(encoded.trim_end_matches('='))?)
}

//! A parsed file, and checked ways to follow its indices.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};

use super::instancing::Instancing;
use super::lights::Lights;
use super::storage::{self, Span, Storage};
use super::{Warnings, container, extensions, syntax};
use crate::watch::Watch;

pub(super) struct Document {
    pub(super) root: json::Root,
    pub(super) instancing: Instancing,
    pub(super) lights: Lights,
    pub(super) path: PathBuf,
    pub(super) storage: Storage,
    /// A buffer that cannot be found does no harm until it is needed. It may be an extension's.
    buffers: Vec<Result<Span>>,
}

/// The item that an index names. `kind` is what such items are called.
pub(super) fn item<'a, T, I>(items: &'a [T], index: Index<I>, kind: &str) -> Result<&'a T> {
    let (index, count) = (index.value(), items.len());
    items
        .get(index)
        .with_context(|| format!("{kind} index {index} is out of range: the file has {count}"))
}

/// The value of a field that must be one of a few.
pub(super) fn known<T: Copy>(value: &Checked<T>, field: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => bail!("`{field}` has a value that glTF does not define"),
    }
}

/// The same for a field that only changes a look, which can go without.
pub(super) fn known_or<T: Copy>(
    value: &Checked<T>,
    field: &str,
    default: T,
    warnings: &mut Warnings,
) -> T {
    known(value, field).unwrap_or_else(|error| {
        warnings.insert(format!("{error}, which is left out"));
        default
    })
}

impl Document {
    /// Reads the JSON, and finds the buffers without reading them.
    pub(super) fn open(path: &Path, watch: &Watch, warnings: &mut Warnings) -> Result<Self> {
        let storage = Storage::beside(path, watch);
        let (text, mut chunk) =
            container::split(&storage.file(path).context("cannot read the file")?)?;
        let mut file = syntax::parse(&text.to_vec()?)?;
        // This comes first, since an extension can change the shape of the rest.
        extensions::check(&file, warnings)?;
        extensions::use_diffuse_colors(&mut file);
        let (instancing, lights) = (Instancing::find(&file)?, Lights::find(&file, warnings));
        let root = syntax::structure(file, warnings)?;

        let find = |(n, buffer): (usize, &json::Buffer)| {
            let span = match &buffer.uri {
                Some(uri) => storage.resolve(uri),
                None => {
                    chunk.take().context("it has no `uri`, and the file no binary chunk for it")
                }
            };
            let span = span.with_context(|| format!("buffer {n}"))?;
            let (has, needs) = (span.len() as u64, buffer.byte_length.0);
            let name = storage::name_of(buffer.uri.as_deref());
            ensure!(
                has >= needs,
                "buffer {n} ({name}) is truncated: it has {has} of {needs} bytes"
            );
            Ok(span)
        };
        let buffers = root.buffers.iter().enumerate().map(find).collect();
        Ok(Self { root, instancing, lights, path: path.into(), storage, buffers })
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub(super) fn view(&self, index: Index<json::buffer::View>) -> Result<(Span, Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = item(&self.buffers, view.buffer, "buffer")?;
        let buffer = buffer.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let span = buffer.part(view.byte_offset.unwrap_or_default().0, view.byte_length.0);
        let span =
            span.with_context(|| format!("buffer view {index} runs past the end of its buffer"))?;
        Ok((span, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }
}

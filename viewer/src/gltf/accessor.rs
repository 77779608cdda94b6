//! Reads accessors: of any component type, packed or interleaved, dense or sparse.

use anyhow::{Context, Result, ensure};
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::USize64;
use gltf::json::{self, Index};

use super::document::{Document, item, known};

/// Accessors with no buffer view take no room in the file, so their elements need a limit of their own.
const MAX_UNBACKED: usize = 1 << 20;

/// Primitives can share an accessor, and each gets a copy. A file of any size may have this many
/// elements read in all.
const BASE_READ_LIMIT: usize = 1 << 24;
/// How many more elements may be read for each byte of the file's buffers.
const READS_PER_BUFFER_BYTE: usize = 16;

type Accessor = Index<json::Accessor>;

impl Document {
    /// Elements of `N` floats. With `N` of 4, three are accepted too, and the fourth is then 1.
    pub(super) fn floats<const N: usize>(&self, index: Accessor) -> Result<Vec<[f32; N]>> {
        self.floats_at(index, None)
    }

    /// The same, or only the elements at the `wanted` places, which are distinct and in order.
    pub(super) fn floats_at<const N: usize>(
        &self,
        index: Accessor,
        wanted: Option<&[u32]>,
    ) -> Result<Vec<[f32; N]>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let read = || {
            let component = known(&accessor.component_type, "componentType")?.0;
            self.elements(accessor, wanted, 1.0, |bytes| {
                float(component, accessor.normalized, bytes)
            })
        };
        read().with_context(|| format!("accessor {index}"))
    }

    pub(super) fn indices(&self, index: Accessor) -> Result<Vec<u32>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let read = || {
            let component = known(&accessor.component_type, "componentType")?.0;
            use ComponentType::{U8, U16, U32};
            ensure!(matches!(component, U8 | U16 | U32), "indices must be unsigned integers");
            Ok(self.elements::<_, 1>(accessor, None, 0, unsigned)?.into_flattened())
        };
        read().with_context(|| format!("accessor {index}"))
    }

    fn elements<T: Copy, const N: usize>(
        &self,
        accessor: &json::Accessor,
        wanted: Option<&[u32]>,
        missing: T,
        decode: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<[T; N]>> {
        let kind = known(&accessor.type_, "type")?;
        let width = kind.multiplicity();
        ensure!(
            width == N || (kind, N) == (Type::Vec3, 4),
            "it has {width} components where {N} are needed"
        );
        let size = known(&accessor.component_type, "componentType")?.0.size();
        let element = |bytes: &[u8]| -> [T; N] {
            std::array::from_fn(|n| {
                if n < width { decode(&bytes[n * size..][..size]) } else { missing }
            })
        };

        let count = usize::try_from(accessor.count.0)?;
        if let Some(&last) = wanted.and_then(<[u32]>::last) {
            ensure!(
                (last as usize) < count,
                "index {last} is out of range for a mesh of {count} vertices"
            );
        }
        let len = wanted.map_or(count, <[u32]>::len);
        let mut elements = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.unwrap_or_default();
                let bytes = self.strided(view, offset, count, width * size)?;
                self.count_read(len)?;
                (0..len).map(|n| element(bytes(wanted.map_or(n, |it| it[n] as usize)))).collect()
            }
            None => {
                let total = self.unbacked.get().saturating_add(len);
                ensure!(total <= MAX_UNBACKED, "over {MAX_UNBACKED} elements have no buffer view");
                self.unbacked.set(total);
                vec![element(&[0; 16]); len]
            }
        };

        if let Some(sparse @ json::accessor::sparse::Sparse { indices, values, .. }) =
            &accessor.sparse
        {
            let changes = usize::try_from(sparse.count.0)?;
            let index_size = known(&indices.component_type, "componentType")?.0.size();
            let places =
                self.strided(indices.buffer_view, indices.byte_offset, changes, index_size)?;
            let values =
                self.strided(values.buffer_view, values.byte_offset, changes, width * size)?;
            self.count_read(changes)?;
            for n in 0..changes {
                let place = unsigned(places(n));
                ensure!((place as usize) < count, "sparse index {place} is out of range");
                if let Ok(slot) = wanted.map_or(Ok(place as usize), |it| it.binary_search(&place)) {
                    elements[slot] = element(values(n));
                }
            }
        }
        Ok(elements)
    }

    fn count_read(&self, count: usize) -> Result<()> {
        let limit = BASE_READ_LIMIT + READS_PER_BUFFER_BYTE * self.buffer_bytes;
        self.read.set(self.read.get() + count);
        ensure!(self.read.get() <= limit, "shared accessors come to over {limit} elements");
        Ok(())
    }

    /// Checks that `count` elements of `size` bytes fit, and returns a function from an index to its bytes.
    fn strided<'a>(
        &'a self,
        view: Index<json::buffer::View>,
        offset: USize64,
        count: usize,
        size: usize,
    ) -> Result<impl Fn(usize) -> &'a [u8]> {
        let (bytes, stride) = self.view(view)?;
        let (offset, stride) = (usize::try_from(offset.0)?, stride.unwrap_or(size));
        ensure!(stride >= size, "the stride of buffer view {view} is less than an element");
        let end =
            count.checked_sub(1).map_or(0, |last| stride.saturating_mul(last).saturating_add(size));
        ensure!(
            offset.saturating_add(end) <= bytes.len(),
            "it runs past the end of buffer view {view}"
        );
        Ok(move |n: usize| &bytes[offset + n * stride..][..size])
    }
}

/// A little-endian number of one, two or four bytes.
fn unsigned(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn float(component: ComponentType, normalized: bool, bytes: &[u8]) -> f32 {
    let bits = unsigned(bytes);
    let (value, most) = match component {
        ComponentType::F32 => return f32::from_bits(bits),
        ComponentType::I8 => (f32::from(bits as i8), 127.0),
        ComponentType::U8 => (bits as f32, 255.0),
        ComponentType::I16 => (f32::from(bits as i16), 32767.0),
        ComponentType::U16 => (bits as f32, 65535.0),
        ComponentType::U32 => (bits as f32, u32::MAX as f32),
    };
    if normalized { (value / most).max(-1.0) } else { value }
}

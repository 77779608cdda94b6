//! Reads accessors: of any component type, packed or interleaved, dense or sparse.

use anyhow::{Context, Result, ensure};
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::USize64;
use gltf::json::{self, Index};

use super::document::{Document, item, known};

/// An accessor with no buffer view takes no room in the file, so its size needs a limit of its own.
const MAX_UNBACKED_COUNT: usize = 1 << 24;

type Accessor = Index<json::Accessor>;

impl Document {
    /// Elements of `N` floats. With `N` of 4, three are accepted too, and the fourth is then 1.
    pub(super) fn floats<const N: usize>(&self, index: Accessor) -> Result<Vec<[f32; N]>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let read = || {
            let component = known(&accessor.component_type, "componentType")?.0;
            self.elements(accessor, 1.0, |bytes| float(component, accessor.normalized, bytes))
        };
        read().with_context(|| format!("accessor {index}"))
    }

    pub(super) fn indices(&self, index: Accessor) -> Result<Vec<u32>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let read = || {
            let component = known(&accessor.component_type, "componentType")?.0;
            use ComponentType::{U8, U16, U32};
            ensure!(matches!(component, U8 | U16 | U32), "indices must be unsigned integers");
            Ok(self.elements::<_, 1>(accessor, 0, unsigned)?.into_flattened())
        };
        read().with_context(|| format!("accessor {index}"))
    }

    fn elements<T: Copy, const N: usize>(
        &self,
        accessor: &json::Accessor,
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
        let mut elements = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.unwrap_or_default();
                self.strided(view, offset, count, width * size)?.map(element).collect()
            }
            None => {
                ensure!(count <= MAX_UNBACKED_COUNT, "it has {count} elements and no buffer view");
                vec![element(&[0; 16]); count]
            }
        };

        if let Some(json::accessor::sparse::Sparse { count, indices, values, .. }) =
            &accessor.sparse
        {
            let (count, index_size) = (
                usize::try_from(count.0)?,
                known(&indices.component_type, "componentType")?.0.size(),
            );
            let places =
                self.strided(indices.buffer_view, indices.byte_offset, count, index_size)?;
            let values =
                self.strided(values.buffer_view, values.byte_offset, count, width * size)?;
            for (place, value) in places.map(unsigned).zip(values) {
                let slot = elements.get_mut(place as usize);
                *slot.with_context(|| format!("sparse index {place} is out of range"))? =
                    element(value);
            }
        }
        Ok(elements)
    }

    /// The bytes of `count` elements of `size` bytes each.
    fn strided(
        &self,
        view: Index<json::buffer::View>,
        offset: USize64,
        count: usize,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>> {
        let (bytes, stride) = self.view(view)?;
        let (offset, stride) = (usize::try_from(offset.0)?, stride.unwrap_or(size));
        ensure!(stride >= size, "the stride of buffer view {view} is less than an element");
        let end =
            count.checked_sub(1).map_or(0, |last| stride.saturating_mul(last).saturating_add(size));
        ensure!(
            offset.saturating_add(end) <= bytes.len(),
            "it runs past the end of buffer view {view}"
        );
        Ok((0..count).map(move |n| &bytes[offset + n * stride..][..size]))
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

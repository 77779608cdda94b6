//! Reads accessors: of any component type, packed or interleaved, dense or sparse.

use anyhow::{Context, Result, ensure};
use gltf::json::accessor::{self as kinds, ComponentType, Type};
use gltf::json::validation::USize64;
use gltf::json::{self, Index};

use super::document::{Document, item, known};
use super::storage::Span;

/// Elements of one size, at equal distances.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Elements {
    span: Span,
    count: usize,
    size: usize,
    stride: usize,
}

impl Elements {
    /// A function from an element's index to its bytes.
    fn read<'a>(&'a self) -> Result<impl Fn(usize) -> &'a [u8]> {
        let bytes = self.span.bytes()?;
        Ok(move |n: usize| &bytes[n * self.stride..][..self.size])
    }
}

/// Where an accessor's elements of `width` components lie. Its ranges have been checked, and nothing
/// has been read. Two that are equal have the same values, under whatever indices the file has them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Accessor {
    pub(super) count: usize,
    width: usize,
    /// The file's number for the type of a component.
    component: u32,
    normalized: bool,
    /// Without these, every element is zero.
    dense: Option<Elements>,
    /// The indices of the elements that are changed, and their new values.
    sparse: Option<Box<[Elements; 2]>>,
}

impl Document {
    /// An accessor whose elements have `width` components. In place of four it may have three.
    pub(super) fn accessor(&self, index: Index<json::Accessor>, width: usize) -> Result<Accessor> {
        let source = item(&self.root.accessors, index, "accessor")?;
        self.locate(source, width).with_context(|| format!("accessor {index}"))
    }

    fn locate(&self, source: &json::Accessor, needed: usize) -> Result<Accessor> {
        let kind = known(&source.type_, "type")?;
        let width = kind.multiplicity();
        ensure!(
            width == needed || (kind, needed) == (Type::Vec3, 4),
            "it has {width} components where {needed} are needed"
        );
        let component: ComponentType = known(&source.component_type, "componentType")?.0;
        let (count, size) = (usize::try_from(source.count.0)?, width * component.size());
        let offset = source.byte_offset.unwrap_or_default();
        let dense = source.buffer_view.map(|view| self.elements(view, offset, count, size));
        let sparse = source.sparse.as_ref().map(|sparse| {
            let kinds::sparse::Sparse { indices, values, .. } = sparse;
            let changes = usize::try_from(sparse.count.0)?;
            let index_size = known(&indices.component_type, "componentType")?.0.size();
            anyhow::Ok(Box::new([
                self.elements(indices.buffer_view, indices.byte_offset, changes, index_size)?,
                self.elements(values.buffer_view, values.byte_offset, changes, size)?,
            ]))
        });
        Ok(Accessor {
            count,
            width,
            component: component.as_gl_enum(),
            normalized: source.normalized,
            dense: dense.transpose()?,
            sparse: sparse.transpose()?,
        })
    }

    fn elements(
        &self,
        view: Index<json::buffer::View>,
        offset: USize64,
        count: usize,
        size: usize,
    ) -> Result<Elements> {
        let (span, stride) = self.view(view)?;
        let stride = stride.unwrap_or(size);
        ensure!(stride >= size, "the stride of buffer view {view} is less than an element");
        let len =
            count.checked_sub(1).map_or(0, |last| stride.saturating_mul(last).saturating_add(size));
        let span = span.part(offset.0, len as u64);
        let span = span.with_context(|| format!("it runs past the end of buffer view {view}"))?;
        span.keep();
        Ok(Elements { span, count, size, stride })
    }
}

impl Accessor {
    /// Where its elements lie, if they are stored.
    pub(super) fn span(&self) -> Option<&Span> {
        self.dense.as_ref().map(|elements| &elements.span)
    }

    /// How many changes a sparse accessor has, and where their values lie.
    pub(super) fn changes(&self) -> Option<(usize, &Span)> {
        self.sparse.as_deref().map(|[_, values]| (values.count, &values.span))
    }

    /// Elements of `N` floats. If it has only three of four, the fourth is 1.
    pub(super) fn floats<const N: usize>(&self) -> Result<Vec<[f32; N]>> {
        self.floats_at(None)
    }

    /// The same, or only the elements at the `wanted` places, which are distinct and in order.
    pub(super) fn floats_at<const N: usize>(
        &self,
        wanted: Option<&[u32]>,
    ) -> Result<Vec<[f32; N]>> {
        self.read(wanted, 1.0, |bytes| float(self.component, self.normalized, bytes))
    }

    pub(super) fn indices(&self) -> Result<Vec<u32>> {
        let is_unsigned = matches!(
            self.component,
            kinds::UNSIGNED_BYTE | kinds::UNSIGNED_SHORT | kinds::UNSIGNED_INT
        );
        ensure!(is_unsigned, "they must be unsigned integers");
        Ok(self.read::<_, 1>(None, 0, unsigned)?.into_flattened())
    }

    fn read<T: Copy, const N: usize>(
        &self,
        wanted: Option<&[u32]>,
        missing: T,
        decode: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<[T; N]>> {
        let Self { count, width, .. } = *self;
        let element = |bytes: &[u8]| -> [T; N] {
            let size = bytes.len() / width;
            std::array::from_fn(|n| {
                if n < width { decode(&bytes[n * size..][..size]) } else { missing }
            })
        };
        if let Some(&last) = wanted.and_then(<[u32]>::last) {
            ensure!(
                (last as usize) < count,
                "index {last} is out of range for a mesh of {count} vertices"
            );
        }
        let len = wanted.map_or(count, <[u32]>::len);
        let mut elements = match &self.dense {
            Some(dense) => {
                let bytes = dense.read()?;
                (0..len).map(|n| element(bytes(wanted.map_or(n, |it| it[n] as usize)))).collect()
            }
            None => vec![element(&[0; N][..width]); len],
        };

        if let Some([places, values]) = self.sparse.as_deref() {
            let (changes, places, values) = (places.count, places.read()?, values.read()?);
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
}

/// A little-endian number of one, two or four bytes.
fn unsigned(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn float(component: u32, normalized: bool, bytes: &[u8]) -> f32 {
    let bits = unsigned(bytes);
    let (value, most) = match component {
        kinds::BYTE => (f32::from(bits as i8), 127.0),
        kinds::UNSIGNED_BYTE => (bits as f32, 255.0),
        kinds::SHORT => (f32::from(bits as i16), 32767.0),
        kinds::UNSIGNED_SHORT => (bits as f32, 65535.0),
        kinds::UNSIGNED_INT => (bits as f32, u32::MAX as f32),
        _ => return f32::from_bits(bits),
    };
    if normalized { (value / most).max(-1.0) } else { value }
}

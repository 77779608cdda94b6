//! Copies of textures, in the form that a particle renderer samples.
//!
//! Filtering mixes neighbouring texels, and more of them the smaller a particle is drawn. Two kinds
//! of neighbour must not show. A texel of another flipbook frame is kept away by giving each frame a
//! layer of its own. The colour of a clear texel is kept away by multiplying colours by their alpha.
//! The texture itself stays as it is, because an opaque material shows its clear texels too.

use std::ops::Range;
use std::sync::LazyLock;

use framewright::scene::{Texture, Wrap};

/// Which copy of which texture a draw needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureVariant {
    /// The texture's slot, or `None` for white.
    pub(crate) texture: Option<u32>,
    /// The columns and rows to cut it into, with a layer for each cell.
    pub(crate) cells: [u32; 2],
    /// The part of the texture to cut the cells from, as the bits of its left, top, width and height,
    /// which go from 0 to 1. With `None` it is all of it.
    pub(crate) region: Option<[u32; 4]>,
    /// Whether a cell goes on beyond its edges as the texture's `wrap` says, across and down.
    pub(crate) wraps: [bool; 2],
    /// Whether colours are multiplied by their alpha.
    pub(crate) is_alpha_weighted: bool,
}

/// For each alpha and each sRGB value, the sRGB value of their product.
static WEIGHTED: LazyLock<Vec<[u8; 256]>> = LazyLock::new(|| {
    let decode =
        |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
    let encode =
        |it: f32| if it <= 0.003_130_8 { it * 12.92 } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 };
    let linear: [f32; 256] = std::array::from_fn(|value| decode(value as f32 / 255.0));
    let row =
        |alpha: u8| linear.map(|it| (encode(it * f32::from(alpha) / 255.0) * 255.0).round() as u8);
    (0..=u8::MAX).map(row).collect()
});

impl TextureVariant {
    /// One white texel.
    pub(crate) const WHITE: Self = Self {
        texture: None,
        cells: [1, 1],
        region: None,
        wraps: [false; 2],
        is_alpha_weighted: false,
    };

    pub(super) fn layers(&self) -> u32 {
        self.cells[0] * self.cells[1]
    }

    /// How it is read beyond its edges, given how its texture is.
    pub(super) fn wrap(&self, own: [Wrap; 2]) -> [Wrap; 2] {
        [0, 1].map(|axis| if self.wraps[axis] { own[axis] } else { Wrap::Clamp })
    }

    /// Whether the copy would differ from the texture.
    pub(super) fn changes(&self, texture: &Texture) -> bool {
        let has_alpha = || texture.rgba().as_chunks::<4>().0.iter().any(|texel| texel[3] < u8::MAX);
        self.layers() > 1 || self.region.is_some() || (self.is_alpha_weighted && has_alpha())
    }

    /// The copy, with its layers one below the other. Where the cells do not divide the texture
    /// evenly, each starts at the nearest texel and has the size of the smallest.
    pub(super) fn of(&self, texture: &Texture) -> Texture {
        let [columns, rows] = self.cells.map(|it| it as usize);
        let size @ [width, _] = texture.size().map(|it| it as usize);
        let region = self.region.map_or([0.0, 0.0, 1.0, 1.0], |it| it.map(f32::from_bits));
        let [across, down] = [0, 1].map(|axis| {
            let edge = |share: f32| (share * size[axis] as f32).round() as usize;
            let start = edge(region[axis]).min(size[axis] - 1);
            start..edge(region[axis] + region[2 + axis]).clamp(start + 1, size[axis])
        });
        let range = |cell: usize, cells: usize, part: &Range<usize>| {
            let texels = part.len();
            let length = (texels / cells).max(1);
            let first =
                ((2 * cell + 1) * texels + cells).saturating_sub(length * cells) / (2 * cells);
            let first = part.start + first.min(texels - length);
            first..first + length
        };
        let (all, mut texels) =
            (texture.rgba().as_chunks::<4>().0, Vec::with_capacity(across.len() * down.len()));
        for cell in 0..columns * rows {
            for y in range(cell / columns, rows, &down) {
                texels
                    .extend_from_slice(&all[y * width..][range(cell % columns, columns, &across)]);
            }
        }
        if self.is_alpha_weighted {
            let table = &*WEIGHTED;
            for [color @ .., alpha] in &mut texels {
                *color = color.map(|value| table[usize::from(*alpha)][usize::from(value)]);
            }
        }
        let width = range(0, columns, &across).len();
        let [across, down] = self.wrap(texture.wrap());
        Texture::new(width as u32, (texels.len() / width) as u32, texels.into_flattened())
            .expect("each cell has a texel, and all have one size")
            .with_filter(texture.filter())
            .with_wrap(across, down)
            .with_name(texture.name())
    }
}

//! The vertices that a host draws, and the writing of them and their indices.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use super::ViewScratch;
use super::reader::SpanReader;
use crate::packet::{DrawInput, Facing, RendererKind, Sort};

/// A corner of a sprite or of a piece of a ribbon, in 36 bytes. Its layout will not change: whatever
/// else a host may need is a [`ParticleExtra`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ParticleVertex {
    /// Relative to the camera, in the world's axes.
    pub position: [f32; 3],
    /// From the top left of the whole texture, with the repeat, the offset, the region and the flipbook's
    /// frame applied.
    pub uv: [f32; 2],
    /// Linear red, green, blue and alpha, times the instance's tint. It is not premultiplied.
    pub color: [f32; 4],
}

/// Four more floats for each vertex, which a host can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParticleExtra {
    /// The shape's own texture coordinates, before any repeat, and then the mask's in its whole texture.
    Coordinates,
    /// The left, top, width and height of the part of the texture that the vertex's `uv` is for. To wrap
    /// or clamp within a region or a frame, keep the coordinates inside this.
    Cell,
    /// What to add to `uv` for the flipbook's next frame, that frame's share of the colour, and zero. The
    /// share is zero unless the renderer blends frames.
    NextFrame,
    /// The part of the normal that lies in the shape's plane, and the particle's size. The rest of the
    /// normal faces the camera. It makes a ball of a sprite and a tube of a ribbon, unless they are flat.
    Normal,
    /// The renderer's `erosion`, `erosion_softness`, `edge_width` and `distortion`.
    Erosion,
    /// Its `edge_color`, and zero.
    EdgeColor,
    /// Its `emission`, and zero.
    Emission,
    /// Its `custom`.
    Custom,
}

/// What the corners of a sprite have in common, or the two edges of a ribbon at one place.
pub(super) struct Point {
    /// It lies `share` of the way from `record` to `next`.
    pub(super) record: usize,
    pub(super) next: usize,
    pub(super) share: f32,
    /// The surface's own X and Y.
    pub(super) right: Vec3,
    pub(super) up: Vec3,
}

impl Point {
    fn mix(&self, value: impl Fn(usize) -> Vec4) -> Vec4 {
        let own = value(self.record);
        if self.share > 0.0 { own.lerp(value(self.next), self.share) } else { own }
    }
}

/// The cell of a particle's frame, and its [`ParticleExtra::NextFrame`].
fn frames(span: &SpanReader<'_>, record: usize) -> (Vec4, Vec4) {
    let region = span.input(DrawInput::TextureRegion, record);
    let (columns, rows, blend_frames, played) = match *span.kind {
        RendererKind::Sprite { flipbook: [columns, rows], blend_frames, frames, .. }
            if columns * rows > 1 =>
        {
            (columns, rows, blend_frames, frames)
        }
        _ => return (region, Vec4::ZERO),
    };
    let size = region.zw() / Vec2::new(columns as f32, rows as f32);
    let corner = |frame: u32| Vec2::new((frame % columns) as f32, (frame / columns) as f32) * size;
    let in_64ths = u32::from(span.records[record].frame);
    let frame = in_64ths / 64 % (columns * rows);
    let start = region.xy() + corner(frame);
    let cell = Vec4::new(start.x, start.y, size.x, size.y);
    if !blend_frames {
        return (cell, Vec4::ZERO);
    }
    let step = corner(if frame + 1 >= played { 0 } else { frame + 1 }) - corner(frame);
    (cell, Vec4::new(step.x, step.y, (in_64ths % 64) as f32 / 64.0, 0.0))
}

/// The part of the normal at the shape's own `uv` that lies in its plane.
fn normal(span: &SpanReader<'_>, point: &Point, uv: Vec2) -> Vec3 {
    let is_flat = matches!(span.facing, Facing::Plane(_))
        || span.is_given(DrawInput::Orientation)
        || span.is_given(DrawInput::SpinAxis);
    let upward = point.up * (1.0 - 2.0 * uv.y);
    match span.kind {
        _ if is_flat => Vec3::ZERO,
        RendererKind::Ribbon { .. } => upward,
        _ => upward + point.right * (2.0 * uv.x - 1.0),
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Quad {
    key: [u32; 3],
    /// Its top left, top right, bottom left and bottom right vertex.
    corners: [u32; 4],
}

#[derive(Debug, Default)]
pub(super) struct Triangles {
    pub(super) vertices: ViewScratch<ParticleVertex>,
    pub(super) extras: ViewScratch<[f32; 4]>,
    pub(super) indices: ViewScratch<u32>,
    wanted: Vec<ParticleExtra>,
    /// The quads of all the draws so far. Those that have no indices yet are the current draw's.
    quads: ViewScratch<Quad>,
}

impl Triangles {
    pub(super) fn reset(&mut self, wanted: &[ParticleExtra]) {
        self.vertices.reset();
        self.extras.reset();
        self.indices.reset();
        self.quads.reset();
        wanted.clone_into(&mut self.wanted);
    }

    /// Adds a vertex for each position, which comes with the shape's own texture coordinates. Returns the
    /// index of the first.
    pub(super) fn add_vertices(
        &mut self,
        span: &SpanReader<'_>,
        point: &Point,
        corners: &[(Vec3, Vec2)],
    ) -> u32 {
        use DrawInput as In;
        let input = |input| point.mix(|record| span.input(input, record));
        let first = self.vertices.len() as u32;
        let color = point.mix(|record| span.color(record)).to_array();
        let (cell, next_frame) = frames(span, point.record);
        let (repeat, offset) = (input(In::TextureRepeat).xy(), input(In::TextureOffset).xy());
        self.vertices.extend(corners.iter().map(|&(position, uv)| ParticleVertex {
            position: position.into(),
            uv: (cell.xy() + (uv * repeat + offset) * cell.zw()).into(),
            color,
        }));

        for &(_, uv) in corners {
            let value = |extra: &ParticleExtra| match extra {
                ParticleExtra::Coordinates => {
                    let within = uv * input(In::MaskRepeat).xy() + input(In::MaskOffset).xy();
                    let region = input(In::MaskRegion);
                    let mask = region.xy() + within * region.zw();
                    Vec4::new(uv.x, uv.y, mask.x, mask.y)
                }
                ParticleExtra::Cell => cell,
                ParticleExtra::NextFrame => next_frame,
                ParticleExtra::Normal => normal(span, point, uv).extend(span.size(point.record)),
                ParticleExtra::Erosion => {
                    let parts = [In::Erosion, In::ErosionSoftness, In::EdgeWidth, In::Distortion];
                    parts.map(|part| input(part).x).into()
                }
                ParticleExtra::EdgeColor => input(In::EdgeColor).with_w(0.0),
                ParticleExtra::Emission => input(In::Emission).with_w(0.0),
                ParticleExtra::Custom => input(In::Custom),
            };
            self.extras.extend(self.wanted.iter().map(|extra| value(extra).to_array()));
        }
        first
    }

    pub(super) fn add_quad(&mut self, key: [u32; 3], corners: [u32; 4]) {
        self.quads.push(Quad { key, corners });
    }

    /// Writes the indices of the quads that have been added since the last draw, and returns their range.
    pub(super) fn end_draw(&mut self, sort: &Sort) -> Range<usize> {
        let first = self.indices.len();
        let quads = &mut self.quads[first / 6..];
        if *sort != Sort::Unsorted {
            quads.sort_unstable_by_key(|&Quad { key, corners }| {
                let parts = [key[0], key[1], key[2], corners[0]];
                parts.into_iter().fold(0, |all, part| all << 32 | u128::from(part))
            });
        }
        self.indices
            .extend(quads.iter().flat_map(|quad| [0, 1, 3, 0, 3, 2].map(|n| quad.corners[n])));
        first..self.indices.len()
    }
}

//! Expands sprites and ribbons into triangles, for a renderer that has no particle shaders.
//!
//! The shapes are those of `particle_geometry.wgsl`, and a test holds the two together. Vertices are
//! written in the packet's order, and only the indices are sorted.

mod order;
mod reader;
mod ribbons;
mod sprites;
mod tiles;
mod vertices;

use std::ops::Range;

use framewright_shaders::internal::Scratch;

use super::error::{SceneError, require};
use super::material::TextureId;
use super::view::View;
use super::{Blend, FramePacket};
use order::{Pass, Run, VisibleRuns};
use reader::{Camera, RendererReader, SpanReader};
use ribbons::Ribbons;
use vertices::Triangles;
pub use vertices::{ParticleExtra, ParticleVertex};

/// What a view sees comes and goes as the camera turns and as things explode, so this memory is kept
/// for half a minute at 60 frames a second.
type ViewScratch<T> = Scratch<T, 2048>;

/// The triangles of one renderer that are drawn together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GeometryDraw {
    /// Its part of the [indices](ParticleGeometry::indices). It is never empty.
    pub indices: Range<usize>,
    /// The vertices that those name.
    pub vertices: Range<usize>,
    /// The place of one of its emitter's groups among the packet's.
    pub group: usize,
    /// The place of its renderer among that group's. The renderer has the other settings.
    pub renderer: usize,
    /// The renderer's blend.
    pub blend: Blend,
    /// The renderer's texture, if it has one that the scene has named.
    pub texture: Option<TextureId>,
    /// Whether it shows the picture behind it, shifted. Leave it out if you cannot do that.
    pub distorts: bool,
}

/// The sprites and ribbons of one view, as triangles. [`FramePacket::expand_particles`] writes it.
///
/// Keep one for each view. It reuses its memory, and remembers where the tiles of ribbons lie.
///
/// ```
/// # use framewright::packet::{FramePacket, ParticleGeometry};
/// # fn upload(_: &[u8]) {}
/// # let packet = FramePacket::default();
/// # let view = framewright::scene::View::perspective(1.0, 1.0, 0.1, 100.0);
/// let mut geometry = ParticleGeometry::default();
/// packet.expand_particles(&view, &[], &mut geometry)?;
/// upload(framewright::bytemuck::cast_slice(geometry.vertices()));
/// upload(framewright::bytemuck::cast_slice(geometry.indices()));
/// for draw in geometry.draws() {
///     // Set `draw.blend`, bind `draw.texture`, and draw `draw.indices`.
/// }
/// # Ok::<(), framewright::scene::SceneError>(())
/// ```
#[derive(Debug, Default)]
pub struct ParticleGeometry {
    visible: VisibleRuns,
    ribbons: Ribbons,
    triangles: Triangles,
    draws: ViewScratch<GeometryDraw>,
}

impl ParticleGeometry {
    /// The vertices of all the draws.
    pub fn vertices(&self) -> &[ParticleVertex] {
        &self.triangles.vertices
    }

    /// For one vertex after another, the extras that were asked for, in that order.
    pub fn extras(&self) -> &[[f32; 4]] {
        &self.triangles.extras
    }

    /// Three for each triangle, counted from the first of all vertices. Either side may face the camera.
    pub fn indices(&self) -> &[u32] {
        &self.triangles.indices
    }

    /// In drawing order: what is opaque, then what is blended, and then what distorts.
    pub fn draws(&self) -> &[GeometryDraw] {
        &self.draws
    }
}

impl FramePacket {
    /// Overwrites `geometry` with the sprites and ribbons that `view` sees, and with these `extras` for
    /// each vertex. Meshes and GPU emitters are left out.
    ///
    /// It refuses a view that a scene would refuse, an extra that is given twice, and more vertices than
    /// 32-bit indices can name. `geometry` is then as it was.
    pub fn expand_particles(
        &self,
        view: &View,
        extras: &[ParticleExtra],
        geometry: &mut ParticleGeometry,
    ) -> Result<(), SceneError> {
        profiling::scope!("expand particles");
        view.check()?;
        let is_repeated = (1..extras.len()).any(|n| extras[..n].contains(&extras[n]));
        require(!is_repeated, "each extra of a particle's vertex", "given only once")?;
        let ParticleGeometry { visible, ribbons, triangles, draws } = geometry;
        let (groups, camera) = (self.particles().groups(), Camera::new(view));
        let fits = visible.find(groups, view) <= u32::MAX.into();
        require(fits, "the particles in a view", "few enough for 32-bit indices")?;

        triangles.reset(extras);
        draws.reset();
        ribbons.begin_view();
        for runs in visible.draws(view) {
            let Run { group, renderer, pass, ref particles, .. } = runs[0];
            let first_vertex = triangles.vertices.len();
            let some_id = groups[group].records()[particles.start].id;
            for runs in runs.chunk_by(|a, b| a.group == b.group) {
                let reader =
                    RendererReader::new(&groups[runs[0].group], renderer, &camera, some_id);
                for run in runs {
                    let span = SpanReader::new(&reader, run.span);
                    sprites::expand(&span, run.particles.clone(), triangles);
                    ribbons.expand(&span, run.particles.clone(), triangles);
                }
            }
            let Some((surface, _)) = reader::surface_of(&groups[group].renderers()[renderer])
            else {
                continue;
            };
            let indices = triangles.end_draw(&surface.sort);
            draws.extend((!indices.is_empty()).then(|| GeometryDraw {
                indices,
                vertices: first_vertex..triangles.vertices.len(),
                group,
                renderer,
                blend: surface.blend,
                texture: surface.texture.as_deref().and_then(|name| self.names().texture(name)),
                distorts: pass == Pass::Distortion,
            }));
        }
        Ok(())
    }
}

//! Turns a renderer of an effect file into what its shaders and its draw need.

use bytemuck::Zeroable;
use framewright::glam::Vec3;
use framewright::packet::{AssetNames, Blend, Facing, RendererKind, Sort, Surface};
use framewright::scene::{Material, TextureId};
use framewright_shaders::internal::ParticleConstants;

use super::source::ParticleSource;
use crate::assets::{Assets, TextureVariant};

/// The constants that follow from what sprites, ribbons and meshes have in common.
fn surface_constants(
    source: &ParticleSource<'_>,
    surface: &Surface,
    facing: Facing,
) -> ParticleConstants {
    let column = |name| source.column(name).unwrap_or(0);
    let (facing, axis, direction) = match facing {
        Facing::Velocity => (ParticleConstants::FACE_VELOCITY, Vec3::ZERO, column("velocity")),
        Facing::Axis(axis) => (ParticleConstants::FACE_AXIS, axis, 0),
        Facing::Plane(normal) => (ParticleConstants::FACE_PLANE, normal, 0),
        _ => (0, Vec3::ZERO, 0),
    };
    let (sort, key) = match &surface.sort {
        Sort::Depth => (ParticleConstants::BY_DEPTH, 0),
        Sort::Distance => (ParticleConstants::BY_DISTANCE, 0),
        Sort::Key(name) => (ParticleConstants::BY_KEY, column(name)),
        _ => (0, 0),
    };
    let blend = match surface.blend {
        Blend::Additive => ParticleConstants::ADDITIVE,
        Blend::Premultiplied => ParticleConstants::PREMULTIPLIED,
        Blend::Opaque => ParticleConstants::OPAQUE,
        _ => 0,
    };
    ParticleConstants {
        soft: if blend == ParticleConstants::OPAQUE { 0.0 } else { surface.soft },
        axis: axis.into(),
        flags: facing | sort | blend,
        flipbook: 1 << 16 | 1,
        layer_grid: 1 << 16 | 1,
        capacity: source.capacity,
        living: source.living,
        direction,
        key,
        ..ParticleConstants::zeroed()
    }
}

/// What is drawn for each particle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Sprite,
    Ribbon,
    Mesh {
        index: u32,
        double_sided: bool,
        is_masked: bool,
    },
    /// Nothing is drawn. The particle is added to the view's lights.
    Light,
}

/// How one renderer draws one source, in any view.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawState {
    pub(crate) shape: Shape,
    pub(crate) texture: TextureVariant,
    pub(crate) constants: ParticleConstants,
}

impl DrawState {
    /// The state of a light renderer whose particles are on the GPU, if `most` allows any lights.
    /// The lights of CPU particles come in the packet.
    pub(super) fn of_light(
        source: &ParticleSource<'_>,
        kind: &RendererKind,
        most: u32,
    ) -> Option<Self> {
        let &RendererKind::Light { radius, intensity, .. } = kind else { return None };
        let constants = ParticleConstants {
            emissive: [intensity; 3],
            extent: radius,
            flags: ParticleConstants::BY_KEY,
            capacity: source.capacity,
            living: source.living,
            max_lights: most,
            ..ParticleConstants::zeroed()
        };
        let state = Self { shape: Shape::Light, texture: TextureVariant::default(), constants };
        (source.is_simulated() && most > 0).then_some(state)
    }

    /// Has the particles listed band by band. If they have no sort key, they go by instance and age.
    pub(super) fn split_into_bands(&mut self) {
        self.constants
            .set_if(ParticleConstants::BY_KEY, !self.constants.has(ParticleConstants::SORTED));
        self.constants.flags |= ParticleConstants::BANDED;
    }

    pub(crate) fn is_blended(&self) -> bool {
        self.shape != Shape::Light && !self.constants.has(ParticleConstants::OPAQUE)
    }

    /// The state of a sprite, ribbon or mesh renderer. It is `None` for other kinds, for a mesh
    /// that the host has not named, and until its assets have been uploaded.
    pub(super) fn new(
        source: &ParticleSource<'_>,
        kind: &RendererKind,
        (names, assets): (&AssetNames, &Assets),
        max_layers: u32,
    ) -> Option<Self> {
        let (surface, facing) = surface_of(kind)?;
        let column = |name: &str| source.column(name).unwrap_or(0);
        let mut constants = surface_constants(source, surface, facing);
        let mut texture = surface.texture.as_deref().and_then(|name| names.texture(name));
        constants.set_if(ParticleConstants::CULLED, source.measured.is_some());
        let mut variant = TextureVariant {
            texture: None,
            cells: Some([1, 1]),
            is_tiled: false,
            // The other blends ignore a texture's alpha, or take it to be in the colours already.
            is_alpha_weighted: matches!(surface.blend, Blend::Alpha | Blend::Additive),
        };
        let can_copy =
            |texture: Option<TextureId>| texture.map_or(Some(true), |it| assets.can_copy(it));
        let shape = match kind {
            &RendererKind::Sprite {
                stretch,
                flipbook: [columns, rows],
                blend_frames,
                frames,
                ..
            } => {
                (constants.extent, constants.flipbook) = (stretch, frames << 16 | (columns * rows));
                // A device may have too few layers for the largest flipbooks. Each row then shares one.
                // In a texture that cannot be copied, all the frames do.
                let [across, down] = match can_copy(texture)? {
                    true => [if columns * rows > max_layers { columns } else { 1 }, 1],
                    false => [columns, rows],
                };
                constants.layer_grid = down << 16 | across;
                variant.cells = Some([columns / across, rows / down]);
                constants.set_if(ParticleConstants::BLEND_FRAMES, blend_frames);
                Shape::Sprite
            }
            RendererKind::Ribbon { split, tile, slide, .. } => {
                constants.flags |= ParticleConstants::RIBBON;
                [constants.age, constants.row, constants.identity] = STRIP_ATTRIBUTES.map(column);
                constants.split = split.as_deref().map_or(0, column);
                constants.extent = tile.unwrap_or(0.0);
                constants.set_if(ParticleConstants::PINNED, tile.is_some() && !slide);
                variant.is_tiled = tile.is_some();
                Shape::Ribbon
            }
            RendererKind::Mesh { mesh, material, orientation, tint_emission, .. } => {
                let index = names.mesh(mesh)?.index();
                let material = material.as_deref().and_then(|name| names.material(name));
                let material = material.map_or(Some(Material::default()), |id| {
                    Some(assets.material(id.index())?.material)
                })?;
                let indices = assets.mesh(index)?.levels[0];
                (constants.index_count, constants.first_index) =
                    (indices.index_count, indices.first_index);
                constants.base_color = material.base_color.into();
                constants.emissive = material.emissive.into();
                constants.set_if(ParticleConstants::TINT_EMISSION, *tint_emission);
                constants.extent = material.alpha_cutoff();
                let is_masked = constants.extent > 0.0;
                variant.cells = None;
                variant.is_alpha_weighted |= is_masked && surface.blend == Blend::Opaque;
                constants.set_if(ParticleConstants::UNLIT, material.unlit);
                constants.set_if(ParticleConstants::ORIENTED, orientation.is_some());
                constants.direction = orientation.as_deref().map_or(constants.direction, column);
                texture = texture.or(material.texture);
                Shape::Mesh { index, double_sided: material.double_sided, is_masked }
            }
            _ => return None,
        };
        variant.is_alpha_weighted &= can_copy(texture)?;
        constants.set_if(ParticleConstants::TEXTURED, texture.is_some());
        constants.set_if(ParticleConstants::ALPHA_WEIGHTED, variant.is_alpha_weighted);
        let texture = TextureVariant { texture: texture.map(TextureId::index), ..variant };
        Some(Self { shape, texture, constants })
    }
}

/// The attributes that put a ribbon's particles into strips, and order them there.
const STRIP_ATTRIBUTES: [&str; 3] = ["age", "index", "identity"];

/// What the renderers that draw have in common.
pub(super) fn surface_of(kind: &RendererKind) -> Option<(&Surface, Facing)> {
    match kind {
        RendererKind::Sprite { surface, facing, .. }
        | RendererKind::Ribbon { surface, facing, .. }
        | RendererKind::Mesh { surface, facing, .. } => Some((surface, *facing)),
        _ => None,
    }
}

/// The attributes that a renderer's shaders read, each with its number of words.
pub(super) fn attributes_of(kind: &RendererKind) -> Vec<(&str, usize)> {
    let Some((surface, facing)) = surface_of(kind) else { return Vec::new() };
    let mut needed = Vec::from_iter((facing == Facing::Velocity).then_some(("velocity", 3)));
    if let Sort::Key(name) = &surface.sort {
        needed.push((name, 1));
    }
    match kind {
        RendererKind::Ribbon { split, .. } => {
            needed.extend(STRIP_ATTRIBUTES.into_iter().chain(split.as_deref()).map(|it| (it, 1)));
        }
        RendererKind::Mesh { orientation: Some(name), .. } => needed.push((name, 4)),
        _ => {}
    }
    needed
}

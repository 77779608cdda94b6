//! Turns a renderer of an effect file into what its shaders and its draw need.

use bytemuck::Zeroable;
use framewright::glam::Vec3;
use framewright::packet::{
    AssetNames, Blend, DrawInput, Facing, InputValue, ParticleRenderer, RendererKind, Sort, Surface,
};
use framewright::scene::{Material, TextureId};
use framewright_shaders::internal::ParticleConstants;

use super::source::ParticleSource;
use super::style::is_styled;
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
        Blend::Additive | Blend::Subtract => ParticleConstants::ADDITIVE,
        Blend::Premultiplied => ParticleConstants::PREMULTIPLIED,
        Blend::Opaque => ParticleConstants::OPAQUE,
        _ => 0,
    };
    ParticleConstants {
        soft: if blend == ParticleConstants::OPAQUE { 0.0 } else { surface.soft },
        axis: axis.into(),
        flags: facing | sort | blend | if surface.lit { 0 } else { ParticleConstants::UNLIT },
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
    pub(crate) blend: Blend,
    /// Whether it has a `ParticleStyle`, and needs the shaders that read one.
    pub(crate) is_styled: bool,
    /// Whether it shows the picture behind it, and so is drawn in a phase of its own.
    pub(crate) distorts: bool,
    /// The renderer's number for the host's shaders.
    pub(crate) shading: u32,
    pub(crate) texture: TextureVariant,
    pub(crate) mask: Option<TextureVariant>,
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
        let state = Self {
            shape: Shape::Light,
            blend: Blend::Additive,
            is_styled: false,
            distorts: false,
            shading: 0,
            texture: TextureVariant::WHITE,
            mask: None,
            constants,
        };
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

    /// Whether it takes its place among the view's other blended draws.
    pub(super) fn is_banded(&self) -> bool {
        self.is_blended() && !self.distorts
    }

    /// The state of a sprite, ribbon or mesh renderer. It is `None` for other kinds, for a mesh
    /// that the host has not named, and until its assets have been uploaded.
    pub(super) fn new(
        source: &ParticleSource<'_>,
        renderer: &ParticleRenderer,
        (names, assets): (&AssetNames, &Assets),
        max_layers: u32,
    ) -> Option<Self> {
        let (surface, facing) = surface_of(&renderer.kind)?;
        let (is_styled, distorts) =
            (is_styled(renderer), renderer.input(DrawInput::Distortion).is_some());
        let column = |name: &str| source.column(name).unwrap_or(0);
        let mut constants = surface_constants(source, surface, facing);
        let mut texture = surface.texture.as_deref().and_then(|name| names.texture(name));
        constants.set_if(ParticleConstants::CULLED, source.measured.is_some());
        let mut variant = TextureVariant {
            // The other blends ignore a texture's alpha, or take it to be in the colours already.
            is_alpha_weighted: !distorts
                && !matches!(surface.blend, Blend::Premultiplied | Blend::Opaque),
            ..TextureVariant::WHITE
        };
        let can_copy =
            |texture: Option<TextureId>| texture.map_or(Some(true), |it| assets.can_copy(it));
        let shape = match &renderer.kind {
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
                variant.cells = [columns / across, rows / down];
                constants.set_if(ParticleConstants::BLEND_FRAMES, blend_frames);
                Shape::Sprite
            }
            RendererKind::Ribbon { split, tile, slide, smoothing, .. } => {
                constants.flags |= ParticleConstants::RIBBON;
                constants.flags |= (smoothing - 1) << ParticleConstants::PIECES_SHIFT;
                [constants.age, constants.row, constants.identity] = STRIP_ATTRIBUTES.map(column);
                constants.split = split.as_deref().map_or(0, column);
                constants.extent = tile.unwrap_or(0.0);
                constants.set_if(ParticleConstants::PINNED, tile.is_some() && !slide);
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
                variant.is_alpha_weighted |= is_masked && surface.blend == Blend::Opaque;
                constants.set_if(ParticleConstants::UNLIT, material.unlit);
                constants.set_if(ParticleConstants::ORIENTED, orientation.is_some());
                constants.direction = orientation.as_deref().map_or(constants.direction, column);
                texture = texture.or(material.texture);
                Shape::Mesh { index, double_sided: material.double_sided, is_masked }
            }
            _ => return None,
        };
        variant.wraps = surface.texture_wraps;
        variant.is_alpha_weighted &= can_copy(texture)?;
        constants.set_if(ParticleConstants::TEXTURED, texture.is_some());
        constants.set_if(ParticleConstants::ALPHA_WEIGHTED, variant.is_alpha_weighted);
        // Only a copy can be cut to a region. Shaders keep to the region of any other texture.
        let cut = |texture: Option<TextureId>, region: DrawInput| {
            let is_cut =
                texture.is_some() && renderer.input(region).is_some() && can_copy(texture)?;
            let region = is_cut.then(|| renderer.constant(region).to_array().map(f32::to_bits));
            can_copy(texture).map(|_| (texture.map(TextureId::index), region))
        };
        (variant.texture, variant.region) = cut(texture, DrawInput::TextureRegion)?;
        let (texture, region) = cut(
            surface.mask.as_deref().and_then(|name| names.texture(name)),
            DrawInput::MaskRegion,
        )?;
        let wraps = surface.mask_wraps;
        let mask =
            texture.map(|_| TextureVariant { texture, region, wraps, ..TextureVariant::WHITE });
        let Surface { blend, shading, .. } = *surface;
        Some(Self { shape, blend, is_styled, distorts, shading, texture: variant, mask, constants })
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
pub(super) fn attributes_of(renderer: &ParticleRenderer) -> Vec<(&str, usize)> {
    let Some((surface, facing)) = surface_of(&renderer.kind) else { return Vec::new() };
    let mut needed = Vec::from_iter((facing == Facing::Velocity).then_some(("velocity", 3)));
    if let Sort::Key(name) = &surface.sort {
        needed.push((name, 1));
    }
    if let RendererKind::Ribbon { split, .. } = &renderer.kind {
        needed.extend(STRIP_ATTRIBUTES.into_iter().chain(split.as_deref()).map(|it| (it, 1)));
    }
    for (_, value) in renderer.inputs() {
        if let InputValue::Attribute { name, parts, .. } = value {
            needed.push((name, *parts));
        }
    }
    needed
}

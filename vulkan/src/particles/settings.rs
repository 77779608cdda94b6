//! Turns a renderer of an effect file into what its shaders and its draw need.

use bytemuck::{Pod, Zeroable};
use framewright::glam::Vec3;
use framewright::packet::{AssetNames, Blend, Facing, RendererKind, Sort, Surface};
use framewright::scene::{Material, TextureId};

use super::source::Source;
use crate::renderer::Assets;

/// The push constants of every particle shader. `particles.wgsl` explains the fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Settings {
    base_color: [f32; 4],
    emissive: [f32; 3],
    pub(super) soft: f32,
    axis: [f32; 3],
    pub(super) reach: f32,
    pub(super) forward: [f32; 3],
    pub(super) flags: u32,
    flipbook: u32,
    pub(super) capacity: u32,
    index_count: u32,
    direction: u32,
    key: u32,
    age: u32,
    row: u32,
    identity: u32,
    split: u32,
    living: u32,
    most_lights: u32,
    pub(super) step: [u32; 3],
}

impl Settings {
    const FACE_VELOCITY: u32 = 1;
    const FACE_AXIS: u32 = 2;
    const FACE_PLANE: u32 = 4;
    const ORIENTED: u32 = 8;
    const BY_DEPTH: u32 = 16;
    const BY_DISTANCE: u32 = 32;
    const BY_KEY: u32 = 64;
    pub(super) const SORTED: u32 = Self::BY_DEPTH | Self::BY_DISTANCE | Self::BY_KEY;
    pub(super) const RIBBON: u32 = 128;
    pub(super) const ADDITIVE: u32 = 256;
    const PREMULTIPLIED: u32 = 512;
    pub(super) const OPAQUE: u32 = 1024;
    const TEXTURED: u32 = 2048;
    const BLEND_FRAMES: u32 = 4096;
    const UNLIT: u32 = 8192;
    pub(super) const UPSIDE_DOWN: u32 = 16384;
    pub(super) const BANDED: u32 = 32768;

    /// Has the particles listed by band. With no key of their own, they go by instance and age.
    pub(super) fn split_into_bands(&mut self) {
        self.set(Self::BY_KEY, !self.has(Self::SORTED));
        self.flags |= Self::BANDED;
    }

    pub(super) fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    fn set(&mut self, flag: u32, on: bool) {
        self.flags |= flag * u32::from(on);
    }

    fn new(source: &Source<'_>, surface: &Surface, facing: Facing) -> Self {
        let column = |name| source.column(name).unwrap_or(0);
        let (facing, axis, direction) = match facing {
            Facing::Velocity => (Self::FACE_VELOCITY, Vec3::ZERO, column("velocity")),
            Facing::Axis(axis) => (Self::FACE_AXIS, axis, 0),
            Facing::Plane(normal) => (Self::FACE_PLANE, normal, 0),
            _ => (0, Vec3::ZERO, 0),
        };
        let (sort, key) = match &surface.sort {
            Sort::Depth => (Self::BY_DEPTH, 0),
            Sort::Distance => (Self::BY_DISTANCE, 0),
            Sort::Key(name) => (Self::BY_KEY, column(name)),
            _ => (0, 0),
        };
        let blend = match surface.blend {
            Blend::Additive => Self::ADDITIVE,
            Blend::Premultiplied => Self::PREMULTIPLIED,
            Blend::Opaque => Self::OPAQUE,
            _ => 0,
        };
        Self {
            soft: if blend == Self::OPAQUE { 0.0 } else { surface.soft },
            axis: axis.into(),
            flags: facing | sort | blend,
            flipbook: 1 << 16 | 1,
            capacity: source.capacity,
            living: source.living,
            direction,
            key,
            ..Self::zeroed()
        }
    }
}

/// What is drawn for each particle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Sprite,
    Ribbon,
    Mesh {
        index: u32,
        double_sided: bool,
    },
    /// Nothing: it joins the view's lights.
    Light,
}

/// How one renderer draws one source, in any view.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub(super) shape: Shape,
    pub(super) texture: Option<u32>,
    pub(super) settings: Settings,
}

impl Style {
    /// There is one for a light renderer, if its lights are not in the packet and any are wanted.
    pub(super) fn of_light(source: &Source<'_>, kind: &RendererKind, most: u32) -> Option<Self> {
        let &RendererKind::Light { radius, intensity, .. } = kind else { return None };
        let settings = Settings {
            emissive: [intensity; 3],
            reach: radius,
            flags: Settings::BY_KEY,
            capacity: source.capacity,
            living: source.living,
            most_lights: most,
            ..Settings::zeroed()
        };
        let style = Self { shape: Shape::Light, texture: None, settings };
        (source.is_simulated() && most > 0).then_some(style)
    }

    pub(super) fn is_blended(&self) -> bool {
        self.shape != Shape::Light && !self.settings.has(Settings::OPAQUE)
    }

    /// There is none for a renderer that draws nothing, or whose mesh the host has not named.
    pub(super) fn new(
        source: &Source<'_>,
        kind: &RendererKind,
        names: &AssetNames,
        assets: &Assets,
    ) -> Option<Self> {
        let (surface, facing) = surface_of(kind)?;
        let column = |name: &str| source.column(name).unwrap_or(0);
        let mut settings = Settings::new(source, surface, facing);
        let mut texture = surface.texture.as_deref().and_then(|name| names.texture(name));
        let shape = match kind {
            &RendererKind::Sprite { stretch, flipbook: [columns, rows], blend_frames, .. } => {
                (settings.reach, settings.flipbook) = (stretch, rows << 16 | columns);
                settings.set(Settings::BLEND_FRAMES, blend_frames);
                Shape::Sprite
            }
            RendererKind::Ribbon { split, tile, .. } => {
                settings.flags |= Settings::RIBBON;
                [settings.age, settings.row, settings.identity] = STRIP_ATTRIBUTES.map(column);
                settings.split = split.as_deref().map_or(0, column);
                settings.reach = tile.unwrap_or(0.0);
                Shape::Ribbon
            }
            RendererKind::Mesh { mesh, material, orientation, .. } => {
                let index = names.mesh(mesh)?.index();
                let material = material.as_deref().and_then(|name| names.material(name));
                let material = material.and_then(|id| assets.material(id.index()));
                let material = material.copied().unwrap_or_else(Material::default);
                settings.index_count = assets.mesh(index)?.index_count;
                settings.base_color = material.base_color.into();
                settings.emissive = material.emissive.into();
                settings.set(Settings::UNLIT, material.unlit);
                settings.set(Settings::ORIENTED, orientation.is_some());
                settings.direction = orientation.as_deref().map_or(settings.direction, column);
                texture = texture.or(material.texture);
                Shape::Mesh { index, double_sided: material.double_sided }
            }
            _ => return None,
        };
        settings.set(Settings::TEXTURED, texture.is_some());
        Some(Self { shape, texture: texture.map(TextureId::index), settings })
    }
}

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

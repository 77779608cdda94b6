//! How an emitter's particles are to be drawn, as its effect file says.

use framewright::packet::{
    AssetNames, DrawInput, Facing, InputValue, ParticleRenderer, RendererKind, Sort, Surface,
};

use super::FwPacket;
use super::particles::{group_of, nth};
use crate::arguments::{Choice, Growing, growing};
use crate::blend::FwBlend;
use crate::handle::Handle;
use crate::ids::{FwMaterialId, FwMeshId, FwTextureId};
use crate::math::{FwVec3, FwVec4};
use crate::results::FwText;
use crate::status::{FwStatus, Out, call, returning};

/// What is drawn for the particles.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub enum FwRendererKind {
    #[default]
    Sprite,
    Mesh,
    /// A strip from oldest to newest, through the particles that agree in the attributes `index` and `identity`.
    Ribbon,
    /// fw_packet_lights has these already.
    Light,
    /// fw_components_sync drives these.
    Component,
}

/// Which way a particle turns.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub enum FwFacing {
    #[default]
    Camera,
    /// Its up is along the attribute `velocity`.
    Velocity,
    /// Its up is along `direction`.
    Axis,
    /// It lies in the plane whose normal is `direction`.
    Plane,
}

/// The order in which particles are drawn. Ties go by id, oldest first.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub enum FwSort {
    #[default]
    Unsorted,
    /// From far to near along the view's direction.
    Depth,
    /// From far to near by distance to the camera.
    Distance,
    /// From the lowest value of the attribute `sort_key` to the highest.
    Key,
}

/// One way of showing an emitter's particles. The effect reference explains each setting, and those of other kinds are
/// zero. An asset has the name that the effect gives it, if any, and the id that has that name in the scene, if any.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwParticleRenderer {
    pub size: u32,
    pub kind: FwRendererKind,
    /// Within an instance, lower orders are drawn first.
    pub order: i32,
    pub layers: u32,

    /// For sprites, meshes and ribbons.
    pub blend: Choice<FwBlend>,
    pub facing: FwFacing,
    /// Of unit length, in the emitter's space.
    pub direction: FwVec3,
    pub sort: FwSort,
    pub sort_key: FwText,
    pub texture_name: FwText,
    pub texture: FwTextureId,
    pub mask_name: FwText,
    pub mask: FwTextureId,
    /// Whether each goes on beyond its edges, across and down. A mesh's always do, and a tiled ribbon's do across.
    pub texture_wraps: [bool; 2],
    pub mask_wraps: [bool; 2],
    pub lit: bool,
    pub soft: f32,
    pub shading: u32,

    /// For sprites.
    pub stretch: f32,
    pub flipbook: [u32; 2],
    pub frames: u32,
    pub blend_frames: bool,

    /// For meshes.
    pub tint_emission: bool,
    pub mesh_name: FwText,
    pub mesh: FwMeshId,
    pub material_name: FwText,
    pub material: FwMaterialId,
    /// An attribute with a quaternion, which replaces `facing`.
    pub orientation: FwText,

    /// For ribbons. Particles with different values of this attribute are in different strips.
    pub split: FwText,
    /// Zero if the texture spans the strip.
    pub tile: f32,
    pub smoothing: u32,
    pub slide: bool,
    pub closed: bool,
    pub miter: bool,

    /// For lights.
    pub radius: f32,
    pub intensity: f32,

    /// For components.
    pub limit: u32,
    pub component: FwText,
}
growing!(FwParticleRenderer, fw_init_particle_renderer);

fn optional(text: &Option<String>) -> FwText {
    text.as_deref().map(Into::into).unwrap_or_default()
}

impl FwParticleRenderer {
    fn shaded(surface: &Surface, facing: Facing, names: &AssetNames) -> Self {
        let find = |name: &Option<String>| {
            name.as_deref().and_then(|it| names.texture(it)).map(Into::into)
        };
        let (facing, direction) = match facing {
            Facing::Camera => (FwFacing::Camera, FwVec3::default()),
            Facing::Velocity => (FwFacing::Velocity, FwVec3::default()),
            Facing::Axis(axis) => (FwFacing::Axis, axis.into()),
            Facing::Plane(normal) => (FwFacing::Plane, normal.into()),
            other => panic!("FwFacing lacks {other:?}"),
        };
        let (sort, sort_key) = match &surface.sort {
            Sort::Unsorted => (FwSort::Unsorted, FwText::default()),
            Sort::Depth => (FwSort::Depth, FwText::default()),
            Sort::Distance => (FwSort::Distance, FwText::default()),
            Sort::Key(attribute) => (FwSort::Key, attribute.as_str().into()),
            other => panic!("FwSort lacks {other:?}"),
        };
        Self {
            blend: surface.blend.into(),
            facing,
            direction,
            sort,
            sort_key,
            texture_name: optional(&surface.texture),
            texture: find(&surface.texture).unwrap_or_default(),
            mask_name: optional(&surface.mask),
            mask: find(&surface.mask).unwrap_or_default(),
            texture_wraps: surface.texture_wraps,
            mask_wraps: surface.mask_wraps,
            lit: surface.lit,
            soft: surface.soft,
            shading: surface.shading,
            ..Self::default()
        }
    }

    fn new(renderer: &ParticleRenderer, names: &AssetNames) -> Self {
        let of_kind = match &renderer.kind {
            &RendererKind::Sprite {
                ref surface,
                facing,
                stretch,
                flipbook,
                blend_frames,
                frames,
                ..
            } => Self {
                stretch,
                flipbook,
                frames,
                blend_frames,
                ..Self::shaded(surface, facing, names)
            },
            RendererKind::Mesh {
                surface,
                mesh,
                material,
                facing,
                orientation,
                tint_emission,
                ..
            } => Self {
                kind: FwRendererKind::Mesh,
                tint_emission: *tint_emission,
                mesh_name: mesh.as_str().into(),
                mesh: names.mesh(mesh).map(Into::into).unwrap_or_default(),
                material_name: optional(material),
                material: material
                    .as_deref()
                    .and_then(|it| names.material(it))
                    .map(Into::into)
                    .unwrap_or_default(),
                orientation: optional(orientation),
                ..Self::shaded(surface, *facing, names)
            },
            &RendererKind::Ribbon {
                ref surface,
                facing,
                ref split,
                tile,
                slide,
                closed,
                miter,
                smoothing,
                ..
            } => Self {
                kind: FwRendererKind::Ribbon,
                split: optional(split),
                tile: tile.unwrap_or(0.0),
                smoothing,
                slide,
                closed,
                miter,
                ..Self::shaded(surface, facing, names)
            },
            &RendererKind::Light { radius, intensity, .. } => {
                Self { kind: FwRendererKind::Light, radius, intensity, ..Self::default() }
            }
            RendererKind::Component { name, limit, .. } => Self {
                kind: FwRendererKind::Component,
                limit: *limit,
                component: name.as_str().into(),
                ..Self::default()
            },
            other => panic!("FwRendererKind lacks {other:?}"),
        };
        Self { order: renderer.order, layers: renderer.layers, ..of_kind }
    }
}

/// Lists a group's renderers, in the order of drawing. There is at least one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_particle_renderers(
    packet: Option<&FwPacket>,
    group: usize,
    renderers: *mut FwParticleRenderer,
    capacity: usize,
    count: Out<usize>,
) -> FwStatus {
    returning(count, || {
        let packet = FwPacket::shared(packet)?;
        let items = group_of(&packet, group)?
            .renderers()
            .iter()
            .map(|it| FwParticleRenderer::new(it, packet.names()));
        // SAFETY: the host promises room for `capacity` structs, of the size that the first states.
        unsafe { FwParticleRenderer::fill_array(renderers, capacity, items) }
    })
}

/// A value that an effect may give a renderer. A sprite's own X runs to the right of its texture, its Y up, and its Z
/// toward the viewer.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwDrawInput {
    /// What the particle's width is multiplied by along each of its own axes.
    Scale,
    /// The point of the shape that lies at the particle's position. A sprite reaches from -0.5 to 0.5.
    Pivot,
    /// If given, it replaces the renderer's `direction`.
    Direction,
    /// If given, a quaternion that turns the particle's own axes, and replaces its facing.
    Orientation,
    /// A quaternion from the space of directions and orientations to the emitter's.
    Frame,
    /// The direction, in the particle's own axes, about which its rotation turns it.
    SpinAxis,
    /// The left, top, width and height of the part of the texture to use.
    TextureRegion,
    /// What texture coordinates are multiplied by, and what is then added to them.
    TextureRepeat,
    TextureOffset,
    MaskRegion,
    MaskRepeat,
    MaskOffset,
    /// Nothing is drawn where the texture's alpha times the mask is below this.
    Erosion,
    ErosionSoftness,
    EdgeWidth,
    EdgeColor,
    Emission,
    Distortion,
    Custom,
}

const _: () = assert!(FwDrawInput::Custom as usize + 1 == DrawInput::ALL.len());

/// Where the value of an FwDrawInput is found.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwInputValue {
    pub size: u32,
    /// Whether the effect gives it.
    pub is_given: bool,
    /// How many of its parts come from `attribute`, through fw_packet_particle_attribute.
    pub parts: u32,
    /// The other parts, which are the same for all particles.
    pub constant: FwVec4,
    pub attribute: FwText,
}
growing!(FwInputValue, fw_init_input_value);

/// One input of the renderer at this place in a group's list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_packet_particle_input(
    packet: Option<&FwPacket>,
    group: usize,
    renderer: usize,
    input: Choice<FwDrawInput>,
    value: *mut FwInputValue,
) -> FwStatus {
    let query = || {
        let (packet, input) = (FwPacket::shared(packet)?, input.decode(DrawInput::ALL)?);
        let renderer = nth(group_of(&packet, group)?.renderers(), renderer, "renderer")?;
        let (attribute, parts) = match renderer.input(input) {
            Some(InputValue::Attribute { name, parts, .. }) => {
                (name.as_str().into(), *parts as u32)
            }
            _ => Default::default(),
        };
        let (is_given, constant) =
            (renderer.input(input).is_some(), renderer.constant(input).into());
        Ok(FwInputValue { size: 0, is_given, parts, constant, attribute })
    };
    // SAFETY: the host promises that `value` is null or has the size that it states.
    call(|| unsafe { FwInputValue::fill_required(value, query) })
}

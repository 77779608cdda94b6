//! Cameras and lights.

use framewright::glam::{DMat4, Quat, Vec3, Vec4};
use framewright::scene::{Lighting, PointLight, View, ViewId};

use crate::arguments::{Growing, growing};
use crate::ids::{FwLightId, FwViewId, optional};
use crate::math::{FwPosition, FwVec3, FwVec4};
use crate::status::{FwStatus, Out};
use crate::world::{FwWorld, add, change};

/// A camera. Unrotated, it looks along -Z with +Y up.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwViewDesc {
    pub size: u32,
    /// It sees the primitives that are in any of these layers: all by default.
    pub layers: u32,
    pub position: FwPosition,
    /// A quaternion, such as fw_look_rotation gives.
    pub rotation: FwVec4,
    /// In radians: 1 by default.
    pub fov_y: f32,
    /// Width over height: 1 by default.
    pub aspect: f32,
    /// 0.1 by default.
    pub near_plane: f32,
    /// Infinity by default, as is the next.
    pub far_plane: f32,
    pub draw_distance: f32,
    /// If not null, it replaces the perspective above: 16 numbers in columns, to a clip space with +Y up and depth
    /// from 0 (near) to 1. The renderer turns that into its own.
    pub projection: *const f64,
    /// It leaves out what lies behind opaque surfaces. You then draw it in two phases: see fw_renderer_cull_occluded.
    pub occlusion: bool,
    /// Multiplies sizes on screen when levels of detail are chosen: 1 by default.
    pub lod_scale: f32,
    /// If set, it chooses levels of detail and applies primitives' draw distances as that view does. A shadow view
    /// names the camera here.
    pub lod_view: FwViewId,
}
growing!(FwViewDesc, fw_init_view_desc);

impl Default for FwViewDesc {
    fn default() -> Self {
        Self {
            size: 0,
            layers: u32::MAX,
            position: FwPosition::default(),
            rotation: Vec4::from(Quat::IDENTITY).into(),
            fov_y: 1.0,
            aspect: 1.0,
            near_plane: 0.1,
            far_plane: f32::INFINITY,
            draw_distance: f32::INFINITY,
            projection: std::ptr::null(),
            occlusion: false,
            lod_scale: 1.0,
            lod_view: FwViewId::default(),
        }
    }
}

/// # Safety
///
/// The pointers are as the header says.
pub(crate) unsafe fn view_of(desc: *const FwViewDesc) -> crate::status::Result<View> {
    // SAFETY: the caller vouches for `desc`, and that its projection is null or 16 doubles.
    let (desc, projection) = unsafe {
        let desc = FwViewDesc::read(desc)?;
        (desc, desc.projection.cast::<[f64; 16]>().as_ref())
    };
    let lens = match projection {
        Some(columns) => View::new(DMat4::from_cols_array(columns)),
        None => View::perspective(desc.fov_y, desc.aspect, desc.near_plane, desc.far_plane),
    };
    let view = lens.placed(desc.position.into(), desc.rotation.into());
    let view = view.occlusion(desc.occlusion).lod_scale(desc.lod_scale);
    let view = view.lod_view(optional::<_, ViewId>(desc.lod_view));
    Ok(view.layers(desc.layers).draw_distance(desc.draw_distance))
}

/// The rotation of a camera at `eye` that faces `target`, with +Y up.
#[unsafe(no_mangle)]
pub extern "C" fn fw_look_rotation(eye: FwPosition, target: FwPosition) -> FwVec4 {
    Vec4::from(View::new(DMat4::IDENTITY).looking(eye.into(), target.into()).rotation).into()
}

/// Adds a view, which every packet has until it is removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_view_add(
    world: Option<&FwWorld>,
    desc: *const FwViewDesc,
    view: Out<FwViewId>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` is null or valid, as are the pointers in it.
    add(world, view, |it| Ok(it.scene.add_view(unsafe { view_of(desc) }?)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_view_set(
    world: Option<&FwWorld>,
    view: FwViewId,
    desc: *const FwViewDesc,
) -> FwStatus {
    // SAFETY: the host promises that `desc` is null or valid, as are the pointers in it.
    change(world, |it| Ok(it.scene.set_view(view.into(), unsafe { view_of(desc) }?)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_view_remove(world: Option<&FwWorld>, view: FwViewId) -> FwStatus {
    change(world, |it| Ok(it.scene.remove_view(view.into())?))
}

/// Sets the sun and the ambient light. Colours are linear.
#[unsafe(no_mangle)]
pub extern "C" fn fw_world_set_lighting(
    world: Option<&FwWorld>,
    to_sun: FwVec3,
    sun_color: FwVec3,
    ambient: FwVec3,
) -> FwStatus {
    let lighting = Lighting::new(to_sun.into(), sun_color.into(), ambient.into());
    change(world, |it| Ok(it.scene.set_lighting(lighting)?))
}

/// A point light. By default it is white, reaches 10 and shines in all layers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FwLightDesc {
    pub size: u32,
    pub layers: u32,
    pub position: FwPosition,
    /// Its colour on a surface that faces it from a distance of 1.
    pub color: FwVec3,
    pub range: f32,
}
growing!(FwLightDesc, fw_init_light_desc);

impl Default for FwLightDesc {
    fn default() -> Self {
        let (position, color) = (FwPosition::default(), Vec3::ONE.into());
        Self { size: 0, layers: u32::MAX, position, color, range: 10.0 }
    }
}

impl From<&PointLight> for FwLightDesc {
    fn from(&PointLight { position, color, range, layers, .. }: &PointLight) -> Self {
        Self { size: 0, layers, position: position.into(), color: color.into(), range }
    }
}

impl From<FwLightDesc> for PointLight {
    fn from(desc: FwLightDesc) -> Self {
        Self::new(desc.position.into(), desc.color.into(), desc.range).layers(desc.layers)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_light_add(
    world: Option<&FwWorld>,
    desc: *const FwLightDesc,
    light: Out<FwLightId>,
) -> FwStatus {
    // SAFETY: the host promises that `desc` is null or has the size that it states.
    add(world, light, |it| Ok(it.scene.add_light(unsafe { FwLightDesc::read(desc) }?.into())?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_light_set(
    world: Option<&FwWorld>,
    light: FwLightId,
    desc: *const FwLightDesc,
) -> FwStatus {
    change(world, |it| {
        // SAFETY: the host promises that `desc` is null or has the size that it states.
        Ok(it.scene.set_light(light.into(), unsafe { FwLightDesc::read(desc) }?.into())?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_light_remove(world: Option<&FwWorld>, light: FwLightId) -> FwStatus {
    change(world, |it| Ok(it.scene.remove_light(light.into())?))
}

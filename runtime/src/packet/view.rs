//! Cameras, and what they can see.
//!
//! A view keeps one clip space, with Y up and depth from 0 (near) to 1. A renderer's own is
//! derived from it in `f64`, so that reversed depth loses nothing.

use framewright_shaders::records::MAX_COORDINATE;
use glam::dcamera::rh::proj::directx;
use glam::{DMat4, DQuat, DVec3, DVec4, Mat3, Quat, Vec3};

use super::error::{SceneError, require};
use super::material::ViewId;
use super::mesh::Mesh;
use crate::math::{Bounds, Transform, WorldBounds};

#[inline]
pub(crate) fn is_in_world(position: DVec3) -> bool {
    position.abs().cmple(DVec3::splat(MAX_COORDINATE)).all()
}

pub(crate) fn check_position(position: DVec3) -> Result<(), SceneError> {
    require(is_in_world(position), "a position", "finite and within 1e11 of the origin")
}

/// A renderer's conventions for clip space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClipSpace {
    /// Depth is 1 at the near plane and 0 at the far one.
    pub reversed_depth: bool,
    /// +Y is the top of the picture, as in wgpu, or in Vulkan under a viewport of negative height.
    pub y_up: bool,
}

impl ClipSpace {
    /// Sets [`reversed_depth`](Self#structfield.reversed_depth).
    #[must_use]
    pub fn reversed_depth(self, reversed_depth: bool) -> Self {
        Self { reversed_depth, ..self }
    }

    /// Sets [`y_up`](Self#structfield.y_up).
    #[must_use]
    pub fn y_up(self, y_up: bool) -> Self {
        Self { y_up, ..self }
    }
}

/// A camera. Unrotated, it looks along -Z with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// Where it is.
    pub position: DVec3,
    /// How it is turned.
    pub rotation: Quat,
    /// From its own space to a clip space with +Y up, and depth from 0 (near) to 1 (far).
    pub projection: DMat4,
    /// It sees the primitives that are in any of these layers.
    pub layers: u32,
    /// It does not see primitives whose bounds are further away than this.
    pub draw_distance: f32,
    /// Multiplies sizes on screen when levels of detail are chosen. Below 1, levels are coarser.
    pub lod_scale: f32,
    /// Another view, by whose position, lens and `lod_scale` it chooses levels of detail and applies primitives'
    /// draw distances. A shadow view names the camera here. It is ignored once that is removed.
    pub lod_view: Option<ViewId>,
    /// Whether a renderer leaves out what lies behind opaque surfaces. The host must then draw the
    /// view in two phases.
    pub occlusion: bool,
}

impl View {
    /// A camera at the origin that sees all layers at any distance.
    pub fn new(projection: DMat4) -> Self {
        Self {
            position: DVec3::ZERO,
            rotation: Quat::IDENTITY,
            projection,
            layers: u32::MAX,
            draw_distance: f32::INFINITY,
            lod_scale: 1.0,
            lod_view: None,
            occlusion: false,
        }
    }

    /// `fov_y` is in radians, `aspect` is width over height, and `far` may be infinite. Numbers
    /// that make no sense give a view that the scene refuses.
    pub fn perspective(fov_y: f32, aspect: f32, near: f32, far: f32) -> Self {
        let [fov_y, aspect, near, far] = [fov_y, aspect, near, far].map(f64::from);
        let sound = 0.0 < fov_y && fov_y < std::f64::consts::PI && aspect > 0.0;
        Self::new(match sound && 0.0 < near && near < far {
            false => DMat4::NAN,
            true if far.is_finite() => directx::perspective(fov_y, aspect, near, far),
            true => directx::perspective_infinite(fov_y, aspect, near),
        })
    }

    /// A camera that sees a box of this width and height.
    pub fn orthographic(width: f32, height: f32, near: f32, far: f32) -> Self {
        let [x, y, near, far] = [width / 2.0, height / 2.0, near, far].map(f64::from);
        let sound = x > 0.0 && y > 0.0 && near < far;
        Self::new(if sound { directx::orthographic(-x, x, -y, y, near, far) } else { DMat4::NAN })
    }

    /// Puts it somewhere, turned some way.
    #[must_use]
    pub fn placed(self, position: DVec3, rotation: Quat) -> Self {
        Self { position, rotation, ..self }
    }

    /// Puts it at `eye`, facing `target`, with +Y up (or -Z, when it looks along Y).
    #[must_use]
    pub fn looking(self, eye: DVec3, target: DVec3) -> Self {
        let back = (eye - target).normalize_or(DVec3::Z).as_vec3();
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X * back.y.signum());
        self.placed(eye, Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)))
    }

    /// Sets [`layers`](Self#structfield.layers).
    #[must_use]
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Sets [`draw_distance`](Self#structfield.draw_distance).
    #[must_use]
    pub fn draw_distance(self, draw_distance: f32) -> Self {
        Self { draw_distance, ..self }
    }

    /// Sets [`lod_scale`](Self#structfield.lod_scale).
    #[must_use]
    pub fn lod_scale(self, lod_scale: f32) -> Self {
        Self { lod_scale, ..self }
    }

    /// Sets [`lod_view`](Self#structfield.lod_view).
    #[must_use]
    pub fn lod_view(self, lod_view: impl Into<Option<ViewId>>) -> Self {
        Self { lod_view: lod_view.into(), ..self }
    }

    /// Sets [`occlusion`](Self#structfield.occlusion).
    #[must_use]
    pub fn occlusion(self, occlusion: bool) -> Self {
        Self { occlusion, ..self }
    }

    /// From positions relative to the camera, in the world's axes, to `clip` space.
    pub fn clip_from_relative(&self, clip: ClipSpace) -> DMat4 {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| self.projection.row(row));
        let y = if clip.y_up { y } else { -y };
        let z = if clip.reversed_depth { w - z } else { z };
        DMat4::from_cols(x, y, z, w).transpose() * self.view_from_relative()
    }

    pub(crate) fn view_from_relative(&self) -> DMat4 {
        DMat4::from_quat(self.orientation().inverse())
    }

    pub(crate) fn orientation(&self) -> DQuat {
        self.rotation.as_dquat().normalize()
    }

    /// What it can see, for culling on the CPU.
    pub fn frustum(&self) -> Frustum {
        let clip = self.clip_from_relative(ClipSpace::default());
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip.row(row));
        // An infinite far plane has no normal, and a positive distance that everything passes.
        let planes = [w + x, w - x, w + y, w - y, z, w - z]
            .map(|plane| plane / plane.truncate().length().max(1e-12));
        Frustum { origin: self.position, planes, draw_distance: self.draw_distance }
    }

    pub(crate) fn check(&self) -> Result<(), SceneError> {
        check_position(self.position)?;
        require(self.orientation().is_finite(), "a view's rotation", "finite and not zero")?;
        require(self.draw_distance >= 0.0, "a draw distance", "zero or more")?;
        require((0.0..=1e6).contains(&self.lod_scale), "a view's `lod_scale`", "from 0 to 1e6")?;
        let projects =
            self.projection.as_mat4().is_finite() && self.projection.determinant() != 0.0;
        require(projects, "a view's projection", "finite, with a positive size and near before far")
    }
}

/// How a view chooses levels of detail.
///
/// Something's *size on screen* is the share of the view's height that the sphere around its bounds
/// would take up in the middle of the picture. So turning the camera changes no level.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LodView {
    /// From where distances are measured.
    pub position: DVec3,
    /// The size on screen of a sphere of radius 1, at a distance of 1.
    pub scale: f32,
    /// Whether sizes shrink with distance.
    pub is_perspective: bool,
}

impl LodView {
    /// `followed` is `view` itself, unless that names another.
    pub(crate) fn new(view: &View, followed: &View) -> Self {
        let [y, w] = [1, 3].map(|row| followed.projection.row(row));
        let forward = w.truncate().length();
        let is_perspective = forward > 0.0;
        // The cross product leaves out the shift of an off-centre lens.
        let zoom = match is_perspective {
            true => y.truncate().cross(w.truncate()).length() / (forward * forward),
            false => y.truncate().length() / w.w.abs(),
        };
        let scale =
            view.lod_scale * if std::ptr::eq(view, followed) { 1.0 } else { followed.lod_scale };
        Self { position: followed.position, scale: zoom as f32 * scale, is_perspective }
    }

    /// The level at which to draw a mesh with these bounds, where 0 is the mesh itself.
    pub fn level(&self, mesh: &Mesh, bounds: &Bounds, transform: &Transform) -> usize {
        if mesh.lods().is_empty() {
            return 0;
        }
        let scale = Vec3::from([0, 1, 2].map(|axis| transform.linear.col(axis).length()));
        let size = (bounds.half_extent * scale).length() * self.scale;
        let distance = transform.transform_point(bounds.center).distance(self.position) as f32;
        let away = if self.is_perspective { distance } else { 1.0 };
        mesh.lods().iter().take_while(|lod| size < lod.screen_size * away).count()
    }
}

/// The CPU's side of culling, for what is too little to be worth a dispatch.
#[derive(Clone, Debug)]
pub struct Frustum {
    origin: DVec3,
    /// Relative to `origin`, with normals that point inwards.
    pub(crate) planes: [DVec4; 6],
    draw_distance: f32,
}

impl Frustum {
    /// Whether something with these bounds and its own draw distance can be seen.
    pub fn sees(&self, bounds: &WorldBounds, draw_distance: f32) -> bool {
        let center = (bounds.center - self.origin).extend(1.0);
        let reaches = |plane: &DVec4| {
            plane.dot(center) + plane.truncate().abs().dot(bounds.half_extent) >= 0.0
        };
        self.planes.iter().all(reaches)
            && bounds.distance_to(self.origin) <= f64::from(draw_distance.min(self.draw_distance))
    }
}

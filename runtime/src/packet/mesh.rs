//! Triangle meshes, checked as they are built so that no renderer has to.

use std::hash::Hasher;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use framewright_shaders::internal::MAX_LODS;
use glam::{Vec2, Vec3, Vec4};

use super::error::{SceneError, require, require_length};
use crate::hash::StateHasher;
use crate::math::Bounds;

/// One corner of a [`Mesh`], laid out as renderers read it. It may gain fields, so take its stride
/// and offsets from `size_of` and `offset_of!`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Vertex {
    /// In the mesh's own space.
    pub position: [f32; 3],
    /// Zero where the mesh is shaded flat.
    pub normal: [f32; 3],
    /// (0, 0) is the texture's top left corner.
    pub uv: [f32; 2],
    /// Linear red, green, blue and alpha.
    pub color: [f32; 4],
}

/// What a vertex can have for the host's shaders. It lies apart from the [`Vertex`], so that a mesh
/// without any of it pays nothing. What has not been set is zero.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct VertexExtras {
    /// The direction in which the first texture coordinate grows, and the sign of the bitangent.
    pub tangent: [f32; 4],
    /// A second pair of texture coordinates.
    pub second_uv: [f32; 2],
    /// The joints that move it.
    pub joints: [u16; 4],
    /// The weight of each joint.
    pub weights: [f32; 4],
}

/// What a scene still needs of a streamed mesh's data, once it has dropped that.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Summary {
    digest: u64,
    radius: f32,
}

/// Indexed triangles, whose fronts wind counter-clockwise.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    bounds: Bounds,
    lods: Vec<Lod>,
    /// One for each vertex, or none.
    extras: Vec<VertexExtras>,
    streamed: Option<Summary>,
}

/// A coarser level of detail of a [`Mesh`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lod {
    /// What is drawn. It has no levels of its own.
    pub mesh: Mesh,
    /// The [size on screen](super::LodView) below which this level takes over from the one before.
    pub screen_size: f32,
}

impl Mesh {
    /// A white mesh that is shaded flat, with three indices to a triangle.
    pub fn new(positions: &[Vec3], indices: impl Into<Vec<u32>>) -> Result<Self, SceneError> {
        let indices = indices.into();
        let whole = !indices.is_empty() && indices.len() % 3 == 0;
        let countable = u32::try_from(indices.len()).is_ok();
        require(whole && countable, "a mesh's index count", "a positive 32-bit multiple of three")?;
        if let Some(&index) = indices.iter().find(|&&index| index as usize >= positions.len()) {
            return Err(SceneError::IndexOutOfRange { index, vertices: positions.len() });
        }
        require(positions.iter().all(|it| it.is_finite()), "a mesh's positions", "finite")?;

        let min = positions.iter().copied().fold(Vec3::MAX, Vec3::min);
        let max = positions.iter().copied().fold(Vec3::MIN, Vec3::max);
        let white = Vertex { color: [1.0; 4], ..Vertex::zeroed() };
        let vertices = positions.iter().map(|it| Vertex { position: it.to_array(), ..white });
        let bounds = Bounds::from_min_max(min, max);
        Ok(Self::of(vertices.collect(), indices, bounds))
    }

    fn of(vertices: Vec<Vertex>, indices: Vec<u32>, bounds: Bounds) -> Self {
        Self { vertices, indices, bounds, lods: Vec::new(), extras: Vec::new(), streamed: None }
    }

    /// A square of side 1 about the origin that faces +Z, with the whole texture on it.
    pub fn quad() -> Self {
        Self::of_squares(&[(Vec3::X, Vec3::Y)], 0.0)
    }

    /// A cube of side 1 about the origin, with the whole texture on each face.
    pub fn cube() -> Self {
        let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
        Self::of_squares(&[(x, y), (-x, y), (-z, y), (z, y), (x, -z), (x, z)], 0.5)
    }

    /// Unit squares, each with its right and up, at `distance` from the origin.
    fn of_squares(faces: &[(Vec3, Vec3)], distance: f32) -> Self {
        let (mut vertices, mut indices) = (Vec::new(), Vec::new());
        for &(right, up) in faces {
            let normal = right.cross(up);
            indices.extend([0, 1, 2, 0, 2, 3].map(|corner| vertices.len() as u32 + corner));
            vertices.extend([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(|[u, v]| {
                Vertex {
                    position: (right * (u - 0.5) + up * (0.5 - v) + normal * distance).to_array(),
                    normal: normal.to_array(),
                    uv: [u, v],
                    color: [1.0; 4],
                }
            }));
        }
        let bounds = Bounds { center: Vec3::ZERO, half_extent: Vec3::new(0.5, 0.5, distance) };
        Self::of(vertices, indices, bounds)
    }

    /// Gives each vertex a normal.
    pub fn with_normals(self, normals: &[Vec3]) -> Result<Self, SceneError> {
        self.with("normals", normals, |vertex, normal| vertex.normal = normal.to_array())
    }

    /// Gives each vertex texture coordinates.
    pub fn with_uvs(self, uvs: &[Vec2]) -> Result<Self, SceneError> {
        self.with("texture coordinates", uvs, |vertex, uv| vertex.uv = uv.to_array())
    }

    /// Gives each vertex a linear colour, which multiplies the material's.
    pub fn with_colors(self, colors: &[Vec4]) -> Result<Self, SceneError> {
        self.with("vertex colours", colors, |vertex, color| vertex.color = color.to_array())
    }

    /// Gives each vertex a tangent, with the sign of its bitangent last.
    pub fn with_tangents(self, tangents: &[Vec4]) -> Result<Self, SceneError> {
        self.check("tangents", tangents)?;
        Ok(self.with_extras(tangents, |extras, tangent| extras.tangent = tangent.to_array()))
    }

    /// Gives each vertex a second pair of texture coordinates.
    pub fn with_second_uvs(self, uvs: &[Vec2]) -> Result<Self, SceneError> {
        self.check("second texture coordinates", uvs)?;
        Ok(self.with_extras(uvs, |extras, uv| extras.second_uv = uv.to_array()))
    }

    /// Gives each vertex four joints and their weights. Culling uses the bounds as they are, so give
    /// it [bounds](Self::with_bounds) that hold every pose.
    pub fn with_joints(self, joints: &[[u16; 4]], weights: &[Vec4]) -> Result<Self, SceneError> {
        require_length("sets of joints", self.vertices.len(), joints.len())?;
        self.check("weights", weights)?;
        let jointed = self.with_extras(joints, |extras, joints| extras.joints = *joints);
        Ok(jointed.with_extras(weights, |extras, weights| extras.weights = weights.to_array()))
    }

    /// Replaces the box that was measured around it.
    pub fn with_bounds(self, bounds: Bounds) -> Result<Self, SceneError> {
        check_bounds(&bounds)?;
        Ok(Self { bounds, ..self })
    }

    /// Readies it for a scene that drops its data once a packet has carried that. This reads all of
    /// it, so call it on the thread that loads it.
    pub fn into_streamed(self) -> Arc<Self> {
        let summary = Summary { digest: self.digest(), radius: self.radius() };
        Arc::new(Self { streamed: Some(summary), ..self })
    }

    /// Whether a scene drops its data once a packet has carried that.
    pub fn is_streamed(&self) -> bool {
        self.streamed.is_some()
    }

    /// A hash of the vertices and indices of all its levels.
    pub(crate) fn digest(&self) -> u64 {
        let of_data = || {
            let mut hasher = StateHasher::new();
            hasher.write_pod(&self.vertices);
            hasher.write_pod(&self.extras);
            hasher.write_pod(&self.indices);
            for lod in &self.lods {
                hasher.write_pod(&[lod.screen_size]);
                hasher.write_u64(lod.mesh.digest());
            }
            hasher.finish()
        };
        self.streamed.map_or_else(of_data, |it| it.digest)
    }

    /// The distance from its origin to its farthest vertex.
    pub(crate) fn radius(&self) -> f32 {
        let lengths = self.vertices.iter().map(|it| Vec3::from(it.position).as_dvec3().length());
        let of_data = || (lengths.fold(0.0, f64::max) as f32).min(f32::MAX);
        self.streamed.map_or_else(of_data, |it| it.radius)
    }

    pub(crate) fn without_data(&self) -> Self {
        let lods = self.lods.iter().map(|it| Lod { mesh: it.mesh.without_data(), ..*it }).collect();
        Self { lods, streamed: self.streamed, ..Self::of(Vec::new(), Vec::new(), self.bounds) }
    }

    /// Adds a coarser level of detail, which is drawn when the mesh takes up less than `screen_size`
    /// of a view's height. Each level needs a smaller size than the last. There can be seven.
    pub fn with_lod(mut self, mesh: Self, screen_size: f32) -> Result<Self, SceneError> {
        let last = self.lods.last().map_or(f32::INFINITY, |lod| lod.screen_size);
        let is_smaller = 0.0 < screen_size && screen_size < last;
        require(is_smaller, "a level's size on screen", "finite, positive and below the last")?;
        require(self.lods.len() + 1 < MAX_LODS, "a mesh's coarser levels", "at most seven")?;
        require(mesh.lods.is_empty(), "a level of detail", "a mesh with no levels of its own")?;
        let has_data = !self.indices.is_empty() && !mesh.indices.is_empty();
        require(has_data, "a level of detail", "a mesh that has its data")?;
        self.streamed = None;
        let [a, b] = [self.bounds, mesh.bounds];
        let min = (a.center - a.half_extent).min(b.center - b.half_extent);
        let max = (a.center + a.half_extent).max(b.center + b.half_extent);
        self.bounds = Bounds::from_min_max(min, max);
        self.lods.push(Lod { mesh, screen_size });
        Ok(self)
    }

    /// Its coarser levels of detail, from the finest on. The first is level 1.
    pub fn lods(&self) -> &[Lod] {
        &self.lods
    }

    fn with<T: Pod>(
        mut self,
        what: &'static str,
        values: &[T],
        set: impl Fn(&mut Vertex, &T),
    ) -> Result<Self, SceneError> {
        self.check(what, values)?;
        self.vertices.iter_mut().zip(values).for_each(|(vertex, value)| set(vertex, value));
        Ok(Self { streamed: None, ..self })
    }

    fn with_extras<T>(mut self, values: &[T], set: impl Fn(&mut VertexExtras, &T)) -> Self {
        self.extras.resize(values.len(), VertexExtras::zeroed());
        self.extras.iter_mut().zip(values).for_each(|(extras, value)| set(extras, value));
        Self { streamed: None, ..self }
    }

    /// Refuses a list of floats unless it has finite ones for each vertex.
    fn check<T: Pod>(&self, what: &'static str, values: &[T]) -> Result<(), SceneError> {
        require_length(what, self.vertices.len(), values.len())?;
        let floats: &[f32] = bytemuck::cast_slice(values);
        require(floats.iter().all(|it| it.is_finite()), what, "finite")
    }

    /// What each vertex has for the host's shaders, or nothing.
    pub fn extras(&self) -> &[VertexExtras] {
        &self.extras
    }

    /// The vertices.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// Three to a triangle.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The box around the vertices of all its levels.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}

pub(crate) fn check_bounds(&Bounds { center, half_extent }: &Bounds) -> Result<(), SceneError> {
    let is_box = center.is_finite() && half_extent.is_finite() && half_extent.min_element() >= 0.0;
    require(is_box, "bounds", "finite, and not of negative size")
}

//! Materials and their textures, and the ids by which primitives and packets name assets.

use glam::{Vec3, Vec4};

use super::error::{SceneError, require, require_length};
use crate::id::define_id;

/// Declares an id whose slot number is public, because shaders and packets use it.
macro_rules! define_indexed_id {
    ($(#[$doc:meta])* $name:ident) => {
        $crate::id::define_id!($(#[$doc])* $name);

        impl $name {
            /// The number of its slot, by which packets and shaders know it. Slots are reused.
            pub fn index(self) -> u32 {
                self.0.index
            }
        }
    };
}
pub(crate) use define_indexed_id;

define_indexed_id!(
    /// Names a [`Mesh`](crate::scene::Mesh) in a scene.
    MeshId
);
define_indexed_id!(
    /// Names a [`Texture`] in a scene.
    TextureId
);
define_indexed_id!(
    /// Names a [`Material`] in a scene.
    MaterialId
);
define_id!(
    /// Names a [`View`](crate::scene::View) in a scene.
    ViewId
);

/// How a texture is read between its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Blends texels and mipmaps.
    #[default]
    Linear,
    /// Shows texels as squares when magnified.
    Nearest,
}

/// How a texture is read beyond its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// It repeats.
    #[default]
    Repeat,
    /// It repeats, mirrored every other time.
    Mirror,
    /// Its edge goes on.
    Clamp,
}

/// A picture with sRGB colour and linear alpha, a byte to a channel. Renderers make its mipmaps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    size: [u32; 2],
    rgba: Vec<u8>,
    filter: Filter,
    wrap: [Wrap; 2],
    name: String,
}

impl Texture {
    /// `rgba` holds the rows from the top down, with no padding.
    pub fn new(width: u32, height: u32, rgba: impl Into<Vec<u8>>) -> Result<Self, SceneError> {
        let rgba = rgba.into();
        require(width > 0 && height > 0, "a texture's width and height", "positive")?;
        let bytes = (width as usize).saturating_mul(height as usize).saturating_mul(4);
        require_length("bytes of texels", bytes, rgba.len())?;
        Ok(Self {
            size: [width, height],
            rgba,
            filter: Filter::Linear,
            wrap: [Wrap::Repeat; 2],
            name: "a texture".into(),
        })
    }

    /// Sets how it is read between texels.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets how it is read beyond its edges, across and down.
    #[must_use]
    pub fn with_wrap(self, u: Wrap, v: Wrap) -> Self {
        Self { wrap: [u, v], ..self }
    }

    /// Sets what errors and debuggers call it.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// What errors and debuggers call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The texels.
    pub fn rgba(&self) -> &[u8] {
        &self.rgba
    }

    /// How it is read between texels.
    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// How it is read beyond its edges, across and down.
    pub fn wrap(&self) -> [Wrap; 2] {
        self.wrap
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface has holes where alpha is below this.
    Masked(f32),
    /// The surface is blended over what is behind it. Such primitives are drawn back to front.
    Blended,
}

/// How a surface looks. Colours are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Multiplies the texture and the vertex colours.
    pub base_color: Vec4,
    /// The base colour's texture.
    pub texture: Option<TextureId>,
    /// Light that the surface gives off.
    pub emissive: Vec3,
    /// What alpha means.
    pub alpha: Alpha,
    /// Whether the backs of triangles are drawn too.
    pub double_sided: bool,
    /// Whether it shows its base colour whatever the lights.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self::new(Vec4::ONE)
    }
}

impl Material {
    /// An opaque, lit, one-sided material.
    pub fn new(base_color: impl Into<Vec4>) -> Self {
        Self {
            base_color: base_color.into(),
            texture: None,
            emissive: Vec3::ZERO,
            alpha: Alpha::Opaque,
            double_sided: false,
            unlit: false,
        }
    }

    /// Sets [`texture`](Self#structfield.texture).
    #[must_use]
    pub fn texture(self, texture: impl Into<Option<TextureId>>) -> Self {
        Self { texture: texture.into(), ..self }
    }

    /// Sets [`emissive`](Self#structfield.emissive).
    #[must_use]
    pub fn emissive(self, emissive: impl Into<Vec3>) -> Self {
        Self { emissive: emissive.into(), ..self }
    }

    /// Sets [`alpha`](Self#structfield.alpha).
    #[must_use]
    pub fn alpha(self, alpha: Alpha) -> Self {
        Self { alpha, ..self }
    }

    /// Sets [`double_sided`](Self#structfield.double_sided).
    #[must_use]
    pub fn double_sided(self, double_sided: bool) -> Self {
        Self { double_sided, ..self }
    }

    /// Sets [`unlit`](Self#structfield.unlit).
    #[must_use]
    pub fn unlit(self, unlit: bool) -> Self {
        Self { unlit, ..self }
    }

    /// The alpha below which the surface has holes: zero unless it is masked.
    pub fn alpha_cutoff(&self) -> f32 {
        if let Alpha::Masked(cutoff) = self.alpha { cutoff } else { 0.0 }
    }

    pub(crate) fn check(&self) -> Result<(), SceneError> {
        let colors = self.base_color.is_finite() && self.emissive.is_finite();
        require(colors, "a material's colours", "finite")?;
        require(self.alpha_cutoff().is_finite(), "a material's alpha cutoff", "finite")
    }
}

//! Materials, and the ids by which primitives and packets name assets.

use glam::{Vec3, Vec4};

use super::error::{SceneError, require};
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
    /// Names a [`Texture`](crate::scene::Texture) in a scene.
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
    /// More textures, such as a normal map, which only the host's shaders read.
    pub textures: [Option<TextureId>; 7],
    /// Numbers that only the host's shaders read.
    pub constants: [f32; 16],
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
            textures: [None; 7],
            constants: [0.0; 16],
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

    /// Sets [`textures`](Self#structfield.textures), from the first on. More than seven do not compile.
    #[must_use]
    pub fn textures<const N: usize>(mut self, textures: [impl Into<Option<TextureId>>; N]) -> Self {
        const { assert!(N <= 7) };
        self.textures[..N].copy_from_slice(&textures.map(Into::into));
        self
    }

    /// Sets [`constants`](Self#structfield.constants), from the first on. More than 16 do not compile.
    #[must_use]
    pub fn constants<const N: usize>(mut self, constants: [f32; N]) -> Self {
        const { assert!(N <= 16) };
        self.constants[..N].copy_from_slice(&constants);
        self
    }

    /// The base colour's texture, and then the others.
    pub fn all_textures(&self) -> [Option<TextureId>; 8] {
        std::array::from_fn(|n| n.checked_sub(1).map_or(self.texture, |n| self.textures[n]))
    }

    /// The alpha below which the surface has holes: zero unless it is masked.
    pub fn alpha_cutoff(&self) -> f32 {
        if let Alpha::Masked(cutoff) = self.alpha { cutoff } else { 0.0 }
    }

    pub(crate) fn check(&self) -> Result<(), SceneError> {
        let colors = self.base_color.is_finite() && self.emissive.is_finite();
        require(colors, "a material's colours", "finite")?;
        require(
            self.constants.iter().all(|it| it.is_finite()),
            "a material's constants",
            "finite",
        )?;
        require(self.alpha_cutoff().is_finite(), "a material's alpha cutoff", "finite")
    }
}

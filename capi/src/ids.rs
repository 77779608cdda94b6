//! Ids, each a type of its own so that C cannot mix them up. cbindgen expands no macros, so the
//! structs are spelled out.

use framewright::fx::FxId;
use framewright::particles::{EffectId, InstanceId};
use framewright::scene::{LightId, MaterialId, MeshId, PrimitiveId, TextureId, ViewId};
use framewright::tick::{LevelId, TickId, TickableId, TimerId};

/// Converts between an id and the runtime's, which has the same layout.
macro_rules! same_as {
    ($($ours:ident: $theirs:ident),* $(,)?) => {$(
        const _: () = assert!(size_of::<$ours>() == size_of::<$theirs>());

        impl From<$theirs> for $ours {
            fn from(id: $theirs) -> Self {
                Self { index: id.to_bits() as u32, generation: (id.to_bits() >> 32) as u32 }
            }
        }

        impl From<$ours> for $theirs {
            fn from(id: $ours) -> Self {
                Self::from_bits(u64::from(id.generation) << 32 | u64::from(id.index))
            }
        }
    )*};
}

/// The runtime's id, or none for zero.
pub(crate) fn optional<Ours: Default + PartialEq + Into<Theirs>, Theirs>(
    id: Ours,
) -> Option<Theirs> {
    (id != Ours::default()).then(|| id.into())
}

same_as! {
    FwTickId: TickId,
    FwTimerId: TimerId,
    FwTickableId: TickableId,
    FwLevelId: LevelId,
    FwMeshId: MeshId,
    FwTextureId: TextureId,
    FwMaterialId: MaterialId,
    FwPrimitiveId: PrimitiveId,
    FwViewId: ViewId,
    FwLightId: LightId,
    FwEffectId: EffectId,
    FwInstanceId: InstanceId,
    FwFxId: FxId,
}

/// Names a tick.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwTickId {
    pub index: u32,
    pub generation: u32,
}

/// Names a timer.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwTimerId {
    pub index: u32,
    pub generation: u32,
}

/// Names a tickable.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwTickableId {
    pub index: u32,
    pub generation: u32,
}

/// Names a level.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwLevelId {
    pub index: u32,
    pub generation: u32,
}

/// Names a mesh.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwMeshId {
    pub index: u32,
    pub generation: u32,
}

/// Names a texture.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwTextureId {
    pub index: u32,
    pub generation: u32,
}

/// Names a material.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwMaterialId {
    pub index: u32,
    pub generation: u32,
}

/// Names a primitive. Shaders find it by its index.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwPrimitiveId {
    pub index: u32,
    pub generation: u32,
}

/// Names a view.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwViewId {
    pub index: u32,
    pub generation: u32,
}

/// Names a point light.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwLightId {
    pub index: u32,
    pub generation: u32,
}

/// Names a compiled effect.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwEffectId {
    pub index: u32,
    pub generation: u32,
}

/// Names an instance of an effect.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwInstanceId {
    pub index: u32,
    pub generation: u32,
}

/// Names an FX.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwFxId {
    pub index: u32,
    pub generation: u32,
}

/// Names a task of one graph or scope.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct FwTaskId {
    pub index: u32,
    pub generation: u32,
}

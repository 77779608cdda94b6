//! The budget for assets, what has been uploaded, and room for a scene to grow.

use framewright_vulkan::Residency;
use parking_lot::RwLock;

use super::gpu::FwGpu;
use super::renderer::FwRenderer;
use crate::arguments::Choice;
use crate::handle::{Handle, handle};
use crate::ids::{FwMeshId, FwTextureId};
use crate::scene::textures::{FwTextureFormat, formats};
use crate::status::{FwStatus, Out, call, returning};

/// Whether a renderer can take textures of this format, given the features that you enabled.
#[unsafe(no_mangle)]
pub extern "C" fn fw_gpu_supports_format(
    gpu: Option<&FwGpu>,
    format: Choice<FwTextureFormat>,
    supports: Out<bool>,
) -> FwStatus {
    returning(supports, || {
        Ok(FwGpu::shared(gpu)?.try_lock()?.gpu.supports(format.decode(&formats([4, 4]))?))
    })
}

/// Sets the most bytes of meshes and textures to upload in a frame. The rest wait, and what uses them is not drawn until
/// then. By default there is no limit.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_set_asset_budget(
    renderer: Option<&FwRenderer>,
    bytes: u64,
) -> FwStatus {
    call(|| FwRenderer::exclusive(renderer).map(|mut it| it.0.set_asset_budget(bytes)))
}

/// Has the next frame make room for so many primitives and instances in all.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_reserve(
    renderer: Option<&FwRenderer>,
    primitives: usize,
    instances: usize,
) -> FwStatus {
    call(|| Ok(FwRenderer::exclusive(renderer)?.0.reserve(primitives, instances)?))
}

/// Which meshes and textures a renderer has uploaded, as of the last packet that it prepared. Calls on it may overlap
/// any call on that renderer.
pub struct FwResidency(RwLock<Residency>);
handle!(FwResidency, Residency, "residency");

#[unsafe(no_mangle)]
pub extern "C" fn fw_residency_create(
    renderer: Option<&FwRenderer>,
    residency: Out<*mut FwResidency>,
) -> FwStatus {
    returning(residency, || Ok(FwResidency::create(FwRenderer::shared(renderer)?.0.residency())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_residency_destroy(residency: *mut FwResidency) -> FwStatus {
    // SAFETY: the host promises that `residency` is null or live, and does not use it once it is destroyed.
    unsafe { FwResidency::destroy(residency) }
}

/// Whether all of a mesh is on the GPU. It is not while new contents are on their way.
#[unsafe(no_mangle)]
pub extern "C" fn fw_residency_has_mesh(
    residency: Option<&FwResidency>,
    mesh: FwMeshId,
    has: Out<bool>,
) -> FwStatus {
    returning(has, || Ok(FwResidency::shared(residency)?.has_mesh(mesh.into())))
}

#[unsafe(no_mangle)]
pub extern "C" fn fw_residency_has_texture(
    residency: Option<&FwResidency>,
    texture: FwTextureId,
    has: Out<bool>,
) -> FwStatus {
    returning(has, || Ok(FwResidency::shared(residency)?.has_texture(texture.into())))
}

/// How many bytes of meshes and textures wait for a later frame.
#[unsafe(no_mangle)]
pub extern "C" fn fw_residency_pending_bytes(
    residency: Option<&FwResidency>,
    bytes: Out<u64>,
) -> FwStatus {
    returning(bytes, || Ok(FwResidency::shared(residency)?.pending_bytes()))
}

/// FwPacketInfo::last of the last packet that was prepared. Until that is the one which carries a replacement, the
/// answers are about the old contents.
#[unsafe(no_mangle)]
pub extern "C" fn fw_residency_last_packet(
    residency: Option<&FwResidency>,
    number: Out<u64>,
) -> FwStatus {
    returning(number, || Ok(FwResidency::shared(residency)?.last_packet()))
}

//! Tells any thread which assets have reached the GPU.

use std::sync::Arc;

use framewright::scene::{MeshId, TextureId};
use parking_lot::RwLock;

use super::queue::Kind;

#[derive(Debug, Default)]
pub(super) struct Resident {
    /// For each kind and slot, the bits of the id whose latest contents are there, or zero.
    ids: [Vec<u64>; 2],
    pub(super) pending_bytes: u64,
    pub(super) packet: u64,
}

impl Resident {
    pub(super) fn set(&mut self, (kind, index): (Kind, u32), id: u64) {
        let ids = &mut self.ids[kind as usize];
        ids.resize(ids.len().max(index as usize + 1), 0);
        ids[index as usize] = id;
    }

    pub(super) fn clear(&mut self) {
        self.ids.iter_mut().for_each(Vec::clear);
    }
}

/// Which meshes and textures a renderer has uploaded, as of the last packet that it prepared. It
/// follows that renderer, and any thread may keep a clone.
#[derive(Clone, Debug)]
pub struct Residency(pub(super) Arc<RwLock<Resident>>);

impl Residency {
    /// Whether all of a mesh is on the GPU. It is not while new contents are on their way.
    pub fn has_mesh(&self, id: MeshId) -> bool {
        self.has(Kind::Mesh, id.index(), id.to_bits())
    }

    /// The same for a texture.
    pub fn has_texture(&self, id: TextureId) -> bool {
        self.has(Kind::Texture, id.index(), id.to_bits())
    }

    /// How many bytes of meshes and textures wait for a later frame.
    pub fn pending_bytes(&self) -> u64 {
        self.0.read().pending_bytes
    }

    /// The [number](framewright::packet::Sequence::last) of the last packet that was prepared. Until
    /// that is the one which carries a replacement, the answers are about the old contents.
    pub fn last_packet(&self) -> u64 {
        self.0.read().packet
    }

    fn has(&self, kind: Kind, index: u32, id: u64) -> bool {
        id != 0 && self.0.read().ids[kind as usize].get(index as usize) == Some(&id)
    }
}

//! Takes a packet's meshes and textures into the queue, and uploads from it within a budget.
//!
//! An asset is drawn from the frame that uploads its last piece. Until then, a slot that is getting
//! new contents keeps its old ones.

use framewright::packet::{AssetChange, FramePacket};

use super::geometry::{MeshCopy, check_mesh};
use super::queue::{Data, Kind};
use super::textures::{GpuTexture, TextureCopy, check_texture, record_textures};
use super::{Assets, TextureSlot, slot};
use crate::base::barrier::Use;
use crate::base::error::Error;
use crate::base::frame::Frame;

/// The pieces of assets that a frame has staged.
#[derive(Debug, Default)]
pub(super) struct Pieces {
    /// Of how many assets, from the front of the queue.
    assets: usize,
    pub(super) bytes: u64,
    meshes: Vec<MeshCopy>,
    /// Those of each texture, in the order of the queue.
    textures: Vec<Vec<TextureCopy>>,
}

impl Assets {
    /// Refuses a packet with an asset that the device cannot take.
    pub(crate) fn check(&self, packet: &FramePacket) -> Result<(), Error> {
        let device = self.no_extras.device();
        let mut meshes = packet.meshes().iter().filter_map(|it| it.asset.as_deref());
        meshes.try_for_each(|mesh| check_mesh(device, mesh))?;
        let mut textures = packet.textures().iter().filter_map(|it| it.asset.as_deref());
        textures.try_for_each(|texture| check_texture(device, texture))
    }

    /// Applies a packet. To do so again, or with a packet that it was merged into, does no harm.
    pub(super) fn enqueue(&mut self, packet: &FramePacket) {
        if packet.sequence().is_complete() {
            while let Some(slot) = self.queue.first_slot() {
                self.forget(slot, 0);
            }
            (0..self.meshes.len()).for_each(|index| self.forget((Kind::Mesh, index as u32), 0));
            (0..self.textures.len())
                .for_each(|index| self.forget((Kind::Texture, index as u32), 0));
            self.residency.0.write().clear();
        }
        for AssetChange { index, asset, id, .. } in packet.meshes() {
            self.change((Kind::Mesh, *index), *id, asset.clone().map(|it| Data::Mesh(it, None)));
        }
        for AssetChange { index, asset, id, .. } in packet.textures() {
            self.change(
                (Kind::Texture, *index),
                *id,
                asset.clone().map(|it| Data::Texture(it, None)),
            );
        }
    }

    fn change(&mut self, slot: (Kind, u32), id: u64, data: Option<Data>) {
        self.forget(slot, id);
        let displaced = data.and_then(|data| self.queue.push(slot, id, data));
        self.discard(displaced);
    }

    fn discard(&mut self, data: Option<Data>) {
        if let Some(Data::Mesh(_, Some(partial))) = data {
            self.geometry.remove(partial);
        }
    }

    /// Drops what a slot holds, and what is on its way there, unless that is of the asset `kept`.
    fn forget(&mut self, slot @ (kind, index): (Kind, u32), kept: u64) {
        self.residency.0.write().set(slot, 0);
        let goes = |id: u64| id != kept;
        if self.queue.id_in(slot).is_some_and(goes) {
            let cancelled = self.queue.remove(slot).map(|it| it.data);
            self.discard(cancelled);
        }
        match kind {
            Kind::Mesh => {
                if let Some((_, old)) =
                    super::slot(&mut self.meshes, index).take_if(|it| goes(it.0))
                {
                    self.geometry.remove(old);
                    self.replaced_meshes.insert(index as usize);
                }
            }
            Kind::Texture => {
                if super::slot(&mut self.textures, index).take_if(|it| goes(it.id)).is_some() {
                    self.variants.retain(|variant, _| variant.texture != Some(index));
                    self.materials.note_texture(index);
                }
            }
        }
    }

    /// Stages the front of the queue. It goes past the budget only to make some progress.
    pub(super) fn stage_pieces(&mut self, frame: &mut Frame<'_>) -> Result<Pieces, Error> {
        let (mut pieces, mut coming) = (Pieces::default(), self.queue.unsent[Kind::Mesh as usize]);
        for pending in self.queue.pending.values_mut() {
            let left =
                if pending.is_placed { u64::MAX } else { self.budget.saturating_sub(pieces.bytes) };
            let (is_first, index) = (pieces.assets == 0, pending.slot.1);
            if left == 0 && !is_first {
                break;
            }
            let range = pending.sent..pending.bytes.min(pending.sent.saturating_add(left.max(1)));
            pending.staged = match &mut pending.data {
                Data::Mesh(mesh, own) => {
                    let placed = slot(&mut self.meshes, index);
                    if own.is_none() && !pending.is_placed {
                        *own = Some(self.geometry.add(frame.device(), mesh, coming)?);
                    }
                    let target =
                        own.as_ref().or(placed.as_ref().map(|it| &it.1)).expect("it has been made");
                    self.geometry.stage(
                        frame,
                        (mesh, target),
                        range.clone(),
                        &mut pieces.meshes,
                    )?;
                    coming -= range.end - range.start;
                    if let Some(whole) = own.take_if(|_| range.end == pending.bytes) {
                        placed
                            .replace((pending.id, whole))
                            .into_iter()
                            .for_each(|it| self.geometry.remove(it.1));
                        self.replaced_meshes.insert(index as usize);
                    }
                    range.end - range.start
                }
                Data::Texture(texture, own) => {
                    if own.is_none() && !pending.is_placed {
                        *own = Some(self.factory.create(texture, None)?);
                    }
                    let copies = GpuTexture::stage(frame, (texture, 1), range, is_first)?;
                    let bytes = copies.iter().map(TextureCopy::bytes).sum();
                    pieces.textures.push(copies);
                    if let Some(image) = own.take_if(|_| pending.sent + bytes == pending.bytes) {
                        *slot(&mut self.textures, index) =
                            Some(TextureSlot::new(pending.id, image, texture));
                        self.variants.retain(|variant, _| variant.texture != Some(index));
                        self.materials.note_texture(index);
                    }
                    bytes
                }
            };
            pending.is_placed = pending.sent + pending.staged == pending.bytes;
            (pieces.assets, pieces.bytes) = (pieces.assets + 1, pieces.bytes + pending.staged);
            if !pending.is_placed {
                break;
            }
        }
        Ok(pieces)
    }

    /// Records the pieces, with `others`, which are whole textures that are not in the queue.
    pub(super) fn record_pieces<'a>(
        &'a self,
        frame: &Frame<'_>,
        pieces: &'a Pieces,
        others: impl Iterator<Item = (&'a GpuTexture, &'a [TextureCopy])>,
    ) {
        let pages = pieces.meshes.iter().map(|it| self.geometry.buffer(it.page));
        frame.declare(pages.clone().map(|page| (page, Use::COPY_TO)));
        pieces
            .meshes
            .iter()
            .zip(pages.clone())
            .for_each(|(it, page)| frame.copy(it.from, page, it.offset));
        frame.declare(pages.map(|page| (page, Use::SCENE_READ)));

        let queued = self.queue.pending.values().take(pieces.assets).filter_map(|pending| {
            let Data::Texture(_, own) = &pending.data else { return None };
            let placed = || Some(&self.textures.get(pending.slot.1 as usize)?.as_ref()?.image);
            Some((own.as_ref().or_else(placed)?, pending.is_placed))
        });
        let queued =
            queued.zip(&pieces.textures).map(|((image, ends), copies)| (image, &copies[..], ends));
        let all = Vec::from_iter(queued.chain(others.map(|(image, copies)| (image, copies, true))));
        record_textures(frame, &all);
    }

    pub(super) fn commit_pieces(&mut self, pieces: &Pieces, packet: u64) {
        let mut resident = self.residency.0.write();
        resident.packet = packet;
        self.queue.commit(pieces.assets, |slot, id| resident.set(slot, id));
        resident.pending_bytes = self.queue.unsent.iter().sum();
    }
}

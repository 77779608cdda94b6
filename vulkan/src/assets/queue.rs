//! The meshes and textures that wait to be uploaded, in the order in which they came.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use framewright::scene::{Mesh, Texture};

use super::geometry::{GpuMesh, mesh_bytes};
use super::textures::{GpuTexture, texture_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Mesh,
    Texture,
}

/// An asset's data, and its object on the GPU from its first piece until its last has been staged.
#[derive(Debug)]
pub(super) enum Data {
    Mesh(Arc<Mesh>, Option<GpuMesh>),
    Texture(Arc<Texture>, Option<GpuTexture>),
}

impl Data {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Mesh(own, _), Self::Mesh(other, _)) => Arc::ptr_eq(own, other),
            (Self::Texture(own, _), Self::Texture(other, _)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }

    fn bytes(&self) -> u64 {
        match self {
            Self::Mesh(mesh, _) => mesh_bytes(mesh),
            Self::Texture(texture, _) => texture_bytes(texture),
        }
    }
}

#[derive(Debug)]
pub(super) struct Pending {
    pub(super) slot: (Kind, u32),
    pub(super) id: u64,
    pub(super) data: Data,
    pub(super) bytes: u64,
    /// How many of those recorded frames have copied.
    pub(super) sent: u64,
    /// How many more the frame that is being staged will copy.
    pub(super) staged: u64,
    /// Whether its object has moved to its slot. That is done as its last piece is staged, since
    /// the frame's draws are laid out next. If the frame then fails, the next must stage that piece.
    pub(super) is_placed: bool,
    /// Newer contents, which join the queue when these have arrived.
    next: Option<Data>,
}

impl Pending {
    fn unsent(&self) -> u64 {
        self.bytes - self.sent + self.next.as_ref().map_or(0, Data::bytes)
    }
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    /// By a number that counts up.
    pub(super) pending: BTreeMap<u64, Pending>,
    numbers: HashMap<(Kind, u32), u64>,
    next: u64,
    /// For each kind, the bytes that have not been sent.
    pub(super) unsent: [u64; 2],
}

impl Queue {
    pub(super) fn id_in(&self, slot: (Kind, u32)) -> Option<u64> {
        Some(self.pending[self.numbers.get(&slot)?].id)
    }

    /// Adds an asset's contents, and returns any that they displace. The slot has no other asset in
    /// the queue. An asset keeps its place, and an upload that has begun goes on to its end, so one
    /// that is replaced in every frame still arrives.
    pub(super) fn push(&mut self, slot: (Kind, u32), id: u64, data: Data) -> Option<Data> {
        self.next += 1;
        let (number, unsent) =
            (*self.numbers.entry(slot).or_insert(self.next), &mut self.unsent[slot.0 as usize]);
        if let Some(begun) = self.pending.get_mut(&number).filter(|it| it.sent > 0 || it.is_placed)
        {
            *unsent -= begun.unsent();
            begun.next = Some(data).filter(|it| !it.is_same(&begun.data));
            *unsent += begun.unsent();
            return None;
        }
        let new = Pending {
            slot,
            id,
            bytes: data.bytes(),
            data,
            sent: 0,
            staged: 0,
            is_placed: false,
            next: None,
        };
        *unsent += new.unsent();
        let old = self.pending.insert(number, new)?;
        *unsent -= old.unsent();
        Some(old.data)
    }

    pub(super) fn remove(&mut self, slot: (Kind, u32)) -> Option<Pending> {
        let pending = self.pending.remove(&self.numbers.remove(&slot)?)?;
        self.unsent[slot.0 as usize] -= pending.unsent();
        Some(pending)
    }

    pub(super) fn first_slot(&self) -> Option<(Kind, u32)> {
        self.pending.values().next().map(|it| it.slot)
    }

    /// Counts the staged pieces of the first `count` assets as sent, and gives `arrive` the slot and
    /// the id of each whose latest contents have then arrived.
    pub(super) fn commit(&mut self, count: usize, mut arrive: impl FnMut((Kind, u32), u64)) {
        for _ in 0..count {
            let Some(first) = self.pending.values_mut().next() else { return };
            self.unsent[first.slot.0 as usize] -= first.staged;
            first.sent += std::mem::take(&mut first.staged);
            if first.is_placed {
                let (slot, id) = (first.slot, first.id);
                match self.remove(slot).and_then(|it| it.next) {
                    Some(newer) => _ = self.push(slot, id, newer),
                    None => arrive(slot, id),
                }
            }
        }
    }
}

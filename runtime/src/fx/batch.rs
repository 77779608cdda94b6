//! A batch: the slots of one effect instance, and which FX holds each.
//!
//! A slot is free, *held* by an FX, or *cooling*: released, but kept until its particles have faded.
//! What a slot shows is kept only in the instance's own array.

use super::RenderIdentity;
use crate::effect::fx::slot::BLOCK;
use crate::particles::{BurstRow, InstanceId, Progress, Table};
use glam::DVec3;

/// A countdown is over when less than this share of a step is left, since steps are rounded.
const TOLERANCE: f32 = 1e-3;

/// `BLOCK` consecutive slots. Each mask has a bit for each slot, whose index in the block is its lane.
#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    pub(super) held: u32,
    pub(super) cooling: u32,
    /// The cooling slots whose countdown has yet to start.
    pub(super) released: u32,
    /// The held slots that follow their FX. A teleported FX's slot is not live until it has its new
    /// identity.
    pub(super) live: u32,
    /// The slots that have stopped being live since they were last written.
    pub(super) stopped: u32,
    /// The slots that have got a new identity since they were last written.
    pub(super) renewed: u32,
    /// The slots that the instance's last step saw as visible, and that have the same identity
    /// still. Any other visible slot is new to the effect, and fires its `Burst`.
    pub(super) seen: u32,
    /// For each held slot, its FX's row.
    pub(super) rows: [u32; BLOCK],
    /// For each held slot, its present identity.
    pub(super) identities: [RenderIdentity; BLOCK],
    /// For each cooling slot, the seconds that are left.
    pub(super) countdowns: [f32; BLOCK],
}

#[derive(Debug)]
pub(super) struct FxBatch {
    pub(super) subtype: u16,
    pub(super) instance: InstanceId,
    /// Where the instance is. Its particles' positions are `f32` offsets from there.
    pub(super) origin: DVec3,
    pub(super) blocks: Vec<Block>,
    /// How many slots are held, and how many are cooling.
    pub(super) held: usize,
    pub(super) cooling: usize,
    /// For how many seconds it has had no occupied slot and no burst.
    pub(super) idle: f32,
    /// During a full pass, no block before this has a free slot.
    cursor: usize,

    // These last for one pass of the processor.
    /// The bursts to deliver to the instance.
    pub(super) bursts: Vec<BurstRow>,
    /// The instance's array, while it is borrowed to be written.
    pub(super) array: Table,
    /// How far the instance has been simulated. It is `None` if a reload has removed its array.
    pub(super) progress: Option<Progress>,
    /// How much of the array the pass has changed.
    pub(super) changed_bytes: usize,
}

/// The set bits of a mask, from the lowest.
#[inline]
pub(super) fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

impl FxBatch {
    pub(super) fn new(subtype: u16, instance: InstanceId, origin: DVec3) -> Self {
        Self {
            subtype,
            instance,
            origin,
            blocks: Vec::new(),
            held: 0,
            cooling: 0,
            idle: 0.0,
            cursor: 0,
            bursts: Vec::new(),
            array: Table::default(),
            progress: None,
            changed_bytes: 0,
        }
    }

    /// A slot's block, its lane there, and its bit.
    pub(super) fn locate(&mut self, slot: u32) -> (&mut Block, usize, u32) {
        let lane = slot as usize % BLOCK;
        (&mut self.blocks[slot as usize / BLOCK], lane, 1 << lane)
    }

    pub(super) fn identity(&self, slot: u32) -> RenderIdentity {
        self.blocks[slot as usize / BLOCK].identities[slot as usize % BLOCK]
    }

    /// The rows of the FX that hold its slots.
    pub(super) fn holders(&self) -> impl Iterator<Item = usize> + Clone {
        self.blocks.iter().flat_map(|block| lanes(block.held).map(|lane| block.rows[lane] as usize))
    }

    /// Gives the lowest free slot to a row, unless that is `limit` or above. It adds a block if it
    /// has to.
    pub(super) fn acquire(&mut self, row: u32, limit: u32) -> Option<u32> {
        let free = |block: &Block| !(block.held | block.cooling);
        while self.blocks.get(self.cursor).is_some_and(|block| free(block) == 0) {
            self.cursor += 1;
        }
        let lane = self.blocks.get(self.cursor).map_or(0, |block| free(block).trailing_zeros());
        let slot = Some((self.cursor * BLOCK) as u32 + lane).filter(|&slot| slot < limit)?;
        self.blocks.resize_with(self.blocks.len().max(self.cursor + 1), Block::default);
        let (block, lane, bit) = self.locate(slot);
        (block.held, block.rows[lane]) = (block.held | bit, row);
        self.held += 1;
        Some(slot)
    }

    /// Gives a held slot a new identity. It jumps to its FX's state, and follows that from then on.
    pub(super) fn renew(&mut self, slot: u32, identity: RenderIdentity) {
        let (block, lane, bit) = self.locate(slot);
        debug_assert!(block.held & bit != 0);
        block.identities[lane] = identity;
        block.live |= bit;
        block.renewed |= bit;
    }

    /// Has a slot stand still and spawn nothing.
    pub(super) fn stop(&mut self, slot: u32) {
        let (block, _, bit) = self.locate(slot);
        block.live &= !bit;
        block.stopped |= bit;
    }

    /// Takes a held slot from its FX. Its countdown starts at the next full pass.
    pub(super) fn release(&mut self, slot: u32) {
        self.stop(slot);
        let (block, _, bit) = self.locate(slot);
        debug_assert!(block.held & bit != 0);
        block.held &= !bit;
        block.cooling |= bit;
        block.released |= bit;
        (self.held, self.cooling) = (self.held - 1, self.cooling + 1);
    }

    /// Starts a full pass, `seconds` after the last one. It counts down the cooling slots, frees
    /// those that are done, and resets the cursor.
    pub(super) fn count_down(&mut self, seconds: f32, cooldown: f32) {
        self.cursor = 0;
        self.idle = if self.held + self.cooling == 0 { self.idle + seconds } else { 0.0 };
        for block in self.blocks.iter_mut().filter(|block| block.cooling != 0) {
            let released = std::mem::take(&mut block.released);
            for lane in lanes(block.cooling) {
                let left = &mut block.countdowns[lane];
                *left = if released >> lane & 1 == 1 { cooldown } else { *left - seconds };
                let is_over = *left <= TOLERANCE * seconds.min(cooldown);
                block.cooling ^= u32::from(is_over) << lane;
                self.cooling -= usize::from(is_over);
            }
        }
    }

    /// Whether it has been idle for `linger` seconds, counted in steps of about `seconds`.
    pub(super) fn has_expired(&self, linger: f32, seconds: f32) -> bool {
        let is_idle = self.held + self.cooling == 0 && self.bursts.is_empty();
        is_idle && linger - self.idle <= TOLERANCE * seconds.min(linger)
    }
}

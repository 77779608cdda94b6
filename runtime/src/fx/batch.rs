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
#[repr(C)]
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
    /// The live slots whose FX is hidden, as of their last writing.
    pub(super) hidden: u32,
    /// For each held slot, its FX's row.
    pub(super) rows: [u32; BLOCK],
    /// For each held slot, its present identity.
    pub(super) identities: [RenderIdentity; BLOCK],
    /// For each cooling slot, the seconds that are left.
    pub(super) countdowns: [f32; BLOCK],
}

/// For each word of a pose in the parent's frame, that of each live slot of a block, as of its last writing.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct OwnPoses(pub(super) [[f32; BLOCK]; 8]);

#[derive(Debug)]
pub(super) struct FxBatch {
    pub(super) subtype: u16,
    pub(super) instance: InstanceId,
    /// Where the instance is. Its particles' positions are `f32` offsets from there.
    pub(super) origin: DVec3,
    pub(super) blocks: Vec<Block>,
    /// One for each block, once that has been written.
    pub(super) poses: Vec<OwnPoses>,
    /// How many slots are held, and how many are cooling.
    pub(super) held: usize,
    pub(super) cooling: usize,
    /// For how many seconds it has had no occupied slot and no burst.
    pub(super) idle: f32,
    /// How many bursts of earlier passes its instance had yet to play when the last full pass began.
    pub(super) waiting_bursts: usize,
    /// Whether a burst may have played since the full pass before that, and so may not have been drawn.
    pub(super) has_played: bool,
    /// Whether the last full pass left its instance with bursts.
    pub(super) will_play: bool,
    /// During a full pass, no block before this has a free slot.
    cursor: usize,

    // These last for one pass of the processor.
    /// The bursts to deliver to the instance.
    pub(super) bursts: Vec<BurstRow>,
    /// How many of those, from the first, come from another instance and were delivered before.
    pub(super) inherited_bursts: usize,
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
            poses: Vec::new(),
            waiting_bursts: 0,
            has_played: false,
            will_play: false,
            inherited_bursts: 0,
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

    /// Takes a burst, unless its instance would then have more than `limit` to play at once.
    pub(super) fn take_burst(&mut self, burst: BurstRow, limit: u32) -> Option<()> {
        (self.waiting_bursts + self.bursts.len() < limit as usize).then(|| self.bursts.push(burst))
    }

    /// Notes, at the start of a full pass, how many bursts its instance has yet to play.
    pub(super) fn note_waiting_bursts(&mut self, count: usize) {
        (self.waiting_bursts, self.has_played) = (count, self.will_play);
        self.will_play = count > 0;
    }

    /// Drops the blocks above the last occupied slot.
    pub(super) fn shrink_to_fit(&mut self) {
        let last =
            self.blocks.iter().rposition(|block| block.held | block.cooling | block.stopped != 0);
        self.blocks.truncate(last.map_or(0, |last| last + 1));
        self.blocks.shrink_to_fit();
        self.poses.truncate(self.blocks.len());
        self.poses.shrink_to_fit();
        self.bursts.shrink_to_fit();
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
        let has_cooling = self.cooling > 0;
        let is_idle = self.held + self.cooling + self.waiting_bursts == 0;
        self.idle = if is_idle { self.idle + seconds } else { 0.0 };
        for block in self.blocks.iter_mut().take_while(|_| has_cooling) {
            for part in [
                std::ptr::from_ref(&block.cooling).cast(),
                block.countdowns.as_ptr(),
                block.countdowns[BLOCK / 2..].as_ptr(),
            ] {
                crate::prefetch::line(part.wrapping_byte_add(8 * size_of::<Block>()));
            }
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
        let is_idle = self.held + self.cooling == 0 && self.bursts.is_empty() && !self.has_played;
        is_idle && linger - self.idle <= TOLERANCE * seconds.min(linger)
    }
}

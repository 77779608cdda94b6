//! The scale that an instance had when each of its world-space particles was born.
//!
//! Ids count up with births, so one entry serves all the births between two changes of scale, and
//! no particle stores anything. An instance whose scale stays the same has no entries.

/// The scale of the births before `end_id`, back to the entry before it.
#[derive(Clone, Copy, Debug)]
struct Entry {
    end_id: u32,
    scale: f32,
}

/// The earlier scales of one emitter in one instance, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct BirthScales(Vec<Entry>);

impl BirthScales {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Notes that the births so far had `scale`, unless they have an entry already.
    pub(super) fn end(&mut self, next_id: u32, scale: f32) {
        if self.0.last().is_none_or(|last| last.end_id != next_id) {
            self.0.push(Entry { end_id: next_id, scale });
        }
    }

    /// How many entries ended before the birth of `id`. Ids wrap, so they are measured back from
    /// the next one.
    fn ended_before(&self, id: u32, next_id: u32) -> usize {
        self.0.partition_point(|it| next_id.wrapping_sub(it.end_id) >= next_id.wrapping_sub(id))
    }

    /// The scale at the birth of `id`, or `None` if that is the present one.
    pub(crate) fn of(&self, id: u32, next_id: u32) -> Option<f32> {
        Some(self.0.get(self.ended_before(id, next_id))?.scale)
    }

    /// Drops the entries that ended before the birth of `oldest_id`.
    pub(super) fn forget_before(&mut self, oldest_id: u32, next_id: u32) {
        self.0.drain(..self.ended_before(oldest_id, next_id));
    }

    pub(crate) fn scales(&self) -> impl Iterator<Item = f32> {
        self.0.iter().map(|entry| entry.scale)
    }
}

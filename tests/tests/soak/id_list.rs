//! A bounded population of ids, which also remembers one that has gone.

use fastrand::Rng;

pub(crate) struct IdList<T> {
    pub(crate) ids: Vec<T>,
    gone: Option<T>,
    limit: usize,
    /// How many have ever joined.
    pub(crate) joined: u64,
}

impl<T: Copy> IdList<T> {
    pub(crate) fn new(limit: usize) -> Self {
        Self { ids: Vec::with_capacity(limit), gone: None, limit, joined: 0 }
    }

    pub(crate) fn has_room(&self) -> bool {
        self.ids.len() < self.limit
    }

    /// Adds what `make` gives, if there is room.
    pub(crate) fn add<E>(&mut self, make: impl FnOnce() -> Result<T, E>) {
        if let Some(Ok(id)) = self.has_room().then(make) {
            self.ids.push(id);
            self.joined += 1;
        }
    }

    /// A member, or now and then a stale id.
    pub(crate) fn pick(&self, random: &mut Rng) -> Option<T> {
        if random.u8(..16) == 0 { self.gone } else { random.choice(&self.ids).copied() }
    }

    /// Takes a member out, if `remove` says that it is gone.
    pub(crate) fn remove(&mut self, random: &mut Rng, remove: impl FnOnce(T) -> bool) {
        if let Some(index) = random.choice(0..self.ids.len())
            && remove(self.ids[index])
        {
            self.gone = Some(self.ids.swap_remove(index));
        }
    }
}

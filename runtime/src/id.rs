//! Generational ids: a slot's index, and a count of the objects that have lived in that slot.
//!
//! A generation is odd while its slot is occupied and even while it is free. Ids carry only odd
//! ones, so one comparison tells a live id from a stale or made-up one.

/// The untyped inside of every public id. The C interface passes arrays of ids as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub(crate) struct RawId {
    pub(crate) index: u32,
    pub(crate) generation: u32,
}

impl RawId {
    #[inline]
    pub(crate) fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }

    pub(crate) fn slot(self) -> usize {
        self.index as usize
    }
}

/// The generation of one slot, for pools that keep it beside the slot's data.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Generation(u32);

impl Generation {
    #[cfg(test)]
    pub(crate) const LAST: Self = Self(u32::MAX);

    /// Whether a slot that has been used has run out of generations.
    pub(crate) fn is_retired(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn is_occupied(self) -> bool {
        self.0 % 2 == 1
    }

    /// Whether `id`, which names this slot, names its present occupant.
    pub(crate) fn admits(self, id: RawId) -> bool {
        self.0 == id.generation && self.is_occupied()
    }

    /// The id of the present occupant, given that this is slot `index`.
    pub(crate) fn id(self, index: u32) -> RawId {
        RawId { index, generation: self.0 }
    }

    /// Starts a new life in the free slot `index`.
    pub(crate) fn occupy(&mut self, index: u32) -> RawId {
        debug_assert!(!self.is_occupied());
        self.0 += 1;
        self.id(index)
    }

    /// Ends the occupant's life, and says whether the slot may be used again. One whose count has
    /// run out is retired, so that no id ever repeats.
    #[must_use]
    pub(crate) fn vacate(&mut self) -> bool {
        debug_assert!(self.is_occupied());
        self.0 = self.0.wrapping_add(1);
        self.0 != 0
    }
}

/// Declares an opaque public id around a [`RawId`].
macro_rules! define_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub(crate) $crate::id::RawId);

        impl $name {
            /// The id as one number, for storing outside Rust. A live id is never zero.
            pub fn to_bits(self) -> u64 {
                self.0.to_bits()
            }

            /// The inverse of [`to_bits`](Self::to_bits). Any other number gives a stale id.
            pub fn from_bits(bits: u64) -> Self {
                Self($crate::id::RawId { index: bits as u32, generation: (bits >> 32) as u32 })
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({}v{})", stringify!($name), self.0.index, self.0.generation / 2)
            }
        }
    };
}
pub(crate) use define_id;

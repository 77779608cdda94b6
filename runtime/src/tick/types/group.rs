//! The groups of a frame, and the roles that a world can play.

/// A stage of the frame. Groups run in this order, and each ends before the next starts, except
/// [`DuringPhysics`](Self::DuringPhysics).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TickGroup {
    /// Input, control, and whatever else physics should see.
    #[default]
    PrePhysics,
    /// Where the host's physics begins. No tick is demoted into it.
    StartPhysics,
    /// Work that does not touch physics. Its workers run on until `EndPhysics` ends.
    DuringPhysics,
    /// Where the host's physics is joined. No tick is demoted into it.
    EndPhysics,
    /// Work that needs the results of physics. Timers and tickables follow it.
    PostPhysics,
    /// Cameras, and effects that follow them.
    PostUpdateWork,
    /// The end of the frame.
    LastDemotable,
}

impl TickGroup {
    /// Every group, in the order of a frame.
    pub const ALL: [Self; 7] = [
        Self::PrePhysics,
        Self::StartPhysics,
        Self::DuringPhysics,
        Self::EndPhysics,
        Self::PostPhysics,
        Self::PostUpdateWork,
        Self::LastDemotable,
    ];

    /// Where a tick that asks for this group runs, if a prerequisite ends in `prerequisite`.
    pub(crate) fn demoted_by(self, prerequisite: Self) -> Self {
        match prerequisite {
            _ if prerequisite <= self => self,
            Self::StartPhysics => Self::DuringPhysics,
            Self::EndPhysics => Self::PostPhysics,
            _ => prerequisite,
        }
    }

    /// The group at whose close a concurrent tick that ends in this one is joined.
    pub(in crate::tick) fn joined_in(self) -> Self {
        if self == Self::DuringPhysics { Self::EndPhysics } else { self }
    }
}

/// The part that a world plays in a networked game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// A game with authority and a player.
    #[default]
    Standalone,
    /// A player's view of a game that runs elsewhere.
    Client,
    /// A game with authority and no player.
    DedicatedServer,
}

/// The roles in which a tick or tickable runs, with a bit for each.
#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct Roles(u8);

impl Roles {
    pub(in crate::tick) const ALL: Self = Self(u8::MAX);

    pub(in crate::tick) fn of(roles: impl IntoIterator<Item = Role>) -> Self {
        Self(roles.into_iter().fold(0, |bits, role| bits | 1 << role as u8))
    }

    pub(in crate::tick) fn contains(self, role: Role) -> bool {
        self.0 & 1 << role as u8 != 0
    }
}

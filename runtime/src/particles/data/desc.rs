//! How the host describes an instance that it spawns.

use crate::math::Transform;
use crate::tick::TickGroup;

/// How an instance is simulated. The results are the same in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ticking {
    /// In a batch with other instances of its effect in its tick group.
    #[default]
    Batched,
    /// By itself, in its tick group.
    Solo,
    /// By itself, when the host calls [`Effects::advance`](crate::particles::Effects::advance).
    Manual,
}

/// How to make an instance. By default it starts at once, at the origin, batched, in
/// `PostUpdateWork`, with a seed of its own, and stays until the host releases it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct InstanceDesc {
    pub(crate) transform: Transform,
    pub(crate) seed: Option<u32>,
    pub(crate) group: TickGroup,
    pub(crate) ticking: Ticking,
    pub(crate) active: bool,
    pub(crate) auto_release: bool,
    pub(crate) user_data: u64,
}

impl Default for InstanceDesc {
    fn default() -> Self {
        Self::at(Transform::IDENTITY)
    }
}

impl InstanceDesc {
    /// An instance at `transform`.
    pub fn at(transform: Transform) -> Self {
        let (group, ticking) = (TickGroup::PostUpdateWork, Ticking::Batched);
        Self {
            transform,
            seed: None,
            group,
            ticking,
            active: true,
            auto_release: false,
            user_data: 0,
        }
    }

    /// Instances with the same seed draw the same random numbers.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// The tick group in which it is simulated.
    pub fn group(self, group: TickGroup) -> Self {
        Self { group, ..self }
    }

    /// Whether it is batched.
    pub fn ticking(self, ticking: Ticking) -> Self {
        Self { ticking, ..self }
    }

    /// If not active, it is made complete, and waits to be activated.
    pub fn active(self, active: bool) -> Self {
        Self { active, ..self }
    }

    /// Whether it is released when it finishes, unless the handler restarts it.
    pub fn auto_release(self, auto_release: bool) -> Self {
        Self { auto_release, ..self }
    }

    /// Its [user data](crate::particles::Effects::set_user_data).
    pub fn user_data(self, user_data: u64) -> Self {
        Self { user_data, ..self }
    }
}

//! The public settings that an effect carries: where it runs, its events and its budget.

/// Where an emitter is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// On the scheduler's threads.
    Cpu,
    /// In compute shaders. Its particles never enter the state hash.
    Gpu,
}

/// Something that happens to a particle, which can spawn others or be reported to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ParticleEventKind {
    /// It was spawned.
    Birth,
    /// It hit something, harder than the collision module's `min_speed`.
    Collision,
    /// It reached its lifetime, or a module killed it.
    Death,
}

/// Limits on the running instances of one effect. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// Instances further than this from every viewer are culled.
    pub distance: Option<f32>,
    /// At most this many instances run.
    pub instances: Option<u32>,
    /// Which of them run, among those of equal priority.
    pub keep: Significance,
    /// What happens to the rest.
    pub cull: Cull,
    /// Whether a culled instance runs again when it is back within the limits.
    pub resume: bool,
}

impl Budget {
    pub(crate) fn is_limited(&self) -> bool {
        self.distance.is_some() || self.instances.is_some()
    }

    /// Sets [`distance`](Self::distance).
    #[must_use]
    pub fn distance(self, distance: f32) -> Self {
        Self { distance: Some(distance), ..self }
    }

    /// Sets [`instances`](Self::instances) and [`keep`](Self::keep).
    #[must_use]
    pub fn instances(self, instances: u32, keep: Significance) -> Self {
        Self { instances: Some(instances), keep, ..self }
    }

    /// Sets [`cull`](Self::cull) and [`resume`](Self::resume).
    #[must_use]
    pub fn cull(self, cull: Cull, resume: bool) -> Self {
        Self { cull, resume, ..self }
    }
}

/// Which instances a [`Budget`] keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Significance {
    /// Those nearest to a viewer.
    #[default]
    Nearest,
    /// Those that the host started last.
    Newest,
}

/// What a [`Budget`] does to the instances that it does not keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cull {
    /// They stop spawning, and their particles live on.
    #[default]
    Deactivate,
    /// Their particles vanish.
    Kill,
    /// They stand still, and are still drawn.
    Pause,
}

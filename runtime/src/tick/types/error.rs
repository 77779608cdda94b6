//! What can go wrong in setting up a frame, and in running one.

use std::any::Any;

use super::{LevelId, TickId, TickableId, TimerId};

/// A refused call. Nothing was changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TickError {
    /// The tick was removed, or never existed.
    #[error("{0:?} is stale: the tick was removed")]
    StaleTick(TickId),
    /// The timer has run out or was cleared, or never existed.
    #[error("{0:?} is stale: the timer has run out or was cleared")]
    StaleTimer(TimerId),
    /// The tickable was removed, or never existed.
    #[error("{0:?} is stale: the tickable was removed")]
    StaleTickable(TickableId),
    /// The level was removed, or never existed.
    #[error("{0:?} is stale: the level was removed")]
    StaleLevel(LevelId),
    /// The prerequisite would close a cycle.
    #[error("the prerequisite would close a cycle: {}", cycle(names))]
    #[non_exhaustive]
    Cycle {
        /// The ticks on the cycle. Each would run before the next, and the last before the first.
        names: Vec<String>,
    },
    /// The prerequisite's level collection runs after the tick's, so no group could order them.
    #[error("`{tick}` cannot wait for `{prerequisite}`, whose level collection runs later")]
    #[non_exhaustive]
    LaterCollection {
        /// The name of the tick that would wait.
        tick: String,
        /// The name of the prerequisite.
        prerequisite: String,
    },
    /// A number is out of range.
    #[error("{what} must be {expected}, not {value}")]
    #[non_exhaustive]
    BadValue {
        /// What the number stands for.
        what: &'static str,
        /// The range that it must lie in.
        expected: &'static str,
        /// The number that was given.
        value: f64,
    },
    /// Two settings exclude each other.
    #[error("{0}")]
    Conflict(&'static str),
}

/// Why a frame did not start, or did not finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// The step is negative or not finite, or would take the clock past 200 years. Nothing ran.
    #[error("a frame's step must be finite, not negative, and fit the clock; it is {0}")]
    BadStep(f64),
    /// A callback panicked. The concurrent ticks that had started were joined and finalized, and
    /// the rest of the frame was left out. The next frame runs as usual.
    #[error("`{name}` panicked: {message}")]
    #[non_exhaustive]
    Panicked {
        /// The name of the tick or tickable, or the id of the timer.
        name: String,
        /// The panic's message.
        message: String,
        /// Whose callback it was, so that the host can remove it. `None` if the panic came from
        /// dropping a closure.
        culprit: Option<Culprit>,
    },
    /// A callback tried to run a frame of the ticks that called it, or replaced them.
    #[error("ticks cannot be run or replaced from inside their own frame")]
    Reentered,
    /// The scheduler refused the frame's work, or gave it up.
    #[error("the scheduler gave up the frame: {0}")]
    Scheduler(String),
}

/// The owner of a callback that panicked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Culprit {
    /// A tick, in any phase or in its script.
    Tick(TickId),
    /// A timer.
    Timer(TimerId),
    /// A tickable, or its condition.
    Tickable(TickableId),
}

impl FrameError {
    pub(in crate::tick) fn panicked(
        culprit: Option<Culprit>,
        name: impl Into<String>,
        payload: &(dyn Any + Send),
    ) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Self::Panicked {
            name: name.into(),
            message: text.unwrap_or("(not text)").to_owned(),
            culprit,
        }
    }
}

/// Returns `value` if it is finite and not negative. `what` names it in the error.
pub(in crate::tick) fn not_negative(what: &'static str, value: f64) -> Result<f64, TickError> {
    if value.is_finite() && value >= 0.0 {
        Ok(value)
    } else {
        Err(TickError::BadValue { what, expected: "finite and not negative", value })
    }
}

/// Writes a cycle as `a -> b -> a`, and leaves out the middle of a long one.
fn cycle(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let first = names.first().map_or("", String::as_str);
    if names.len() <= 2 * SHOWN {
        return format!("{} -> {first}", names.join(" -> "));
    }
    let (head, tail) = (names[..SHOWN].join(" -> "), names[names.len() - SHOWN..].join(" -> "));
    format!("{head} -> ({} more) -> {tail} -> {first}", names.len() - 2 * SHOWN)
}

//! The plain values that all of `tick` shares: ids, descriptors, groups, times and errors.

mod desc;
mod error;
mod group;
mod step;
pub(super) mod time;

pub use self::desc::TickDesc;
pub(super) use self::error::not_negative;
pub use self::error::{Culprit, FrameError, TickError};
pub(super) use self::group::Roles;
pub use self::group::{Role, TickGroup};
pub use self::step::FrameKind;
pub(super) use self::step::{FrameStep, SubFrame, Times};
use crate::id::define_id;
pub(crate) use step::FixedSteps;

define_id! {
    /// Names a tick.
    TickId
}
define_id! {
    /// Names a timer.
    TimerId
}
define_id! {
    /// Names a tickable.
    TickableId
}
define_id! {
    /// Names a level.
    LevelId
}

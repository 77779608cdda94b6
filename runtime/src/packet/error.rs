//! Why the scene refused a change.

/// Why the scene refused a change. It is then as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// An id names something that has been removed, or never existed.
    #[error("the {0} has been removed, or is not of this scene")]
    Stale(&'static str),
    /// A number is infinite, NaN or out of its range.
    #[error("{what} must be {expected}")]
    #[non_exhaustive]
    InvalidValue {
        /// The value at fault.
        what: &'static str,
        /// What would be accepted.
        expected: &'static str,
    },
    /// A mesh or material that a primitive uses, or a texture that a material uses, was to be removed.
    #[error("the {0} is still in use")]
    InUse(&'static str),
    /// An array has the wrong length.
    #[error("expected {expected} {what}, but got {found}")]
    #[non_exhaustive]
    WrongLength {
        /// What the array holds.
        what: &'static str,
        /// The length that was needed.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
    /// A mesh's index names no vertex.
    #[error("index {index} is out of range for a mesh of {vertices} vertices")]
    #[non_exhaustive]
    IndexOutOfRange {
        /// The index.
        index: u32,
        /// How many vertices there are.
        vertices: usize,
    },
    /// One entry of a bulk change was refused, and so the whole change was.
    #[error("entry {position}: {cause}")]
    #[non_exhaustive]
    InBulk {
        /// The first entry at fault.
        position: usize,
        /// What is wrong with it.
        cause: Box<SceneError>,
    },
    /// There is no room for another.
    #[error("the scene cannot hold another {0}")]
    Full(&'static str),
}

/// Refuses `what` unless it is `valid`.
pub(crate) fn require(
    valid: bool,
    what: &'static str,
    expected: &'static str,
) -> Result<(), SceneError> {
    if valid { Ok(()) } else { Err(SceneError::InvalidValue { what, expected }) }
}

pub(crate) fn require_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), SceneError> {
    if expected == found { Ok(()) } else { Err(SceneError::WrongLength { what, expected, found }) }
}

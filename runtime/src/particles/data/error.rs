//! Why a call on [`Effects`](crate::particles::Effects) was refused.

use crate::effect::{LoadError, Type, Value, describe_unknown};

/// Why a call on [`Effects`](crate::particles::Effects) was refused. Nothing was changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EffectError {
    /// The effect has been removed.
    #[error("no such effect")]
    StaleEffect,
    /// The instance has been released.
    #[error("no such effect instance")]
    StaleInstance,
    /// No parameter, emitter, attribute, array, channel or column has this name.
    #[error("{0}")]
    UnknownName(String),
    /// A value is not of the declared type.
    #[error("`{name}` has the type {expected}, not {found}")]
    #[non_exhaustive]
    WrongType {
        /// The parameter or column.
        name: String,
        /// Its declared type.
        expected: Type,
        /// The type that was offered.
        found: Type,
    },
    /// The columns of some rows differ in length.
    #[error("`{name}` has {found} values, and the first column {expected}")]
    #[non_exhaustive]
    WrongLength {
        /// The column.
        name: String,
        /// The length of the first.
        expected: usize,
        /// Its own.
        found: usize,
    },
    /// Some rows have two columns of one name.
    #[error("the column `{0}` is given twice")]
    RepeatedColumn(String),
    /// A value holds an infinity or a NaN.
    #[error("`{0}` must be finite")]
    NotFinite(String),
    /// A number is outside the range that the message states.
    #[error("{0}")]
    OutOfRange(&'static str),
    /// The call needs a simulation that is running, or came from within one's finalize.
    #[error("the simulation is in flight")]
    InFlight,
    /// Only an instance with [`Ticking::Manual`](crate::particles::Ticking::Manual) is advanced by the host.
    #[error("the instance ticks with the frame")]
    NotManual,
    /// One entry of a bulk change was refused, and so the whole change was.
    #[error("entry {position}: {cause}")]
    #[non_exhaustive]
    InBulk {
        /// The first entry at fault.
        position: usize,
        /// What is wrong with it.
        cause: Box<EffectError>,
    },
    /// An effect file is broken.
    #[error(transparent)]
    Load(#[from] LoadError),
}

impl EffectError {
    /// The position of `name` among `known`.
    pub(crate) fn find<'a>(
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<usize, Self> {
        let position = known.clone().position(|other| other == name);
        position.ok_or_else(|| Self::UnknownName(describe_unknown(what, name, known)))
    }

    /// Refuses a value that is not finite, or not of the expected type.
    #[inline]
    pub(crate) fn check(name: &str, value: Value, expected: Type) -> Result<(), Self> {
        if !value.fits(expected) {
            return Err(Self::WrongType { name: name.into(), expected, found: value.ty() });
        }
        if value.is_finite() { Ok(()) } else { Err(Self::NotFinite(name.into())) }
    }
}

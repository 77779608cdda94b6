//! Why a call on [`Fx`](super::Fx) was refused.

use crate::particles::EffectError;

/// Why a call on [`Fx`](super::Fx) was refused. Nothing was changed, unless the variant says so.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FxError {
    /// The FX has been released, or was a burst that has been delivered.
    #[error("no such FX")]
    Stale,
    /// [`Fx::define`](super::Fx::define) has not been called for this subtype.
    #[error("the FX subtype {0} has not been defined")]
    UnknownSubtype(u16),
    /// An active FX has this unique id already, or a list names it twice.
    #[error("two FX have the unique id {0}")]
    Duplicate(u64),
    /// A state holds an infinity or a NaN, or a rotation that is far from unit length. In a bulk
    /// update, those FX keep their old states, and all the others have their new ones.
    #[error("the transform of FX {unique_id} is not finite, or its rotation is not of unit length")]
    #[non_exhaustive]
    BadTransform {
        /// The lowest unique id among them.
        unique_id: u64,
        /// How many there are.
        count: usize,
    },
    /// The subtype's effect cannot play this kind of FX.
    #[error("the effect of FX subtype {subtype} declares no {table}")]
    #[non_exhaustive]
    Undeclared {
        /// The subtype.
        subtype: u16,
        /// What its effect lacks.
        table: &'static str,
    },
    /// A number is outside the range that the message states.
    #[error("{0}")]
    OutOfRange(&'static str),
    /// The effect is stale, or the processor was called while its instances are in flight.
    #[error(transparent)]
    Effect(#[from] EffectError),
}

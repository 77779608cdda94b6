//! How particles are blended.

use framewright::packet::Blend;

use crate::arguments::Choice;

/// How a particle combines with what is behind it.
#[repr(C)]
#[allow(dead_code, reason = "it names numbers for the header")]
pub enum FwBlend {
    /// It covers by its alpha.
    Alpha,
    /// It adds its colour times its alpha.
    Additive,
    /// It adds its colour, and covers by its alpha.
    Premultiplied,
    /// It covers wholly, and writes depth.
    Opaque,
    /// It multiplies what is behind it by its colour, as far as its alpha says.
    Multiply,
    /// It takes away its colour times its alpha.
    Subtract,
}

impl From<Blend> for Choice<FwBlend> {
    fn from(blend: Blend) -> Self {
        use Blend::*;
        Self::encode(blend, &[Alpha, Additive, Premultiplied, Opaque, Multiply, Subtract])
    }
}

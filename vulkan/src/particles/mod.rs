//! Culls, sorts and draws particles.

#[expect(dead_code, reason = "nothing draws from a source yet")]
pub(crate) mod source;

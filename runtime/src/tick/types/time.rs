//! Time as a whole number, so that sums are exact however long the game has run.

use super::TickError;
use super::error::not_negative;

/// 1/705,600,000 of a second. The common frame rates and the millisecond divide a second of them
/// evenly, so six frames at 60 Hz are exactly 0.1 s, which they are not in nanoseconds.
pub(in crate::tick) type Flicks = u64;

const PER_SECOND: f64 = 705_600_000.0;

/// About 207 years. Times and lengths stay below it, so the sum of any two fits.
pub(in crate::tick) const LONGEST: Flicks = 1 << 62;

/// The nearest flick. If `seconds` is within the error of an `f32` from a multiple of 100 flicks, it
/// is that multiple, so that `1.0f32 / 60.0` is exactly a sixtieth.
pub(in crate::tick) fn from_seconds(seconds: f64) -> Flicks {
    let exact = seconds * PER_SECOND;
    let round = (exact / 100.0).round() * 100.0;
    let was_round = (exact - round).abs() <= exact * f64::from(f32::EPSILON);
    ((if was_round { round } else { exact.round() }) as Flicks).min(LONGEST)
}

#[inline]
pub(in crate::tick) fn to_seconds(flicks: Flicks) -> f64 {
    // Signed conversion is one instruction, and every time is below 2^63.
    flicks as i64 as f64 / PER_SECOND
}

/// Checks and converts a length of time from the host. A positive one is at least one flick.
pub(in crate::tick) fn length(what: &'static str, seconds: f64) -> Result<Flicks, TickError> {
    not_negative(what, seconds).map(|seconds| from_seconds(seconds).max(u64::from(seconds > 0.0)))
}

/// The same for a length that must not be zero.
pub(in crate::tick) fn period(what: &'static str, seconds: f64) -> Result<Flicks, TickError> {
    match length(what, seconds) {
        Ok(flicks @ 1..) => Ok(flicks),
        _ => Err(TickError::BadValue { what, expected: "finite and above zero", value: seconds }),
    }
}

/// The first of `due + period`, `due + 2 * period` and so on that lies after `now`.
#[inline]
pub(in crate::tick) fn next_due(due: Flicks, period: Flicks, now: Flicks) -> Flicks {
    let next = due + period;
    if next > now { next } else { now + period - (now - due) % period }
}

//! Tells when a peak of demand is over, so that its memory can be given back.
//!
//! Storage keeps its memory from frame to frame, so that a steady frame allocates nothing. Its owner
//! reports what is in use, and shrinks it only after that has stayed far below its highest for long.

/// For how many frames in a row the demand must stay low.
const FRAMES: u32 = 100;
/// Less than this is not worth giving back.
const KEPT_BYTES: usize = 256 << 10;

/// The highest demand since memory was last given back.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peak {
    highest: usize,
    /// For how many frames in a row the demand has been at most half of that.
    low_frames: u32,
}

impl Peak {
    /// Notes the bytes that one frame uses. If this returns true, the owner shrinks to fit them.
    pub(crate) fn has_passed(&mut self, bytes: usize) -> bool {
        self.has_passed_after(1, bytes)
    }

    /// The same, for a use that stands for so many frames.
    pub(crate) fn has_passed_after(&mut self, frames: u32, bytes: usize) -> bool {
        self.highest = self.highest.max(bytes);
        let is_low = bytes <= self.highest / 2 && self.highest - bytes > KEPT_BYTES;
        self.low_frames = if is_low { self.low_frames.saturating_add(frames) } else { 0 };
        let has_passed = self.low_frames >= FRAMES;
        if has_passed {
            *self = Self { highest: bytes, low_frames: 0 };
        }
        has_passed
    }

    /// Whether the peak will pass if the demand stays as it is.
    pub(crate) fn is_passing(&self) -> bool {
        self.low_frames > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames in which the peak passes.
    fn passes(demand: impl Fn(u32) -> usize) -> Vec<u32> {
        let mut peak = Peak::default();
        (0..10 * FRAMES).filter(|&frame| peak.has_passed(demand(frame))).collect()
    }

    #[test]
    fn a_peak_passes_once_unless_it_is_small_or_comes_again() {
        assert_eq!(passes(|frame| if frame < 5 { 9 << 20 } else { 1 << 20 }), [FRAMES + 4]);
        assert_eq!(passes(|frame| if frame < 5 { 9 << 20 } else { 5 << 20 }), [0; 0]);
        assert_eq!(passes(|frame| if frame < 5 { KEPT_BYTES } else { 0 }), [0; 0]);
        assert_eq!(passes(|frame| if frame % FRAMES == 0 { 9 << 20 } else { 0 }), [0; 0]);
    }
}

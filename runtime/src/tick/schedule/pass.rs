//! A pass is one walk through the groups. It decides which ticks are due.
//!
//! A frame ends with its main pass. Before that, it makes one more for each sub-frame that it has
//! to catch up on. Between frames no tick is due.

use super::record::{Flags, Hot, Timing};
use crate::tick::types::{FrameKind, SubFrame, TickGroup, Times};

#[derive(Clone, Copy, Debug)]
pub(in crate::tick) struct Pass {
    /// Counts passes. It is never zero, which in a tick's record stands for no pass.
    pub(super) stamp: u32,
    /// The frame's kind, in its main pass. Only that pass runs the ticks with no sub-frame.
    pub(in crate::tick) kind: Option<FrameKind>,
    pub(in crate::tick) sub_frame: Option<SubFrame>,
    /// The group that is running.
    pub(in crate::tick) group: Option<TickGroup>,
    /// The times before and after the frame's step. Between frames they are equal.
    pub(super) began: Times,
    pub(super) now: Times,
    /// The frame's step in seconds.
    pub(in crate::tick) dt: f32,
}

impl Default for Pass {
    fn default() -> Self {
        Self {
            stamp: 1,
            kind: None,
            sub_frame: None,
            group: None,
            began: [0; 2],
            now: [0; 2],
            dt: 0.0,
        }
    }
}

impl Pass {
    /// Whether the tick is due in this pass, and has not run in it yet.
    #[inline(always)]
    pub(super) fn has_to_run(&self, tick: &Hot, timing: &Timing) -> bool {
        if !tick.is(Flags::ACTIVE) || tick.done == self.stamp {
            return false;
        }
        if tick.is(Flags::SUB_FRAME) {
            return self.sub_frame.is_some_and(|sub_frame| sub_frame.includes(tick.sub_frame));
        }
        let takes_part = match self.kind {
            Some(FrameKind::Normal) => true,
            Some(FrameKind::Paused) => tick.is(Flags::WHEN_PAUSED),
            _ => false,
        };
        takes_part && (!tick.is(Flags::INTERVAL) || timing.due() <= self.now[tick.clock()])
    }
}

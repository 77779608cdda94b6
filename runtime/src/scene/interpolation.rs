//! Shows the moves of a slow logic smoothly, at no cost to the CPU between its steps.
//!
//! Each primitive that is on its way has a record, which goes to the renderer once. The records of
//! one step share a *span* of time, so a frame sends only a fraction for each span.

use std::ops::Range;

use framewright_shaders::Stream;
use framewright_shaders::internal::Marks;

use super::{PrimitiveId, Scene, SceneError};
use crate::math::Transform;
use crate::packet::error::require;
use crate::packet::{FramePacket, InterpolationRecord};

#[derive(Debug)]
struct Span {
    times: Range<f64>,
    /// How many records have it. One that has none is free, unless it is the open one.
    records: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Interpolation {
    /// In any order, without gaps.
    pub(super) records: Stream<InterpolationRecord>,
    /// The slots that have a record, and for each slot the place of that.
    pub(super) slots: Marks,
    places: Vec<u32>,
    spans: Vec<Span>,
    /// The spans that were free when the last packet was written, and still are.
    free: Vec<u32>,
    /// The span of the moves that are being made, if they are interpolated.
    open: Option<u32>,
    /// The span that was opened last.
    latest: u32,
    pub(crate) display_time: f64,
    /// Whether a world sets the time, and opens a span for each fixed step.
    pub(crate) follows_world: bool,
}

impl Interpolation {
    /// Whether any move can concern it.
    #[inline]
    pub(super) fn is_active(&self) -> bool {
        self.open.is_some() | !self.records.is_empty()
    }

    #[inline]
    pub(super) fn watches(&self, slot: usize) -> bool {
        self.open.is_some() | self.slots.contains(slot)
    }

    pub(crate) fn open(&mut self, times: Option<Range<f64>>) {
        self.open = times.map(|times| {
            let latest = self.spans.get(self.latest as usize);
            if latest.is_none_or(|it| it.times != times && it.records > 0) {
                if self.free.is_empty() && self.spans.len().is_power_of_two() {
                    // Without packets, nothing else lists the free ones.
                    self.list_free_spans();
                }
                self.latest = self.free.pop().unwrap_or_else(|| {
                    self.spans.push(Span { times: 0.0..0.0, records: 0 });
                    self.spans.len() as u32 - 1
                });
            }
            self.spans[self.latest as usize].times = times;
            self.latest
        });
    }

    fn list_free_spans(&mut self) {
        let unused =
            self.spans.iter().zip(0..).filter(|(it, n)| it.records == 0 && *n != self.latest);
        self.free.clear();
        self.free.extend(unused.map(|(_, n)| n));
    }

    /// Notes a move, and returns whether the primitive is or was on its way.
    #[inline]
    pub(super) fn note(&mut self, slot: usize, from: &Transform, to: &Transform) -> bool {
        let Some(span) = self.open else { return self.cancel(slot) };
        let (from, to) = ((from.linear, from.translation), (to.linear, to.translation));
        let new = || InterpolationRecord::new(slot as u32, span, from, to);
        if self.slots.contains(slot) {
            let record = &mut self.records[self.places[slot] as usize];
            self.spans[record.span()].records -= 1;
            *record = if record.span() == span as usize { record.with_end(to) } else { new() };
        } else {
            self.places.resize(self.places.len().max(slot + 1), 0);
            self.places[slot] = self.records.len() as u32;
            self.slots.insert(slot);
            self.records.push(new());
        }
        self.spans[span as usize].records += 1;
        true
    }

    /// Drops a primitive's record, and returns whether it had one.
    #[inline]
    pub(super) fn cancel(&mut self, slot: usize) -> bool {
        if !self.slots.contains(slot) {
            return false;
        }
        let (place, last) = (self.places[slot] as usize, self.records.len() - 1);
        self.spans[self.records[place].span()].records -= 1;
        self.slots.remove(slot);
        let moved = self.records[last];
        (self.records[place], self.places[moved.primitive() as usize]) = (moved, place as u32);
        self.records.resize(last);
        true
    }

    fn fraction(&self, span: usize) -> f32 {
        let Range { start, end } = self.spans[span].times;
        ((self.display_time - start) / (end - start)).clamp(0.0, 1.0) as f32
    }

    fn fractions_in_use(&self) -> impl Iterator<Item = f32> {
        (0..self.spans.len()).filter(|&it| self.spans[it].records > 0).map(|it| self.fraction(it))
    }

    /// Whether a primitive is on its way from a transform that mirrors it.
    pub(super) fn starts_mirrored(&self, slot: usize) -> bool {
        self.record(slot).is_some_and(|record| record.start().determinant() < 0.0)
    }

    #[inline]
    fn record(&self, slot: usize) -> Option<&InterpolationRecord> {
        self.slots.contains(slot).then(|| &self.records[self.places[slot] as usize])
    }

    /// Where a primitive is shown, given where it was set.
    #[inline]
    pub(super) fn shown(&self, slot: usize, set: Transform) -> Transform {
        let Some(record) = self.record(slot) else { return set };
        let fraction = self.fraction(record.span());
        let (linear, translation) = record.at(fraction);
        if fraction < 1.0 { Transform { linear, translation } } else { set }
    }

    /// Drops the records whose spans have ended, and gives `arrive` their slots.
    pub(super) fn finish(&mut self, mut arrive: impl FnMut(usize)) {
        if self.fractions_in_use().any(|it| it >= 1.0) {
            for place in (0..self.records.len()).rev() {
                let (slot, span) = (self.records[place].primitive(), self.records[place].span());
                if self.fraction(span) >= 1.0 {
                    self.cancel(slot as usize);
                    arrive(slot as usize);
                }
            }
        }
        if self.records.is_empty() && self.open.is_none() {
            self.spans.clear();
        }
        self.list_free_spans();
    }

    pub(super) fn resend(&mut self) {
        self.records.resend();
    }

    pub(super) fn write_fractions(&self, packet: &mut FramePacket) {
        packet.snapshot.fractions.reset();
        packet.snapshot.fractions.extend((0..self.spans.len()).map(|span| self.fraction(span)));
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, is_live: impl Fn(u32) -> bool) {
        let mut counts = vec![0; self.spans.len()];
        for (record, place) in self.records.iter().zip(0..) {
            let slot = record.primitive() as usize;
            let is_listed = self.slots.contains(slot) && self.places[slot] == place;
            assert!(is_listed && is_live(record.primitive()), "the interpolation of slot {slot}");
            counts[record.span()] += 1;
        }
        assert_eq!(self.slots.iter().count(), self.records.len(), "the interpolated slots");
        assert!(self.spans.iter().map(|it| it.records).eq(counts), "the records of the spans");
        assert!(self.free.iter().all(|&it| self.spans[it as usize].records == 0), "a free span");
    }
}

/// Interpolation, for logic that runs less often than frames are shown. A [`World`](crate::World) can
/// make the first two calls itself.
impl Scene {
    /// Has the moves from now on shown gradually, while the display time goes through `span`. With
    /// `None` they are shown at once again, which also ends a primitive's move that is under way.
    /// It refuses a span that is empty or not finite.
    pub fn interpolate_moves(&mut self, span: Option<Range<f64>>) -> Result<(), SceneError> {
        let lasts = |it: &Range<f64>| (it.end - it.start).is_finite() && it.start < it.end;
        require(span.as_ref().is_none_or(lasts), "a span of time", "finite, and not empty")?;
        self.interpolation.open(span);
        Ok(())
    }

    /// Sets the time that the next packet shows, in the unit of the spans. It runs on from step to
    /// step, and cannot go back while a move is under way.
    pub fn set_display_time(&mut self, time: f64) -> Result<(), SceneError> {
        require(time.is_finite(), "the display time", "finite")?;
        if time < self.interpolation.display_time {
            let is_idle = !self.interpolation.fractions_in_use().any(|it| it < 1.0);
            require(
                is_idle,
                "the display time",
                "no earlier than before while a move is under way",
            )?;
            self.finish_interpolations();
        }
        self.interpolation.display_time = time;
        Ok(())
    }

    /// Ends the moves whose spans the display time has passed. The next packet has their transforms.
    pub(crate) fn finish_interpolations(&mut self) {
        let now = self.stamp();
        self.interpolation.finish(|slot| self.transforms[slot].stamp_whole(now));
    }

    /// Where a primitive is shown at the display time, such as for a camera that follows it.
    pub fn shown_transform(&self, id: PrimitiveId) -> Option<Transform> {
        Some(self.interpolation.shown(id.0.slot(), self.transform(id)?))
    }
}

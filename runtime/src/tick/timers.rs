//! Timers: callbacks at points of game time.
//!
//! A timer that is counting has an entry in the wheel. Changing a timer leaves its old entry there,
//! and an entry counts only if its due time is still the timer's.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Deref;

use super::context::Callback;
use super::queues::{RunSorter, Wheel};
use super::types::time::{self, Flicks};
use super::{Lender, TickError, Ticks, TimerId};
use crate::prefetch;
use crate::slots::{Pool, push_lean};

/// When a timer fires. Times are seconds of game time, counted from [`Ticks::time`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct TimerDesc {
    first_delay: f64,
    period: Option<f64>,
    max_catch_up: u32,
}

impl TimerDesc {
    /// Fires once, after `seconds`, and is then gone.
    pub fn once(seconds: f64) -> Self {
        Self { first_delay: seconds, period: None, max_catch_up: 16 }
    }

    /// Fires once, the next time that timers run.
    pub fn next_pass() -> Self {
        Self::once(0.0)
    }

    /// Fires every `seconds`, and keeps that phase whatever the frame rate.
    pub fn looping(seconds: f64) -> Self {
        Self { period: Some(seconds), ..Self::once(seconds) }
    }

    /// The time to the first call, in place of one period.
    pub fn first_delay(self, seconds: f64) -> Self {
        Self { first_delay: seconds, ..self }
    }

    /// The most calls in one frame when several periods have passed. The rest are skipped. The
    /// default is 16.
    pub fn max_catch_up(self, calls: u32) -> Self {
        Self { max_catch_up: calls, ..self }
    }

    /// Never catches up: the same as `max_catch_up(1)`.
    pub fn once_a_frame(self) -> Self {
        self.max_catch_up(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    /// The timer is in the wheel.
    Counting,
    /// The timer has a call coming in the pass that is running. Any change to the timer cancels
    /// that call, which is why one that is reset in a callback waits for the next pass.
    Expired,
    /// The timer fires once, and that call is running. It is removed when the call returns.
    Ending,
    Paused,
}

struct Timer<C> {
    /// `None` while it runs.
    callback: Option<C>,
    /// The time of the next call. While paused, the time left.
    due: Flicks,
    first_delay: Flicks,
    /// Zero for a timer that fires once.
    period: Flicks,
    /// The timer's place in the order of creation.
    serial: u64,
    max_catch_up: u32,
    state: State,
}

/// A call that this pass has to make. Calls sort by expiry, then by creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Call {
    due: Flicks,
    serial: u64,
    slot: u32,
    /// How often the timer has been called in this pass.
    earlier_calls: u32,
}

pub(super) struct Timers<C> {
    pool: Pool<Timer<C>>,
    /// The slots of the timers that are counting.
    wheel: Wheel<u32>,
    next_serial: u64,
    /// The time of the pass that is running.
    now: Flicks,
    /// Each timer's first call in this pass, sorted, and how many of them have been made.
    expired: Vec<Call>,
    called: usize,
    sorter: RunSorter<Call>,
    /// The further calls of looping timers that have to catch up.
    repeats: BinaryHeap<Reverse<Call>>,
    /// The calls of this pass that went beyond their timers' limits for catching up.
    pub(super) skipped_calls: u64,
}

impl<C> Default for Timers<C> {
    fn default() -> Self {
        Self {
            pool: Pool::default(),
            wheel: Wheel::default(),
            next_serial: 0,
            now: 0,
            expired: Vec::new(),
            called: 0,
            sorter: RunSorter::default(),
            repeats: BinaryHeap::new(),
            skipped_calls: 0,
        }
    }
}

impl<C: Deref> Timers<C> {
    fn get(&mut self, id: TimerId) -> Result<&mut Timer<C>, TickError> {
        self.pool.value_mut(id.0).ok_or(TickError::StaleTimer(id))
    }

    /// Has a timer count down to the time `due`.
    fn count_down(&mut self, id: TimerId, due: Flicks) -> Result<(), TickError> {
        let timer = self.get(id)?;
        (timer.due, timer.state) = (due, State::Counting);
        self.wheel.push(due, id.0.index);
        if self.wheel.is_mostly_stale(self.pool.slot_count()) {
            let counting = self.pool.values().filter(|(_, timer)| timer.state == State::Counting);
            self.wheel.refill(counting.map(|(id, timer)| (timer.due, id.index)));
        }
        Ok(())
    }

    /// Takes the timers that are due by `now` from the wheel, and sorts their calls.
    pub(super) fn begin_pass(&mut self, now: Flicks) {
        (self.now, self.skipped_calls) = (now, 0);
        self.expired.clear();
        self.called = 0;
        self.wheel.drain(now, |due, slot| {
            push_lean(&mut self.expired, Call { due, serial: 0, slot, earlier_calls: 0 });
        });
        let mut kept = 0;
        for index in 0..self.expired.len() {
            if let Some(far) = self.expired.get(index + prefetch::AHEAD) {
                prefetch::record(self.pool.as_slice(), far.slot);
            }
            let call = self.expired[index];
            let Some((_, timer)) = self.pool.at_mut(call.slot) else { continue };
            if timer.state == State::Counting && timer.due == call.due {
                timer.state = State::Expired;
                timer.callback.iter().for_each(|callback| prefetch::line(&**callback));
                self.expired[kept] = Call { serial: timer.serial, ..call };
                kept += 1;
            }
        }
        self.expired.truncate(kept);
        self.sorter
            .sort(&mut self.expired, |call| u128::from(call.due) << 64 | u128::from(call.serial));
    }

    #[inline(always)]
    fn next_call(&mut self) -> Option<Call> {
        let first = self.expired.get(self.called);
        match self.repeats.peek() {
            Some(Reverse(repeat)) if first.is_none_or(|first| repeat < first) => {
                self.repeats.pop().map(|Reverse(repeat)| repeat)
            }
            _ => first.copied().inspect(|_| self.called += 1),
        }
    }

    /// The next timer to call, with its step and its callback, which goes back through
    /// [`give_back`](Self::give_back).
    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<(TimerId, f32, C)> {
        loop {
            let call = self.next_call()?;
            let expired = self.pool.at_mut(call.slot).filter(|(_, t)| t.state == State::Expired);
            let Some((id, timer)) = expired else { continue };
            let dt = if timer.period == 0 { timer.first_delay } else { timer.period };
            let (due, calls) = (timer.due + timer.period, call.earlier_calls + 1);
            if timer.period == 0 {
                timer.state = State::Ending;
            } else if due <= self.now && calls < timer.max_catch_up {
                timer.due = due;
                self.repeats.push(Reverse(Call { due, earlier_calls: calls, ..call }));
            } else {
                timer.due = time::next_due(timer.due, timer.period, self.now);
                timer.state = State::Counting;
                self.wheel.push(timer.due, call.slot);
                if timer.due != due && timer.max_catch_up > 1 {
                    let skipped = (timer.due - due) / timer.period;
                    self.skipped_calls = self.skipped_calls.saturating_add(skipped);
                }
            }
            if let Some(callback) = timer.callback.take() {
                return Some((TimerId(id), time::to_seconds(dt) as f32, callback));
            }
        }
    }

    /// Ends a call. A timer that fires once is removed, unless its callback has reset it.
    #[inline(always)]
    pub(super) fn give_back(&mut self, id: TimerId, callback: C) {
        match self.pool.value_mut(id.0) {
            Some(Timer { state: State::Ending, .. }) => drop(self.pool.remove(id.0)),
            Some(timer) => timer.callback = Some(callback),
            None => {}
        }
    }

    /// Leaves the calls that a pass did not get to for the next one.
    pub(super) fn abandon_pass(&mut self) {
        while let Some(Call { slot, .. }) = self.next_call() {
            if let Some((_, timer)) =
                self.pool.at_mut(slot).filter(|(_, t)| t.state == State::Expired)
            {
                timer.state = State::Counting;
                self.wheel.push(timer.due, slot);
            }
        }
    }

    #[cfg(any(test, feature = "validate"))]
    pub(super) fn validate(&self, is_in_frame: bool) {
        self.pool.validate(|_| false);
        let entries = std::collections::BTreeSet::from_iter(self.wheel.validate());
        for (id, timer) in self.pool.values() {
            let (slot, is_counting) = (id.index, timer.state == State::Counting);
            assert!(!is_counting || entries.contains(&(timer.due, slot)), "timer {slot} is lost");
            let is_at_rest =
                (is_counting || timer.state == State::Paused) && timer.callback.is_some();
            assert!(is_in_frame || is_at_rest, "timer {slot} is in a call between frames");
        }
    }
}

/// Timers. They fire after `PostPhysics` in normal frames, in order of expiry and then of creation.
/// One that is set, reset or resumed while timers are firing waits for the next frame.
impl<G: 'static, W: Lender> Ticks<G, W> {
    /// Starts a timer. The callback's step is the period, or the delay of a timer that fires once.
    pub fn add_timer(
        &mut self,
        desc: TimerDesc,
        callback: impl FnMut(&mut G, &mut W::Tick<'_, G, TimerId>) + 'static,
    ) -> Result<TimerId, TickError> {
        let period = desc.period.map_or(Ok(0), |s| time::period("a timer's period", s))?;
        let first_delay = time::length("a timer's delay", desc.first_delay)?;
        if desc.max_catch_up == 0 {
            let what = "the most calls of a timer in a frame";
            return Err(TickError::BadValue { what, expected: "at least 1", value: 0.0 });
        }
        let id = TimerId(self.timers.pool.add(Timer {
            callback: Some(Box::new(callback) as Callback<G, W, TimerId>),
            due: 0,
            first_delay,
            period,
            serial: self.timers.next_serial,
            max_catch_up: desc.max_catch_up,
            state: State::Paused,
        }));
        // A timer that fires once is removed in a frame, which must not allocate.
        self.timers.pool.reserve_free_list();
        self.timers.next_serial += 1;
        self.reset_timer(id)?;
        Ok(id)
    }

    /// Removes a timer. It is not called again, even to catch up.
    pub fn clear_timer(&mut self, id: TimerId) -> Result<(), TickError> {
        self.timers.pool.remove(id.0).map(drop).ok_or(TickError::StaleTimer(id))
    }

    /// Starts a timer over from its first delay, even if it is paused.
    pub fn reset_timer(&mut self, id: TimerId) -> Result<(), TickError> {
        let due = self.clock.times[0] + self.timers.get(id)?.first_delay;
        self.timers.count_down(id, due)
    }

    /// Stops a timer's countdown where it stands.
    pub fn pause_timer(&mut self, id: TimerId) -> Result<(), TickError> {
        let timer = self.timers.get(id)?;
        if matches!(timer.state, State::Counting | State::Expired) {
            timer.due = timer.due.saturating_sub(self.clock.times[0]);
            timer.state = State::Paused;
        }
        Ok(())
    }

    /// Lets a paused timer count on.
    pub fn resume_timer(&mut self, id: TimerId) -> Result<(), TickError> {
        match *self.timers.get(id)? {
            Timer { state: State::Paused, due: left, .. } => {
                self.timers.count_down(id, self.clock.times[0] + left)
            }
            _ => Ok(()),
        }
    }

    /// Whether a timer is paused, or `None` if it is gone.
    pub fn is_timer_paused(&self, id: TimerId) -> Option<bool> {
        Some(self.timers.pool.value(id.0)?.state == State::Paused)
    }

    /// The seconds to a timer's next call, or `None` if it is gone.
    pub fn time_left(&self, id: TimerId) -> Option<f64> {
        let timer = self.timers.pool.value(id.0)?;
        let origin = if timer.state == State::Paused { 0 } else { self.clock.times[0] };
        Some(time::to_seconds(timer.due.saturating_sub(origin)))
    }
}

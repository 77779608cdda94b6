//! What each operation does to the model.

use std::mem::replace;

use super::{Level, Model, Tick, Tickable, Timer, Timing};
use crate::model::program::{Event, Op, TickOp, TickSpec, TimerOp};

impl Model {
    pub(super) fn apply(&mut self, op: &Op) {
        if let Some(accepted) = self.try_apply(op) {
            self.game.log.push(Event::Accepted(accepted));
        }
        for n in 0..self.ticks.len() {
            let active = self.is_active(n);
            let tick = &mut self.ticks[n];
            if replace(&mut tick.was_active, active) != active {
                tick.in_batch = false;
                if active {
                    tick.covered = tick.covered.max(self.began[usize::from(tick.spec.when_paused)]);
                    tick.due = tick.covered + replace(&mut tick.spec.first_delay, 0);
                }
            }
        }
    }

    fn try_apply(&mut self, op: &Op) -> Option<bool> {
        match *op {
            Op::AddTick(ref spec) => return Some(self.add_tick(spec)),
            Op::Tick(on, op) => return self.change_tick(on.among(self.ticks.len())?, op),
            Op::Timer(on, op) => return self.change_timer(on.among(self.timers.len())?, op),
            Op::Tickable(on, mode) => {
                let n = on.among(self.tickables.len())?;
                let alive = self.tickables[n].mode.is_some();
                self.tickables[n].mode = mode.filter(|_| alive);
                return Some(alive);
            }
            Op::Level(on, enabled) => {
                let n = on.among(self.levels.len())?;
                let level = &mut self.levels[n];
                let was_alive = level.alive;
                (level.alive, level.enabled) =
                    (was_alive && enabled.is_some(), enabled == Some(true));
                let members = self.ticks.iter_mut().filter(|tick| tick.level == Some(n));
                members.for_each(|tick| tick.alive &= level.alive);
                return Some(was_alive);
            }
            Op::AddTimer { delay, period, max_catch_up } => {
                let timing = Timing::DueAt(self.now[0] + delay);
                self.timers.push(Timer { timing, delay, period, max_catch_up, calls_left: 0 });
            }
            Op::AddTickable { mode, when_paused, sub_frame } => {
                self.tickables.push(Tickable { mode: Some(mode), when_paused, sub_frame });
            }
            Op::AddLevel(collection) => {
                self.levels.push(Level { alive: true, enabled: true, collection });
            }
            Op::Role(role) => self.role = role,
            Op::Kind(kind) => self.next_kind = kind,
            Op::DoubleSpeed(on) => self.double_speed = on,
            Op::Panic => {}
        }
        None
    }

    fn add_tick(&mut self, spec: &TickSpec) -> bool {
        let level = spec.level.and_then(|on| on.among(self.levels.len()));
        let collection = level.map_or(0, |level| self.levels[level].collection);
        let prerequisites: Vec<usize> =
            spec.after.iter().filter_map(|on| on.among(self.ticks.len())).collect();
        let accepted = level.is_none_or(|level| self.levels[level].alive)
            && prerequisites
                .iter()
                .all(|&p| self.ticks[p].alive && self.collection(p) <= collection);
        if accepted {
            self.ticks.push(Tick {
                spec: spec.clone(),
                alive: true,
                was_active: false,
                prerequisites,
                level,
                dilation: 1.0,
                script: None,
                due: 0,
                covered: 0,
                done: false,
                in_batch: false,
                flight: None,
            });
        }
        accepted
    }

    fn waits_for(&self, n: usize, other: usize) -> bool {
        let through = |&p: &usize| self.ticks[p].alive && self.waits_for(p, other);
        n == other || self.ticks[n].prerequisites.iter().any(through)
    }

    fn ask_placement(&mut self, n: usize) {
        let placed = self.ticks[n].alive.then(|| {
            let group = self.group(n);
            let causes = self.active_prerequisites(n).filter(|&p| self.group_after(p, n) == group);
            let demoted_by = causes.min().filter(|_| group != self.ticks[n].spec.group);
            (group, self.end_group(n), self.is_high(n), demoted_by)
        });
        self.game.log.push(Event::Placed(placed));
    }

    fn change_tick(&mut self, n: usize, op: TickOp) -> Option<bool> {
        let count = self.ticks.len();
        let tick = &mut self.ticks[n];
        match op {
            TickOp::AskPlacement => {
                self.ask_placement(n);
                return None;
            }
            _ if !tick.alive => return Some(false),
            TickOp::Remove => tick.alive = false,
            TickOp::Enable(enabled) => tick.spec.enabled = enabled,
            TickOp::After(on) => {
                let p = on.among(count)?;
                let runs_later = self.collection(p) > self.collection(n);
                if !self.ticks[p].alive || runs_later || self.waits_for(p, n) {
                    return Some(false);
                }
                self.ticks[n].prerequisites.push(p);
            }
            TickOp::NotAfter(on) => {
                let p = on.among(count)?;
                tick.prerequisites.retain(|&other| other != p);
                return Some(self.ticks[p].alive);
            }
            // A tick that is moved leaves the batch that is running, and finds its place anew.
            TickOp::Group(to) => tick.in_batch &= replace(&mut tick.spec.group, to) == to,
            TickOp::EndGroup(to) => tick.in_batch &= replace(&mut tick.spec.end_group, to) == to,
            TickOp::HighPriority(to) => {
                tick.in_batch &= replace(&mut tick.spec.high_priority, to) == to;
            }
            TickOp::Interval(interval) if interval == tick.spec.interval => {}
            TickOp::Interval(_) if tick.spec.sub_frame.is_some() => return Some(false),
            TickOp::Interval(interval) => {
                if replace(&mut tick.spec.interval, interval) == 0 {
                    let times = if tick.done { self.now } else { self.began };
                    tick.covered = times[usize::from(tick.spec.when_paused)];
                }
                (tick.due, tick.in_batch) = (tick.covered + interval, false);
            }
            TickOp::Dilation(factor) => tick.dilation = factor,
            TickOp::Script(on_server) => {
                tick.script = on_server.map(|on_server| (self.game.log.len(), on_server));
            }
        }
        Some(true)
    }

    fn change_timer(&mut self, n: usize, op: TimerOp) -> Option<bool> {
        let (timer, now) = (&mut self.timers[n], self.now[0]);
        timer.timing = match (op, timer.timing) {
            (TimerOp::AskTimeLeft, timing) => {
                self.game.log.push(Event::TimeLeft(match timing {
                    Timing::DueAt(due) => Some(due.saturating_sub(now)),
                    Timing::PausedWith(left) => Some(left),
                    Timing::InLastCall => Some(0),
                    Timing::Gone => None,
                }));
                return None;
            }
            (_, Timing::Gone) => return Some(false),
            (TimerOp::Clear, _) => Timing::Gone,
            (TimerOp::Reset, _) => Timing::DueAt(now + timer.delay),
            (TimerOp::Pause, Timing::DueAt(due)) => Timing::PausedWith(due.saturating_sub(now)),
            (TimerOp::Resume, Timing::PausedWith(left)) => Timing::DueAt(now + left),
            _ => return Some(true),
        };
        timer.calls_left = 0;
        Some(true)
    }
}

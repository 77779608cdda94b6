//! Plays a program on the real `Ticks`.

use std::hash::Hasher;

use framewright::StateHasher;
use framewright::jobs::Scheduler;
use framewright::tick::*;

use super::program::{
    self, Callback, Event, Game, Mode, Op, Pick, Program, TickOp, TickSpec, TimerOp,
};

#[derive(Default)]
struct Host {
    game: Game,
    ticks: Vec<TickId>,
    timers: Vec<TimerId>,
    tickables: Vec<TickableId>,
    levels: Vec<LevelId>,
}

/// The game at the end, and the state hash.
pub(super) fn play(program: &Program, scheduler: &Scheduler) -> (Game, u64) {
    let mut host = Host { game: Game::new(program), ..Host::default() };
    let mut ticks = Ticks::new();
    let rate = program.fixed.map(|(step, sub_frames)| {
        let rate = FixedRate::hertz(1000.0 / step as f64);
        rate.sub_frames(sub_frames).max_catch_up(program::MAX_FIXED_STEPS)
    });
    ticks.set_fixed_rate(rate).unwrap();
    ticks.set_max_step(seconds(program::MAX_STEP)).unwrap();
    ticks.set_spawn_limit(program.spawn_rounds, usize::MAX);
    program.setup.iter().for_each(|op| host.apply(&mut ticks, op));
    for (step, ops) in &program.frames {
        let postponed = match ticks.run_frame(scheduler, &mut host, seconds(*step)) {
            Ok(report) => Some(report.postponed.iter().map(|&id| host.number(id)).collect()),
            Err(FrameError::Panicked { message, .. }) if message == "on purpose" => None,
            Err(error) => panic!("{error}"),
        };
        ticks.validate();
        host.game.log.push(Event::FrameEnded(postponed));
        ops.iter().for_each(|op| host.apply(&mut ticks, op));
    }
    let mut hasher = StateHasher::new();
    ticks.hash_into(&mut hasher);
    hasher.write_u64(host.game.checksum);
    (host.game, hasher.finish())
}

fn seconds(millis: u64) -> f64 {
    millis as f64 / 1000.0
}

fn choose<T: Copy>(pick: Pick, ids: &[T]) -> Option<T> {
    pick.among(ids.len()).map(|index| ids[index])
}

fn when(mode: Mode) -> When<Host> {
    match mode {
        Mode::Always => When::Always,
        Mode::IfChecksumIsEven => When::only_if(|host: &Host| host.game.checksum.is_multiple_of(2)),
        Mode::Never => When::Never,
    }
}

impl Host {
    fn number(&self, id: TickId) -> usize {
        self.ticks.iter().position(|&other| other == id).unwrap()
    }

    fn called<Id>(&mut self, callback: Callback, number: usize, tick: &mut Tick<'_, Self, Id>) {
        let event =
            Event::Called(callback, number, tick.dt, tick.kind, tick.ticks.current_sub_frame());
        for op in self.game.react(event, number) {
            if let Op::Panic = op {
                std::panic::resume_unwind(Box::new("on purpose"));
            }
            self.apply(tick.ticks, &op);
        }
    }

    fn apply(&mut self, ticks: &mut Ticks<Self>, op: &Op) {
        if let Some(result) = self.try_apply(ticks, op) {
            self.game.log.push(Event::Accepted(result.is_ok()));
        }
        ticks.validate();
    }

    /// `None` if the operation has nothing to pick, or cannot fail.
    fn try_apply(&mut self, ticks: &mut Ticks<Self>, op: &Op) -> Option<Result<(), TickError>> {
        match *op {
            Op::AddTick(ref spec) => return Some(self.add_tick(ticks, spec)),
            Op::Tick(on, op) => return self.change_tick(ticks, choose(on, &self.ticks)?, op),
            Op::Timer(on, op) => return self.change_timer(ticks, choose(on, &self.timers)?, op),
            Op::Tickable(on, mode) => {
                let id = choose(on, &self.tickables)?;
                return Some(match mode {
                    Some(mode) => ticks.set_tickable(id, when(mode)),
                    None => ticks.remove_tickable(id),
                });
            }
            Op::Level(on, enabled) => {
                let id = choose(on, &self.levels)?;
                return Some(match enabled {
                    Some(enabled) => ticks.set_level_enabled(id, enabled),
                    None => ticks.remove_level(id),
                });
            }
            Op::AddTimer { delay, period, max_catch_up } => {
                let desc =
                    period.map_or(TimerDesc::next_pass(), |p| TimerDesc::looping(seconds(p)));
                let desc = desc.first_delay(seconds(delay)).max_catch_up(max_catch_up);
                let n = self.timers.len();
                let id = ticks.add_timer(desc, move |host, t| host.called(Callback::Timer, n, t));
                self.timers.push(id.unwrap());
            }
            Op::AddTickable { mode, when_paused, sub_frame } => {
                let desc = TickableDesc::new("tickable").when_paused(when_paused);
                let desc = sub_frame.into_iter().fold(desc, TickableDesc::after_sub_frame);
                let number = self.tickables.len();
                self.tickables.push(ticks.add_tickable(desc, when(mode), move |host, tick| {
                    host.called(Callback::Tickable, number, tick);
                }));
            }
            Op::AddLevel(collection) => self.levels.push(ticks.add_level(collection)),
            Op::Role(role) => ticks.set_role(role),
            Op::Kind(kind) => ticks.set_frame_kind(kind),
            Op::DoubleSpeed(on) => ticks.set_time_dilation(if on { 2.0 } else { 1.0 }).unwrap(),
            Op::Panic => {}
        }
        None
    }

    fn add_tick(&mut self, ticks: &mut Ticks<Self>, spec: &TickSpec) -> Result<(), TickError> {
        let number = self.ticks.len();
        let mut desc = TickDesc::new(number.to_string())
            .group(spec.group)
            .end_group(spec.end_group)
            .high_priority(spec.high_priority)
            .enabled(spec.enabled)
            .when_paused(spec.when_paused)
            .interval(seconds(spec.interval))
            .first_delay(seconds(spec.first_delay));
        desc =
            spec.after.iter().filter_map(|&on| choose(on, &self.ticks)).fold(desc, TickDesc::after);
        desc = spec
            .level
            .iter()
            .filter_map(|&on| choose(on, &self.levels))
            .fold(desc, TickDesc::level);
        desc = spec.sub_frame.into_iter().fold(desc, TickDesc::sub_frame);
        if spec.only_role.is_some() {
            desc = desc.roles(spec.only_role);
        }
        let id = if spec.concurrent {
            ticks.add_concurrent_tick(
                desc,
                0,
                move |state, host, tick| {
                    host.called(Callback::Start, number, tick);
                    *state = host.game.checksum;
                    if host.game.skips() { Prepared::Skip } else { Prepared::Run }
                },
                |state, tick| *state = program::mix(*state, tick.dt.to_bits().into()),
                move |state, host, tick| {
                    host.game.checksum ^= *state;
                    host.called(Callback::Finalize, number, tick);
                },
            )?
        } else {
            ticks.add_tick(desc, move |host, tick| host.called(Callback::Start, number, tick))?
        };
        self.ticks.push(id);
        Ok(())
    }

    fn change_tick(
        &mut self,
        ticks: &mut Ticks<Self>,
        id: TickId,
        op: TickOp,
    ) -> Option<Result<(), TickError>> {
        Some(match op {
            TickOp::Remove => ticks.remove_tick(id),
            TickOp::Enable(enabled) => ticks.set_enabled(id, enabled),
            TickOp::After(on) => ticks.add_prerequisite(id, choose(on, &self.ticks)?),
            TickOp::NotAfter(on) => ticks.remove_prerequisite(id, choose(on, &self.ticks)?),
            TickOp::Group(group) => ticks.set_group(id, group),
            TickOp::EndGroup(group) => ticks.set_end_group(id, group),
            TickOp::HighPriority(high) => ticks.set_high_priority(id, high),
            TickOp::Interval(millis) => ticks.set_interval(id, seconds(millis)),
            TickOp::Dilation(factor) => ticks.set_dilation(id, factor),
            TickOp::Script(None) => ticks.clear_script(id),
            TickOp::Script(Some(on_server)) => {
                let on_server = if on_server { OnServer::Run } else { OnServer::Skip };
                // The length of the log tells this script from those that it replaces.
                let mark = self.game.log.len();
                ticks.set_script(id, on_server, move |host, tick| {
                    host.called(Callback::Script, mark, tick);
                })
            }
            TickOp::AskPlacement => {
                let placed = ticks.placement(id).map(|at| {
                    (
                        at.group,
                        at.end_group,
                        at.high_priority,
                        at.demoted_by.map(|by| self.number(by)),
                    )
                });
                self.game.log.push(Event::Placed(placed));
                return None;
            }
        })
    }

    fn change_timer(
        &mut self,
        ticks: &mut Ticks<Self>,
        id: TimerId,
        op: TimerOp,
    ) -> Option<Result<(), TickError>> {
        Some(match op {
            TimerOp::Clear => ticks.clear_timer(id),
            TimerOp::Pause => ticks.pause_timer(id),
            TimerOp::Resume => ticks.resume_timer(id),
            TimerOp::Reset => ticks.reset_timer(id),
            TimerOp::AskTimeLeft => {
                let left = ticks.time_left(id).map(|left| (left * 1000.0).round() as u64);
                self.game.log.push(Event::TimeLeft(left));
                return None;
            }
        })
    }
}

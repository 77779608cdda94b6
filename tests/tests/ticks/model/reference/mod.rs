//! The model. It keeps no schedule: every question is answered by looking at every tick.

mod changes;

use framewright::tick::{FrameKind, Role, TickGroup};

use super::program::{self, Callback, Event, Game, Mode, Op, Program, TickSpec};

struct Tick {
    spec: TickSpec,
    alive: bool,
    was_active: bool,
    prerequisites: Vec<usize>,
    level: Option<usize>,
    dilation: f32,
    /// Its mark, and whether it runs on a server.
    script: Option<(usize, bool)>,
    due: u64,
    covered: u64,
    /// Whether this pass is done with it.
    done: bool,
    in_batch: bool,
    flight: Option<Flight>,
}

struct Flight {
    joined_in: TickGroup,
    dt: f32,
    result: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Timing {
    DueAt(u64),
    PausedWith(u64),
    InLastCall,
    Gone,
}

struct Timer {
    timing: Timing,
    delay: u64,
    period: Option<u64>,
    max_catch_up: u32,
    calls_left: u32,
}

struct Tickable {
    mode: Option<Mode>,
    when_paused: bool,
    sub_frame: Option<u8>,
}

struct Level {
    alive: bool,
    enabled: bool,
    collection: u8,
}

struct Panicked;

type Flow = Result<(), Panicked>;

#[derive(Default)]
struct Model {
    game: Game,
    ticks: Vec<Tick>,
    timers: Vec<Timer>,
    tickables: Vec<Tickable>,
    levels: Vec<Level>,
    role: Role,
    next_kind: FrameKind,
    double_speed: bool,
    spawn_rounds: u32,
    /// Game time, and time with the pauses left in: at the start of the frame, and now.
    began: [u64; 2],
    now: [u64; 2],
    fixed: Option<(u64, u8)>,
    banked: u64,
    sub_frames_run: u64,
    kind: FrameKind,
    step: u64,
    is_main_pass: bool,
    sub_frame: Option<u8>,
    phase: (u8, TickGroup),
    postponed: Vec<usize>,
}

pub(super) fn play(program: &Program) -> Game {
    let Program { fixed, spawn_rounds, .. } = *program;
    let mut model = Model { game: Game::new(program), fixed, spawn_rounds, ..Model::default() };
    program.setup.iter().for_each(|op| model.apply(op));
    for (step, ops) in &program.frames {
        let flow = model.frame(*step);
        let _ = model.finalize_those(|_, _| true);
        let postponed = std::mem::take(&mut model.postponed);
        model.game.log.push(Event::FrameEnded(flow.ok().map(|()| postponed)));
        model.began = model.now;
        ops.iter().for_each(|op| model.apply(op));
    }
    model.game
}

fn seconds(millis: u64) -> f32 {
    (millis as f64 / 1000.0) as f32
}

/// Where ticks run.
impl Model {
    fn is_active(&self, n: usize) -> bool {
        let Tick { spec, alive, level, .. } = &self.ticks[n];
        *alive
            && spec.enabled
            && spec.only_role.is_none_or(|role| role == self.role)
            && level.is_none_or(|level| self.levels[level].enabled)
    }

    fn collection(&self, n: usize) -> u8 {
        self.ticks[n].level.map_or(0, |level| self.levels[level].collection)
    }

    fn active_prerequisites(&self, n: usize) -> impl Iterator<Item = usize> {
        self.ticks[n].prerequisites.iter().copied().filter(|&p| self.is_active(p))
    }

    /// The group that prerequisite `p` alone would give tick `n`.
    fn group_after(&self, p: usize, n: usize) -> TickGroup {
        let (requested, end) = (self.ticks[n].spec.group, self.end_group(p));
        match end {
            _ if end <= requested || self.collection(p) != self.collection(n) => requested,
            TickGroup::StartPhysics => TickGroup::DuringPhysics,
            TickGroup::EndPhysics => TickGroup::PostPhysics,
            _ => end,
        }
    }

    fn group(&self, n: usize) -> TickGroup {
        let demoted = self.active_prerequisites(n).map(|p| self.group_after(p, n)).max();
        demoted.unwrap_or(self.ticks[n].spec.group)
    }

    fn end_group(&self, n: usize) -> TickGroup {
        self.group(n).max(self.ticks[n].spec.end_group)
    }

    fn is_high(&self, n: usize) -> bool {
        let pulls = |d: usize| {
            self.ticks[d].prerequisites.contains(&n) && self.is_active(d) && self.is_high(d)
        };
        self.ticks[n].spec.high_priority || (0..self.ticks.len()).any(pulls)
    }

    fn is_sub_frame(&self, bound: u8) -> bool {
        let last = self.fixed.map_or(0, |(_, count)| count - 1);
        self.sub_frame == Some(bound.min(last))
    }

    fn is_due(&self, n: usize) -> bool {
        let Tick { spec, done, due, .. } = &self.ticks[n];
        let has_turn = match (spec.sub_frame, self.kind) {
            (Some(bound), _) => self.is_sub_frame(bound),
            (None, FrameKind::Normal) => self.is_main_pass,
            (None, FrameKind::Paused) => spec.when_paused,
            (None, _) => false,
        };
        let is_awake = spec.interval == 0 || *due <= self.now[usize::from(spec.when_paused)];
        self.is_active(n) && !done && has_turn && is_awake
    }

    fn fixed_dt(&self) -> f32 {
        seconds(self.fixed.map_or(self.step, |(step, _)| step))
    }
}

/// A frame.
impl Model {
    fn frame(&mut self, step: u64) -> Flow {
        self.kind = self.next_kind;
        self.step = step.min(program::MAX_STEP) * if self.double_speed { 2 } else { 1 };
        self.now[0] += if self.kind == FrameKind::Paused { 0 } else { self.step };
        self.now[1] += self.step;
        let sub_frames = match self.fixed {
            _ if self.kind != FrameKind::Normal => 0,
            None => self.step.min(1),
            Some((length, count)) => {
                self.banked += self.step * u64::from(count);
                let owed = self.banked / length;
                self.banked %= length;
                owed.min(u64::from(program::MAX_FIXED_STEPS) * u64::from(count))
            }
        };
        (1..sub_frames).try_for_each(|_| self.pass(false, true))?;
        self.pass(true, sub_frames > 0)
    }

    fn pass(&mut self, is_main: bool, has_sub_frame: bool) -> Flow {
        let count = self.fixed.map_or(1, |(_, count)| u64::from(count));
        self.is_main_pass = is_main;
        self.sub_frame = has_sub_frame.then_some((self.sub_frames_run % count) as u8);
        self.sub_frames_run += u64::from(has_sub_frame);
        self.ticks.iter_mut().for_each(|tick| tick.done = false);
        for collection in 0..3 {
            let has_levels = self.levels.iter().any(|l| l.alive && l.collection == collection);
            for group in TickGroup::ALL.into_iter().filter(|_| collection == 0 || has_levels) {
                self.phase = (collection, group);
                self.run_batch(self.batch())?;
                self.spawned_rounds()?;
                if is_main && self.phase == (0, TickGroup::PostPhysics) {
                    self.timers()?;
                    self.tickables(false)?;
                }
            }
        }
        if has_sub_frame { self.tickables(true) } else { Ok(()) }
    }

    fn batch(&self) -> Vec<usize> {
        let phase = |n| (self.collection(n), self.group(n));
        let due = (0..self.ticks.len()).filter(|&n| self.is_due(n) && phase(n) <= self.phase);
        let mut batch: Vec<usize> = due.collect();
        batch.sort_by_cached_key(|&n| (phase(n), !self.is_high(n), n));
        batch
    }

    fn spawned_rounds(&mut self) -> Flow {
        for _ in 0..self.spawn_rounds {
            match self.batch() {
                batch if batch.is_empty() => break,
                batch => self.run_batch(batch)?,
            }
        }
        for n in self.batch() {
            self.ticks[n].done = true;
            self.postponed.push(n);
        }
        Ok(())
    }

    fn run_batch(&mut self, batch: Vec<usize>) -> Flow {
        batch.iter().for_each(|&n| self.ticks[n].in_batch = true);
        while let Some(&n) = batch.iter().find(|&&n| {
            let is_blocked = self.active_prerequisites(n).any(|p| self.is_due(p));
            self.ticks[n].in_batch && self.is_due(n) && !is_blocked
        }) {
            let flying = self.active_prerequisites(n).filter(|&p| self.ticks[p].flight.is_some());
            match flying.collect::<Vec<_>>() {
                flying if flying.is_empty() => self.start(n)?,
                flying => self.finalize_those(|p, _| flying.contains(&p))?,
            }
        }
        let group = self.phase.1;
        self.finalize_those(|_, flight| flight.joined_in <= group)
    }

    fn start(&mut self, n: usize) -> Flow {
        let (mut dt, fixed_dt) = (seconds(self.step), self.fixed_dt());
        let tick = &mut self.ticks[n];
        if tick.spec.sub_frame.is_some() {
            dt = fixed_dt;
        } else if tick.spec.interval > 0 {
            let now = self.now[usize::from(tick.spec.when_paused)];
            dt = seconds(now - tick.covered);
            tick.covered = now;
            while tick.due <= now {
                tick.due += tick.spec.interval;
            }
        }
        tick.done = true;
        dt *= tick.dilation;
        self.call(Callback::Start, n, dt)?;
        if !self.ticks[n].spec.concurrent || self.game.skips() {
            return self.script(n, dt);
        }
        let mut end = self.phase.1;
        if self.ticks[n].alive && self.collection(n) == self.phase.0 {
            end = end.max(self.ticks[n].spec.end_group);
        }
        let joined_in = if end == TickGroup::DuringPhysics { TickGroup::EndPhysics } else { end };
        let result = program::mix(self.game.checksum, dt.to_bits().into());
        self.ticks[n].flight = Some(Flight { joined_in, dt, result });
        Ok(())
    }

    fn finalize_those(&mut self, chosen: impl Fn(usize, &Flight) -> bool) -> Flow {
        let mut flow = Ok(());
        for n in 0..self.ticks.len() {
            if let Some(Flight { dt, result, .. }) = self.ticks[n].flight.take_if(|f| chosen(n, f))
            {
                self.game.checksum ^= result;
                flow = flow
                    .and(self.call(Callback::Finalize, n, dt).and_then(|()| self.script(n, dt)));
            }
        }
        flow
    }

    fn script(&mut self, n: usize, dt: f32) -> Flow {
        match self.ticks[n].script.filter(|_| self.ticks[n].alive) {
            Some((mark, on_server)) if on_server || self.role != Role::DedicatedServer => {
                self.call(Callback::Script, mark, dt)
            }
            _ => Ok(()),
        }
    }

    fn timers(&mut self) -> Flow {
        if self.kind != FrameKind::Normal {
            return Ok(());
        }
        let now = self.now[0];
        self.timers.iter_mut().for_each(|timer| timer.calls_left = timer.max_catch_up);
        let owed = |(n, timer): (usize, &Timer)| match timer.timing {
            Timing::DueAt(due) if due <= now && timer.calls_left > 0 => Some((due, n)),
            _ => None,
        };
        while let Some((mut due, n)) = self.timers.iter().enumerate().filter_map(owed).min() {
            let timer = &mut self.timers[n];
            timer.calls_left -= 1;
            timer.timing = timer.period.map_or(Timing::InLastCall, |period| {
                due += period;
                while timer.calls_left == 0 && due <= now {
                    due += period;
                }
                Timing::DueAt(due)
            });
            let dt = seconds(timer.period.unwrap_or(timer.delay));
            let flow = self.call(Callback::Timer, n, dt);
            if self.timers[n].timing == Timing::InLastCall {
                self.timers[n].timing = Timing::Gone;
            }
            flow?;
        }
        self.spawned_rounds()
    }

    fn tickables(&mut self, after_sub_frame: bool) -> Flow {
        let listed: Vec<usize> = (0..self.tickables.len())
            .filter(|&n| self.tickables[n].mode != Some(Mode::Never))
            .filter(|&n| self.tickables[n].sub_frame.is_some() == after_sub_frame)
            .collect();
        for n in listed {
            let Tickable { mode, when_paused, sub_frame } = self.tickables[n];
            let (has_turn, dt) = match sub_frame {
                Some(bound) => (self.is_sub_frame(bound), self.fixed_dt()),
                None => (when_paused || self.kind != FrameKind::Paused, seconds(self.step)),
            };
            let is_even = self.game.checksum.is_multiple_of(2);
            let wants =
                mode == Some(Mode::Always) || mode == Some(Mode::IfChecksumIsEven) && is_even;
            if has_turn && wants {
                self.call(Callback::Tickable, n, dt)?;
            }
        }
        self.spawned_rounds()
    }

    fn call(&mut self, callback: Callback, n: usize, dt: f32) -> Flow {
        for op in self.game.react(Event::Called(callback, n, dt, self.kind, self.sub_frame), n) {
            if let Op::Panic = op {
                return Err(Panicked);
            }
            self.apply(&op);
        }
        Ok(())
    }
}

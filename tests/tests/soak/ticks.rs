//! Random changes to ticks, timers, tickables and the clock.

use fastrand::Rng;
use framewright::InWorld;
use framewright::tick::*;

use crate::churn::{Game, Parts, mix};
use crate::id_list::IdList;

pub(crate) struct Population {
    pub(crate) ticks: IdList<TickId>,
    pub(crate) timers: IdList<TimerId>,
    tickables: IdList<TickableId>,
    levels: IdList<LevelId>,
}

impl Population {
    pub(crate) fn new() -> Self {
        Self {
            ticks: IdList::new(48),
            timers: IdList::new(16),
            tickables: IdList::new(4),
            levels: IdList::new(3),
        }
    }

    /// Some have gone already, with their levels or by firing.
    pub(crate) fn empty(&mut self, ticks: &mut Ticks<Game, InWorld>) {
        self.ticks.ids.drain(..).for_each(|id| _ = ticks.remove_tick(id));
        self.timers.ids.drain(..).for_each(|id| _ = ticks.clear_timer(id));
        self.tickables.ids.drain(..).for_each(|id| ticks.remove_tickable(id).unwrap());
        self.levels.ids.drain(..).for_each(|id| ticks.remove_level(id).unwrap());
        ticks.set_frame_kind(FrameKind::Normal);
        ticks.set_time_dilation(1.0).unwrap();
    }

    fn desc(&self, random: &mut Rng) -> TickDesc {
        let mut desc = TickDesc::new("soak").group(group(random));
        for _ in 0..random.u8(..3) {
            desc = match (random.u8(..8), self.ticks.pick(random), self.levels.pick(random)) {
                (0, ..) => desc.end_group(group(random)),
                (1, ..) => desc.interval(random.f64() / 4.0),
                (2, ..) => desc.sub_frame(random.u8(..4)),
                (3, ..) => desc.high_priority(true).when_paused(random.bool()),
                (4, _, Some(level)) => desc.level(level),
                (_, Some(prerequisite), _) => desc.after(prerequisite),
                _ => desc,
            };
        }
        desc
    }
}

pub(crate) fn group(random: &mut Rng) -> TickGroup {
    TickGroup::ALL[random.usize(..TickGroup::ALL.len())]
}

fn add_concurrent(ticks: &mut Ticks<Game, InWorld>, desc: TickDesc) -> Result<TickId, TickError> {
    ticks.add_concurrent_tick(
        desc,
        0,
        |state, game: &mut Game, _| {
            *state = game.random.u64(..);
            if *state % 8 == 0 { Prepared::Skip } else { Prepared::Run }
        },
        |state, tick| {
            let (seed, items) = (*state, 0..*state as usize % 64);
            *state = tick.scheduler.map_reduce(items, || 0, |n| mix(seed, n as u64), mix);
        },
        |state, game, tick| {
            game.note(*state);
            game.called(tick);
        },
    )
}

pub(crate) fn meddle(game: &mut Game, Parts { ticks, .. }: &mut Parts<'_>) {
    let Game { random, ticks: it, .. } = game;
    let desc = it.desc(random);
    let (id, other, timer) = (it.ticks.pick(random), it.ticks.pick(random), it.timers.pick(random));
    match (random.u8(..24), id, other, timer) {
        (0..3, ..) => it.ticks.add(|| ticks.add_tick(desc, |game, tick| game.called(tick))),
        (3..5, ..) => it.ticks.add(|| add_concurrent(ticks, desc)),
        (5..8, ..) => it.ticks.remove(random, |id| {
            _ = ticks.remove_tick(id);
            true
        }),
        (8 | 9, Some(id), Some(other), _) => _ = ticks.add_prerequisite(id, other),
        (10, Some(id), Some(other), _) => _ = ticks.remove_prerequisite(id, other),
        (11, Some(id), ..) => _ = ticks.set_enabled(id, random.u8(..4) > 0),
        (12, Some(id), ..) => _ = ticks.set_group(id, group(random)),
        (13, Some(id), ..) => _ = ticks.set_interval(id, random.f64() / 8.0),
        (14 | 15, ..) => {
            let seconds = 0.01 + random.f64();
            let desc =
                if random.bool() { TimerDesc::once(seconds) } else { TimerDesc::looping(seconds) };
            it.timers.remove(random, |id| {
                _ = ticks.clear_timer(id);
                true
            });
            (0..2).for_each(|_| {
                it.timers.add(|| ticks.add_timer(desc, |game, tick| game.called(tick)))
            });
        }
        (16, .., Some(timer)) => _ = ticks.reset_timer(timer),
        (17, .., Some(timer)) => _ = ticks.pause_timer(timer),
        (18, .., Some(timer)) => _ = ticks.resume_timer(timer),
        (19, ..) if random.bool() => {
            it.tickables.remove(random, |id| ticks.remove_tickable(id).is_ok())
        }
        (19, ..) => it.tickables.add(|| {
            let desc = TickableDesc::new("soak");
            Ok::<_, ()>(ticks.add_tickable(desc, When::Always, |game, tick| game.called(tick)))
        }),
        (20, ..) if random.u8(..8) == 0 => {
            it.levels.remove(random, |id| ticks.remove_level(id).is_ok())
        }
        (20, ..) => it.levels.add(|| Ok::<_, ()>(ticks.add_level(random.u8(..2)))),
        (21, ..) => {
            _ = it.levels.pick(random).map(|id| ticks.set_level_enabled(id, random.u8(..4) > 0))
        }
        (22, ..) => ticks.set_frame_kind(match random.u8(..16) {
            0 => FrameKind::Paused,
            1 => FrameKind::TimeOnly,
            _ => FrameKind::Normal,
        }),
        (23, ..) if random.u8(..16) == 0 => {
            let rate = FixedRate::hertz(f64::from(random.u8(10..40))).sub_frames(random.u8(1..5));
            _ = ticks.set_fixed_rate(random.bool().then_some(rate));
            ticks.set_time_dilation(0.5 + random.f64()).unwrap();
        }
        _ => {}
    }
}

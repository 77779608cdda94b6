//! Random games: what the host does between frames, and what callbacks do during them.
//!
//! Times are whole milliseconds. Ticks, timers and the rest go by their numbers in order of
//! creation, and a `Pick` may well land on one that is gone.

use std::collections::VecDeque;

use framewright::tick::{FrameKind, Role, TickGroup};
use proptest::collection::vec;
use proptest::option::weighted as maybe;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pick(usize);

impl Pick {
    pub(super) fn among(self, count: usize) -> Option<usize> {
        self.0.checked_rem(count)
    }
}

#[derive(Clone, Debug)]
pub(super) struct TickSpec {
    pub(super) group: TickGroup,
    pub(super) end_group: TickGroup,
    pub(super) after: Vec<Pick>,
    pub(super) concurrent: bool,
    pub(super) high_priority: bool,
    pub(super) enabled: bool,
    pub(super) when_paused: bool,
    pub(super) interval: u64,
    pub(super) first_delay: u64,
    pub(super) sub_frame: Option<u8>,
    pub(super) level: Option<Pick>,
    pub(super) only_role: Option<Role>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum TickOp {
    Remove,
    Enable(bool),
    After(Pick),
    NotAfter(Pick),
    Group(TickGroup),
    EndGroup(TickGroup),
    HighPriority(bool),
    Interval(u64),
    Dilation(f32),
    /// With whether it runs on a server.
    Script(Option<bool>),
    AskPlacement,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum TimerOp {
    Clear,
    Pause,
    Resume,
    Reset,
    AskTimeLeft,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    Always,
    IfChecksumIsEven,
    Never,
}

#[derive(Clone, Debug)]
pub(super) enum Op {
    AddTick(TickSpec),
    Tick(Pick, TickOp),
    AddTimer {
        delay: u64,
        period: Option<u64>,
        max_catch_up: u32,
    },
    Timer(Pick, TimerOp),
    AddTickable {
        mode: Mode,
        when_paused: bool,
        sub_frame: Option<u8>,
    },
    /// `None` removes it.
    Tickable(Pick, Option<Mode>),
    AddLevel(u8),
    /// Enables or disables it. `None` removes it.
    Level(Pick, Option<bool>),
    Role(Role),
    Kind(FrameKind),
    DoubleSpeed(bool),
    Panic,
}

#[derive(Clone, Debug)]
pub(super) struct Program {
    /// The length of a fixed step, and its number of sub-frames.
    pub(super) fixed: Option<(u64, u8)>,
    pub(super) spawn_rounds: u32,
    pub(super) setup: Vec<Op>,
    /// Each frame's step, and what the host does after it.
    pub(super) frames: Vec<(u64, Vec<Op>)>,
    /// What callbacks do: each takes the next list.
    pub(super) reactions: Vec<Vec<Op>>,
}

pub(super) const MAX_STEP: u64 = 70_000;
pub(super) const MAX_FIXED_STEPS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Callback {
    Start,
    Finalize,
    Script,
    Timer,
    Tickable,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Event {
    Called(Callback, usize, f32, FrameKind, Option<u8>),
    Accepted(bool),
    /// The group, the end group, the priority, and the tick that demoted it.
    Placed(Option<(TickGroup, TickGroup, bool, Option<usize>)>),
    TimeLeft(Option<u64>),
    /// The ticks that were postponed, or `None` after a panic.
    FrameEnded(Option<Vec<usize>>),
}

/// The game state of both sides.
#[derive(Debug, Default)]
pub(super) struct Game {
    pub(super) log: Vec<Event>,
    pub(super) checksum: u64,
    reactions: VecDeque<Vec<Op>>,
}

impl Game {
    pub(super) fn new(program: &Program) -> Self {
        Self { reactions: program.reactions.iter().cloned().collect(), ..Self::default() }
    }

    /// Records a call, and returns what the callback does.
    pub(super) fn react(&mut self, call: Event, number: usize) -> Vec<Op> {
        self.log.push(call);
        self.checksum = mix(self.checksum, number as u64);
        self.reactions.pop_front().unwrap_or_default()
    }

    /// Whether a concurrent tick that has just been prepared skips its run.
    pub(super) fn skips(&self) -> bool {
        self.checksum.is_multiple_of(5)
    }
}

pub(super) fn mix(state: u64, value: u64) -> u64 {
    (state ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// What a game stresses. Rare meetings of features need games that have few others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mix {
    Order,
    /// Mostly plain ticks in one group, many of them older than their prerequisites.
    Tangles,
    Time,
    Everything,
}

fn chance(probability: f64) -> impl Strategy<Value = bool> {
    proptest::bool::weighted(probability)
}

fn pick() -> impl Strategy<Value = Pick> {
    (0..1000usize).prop_map(Pick)
}

fn group(mix: Mix) -> impl Strategy<Value = TickGroup> {
    let crowding = match mix {
        Mix::Tangles => 40,
        Mix::Order => 6,
        _ => 1,
    };
    prop_oneof![crowding => Just(TickGroup::PrePhysics), 2 => select(&TickGroup::ALL[..])]
}

fn role() -> impl Strategy<Value = Role> {
    select(&[Role::Standalone, Role::Client, Role::DedicatedServer][..])
}

/// Mostly near a frame's length, with many ties, and now and then over a minute.
fn millis() -> impl Strategy<Value = u64> {
    prop_oneof![8 => (0..6u64).prop_map(|n| n * 10), 8 => 1..120u64, 1 => 40_000..100_000u64]
}

fn tick_spec(mix: Mix) -> impl Strategy<Value = TickSpec> {
    let timed = if matches!(mix, Mix::Order | Mix::Tangles) { 0.05 } else { 0.4 };
    let rare = if mix == Mix::Everything { 0.25 } else { 0.001 };
    let (concurrent, high) = if mix == Mix::Tangles { (0.08, 0.02) } else { (0.3, 0.12) };
    let after = vec(pick(), if mix == Mix::Tangles { 0..2 } else { 0..3 });
    let order = (group(mix), maybe(0.15, group(mix)), after, chance(concurrent), chance(high));
    let time = (maybe(timed, (millis(), maybe(0.3, millis()))), maybe(timed / 2.0, 0..5u8));
    let rest = (chance(0.9), chance(timed / 2.0), maybe(rare * 2.0, pick()), maybe(rare, role()));
    (order, time, rest).prop_map(|(order, (interval, sub_frame), rest)| {
        let (group, end_group, after, concurrent, high_priority) = order;
        let (enabled, when_paused, level, only_role) = rest;
        let (interval, first_delay) = interval.filter(|_| sub_frame.is_none()).unwrap_or_default();
        TickSpec {
            group,
            end_group: end_group.unwrap_or_default(),
            after,
            concurrent,
            high_priority,
            enabled,
            when_paused: when_paused && sub_frame.is_none(),
            interval,
            first_delay: first_delay.filter(|_| interval > 0).unwrap_or(0),
            sub_frame,
            level,
            only_role,
        }
    })
}

fn op(mix: Mix) -> BoxedStrategy<Op> {
    let (order, time, rest) = match mix {
        Mix::Order | Mix::Tangles => (12, 0, 0),
        Mix::Time => (1, 8, 0),
        Mix::Everything => (5, 2, 2),
    };
    let on_tick = |op: BoxedStrategy<TickOp>| (pick(), op).prop_map(|(on, op)| Op::Tick(on, op));
    let order_op = prop_oneof![
        2 => Just(TickOp::Remove),
        4 => chance(0.6).prop_map(TickOp::Enable),
        if mix == Mix::Tangles { 25 } else { 9 } => pick().prop_map(TickOp::After),
        4 => pick().prop_map(TickOp::NotAfter),
        2 => group(mix).prop_map(TickOp::Group),
        1 => group(mix).prop_map(TickOp::EndGroup),
        1 => chance(0.4).prop_map(TickOp::HighPriority),
        2 => Just(TickOp::AskPlacement),
    ];
    let time_op = prop_oneof![
        3 => millis().prop_map(TickOp::Interval),
        2 => chance(0.6).prop_map(TickOp::Enable),
        1 => select(&[0.0, 0.5, 3.0][..]).prop_map(TickOp::Dilation),
    ];
    let timer = (millis(), maybe(0.6, millis().prop_map(|period| period.max(1))), 1..5u32);
    let timer_ops = {
        use TimerOp::*;
        select(&[Clear, Pause, Resume, Resume, Reset, AskTimeLeft, AskTimeLeft][..])
    };
    let mode = || select(&[Mode::Always, Mode::IfChecksumIsEven, Mode::Never][..]);
    let kind = prop_oneof![4 => Just(FrameKind::Normal), 1 => select(&[FrameKind::Paused, FrameKind::TimeOnly][..])];
    let time_ops = prop_oneof![
        4 => on_tick(time_op.boxed()),
        3 => timer.prop_map(|(delay, period, max_catch_up)| Op::AddTimer { delay, period, max_catch_up }),
        6 => (pick(), timer_ops).prop_map(|(on, op)| Op::Timer(on, op)),
        2 => kind.prop_map(Op::Kind),
        1 => chance(0.5).prop_map(Op::DoubleSpeed),
    ];
    let tickable = (mode(), chance(0.5), maybe(0.4, 0..5u8));
    let other_ops = prop_oneof![
        on_tick(maybe(0.8, chance(0.5)).prop_map(TickOp::Script).boxed()),
        tickable.prop_map(|(mode, when_paused, sub_frame)| Op::AddTickable {
            mode,
            when_paused,
            sub_frame
        }),
        (pick(), maybe(0.7, mode())).prop_map(|(on, mode)| Op::Tickable(on, mode)),
        (0..3u8).prop_map(Op::AddLevel),
        (pick(), maybe(0.8, chance(0.6))).prop_map(|(on, enabled)| Op::Level(on, enabled)),
        role().prop_map(Op::Role),
    ];
    let choices = [
        (15 * order + 30, tick_spec(mix).prop_map(Op::AddTick).boxed()),
        (40 * order, on_tick(order_op.boxed()).boxed()),
        (40 * time, time_ops.boxed()),
        (40 * rest, other_ops.boxed()),
        (4, Just(Op::Panic).boxed()),
    ];
    let wanted = choices.into_iter().filter(|&(weight, _)| weight > 0);
    proptest::strategy::Union::new_weighted(wanted.collect()).boxed()
}

pub(super) fn any(mix: Mix) -> impl Strategy<Value = Program> {
    let fixed = maybe(0.7, (select(&[20u64, 50, 80][..]), 1..5u8));
    let ticks =
        vec(tick_spec(mix).prop_map(Op::AddTick), if mix == Mix::Tangles { 6..16 } else { 0..10 });
    let frames = vec((millis(), vec(op(mix), 0..3)), 1..25);
    let reactions = vec(prop_oneof![2 => Just(Vec::new()), 1 => vec(op(mix), 1..4)], 0..200);
    (fixed, select(&[0, 1, 2, 100, 100][..]), ticks, vec(op(mix), 0..25), frames, reactions)
        .prop_map(|(fixed, spawn_rounds, ticks, changes, frames, reactions)| Program {
            fixed,
            spawn_rounds,
            setup: [ticks, changes].concat(),
            frames,
            reactions,
        })
}

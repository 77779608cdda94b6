//! Random programs for the scheduler, and a sequential model of what each must do.

use framewright_jobs::{Priority, TaskKind};
use proptest::prelude::*;
use proptest::sample::Index;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    Stored,
    Recorded,
    Scope,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    Return,
    /// For an event: its signal is dropped.
    Panic,
    Cancel,
}

/// Which of two slots a graph's task reads and writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Uses {
    Nothing,
    ReadA,
    WriteA,
    ReadAWriteB,
    WriteAReadB,
}

impl Uses {
    /// For each slot: `None`, or whether it is written.
    pub(crate) fn modes(self) -> [Option<bool>; 2] {
        match self {
            Self::Nothing => [None, None],
            Self::ReadA => [Some(false), None],
            Self::WriteA => [Some(true), None],
            Self::ReadAWriteB => [Some(false), Some(true)],
            Self::WriteAReadB => [Some(true), Some(false)],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tie {
    Wait,
    Extend,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) kind: TaskKind,
    pub(crate) priority: Priority,
    pub(crate) fate: Fate,
    pub(crate) uses: Uses,
    /// The task that spawns it, and whether that one then waits or extends.
    pub(crate) parent: Option<(usize, Option<Tie>)>,
    /// Earlier tasks with the same parent.
    pub(crate) after: Vec<usize>,
    /// An earlier task with no parent.
    pub(crate) tie: Option<(usize, Tie)>,
    pub(crate) loop_len: usize,
    /// It takes long enough for the order of tasks to matter.
    pub(crate) is_heavy: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) way: Way,
    /// Whether tasks have a scope.
    pub(crate) live: bool,
    pub(crate) steps: Vec<Step>,
}

type RawStep = (Step, Option<(Index, Option<Tie>)>, Vec<Index>, Option<(Index, Tie)>);

fn raw_step() -> impl Strategy<Value = RawStep> {
    use {Fate::*, Priority::*, TaskKind::*, Uses::*};
    let kind = prop_oneof![
        12 => Just(Worker), 3 => Just(Game), 3 => Just(Finalize), 3 => Just(Bound), 1 => Just(Event)
    ];
    let priority = prop_oneof![4 => Just(Normal), 1 => Just(High), 1 => Just(Background)];
    let fate = prop_oneof![40 => Just(Return), 4 => Just(Panic), 1 => Just(Cancel)];
    let uses = prop::sample::select(&[
        Nothing,
        Nothing,
        Nothing,
        ReadA,
        ReadA,
        WriteA,
        ReadAWriteB,
        WriteAReadB,
    ]);
    let loop_len = prop_oneof![5 => Just(0), 1 => 0..50usize];
    let step = (kind, priority, fate, uses, loop_len, prop::bool::weighted(0.3)).prop_map(
        |(kind, priority, fate, uses, loop_len, is_heavy)| Step {
            kind,
            priority,
            fate,
            uses,
            loop_len,
            is_heavy,
            parent: None,
            after: Vec::new(),
            tie: None,
        },
    );
    let tie = || prop_oneof![Just(Tie::Wait), Just(Tie::Extend)];
    let parent = prop::option::weighted(0.4, (any::<Index>(), prop::option::of(tie())));
    let after = prop::collection::vec(any::<Index>(), 0..4);
    (step, parent, after, prop::option::weighted(0.2, (any::<Index>(), tie())))
}

pub(crate) fn programs() -> impl Strategy<Value = Program> {
    let way = prop::sample::select(&[Way::Stored, Way::Recorded, Way::Scope]);
    (way, any::<[bool; 6]>(), prop::collection::vec(raw_step(), 0..40)).prop_map(
        |(way, features, raw)| {
            // Features are off as often as on, since the plainest graphs take paths of their own.
            let [live, failures, priorities, events, named_threads, heavy] = features;
            let live = live || way == Way::Scope;
            let mut steps: Vec<Step> = Vec::new();
            for (mut step, parent, after, tie) in raw {
                let earlier = |keep: &dyn Fn(&Step) -> bool, index: Index| {
                    let kept: Vec<usize> =
                        (0..steps.len()).filter(|&task| keep(&steps[task])).collect();
                    (!kept.is_empty()).then(|| *index.get(&kept))
                };
                let can_spawn = |step: &Step| live && step.kind != TaskKind::Event;
                step.parent =
                    parent.and_then(|(index, tie)| Some((earlier(&can_spawn, index)?, tie)));
                let parent = step.parent.map(|(parent, _)| parent);
                let is_sibling = |other: &Step| other.parent.map(|(parent, _)| parent) == parent;
                step.after =
                    after.into_iter().filter_map(|index| earlier(&is_sibling, index)).collect();
                let can_tie = |other: &Step| live && parent.is_none() && other.parent.is_none();
                step.tie = tie.and_then(|(index, tie)| Some((earlier(&can_tie, index)?, tie)));
                if !failures || (step.fate == Fate::Cancel && step.kind == TaskKind::Event) {
                    step.fate = Fate::Return;
                }
                if !priorities {
                    step.priority = Priority::Normal;
                }
                step.is_heavy &= heavy;
                if step.kind == TaskKind::Bound && !named_threads {
                    step.kind = TaskKind::Worker;
                }
                if step.kind == TaskKind::Event && (!events || parent.is_some()) {
                    step.kind = TaskKind::Worker;
                }
                if step.kind == TaskKind::Event {
                    (step.after, step.tie) = (Vec::new(), None);
                }
                if way == Way::Scope || parent.is_some() || step.kind == TaskKind::Event {
                    step.uses = Uses::Nothing;
                }
                steps.push(step);
            }
            Program { way, live, steps }
        },
    )
}

impl Program {
    pub(crate) fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        (0..self.steps.len())
            .filter(move |&task| self.steps[task].parent.map(|(parent, _)| parent) == parent)
    }

    /// The stated prerequisites, and every earlier task whose access conflicts.
    pub(crate) fn prerequisites(&self, task: usize) -> Vec<usize> {
        let conflicts = |earlier: &usize| {
            let modes =
                self.steps[*earlier].uses.modes().into_iter().zip(self.steps[task].uses.modes());
            modes.filter_map(|(theirs, ours)| theirs.zip(ours)).any(|(theirs, ours)| theirs || ours)
        };
        (0..task).filter(conflicts).chain(self.steps[task].after.iter().copied()).collect()
    }

    /// The tasks that it blocks on or is extended by. A graph's task is extended by all it spawns,
    /// and by the graph's tasks that it asks for.
    pub(crate) fn tied(&self, task: usize, tie: Tie) -> Vec<usize> {
        let is_family =
            tie == Tie::Extend && self.way != Way::Scope && self.steps[task].parent.is_none();
        let is_tied = |&other: &usize| {
            let mut ancestors =
                std::iter::successors(Some(other), |&task| Some(self.steps[task].parent?.0));
            self.steps[other].parent == Some((task, Some(tie)))
                || (is_family && other != task && ancestors.any(|ancestor| ancestor == task))
        };
        let earlier =
            self.steps[task].tie.filter(|tied| tied.1 == tie || is_family).map(|tied| tied.0);
        (0..self.steps.len()).filter(is_tied).chain(earlier).collect()
    }

    /// Which tasks start, if nothing is cancelled and the events all fire or are all given up.
    pub(crate) fn started(&self, events_fire: bool) -> Vec<bool> {
        let count = self.steps.len();
        let (mut started, mut failed) = (vec![false; count], vec![false; count]);
        self.children(None)
            .for_each(|task| self.model(task, events_fire, &mut started, &mut failed));
        started
    }

    fn model(&self, task: usize, events_fire: bool, started: &mut [bool], failed: &mut [bool]) {
        let step = &self.steps[task];
        if step.kind == TaskKind::Event {
            failed[task] = !events_fire || step.fate != Fate::Return;
            return;
        }
        started[task] = self.prerequisites(task).iter().all(|&prerequisite| !failed[prerequisite]);
        if started[task] {
            self.children(Some(task))
                .for_each(|child| self.model(child, events_fire, started, failed));
        }
        failed[task] = !started[task]
            || step.fate == Fate::Panic
            || self.tied(task, Tie::Extend).iter().any(|&extension| failed[extension]);
    }
}

/// What a task does to a slot that it writes. The order of any two shows in the result.
pub(crate) fn mix(value: u64, task: usize, read: u64) -> u64 {
    (value ^ read.rotate_left(17)).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(task as u64 + 1)
}

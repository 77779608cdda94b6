//! The steps that GPU emitters have yet to take, and the shaders that take them.
//!
//! A *tick* is one step of one instance, in words that refer to nothing outside themselves: its
//! length, how far the anchor moved, the instance's row, an entry for each GPU emitter and for each
//! table that they read, and then what the entries point to. Only large arrays lie outside, in an
//! image that the GPU keeps, and that each tick has `Patches` for.

use super::{Look, ParticleRenderer};
use crate::math::{Transform, WorldBounds};
use std::ops::Range;
use std::sync::Arc;

/// Where in a tick the offset to add to the particles' positions is.
pub(crate) const SHIFT: usize = 1;
/// Where the instance's row is.
pub(crate) const ROW: usize = 4;
/// An emitter's entry: where its spawns are, how many, where their data is, and how long.
pub(crate) const ENTRY_WORDS: usize = 4;
/// A spawn: the births up to its end, the first id, moment, spacing, element and elements.
pub(crate) const SPAWN_WORDS: usize = 6;
/// Set in a table's entry if that points into the instance's image, and not into the tick.
pub(crate) const IN_IMAGE: u32 = 1 << 31;

/// What to write into an instance's image of its arrays before a tick runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Patches<'a> {
    /// The words in the image. If that has changed, the patches cover all of them.
    pub size: u32,
    /// The start and end of each, in order.
    pub ranges: &'a [[u32; 2]],
    /// What goes there, end to end.
    pub words: &'a [u32],
}

impl<'a> Patches<'a> {
    /// Splits a tick into what shaders read, and the patches that `entry` points to.
    pub(crate) fn split(tick: &'a [u32], entry: usize) -> (&'a [u32], Self) {
        let (head, tail) = tick.split_at(tick[entry] as usize);
        let (ranges, words) = tail[1..].split_at(2 * tick[entry + 1] as usize);
        (head, Self { size: tail[0], ranges: ranges.as_chunks().0, words })
    }
}

/// What decides how many particles an emitter gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// The tick says.
    Tick,
    /// The tick says how many for each particle of this GPU emitter.
    Particles(usize),
    /// The tick says how many for each of its events of one kind: 1 is a birth, 2 a collision and
    /// 3 a death.
    Events(usize, u32),
}

/// One word of an attribute.
#[derive(Debug)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) bits: u32,
}

/// What a column starts with when particles move to another version of their emitter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heritage {
    /// This column of the old version.
    Column(usize),
    /// This word.
    Constant(u32),
}

/// An emitter as compute shaders.
#[derive(Debug)]
pub struct GpuEmitter {
    /// Its place in its effect.
    pub index: usize,
    /// The most particles of one instance.
    pub capacity: u32,
    /// Where its entry is in a tick.
    pub entry: usize,
    /// Where its births come from.
    pub feed: Feed,
    /// Whether its particles move with the instance.
    pub is_local: bool,
    /// Whether it spawns at the rows of a table or at the CPU's events, and so in any place.
    pub roams: bool,
    /// WGSL with the entry points `update` and `birth`.
    pub source: String,
    pub(crate) name: String,
    /// The columns after the tags, with their defaults, and the words that need no column.
    pub(crate) columns: Vec<Named>,
    pub(crate) constants: Vec<Named>,
    pub(crate) look: Arc<Look>,
}

impl GpuEmitter {
    /// How many columns its particles have, with the tags.
    pub fn width(&self) -> usize {
        1 + self.columns.len()
    }

    /// Whether it takes over the particles of an emitter in an earlier version of its effect.
    pub fn succeeds(&self, old: &Self) -> bool {
        (&self.name, self.is_local) == (&old.name, old.is_local)
    }

    /// What each of its columns starts with then. An attribute and its initial value stand in for
    /// each other.
    pub fn heritage(&self, old: &Self) -> impl Iterator<Item = Heritage> {
        let find = |name: &str| {
            let column = old.columns.iter().position(|it| it.name == name && !name.is_empty());
            let constant = || old.constants.iter().find(|it| it.name == name);
            let column = column.map(|index| Heritage::Column(1 + index));
            column.or_else(|| constant().map(|it| Heritage::Constant(it.bits)))
        };
        let columns = self.columns.iter().map(move |Named { name, bits }| {
            let twin = || match name.strip_prefix("initial.") {
                Some(current) => find(current),
                None => find(&format!("initial.{name}")),
            };
            find(name).or_else(twin).unwrap_or(Heritage::Constant(*bits))
        });
        [Heritage::Column(0)].into_iter().chain(columns)
    }

    /// Its renderers, in draw order.
    pub fn renderers(&self) -> &[ParticleRenderer] {
        &self.look.renderers
    }

    /// The attributes that they need beyond a record's, each with its columns.
    pub fn exports(&self) -> &[(String, Range<usize>)] {
        &self.look.exports
    }

    /// How many births a tick asks for, before the [feed](Self::feed) multiplies them.
    pub fn births(&self, tick: &[u32]) -> u32 {
        self.spawns(tick).last().map_or(0, |spawn| spawn[0])
    }

    pub(crate) fn spawns<'t>(&self, tick: &'t [u32]) -> &'t [[u32; SPAWN_WORDS]] {
        &tick[tick[self.entry] as usize..].as_chunks().0[..tick[self.entry + 1] as usize]
    }
}

type Join = dyn Fn(&[GpuEmitter], [&[u32]; 2], &mut Vec<u32>) + Send + Sync;

/// The GPU emitters of one version of an effect.
pub struct GpuProgram {
    /// Each comes after those that it reads.
    pub emitters: Vec<GpuEmitter>,
    /// What the effect adds to measured bounds.
    pub margin: f32,
    /// Where the entry of a tick's patches is, if the emitters read an array.
    pub patches: Option<usize>,
    /// The same for all programs of one set of effects.
    pub(crate) owner: Arc<()>,
    /// The most ticks that one instance may have waiting.
    pub(crate) backlog: u32,
    /// Appends the one tick that stands for two.
    pub(crate) join: Box<Join>,
}

impl std::fmt::Debug for GpuProgram {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuProgram").field("emitters", &self.emitters.len()).finish_non_exhaustive()
    }
}

impl GpuProgram {
    /// Whether an effect's id means the same for both.
    pub fn shares_ids_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.owner, &other.owner)
    }

    /// Splits a tick into what shaders read, and its patches.
    pub fn split_patches<'t>(&self, tick: &'t [u32]) -> (&'t [u32], Patches<'t>) {
        self.patches.map_or((tick, Patches::default()), |entry| Patches::split(tick, entry))
    }

    /// Joins the `steps` ticks from `first` to the end of `words` in pairs, until they fit the
    /// backlog. It returns how many are left.
    pub(crate) fn shorten(&self, words: &mut Vec<u32>, first: usize, mut steps: u32) -> u32 {
        while steps > self.backlog {
            let old = words.split_off(first);
            self.join_pairs(&old, words);
            steps = steps.div_ceil(2);
        }
        steps
    }

    fn join_pairs(&self, old: &[u32], to: &mut Vec<u32>) {
        let mut ticks = split(old).map(|tick| &old[tick]);
        while let Some(earlier) = ticks.next() {
            match ticks.next() {
                Some(later) => (self.join)(&self.emitters, [earlier, later], to),
                None => to.extend_from_slice(earlier),
            }
        }
    }
}

/// Where each of the ticks in `words` lies.
fn split(words: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let at = |start: usize| Some(start..start + *words.get(start)? as usize);
    std::iter::successors(at(0), move |tick| at(tick.end))
}

/// An instance, from one clearing of its particles to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    /// The bits of the instance's id. No two live instances share the lower half.
    pub instance: u64,
    pub(crate) clearings: u32,
}

/// A running instance.
#[derive(Clone, Debug)]
pub struct GpuInstance {
    /// Whose particles these are.
    pub run: Run,
    /// From the space of its local emitters to the world.
    pub pose: Transform,
    /// The origin of its other emitters.
    pub anchor: glam::DVec3,
    /// The scale of its pose.
    pub scale: f32,
    /// Its bounds, if the effect fixes them.
    pub bounds: Option<WorldBounds>,
    /// How many ticks it has.
    pub steps: u32,
    pub(crate) ticks: Range<usize>,
}

/// Every running instance of an effect. The particles of any other run are to be removed.
#[derive(Clone, Debug)]
pub struct GpuEffect {
    /// The bits of the effect's id.
    pub effect: u64,
    /// A reload replaces it.
    pub program: Arc<GpuProgram>,
    /// The instances.
    pub instances: Vec<GpuInstance>,
    /// Their ticks.
    pub words: Vec<u32>,
    /// How many steps were lost by joining them to others.
    pub joined: u64,
    /// For each instance and emitter, the most particles that it can hold during its ticks.
    pub(crate) held: Vec<u32>,
}

impl GpuEffect {
    pub(crate) fn new(effect: u64, program: Arc<GpuProgram>) -> Self {
        let (instances, words, held) = Default::default();
        Self { effect, program, instances, words, joined: 0, held }
    }

    /// Where in the [words](Self::words) each tick of an instance lies, in order.
    pub fn ticks(&self, instance: &GpuInstance) -> impl Iterator<Item = Range<usize>> {
        let first = instance.ticks.start;
        split(&self.words[instance.ticks.clone()]).map(move |it| first + it.start..first + it.end)
    }

    /// The most particles that an emitter can hold for each instance.
    pub fn held(&self, emitter: usize) -> impl Iterator<Item = u32> {
        self.held.iter().skip(emitter).step_by(self.program.emitters.len()).copied()
    }

    /// Whether the instance at this place can have a particle during its ticks.
    pub fn may_hold(&self, instance: usize) -> bool {
        let emitters = self.program.emitters.len();
        self.held[instance * emitters..][..emitters].iter().any(|&held| held > 0)
    }

    /// The same with each instance's ticks joined in pairs, for a renderer that has no room for all.
    pub fn halved(&self) -> Self {
        let (instances, held) = (self.instances.clone(), self.held.clone());
        let mut half = Self { instances, held, ..Self::new(self.effect, self.program.clone()) };
        half.joined = self.joined;
        for instance in &mut half.instances {
            let first = half.words.len();
            self.program.join_pairs(&self.words[instance.ticks.clone()], &mut half.words);
            half.joined += u64::from(instance.steps / 2);
            (instance.ticks, instance.steps) =
                (first..half.words.len(), instance.steps.div_ceil(2));
        }
        half
    }

    /// Puts ticks that have not been simulated before its own.
    pub fn prepend(&mut self, earlier: &Self) {
        if !Arc::ptr_eq(&self.program, &earlier.program) {
            return;
        }
        let mut runs: Vec<_> = earlier.instances.iter().map(|it| it.run).zip(0..).collect();
        runs.sort_unstable();
        let (own, emitters) = (std::mem::take(&mut self.words), self.program.emitters.len());
        self.joined += earlier.joined;
        for (instance, held) in self.instances.iter_mut().zip(self.held.chunks_mut(emitters)) {
            let first = self.words.len();
            if let Ok(found) = runs.binary_search_by_key(&instance.run, |(run, _)| *run) {
                let index: usize = runs[found].1;
                self.words.extend(&earlier.words[earlier.instances[index].ticks.clone()]);
                instance.steps += earlier.instances[index].steps;
                for (held, &before) in held.iter_mut().zip(&earlier.held[index * emitters..]) {
                    *held = before.max(*held);
                }
            }
            self.words.extend(&own[instance.ticks.clone()]);
            let steps = self.program.shorten(&mut self.words, first, instance.steps);
            self.joined += u64::from(instance.steps - steps);
            (instance.ticks, instance.steps) = (first..self.words.len(), steps);
        }
    }
}

/// Gives the effects of a later packet the ticks of an earlier one.
pub(super) fn merge(earlier: &[GpuEffect], later: &mut [GpuEffect]) {
    for later in later {
        if let Some(earlier) = earlier.iter().find(|earlier| earlier.effect == later.effect) {
            later.prepend(earlier);
        }
    }
}

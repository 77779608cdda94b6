//! The steps that GPU emitters have yet to take, and the shaders that take them.
//!
//! A *step* is one simulation step of one instance, as a run of words that refer to nothing outside
//! themselves. Only large arrays lie outside, in a *mirror* that the GPU keeps and that each step
//! has `Patches` for. `records/step.rs` in `framewright-shaders` has the layout.

pub use super::overlap::{BlendGroup, Cells, GRID_SIDE, LevelGrid, cells_of, rows};
pub use super::radius::DrawnRadius;
pub use super::surface_data::SurfaceData;
use super::{ParticleGroup, ParticleRenderer, RenderSettings};
use crate::math::{Transform, WorldBounds};
use framewright_shaders::internal::{GpuSpawn, PatchRange, StepEmitter, StepHeader, StepSection};
use std::ops::Range;
use std::sync::Arc;

/// The name of a group's emitter, for a renderer's warnings.
pub fn emitter_name(group: &ParticleGroup) -> &str {
    group.render_settings.as_ref().map_or("", |settings| &settings.name)
}

/// What to write into an instance's mirror of its arrays before a step runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Patches<'a> {
    /// The size of the mirror, in words. If the size has changed, the patches cover the whole
    /// mirror.
    pub size: u32,
    /// The words of the mirror that each patch overwrites, in order.
    pub ranges: &'a [PatchRange],
    /// The new words of all patches, end to end.
    pub words: &'a [u32],
}

impl<'a> Patches<'a> {
    /// Splits a step into what shaders read, and the patches that `entry` points to.
    pub(crate) fn split(step: &'a [u32], entry: usize) -> (&'a [u32], Self) {
        let section = StepSection::read(step, entry);
        let (head, tail) = step.split_at(section.start as usize);
        let (ranges, words) = tail[1..].split_at(PatchRange::WORDS * section.len as usize);
        (head, Self { size: tail[0], ranges: bytemuck::cast_slice(ranges), words })
    }
}

/// What decides how many particles an emitter gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpawnSource {
    /// The step gives the number of births.
    Step,
    /// The step gives the births for each particle of the GPU emitter with this index.
    Particles(usize),
    /// The step gives the births for each event of the GPU emitter with this index. The kind of
    /// event is 1 for a birth, 2 for a collision and 3 for a death.
    Events(usize, u32),
    /// Each particle of the GPU emitter with this index has its number of births in this column.
    Parents(usize, u32),
}

impl SpawnSource {
    /// The index of the GPU emitter whose particles or events decide the births.
    pub fn emitter(self) -> Option<usize> {
        match self {
            Self::Step => None,
            Self::Particles(source) | Self::Events(source, _) | Self::Parents(source, _) => {
                Some(source)
            }
        }
    }

    /// Whether a step lists no times of birth, and has one spawn just if the emitter is enabled.
    pub(crate) fn is_counted_on_gpu(self) -> bool {
        matches!(self, Self::Events(..) | Self::Parents(..))
    }
}

/// One word of an attribute, with the name by which a reload matches it, and its default or
/// constant value.
#[derive(Debug)]
pub(crate) struct NamedWord {
    pub(crate) name: String,
    pub(crate) bits: u32,
}

/// What a column starts with when particles move to another version of their emitter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnRemap {
    /// This column of the old version.
    Column(usize),
    /// This word.
    Constant(u32),
}

/// An emitter as compute shaders.
#[derive(Debug)]
pub struct GpuEmitter {
    /// Its index in its effect.
    pub index: usize,
    /// The most particles of one instance.
    pub capacity: u32,
    /// The offset of its [`StepEmitter`] in a step.
    pub entry: usize,
    /// Where its births come from.
    pub spawn_source: SpawnSource,
    /// Whether its particles move with the instance.
    pub is_local: bool,
    /// Whether it spawns at the rows of a table or at the CPU's events, so that a birth can be anywhere.
    pub spawns_anywhere: bool,
    /// The index of its [`GpuIsland`].
    pub island: usize,
    /// How many binary searches its update program has, and its birth program.
    pub searches: [u32; 2],
    /// How many loops the traces of each of those have, and how often they may go round in all.
    pub traces: [(u32, u32); 2],
    /// WGSL with the entry points `update_kernel`, `birth_kernel` and `measure_kernel`.
    pub source: String,
    /// Its name in its effect.
    pub name: String,
    /// The columns after the tags, each with its default.
    pub(crate) columns: Vec<NamedWord>,
    /// The words that never vary and so need no column, each with its value.
    pub(crate) constants: Vec<NamedWord>,
    pub(crate) render_settings: Arc<RenderSettings>,
}

impl GpuEmitter {
    /// How many columns its particles have, with the tags.
    pub fn width(&self) -> usize {
        1 + self.columns.len()
    }

    /// Whether it takes over the particles of an emitter in an earlier version of its effect.
    pub fn replaces(&self, old: &Self) -> bool {
        (&self.name, self.is_local) == (&old.name, old.is_local)
    }

    /// What each of its columns starts with when it takes over the particles of `old`. If `old`
    /// lacks an attribute but has its initial value, or the other way round, that one is used.
    pub fn column_remap(&self, old: &Self) -> impl Iterator<Item = ColumnRemap> {
        let find = |name: &str| {
            let column = old.columns.iter().position(|it| it.name == name && !name.is_empty());
            let constant = || old.constants.iter().find(|it| it.name == name);
            let column = column.map(|index| ColumnRemap::Column(1 + index));
            column.or_else(|| constant().map(|it| ColumnRemap::Constant(it.bits)))
        };
        let columns = self.columns.iter().map(move |NamedWord { name, bits }| {
            let counterpart =
                || match name.strip_prefix("initial.").or(name.strip_prefix("previous.")) {
                    Some(current) => find(current),
                    None => find(&format!("initial.{name}")),
                };
            find(name).or_else(counterpart).unwrap_or(ColumnRemap::Constant(*bits))
        });
        [ColumnRemap::Column(0)].into_iter().chain(columns)
    }

    /// Its renderers, in draw order.
    pub fn renderers(&self) -> &[ParticleRenderer] {
        &self.render_settings.renderers
    }

    /// The attributes that its renderers need beyond a record's, each with its columns.
    pub fn exports(&self) -> &[(String, Range<usize>)] {
        &self.render_settings.exports
    }

    /// How many births a step asks for, before a GPU source multiplies them by its particles or
    /// events.
    pub fn births(&self, step: &[u32]) -> u32 {
        let words = StepEmitter::read(step, self.entry).spawns.words(step, GpuSpawn::WORDS);
        bytemuck::cast_slice::<_, GpuSpawn>(words).last().map_or(0, |spawn| spawn.end)
    }
}

/// GPU emitters that read each other's particles or events, directly or through others. Two islands
/// are independent, so they can be simulated at the same time.
#[derive(Debug)]
pub struct GpuIsland {
    /// Its part of the program's emitters.
    pub emitters: Range<usize>,
    /// WGSL with the entry point `island_kernel`, which can run any of them.
    pub source: String,
}

type JoinSteps = dyn Fn(&[GpuEmitter], [&[u32]; 2], &mut Vec<u32>) + Send + Sync;

/// The GPU emitters of one version of an effect.
pub struct GpuProgram {
    /// The emitters, each after those that it reads.
    pub emitters: Vec<GpuEmitter>,
    /// The islands, in the order of their emitters.
    pub islands: Vec<GpuIsland>,
    /// What the effect adds to measured bounds.
    pub margin: f32,
    /// Whether any emitter is drawn between two fixed steps.
    pub blends: bool,
    /// Where the entry of a step's patches is, if the emitters read an array.
    pub patches: Option<usize>,
    /// Whether the emitters collide with the depth buffer. It counts as one more surface, after the
    /// effect's own.
    pub reads_depth: bool,
    /// Identifies the `Effects` that made the program. Ids from different ones can be equal.
    pub(crate) owner: Arc<()>,
    /// The most steps that one instance may have waiting.
    pub(crate) backlog: u32,
    /// Appends the one step that stands for two.
    pub(crate) join: Box<JoinSteps>,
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

    /// Splits a step into what shaders read, and its patches.
    pub fn split_patches<'t>(&self, step: &'t [u32]) -> (&'t [u32], Patches<'t>) {
        self.patches.map_or((step, Patches::default()), |entry| Patches::split(step, entry))
    }

    /// Joins the `steps` steps from `first` to the end of `words` in pairs, until they fit the
    /// backlog. Returns how many are left.
    pub(crate) fn shorten(&self, words: &mut Vec<u32>, first: usize, mut steps: u32) -> u32 {
        while steps > self.backlog {
            let old = words.split_off(first);
            self.join_pairs(&old, words);
            steps = steps.div_ceil(2);
        }
        steps
    }

    fn join_pairs(&self, old: &[u32], to: &mut Vec<u32>) {
        let mut steps = split(old).map(|step| &old[step]);
        while let Some(earlier) = steps.next() {
            match steps.next() {
                Some(later) => (self.join)(&self.emitters, [earlier, later], to),
                None => to.extend_from_slice(earlier),
            }
        }
    }
}

/// Where each of the steps in `words` lies.
fn split(words: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let at = |start: usize| {
        (start < words.len()).then(|| start..start + StepHeader::read(words, start).words as usize)
    };
    std::iter::successors(at(0), move |step| at(step.end))
}

/// An instance, from one clearing of its particles to the next. The GPU drops the particles of an
/// epoch that a packet no longer lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InstanceEpoch {
    /// The bits of the instance's id. No two live instances share the lower half.
    pub instance: u64,
    /// How often the instance's particles have been cleared. It wraps.
    pub(crate) clearings: u32,
}

/// A running instance.
#[derive(Clone, Debug)]
pub struct GpuInstance {
    /// Whose particles these are.
    pub epoch: InstanceEpoch,
    /// From the space of its local emitters to the world.
    pub pose: Transform,
    /// The local origin that the particles of its world-space emitters are measured from.
    pub local_origin: glam::DVec3,
    /// The scale of its pose.
    pub scale: f32,
    /// The seconds by which blended particles are drawn before the end of its last step.
    pub lag: f32,
    /// Its bounds, if the effect fixes them.
    pub bounds: Option<WorldBounds>,
    /// How many steps it has.
    pub steps: u32,
    /// Where its steps lie in the effect's words.
    pub(crate) words: Range<usize>,
    /// What its particles' colours are multiplied by.
    pub tint: [f32; 4],
    pub(crate) layers: u32,
    /// A bit for each of the effect's emitters.
    pub(crate) hidden_emitters: u64,
}

impl GpuInstance {
    /// The layers in which one of its emitters may be drawn: none if that is hidden.
    pub fn layers_of(&self, emitter: &GpuEmitter) -> u32 {
        if self.hidden_emitters >> emitter.index & 1 == 0 { self.layers } else { 0 }
    }
}

/// Every running instance of an effect. The particles of any other epoch are to be removed.
#[derive(Clone, Debug)]
pub struct GpuEffect {
    /// The bits of the effect's id.
    pub effect: u64,
    /// The effect's shaders. A reload replaces them.
    pub program: Arc<GpuProgram>,
    /// The instances.
    pub instances: Vec<GpuInstance>,
    /// All instances' steps, end to end.
    pub words: Vec<u32>,
    /// How many steps were lost by joining them to others.
    pub joined: u64,
    /// Each mesh and height field that the emitters read, if the host has given it.
    pub surfaces: Vec<Option<Arc<SurfaceData>>>,
    /// For each instance and emitter, the most particles that it can hold during its steps.
    pub(crate) live_bounds: Vec<u32>,
    peak: crate::peak::Peak,
}

impl GpuEffect {
    /// Gives back the memory of a peak that has passed. It is called after each writing.
    pub(crate) fn shrink_after_peak(&mut self) {
        if self.peak.has_passed(size_of_val(&self.words[..]) + size_of_val(&self.instances[..])) {
            self.instances.shrink_to_fit();
            self.words.shrink_to_fit();
            self.live_bounds.shrink_to_fit();
        }
    }

    pub(crate) fn new(effect: u64, program: Arc<GpuProgram>) -> Self {
        let (instances, words, surfaces, live_bounds, peak) = Default::default();
        Self { effect, program, instances, words, joined: 0, surfaces, live_bounds, peak }
    }

    /// Where in the [words](Self::words) each step of an instance lies, in order.
    pub fn steps_of(&self, instance: &GpuInstance) -> impl Iterator<Item = Range<usize>> {
        let first = instance.words.start;
        split(&self.words[instance.words.clone()]).map(move |it| first + it.start..first + it.end)
    }

    /// The most particles that an emitter can hold for each instance.
    pub fn live_bounds_of(&self, emitter: usize) -> impl Iterator<Item = u32> {
        self.live_bounds.iter().skip(emitter).step_by(self.program.emitters.len()).copied()
    }

    /// Whether the instance with this index can have a particle during its steps.
    pub fn may_hold(&self, instance: usize) -> bool {
        let emitters = self.program.emitters.len();
        debug_assert_eq!(self.live_bounds.len(), self.instances.len() * emitters);
        self.live_bounds[instance * emitters..][..emitters].iter().any(|&most| most > 0)
    }

    /// A copy with each instance's steps joined in pairs, for a renderer that has no room for all.
    pub fn halved(&self) -> Self {
        let (instances, live_bounds) = (self.instances.clone(), self.live_bounds.clone());
        let mut half =
            Self { instances, live_bounds, ..Self::new(self.effect, self.program.clone()) };
        (half.joined, half.surfaces) = (self.joined, self.surfaces.clone());
        for instance in &mut half.instances {
            let first = half.words.len();
            self.program.join_pairs(&self.words[instance.words.clone()], &mut half.words);
            half.joined += u64::from(instance.steps / 2);
            (instance.words, instance.steps) =
                (first..half.words.len(), instance.steps.div_ceil(2));
        }
        half
    }

    /// Puts the steps of an earlier packet, which have not been simulated, before each instance's
    /// own.
    pub fn prepend(&mut self, earlier: &Self) {
        if !Arc::ptr_eq(&self.program, &earlier.program) {
            return;
        }
        let mut epochs: Vec<_> = earlier.instances.iter().map(|it| it.epoch).zip(0..).collect();
        epochs.sort_unstable();
        let (own, emitters) = (std::mem::take(&mut self.words), self.program.emitters.len());
        self.joined += earlier.joined;
        for (instance, bounds) in
            self.instances.iter_mut().zip(self.live_bounds.chunks_mut(emitters))
        {
            let first = self.words.len();
            if let Ok(found) = epochs.binary_search_by_key(&instance.epoch, |(epoch, _)| *epoch) {
                let index: usize = epochs[found].1;
                self.words.extend(&earlier.words[earlier.instances[index].words.clone()]);
                instance.steps += earlier.instances[index].steps;
                for (most, &before) in
                    bounds.iter_mut().zip(&earlier.live_bounds[index * emitters..])
                {
                    *most = before.max(*most);
                }
            }
            self.words.extend(&own[instance.words.clone()]);
            let steps = self.program.shorten(&mut self.words, first, instance.steps);
            self.joined += u64::from(instance.steps - steps);
            (instance.words, instance.steps) = (first..self.words.len(), steps);
        }
    }
}

/// Gives the effects of a later packet the steps of an earlier one.
pub(super) fn merge(earlier: &[GpuEffect], later: &mut [GpuEffect]) {
    for later in later {
        if let Some(earlier) = earlier.iter().find(|earlier| earlier.effect == later.effect) {
            later.prepend(earlier);
        }
    }
}

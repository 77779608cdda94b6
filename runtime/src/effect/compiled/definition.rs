//! A compiled effect: its programs, and the layout of the data that they read and write.

use super::findings::Findings;
use super::fx::CLOCK;
use super::settings::{Budget, ParticleEventKind, Target};
use super::value::{Type, Value};
use crate::effect::ir::Program;
use crate::packet::{AssetKind, RenderSettings};
use std::ops::Range;
use std::sync::Arc;

/// The columns that every instance's row starts with. Parameters, system attributes and the values
/// that the instance's program computes for its emitters follow them.
pub(crate) mod column {
    /// The length of this step in seconds, or 0 if the instance skips it.
    pub(crate) const STEP: usize = 0;
    /// Seconds since the instance started, at the end of this step, less [`AGE_BASE`].
    pub(crate) const AGE: usize = 1;
    /// Seconds since the instance was last triggered, at the end of this step, less [`CLOCK_BASE`].
    pub(crate) const CLOCK: usize = 2;
    /// How many steps the instance took before this one. Expressions read it as `system.tick`.
    pub(crate) const STEP_INDEX: usize = 3;
    pub(crate) const SEED: usize = 4;
    /// The number of the row, by which programs find the instance's tables.
    pub(crate) const ROW: usize = 5;
    /// A pose is an offset from the local origin, a quaternion and a scale. A negative scale mirrors.
    pub(crate) const POSE_WORDS: usize = 8;
    /// The pose at the start of this step.
    pub(crate) const POSE_BEFORE: usize = 6;
    /// The pose at the end of this step.
    pub(crate) const POSE: usize = POSE_BEFORE + POSE_WORDS;
    /// The point of the world that the instance's positions are measured from, which keeps them
    /// precise. It is three high parts and then three low parts.
    pub(crate) const LOCAL_ORIGIN: usize = POSE + POSE_WORDS;
    /// How many of these columns there are.
    pub(crate) const FIXED: usize = LOCAL_ORIGIN + 6;

    /// Numbers from here on stand for inputs that few effects read. Such an input gets a column only
    /// if a program needs it, and [`Definition::optional`](super::Definition::optional) finds that.
    pub(crate) const OPTIONAL: usize = 1 << 30;
    /// The large and round part of the age. Kept apart, it leaves the rest precise after any time.
    pub(crate) const AGE_BASE: usize = OPTIONAL;
    /// The same for the clock.
    pub(crate) const CLOCK_BASE: usize = OPTIONAL + 1;
    /// A word that changes whenever the instance jumps, and so starts a new strip in its ribbons.
    pub(crate) const STRIP: usize = OPTIONAL + 2;
    /// Whether the next three hold the instance's velocity. If not, its poses tell that.
    pub(crate) const HAS_VELOCITY: usize = OPTIONAL + 3;
    pub(crate) const VELOCITY: usize = HAS_VELOCITY + 1;
    /// How often the instance has been teleported, or has resumed after a pause.
    pub(crate) const JUMPS: usize = VELOCITY + 3;
    /// The seconds of the steps that follow this one in its frame. It is negative in a warm-up or a
    /// seek. Only the GPU reads this and the next, to draw short bursts.
    pub(crate) const TIME_LEFT: usize = OPTIONAL + 8;
    /// Whether this is the first step of its frame.
    pub(crate) const BEGINS_FRAME: usize = OPTIONAL + 9;
    /// The length of an ordinary step if this one stands for several, and else 0.
    pub(crate) const ORDINARY_STEP: usize = OPTIONAL + 10;
    /// The camera's position in the world: three high parts and then three low parts.
    pub(crate) const CAMERA: usize = ORDINARY_STEP + 1;
    pub(crate) const CAMERA_WORDS: usize = 6;
    /// How many optional inputs there are.
    pub(crate) const OPTIONALS: usize = CAMERA + CAMERA_WORDS - OPTIONAL;
}

/// The hidden attributes in which a particle keeps what its events need. An emitter has them only
/// if it has colliders or kill volumes, and such an event is heard.
pub(crate) mod event {
    /// The point of the step's first collision.
    pub(crate) const CONTACT_POSITION: &str = "contact.position";
    pub(crate) const CONTACT_NORMAL: &str = "contact.normal";
    /// The velocity with which the particle left that point.
    pub(crate) const CONTACT_VELOCITY: &str = "contact.velocity";
    /// The seconds from the collision to the end of the step.
    pub(crate) const CONTACT_AGO: &str = "contact.ago";
    pub(crate) const CONTACT: [&str; 4] =
        [CONTACT_POSITION, CONTACT_NORMAL, CONTACT_VELOCITY, CONTACT_AGO];
    /// The seconds from the death to the end of the step. With it, a dead particle has the position
    /// and the velocity of that moment.
    pub(crate) const DEATH_AGO: &str = "death.ago";
}

/// In a step of more seconds than this, all forces that follow the position are corrected.
pub(crate) const LONG_STEP: f32 = 0.02;

/// A particle's position is always in its first three columns, and its id in the next.
pub(crate) const ID_COLUMN: usize = 3;

/// The attribute that renderers get in place of `index`, in a ribbon whose strips the index alone
/// does not tell apart.
pub(crate) const STRIP_ATTRIBUTE: &str = "ribbon.strip";

/// The largest factor by which a renderer scales a particle along an axis, if that varies. It is at
/// least 1.
pub(crate) const DRAWN_SCALE: &str = "draw.scale";
/// That factor times the particle's size.
pub(crate) const DRAWN_SIZE: &str = "draw.size";

/// What the names of a child's copies of its parent's attributes start with.
pub(crate) const ELEMENT_PREFIX: &str = "element.";

/// The attribute with a child's clock at its birth: the seconds since the start of a loop, with the
/// emitter's delay still in them, and the number of that loop. Without loops, the second part is
/// the round number of seconds from which the first counts.
pub(crate) const PARENT_CLOCK: &str = "parent.clock";

/// The attributes that are blended between two fixed steps, in the order of a record's words.
pub(crate) const BLENDED: [&str; 5] = ["position", "size", "color", "rotation", "frame"];

/// What the name starts with under which one of them keeps its value from before the last step.
pub(crate) const PREVIOUS_PREFIX: &str = "previous.";

/// Where a word of a particle or of an instance is found. One that never varies is not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    Column(usize),
    Constant(u32),
}

impl Word {
    pub(crate) fn column(self) -> Option<usize> {
        match self {
            Self::Column(index) => Some(index),
            Self::Constant(_) => None,
        }
    }

    /// The word's value, with `column` to read a stored one.
    #[inline]
    pub(crate) fn read(self, column: impl FnOnce(usize) -> u32) -> u32 {
        match self {
            Self::Column(index) => column(index),
            Self::Constant(bits) => bits,
        }
    }
}

/// A named value that each particle, or each instance, has.
#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub(crate) name: String,
    pub(crate) ty: Type,
    /// Where each of its components is found.
    pub(crate) words: Vec<Word>,
    /// What a particle or an instance gets if a reload adds this attribute.
    pub(crate) default: [u32; 4],
    /// Whether each component depends on the camera. Such a one is only drawn, and is not hashed.
    pub(crate) reads_camera: [bool; 4],
}

impl Attribute {
    /// The words that are the same wherever the camera is.
    pub(crate) fn simulated_words(&self) -> impl Iterator<Item = Word> + Clone {
        self.words.iter().zip(self.reads_camera).filter(|it| !it.1).map(|it| *it.0)
    }
}

pub(crate) fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.name == name)
}

/// A parameter has three copies in the row: as the host set it, and at each end of the step.
#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) default: Value,
    /// The first column of the first copy.
    pub(crate) column: usize,
}

impl Parameter {
    fn copy(&self, number: usize) -> Range<usize> {
        let width = self.default.ty().host_width();
        self.column + number * width..self.column + (number + 1) * width
    }

    /// The columns of the value that the host last set.
    pub(crate) fn wanted(&self) -> Range<usize> {
        self.copy(0)
    }

    /// The columns of the value at the start of the step.
    pub(crate) fn before(&self) -> Range<usize> {
        self.copy(1)
    }

    /// The columns of the value at the end of the step.
    pub(crate) fn now(&self) -> Range<usize> {
        self.copy(2)
    }
}

/// Rows of data that programs index.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) name: String,
    pub(crate) kind: TableKind,
    pub(crate) columns: Vec<TableColumn>,
    /// Whether the FX processor fills it: an array with slots, or a channel with bursts.
    pub(crate) is_fx: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableKind {
    /// The host's data for one instance.
    Array,
    /// The host's data for every effect.
    Channel { last_frame: bool },
    /// An emitter's particles, oldest first. Its words are the emitter's columns.
    Emitter(usize),
    /// A mesh or a height field of the host's, which all effects share.
    Surface(AssetKind),
}

#[derive(Clone, Debug)]
pub(crate) struct TableColumn {
    pub(crate) name: String,
    pub(crate) ty: Type,
    /// The first of its [`Type::host_width`] words.
    pub(crate) word: usize,
}

impl TableColumn {
    pub(crate) fn words(&self) -> Range<usize> {
        self.word..self.word + self.ty.host_width()
    }
}

impl Table {
    pub(crate) fn new(name: String, kind: TableKind) -> Self {
        Self { name, kind, columns: Vec::new(), is_fx: false }
    }

    /// The table of a surface. Its own name has a space in it, so no expression can spell that.
    pub(crate) fn of_surface(kind: AssetKind, name: &str) -> Self {
        Self::new(format!("{kind}: {name}"), TableKind::Surface(kind))
    }

    /// The kind and the name of the surface that it holds.
    pub(crate) fn surface(&self) -> Option<(AssetKind, &str)> {
        let TableKind::Surface(kind) = self.kind else { return None };
        Some((kind, self.name.split_once(": ")?.1))
    }

    pub(crate) fn add_column(&mut self, name: &str, ty: Type) {
        let word = self.columns.last().map_or(0, |last| last.words().end);
        self.columns.push(TableColumn { name: name.into(), ty, word });
    }

    /// The emitter whose particles it holds.
    pub(crate) fn emitter(&self) -> Option<usize> {
        if let TableKind::Emitter(emitter) = self.kind { Some(emitter) } else { None }
    }

    /// Whether this is an array of `Fx`, which has a slot for each attached FX.
    pub(crate) fn holds_slots(&self) -> bool {
        self.is_fx && self.kind == TableKind::Array
    }

    /// Whether this is a channel of `Bursts`, of which each instance has its own rows.
    pub(crate) fn holds_bursts(&self) -> bool {
        self.is_fx && self.kind != TableKind::Array
    }

    pub(crate) fn column(&self, name: &str, ty: Type) -> Option<&TableColumn> {
        self.columns.iter().find(|column| column.name == name && column.ty == ty)
    }
}

/// A frame of reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// The world's axes, measured from the instance's local origin.
    World,
    /// The instance's own position, rotation and scale.
    Local,
}

/// A `Rate`, `Burst` or `Distance` module. The words are those of the instance's row.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SpawnRule<T = Word> {
    Rate { per_second: T },
    Burst { count: T, at: T },
    Distance { spacing: T },
}

/// What an emitter's particles spawn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpawnFrom {
    /// The rules spawn at the instance.
    Instance,
    /// The rules spawn at each row of a table.
    Each { table: usize },
    /// Each particle of another emitter follows the rules on a clock of its own, and has its number
    /// of births for the step in the column `births`. `table` holds that emitter's particles.
    Parents { table: usize, emitter: usize, births: usize },
    /// The rules spawn at each visible slot of an array of FX.
    Slots { table: usize },
    /// Each row of a channel spawns once.
    Channel { table: usize },
    /// Each event of another emitter spawns.
    Event { emitter: usize, event: ParticleEventKind },
}

impl SpawnFrom {
    pub(crate) fn table(self) -> Option<usize> {
        match self {
            Self::Each { table }
            | Self::Slots { table }
            | Self::Channel { table }
            | Self::Parents { table, .. } => Some(table),
            Self::Instance | Self::Event { .. } => None,
        }
    }

    /// The emitter whose particles the births read as their source.
    pub(crate) fn source(self) -> Option<usize> {
        match self {
            Self::Event { emitter, .. } | Self::Parents { emitter, .. } => Some(emitter),
            _ => None,
        }
    }
}

/// When an emitter spawns. The words are those of the instance's row.
#[derive(Debug)]
pub(crate) struct SpawnSchedule {
    pub(crate) spawn_from: SpawnFrom,
    /// Particles for each row of a channel or each event.
    pub(crate) count: Word,
    /// The rules, with the bursts first.
    pub(crate) rules: Vec<SpawnRule>,
    /// Seconds before the first loop.
    pub(crate) delay: Word,
    /// The length of a loop, which may be infinite.
    pub(crate) duration: Word,
    /// How many loops, which may be infinite.
    pub(crate) loops: f64,
}

impl SpawnSchedule {
    /// Whether it has `Burst`, or spawns from events or a channel.
    pub(crate) fn has_bursts(&self) -> bool {
        matches!(self.rules[..], [] | [SpawnRule::Burst { .. }, ..])
    }
}

/// A compiled emitter.
#[derive(Debug)]
pub(crate) struct Emitter {
    pub(crate) name: String,
    pub(crate) capacity: u32,
    pub(crate) space: Space,
    pub(crate) target: Target,
    pub(crate) enabled: bool,
    /// Whether a particle's size is multiplied by the instance's scale at its birth, and not by the
    /// present one. It is never set in local space.
    pub(crate) keeps_scale: bool,
    /// Whether the particles of a burst are drawn once if they die in the frame of their birth.
    pub(crate) shows_short_bursts: bool,
    pub(crate) schedule: SpawnSchedule,
    pub(crate) attributes: Vec<Attribute>,
    /// The words of one particle that vary.
    pub(crate) columns: usize,
    /// Makes a particle and takes it through the rest of its first step. It stores every column.
    pub(crate) birth: Program,
    /// Takes a particle through one step. It stores only the columns that change.
    pub(crate) update: Program,
    /// A cheaper program with the same results, in a step no longer than [`LONG_STEP`].
    pub(crate) short_update: Option<Program>,
    /// Computes the last columns from the others, so that the CPU need not store them.
    pub(crate) derive: Program,
    /// The events that are reported to the host.
    pub(crate) reported: Vec<ParticleEventKind>,
    /// The reported events, and those that other emitters spawn from.
    pub(crate) recorded: Vec<ParticleEventKind>,
    /// Whether another emitter reads this one's particles as a table.
    pub(crate) is_read: bool,
    /// The renderers, and the attributes that they need beyond the standard ones.
    pub(crate) render_settings: Arc<RenderSettings>,
}

impl Emitter {
    /// How many columns are not derived.
    pub(crate) fn stored_columns(&self) -> usize {
        self.columns - self.derive.stores.len()
    }

    pub(crate) fn has(&self, attribute: &str) -> bool {
        find_attribute(&self.attributes, attribute).is_some()
    }

    /// The words of a built-in attribute, or of one that the compiler has checked.
    pub(crate) fn words(&self, name: &str) -> &[Word] {
        find_attribute(&self.attributes, name).map_or(&[], |attribute| &attribute.words)
    }

    /// The words that renderers get beyond those of a record.
    pub(crate) fn exported_words(&self) -> impl Iterator<Item = Word> {
        let words = |name: &str| match (name, self.words(STRIP_ATTRIBUTE)) {
            ("index", strip @ [_]) => strip,
            _ => self.words(name),
        };
        self.render_settings.exports.iter().flat_map(move |(name, _)| words(name)).copied()
    }
}

/// How an instance's bounds are found.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BoundsMode {
    /// The box around the particles, grown by `margin`.
    Measured { margin: f32 },
    /// This box in the instance's frame.
    Fixed { min: glam::Vec3, max: glam::Vec3 },
}

/// A compiled effect.
#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) system_attributes: Vec<Attribute>,
    /// The arrays, then the channels, then one table for each emitter, and then the surfaces.
    pub(crate) tables: Vec<Table>,
    pub(crate) emitters: Vec<Emitter>,
    /// The indices of the emitters, each after all that it depends on.
    pub(crate) order: Vec<usize>,
    /// Runs the system stage, and computes the values that are the same for all of an instance's
    /// particles.
    pub(crate) instance: Program,
    /// Words in an instance's row.
    pub(crate) columns: usize,
    /// The column of each optional input that has one.
    pub(crate) optional_columns: [Option<usize>; column::OPTIONALS],
    /// Whether a mirrored transform mirrors the effect, or only turns it.
    pub(crate) mirrors: bool,
    /// Seconds to simulate when an instance starts.
    pub(crate) warm_up: f32,
    /// Whether a warm-up or a seek simulates every particle and every step, whatever that costs.
    pub(crate) catches_up_exactly: bool,
    /// The length of every step in seconds, if it does not follow the frame.
    pub(crate) fixed_step: Option<f32>,
    pub(crate) bounds_mode: BoundsMode,
    pub(crate) budget: Budget,
    pub(crate) findings: Findings,
}

impl Definition {
    /// The column of an input from [`column::OPTIONAL`] on, if any program reads it.
    #[inline]
    pub(crate) fn optional(&self, input: usize) -> Option<usize> {
        self.optional_columns[input - column::OPTIONAL]
    }

    /// Each word of the camera's position that any program reads, with its column.
    #[inline]
    pub(crate) fn camera_columns(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..column::CAMERA_WORDS).filter_map(|n| Some((n, self.optional(column::CAMERA + n)?)))
    }

    /// The index of the table through which other emitters read one.
    pub(crate) fn table_of_emitter(&self, emitter: usize) -> usize {
        let table = self.tables.iter().rposition(|it| it.emitter() == Some(emitter));
        table.expect("every emitter has a table")
    }

    /// The index of the effect's array of `Fx`, if it has one.
    pub(crate) fn slots(&self) -> Option<usize> {
        self.tables.iter().position(Table::holds_slots)
    }

    /// The index of the effect's channel of `Bursts`, if it has one.
    pub(crate) fn bursts(&self) -> Option<usize> {
        self.tables.iter().position(Table::holds_bursts)
    }

    /// The first column, in an instance's row, of the [`Clock`](super::prediction::Clock) of its
    /// FX.
    pub(crate) fn fx_clock(&self) -> Option<usize> {
        find_attribute(&self.system_attributes, CLOCK)?.words[0].column()
    }
}

//! A compiled effect: its programs, and the layout of the data that they read and write.

use super::ParticleEventKind;
use super::ir::Program;
use super::value::{Type, Value};
use super::{Budget, Target};
use crate::packet::Look;
use std::ops::Range;
use std::sync::Arc;

/// The columns that every instance's row starts with. Parameters, system attributes and the values
/// that the instance's program computes for its emitters follow them.
pub(crate) mod column {
    /// The length of this step in seconds, or 0 if the instance sits it out.
    pub(crate) const STEP: usize = 0;
    /// Seconds since the instance started, at the end of this step.
    pub(crate) const AGE: usize = 1;
    /// Seconds since it was last triggered, at the end of this step.
    pub(crate) const CLOCK: usize = 2;
    /// How many steps it took before this one.
    pub(crate) const TICK: usize = 3;
    pub(crate) const SEED: usize = 4;
    /// The number of the row, by which programs find the instance's tables.
    pub(crate) const ROW: usize = 5;
    /// A pose is an offset from the anchor, a quaternion and a scale.
    pub(crate) const POSE_WORDS: usize = 8;
    /// The pose at the start of this step.
    pub(crate) const POSE_BEFORE: usize = 6;
    /// The pose at the end of this step.
    pub(crate) const POSE: usize = POSE_BEFORE + POSE_WORDS;
    /// The point of the world that the instance's positions are measured from: high, then low.
    pub(crate) const ANCHOR: usize = POSE + POSE_WORDS;
    pub(crate) const FIXED: usize = ANCHOR + 6;
}

/// A particle's position is always in its first three columns, and its id in the next.
pub(crate) const ID_COLUMN: usize = 3;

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

    #[inline]
    pub(crate) fn read(self, column: impl FnOnce(usize) -> u32) -> u32 {
        match self {
            Self::Column(index) => column(index),
            Self::Constant(bits) => bits,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) words: Vec<Word>,
    /// What a particle or an instance gets if a reload adds this attribute.
    pub(crate) default: [u32; 4],
}

pub(crate) fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.name == name)
}

/// A parameter has three copies in the row: as the host set it, and at each end of the step.
#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) default: Value,
    pub(crate) column: usize,
}

impl Parameter {
    fn copy(&self, number: usize) -> Range<usize> {
        let width = self.default.ty().host_width();
        self.column + number * width..self.column + (number + 1) * width
    }

    pub(crate) fn wanted(&self) -> Range<usize> {
        self.copy(0)
    }

    pub(crate) fn before(&self) -> Range<usize> {
        self.copy(1)
    }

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

    pub(crate) fn add_column(&mut self, name: &str, ty: Type) {
        let word = self.columns.last().map_or(0, |last| last.words().end);
        self.columns.push(TableColumn { name: name.into(), ty, word });
    }

    pub(crate) fn holds_slots(&self) -> bool {
        self.is_fx && self.kind == TableKind::Array
    }

    pub(crate) fn column(&self, name: &str, ty: Type) -> Option<&TableColumn> {
        self.columns.iter().find(|column| column.name == name && column.ty == ty)
    }
}

/// A frame of reference. `World` has the world's axes and the instance's anchor as its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    World,
    Local,
}

/// A reason to spawn as time passes. The words are those of the instance's row.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Rate { per_second: Word },
    Burst { count: Word, at: Word },
    Distance { spacing: Word },
}

/// What an emitter's particles are born from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The sources spawn at the instance.
    Instance,
    /// The sources spawn at each row of a table.
    Each { table: usize },
    /// The sources spawn at each visible slot of an array of FX.
    Slots { table: usize },
    /// Each row of a channel spawns once.
    Channel { table: usize },
    /// Each event of another emitter spawns.
    Event { emitter: usize, event: ParticleEventKind },
}

impl Origin {
    pub(crate) fn table(self) -> Option<usize> {
        match self {
            Self::Each { table } | Self::Slots { table } | Self::Channel { table } => Some(table),
            Self::Instance | Self::Event { .. } => None,
        }
    }
}

/// When an emitter spawns. The words are those of the instance's row.
#[derive(Debug)]
pub(crate) struct Schedule {
    pub(crate) origin: Origin,
    /// Particles for each row of a channel or each event.
    pub(crate) count: Word,
    pub(crate) sources: Vec<Source>,
    pub(crate) delay: Word,
    /// The length of a loop, which may be infinite.
    pub(crate) duration: Word,
    /// How many loops, which may be infinite.
    pub(crate) loops: f64,
}

#[derive(Debug)]
pub(crate) struct Emitter {
    pub(crate) name: String,
    pub(crate) capacity: u32,
    pub(crate) space: Space,
    pub(crate) target: Target,
    pub(crate) enabled: bool,
    pub(crate) schedule: Schedule,
    pub(crate) attributes: Vec<Attribute>,
    /// Stored words of one particle.
    pub(crate) columns: usize,
    /// Makes a particle and takes it through the rest of its first step. It stores every column.
    pub(crate) birth: Program,
    pub(crate) update: Program,
    /// The events that the host hears of.
    pub(crate) reported: Vec<ParticleEventKind>,
    /// Those, and the events that other emitters spawn from.
    pub(crate) recorded: Vec<ParticleEventKind>,
    /// Whether another emitter reads this one's particles as a table.
    pub(crate) is_read: bool,
    pub(crate) look: Arc<Look>,
}

impl Emitter {
    /// The words of a built-in attribute, or of one that the compiler has checked.
    pub(crate) fn words(&self, name: &str) -> &[Word] {
        find_attribute(&self.attributes, name).map_or(&[], |attribute| &attribute.words)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    /// Around the particles, with this much to spare.
    Measured { margin: f32 },
    /// This box in the instance's frame.
    Fixed { min: glam::Vec3, max: glam::Vec3 },
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) system_attributes: Vec<Attribute>,
    pub(crate) tables: Vec<Table>,
    pub(crate) emitters: Vec<Emitter>,
    /// The emitters, each after all that it depends on.
    pub(crate) order: Vec<usize>,
    /// The system stage, and all that the emitters need once for each instance.
    pub(crate) instance: Program,
    /// Words in an instance's row.
    pub(crate) columns: usize,
    pub(crate) warm_up: f32,
    pub(crate) fixed_step: Option<f32>,
    pub(crate) extent: Extent,
    pub(crate) budget: Budget,
}

impl Definition {
    /// Its array of FX.
    pub(crate) fn slots(&self) -> Option<usize> {
        self.tables.iter().position(Table::holds_slots)
    }

    /// Where in an instance's row the [`Clock`](super::prediction::Clock) of those FX starts.
    pub(crate) fn fx_clock(&self) -> Option<usize> {
        find_attribute(&self.system_attributes, super::fx::CLOCK)?.words[0].column()
    }
}

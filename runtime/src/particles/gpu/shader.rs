//! Writes the WGSL of one emitter: its programs, between the parts that all emitters share.

use super::columns::Columns;
use super::plan::{Cargo, GpuPlan};
use crate::effect::Type;
use crate::effect::definition::{Definition, Emitter, ID_COLUMN, Space, TableKind, Word};
use crate::effect::ir::{Input, Program};
use crate::effect::wgsl::{self, Operands};
use crate::packet::gpu::{Feed, ROW, SHIFT};
use crate::particles::render;
use framewright_shaders::internal::{EMITTER_WGSL, PARTICLE_LAYOUT_WGSL};

struct Shader<'a> {
    effect: &'a Definition,
    plan: &'a GpuPlan,
    emitter: &'a Emitter,
    cargo: Cargo,
    /// Its place among the GPU emitters, and that of the one that feeds it.
    place: usize,
    source: Option<usize>,
    /// Of each GPU emitter.
    columns: &'a [Columns],
}

pub(super) fn source(
    effect: &Definition,
    plan: &GpuPlan,
    columns: &[Columns],
    place: usize,
) -> String {
    let remote = &plan.emitters[place];
    let (emitter, cargo, source) = (&effect.emitters[remote.index], remote.cargo, remote.source());
    let shader = Shader { effect, plan, emitter, cargo, place, source, columns };
    let find = match remote.feed {
        Feed::Tick => "listed_birth",
        Feed::Particles(_) => "following_birth",
        Feed::Events(..) => "event_birth",
    };
    let prelude = wgsl::prelude();
    let update = shader.program(&emitter.update, false);
    let birth = shader.program(&emitter.birth, true);
    let scale = if emitter.space == Space::World { "scale" } else { "1.0" };
    format!(
        "{PARTICLE_LAYOUT_WGSL}{EMITTER_WGSL}{prelude}
fn find_birth(tick: u32, seat: u32, nth: u32) -> Birth {{ return {find}(tick, seat, nth); }}
fn size_factor(scale: f32) -> f32 {{ return {scale}; }}
fn run_update(tick: u32, seat: u32, slot: u32, recorded: vec4u) -> Outcome {{\n{update}}}
fn run_birth(tick: u32, seat: u32, slot: u32, born: Birth) -> Outcome {{\n{birth}}}
"
    )
}

impl Shader<'_> {
    /// Runs a program, writes the columns that may have changed, and returns the outcome.
    fn program(&self, program: &Program, is_birth: bool) -> String {
        let mut text = wgsl::statements(program, self);
        let store = |column| program.stores.iter().find(|store| store.0 == column);
        for column in 0..self.emitter.columns {
            let value = store(column).map_or_else(|| self.stored(column), |it| wgsl::name(it.1));
            text += &format!("    let c{column} = {value};\n");
        }
        let value = |word: Word| match word {
            Word::Column(column) => format!("c{column}"),
            Word::Constant(bits) => format!("{bits}u"),
        };
        // A column that copies the record is written each time, since a reload may have added it.
        let changes = |n| n <= ID_COLUMN || store(n).is_some() || self.anchored_axis(n).is_some();
        for (&word, home) in self.columns[self.place].0.iter().zip(1..) {
            if is_birth || word.column().is_some_and(changes) {
                text += &format!("    state[cell(job.own, {home}u, slot)] = {};\n", value(word));
            }
        }
        let [alive, collided] = [0, 1].map(|flag| wgsl::name(program.flags[flag]));
        let look = render::layout(self.emitter).map(value).join(", ");
        text + &format!(
            "    return Outcome(fate({alive}, {collided}, vec3u(c0, c1, c2)), {look});\n"
        )
    }

    /// The axis of a column that is measured from the instance's anchor.
    fn anchored_axis(&self, column: usize) -> Option<usize> {
        let points = self.emitter.attributes.iter().filter(|it| it.ty == Type::Position);
        points
            .filter(|_| self.emitter.space == Space::World)
            .find_map(|point| point.words.iter().position(|&word| word == Word::Column(column)))
    }

    /// A column as the last step left it. Points follow the anchor.
    fn stored(&self, column: usize) -> String {
        let value = match column {
            0..=ID_COLUMN => format!("recorded[{column}]"),
            _ => format!("state[cell(job.own, {}u, slot)]", self.columns[self.place].home(column)),
        };
        match self.anchored_axis(column) {
            Some(axis) => format!("bits(real({value}) + real(ticks[tick + {}u]))", SHIFT + axis),
            None => value,
        }
    }

    /// The entry of a table that is sent with each tick, and the place of a word among its columns.
    fn sent(&self, table: usize, word: usize) -> (usize, usize) {
        let sent = self.plan.tables.iter().find(|sent| sent.table == table);
        let sent = sent.expect("every table that is read from the CPU is sent");
        (sent.entry, sent.words.partition_point(|&other| other < word))
    }
}

impl Operands for Shader<'_> {
    fn input(&self, input: Input) -> String {
        match (input, self.cargo) {
            (Input::Instance(column), _) => format!("ticks[tick + {}u]", ROW + column),
            (Input::Particle(column), _) => self.stored(column),
            (Input::Source(column), Cargo::Particles(source)) => {
                let columns = self.effect.emitters[source].columns;
                format!("cargo(tick, born.element * {columns}u + {column}u)")
            }
            (Input::Source(column), _) => {
                let source = &self.columns[self.source.expect("an event comes from an emitter")];
                format!("state[cell(job.source, {}u, born.element)]", source.home(column))
            }
            (Input::BirthId, _) => "born.id".into(),
            (Input::BirthMoment, _) => "born.moment".into(),
            (Input::BirthOrdinal, _) => "born.ordinal".into(),
            (Input::BirthElement, _) => "born.element".into(),
            (Input::BirthTravel(axis), Cargo::Travels) => {
                format!("cargo(tick, born.element * 3u + {axis}u)")
            }
            (Input::BirthTravel(_), _) => "0u".into(),
        }
    }

    fn load(&self, table: usize, word: usize, row: &str) -> String {
        if let Some(holder) = self.plan.holder(self.effect, table) {
            let column = self.columns[holder].home(word);
            return format!("particle_word({holder}u, seat, {column}u, {row})");
        }
        let (entry, column) = self.sent(table, word);
        match self.effect.tables[table].kind {
            TableKind::Array => format!("array_word(tick, seat, {entry}u, {column}u, {row})"),
            _ => format!("table_word(tick, {entry}u, {column}u, {row})"),
        }
    }

    fn rows(&self, table: usize) -> String {
        match self.plan.holder(self.effect, table) {
            Some(holder) => format!("particles_of({holder}u, seat).y"),
            None => format!("ticks[tick + {}u]", self.sent(table, 0).0 + 1),
        }
    }
}

//! Writes the WGSL of one emitter: its programs, between the parts that all emitters share.

use super::plan::{Cargo, GpuPlan};
use crate::effect::Type;
use crate::effect::definition::{Definition, Emitter, Space, Word};
use crate::effect::ir::{Input, Program};
use crate::effect::wgsl::{self, Operands};
use crate::packet::gpu::{Feed, ROW, SHIFT};
use crate::particles::render;
use framewright_shaders::internal::{EMITTER_WGSL, PARTICLE_LAYOUT_WGSL};

/// Particles lie in blocks of this many, column by column, after a column of tags.
const BLOCK: usize = 32;

/// A column of the particle whose tag is at `at` in `buffer`.
fn cell(buffer: &str, at: &str, column: usize) -> String {
    format!("{buffer}[{at} + {}u]", (column + 1) * BLOCK)
}

struct Shader<'a> {
    effect: &'a Definition,
    plan: &'a GpuPlan,
    emitter: &'a Emitter,
    cargo: Cargo,
}

pub(super) fn source(effect: &Definition, plan: &GpuPlan, place: usize) -> String {
    let remote = &plan.emitters[place];
    let emitter = &effect.emitters[remote.index];
    let shader = Shader { effect, plan, emitter, cargo: remote.cargo };
    let find = match remote.feed {
        Feed::Tick => "listed_birth",
        Feed::Particles(_) => "following_birth",
        Feed::Events(..) => "event_birth",
    };
    let (prelude, width) = (wgsl::prelude(), emitter.columns + 1);
    let (update, birth) = (shader.program(&emitter.update), shader.program(&emitter.birth));
    let (keep, pack) = (shader.keep(), shader.pack());
    let scale = if emitter.space == Space::World { "scale" } else { "1.0" };
    format!(
        "{PARTICLE_LAYOUT_WGSL}{EMITTER_WGSL}{prelude}
const WIDTH = {width}u;
fn find_birth(tick: u32, seat: u32, nth: u32) -> Birth {{ return {find}(tick, seat, nth); }}
fn size_factor(scale: f32) -> f32 {{ return {scale}; }}
fn run_update(tick: u32, seat: u32, at: u32, to: u32) -> u32 {{\n{update}}}
fn run_birth(tick: u32, seat: u32, born: Birth, to: u32) -> u32 {{\n{birth}}}
fn keep(at: u32, to: u32) {{\n{keep}}}
fn look(at: u32, index: u32) -> Look {{\n{pack}}}
"
    )
}

impl Shader<'_> {
    /// Runs a program, writes every column of the particle, and returns its fate.
    fn program(&self, program: &Program) -> String {
        let mut text = wgsl::statements(program, self);
        for column in 0..self.emitter.columns {
            let store = program.stores.iter().find(|store| store.0 == column);
            let value = store.map_or_else(|| self.stored(column), |store| wgsl::name(store.1));
            let to = cell("work", "to", column);
            text += &format!("    let c{column} = {value};\n    {to} = c{column};\n");
        }
        let [alive, collided] = [0, 1].map(|flag| wgsl::name(program.flags[flag]));
        text + &format!("    return fate({alive}, {collided}, vec3u(c0, c1, c2));\n")
    }

    /// A column as the last step left it. Points follow the anchor.
    fn stored(&self, column: usize) -> String {
        let points = self.emitter.attributes.iter().filter(|it| it.ty == Type::Position);
        let axis = points
            .filter(|_| self.emitter.space == Space::World)
            .find_map(|point| point.words.iter().position(|&word| word == Word::Column(column)));
        let value = cell("state", "at", column);
        match axis {
            Some(axis) => format!("bits(real({value}) + real(ticks[tick + {}u]))", SHIFT + axis),
            None => value,
        }
    }

    fn keep(&self) -> String {
        let copy = |n| format!("    {} = {};\n", cell("state", "to", n), cell("work", "at", n));
        (0..self.emitter.columns).map(copy).collect()
    }

    /// Writes the exported columns, and returns what goes into the record.
    fn pack(&self) -> String {
        let read = |word: Word| match word {
            Word::Column(column) => cell("work", "at", column),
            Word::Constant(bits) => format!("{bits}u"),
        };
        let exports = self.emitter.look.exports.iter().flat_map(|it| self.emitter.words(&it.0));
        let export = |(&word, n)| format!("    put_column({n}u, index, {});\n", read(word));
        let text: String = exports.zip(1..).map(export).collect();
        text + &format!("    return Look({});\n", render::layout(self.emitter).map(read).join(", "))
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
            (Input::Source(column), _) => cell("work", "born.element", column),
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
            return format!("particle_word({holder}u, seat, {word}u, {row})");
        }
        let (entry, column) = self.sent(table, word);
        format!("table_word(tick, {entry}u, {column}u, {row})")
    }

    fn rows(&self, table: usize) -> String {
        match self.plan.holder(self.effect, table) {
            Some(holder) => format!("particles_of({holder}u, seat).y"),
            None => format!("ticks[tick + {}u]", self.sent(table, 0).0 + 1),
        }
    }
}

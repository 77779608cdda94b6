//! Writes the WGSL of one emitter or one island: its programs, after the parts that all share.

use super::columns::{GpuColumns, birth_scale_column};
use super::plan::{GpuPlan, SpawnPayload};
use crate::effect::Type;
use crate::effect::definition::{
    DRAWN_SCALE, Definition, Emitter, ID_COLUMN, Space, TableKind, Word, column,
};
use crate::effect::ir::{Input, Program, TRAVEL_WORDS, Tracer};
use crate::effect::wgsl::{self, Operands};
use crate::packet::gpu::SpawnSource;
use crate::particles::data::{BlendLayout, MeasuredWords, SIZE_WORD, record_layout};
use framewright_shaders::internal::{
    EMITTER_WGSL, ISLAND_WGSL, PARTICLE_LAYOUT_WGSL, SURFACES_WGSL,
};
use std::ops::Range;

struct Shader<'a> {
    effect: &'a Definition,
    plan: &'a GpuPlan,
    emitter: &'a Emitter,
    payload: SpawnPayload,
    /// The emitter's position among the GPU emitters.
    gpu_index: usize,
    /// That of the emitter whose particles or events decide its births.
    source: Option<usize>,
    /// One for each GPU emitter.
    columns: &'a [GpuColumns],
}

/// The functions that `emitter.wgsl` calls, whose bodies depend on the emitter.
const SIGNATURES: [&str; 10] = [
    "find_birth(step: u32, instance: u32, nth: u32) -> Birth",
    "size_factor(scale: f32) -> f32",
    "stretching_velocity(slot: u32) -> vec3f",
    "scaled_size(slot: u32, size: u32) -> u32",
    "shows_short_bursts() -> bool",
    "blends() -> bool",
    "column_position(slot: u32) -> vec3u",
    "blended(instance: u32, slot: u32) -> Outcome",
    "run_update(step: u32, instance: u32, slot: u32, recorded: vec4u) -> Outcome",
    "run_birth(step: u32, instance: u32, slot: u32, born: Birth, preview: u32) -> Outcome",
];

/// The shader with one emitter's own kernels.
pub(crate) fn emitter_source(
    effect: &Definition,
    plan: &GpuPlan,
    columns: &[GpuColumns],
    gpu_index: usize,
) -> String {
    let functions = functions(effect, plan, columns, gpu_index..gpu_index + 1);
    format!("{PARTICLE_LAYOUT_WGSL}{EMITTER_WGSL}{functions}")
}

/// The shader that takes the emitters of an island through whole substeps.
pub(crate) fn island_source(
    effect: &Definition,
    plan: &GpuPlan,
    columns: &[GpuColumns],
    gpu_indices: Range<usize>,
) -> String {
    let members = &plan.emitters[gpu_indices.clone()];
    let has_source = members.iter().any(|it| it.source().is_some());
    let has_parents = members.iter().any(|it| matches!(it.spawn_source, SpawnSource::Parents(..)));
    // Its threads read what others have written in the same dispatch. The other shaders' do not, and
    // on some GPUs this would cost them a cache.
    let shared = [PARTICLE_LAYOUT_WGSL, ISLAND_WGSL]
        .concat()
        .replace("var<storage, read_write>", "@coherent var<storage, read_write>");
    format!(
        "{shared}const MAY_HAVE_SOURCE = {has_source};\nconst MAY_HAVE_PARENTS = {has_parents};\n{}",
        functions(effect, plan, columns, gpu_indices)
    )
}

/// All that `emitter.wgsl` needs to run these emitters.
fn functions(
    effect: &Definition,
    plan: &GpuPlan,
    columns: &[GpuColumns],
    gpu_indices: Range<usize>,
) -> String {
    let shader = |gpu_index: usize| {
        let planned = &plan.emitters[gpu_index];
        let (emitter, payload, source) =
            (&effect.emitters[planned.index], planned.payload, planned.source());
        Shader { effect, plan, emitter, payload, gpu_index, source, columns }
    };
    let shaders: Vec<_> = gpu_indices.map(shader).collect();
    let programs = shaders.iter().flat_map(|it| [&it.emitter.update, &it.emitter.birth]);
    let mut text = wgsl::prelude(&programs.collect::<Vec<_>>());
    if !plan.surfaces.is_empty() || plan.reads_depth(effect) {
        text += SURFACES_WGSL;
    }
    let [time_left, begins_frame] =
        [column::TIME_LEFT, column::BEGINS_FRAME].map(|it| effect.optional(it).unwrap_or(0));
    text += &format!("const TIME_LEFT = {time_left}u;\nconst BEGINS_FRAME = {begins_frame}u;\n");

    let bodies: Vec<_> = shaders.iter().map(Shader::bodies).collect();
    for (n, signature) in SIGNATURES.iter().enumerate() {
        // Emitters that have the same body share one case, and the last case is the default.
        let mut cases: Vec<(String, &str)> = Vec::new();
        for (shader, bodies) in shaders.iter().zip(&bodies) {
            let selector = format!("{}u, ", shader.gpu_index);
            match cases.iter_mut().find(|case| case.1 == bodies[n]) {
                Some(case) => case.0 += &selector,
                None => cases.push((selector, &bodies[n])),
            }
        }
        let (_, default) = cases.pop().expect("a shader serves an emitter");
        let case = |(selectors, body): &(String, &str)| format!("case {selectors}{{\n{body}\n}}\n");
        let body = match cases.iter().map(case).collect::<String>() {
            cases if cases.is_empty() => default.into(),
            cases => format!("switch kernel.emitter {{\n{cases}default {{\n{default}\n}}\n}}"),
        };
        text += &format!("fn {signature} {{\n{body}\n}}\n");
    }
    text
}

impl Shader<'_> {
    /// The emitter's body for each of the [`SIGNATURES`].
    fn bodies(&self) -> [String; SIGNATURES.len()] {
        let find = match self.plan.emitters[self.gpu_index].spawn_source {
            SpawnSource::Step => "listed_birth",
            SpawnSource::Particles(_) => "following_birth",
            SpawnSource::Events(..) => "event_birth",
            SpawnSource::Parents(..) => "child_birth",
        };
        let follows_scale = self.emitter.space == Space::World && !self.emitter.keeps_scale;
        let [blends, column_position, blended] = self.blending();
        [
            format!("return {find}(step, instance, nth);"),
            format!("return {};", if follows_scale { "scale" } else { "1.0" }),
            format!("return vec3f({});", self.stretching_velocity()),
            format!("return {};", self.scaled_size()),
            format!("return {};", self.emitter.shows_short_bursts),
            blends,
            column_position,
            blended,
            self.program(&self.emitter.update, false),
            self.program(&self.emitter.birth, true),
        ]
    }

    /// The body of a function that runs a program, stores the columns that may have changed, and
    /// returns the outcome.
    fn program(&self, program: &Program, is_birth: bool) -> String {
        let mut text = wgsl::statements(program, self);
        let store = |column| program.stores.iter().find(|store| store.0 == column);
        for column in 0..self.emitter.columns {
            let value = store(column).map_or_else(|| self.stored(column), |it| wgsl::name(it.1));
            text += &format!("    let c{column} = {value};\n");
        }
        let birth_scale = birth_scale_column(self.emitter);
        if let Some(column) = birth_scale {
            let present = self.input(Input::Instance(column::POSE + column::POSE_WORDS - 1));
            let scale =
                if is_birth { format!("{present} & 0x7fffffffu") } else { self.stored(column) };
            text += &format!("    let c{column} = {scale};\n");
        }
        let value = |word: Word| match word {
            Word::Column(column) => format!("c{column}"),
            Word::Constant(bits) => format!("{bits}u"),
        };
        // A column that copies the record is written each time, since a reload may have added it.
        let changes = |n| n <= ID_COLUMN || store(n).is_some() || self.origin_axis(n).is_some();
        let exports = self.emitter.exported_words().count();
        let (mut exported, mut others) = (String::new(), String::new());
        for (&word, gpu_column) in self.columns[self.gpu_index].0.iter().zip(1..) {
            if is_birth || word.column().is_some_and(changes) {
                let to = if gpu_column <= exports { &mut exported } else { &mut others };
                *to += &format!("    set_own_word({gpu_column}u, slot, {});\n", value(word));
            }
        }
        text += &exported;
        text +=
            &if is_birth { format!("    if preview == 0u {{\n{others}    }}\n") } else { others };
        let [age, lifetime] = ["age", "lifetime"].map(|name| value(self.emitter.words(name)[0]));
        let [alive, collided] = [0, 1].map(|flag| wgsl::name(program.flags[flag]));
        let record = self.record(record_layout(self.emitter).map(value), value);
        text + &format!(
            "    return Outcome(tag_flags({alive}, {collided}, vec3u(c0, c1, c2)), real({lifetime}) - real({age}), {record});\n"
        )
    }

    /// The fields of an `Outcome` that go into the record, from the words of its layout.
    fn record(&self, mut words: [String; 11], value: impl Fn(Word) -> String) -> String {
        if let Some(scale) = birth_scale_column(self.emitter).map(Word::Column).map(value) {
            words[SIZE_WORD] = format!("bits(real({}) * real({scale}))", words[SIZE_WORD]);
        }
        words.join(", ")
    }

    /// The bodies of `blends`, `column_position` and `blended`, which draw particles between two fixed
    /// steps.
    fn blending(&self) -> [String; 3] {
        let value = |word: Word| match word {
            Word::Column(n) => {
                format!("own_word({}u, slot)", self.columns[self.gpu_index].gpu_column(n))
            }
            Word::Constant(bits) => format!("{bits}u"),
        };
        let (mut position, mut blended) = (String::new(), "return Outcome();".to_string());
        let layout = BlendLayout::of(self.emitter);
        if let Some(BlendLayout { previous, age }) = layout {
            let mut words = record_layout(self.emitter).map(value);
            position = words[..3].join(", ");
            for (word, before) in
                words.iter_mut().zip(previous.map(value)).filter(|it| *it.0 != it.1)
            {
                *word = format!("toward({word}, {before}, share)");
            }
            let (age, step) = (value(age), self.effect.fixed_step.unwrap_or(0.0).to_bits());
            let record = self.record(words, value);
            blended = format!(
                "let share = share_of_previous(instance, {age}, {step}u); return Outcome(0u, 0.0, {record});"
            );
        }
        [format!("return {};", layout.is_some()), format!("return vec3u({position});"), blended]
    }

    /// The parts of the velocity that has just been stored, or nothing if no sprite stretches by it.
    fn stretching_velocity(&self) -> String {
        let part = |word: Word| match word {
            Word::Column(column) => format!("real({})", self.stored(column)),
            Word::Constant(bits) => format!("real({bits}u)"),
        };
        MeasuredWords::of(self.emitter).velocity.map_or(String::new(), |it| it.map(part).join(", "))
    }

    /// A record's size, times the largest scale that has just been stored if there is one.
    fn scaled_size(&self) -> String {
        match self.emitter.words(DRAWN_SCALE) {
            &[Word::Column(column)] => format!("bits(real(size) * real({}))", self.stored(column)),
            _ => "size".into(),
        }
    }

    /// The axis of a column that is measured from the instance's local origin.
    fn origin_axis(&self, column: usize) -> Option<usize> {
        let points = self.emitter.attributes.iter().filter(|it| it.ty == Type::Position);
        points
            .filter(|_| self.emitter.space == Space::World)
            .find_map(|point| point.words.iter().position(|&word| word == Word::Column(column)))
    }

    /// An expression for a column as the last step left it, adjusted if the local origin has moved.
    fn stored(&self, column: usize) -> String {
        let value = match column {
            0..=ID_COLUMN => format!("recorded[{column}]"),
            _ => format!("own_word({}u, slot)", self.columns[self.gpu_index].gpu_column(column)),
        };
        match self.origin_axis(column) {
            Some(axis) => format!("bits(real({value}) + origin_shift(step, {axis}u))"),
            None => value,
        }
    }

    /// The entry of a table that is sent with each step, and the position of a word among those
    /// sent.
    fn sent(&self, table: usize, word: usize) -> (usize, usize) {
        let sent = self.plan.tables.iter().find(|sent| sent.table == table);
        let sent = sent.expect("every table that is read from the CPU is sent");
        (sent.entry, sent.words.partition_point(|&other| other < word))
    }
}

impl Operands for Shader<'_> {
    fn input(&self, input: Input) -> String {
        match (input, self.payload) {
            (Input::Instance(column), _) => format!("instance_word(step, {column}u)"),
            (Input::Particle(column), _) => self.stored(column),
            (Input::Source(column), SpawnPayload::Particles(source)) => {
                let columns = self.effect.emitters[source].columns;
                format!("payload_word(step, born.element * {columns}u + {column}u)")
            }
            (Input::Source(column), _) => {
                let source = &self.columns[self.source.expect("an event comes from an emitter")];
                format!("source_word({}u, born.element)", source.gpu_column(column))
            }
            (Input::BirthId, _) => "born.id".into(),
            (Input::BirthMoment, _) => "born.moment".into(),
            (Input::BirthPreview, _) => "preview".into(),
            (Input::BirthOrdinal, _) => "born.ordinal".into(),
            (Input::BirthBurst, _) => "select(0u, born.count, born.is_burst)".into(),
            (Input::BirthElement, _) => "born.element".into(),
            (Input::BirthTravel(axis), SpawnPayload::Travels) => {
                format!("payload_word(step, born.element * {TRAVEL_WORDS}u + {axis}u)")
            }
            (Input::BirthTravel(_), _) => "0u".into(),
        }
    }

    fn load(&self, table: usize, word: usize, row: &str) -> String {
        if let Some(owner) = self.plan.table_owner(self.effect, table) {
            let column = self.columns[owner].gpu_column(word);
            return format!("particle_word({owner}u, instance, {column}u, {row})");
        }
        if let Ok(surface) = self.plan.surfaces.binary_search(&table) {
            return format!("mesh_word({surface}u, {word}u, {row})");
        }
        let (entry, column) = self.sent(table, word);
        match self.effect.tables[table].kind {
            TableKind::Array => format!("array_word(step, instance, {entry}u, {column}u, {row})"),
            _ => format!("table_word(step, {entry}u, {column}u, {row})"),
        }
    }

    fn find(&self, table: usize, id: &str) -> String {
        let (is_on_gpu, place, column) = match self.plan.table_owner(self.effect, table) {
            Some(owner) => (true, owner, self.columns[owner].gpu_column(ID_COLUMN)),
            None => {
                let (entry, column) = self.sent(table, ID_COLUMN);
                (false, entry, column)
            }
        };
        format!("older_than(IdColumn({is_on_gpu}, {place}u, {column}u), step, instance, {id})")
    }

    fn trace(&self, tracer: Tracer, [from, to]: [String; 2]) -> String {
        let surfaces = &self.plan.surfaces;
        let (function, surface, is_local) = match tracer {
            Tracer::Host => unreachable!("the compiler keeps `CollideHost` on the CPU"),
            Tracer::Depth => ("trace_depth", surfaces.len(), false),
            Tracer::HeightField { table, is_local } => {
                let surface = surfaces.partition_point(|&other| other < table.into());
                ("trace_height_field", surface, is_local)
            }
        };
        let [high, low] = [0, 3].map(|first| {
            let part = |axis| self.input(Input::Instance(column::LOCAL_ORIGIN + first + axis));
            let parts = [0, 1, 2].map(|axis| format!("real({})", part(axis)));
            if is_local { String::new() } else { parts.join(", ") }
        });
        format!("{function}({surface}u, vec3f({high}), vec3f({low}), {from}, {to})")
    }

    fn hidden_zero(&self) -> String {
        // The sign bit of the step's length.
        format!("{} >> 31u", self.input(Input::Instance(column::STEP)))
    }

    fn rows(&self, table: usize) -> String {
        match self.plan.table_owner(self.effect, table) {
            Some(owner) => format!("particle_count({owner}u, instance)"),
            None => format!("table_rows(step, {}u)", self.sent(table, 0).0),
        }
    }
}

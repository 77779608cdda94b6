//! Keeps the camera's position away from all that is simulated.
//!
//! Players have different cameras, and must agree on the state hash. So the camera is followed through
//! the finished programs, from step to step, and an effect is refused if it reaches anything but what
//! is only drawn. A particle dies of an attribute that is not finite, which would be one more way for
//! the camera. So an effect that reads it is compiled a second time, without that rule for the
//! attributes that the first time has found to depend on it.

use crate::effect::compiled::definition::{
    Attribute, Definition, Emitter, PREVIOUS_PREFIX, SpawnRule, Word,
};
use crate::effect::document::{Diagnostic, Result};
use crate::effect::expression::CameraUse;
use crate::effect::ir::{Input, Node, Program};

/// The built-in attributes that modules can set, and that the simulation goes by.
const SIMULATED: [&str; 3] = ["position", "velocity", "lifetime"];
/// The hidden attributes that are not simulated: copies of others, and the inputs of renderers.
const DRAWN_PREFIXES: [&str; 3] = ["initial.", PREVIOUS_PREFIX, "draw."];

/// Compiles the effect in `text` by calls of `attempt`. One that does not read the camera takes one.
pub(super) fn compile(
    text: &str,
    attempt: impl Fn(CameraUse) -> Result<Definition>,
) -> Result<Definition> {
    // It gives the effect, or what the uses up to the offset `last` reach.
    let check = |last| {
        let draft = attempt(CameraUse { dependents: Vec::new(), last })?;
        if draft.camera_columns().next().is_none() {
            return Ok(Ok(draft));
        }
        let dependents = Dependence::of(&draft).of_attributes(&draft);
        let mut effect = attempt(CameraUse { dependents, last })?;
        let dependence = Dependence::of(&effect);
        for attribute in &mut effect.system_attributes {
            attribute.reads_camera = parts_of(attribute, &dependence.row);
        }
        Ok(dependence.leak(&effect).map_or(Ok(effect), Err))
    };
    let mut leak = match check(None)? {
        Ok(effect) => return Ok(effect),
        Err(leak) => leak,
    };
    // Equal values share their nodes, so the programs cannot tell one use from another. The use at
    // fault is the first with which the effect is refused.
    let uses = Vec::from_iter(text.match_indices("camera").map(|it| it.0));
    let (mut low, mut high) = (0, uses.len().saturating_sub(1));
    while low < high {
        let middle = low.midpoint(high);
        match check(Some(uses[middle]))? {
            Ok(_) => low = middle + 1,
            Err(earlier) => (high, leak) = (middle, earlier),
        }
    }
    let message =
        format!("`camera.position` is only for what is drawn, but here it reaches {leak}");
    Err(Diagnostic::invalid(uses.get(high).copied().unwrap_or(0), message).with_hint(
        "use it for colour, size, rotation, frame or a renderer's inputs; what is simulated needs a \
         `Position` parameter instead",
    ))
}

/// Which columns depend on the camera.
struct Dependence {
    row: Vec<bool>,
    emitters: Vec<EmitterDependence>,
}

struct EmitterDependence {
    columns: Vec<bool>,
    /// Whether it decides if a particle lives on, or has collided.
    has_flags: bool,
}

impl Dependence {
    fn of(effect: &Definition) -> Self {
        let mut row = vec![false; effect.columns];
        effect.camera_columns().for_each(|(_, column)| row[column] = true);
        let own = |input| if let Input::Instance(column) = input { Some(column) } else { None };
        spread(&[&effect.instance], &mut row, own, |_| false);
        let emitters = effect.emitters.iter().map(|emitter| {
            let mut columns = vec![false; emitter.columns];
            let own = |input| if let Input::Particle(column) = input { Some(column) } else { None };
            let is_given = |input| matches!(input, Input::Instance(column) if row[column]);
            let has_flags = spread(&programs_of(emitter), &mut columns, own, is_given);
            EmitterDependence { columns, has_flags }
        });
        Self { emitters: emitters.collect(), row }
    }

    fn of_attributes(&self, effect: &Definition) -> Vec<Vec<[bool; 4]>> {
        let of_emitter = |(emitter, own): (&Emitter, &EmitterDependence)| {
            emitter.attributes.iter().map(|it| parts_of(it, &own.columns)).collect()
        };
        effect.emitters.iter().zip(&self.emitters).map(of_emitter).collect()
    }

    /// Something simulated that depends on the camera, in words for an error.
    fn leak(&self, effect: &Definition) -> Option<String> {
        effect.emitters.iter().zip(&self.emitters).find_map(|(emitter, own)| {
            let name = &emitter.name;
            let mut dependent =
                emitter.attributes.iter().filter(|it| parts_of(it, &own.columns).contains(&true));
            let mut simulated = dependent.clone().filter(|it| SIMULATED.contains(&&*it.name));
            let is_hidden = |it: &&Attribute| {
                it.name.contains('.') && !DRAWN_PREFIXES.iter().any(|own| it.name.starts_with(own))
            };
            if self.decides_births(emitter) {
                Some(format!("the spawning of `{name}`"))
            } else if let Some(attribute) = simulated.next_back() {
                Some(format!("the `{}` of `{name}`", attribute.name))
            } else if own.has_flags {
                Some(format!("the deaths or collisions of `{name}`"))
            } else if dependent.any(|it| is_hidden(&it)) {
                Some(format!("the simulation of `{name}`, or of what spawns from it"))
            } else {
                let other = &effect.emitters[self.read_by(effect, emitter)?].name;
                Some(format!("the emitter `{name}`, which reads it from `{other}`"))
            }
        })
    }

    fn decides_births(&self, Emitter { schedule, .. }: &Emitter) -> bool {
        let rules = schedule.rules.iter().flat_map(|rule| match *rule {
            SpawnRule::Burst { count, at } => [count, at],
            SpawnRule::Rate { per_second: word } | SpawnRule::Distance { spacing: word } => {
                [word; 2]
            }
        });
        let words = rules.chain([schedule.count, schedule.delay, schedule.duration]);
        words.filter_map(Word::column).any(|column| self.row[column])
    }

    /// An emitter of whose particles `reader` reads a column that depends on the camera.
    fn read_by(&self, effect: &Definition, reader: &Emitter) -> Option<usize> {
        programs_of(reader).into_iter().flat_map(|program| &program.nodes).find_map(|node| {
            let (emitter, column) = match *node {
                Node::Input(Input::Source(column)) => {
                    (reader.schedule.spawn_from.source()?, column)
                }
                Node::Load { table, word, .. } => (effect.tables[table].emitter()?, word),
                _ => return None,
            };
            self.emitters[emitter].columns[column].then_some(emitter)
        })
    }
}

fn programs_of(emitter: &Emitter) -> Vec<&Program> {
    [&emitter.birth, &emitter.update].into_iter().chain(&emitter.short_update).collect()
}

/// Which components of an attribute are in the marked `columns`.
fn parts_of(attribute: &Attribute, columns: &[bool]) -> [bool; 4] {
    let column = |part| attribute.words.get(part).and_then(|word: &Word| word.column());
    std::array::from_fn(|part| column(part).is_some_and(|column| columns[column]))
}

/// Marks every column that `programs` compute, in any number of steps, from a marked column or from an
/// input that `is_given`. `own` says which of the columns an input is. Returns whether any flag is so
/// computed.
fn spread(
    programs: &[&Program],
    columns: &mut [bool],
    own: impl Fn(Input) -> Option<usize>,
    is_given: impl Fn(Input) -> bool,
) -> bool {
    // The vertices are the columns, one for all the flags, and the nodes of each program.
    let flags = columns.len();
    let mut open = Vec::from_iter((0..columns.len()).filter(|&column| columns[column]));
    let (mut edges, mut first) = (Vec::new(), flags + 1);
    for program in programs {
        for (vertex, node) in (first..).zip(&program.nodes) {
            edges.extend(node.operands().iter().map(|id| (first + id.index(), vertex)));
            if let Node::Input(input) = *node {
                edges.extend(own(input).map(|column| (column, vertex)));
                open.extend(is_given(input).then_some(vertex));
            }
        }
        edges.extend(program.stores.iter().map(|&(column, id)| (first + id.index(), column)));
        edges.extend(program.flags.iter().map(|id| (first + id.index(), flags)));
        first += program.nodes.len();
    }
    edges.sort_unstable();
    let mut is_marked = vec![false; first];
    while let Some(vertex) = open.pop() {
        if !std::mem::replace(&mut is_marked[vertex], true) {
            let outgoing = &edges[edges.partition_point(|edge| edge.0 < vertex)..];
            open.extend(outgoing.iter().take_while(|edge| edge.0 == vertex).map(|edge| edge.1));
        }
    }
    columns.copy_from_slice(&is_marked[..flags]);
    is_marked[flags]
}

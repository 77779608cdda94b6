//! Compiles an emitter's stacks into its two programs: birth and update.
//!
//! The birth program is `spawn` followed by `update` over the part of the step that is left. It is
//! compiled first, because it shows which words never vary and so need no column.

use super::child::Parents;
use super::draw_inputs::DrawInputs;
use super::old_age::{self, OldAge};
use super::parent::{ChildAttributes, ChildEmitter, Departure};
use super::previous::Previous;
use super::row::InstanceRow;
use super::strips::Strips;
use super::traced_point::TracedPoint;
use super::update::{Pass, UpdateStack};
use super::{attributes, birth, contacts, declarations};
use crate::effect::compiled::ParticleEventKind;
use crate::effect::compiled::definition::{
    Attribute, ID_COLUMN, PARENT_CLOCK, SpawnRule, Word, column,
};
use crate::effect::document::{Fields, Result, limits};
use crate::effect::expression::{Scope, Stage, Term, Variable, burst, fx, mesh};
use crate::effect::ir::{Graph, Id, Input, Op, Program};
use crate::effect::modules;
use std::collections::HashSet;

/// An emitter's programs, and the layout of the particle that they read and write.
pub(super) struct ParticlePrograms {
    pub(super) attributes: Vec<Attribute>,
    pub(super) columns: usize,
    pub(super) birth: Program,
    pub(super) update: Program,
    pub(super) short_update: Option<Program>,
}

/// What an emitter's programs are compiled from.
pub(super) struct EmitterCode<'c> {
    pub(super) index: usize,
    pub(super) name: &'c str,
    pub(super) fields: &'c Fields<'c>,
    pub(super) draw_inputs: &'c DrawInputs<'c>,
    pub(super) rules: &'c [SpawnRule],
    pub(super) has_bursts: bool,
    /// Its events that the host or another emitter hears.
    pub(super) recorded: &'c [ParticleEventKind],
    pub(super) children: &'c [ChildEmitter<'c>],
    /// Whether its particles are drawn between two steps.
    pub(super) blends: bool,
    pub(super) shows_short_bursts: bool,
}

/// Compiles an emitter whose spawning modules have been read into `scope`.
pub(super) fn compile(
    scope: &mut Scope,
    code: &EmitterCode,
    row: &mut InstanceRow,
) -> Result<ParticlePrograms> {
    let EmitterCode { index, fields, recorded, .. } = *code;
    let (parents, own) = (Parents::of(scope), ChildAttributes(code.name));

    scope.variables = attributes::built_in_variables(scope.graph);
    declarations::declare_attributes(scope, fields)?;
    let strips = Strips::declare(scope, fields)?;
    let mut stack = UpdateStack::read(fields, recorded, scope.effect.is_simplified)?;
    stack.declare_attributes(scope);
    parents.into_iter().for_each(|parents| parents.declare(scope));
    code.children.iter().for_each(|child| child.declare(scope, row, stack.has_colliders()));
    if code.blends {
        Previous::declare(scope, stack.jumps());
    }
    if code.has_bursts {
        burst::declare(scope);
    }
    if fields.list("spawn")?.iter().any(|node| modules::surface_of(node).is_some()) {
        mesh::declare(scope);
    }
    let mut defaults = scope.variables.clone();
    row.limit += stack.motion_modules() * limits::ROW_WORDS_FOR_MOTION;

    scope.begin(Stage::Spawn);
    let point = TracedPoint::find(fields.list("spawn")?, scope, index)?;
    let inherited = birth::initialize(scope, index, own, code.rules, point)?;
    parents.map_or(Ok(()), |it| it.copy_at_birth(scope, own))?;
    strips.into_iter().for_each(|strips| strips.assign(scope));
    for module in fields.list("spawn")? {
        modules::apply(scope, module, &[("inherited", Term::real(&inherited))])?;
    }
    if let Some(fx) = fx::pose(scope) {
        let size = scope.built_in("size").id();
        *scope.built_in("size") = Term::float(scope.graph.mul(size, fx.scale));
    }
    code.draw_inputs.keep_frame(scope)?;
    code.draw_inputs.keep_burst(scope)?;
    for variable in &mut scope.variables {
        variable.initial = variable.value;
        variable.assigned = contacts::is_hidden(&variable.name);
    }

    let stays = old_age::is_meant_to_stay(scope);
    // A child's clock goes on by its age.
    let depends_on = |name| stack.depends_on(name) || code.draw_inputs.depends_on(name);
    let has_own_clock = scope.variable(PARENT_CLOCK).is_some() && depends_on("emitter");
    if stays && (depends_on("age") || has_own_clock) {
        OldAge::declare(scope);
    }
    stack.is_for_hours = stays;
    if code.shows_short_bursts {
        birth::allow_preview(scope);
    }
    take_step(scope, code, &stack, Pass::Birth)?;
    mesh::discard_if_missing(scope);
    let added = scope.variables[defaults.len()..].iter();
    defaults.extend(added.map(|it| Variable::new(&it.name, it.initial, false)));
    let (mut attributes, columns) = attributes::lay_out(scope, &defaults);
    let dependents = scope.effect.camera.dependents.get(index).into_iter().flatten();
    attributes.iter_mut().zip(dependents).for_each(|(it, &parts)| it.reads_camera = parts);
    let birth = program(scope, &attributes, row);

    let mut compile_update = |scope: &mut Scope, pass| {
        scope.variables.clone_from(&defaults);
        load(scope, index, &attributes);

        take_step(scope, code, &stack, pass).map(|()| program(scope, &attributes, row))
    };
    let update = compile_update(scope, Pass::Update)?;
    let short_update = match stack.corrects_long_steps() {
        true => Some(compile_update(scope, Pass::ShortUpdate)?),
        false => None,
    };
    let short_update = short_update.filter(|it| it.nodes.len() < update.nodes.len());
    debug_assert!(
        birth.stores.iter().map(|store| store.0).eq(0..columns),
        "birth stores every column"
    );
    Ok(ParticlePrograms { attributes, columns, birth, update, short_update })
}

/// Takes the scope's particle to the end of the step, and counts its children's births.
fn take_step(scope: &mut Scope, code: &EmitterCode, stack: &UpdateStack, pass: Pass) -> Result<()> {
    Parents::of(scope).map_or(Ok(()), |it| it.renew_copies(scope))?;
    let is_birth = pass == Pass::Birth;
    // A newborn that `update` puts in its place has never been where `spawn` left it.
    let travels = !(is_birth && stack.jumps());
    let position = travels.then(|| scope.built_in("position").vector());
    let moment = scope.moment;
    let is_preview = match is_birth && code.shows_short_bursts {
        true => scope.graph.input(Input::BirthPreview),
        false => scope.graph.constant(0u32),
    };
    let previous = Previous::of(scope);
    let old_age = OldAge::begin_step(scope);
    let departure = Departure { moment, position, bend: stack.compile(scope, pass, is_preview)? };
    if code.blends {
        previous.keep(scope, is_birth, travels);
    }
    code.draw_inputs.compile(scope)?;
    old_age.into_iter().for_each(|age| age.end_step(scope));
    code.children.iter().try_for_each(|it| it.count_births(scope, &departure))
}

/// The value in the scope that an attribute of the layout stores.
fn term_of<'s>(scope: &'s mut Scope, attribute: &Attribute) -> &'s mut Term {
    let initial = attribute.name.strip_prefix("initial.");
    let variable = scope.variable(initial.unwrap_or(&attribute.name));
    let variable = variable.expect("the layout was made from these variables");
    if initial.is_some() { &mut variable.initial } else { &mut variable.value }
}

/// Sets the scope's variables to what a living particle has stored.
fn load(scope: &mut Scope, index: usize, attributes: &[Attribute]) {
    (scope.moment, scope.dt) = (scope.graph.constant(0.0), scope.graph.instance(column::STEP));
    let (seed, id) =
        (birth::emitter_seed(scope, index), scope.graph.input(Input::Particle(ID_COLUMN)));
    *scope.built_in("seed") = Term::int(scope.graph.hash(seed, id));
    for attribute in attributes {
        let term = Term::from_fn(attribute.ty, |part| match attribute.words[part] {
            Word::Column(column) => scope.graph.input(Input::Particle(column)),
            Word::Constant(bits) => scope.graph.constant(bits),
        });
        *term_of(scope, attribute) = term;
    }
    scope.seed = scope.built_in("seed").id();
}

/// The program that stores what has changed, and kills a particle that is old or not finite.
fn program(scope: &mut Scope, attributes: &[Attribute], row: &mut InstanceRow) -> Program {
    let (mut stores, mut maybe_infinite) = (Vec::new(), Vec::new());
    // The values of these columns have been checked when they were stored.
    let checked =
        attributes.iter().filter(|it| it.name != "age" && !attributes::is_hidden(&it.name));
    let columns = checked.flat_map(|it| &it.words).filter_map(|word| word.column());
    let checked: HashSet<Id> = columns.map(|it| scope.graph.input(Input::Particle(it))).collect();
    let implied = velocity_check_is_implied(scope);
    for attribute in attributes {
        let term = *term_of(scope, attribute);
        for (part, (&word, &id)) in attribute.words.iter().zip(term.parts()).enumerate() {
            if let Word::Column(column) = word {
                let is_unchanged = scope.graph.input(Input::Particle(column)) == id;
                if is_unchanged {
                    continue;
                }
                if attribute.reads_camera[part] && term.ty.is_real() {
                    // The camera must not kill a particle, so what is not finite becomes zero.
                    stores.push((column, scope.graph.finite_or_zero(id)));
                    continue;
                }
                stores.push((column, id));
            }
            let exempt = checked.contains(&id)
                || attribute.name == "age"
                || attributes::is_hidden(&attribute.name)
                || (attribute.name == "velocity" && implied);
            if term.ty.is_real() && !exempt && scope.graph.most(id).is_none() {
                maybe_infinite.push(id);
            }
        }
    }
    let [alive, collided, age, lifetime] =
        ["alive", "collided", "age", "lifetime"].map(|name| scope.built_in(name).id());
    let young = scope.graph.less(age, lifetime);
    let alive = scope.graph.and(alive, young);
    let alive = all_finite(scope.graph, &maybe_infinite, alive);
    row.particle_program(scope.graph, &stores, &[alive, collided])
}

/// Whether the position is computed from the velocity. A finite position then proves a finite
/// velocity, which needs no check of its own.
fn velocity_check_is_implied(scope: &mut Scope) -> bool {
    let [position, velocity] = ["position", "velocity"].map(|name| scope.built_in(name).vector());
    (0..3).all(|axis| scope.graph.is_factor(velocity[axis], position[axis]))
}

/// Whether `alive` is true and every one of `values` is finite.
fn all_finite(graph: &mut Graph, values: &[Id], alive: Id) -> Id {
    values.chunks(3).fold(alive, |alive, three| {
        let finite = graph.op(Op::Finite, three);
        graph.and(alive, finite)
    })
}

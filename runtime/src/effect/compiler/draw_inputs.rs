//! Compiles the inputs of an emitter's renderers.
//!
//! Each input becomes a hidden attribute, which is set at the end of every step. One that is written
//! as a constant gets no columns, so it costs a particle nothing.

use super::renderer_fields::{self, InputField, RendererFields, TextureFields, is_literal};
use crate::effect::compiled::Type;
use crate::effect::compiled::definition::{
    DRAWN_SCALE, DRAWN_SIZE, PREVIOUS_PREFIX, Space, SpawnFrom, column,
};
use crate::effect::document::{Diagnostic, Fields, Result};
use crate::effect::expression::{Locals, Scope, Term, Variable, inputs, names, spaces};
use crate::effect::modules::{SPACES, Usage, run};
use crate::packet::DrawInput;

/// -1 if a particle's frame mirrors the emitter's space, and else 1.
const HANDEDNESS: &str = "draw.handedness";
/// The rotation of that frame. All of an emitter's renderers that have one share it.
pub(super) const FRAME: &str = "draw.frame";

/// The same for all the particles of one burst, and for no others in its strip.
pub(super) const BURST: &str = "draw.burst";

/// A direction that is even over the sphere, and that a particle keeps for life.
const RANDOM_AXIS: &str = "
    let turn = fixed_random() * (2 * pi);
    let height = fixed_random() * 2 - 1;
    let result = (cos(turn), 0, sin(turn)) * sqrt(1 - height * height) + (0, height, 0);";
/// Whole periods are taken off to keep precision. That of a mirrored texture is 2.
const SCROLLED: &str = "let result = offset - 2 * fract(speed * 0.5 * system.age);";

/// The attribute that holds one input of the emitter's nth renderer.
pub(super) fn attribute_name(renderer: usize, input: DrawInput) -> String {
    format!("draw.{renderer}.{input:?}")
}

/// Whether an attribute is one of this file's, which an effect cannot name.
pub(super) fn is_drawn(attribute: &str) -> bool {
    attribute.starts_with("draw.")
}

/// Whether a ribbon has a strip for each burst.
pub(super) fn splits_by_burst(renderer: &Fields) -> bool {
    renderer.get("split").is_some_and(|node| matches!(node.group(""), Ok(("Burst", []))))
}

/// The renderers of one emitter, whose inputs are compiled into each of its programs.
pub(super) struct DrawInputs<'t>(pub(super) Vec<RendererFields<'t>>);

impl<'t> DrawInputs<'t> {
    pub(super) fn read(emitter: &Fields<'t>) -> Result<Self> {
        let nodes = emitter.list("renderers")?.iter();
        nodes.map(renderer_fields::read).collect::<Result<_>>().map(Self)
    }

    /// Whether any input uses `name`.
    pub(super) fn depends_on(&self, name: &str) -> bool {
        self.0.iter().any(|it| Usage::of_inputs(it.node).reads(name))
    }

    /// Gives the scope's new particle the instance's rotation, if a renderer needs that. Like its
    /// scale, a particle in world space keeps the rotation that the instance had at its birth.
    pub(super) fn keep_frame(&self, scope: &mut Scope) -> Result<()> {
        if scope.space == Space::World && self.any_has_frame(scope)? {
            let (rotation, sign) = (spaces::rotation(scope), handedness(scope));
            scope.variables.push(Variable::new(FRAME, Term::real(&rotation), false));
            scope.variables.push(Variable::on_demand(HANDEDNESS, sign));
        }
        Ok(())
    }

    /// Gives the scope's new particle its burst, if a ribbon is split by that. Rows and parents have
    /// strips of their own anyway, so only a burst's time and its event have to tell it apart.
    pub(super) fn keep_burst(&self, scope: &mut Scope) -> Result<()> {
        if self.0.iter().any(|it| splits_by_burst(&it.fields)) {
            let within_step = match scope.spawn_from {
                SpawnFrom::Event { .. } => names::member(scope, "source", "id", 0)?.id(),
                _ => scope.moment,
            };
            let step = scope.graph.instance(column::STEP_INDEX);
            let burst = Term::int(scope.graph.hash(step, within_step));
            scope.variables.push(Variable::new(BURST, burst, false));
        }
        Ok(())
    }

    fn any_has_frame(&self, scope: &Scope) -> Result<bool> {
        self.0.iter().try_fold(false, |any, it| Ok(any | has_frame(&it.fields, scope.space)?))
    }

    /// Sets every input's attribute, from the scope's particle as the step has left it.
    pub(super) fn compile(&self, scope: &mut Scope) -> Result<()> {
        scope.begin_renderers();
        if scope.space == Space::Local && self.any_has_frame(scope)? {
            // This undoes the instance's rotation, as seen from within its mirror if it has one.
            let ([x, y, z, w], sign) = (spaces::rotation(scope), handedness(scope));
            let inverse = Term::real(&[x, y, z, scope.graph.negate(w)]);
            let inverse = mirrored(scope, DrawInput::Orientation, inverse, sign);
            store(scope, FRAME, inverse, false);
        }
        let mut largest_scale = None;
        for (index, renderer) in self.0.iter().enumerate() {
            let is_framed = has_frame(&renderer.fields, scope.space)?;
            for field in renderer.inputs()? {
                let Some((mut term, mut is_constant)) = value(scope, &field)? else { continue };
                if is_framed && matches!(field.input, DrawInput::Direction | DrawInput::Orientation)
                {
                    let sign = scope.demand(HANDEDNESS).unwrap_or_else(|| handedness(scope));
                    let given = term;
                    term = mirrored(scope, field.input, given, sign);
                    is_constant &= term.parts() == given.parts();
                }
                term = finite(scope, term);
                if field.input == DrawInput::Scale && !is_constant {
                    let mut largest = largest_scale.unwrap_or_else(|| scope.graph.constant(1.0));
                    for &part in term.parts() {
                        let magnitude = scope.graph.abs(part);
                        largest = scope.graph.max(magnitude, largest);
                    }
                    largest_scale = Some(largest);
                }
                store(scope, &attribute_name(index, field.input), term, is_constant);
            }
            for (texture, input) in renderer.textures()? {
                scroll(scope, &texture, &attribute_name(index, input))?;
            }
        }
        largest_scale.into_iter().for_each(|scale| store_drawn_size(scope, Term::float(scale)));
        Ok(())
    }
}

/// Whether a renderer's directions are given in the other space than its emitter's.
pub(super) fn has_frame(renderer: &Fields, emitter: Space) -> Result<bool> {
    let given = renderer.optional("space", |node| node.choice("space", &SPACES))?;
    Ok(given.is_some_and(|space| space != emitter))
}

fn handedness(scope: &mut Scope) -> Term {
    Term::float(spaces::handedness(scope, Space::Local, Space::World))
}

/// A direction or a quaternion, mirrored in X if `sign` is -1. A frame's rotation has the Y and Z axes
/// of its instance, so that is all that a mirror leaves to do.
fn mirrored(scope: &mut Scope, input: DrawInput, term: Term, sign: Term) -> Term {
    let flipped = if input == DrawInput::Direction { 0..1 } else { 1..3 };
    Term::from_fn(term.ty, |part| match flipped.contains(&part) {
        true => scope.graph.mul(term.ids[part], sign.id()),
        false => term.ids[part],
    })
}

/// The value of an input, and whether it is constant. It is `None` if no attribute is needed for it.
fn value(scope: &mut Scope, field: &InputField) -> Result<Option<(Term, bool)>> {
    let InputField { input, node, ty, must_be_constant, is_in_a_frame } = *field;
    if input == DrawInput::SpinAxis && node.group_name() == Some("Random") {
        return Ok(Some((
            run(scope, Locals::default(), RANDOM_AXIS, node.at)?.get("result"),
            false,
        )));
    }
    if must_be_constant && !is_literal(node) {
        return Err(node.expected("numbers, since this is the same for every particle"));
    }
    if input != DrawInput::Orientation {
        return Ok(Some((inputs::typed(scope, node, ty)?, is_literal(node))));
    }
    // The attribute that an orientation names may be one that no expression can read.
    let name = node.text().unwrap_or_default();
    let named = scope.variable(name).filter(|_| !is_drawn(name)).map(|variable| variable.value);
    let term = named.map_or_else(|| inputs::untyped(scope, node), Ok)?;
    if term.ty != Type::Vec4 {
        let what = if named.is_some() { format!("`{name}`") } else { "this".into() };
        let message = format!("{what} has the type {}, not {}", term.ty, Type::Vec4);
        return Err(Diagnostic::mistyped(node.at, message));
    }
    let is_the_attribute = named.is_some() && !is_in_a_frame;
    Ok((!is_the_attribute).then_some((term, is_literal(node))))
}

/// Moves a texture along with time, by way of the attribute that holds its offset.
fn scroll(scope: &mut Scope, texture: &TextureFields, offset_name: &str) -> Result<()> {
    let Some(node) = texture.get("scroll") else { return Ok(()) };
    let speed = inputs::typed(scope, node, Type::Vec2)?;
    let offset = match texture.get("offset") {
        Some(_) => *scope.built_in(offset_name),
        None => Term::real(&[scope.graph.constant(0.0); 2]),
    };
    let locals = Locals::of(&[("speed", speed), ("offset", offset)]);
    let offset = run(scope, locals, SCROLLED, node.at)?.get("result");
    let offset = finite(scope, offset);
    store(scope, offset_name, offset, false);
    Ok(())
}

/// Keeps what bounds need to hold particles whose scale varies.
fn store_drawn_size(scope: &mut Scope, scale: Term) {
    let size = scope.built_in("size").id();
    let previous = scope.variable(&format!("{PREVIOUS_PREFIX}size")).filter(|it| it.is_stored);
    let sizes = [size, previous.map_or(size, |it| it.value.id())].map(|it| scope.graph.abs(it));
    let size = scope.graph.max(sizes[0], sizes[1]);
    let size = Term::float(scope.graph.mul(size, scale.id()));
    let size = finite(scope, size);
    store(scope, DRAWN_SCALE, scale, false);
    store(scope, DRAWN_SIZE, size, false);
}

/// What is only drawn must neither kill a particle nor spoil its emitter's bounds, so a part that is not
/// finite becomes zero.
fn finite(scope: &mut Scope, term: Term) -> Term {
    term.map(|part| match scope.graph.most(part) {
        Some(_) => part,
        None => scope.graph.finite_or_zero(part),
    })
}

/// Sets a hidden attribute, which the first program to be compiled adds.
fn store(scope: &mut Scope, name: &str, value: Term, is_constant: bool) {
    if scope.variable(name).is_none() {
        scope.variables.push(Variable::new(name, value, false));
    }
    let variable = scope.variable(name).expect("it has just been added");
    (variable.value, variable.assigned) = (value, !is_constant);
}

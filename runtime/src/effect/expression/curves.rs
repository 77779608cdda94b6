//! Compiles `Curve` and `Gradient`. A curve is its first key plus a term for each stretch between two
//! keys, which goes from 0 to the rise of that stretch. So it needs no search, branch or gather.

use super::inputs::{typed, with_common_type};
use super::names;
use super::scope::{Scope, Stage};
use super::term::Term;
use crate::effect::compiled::Type;
use crate::effect::document::{AstNode, Diagnostic, Fields, Result};
use crate::effect::ir::{Graph, Id};

/// How a curve goes from one key to the next. The numbers are powers.
#[derive(Clone, Copy)]
enum Ease {
    Linear,
    /// A cubic whose slope at each key is the same on both sides.
    Smooth,
    In(f32),
    Out(f32),
    InOut(f32),
}

impl Ease {
    fn read(node: &AstNode) -> Result<Self> {
        const NAMES: [&str; 5] = ["Linear", "Smooth", "EaseIn", "EaseOut", "EaseInOut"];
        let (name, _) = node.group("an ease, such as `Smooth` or `EaseOut`")?;
        let power = || Fields::of(node, name, &["power"])?.number("power", 0.1..=32.0, 2.0);
        match name {
            "Linear" => Fields::of(node, name, &[]).map(|_| Self::Linear),
            "Smooth" => Fields::of(node, name, &[]).map(|_| Self::Smooth),
            "EaseIn" => power().map(Self::In),
            "EaseOut" => power().map(Self::Out),
            "EaseInOut" => power().map(Self::InOut),
            _ => Err(Diagnostic::unknown(node.at, "ease", name, NAMES)),
        }
    }

    /// The share of the rise that is done after a `fraction` of the time. That of `Smooth` also
    /// depends on the keys, so the caller works it out.
    fn apply(self, graph: &mut Graph, fraction: Id) -> Id {
        // The clamp lets interval arithmetic bound a lifetime that comes from the curve.
        let raise = |graph: &mut Graph, base: Id, power: f32| {
            let power = graph.constant(power);
            let raised = graph.pow(base, power);
            graph.saturate(raised)
        };
        match self {
            Self::Linear | Self::Smooth => fraction,
            Self::In(power) => raise(graph, fraction, power),
            Self::Out(power) => {
                let left = graph.sub(1.0, fraction);
                let left = raise(graph, left, power);
                graph.sub(1.0, left)
            }
            Self::InOut(power) => {
                let halves = [graph.ramp(fraction, 2.0, 0.0), graph.ramp(fraction, -2.0, 2.0)];
                let [done, left] = halves.map(|half| raise(graph, half, power));
                let lead = graph.sub(done, left);
                graph.mul_add(lead, 0.5, 0.5)
            }
        }
    }
}

pub(super) fn curve(scope: &mut Scope, node: &AstNode, form: &str) -> Result<Term> {
    let fields = Fields::of(node, form, &["keys", "over", "ease"])?;
    let common = fields.optional("ease", Ease::read)?.unwrap_or(Ease::Linear);
    let (mut times, mut values, mut eases) = (Vec::new(), Vec::new(), Vec::new());
    for key in fields.require("keys")?.list()? {
        let (time, value, ease) = match key.tuple().as_deref() {
            Some(&[time, value]) => (time, value, common),
            Some(&[_, _, ease]) if times.is_empty() => {
                Ease::read(ease)?;
                let message =
                    "an ease says how the curve reaches its key; put this on the next one";
                return Err(Diagnostic::invalid(ease.at, message));
            }
            Some(&[time, value, ease]) => (time, value, Ease::read(ease)?),
            _ => return Err(key.expected("a key, `(time, value)`")),
        };
        let seconds = time.number(f32::MIN..=f32::MAX)?;
        if times.last().is_some_and(|&last| seconds < last) {
            return Err(Diagnostic::invalid(time.at, "this key comes before the one ahead of it"));
        }
        times.push(seconds);
        values.push(value);
        eases.push(ease);
    }
    let (values, ty) = with_common_type(scope, &values)?;
    let mut sum =
        *values.first().ok_or_else(|| Diagnostic::invalid(node.at, "a curve needs a key"))?;
    let over = match fields.get("over") {
        Some(over) => typed(scope, over, Type::Float)?.id(),
        None => default_curve_time(scope, node.at)?,
    };
    let graph = &mut *scope.graph;
    for (from, to) in (1..times.len()).map(|to| (to - 1, to)) {
        let (seconds, mut ease) = (times[to] - times[from], eases[to]);
        let pace = 1.0 / seconds;
        let fraction = if pace.is_finite() {
            graph.ramp(over, pace, -times[from] * pace)
        } else {
            ease = Ease::Linear;
            let reached = graph.less_equal(times[from], over);
            graph.mark_threshold(reached);
            graph.select(reached, 1.0, 0.0)
        };
        let fraction = ease.apply(graph, fraction);
        sum = Term::from_fn(ty, |part| {
            let mut rise = graph.sub(values[to].ids[part], values[from].ids[part]);
            if let Ease::Smooth = ease {
                let tangents = [from, to].map(|key| {
                    let slope = slope_at(graph, &times, |key| values[key].ids[part], key);
                    graph.mul(slope, seconds)
                });
                rise = hermite_over_fraction(graph, fraction, rise, tangents);
            }
            graph.mul_add(fraction, rise, sum.ids[part])
        });
    }
    Ok(sum)
}

/// The slope of a smooth curve at a key: the harmonic mean of those of the straight lines to its
/// neighbours, with which no stretch overshoots. It is 0 at the ends, at a step and at a peak.
fn slope_at(graph: &mut Graph, times: &[f32], value: impl Fn(usize) -> Id, key: usize) -> Id {
    let pace = |to: usize| Some(1.0 / (times.get(to)? - times[to.checked_sub(1)?]));
    let [Some(before), Some(after)] = [key, key + 1].map(|to| {
        let pace = pace(to).filter(|pace| pace.is_finite())?;
        let rise = graph.sub(value(to), value(to - 1));
        Some(graph.mul(rise, pace))
    }) else {
        return graph.constant(0.0);
    };
    let (product, sum) = (graph.mul(before, after), graph.add(before, after));
    let (goes_on, half_mean) = (graph.less(0.0, product), graph.div(product, sum));
    let half_mean = graph.select(goes_on, half_mean, 0.0);
    graph.mul(half_mean, 2.0)
}

/// The cubic that goes from 0 to `rise` with these slopes at its ends, divided by `fraction`.
fn hermite_over_fraction(graph: &mut Graph, fraction: Id, rise: Id, [first, last]: [Id; 2]) -> Id {
    let (lead, lag) = (graph.sub(rise, first), graph.sub(last, rise));
    let cubic = graph.sub(lag, lead);
    let square = graph.sub(lead, cubic);
    let inner = graph.mul_add(fraction, cubic, square);
    graph.mul_add(fraction, inner, first)
}

/// What a curve runs over if it has no `over`.
fn default_curve_time(scope: &mut Scope, at: usize) -> Result<Id> {
    let time = match scope.timing {
        _ if scope.stage == Stage::Update => names::value(scope, "life", at),
        Some(timing) if timing.duration.is_some() => {
            names::member(scope, "emitter", "progress", at)
        }
        Some(_) => names::member(scope, "emitter", "age", at),
        None => names::member(scope, "system", "age", at),
    };
    Ok(time?.id())
}

//! A module's input: a constant, a random range, a curve, a parameter or an expression.

use super::error::{Fault, Result};
use super::ir::Id;
use super::scope::{Scope, Stage};
use super::syntax::{Kind, Node};
use super::term::Term;
use super::value::Type;

const FORMS: [&str; 5] = ["Range", "Between", "Curve", "Gradient", "Parameter"];

impl Scope<'_> {
    pub(super) fn input(&mut self, node: &Node, ty: Type) -> Result<Term> {
        self.untyped_input(node)?.convert(self.graph, ty, node.at)
    }

    pub(super) fn untyped_input(&mut self, node: &Node) -> Result<Term> {
        self.check_work(node.at)?;
        if let Some(parts) = node.tuple() {
            let parts = parts.iter().map(|part| self.untyped_input(part));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            return Term::join(self.graph, &parts, node.at);
        }
        match &node.kind {
            Kind::Number(number) => Ok(Term::float(self.graph.constant(*number as f32))),
            Kind::Bool(value) => Ok(Term::constant(self.graph, (*value).into())),
            Kind::Text(text) => self.expression(text),
            Kind::Group(form @ ("Range" | "Between"), _) => self.range(node, form),
            Kind::Group(form @ ("Curve" | "Gradient"), _) => self.curve(node, form),
            Kind::Group("Parameter", _) => {
                let name = node.fields("Parameter", &["name"])?.require("name")?;
                self.parameter(name.text()?, name.at)
            }
            Kind::Group(form, _) if !form.is_empty() => {
                Err(Fault::unknown(node.at, "kind of input", form, FORMS))
            }
            _ => {
                Err(node.expected("a number, a tuple, an expression in quotes, a range or a curve"))
            }
        }
    }

    /// `Range` draws a number for each part, and `Between` one for all.
    fn range(&mut self, node: &Node, form: &str) -> Result<Term> {
        let fields = node.fields(form, &["from", "to"])?;
        let ends = [fields.require("from")?, fields.require("to")?];
        let (ends, ty) = self.alike(&ends)?;
        let shared = self.random(false);
        Ok(Term::from_fn(ty, |part| {
            let share = if part > 0 && form == "Range" { self.random(false) } else { shared };
            self.graph.mix(ends[0].ids[part], ends[1].ids[part], share)
        }))
    }

    /// The values of `nodes`, all as the type of the widest.
    fn alike(&mut self, nodes: &[&Node]) -> Result<(Vec<Term>, Type)> {
        let mut terms = Vec::new();
        let mut ty = Type::Float;
        for node in nodes {
            let term = self.untyped_input(node)?;
            term.numeric(self.graph, node.at)?;
            ty = if term.ty.width() > ty.width() { term.ty } else { ty };
            terms.push(term);
        }
        for (term, node) in terms.iter_mut().zip(nodes) {
            *term = term.convert(self.graph, ty, node.at)?;
        }
        Ok((terms, ty))
    }

    /// Straight lines between keys, as a sum of ramps: no search, and so no branch or gather.
    fn curve(&mut self, node: &Node, form: &str) -> Result<Term> {
        let fields = node.fields(form, &["keys", "over"])?;
        let (mut times, mut values) = (Vec::new(), Vec::new());
        for key in fields.require("keys")?.list()? {
            let Some(&[time, value]) = key.tuple().as_deref() else {
                return Err(key.expected("a key, `(time, value)`"));
            };
            let seconds = time.number(f32::MIN..=f32::MAX)?;
            if times.last().is_some_and(|&last| seconds < last) {
                return Err(Fault::invalid(time.at, "this key comes before the one ahead of it"));
            }
            times.push(seconds);
            values.push(value);
        }
        let (values, ty) = self.alike(&values)?;
        let mut sum =
            *values.first().ok_or_else(|| Fault::invalid(node.at, "a curve needs a key"))?;
        let over = match fields.get("over") {
            Some(over) => self.input(over, Type::Float)?.id(),
            None => self.natural_time(node.at)?,
        };
        let graph = &mut *self.graph;
        for (times, values) in times.windows(2).zip(values.windows(2)) {
            let slope = 1.0 / (times[1] - times[0]);
            let share = if slope.is_finite() {
                graph.ramp(over, slope, -times[0] * slope)
            } else {
                let reached = graph.less_equal(times[0], over);
                graph.select(reached, 1.0, 0.0)
            };
            sum = Term::from_fn(ty, |part| {
                let rise = graph.sub(values[1].ids[part], values[0].ids[part]);
                graph.mul_add(share, rise, sum.ids[part])
            });
        }
        Ok(sum)
    }

    /// What a curve runs over unless it says otherwise.
    fn natural_time(&mut self, at: usize) -> Result<Id> {
        let time = match self.timing {
            _ if self.stage == Stage::Update => self.plain("life", at),
            Some(timing) if timing.duration.is_some() => self.member("emitter", "progress", at),
            Some(_) => self.member("emitter", "age", at),
            None => self.member("system", "age", at),
        };
        Ok(time?.id())
    }
}

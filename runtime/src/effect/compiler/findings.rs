//! Gathers the assets and the warnings of an effect that has compiled.

use super::assets;
use super::capacity::{Demand, RowBounds};
use super::emitters::{DeclaredEmitter, Fallback};
use crate::effect::compiled::definition::Definition;
use crate::effect::compiled::{Findings, Warning, WarningKind};
use crate::effect::document::{Locator, limits};

pub(super) fn gather(
    effect: &Definition,
    declared: &[DeclaredEmitter],
    fallbacks: &[Fallback],
    text: &str,
) -> Findings {
    let (mut findings, bounds) = (Findings::default(), RowBounds::of(effect));
    let [mut in_order, mut anywhere] = [text; 2].map(Locator::new);
    for (index, (emitter, declared)) in effect.emitters.iter().zip(declared).enumerate() {
        let (name, capacity, fields) = (&emitter.name, emitter.capacity, &declared.fields);
        findings.emitter_places.push(in_order.place(declared.at));
        findings.assets.extend(assets::list((index, emitter), fields, &mut in_order));
        let mut warn = |kind, at, message, hint: String| {
            findings.warnings.push(Warning::new(kind, (index, anywhere.place(at)), message, hint));
        };

        let Demand { least, cause } = bounds.demand(emitter, fields);
        if least > capacity.into() {
            let message = format!(
                "the emitter `{name}` will drop births: it has room for {capacity} particles, \
                 and {cause} at least {least}"
            );
            let hint = match least <= limits::CAPACITY as f64 {
                true => format!("give it a `capacity` of {least} or more, or spawn fewer"),
                false => "spawn fewer, since no `capacity` is so large".into(),
            };
            let at = fields.get("capacity").map_or(declared.at, |node| node.at);
            warn(WarningKind::OverCapacity, at, message, hint);
        }
        for Fallback { at, need, .. } in fallbacks.iter().filter(|it| it.emitter == index) {
            let message = format!(
                "the emitter `{name}` runs on the CPU, because a GPU emitter cannot {need}"
            );
            let hint = "move that into a small emitter of its own, if this one needs the GPU";
            warn(WarningKind::CpuFallback, *at, message, hint.into());
        }
    }
    findings
}

//! What a file says that never shows in its particles: its parameters, targets and renderers.
//!
//! Each field is named here, so that one which a later release adds leaves the text as it is.

use std::collections::BTreeMap;

use framewright::effect::Effect;
use framewright::packet::{
    DrawInput, InputValue, ParticleFrame, ParticleRenderer, RendererKind, Surface,
};

/// Each emitter's renderers, by the emitter's place in its effect.
#[derive(Default)]
pub(super) struct Renderers(BTreeMap<usize, Vec<ParticleRenderer>>);

impl Renderers {
    /// A host learns an emitter's renderers from a frame in which it has particles.
    pub(super) fn learn_from(&mut self, frame: &ParticleFrame) {
        let groups = frame.groups().iter();
        self.0.extend(groups.map(|group| (group.emitter().1, group.renderers().to_vec())));
    }

    pub(super) fn describe(&self, name: &str, effect: &Effect) -> Vec<String> {
        let mut lines = vec![format!("{name}.ron")];
        lines.extend(effect.parameters().map(|(name, value)| format!("  user.{name} = {value:?}")));
        for (n, (emitter, target)) in effect.emitters().enumerate() {
            lines.push(format!("  {emitter} on {target:?}"));
            for renderer in self.0.get(&n).into_iter().flatten() {
                let ParticleRenderer { kind, order, layers, .. } = renderer;
                lines.push(format!("    order {order}, layers {layers:x}: {}", describe(kind)));
                lines.extend(describe_style(renderer).map(|it| format!("      {it}")));
            }
        }
        lines
    }
}

/// What the first release did not have, where it is not as in that release.
fn describe_style(renderer: &ParticleRenderer) -> impl Iterator<Item = String> {
    let (mut settings, kind) = (Vec::new(), &renderer.kind);
    if let RendererKind::Ribbon { closed, miter, smoothing, .. } = *kind {
        let shape = format!("closed {closed}, miter {miter}, smoothing {smoothing}");
        settings.extend((closed || miter || smoothing > 1).then_some(shape));
    }
    let is_mesh = matches!(kind, RendererKind::Mesh { .. });
    if let RendererKind::Sprite { surface, .. }
    | RendererKind::Ribbon { surface, .. }
    | RendererKind::Mesh { surface, .. } = kind
    {
        settings.extend(surface.mask.iter().map(|it| format!("mask {it}")));
        settings.extend((surface.lit != is_mesh).then(|| format!("lit {}", surface.lit)));
    }
    let inputs = renderer.inputs().filter(move |it| !(is_mesh && it.0 == DrawInput::Orientation));
    settings.into_iter().chain(inputs.map(|(input, value)| match value {
        InputValue::Constant(value) => format!("{input:?} = {value}"),
        _ => format!("{input:?} varies"),
    }))
}

fn describe(kind: &RendererKind) -> String {
    let shading = |Surface { blend, texture, soft, sort, .. }: &Surface| {
        format!("{blend:?} {texture:?} soft {soft} {sort:?}")
    };
    match kind {
        RendererKind::Sprite { surface, facing, stretch, flipbook, blend_frames, .. } => {
            format!("Sprite {facing:?} {stretch} {flipbook:?} {blend_frames}, {}", shading(surface))
        }
        RendererKind::Mesh { surface, mesh, material, facing, orientation, .. } => {
            format!("Mesh {mesh} {material:?} {facing:?} {orientation:?}, {}", shading(surface))
        }
        RendererKind::Ribbon { surface, facing, split, tile, .. } => {
            format!("Ribbon {facing:?} {split:?} {tile:?}, {}", shading(surface))
        }
        RendererKind::Light { radius, intensity, .. } => format!("Light {radius} {intensity}"),
        RendererKind::Component { name, limit, .. } => format!("Component {name} {limit}"),
        other => panic!("version 1 has no {other:?}"),
    }
}

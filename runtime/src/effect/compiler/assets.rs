//! Lists the assets that an effect asks for by name.

use crate::effect::compiled::AssetUse;
use crate::effect::compiled::definition::Emitter;
use crate::effect::document::{Fields, Locator, Place};
use crate::effect::modules::surface_of;
use crate::packet::{AssetKind, RendererKind, Surface};
use std::collections::HashMap;

/// Every name by which a renderer asks for an asset. A new field that names one is added here.
fn needed_by(emitter: &Emitter) -> Vec<(AssetKind, &str)> {
    fn of_surface(surface: &Surface) -> impl Iterator<Item = (AssetKind, &str)> {
        [&surface.texture, &surface.mask]
            .into_iter()
            .flatten()
            .map(|name| (AssetKind::Texture, &**name))
    }
    let mut needed = Vec::new();
    for renderer in &emitter.render_settings.renderers {
        match &renderer.kind {
            RendererKind::Sprite { surface, .. } | RendererKind::Ribbon { surface, .. } => {
                needed.extend(of_surface(surface));
            }
            RendererKind::Mesh { surface, mesh, material, .. } => {
                needed.push((AssetKind::Mesh, mesh));
                needed.extend(material.as_deref().map(|name| (AssetKind::Material, name)));
                needed.extend(of_surface(surface));
            }
            RendererKind::Component { name, .. } => needed.push((AssetKind::Component, name)),
            RendererKind::Light { .. } => {}
        }
    }
    needed
}

/// The assets of the emitter with this index and these fields, each once and in the order of the file.
pub(super) fn list(
    (index, emitter): (usize, &Emitter),
    fields: &Fields,
    locator: &mut Locator,
) -> Vec<AssetUse> {
    let mut offsets = HashMap::new();
    for list in ["renderers", "spawn", "update"].into_iter().filter_map(|name| fields.get(name)) {
        list.walk(&mut |node| {
            node.text().into_iter().for_each(|text| _ = offsets.entry(text).or_insert(node.at));
        });
    }
    let at = |name| offsets.get(name).copied().unwrap_or_default();
    let modules =
        ["spawn", "update"].into_iter().flat_map(|it| fields.list(it).unwrap_or_default());
    let needed = needed_by(emitter).into_iter().chain(modules.filter_map(surface_of));
    let mut needed: Vec<_> = needed.map(|(kind, name)| (at(name), kind, name)).collect();
    needed.sort_unstable();
    needed.dedup();
    let asset = |(at, kind, name): (usize, AssetKind, &str)| {
        let Place { line, column } = locator.place(at);
        AssetUse { kind, name: name.into(), emitter: index, line, column }
    };
    needed.into_iter().map(asset).collect()
}

//! Adds effects together with the textures that they ask for, which are the gallery's.

use std::collections::HashSet;

use anyhow::Result;
use framewright::World;
use framewright::effect::{AssetKind, Effect};
use framewright::particles::EffectId;
use framewright::scene::Texture;

use crate::effects::Placement;
use crate::gallery;
use crate::stage::Game;

pub(super) struct EffectLoader {
    placement: Placement,
    /// The names of the textures that the scene has been given.
    textures: HashSet<String>,
}

impl EffectLoader {
    pub(super) fn new(placement: Placement) -> Self {
        Self { placement, textures: HashSet::new() }
    }

    pub(super) fn add(&mut self, world: &mut World<Game>, file: &[u8]) -> Result<EffectId> {
        let effect = Effect::from_bytes(file)?;
        for asset in effect.assets() {
            if asset.kind == AssetKind::Texture && self.textures.insert(asset.name.clone()) {
                let png = gallery::file(&format!("{}.png", asset.name))?;
                let image = image::load_from_memory(png)?.into_rgba8();
                let texture = Texture::new(image.width(), image.height(), image.into_raw())?;
                let texture = world.scene.add_texture(texture)?;
                world.scene.name_texture(&asset.name, texture)?;
            }
        }
        self.placement.add(&effect, &mut world.effects)
    }
}

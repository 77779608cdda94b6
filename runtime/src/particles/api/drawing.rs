//! The host's calls on how an instance is drawn. They change nothing that is simulated or hashed, and
//! hold from the next packet on, even if the instance is paused or in flight.

use super::Effects;
use crate::particles::data::{DrawSettings, EffectError, InstanceId};
use glam::Vec4;

/// The largest colour that a particle's record can hold, so that the product of the two is finite.
const MOST_TINT: f32 = 65504.0;

impl Effects {
    /// Hides or shows all that an instance's renderers make, its lights and components too. A hidden
    /// instance is still simulated, and reports its events.
    pub fn set_visible(&mut self, id: InstanceId, visible: bool) -> Result<(), EffectError> {
        self.change_drawing(id, |it| it.is_visible = visible)
    }

    /// The same for one of its emitters, which goes on feeding the others.
    pub fn set_emitter_visible(
        &mut self,
        id: InstanceId,
        emitter: &str,
        visible: bool,
    ) -> Result<(), EffectError> {
        self.emitter_index(id, emitter)?;
        self.change_drawing(id, |it| {
            it.hidden_emitters.retain(|name| name != emitter);
            it.hidden_emitters.extend((!visible).then(|| emitter.into()));
        })
    }

    /// Multiplies the colour and the alpha of an instance's particles where they are drawn. Each part is
    /// linear, from 0 to 65,504, and starts as 1.
    pub fn set_tint(&mut self, id: InstanceId, tint: Vec4) -> Result<(), EffectError> {
        if !tint.to_array().iter().all(|part| (0.0..=MOST_TINT).contains(part)) {
            return Err(EffectError::OutOfRange("each part of a tint must be from 0 to 65,504"));
        }
        self.change_drawing(id, |it| it.tint = tint)
    }

    /// Sets an instance's layers, which start as all. A view shows one of its renderers if some layer
    /// is in the masks of all three.
    pub fn set_layers(&mut self, id: InstanceId, layers: u32) -> Result<(), EffectError> {
        self.change_drawing(id, |it| it.layers = layers)
    }

    /// What [`set_visible`](Self::set_visible) last set.
    pub fn is_visible(&self, id: InstanceId) -> Option<bool> {
        Some(self.drawing(id)?.is_visible)
    }

    /// An instance's [tint](Self::set_tint).
    pub fn tint(&self, id: InstanceId) -> Option<Vec4> {
        Some(self.drawing(id)?.tint)
    }

    /// An instance's [layers](Self::set_layers).
    pub fn layers(&self, id: InstanceId) -> Option<u32> {
        Some(self.drawing(id)?.layers)
    }

    fn drawing(&self, id: InstanceId) -> Option<&DrawSettings> {
        self.instances.contains(id).then(|| self.draw_overrides.get(id))
    }

    fn change_drawing(
        &mut self,
        id: InstanceId,
        change: impl FnOnce(&mut DrawSettings),
    ) -> Result<(), EffectError> {
        self.instances.get(id)?;
        self.draw_overrides.change(id, change);
        Ok(())
    }
}

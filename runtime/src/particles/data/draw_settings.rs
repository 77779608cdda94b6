//! What the host has set for drawing an instance. Only packets read it, so it is never in flight.

use super::InstanceId;
use foldhash::fast::FixedState;
use glam::Vec4;
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DrawSettings {
    pub(crate) is_visible: bool,
    pub(crate) tint: Vec4,
    pub(crate) layers: u32,
    /// They go by name, since a reload may reorder the emitters.
    pub(crate) hidden_emitters: Vec<String>,
}

static DEFAULT: DrawSettings = DrawSettings {
    is_visible: true,
    tint: Vec4::ONE,
    layers: u32::MAX,
    hidden_emitters: Vec::new(),
};

impl DrawSettings {
    #[inline]
    pub(crate) fn shows(&self, emitter: &str) -> bool {
        self.is_visible && self.hidden_emitters.iter().all(|it| it != emitter)
    }
}

/// The settings of those instances whose settings are not the default.
#[derive(Default)]
pub(crate) struct DrawOverrides(HashMap<InstanceId, DrawSettings, FixedState>);

impl DrawOverrides {
    #[inline]
    pub(crate) fn get(&self, id: InstanceId) -> &DrawSettings {
        if self.is_empty() { &DEFAULT } else { self.0.get(&id).unwrap_or(&DEFAULT) }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn change(&mut self, id: InstanceId, change: impl FnOnce(&mut DrawSettings)) {
        let settings = self.0.entry(id).or_insert_with(|| DEFAULT.clone());
        change(settings);
        if *settings == DEFAULT {
            self.0.remove(&id);
        }
    }

    pub(crate) fn remove(&mut self, id: InstanceId) {
        if !self.is_empty() {
            self.0.remove(&id);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    #[cfg(any(test, feature = "validate"))]
    pub(crate) fn instances(&self) -> impl Iterator<Item = InstanceId> {
        self.0.keys().copied()
    }
}

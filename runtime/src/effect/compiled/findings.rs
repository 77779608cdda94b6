//! What the compiler finds out about an effect for its author and its host: the assets that it needs,
//! and the mistakes that do not stop it from running.

use crate::effect::document::{Place, offer_names};
use crate::packet::AssetKind;
use std::fmt;

/// An asset that an emitter asks for by name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AssetUse {
    /// What the name must stand for.
    pub kind: AssetKind,
    /// The name.
    pub name: String,
    /// The emitter's place in its effect.
    pub emitter: usize,
    /// The line on which the emitter first has the name, counted from 1.
    pub line: usize,
    /// Its column in characters, counted from 1.
    pub column: usize,
}

impl AssetUse {
    /// A warning that offers the nearest of the `known` names, unless the asset has one of them.
    pub fn check<'a>(&self, known: impl IntoIterator<Item = &'a str>) -> Option<Warning> {
        let Self { kind, ref name, emitter, line, column } = *self;
        let mut known = Vec::from_iter(known);
        if known.contains(&&**name) {
            return None;
        }
        // The hint must not depend on the order of a hash map.
        known.sort_unstable();
        known.dedup();
        let hint = offer_names(name, &known).unwrap_or_else(|| format!("give a {kind} this name"));
        let message = format!("unknown {kind} `{name:.64}`");
        Some(Warning { kind: WarningKind::UnknownAsset, emitter, line, column, message, hint })
    }
}

/// A likely mistake in an effect that runs all the same. It prints as `line:column: message; hint`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The kind of mistake.
    pub kind: WarningKind,
    /// The emitter's place in its effect.
    pub emitter: usize,
    /// The line, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
    /// What is wrong, in words for the effect's author.
    pub message: String,
    /// What to try.
    pub hint: String,
}

/// The sort of a [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// No asset has a name that the effect asks for.
    UnknownAsset,
    /// With the default parameters, an emitter is sure to have more births than it has room for.
    OverCapacity,
    /// A running emitter has dropped births for want of room.
    DroppedBirths,
    /// An emitter that was to run on the GPU runs on the CPU.
    CpuFallback,
}

impl Warning {
    pub(crate) fn new(
        kind: WarningKind,
        (emitter, Place { line, column }): (usize, Place),
        message: String,
        hint: impl Into<String>,
    ) -> Self {
        Self { kind, emitter, line, column, message, hint: hint.into() }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}; {}", self.line, self.column, self.message, self.hint)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub(crate) assets: Vec<AssetUse>,
    pub(crate) warnings: Vec<Warning>,
    /// Where each emitter starts, for the warnings that come when it runs.
    pub(crate) emitter_places: Vec<Place>,
}

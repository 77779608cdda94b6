//! Effects: the file format, and its compiler. [`crate::particles`] runs what this module makes.
//!
//! ```
//! use framewright::effect::{Effect, Input, Module, Stacks};
//!
//! let from_text = Effect::from_ron(
//!     r#"Effect(version: 1, emitters: [
//!         Emitter(name: "drops", spawn: [Rate(50), Lifetime(Range(1, 2))], update: [Gravity]),
//!     ])"#,
//! )?;
//!
//! let drops = Stacks::emitter("drops")
//!     .spawn(Module::new("Rate").with("per_second", 50))
//!     .spawn(Module::new("Lifetime").with("seconds", Input::range(1, 2)))
//!     .update(Module::new("Gravity"));
//! let from_code = Effect::builder().emitter(drops).build()?;
//! assert!(from_text.emitters().eq(from_code.emitters()));
//! # Ok::<(), framewright::effect::LoadError>(())
//! ```

mod builder;
mod compile;
pub(crate) mod definition;
mod dependencies;
mod emitters;
mod error;
mod expression;
mod fields;
mod formulas;
mod functions;
pub(crate) mod fx;
mod graph;
mod inputs;
pub(crate) mod ir;
mod library;
pub(crate) mod longest_life;
mod modules;
mod particle;
pub(crate) mod prediction;
mod renderers;
mod schedule;
mod scope;
mod spaces;
mod syntax;
mod term;
#[cfg(test)]
mod tests;
mod text;
mod value;
pub(crate) mod wgsl;

pub use builder::{EffectBuilder, Input, Module, Stacks};
pub(crate) use error::describe_unknown;
pub use error::{LoadError, LoadErrorKind};
pub use value::{Type, Value};

use definition::Definition;
use std::path::Path;
use std::sync::Arc;

/// What keeps the time and memory of compiling small, whatever the file.
mod limits {
    pub(super) const FILE_BYTES: usize = 4 << 20;
    pub(super) const NESTING: usize = 64;
    pub(super) const EMITTERS: usize = 64;
    pub(super) const EXPRESSION_NODES: usize = 4096;
    pub(super) const VALUES: usize = 1 << 18;
    pub(super) const ENTRIES: usize = 256;
    pub(super) const NAME: usize = 256;
    pub(super) const WORK: usize = 1 << 21;
    pub(super) const ROW_WORDS: usize = 1 << 14;
    pub(super) const CAPACITY: i64 = 1 << 24;
    pub(super) const INSTANCE_GIB: usize = 2;
    pub(super) const WARM_UP: f32 = 600.0;
    pub(super) const WARM_UP_STEPS: usize = 36_000;
}

/// A compiled effect. It never changes, and clones share it.
#[derive(Clone)]
pub struct Effect {
    pub(crate) definition: Arc<Definition>,
    text: Arc<str>,
}

impl Effect {
    /// Reads and compiles an effect file, in UTF-8 or UTF-16.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let effect = text::read(path).and_then(|bytes| Self::from_bytes(&bytes));
        effect.map_err(|error| LoadError { file: Some(path.into()), ..error })
    }

    /// Compiles the contents of an effect file, in UTF-8 or UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        Self::from_ron(&text::decode(bytes)?)
    }

    /// Compiles the text of an effect file.
    pub fn from_ron(text: &str) -> Result<Self, LoadError> {
        text::check_size(text.len())?;
        Self::compile(text.trim_start_matches('\u{feff}').into(), None)
    }

    /// Starts an effect in code.
    pub fn builder() -> EffectBuilder {
        EffectBuilder::new()
    }

    /// This effect with its emitters moved to `target`. Those that need the host stay on the CPU,
    /// with the emitters that feed them.
    pub fn with_target(&self, target: Target) -> Result<Self, LoadError> {
        Self::compile(self.text.clone(), Some(target))
    }

    fn compile(text: Arc<str>, target: Option<Target>) -> Result<Self, LoadError> {
        let compiled = syntax::parse(&text).and_then(|root| compile::compile(&root, target));
        Ok(Self { definition: compiled.map_err(|fault| fault.locate(&text))?.into(), text })
    }

    /// The name and default of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, Value)> {
        self.definition.parameters.iter().map(|parameter| (&*parameter.name, parameter.default))
    }

    /// The name and target of each emitter, in the order of the file.
    pub fn emitters(&self) -> impl Iterator<Item = (&str, Target)> {
        self.definition.emitters.iter().map(|emitter| (&*emitter.name, emitter.target))
    }
}

impl std::fmt::Debug for Effect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Effect")?;
        f.debug_map().entries(self.emitters()).finish()
    }
}

/// Where an emitter is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// On the scheduler's threads.
    Cpu,
    /// In compute shaders. Its particles never enter the state hash.
    Gpu,
}

/// Something that happens to a particle, which can spawn others or be reported to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ParticleEventKind {
    /// It was spawned.
    Birth,
    /// It hit something, harder than the collision module's `min_speed`.
    Collision,
    /// It reached its lifetime, or a module killed it.
    Death,
}

/// Limits on the running instances of one effect. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// Instances further than this from every viewer are culled.
    pub distance: Option<f32>,
    /// At most this many instances run.
    pub instances: Option<u32>,
    /// Which of them run, among those of equal priority.
    pub keep: Significance,
    /// What happens to the rest.
    pub cull: Cull,
    /// Whether a culled instance runs again when it is back within the limits.
    pub resume: bool,
}

impl Budget {
    pub(crate) fn is_limited(&self) -> bool {
        self.distance.is_some() || self.instances.is_some()
    }

    /// Sets [`distance`](Self::distance).
    #[must_use]
    pub fn distance(self, distance: f32) -> Self {
        Self { distance: Some(distance), ..self }
    }

    /// Sets [`instances`](Self::instances) and [`keep`](Self::keep).
    #[must_use]
    pub fn instances(self, instances: u32, keep: Significance) -> Self {
        Self { instances: Some(instances), keep, ..self }
    }

    /// Sets [`cull`](Self::cull) and [`resume`](Self::resume).
    #[must_use]
    pub fn cull(self, cull: Cull, resume: bool) -> Self {
        Self { cull, resume, ..self }
    }
}

/// Which instances a [`Budget`] keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Significance {
    /// Those nearest to a viewer.
    #[default]
    Nearest,
    /// Those that the host started last.
    Newest,
}

/// What a [`Budget`] does to the instances that it does not keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cull {
    /// They stop spawning, and their particles live on.
    #[default]
    Deactivate,
    /// Their particles vanish.
    Kill,
    /// They stand still, and are still drawn.
    Pause,
}

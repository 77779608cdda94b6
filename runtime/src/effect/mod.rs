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

// Each folder imports only from those after it in this list:
//
//   compiler/    the effect, its system stage, its emitters and their renderers
//   modules/     the built-in modules
//   expression/  expressions, inputs, and what names mean in them
//   compiled/    what the compiler makes and the simulation runs
//   ir/          the intermediate form, and its translation to WGSL
//   document/    the syntax tree, its parser and printer, errors and limits
mod builder;
mod compiled;
mod compiler;
mod document;
mod expression;
#[cfg(test)]
mod grammar_tests;
pub(crate) mod ir;
mod modules;
mod shipped;
#[cfg(test)]
mod tests;

pub use crate::packet::names::AssetKind;
pub use builder::{EffectBuilder, Input, Module, Stacks};
pub use compiled::{
    AssetUse, Budget, Cull, ParticleEventKind, Significance, Target, Type, Value, Warning,
    WarningKind,
};
/// For the viewer, whose hints must match the compiler's. It may change in any release.
#[doc(hidden)]
pub use document::nearest_name;
pub use document::{LoadError, LoadErrorKind};
/// For the viewer. It may change in any release.
#[doc(hidden)]
pub use shipped::SHIPPED_FILES;

pub(crate) use compiled::{definition, fx, longest_life, prediction};
pub(crate) use document::describe_unknown;
pub(crate) use ir::wgsl;

use definition::Definition;
use document::{AstNode, encoding};
use framewright_jobs::with_default_float_mode;
use std::path::Path;
use std::sync::Arc;

/// A compiled effect. It never changes, and clones share it.
#[derive(Clone)]
pub struct Effect {
    pub(crate) definition: Arc<Definition>,
    /// The effect as a file, kept so that [`with_target`](Self::with_target) can compile it again.
    text: Arc<str>,
}

impl Effect {
    /// Reads and compiles an effect file, in UTF-8 or UTF-16.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let effect = encoding::read(path).and_then(|bytes| Self::from_bytes(&bytes));
        effect.map_err(|error| LoadError { file: Some(path.into()), ..error })
    }

    /// Compiles the contents of an effect file, in UTF-8 or UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        Self::from_ron(&encoding::decode(bytes)?)
    }

    /// Compiles the text of an effect file.
    pub fn from_ron(text: &str) -> Result<Self, LoadError> {
        encoding::check_size(text.len())?;
        Self::from_text(text.trim_start_matches('\u{feff}').into(), None)
    }

    /// Like [`load`](Self::load), but it goes on after an error, and gives up to 20 in the order of the
    /// file. An error in the syntax of the RON itself comes alone.
    pub fn check_file(path: impl AsRef<Path>) -> Result<Self, Vec<LoadError>> {
        let path = path.as_ref();
        let bytes = encoding::read(path).map_err(|error| vec![error]);
        let in_file = |error| LoadError { file: Some(path.into()), ..error };
        let effect = bytes.and_then(|bytes| Self::check_bytes(&bytes));
        effect.map_err(|errors| errors.into_iter().map(in_file).collect())
    }

    /// The same for the contents of a file.
    pub fn check_bytes(bytes: &[u8]) -> Result<Self, Vec<LoadError>> {
        let text = encoding::decode(bytes).map_err(|error| vec![error])?;
        encoding::check_size(text.len()).map_err(|error| vec![error])?;
        let text = text.trim_start_matches('\u{feff}');
        with_default_float_mode(|| {
            let tree = document::parse(text).map_err(|error| vec![error.locate(text)])?;
            match compiler::compile(&tree, text, None) {
                Ok(definition) => Ok(Self { definition: definition.into(), text: text.into() }),
                Err(first) => Err(compiler::all_errors(tree, text, first)),
            }
        })
    }

    /// Starts an effect in code.
    pub fn builder() -> EffectBuilder {
        EffectBuilder::new()
    }

    /// This effect with its emitters moved to `target`. Those that need the host stay on the CPU,
    /// with the emitters that feed them, and its [`warnings`](Self::warnings) say why.
    pub fn with_target(&self, target: Target) -> Result<Self, LoadError> {
        Self::from_text(self.text.clone(), Some(target))
    }

    fn from_text(text: Arc<str>, target: Option<Target>) -> Result<Self, LoadError> {
        let tree = with_default_float_mode(|| document::parse(&text));
        let tree = tree.map_err(|error| error.locate(&text))?;
        Self::from_tree(&tree, text, target)
    }

    /// Compiles `tree`, whose offsets are those of `text`.
    fn from_tree(
        tree: &AstNode,
        text: Arc<str>,
        target: Option<Target>,
    ) -> Result<Self, LoadError> {
        let definition = with_default_float_mode(|| compiler::compile(tree, &text, target));
        let definition = definition.map_err(|error| compiler::explain(error, tree, &text))?;
        Ok(Self { definition: definition.into(), text })
    }

    /// The seconds that an instance simulates before its first frame. They count toward its age, so
    /// [seek](crate::particles::Effects::seek) to this plus a time to see what that much playing shows.
    pub fn warm_up(&self) -> f32 {
        self.definition.warm_up
    }

    /// The name and default of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, Value)> {
        self.definition.parameters.iter().map(|parameter| (&*parameter.name, parameter.default))
    }

    /// The name and target of each emitter, in the order of the file.
    pub fn emitters(&self) -> impl Iterator<Item = (&str, Target)> {
        self.definition.emitters.iter().map(|emitter| (&*emitter.name, emitter.target))
    }

    /// The assets that it asks for by name, in the order of the file. An emitter lists each once.
    pub fn assets(&self) -> &[AssetUse] {
        &self.definition.findings.assets
    }

    /// The likely mistakes that compiling has found, by emitter.
    /// [`Effects::warnings`](crate::particles::Effects::warnings) adds those that show when it runs.
    pub fn warnings(&self) -> &[Warning] {
        &self.definition.findings.warnings
    }
}

impl std::fmt::Debug for Effect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Effect")?;
        f.debug_map().entries(self.emitters()).finish()
    }
}

//! Plays effect files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use framewright::effect::{AssetKind, Effect, Target, Value, Warning, WarningKind};
use framewright::math::Transform;
use framewright::particles::{EffectId, Effects, GpuEmitters, InstanceDesc, InstanceId, Status};
use framewright::scene::Scene;

use crate::art::Art;
use crate::diagnostics::{self, Diagnostic, Errors};
use crate::parameters::Setting;
use crate::watch::Watch;

/// Where emitters simulate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    /// If set, every emitter gets this target, whatever its file says.
    pub(crate) target: Option<Target>,
    /// Without a GPU, the CPU simulates the emitters that target it.
    pub(crate) has_gpu: bool,
}

impl Placement {
    pub(crate) fn add(self, effect: &Effect, effects: &mut Effects) -> Result<EffectId> {
        effects.set_gpu_emitters(if self.has_gpu {
            GpuEmitters::OnGpu
        } else {
            GpuEmitters::OnCpu
        });
        Ok(effects.add(&moved(effect, self.target)?)?)
    }
}

fn moved(effect: &Effect, target: Option<Target>) -> Result<Effect> {
    Ok(target.map_or_else(|| Ok(effect.clone()), |target| effect.with_target(target))?)
}

pub(crate) fn is_effect(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
}

fn load(path: &Path, watch: &Watch) -> Result<Effect, Errors> {
    watch.add(path);
    Effect::check_file(path).map_err(|errors| Errors::of_effect(&errors, path))
}

/// A file that is being played, as one instance.
pub(crate) struct EffectFile {
    pub(crate) path: PathBuf,
    watch: Watch,
    /// The last version that compiled, with the targets that the file gives.
    pub(crate) effect: Effect,
    /// If set, it replaces those targets.
    pub(crate) target: Option<Target>,
    pub(crate) id: EffectId,
    pub(crate) instance: InstanceId,
    pub(crate) transform: Transform,
    /// The parameters that the user has changed. The others follow the file's defaults.
    pub(crate) overrides: BTreeMap<String, Value>,
    /// What is wrong with the file as it was last saved.
    pub(crate) errors: Errors,
    /// The warnings that follow from the file and its art. They have been printed.
    warnings: Vec<Diagnostic>,
    /// The latest warning for each emitter that has dropped births.
    dropped_births: BTreeMap<usize, Diagnostic>,
}

impl EffectFile {
    /// Starts an instance at the origin.
    pub(crate) fn play(
        path: &Path,
        settings: &[Setting],
        effects: &mut Effects,
        placement: Placement,
    ) -> Result<Self> {
        let watch = Watch::default();
        let effect = load(path, &watch)?;
        let start = || {
            let overrides = settings.iter().filter_map(|it| it.for_effect(&effect).transpose());
            let overrides = overrides.collect::<Result<_>>()?;
            let id = placement.add(&effect, effects)?;
            let file = Self {
                path: path.into(),
                watch,
                effect,
                target: placement.target,
                id,
                instance: effects.spawn(id, InstanceDesc::default())?,
                transform: Transform::IDENTITY,
                overrides,
                errors: Errors::default(),
                warnings: Vec::new(),
                dropped_births: BTreeMap::new(),
            };
            file.set_parameters(effects, file.instance)?;
            anyhow::Ok(file)
        };
        start().with_context(|| path.display().to_string())
    }

    /// Starts the same instance on the CPU, among other effects. With a `time`, it seeks to that.
    pub(crate) fn start_copy(&self, effects: &mut Effects, time: Option<f32>) -> Result<EffectId> {
        let id = Placement::default().add(&self.effect, effects)?;
        let instance = effects.spawn(id, InstanceDesc::at(self.transform))?;
        self.set_parameters(effects, instance)?;
        time.map_or(Ok(()), |time| self.seek(effects, instance, time))?;
        Ok(id)
    }

    /// Has an instance show what it would after playing for `time`, which comes after its warm-up.
    pub(crate) fn seek(
        &self,
        effects: &mut Effects,
        instance: InstanceId,
        time: f32,
    ) -> Result<()> {
        let sought = effects.seek(instance, self.effect.warm_up() + time);
        sought.with_context(|| self.path.display().to_string())
    }

    /// The names of the height fields that it asks for.
    pub(crate) fn height_fields(&self) -> impl Iterator<Item = &str> {
        let fields = self.effect.assets().iter().filter(|it| it.kind == AssetKind::HeightField);
        fields.map(|it| &*it.name)
    }

    /// Gives an instance the user's values, and the file's defaults for the rest.
    pub(crate) fn set_parameters(&self, effects: &mut Effects, instance: InstanceId) -> Result<()> {
        for (name, default) in self.effect.parameters() {
            let value = self.overrides.get(name).copied().unwrap_or(default);
            effects.set_parameter(instance, name, value)?;
        }
        Ok(())
    }

    /// Returns whether the effect has been replaced. A broken file leaves the old one running.
    pub(crate) fn reload_if_saved(&mut self, effects: &mut Effects) -> bool {
        if !self.watch.has_changed() {
            return false;
        }
        self.watch = Watch::default();
        let loaded = load(&self.path, &self.watch);
        let outcome = loaded.and_then(|it| Ok(self.replace(it, self.target, effects)?));
        self.errors = outcome.err().unwrap_or_default();
        self.errors.print();
        if self.errors.0.is_empty() {
            eprintln!("reloaded {}", self.path.display());
        }
        self.errors.0.is_empty()
    }

    pub(crate) fn replace(
        &mut self,
        effect: Effect,
        target: Option<Target>,
        effects: &mut Effects,
    ) -> Result<()> {
        let mut reload = || anyhow::Ok(effects.reload(self.id, &moved(&effect, target)?)?);
        reload().with_context(|| self.path.display().to_string())?;
        let still_fits = |name: &String, value: &mut Value| {
            effect.parameters().any(|it| it.0 == name && it.1.ty() == value.ty())
        };
        self.overrides.retain(still_fits);
        self.dropped_births.clear();
        (self.effect, self.target) = (effect, target);
        self.set_parameters(effects, self.instance)
    }

    pub(crate) fn is_complete(&self, effects: &Effects) -> bool {
        effects.status(self.instance) == Some(Status::Complete)
    }

    /// Loads the art that the effect now asks for, and prints the warnings that are new.
    pub(crate) fn review(&mut self, art: &mut Art, scene: &mut Scene, effects: &Effects) {
        let mut warnings = Vec::new();
        for asset in self.effect.assets() {
            art.request(asset, &self.path, scene);
            warnings.extend(art.warning(asset, &self.path));
        }
        let own = effects.warnings(self.id).into_iter().flatten();
        let own = own.filter(|it| it.kind != WarningKind::DroppedBirths);
        warnings.extend(own.map(|it| Diagnostic::of_warning(&it, &self.path)));
        let new = warnings.iter().filter(|it| !self.warnings.contains(it));
        new.cloned().for_each(diagnostics::warn);
        self.warnings = warnings;
    }

    /// Keeps those of the warnings that are about dropped births, unless the compiler has foreseen them.
    /// A restart resets the effect's own counts, and so does the end of a GPU emitter.
    pub(crate) fn note_dropped_births(&mut self, warnings: &[Warning]) {
        let of_kind = |kind| warnings.iter().filter(move |it| it.kind == kind);
        let is_news = |it: &&Warning| {
            of_kind(WarningKind::OverCapacity).all(|known| known.emitter != it.emitter)
        };
        for warning in of_kind(WarningKind::DroppedBirths).filter(is_news) {
            let noted = Diagnostic::of_warning(warning, &self.path);
            self.dropped_births.insert(warning.emitter, noted);
        }
    }

    /// For when the user has changed what led to them.
    pub(crate) fn forget_dropped_births(&mut self) {
        self.dropped_births.clear();
    }

    pub(crate) fn dropped_births(&self) -> impl Iterator<Item = &Diagnostic> {
        self.dropped_births.values()
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.warnings.iter().chain(self.dropped_births())
    }
}

//! What an effect's author needs to know while it runs: figures for each emitter, and warnings.

use super::Effects;
use crate::effect::{AssetKind, Target, Warning, WarningKind};
use crate::particles::data::{EffectError, EffectId};
use crate::scene::Scene;
use std::time::Duration;

/// One emitter, over all the instances of its effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EmitterStats<'a> {
    /// Its name.
    pub name: &'a str,
    /// Where it runs. With [`GpuEmitters::OnCpu`](crate::particles::GpuEmitters::OnCpu) that is the
    /// CPU, whatever its file says.
    pub target: Target,
    /// The most particles that one instance can have.
    pub capacity: u32,
    /// Its live particles.
    pub particles: usize,
    /// The births that it has refused for want of capacity, since each instance last started.
    pub dropped: u64,
    /// What simulating it took on the CPU in the last frame, summed over the batches. It is zero unless
    /// [emitters are timed](Effects::set_emitter_timing). For a GPU emitter it is the time to plan
    /// its births.
    pub cpu_time: Duration,
}

impl Effects {
    /// Sets whether [`emitter_stats`](Self::emitter_stats) has times. It is off by default, and then no
    /// clock is read.
    pub fn set_emitter_timing(&mut self, is_on: bool) {
        self.jobs.times_emitters = is_on;
    }

    /// The figures of each of an effect's emitters, in the order of its file. Those of a GPU emitter are
    /// as [reported](Self::set_gpu_reports) for the running instances. It is refused while any
    /// instance is in flight.
    pub fn emitter_stats(&self, effect: EffectId) -> Result<Vec<EmitterStats<'_>>, EffectError> {
        let plan = self.registry.plan(effect)?;
        let emitters = plan.definition.emitters.iter().enumerate();
        let mut all = Vec::from_iter(emitters.map(|(index, emitter)| EmitterStats {
            name: &emitter.name,
            target: if plan.gpu.runs_on_gpu(index) { Target::Gpu } else { Target::Cpu },
            capacity: emitter.capacity,
            particles: 0,
            dropped: 0,
            cpu_time: Duration::ZERO,
        }));
        for slot in self.batches.of_effect(effect).iter().map(|&index| &self.batches[index]) {
            let batch = slot.batch.as_ref().ok_or(EffectError::InFlight)?;
            // A batch whose instances are all complete is not simulated, and so keeps old times.
            if batch.instances.iter().any(|it| !it.is_at_rest()) {
                all.iter_mut()
                    .zip(batch.emitter_times())
                    .for_each(|(it, time)| it.cpu_time += *time);
            }
            for (row, id) in (0..slot.summaries.len()).filter_map(|n| Some((n, slot.instance(n)?)))
            {
                for (index, stats) in all.iter_mut().enumerate() {
                    let (particles, dropped) = if stats.target == Target::Gpu {
                        let report = self.gpu_reports(Some(id)).find(|it| it.emitter == index);
                        report.map_or((0, 0), |it| (it.particles as usize, it.dropped.into()))
                    } else {
                        let particles = batch.particles(row, index);
                        (particles.len(), particles.dropped())
                    };
                    stats.particles += particles;
                    stats.dropped = stats.dropped.saturating_add(dropped);
                }
            }
        }
        Ok(all)
    }

    /// A warning for each texture, mesh, material and height field that an effect
    /// [asks for](crate::effect::Effect::assets) by a name which neither `scene` nor these effects have.
    pub fn asset_warnings(
        &self,
        effect: EffectId,
        scene: &Scene,
    ) -> Result<Vec<Warning>, EffectError> {
        let assets = self.registry.definition(effect)?.findings.assets.iter();
        // Only the host knows which components it can make.
        let assets = assets.filter(|asset| asset.kind != AssetKind::Component);
        let known = |kind| scene.asset_names(kind).chain(self.surfaces.given_names(kind));
        Ok(assets.filter_map(|asset| asset.check(known(asset.kind))).collect())
    }

    /// An effect's [own warnings](crate::effect::Effect::warnings), and then one for each GPU emitter
    /// that these settings run on the CPU, and for each emitter that has
    /// [dropped births](EmitterStats::dropped). It is refused while any instance is in flight.
    pub fn warnings(&self, effect: EffectId) -> Result<Vec<Warning>, EffectError> {
        let definition = self.registry.definition(effect)?;
        let mut warnings = definition.findings.warnings.clone();
        for (index, stats) in self.emitter_stats(effect)?.into_iter().enumerate() {
            let EmitterStats { name, target, capacity, dropped, .. } = stats;
            let place = (index, definition.findings.emitter_places[index]);
            if target != definition.emitters[index].target {
                let message = format!(
                    "the emitter `{name}` runs on the CPU, because the host simulates nothing on the GPU"
                );
                let hint = "play it with a Vulkan renderer, and with GPU emitters on the GPU";
                warnings.push(Warning::new(WarningKind::CpuFallback, place, message, hint));
            }
            if dropped > 0 {
                let births = if dropped == 1 { "birth" } else { "births" };
                let message = format!(
                    "the emitter `{name}` has dropped {dropped} {births}: it has room for {capacity} particles"
                );
                let hint = "raise its `capacity`, spawn fewer, or shorten their lives";
                warnings.push(Warning::new(WarningKind::DroppedBirths, place, message, hint));
            }
        }
        Ok(warnings)
    }
}

//! The bytecode of all of an effect's programs, and the generated kernels that stand in for it.

use crate::effect::definition::{Definition, Emitter, LONG_STEP};
use crate::effect::ir::{Id, Input, Program};
use crate::effect::{Effect, ParticleEventKind};
use crate::particles::vm::{self, Bytecode, FastPath, KernelFn, Kernels};
use std::collections::HashMap;

/// One emitter's programs.
pub(crate) struct EmitterCode {
    /// It stores every column, derived or not.
    pub(crate) birth: Bytecode,
    /// It stores no derived column. If the size is one, that is its output.
    update: UpdateCode,
    short_update: Option<UpdateCode>,
    /// It computes the derived columns.
    pub(crate) derive: Bytecode,
    /// The columns that `derive` reads.
    pub(crate) derived_from: Vec<usize>,
}

/// One update program.
pub(crate) struct UpdateCode {
    /// Its one output is the size, if that is derived.
    pub(crate) whole: Bytecode,
    pub(crate) fast: Option<FastPath>,
}

impl EmitterCode {
    pub(super) fn new(emitter: &Emitter) -> Self {
        let of_particle =
            |input| if let Input::Particle(column) = input { Some(column) } else { None };
        // The second flag serves only collision events.
        let flags = 1 + usize::from(emitter.recorded.contains(&ParticleEventKind::Collision));
        let trimmed = |mut program: Program| {
            program.flags.truncate(flags);
            program.pruned()
        };
        let bytecode = |program: Program| Bytecode::of_particles(&trimmed(program));
        let update = |program: &Program| {
            let (stores, derived): (_, Vec<(usize, Id)>) =
                program.stores.iter().partition(|store| store.0 < emitter.stored_columns());
            let size = derived.iter().filter(|it| Some(it.0) == emitter.words("size")[0].column());
            let outputs = size.map(|store| store.1).collect();
            let program = trimmed(Program { stores, outputs, ..program.clone() });
            let whole = Bytecode::of_particles(&program).for_update();
            UpdateCode { fast: FastPath::new(&program, &whole), whole }
        };
        Self {
            birth: bytecode(emitter.birth.clone()),
            update: update(&emitter.update),
            short_update: emitter.short_update.as_ref().map(update),
            derive: bytecode(emitter.derive.clone()),
            derived_from: emitter.derive.inputs().filter_map(of_particle).collect(),
        }
    }

    /// The cheapest update program for instances whose steps have these bits.
    #[inline]
    pub(crate) fn update_for(&self, steps: &[u32]) -> &UpdateCode {
        let is_short = |&step: &u32| f32::from_bits(step) <= LONG_STEP;
        self.short_update.as_ref().filter(|_| steps.iter().all(is_short)).unwrap_or(&self.update)
    }

    pub(super) fn updates(&self) -> impl Iterator<Item = &UpdateCode> {
        [&self.update].into_iter().chain(&self.short_update)
    }

    /// The programs that can have kernels.
    pub(super) fn all(&self) -> impl Iterator<Item = &Bytecode> {
        [&self.birth, &self.derive].into_iter().chain(self.updates().map(|update| &update.whole))
    }

    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = &mut Bytecode> {
        let updates = [&mut self.update].into_iter().chain(&mut self.short_update);
        [&mut self.birth, &mut self.derive]
            .into_iter()
            .chain(updates.map(|update| &mut update.whole))
    }
}

pub(super) fn instance_bytecode(effect: &Definition) -> Bytecode {
    let of_instance = |input| if let Input::Instance(column) = input { Some(column) } else { None };
    Bytecode::new(&effect.instance, of_instance)
}

/// Writes the programs of some effects as Rust, for a build script to save. The text is an expression
/// of the type [`Kernels`], in safe code.
///
/// ```no_run
/// // In build.rs, with `framewright` among the build dependencies:
/// use framewright::{effect::Effect, particles::generate_kernels};
///
/// println!("cargo::rerun-if-changed=effects");
/// let effects = [Effect::load("effects/fire.ron")?, Effect::load("effects/smoke.ron")?];
/// std::fs::write(std::env::var("OUT_DIR")? + "/kernels.rs", generate_kernels(&effects))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The program then calls `effects.add_kernels(include!(concat!(env!("OUT_DIR"), "/kernels.rs")))`.
pub fn generate_kernels<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> String {
    let effects: Vec<_> = effects.into_iter().map(|effect| &effect.definition).collect();
    let instances: Vec<_> = effects.iter().map(|effect| instance_bytecode(effect)).collect();
    let emitters = effects.iter().flat_map(|effect| &effect.emitters);
    let emitters: Vec<_> = emitters.map(EmitterCode::new).collect();
    vm::kernels(instances.iter().chain(emitters.iter().flat_map(EmitterCode::all)))
}

/// The kernels that the host has added, by their hashes.
#[derive(Default)]
pub(crate) struct KernelSet(HashMap<u64, KernelFn>);

impl KernelSet {
    pub(crate) fn add(&mut self, kernels: Kernels) {
        self.0.extend(kernels.0.iter().map(|kernel| (kernel.hash, kernel.run)));
    }

    /// Gives `bytecode` its kernel, if there is one.
    pub(super) fn bind(&self, bytecode: &mut Bytecode) {
        if !self.0.is_empty() {
            bytecode.kernel = self.0.get(&vm::kernel_hash(bytecode)).copied();
        }
    }
}

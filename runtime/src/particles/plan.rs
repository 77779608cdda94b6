//! An effect made ready for the CPU, and the working memory in which its tapes run.

use super::channels::Binding;
use super::gpu::{GpuPlan, Settings};
use super::grid::{Grid, LANES, Lanes};
use super::machine::RUN;
use super::render;
use super::tape::Tape;
use crate::effect::definition::{Definition, Emitter, Word};
use crate::effect::ir::{Input, Program};
use crate::effect::{Effect, ParticleEventKind};
use parking_lot::Mutex;
use std::sync::Arc;

pub(super) struct Plan {
    pub(super) definition: Arc<Definition>,
    pub(super) instance: Tape,
    pub(super) emitters: Vec<EmitterPlan>,
    pub(super) gpu: GpuPlan,
    /// For each of the effect's tables that is a channel, where its data is.
    pub(super) channels: Vec<Option<Binding>>,
}

pub(super) struct EmitterPlan {
    pub(super) birth: Tape,
    pub(super) update: Tape,
    pub(super) size: Word,
    pub(super) record: render::Layout,
}

impl Plan {
    pub(super) fn new(effect: &Effect, channels: Vec<Option<Binding>>, gpu: Settings) -> Self {
        let definition = effect.definition.clone();
        let of_instance =
            |input| if let Input::Instance(column) = input { Some(column) } else { None };
        let of_particle =
            |input| if let Input::Particle(column) = input { Some(column) } else { None };
        let tape = |emitter: &Emitter, program: &Program| {
            let mut tape = Tape::new(program, of_particle);
            // The second flag serves only collision events.
            tape.flags.truncate(
                1 + usize::from(emitter.recorded.contains(&ParticleEventKind::Collision)),
            );
            tape
        };
        let emitter = |emitter: &Emitter| EmitterPlan {
            birth: tape(emitter, &emitter.birth),
            update: tape(emitter, &emitter.update),
            size: emitter.words("size")[0],
            record: render::layout(emitter),
        };
        Self {
            instance: Tape::new(&definition.instance, of_instance),
            emitters: definition.emitters.iter().map(emitter).collect(),
            gpu: GpuPlan::new(&definition, gpu),
            channels,
            definition,
        }
    }
}

/// What one thread needs to run any tape.
#[derive(Default)]
pub(super) struct Scratch {
    pub(super) registers: Vec<Lanes>,
    /// For each register, the one word that stands for it in the chunk at hand, if any does.
    pub(super) uniform: Vec<Option<u32>>,
    /// One run of particles that have just been born.
    pub(super) newborn: Grid,
}

/// Scratch memory for threads to borrow. Which thread needs some depends on timing, so all of it is
/// made ahead, and a steady frame allocates nothing.
#[derive(Default)]
pub(super) struct Scratches(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    idle: Vec<Scratch>,
    made: usize,
    registers: usize,
    columns: usize,
}

impl Stock {
    fn fit(scratch: &mut Scratch, registers: usize, columns: usize) {
        if scratch.registers.len() < registers * RUN {
            scratch.registers.resize(registers * RUN, Lanes([0; LANES]));
            scratch.uniform.resize(registers, None);
        }
        if scratch.newborn.columns < columns {
            scratch.newborn = Grid::new(columns);
            scratch.newborn.grow(RUN);
        }
    }
}

impl Scratches {
    pub(super) fn admit(&self, plan: &Plan) {
        let stock = &mut *self.0.lock();
        let tapes = plan.emitters.iter().flat_map(|emitter| [&emitter.birth, &emitter.update]);
        let registers = tapes.chain([&plan.instance]).map(|tape| tape.registers);
        stock.registers = registers.fold(stock.registers, usize::max);
        let columns = plan.definition.emitters.iter().map(|emitter| emitter.columns);
        stock.columns = columns.fold(stock.columns, usize::max);
    }

    pub(super) fn provide(&self, threads: usize) {
        let stock = &mut *self.0.lock();
        // A thread keeps its batch's scratch while it helps with that batch's pages.
        while stock.made < 2 * threads {
            stock.idle.push(Scratch::default());
            stock.made += 1;
        }
        stock
            .idle
            .iter_mut()
            .for_each(|scratch| Stock::fit(scratch, stock.registers, stock.columns));
    }

    pub(super) fn with<R>(&self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        let mut stock = self.0.lock();
        let (mut scratch, registers, columns) =
            (stock.idle.pop().unwrap_or_default(), stock.registers, stock.columns);
        drop(stock);
        Stock::fit(&mut scratch, registers, columns);
        let result = work(&mut scratch);
        self.0.lock().idle.push(scratch);
        result
    }
}

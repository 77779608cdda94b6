//! The working memory in which threads run bytecode.

use super::Plan;
use crate::particles::data::{Columns, LANES, Lanes};
use crate::particles::vm::RUN;
use framewright_jobs::with_default_float_mode;
use parking_lot::Mutex;

/// What one thread needs to run any program of any effect.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) registers: Vec<Lanes>,
    /// For each register, its value if that is the same for every instance of the current chunk.
    pub(crate) uniform: Vec<Option<u32>>,
    /// One run of particles with their derived columns, such as those that have just been born.
    pub(crate) particles: Columns,
}

/// Scratch memory for threads to borrow. Which thread needs some depends on timing, so all of it is
/// made ahead, and a steady frame allocates nothing.
#[derive(Default)]
pub(crate) struct ScratchPool(Mutex<PoolState>);

#[derive(Default)]
struct PoolState {
    idle: Vec<Scratch>,
    /// How many have been made ahead, idle or not.
    made: usize,
    /// The most registers that any plan needs.
    registers: usize,
    /// The most columns that any emitter has.
    columns: usize,
}

impl PoolState {
    fn fit(scratch: &mut Scratch, registers: usize, columns: usize) {
        if scratch.registers.len() < registers * RUN {
            scratch.registers.resize(registers * RUN, Lanes([0; LANES]));
            scratch.uniform.resize(registers, None);
        }
        if scratch.particles.count < columns {
            scratch.particles = Columns::new(columns);
            scratch.particles.grow(RUN);
        }
    }
}

impl ScratchPool {
    /// Has all scratch memory be large enough for `plan`, from its next use on.
    pub(crate) fn reserve_for(&self, plan: &Plan) {
        let state = &mut *self.0.lock();
        let registers = plan.bytecodes().map(|bytecode| bytecode.registers);
        state.registers = registers.fold(state.registers, usize::max);
        let columns = plan.definition.emitters.iter().map(|emitter| emitter.columns);
        state.columns = columns.fold(state.columns, usize::max);
    }

    /// Makes enough scratch memory for so many threads.
    pub(crate) fn reserve_threads(&self, threads: usize) {
        let state = &mut *self.0.lock();
        // A thread keeps its batch's scratch while it helps with that batch's pages.
        while state.made < 2 * threads {
            state.idle.push(Scratch::default());
            state.made += 1;
        }
        state
            .idle
            .iter_mut()
            .for_each(|scratch| PoolState::fit(scratch, state.registers, state.columns));
    }

    /// Lends scratch memory to `work`, which runs in the default floating-point mode.
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        let mut state = self.0.lock();
        let (mut scratch, registers, columns) =
            (state.idle.pop().unwrap_or_default(), state.registers, state.columns);
        drop(state);
        PoolState::fit(&mut scratch, registers, columns);
        let result = with_default_float_mode(|| work(&mut scratch));
        self.0.lock().idle.push(scratch);
        result
    }
}

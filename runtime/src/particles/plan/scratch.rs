//! The working memory in which threads run bytecode.

use super::Plan;
use crate::particles::data::{Columns, LANES, Lanes};
use crate::particles::vm::{GROUP, RUN};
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
    pub(crate) deferred: Deferred,
}

/// The particles that a [fast path](crate::particles::vm::FastPath) has left to the whole program.
#[derive(Default)]
pub(crate) struct Deferred {
    /// Each one's index in its chunk, and the row of its instance. Their old words are in
    /// [`Scratch::particles`], in this order.
    pub(crate) particles: Vec<(u32, u32)>,
    /// The derived size of every particle that is to be measured along with them.
    pub(crate) sizes: Vec<Lanes>,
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
    needs: Needs,
}

#[derive(Clone, Copy, Default)]
struct Needs {
    /// The most registers that any plan needs.
    registers: usize,
    /// The most columns that any emitter has.
    columns: usize,
    /// Whether any emitter has a fast path.
    defers: bool,
}

impl Needs {
    fn fit(self, scratch: &mut Scratch) {
        let Self { registers, columns, defers } = self;
        if defers && scratch.deferred.sizes.is_empty() {
            scratch.deferred.particles.reserve(RUN * LANES);
            scratch.deferred.sizes.resize(GROUP, Lanes([0; LANES]));
        }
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
        let needs = &mut self.0.lock().needs;
        let updates = || plan.emitters.iter().flat_map(|emitter| emitter.code.updates());
        let fast_paths = || updates().filter_map(|update| Some(&update.fast.as_ref()?.bytecode));
        let registers = plan.bytecodes().chain(fast_paths()).map(|bytecode| bytecode.registers);
        needs.registers = registers.fold(needs.registers, usize::max);
        let columns = plan.definition.emitters.iter().map(|emitter| emitter.columns);
        needs.columns = columns.fold(needs.columns, usize::max);
        needs.defers |= fast_paths().next().is_some();
    }

    /// Makes enough scratch memory for so many threads.
    pub(crate) fn reserve_threads(&self, threads: usize) {
        let state = &mut *self.0.lock();
        // A thread keeps its batch's scratch while it helps with that batch's pages.
        while state.made < 2 * threads {
            state.idle.push(Scratch::default());
            state.made += 1;
        }
        state.idle.iter_mut().for_each(|scratch| state.needs.fit(scratch));
    }

    /// Lends scratch memory to `work`, which runs in the default floating-point mode.
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut Scratch) -> R) -> R {
        let mut state = self.0.lock();
        let (mut scratch, needs) = (state.idle.pop().unwrap_or_default(), state.needs);
        drop(state);
        needs.fit(&mut scratch);
        let result = with_default_float_mode(|| work(&mut scratch));
        self.0.lock().idle.push(scratch);
        result
    }
}

//! Records the dispatches of culling. All views take each step together, and so share its barrier.

use ash::vk;
use framewright_shaders::internal::{Candidate, CullConstants, ViewConstants};
use framewright_shaders::records::{LightRecord, MAX_LIGHTS, ViewRecord};

use super::kernels::{Kernel, binding};
use super::view::{HEADER_BYTES, PreparedView, ViewBuffers, count_words};
use super::{CullTest, Culling};
use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::frame::Frame;
use crate::base::pipeline::Threads;

/// The renderer's buffers that all views read.
#[derive(Clone, Copy)]
pub(crate) struct SceneBindings<'a> {
    pub(crate) transforms: &'a Buffer,
    pub(crate) previous: &'a Buffer,
    pub(crate) states: &'a Buffer,
    /// Present if the device has indexed materials.
    pub(crate) materials: Option<&'a Buffer>,
}

type View<'a> = (&'a PreparedView, &'a ViewBuffers);

/// How a kernel uses a view's buffers.
fn uses(kernel: Kernel, it: &ViewBuffers) -> impl Iterator<Item = (&Buffer, Use)> {
    let (read, write, size) = (Use::COMPUTE_READ, Use::COMPUTE_WRITE, Use::INDIRECT);
    let (candidates, groups, bits) = (&it.candidates, &it.visible_groups, &it.bits);
    let list: &[(&Buffer, Use)] = match kernel {
        Kernel::CullPrimitives => &[(candidates, write), (bits, write), (&it.history, read)],
        Kernel::CullGroups => &[(groups, write)],
        Kernel::CullInstances => &[
            (groups, size),
            (groups, read),
            (candidates, write),
            (bits, write),
            (&it.history, read),
        ],
        Kernel::CullOccluded => {
            &[(candidates, size), (candidates, read), (bits, write), (&it.history, write)]
        }
        Kernel::SumWords | Kernel::SumBlocks => &[(bits, write)],
        Kernel::WriteEntries => {
            &[(candidates, size), (candidates, read), (bits, read), (&it.list, write)]
        }
        Kernel::WriteCommands => {
            &[(bits, read), (&it.commands, write), (&it.counts, write), (&it.list, write)]
        }
        Kernel::CompactCommands => &[(&it.commands, write), (&it.counts, write)],
    };
    let owned: [_; 5] = std::array::from_fn(|n| list.get(n).copied());
    owned.into_iter().flatten()
}

impl Culling {
    /// Records each view's constants, and the culling of its early phase.
    ///
    /// # Safety
    ///
    /// `tests` are those that the views were staged with, and are as [`CullTest`] requires.
    pub(crate) unsafe fn record_early(
        &mut self,
        frame: &Frame<'_>,
        scene: SceneBindings<'_>,
        tests: &[CullTest<'_>],
    ) {
        self.reset(frame);
        let views = self.views.iter().zip(&self.buffers);
        for view @ (own, _) in views.clone() {
            let sets = own.kernel_sets.iter().chain([&own.test_set]).flatten();
            for set in sets.chain([&own.scene_set, &own.draw_set]) {
                // SAFETY: the set was allocated for this frame, and has not been bound.
                unsafe { set.write_each(|number| self.descriptor(number, view, &scene)) };
            }
        }
        let constants = self.buffers.iter().map(|it| (&it.constants, Use::SHADING_READ));
        self.step(
            frame,
            views.clone(),
            &[Kernel::CullPrimitives, Kernel::CullGroups],
            (0, None),
            constants,
        );
        self.step(frame, views.clone(), &[Kernel::CullInstances], (0, None), []);

        for test in tests {
            for (view, buffers) in views.clone().filter(|(it, _)| it.id == test.view) {
                let set = view.test_set.as_ref().filter(|_| view.constants.commands > 0);
                // SAFETY: the set has been written, and the caller vouches for the test.
                set.iter().for_each(|set| unsafe { test.record(frame, set.raw, buffers) });
            }
        }
        self.list(frame, views, 0);
    }

    /// Records the culling of one view's late phase, against the pyramid that `set` binds.
    pub(crate) fn record_late(
        &self,
        frame: &Frame<'_>,
        view: usize,
        (pyramid, set): (&Buffer, vk::DescriptorSet),
    ) {
        let view = std::iter::once((&self.views[view], &self.buffers[view]));
        let read = [(pyramid, Use::COMPUTE_READ)];
        self.step(frame, view.clone(), &[Kernel::CullOccluded], (1, Some(set)), read);
        self.list(frame, view, 1);
    }

    /// Copies each view's constants and blended candidates, and clears what its kernels add to.
    fn reset(&mut self, frame: &Frame<'_>) {
        let views = self.views.iter().zip(&self.buffers);
        let is_new = |(view, it): View<'_>| view.has_occlusion() && it.history_of != Some(view.id);
        let written = views.clone().flat_map(|view @ (_, it)| {
            let all = [&it.constants, &it.candidates, &it.visible_groups, &it.bits, &it.counts];
            all.into_iter().chain(is_new(view).then_some(&it.history))
        });
        let blended = self.blended.candidates.buffer();
        frame.declare(written.map(|it| (it, Use::COPY_TO)).chain([(blended, Use::COPY_FROM)]));
        for (view, buffers) in views.clone() {
            frame.copy(view.staged, &buffers.constants, 0);
            let CullConstants { phases, phase_words, blended_bits, commands, .. } = view.constants;
            if commands == 0 {
                continue;
            }
            frame.copy(view.headers[0], &buffers.candidates, 0);
            frame.copy(view.headers[1], &buffers.visible_groups, 0);
            let bytes = |count: usize| (count * size_of::<Candidate>()) as u64;
            let part = blended.whole().offset(bytes(view.blended.start));
            frame.copy(part.range(bytes(view.blended.len())), &buffers.candidates, HEADER_BYTES);
            // Blended primitives hide nothing, so with occlusion they all wait for the late phase.
            let set = if view.has_occlusion() { 0 } else { u64::from(blended_bits / 32) };
            frame.fill(&buffers.bits, 0..set, u32::MAX);
            frame.fill(&buffers.bits, set..u64::from(phases * phase_words), 0);
            if view.constants.counted_draws > 0 {
                let words = u64::from(phases) * count_words(&view.constants);
                frame.fill(&buffers.counts, 0..words, 0);
                frame.fill(&buffers.counts, words..words + 1, u32::MAX);
            }
        }
        for (view, buffers) in self.views.iter().zip(&mut self.buffers) {
            if is_new((view, buffers)) {
                frame.clear(&buffers.history);
            }
            let old = buffers.old_history.take();
            if let Some((_, old)) = old.filter(|it| it.0 == view.id && view.has_occlusion()) {
                frame.copy_start(&old, &buffers.history, old.size().min(buffers.history.size()));
            }
            buffers.history_of = view.has_occlusion().then_some(view.id);
        }
    }

    /// Turns a phase's bits into draws, and declares what those use.
    fn list<'a>(
        &self,
        frame: &Frame<'_>,
        views: impl Iterator<Item = View<'a>> + Clone,
        phase: u32,
    ) {
        use Kernel::{CompactCommands, SumBlocks, SumWords, WriteCommands, WriteEntries};
        for kernels in
            [&[SumWords][..], &[SumBlocks], &[WriteEntries, WriteCommands], &[CompactCommands]]
        {
            self.step(frame, views.clone(), kernels, (phase, None), []);
        }
        let drawn = views.flat_map(|(_, it)| [&it.commands, &it.counts, &it.list]);
        frame.declare(drawn.map(|buffer| (buffer, Use::SCENE_READ)));
    }

    /// Records kernels that need no barrier between them, for each view in which they have work.
    /// `more` are further uses for the barrier before them.
    fn step<'a>(
        &self,
        frame: &Frame<'_>,
        views: impl Iterator<Item = View<'a>> + Clone,
        kernels: &[Kernel],
        (phase, pyramid): (u32, Option<vk::DescriptorSet>),
        more: impl IntoIterator<Item = (&'a Buffer, Use)>,
    ) {
        let work = kernels.iter().flat_map(|&kernel| views.clone().map(move |view| (kernel, view)));
        let work = work.filter(|(kernel, (view, _))| view.runs_kernel(*kernel));
        frame.declare(work.clone().flat_map(|(kernel, (_, it))| uses(kernel, it)).chain(more));
        for (kernel, (view, buffers)) in work {
            let threads = match kernel {
                Kernel::CullPrimitives => Threads::Items(self.members.list.records.len() as u32),
                Kernel::CullGroups => Threads::Items(self.groups.len() as u32),
                Kernel::CullInstances => Threads::Indirect(&buffers.visible_groups),
                Kernel::CullOccluded | Kernel::WriteEntries => {
                    Threads::Indirect(&buffers.candidates)
                }
                Kernel::SumWords => {
                    Threads::Items(view.constants.phase_words / CullConstants::SCAN_BLOCK)
                }
                Kernel::SumBlocks => Threads::Items(1),
                Kernel::WriteCommands => Threads::Items(view.constants.commands),
                Kernel::CompactCommands => Threads::Items(view.constants.slots),
            };
            let items = if let Threads::Items(items) = threads { items } else { 0 };
            let constants = CullConstants { items, phase, ..view.constants };
            let own = view.kernel_sets[kernel as usize].as_ref().map(|set| set.raw);
            let sets = [own, pyramid].map(Option::unwrap_or_default);
            let sets = &sets[..1 + usize::from(pyramid.is_some())];
            // SAFETY: the sets are written, and their buffers are declared. Those were fitted to the
            // layout that the GPU has a copy of, in which each candidate has a bit and an entry.
            unsafe {
                self.kernels.pipeline(kernel).dispatch(
                    frame,
                    sets,
                    bytemuck::bytes_of(&constants),
                    threads,
                )
            };
        }
    }

    /// What a view's sets have at a binding.
    fn descriptor(
        &self,
        number: u32,
        (view, own): View<'_>,
        scene: &SceneBindings<'_>,
    ) -> vk::DescriptorBufferInfo {
        let constants = |offset: usize, bytes: usize| {
            own.constants.whole().offset(offset as u64).range(bytes as u64)
        };
        let (list, entries) = (own.list.whole(), 4 * u64::from(view.constants.list_start));
        let buffer = match number {
            binding::VIEW => return constants(0, size_of::<ViewRecord>()),
            binding::LIGHTS => {
                return constants(
                    ViewConstants::LIGHTS_OFFSET,
                    MAX_LIGHTS * size_of::<LightRecord>(),
                );
            }
            binding::LIST_STARTS => return list.range(entries),
            binding::ENTRIES => return list.offset(entries).range(list.range - entries),
            binding::COUNTED_STARTS => return self.staged_starts,
            binding::TRANSFORMS => scene.transforms,
            binding::PREVIOUS => scene.previous,
            binding::STATES => scene.states,
            binding::MATERIALS => {
                scene.materials.expect("the layout has it only if the device does")
            }
            binding::INSTANCES => self.instances.current(),
            binding::GROUPS => self.groups.current(),
            binding::MEMBERS => self.members.list.buffer(),
            binding::RANKS => self.members.first_ranks.buffer(),
            binding::BATCHES => self.layout.records.buffer(),
            binding::SLOTS => self.layout.slots.buffer(),
            binding::BLENDED_RUNS => self.blended.records.buffer(),
            binding::LIST => &own.list,
            binding::CANDIDATES => &own.candidates,
            binding::BITS => &own.bits,
            binding::HISTORY => &own.history,
            binding::VISIBLE_GROUPS => &own.visible_groups,
            binding::COMMANDS => &own.commands,
            binding::COUNTS => &own.counts,
            _ => unreachable!("no layout has binding {number}"),
        };
        buffer.whole()
    }
}

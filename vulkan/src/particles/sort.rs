//! The compute passes that list each draw's particles, put them in order and write its command.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::{
    DrawControl, LIST_ENTRY_BYTES, MAX_BANDS, PARTICLE_ORDER_WGSL, ParticleConstants, SORT_BLOCK,
    SORT_ROUNDS, SortPass,
};

use super::draw::Draw;
use super::draw_state::Shape;
use super::lights::{LightCandidates, LightDispatch};
use super::tiles::TileTables;
use crate::base::barrier::Use;
use crate::base::buffer::Buffer;
use crate::base::descriptors::{STORAGE, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::base::frame::Frame;
use crate::base::pipeline::{compute_pipeline, pipeline_layout};
use crate::base::retire::Owned;

/// The shader's entry points, in the order of [`ENTRIES`]. Those after `WriteCommands` are
/// dispatched indirectly, except for the last two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kernel {
    Gather,
    GatherLights,
    FindSeen,
    WriteCommands,
    SortOrder,
    MergeOrder,
    SortStrips,
    MergeStrips,
    LinkStrips,
    RecallTiles,
    SumLengths,
    RememberTiles,
    ListLights,
    MergeLights,
}

const ENTRIES: [&str; 14] = [
    "gather",
    "gather_lights",
    "find_seen",
    "write_commands",
    "sort_order",
    "merge_order",
    "sort_strips",
    "merge_strips",
    "link_strips",
    "recall_tiles",
    "sum_lengths",
    "remember_tiles",
    "list_lights",
    "merge_lights",
];

/// One dispatch. Those of one level are for different draws, and so need no barrier between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Dispatch {
    /// The view whose test of occlusion it waits for, if any.
    late_view: Option<usize>,
    /// It comes after all dispatches of lower levels. Gathering is level 0.
    level: u32,
    kernel: Kernel,
    draw: usize,
    pass: SortPass,
}

/// The size of a draw's lists.
pub(super) fn list_bytes(constants: &ParticleConstants) -> u64 {
    let lists = match constants {
        it if it.has(ParticleConstants::RIBBON) => 3,
        it if it.has(ParticleConstants::SORTED) => 1 + u64::from(it.capacity > SORT_BLOCK),
        _ => 0,
    };
    LIST_ENTRY_BYTES * (u64::from(MAX_BANDS) + lists * u64::from(constants.capacity))
}

/// Passes that go back and forth between two lists.
fn rounds(count: u32, lists: [u32; 2]) -> impl Iterator<Item = SortPass> {
    let list = move |round: u32| lists[round as usize % 2];
    (0..count).map(move |round| SortPass { list: list(round), other: list(round + 1), round })
}

/// Calls `add` for each of a draw's dispatches after the gathering, in order, with the number of levels
/// to leave out before it. How many there are depends only on whether the list can exceed one block.
fn schedule(draw: &Draw, mut add: impl FnMut(Kernel, SortPass, u32)) {
    let constants = &draw.state.constants;
    let [order, strips, links] = [0, 1, 2].map(|list| MAX_BANDS + list * constants.capacity);
    let is_long = constants.capacity > SORT_BLOCK;
    let sort = |[first, merge]: [Kernel; 2], lists: [u32; 2]| {
        let merges =
            rounds(if is_long { SORT_ROUNDS } else { 0 }, lists).map(move |it| (merge, it));
        rounds(1, lists).map(move |pass| (first, pass)).chain(merges)
    };

    add(Kernel::WriteCommands, SortPass::default(), 0);
    if constants.has(ParticleConstants::RIBBON) {
        sort([Kernel::SortStrips, Kernel::MergeStrips], [strips, links])
            .for_each(|(kernel, pass)| add(kernel, pass, 0));
        add(Kernel::LinkStrips, SortPass::default(), 0);
        draw.tiles.iter().for_each(|_| add(Kernel::RecallTiles, SortPass::default(), 0));
        if constants.extent > 0.0 {
            rounds(if is_long { SORT_ROUNDS } else { 2 }, [links, strips])
                .for_each(|pass| add(Kernel::SumLengths, pass, 0));
        }
        if let Some(tiles) = draw.tiles {
            // The views of one renderer write to the same table, so they take turns.
            let pass = SortPass { list: tiles.first, ..SortPass::default() };
            add(Kernel::RememberTiles, pass, tiles.earlier_draws);
        }
    }
    if constants.has(ParticleConstants::SORTED) {
        sort([Kernel::SortOrder, Kernel::MergeOrder], [order, strips])
            .for_each(|(kernel, pass)| add(kernel, pass, 0));
    }
}

/// What the passes write, apart from the views' constants.
#[derive(Clone, Copy)]
pub(super) struct SortBuffers<'a> {
    pub(super) controls: &'a Buffer,
    pub(super) lists: &'a Buffer,
    pub(super) tiles: &'a TileTables,
    pub(super) lights: &'a LightCandidates,
}

impl<'a> SortBuffers<'a> {
    /// How draws use them. The controls' buffer has the styles too.
    fn as_drawn(self) -> [(&'a Buffer, Use); 3] {
        [(self.controls, Use::INDIRECT), (self.controls, Use::UNIFORM), (self.lists, Use::SAMPLED)]
    }
}

#[derive(Debug)]
pub(super) struct Sorter {
    /// The layout of a draw's records, words, instances and lists. The graphics pipelines use it
    /// too.
    pub(super) draw_layout: Arc<SetLayout>,
    /// The layout of a set of one buffer: a draw's control, its view's constants, or candidate lights.
    pub(super) control_layout: Arc<SetLayout>,
    /// The layout of a ribbon's two [tables of tiles](TileTables).
    pub(super) tiles_layout: Arc<SetLayout>,
    layout: Owned<vk::PipelineLayout>,
    pipelines: Vec<Owned<vk::Pipeline>>,
    /// The frame's dispatches, by what they wait for, then by level, then by kernel.
    dispatches: Vec<Dispatch>,
}

impl Sorter {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let compute = vk::ShaderStageFlags::COMPUTE;
        let stages = compute | vk::ShaderStageFlags::VERTEX;
        let draw_layout = SetLayout::new(device, "particles", stages, &[STORAGE; 4])?;
        let control_layout = SetLayout::new(device, "particle control", compute, &[STORAGE])?;
        let tiles_layout = SetLayout::new(device, "ribbon tiles", compute, &[STORAGE; 2])?;
        let sets = [*control_layout.raw, *control_layout.raw, *draw_layout.raw, *tiles_layout.raw];
        // SAFETY: the set layouts are new, and have the eight storage buffers that the requirements
        // allow.
        let layout = unsafe {
            pipeline_layout(device, "particles", &sets, compute, size_of::<ParticleConstants>())
        }?;
        // Of the scene's includes, only the types are used.
        let source = scene_wgsl(3) + PARTICLE_ORDER_WGSL;
        // SAFETY: every entry point is written for this layout.
        let pipeline = |entry| unsafe { compute_pipeline(&layout, &source, entry) };
        let pipelines = ENTRIES.into_iter().map(pipeline).collect::<Result<_, _>>()?;
        Ok(Self {
            draw_layout,
            control_layout,
            tiles_layout,
            layout,
            pipelines,
            dispatches: Vec::new(),
        })
    }

    /// Lists the dispatches that these draws need.
    pub(super) fn plan(&mut self, draws: &[Draw]) {
        self.dispatches.clear();
        for (draw, planned @ Draw { state, .. }) in draws.iter().enumerate() {
            let has = |flags| state.constants.has(flags);
            let first = match state.shape {
                Shape::Light => Some(Kernel::GatherLights),
                _ if has(ParticleConstants::SORTED | ParticleConstants::RIBBON) => {
                    Some(Kernel::Gather)
                }
                _ => has(ParticleConstants::CULLED).then_some(Kernel::FindSeen),
            };
            let (pass, late_view) = (SortPass::default(), planned.is_late.then_some(planned.view));
            self.dispatches.extend(first.map(|kernel| Dispatch {
                late_view,
                level: 0,
                kernel,
                draw,
                pass,
            }));
            let mut level = 0;
            schedule(planned, |kernel, pass, skipped| {
                level += 1 + skipped;
                self.dispatches.push(Dispatch { late_view, level, kernel, draw, pass });
            });
        }
        self.dispatches.sort_unstable();
    }

    /// Records the dispatches that wait for nothing, and then merges the lights into each view's constants, which
    /// `views` gives.
    ///
    /// # Safety
    ///
    /// `draws` are the ones that were planned, and `buffers` have been staged for them, with the controls
    /// reset and the tiles' stale tables cleared. The draws' sets have been written, with parts of those buffers
    /// and with the buffers of `read`.
    pub(super) unsafe fn record<'a, 'v: 'a>(
        &self,
        frame: &Frame<'_>,
        draws: &[Draw],
        buffers @ SortBuffers { controls, lists, lights, .. }: SortBuffers<'a>,
        read: impl Iterator<Item = (&'a Buffer, Use)>,
        views: impl Fn(usize) -> &'v Buffer,
    ) {
        let view_of = |draw: usize, how| -> (&'a Buffer, Use) { (views(draws[draw].view), how) };
        let lit = |how| {
            lights.merges.iter().filter(|it| it.round == 0).map(move |it| view_of(it.draw, how))
        };
        // SAFETY: the caller promises the same.
        unsafe {
            self.record_levels(frame, draws, None, buffers, read.chain(lit(Use::COMPUTE_READ)))
        };

        if let Some(candidates) = lights.buffer.as_ref().filter(|_| !lights.listings.is_empty()) {
            let pass = SortPass { list: lights.stride, ..SortPass::default() };
            let dispatch = |kernel, it: &LightDispatch| {
                // SAFETY: the sets have been written, and the kernel's buffers are declared just before
                // each call.
                unsafe {
                    self.dispatch(
                        frame,
                        &draws[it.draw],
                        (kernel, pass),
                        controls,
                        (it.set.raw, None),
                    )
                }
            };
            frame.declare([(lists, Use::COMPUTE_READ), (candidates, Use::COMPUTE_WRITE)]);
            lights.listings.iter().for_each(|it| dispatch(Kernel::ListLights, it));
            for round in lights.merges.chunk_by(|a, b| a.round == b.round) {
                let written = round.iter().map(|it| view_of(it.draw, Use::COMPUTE_WRITE));
                frame.declare(written.chain([(candidates, Use::COMPUTE_READ)]));
                round.iter().for_each(|it| dispatch(Kernel::MergeLights, it));
            }
        }
        frame.declare(lit(Use::SHADING_READ).chain(buffers.as_drawn()));
    }

    /// Records the dispatches that waited for a view's test of occlusion.
    ///
    /// # Safety
    ///
    /// [`record`](Self::record) has been called in this frame, with these draws and buffers.
    pub(super) unsafe fn record_late<'a>(
        &self,
        frame: &Frame<'_>,
        draws: &[Draw],
        view: usize,
        buffers: SortBuffers<'a>,
        read: impl Iterator<Item = (&'a Buffer, Use)>,
    ) {
        // SAFETY: the caller promises what `record` needed, which is all that this does.
        unsafe { self.record_levels(frame, draws, Some(view), buffers, read) };
        frame.declare(buffers.as_drawn());
    }

    /// # Safety
    ///
    /// As for [`record`](Self::record).
    unsafe fn record_levels<'a>(
        &self,
        frame: &Frame<'_>,
        draws: &[Draw],
        late_view: Option<usize>,
        SortBuffers { controls, lists, tiles, .. }: SortBuffers<'a>,
        read: impl Iterator<Item = (&'a Buffer, Use)>,
    ) {
        let mut parts = self.dispatches.chunk_by(|a, b| a.late_view == b.late_view);
        let own = parts.find(|it| it[0].late_view == late_view).unwrap_or_default();
        // These join the first level's barrier.
        let mut read = Some(read);
        for level in own.chunk_by(|a, b| a.level == b.level) {
            let is_indirect = level[0].kernel > Kernel::WriteCommands;
            let control_uses: &[_] = if is_indirect {
                &[Use::INDIRECT, Use::COMPUTE_READ]
            } else {
                &[Use::COMPUTE_WRITE]
            };
            let tiles_of = |it: &Dispatch| {
                draws[it.draw]
                    .tiles
                    .filter(|_| matches!(it.kernel, Kernel::RecallTiles | Kernel::RememberTiles))
            };
            let tables = level.iter().filter_map(tiles_of).flat_map(|it| tiles.uses(it));
            let own =
                control_uses.iter().map(|&it| (controls, it)).chain([(lists, Use::COMPUTE_WRITE)]);
            frame.declare(read.take().into_iter().flatten().chain(tables).chain(own));
            for dispatch @ &Dispatch { kernel, draw, pass, .. } in level {
                let (draw, tiles) = (&draws[draw], tiles_of(dispatch).and_then(|it| tiles.set(it)));
                let sets = (draw.control_set.raw, tiles);
                // SAFETY: the caller has written the sets, and all their buffers have been declared.
                unsafe { self.dispatch(frame, draw, (kernel, pass), controls, sets) };
            }
        }
        frame.declare(read.into_iter().flatten());
    }

    /// `first` is set 0: the draw's control, or candidate lights.
    ///
    /// # Safety
    ///
    /// The sets are written, and what the kernel uses has been declared.
    unsafe fn dispatch(
        &self,
        frame: &Frame<'_>,
        draw: &Draw,
        (kernel, pass): (Kernel, SortPass),
        controls: &Buffer,
        (first, tiles): (vk::DescriptorSet, Option<vk::DescriptorSet>),
    ) {
        let ((device, commands), point) = (frame.raw(), vk::PipelineBindPoint::COMPUTE);
        let (layout, mut constants) = (*self.layout, draw.state.constants);
        constants.sort = pass;
        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::bytes_of(&constants));
        let view_set = draw.view_set.as_ref().unwrap_or(&draw.control_set);
        let sets = [first, view_set.raw, draw.set.raw, tiles.unwrap_or_default()];
        let sets = &sets[..3 + usize::from(tiles.is_some())];
        // SAFETY: the frame is recording, and the caller has written the sets and declared the
        // buffers. Staging kept the capacity's work groups within the device's limit.
        unsafe {
            device.cmd_bind_pipeline(commands, point, *self.pipelines[kernel as usize]);
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, sets, &[]);
            device.cmd_push_constants(commands, layout, stage, 0, bytes);
            match kernel {
                Kernel::Gather | Kernel::GatherLights => {
                    device.cmd_dispatch(commands, constants.capacity.div_ceil(SORT_BLOCK), 1, 1);
                }
                Kernel::FindSeen
                | Kernel::WriteCommands
                | Kernel::ListLights
                | Kernel::MergeLights => device.cmd_dispatch(commands, 1, 1, 1),
                _ => {
                    let offset = draw.control + DrawControl::DISPATCH_OFFSET;
                    device.cmd_dispatch_indirect(commands, controls.raw(), offset);
                }
            }
        }
    }
}

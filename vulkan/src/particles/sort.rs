//! The compute passes that list each draw's particles, put them in order and write its command.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::{
    DrawControl, LIST_ENTRY_BYTES, MAX_BANDS, PARTICLE_ORDER_WGSL, ParticleConstants, SORT_BLOCK,
    SortPass,
};

use super::draw_state::Shape;
use super::draws::Draw;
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
/// dispatched indirectly, except for `MergeLights`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kernel {
    Gather,
    GatherLights,
    FindSeen,
    WriteCommands,
    SortNear,
    SortFar,
    LinkStrips,
    RecallTiles,
    SumLengths,
    RememberTiles,
    MergeLights,
}

const ENTRIES: [&str; 11] = [
    "gather",
    "gather_lights",
    "find_seen",
    "write_commands",
    "sort_near",
    "sort_far",
    "link_strips",
    "recall_tiles",
    "sum_lengths",
    "remember_tiles",
    "merge_lights",
];

/// One dispatch. Those of one level are for different draws, and so need no barrier between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Dispatch {
    /// How many dispatches of the same draw come before it. Gathering counts even where it is left
    /// out.
    level: u32,
    kernel: Kernel,
    draw: usize,
    pass: SortPass,
}

/// The size of a draw's lists.
pub(super) fn list_bytes(constants: &ParticleConstants) -> u64 {
    let lists = if constants.has(ParticleConstants::RIBBON) {
        3
    } else {
        u64::from(constants.has(ParticleConstants::SORTED))
    };
    LIST_ENTRY_BYTES * (u64::from(MAX_BANDS) + lists * u64::from(constants.capacity))
}

/// Calls `add` for each of a draw's dispatches after the gathering, in order.
fn schedule(draw: &Draw, mut add: impl FnMut(Kernel, SortPass)) {
    let constants = &draw.state.constants;
    let capacity = constants.capacity;
    let [order, strips, links] = [0, 1, 2].map(|list| MAX_BANDS + list * capacity);
    let doubling = |first: u32| {
        std::iter::successors(Some(first), |gap| gap.checked_mul(2))
            .take_while(move |&gap| gap < capacity)
    };
    let sort = |list, add: &mut dyn FnMut(Kernel, SortPass)| {
        add(Kernel::SortNear, SortPass { list, run: 2, gap: 0 });
        for half in doubling(SORT_BLOCK) {
            let (run, gaps) = (2 * half, (SORT_BLOCK.ilog2()..=half.ilog2()).rev());
            gaps.for_each(|gap| add(Kernel::SortFar, SortPass { list, run, gap: 1 << gap }));
            add(Kernel::SortNear, SortPass { list, run, gap: 0 });
        }
    };

    add(Kernel::WriteCommands, SortPass::default());
    if constants.has(ParticleConstants::RIBBON) {
        sort(strips, &mut add);
        add(Kernel::LinkStrips, SortPass::default());
        draw.tiles.iter().for_each(|_| add(Kernel::RecallTiles, SortPass::default()));
        // Two passes at a time, so that the sums end up where they began.
        for gap in doubling(1).step_by(2).filter(|_| constants.extent > 0.0) {
            add(Kernel::SumLengths, SortPass { list: links, run: 0, gap });
            add(Kernel::SumLengths, SortPass { list: strips, run: 0, gap: 2 * gap });
        }
        if let Some(tiles) = draw.tiles {
            add(Kernel::RememberTiles, SortPass { list: tiles.first, ..SortPass::default() });
        }
    }
    if constants.has(ParticleConstants::SORTED) {
        sort(order, &mut add);
    }
}

#[derive(Debug)]
pub(super) struct Sorter {
    /// The layout of a draw's records, words, instances and lists. The graphics pipelines use it
    /// too.
    pub(super) draw_layout: Arc<SetLayout>,
    /// The layout of a set of one buffer: a draw's control, or its view's constants.
    pub(super) control_layout: Arc<SetLayout>,
    /// The layout of a ribbon's two [tables of tiles](TileTables).
    pub(super) tiles_layout: Arc<SetLayout>,
    layout: Owned<vk::PipelineLayout>,
    pipelines: Vec<Owned<vk::Pipeline>>,
    /// The frame's dispatches, by level and then by kernel.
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
            let pass = SortPass::default();
            self.dispatches.extend(first.map(|kernel| Dispatch { level: 0, kernel, draw, pass }));
            let mut level = 0;
            schedule(planned, |kernel, pass| {
                level += 1;
                self.dispatches.push(Dispatch { level, kernel, draw, pass });
            });
        }
        self.dispatches.sort_unstable();
    }

    /// Records the planned dispatches, and then merges the lights into each view's constants, which
    /// `views` gives.
    ///
    /// # Safety
    ///
    /// `draws` are the ones that were planned. Their sets have been written, with parts of
    /// `controls` and `lists`, `tiles` has been staged for them, and the sets' other buffers have been declared.
    pub(super) unsafe fn record<'a>(
        &self,
        frame: &Frame<'_>,
        draws: &[Draw],
        [controls, lists]: [&Buffer; 2],
        tiles: &TileTables,
        views: impl Fn(usize) -> &'a Buffer,
    ) {
        let lights = draws.iter().filter(|draw| draw.state.shape == Shape::Light);
        let lit = lights.clone().map(|draw| views(draw.view));
        frame.clear([controls]);
        tiles.record_clears(frame);
        frame.declare(lit.clone().map(|view| (view, Use::COMPUTE_READ)));

        for level in self.dispatches.chunk_by(|a, b| a.level == b.level) {
            let is_indirect = level[0].kernel > Kernel::WriteCommands;
            let control_use = if is_indirect { Use::INDIRECT } else { Use::COMPUTE_WRITE };
            let tiles_of = |it: &Dispatch| {
                draws[it.draw]
                    .tiles
                    .filter(|_| matches!(it.kernel, Kernel::RecallTiles | Kernel::RememberTiles))
            };
            let tables = level.iter().filter_map(tiles_of).flat_map(|it| tiles.uses(it));
            frame.declare(tables.chain([(controls, control_use), (lists, Use::COMPUTE_WRITE)]));
            for dispatch @ &Dispatch { kernel, draw, pass, .. } in level {
                let own = tiles_of(dispatch);
                // An earlier view's draw has written to the same table.
                if let Some(own) = own.filter(|it| kernel == Kernel::RememberTiles && it.first > 0)
                {
                    frame.declare(tiles.uses(own));
                }
                let tiles = own.and_then(|it| tiles.set(it));
                // SAFETY: the caller has written the sets and declared the particles. The controls,
                // the lists and the tables have just been declared.
                unsafe { self.dispatch(frame, &draws[draw], (kernel, pass), controls, tiles) };
            }
        }
        for draw in lights {
            frame.declare([(lists, Use::COMPUTE_READ), (views(draw.view), Use::COMPUTE_WRITE)]);
            // SAFETY: the caller has written the sets and declared the particles. The lists and the
            // view's constants have just been declared.
            unsafe {
                self.dispatch(
                    frame,
                    draw,
                    (Kernel::MergeLights, SortPass::default()),
                    controls,
                    None,
                )
            };
        }
        frame.declare(lit.map(|view| (view, Use::ANY_READ)));
        frame.declare([(controls, Use::INDIRECT), (lists, Use::SAMPLED)]);
    }

    /// # Safety
    ///
    /// The draw's sets are written, and what the kernel uses has been declared.
    unsafe fn dispatch(
        &self,
        frame: &Frame<'_>,
        draw: &Draw,
        (kernel, pass): (Kernel, SortPass),
        controls: &Buffer,
        tiles: Option<vk::DescriptorSet>,
    ) {
        let ((device, commands), point) = (frame.raw(), vk::PipelineBindPoint::COMPUTE);
        let (layout, mut constants) = (*self.layout, draw.state.constants);
        constants.sort = pass;
        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::bytes_of(&constants));
        let view_set = draw.view_set.as_ref().unwrap_or(&draw.control_set);
        let sets = [draw.control_set.raw, view_set.raw, draw.set.raw, tiles.unwrap_or_default()];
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
                Kernel::FindSeen | Kernel::WriteCommands | Kernel::MergeLights => {
                    device.cmd_dispatch(commands, 1, 1, 1)
                }
                _ => {
                    let offset = draw.control + DrawControl::DISPATCH_OFFSET;
                    device.cmd_dispatch_indirect(commands, controls.raw(), offset);
                }
            }
        }
    }
}

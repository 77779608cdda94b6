//! The compute passes that list each draw's particles, put them in order and write its command.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::internal::{PARTICLE_ORDER_WGSL, compile_wgsl_unzeroed};

use super::draws::Draw;
use super::settings::Settings;
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::descriptors::{STORAGE, SetLayout};
use crate::device::Device;
use crate::error::Error;
use crate::frame::Frame;
use crate::pipeline::{Shader, pipeline_layout, single_pipeline};
use crate::retire::Owned;

/// How many entries of a list one work group takes, as in the shader.
pub(super) const BLOCK: u32 = 512;
/// Where the commands are in a draw's `Control`, and its size.
const GROUPS_OFFSET: u64 = 4;
pub(super) const DRAW_OFFSET: u64 = 16;
pub(super) const CONTROL_BYTES: u64 = 36;

/// The shader's entry points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kernel {
    Gather,
    Plan,
    SortNear,
    SortFar,
    Join,
    Measure,
}

const ENTRIES: [&str; 6] = ["gather", "plan", "sort_near", "sort_far", "join", "measure"];

/// One dispatch. Those of one round are for different draws, and so need no barrier between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    round: u32,
    kernel: Kernel,
    draw: usize,
    constants: [u32; 3],
}

/// The size of a draw's lists.
pub(super) fn list_bytes(settings: &Settings) -> u64 {
    let lists =
        if settings.has(Settings::RIBBON) { 3 } else { u64::from(settings.has(Settings::SORTED)) };
    16 * (1 + lists * u64::from(settings.capacity))
}

/// Names a draw's dispatches from `Plan` on, in order.
fn schedule(settings: &Settings, mut add: impl FnMut(Kernel, [u32; 3])) {
    let capacity = settings.capacity;
    let [order, strips, links] = [0, 1, 2].map(|list| 1 + list * capacity);
    let doubling = |first: u32| {
        std::iter::successors(Some(first), |gap| gap.checked_mul(2))
            .take_while(move |&gap| gap < capacity)
    };
    let sort = |list, add: &mut dyn FnMut(Kernel, [u32; 3])| {
        add(Kernel::SortNear, [list, 2, 0]);
        for half in doubling(BLOCK) {
            let gaps = (BLOCK.ilog2()..=half.ilog2()).rev();
            gaps.for_each(|gap| add(Kernel::SortFar, [list, 2 * half, 1 << gap]));
            add(Kernel::SortNear, [list, 2 * half, 0]);
        }
    };

    add(Kernel::Plan, [0; 3]);
    if settings.has(Settings::RIBBON) {
        sort(strips, &mut add);
        add(Kernel::Join, [0; 3]);
        // Two steps at a time, so that the sums end up where they began.
        for gap in doubling(1).step_by(2).filter(|_| settings.reach > 0.0) {
            add(Kernel::Measure, [links, 0, gap]);
            add(Kernel::Measure, [strips, 0, 2 * gap]);
        }
    }
    if settings.has(Settings::SORTED) {
        sort(order, &mut add);
    }
}

#[derive(Debug)]
pub(super) struct Ordering {
    /// Of a draw's records, words, places and lists. The graphics pipelines use it too.
    pub(super) draw_layout: Arc<SetLayout>,
    pub(super) control_layout: Arc<SetLayout>,
    layout: Owned<vk::PipelineLayout>,
    pipelines: Vec<Owned<vk::Pipeline>>,
    steps: Vec<Step>,
}

impl Ordering {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let compute = vk::ShaderStageFlags::COMPUTE;
        let stages = compute | vk::ShaderStageFlags::VERTEX;
        let draw_layout = SetLayout::new(device, "particles", stages, &[STORAGE; 4])?;
        let control_layout = SetLayout::new(device, "particle control", compute, &[STORAGE])?;
        // Set 1 is not used. It is there so that both kinds of shader have the draw's set at 2.
        let sets = [*control_layout.raw, *control_layout.raw, *draw_layout.raw];
        // SAFETY: the set layouts are new, and have six storage buffers in all.
        let layout =
            unsafe { pipeline_layout(device, "particles", &sets, compute, size_of::<Settings>()) }?;
        let pipeline = |entry| {
            let code = compile_wgsl_unzeroed(PARTICLE_ORDER_WGSL, entry)?;
            // SAFETY: naga has validated the shader, and it is written for this layout.
            let created = unsafe {
                let shader = Shader::from_spirv(device, entry, &code)?;
                let info = vk::ComputePipelineCreateInfo::default().stage(shader.stage(compute));
                let info = [info.layout(*layout)];
                device.raw.create_compute_pipelines(device.pipeline_cache, &info, None)
            };
            single_pipeline(device, entry, created)
        };
        let pipelines = ENTRIES.into_iter().map(pipeline).collect::<Result<_, _>>()?;
        Ok(Self { draw_layout, control_layout, layout, pipelines, steps: Vec::new() })
    }

    pub(super) fn plan(&mut self, draws: &[Draw]) {
        self.steps.clear();
        for (draw, Draw { style, .. }) in draws.iter().enumerate() {
            if style.settings.has(Settings::SORTED | Settings::RIBBON) {
                self.steps.push(Step { round: 0, kernel: Kernel::Gather, draw, constants: [0; 3] });
            }
            let mut round = 0;
            schedule(&style.settings, |kernel, constants| {
                round += 1;
                self.steps.push(Step { round, kernel, draw, constants });
            });
        }
        self.steps.sort_unstable();
    }

    /// # Safety
    ///
    /// The draws are those that were planned. Their sets are written, with parts of these two
    /// buffers, and the others in them have been declared.
    pub(super) unsafe fn record(
        &self,
        frame: &Frame<'_>,
        draws: &[Draw],
        controls: &Buffer,
        lists: &Buffer,
    ) {
        let ((device, commands), point) = (frame.raw(), vk::PipelineBindPoint::COMPUTE);
        frame.declare([(controls, Use::COPY_TO)]);
        // SAFETY: the frame's contract.
        unsafe { device.cmd_fill_buffer(commands, controls.raw(), 0, vk::WHOLE_SIZE, 0) };

        for round in self.steps.chunk_by(|a, b| a.round == b.round) {
            let is_planned = round[0].kernel > Kernel::Plan;
            let control_use = if is_planned { Use::INDIRECT } else { Use::COMPUTE_WRITE };
            frame.declare([(controls, control_use), (lists, Use::COMPUTE_WRITE)]);
            for step in round {
                let (draw, layout) = (&draws[step.draw], *self.layout);
                let mut settings = draw.style.settings;
                settings.step = step.constants;
                let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::bytes_of(&settings));
                let sets = [draw.control_set.raw, draw.control_set.raw, draw.set.raw];
                // SAFETY: the caller's contract. The capacity's groups are within the device's limit.
                unsafe {
                    device.cmd_bind_pipeline(
                        commands,
                        point,
                        *self.pipelines[step.kernel as usize],
                    );
                    device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
                    device.cmd_push_constants(commands, layout, stage, 0, bytes);
                    match step.kernel {
                        Kernel::Gather => {
                            device.cmd_dispatch(commands, settings.capacity.div_ceil(BLOCK), 1, 1);
                        }
                        Kernel::Plan => device.cmd_dispatch(commands, 1, 1, 1),
                        _ => {
                            let offset = draw.control + GROUPS_OFFSET;
                            device.cmd_dispatch_indirect(commands, controls.raw(), offset);
                        }
                    }
                }
            }
        }
        frame.declare([(controls, Use::INDIRECT), (lists, Use::SAMPLED)]);
    }
}

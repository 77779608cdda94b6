//! The compute passes that list each draw's particles, put them in order and write its command.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::include::scene_wgsl;
use framewright_shaders::internal::{PARTICLE_ORDER_WGSL, compile_wgsl_unzeroed};

use super::bands::MOST_BANDS;
use super::draws::Draw;
use super::settings::{Settings, Shape};
use crate::barrier::Use;
use crate::buffer::Buffer;
use crate::descriptors::{STORAGE, SetLayout};
use crate::device::Device;
use crate::error::Error;
use crate::frame::Frame;
use crate::persistent::HOST_USE;
use crate::pipeline::{Shader, pipeline_layout, single_pipeline};
use crate::retire::Owned;

/// How many entries of a list one work group takes, as in the shader.
pub(super) const BLOCK: u32 = 512;
/// Where the commands are in a draw's `Control`, and its size.
const GROUPS_OFFSET: u64 = 4;
pub(super) const CONTROL_BYTES: u64 = command_offset(MOST_BANDS) + 4 * MOST_BANDS as u64;

pub(super) const fn command_offset(band: u32) -> u64 {
    16 + 20 * band as u64
}

/// The shader's entry points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kernel {
    Gather,
    GatherLights,
    Plan,
    SortNear,
    SortFar,
    Join,
    Measure,
    MergeLights,
}

const ENTRIES: [&str; 8] =
    ["gather", "gather_lights", "plan", "sort_near", "sort_far", "join", "measure", "merge_lights"];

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
    16 * (u64::from(MOST_BANDS) + lists * u64::from(settings.capacity))
}

/// Names a draw's dispatches from `Plan` on, in order.
fn schedule(settings: &Settings, mut add: impl FnMut(Kernel, [u32; 3])) {
    let capacity = settings.capacity;
    let [order, strips, links] = [0, 1, 2].map(|list| MOST_BANDS + list * capacity);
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
    /// Of one buffer: a draw's control, or its view's constants.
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
        let sets = [*control_layout.raw, *control_layout.raw, *draw_layout.raw];
        // SAFETY: the set layouts are new, and have six storage buffers in all.
        let layout =
            unsafe { pipeline_layout(device, "particles", &sets, compute, size_of::<Settings>()) }?;
        // Of the scene's includes, only the types are used.
        let source = scene_wgsl(3) + PARTICLE_ORDER_WGSL;
        let pipeline = |entry| {
            let code = compile_wgsl_unzeroed(&source, entry)?;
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
                let is_light = style.shape == Shape::Light;
                let kernel = if is_light { Kernel::GatherLights } else { Kernel::Gather };
                self.steps.push(Step { round: 0, kernel, draw, constants: [0; 3] });
            }
            let mut round = 0;
            schedule(&style.settings, |kernel, constants| {
                round += 1;
                self.steps.push(Step { round, kernel, draw, constants });
            });
        }
        self.steps.sort_unstable();
    }

    /// `views` has each view's constants, which lights are added to.
    ///
    /// # Safety
    ///
    /// The draws are those that were planned. Their sets are written, with parts of these buffers,
    /// and the others in them have been declared.
    pub(super) unsafe fn record<'a>(
        &self,
        frame: &Frame<'_>,
        draws: &[Draw],
        [controls, lists]: [&Buffer; 2],
        views: impl Fn(usize) -> &'a Buffer,
    ) {
        let (device, commands) = frame.raw();
        let lights = draws.iter().filter(|draw| draw.style.shape == Shape::Light);
        let lit = lights.clone().map(|draw| views(draw.view));
        frame.declare([(controls, Use::COPY_TO)]);
        frame.declare(lit.clone().map(|view| (view, Use::COMPUTE_READ)));
        // SAFETY: the frame's contract.
        unsafe { device.cmd_fill_buffer(commands, controls.raw(), 0, vk::WHOLE_SIZE, 0) };

        for round in self.steps.chunk_by(|a, b| a.round == b.round) {
            let is_planned = round[0].kernel > Kernel::Plan;
            let control_use = if is_planned { Use::INDIRECT } else { Use::COMPUTE_WRITE };
            frame.declare([(controls, control_use), (lists, Use::COMPUTE_WRITE)]);
            for &Step { kernel, draw, constants, .. } in round {
                // SAFETY: the caller's contract, and the rest has just been declared.
                unsafe { self.dispatch(frame, &draws[draw], kernel, constants, controls) };
            }
        }
        for draw in lights {
            frame.declare([(lists, Use::COMPUTE_READ), (views(draw.view), Use::COMPUTE_WRITE)]);
            // SAFETY: as above.
            unsafe { self.dispatch(frame, draw, Kernel::MergeLights, [0; 3], controls) };
        }
        frame.declare(lit.map(|view| (view, HOST_USE)));
        frame.declare([(controls, Use::INDIRECT), (lists, Use::SAMPLED)]);
    }

    /// # Safety
    ///
    /// The draw's sets are written, and what the kernel uses has been declared.
    unsafe fn dispatch(
        &self,
        frame: &Frame<'_>,
        draw: &Draw,
        kernel: Kernel,
        step: [u32; 3],
        controls: &Buffer,
    ) {
        let ((device, commands), point) = (frame.raw(), vk::PipelineBindPoint::COMPUTE);
        let (layout, mut settings) = (*self.layout, draw.style.settings);
        settings.step = step;
        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::bytes_of(&settings));
        let view_set = draw.view_set.as_ref().unwrap_or(&draw.control_set);
        let sets = [draw.control_set.raw, view_set.raw, draw.set.raw];
        // SAFETY: the caller's contract. The capacity's groups are within the device's limit.
        unsafe {
            device.cmd_bind_pipeline(commands, point, *self.pipelines[kernel as usize]);
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
            device.cmd_push_constants(commands, layout, stage, 0, bytes);
            match kernel {
                Kernel::Gather | Kernel::GatherLights => {
                    device.cmd_dispatch(commands, settings.capacity.div_ceil(BLOCK), 1, 1);
                }
                Kernel::Plan | Kernel::MergeLights => device.cmd_dispatch(commands, 1, 1, 1),
                _ => {
                    let offset = draw.control + GROUPS_OFFSET;
                    device.cmd_dispatch_indirect(commands, controls.raw(), offset);
                }
            }
        }
    }
}

//! Shader modules, pipeline layouts and compute pipelines.

use std::sync::Arc;

use ash::vk;
use framewright_shaders::compile_wgsl;
use framewright_shaders::internal::{DispatchCommand, compile_wgsl_unzeroed};

use super::buffer::Buffer;
use super::device::Device;
use super::error::Error;
use super::frame::Frame;
use super::retire::Owned;

/// How many bytes of push constants every device allows.
pub(crate) const MAX_PUSH_BYTES: usize = 128;

/// The most loop iterations that one thread may run in a dispatch, over all its loops together. Past
/// them, lavapipe 22 silently leaves every loop. They also keep a dispatch far from a GPU's watchdog.
#[cfg(feature = "renderer")]
pub(crate) const MAX_LOOP_ITERATIONS: u64 = 65_000;

/// The first word of every SPIR-V module.
const SPIRV_MAGIC: u32 = 0x0723_0203;

/// A shader whose entry point is `main`.
#[derive(Debug)]
pub(crate) struct Shader(Owned<vk::ShaderModule>);

impl Shader {
    pub(crate) fn from_wgsl(
        device: &Arc<Device>,
        source: &str,
        entry: &str,
    ) -> Result<Self, Error> {
        // SAFETY: naga has validated it.
        unsafe { Self::from_spirv(device, entry, &compile_wgsl(source, entry)?) }
    }

    /// # Safety
    ///
    /// `code` is valid SPIR-V for the device.
    pub(crate) unsafe fn from_spirv(
        device: &Arc<Device>,
        name: &str,
        code: &[u32],
    ) -> Result<Self, Error> {
        // Source text or a file's name is the usual mistake, and drivers read past the end of it.
        if code.first() != Some(&SPIRV_MAGIC) {
            return Err(Error::Unsupported(format!("the shader `{name}` is not SPIR-V")));
        }
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        // SAFETY: the caller promises that the code is valid SPIR-V.
        Owned::new(device, name, unsafe { device.raw.create_shader_module(&info, None) }).map(Self)
    }

    pub(crate) fn stage(
        &self,
        stage: vk::ShaderStageFlags,
    ) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(*self.0).name(c"main")
    }
}

/// A layout with `push_bytes` of push constants for `stages`.
///
/// # Safety
///
/// The set layouts are alive, of this device, and within its limits.
pub(crate) unsafe fn pipeline_layout(
    device: &Arc<Device>,
    name: &str,
    sets: &[vk::DescriptorSetLayout],
    stages: vk::ShaderStageFlags,
    push_bytes: usize,
) -> Result<Owned<vk::PipelineLayout>, Error> {
    let push = [vk::PushConstantRange { stage_flags: stages, offset: 0, size: push_bytes as u32 }];
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&push);
    // SAFETY: the caller promises that the set layouts are this device's and within its limits. No
    // push constants here exceed the 128 bytes that every device allows.
    Owned::new(device, name, unsafe { device.raw.create_pipeline_layout(&info, None) })
}

/// Takes over the result of creating a single pipeline.
pub(crate) fn single_pipeline(
    device: &Arc<Device>,
    name: &str,
    created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
) -> Result<Owned<vk::Pipeline>, Error> {
    Owned::new(device, name, created.map(|pipelines| pipelines[0]).map_err(|(_, result)| result))
}

/// The pipeline of one entry point of a compute shader that writes its workgroup memory before it
/// reads it.
///
/// # Safety
///
/// The layout has the bindings and the push constants that the entry point uses.
pub(crate) unsafe fn compute_pipeline(
    layout: &Owned<vk::PipelineLayout>,
    source: &str,
    entry: &str,
) -> Result<Owned<vk::Pipeline>, Error> {
    // SAFETY: naga has validated the shader, and the caller promises that the layout suits it.
    unsafe { spirv_pipeline(layout, &compile_wgsl_unzeroed(source, entry)?, entry) }
}

/// # Safety
///
/// `code` is a valid compute shader, and the layout has what it uses.
unsafe fn spirv_pipeline(
    layout: &Owned<vk::PipelineLayout>,
    code: &[u32],
    name: &str,
) -> Result<Owned<vk::Pipeline>, Error> {
    let device = &layout.device;
    // SAFETY: the caller promises a valid shader that suits the layout. A pipeline cache may be used
    // from any thread.
    let created = unsafe {
        let shader = Shader::from_spirv(device, name, code)?;
        let stage = shader.stage(vk::ShaderStageFlags::COMPUTE);
        let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(**layout)];
        device.raw.create_compute_pipelines(device.pipeline_cache, &info, None)
    };
    single_pipeline(device, name, created)
}

/// How many threads a dispatch has.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Threads<'a> {
    /// One for each of so many items, and a few more.
    Items(u32),
    /// As the `DispatchCommand` at the start of this buffer says.
    Indirect(&'a Buffer),
}

/// A compute shader that has a thread for each item, with a pipeline layout of its own.
///
/// Its work groups have 128 threads, and lie in rows. So a thread's item is
/// `id.y * work_groups.x * 128 + id.x`.
#[derive(Debug)]
pub(crate) struct ComputePipeline {
    raw: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
}

impl ComputePipeline {
    /// # Safety
    ///
    /// The set layouts are of this device, and have the bindings that the shader uses.
    pub(crate) unsafe fn new(
        device: &Arc<Device>,
        sets: &[vk::DescriptorSetLayout],
        source: &str,
        entry: &str,
    ) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the set layouts, and naga has validated the shader.
        unsafe { Self::from_spirv(device, sets, &compile_wgsl_unzeroed(source, entry)?, entry) }
    }

    /// # Safety
    ///
    /// As for [`new`](Self::new), and `code` is a valid compute shader.
    pub(crate) unsafe fn from_spirv(
        device: &Arc<Device>,
        sets: &[vk::DescriptorSetLayout],
        code: &[u32],
        name: &str,
    ) -> Result<Self, Error> {
        let stage = vk::ShaderStageFlags::COMPUTE;
        // SAFETY: the caller promises a valid shader, and set layouts that have its bindings.
        unsafe {
            let layout = pipeline_layout(device, name, sets, stage, MAX_PUSH_BYTES)?;
            Ok(Self { raw: spirv_pipeline(&layout, code, name)?, layout })
        }
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.layout.device
    }

    /// # Safety
    ///
    /// The sets have been written, the buffers declared, and the shader stays within them.
    /// `constants` are whole words, and at most [`MAX_PUSH_BYTES`].
    pub(crate) unsafe fn dispatch(
        &self,
        frame: &Frame<'_>,
        sets: &[vk::DescriptorSet],
        constants: &[u8],
        threads: Threads<'_>,
    ) {
        let (device, commands) = frame.raw();
        let (point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        // SAFETY: the frame is recording, and the caller has written the sets and declared the
        // buffers. No row has more work groups than every device allows.
        unsafe {
            device.cmd_bind_pipeline(commands, point, *self.raw);
            device.cmd_bind_descriptor_sets(commands, point, *self.layout, 0, sets, &[]);
            if !constants.is_empty() {
                device.cmd_push_constants(commands, *self.layout, stage, 0, constants);
            }
            match threads {
                Threads::Items(items) => {
                    let [x, y, z] = DispatchCommand::of_items(items).groups();
                    device.cmd_dispatch(commands, x, y, z);
                }
                Threads::Indirect(size) => device.cmd_dispatch_indirect(commands, size.raw(), 0),
            }
        }
    }
}

//! Occlusion, and the host's own culling tests.

use framewright_vulkan::ash::vk::Handle as _;
use framewright_vulkan::{CullPass, CullTest, DepthBuffer, Frame, RenderStats, Renderer};
use parking_lot::RwLock;

use super::draw::{FwDrawDesc, draw_desc_of};
use super::gpu::{SharedGpu, destroy_on_gpu};
use super::names::{
    VkCommandBuffer, VkDescriptorSet, VkDescriptorSetLayout, VkFormat, VkImageLayout, VkImageView,
    VkSampleCountFlagBits,
};
use super::renderer::{FwRenderStats, FwRenderer};
use crate::arguments::{Growing, Strided, array, growing, non_null};
use crate::handle::{Handle, handle};
use crate::ids::FwViewId;
use crate::packet::FwPacket;
use crate::status::{FwStatus, Out, Result, call, returning};
use crate::world::FwWorld;

/// Your depth buffer, as a view's early phase or its opaque draws have left it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwDepthBuffer {
    pub size: u32,
    pub format: VkFormat,
    /// Zero means one.
    pub samples: VkSampleCountFlagBits,
    /// The layout that it is in, which shaders can read.
    pub layout: VkImageLayout,
    /// A view of its depth aspect alone.
    pub view: VkImageView,
}
growing!(FwDepthBuffer, fw_init_depth_buffer);

/// # Safety
///
/// `depth` is null or valid.
unsafe fn depth_buffer_of(depth: *const FwDepthBuffer) -> Result<DepthBuffer> {
    // SAFETY: the caller vouches for `depth`.
    let depth = unsafe { FwDepthBuffer::read(depth) }?;
    non_null((!depth.view.is_null()).then_some(()), "view")?;
    let samples = depth.samples.max(VkSampleCountFlagBits::TYPE_1);
    Ok(DepthBuffer::new(depth.view, depth.layout, depth.format).samples(samples))
}

/// Whether a running effect has a GPU emitter with CollideDepth. If not, fw_renderer_capture_depth does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn fw_renderer_wants_depth(
    renderer: Option<&FwRenderer>,
    wants: Out<bool>,
) -> FwStatus {
    returning(wants, || Ok(FwRenderer::shared(renderer)?.0.wants_depth()))
}

/// Copies the depth that a view's opaque draws have left, for CollideDepth to use when the next frame is prepared.
/// Call it outside a pass, after a barrier that lets compute shaders read the depth. `desc` has the view, the area and
/// the viewport with which it was drawn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_capture_depth(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    desc: *const FwDrawDesc,
    depth: *const FwDepthBuffer,
) -> FwStatus {
    // SAFETY: the host promises that both structs are valid, that `depth` is as it says and ready to
    // be read, and that it is recording `commands` outside a pass.
    call(|| unsafe {
        let (desc, depth) = (draw_desc_of(desc)?, depth_buffer_of(depth)?);
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        Ok(renderer.capture_depth(&mut gpu.try_lock()?.current(commands)?, &desc, &depth)?)
    })
}

/// Tests a view with occlusion against the depth that FW_PHASE_EARLY has left, and lists what the other phases draw.
/// Call it outside a pass, after a barrier that lets compute shaders read the depth. `desc` has the view, the area and
/// the viewport of that phase. For a view without occlusion it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_cull_occluded(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    desc: *const FwDrawDesc,
    depth: *const FwDepthBuffer,
) -> FwStatus {
    // SAFETY: the host promises that both structs are valid, that `depth` is as it says and ready to
    // be read, and that it is recording `commands` outside a pass.
    call(|| unsafe {
        let (desc, depth) = (draw_desc_of(desc)?, depth_buffer_of(depth)?);
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        Ok(renderer.cull_occluded(&mut gpu.try_lock()?.current(commands)?, &desc, &depth)?)
    })
}

/// The pipeline of your own culling test. It may be destroyed while frames that use it are in flight.
pub struct FwCullPass(RwLock<(CullPass, SharedGpu)>);
handle!(FwCullPass, (CullPass, SharedGpu), "culling pass");

/// Makes one from SPIR-V that was compiled with FRAMEWRIGHT_CULL_TEST. It may have three sets, numbered from 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_cull_pass_create(
    renderer: Option<&FwRenderer>,
    shader: *const u32,
    shader_words: usize,
    set_layouts: *const VkDescriptorSetLayout,
    set_layout_count: usize,
    pass: Out<*mut FwCullPass>,
) -> FwStatus {
    // SAFETY: the host promises arrays of these lengths, with SPIR-V and layouts that are valid for
    // its device and suit each other.
    returning(pass, || unsafe {
        let shader = non_null(
            Some(array(shader, shader_words, "shader")?).filter(|it| !it.is_empty()),
            "shader",
        )?;
        let sets = array(set_layouts, set_layout_count, "set_layouts")?;
        let (renderer, gpu) = &*FwRenderer::shared(renderer)?;
        let _locked = gpu.try_lock()?;
        Ok(FwCullPass::create((renderer.pipeline_builder().cull_pass(shader, sets)?, gpu.clone())))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_cull_pass_destroy(pass: *mut FwCullPass) -> FwStatus {
    // SAFETY: the host promises that `pass` is null or live, and does not use it once it is
    // destroyed.
    unsafe { destroy_on_gpu(pass, |(_, gpu)| gpu) }
}

/// A test to run for one view, in one frame.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FwCullTest {
    pub size: u32,
    pub view: FwViewId,
    pub pass: *mut FwCullPass,
    /// The shader's own descriptor sets. Compute shaders can read what they hold.
    pub sets: *const VkDescriptorSet,
    pub set_count: usize,
    /// Its push constants: whole words, and at most 128 bytes.
    pub constants: *const std::ffi::c_void,
    pub constant_bytes: usize,
}
growing!(FwCullTest, fw_init_cull_test);

/// Like fw_renderer_prepare, but views also leave out what these tests reject.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_prepare_with_tests(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    packet: Option<&FwPacket>,
    tests: *const FwCullTest,
    test_count: usize,
    stats: *mut FwRenderStats,
) -> FwStatus {
    // SAFETY: the host promises `test_count` valid tests whose sets and constants suit their
    // shaders, and all that `fw_renderer_prepare` needs.
    call(|| unsafe {
        prepare(renderer, commands, (tests, test_count), stats, |renderer, frame, tests| {
            Ok(renderer.prepare_with_tests(frame, &*FwPacket::shared(packet)?, tests)?)
        })
    })
}

/// Writes a world's packet and prepares it in one step, which saves a copy of every move. `tests` and `stats` may be
/// null. After a failure the packet is as fw_world_write_packet leaves it, unless the call could not begin to write it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fw_renderer_prepare_world(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    world: Option<&FwWorld>,
    packet: Option<&FwPacket>,
    tests: *const FwCullTest,
    test_count: usize,
    stats: *mut FwRenderStats,
) -> FwStatus {
    // SAFETY: the host promises all that `fw_renderer_prepare_with_tests` needs.
    call(|| unsafe {
        prepare(renderer, commands, (tests, test_count), stats, |renderer, frame, tests| {
            let packet = &mut *FwPacket::exclusive(packet)?;
            FwWorld::whole(world, |world, scheduler| {
                let lent = world.lend_packet(scheduler, packet);
                Ok(renderer.prepare_lent_with_tests(frame, lent, tests)?)
            })
        })
    })
}

/// Takes the renderer and its open frame, and has `work` prepare that with the host's tests.
///
/// # Safety
///
/// `commands` is being recorded as part of the open frame, and `stats` is null or has the size that it
/// states. There are `count` tests, whose passes and arrays are null or valid.
unsafe fn prepare(
    renderer: Option<&FwRenderer>,
    commands: VkCommandBuffer,
    (tests, count): (*const FwCullTest, usize),
    stats: *mut FwRenderStats,
    work: impl FnOnce(&mut Renderer, &mut Frame<'_>, &[CullTest<'_>]) -> Result<RenderStats>,
) -> Result {
    // SAFETY: the caller vouches for `commands`, for `stats`, and for the tests and all that they
    // point at.
    unsafe {
        FwRenderStats::fill(stats, || {
            let given = Strided::new(tests, count)?;
            let given = (0..count).map(|n| given.get(n));
            let (renderer, gpu) = &mut *FwRenderer::exclusive(renderer)?;
            let mut frames = gpu.try_lock()?;
            let (mut passes, mut tests) = std::mem::take(&mut frames.spare_tests);
            let outcome = passes.lend(|passes| {
                for test in given.clone() {
                    passes.push(FwCullPass::shared(test.pass.as_ref())?);
                }
                tests.lend(|tests| {
                    for (it, pass) in given.zip(passes.iter()) {
                        let sets = array(it.sets, it.set_count, "sets")?;
                        let constants = array(it.constants.cast(), it.constant_bytes, "constants")?;
                        tests.push(
                            CullTest::new(it.view.into(), &pass.0).sets(sets).constants(constants),
                        );
                    }
                    work(renderer, &mut frames.current(commands)?, tests)
                })
            });
            frames.spare_tests = (passes, tests);
            outcome.map(Into::into)
        })
    }
}

//! The one place that records barriers. A pass declares how it uses each buffer and image, and
//! the barrier follows from what was declared before, in this frame or an earlier one.

use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use parking_lot::Mutex;

/// One way of using a resource.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    stage: Stage,
    access: Access,
    writes: bool,
    /// Whether the host's own commands may read it too, in the stages that it has named.
    is_shared: bool,
    /// The layout that an image must be in. Buffers ignore it.
    layout: Layout,
}

impl Use {
    pub(crate) const COPY_FROM: Self =
        Self::read(Stage::TRANSFER, Access::TRANSFER_READ).in_layout(Layout::TRANSFER_SRC_OPTIMAL);
    pub(crate) const COPY_TO: Self = Self::write(Stage::TRANSFER, Access::TRANSFER_WRITE)
        .in_layout(Layout::TRANSFER_DST_OPTIMAL);
    pub(crate) const COMPUTE_READ: Self = Self::read(Stage::COMPUTE_SHADER, Access::SHADER_READ)
        .in_layout(Layout::SHADER_READ_ONLY_OPTIMAL);
    /// A compute shader writes the buffer, and may read it too.
    pub(crate) const COMPUTE_WRITE: Self =
        Self::write(Stage::COMPUTE_SHADER, or(Access::SHADER_READ, Access::SHADER_WRITE));
    pub(crate) const INDIRECT: Self =
        Self::read(Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ);
    pub(crate) const INDICES: Self = Self::read(Stage::VERTEX_INPUT, Access::INDEX_READ);
    pub(crate) const SAMPLED: Self = Self::read(
        Stage::from_raw(Stage::VERTEX_SHADER.as_raw() | Stage::FRAGMENT_SHADER.as_raw()),
        Access::SHADER_READ,
    )
    .in_layout(Layout::SHADER_READ_ONLY_OPTIMAL);
    pub(crate) const UNIFORM: Self = Self::read(Self::SAMPLED.stage, Access::UNIFORM_READ);
    pub(crate) const COLOR_TARGET: Self = Self::write(
        Stage::COLOR_ATTACHMENT_OUTPUT,
        or(Access::COLOR_ATTACHMENT_READ, Access::COLOR_ATTACHMENT_WRITE),
    )
    .in_layout(Layout::COLOR_ATTACHMENT_OPTIMAL);
    pub(crate) const DEPTH_TARGET: Self = Self::write(
        Stage::from_raw(Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw()),
        or(Access::DEPTH_STENCIL_ATTACHMENT_READ, Access::DEPTH_STENCIL_ATTACHMENT_WRITE),
    )
    .in_layout(Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
    pub(crate) const HOST_READ: Self = Self::read(Stage::HOST, Access::HOST_READ);
    /// Reading by culling, by draws up to their vertex shaders, and by the host's own commands.
    pub(crate) const SCENE_READ: Self = Self {
        is_shared: true,
        ..Self::read(
            Stage::from_raw(
                Stage::DRAW_INDIRECT.as_raw()
                    | Stage::VERTEX_INPUT.as_raw()
                    | Stage::VERTEX_SHADER.as_raw()
                    | Stage::COMPUTE_SHADER.as_raw(),
            ),
            Access::MEMORY_READ,
        )
    };
    /// The same, and by fragment shaders.
    pub(crate) const SHADING_READ: Self = Self {
        stage: Stage::from_raw(Self::SCENE_READ.stage.as_raw() | Stage::FRAGMENT_SHADER.as_raw()),
        ..Self::SCENE_READ
    };

    /// Adds the stages in which the host reads, if it may.
    pub(crate) fn with_readers(self, stages: Stage) -> Self {
        Self { stage: if self.is_shared { self.stage | stages } else { self.stage }, ..self }
    }

    const fn read(stage: Stage, access: Access) -> Self {
        Self { stage, access, writes: false, is_shared: false, layout: Layout::UNDEFINED }
    }

    const fn write(stage: Stage, access: Access) -> Self {
        Self { writes: true, ..Self::read(stage, access) }
    }

    const fn in_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }
}

const fn or(a: Access, b: Access) -> Access {
    Access::from_raw(a.as_raw() | b.as_raw())
}

/// Stages, with their kinds of access.
#[derive(Clone, Copy, Debug, Default)]
struct Scope(Stage, Access);

impl Scope {
    fn add(&mut self, other: Self) {
        *self = Self(self.0 | other.0, self.1 | other.1);
    }

    fn covers_read(self, read: Use) -> bool {
        let every_stage = self.0.contains(Stage::ALL_COMMANDS) && read.stage != Stage::HOST;
        (every_stage || self.0.contains(read.stage))
            && (self.1.contains(Access::MEMORY_READ) || self.1.contains(read.access))
    }
}

/// What was last done to a buffer, or to one level of an image. Only the thread that has the frame
/// takes the lock. It is there so that other threads can share the buffer, to record draws.
#[derive(Debug, Default)]
pub(crate) struct History(Mutex<LastUses>);

#[derive(Debug, Default)]
struct LastUses {
    /// The last write.
    write: Scope,
    /// The reads since the last write. Barriers have made that write visible to all of them.
    reads: Scope,
    layout: Layout,
}

impl LastUses {
    /// Notes the next use. If it needs a barrier, returns the scope to wait for and the scope that
    /// waits.
    fn advance(&mut self, next: Use, changes_layout: bool) -> Option<(Scope, Scope)> {
        let (write, reads, scope) = (self.write, self.reads, Scope(next.stage, next.access));
        if next.writes || changes_layout {
            // A change of layout is a write, which the barrier itself makes visible to `next`.
            self.write = if next.writes { scope } else { Scope(next.stage, Access::empty()) };
            self.reads = if next.writes { Scope::default() } else { scope };
            let before = Scope(write.0 | reads.0, write.1);
            return (changes_layout || !before.0.is_empty()).then_some((before, scope));
        }
        self.reads.add(scope);
        (!reads.covers_read(next) && !write.0.is_empty()).then_some((write, self.reads))
    }
}

/// Records what must come between earlier commands and a pass with these uses of buffers.
///
/// # Safety
///
/// `commands` is being recorded, and is outside a render pass.
pub(crate) unsafe fn before_buffers<'a>(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    uses: impl IntoIterator<Item = (&'a History, Use)>,
) {
    let (mut from, mut to) = (Scope::default(), Scope::default());
    for (before, after) in
        uses.into_iter().filter_map(|(history, next)| history.0.lock().advance(next, false))
    {
        from.add(before);
        to.add(after);
    }
    if !to.0.is_empty() {
        // One global barrier: drivers do no less for a barrier on a single buffer.
        let barrier = [vk::MemoryBarrier::default().src_access_mask(from.1).dst_access_mask(to.1)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the caller promises that `commands` is recording outside a render pass.
        unsafe { device.cmd_pipeline_barrier(commands, from.0, to.0, flags, &barrier, &[], &[]) };
    }
}

/// The barrier that a use of the part of an image needs, with the stages before and after it.
pub(crate) type ImageBarrier = (Stage, Stage, vk::ImageMemoryBarrier<'static>);

/// Notes a use of the part of an image that `history` is of. The caller records the barrier.
pub(crate) fn for_image(
    (image, part): (vk::Image, vk::ImageSubresourceRange),
    history: &History,
    next: Use,
) -> Option<ImageBarrier> {
    let mut last = history.0.lock();
    let layout = std::mem::replace(&mut last.layout, next.layout);
    let (from, to) = last.advance(next, layout != next.layout)?;
    let barrier = vk::ImageMemoryBarrier::default()
        .image(image)
        .subresource_range(part)
        .src_access_mask(from.1)
        .dst_access_mask(to.1)
        .old_layout(layout)
        .new_layout(next.layout)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED);
    Some((from.0 | Stage::TOP_OF_PIPE, to.0, barrier))
}

/// Records these barriers in one command.
///
/// # Safety
///
/// `commands` is being recorded, and is outside a render pass. The images are alive.
pub(crate) unsafe fn record_images(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    mut barriers: impl Iterator<Item = ImageBarrier>,
) {
    let Some((mut from, mut to, first)) = barriers.next() else { return };
    // A lone barrier, as of an attachment in every frame, allocates nothing.
    let mut all = Vec::new();
    for (before, after, barrier) in barriers {
        (from, to) = (from | before, to | after);
        all.extend(all.is_empty().then_some(first).into_iter().chain([barrier]));
    }
    let (all, flags) =
        (if all.is_empty() { &[first] } else { &all[..] }, vk::DependencyFlags::empty());
    // SAFETY: the caller promises that `commands` is recording outside a render pass, and that the
    // images are alive. Each old layout is the one that the last barrier left.
    unsafe { device.cmd_pipeline_barrier(commands, from, to, flags, &[], &[], all) };
}

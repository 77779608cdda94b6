//! Descriptor sets, recycled once the frames that could use them have finished.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::device::Device;
use super::error::{During, Error};
use super::retire::Owned;

pub(crate) const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
pub(crate) const UNIFORM: vk::DescriptorType = vk::DescriptorType::UNIFORM_BUFFER;

const SETS_IN_A_POOL: usize = 64;
const MAX_BINDINGS: usize = 16;

/// What goes into one binding.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Binding {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::DescriptorImageInfo),
}

/// A set layout, with one descriptor to a binding, and the pools that its sets come from.
#[derive(Debug)]
pub(crate) struct SetLayout {
    pub(crate) raw: Owned<vk::DescriptorSetLayout>,
    /// The number and the type of each binding.
    kinds: Vec<(u32, vk::DescriptorType)>,
    sets: Mutex<SetPools>,
}

#[derive(Debug, Default)]
struct SetPools {
    pools: Vec<Owned<vk::DescriptorPool>>,
    /// Sets that nobody owns, in order of the last frame that may use them.
    free: VecDeque<(u64, vk::DescriptorSet)>,
}

impl SetLayout {
    /// A layout whose bindings are numbered from zero.
    pub(crate) fn new(
        device: &Arc<Device>,
        name: &str,
        stages: vk::ShaderStageFlags,
        kinds: &[vk::DescriptorType],
    ) -> Result<Arc<Self>, Error> {
        Self::numbered(device, name, stages, (0..).zip(kinds.iter().copied()).collect())
    }

    /// A layout whose bindings have these distinct numbers.
    pub(crate) fn numbered(
        device: &Arc<Device>,
        name: &str,
        stages: vk::ShaderStageFlags,
        kinds: Vec<(u32, vk::DescriptorType)>,
    ) -> Result<Arc<Self>, Error> {
        assert!(kinds.len() <= MAX_BINDINGS);
        let binding = |&(binding, kind)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let bindings: Vec<_> = kinds.iter().map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the bindings are distinct, and of core types.
        let created = unsafe { device.raw.create_descriptor_set_layout(&info, None) };
        let raw = Owned::new(device, name, created)?;
        Ok(Arc::new(Self { raw, kinds, sets: Mutex::default() }))
    }

    /// A set that no unfinished frame uses, and that lasts until it is dropped.
    pub(crate) fn allocate(self: &Arc<Self>) -> Result<DescriptorSet, Error> {
        let (device, mut sets) = (&self.raw.device, self.sets.lock());
        loop {
            if let Some((_, raw)) = sets.free.pop_front_if(|(frame, _)| device.has_finished(*frame))
            {
                return Ok(DescriptorSet { raw, layout: self.clone() });
            }
            self.add_pool(&mut sets)?;
        }
    }

    fn add_pool(&self, sets: &mut SetPools) -> Result<(), Error> {
        let device = &self.raw.device;
        let size =
            |&(_, ty)| vk::DescriptorPoolSize { ty, descriptor_count: SETS_IN_A_POOL as u32 };
        let sizes: Vec<_> = self.kinds.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(SETS_IN_A_POOL as u32)
            .pool_sizes(&sizes);
        let layouts = [*self.raw; SETS_IN_A_POOL];
        // SAFETY: the pool is new, and sized for exactly these sets.
        let new = unsafe {
            let created = device.raw.create_descriptor_pool(&info, None);
            let pool = Owned::new(device, "descriptor pool", created)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(*pool)
                .set_layouts(&layouts);
            let new =
                device.raw.allocate_descriptor_sets(&info).during("vkAllocateDescriptorSets")?;
            sets.pools.push(pool);
            new
        };
        new.into_iter().for_each(|set| sets.free.push_front((0, set)));
        Ok(())
    }
}

/// A descriptor set. One that is dropped stays valid for the frames that have been begun.
#[derive(Debug)]
pub(crate) struct DescriptorSet {
    pub(crate) raw: vk::DescriptorSet,
    layout: Arc<SetLayout>,
}

impl DescriptorSet {
    /// Fills the bindings, from the first on.
    ///
    /// # Safety
    ///
    /// The set has not been bound since it was allocated, and the resources suit its layout.
    pub(crate) unsafe fn write(&self, bindings: &[Binding]) {
        debug_assert!(bindings.len() <= self.layout.kinds.len());
        let mut writes = [vk::WriteDescriptorSet::default(); MAX_BINDINGS];
        for (n, (binding, &(number, kind))) in bindings.iter().zip(&self.layout.kinds).enumerate() {
            let write = writes[n].dst_set(self.raw).dst_binding(number).descriptor_type(kind);
            writes[n] = match binding {
                Binding::Buffer(buffer) => write.buffer_info(std::slice::from_ref(buffer)),
                Binding::Image(image) => write.image_info(std::slice::from_ref(image)),
            };
        }
        // SAFETY: the caller promises that the set has not been bound and that the resources suit
        // it, and `allocate` gives only sets that no unfinished frame uses.
        unsafe {
            self.layout.raw.device.raw.update_descriptor_sets(&writes[..bindings.len()], &[])
        };
    }
}

#[cfg(feature = "renderer")]
impl DescriptorSet {
    /// Fills each binding with the buffer that `buffer` gives for its number.
    ///
    /// # Safety
    ///
    /// As for [`write`](Self::write).
    pub(crate) unsafe fn write_each(&self, buffer: impl Fn(u32) -> vk::DescriptorBufferInfo) {
        let mut bindings = [Binding::Buffer(Default::default()); MAX_BINDINGS];
        for (binding, &(number, _)) in bindings.iter_mut().zip(&self.layout.kinds) {
            *binding = Binding::Buffer(buffer(number));
        }
        // SAFETY: the caller promises what `write` needs, and there is a buffer for each binding.
        unsafe { self.write(&bindings[..self.layout.kinds.len()]) };
    }
}

impl Drop for DescriptorSet {
    fn drop(&mut self) {
        let mut sets = self.layout.sets.lock();
        sets.free.push_back((self.layout.raw.device.frame(), self.raw));
    }
}

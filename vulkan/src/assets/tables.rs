//! The tables of textures through which one draw can show many materials.
//!
//! A *table* is a descriptor set with an array of images and one of samplers. An *entry* numbers a
//! place among all the tables. It is written only while no unfinished frame can read it.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use framewright_shaders::internal::MaterialRecord;

use crate::base::device::Device;
use crate::base::error::{During, Error};
use crate::base::retire::Owned;

const SIZE: u32 = MaterialRecord::TABLE_SIZE;
const KINDS: [vk::DescriptorType; 2] =
    [vk::DescriptorType::SAMPLED_IMAGE, vk::DescriptorType::SAMPLER];

#[derive(Debug)]
pub(super) struct TextureTables {
    pub(super) layout: Owned<vk::DescriptorSetLayout>,
    tables: Vec<(Owned<vk::DescriptorPool>, vk::DescriptorSet)>,
    /// The first entry that has never been used.
    unused: u32,
    /// Entries that have been given back, in order of the last frame that may read them.
    free: VecDeque<(u64, u32)>,
}

impl TextureTables {
    /// The entry of the white texture.
    pub(super) const WHITE: u32 = 0;

    /// The device has indexed materials.
    pub(super) fn new(device: &Arc<Device>) -> Result<Self, Error> {
        use vk::DescriptorBindingFlags as Flags;
        assert!(device.draw_features.indexed_materials);
        let bindings = [0, 1].map(|number| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(KINDS[number as usize])
                .descriptor_count(SIZE)
                .stage_flags(vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT)
        });
        let flags = [Flags::PARTIALLY_BOUND
            | Flags::UPDATE_AFTER_BIND
            | Flags::UPDATE_UNUSED_WHILE_PENDING; 2];
        let mut flags =
            vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let info = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
            .bindings(&bindings)
            .push_next(&mut flags);
        // SAFETY: the host has enabled the features of these flags, and the limits allow this many.
        let created = unsafe { device.raw.create_descriptor_set_layout(&info, None) };
        let layout = Owned::new(device, "textures", created)?;
        Ok(Self { layout, tables: Vec::new(), unused: Self::WHITE + 1, free: VecDeque::new() })
    }

    /// Puts a texture into a free entry, and returns that.
    pub(super) fn insert(&mut self, image: vk::DescriptorImageInfo) -> Result<u32, Error> {
        let device = &self.layout.device;
        let reused = self.free.pop_front_if(|(frame, _)| device.has_finished(*frame));
        let entry = reused.map_or(self.unused, |(_, entry)| entry);
        self.write(entry, image)?;
        self.unused += u32::from(reused.is_none());
        Ok(entry)
    }

    /// Sets the white texture. No frame has been drawn yet.
    pub(super) fn set_white(&mut self, image: vk::DescriptorImageInfo) -> Result<(), Error> {
        self.write(Self::WHITE, image)
    }

    pub(super) fn remove(&mut self, entry: u32) {
        self.free.push_back((self.layout.device.frame(), entry));
    }

    pub(super) fn set(&self, table: u32) -> vk::DescriptorSet {
        self.tables[table as usize].1
    }

    fn write(&mut self, entry: u32, image: vk::DescriptorImageInfo) -> Result<(), Error> {
        if (entry / SIZE) as usize == self.tables.len() {
            self.tables.push(self.new_table()?);
        }
        let images = [image];
        let writes = [0, 1].map(|number| {
            vk::WriteDescriptorSet::default()
                .dst_set(self.set(entry / SIZE))
                .dst_binding(number)
                .dst_array_element(entry % SIZE)
                .descriptor_type(KINDS[number as usize])
                .image_info(&images)
        });
        // SAFETY: no unfinished frame reads this entry, and the bindings' flags allow frames that
        // read others.
        unsafe { self.layout.device.raw.update_descriptor_sets(&writes, &[]) };
        Ok(())
    }

    fn new_table(&self) -> Result<(Owned<vk::DescriptorPool>, vk::DescriptorSet), Error> {
        let (device, layouts) = (&self.layout.device, [*self.layout]);
        let sizes = KINDS.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: SIZE });
        let info = vk::DescriptorPoolCreateInfo::default()
            .flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
            .max_sets(1)
            .pool_sizes(&sizes);
        // SAFETY: the pool is new, and sized for exactly this set.
        unsafe {
            let pool =
                Owned::new(device, "textures", device.raw.create_descriptor_pool(&info, None))?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(*pool)
                .set_layouts(&layouts);
            let sets =
                device.raw.allocate_descriptor_sets(&info).during("vkAllocateDescriptorSets")?;
            Ok((pool, sets[0]))
        }
    }
}

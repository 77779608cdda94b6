//! The tables of textures through which one draw can show many materials.
//!
//! A *table* is a descriptor set with an array of images and one of samplers. An *entry* numbers a
//! place among all the tables, and the first of each table is white. It is written only while no unfinished frame can read it.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use framewright_shaders::internal::MaterialRecord;

use super::textures::TEXTURE_KINDS;
use crate::base::device::Device;
use crate::base::error::{During, Error};
use crate::base::retire::Owned;

const SIZE: u32 = MaterialRecord::TABLE_SIZE;

#[derive(Debug)]
pub(super) struct TextureTables {
    pub(super) layout: Arc<Owned<vk::DescriptorSetLayout>>,
    white: vk::DescriptorImageInfo,
    tables: Vec<(Owned<vk::DescriptorPool>, vk::DescriptorSet)>,
    /// The first entry that has never been used.
    unused: u32,
    /// For each length, the runs of entries that have been given back, in order of the last frame
    /// that may read them.
    free: [VecDeque<(u64, u32)>; 8],
}

impl TextureTables {
    /// The device has indexed materials.
    pub(super) fn new(device: &Arc<Device>, white: vk::DescriptorImageInfo) -> Result<Self, Error> {
        use vk::DescriptorBindingFlags as Flags;
        assert!(device.draw_features.indexed_materials);
        let bindings = [0, 1].map(|number| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(TEXTURE_KINDS[number as usize])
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
        let layout = Arc::new(Owned::new(device, "textures", created)?);
        let mut tables =
            Self { layout, white, tables: Vec::new(), unused: 0, free: Default::default() };
        tables.add_table().map(|()| tables)
    }

    /// Puts up to eight textures into consecutive entries of one table, and returns the first.
    pub(super) fn insert(&mut self, images: &[vk::DescriptorImageInfo]) -> Result<u32, Error> {
        let (device, count) = (&self.layout.device, images.len() as u32);
        let reused =
            self.free[images.len() - 1].pop_front_if(|(frame, _)| device.has_finished(*frame));
        if reused.is_none() && self.unused + count > self.tables.len() as u32 * SIZE {
            self.add_table()?;
        }
        let first = reused.map_or(self.unused, |(_, first)| first);
        self.unused += if reused.is_none() { count } else { 0 };
        self.write(first, images);
        Ok(first)
    }

    pub(super) fn remove(&mut self, first: u32, count: u32) {
        self.free[count as usize - 1].push_back((self.layout.device.frame(), first));
    }

    fn add_table(&mut self) -> Result<(), Error> {
        let first = self.tables.len() as u32 * SIZE;
        self.tables.push(self.new_table()?);
        self.write(first, &[self.white]);
        self.unused = first + 1;
        Ok(())
    }

    pub(super) fn set(&self, table: u32) -> vk::DescriptorSet {
        self.tables[table as usize].1
    }

    fn write(&self, entry: u32, images: &[vk::DescriptorImageInfo]) {
        let writes = [0, 1].map(|number| {
            vk::WriteDescriptorSet::default()
                .dst_set(self.set(entry / SIZE))
                .dst_binding(number)
                .dst_array_element(entry % SIZE)
                .descriptor_type(TEXTURE_KINDS[number as usize])
                .image_info(images)
        });
        // SAFETY: no unfinished frame reads these entries, and the bindings' flags allow frames that
        // read others.
        unsafe { self.layout.device.raw.update_descriptor_sets(&writes, &[]) };
    }

    fn new_table(&self) -> Result<(Owned<vk::DescriptorPool>, vk::DescriptorSet), Error> {
        let (device, layouts) = (&self.layout.device, [**self.layout]);
        let sizes = TEXTURE_KINDS.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: SIZE });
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

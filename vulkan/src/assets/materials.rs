//! Materials, which can be drawn once all their textures are on the GPU.
//!
//! Materials with the same textures share a *group*: a descriptor set with all of those, and a run
//! of entries in the tables.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use ash::vk;
use framewright::packet::FramePacket;
use framewright::scene::{Alpha, Material, TextureId};
use framewright_shaders::internal::{Marks, MaterialRecord, MeshConstants};

use super::slot;
use super::tables::TextureTables;
use super::textures::{GpuTexture, TEXTURE_KINDS};
use crate::base::descriptors::{Binding, DescriptorSet, SetLayout};
use crate::base::device::Device;
use crate::base::error::Error;
use crate::persistent::MirroredStream;

/// What materials must have in common for one call to draw them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MaterialState {
    pub(crate) is_blended: bool,
    /// Masked materials come after opaque ones, since discarding hinders early depth tests.
    pub(crate) is_masked: bool,
    pub(crate) double_sided: bool,
    /// The table that has its textures.
    pub(crate) table: u32,
}

/// The serial number of each texture's image.
type GroupKey = [u64; 8];

#[derive(Debug)]
struct Group {
    set: DescriptorSet,
    /// Its first entry in the tables, and how many it has. White alone takes none.
    entries: (u32, u32),
    users: u32,
}

#[derive(Debug)]
pub(crate) struct GpuMaterial {
    pub(crate) material: Material,
    pub(crate) state: MaterialState,
    pub(crate) record: MaterialRecord,
    /// The set with its base colour's texture, and the one with all its textures.
    pub(crate) sets: [vk::DescriptorSet; 2],
    group: GroupKey,
}

/// What shaders with indexed materials read.
#[derive(Debug)]
pub(super) struct Indexed {
    pub(super) tables: TextureTables,
    pub(super) records: MirroredStream<MaterialRecord>,
}

#[derive(Debug)]
pub(super) struct Materials {
    /// As the packets have them.
    given: Vec<Option<Material>>,
    /// Those that can be drawn.
    ready: Vec<Option<GpuMaterial>>,
    /// Each pair of the slots of a texture and of a material that uses it.
    uses: BTreeSet<(u32, u32)>,
    /// The slots in which `ready` may be out of date.
    stale: Marks,
    groups: HashMap<GroupKey, Group>,
    /// The layout of a group's set: each image, and then its sampler.
    pub(super) layout: Arc<SetLayout>,
    /// Present if the device has indexed materials.
    pub(super) indexed: Option<Indexed>,
}

fn textures_of(material: Option<Material>) -> impl Iterator<Item = u32> {
    material.into_iter().flat_map(|it| it.all_textures()).flatten().map(TextureId::index)
}

impl Materials {
    pub(super) fn new(device: &Arc<Device>, white: &GpuTexture) -> Result<Self, Error> {
        let indexed = || {
            let records = MirroredStream::new(device, "materials")?;
            Ok::<_, Error>(Indexed {
                tables: TextureTables::new(device, white.descriptor)?,
                records,
            })
        };
        let (stages, kinds) = (vk::ShaderStageFlags::ALL_GRAPHICS, [TEXTURE_KINDS; 8]);
        Ok(Self {
            given: Vec::new(),
            ready: Vec::new(),
            uses: BTreeSet::new(),
            stale: Marks::default(),
            groups: HashMap::new(),
            layout: SetLayout::new(device, "material", stages, kinds.as_flattened())?,
            indexed: device.draw_features.indexed_materials.then(indexed).transpose()?,
        })
    }

    pub(super) fn get(&self, index: u32) -> Option<&GpuMaterial> {
        self.ready.get(index as usize)?.as_ref()
    }

    /// Notes that a slot of textures has another image, or none.
    pub(super) fn note_texture(&mut self, texture: u32) {
        self.stale
            .extend(self.uses.range((texture, 0)..=(texture, u32::MAX)).map(|it| it.1 as usize));
    }

    pub(super) fn apply(&mut self, packet: &FramePacket) {
        if packet.sequence().is_complete() {
            (0..self.given.len() as u32).for_each(|index| self.set(index, None));
        }
        packet.materials().iter().for_each(|it| self.set(it.index, it.asset.as_deref().copied()));
    }

    fn set(&mut self, index: u32, new: Option<Material>) {
        let old = std::mem::replace(slot(&mut self.given, index), new);
        if !textures_of(old).eq(textures_of(new)) {
            textures_of(old).for_each(|texture| _ = self.uses.remove(&(texture, index)));
            self.uses.extend(textures_of(new).map(|texture| (texture, index)));
        }
        self.stale.insert(index as usize);
    }

    /// Brings the stale materials up to date, and marks in `replaced` those whose draws change.
    /// `image` finds a texture, or white for none.
    pub(super) fn resolve<'a>(
        &mut self,
        image: impl Fn(Option<TextureId>) -> Option<&'a GpuTexture>,
        replaced: &mut Marks,
    ) -> Result<(), Error> {
        let stale = std::mem::take(&mut self.stale);
        let outcome = stale.iter().try_for_each(|index| {
            let found = self.given[index].map(|it| (it, it.all_textures().map(&image)));
            let found = found.filter(|(_, images)| images.iter().all(Option::is_some));
            let new =
                found.map(|(it, images)| self.make(it, images.map(Option::unwrap))).transpose()?;
            if let Some((new, indexed)) = new.as_ref().zip(self.indexed.as_mut()) {
                let records = &mut indexed.records.records;
                records.resize(records.len().max(index + 1));
                records.set_if_changed(index, new.record);
            }
            let state = new.as_ref().map(|it| it.state);
            let old = std::mem::replace(slot(&mut self.ready, index as u32), new);
            if old.as_ref().map(|it| it.state) != state {
                replaced.insert(index);
            }
            old.iter().for_each(|old| self.release(&old.group));
            Ok(())
        });
        self.stale = stale;
        outcome.map(|()| self.stale.clear())
    }

    fn make(&mut self, material: Material, images: [&GpuTexture; 8]) -> Result<GpuMaterial, Error> {
        let key = images.map(|it| it.serial);
        if !self.groups.contains_key(&key) {
            let (set, descriptors) = (self.layout.allocate()?, images.map(|it| it.descriptor));
            // SAFETY: the set is new, and its layout is an image and a sampler for each texture.
            unsafe { set.write(descriptors.map(|it| [Binding::Image(it); 2]).as_flattened()) };
            let count =
                material.all_textures().iter().rposition(Option::is_some).map_or(0, |it| it + 1);
            let tables = self.indexed.as_mut().filter(|_| count > 0).map(|it| &mut it.tables);
            let first = tables.map(|it| it.insert(&descriptors[..count])).transpose()?;
            let entries = first.map_or((0, 0), |first| (first, count as u32));
            self.groups.insert(key, Group { set, entries, users: 0 });
        }
        let group = self.groups.get_mut(&key).expect("it has been found or made");
        group.users += 1;
        let (entry, count) = group.entries;
        let state = MaterialState {
            is_blended: material.alpha == Alpha::Blended,
            is_masked: !matches!(material.alpha, Alpha::Opaque | Alpha::Blended),
            double_sided: material.double_sided,
            table: entry / MaterialRecord::TABLE_SIZE,
        };
        let record = MaterialRecord {
            base_color: material.base_color.to_array(),
            emissive: material.emissive.to_array(),
            alpha_cutoff: material.alpha_cutoff(),
            flags: (u32::from(material.unlit) * MeshConstants::UNLIT)
                | (u32::from(material.texture.is_some()) * MeshConstants::TEXTURED),
            image: entry % MaterialRecord::TABLE_SIZE,
            images: count,
            padding: 0,
            constants: bytemuck::cast(material.constants),
        };
        Ok(GpuMaterial {
            material,
            state,
            record,
            sets: [images[0].set.raw, group.set.raw],
            group: key,
        })
    }

    fn release(&mut self, key: &GroupKey) {
        let group = self.groups.get_mut(key).expect("a group stays while it has users");
        group.users -= 1;
        if group.users == 0 {
            let (first, count) = group.entries;
            self.groups.remove(key);
            self.indexed
                .iter_mut()
                .filter(|_| count > 0)
                .for_each(|it| it.tables.remove(first, count));
        }
    }
}

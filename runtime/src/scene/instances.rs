//! Primitives that are drawn once for each of their instances.

use super::{MeshInstance, PrimitiveId, Scene, SceneError};
use crate::packet::StateRecord;
use crate::packet::error::require;

/// Instances, for forests, grass and crowds. A packet carries only those that have changed.
///
/// They are culled 64 at a time before one by one, so it pays to keep neighbours together.
impl Scene {
    /// Has a primitive drawn once for each of `instances`, in place of those that it had. Its bounds
    /// and its draw distance then apply to each. If any is refused, nothing changes.
    pub fn set_instances(
        &mut self,
        id: PrimitiveId,
        instances: &[impl Copy + Into<MeshInstance>],
    ) -> Result<(), SceneError> {
        self.write_instances(self.slot(id)?, instances.len(), 0, instances)
    }

    /// Overwrites a primitive's instances from number `first` on, and adds those that go past the
    /// end. If any is refused, nothing changes.
    pub fn update_instances(
        &mut self,
        id: PrimitiveId,
        first: usize,
        instances: &[impl Copy + Into<MeshInstance>],
    ) -> Result<(), SceneError> {
        let (slot, len) = (self.slot(id)?, self.instance_count(id).unwrap_or(0));
        require(first <= len, "the first instance to update", "at most the number of instances")?;
        self.write_instances(slot, len.max(first + instances.len()), first, instances)
    }

    /// Drops all but the first `len` of a primitive's instances. With none left, nothing is drawn.
    pub fn truncate_instances(&mut self, id: PrimitiveId, len: usize) -> Result<(), SceneError> {
        match (self.slot(id)?, self.instance_count(id)) {
            (slot, Some(count)) if len < count => {
                self.write_instances(slot, len, 0, &[] as &[MeshInstance])
            }
            _ => Ok(()),
        }
    }

    /// Has a primitive drawn once again, at its own transform.
    pub fn remove_instances(&mut self, id: PrimitiveId) -> Result<(), SceneError> {
        let slot = self.slot(id)?;
        if self.states[slot].has_instances() {
            self.states[slot].flags &= !StateRecord::INSTANCED;
            self.instances.remove(slot);
        }
        Ok(())
    }

    /// How many instances a primitive has, unless it has been removed or is drawn without any.
    pub fn instance_count(&self, id: PrimitiveId) -> Option<usize> {
        Some(self.instances.of(self.find(id)?)?.1.len())
    }

    /// One of a primitive's instances, as the scene keeps it.
    pub fn instance(&self, id: PrimitiveId, number: usize) -> Option<MeshInstance> {
        self.instances.of(self.find(id)?)?.1.get(number).map(|&record| record.into())
    }

    fn write_instances(
        &mut self,
        slot: usize,
        len: usize,
        at: usize,
        instances: &[impl Copy + Into<MeshInstance>],
    ) -> Result<(), SceneError> {
        for (position, &instance) in instances.iter().enumerate() {
            let in_bulk = |cause| SceneError::InBulk { position, cause: Box::new(cause) };
            instance.into().check().map_err(in_bulk)?;
        }
        self.instances.write(slot, len, at, instances)?;
        if !self.states[slot].has_instances() {
            self.states[slot].flags |= StateRecord::INSTANCED;
        }
        if self.instances.may_mirror(slot) {
            self.batches.allow_mirroring(self.states[slot].batch);
        }
        self.blending.note_change(slot);
        Ok(())
    }
}
